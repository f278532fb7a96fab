"""How symbols, units and numbers in running text are set in a paper."""

import re

_GREEK_NAMES = """alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho
    sigma tau upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"""
GREEK = dict(zip(_GREEK_NAMES.split(), "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ", strict=True))
# Symbols that codes of practice set with a subscript. Others, such as Re, pH and Age, are words.
_CUSTOMARY = re.compile(
    r"""(f)((?:c(?:k|m|d|u|t[mkd]?|yl|ube)?|y[kdvw]?|yw[kd]|u|t|pu|py|r|s)\d*)
    |(E)(cm?|s|p|f) |(A)(s[tvw]?|c|g|p|v) |([bt])(w|f) |(d)(g|b|max|min)
    |([VMNPv])(c|u|n|Rd|Rk|Ed|test|exp|max|min)
    |(rho|sigma|epsilon|tau|gamma|lambda)([a-z]{1,2})
    |([A-Za-z]+)(\d+)""",
    re.VERBOSE,
)
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def symbol_parts(symbol: str) -> tuple[str, str]:
    """The letters and the subscript: Z and 1 for Z1, f and c for fc, V and Rd,c for V_Rd_c."""
    head, *indices = symbol.split("_")
    match = _CUSTOMARY.fullmatch(head)
    base, *own = filter(None, match.groups()) if match else [head]
    is_letter = len(base) <= 2 or base in GREEK
    # Words that an underscore joins, as in Fly_ash, stay on the line.
    if not all(index and (is_letter or len(index) == 1 or index[0].isdigit()) for index in indices):
        return symbol, ""
    return GREEK.get(base, base), ",".join(GREEK.get(index, index) for index in [*own, *indices])


def in_print(text: str) -> str:
    """A unit, range or band with real signs: −2 × 10⁻⁵ kN·m for -2e-5 kN*m, and m³ for m3."""
    text = re.sub(
        r"(?<![\w.])(\d[\d.]*)e\+?(-?)0*(\d+)\b",
        lambda m: f"{m[1]} × 10{(m[2] + m[3]).translate(_RAISED)}",
        text,
    )
    text = re.sub(
        r"(?<=[a-zA-Z])\^(-?\d)\b(?!\.\d)|(?:(?<=\bm)|(?<=\b(?:mm|cm|dm|ft|in|yd)))([234])\b",
        lambda m: (m[1] or m[2]).translate(_RAISED),
        text,
    )
    text = re.sub(r"(?<=[a-zA-Z])\*(?=[a-zA-Z])", "·", text)
    return re.sub(r"(?<![^\s(])-(?=\d)", "−", text)
