"""Which of a paper's figures a comparison has, what they show, and their captions."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from gaot.report.gallery import Picture
from gaot.report.paper import figures
from gaot.report.paper.figures import Series
from gaot.report.paper.tables import featured, scored_methods, variables_of
from gaot.studies.comparison import Comparison
from gaot.studies.histories import FEWEST_READINGS, find_histories
from gaot_formulas import Variable
from gaot_formulas.arrays import Floats, Integers
from gaot_formulas.exports.legend import one_line, titled
from gaot_formulas.learning.measures import has_one_sign, ratios_of

_MOST_PANELS, _MOST_SPECIMENS, _MOST_GROUPS = 10, 6, 30
_SWEEP_POINTS = 60
_AT_THE_EDGE = " Values beyond an axis are drawn at its end."
_picture = partial(Picture, "paper")


@dataclass(frozen=True, eq=False)
class _Rows:
    """Each tested row once, with the prediction from the first split that tested it.

    An average over splits would be that of several formulas, and better than any one of them.
    """

    comparison: Comparison

    @cached_property
    def _once(self) -> tuple[Integers, Integers]:
        return np.unique(self.comparison.tested.rows, return_index=True)

    @property
    def positions(self) -> Integers:
        return self._once[0]

    @cached_property
    def measured(self) -> Floats:
        return self.comparison.sample.measured[self.positions]

    def predicted(self, method: str) -> Floats:
        return self.comparison.tested.predicted(method)[self._once[1]]

    def column(self, name: str) -> Floats:
        return self.comparison.sample.data.X[name].to_numpy()[self.positions]

    @cached_property
    def ideal(self) -> float:
        """1 for ratios, or 0 where only differences mean anything."""
        return float(has_one_sign(self.measured))

    @property
    def miss_title(self) -> str:
        return "Measured ÷ predicted" if self.ideal else "Measured − predicted"

    def misses(self, method: str) -> Floats:
        predicted = self.predicted(method)
        return ratios_of(self.measured, predicted) if self.ideal else self.measured - predicted


def _label(variable: Variable) -> str:
    """Short enough for a panel."""
    name = variable.name if variable.category else variable.symbol
    if len(titled(variable)) <= 16 and not variable.category:
        return titled(variable)
    return one_line(f"{name} ({variable.unit})" if variable.unit else name)


def _main_inputs(comparison: Comparison) -> tuple[list[Variable], str]:
    """In the table's order; of many, those that go most closely with the target."""
    inputs, (X, y) = variables_of(comparison)[0], comparison.sample.used_table
    if len(inputs) <= _MOST_PANELS:
        return inputs, ""
    step = max(1, len(y) // 5000)
    with np.errstate(all="ignore"):
        ranks = y.iloc[::step].rank()
        likeness = [abs(np.corrcoef(X[v.name].iloc[::step].rank(), ranks)[0, 1]) for v in inputs]
    kept = sorted(np.argsort(-np.nan_to_num(likeness), kind="stable")[:_MOST_PANELS])
    note = (
        f" Of {len(inputs)} inputs, the {_MOST_PANELS} most correlated with the result are shown."
    )
    return [inputs[k] for k in kept], note


def pictures(comparison: Comparison) -> Iterator[Picture]:
    rows, (inputs, only) = _Rows(comparison), _main_inputs(comparison)
    if scored_methods(comparison):
        yield from _accuracy(rows)
        yield from _histories(rows)
        yield from _trends(rows, inputs, only)
        yield from _groups(rows)
        yield from _sweeps(comparison, inputs, only)
    yield from _data(comparison, inputs, only)


def _accuracy(rows: _Rows) -> Iterator[Picture]:
    everyone, quantity = scored_methods(rows.comparison), _label(variables_of(rows.comparison)[1])
    for start in range(0, len(everyone), _MOST_PANELS):
        names = everyone[start : start + _MOST_PANELS]
        page = f"-{start // _MOST_PANELS + 1}" * (start > 0)
        panels = [Series(one_line(name), rows.predicted(name), rows.measured) for name in names]
        yield _picture(
            f"each-method{page}",
            "Measured against predicted, for each method",
            "Each tested row is predicted by a fit that had not seen it. The grey lines are at "
            f"measured ÷ predicted = 0.8 and 1.2.{_AT_THE_EDGE}"
            + figures.sampling_note(len(rows.measured)),
            partial(figures.measured_against_predicted, panels, quantity),
        )
        columns = [(one_line(name), rows.misses(name)) for name in names]
        yield _picture(
            f"ratio-histograms{page}",
            f"Histograms of {rows.miss_title.lower()}",
            f"On unseen rows.{_AT_THE_EDGE}",
            partial(figures.histograms, columns, rows.ideal, rows.miss_title),
        )


def _trends(rows: _Rows, inputs: list[Variable], only: str) -> Iterator[Picture]:
    misses = {name: rows.misses(name) for name in featured(rows.comparison)}
    everything = np.concatenate(list(misses.values()))
    for k, (name, own) in enumerate(misses.items(), 1):
        panels = [Series(_label(v), rows.column(v.name), own) for v in inputs]
        side = f"{rows.miss_title}: {one_line(name)}" if len(inputs) > 2 else rows.miss_title
        yield _picture(
            f"ratio-inputs-{k}",
            f"{rows.miss_title} against each input: {one_line(name)}",
            f"On unseen rows. A slope shows an effect that it misses.{_AT_THE_EDGE}{only}"
            + figures.sampling_note(len(own)),
            partial(figures.trends, panels, side, rows.ideal, everything),
        )


def _groups(rows: _Rows) -> Iterator[Picture]:
    measure, title = ("ratio_mean", "Mean measured ÷ predicted") if rows.ideal else ("rmse", "RMSE")
    for k, (column, lines) in enumerate(rows.comparison.by_group.groupby("column", sort=False), 1):
        sizes = lines.groupby("group", sort=False)["rows"].max()
        shown = sizes.iloc[:_MOST_GROUPS]
        values = lines.set_index(["method", "group"])[measure]
        means = {one_line(n): values[n][shown.index].to_numpy() for n in featured(rows.comparison)}
        labels = [f"{one_line(str(group))} ({size:,})" for group, size in shown.items()]
        most = f" The {_MOST_GROUPS} largest groups are shown." * (len(sizes) > _MOST_GROUPS)
        yield _picture(
            f"groups-{k}",
            f"{title} by {one_line(str(column))}",
            f"On unseen rows, whose number is in brackets.{most}",
            partial(figures.by_group, labels, means, title, rows.ideal),
        )


def _sweeps(comparison: Comparison, inputs: list[Variable], only: str) -> Iterator[Picture]:
    firsts = {name: comparison.outcomes[name][0].formula for name in featured(comparison)}
    if not (formulas := {name: formula for name, formula in firsts.items() if formula}):
        return
    X, panels = comparison.sample.training_table[0], []
    typical, kinds = X.median().to_dict(), X.attrs.get("categories", {})
    typical |= dict.fromkeys(kinds.keys() & typical.keys(), 0.0)
    for v in inputs:
        low, high = X[v.name].min(), X[v.name].max()
        spaced = np.geomspace if 0 < 90 * low < high else np.linspace
        values = np.array([0.0, 1.0]) if v.category else spaced(low, high, _SWEEP_POINTS)
        points = pd.DataFrame(typical | {v.name: values})
        lines = np.array([formula.predict(points) for formula in formulas.values()])
        panels.append(Series(_label(v), values, lines))
    side = f"Predicted {_label(variables_of(comparison)[1])}"
    yield _picture(
        "sweeps",
        "Each input swept",
        "One input moves across its range. The others stay at their medians, or their commonest "
        f"label. Fitted formulas are those of the first split.{only}",
        partial(figures.sweeps, panels, list(map(one_line, formulas)), side),
    )


def _histories(rows: _Rows) -> Iterator[Picture]:
    comparison, data = rows.comparison, rows.comparison.sample.data
    if (found := find_histories(data)) is None:
        return
    labels, times = found.specimens[rows.positions], rows.column(found.time)
    frame = pd.DataFrame({"time": times, "measured": rows.measured})[labels >= 0]
    each = frame.groupby(labels[labels >= 0]).agg({"time": "nunique", "measured": "mean"})
    ranked = each[each["time"] >= FEWEST_READINGS].sort_values("measured", kind="stable").index
    if ranked.empty:
        return
    names, panels = featured(comparison)[:3], []
    lines = np.array([rows.measured, *map(rows.predicted, names)])
    for place in np.unique(np.linspace(0, len(ranked) - 1, _MOST_SPECIMENS).round().astype(int)):
        own = np.flatnonzero(labels == ranked[place])
        own = own[np.argsort(times[own], kind="stable")]
        first = rows.positions[own[0]]
        title = f"Row {first if data.rows is None else data.rows.iloc[first]}"
        if data.groups is not None and data.group_names:
            group = data.groups.iloc[first]
            if (found.specimens[data.groups == group] == ranked[place]).all():
                title = data.group_names[group] or title
        panels.append(Series(one_line(title), times[own], lines[:, own]))
    inputs, output = variables_of(comparison)
    time = next(titled(v) for v in inputs if v.name == found.time)
    which = f" These {len(panels)} of {len(ranked):,} are evenly spread by their mean result."
    yield _picture(
        "curves",
        f"Measured and predicted curves over {time}",
        "A panel for each specimen, named by its label or its first row. Each point is predicted "
        f"by a fit that had not seen it.{which * (len(panels) < len(ranked))}",
        partial(figures.histories, panels, list(map(one_line, names)), _label(output), time),
    )


def _data(comparison: Comparison, inputs: list[Variable], only: str) -> Iterator[Picture]:
    (X, y), output = comparison.sample.used_table, variables_of(comparison)[1]
    columns = [*((_label(v), X[v.name].to_numpy()) for v in inputs), (_label(output), y.to_numpy())]
    yield _picture(
        "data-histograms",
        "Histograms of the tests",
        f"All {len(y):,} rows that were used.{only}",
        partial(figures.histograms, columns, None),
    )
    matrix = pd.DataFrame(np.column_stack([values for _, values in columns])).corr().to_numpy()
    yield _picture(
        "data-correlations",
        "Correlations of the tests",
        f"Pearson's coefficient for each pair.{only}",
        partial(figures.correlations, [title for title, _ in columns], matrix),
    )
