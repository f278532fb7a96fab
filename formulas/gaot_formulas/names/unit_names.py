"""Recognises units as people write them in headers. Pint takes too long to import for this."""

import re
import unicodedata

_UNIT = (
    r"[nμumcdk]?m|[μumk]?g|[μumn]?s|[mcd]?[lL]|[kMG]?(?:N|Nm|J|W|Wh|Hz|Pa)|[mk]?(?:V|A|Ω)|[hdtK]"
    r"|%|‰|°\s?[CFK]?|º[CF]|[$€£]|μ[εS]|(?i:[kmgh]pa|kn|kg|cm|mm|in|inch(?:es)?|ft|yd|cy|lbs?|lbf"
    r"|kips?|kgf|oz|cwt|gal|[pk]s[if]|pc[fy]|m?bar|atm|sec|seconds?|mins?|minutes?|hrs?|hours?|days?"
    r"|weeks?|months?|yrs?|years?|tage?|deg\s?[cf]?|degrees?|rad|rev|rpm|db|pp[mb]|m?mol|pct|percent"
    r"|(?:wt|vol)\.?\s?%|tonnes?|tons?|lit(?:re|er)s?|met(?:re|er)s?|microstrain|coulombs?|cycles"
    r"|usd|eur|mph|cum)"
)
_POWER = rf"(?:{_UNIT})(?:\^?[-−]?[1-4])?"
_COMPOUND = re.compile(rf"(?:1\s?/\s?)?{_POWER}(?:(?:\s?[/·*.]\s?|\s|\sper\s)\(?{_POWER}\)?)*\.?")
_NO_UNIT = re.compile(r"[-–—]+|1|(?i:none|ratio|dimensionless)")
_BRACKETS = re.compile(r"(.*\S)\s*(?:[(（]((?:[^()]|\([^()]*\))*)[)）]|[\[［]([^\[\]]*)[\]］])")
_IN_WORDS = re.compile(r"(\S+) (?:in an?|per) (\S+)(?: \w+)*")
_AFTER_A_MARK = re.compile(r"(.*?\S)(?:, ?| / | in )(\S+)")
_AFTER_A_SPACE = re.compile(r"(.*\S) (\S+)")
_SNAKE_WORDS = {"pct": "%", "percent": "%"}
# After a name these are more often part of it, as in "T min" or "flow_in".
_ALSO_WORDS = {"in", "min", "sec", "rad", "rev", "cum", "cy", "bar", "cycles", "mol", "vol", "day"}
_LONGEST_HEADER = 200


def is_unit(text: str) -> bool:
    return len(text) <= 30 and bool(_COMPOUND.fullmatch(unicodedata.normalize("NFKC", text)))


def unit_in(text: str) -> str | None:
    """The unit that a cell or a pair of brackets holds: "" for a pure number, None for no unit."""
    text = text.strip()
    if text[:1] + text[-1:] in ("()", "[]"):
        text = text[1:-1].strip()
    if _NO_UNIT.fullmatch(text):
        return ""
    candidates = [text, *(part.strip() for part in text.split(","))]
    if words := _IN_WORDS.fullmatch(text):
        candidates.append("/".join(words.groups()))
    return next(filter(is_unit, candidates), None)


def split_unit(header: str) -> tuple[str, str]:
    """("Water", "kg/m³") from "Water (kg/m³)", "Water [kg/m³]" or "Water, kg/m³"."""
    header = header.strip()
    if len(header) > _LONGEST_HEADER:
        return header, ""
    if match := _BRACKETS.fullmatch(header):
        stem, in_round, in_square = match.groups()
        unit = unit_in(in_square if in_round is None else in_round)
        if unit is None and in_square and not in_square[0].isdigit():
            unit = in_square.strip()
        return (header, "") if unit is None else (stem, unit)
    for pattern in (_AFTER_A_MARK, _AFTER_A_SPACE):
        match = pattern.fullmatch(header)
        if match and _is_plainly_a_unit(match[2]) and not match[1][-1].isdigit():
            return match[1], match[2]
    return _split_snake_case(header)


def _is_plainly_a_unit(text: str) -> bool:
    is_a_symbol = re.fullmatch(r"[A-Za-z]\d?", text) and text not in ("m2", "m3")
    return is_unit(text) and not is_a_symbol and text.lower() not in _ALSO_WORDS


def _split_snake_case(header: str) -> tuple[str, str]:
    """As in fc_MPa, water_kg_m3 or chord_m; but f_cm and f_m are subscripts."""
    parts = header.split("_")
    for count in (2, 1):
        stem, tail = "_".join(parts[:-count]), parts[-count:]
        unit = "/".join(_SNAKE_WORDS.get(part, part) for part in tail)
        if not stem or stem[-1].isdigit() or header.lower() == "f_cm":
            continue
        if count == 2 and not re.fullmatch(r"s|h|min|rev|[cm]?m[23]|yd3", tail[-1]):
            continue
        if _is_plainly_a_unit(unit) or (unit == "m" and len(stem) > 3):
            return stem, unit
    return header, ""


def same_unit(first: str, second: str) -> bool:
    """Whether two spellings agree, as kg/m³ and kg/m^3 do. No unit agrees with any."""
    return not first or not second or _spelling(first) == _spelling(second)


def _spelling(unit: str) -> str:
    unit = re.sub(r"[\s^]", "", unicodedata.normalize("NFKC", unit)).replace("μ", "u")
    # Only a leading M or m changes its meaning with its case, and "mpa" is never millipascals.
    mega = "M" if unit.startswith("M") and unit.lower() not in ("mpa", "mm", "min") else ""
    return mega + re.sub(r"^(day|hour|year|lb|inch)e?s$", r"\1", unit.lower())
