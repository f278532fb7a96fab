"""Turns what the search found in float32 into printed formulas, checked in float64."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from gaot.evolution.encoding import encode, weighted_terms
from gaot.evolution.frame import Frame
from gaot.evolution.genes import CODES, NAMES
from gaot.evolution.grammar import Grammar
from gaot.evolution.operation_tree import OperationTree
from gaot.evolution.run import Outcome
from gaot.evolution.steps import Named, with_named_steps, with_upright_bends
from gaot_formulas import Formula, GaotError, Step
from gaot_formulas.expression import Expr, Number, add, mul, node_count, power, symbols_in, walk
from gaot_formulas.intervals import obeys_trends
from gaot_formulas.learning.losses import loss_value
from gaot_formulas.learning.training import TrainingData
from gaot_formulas.refitting import loss_on, refit
from gaot_formulas.region import with_region
from gaot_formulas.rounding import round_formula
from gaot_formulas.shapes import operands
from gaot_formulas.simplifying import simplify
from gaot_formulas.tape import constant_count

# Among nearly exact laws: the relative squared error that is as good as none, and what a node adds
# to the log of it.
_EXACT, _RIVAL_NODE_COST = 1e-22, 0.15
# What the constant term of a formula up to this size must gain, in twice the log-likelihood; three
# times as much if it takes the result to 0.
_LAW_SIZE, _CONSTANT_TERM_CHARGE = 24, 8.0
# What a formula that is 0 in one of so many corners must gain over the next few that are not.
_CORNERS, _VANISHING_CHARGE, _MOST_RIVALS = 64, 45.0, 6
# The front has a formula for about each such ratio of sizes.
SIZE_STEP = 1.12

# The weight and the genes of each tree.
Terms = list[tuple[float, OperationTree]]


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

    def chosen(self) -> Formula:
        chosen = self._favourite()
        # A few huge values can leave the loss with nothing better than a constant.
        for law in () if chosen.used_inputs else self.outcome.rough_laws:
            finished = self._finished(law, self.outcome.balanced, "squared")
            if finished and finished.used_inputs:
                return finished
        return chosen

    def _favourite(self) -> Formula:
        if laws := list(self._rivals()):
            return min(laws, key=lambda entry: entry[0])[1]
        finished = filter(None, map(self._finished, self.outcome.candidates))
        if first := next(finished, None):
            return self._in_place_of(first, finished) if self._vanishes(first) else first
        raise GaotError(
            "No formula was found that is finite and follows the declared trends over the whole "
            "range of the inputs. Check that the base formula or the units allow those trends."
        )

    def _vanishes(self, formula: Formula) -> bool:
        """Whether a result with errors in proportion is 0 in a corner of the ranges."""
        X = self.frame.data.X
        if self.frame.loss != "log" or self.outcome.balanced is None:
            return False
        is_low = np.random.default_rng(0).random((_CORNERS, X.shape[1])) < 0.5
        return bool((formula.predict(np.where(is_low, X.min(axis=0), X.max(axis=0))) <= 0).any())

    def _in_place_of(self, vanishing: Formula, others: Iterator[Formula]) -> Formula:
        data, loss = self.frame.data, self.frame.loss
        allowed = math.exp(_VANISHING_CHARGE / len(data.y)) * loss_on(vanishing, data, loss)
        rivals = (f for f in islice(others, _MOST_RIVALS) if loss_on(f, data, loss) <= allowed)
        return next((f for f in rivals if not self._vanishes(f)), vanishing)

    def front(self, chosen: Formula, size_step: float = SIZE_STEP) -> list[Formula]:
        """By size, `chosen` and the formulas that have less error than any smaller one."""
        least = loss_on(chosen, self.frame.data, self.frame.loss)
        scored = [(chosen.size, least, chosen)]
        for formula in _one_of_each_size(self.outcome, self._finished, size_step):
            error = loss_on(formula, self.frame.data, self.frame.loss)
            if formula.size > chosen.size or (formula.size < chosen.size and error > least):
                scored.append((formula.size, error, formula))
        front, least = [], math.inf
        for _, error, formula in sorted(scored, key=lambda entry: entry[:2]):
            if error < least:
                front.append(with_region(formula, self.frame.data.X))
                least = error
        return front

    def rough_front(self) -> list[Formula]:
        """As the search left them, the favourite first, and held within any limits."""
        floor, ceiling = self.frame.data.limits or (None, None)

        def as_found(evolved: Expr) -> Formula | None:
            if not _has_finite_numbers(evolved):
                return None
            formula = self.frame.formula(evolved)
            if self.outcome.balanced and len(weighted_terms(evolved)) == 2:
                # Over decades, an idle constant would swamp the smallest of the rows left out.
                formula = self._without_idle_constant(formula, self.frame.data, self.frame.loss)
            if formula.floor is None and floor is not None:
                formula = replace(formula, floor=floor)
            if formula.ceiling is None and ceiling is not None:
                formula = replace(formula, ceiling=ceiling)
            return formula if formula.used_inputs else self.frame.formula(evolved)

        return list(_one_of_each_size(self.outcome, as_found, SIZE_STEP))

    def genes_of(self, formula: Formula) -> tuple[Terms, list[str]]:
        """A finished formula's trees, and the symbols that their codes from 8 stand for."""
        own = [step for step in formula.steps if step.symbol not in self.frame.symbols]
        named = Named(own[:-1] if self.frame.base else own, self.frame.evolved_part(formula))
        return self._trees(named) or [], self._symbols(named.steps)

    def _rivals(self) -> Iterator[tuple[float, Formula]]:
        balanced = self.outcome.balanced
        rows, loss = (balanced, "squared") if balanced else (self.frame.data, self.frame.loss)
        for rival in self.outcome.rivals:
            if finished := self._finished(rival, rows, loss):
                floor = _EXACT * loss_value(loss, rows.y, 0 * rows.y, rows.weights) + 1e-300
                error = math.log(loss_on(finished, rows, loss) + floor)
                yield error + _RIVAL_NODE_COST * finished.size, finished

    def _finished(
        self, evolved: Expr, rows: TrainingData | None = None, loss: str | None = None
    ) -> Formula | None:
        if not _has_finite_numbers(evolved):
            return None
        frame, guide = self.frame, None if rows else self.outcome.guide
        rows, loss = rows or frame.data, loss or frame.loss
        evolved = evolved if frame.is_paper else with_upright_bends(evolved)
        formula = replace(frame.formula(evolved), inputs=frame.gapped_inputs)
        # Refitting keeps what it can prove, so over wider ranges it keeps the search's margin.
        widened = replace(formula, inputs=frame.widened_inputs)
        formula = widened if obeys_trends(widened) else formula
        if not guide or self._vanishes(formula):
            formula = self._without_idle_constant(formula, rows, loss)
        bound_nodes = max(frame.data.bounded(formula, frame.loss).size - formula.size, 0)
        if bound_nodes and formula.size + bound_nodes > self.max_size + 1:
            return None
        fixed = [step.symbol for step in frame.steps]
        accepts = self._acceptance(formula, self.max_size - bound_nodes)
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
        named = self._named(formula)
        formula = frame.with_evolved_part(formula, named)
        sound = frame.with_needed_gaps(formula) if self._trees(named) is not None else None
        bounded = sound and frame.data.bounded(sound, frame.loss)
        return bounded if bounded and bounded.size <= self.max_size else None

    def _without_idle_constant(self, formula: Formula, rows: TrainingData, loss: str) -> Formula:
        """The search gives every sum a constant term, which would spoil a law near zero."""
        terms = [term for term in operands(formula.result, "add") if not isinstance(term, Number)]
        is_law = formula.size <= _LAW_SIZE and not (self.frame.is_paper or self.frame.base)
        if not (is_law and terms) or add(*terms) == formula.result:
            return formula
        fixed = [step.symbol for step in self.frame.steps]
        whole = refit(formula, rows, loss, steps=6, keep_steps=fixed)
        spare_rows = max(len(rows.y) - constant_count(whole), 1)
        charge = _CONSTANT_TERM_CHARGE * (3 if self._vanishes(whole) else 1)
        allowed = math.exp(charge / spare_rows) * loss_on(whole, rows, loss)
        # The constant may only be making up for an exponent that is too simple.
        for result in dict.fromkeys([add(*terms), add(*map(_with_free_exponents, terms))]):
            bare = refit(replace(formula, result=result), rows, loss, steps=6, keep_steps=fixed)
            if loss_on(bare, rows, loss) <= allowed:
                return bare
        return whole

    def _named(self, formula: Formula) -> Named:
        frame, evolved = self.frame, self.frame.evolved_part(formula)
        if frame.is_paper:
            return Named([], evolved)
        taken = [*frame.symbols, frame.data.output.symbol]
        return with_named_steps(evolved, taken, "tanh" in self.grammar.genes)

    def _trees(self, named: Named) -> Terms | None:
        """None if a term does not fit in five layers."""
        terms = [(1.0, named.result)]
        if not self.frame.is_paper:
            terms = [term for term in weighted_terms(named.result) if symbols_in(term[1])]
        symbols, has_exp = self._symbols(named.steps), "exp" in self.grammar.genes
        trees = [(w, tree) for w, term in terms if (tree := encode(term, symbols, has_exp))]
        return trees if len(trees) == len(terms) else None

    def _symbols(self, learned: Sequence[Step]) -> list[str]:
        return [*self.frame.symbols, *(step.symbol for step in learned)]

    def _acceptance(self, found: Formula, max_size: float) -> Callable[[Formula], bool]:
        """Whether another form keeps to the size, the five layers and the operators on offer."""
        allowed = {CODES[name] for name in self.grammar.genes}
        allowed |= _operator_codes(self._trees(self._named(found)))
        room = max(self.room, node_count(self.frame.evolved_part(found)))

        def accepts(other: Formula) -> bool:
            is_short = other.size <= max(max_size, found.size)
            if not (is_short and node_count(self.frame.evolved_part(other)) <= room):
                return False
            terms = self._trees(self._named(other))
            return terms is not None and _operator_codes(terms) <= allowed

        return accepts


def _operator_codes(terms: Terms | None) -> set[int]:
    return {code for _, tree in terms or () for code in tree.genes if code in NAMES}


def _with_free_exponents(product: Expr) -> Expr:
    """Each is moved a little, since a refit leaves a simple one alone. Divisors stay."""

    def freed(factor: Expr) -> Expr:
        base, exponent, *_ = *operands(factor, "pow"), None
        is_power = isinstance(exponent, Number) and exponent.value != -1
        return power(base, mul(exponent, 1 + 1e-6)) if exponent and is_power else factor

    return mul(*map(freed, operands(product)))


def _has_finite_numbers(expression: Expr) -> bool:
    return all(math.isfinite(node.value) for node in walk(expression) if isinstance(node, Number))


def _one_of_each_size(
    outcome: Outcome, finish: Callable[[Expr], Formula | None], size_step: float
) -> Iterator[Formula]:
    filled = set()
    for candidate in outcome.candidates:
        place = round(math.log(node_count(candidate), size_step))
        if place not in filled and (formula := finish(candidate)):
            filled.add(place)
            yield formula
