"""The slowest way to simulate, which works for every process: call its step on exact states.

Paths that are in the same state are counted, not stored, and each still draws its own noise. Only
states that some path reaches are ever shown to the user's code.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import gmpy2
import numpy as np

from lastiterate.arithmetic import Estimate, Number, fraction
from lastiterate.arithmetic.quick import plain, quick, size_in_bits
from lastiterate.arithmetic.surd import bracket
from lastiterate.arithmetic.work import spend
from lastiterate.engines.sample.atoms import cumulative_weights, heads, share_out
from lastiterate.engines.sample.confidence import LARGEST, Counts
from lastiterate.engines.sample.draws import drawn_singly
from lastiterate.engines.sample.generator import seeded
from lastiterate.engines.sample.traced_step import map_parts
from lastiterate.errors import TooLargeError
from lastiterate.model import PiecewiseLinear, Point, Process
from lastiterate.model.noise.oracle import MEMORY
from lastiterate.model.process import State
from lastiterate.progress import task

MAX_THINNINGS = 40
_FEWEST_PATHS = 256
_NEW_STATE = 16
"""The cost of computing a new state, where a move to a known state costs 1."""
_SAVINGS = 32
"""How many steps' allowance a run starts with, and can save up."""
_MAX_REMEMBERED = 2**18
_LONGEST, _ROUNDED_BITS, _LONGEST_EXACT = 1024, 192, 2**14


class TooManyStatesError(Exception):
    """The paths have spread so far that arrays would be quicker."""


@dataclass(eq=False, slots=True)
class _Node:
    """A state that some paths are in."""

    state: State
    move: _Move | None = None
    """The state's move, once it is known not to depend on k."""


@dataclass(eq=False, slots=True)
class _Move:
    """What may happen in a state: each value of W_k with the oracle's next state, the running
    totals of their weights, and the node that each outcome leads to, once a path has drawn it."""

    state: State
    outcomes: Sequence[tuple[Point, Any]]
    cumulative: Counts
    arrivals: dict[int, _Node] = field(default_factory=dict)


class ExactSimulation:
    """Simulates a process on exact states.

    With `shares`, each path adds up Σ shares[k]·summand(X_{k+1}), and ends with that in place of
    its iterate. `allowance` is the work allowed for each step. Paths that spread over more states
    than it pays for are thinned: each is kept on the toss of a coin.
    """

    def __init__(
        self,
        process: Process,
        source: np.random.Generator,
        shares: Sequence[Number] | None,
        summand: Callable[[Point], Point],
        allowance: float = math.inf,
    ) -> None:
        self.process, self.source, self.shares, self.summand = process, source, shares, summand
        self.generator, self.rows = seeded(source, 1)[0], np.empty((0, 2), np.int64)
        self.allowance, self.credit, self.thinnings = allowance, _SAVINGS * allowance, 0
        problem = process.problem
        self.is_steady = problem.has_fixed_stepsize and not callable(problem.subgradient)
        self.is_steady &= problem.method is None
        self.has_rounded, self.steps = False, 0
        self.absorbed: dict[_Move, int] = defaultdict(int)
        """The number of paths in each state that can never be left."""
        self._forget()

    def counted(self, paths: int, steps: int, only_if_few: bool) -> list[tuple[Point, int]]:
        """Each point where paths end, with the number that end there. The noise must be finite."""
        self.steps = steps
        groups = {(_Node(self.process.initial), self._total(0, self.process.initial)): paths}
        with task("sampling", steps) as report:
            for k in range(1, steps + 1):
                draws = self._draws(k, groups)
                if only_if_few and len(draws) > 12 + k // 4:
                    raise TooManyStatesError
                if not (groups := self._arrivals(k, self._afforded(draws))):
                    break
                if self.remembered > _MAX_REMEMBERED + 4 * len(groups):
                    self._forget()
                    groups = {(_Node(at.state), total): n for (at, total), n in groups.items()}
                report(k)
        ends = [
            (total if self.shares else plain(at.state.x), n) for (at, total), n in groups.items()
        ]
        return ends + [(plain(move.state.x), n) for move, n in self.absorbed.items() if n]

    def singly(self, paths: int, steps: int) -> Iterator[Point]:
        """Where each path ends, for noise that can only be drawn."""
        states = [self.process.initial] * paths
        totals = [self._total(0, self.process.initial)] * paths
        with task("sampling", steps) as report:
            for k in range(1, steps + 1):
                drawn = zip(states, drawn_singly(self.process, k, states, self.source), strict=True)
                states = [self._shortened(self.process.step(k, at, *w)) for at, w in drawn]
                totals = [self._total(k, *path) for path in zip(states, totals, strict=True)]
                report(k)
        return iter(totals) if self.shares else (plain(state.x) for state in states)

    def _total(self, k: int, state: State, before: Point = 0) -> Point:
        return before + self.shares[k] * self.summand(plain(state.x)) if self.shares else None

    def _forget(self) -> None:
        """Empty the caches of moves and laws."""
        self.remembered = 0
        self.moves: dict[Any, _Move] = {}
        """Keyed by the iterate, the states of the method and the oracle, and the law."""
        self.settled: dict[Any, _Move] = {}
        """Keyed without the law, for laws that depend neither on k nor on the last step."""
        self.laws: dict[int, tuple[Any, Any, Counts]] = {}

    def _draws(self, k: int, groups: dict[Any, int]) -> list[Any]:
        """Draw step k for all paths. Each entry of the result has a move, the running sum of the
        paths that take it, an outcome, and how many of them drew that outcome."""
        if not self.is_steady:
            self.moves = {}
        now: dict[Any, _Move] = {}
        sharing: dict[Any, int] = defaultdict(int)
        for (node, total), count in groups.items():
            sharing[node.move or self._move(k, node, now), total] += count
        return [
            (move, total, outcome, share)
            for (move, total), count in sharing.items()
            for outcome, share in self._shared_out(move.cumulative, count)
        ]

    def _move(self, k: int, node: _Node, now: dict[Any, _Move]) -> _Move:
        """The node's move at step k. `now` caches the moves at this step that do not depend on the
        last noise or subgradient."""
        state, key = node.state, _key(node.state)
        self.remembered += 1
        if key in self.settled:
            node.move = self.settled[key]
        if move := node.move or now.get(key):
            return move
        law, reads = _law_at(self.process, k, state)
        if id(law) not in self.laws:
            rows = [(w, oracle[0] if oracle else None) for w, *oracle, _ in law.atoms]
            self.laws[id(law)] = law, rows, cumulative_weights([atom[-1] for atom in law.atoms])
        move = self.moves.setdefault((key, id(law)), _Move(state, *self.laws[id(law)][1:]))
        is_timeless = self.is_steady and "k" not in reads
        if MEMORY.isdisjoint(reads):
            (self.settled if is_timeless else now)[key] = move
        node.move = move if is_timeless else None
        return move

    def _shared_out(self, cumulative: Counts, count: int) -> Any:
        """Pairs of an outcome and how many of `count` paths drew it."""
        if (atoms := len(cumulative)) == 1:
            return ((0, count),)
        if len(self.rows) < atoms + 64:
            self.rows = np.empty((atoms + 64, 2), np.int64)
        return self.rows[: share_out(self.generator, count, cumulative, self.rows)].tolist()

    def _arrivals(self, k: int, draws: list[Any]) -> dict[Any, int]:
        """Take the step, and return the number of paths at each node and running sum."""
        groups: dict[Any, int] = defaultdict(int)
        spend(2**11 * self._cost(draws))
        for move, total, outcome, count in draws:
            if (node := move.arrivals.get(outcome)) is None:
                state = self.process.step(k, move.state, *move.outcomes[outcome])
                if self.process.problem.method is not None:
                    state = self._shortened(state)
                elif (bits := size_in_bits(state.x)) > _LONGEST:
                    self._refuse_growth(k, bits)
                node = move.arrivals[outcome] = _Node(state)
            if node.move is move and len(move.outcomes) == 1 and not self.shares:
                self.absorbed[move] += count
            else:
                groups[node, self._total(k, node.state, total)] += count
        return groups

    def _refuse_growth(self, k: int, bits: int) -> None:
        """Refuse a run whose exact states are heading past the longest that we can afford. On a
        curved objective every step lengthens them."""
        is_curved = not isinstance(self.process.problem.objective, PiecewiseLinear)
        if is_curved and bits * self.steps > _LONGEST_EXACT * k:
            raise TooLargeError(
                f"horizon: floats cannot settle this run, and its exact states have {bits} bits "
                f"after {k} of {self.steps} steps; use continuous noise, or a shorter run"
            )

    def _cost(self, draws: list[Any]) -> int:
        is_known = (outcome in move.arrivals and not self.shares for move, _, outcome, _ in draws)
        return sum(1 if known else _NEW_STATE for known in is_known)

    def _afforded(self, draws: list[Any]) -> list[Any]:
        """The draws, thinned until the work that is left in credit pays for their step."""
        self.credit = min(self.credit + self.allowance, _SAVINGS * self.allowance)
        while len(draws) > _FEWEST_PATHS and self.allowance < math.inf:
            cost = self._cost(draws)
            if (
                cost <= self.credit
                or self.thinnings == MAX_THINNINGS
                or sum(draw[-1] for draw in draws) < 2 * _FEWEST_PATHS
            ):
                self.credit = max(self.credit - cost, 0)
                break
            self.thinnings += 1
            kept = ((*draw[:-1], heads(self.generator, draw[-1])) for draw in draws)
            draws = [draw for draw in kept if draw[-1]]
            for move, count in self.absorbed.items():
                self.absorbed[move] = heads(self.generator, count)
        return draws

    def _shortened(self, state: State) -> State:
        """The state with its long numbers rounded, as they would otherwise grow at every step. A
        short number, such as a kink, stays exact."""

        def short(_: object, number: Any) -> Any:
            if not isinstance(number, Estimate) and size_in_bits(number) <= _LONGEST:
                return number
            self.has_rounded = True
            if abs(lower := number.lower if isinstance(number, Estimate) else number) > LARGEST:
                raise TooLargeError(
                    f"a sampled state is past the limit of {LARGEST:g}; the run diverges"
                )
            return fraction(gmpy2.mpq(gmpy2.mpfr(bracket(lower, _ROUNDED_BITS)[0], _ROUNDED_BITS)))

        state = State(**map_parts(state._asdict(), short))
        return state._replace(
            x=quick(self.process.problem.objective.domain.project(plain(state.x)))
        )


def _key(state: State) -> Any:
    # Hashing a rational takes a modular inverse.
    x = state.x.as_integer_ratio() if type(state.x) is gmpy2.mpq else state.x
    return x, state.method, state.oracle


def _law_at(process: Process, k: int, state: State) -> tuple[Any, frozenset[str]]:
    """The law of W_k, with the oracle's next state if it has one, and what that depends on."""
    if process.oracle is None:
        return process.noise, frozenset()
    law, branch = process.oracle.ask(process.query(k, state))
    return law, branch.reads
