"""The sentences and tables that show every step to the characteristic and design formulas."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from gaot.assessment.fractiles import BOUND_CHANCE
from gaot.assessment.safety import (
    FEWEST_TESTS,
    MEAN_VALUES,
    Candidate,
    SafeVersion,
    Trend,
)
from gaot.assessment.standardising import rounded_down
from gaot.assessment.tested import Tested
from gaot.report.notation import Maths
from gaot.report.paper.tables import Exhibit
from gaot.report.tables import TextTable
from gaot.report.tested import left_out, listed, out_of_range
from gaot.report.tested_charts import probability_plot, ratio_trends
from gaot.report.write_up import Drawing, Section
from gaot.tables.reading.table import counted, row_list
from gaot_formulas import Formula, Variable
from gaot_formulas.errors import spell
from gaot_formulas.exports.legend import plain_name
from gaot_formulas.names.naming import listing

Part = str | TextTable | Formula | Drawing
_BASES = {
    "independent": "The formula has no record of being fitted to these tests, so p is its own "
    "prediction. If its constants were in fact chosen on them, the scatter is too small.",
    "fitted": "The formula was fitted to these tests, so their scatter about p is widened, and "
    "the fractile factors raised, by the degrees of freedom that its constants have taken.",
    "as it is": "The formula was fitted to these tests, so new ones will scatter more than this.",
}
# A design factor below this share of the standard's own is mentioned beside it.
_WORTH_A_WORD = 0.95
_MEAN_RATIO = "Other than in the procedure, b is the mean ratio: exp(mean of ln(e ÷ p) + s²/2)."
_NOT_CHECKED = (
    "This is the log-normal procedure of EN 1990:2002, Annex D.8, for a resistance: a low result "
    "is the unsafe one. The steps were not checked against the standard's text."
)


def safety_sections(
    safe: SafeVersion, screened: Tested, deviations: Mapping[Variable, float], reading: str
) -> list[Section]:
    return [
        Section("", list(_outcome(safe, screened))),
        Section("The steps", list(_steps(safe, deviations))),
        Section("Do the fractiles hold?", list(_assumptions(safe))),
        Section("What was read", [reading, *_rows(safe)]),
    ]


def _below(safe: SafeVersion, factor: float) -> str:
    share = safe.share_below(factor)
    return f"{round(share * len(safe.ratios)):,} ({share:.1%})"


def _outcome(safe: SafeVersion, screened: Tested) -> Iterator[Part]:
    (characteristic, design), count = safe.factors, counted(len(safe.ratios), "test")
    yield (
        f"From {count}, the characteristic value is {characteristic:g} times the formula and the "
        f"design value {design:g} times. The partial factor is {safe.partial_factor:g}. All three "
        "are rounded towards safety."
    )
    if few := safe.few_sources:
        yield (
            f"These factors hold only for the {counted(few.number, 'source')} tested (by "
            f"{few.in_common}). Far more of a new source's results may fall below them: it takes "
            f"{FEWEST_TESTS} sources to allow for that."
        )
    if safe.is_annex_d and len(kept := screened.set_aside):
        rows = kept["row"].sort_values().to_numpy()
        yield (
            f"The standard's steps use every test, even what looks mistyped in {row_list(rows)}. "
            f"To leave that out, add {spell('drop_rows', rows.tolist())}."
        )
    yield safe.characteristic
    yield f"{MEAN_VALUES}."
    yield _values(safe)
    own = safe.steps.factors
    if not np.allclose(safe.factors, list(map(rounded_down, own)), atol=0):
        yield (
            f"The procedure alone gives {own.characteristic:.4g} and {own.design:.4g}, but these "
            "tests do not meet all that it assumes; see below."
        )
    if safe.is_annex_d:
        yield from _doubt_on_annex_d(safe)
    yield _NOT_CHECKED


def _doubt_on_annex_d(safe: SafeVersion) -> Iterator[str]:
    checked = SafeVersion.of(safe.tests)
    checked = replace(checked, v_rt=safe.v_rt)
    if checked.factors.design < _WORTH_A_WORD * safe.factors.design:
        yield (
            "These tests do not meet all that the steps assume. Allowing for that gives "
            f"{checked.factors.characteristic:g} and {checked.factors.design:g}: leave out "
            f"{spell('procedure')}."
        )


def _values(safe: SafeVersion) -> TextTable:
    characteristic, design = safe.factors
    rows = [
        (formula.output.symbol, kind, f"{factor:g}", _below(safe, factor), aim)
        for formula, kind, factor, aim in (
            (safe.characteristic, "Characteristic", characteristic, "5%"),
            (safe.design, "Design", design, "0.1%"),
        )
    ]
    headings = ("Symbol", "Value", "Factor", "Tests below", "Aim")
    return TextTable(headings, rows, headings[:2])


def safety_exhibits(safe: SafeVersion, deviations: Mapping[Variable, float]) -> Iterator[Exhibit]:
    name, count = plain_name(safe.tests.formula.output), counted(len(safe.ratios), "test")
    note = f"The partial factor is {safe.partial_factor:g}. {safe.limits}."
    # Without the symbols, which are typeset with the formula after the tables.
    values = _values(safe)
    values = replace(values, headings=values.headings[1:], rows=[row[1:] for row in values.rows])
    yield Exhibit("factors", f"Factors on the formula for {name}, from {count}", values, note)
    yield Exhibit("steps", "The steps of EN 1990:2002, D.8", _step_table(safe), _basis(safe))
    if safe.candidates[1:]:
        title, note = "Factors where the steps' assumptions fail", _adopted(safe)
        yield Exhibit("rules", title, _rule_table(safe), note)
    if any(candidate.steps for candidate in safe.candidates[1:]):
        yield Exhibit("terms", "What each rule puts into the steps", _term_table(safe), _MEAN_RATIO)
    if safe.by_source.anova and not safe.is_annex_d:
        title, note = "The fractile factors for a test from a new source", _what_sources_are(safe)
        yield Exhibit("sources", title, _source_table(safe), note)
    if deviations:
        X, headings = safe.tests.X, ("Input", "Unit", "Mean", Maths("σ"), "Variation")
        rows = [
            (
                plain_name(v),
                v.unit,
                f"{mean:.4g}",
                f"{sd:.4g}",
                f"{sd / abs(mean):.1%}" if mean else "",
            )
            for v, sd, mean in ((v, sd, X[v.name].mean()) for v, sd in deviations.items())
        ]
        yield Exhibit(
            "scatter", "The inputs' scatter in practice", TextTable(headings, rows, headings[:2])
        )


def _basis(safe: SafeVersion) -> str:
    basis = "as it is" if safe.is_annex_d and safe.basis == "fitted" else safe.basis
    return f"With e for measured and p for predicted. {_BASES[basis]}"


def _step_table(safe: SafeVersion) -> TextTable:
    steps = safe.steps
    ending = "·α_δ·Q_δ − Q²/2)"
    rows = [
        ("Mean correction", "b = Σe·p ÷ Σp²", steps.b),
        ("Scatter of Δ = ln(e ÷ (b·p))", "s = Q_δ", steps.s),
        ("Variation of the errors", "V_δ = √(exp(s²) − 1)", steps.v_delta),
        ("Variation from the inputs", "V_rt = √(Σ(∂p/∂x·σ)²) ÷ p", steps.v_rt),
        ("Both together", "V_r = √((1 + V_δ²)(1 + V_rt²) − 1)", steps.v_r),
        ("On the log scale", "Q_rt = √(ln(1 + V_rt²))", steps.q_rt),
        ("", "Q = √(ln(1 + V_r²))", steps.q),
        ("Weights", "α_rt = Q_rt ÷ Q", steps.alphas[0]),
        ("", "α_δ = Q_δ ÷ Q", steps.alphas[1]),
        (f"For {counted(steps.n, 'test')}", "k_n", steps.ks.characteristic),
        ("", "k_d,n", steps.ks.design),
        ("Characteristic factor", f"b·exp(−1.64·α_rt·Q_rt − k_n{ending}", steps.factors[0]),
        ("Design factor", f"b·exp(−3.04·α_rt·Q_rt − k_d,n{ending}", steps.factors[1]),
        ("Partial factor", "characteristic ÷ design", steps.factors[0] / steps.factors[1]),
    ]
    return _equation_table(rows)


def _figure(x: float) -> str:
    if isinstance(x, int):
        return f"{x:,}"
    return f"{x:.4f}" if 0.01 <= x < 1e4 else f"{x:.4g}"


def _equation_table(rows: Sequence[tuple[str, str, float]]) -> TextTable:
    texts = [(what, Maths(how), _figure(x)) for what, how, x in rows]
    return TextTable(("Step", "Equation", "Value"), texts, ("Step", "Equation"))


def _source_table(safe: SafeVersion) -> TextTable:
    steps, anova = safe.by_source, safe.by_source.anova
    assert anova is not None
    (between, within), (outer, inner) = steps.source_parts, steps.source_freedom
    return _equation_table(
        [
            ("Sources", "m", anova.between_freedom + 1),
            ("Tests to a source", "n_0", anova.size),
            ("Mean square of Δ between sources", "M_b", anova.between),
            ("Within sources", "M_w", anova.within),
            ("Degrees of freedom left", "ν_b", outer),
            ("", "ν_w", inner),
            ("Shares of the variance", "A = M_b·(1 + 1/m) ÷ (n_0·s²)", between),
            ("", "B = M_w·(1 − 1/n_0) ÷ s²", within),
            ("Upper bound of A", f"U = A ÷ F({BOUND_CHANCE}, ν_b, ν_w)", steps.most_between),
            ("Freedom of their sum", "ν = (U + B)² ÷ (U²/ν_b + B²/ν_w)", steps.pooled_freedom),
            ("With Student's t", "k_n = t(0.95, ν)·√(A + B)", steps.ks.characteristic),
            ("", "k_d,n = t(0.999, ν)·√(A + B)", steps.ks.design),
        ]
    )


def _term_table(safe: SafeVersion) -> TextTable:
    rows = [
        (
            _rule(safe, each),
            *map(_figure, (steps.n, steps.b, steps.s)),
            *(f"{k:.2f}" for k in steps.ks),
        )
        for each in safe.candidates
        if (steps := each.steps)
    ]
    return TextTable(("Rule", *map(Maths, ("n", "b", "s", "k_n", "k_d,n"))), rows, ("Rule",))


def _steps(safe: SafeVersion, deviations: Mapping[Variable, float]) -> Iterator[Part]:
    yield _basis(safe)
    yield _step_table(safe)
    if deviations:
        each = (f"{v.symbol} {sd:.3g} {v.unit}".strip() for v, sd in deviations.items())
        yield f"The inputs' standard deviations σ, at their means: {listing(each, 100)}."
    else:
        yield (
            "The inputs are taken as exact. In practice they scatter too, which lowers both "
            f"values: give that with {spell('scatter')}."
        )


def _assumptions(safe: SafeVersion) -> Iterator[Part]:
    steps, clear = safe.steps, [trend for trend in safe.trends if trend.is_clear]
    p = f"p = {safe.shapiro_p:.2g}" if safe.shapiro_p >= 0.001 else "p < 0.001"
    look = "look" if safe.is_log_normal else "do not look"
    many = not safe.is_log_normal and safe.shapiro_p >= 0.05
    yield (
        f"The ratios e ÷ p {look} log-normal (Shapiro–Wilk, {p}{'; too many are low' * many}). "
        f"The mean of Δ is {steps.mean:.4f}, where the procedure assumes {-(steps.s**2) / 2:.4f}."
    )
    yield Drawing(
        "log-normal", "Log-normal ratios follow the line.", partial(probability_plot, safe)
    )
    yield from _sources(safe)
    if safe.trends:
        names = listing(_name(safe, trend) for trend in clear)
        yield (
            f"The ratios have a trend with {names}. The factors {'do not ' * safe.is_annex_d}allow "
            "for its unsafe end; a formula without the trend would be more economical."
            if clear
            else "The ratios show no clear trend with the prediction or with any input."
        )
        rows = [
            (_name(safe, t), f"{t.level:.2f}", f"{t.scatter:.2f}", "yes" if t.is_clear else "no")
            for t in safe.trends
        ]
        headings = ("Rank correlation with", "Of the ratios", "Of their scatter", "Trend")
        yield TextTable(headings, rows, (headings[0], headings[-1]))
        caption = "The ratios, with the characteristic (solid) and design (dashed) factors."
        yield Drawing("trends", caption, partial(ratio_trends, safe))
    if safe.candidates[1:]:
        yield _rule_table(safe)
        yield _adopted(safe)
    if any(candidate.steps for candidate in safe.candidates[1:]):
        yield _term_table(safe)
        yield _MEAN_RATIO


def _adopted(safe: SafeVersion) -> str:
    if safe.candidates[2:] or safe.candidates[1].rule in ("count", "end"):
        return "The lowest of each is adopted."
    if safe.candidates[1].rule == "mean ratio":
        return "b is led by the largest specimens, so the mean ratio takes its place."
    return "Those for a new source are adopted, even where they are the higher."


def _what_sources_are(safe: SafeVersion) -> str:
    count = counted(int(safe.tests.groups.max()) + 1, "source")
    return f"Tests with the same {safe.tests.in_common} are one source, which makes {count}."


def _sources(safe: SafeVersion) -> Iterator[str]:
    ks, groups = safe.by_source.ks, _what_sources_are(safe)
    if safe.anova.correlation:
        yield (
            f"{groups} Of the scatter, {safe.anova.correlation:.0%} is between sources, so for a "
            f"test from a new one k_n is {ks.characteristic:g} and k_d,n is {ks.design:g}."
        )
    elif safe.tests.groups.max() + 1 < FEWEST_TESTS:
        yield f"{groups} That is too few to show how sources differ: the factors hold for no other."


def _rule_table(safe: SafeVersion) -> TextTable:
    named = [(_rule(safe, each), each.factors) for each in safe.candidates]
    rows = [
        (rule, f"{k:.4g}", _below(safe, k), f"{d:.4g}", _below(safe, d))
        for rule, (k, d) in (*named, ("Adopted", safe.factors))
    ]
    return TextTable(("Rule", "Characteristic", "Below", "Design", "Below"), rows, ("Rule",))


def _name(safe: SafeVersion, trend: Trend) -> str:
    is_output = trend.variable is safe.tests.formula.output
    return "the prediction" if is_output else plain_name(trend.variable)


def _rule(safe: SafeVersion, candidate: Candidate) -> str:
    if trend := candidate.trend:
        values = trend.values[candidate.rows]
        span = f"{values.min():.4g} to {values.max():.4g}"
        return f"{counted(len(values), 'test')} with {_name(safe, trend)} {span}"
    return {
        "procedure": "The procedure",
        "sources": "A test from a new source",
        "mean ratio": f"The mean ratio, {safe.steps.centred().b:.4g}, for b",
        "count": "The lowest ratios themselves",
    }[candidate.rule]


def _rows(safe: SafeVersion) -> Iterator[Part]:
    yield from left_out(safe.tests)
    if count := len(none := safe.unpredicted):
        yield f"Left out, as on the safe side of any factor: {counted(count, 'test')}."
        yield from listed(none.places, "Reason", ["The prediction is not above 0"] * count)
    yield from out_of_range(safe.tests)
