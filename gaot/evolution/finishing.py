"""Turns what the search found in float32 into printed formulas, checked in float64."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace

from gaot.evolution.encoding import encode, weighted_terms
from gaot.evolution.frame import Frame
from gaot.evolution.genes import CODES, NAMES
from gaot.evolution.operation_tree import OperationTree
from gaot.evolution.run import Outcome
from gaot_formulas import Formula, GaotError
from gaot_formulas.expression import Expr, Number, symbols_in
from gaot_formulas.intervals import obeys_trends
from gaot_formulas.refitting import loss_on, refit
from gaot_formulas.region import with_region
from gaot_formulas.rounding import round_formula
from gaot_formulas.simplifying import simplify


@dataclass(frozen=True)
class Finisher:
    """With `is_single_tree`, as in the paper, constants are shortened but not fitted."""

    frame: Frame
    outcome: Outcome
    operators: Collection[str]
    max_size: float
    rounding: bool
    is_single_tree: bool

    def chosen(self) -> Formula:
        for candidate in self.outcome.candidates:
            if formula := self._finished(candidate):
                return formula
        raise GaotError(
            "No formula was found that is finite and follows the declared trends over the whole "
            "range of the inputs. Check that the base formula or the units allow those trends."
        )

    def front(self, chosen: Formula) -> list[Formula]:
        """By size, `chosen` and the formulas that have less error than any smaller one."""
        least = loss_on(chosen, self.frame.data, self.frame.loss)
        scored = [(chosen.size, least, chosen)]
        for formula in filter(None, map(self._finished, self.outcome.candidates)):
            error = loss_on(formula, self.frame.data, self.frame.loss)
            if formula.size > chosen.size or (formula.size < chosen.size and error > least):
                scored.append((formula.size, error, formula))
        front, least = [], math.inf
        for _, error, formula in sorted(scored, key=lambda entry: entry[:2]):
            if error < least:
                front.append(with_region(formula, self.frame.data.X))
                least = error
        return front

    def trees(self, formula: Formula) -> list[tuple[float, OperationTree]] | None:
        """The weight and genes of each term; None if one does not fit in five layers."""
        evolved = self.frame.evolved_part(formula)
        terms = [(1.0, evolved)]
        if not self.is_single_tree:
            terms = [term for term in weighted_terms(evolved) if symbols_in(term[1])]
        trees = [(w, tree) for w, term in terms if (tree := encode(term, self.frame.symbols))]
        return trees if len(trees) == len(terms) else None

    def _finished(self, evolved: Expr) -> Formula | None:
        formula = self.frame.formula(evolved)
        # Refitting keeps what it can prove, so over wider ranges it keeps the search's margin.
        widened = replace(formula, inputs=self.frame.widened_inputs)
        formula = self._simplified(widened if obeys_trends(widened) else formula)
        data, guide = self.frame.data, self.outcome.guide
        fixed = [step.symbol for step in self.frame.steps]
        if guide or not (self.rounding or self.is_single_tree):
            formula = refit(formula, guide or data, self.frame.loss, keep_steps=fixed)
        if self.rounding:
            as_found = guide is not None or self.is_single_tree
            rounded = round_formula(
                formula, data, self.frame.loss, regularised=as_found, keep_steps=fixed
            )
            formula = self._simplified(rounded)
        formula = replace(formula, inputs=data.inputs)
        if isinstance(formula.result, Number):
            value = float(formula.predict(data.X[:1])[0])
            formula = replace(formula, result=Number(value), floor=None, ceiling=None)
        is_sound = formula.size <= self.max_size and obeys_trends(formula)
        return formula if is_sound and self.trees(formula) is not None else None

    def _simplified(self, formula: Formula) -> Formula:
        """Simplified, unless that takes a sixth layer or an operator that was ruled out."""
        simple = simplify(formula)
        if simple == formula:
            return formula
        before, after = self.trees(formula), self.trees(simple)
        allowed = {CODES[name] for name in self.operators} | _operator_codes(before or [])
        return simple if after is not None and _operator_codes(after) <= allowed else formula


def _operator_codes(trees: list[tuple[float, OperationTree]]) -> set[int]:
    return {code for _, tree in trees for code in tree.genes if code in NAMES}
