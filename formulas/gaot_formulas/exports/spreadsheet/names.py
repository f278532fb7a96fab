"""Names that Excel accepts. It refuses any that looks like a cell, such as C, R, Z1 or FA1."""

from gaot_formulas.exports.identifiers import identifiers
from gaot_formulas.exports.spreadsheet.printer import LOCALES
from gaot_formulas.formula import Formula

# Of Excel's functions, those that someone might name a formula after.
_WORDS = """
    AREAS AVERAGE CEILING CONFIDENCE CONVERT COUNT DAY DAYS DB DEGREES DELTA DURATION EFFECT ERF
    FACT FILTER FISHER FLOOR FORECAST FREQUENCY FV GAMMA GAUSS GROWTH HOUR INDEX INTERCEPT LARGE
    LINEST LOOKUP MATCH MEDIAN MINUTE MODE MONTH N NOMINAL OFFSET PEARSON PERCENTILE PHI POISSON
    POWER PRICE PROB PRODUCT PV RADIANS RANK RATE ROUND ROW SEC SECOND SIGN SKEW SLOPE SMALL
    STDEV SUM T TREND VALUE VAR WEIBULL YEAR YIELD
"""
_BUILT_IN = frozenset(_WORDS.split()).union(*(x.functions.values() for x in LOCALES.values()))


def is_built_in(name: str) -> bool:
    return name.upper() in _BUILT_IN


def defined_names(formula: Formula) -> dict[str, str]:
    """By symbol: in_W for an input, step_Z1 for a step and out_Slump for the result."""
    prefixes = {variable.symbol: "in" for variable in formula.inputs}
    prefixes[formula.output.symbol] = "out"
    return {
        symbol: f"{prefixes.get(symbol, 'step')}_{name}"
        for symbol, name in identifiers(formula, ignore_case=True).items()
    }


def function_name(formula: Formula) -> str:
    """The name of the formula as a worksheet function."""
    return f"Predict_{formula.output.symbol[:30]}".rstrip("_")
