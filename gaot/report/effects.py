"""What each input does, in words: the same on the terminal, in a notebook and on a page."""

import math
from typing import NamedTuple

from gaot.report.findings import Findings
from gaot.report.tables import TextTable, without_blank_columns
from gaot.studies.collinearity import Collinear, collinear_sets, column_names
from gaot.studies.effects import DOUBLING, LABEL, Effect
from gaot_formulas import Formula, Variable
from gaot_formulas.exports.digits import digits
from gaot_formulas.exports.legend import one_line, plain_name
from gaot_formulas.names.naming import listing

# An effect varies much if its spread is more than this share of it.
_STEADY = 0.5
_LONGEST_NAME, _LONGEST_UNIT = 32, 16
_MOST_SETS = 3


class Explanation(NamedTuple):
    """`basis` says where the effects were taken, and `caution` which cannot be told apart."""

    table: TextTable
    basis: str
    caution: str


def explain(formula: Formula, findings: Findings) -> Explanation | None:
    if not (effects := [e for e in findings.effects_of(formula) if math.isfinite(e.change)]):
        return None
    rows = "rows" if findings.sample else "cases"
    columns = {
        "With": [_cause(each) for each in effects],
        "The result is": [_change(each, formula.output) for each in effects],
        f"In 80% of {rows}": [_spread(each) for each in effects],
        "Same sign in": [f"{e.folds_agreeing} of {e.folds} folds" * bool(e.folds) for e in effects],
        "Turns": [_turns(each) for each in effects],
    }
    where = "the rows" if findings.sample else "the valid ranges"
    return Explanation(
        without_blank_columns(columns, words=list(columns)),
        f"the average over {where}, with the other inputs unchanged",
        _caution(collinear_sets(formula, findings.points(formula))) if findings.sample else "",
    )


def _two_digits(value: float) -> float:
    return float(f"{value:.2g}")


def _cause(effect: Effect) -> str:
    variable = effect.variable
    name = one_line(plain_name(variable), _LONGEST_NAME)
    if category := variable.category:
        texts = category.column, category.value, effect.instead_of
        return "{}: {}, not {}".format(*(one_line(text, _LONGEST_NAME) for text in texts))
    if effect.kind == LABEL:
        return f"{name}: 1, not 0"
    if effect.kind == DOUBLING:
        return f"Twice the {name}"
    return f"{_difference(effect.step, variable)} more {name}"


def _in_unit(value: float, variable: Variable) -> str:
    return f"{digits(value)} {one_line(variable.unit, _LONGEST_UNIT)}".strip()


def _difference(value: float, variable: Variable) -> str:
    """In points for a percentage, since "2% more" would be read as a share of it."""
    amount = _two_digits(abs(value))
    if variable.unit == "%":
        return f"{digits(amount)} percentage point{'s' * (amount != 1)}"
    return _in_unit(amount, variable)


def _is_steady(*values: float) -> bool:
    return max(values) - min(values) <= _STEADY * abs(values[1])


def _change(effect: Effect, output: Variable) -> str:
    """With the percentage, where that holds for all rows as the amount does not."""
    if not effect.change:
        return "the same"
    text = f"{_difference(effect.change, output)} {'more' if effect.change > 0 else 'less'}"
    if _spread(effect) and effect.percents and effect.percents[1] and _is_steady(*effect.percents):
        text += f" ({digits(_two_digits(abs(effect.percents[1])))}%)"
    return text


def _spread(effect: Effect) -> str:
    """To two digits of the largest of its ends and the mean."""
    ends = effect.low, effect.high
    if _is_steady(effect.low, effect.change, effect.high):
        return ""
    decimals = 1 - math.floor(math.log10(max(map(abs, (*ends, effect.change)))))
    rounded = dict.fromkeys(round(end, decimals) + 0.0 for end in ends)
    return " to ".join("+" * (end > 0) + digits(end) for end in rounded)


def _turns(effect: Effect) -> str:
    turns = sorted([(x, "peak") for x in effect.peaks] + [(x, "trough") for x in effect.troughs])
    if len(turns) > 2:
        return f"{len(turns)} times"
    return ", ".join(f"{kind} near {_in_unit(x, effect.variable)}" for x, kind in turns)


def _caution(sets: list[Collinear]) -> str:
    parts = []
    for inputs, is_total in sets[:_MOST_SETS]:
        *first, last = (
            one_line(column if v.category else plain_name(v), _LONGEST_NAME)
            for column, v in column_names(inputs).items()
        )
        names = listing([*first, last]) if len(first) > 8 else f"{', '.join(first)} and {last}"
        parts.append(
            f"{names}, which {'make a nearly fixed total' if is_total else 'vary together'}"
        )
    return f"The rows cannot tell apart the effects of {'; nor of '.join(parts)}." if parts else ""
