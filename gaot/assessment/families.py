"""The kinds of test that may move on their own: each label, and each cluster of an input."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gaot.assessment.tested import Tested
from gaot_formulas import Variable
from gaot_formulas.arrays import Flags
from gaot_formulas.error_band import cut
from gaot_formulas.expression import Expr, Number, Symbol, mul
from gaot_formulas.learning.intraclass import Anova, effective_count
from gaot_formulas.names.naming import name_variables
from gaot_formulas.parsing.choices import opposite, with_flag
from gaot_formulas.variable import ANY_OTHER, Category, unused_symbol

# As a share of an input's range: a narrower gap parts no families, however many tests there are.
_LEAST_GAP = 0.1


@dataclass(frozen=True, eq=False)
class Family:
    """The tests with a `label` in a `column`, or those for which an input lies within `ends`.

    `neighbours` are that input's nearest values below and above, which may be infinite.
    `separation` is the largest share of an input's variance that lies between such families.
    """

    rows: Flags
    column: str
    label: str = ""
    variable: Variable | None = None
    ends: tuple[float, float] = (math.nan, math.nan)
    neighbours: tuple[float, float] = (-math.inf, math.inf)
    separation: float = 1.0


def families_of(tests: Tested, correlation: float) -> list[list[Family]]:
    """Each different way to divide the tests. Where two agree, a label names them best.

    `correlation` is the share of their errors that the tests of a group have in common.
    """
    ways = [_by_label(tests, name) for name in tests.labels.columns]
    inputs = (v for v in tests.formula.used_inputs if not v.category)
    ways += [list(_clusters(tests, v, correlation)) for v in inputs]
    distinct: dict[frozenset[bytes], list[Family]] = {}
    for way in (way for way in ways if len(way) > 1):
        distinct.setdefault(frozenset(np.packbits(each.rows).tobytes() for each in way), way)
    return list(distinct.values())


def _by_label(tests: Tested, column: str) -> list[Family]:
    codes, labels = pd.factorize(tests.labels[column])
    shares = 1 - (tests.X - tests.X.groupby(codes).transform("mean")).var() / tests.X.var()
    separation = float(np.max(shares.dropna().to_numpy(), initial=0))
    named = ((k, label) for k, label in enumerate(labels) if label)
    return [Family(codes == k, column, label, separation=separation) for k, label in named]


def _clusters(tests: Tested, variable: Variable, correlation: float) -> Iterator[Family]:
    """Parted at none of an ingredient, and at gaps that an even spread leaves once in 20 times."""
    x, groups = tests.X[variable.name].to_numpy(), tests.groups
    # Readings of one specimen fill no gaps.
    values, count = (
        np.unique(x),
        effective_count(groups, correlation * Anova.of(x, groups).correlation),
    )
    widest = max(_LEAST_GAP, math.log(20 * count) / count) * np.ptp(values)
    cuts = np.flatnonzero((np.diff(values) > widest) | ((values[:-1] == 0) & (values[0] == 0))) + 1
    padded = np.r_[-np.inf, values, np.inf].tolist()
    for first, last in zip([0, *cuts], [*cuts, len(values)], strict=True):
        below, low, high, above = padded[first], padded[first + 1], padded[last], padded[last + 1]
        rows = (low <= x) & (x <= high)
        yield Family(rows, variable.name, "", variable, (low, high), (below, above))


def with_indicators(tests: Tested, families: Sequence[Family | None]) -> tuple[Tested, list[Expr]]:
    """For each family, what is 1 for its tests and 0 for others; and the inputs that this takes.

    None stands for all other tests, and so does no family at all.
    """
    flags: list[Expr] = []
    for family in filter(None, families):
        if family.variable:
            flags.append(_window(family, Symbol(family.variable.symbol)))
            continue
        tests, variable = _with_label(tests, family.column, family.label)
        flags.append(Symbol(variable.symbol))
    others = mul(*map(opposite, flags)) if flags else Number(1.0)
    return tests, flags + [others] * (None in families or not families)


def _with_label(tests: Tested, column: str, label: str) -> tuple[Tested, Variable]:
    formula = tests.formula
    own = {
        v.category.value: v for v in formula.inputs if v.category and v.category.column == column
    }
    if (variable := own.get(label)) is None:
        taken = [v.symbol for v in (*formula.inputs, formula.output)]
        name, seen = f"{column} = {label}", tuple(filter(None, tests.labels[column].unique()))
        symbol = name_variables([name], categories={name: Category(column, label, seen)})[0].symbol
        symbol = unused_symbol(symbol, taken + [step.symbol for step in formula.steps])
        known = {text for v in own.values() if v.category for text in v.category.known}
        labels = sorted({*known, label}) if known and ANY_OTHER not in known else None
        inputs = with_flag(formula.inputs, column, label, symbol, labels)
        formula, variable = replace(formula, inputs=tuple(inputs)), inputs[-1]
    X = tests.X.assign(**{variable.name: 1.0 * (tests.labels[column] == label)})
    return replace(tests, formula=formula, X=X), variable


def _window(family: Family, x: Expr) -> Expr:
    """It falls to 0 across each gap, so that the formula has no jump."""
    sides = (
        cut((x - beyond) / float(f"{end - beyond:.12g}"), 0, 1)
        for end, beyond in zip(family.ends, family.neighbours, strict=True)
        if math.isfinite(beyond)
    )
    return mul(*sides)
