"""Turns a Fit or a Comparison into finished formulas and the Findings of a report."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from gaot.methods.given import checksum
from gaot.methods.lineup import Lineup
from gaot.report import explanations
from gaot.report.findings import Findings
from gaot.runs.run import Run, fit_model
from gaot.studies.comparison import Comparison
from gaot.studies.fitting import Fit
from gaot_formulas import Formula
from gaot_formulas.arrays import Floats, Integers
from gaot_formulas.bands import conformal_band
from gaot_formulas.exports import Validation
from gaot_formulas.learning.measures import error_measures
from gaot_formulas.learning.splits import Split

Pair = tuple[Floats, Floats]


def _errors(measured: Floats, predicted: Floats) -> dict[str, Any]:
    measures = error_measures(measured, predicted)
    kept = {name: measures[name] for name in ("rmse", "mae", "r2")}
    return {"rows": len(measured), **{k: v for k, v in kept.items() if np.isfinite(v)}}


def _on_rows(formula: Formula, lineup: Lineup, rows: Integers) -> Pair:
    return lineup.measured[rows], formula.predict(lineup.X.iloc[rows])


def _finished(
    formula: Formula, source: Fit | Comparison, name: str, split: Split, unseen: Pair | None
) -> Formula:
    """With its record, and a band from the `unseen` predictions or else the held-out rows."""
    lineup, level = source.lineup, getattr(source, "level", 0.9)
    fitted, held_out = (_on_rows(formula, lineup, rows) for rows in split)
    if lineup.contenders[name].kind == "given":
        if formula.band is None and np.isfinite(fitted[1]).any():
            formula = replace(formula, band=conformal_band(*fitted, level))
        return formula
    about = {**formula.about, "method": name, "description": lineup.contenders[name].title}
    about |= {
        "seed": lineup.seed,
        "data": source.table_name or None,
        "checksum": checksum(lineup.y),
    }
    if settings := {key: _plain(value) for key, value in lineup.settings.items()}:
        about["settings"] = settings
    pairs = {"held_out": held_out, "cross_validation": unseen, "fitted": fitted}
    about |= {key: _errors(*pair) for key, pair in pairs.items() if pair and len(pair[0])}
    evidence = next((p for p in (unseen, held_out) if p and np.isfinite(p[1]).any()), None)
    band = conformal_band(*evidence, level) if evidence else None
    return replace(formula, band=band, about=about)


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping | str | int | float) or value is None:
        return value
    return [*value] if isinstance(value, list | tuple) else str(value)


def finished_formula(fit: Fit, name: str, member: Formula | None = None) -> Formula:
    """A method's formula, or a `member` of its front."""
    folds, own = fit.cross_validation, fit.models[name].formula_
    unseen = folds.pooled(name, member.size if member else None) if folds else None
    formula = replace(member, about={**own.about, **member.about}) if member else own
    return _finished(formula, fit, name, (fit.fitted, fit.held_out), unseen)


def front_of(fit: Fit) -> pd.DataFrame | None:
    """The sizes that the tree search offers. After Ctrl-C nobody wants to wait for them."""
    names = [name for name, model in fit.models.items() if hasattr(model, "trees_")]
    if fit.interrupted or not names:
        return None
    formulas = [finished_formula(fit, names[0], f) for f in fit.models[names[0]].front_]
    if len(formulas) < 2:
        return None
    return pd.DataFrame(
        {
            "size": formula.size,
            "fitted_rmse": formula.about["fitted"].get("rmse", np.nan),
            "test_rmse": formula.about.get("cross_validation", {}).get("rmse", np.nan),
            "file": f"sizes/{formula.size}.json",
            "formula": formula,
        }
        for formula in formulas
    )


def _drawings(model: Any) -> Iterator[tuple[str, Callable[[], Any]]]:
    trees: Sequence[Any] = getattr(model, "trees_", [])
    if len(trees) == 1:
        yield "tree", partial(trees[0].draw, model.tree_inputs_)
    elif trees:
        from gaot.report.trees import draw_sum

        yield "trees", partial(draw_sum, trees, model.tree_weights_, model.tree_inputs_)
    if hasattr(model, "network_"):
        yield "network", model.network_.draw


def _validation(lineup: Lineup, held_out: Integers | None) -> Validation:
    flags = None if held_out is None else np.isin(np.arange(len(lineup.y)), held_out)
    return Validation(lineup.X, lineup.y, flags)


def error_findings(fit: Fit) -> Findings:
    """The part of the findings that the terminal shows too."""
    folds = fit.cross_validation
    unseen = folds.pooled(fit.method) if folds else None
    is_given = fit.lineup.contenders[fit.method].kind == "given"
    is_unknown = is_given and not len(fit.held_out)
    has_rivals = len(fit.models) > 1 and fit.summary is not None
    return Findings(
        validation=_validation(fit.lineup, None if is_unknown else fit.held_out),
        cross_validation=unseen if unseen and len(unseen[0]) and not is_given else None,
        warnings=list(explanations.fit_warnings(fit)),
        procedure=list(explanations.fit_procedure(fit)),
        scores=fit.scores if has_rivals else None,
        summary=fit.summary if has_rivals else None,
        verdict=list(explanations.fit_verdict(fit)) if has_rivals else (),
    )


def fit_findings(fit: Fit, reading: Sequence[str] = ()) -> Findings:
    front, others = fit.front, {}
    if len(fit.models) > 1:
        others = {f"methods/{name}.json": finished_formula(fit, name) for name in fit.models}
    if front is not None:
        others |= dict(zip(front["file"], front["formula"], strict=True))
    models = fit.models.items()
    return replace(
        error_findings(fit),
        reading=[*reading, *fit.lineup.notes],
        front=front,
        convergence={name: m.convergence_ for name, m in models if hasattr(m, "convergence_")},
        drawings=dict(_drawings(fit.models[fit.method])),
        other_formulas=others,
    )


def comparison_findings(
    comparison: Comparison, reading: Sequence[str] = ()
) -> tuple[Formula | None, Findings]:
    """The recommended method's formula for the first split, and all that the study found."""
    lineup, name = comparison.lineup, comparison.recommended
    curves = {method: runs[0].convergence for method, runs in comparison.outcomes.items()}
    findings = Findings(
        title=f"Methods compared for {explanations.target_of(lineup)}",
        warnings=list(explanations.comparison_warnings(comparison)),
        reading=[*reading, *lineup.notes],
        scores=comparison.scores,
        summary=comparison.summary,
        differences=comparison.differences,
        verdict=list(explanations.comparison_verdict(comparison)),
        convergence=curves,
    )
    if name is None:
        return None, findings
    split, outcomes = comparison.splits[0], comparison.outcomes[name]
    # Fitted again, since a run keeps no trees or weights to draw.
    model, _ = fit_model(Run(lineup.contenders[name].estimator, lineup.X, lineup.y, *split))
    unseen = (
        np.concatenate([lineup.measured[test] for _, test in comparison.splits]),
        np.concatenate([outcome.predicted for outcome in outcomes]),
    )
    return _finished(model.formula_, comparison, name, split, unseen), replace(
        findings,
        validation=_validation(
            lineup, None if lineup.contenders[name].kind == "given" else split[1]
        ),
        procedure=list(explanations.comparison_procedure(comparison, name)),
        drawings=dict(_drawings(model)),
    )
