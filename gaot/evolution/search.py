"""The course of the default search, from the first guesses to the candidates."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from gaot.evolution.charges import Costs, effective_rows
from gaot.evolution.cube import may_be_a_cube, overtakes, under_a_cube
from gaot.evolution.guesses import linear_guess
from gaot.evolution.individual import Individual
from gaot.evolution.networks import Networks
from gaot.evolution.opening import Opening, within_float32
from gaot.evolution.panel import Guide, Panel, needs_a_panel
from gaot.evolution.problem import Problem
from gaot.evolution.programs import Program
from gaot.evolution.run import Outcome, Run
from gaot.evolution.shortlist import Shortlist
from gaot.evolution.summed import LEAST_CHILD_ROUNDS, Evolution, Start, child_rounds
from gaot_formulas import Formula
from gaot_formulas.expression import Expr, Number
from gaot_formulas.learning.losses import PROPORTIONAL, REWEIGHTED, loss_value
from gaot_formulas.learning.training import TrainingData

# Work is counted in rounds of local improvement. The rate only sizes a timed search's population.
DEFAULT_ROUNDS = 30_000
_ROUNDS_PER_SECOND = 16_000
_FIRST_ROUNDS = 80
_NETWORK_ROUNDS = 80
_FIRST_FAMILIES = (8, 256)
_LAST_FAMILIES = 2
# More rows than this hardly change which formula of readable size is best.
SEARCH_ROWS = 2048

# A committee needs this much work. It gets this share, or the second of a time that is to be used.
_LEAST_COMMITTEE_WORK, _COMMITTEE_SHARES = 2500, (0.22, 0.4)
# With less work a search is short, and with more of the variance unexplained a table is noisy.
_AMPLE_WORK, _NOISY = 7500, 0.2
# A short search of a table that is not noisy can afford a committee only for so few rows.
_FEW_ROWS = 120
# The shares of the budget after which a loss that is not a weighted square is weighted afresh.
_REWEIGHT_AT = (0.1, 0.25, 0.6)
# In a race with a cube, the shares of what is left at which the plain sum stops, and the cube.
_RACE_SHARES = (0.08, 0.25)
# A fold has this much, and its error must be that of the same method.
_LEAST_RACE_WORK = 2500


class _Pace(NamedTuple):
    """A search goes on while its merit gains this much within this share of the budget."""

    gain: float
    share: float


_USUAL_PACE, _GUIDED_PACE = _Pace(0.01, 0.3), _Pace(0.01, 0.12)
_LAW_PACE, _FAST_PACE = _Pace(0.15, 0.2), _Pace(0.1, 0.06)


class _Leader(NamedTuple):
    individual: Individual
    formula: Formula
    rmse: float


class Memory(NamedTuple):
    """What a later search can start from."""

    rows: TrainingData
    leaves: list[tuple[Expr, float]]
    individuals: list[Individual]
    guide: TrainingData | None
    costs: Costs
    cube_error: float


def evolve_sum(run: Run) -> Outcome:
    return _Search(run).outcome()


def _networks_for(problem: Problem) -> dict[str, Networks]:
    kinds = {name: Networks(problem, name == "logs") for name in ("inputs", "logs")}
    return {name: each for name, each in kinds.items() if each.is_useful}


class _Search:
    def __init__(self, run: Run) -> None:
        self._run, self._budget = run, run.budget
        self._rows = run.frame.data.sample(SEARCH_ROWS)
        if run.frame.loss in PROPORTIONAL:
            self._rows = within_float32(self._rows)
        self._guide: TrainingData | None = None
        # The share of the variance that the guide itself gets wrong on new rows.
        self._guide_error = 0.0
        # Once a cube leads, the share that the plain sum left unexplained.
        self._cube_error = 0.0
        self._leader: _Leader | None = None
        self._work = self._budget.expected_work(_ROUNDS_PER_SECOND * len(run.workers.spaces))
        self._families = int(np.clip(math.sqrt(self._work / child_rounds(run)), *_FIRST_FAMILIES))
        self._first_rounds = int(min(_FIRST_ROUNDS, 5 + 0.12 * self._work / self._families))
        self._problem = run.frame.problem(self._rows).with_probes()
        self._evolution = Evolution(
            run, self._problem, Costs.of(len(self._rows.y), len(run.frame.offered))
        )

    @cached_property
    def _opening(self) -> Opening:
        return Opening(self._run, self._rows, self._problem, self._evolution.cap)

    @cached_property
    def _shortlist(self) -> Shortlist:
        return Shortlist(self._opening, len(self._rows.y), self._problem.mean)

    def outcome(self) -> Outcome:
        if self._problem.is_trivial or self._evolution.cap < 3:
            return Outcome([Number(self._problem.mean)])
        try:
            self._search()
        except KeyboardInterrupt:
            self._budget.interrupted = True
        if self._budget.interrupted and not self._evolution.front:
            raise KeyboardInterrupt
        evolution = self._evolution
        individuals = [*evolution.population, *evolution.front]
        leaves, costs = self._problem.leaves, evolution.costs
        memory = Memory(self._rows, leaves, individuals, self._guide, costs, self._cube_error)
        found = self._shortlist.outcome(evolution, evolution.front, self._guide)
        return replace(found, memory=memory)

    def _search(self) -> None:
        guesses, memory = self._opening.guesses, self._run.memory
        if not isinstance(memory, Memory) or memory.leaves != self._problem.leaves:
            memory = None
        remembered = [each.trees for each in memory.individuals] if memory else []
        is_continued = memory is not None and memory.rows.has_rows_of(self._rows)
        if memory and is_continued and (memory.guide or memory.cube_error):
            self._guide, self._cube_error = memory.guide, memory.cube_error
            evolution = self._new_evolution(memory.guide or self._rows, memory.costs)
            self._begin(evolution, [*remembered, *guesses])
            self._evolve(1.0, _USUAL_PACE)
            return
        if self._opening.balanced and not (is_continued and self._opening.has_few_digits):
            self._hunt_for_a_law(self._opening.balanced, [*remembered, *guesses])
            if self._is_exact or self._budget.spent >= 1:
                return
            self._move_to(None, self._evolution.costs)
        else:
            self._begin(self._evolution_of(self._problem), [*remembered, *guesses])
        if not self._is_exact and self._budget.spent < 1:
            self._learn_from_networks()
        loss = self._run.frame.loss
        for share in _REWEIGHT_AT if loss in REWEIGHTED else ():
            if self._budget.spent < share and not self._is_exact:
                self._evolve(share)
                self._move_to(self._guide, self._evolution.costs)
        self._evolve(1.0, _GUIDED_PACE if self._guide else _USUAL_PACE)

    @property
    def _is_exact(self) -> bool:
        return self._leader is not None and self._leader.individual.is_nearly_exact

    @property
    def _is_noisy(self) -> bool:
        return self._leader is not None and self._leader.individual.error > math.log(_NOISY)

    @property
    def _may_be_a_cube(self) -> bool:
        evolution = self._evolution
        if not may_be_a_cube(self._run, evolution):
            return False
        return not self._opening.law_in_place_of(evolution.expression(evolution.population[0]))

    def _hunt_for_a_law(self, rows: TrainingData, guesses: Sequence[Sequence[Program]]) -> None:
        """On balanced rows, whatever the loss, for as long as that gains fast."""
        problem = replace(self._run.frame, loss="squared").problem(rows, like=self._problem)
        self._begin(self._evolution_of(problem), guesses)
        if not self._opening.has_few_digits:
            self._evolve(0.2)
        if self._leader and self._leader.individual.is_clean:
            self._evolve(1.0, _USUAL_PACE)
        elif self._opening.has_few_digits:
            self._evolve(0.5, _FAST_PACE)
        else:
            self._evolve(0.8, _LAW_PACE)
        self._shortlist.hunted = [*map(self._evolution.expression, self._evolution.population[:3])]

    def _begin(self, evolution: Evolution, guesses: Sequence[Sequence[Program]]) -> None:
        self._evolution = evolution
        self._improve(
            evolution, [evolution.new_start(LEAST_CHILD_ROUNDS, trees=t) for t in guesses]
        )
        if not self._is_exact:
            count = self._families
            self._improve(
                evolution, [evolution.new_start(self._first_rounds) for _ in range(count)]
            )

    def _evolve(self, until: float, pace: _Pace | None = None) -> None:
        """Goes on to that share of the budget, or until the search falls behind the `pace`."""
        evolution, budget = self._evolution, self._budget
        if budget.spent >= until or not evolution.population:
            return
        if pace in (_USUAL_PACE, _GUIDED_PACE) and budget.deadline is not None:
            pace = None
        merit, since, idle = self._real_merit(evolution.population[0]), budget.spent, 0
        for work in evolution.generations(self._surviving_families):
            self._record(work)
            best, idle = evolution.population[0], idle + 1
            if self._real_merit(best) > merit + (pace or _USUAL_PACE).gain:
                merit, since, idle = self._real_merit(best), budget.spent, 0
            # An exact formula can only get shorter, and that happens soon or never.
            if budget.spent >= until or (best.is_exact and idle >= 5):
                return
            if pace and budget.spent - since > pace.share:
                return

    def _real_merit(self, individual: Individual) -> float:
        """Following a guide ever more closely soon stops helping on new rows."""
        return -math.log(math.exp(-individual.merit) + self._guide_error)

    def _surviving_families(self) -> int:
        """Many families explore at first; the best few get the last of the budget."""
        thinning: float = (_LAST_FAMILIES / self._families) ** min(self._budget.spent, 1.0)
        return math.ceil(self._families * thinning)

    def _improve(self, evolution: Evolution, starts: Sequence[Start]) -> None:
        evolution.admit(evolution.improved(starts), self._surviving_families())
        self._record(sum(start.rounds for start in starts))

    def _record(self, work: float) -> None:
        evolution = self._evolution
        for best in evolution.population[:1]:
            if self._leader is None or self._leader.individual is not best:
                formula, rows = self._run.frame.formula(evolution.expression(best)), self._rows
                error = loss_value("squared", rows.y, formula.predict(rows.X), rows.weights)
                self._leader = _Leader(best, formula, math.sqrt(error))
                front = list(evolution.front)
                self._run.publish(partial(self._shortlist.outcome, evolution, front, self._guide))
        if self._leader:
            trees = sum(int(w["scored"]) for w in self._run.workers.spaces)
            self._run.record(work, trees, self._leader.formula.size, self._leader.rmse)
        else:
            self._budget.done += work

    def _learn_from_networks(self) -> None:
        """Seeds the population with networks and, if the rows are few, asks a committee."""
        frame, rows = self._run.frame, self._rows
        effective: float = len(rows.y)
        if self._leader:
            effective = effective_rows(rows, self._leader.formula.predict(rows.X), frame.loss)
        costs = Costs.of(len(rows.y), len(frame.offered), effective)
        kinds = _networks_for(self._problem)
        self._seed(self._evolution, kinds)
        if effective < 0.7 * len(rows.y):
            self._move_to(None, costs)
        is_short = self._work < _AMPLE_WORK
        if self._work >= _LEAST_RACE_WORK and self._may_be_a_cube:
            self._race_a_cube()
        is_costly = is_short and not self._is_noisy and len(rows.y) > _FEW_ROWS
        if self._work < _LEAST_COMMITTEE_WORK or is_costly or frame.loss == "robust":
            return
        # While it gains fast it may be closing in on a law, which no committee would know. A short
        # search of a noisy table saves that work for following the committee.
        if not (is_short and self._is_noisy):
            self._evolve(0.5, _FAST_PACE)
        if needs_a_panel(self._evolution, effective):
            self._consult(kinds, costs, effective)

    def _seed(self, evolution: Evolution, kinds: Mapping[str, Networks]) -> None:
        if not self._run.grammar.has_steps or self._budget.spent >= 1:
            return
        starts, most = [], max(2, min(evolution.cap // 14, 7))
        shapes = cycle(
            [(each, n) for n in range(most, most // 2 - 1, -1) for each in kinds.values()]
        )
        until = self._budget.spent + 0.06
        for networks, neurons in islice(shapes, 1 + int(self._work / 5000)):
            trees, _ = networks.train(neurons, evolution.cap + 2, self._run.next_seed())
            starts.append(evolution.new_start(self._first_rounds, trees=trees))
            self._record(_NETWORK_ROUNDS)
            if self._budget.spent >= until:
                break
        self._improve(evolution, starts)

    def _consult(self, networks: Mapping[str, Networks], costs: Costs, effective: float) -> None:
        """Moves on to fitting what a committee agrees on, unless a formula holds its own."""
        searches = self._evolution_of(self._problem, costs.for_a_member())
        panel = Panel(self._run, self._rows, searches, networks)
        began = self._budget.spent
        until = began + _COMMITTEE_SHARES[self._budget.deadline is not None]
        for work in panel.sittings():
            self._record(work)
            # The next may take twice as long, and a verdict is no use without time to follow it.
            spent = self._budget.spent
            if spent >= until or spent + 3 * (spent - began) >= 1:
                break
            began = spent
        if self._budget.is_overdue:
            return
        ruling = panel.ruling(self._evolution, effective)
        if isinstance(ruling, Guide):
            self._move_to(ruling.rows, costs.for_a_consensus())
            self._guide_error = ruling.error
            self._seed(self._evolution, _networks_for(self._evolution.problem))
        else:
            self._shortlist.trust(ruling, self._evolution)

    def _race_a_cube(self) -> None:
        """Starts afresh under a cube, and goes on with that if it overtakes the plain sum."""
        began = self._budget.spent
        plain_until, until = (began + share * (1 - began) for share in _RACE_SHARES)
        self._evolve(plain_until)
        plain = self._evolution
        if self._budget.spent >= until or not self._may_be_a_cube:
            return
        error = math.exp(plain.population[0].error)
        problem = under_a_cube(plain.problem, error)
        cube = Evolution(self._run, problem, plain.costs)
        guesses = [linear_guess(problem, cube.cap).trees, *[()] * (self._families // 2)]
        self._improve(cube, [cube.new_start(self._first_rounds, trees=t) for t in guesses])
        self._seed(cube, _networks_for(problem))
        for work in cube.generations(self._surviving_families) if cube.population else ():
            self._record(work)
            if self._budget.spent >= until:
                break
        if overtakes(cube, plain, self._run.frame, self._rows):
            self._evolution, self._cube_error = cube, error
            self._shortlist.overtaken = [*map(plain.expression, plain.front)]

    def _move_to(self, guide: TrainingData | None, costs: Costs) -> None:
        """Carries the population over to new rows, weights or costs, unless time is up first."""
        evolution = self._new_evolution(guide or self._rows, costs)
        parents = [*self._evolution.population, *self._evolution.front]
        starts = [evolution.new_start(5, trees=p.trees, family=p.family) for p in parents]
        evolution.admit(evolution.improved(starts), self._surviving_families())
        if evolution.population and not self._budget.is_overdue:
            self._evolution, self._guide = evolution, guide
        self._record(5 * len(starts))

    def _new_evolution(self, rows: TrainingData, costs: Costs) -> Evolution:
        predicted = self._leader.formula.predict(rows.X) if self._leader else None
        problem = self._run.frame.problem(rows, predicted, like=self._problem)
        if self._cube_error:
            problem = under_a_cube(problem, self._cube_error)
        return self._evolution_of(problem, costs)

    def _evolution_of(self, problem: Problem, costs: Costs | None = None) -> Evolution:
        problem = replace(problem, steepest_power=self._opening.steepest)
        return Evolution(self._run, problem, costs or self._evolution.costs)
