"""Turns a Fit or a Comparison into the Findings of a report."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from gaot.report import explanations
from gaot.report.diagrams import draw_network, draw_trees
from gaot.report.findings import Findings, findings_on
from gaot.studies.comparison import Comparison
from gaot.studies.fitting import Fit
from gaot.studies.front import RECOMMENDED
from gaot_formulas import Formula


def _drawings(model: Any, formula: Formula) -> Iterator[tuple[str, Callable[[], Any]]]:
    weights, trees, inputs = model.trees_of(formula) if hasattr(model, "trees_") else ([], [], [])
    if len(trees) == 1:
        yield "tree", partial(draw_trees, trees, inputs)
    elif trees:
        yield "trees", partial(draw_trees, trees, inputs, weights)
    if hasattr(model, "network_"):
        yield "network", partial(draw_network, model.network_)


def error_findings(fit: Fit) -> Findings:
    """The part of the findings that the terminal shows too."""
    is_given = fit.is_given(fit.method)
    unseen = None if is_given else fit.unseen
    is_unknown = is_given and not len(fit.held_out)
    has_rivals = len(fit.methods) > 1 and fit.summary is not None
    held_out = None if is_unknown else fit.held_out
    return replace(
        findings_on(fit.formula, fit.sample, held_out, unseen),
        warnings=list(explanations.fit_warnings(fit)),
        procedure=[*explanations.fit_choice(fit), *explanations.fit_procedure(fit)],
        effects=fit.used_effects,
        scores=fit.scores if has_rivals else None,
        summary=fit.summary if has_rivals else None,
        verdict=list(explanations.fit_verdict(fit)) if has_rivals else (),
    )


def fit_findings(fit: Fit, reading: Sequence[str] = ()) -> Findings:
    front, others = fit.front if len(fit.front) > 1 else None, {}
    if len(fit.methods) > 1:
        others = {f"methods/{name}.json": fit.formula_of(name) for name in fit.methods}
    if front is not None:
        others |= dict(zip(front["file"], front["formula"], strict=True))
    models = fit.models.items()
    return replace(
        error_findings(fit),
        reading=[*(reading or fit.sample.data.summary), *fit.setup.notes],
        front=front,
        convergence={name: m.convergence_ for name, m in models if hasattr(m, "convergence_")},
        drawings=dict(_drawings(fit.models.get(fit.method), fit.formula)),
        other_formulas=others,
        is_recommended=len(fit.methods) > 1 and fit.chosen.role == RECOMMENDED,
    )


def comparison_findings(
    comparison: Comparison, reading: Sequence[str] = ()
) -> tuple[Formula | None, Findings]:
    """The recommended method's formula for the first split, and all that the study found."""
    setup, name, sample = comparison.setup, comparison.recommended, comparison.sample
    curves = {method: runs[0].convergence for method, runs in comparison.outcomes.items()}
    formula, findings = None, Findings(sample)
    if name is not None:
        formula, model = comparison.first_fit(name)
        held_out = None if comparison.is_given(name) else comparison.splits[0][1]
        findings = replace(
            findings_on(formula, sample, held_out),
            procedure=list(explanations.comparison_procedure(comparison, name)),
            drawings=dict(_drawings(model, formula)),
        )
    return formula, replace(
        findings,
        title=f"Methods compared for {explanations.target_of(setup)}",
        warnings=list(explanations.comparison_warnings(comparison)),
        reading=[*(reading or sample.data.summary), *setup.notes],
        scores=comparison.scores,
        summary=comparison.summary,
        differences=comparison.differences,
        verdict=list(explanations.comparison_verdict(comparison)),
        convergence=curves,
        is_recommended=True,
    )
