"""Why no mix was found, and the mix that comes nearest."""

import math
from collections.abc import Sequence

import numpy as np

from gaot.design.brief import Brief, Goal
from gaot.design.nearness import NEAR_THE_DATA
from gaot.design.results import GoalsNotMet, design_of
from gaot.design.search import Constraint, Function, Search
from gaot_formulas.arrays import Floats
from gaot_formulas.errors import spell
from gaot_formulas.precision import shown


def failure(brief: Brief, notes: Sequence[str]) -> GoalsNotMet:
    message, mix = why_not(brief, brief.search)
    if mix is None:
        return GoalsNotMet(message)
    if brief.start is None:
        return GoalsNotMet(message, design_of(brief, "cheapest", mix[None], ["Nearest"], notes))
    mixes = np.array([brief.start, mix])
    return GoalsNotMet(message, design_of(brief, "adjust", mixes, ["Now", "Nearest"], notes))


def why_not(brief: Brief, search: Search) -> tuple[str, Floats | None]:
    """A message that names what is in the way, and the nearest mix that keeps to the limits."""
    if not search.exists(_limits(brief), brief.nearness.strangeness):
        return _clashing_limits(brief, search), None
    nearest = []
    for goal in brief.goals:
        others = [other.constraint for other in brief.goals if other is not goal]
        mix = _nearest(brief, search, [goal], others)
        if mix is not None:
            nearest.append((not goal.is_too_narrow, _missing([goal])(mix[None])[0], goal, mix))
    if not nearest:
        mix = _nearest(brief, search, brief.goals, [])
        missed = [g for g in brief.goals if mix is None or g.constraint.shortfall(mix[None])[0] > 0]
        return f"No mix meets {' or '.join(goal.constraint.name for goal in missed)}.", mix
    *_, goal, mix = min(nearest, key=lambda entry: entry[:2])
    formula, name = brief.shown[brief.space.models.index(goal.model)], goal.constraint.name
    (value,) = values = formula.predict(mix[None, goal.model.columns])
    reached = f"{shown(formula, value)} {formula.output.unit}".rstrip()
    if formula.band:
        (low,), (high,) = formula.band_around(values)
        reached += f" (band {shown(formula, low, value)} to {shown(formula, high, value)})"
    if goal.is_too_narrow:
        problem = f"The error band does not fit inside {name}: the nearest mix gives {reached}."
        advice = f"Widen that goal, give it one side only, or set {spell('margins')} for each goal."
        return f"{problem} {advice}", mix
    return f"No mix meets {name}: the nearest gives {reached}.{_remedy(brief, search, goal)}", mix


def _limits(brief: Brief) -> list[Constraint]:
    return [*brief.limits, *brief.nearness.constraints(math.inf)]


def _nearest(
    brief: Brief, search: Search, missed: Sequence[Goal], met: Sequence[Constraint]
) -> Floats | None:
    constraints = [*met, *_limits(brief)]
    mix = search.best(_missing(missed), constraints)
    return None if mix is None else brief.weighable(search, mix, _missing(missed), constraints)


def _missing(goals: Sequence[Goal]) -> Function:
    def squared_shortfall(mixes: Floats) -> Floats:
        return sum((g.constraint.shortfall(mixes) ** 2 for g in goals), np.zeros(len(mixes)))

    return squared_shortfall


def _remedy(brief: Brief, search: Search, goal: Goal) -> str:
    others = [other.constraint for other in brief.goals if other is not goal]
    names = _blockers(brief, search, [goal.constraint], [*others, *_limits(brief)])
    if NEAR_THE_DATA in names:
        names.remove(NEAR_THE_DATA)
        if not names:
            return " Only mixes unlike the measured ones would meet it."
    return f" It can be met without {' or without '.join(names)}." if names else ""


def _clashing_limits(brief: Brief, search: Search) -> str:
    names = _blockers(brief, search, [], _limits(brief))
    if names == [NEAR_THE_DATA]:
        return "No measured mix is like the fixed and limited inputs; free one, or widen its limit."
    listed = " together with ".join(names or dict.fromkeys(c.name for c in _limits(brief)))
    return f"Whatever the goals, no mix within the inputs' ranges allows {listed}."


def _blockers(
    brief: Brief, search: Search, kept: Sequence[Constraint], suspects: Sequence[Constraint]
) -> list[str]:
    """The names of the suspects without any one of which a mix exists."""
    typical = brief.nearness.strangeness
    return [
        name
        for name in dict.fromkeys(suspect.name for suspect in suspects)
        if search.exists([*kept, *(c for c in suspects if c.name != name)], typical)
    ]
