"""Why no mix was found, and the mix that comes nearest."""

from collections.abc import Sequence

import numpy as np

from gaot.design.brief import NEAR_THE_DATA, Brief, Goal
from gaot.design.search import Constraint, Function, Search
from gaot_formulas.arrays import Floats


def explain(brief: Brief, search: Search) -> tuple[str, Floats | None]:
    """A message that names what is in the way, and the nearest mix that keeps to the limits."""
    if search.best(brief.strangeness, brief.limits) is None:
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
    formula, name = goal.model.formula, goal.constraint.name
    value, unit = formula.predict(mix[None, goal.model.columns]), f" {formula.output.unit}".rstrip()
    reached = f"{value[0]:.4g}{unit}"
    if formula.band:
        (low,), (high,) = formula.band_around(value)
        reached += f" (band {low:.3g} to {high:.3g})"
    if goal.is_too_narrow:
        problem = f"The error band does not fit inside {name}: the nearest mix gives {reached}."
        return f"{problem} Widen that goal, or give it one side only.", mix
    return f"No mix meets {name}: the nearest gives {reached}.{_remedy(brief, search, goal)}", mix


def _nearest(
    brief: Brief, search: Search, missed: Sequence[Goal], met: Sequence[Constraint]
) -> Floats | None:
    constraints = [*met, *brief.limits]
    mix = search.best(_missing(missed), constraints)
    return None if mix is None else search.rounded(mix, _missing(missed), constraints, brief.spans)


def _missing(goals: Sequence[Goal]) -> Function:
    def squared_shortfall(mixes: Floats) -> Floats:
        return sum((g.constraint.shortfall(mixes) ** 2 for g in goals), np.zeros(len(mixes)))

    return squared_shortfall


def _remedy(brief: Brief, search: Search, goal: Goal) -> str:
    others = [other.constraint for other in brief.goals if other is not goal]
    names = _blockers(brief, search, [goal.constraint], [*others, *brief.limits])
    if NEAR_THE_DATA in names:
        names.remove(NEAR_THE_DATA)
        if not names:
            return " Only mixes unlike the measured ones would meet it."
    return f" It can be met without {' or without '.join(names)}." if names else ""


def _clashing_limits(brief: Brief, search: Search) -> str:
    names = _blockers(brief, search, [], brief.limits)
    if names == [NEAR_THE_DATA]:
        return "No measured mix is like the fixed and limited inputs; free one, or widen its limit."
    listed = " together with ".join(names or dict.fromkeys(c.name for c in brief.limits))
    return f"Whatever the goals, no mix within the inputs' ranges allows {listed}."


def _blockers(
    brief: Brief, search: Search, kept: Sequence[Constraint], suspects: Sequence[Constraint]
) -> list[str]:
    """The names of the suspects without any one of which a mix exists."""
    return [
        name
        for name in dict.fromkeys(suspect.name for suspect in suspects)
        if search.best(brief.strangeness, [*kept, *(c for c in suspects if c.name != name)])
        is not None
    ]
