"""Finds slipped decimal points, placeholders and gross errors, from the inputs and target alone.

`survey` fits robust models to the rows that look sound, `explanations` lists how each doubtful
cell could be wrong, `weighing` decides, `products` and `ordinary` give second opinions, and
`reasons` words the result.
"""

from operator import attrgetter

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from gaot.tables.suspects import reasons
from gaot.tables.suspects.codes import are_placeholders
from gaot.tables.suspects.findings import Kind, Suspect, Suspects
from gaot.tables.suspects.ordinary import with_ordinary_results
from gaot.tables.suspects.products import cleared, with_a_slipped_result
from gaot.tables.suspects.survey import SurveyedColumn, survey
from gaot.tables.suspects.weighing import Verdicts, weigh
from gaot_formulas.arrays import Flags, Floats
from gaot_formulas.learning.error_scale import are_blanks, has_proportional_errors

__all__ = ["Kind", "Suspect", "Suspects", "are_placeholders", "find_suspects"]


def find_suspects(X: pd.DataFrame, y: "pd.Series[float]") -> Suspects:
    """X and y hold finite numbers. The result does not depend on the order of the rows."""
    if not len(y):
        return Suspects()
    table = np.empty((len(y), X.shape[1] + 1), order="F")
    table[:, :-1], table[:, -1] = X, y
    names = [str(name) for name in (*X.columns, "y" if y.name is None else y.name)]
    # Wild values overflow harmlessly, and the matrices are too small to gain from threads.
    with np.errstate(all="ignore"), threadpool_limits(1):
        set_aside, outliers = _find(table, names)
    by_row = attrgetter("row")
    return Suspects(tuple(sorted(set_aside, key=by_row)), tuple(sorted(outliers, key=by_row)))


def _find(table: Floats, names: list[str]) -> tuple[list[Suspect], list[Suspect]]:
    columns = [SurveyedColumn(values) for values in table.T]
    surveyed = survey(table, columns)
    verdicts: list[Verdicts] = []
    if surveyed:
        verdicts = with_a_slipped_result(surveyed, cleared(surveyed, weigh(surveyed)))
        verdicts = with_ordinary_results(surveyed, verdicts, names)
    set_aside: list[Suspect] = []
    for j, (name, column) in enumerate(zip(names, columns, strict=True)):
        wrong = verdicts[j].row[verdicts[j].wrong] if verdicts else column.placeholders
        if len(wrong) or len(column.placeholders):
            spread = column.spread_without(wrong)
            set_aside += reasons.placeholders(name, column, spread)
            if surveyed:
                set_aside += reasons.faults(name, surveyed, j, verdicts[j], spread)
    kept = np.ones(len(table), bool)
    kept[[cell.row for cell in set_aside]] = False
    for row in _impossible(table, kept):
        value, kept[row] = float(table[row, -1]), False
        reason = f"{names[-1]} is {value:g}; the other rows are all above 0, and expect it to be"
        set_aside.append(Suspect(row, names[-1], value, "gross error", reason))
    outliers: list[Suspect] = []
    if surveyed:
        for j, name in enumerate(names):
            outliers += reasons.outliers(name, surveyed, j, verdicts[j], kept)
    return set_aside, outliers


def _impossible(table: Floats, kept: Flags) -> list[int]:
    """A lone negative result among errors in proportion, which can never change a sign."""
    X, y = table[:, :-1], table[:, -1]
    is_stray = kept & (y <= 0)
    if np.count_nonzero(is_stray) != 1 or y[is_stray][0] == 0:
        return []
    is_sound = kept & ~is_stray
    is_impossible = has_proportional_errors(X[is_sound], y[is_sound]) and not are_blanks(
        X[kept], (y * is_sound)[kept]
    )
    return np.flatnonzero(is_stray).tolist() if is_impossible else []
