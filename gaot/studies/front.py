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
from gaot_formulas.learning.losses import PROPORTIONAL, loss_value, row_losses
from gaot_formulas.shapes import is_call
from gaot_formulas.tape import constant_count

RECOMMENDED, SHORT, ACCURATE = "recommended", "short", "accurate"
# A short alternative's most size and error, over those of the recommended formula.
_SHORT_SHARE, _SHORT_ERROR = 0.67, 2.0
# The log-likelihood that choosing a node among some twenty can gain by chance.
_NODE_LUCK = 3.0
_MOST_FITTED_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Candidate:
    """A formula on offer.

    is_own: whether it is the one that its method gives when it is run alone.
    error: the root of its loss, by cross-validation or, failing that, on the fitted rows.
    role: RECOMMENDED, SHORT, ACCURATE or "".
    keeps_form: whether the folds refitted its constants, and did not search afresh.
    """

    method: str
    formula: Formula
    is_own: bool
    error: float
    unseen: Unseen | None = None
    is_on_front: bool = False
    role: str = ""
    keeps_form: bool = False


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
    exact = _exact(sample.measured[rows], loss)
    offered = list(_offered(models, sample, rows, folds, loss))
    offered = [replace(each, error=max(each.error, exact)) for each in offered]
    offered.sort(key=lambda each: (each.formula.size, each.error))
    sound = [each for each in offered if math.isfinite(each.error)]
    # With a constant for each row it could pass through them all, and no fold could test it.
    sound = [each for each in sound if constant_count(each.formula) < len(fitted)] or sound[:1]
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
        # A constant is the method mean's to offer.
        others = [f for f in getattr(model, "front_", ()) if f.used_inputs and f.size != own.size]
        for member in (own, *others):
            formula = replace(member, about={**own.about, **member.about})
            fitted = sample.tried(formula, rows)
            candidate = Candidate(name, formula, member is own, _error(fitted, loss))
            if folds:
                candidate = _validated(candidate, fitted, folds, hasattr(model, "trees_"), loss)
            is_copy = "mean" in models and name != "mean" and not formula.used_inputs
            yield replace(candidate, error=math.inf) if is_copy else candidate


def _validated(
    candidate: Candidate, fitted: Scored, folds: CrossValidation, is_searched: bool, loss: str
) -> Candidate:
    formula = candidate.formula
    predicted = folds.predicted(candidate.method, None if candidate.is_own else formula.size)
    keeps_form = is_searched and _is_beyond_luck(candidate, predicted, folds, loss)
    if keeps_form:
        predicted = folds.refitted(formula, loss)
    # The folds may have found at this size what the fit to all rows missed.
    scored = max(fitted._replace(predicted=predicted), fitted, key=lambda s: _error(s, loss))
    unseen = Unseen.of(scored, folds.rows, 1.0, loss)
    return replace(candidate, error=_error(scored, loss), unseen=unseen, keeps_form=keeps_form)


def _is_beyond_luck(
    candidate: Candidate, predicted: Floats, folds: CrossValidation, loss: str
) -> bool:
    """Whether it leads the folds' formulas by more than any formula of its size could by chance.

    It has then found a law that their shorter searches missed.
    """
    scored = folds.sample.scored(folds.rows, predicted)
    error = _error(scored, loss)
    if not 0 < error < math.inf:
        return False
    losses = row_losses(loss, scored.measured, predicted)
    losses /= losses.max()
    rows: float = folds.groups
    # A product has few rivals to be lucky among, so one fold that missed it is proof enough.
    if not _is_product(candidate.formula):
        # As many rows with normal errors would tell as much; few do, if a few errors dominate.
        rows = min(3 * losses.sum() ** 2 / (losses @ losses), rows)
    lead = math.log(error / max(candidate.error, 1e-16 * error))
    free_rows = max(rows - constant_count(candidate.formula), 0)
    return bool(free_rows * lead > _NODE_LUCK * candidate.formula.size)


def _is_product(formula: Formula) -> bool:
    """One term, with a factor and at most a constant for each input."""
    is_one_term = not (formula.steps or is_call(formula.result, "add"))
    return is_one_term and constant_count(formula) <= len(formula.used_inputs) + 1


def _exact(measured: Floats, loss: str) -> float:
    """An error below which the folds' float32 cannot rank formulas, so that the shorter wins."""
    spread = 1.0 if loss in PROPORTIONAL else float(measured.std())
    return max(1e-6 * spread, scoring.negligible(measured, loss))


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
    squares = row_losses(loss, measured, predicted)
    # Student's t at one scale for all, which is a mean over rows as the robust loss itself is not.
    return 2 * typical**2 * np.log1p(squares / (2 * typical**2)) if loss == "robust" else squares


def _penalised_error(candidate: Candidate, rows: int) -> float:
    """Schwarz's criterion on the fitted rows, for when there was no cross-validation."""
    charge = constant_count(candidate.formula) * math.log(rows)
    return 2 * rows * math.log(candidate.error + 1e-300) + charge


def _front(by_size: Sequence[Candidate]) -> list[Candidate]:
    front: list[Candidate] = []
    for each in by_size:
        if not front or each.error < front[-1].error:
            front.append(each)
    return front


def _roles(front: Sequence[Candidate], chosen: Candidate) -> dict[Candidate, str]:
    most = _SHORT_SHARE * chosen.formula.size
    short = [each for each in front if each.formula.size <= most and each.formula.used_inputs]
    roles = {each: SHORT for each in short[-1:] if each.error <= _SHORT_ERROR * chosen.error}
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
