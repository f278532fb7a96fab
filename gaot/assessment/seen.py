"""Which tests a formula was made from. Its result folder knows them; its own file does not."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_flow
from scipy.spatial import KDTree

from gaot.assessment.tested import Tested, fit_record
from gaot.studies.saved import seen_in
from gaot_formulas import Formula
from gaot_formulas.arrays import Flags, Floats
from gaot_formulas.file_format import ROW_HASHES
from gaot_formulas.formula import SeenRows
from gaot_formulas.sources import formula_files, load_formulas
from gaot_formulas.unit_names import same_unit, split_unit
from gaot_formulas.units import conversion

_CHECKSUM = re.compile("[0-9a-f]{16}")
# The share of a copy's rows that agree with the original. A few may have been corrected.
_MOST = 0.9
# A number with more digits than this is taken to be rounded to so many.
_DIGITS = 7
# In halves of a rounding step, with room for a tie that arithmetic has moved.
_REACH = 1.001


def load_with_rows(source: Any) -> list[Formula]:
    """As `load_formulas`, with the rows that each one's result folder has."""
    if isinstance(source, list | tuple):
        return [formula for each in source for formula in load_with_rows(each)]
    formulas = load_formulas(source)
    if not isinstance(source, str | Path):
        return formulas
    folders = (
        file.absolute().parents[file.parent.name in ("sizes", "methods")]
        for file in formula_files(source)
    )
    return [
        replace(f, seen=seen_in(folder, f)) for f, folder in zip(formulas, folders, strict=True)
    ]


def were_seen(tests: Tested) -> Flags:
    formula, whole = tests.formula, tests.table
    assert whole is not None
    table = whole._replace(X=whole.X.loc[tests.X.index], y=whole.y[tests.X.index])
    own = _columns(formula, table)
    assert own is not None
    found = []
    for rows in formula.seen_rows:
        if columns := _columns(formula, rows):
            found.append(_among(_keys(own), _keys(columns)))
            if found[-1].sum() < min(len(table.y), len(rows.y)):
                found.append(_but_for_rounding(formula, table, rows))
    found += [*_by_hashes(formula, tests.X, own[0]), *_by_checksums(formula, table)]
    return np.asarray(np.any(found or [np.full(len(table.y), _has_ranges(formula, own))], axis=0))


def _columns(formula: Formula, rows: SeenRows) -> list[Floats] | None:
    """The result and the inputs that the formula uses, in its units."""
    columns = []
    for v in (formula.output, *(v for v in formula.used_inputs if not v.category)):
        # A change of units changes the unit in a name too.
        names = [n for n in (*rows.units, *rows.X) if split_unit(n)[0] == split_unit(v.name)[0]]
        name = v.name if v.name in names or not names else names[0]
        values, unit = rows.y if v is formula.output else rows.X.get(name), rows.units.get(name, "")
        if values is None:
            return None
        factor, offset = (1, 0) if same_unit(unit, v.unit) else conversion(unit, v.unit, v)
        columns.append(factor * np.asarray(values, np.float64) + offset)
    return columns


@np.errstate(over="ignore")
def _keys(columns: list[Floats]) -> "pd.Series[int]":
    """In single precision, which a change of units and back leaves as it was."""
    table = pd.DataFrame(np.column_stack(columns).astype(np.float32) + 0.0)
    return pd.util.hash_pandas_object(table, index=False)


def _among(keys: "pd.Series[int]", known: "pd.Series[int]") -> Flags:
    """A row that the formula saw twice accounts for two of its kind, and a third is new."""
    times = keys.map(known.value_counts()).fillna(0)
    found = np.asarray(keys.groupby(keys).cumcount() < times)
    is_repeated = known.duplicated(keep=False).to_numpy()
    return np.asarray(found & (found.all() or _is_no_chance(found, is_repeated)))


def _is_no_chance(found: Flags, is_repeated: Flags) -> bool:
    """New tests repeat known rows by chance about as often as those repeat one another."""
    by_chance = is_repeated.mean() * len(found)
    return bool(found.sum() >= min(by_chance + 3 * np.sqrt(by_chance), len(is_repeated) / 2))


def _but_for_rounding(formula: Formula, table: SeenRows, known: SeenRows) -> Flags:
    """Rows that agree in every column but for rounding, if most of those that agree in the inputs
    do. New tests of the same inputs would scatter."""
    (own, own_slack), (old, old_slack) = (_with_slack(formula, rows) for rows in (table, known))
    places = np.column_stack(list(map(_in_slacks, own, own_slack, old, old_slack)))
    new, seen = np.split(places, [len(table.y)])
    if not (found := _paired(new, seen)).any():
        return found
    inputs = [np.c_[np.zeros(len(rows)), rows[:, 1:]] for rows in (new, seen)]
    is_copy = found.sum() >= _MOST * _paired(*inputs).sum()
    points, which, counts = np.unique(seen, axis=0, return_inverse=True, return_counts=True)
    gaps = KDTree(points).query(points, [2], p=np.inf, distance_upper_bound=_REACH)[0][:, 0]
    is_repeated = ((gaps < _REACH) | (counts > 1))[which]
    return np.asarray(found & (is_copy and _is_no_chance(found, is_repeated)))


def _with_slack(formula: Formula, rows: SeenRows) -> tuple[list[Floats], list[Floats]]:
    """Its `_columns`, and how far each value may have been moved by rounding in its own unit."""
    X = rows.X.apply(lambda column: column + _rounding_step(column.to_numpy(np.float64)) / 2)
    y = rows.y + _rounding_step(np.asarray(rows.y, np.float64)) / 2
    exact, upper = _columns(formula, rows), _columns(formula, rows._replace(X=X, y=y))
    assert exact is not None
    assert upper is not None
    return exact, list(np.subtract(upper, exact))


@np.errstate(all="ignore")
def _rounding_step(values: Floats) -> Floats:
    """The place of the last digit in each decade, which suits decimals and significant digits
    alike. It is the upper quartile's, since rows that were added later may have more digits."""
    decades = np.floor(np.log10(np.abs(values)))
    places = 10.0 ** (decades - np.arange(_DIGITS)[:, None])
    is_round = np.abs(values / places - np.round(values / places)) < 1e-6
    last = pd.Series(np.where(is_round, places, places[-1]).max(axis=0))
    return np.asarray(last.groupby(decades).transform("quantile", 0.75, "lower"))


def _in_slacks(own: Floats, own_slack: Floats, old: Floats, old_slack: Floats) -> Floats:
    """Both columns, end to end, on a scale on which the coarser rounding moves a value by 1."""
    grid, which = np.unique(np.r_[own, old], return_inverse=True)
    slack = np.zeros(len(grid))
    for values, slacks in ((own, own_slack), (old, old_slack)):
        # A zero has no digits to go by, and takes the slack of its neighbours.
        order = np.argsort(values)
        if len(order := order[slacks[order] > 0]):
            slack = np.maximum(slack, np.interp(grid, values[order], slacks[order]))
    steps = np.diff(grid) / np.maximum(np.maximum(slack[1:], slack[:-1]), np.diff(grid) / 2)
    return np.asarray(np.r_[0, np.cumsum(steps)][which])


def _paired(new: Floats, seen: Floats) -> Flags:
    """As many of the `new` points as can each have a `seen` one of their own within reach.

    It is a maximum flow between the distinct points, so that repeats cost nothing.
    """
    ours, which, wanted = np.unique(new, axis=0, return_inverse=True, return_counts=True)
    theirs, offered = np.unique(seen, axis=0, return_counts=True)
    near = KDTree(ours).sparse_distance_matrix(KDTree(theirs), _REACH, np.inf, "ndarray")
    # Node 0 is the source and node 1 the sink.
    left, right = np.split(2 + np.arange(len(ours) + len(theirs)), [len(ours)])
    starts = np.r_[np.zeros_like(left), left[near["i"]], right].astype(np.int32)
    ends = np.r_[left, right[near["j"]], np.ones_like(right)].astype(np.int32)
    limits = np.r_[wanted, wanted[near["i"]], offered].astype(np.int32)
    network = csr_array((limits, (starts, ends)), (right[-1] + 1,) * 2)
    taken = maximum_flow(network, 0, 1).flow[[0]].toarray()[0, left]
    return np.asarray(pd.Series(which).groupby(which).cumcount() < taken[which])


def _by_hashes(formula: Formula, X: pd.DataFrame, measured: Floats) -> Iterator[Flags]:
    """Files of earlier releases list a hash for each fitted row."""
    if not isinstance(listed := formula.about.get(ROW_HASHES), list):
        return
    inputs = sorted(formula.used_inputs, key=lambda v: v.symbol)
    rows = np.column_stack([measured, formula.predict(X), *(X[v.name] for v in inputs)])
    texts = (" ".join(f"{value:.8g}" for value in row) for row in (rows + 0.0).tolist())
    known = {str(pair[0]) for pair in listed if isinstance(pair, list) and pair}
    found = np.array([hashlib.sha256(text.encode()).hexdigest()[:10] in known for text in texts])
    if found.any():
        yield found


def _by_checksums(formula: Formula, table: SeenRows) -> Iterator[Flags]:
    """The file alone knows a table as a whole, by the sum of its results' hashes. That also finds
    it as one stretch of a longer log, in the order of time or of the file."""
    count, hashes = len(table.y), pd.util.hash_array(np.asarray(table.y))
    facts = [fit_record(formula), *(each.facts for each in formula.history)]
    texts = (str(each.get("checksum")) for each in facts)
    for checksum in (np.uint64(int(text, 16)) for text in texts if _CHECKSUM.fullmatch(text)):
        for order in (np.arange(count), np.argsort(table.X.index)):
            sums = np.cumsum(np.r_[np.uint64(0), hashes[order]])
            _, starts, ends = np.intersect1d(sums + checksum, sums, return_indices=True)
            if len(starts):
                yield np.isin(np.arange(count), order[starts[0] : ends[0]])


def _has_ranges(formula: Formula, own: list[Floats]) -> bool:
    """Those of a fitted formula are its table's, in whatever units."""
    variables = [formula.output, *(v for v in formula.used_inputs if not v.category)]
    return "method" in fit_record(formula) and all(
        v.pieces and np.allclose([v.low or 0, v.high or 0], [x.min(), x.max()], 1e-5, 0)
        for v, x in zip(variables, own, strict=True)
    )
