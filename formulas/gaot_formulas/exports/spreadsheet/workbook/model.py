"""The formula as cell formulas, for any sheet that says where each quantity is."""

from collections.abc import Mapping
from dataclasses import replace

from gaot_formulas.errors import GaotError
from gaot_formulas.exports.splitting import split_to_fit
from gaot_formulas.exports.spreadsheet.cells import MAX_COLUMNS
from gaot_formulas.exports.spreadsheet.names import defined_names
from gaot_formulas.exports.spreadsheet.printer import ExcelPrinter, cell_load
from gaot_formulas.expression import Symbol
from gaot_formulas.formula import Formula
from gaot_formulas.variable import Category, Variable

OK = "OK"
MISSING = "Input missing"
OUTSIDE = "Outside valid range"
NO_VALUE = "No result"


class Model:
    """`formula` has further steps wherever one cell could not hold an expression."""

    def __init__(self, formula: Formula) -> None:
        _check_columns(formula)
        longest = {s: name.ljust(10, "x") for s, name in defined_names(formula).items()}
        self.formula = split_to_fit(formula, lambda part: cell_load(part, longest))
        _check_columns(self.formula)
        self.names = defined_names(self.formula)
        self.used = {variable.symbol for variable in formula.used_inputs}
        # The name of the list of each text column's values, which the About sheet holds.
        self.lists: dict[Category, str] = {}
        for variable in formula.inputs:
            if variable.category:
                self.lists.setdefault(text_column(variable), f"list_{len(self.lists) + 1}")

    def cell_formulas(
        self, cells: Mapping[str, str], count: str, working: str = ""
    ) -> dict[str, str]:
        """The steps and the result by symbol. `count` is a formula that counts the used inputs.

        `working` is the range of the steps, where a user might fill the result down without them.
        """
        printer, formula = ExcelPrinter(cells), self.formula
        values = {step.symbol: printer.expression(step.value) for step in formula.steps}
        result = printer.expression(formula.bounded_result)
        if working:
            result = f'IF(COUNTBLANK({working})>0,"",{result})'
        values[formula.output.symbol] = f'IFERROR({result},"")'
        if not self.used:
            return {symbol: f"={value}" for symbol, value in values.items()}
        # A blank cell would count as 0 and give a plausible number.
        guard = f'=IF({count}<{len(self.used)},"",'
        return {symbol: f"{guard}{value})" for symbol, value in values.items()}

    def edges(self, result: str) -> list[str]:
        """The band's edges around the cell `result`; none if there is no band."""
        if self.formula.band is None:
            return []
        printer = ExcelPrinter({"result": result})
        return [printer.expression(edge) for edge in self.formula.band_edges(Symbol("result"))]

    def check(self, count: str, result: str, is_outside: str) -> str:
        verdict = f'IF(ISNUMBER({result}),"{OK}","{NO_VALUE}")'
        if not self.used:
            return verdict
        verdict = f'IF({is_outside},"{OUTSIDE}",{verdict})'
        return f'IF({count}<{len(self.used)},"{MISSING}",{verdict})'

    def coded(self, variable: Variable, cell: str) -> str:
        """0 or 1 from the text in `cell`, and nothing for a text that the data did not have."""
        assert variable.category
        known = self.lists[text_column(variable)]
        value = f"INDEX({known},{variable.category.known.index(variable.category.value) + 1})"
        return f'=IF(SUMPRODUCT(--EXACT({cell},{known}))=0,"",IF(EXACT({cell},{value}),1,0))'

    def limits(self, variable: Variable) -> list[float]:
        """The ends of the range that is checked, if one is, and then those of any gap in it."""
        if variable.category or variable.symbol not in self.used or not variable.pieces:
            return []
        low, *gap, high = (end for piece in variable.pieces for end in piece)
        return [low, high, *gap]


def _check_columns(formula: Formula) -> None:
    # A category takes up to two columns, and a few hold the results.
    if 2 * len(formula.inputs) + len(formula.steps) + 6 > MAX_COLUMNS:
        raise GaotError("This formula needs more columns than a sheet has; export it as code.")


def text_column(variable: Variable) -> Category:
    """What the 0/1 inputs that come from one text column have in common."""
    assert variable.category
    return replace(variable.category, value="")
