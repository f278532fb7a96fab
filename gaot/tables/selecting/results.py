"""Columns that are known only once the test is done: other results, and uncertainties."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gaot.tables.reading.table import Table
from gaot.tables.selecting import words
from gaot.tables.selecting.evidence import chance, explains, likeness, sample, unexplained
from gaot_formulas.arrays import Floats
from gaot_formulas.errors import Answer, Question
from gaot_formulas.learning.grouping import are_curing_ages
from gaot_formulas.names.unit_names import same_unit

_SERIES = re.compile(r"(y|output|response|target) ?\d*")
_NUMBER = re.compile(r"\d+")
# Numbered columns with such names are different quantities, and no repeats of one.
_NO_QUANTITY = re.compile(r"col|var|feat|input|attr|param|factor|sensor|chan|field|unnamed")


def uncertainties(table: Table, target: str, names: Sequence[str]) -> dict[str, str]:
    """The column whose uncertainty each one is, for those of `names` that are one."""
    found = {}
    for name in names:
        text, values = words.plain(name), table.columns[name].numbers
        after = table.positions[name] - table.positions[target]
        owners = [target, *names] if words.SCATTER.search(text) else [target]
        for owner in (owner for owner in owners if owner != name):
            rest = _beside(text, owner)
            is_bare = owner == target and after > 0
            is_named = words.SCATTER.fullmatch(rest or (text if is_bare else "")) or (
                is_bare and words.SHORT_SCATTER.fullmatch(rest or (text if after == 1 else ""))
            )
            if is_named and _could_be_scatter(
                values, table.columns[owner].numbers, table.columns[name].unit
            ):
                found[name] = owner
                break
    return found


def _beside(text: str, owner: str) -> str:
    """What a name has before or after another's name: "err" of "yerr"."""
    for stem in filter(None, (words.plain(owner), words.quantity(owner))):
        bare = text.rstrip(")")
        if bare != stem and (bare.startswith(stem) or bare.endswith(stem)):
            rest = bare.removeprefix(stem) if bare.startswith(stem) else bare.removesuffix(stem)
            return re.sub(r" (?:of|in|on|de)$", "", rest.strip(" ,(")).strip()
    return ""


def _could_be_scatter(values: Floats, of: Floats, unit: str) -> bool:
    rows = sample(values + of)
    if not len(rows) or values[rows].min() < 0:
        return False
    size = max(np.median(np.abs(of[rows])), np.ptp(of[rows]))
    return bool(np.median(values[rows]) < (100 if unit == "%" else 0.5 * size))


def other_results(
    table: Table, target: str, names: Sequence[str], given: Sequence[str]
) -> list[str]:
    """Those of `names` that the test gave along with the target. `given` are inputs in any case."""
    test = _Test(table, target, sorted([*given, *names], key=table.positions.__getitem__))
    found = [name for name in names if test.is_the_target_again(name)]
    named = [name for name in names if name not in found and test.is_named_alike(name)]
    causes = [name for name in test.columns if name not in found and name not in named]
    found += [name for name in named if test.bears_out(name, causes)]
    causes = [name for name in test.columns if name not in found and test.is_before(name)]
    later = [name for name in names if name not in found and not test.is_before(name)]
    # Labs write what they set on the left, and what they then measure on the right.
    if causes and len(causes) >= len(later):
        found += [name for name in later if test.is_an_effect(name, causes, may_ask=True)]
    if any(map(test.is_before, found)):
        while len(causes) > 2 and causes[-1] in names and test.has_its_own_unit(causes[-1], causes):
            if not test.is_an_effect(causes[-1], causes[:-1]):
                break
            found.append(causes.pop())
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

    def has_its_own_unit(self, name: str, causes: Sequence[str]) -> bool:
        return bool(self.unit(name)) and [*map(self.unit, causes)].count(self.unit(name)) == 1

    def is_the_target_again(self, name: str) -> bool:
        """At another age, as a repeat, in another unit or as its logarithm."""
        text, own = words.plain(name), words.plain(self.target)
        if text == own:
            is_another_unit = not same_unit(self.unit(name), self.unit(self.target))
            is_word = (
                len(text) > 2 or name.rpartition(" #")[0] == self.target.rpartition(" #")[0] != ""
            )
            return is_word and self.likeness(name) > (0.999 if is_another_unit else 0.8)
        if words.DERIVED.fullmatch(_beside(text, self.target)):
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
        return unexplained(self.numbers(name), [*map(self.numbers, causes)])

    def is_an_effect(self, name: str, causes: Sequence[str], may_ask: bool = False) -> bool:
        """Whether it follows from the causes, as a result does and a setting does not."""
        values, unit = self.numbers(name), self.unit(name)
        rows = sample(values)
        if len(pd.unique(values[rows])) <= min(8, len(rows) / 3):
            return False
        is_like_target = bool(unit) and unit == self.unit(self.target)
        if unit and not is_like_target and 2 * [*map(self.unit, causes)].count(unit) > len(causes):
            return False  # One more ingredient follows from the others too.
        left, by_chance = self._left_by(name, causes), chance(len(rows))
        if left < min(0.6, by_chance):
            return True
        y, inputs = self.numbers(self.target), [*map(self.numbers, causes)]
        if may_ask and left < min(0.85, by_chance) and explains(values, y, inputs, below=0.5):
            raise Question(
                f"{name!r} stands after {self.target!r}, goes with it, and follows in part from "
                "the other inputs. Is it known before the test?",
                name,
                [
                    Answer("it is known beforehand", "include", [name]),
                    Answer("it is another result", "ignore", [name]),
                ],
            )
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
    if words.FORCE_UNIT.fullmatch(table.columns[target].unit):
        return doubtful
    for name in reversed(before):
        if not words.OUTPUT.search(words.quantity(name)) or words.plain(name) == "y":
            break
        doubtful = [name, *doubtful]
    return doubtful
