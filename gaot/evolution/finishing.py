"""Turns what the search found in float32 into printed formulas, checked in float64."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from gaot.evolution.encoding import encode, weighted_terms
from gaot.evolution.frame import Frame
from gaot.evolution.genes import CODES, NAMES
from gaot.evolution.grammar import Grammar
from gaot.evolution.operation_tree import OperationTree
from gaot.evolution.run import Outcome
from gaot.evolution.steps import Named, with_named_steps
from gaot_formulas import Formula, GaotError
from gaot_formulas.expression import Expr, Number, node_count, symbols_in, walk
from gaot_formulas.intervals import obeys_trends
from gaot_formulas.learning.losses import loss_value
from gaot_formulas.learning.training import TrainingData
from gaot_formulas.refitting import loss_on, refit
from gaot_formulas.region import with_region
from gaot_formulas.rounding import round_formula
from gaot_formulas.simplifying import simplify

# Among nearly exact laws: the relative squared error that is as good as none, and what a node adds
# to the log of it.
_EXACT, _RIVAL_NODE_COST = 1e-22, 0.15
# The front has a formula for about each such ratio of sizes.
SIZE_STEP = 1.12


class Finished(NamedTuple):
    """`terms` are the weight and genes of each tree, whose codes from 8 stand for `symbols`."""

    formula: Formula
    terms: list[tuple[float, OperationTree]]
    symbols: list[str]


@dataclass(frozen=True)
class Finisher:
    """In the paper's mode there is a single tree, whose constants are shortened but not fitted.

    `max_size` limits the whole formula, and `room` its evolved part.
    """

    frame: Frame
    outcome: Outcome
    grammar: Grammar
    max_size: float
    room: float
    rounding: bool

    def chosen(self) -> Finished:
        chosen = self._favourite()
        # A few huge values can leave the loss with nothing better than a constant.
        for law in () if chosen.formula.used_inputs else self.outcome.rough_laws:
            finished = self._finished(law, self.outcome.balanced, "squared")
            if finished and finished.formula.used_inputs:
                return finished
        return chosen

    def _favourite(self) -> Finished:
        if laws := list(self._rivals()):
            return min(laws, key=lambda entry: entry[0])[1]
        for candidate in self.outcome.candidates:
            if finished := self._finished(candidate):
                return finished
        raise GaotError(
            "No formula was found that is finite and follows the declared trends over the whole "
            "range of the inputs. Check that the base formula or the units allow those trends."
        )

    def front(self, chosen: Formula, size_step: float = SIZE_STEP) -> list[Formula]:
        """By size, `chosen` and the formulas that have less error than any smaller one."""
        least = loss_on(chosen, self.frame.data, self.frame.loss)
        scored = [(chosen.size, least, chosen)]
        for formula in self._one_of_each_size(size_step):
            error = loss_on(formula, self.frame.data, self.frame.loss)
            if formula.size > chosen.size or (formula.size < chosen.size and error > least):
                scored.append((formula.size, error, formula))
        front, least = [], math.inf
        for _, error, formula in sorted(scored, key=lambda entry: entry[:2]):
            if error < least:
                front.append(with_region(formula, self.frame.data.X))
                least = error
        return front

    def _one_of_each_size(self, size_step: float) -> Iterator[Formula]:
        filled = set()
        for candidate in self.outcome.candidates:
            place = round(math.log(node_count(candidate), size_step))
            if place not in filled and (finished := self._finished(candidate)):
                filled.add(place)
                yield finished.formula

    def _rivals(self) -> Iterator[tuple[float, Finished]]:
        balanced = self.outcome.balanced
        rows, loss = (balanced, "squared") if balanced else (self.frame.data, self.frame.loss)
        for rival in self.outcome.rivals:
            if finished := self._finished(rival, rows, loss):
                floor = _EXACT * loss_value(loss, rows.y, 0 * rows.y, rows.weights) + 1e-300
                error = math.log(loss_on(finished.formula, rows, loss) + floor)
                yield error + _RIVAL_NODE_COST * finished.formula.size, finished

    def _finished(
        self, evolved: Expr, rows: TrainingData | None = None, loss: str | None = None
    ) -> Finished | None:
        if not all(math.isfinite(n.value) for n in walk(evolved) if isinstance(n, Number)):
            return None
        frame, guide = self.frame, None if rows else self.outcome.guide
        rows, loss = rows or frame.data, loss or frame.loss
        formula = replace(frame.formula(evolved), inputs=frame.gapped_inputs)
        # Refitting keeps what it can prove, so over wider ranges it keeps the search's margin.
        widened = replace(formula, inputs=frame.widened_inputs)
        formula = widened if obeys_trends(widened) else formula
        fixed, accepts = [step.symbol for step in frame.steps], self._acceptance(formula)
        if guide or not self.rounding:
            formula = simplify(formula, keep_steps=fixed, may_widen=True, accepts=accepts)
        if guide or not (self.rounding or frame.is_paper):
            formula = refit(formula, guide or rows, loss, keep_steps=fixed)
        if self.rounding:
            as_found = guide is not None or frame.is_paper
            formula = round_formula(
                formula, rows, loss, regularised=as_found, keep_steps=fixed, accepts=accepts
            )
        if isinstance(formula.result, Number):
            value = float(formula.predict(rows.X[:1])[0])
            formula = replace(formula, result=Number(value), floor=None, ceiling=None)
        finished = self._encoded(formula)
        if finished is None or finished.formula.size > self.max_size:
            return None
        proved = frame.with_needed_gaps(finished.formula)
        return finished._replace(formula=proved) if proved else None

    def _encoded(self, formula: Formula) -> Finished | None:
        """With its steps named; None if a term does not fit in five layers."""
        frame, genes = self.frame, self.grammar.genes
        named = Named([], frame.evolved_part(formula))
        terms = [(1.0, named.result)]
        if not frame.is_paper:
            taken = [*frame.symbols, frame.data.output.symbol]
            named = with_named_steps(named.result, taken, "tanh" in genes)
            terms = [term for term in weighted_terms(named.result) if symbols_in(term[1])]
        symbols = [*frame.symbols, *(step.symbol for step in named.steps)]
        trees = [(w, tree) for w, term in terms if (tree := encode(term, symbols, "exp" in genes))]
        if len(trees) < len(terms):
            return None
        return Finished(frame.with_evolved_part(formula, named), trees, symbols)

    def _acceptance(self, found: Formula) -> Callable[[Formula], bool]:
        """Whether another form keeps to the size, the five layers and the operators on offer."""
        allowed = {CODES[name] for name in self.grammar.genes}
        allowed |= _operator_codes(self._encoded(found))
        room = max(self.room, node_count(self.frame.evolved_part(found)))

        def accepts(other: Formula) -> bool:
            is_short = other.size <= max(self.max_size, found.size)
            if not (is_short and node_count(self.frame.evolved_part(other)) <= room):
                return False
            finished = self._encoded(other)
            return finished is not None and _operator_codes(finished) <= allowed

        return accepts


def _operator_codes(finished: Finished | None) -> set[int]:
    terms = finished.terms if finished else []
    return {code for _, tree in terms for code in tree.genes if code in NAMES}
