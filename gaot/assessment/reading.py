"""A user's table as tests of saved formulas, read as `predict` reads it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from gaot.assessment.mistyped import without_mistyped
from gaot.assessment.seen import were_seen
from gaot.assessment.tested import Tested, fit_record, recorded
from gaot.predicting.inputs import Values, input_values, labels_in, measured_values, unit_of
from gaot.predicting.prediction import Predictions, predict_each, reading_of
from gaot.tables.options import ReadOptions
from gaot.tables.reading import Source
from gaot.tables.reading.columns import Column
from gaot.tables.reading.table import Table
from gaot.tables.selecting.blocks import filled_down
from gaot.tables.selecting.choosing import is_switched_off
from gaot.tables.selecting.context import row_context
from gaot.tables.selecting.evidence import PARTLY
from gaot_formulas import Formula, GaotError, Variable
from gaot_formulas.arrays import Floats
from gaot_formulas.errors import Question, spell
from gaot_formulas.formula import SeenRows
from gaot_formulas.names import words
from gaot_formulas.names.naming import listing, matching_names
from gaot_formulas.unit_names import same_unit
from gaot_formulas.units import conversion

# A column that is this many times too large or too small is more likely in another unit.
_OTHER_UNIT = 5.0
# Rises less falls, as a share of the steps. It lets a table be sorted within each of a few blocks.
_ONE_WAY = 0.7
# So many steps all go down by chance less than once in 20 times.
_FEWEST_STEPS = 5


def read_tests(
    formulas: Sequence[Formula],
    source: Source,
    options: ReadOptions,
    target: str | None = None,
    keep_suspects: bool = False,
) -> tuple[list[Tested], list[str]]:
    """The tests of each formula whose result the table has, and lines on what was read."""
    each = predict_each(formulas, source, options, share_units=False)
    table, lines = each[0].table, reading_of(each)
    found, problems = [], []
    for predictions in each:
        formula = predictions.formula
        try:
            measured = measured_values(formula, table, target, options)
        except GaotError as error:
            problems.append(_about_the_result(error, formula.output, target))
            if isinstance(error, Question) or len(problems) == len(each):
                raise problems[-1 if isinstance(error, Question) else 0] from None
            lines.append(f"{formula.output.name} is not checked. {problems[-1]}")
            continue
        others = _other_columns(formula, table, measured, options)
        tests, remarks = _in_context(_tests(predictions, measured, options), table, others, options)
        lines += [f"Measured: {measured.header}", *measured.remarks]
        lines += [remark for remark in remarks if remark not in lines]
        lines += _doubts_on_units(tests, table, measured, options)
        found.append(
            tests if keep_suspects else without_mistyped(tests, getattr(options, "keep_rows", ()))
        )
    return found, lines


def column_units(
    formula: Formula, table: Table, options: ReadOptions, target: str | None
) -> dict[str, str]:
    """By name, the unit of the column that each of the formula's quantities is read from."""
    found: dict[Variable, Values] = {}
    # A missing column is left for `read_tests` to explain.
    with suppress(GaotError):
        found |= input_values(formula, table, options)
        found[formula.output] = measured_values(formula, table, target, options)
    units = {v.name: _unit_of(values, v, options) for v, values in found.items() if not v.category}
    # An equation may mean 3% as 0.03, so the reader still has to ask or remark on that.
    return {name: unit for name, unit in units.items() if "%" not in unit}


def _about_the_result(error: GaotError, output: Variable, target: str | None) -> GaotError:
    if target or not str(error).startswith("The formula needs a column"):
        return error
    advice = spell("symbols", {"COLUMN": output.symbol})
    return GaotError(f"{error} If the results have another name, add {advice}.", "symbols")


def _tests(predictions: Predictions, measured: Values, options: ReadOptions) -> Tested:
    formula, table = predictions.formula, predictions.table
    places = pd.DataFrame({"row": table.rows})
    if (labels := labels_in(table)) is not None:
        places["label"] = labels.to_numpy()
    is_measured = np.isfinite(measured.numbers)
    is_complete = is_measured & np.isfinite(predictions.values)
    rows = np.flatnonzero(is_complete)
    lost = np.flatnonzero(measured.column.filled & ~is_complete)
    reasons = [
        predictions.notes[row] if is_measured[row] else f"{measured.header} is {text[:40]!r}"
        for row, text in zip(lost, measured.column.rows(lost).texts(), strict=True)
    ]
    if not len(rows):
        why = f"In {table.place(lost[0])}, {reasons[0]}" if reasons else "It is empty"
        raise GaotError(f"No row has both a prediction and a {measured.header!r}. {why}.")
    X = pd.DataFrame({v.name: predictions.X[v.name][rows] for v in formula.used_inputs}, rows)
    gaps = pd.DataFrame({name: predictions.X[str(name)][lost] for name in X})
    least = _least_ratios(formula, X, gaps, measured.numbers[lost])
    output, unit = formula.output, _unit_of(measured, formula.output, options)
    factor, offset = (
        (1.0, 0.0) if same_unit(unit, output.unit) else conversion(unit, output.unit, output)
    )
    inputs, units = _in_own_units(formula, X, table, options)
    typed = measured.numbers if factor == 1 else measured.column.numbers
    return Tested(
        formula,
        X,
        measured.numbers[rows],
        places.loc[rows],
        table.name or "the table",
        unit or output.unit,
        1 / factor,
        -offset / factor,
        unusable=places.loc[lost].assign(reason=reasons, least_ratio=least),
        table=SeenRows(inputs, pd.Series(typed[rows], rows), units | {output.name: unit}),
    )


def _in_own_units(
    formula: Formula, X: pd.DataFrame, table: Table, options: ReadOptions
) -> tuple[pd.DataFrame, dict[str, str]]:
    """The inputs in the table's units, in which they were rounded; and those units."""
    X, units = X.copy(), {v.name: v.unit for v in formula.used_inputs}
    for v, values in input_values(formula, table, options).items():
        if not (v.category or same_unit(unit := _unit_of(values, v, options), v.unit)):
            # A dose in % of the binder has no factor of its own, and stays an amount.
            with suppress(GaotError):
                factor, offset = conversion(unit, v.unit, v)
                X[v.name], units[v.name] = (X[v.name] - offset) / factor, unit
    return X, units


@np.errstate(all="ignore")
def _least_ratios(
    formula: Formula, X: pd.DataFrame, lost: pd.DataFrame, measured: Floats
) -> Floats:
    """With the gaps in the `lost` rows filled from each complete test that is at an extreme."""
    if lost.empty:
        return np.full(len(measured), np.nan)
    ends = {*X.idxmin(), *X.idxmax(), X.index[int(np.argmax(formula.predict(X)))]}
    highest = np.max([formula.predict(lost.fillna(X.loc[row])) for row in ends], axis=0)
    return np.asarray(measured / np.maximum(highest, 0))


def _other_columns(
    formula: Formula, table: Table, measured: Values, options: ReadOptions
) -> dict[str, Column]:
    """Those that are neither the result nor an input that the formula uses."""
    own = {values.header for values in (measured, *input_values(formula, table, options).values())}
    return {name: column for name, column in table.columns.items() if name not in own}


def _is_whole(column: Column) -> bool:
    return not column.is_text and not (column.numbers % 1 > 0).any()


def _possible_sources(others: Mapping[str, Column], rows: "pd.Index[int]") -> pd.DataFrame:
    """Names or bare whole numbers, most of which recur."""
    codes = {
        name: filled_down(column).label_codes()[rows]
        for name, column in others.items()
        if column.is_text or (_is_whole(column) and not column.unit)
    }
    sources = pd.DataFrame(codes, rows)
    return sources.loc[:, (sources.nunique() < PARTLY * len(rows)) & (sources >= 0).any()]


def _in_context(
    tests: Tested, table: Table, others: Mapping[str, Column], options: ReadOptions
) -> tuple[Tested, list[str]]:
    """With their groups and labels, and in the order of time; and lines that say so."""
    formula = tests.formula
    columns, lines = _group_columns(formula, table, options)
    is_ungrouped = is_switched_off(columns)
    # As in the fit, rows that differ in an input are different tests, even if it went unused.
    X = tests.X.copy()
    for v in (v for v in formula.inputs if v.name not in X and not v.category):
        for name in matching_names(v.name, list(table.columns))[:1]:
            X[v.name] = np.nan_to_num(table.columns[name].numbers[X.index])
    X.attrs["categories"] = [v.name for v in formula.used_inputs if v.category]
    had_groups = bool(recorded(formula, "groups", "correlation"))
    context = row_context(table, X, options, () if is_ungrouped else columns, had_groups)
    places = tests.places if is_ungrouped else tests.places.assign(group=context.groups)
    lines += [context.grouping.replace("are held out", "count")] * (not is_ungrouped)
    labels = _with_own_labels(context.label_columns, formula, table, options)
    tests = replace(tests, places=places, labels=labels)
    tests = replace(
        tests,
        group_columns=() if is_ungrouped else context.group_columns,
        has_given_groups=is_ungrouped or bool(getattr(options, "group", None)),
        sources=_possible_sources(others, tests.X.index),
    )
    if context.dates is not None and context.dates.notna().any():
        # A row without a date goes with the row above.
        dates = context.dates.ffill().bfill()
        tests = replace(tests, places=places.assign(date=dates))
        tests = tests.take(np.argsort(dates.to_numpy(), kind="stable"))
        lines.append(f"In the order of {context.dates.name}.")
        sources = tests.sources.drop(columns=[context.dates.name], errors="ignore")
        tests = replace(tests, sources=sources)
    elif name := _falling_count(tests, others):
        tests = replace(tests.take(slice(None, None, -1)), reversed_by=name)
        lines.append(f"In the order of {name}.")
    seen = were_seen(tests)
    tests = replace(tests, places=tests.places.assign(fitted=seen))
    if "date" not in tests.places:
        tests = replace(tests, sorted_by=_sorted_by(tests.take(~seen | seen.all()), others))
    return tests, [line for line in lines if line]


def _group_columns(
    formula: Formula, table: Table, options: ReadOptions
) -> tuple[list[str], list[str]]:
    """The user's, or those by which the formula's own tests were grouped; and any remark."""
    if given := getattr(options, "group", None):
        return (["none"] if is_switched_off(given) else table.find_all(given)), []
    record = fit_record(formula).get("groups")
    names = record.get("columns") if isinstance(record, Mapping) else None
    names = list(map(str, names)) if isinstance(names, list) else []
    found = [matching_names(name, list(table.columns)) for name in names]
    if all(found) or is_switched_off(names):
        return [each[0] for each in found if each] or names, []
    return [], [
        f"The formula's own tests were grouped by {listing(names)}, which this table lacks. If "
        f"another column says which tests belong together, name it with {spell('group')}."
    ]


def _with_own_labels(
    labels: pd.DataFrame, formula: Formula, table: Table, options: ReadOptions
) -> pd.DataFrame:
    """The formula's own columns of labels come first, under its names and spellings."""
    own, headers = {}, []
    for v, values in input_values(formula, table, options).items():
        if v.category and v.category.column not in own:
            texts = pd.Series(values.column.texts(), dtype=object)[labels.index]
            spelled = texts.str.casefold().map({k.casefold(): k for k in v.category.known})
            if spelled.notna().any():
                own[v.category.column] = spelled.fillna(texts)
                headers.append(values.header)
    others = {name: labels[name] for name in labels if name not in (*headers, *own)}
    return pd.DataFrame(own | others, labels.index)


def _direction(values: Floats) -> int:
    """Rises less falls, if they nearly always step the same way, and else 0."""
    steps = np.sign(np.diff(values[~np.isnan(values)]))
    return int(steps.sum()) if abs(steps.sum()) >= _ONE_WAY * np.abs(steps).sum() else 0


def _counts(tests: Tested, others: Mapping[str, Column]) -> Iterator[tuple[str, Floats]]:
    """Columns that may count the tests or the time, as tickets and weeks such as 2025-W26 do."""
    rows = tests.X.index.to_numpy()
    for name, column in others.items():
        if _is_whole(column) and (not column.unit or words.has(name, "time", "event")):
            yield name, column.numbers[rows]
        elif column.is_text and name not in tests.labels:
            codes, texts = pd.factorize(column.rows(rows).texts())
            keys = [tuple(map(float, re.findall(r"\d+", text))) for text in texts]
            ranks = {key: rank for rank, key in enumerate(sorted(set(keys))) if key}
            yield name, np.array([ranks.get(key, np.nan) for key in keys], float)[codes]


def _falling_count(tests: Tested, others: Mapping[str, Column]) -> str:
    """It outweighs any that rises, which may only number the lines of the file."""
    return next((name for name, x in _counts(tests, others) if _direction(x) <= -_FEWEST_STEPS), "")


def _sorted_by(tests: Tested, others: Mapping[str, Column]) -> str:
    """A column that nearly always steps the same way, unless it is a count that tells the time."""
    rows, counts = tests.X.index.to_numpy(), dict(_counts(tests, others))
    columns = {tests.formula.output.name: tests.measured, "the prediction": tests.predicted}
    columns |= {str(name): values.to_numpy() for name, values in tests.X.items()}
    columns |= {
        str(name): pd.factorize(texts)[0].astype(float) for name, texts in tests.labels.items()
    }
    columns |= {n: c.numbers[rows] for n, c in others.items() if not (c.is_text or n in counts)}
    if not tests.reversed_by:
        columns |= {name: values for name, values in counts.items() if _direction(values) < 0}
    columns["their errors"] = tests.measured - tests.predicted
    return next((name for name, values in columns.items() if _direction(values)), "")


def _unit_of(values: Values, variable: Variable, options: ReadOptions) -> str:
    return unit_of(variable, values.header, values.column, options)


def _doubts_on_units(
    tests: Tested, table: Table, measured: Values, options: ReadOptions
) -> list[str]:
    """Refuses results that can only be in another unit, and names inputs that may be."""
    formula, doubts = tests.formula, []
    for v, values in input_values(formula, table, options).items():
        if v.name in tests.outside and tests.outside[v.name].all():
            x = tests.X[v.name].to_numpy()
            if not _unit_of(values, v, options) and _times(x, np.clip(x, v.low, v.high)):
                doubts.append(f"{values.header} is far from its valid range. {_advice(values, v)}")
    output = formula.output
    if times := _times(tests.measured, tests.predicted):
        problem = f"{measured.header} is about {times:.3g} times what the formula gives."
        is_unknown = output.unit and not _unit_of(measured, output, options)
        if is_unknown and len(tests) >= 3 and not tests.is_outside.all():
            raise GaotError(f"{problem} {_advice(measured, output)}", "units")
        doubts.append(f"{problem} Are the units the same?")
    return doubts


@np.errstate(all="ignore")
def _times(values: Floats, expected: Floats) -> float:
    """Their typical ratio if it suggests another unit, and else 0."""
    ratio = float(np.median(np.abs(values)) / np.median(np.abs(expected)))
    return ratio if 0 < ratio < 1 / _OTHER_UNIT or _OTHER_UNIT < ratio < np.inf else 0.0


def _advice(values: Values, variable: Variable) -> str:
    if not variable.unit:
        return "Is it in the unit that the formula was made for?"
    return (
        f"The column has no unit, and the formula's is {variable.unit}. Give the column's unit "
        f"with {spell('units', {values.header: 'UNIT'})}."
    )
