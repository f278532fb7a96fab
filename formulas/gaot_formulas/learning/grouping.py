"""Finds rows that are readings of one specimen, or one mix at several ages, from the inputs alone.

A model that has seen one such row can recall the others, so they are held out together. A designed
experiment also has rows that differ in one input only, but there every input does so alike.
"""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gaot_formulas.arrays import Floats, Integers
from gaot_formulas.names.naming import listing

# With fewer groups, holding them out whole leaves too little to fit, and to test on.
FEWEST_GROUPS = 8
_HEAD = 20_000
# In standard deviations of an input.
_WAVERING = 0.03
_CURING_AGES = frozenset({1, 2, 3, 7, 14, 21, 28, 56, 60, 90, 91, 112, 120, 180, 270, 360, 365})
_WHEN = re.compile(
    r"\b(?:age|âge|alter|edad|idade|età|wiek|yaş|days?|tage?|reading|replica\w*|repeat)\b"
    r"|возраст|龄期|材齢",
    re.IGNORECASE,
)


class Grouping(NamedTuple):
    """A number from 0 for each row, and a sentence that says which rows share one."""

    labels: Integers
    sentence: str


def find_groups(X: Any) -> Grouping | None:
    """None where the rows show no specimens, or too few to hold any out."""
    values = np.asarray(X, dtype=np.float64)
    if (found := specimens(values, names := _names(X, values))) is None:
        if (labels := _near_repeats(values)) is None:
            return None
        return Grouping(labels, held_out_together("Rows with almost the same inputs", labels))
    labels, varying = found
    differing = listing([names[k] for k in varying], 4)
    return Grouping(labels, held_out_together(f"Rows that differ only in {differing}", labels))


def held_out_together(which: str, labels: Integers) -> str:
    return f"{which} are held out together: {len(labels):,} rows in {labels.max() + 1:,} groups."


def are_enough(labels: Integers, fewest: int = FEWEST_GROUPS) -> bool:
    """Whether there are groups enough, and none so large that no split could be even."""
    sizes = np.bincount(labels)
    return len(sizes) >= fewest and 3 * int(sizes.max()) <= len(labels)


def are_curing_ages(numbers: set[float]) -> bool:
    """Tests at 7, 28 and 90 days are known by their numbers, in any language."""
    return len(numbers) > 1 and numbers <= _CURING_AGES and bool(numbers & {7, 28, 56})


def specimens(
    values: Floats, names: Sequence[str], fewest: int = FEWEST_GROUPS
) -> tuple[Integers, list[int]] | None:
    """Each row's specimen, and the positions of the columns that vary within one."""
    if values.ndim != 2 or len(values) <= FEWEST_GROUPS or _are_scattered(values[:_HEAD]):
        return None
    live = [k for k in range(values.shape[1]) if (values[:, k] != values[0, k]).any()]
    if len(live) < 2:
        return None
    whole = _keys(values, live)
    distinct = _count(whole)
    merged = {k: distinct - _count(whole - _keys(values, [k])) for k in live}
    least = max(0.2 * distinct, 0.4 * max(merged.values()))
    free = [k for k in live if merged[k] >= least]
    when = [k for k in free if _tells_when(names[k], values[:, k])]
    # A few cells of a design that has age as a factor, such as drivers by age, are no specimens.
    are_ages = any(_holds_curing_ages(values[:, k]) for k in when)
    choices = [when] if are_ages or _count(whole - _keys(values, when)) >= 12 else []
    if not free:
        choices.append(_varying_together(values, live, distinct))
    elif len(free) <= 2 and len(live) > 2 * len(free):
        choices.insert(0, free)
    for varying in filter(None, choices):
        labels = pd.factorize(whole - _keys(values, varying))[0]
        if are_enough(labels, fewest):
            return labels, varying
    return None


def _near_repeats(values: Floats) -> Integers | None:
    """Runs of rows whose inputs only waver, as they do when each reading logs them afresh."""
    if values.ndim != 2 or len(values) < 2 * FEWEST_GROUPS:
        return None
    steps = np.zeros(len(values) - 1)
    with np.errstate(all="ignore"):
        spreads = values[:_HEAD].std(axis=0)
        for column, spread in zip(values.T, spreads, strict=True):
            steps = np.fmax(steps, np.abs(np.diff(column)) / spread)
            if np.mean(steps > _WAVERING) > 0.55:
                return None
    is_new = np.append(True, steps > _WAVERING)
    labels = np.cumsum(is_new) - 1
    if not are_enough(labels) or np.median(steps) == 0:
        return None
    # A fine sweep moves by small steps too, but it gets somewhere.
    is_last = np.append(is_new[1:], True)
    drift = np.median(np.abs(values[is_last] - values[is_new]), axis=0)
    is_apart = np.median(steps[is_new[1:]]) > 10 * _WAVERING
    return labels if is_apart and (drift <= _WAVERING * spreads).all() else None


def _names(X: Any, values: Floats) -> list[str]:
    if hasattr(X, "columns"):
        return [str(name) for name in X.columns]
    return [f"x{k + 1}" for k in range(values.shape[-1])]


def _are_scattered(head: Floats) -> bool:
    """Whether most columns never repeat a value, which settles a large table quickly."""
    return bool(2 * sum(_count(column) == len(head) for column in head.T) > head.shape[1])


def _keys(values: Floats, columns: Sequence[int]) -> Any:
    """A hash of each row. It is a sum over the columns, so that one can be taken out again."""
    keys = np.zeros(len(values), np.uint64)
    for k in columns:
        keys += pd.util.hash_array(pd.util.hash_array(values[:, k] + 0.0) + np.uint64(k))
    return keys


def _count(keys: Any) -> int:
    return len(pd.unique(keys))


def _tells_when(name: str, column: Floats) -> bool:
    return bool(_WHEN.search(name.replace("_", " "))) or _holds_curing_ages(column)


def _holds_curing_ages(column: Floats) -> bool:
    return are_curing_ages(set(pd.unique(column)[: len(_CURING_AGES) + 1].tolist()))


def _varying_together(values: Floats, live: list[int], distinct: int) -> list[int]:
    """Columns such as age and moisture that both change, while most of the others stand still."""
    levels = {k: _count(values[:, k]) for k in live}
    seeds = [k for k in live if FEWEST_GROUPS <= levels[k] <= distinct / 2]
    for seed in sorted(seeds, key=lambda k: -levels[k])[:3]:
        key = _keys(values, [seed])
        steady = [k for k in live if _count(key + _keys(values, [k])) <= 1.35 * levels[seed]]
        if len(steady) < max(3, len(live) / 2) or 2 * _count(_keys(values, steady)) > distinct:
            continue
        # A diameter, its area and its inertia stand still together, yet they are one input.
        ranks = pd.DataFrame(values[:_HEAD, steady]).rank()
        likeness = np.abs(ranks.corr().to_numpy()[steady.index(seed)])
        if sum(r < 0.9 and levels[k] > 2 for k, r in zip(steady, likeness, strict=True)) >= 2:
            return [k for k in live if k not in steady]
    return []
