"""Breaks a long statement or plain-text equation into lines."""

import re

_BRACKET_OR_BREAK = re.compile(r"[()]| (?=[-+] )|(?<=,) ")


def broken(statement: str, indent: str = "", continuation: str = "", width: int = 88) -> str:
    """Lines end before a term or after a comma, inside as few brackets as may be."""
    first, *pieces = _pieces(statement, width - len(indent) - 4)
    lines = [indent + first]
    for piece in pieces:
        if len(lines[-1]) + len(piece) < width:
            lines[-1] += " " + piece
        else:
            lines.append(f"{indent}    {piece}")
    return f"{continuation}\n".join(lines)


def _pieces(text: str, room: int) -> list[str]:
    if len(text) <= room:
        return [text]
    depth = 0
    breaks: dict[int, list[int]] = {}
    for match in _BRACKET_OR_BREAK.finditer(text):
        depth += {"(": 1, ")": -1}.get(match[0], 0)
        if match[0] == " ":
            breaks.setdefault(depth, []).append(match.start())
    if not breaks:
        return [text]
    cuts = breaks[min(breaks)]
    parts = (text[a + 1 : b] for a, b in zip([-1, *cuts], [*cuts, len(text)], strict=True))
    return [piece for part in parts for piece in _pieces(part, room)]
