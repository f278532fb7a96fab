"""What the numbers mean and how they were obtained, in sentences for the terminal and the page."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from gaot.methods.given import has_seen
from gaot.methods.lineup import Lineup
from gaot.report.rows import clue_sentences
from gaot.report.tables import MEANINGS
from gaot.studies import scoring
from gaot.studies.comparison import Comparison
from gaot.studies.fitting import Fit
from gaot.tables.reading.table import counted
from gaot_formulas.errors import spell
from gaot_formulas.exports.legend import band_level, titled
from gaot_formulas.names.input_columns import name_columns
from gaot_formulas.names.naming import listing

_FEW_ROWS = 30
_LONG_FORMULA = 60


def target_of(lineup: Lineup) -> str:
    return titled(name_columns(lineup.X, lineup.y, lineup.X.shape[1])[1])


def _recommendation(summary: pd.DataFrame, lineup: Lineup) -> Iterator[str]:
    chosen = scoring.recommended(summary)
    ranked = summary[summary["verdict"] == "best"]["method"].tolist()
    if chosen is None:
        yield f"The most accurate is {ranked[0]}." if ranked else "No method could be ranked."
        return
    title, best = lineup.contenders[chosen].title, ranked[0]
    if chosen == best:
        why = "It is the most accurate, and no shorter formula is within noise of it."
    elif summary.set_index("method")["verdict"][chosen] == scoring.WITHIN_NOISE:
        why = f"It is the shortest formula whose error is within noise of the best, {best}."
    else:
        why = f"It is the shortest of the best formulas on offer; {best} is more accurate."
    yield f"Recommended: {chosen}{f' ({title})' * (title != chosen)}. {why}"
    if lineup.loss != "squared":
        yield f"Methods are ranked by the {lineup.loss} loss, whose root is the column Loss."


def _no_better_than_the_mean(summary: pd.DataFrame | None) -> Iterator[str]:
    if summary is not None and len(summary) > 1 and scoring.recommended(summary) == "mean":
        yield (
            "No formula predicted unseen rows clearly better than the plain average. More rows, or "
            "other inputs, are needed."
        )


def fit_verdict(fit: Fit) -> Iterator[str]:
    assert fit.summary is not None and fit.cross_validation
    parts = "folds" if len(fit.cross_validation.splits) > 1 else "ten parts of the unseen rows"
    yield f"These errors are from cross-validation; ± is their deviation between {parts}."
    yield from _recommendation(fit.summary, fit.lineup)
    size = fit.formula.size
    shorter = fit.summary.loc[fit.summary["size"].between(2, size / 2), "method"].tolist()
    if size > _LONG_FORMULA and shorter:
        yield f"If it is too long, take methods/{shorter[0]}.json, or set {spell('max_size')}."


def fit_warnings(fit: Fit) -> Iterator[str]:
    entry, formula = fit.lineup.contenders[fit.method], fit.formula
    if fit.interrupted:
        choice = ", chosen by its error on the fitted rows and its length" * (len(fit.models) > 1)
        yield f"Stopped early, without cross-validation. This is the best formula so far{choice}."
    if len(fit.lineup.y) < _FEW_ROWS:
        yield f"With only {len(fit.lineup.y)} rows, the formula and its errors are both uncertain."
    if formula.band is None:
        yield "It was not tried on any unseen row, so it has no error band."
    elif formula.band.level < fit.level and entry.kind != "given":
        yield f"There are too few rows for a {fit.level:.0%} error band."
    is_untested = entry.kind == "given" and not len(fit.held_out)
    if is_untested and has_seen(formula, fit.sample.data.name, fit.sample.data.y):
        yield "This formula was fitted to this table, so it will do worse on new rows."
    yield from _no_better_than_the_mean(fit.summary)
    r2 = formula.about.get("cross_validation", {}).get("r2", 1.0)
    if len(fit.models) == 1 and fit.method != "mean" and r2 <= 0:
        yield "In cross-validation this method did no better than the plain average."
    if fit.scores is not None:
        yield from scoring.failure_lines(fit.scores)
    if undefined := int(np.isnan(formula.predict(fit.lineup.X)).sum()):
        yield f"The formula has no value for {counted(undefined, 'row')} of the table."
    yield from clue_sentences(fit.clues, formula.output.unit)


def fit_procedure(fit: Fit) -> Iterator[str]:
    if fit.is_given(fit.method):
        yield "Nothing was fitted: the formula is scored as it stands."
        if len(fit.held_out):
            yield "It was made from this table, and these are the rows that were held out then."
        return
    yield from filter(None, [fit.sample.grouping])
    fitted, held_out, folds = len(fit.fitted), len(fit.held_out), fit.cross_validation
    if held_out:
        luck = " With so few, their error is only a rough guide." * (
            held_out < _FEW_ROWS and folds is not None
        )
        yield f"Held-out rows were drawn first, and had no part in making the formula.{luck}"
    else:
        yield f"All {fitted:,} rows were fitted, so this very formula has met no new row."
    if folds is not None:
        count = len(folds.splits)
        how = f"{count} more times, each time without" if count > 1 else "once more, without"
        share = f"1/{count}" if count > 1 else "a fifth"
        bias = " It also chose the method, which flatters it a little." * (len(fit.models) > 1)
        yield (
            f"Cross-validation ran the method {how} {share} of the fitted rows, and predicted "
            f"those. The error band comes from it.{bias}"
        )
    if held_out and folds is not None and (band := fit.formula.band):
        low, high = fit.formula.predict_interval(fit.sample.data.X.iloc[fit.held_out])
        measured = fit.sample.measured[fit.held_out]
        inside = int(((low <= measured) & (measured <= high)).sum())
        yield f"The {band_level(band)} band holds {inside:,} of the {held_out:,} held-out rows."
    if 0 < held_out < _FEW_ROWS and folds is not None:
        advice = "That usually helps, but leaves none to test on."
        yield f"{spell('holdout', 0)} fits those rows too. {advice}"


def comparison_verdict(comparison: Comparison) -> Iterator[str]:
    yield from _recommendation(comparison.summary, comparison.lineup)
    train, test = (round(np.mean([len(s[side]) for s in comparison.splits])) for side in (0, 1))
    yield (
        f"Errors are on unseen rows: the mean ± deviation over {len(comparison.splits)} splits "
        f"into about {train:,} rows to fit and {test:,} to test."
    )
    yield from filter(None, [comparison.sample.grouping])
    if comparison.sample.weights is not None:
        yield "Every error is weighted."
    if len(comparison.sample.suspects.rows):
        yield f'"+ set aside" is {MEANINGS["+ set aside"]}.'
    yield (
        f'Against the best, "{scoring.WITHIN_NOISE}" is within one standard error, and '
        f'"{scoring.WORSE}" is more than chance explains (p < 0.05, allowing for overlapping '
        f'splits and many comparisons). Between the two is "{scoring.MAYBE_WORSE}".'
    )


def comparison_warnings(comparison: Comparison) -> Iterator[str]:
    summary = comparison.summary
    yield from _no_better_than_the_mean(summary)
    yield from scoring.failure_lines(comparison.scores)
    if seen := summary.loc[summary["verdict"] == scoring.SEEN, "method"].tolist():
        yield f"Not ranked: {listing(seen)} was fitted to this table, so no row is new to it."


def comparison_procedure(comparison: Comparison, name: str) -> Iterator[str]:
    if comparison.is_given(name):
        yield "Nothing was fitted: the formula is scored as it stands."
        return
    yield (
        f"This is the formula that {name} gave on the first split. The test rows of all splits "
        "chose the method and gave the error band; the table of methods is the steadier guide."
    )
