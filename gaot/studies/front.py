"""One front of size against error, over the formulas of every method and size."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gaot.studies import scoring
from gaot.studies.choice import Losses
from gaot.studies.cross_validation import CrossValidation
from gaot.studies.sample import Sample, Scored
from gaot.studies.unseen import Unseen
from gaot_formulas import Formula
from gaot_formulas.arrays import Floats, Integers
from gaot_formulas.expression import Number, walk
from gaot_formulas.learning.losses import loss_value

RECOMMENDED, SHORT, ACCURATE = "recommended", "short", "accurate"
# A short alternative has at most this share of the recommended formula's size.
_SHORT_SHARE = 0.67
_MOST_FITTED_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Candidate:
    """A formula on offer.

    is_own: whether it is the one that its method gives when it is run alone.
    error: the root of its loss, by cross-validation or, failing that, on the fitted rows.
    role: RECOMMENDED, SHORT, ACCURATE or "".
    """

    method: str
    formula: Formula
    is_own: bool
    error: float
    unseen: Unseen | None = None
    is_on_front: bool = False
    role: str = ""


def candidates_of(
    models: Mapping[str, Any],
    sample: Sample,
    fitted: Integers,
    folds: CrossValidation | None,
    loss: str,
    largest: float,
    seed: int,
) -> list[Candidate]:
    """The front and each method's own formula, by size. None above `largest` is recommended."""
    rows = folds.rows if folds else fitted[:: math.ceil(len(fitted) / _MOST_FITTED_ROWS)]
    exact = scoring.negligible(sample.measured[rows], loss)
    offered = list(_offered(models, sample, rows, folds, loss))
    offered = [replace(each, error=max(each.error, exact)) for each in offered]
    offered.sort(key=lambda each: (each.formula.size, each.error))
    sound = [each for each in offered if math.isfinite(each.error)]
    eligible = [each for each in sound if each.formula.size <= largest] or sound[:1]
    flattery = 1.0
    if folds and eligible:
        losses = _losses(eligible, sample, rows, loss, exact)
        chosen, flattery = eligible[losses.choice()], losses.flattery(seed)
    else:
        chosen = min(eligible or offered, key=lambda each: _penalised_error(each, len(fitted)))
    front = _front(sound) or [chosen]
    # Schwarz's criterion counts constants, so its choice may have a shorter, better rival.
    chosen = [each for each in front if each.formula.size <= chosen.formula.size][-1]
    roles = _roles(front, chosen)
    return [
        replace(
            _allowed(each, chosen.error * math.sqrt(flattery - 1), loss),
            is_on_front=each in front,
            role=roles.get(each, ""),
        )
        for each in offered
        if each.is_own or each in front
    ]


def _offered(
    models: Mapping[str, Any],
    sample: Sample,
    rows: Integers,
    folds: CrossValidation | None,
    loss: str,
) -> Iterator[Candidate]:
    for name, model in models.items():
        own = model.formula_
        others = [each for each in getattr(model, "front_", ()) if each.size != own.size]
        for member in (own, *others):
            formula = replace(member, about={**own.about, **member.about})
            scored, unseen = sample.tried(formula, rows), None
            if folds:
                predicted = folds.predicted(name, None if member is own else member.size)
                # The folds may have found at this size what the fit to all rows missed.
                scored = max(sample.scored(rows, predicted), scored, key=lambda s: _error(s, loss))
                unseen = Unseen.of(scored, rows, 1.0, loss)
            is_copy = "mean" in models and name != "mean" and not formula.used_inputs
            error = math.inf if is_copy and loss == "squared" else _error(scored, loss)
            yield Candidate(name, formula, member is own, error, unseen)


def _error(scored: Scored, loss: str) -> float:
    return math.sqrt(loss_value(loss, *scored))


def _losses(
    candidates: Sequence[Candidate], sample: Sample, rows: Integers, loss: str, exact: float
) -> Losses:
    measured, least = sample.measured[rows], min(each.error for each in candidates)
    predictions = [each.unseen.predicted for each in candidates if each.unseen]
    losses = np.column_stack([_row_losses(loss, measured, p, least) for p in predictions])
    weights = np.ones(len(rows)) if sample.weights is None else sample.weights[rows]
    sizes = np.array([each.formula.size for each in candidates])
    return Losses.of(losses + exact**2 + 1e-300, weights, sample.groups[rows], sizes)


def _row_losses(loss: str, measured: Floats, predicted: Floats, typical: float) -> Floats:
    errors = predicted - measured
    if loss == "log":
        return np.log(np.maximum(predicted / measured, 1e-3)) ** 2
    if loss == "robust":
        return 2 * typical**2 * np.log1p((errors / typical) ** 2 / 2)
    return (errors / measured if loss == "relative" else errors) ** 2


def _penalised_error(candidate: Candidate, rows: int) -> float:
    """Schwarz's criterion on the fitted rows, for when there was no cross-validation."""
    formula = candidate.formula
    parts = (formula.result, *(step.expression for step in formula.steps))
    constants = sum(isinstance(node, Number) for part in parts for node in walk(part))
    return 2 * rows * math.log(candidate.error + 1e-300) + constants * math.log(rows)


def _front(by_size: Sequence[Candidate]) -> list[Candidate]:
    front: list[Candidate] = []
    for each in by_size:
        if not front or each.error < front[-1].error:
            front.append(each)
    return front


def _roles(front: Sequence[Candidate], chosen: Candidate) -> dict[Candidate, str]:
    most = _SHORT_SHARE * chosen.formula.size
    short = [each for each in front if each.formula.size <= most and each.formula.used_inputs]
    roles = dict.fromkeys(short[-1:], SHORT)
    # Where nothing beats the average, or the lead would not show in print, there is no other.
    if chosen.formula.used_inputs and front[-1].error < 0.995 * chosen.error:
        roles[front[-1]] = ACCURATE
    return roles | {chosen: RECOMMENDED}


def _allowed(candidate: Candidate, extra: float, loss: str) -> Candidate:
    """With `extra` added to its error in quadrature, which keeps the front in order."""
    if not (candidate.unseen and extra and 0 < candidate.error < math.inf):
        return candidate
    error, unseen = math.hypot(candidate.error, extra), candidate.unseen
    allowed = Unseen.of(unseen, unseen.rows, error / candidate.error, loss)
    return replace(candidate, error=error, unseen=allowed)
