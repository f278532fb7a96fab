"""A user's text in LaTeX that pdflatex can set with its standard fonts."""

from anyascii import anyascii

from gaot_formulas.exports.legend import one_line
from gaot_formulas.exports.typeset.symbols import GREEK

GREEK_COMMANDS = {letter: f"\\{name}" for name, letter in GREEK.items()}
GREEK_COMMANDS |= {"ε": r"\varepsilon", "φ": r"\varphi"}
_MATHS = {
    **GREEK_COMMANDS,
    "µ": r"\mu",
    "−": "-",
    "≤": r"\leq",
    "≥": r"\geq",
    "±": r"\pm",
    "·": r"\cdot",
    "×": r"\times",
    "÷": r"\div",
    "⁻": "^{-}",
    **{raised: f"^{{{k}}}" for k, raised in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")},
    **{lowered: f"_{{{k}}}" for k, lowered in enumerate("₀₁₂₃₄₅₆₇₈₉")},
}
_ESCAPES = {
    **{special: f"\\{special}" for special in "#$%&_{}"},
    # Braces stop ligatures, and stop a bracket or star from being read as part of a line break.
    **{sign: f"{{{sign}}}" for sign in "[]*-`',"},
    **{sign: f"${code}$" for sign, code in _MATHS.items()},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\textquotedbl{}",
    "°": r"\textdegree{}",
    "‰": r"\textperthousand{}",
    "€": r"\texteuro{}",
}
_NOT_IN_T1 = "ĦħĸĿŀŉŦŧſ"


def escaped(text: str, longest_word: int = 30) -> str:
    """Letters that the fonts lack, such as Cyrillic or Chinese, are spelt in Latin ones."""
    return " ".join(_word(word, longest_word) for word in one_line(text, 1000).split())


def _word(word: str, longest: int) -> str:
    letters = "".join(x if _is_available(x) else anyascii(x) or "?" for x in word)
    joint = r"\allowbreak{}" if len(letters) > longest else ""
    return joint.join(_ESCAPES.get(letter, letter) for letter in letters)


def _is_available(letter: str) -> bool:
    is_latin = "À" <= letter <= "ž" and letter not in _NOT_IN_T1
    return letter.isascii() or is_latin or letter in _ESCAPES
