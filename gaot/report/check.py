"""`gaot.check`: the verdict on a formula in words, its control chart, and the updated formula."""

import datetime
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from gaot.assessment.checking import FEWEST_FOR_YES, FEWEST_TESTS, Check, Verdict
from gaot.assessment.least_change import Update
from gaot.assessment.tested import Tested, fit_record
from gaot.assessment.updating import updated
from gaot.methods.given import checksum
from gaot.options import check as check_types
from gaot.report.findings import Findings
from gaot.report.folders import whole_folder
from gaot.report.joint import fill_joint
from gaot.report.results import fill_folder
from gaot.report.shifts import amount, family_name, shift_sentences
from gaot.report.tables import TextTable, number, quantity
from gaot.report.tested import file_name, formulas_for, left_out, listed, out_of_range, tests_of
from gaot.report.tested_charts import control_chart
from gaot.report.write_up import Drawing, Section, WriteUp
from gaot.studies.saved import save_seen
from gaot.tables.options import ReadOptions
from gaot.tables.reading import Source
from gaot.tables.reading.table import counted
from gaot.tables.writing import write_table
from gaot_formulas import Formula, GaotError
from gaot_formulas.arrays import Flags, Floats
from gaot_formulas.errors import spell
from gaot_formulas.exports.legend import band_level, band_sentence, one_line, plain_name
from gaot_formulas.expression import Number
from gaot_formulas.files import rename, write_text
from gaot_formulas.formula import Record
from gaot_formulas.names.naming import listing
from gaot_formulas.sources import READY
from gaot_formulas.variable import unused_symbol

Part = str | TextTable | Formula | Drawing
_WORST_FIRST: tuple[Verdict, ...] = ("no", "cannot tell", "yes")
_CAPTION = (
    "Above, each test's error. Below, their cumulative sum (CUSUM): it stays level while the "
    "formula holds, and slopes where the results lie to one side of it."
)
_MOST_FAMILIES = 12


@dataclass(frozen=True, eq=False, repr=False)
class Checks(WriteUp):
    """Prints as the command's report. `checks` and `updates` go by the result's name.

    `formulas` is empty unless something was updated, and then has every result's formula by the
    name of its subfolder.
    """

    checks: Mapping[str, Check] = field(default_factory=dict)
    updates: Mapping[str, Update] = field(default_factory=dict)
    formulas: Mapping[str, Formula] = field(default_factory=dict)

    @property
    def verdict(self) -> Verdict:
        """The worst among the results: "no", "cannot tell" or "yes"."""
        return min((each.verdict for each in self.checks.values()), key=_WORST_FIRST.index)

    @property
    def formula(self) -> Formula:
        """The updated formula, where there is one result."""
        if len(self.formulas) > 1:
            raise GaotError(f"There are several, in `formulas`: {listing(self.formulas)}.")
        if not self.formulas:
            raise GaotError(f"That takes {spell('update', True)}, and enough new tests.", "update")
        return next(iter(self.formulas.values()))

    def save(self, folder: str | PathLike[str], overwrite: bool = False) -> None:
        """Writes report.html, the tests and any updated formulas' files, all or none."""
        with whole_folder(folder, overwrite, self.command) as scratch:
            if self.formulas:
                self._write_formulas(scratch)
            for name, table in self.tables.items():
                write_table(table, scratch / f"{name}.csv")
            write_text(scratch / "report.html", self._page(scratch / "figures"))

    def _write_formulas(self, folder: Path) -> None:
        if len(self.formulas) == 1:
            fill_folder(folder, self.formula, Findings())
            save_seen(self.formula, folder)
        else:
            fill_joint(folder, {name: (f, Findings()) for name, f in self.formulas.items()})
            for name, formula in self.formulas.items():
                save_seen(formula, folder / name)
        rename(folder / "report.html", folder / "formula.html")


def check(
    formula: Any,
    table: Source,
    options: ReadOptions | None = None,
    *,
    target: str | None = None,
    update: bool = False,
    refit: str | Sequence[str] = (),
) -> Checks:
    """Whether a formula still holds for the tests in a table; with `update`, an adapted one too.

    `formula` is a Formula, its file or folder, a ready name, an equation, or a list of formulas.
    `table` is a file or a DataFrame. `target` names the measured column, or one of several results.
    `refit` names the only constants that the update may change.
    """
    check_types({"update": update, "refit": refit}, "check")
    refit, update = [refit] if isinstance(refit, str) else refit, update or bool(refit)
    given, table = formulas_for(formula, table, options, target)
    each, reading = tests_of(given, table, options, target)
    sections, tables, checks, updates = [], {}, dict[str, Check](), dict[str, Update]()
    formulas: dict[str, Formula] = {}
    for old in given:
        stem = unused_symbol(old.output.symbol, formulas)
        formulas[stem] = old
        if (tests := next((t for t in each if t.formula is old), None)) is None:
            continue
        name = stem if old.output.name in checks else old.output.name
        checked = checks[name] = Check.of(tests)
        suffix = f"-{stem}" if each[1:] else ""
        tables[f"tests{suffix}"] = checked.to_frame()
        chart = Drawing(f"cusum{suffix}", _CAPTION, partial(control_chart, checked))
        title = plain_name(old.output)
        sections.append(Section(title if each[1:] else "", [*_findings(checked, update), chart]))
        if update:
            if change := updated(checked, refit):
                formulas[stem] = _with_record(change, checked, file_name(formula))
                change = updates[name] = replace(change, formula=formulas[stem])
            heading = f"Update of {title}" if each[1:] else "Update"
            sections.append(Section(heading, list(_update_words(change, checked))))
    if each[1:]:
        rows = [(name, c.verdict, f"{len(c.tests):,}") for name, c in checks.items()]
        headings = ("Result", "Still holds?", "Tests")
        sections.insert(0, Section("", [TextTable(headings, rows, headings[:2])]))
    sections.append(Section("What was read", [reading]))
    subject = "Do the formulas" if each[1:] else f"Does the formula for {title}"
    heading = f"{subject} still hold?"
    return Checks(
        "check", heading, sections, tables, {}, checks, updates, formulas if updates else {}
    )


def _findings(checked: Check, is_updating: bool) -> Iterator[Part]:
    tests, all_tests = checked.tests, checked.all_tests
    yield " ".join(_verdict(checked))
    if remarks := " ".join(_what_counts(checked)):
        yield remarks
    yield TextTable(("Measure", "Value"), list(_measures(checked)), ("Measure", "Value"))
    if checked.is_new:
        yield from _by_family(checked)
        if len(far := np.flatnonzero(checked.is_far & checked.scale.is_stated)):
            yield f"Far from the formula, and kept: {counted(len(far), 'test')}."
            pairs = tests.as_in_table(np.c_[tests.measured, checked.predicted][far])
            texts = (" and ".join(quantity(x, tests.unit) for x in pair) for pair in pairs)
            yield from listed(tests.places.iloc[far], "Measured and predicted", texts)
        yield from out_of_range(tests)
    yield from left_out(all_tests, is_all=False)
    if checked.verdict == "no" and not is_updating:
        yield f"To adapt the formula to these tests, add {spell('update', True)}."


def _verdict(checked: Check) -> Iterator[str]:
    tests, faults, shifts = checked.tests, checked.faults, checked.shifts
    count = counted(len(tests), "test")
    moved = [family_name(shift.family) for shift in shifts if shift.family]
    if checked.verdict == "yes":
        scope = " for the tests that could be judged" * bool(len(_unjudged(checked)))
        yield f"Yes. The formula still holds{scope}: its errors on {count} are within chance."
        if far := int((checked.is_far & checked.scale.is_stated).sum()):
            yield f"Of these, {far:,} {'is' if far == 1 else 'are'} far from it, though."
        if not tests.formula.band:
            yield "It states no error band, so only its bias and drift could be judged."
        if checked.r2 < 0 and np.ptp(checked.predicted) > 0:
            yield "It does no better than their mean, though."
    elif checked.verdict == "no":
        which = listing(moved) if moved and len(moved) == len(shifts) else f"these {count}"
        if shifts and all(shift.has_ended for shift in shifts):
            yield f"No. For a time, the formula did not hold for {which}."
        else:
            yield f"No. The formula does not hold for {which}."
    elif not checked.is_new:
        yield "Cannot tell. The formula was made from these very tests; a check needs new ones."
    elif len(tests) < FEWEST_FOR_YES:
        yield f"Cannot tell from {count}. It takes at least {FEWEST_FOR_YES}, and 15 are better."
    elif not checked.is_enough:
        yield f"Cannot tell. It takes at least {FEWEST_TESTS} independent tests, and 15 are better."
        if tests.group_columns or tests.is_by_day:
            yield f"To judge it for these sources alone, add {spell('group', 'none')}."
    else:
        yield "Cannot tell. The formula states no error, and does no better than the tests' mean."
    yield from shift_sentences(checked, shifts)
    if shifts and (rest := int((~np.any([shift.rows for shift in shifts], axis=0)).sum())):
        yield f"The other {counted(rest, 'test')} show{'s' * (rest == 1)} no clear change."
    if "band" in faults and not shifts:
        yield "Too many are outside its band."
    if "scatter" in faults:
        yield "Some of its errors are far too large."
    if checked.holds_in_range:
        yield "It does hold for the tests that are inside its valid ranges."
    elif tests.is_outside.all():
        yield "Every test is outside its valid ranges."
    if checked.is_new and len(reasons := _unjudged(checked)):
        reason, times = Counter(reasons).most_common(1)[0]
        share = "" if times == len(reasons) else f"for {times:,} of them, "
        yield (
            f"{len(reasons):,} of the {len(tests) + len(reasons):,} tests could not be judged: "
            f"{share}{one_line(reason, 200)}."
        )


def _unjudged(checked: Check) -> list[str]:
    """The reason for each test that has a result and could not be used."""
    return list(checked.all_tests.unusable.get("reason", []))


def _what_counts(checked: Check) -> Iterator[str]:
    tests, formula = checked.tests, checked.tests.formula
    if seen := len(checked.all_tests) - len(tests):
        yield f"Only the new tests are judged: the formula was made from the other {seen:,}."
    elif checked.is_new and _has_a_folder(formula) and not formula.seen_rows:
        yield (
            "A formula's file does not list the tests that it was made from. If some of them are "
            "in this table, give its result folder instead."
        )
    if checked.is_new and checked.count < len(tests):
        same = tests.in_common
        yield (
            f"Results with the same {same} share part of their error, so these {len(tests):,} "
            f"count as {counted(checked.count, 'independent test')}."
        )
    if checked.is_new and tests.sorted_by and len(tests) >= FEWEST_FOR_YES:
        yield f"The rows have no dates and are sorted by {tests.sorted_by}, so drift is not judged."
    if "date" not in tests.places and "drift" in checked.faults:
        newest = f"first, since {tests.reversed_by} falls" if tests.reversed_by else "last"
        yield f"The rows have no dates. The newest is taken to be the {newest}."


def _has_a_folder(formula: Formula) -> bool:
    """A fit writes one, but a ready formula comes without."""
    record = fit_record(formula)
    return "checksum" in record and str(record.get("data")) not in READY


def _by_family(checked: Check) -> Iterator[TextTable]:
    """The families that were set apart, or else those of the first column of labels."""
    moved = [shift.family for shift in checked.shifts if shift.family]
    ways = [way for way in checked.families if (moved[0] in way if moved else way[0].label)]
    if not ways or len(ways[0]) > _MOST_FAMILIES:
        return
    rows = [
        (
            family_name(family),
            f"{family.rows.sum():,}",
            _bias(checked.tests, checked.predicted, family.rows),
            "moved" if family in moved else "",
        )
        for family in sorted(ways[0], key=lambda family: (family.label, family.ends[0]))
    ]
    yield TextTable(("Tests with", "Number", "Bias", ""), rows, ("Tests with", ""))


def _bias(tests: Tested, predicted: Floats, rows: Flags) -> str:
    size, share = amount(tests, predicted, rows)
    return size + f" ({share})" * bool(share)


def _measures(checked: Check) -> Iterator[tuple[str, str]]:
    tests, unit = checked.tests, checked.tests.unit
    bias = _plus_minus(checked.bias, checked.bias_uncertainty, unit)
    yield "Bias (measured − predicted)", bias
    if checked.scale.is_proportional and (checked.predicted != 0).all():
        ratios = tests.measured / checked.predicted
        yield (
            "Measured ÷ predicted",
            _plus_minus(float(ratios.mean()), checked.half_interval(ratios), ""),
        )
    if band := tests.formula.band:
        inside = int(checked.inside.sum())
        share = f"{inside:,} of {len(tests):,} ({inside / len(tests):.0%})"
        yield f"Inside the {band_level(band)} band", share
    yield "Typical error (RMSE)", quantity(checked.rmse, unit)
    if len(tests) >= FEWEST_TESTS and math.isfinite(checked.r2):
        yield "R²", f"{checked.r2:.2f}" if checked.r2 > -100 else number(checked.r2)


def _plus_minus(value: float, half: float, unit: str) -> str:
    if not 1e-7 < half < 1e7:
        return quantity(value, unit)
    decimals = max(0, 1 - math.floor(math.log10(half)))
    both = f"{round(value, decimals) + 0.0:.{decimals}f} ± {half:.{decimals}f} {unit}"
    return f"{both.strip()}, with 95% confidence"


def _change(update: Update) -> str:
    new, old, unit = update.formula, update.tests.formula, update.tests.unit
    changes = []
    for k, family in enumerate(update.only or [None]):
        amounts = [f"a factor of {x:.12g}" for x in update.factors[k : k + 1]]
        amounts += [f"a shift of {x:+.12g} {unit}".strip() for x in update.shifts[k : k + 1]]
        whom = f" for {family_name(family)}" if family else " for the others" * bool(update.only)
        changes += [" and ".join(amounts) + whom] * bool(amounts)
    named = {step.symbol for step in new.steps if isinstance(step.expression, Number)}
    moved = listing(
        f"{line} from {was:.6g} to {now:.12g}"
        if line in named or "[" in line
        else f"{was:.6g} to {now:.12g} in {line}"
        for line, was, now in update.moved
    )
    words = listing(changes) or ("new constants" if moved else "no change to the equation")
    words += f" ({moved})" * bool(moved)
    for name, bound, before in (
        ("floor", new.floor, old.floor),
        ("ceiling", new.ceiling, old.ceiling),
    ):
        if before is None and bound is not None:
            words += f", and a {name} of {bound:g}"
    return words


def _with_record(update: Update, checked: Check, source: str) -> Formula:
    old, new, tests = checked.tests.formula, update.formula, update.tests
    facts: dict[str, Any] = {"change": update.change, "verdict": checked.verdict}
    facts |= {"from": source or None, "previous": str(old), "unit": tests.unit}
    figures = {"amount": update.amount, "bias": checked.bias, "rmse_before": checked.rmse}
    facts |= {k: v for k, v in (figures | {"rmse": update.rmse}).items() if np.isfinite(v)}
    if update.change != "none" and tests.table:
        facts |= {"checksum": checksum(tests.table.y), "fitted_lines": sorted(update.fitted_lines)}
        facts["only"] = [family_name(family) for family in update.only if family]
    kind = "check" if new == old else "update"
    finding = "it still holds" if checked.verdict == "yes" else _change(update)
    finding += f"; the typical error is {quantity(update.rmse, tests.unit)}."
    record = Record(kind, datetime.date.today().isoformat(), tests.name, len(tests), finding, facts)
    return replace(new, history=(*new.history, record))


def _update_words(update: Update | None, checked: Check) -> Iterator[Part]:
    if update is None:
        since = " since the change" if checked.step else " of that kind" * bool(checked.shifts)
        yield f"Not updated: there are too few new tests{since} to say how."
        return
    tests, formula = update.tests, update.formula
    yield f"The least change that explains the tests: {_change(update)}."
    if update.only and all(update.only):
        yield "Its results for all other tests stay as they were."
    if formula.output.unit != checked.tests.formula.output.unit:
        yield f"The result is now in {formula.output.unit}, as in the table."
    failing = (shift.family for shift in checked.shifts if not shift.has_ended)
    if update.only and (left := [f for f in failing if f and f not in update.only]):
        yield f"It still fails for {listing(map(family_name, left))}, for want of newer tests."
    is_before = np.any([np.zeros(len(checked.tests), bool), *(s.before for s in checked.shifts)], 0)
    if earlier := int((is_before & ~checked.tests.X.index.isin(tests.X.index)).sum()):
        yield f"It leaves out the {counted(earlier, 'test')} from before the change."
    if any(shift.is_gradual for shift in checked.shifts):
        yield (
            "It is for the level that the drift has reached, to which each result below is "
            "brought. If the drift goes on, it will not hold for long."
        )
    yield formula
    if update.change != "none":
        yield TextTable(("Measure", "Before", "After"), list(_gains(update, checked)), ("Measure",))
        yield "The typical error after it is with each test left out in turn."
    yield band_sentence(formula)
    if checked.verdict == "no" and update.rmse >= tests.measured.std() > 0:
        yield "Even so it does no better than these tests' mean. Make more tests, and fit anew."
    if tests.is_outside.any():
        yield "The valid ranges stay as they were, so inputs like those listed are still flagged."


def _gains(update: Update, checked: Check) -> Iterator[tuple[str, str, str]]:
    tests = update.tests
    both = tests.predicted, update.formula.predict(tests.X)
    parts = {"Bias": np.ones(len(tests), bool)}
    for family in (shift.family for shift in checked.shifts if shift.family):
        parts[f"Bias for {family_name(family)}"] = tests.X.index.isin(
            checked.tests.X.index[family.rows]
        )
    for name, rows in parts.items():
        if rows.any():
            yield name, _bias(tests, both[0], rows), _bias(tests, both[1], rows)
    before = Check.of(tests).rmse
    yield "Typical error (RMSE)", quantity(before, tests.unit), quantity(update.rmse, tests.unit)
