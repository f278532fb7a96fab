"""Names that Excel accepts. It refuses any that looks like a cell, such as C, R, Z1 or FA1."""

from gaot_formulas.exports.identifiers import identifiers
from gaot_formulas.formula import Formula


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
