"""The cheapest distinct mixes that meet a brief."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gaot.design.brief import Brief
from gaot.design.obstacles import explain
from gaot.design.search import Constraint, Search
from gaot.design.space import Space
from gaot.options import check
from gaot.tables.options import ReadOptions
from gaot_formulas import Formula, GaotError, Variable, progress
from gaot_formulas.arrays import Floats
from gaot_formulas.names.naming import unused_symbol
from gaot_formulas.names.unit_names import split_unit

MAX_MIXES = 20
MAX_INPUTS = 60
# Between any two mixes, with each input's range counted as 1.
_LEAST_DISTANCE = 0.25


@dataclass(frozen=True)
class Design:
    """`mixes` has a row for each mix, best first: the inputs, each output with the edges of its
    band, and the totals. A formula's `predict` takes it as it is. `notes` are for the user."""

    mixes: pd.DataFrame
    inputs: tuple[Variable, ...]
    notes: tuple[str, ...] = ()

    def with_units(self) -> pd.DataFrame:
        """`mixes` with each column's unit in its header, and labels in place of 0/1 inputs."""
        units = self.mixes.attrs["units"]
        return self._with_labels().rename(
            columns={
                n: f"{n} ({unit})" for n, unit in units.items() if unit and not split_unit(n)[1]
            }
        )

    def _with_labels(self) -> pd.DataFrame:
        table = self.mixes
        categories = {v.name: v.category for v in self.inputs if v.category}
        for column in dict.fromkeys(category.column for category in categories.values()):
            members = {name: c for name, c in categories.items() if c.column == column}
            first, *others = members
            # A text column is fixed, so the first mix speaks for all.
            labels = [
                label
                for label in members[first].known
                if all(table[name].iloc[0] == (label == c.value) for name, c in members.items())
            ]
            if len(labels) == 1 and column not in table:
                table = table.drop(columns=others).rename(columns={first: column})
                table[column] = labels[0]
        return table

    @property
    def result_count(self) -> int:
        """How many columns follow the inputs."""
        return self.mixes.shape[1] - len(self.inputs)


class GoalsNotMet(GaotError):
    """The message names what is in the way. `nearest` is the closest mix within the limits."""

    def __init__(self, message: str, nearest: Design | None = None) -> None:
        super().__init__(message)
        self.nearest = nearest


def design_mix(
    formulas: Formula | Sequence[Formula],
    goals: str | Sequence[str],
    *,
    cost: Mapping[str, Any] | None = None,
    co2: Mapping[str, Any] | None = None,
    minimise: str | None = None,
    fixed: Mapping[str, Any] | None = None,
    limits: str | Sequence[str] = (),
    at_band_edge: bool = False,
    near: Any = None,
    count: int = 3,
    rounded: bool = True,
) -> Design:
    """Up to `count` distinct mixes that meet `goals`, such as "Slump = 18..22" and "fc >= 40".

    `cost` and `co2` hold a figure per unit of each ingredient. The first of them that is given is
    minimised, unless `minimise` names the other; with neither, the most typical mix comes first.
    `limits` are conditions such as "W/(C + S + F) <= 0.5" or "C = 250..400". With `at_band_edge`,
    the whole error band must meet each goal. Mixes stay near the data that the formulas were fitted
    to; `near` adds a DataFrame of measured mixes, and `near="anywhere"` lifts the rule. If
    `rounded`, amounts have few decimals and still meet everything. It raises GoalsNotMet.
    """
    check({"goals": goals, "limits": limits, "fixed": fixed, "cost": cost, "co2": co2}, "design")
    check({"minimise": minimise, "count": count, "rounded": rounded}, "design")
    formulas = [formulas] if isinstance(formulas, Formula) else list(formulas)
    goals, limits = ([texts] if isinstance(texts, str) else texts for texts in (goals, limits))
    _check_settings(formulas, count, near)
    brief = Brief(formulas, goals, limits, fixed or {}, near, at_band_edge, ReadOptions())
    space = brief.space
    figures = {name: space.prices(by) for name, by in (("cost", cost), ("co2", co2)) if by}
    if minimise is not None and minimise not in figures:
        raise GaotError(
            f"Cannot minimise {minimise!r}; give figures for cost or co2, and name one."
        )
    minimised = minimise or next(iter(figures), None)
    notes = _notes(brief, figures, minimised)

    def objective(mixes: Floats) -> Floats:
        return mixes @ np.nan_to_num(figures[minimised]) if minimised else brief.strangeness(mixes)

    search = Search(space.lows, space.highs, brief.samples)
    constraints = [*(goal.constraint for goal in brief.goals), *brief.limits]
    mixes: list[Floats] = []
    with np.errstate(all="ignore"), progress.task("Designing") as report:
        while len(mixes) < count and not any(goal.is_too_narrow for goal in brief.goals):
            apart = [_apart_from(np.array(mixes), search)] if mixes else []
            if (mix := search.best(objective, [*constraints, *apart])) is None:
                break
            mixes.append(
                search.rounded(mix, objective, constraints, brief.spans) if rounded else mix
            )
            report(len(mixes) / count, "")
        if not mixes:
            message, mix = explain(brief, search)
            nearest = None if mix is None else _design(mix[None], space, figures, notes)
            raise GoalsNotMet(message, nearest)
    if len(mixes) < count:
        notes.append("No other mix that meets the goals is clearly different.")
    return _design(np.array(mixes)[np.argsort(objective(np.array(mixes)))], space, figures, notes)


def _check_settings(formulas: Sequence[Formula], count: int, near: Any) -> None:
    if not formulas or not all(isinstance(formula, Formula) for formula in formulas):
        raise GaotError("A design needs one or more Formulas, such as model.formula_.")
    if not 1 <= count <= MAX_MIXES:
        raise GaotError(f"The number of mixes must be from 1 to {MAX_MIXES}.")
    if max(len(formula.inputs) for formula in formulas) > MAX_INPUTS:
        raise GaotError(f"A design may have at most {MAX_INPUTS} inputs.")
    if not (near is None or isinstance(near, pd.DataFrame) or str(near) == "anywhere"):
        raise GaotError('near must be a DataFrame of measured mixes, or "anywhere".')


def _notes(brief: Brief, figures: Mapping[str, Floats], minimised: str | None) -> list[str]:
    if minimised is None:
        return ["No costs were given, so the most typical mix comes first."]
    brief.check_prices(figures[minimised])
    space, notes = brief.space, []
    for name, prices in figures.items():
        unpriced = np.flatnonzero(np.isnan(prices) & (space.highs > space.lows))
        if len(unpriced):
            names = ", ".join(space.inputs[k].name for k in unpriced)
            notes.append(f"No {name} figure was given for {names}, so it counts as 0.")
    return notes


def _apart_from(earlier: Floats, search: Search) -> Constraint:
    def slack(mixes: Floats) -> Floats:
        gaps = search.shares(mixes)[:, None] - search.shares(earlier)
        return np.asarray(np.linalg.norm(gaps, axis=2) - _LEAST_DISTANCE)

    return Constraint("being different", slack)


def _design(
    mixes: Floats, space: Space, figures: Mapping[str, Floats], notes: Sequence[str]
) -> Design:
    columns = {v.name: column for v, column in zip(space.inputs, mixes.T, strict=True)}
    units = {v.name: v.unit for v in space.inputs}
    for model in space.models:
        formula = model.formula
        results = {formula.output.name: formula.predict(mixes[:, model.columns])}
        if formula.band:
            label = f"{split_unit(formula.output.name)[0]} {100 * formula.band.level:g}% band"
            low, high = formula.band_around(results[formula.output.name])
            results |= {f"{label} low": low, f"{label} high": high}
        for name, values in results.items():
            name = unused_symbol(name, columns)
            columns[name], units[name] = values, formula.output.unit
    for name, prices in figures.items():
        columns[unused_symbol(name, columns)] = mixes @ np.nan_to_num(prices)
    table = pd.DataFrame(columns, index=pd.RangeIndex(1, len(mixes) + 1, name="mix"))
    table.attrs = {"units": units}
    return Design(table, tuple(space.inputs), tuple(notes))
