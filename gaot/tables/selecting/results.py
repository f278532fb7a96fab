"""Columns that are known only once the test is done, and so are no inputs.

A name, a place or a closeness to the target makes a column suspect. It is a result if it then
follows from the other inputs, as a setting does not. Where it also tells more of the target than
they do, it may be either, and the user is asked.
"""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from gaot.tables.selecting.evidence import EXACTLY, MOSTLY, NEARLY, PARTLY, Evidence, is_clear
from gaot.tables.selecting.roles import ColumnRole, Judgement, input_or_not
from gaot_formulas.errors import Question, spell
from gaot_formulas.learning.grouping import are_curing_ages
from gaot_formulas.names import words
from gaot_formulas.unit_names import same_unit, split_unit

MAY_BE_A_RESULT = "may be a result too"
_GIVES = "all but gives the target on its own"
_AFTER, _BEFORE = "stands after the target", "stands just before the target"
_NAMED, _CLOSE, _DESIGN = (
    "is named like the target or a prediction",
    "goes closely with the target",
    "is no set factor",
)
# More columns than this that follow from each other are sizes of one thing. A name of no more
# letters is a symbol, as those of sizes are.
_MOST_BEFORE = _LONGEST_SYMBOL = 3
# The spread between the quartiles of one test's ratio to another's, over its median.
_IN_PROPORTION = 0.15
# A bound on the work.
_MOST_TRIED = 40


def other_results(
    evidence: Evidence, names: Sequence[str], given: Sequence[str]
) -> Iterator[Judgement]:
    """For each of `names` that is or may be one. `given` are inputs in any case."""
    found = {name: why for name in names if (why := _the_target_again(evidence, name))}
    found |= dict.fromkeys(_averaged(evidence, names), "readings of which the target is the mean")
    columns = [name for name in evidence.columns if name in (*names, *given) and name not in found]
    found |= _tests_of_one_batch(evidence, [name for name in columns if name in names], columns)
    yield from (_result(name, why) for name, why in found.items())
    columns = [name for name in columns if name not in found]
    hints = {n: hint for n, hint in _hints(evidence, columns).items() if n in names}
    # A suspect that does not follow from the rest is a setting, from which others may follow.
    causes = [name for name in columns if name not in hints]
    causes += [name for name in hints if evidence.left(name, causes) > PARTLY]
    # A later result that follows from the rest is no cause of a column that was worked out.
    leak = _worked_out(evidence, [n for n in columns if n in causes or hints[n] != _AFTER])
    for name in columns if len(columns) > 1 else ():
        if name == leak and name in names and hints.get(name) not in (_AFTER, _NAMED):
            text = f"gives {evidence.target!r} exactly, as if worked out from it. Is it an input?"
            yield input_or_not(name, text, "it is known beforehand", "it is another result")
        elif name in hints:
            left = _left_as_effect(evidence, name, causes)
            yield _judged(evidence, name, hints[name], left, causes)
        elif name in names and (question := _doubt_on_flag(evidence, name, columns)):
            yield question
        elif name in names and evidence.left(evidence.target, [name]) < NEARLY:
            yield ColumnRole(name, "input", _GIVES)


def _worked_out(evidence: Evidence, columns: Sequence[str]) -> str | None:
    """A column such as V/(b d), with which the target is exact and its true causes are needless.

    An exact law needs all its inputs, or else has idle ones that tell nothing of the others.
    """
    if not 2 < len(columns) <= _MOST_TRIED:
        return None
    evidence = evidence.agreeing(columns)
    left, target, law = evidence.left, evidence.target, sorted(columns)
    if left(target, law) > EXACTLY:
        return None
    for name in sorted(columns):
        law = law if evidence.explains(name, law) else [other for other in law if other != name]
    # It carries the scatter of the tests. What gives the target alone is judged by that closeness.
    own = [n for n in law if left(target, {*columns} - {n}) > EXACTLY]
    own = [n for n in own if min(2 * left(n, columns), evidence.likeness(n, target)) > NEARLY]
    ratio, best = min(((left(n, columns) / left(n, law), n) for n in own), default=(1, ""))
    return best if ratio < PARTLY and is_clear(ratio, evidence.size) else None


def doubt_on_outcome(evidence: Evidence, name: str, others: Sequence[str]) -> Question | None:
    """For labels or a flag that are named as one, or that cut the target into bands."""
    y = pd.Series(evidence[evidence.target])
    bands = y.groupby(evidence.columns[name].label_codes()).agg(["min", "max"]).sort_values("min")
    gaps = bands["min"].to_numpy()[1:] - bands["max"].to_numpy()[:-1]
    # A cause may part the results as cleanly, but it leaves a gap that no other input explains.
    is_cut = gaps.min(initial=0) >= 0 and (
        gaps.max(initial=0) < NEARLY * y.std() or evidence.left(evidence.target, others) < MOSTLY
    )
    if not is_cut and not words.has(name, "outcome"):
        return None
    question = "explains the target, but may be an outcome. Is it known before the test?"
    return input_or_not(name, question, "it is known beforehand", "it is an outcome")


def _doubt_on_flag(evidence: Evidence, name: str, columns: Sequence[str]) -> Question | None:
    others = [other for other in columns if other != name]
    is_flag = evidence.levels(name) == 2 and evidence.explains(name, others)
    return doubt_on_outcome(evidence, name, others) if is_flag else None


def _result(name: str, why: str) -> ColumnRole:
    return ColumnRole(name, "result", f"{why}; {spell('include')} uses it")


def _judged(evidence: Evidence, name: str, hint: str, left: float, causes: list[str]) -> Judgement:
    """`left` is the share of the column's variance that does not follow from the `causes`."""
    target, others = evidence.target, [cause for cause in causes if cause != name]
    without, helps = evidence.left(target, others), evidence.explains(name, others)
    result = _result(name, f"{hint}, and follows from the inputs")
    doubtful = ColumnRole(name, "input", f"{MAY_BE_A_RESULT}, as it {hint}")
    text = f"{hint.replace('the target', repr(target))}, as a result would. Is it an input?"
    question = input_or_not(name, text, "it is known beforehand", "it is another result")
    # What follows all but exactly, such as a ratio, was worked out from the inputs.
    if hint == _CLOSE:
        if left > 0.5 or (left < EXACTLY and not _is_near(evidence, name)):
            return ColumnRole(name, "input", _GIVES)
        if helps or left < EXACTLY:
            return question
        return result if _is_near(evidence, name) else doubtful
    if hint in (_BEFORE, _DESIGN):
        if not NEARLY / 2 < left < PARTLY:
            return ColumnRole(name, "input")
        return doubtful if helps or left > 0.5 else result
    if (left < MOSTLY and without < MOSTLY) or (
        left < (PARTLY if hint == _AFTER else 0.5) and not helps
    ):
        return result
    # What is worked out from the target, such as its ratio to a prediction, gives it back.
    both, is_close = evidence.left(target, [*others, name]), _is_close(evidence, name)
    gives_it_back = without < MOSTLY and both < EXACTLY
    # The inputs add nothing to a second reading, but to an inlet's temperature they do.
    is_start = hint == _NAMED and is_clear(both / evidence.left(target, [name]), evidence.size)
    if helps and (left < PARTLY or gives_it_back or (is_close and not is_start)):
        return question
    return doubtful if hint == _AFTER else ColumnRole(name, "input", _GIVES * is_close)


def _hints(evidence: Evidence, columns: Sequence[str]) -> dict[str, str]:
    """The strongest ground on which each column is suspected."""
    target, place = evidence.target, evidence.table.positions
    before = [name for name in columns if place[name] < place[target]]
    factors = [name for name in columns if evidence.is_set(name)]
    measured = [name for name in columns if name not in factors and not _is_a_dose_or_size(name)]
    hints: dict[str, str] = {}
    # The factors of a design are crossed. Other columns with few values, such as sizes, are not.
    if len(factors) > 1 and all(evidence.left(name, factors) > PARTLY for name in factors):
        hints |= {name: _DESIGN for name in measured if evidence.left(name, factors) < MOSTLY}
    hints |= dict.fromkeys(_last_effects(evidence, before, measured), _BEFORE)
    hints |= {name: _CLOSE for name in columns if _is_close(evidence, name)}
    hints |= {name: _NAMED for name in columns if _is_named_alike(evidence, name)}
    # Labs write what they set on the left, and what they then measure on the right.
    are_free = (evidence.left(name, before) > PARTLY for name in before)
    is_most = 2 * len(before) >= len(columns)
    if is_most or (evidence.left(target, before) < PARTLY and all(are_free)):
        kinds = {words.rest(name) for name in before} - {""}  # As "Band 1" is of "Band 9".
        later = (name for name in columns if name not in (*before, *factors))
        hints |= {name: _AFTER for name in later if words.rest(name) not in kinds}
    return hints


def _last_effects(evidence: Evidence, before: list[str], measured: Sequence[str]) -> list[str]:
    """The last few columns before the target, if each follows from those on its left."""
    causes, effects = list(before), list[str]()
    while len(causes) > 2 and (name := causes.pop()) in measured:
        left = evidence.left(name, causes, curved=False)
        if _may_be_a_size(name) or left > (PARTLY if effects else 0.5):
            break
        # What goes most with a size is another size of the same thing.
        nearest = min(sorted(causes), key=partial(evidence.likeness, name))
        is_a_size = _may_be_a_size(nearest) and evidence.unit(nearest) == evidence.unit(name)
        if is_a_size or len(effects) == _MOST_BEFORE:
            return []
        effects.append(name)
    return effects


def _may_be_a_size(name: str) -> bool:
    is_symbol = len(words.rest(name)) <= _LONGEST_SYMBOL and words.plain(name).isascii()
    return is_symbol or words.has(name, "size", "generic")


def _is_a_dose_or_size(name: str) -> bool:
    return words.has(name, "addition", "binder", "bulk", "size")


def _left_as_effect(evidence: Evidence, name: str, causes: Sequence[str]) -> float:
    """The share that the causes leave of it, or 1 if it is plainly one more of their kind."""
    others, unit = [cause for cause in causes if cause != name], evidence.unit(name)
    is_like_target = _is_close(evidence, name) or _is_named_alike(evidence, name)
    if not others or evidence.left(name, others) > PARTLY:
        return 1.0
    left = evidence.by_specimen(name, others).left(name, others)
    if is_like_target:
        return left
    shares_a_unit = unit not in ("", evidence.unit(evidence.target)) and (
        [*map(evidence.unit, others)].count(unit) >= min(2, len(others) / 2)
    )
    has_a_twin = min(evidence.likeness(name, other) for other in others) < NEARLY
    # The sand that fills up a cubic metre only falls as the others rise.
    X = np.column_stack([evidence.terms(other)[0] for other in others])
    slopes = np.linalg.lstsq(X, evidence.terms(name)[0], rcond=EXACTLY)[0]
    fills_up = np.count_nonzero(slopes < -MOSTLY) > 1 and slopes.max() < -MOSTLY * slopes.min()
    fills_up &= any(words.has(other, "binder", "bulk", "addition") for other in others)
    return 1.0 if shares_a_unit or has_a_twin or fills_up else left


def _ratios(evidence: Evidence, name: str) -> tuple[float, float]:
    """The median of its ratio to the target, and the spread of that ratio."""
    with np.errstate(all="ignore"):
        ratios = evidence[name] / evidence[evidence.target]
    if not len(ratios := ratios[np.isfinite(ratios)]):
        return 0.0, np.inf
    low, middle, high = np.quantile(ratios, [0.25, 0.5, 0.75])
    return middle, high - low


def _is_close(evidence: Evidence, name: str) -> bool:
    """Whether it is in proportion to the target, or the target on another scale."""
    (middle, spread), left = _ratios(evidence, name), evidence.likeness(name, evidence.target)
    pairs = product(evidence.terms(name), evidence.terms(evidence.target))
    is_rescaled = 1 - max(np.mean(own * target) ** 2 for own, target in pairs) < EXACTLY
    return bool(is_rescaled or (left < MOSTLY and spread < _IN_PROPORTION * middle))


def _is_near(evidence: Evidence, name: str) -> bool:
    """Whether it has the target's unit and size, as an early or a second test has."""
    is_alike = same_unit(evidence.unit(name), evidence.unit(evidence.target))
    return is_alike and 0.5 < _ratios(evidence, name)[0] < 2


def _averaged(evidence: Evidence, names: Sequence[str]) -> list[str]:
    near = [name for name in names if _is_close(evidence, name) and _is_near(evidence, name)]
    gaps = np.reshape([evidence[n] - evidence[evidence.target] for n in near], (-1, evidence.size))
    if not 1 < len(near) < len(names) or not (gaps := gaps[:, ~np.isnan(gaps).any(axis=0)]).size:
        return []
    least = np.median(np.abs(gaps), axis=1).min()
    return near if np.median(np.abs(gaps.mean(axis=0))) < MOSTLY * least else []


def _stem(name: str) -> set[str]:
    """The words for its quantity."""
    senses: tuple[words.Sense, ...] = ("mean", "stage", "start", "derived", "predicted")
    return set(words.rest(name, *senses).split())


def _is_known_beforehand(evidence: Evidence, name: str) -> bool:
    """As a setting is, and what a specimen starts with."""
    return words.has(name, "start") or 0 in words.numbers_in(name) or evidence.is_set(name)


def _the_target_again(evidence: Evidence, name: str) -> str:
    """How it repeats the target, where its name says so and its values agree."""
    target, own = evidence.target, _stem(evidence.target)
    if np.array_equal(evidence[name], evidence[target], equal_nan=True):
        return "the same as the target"
    is_of_target = _stem(name) <= own | {"test", "exp", "measured", "ratio"}
    is_a_code = not _stem(name) and evidence.is_set(name)  # As "Model" may be.
    is_derived = words.has(name, "derived", "predicted") and is_of_target and not is_a_code
    parts = re.split(r"\s*/\s*", split_unit(name)[0])
    if is_derived or (parts[1:] and split_unit(target)[0] in parts):
        return "a prediction of the target, or worked out from it"
    if _stem(name) != own or words.has(name, "start", "generic") or 0 in words.numbers_in(name):
        return ""
    left, numbers = (
        evidence.likeness(name, target),
        words.numbers_in(name) ^ words.numbers_in(target),
    )
    if left < EXACTLY and words.plain(name) == words.plain(target):
        return "the target in another unit"
    if numbers and own <= {"y", "output", "response", "target"} and own:
        return "numbered like the target"
    is_again = any(words.has_a_time(n) or words.has(n, "mean", "derived") for n in (name, target))
    is_again |= are_curing_ages(numbers)
    return "the target at another time, or once more" if is_again and left < PARTLY else ""


def _is_named_alike(evidence: Evidence, name: str) -> bool:
    """As "Hardness 2" is beside "Hardness 1", and "Predicted Zn" beside any target."""
    target = evidence.target
    shared = "".join(_stem(name) & _stem(target))
    # A symbol with another subscript, as V_ACI is beside V_test, counts if their sizes agree.
    is_kin = bool(shared and _stem(name) - _stem(target)) and _is_near(evidence, name)
    is_kin |= len(shared) > _LONGEST_SYMBOL
    is_kin &= same_unit(evidence.unit(name), evidence.unit(target))
    is_kin &= not words.has(name, "generic") and not words.has(target, "later test")
    return (is_kin or words.has(name, "predicted")) and not _is_known_beforehand(evidence, name)


def _is_batch_test(name: str, *senses: words.Sense) -> bool:
    """A column headed only "28 day" is one too."""
    if not words.rest(name):
        return words.has_a_time(name)
    return words.is_only(name, "batch test", "qualifier", "mean", "stage", "start", *senses)


def _tests_of_one_batch(
    evidence: Evidence, names: Sequence[str], columns: Sequence[str]
) -> dict[str, str]:
    """Slump, flow and strength, in a table of mixes. A pump's flow is none, nor a beam's fc."""
    target = evidence.target
    if not _is_batch_test(target) or words.FORCE_UNIT.fullmatch(evidence.unit(target)):
        return {}
    tests = [name for name in names if _is_batch_test(name, "later test")]
    causes = [name for name in columns if name not in tests]
    is_mix = any(words.has(name, "binder") for name in causes) or any(
        "slump" in words.plain(name).split() for name in (*tests, target)
    )
    return {
        name: "measured along with the target"
        for name in tests
        if is_mix or evidence.left(name, causes) < 0.5
    }
