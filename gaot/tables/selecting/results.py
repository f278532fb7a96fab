"""Columns that are known only once the test is done, and so are no inputs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np
import pandas as pd

from gaot.tables import words
from gaot.tables.reading.table import Table
from gaot.tables.selecting.evidence import (
    chance,
    explains,
    likeness,
    makes_up_a_total,
    nearest,
    sample,
    unexplained,
)
from gaot_formulas.arrays import Floats
from gaot_formulas.errors import Answer, Question
from gaot_formulas.learning.grouping import are_curing_ages
from gaot_formulas.names.unit_names import same_unit

_SERIES = re.compile(r"(y|output|response|target) ?\d*")
_MOST_EFFECTS = 3
_SYMBOL = re.compile(r"\w|[a-z]{1,2} ?\d+")
_NUMBER = re.compile(r"\d+")
# Numbered columns with such names are different quantities, and no repeats of one.
_NO_QUANTITY = re.compile(r"col|var|feat|input|attr|param|factor|sensor|chan|field|unnamed")


def other_results(
    table: Table, target: str, names: Sequence[str], given: Sequence[str]
) -> list[str]:
    """Those of `names` that the test gave along with the target. `given` are inputs in any case."""
    test = _Test(table, target, sorted([*given, *names], key=table.positions.__getitem__))
    found = [name for name in names if test.is_the_target_again(name)]
    found += [name for name in test.averaged() if name in names and name not in found]
    named = [name for name in names if name not in found and test.is_named_alike(name)]
    causes = [name for name in test.columns if name not in found and name not in named]
    found += [name for name in named if test.bears_out(name, causes)]
    causes = [name for name in test.columns if name not in found and test.is_before(name)]
    later = [name for name in names if name not in found and not test.is_before(name)]
    # Labs write what they set on the left, and what they then measure on the right.
    if causes and len(causes) >= len(later):
        for name in reversed(later):
            is_among_results = any(table.positions[each] > table.positions[name] for each in found)
            if test.is_an_effect(name, causes, is_among_results):
                found.append(name)
    if len(causes) > 2 and causes[-1] in names and test.is_a_twin(causes[-1], causes[:-1]):
        found.append(causes.pop())
    # Where results stand before the target, more may stand before those, in units of their own.
    while any(map(test.is_before, found)) and (last := test.last_in_one_unit(causes)):
        rest = causes[: -len(last)]
        if not all(name in names and test.is_an_effect(name, rest, True) for name in last):
            break
        causes, found = rest, [*found, *last]
    last = test.last_effects(causes, 0.8 if any(map(test.is_before, found)) else 0.35)
    if last and set(last) <= set(names) and test.are_idle(last, causes[: -len(last)]):
        found += last
    return found


@dataclass(frozen=True)
class _Test:
    """The target, and the columns that may be its inputs, in the table's order."""

    table: Table
    target: str
    columns: Sequence[str]

    def numbers(self, name: str) -> Floats:
        return self.table.columns[name].numbers

    def unit(self, name: str) -> str:
        return self.table.columns[name].unit

    def is_before(self, name: str) -> bool:
        return self.table.positions[name] < self.table.positions[self.target]

    def likeness(self, name: str) -> float:
        return likeness(self.numbers(name), self.numbers(self.target))

    def last_in_one_unit(self, causes: Sequence[str]) -> Sequence[str]:
        """The last few columns, if they share a unit that no other has."""
        units = [*map(self.unit, causes)]
        start = units.index(units[-1]) if units and units[-1] else 0
        is_apart = start > len(causes) / 2 and len(set(units[start:])) == 1
        return causes[start:] if is_apart else []

    def last_effects(self, causes: Sequence[str], most_left: float) -> Sequence[str]:
        """The last few columns, if they follow from those before as measurements would.

        `most_left` is the share of the last one's variance that may remain. Where many columns
        follow from each other, they are sizes of one thing, and none is a result.
        """
        count = len(causes)
        while count > 2 and self._looks_measured(causes[count - 1], causes[: count - 1], most_left):
            count, most_left = count - 1, 0.8
            if len(causes) - count > min(_MOST_EFFECTS, count - 1):
                return []
        return causes[count:]

    def _looks_measured(self, name: str, causes: Sequence[str], most_left: float) -> bool:
        text = words.plain(name)
        if words.ADDITION.search(text) or _NO_QUANTITY.match(text) or _SYMBOL.fullmatch(text):
            return False
        # What follows all but exactly, such as a ratio, was worked out from the inputs.
        if not 0.015 < self._left_as_effect(name, causes) < most_left:
            return False
        return not makes_up_a_total(self.numbers(name), [*map(self.numbers, causes[-20:])])

    def shares_a_unit(self, name: str, causes: Sequence[str]) -> bool:
        return bool(self.unit(name)) and self.unit(name) in map(self.unit, causes)

    def doubtful_effects(self) -> Sequence[str]:
        """The last columns, if they may be measured, or worked out from the target."""
        last = self.last_effects(self.columns, 0.8)
        if last and self.shares_a_unit(last[-1], self.columns[: -len(last)]):
            inputs = [*map(self.numbers, self.columns)]
            return last if unexplained(self.numbers(self.target), inputs) < 0.002 else []
        return last

    def are_idle(self, names: Sequence[str], causes: Sequence[str]) -> bool:
        """Whether they are of another kind than the causes, and add nothing to them."""
        return not any(
            self.shares_a_unit(name, causes)
            or any(likeness(self.numbers(name), self.numbers(c)) > 0.95 for c in causes[-20:])
            or self._helps(name, causes, below=0.85)
            for name in names
        )

    def averaged(self) -> Sequence[str]:
        """The columns beside the target of which it is the mean, as of three readings."""
        before = [name for name in self.columns if self.is_before(name)]
        for side in (before[::-1], self.columns[len(before) :]):
            near = [*takewhile(lambda n: self._is_near(n) and self.likeness(n) > 0.8, side)]
            if 1 < len(near) < len(self.columns):
                gaps = np.array([self.numbers(n) - self.numbers(self.target) for n in near])
                gaps = gaps[:, sample(gaps.sum(axis=0))]
                least = np.median(np.abs(gaps), axis=1).min() if gaps.size else 0
                if least and np.median(np.abs(gaps.mean(axis=0))) < 0.25 * least:
                    return near
        return []

    def is_the_target_again(self, name: str) -> bool:
        """At another age, as a repeat, in another unit or as its logarithm."""
        text, own = words.plain(name), words.plain(self.target)
        if text == own:
            is_another_unit = not same_unit(self.unit(name), self.unit(self.target))
            is_word = (
                len(text) > 2 or name.rpartition(" #")[0] == self.target.rpartition(" #")[0] != ""
            )
            return is_word and self.likeness(name) > (0.999 if is_another_unit else 0.8)
        if words.DERIVED.fullmatch(words.beside(text, self.target)):
            return True
        if all(series := [_SERIES.fullmatch(each) for each in (text, own)]):
            return len({match[1] for match in series if match}) == 1
        if not same_unit(self.unit(name), self.unit(self.target)):
            return False
        numbers = {float(n) for n in {*_NUMBER.findall(text)} ^ {*_NUMBER.findall(own)}}
        stems = {_NUMBER.sub("", words.SUMMARY.sub("", each)).strip(" .-") for each in (text, own)}
        is_timed = any(words.AT_A_TIME.search(each) for each in (text, own))
        if 0 in numbers or _NO_QUANTITY.match(text) or "initial" in text:
            return False  # What a specimen starts with is known beforehand.
        if is_timed and words.quantity(name) == words.quantity(self.target):
            return self.likeness(name) > 0.3
        if len(stems) > 1:
            return False
        if are_curing_ages(numbers) and stems != {"x"}:
            return self.likeness(name) > 0.5
        is_repeat = len(stems.pop()) > 3 or any(map(words.SUMMARY.search, (text, own)))
        return is_repeat and max(numbers, default=1) < 10 and self._is_near(name)

    def _is_near(self, name: str) -> bool:
        """Whether it differs from the target by no more than a second reading would."""
        rows = sample(self.numbers(name) + self.numbers(self.target))
        values, y = self.numbers(name)[rows], self.numbers(self.target)[rows]
        return len(rows) > 2 and bool(np.median(np.abs(values - y)) < 0.5 * y.std())

    def is_a_twin(self, name: str, causes: Sequence[str]) -> bool:
        """Whether it keeps near the target and follows from the causes, as early results do."""
        rows = sample(self.numbers(name) + self.numbers(self.target))
        values, y = self.numbers(name)[rows], self.numbers(self.target)[rows]
        if self.unit(name) != self.unit(self.target) or len(rows) < 10 or y.min() <= 0:
            return False
        low, middle, high = np.quantile(values / y, [0.25, 0.5, 0.75])
        if not 0.3 < middle < 3 or high - low > 0.15 * middle or self.likeness(name) < 0.9:
            return False
        # What follows exactly is worked out from the inputs, and not measured.
        if not 1e-5 < self._left_by(name, causes) < 0.25:
            return False
        if self._helps(name, causes):
            raise self._question(name, "goes closely with")
        return True

    def _helps(self, name: str, causes: Sequence[str], below: float = 0.7) -> bool:
        inputs = [*map(self.numbers, nearest(name, [*causes, name]))]
        return explains(self.numbers(name), self.numbers(self.target), inputs, below)

    def _question(self, name: str, relation: str) -> Question:
        return Question(
            f"{name!r} {relation} {self.target!r}, and follows in part from the other inputs, as "
            "a result would. Is it known before the test?",
            name,
            [
                Answer("it is known beforehand", "include", [name]),
                Answer("it is another result", "ignore", [name]),
            ],
        )

    def is_named_alike(self, name: str) -> bool:
        """Whether both are named as tests of one batch of concrete."""
        if words.FORCE_UNIT.fullmatch(self.unit(self.target)):
            return False  # The strength of a member depends on that of its concrete.
        is_later = words.LATER_TEST.fullmatch(words.quantity(name))
        return _is_concrete_test(self.target) and bool(is_later or _is_concrete_test(name))

    def bears_out(self, name: str, causes: Sequence[str]) -> bool:
        """Whether more than its name says that it is a result: a pump's flow is none."""
        return (
            not self.is_before(name)
            or any(words.BINDER.search(words.plain(cause)) for cause in causes)
            or any(words.SLUMP.fullmatch(words.quantity(each)) for each in (name, self.target))
            or self._left_by(name, causes) < 0.5
        )

    def _left_by(self, name: str, causes: Sequence[str]) -> float:
        near = nearest(name, [*causes, name])
        return unexplained(self.numbers(name), [*map(self.numbers, near)])

    def _left_as_effect(self, name: str, causes: Sequence[str]) -> float:
        """The share that the causes leave of it, or 1 if it is plainly a setting."""
        values, unit = self.numbers(name), self.unit(name)
        rows = sample(values)
        levels = len(pd.unique(values[rows]))
        if levels <= min(8, len(rows) / 3) or levels <= min(24, len(rows) / 15):
            return 1.0
        is_like_target = bool(unit) and unit == self.unit(self.target)
        if unit and not is_like_target and 2 * [*map(self.unit, causes)].count(unit) > len(causes):
            return 1.0  # One more ingredient follows from the others too.
        left = self._left_by(name, causes)
        return left if left <= chance(len(rows)) else 1.0

    def is_an_effect(self, name: str, causes: Sequence[str], is_among_results: bool) -> bool:
        """Whether it follows from the causes, as a result does and a setting does not."""
        if (left := self._left_as_effect(name, causes)) > 0.8:
            return False
        if left < 0.25 or is_among_results:
            return True
        # Settings go together too, in a table that was not designed.
        if self._helps(name, causes):
            raise self._question(name, "stands after")
        return False


def _is_concrete_test(name: str) -> bool:
    """A column headed only "28 day" is one too."""
    text = words.quantity(name)
    return bool(
        words.CONCRETE_TEST.fullmatch(text) if text else words.AT_A_TIME.search(words.plain(name))
    )


def doubtful_inputs(table: Table, inputs: Sequence[str], target: str) -> list[str]:
    """Inputs that stand where results do, though their values do not show them to be results."""
    place = table.positions
    before = [name for name in inputs if place[name] < place[target]]
    after = [name for name in inputs if place[name] > place[target]]
    doubtful = after
    if len(before) < len(after):
        doubtful = [name for name in after if before and words.OUTPUT.search(words.quantity(name))]
    effects = _Test(table, target, before).doubtful_effects()
    doubtful = [*effects, *doubtful]
    if effects or words.FORCE_UNIT.fullmatch(table.columns[target].unit):
        return doubtful
    for name in reversed(before):
        if not words.OUTPUT.search(words.quantity(name)) or words.plain(name) == "y":
            break
        doubtful = [name, *doubtful]
    return doubtful
