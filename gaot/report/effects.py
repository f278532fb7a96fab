"""What each input does, in words: the same on the terminal, in a notebook and on a page."""

import math
from typing import NamedTuple

from gaot.report.findings import Findings
from gaot.report.tables import TextTable, without_blank_columns
from gaot.studies.collinearity import Collinear, collinear_sets, column_names
from gaot.studies.effects import DOUBLING, LABEL, Effect, effects_of
from gaot_formulas import Formula
from gaot_formulas.exports.digits import digits
from gaot_formulas.exports.legend import one_line, plain_name
from gaot_formulas.names.naming import listing

# An effect varies much if its spread is more than this share of it.
_STEADY = 0.5
_LONGEST_NAME = 32
_MOST_SETS = 3


class Explanation(NamedTuple):
    """`basis` says where the effects were taken, and `caution` which cannot be told apart."""

    table: TextTable
    basis: str
    caution: str


def explain(formula: Formula, findings: Findings) -> Explanation | None:
    points = findings.points(formula)
    effects = effects_of(formula, points, findings.fold_formulas)
    if not (effects := [each for each in effects if math.isfinite(each.change)]):
        return None
    unit, rows = one_line(formula.output.unit, 16), "rows" if findings.sample else "cases"
    columns = {
        "With": [_cause(each) for each in effects],
        "The result is": [_change(each, unit) for each in effects],
        f"In 80% of {rows}": [_spread(each) for each in effects],
        "Same sign in": [f"{e.folds_agreeing} of {e.folds} folds" * bool(e.folds) for e in effects],
        "Turns": [_turns(each) for each in effects],
    }
    where = "the rows" if findings.sample else "the valid ranges"
    return Explanation(
        without_blank_columns(columns, words=list(columns)),
        f"the average over {where}, with the other inputs unchanged",
        _caution(collinear_sets(formula, points)) if findings.sample else "",
    )


def _short(value: float) -> str:
    return digits(float(f"{value:.2g}"))


def _cause(effect: Effect) -> str:
    variable = effect.variable
    name = one_line(plain_name(variable), _LONGEST_NAME)
    if category := variable.category:
        texts = category.column, category.value, effect.instead_of
        return "{} {}, not {}".format(*(one_line(text, _LONGEST_NAME) for text in texts))
    if effect.kind == LABEL:
        return f"{name} 1, not 0"
    if effect.kind == DOUBLING:
        return f"Twice the {name}"
    return f"{_in_unit(effect.step, effect)} more {name}"


def _in_unit(value: float, effect: Effect) -> str:
    return f"{digits(value)} {one_line(effect.variable.unit, 16)}".strip()


def _is_steady(*values: float) -> bool:
    return max(values) - min(values) <= _STEADY * abs(values[1])


def _change(effect: Effect, unit: str) -> str:
    """With the percentage, where that holds for all rows as the amount does not."""
    if not effect.change:
        return "the same"
    words = [_short(abs(effect.change)), unit, "more" if effect.change > 0 else "less"]
    if _spread(effect) and effect.percents and effect.percents[1] and _is_steady(*effect.percents):
        words.append(f"({_short(abs(effect.percents[1]))}%)")
    return " ".join(filter(None, words))


def _spread(effect: Effect) -> str:
    """To two digits of the larger end."""
    ends = effect.low, effect.high
    if _is_steady(effect.low, effect.change, effect.high):
        return ""
    decimals = 1 - math.floor(math.log10(max(map(abs, ends)) or 1))
    rounded = dict.fromkeys(round(end, decimals) + 0.0 for end in ends)
    return " to ".join("+" * (end > 0) + digits(end) for end in rounded)


def _turns(effect: Effect) -> str:
    turns = sorted([(x, "peak") for x in effect.peaks] + [(x, "trough") for x in effect.troughs])
    if len(turns) > 2:
        return f"{len(turns)} times"
    return ", ".join(f"{kind} near {_in_unit(x, effect)}" for x, kind in turns)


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
