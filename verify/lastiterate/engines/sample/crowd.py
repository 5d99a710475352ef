"""Any problem with finite noise, on exact states. Paths that are in the same state are counted,
not stored, and each still draws its own noise. Only states that some path reaches are explored."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lastiterate.arithmetic import Number, Rational
from lastiterate.arithmetic.quick import plain, quick
from lastiterate.engines.sample.atoms import cumulative_weights, heads, share_out
from lastiterate.engines.sample.confidence import Counts
from lastiterate.engines.sample.generator import seeded
from lastiterate.model import Interval, Law, Point, Problem, Process, Query, TracedOracle
from lastiterate.model.noise.oracle import MEMORY
from lastiterate.model.value import lift
from lastiterate.progress import task

MAX_THINNINGS = 40
_FEWEST_PATHS = 256
_NEW_STATE = 16
"""What working out a state costs, in moves to a state that is known."""
_SAVINGS = 32
"""How many steps' allowance a run starts with, and can save up."""
_MAX_REMEMBERED = 2**18


@dataclass(eq=False, slots=True)
class _Place:
    x: Point
    subgradient: Point | None = None
    moves: dict[int, _Move] = field(default_factory=dict)
    move: _Move | None = None
    """Its move, once that is known to depend on x alone."""


@dataclass(eq=False, slots=True)
class _Arrival:
    place: _Place
    memory: tuple[Any, ...] = ()
    move: _Move | None = None
    """Its move, once that is known not to depend on k."""


@dataclass(eq=False, slots=True)
class _Move:
    place: _Place
    law: Law
    cumulative: Counts
    arrivals: dict[int, _Arrival] = field(default_factory=dict)


class Crowd:
    """With `shares`, each path carries Σ shares[k]·summand(X_{k+1}), and ends with that in place of
    its state. With an `allowance` of work for each step, a crowd that spreads over too many states
    is thinned: each path is kept on the toss of a coin."""

    def __init__(
        self,
        problem: Problem,
        source: np.random.Generator,
        shares: Sequence[Number] | None,
        summand: Callable[[Point], Point],
        allowance: float,
    ) -> None:
        self.problem, self.shares, self.summand = problem, shares, summand
        domain = problem.objective.domain
        self.domain = lift(domain, quick) if isinstance(domain, Interval) else domain
        self.generator = seeded(source, 1)[0]
        self.allowance, self.credit, self.thinnings = allowance, _SAVINGS * allowance, 0
        self.is_steady = problem.has_fixed_stepsize and not callable(problem.subgradient)
        self.rows = np.empty((0, 2), np.int64)
        self.parked: dict[_Place, int] = defaultdict(int)
        """Paths in states that they can never leave."""
        self._forget()

    def run(self, paths: int, steps: int) -> list[tuple[Point, int]]:
        """Where the paths end, and how many end there."""
        start, shares = self.problem.start, self.shares
        total = shares[0] * self.summand(start) if shares else None
        crowd = {(_Arrival(self._place(start)), total): paths}
        with task("sampling", steps) as report:
            for k in range(1, steps + 1):
                if not (crowd := self._step(k, crowd)):
                    break
                if self.remembered > _MAX_REMEMBERED + 4 * len(crowd):
                    self._forget()
                    crowd = {
                        (_Arrival(self._place(arrival.place.x), arrival.memory), total): count
                        for (arrival, total), count in crowd.items()
                    }
                report(k)
        ends = [(total if shares else at.place.x, count) for (at, total), count in crowd.items()]
        return ends + [(place.x, count) for place, count in self.parked.items() if count]

    def _forget(self) -> None:
        self.noise, self.remembered = Process(self.problem).noise, 0
        self.places: dict[Any, _Place] = {}
        self.weights: dict[int, tuple[Law, Counts]] = {}
        self.strides: dict[Any, Point] = {}

    def _step(self, k: int, crowd: dict[Any, int]) -> dict[Any, int]:
        stepsize = self.problem.stepsize_at(k)
        groups: dict[Any, int] = defaultdict(int)
        for (arrival, total), count in crowd.items():
            known = arrival.place.move or arrival.move
            groups[known or self._ask(k, arrival, stepsize), total] += count
        draws = [
            (move, total, atom, share)
            for (move, total), count in groups.items()
            for atom, share in self._draw(move, count)
        ]
        if not self.is_steady:
            self.places, self.strides = {}, {}
        following: dict[Any, int] = defaultdict(int)
        for move, total, atom, count in self._afforded(draws):
            arrival = move.arrivals.get(atom) or self._arrive(move, atom, stepsize)
            if self.shares:
                total += self.shares[k] * self.summand(arrival.place.x)
            elif len(move.cumulative) == 1 and move is arrival.place.move:
                self.parked[arrival.place] += count
                continue
            following[arrival, total] += count
        return following

    def _ask(self, k: int, arrival: _Arrival, stepsize: Number) -> _Move:
        place, problem = arrival.place, self.problem
        if place.subgradient is None:
            place.subgradient = problem.subgradient_at(k, place.x)
        if isinstance(self.noise, TracedOracle):
            query = Query(k, place.x, place.subgradient, stepsize, problem.horizon, *arrival.memory)
            law, branch = self.noise.ask(query)
            read = branch.reads
        else:
            law, read = self.noise, frozenset()  # type: ignore[assignment]
        if id(law) not in self.weights:
            self.weights[id(law)] = law, cumulative_weights([mass for _, mass in law.atoms])
        if (move := place.moves.get(id(law))) is None:
            move = place.moves[id(law)] = _Move(place, *self.weights[id(law)])
        if self.is_steady and "k" not in read:
            arrival.move, place.move = move, move if MEMORY.isdisjoint(read) else None
        self.remembered += 1
        return move

    def _draw(self, move: _Move, count: int) -> Any:
        if (atoms := len(move.cumulative)) == 1:
            return ((0, count),)
        if len(self.rows) < atoms + 64:
            self.rows = np.empty((atoms + 64, 2), np.int64)
        return self.rows[: share_out(self.generator, count, move.cumulative, self.rows)].tolist()

    def _arrive(self, move: _Move, atom: int, stepsize: Number) -> _Arrival:
        g, w, key = move.place.subgradient, move.law.atoms[atom][0], (id(move.law), atom)
        # A product with an irrational step is slow, and the same few recur.
        if (stride := self.strides.get((key, g))) is None:
            stride = self.strides[key, g] = quick(stepsize * (g + w))
        place = self._place(plain(self.domain.project(quick(move.place.x) - stride)))
        arrival = move.arrivals[atom] = _Arrival(place, (w, g))
        self.remembered += 1
        return arrival

    def _place(self, x: Point) -> _Place:
        # Hashing a Fraction takes a modular inverse.
        key = x.as_integer_ratio() if type(x) is Rational else x
        return self.places.get(key) or self.places.setdefault(key, _Place(x))

    def _afforded(self, draws: list[Any]) -> list[Any]:
        self.credit = min(self.credit + self.allowance, _SAVINGS * self.allowance)
        while len(draws) > _FEWEST_PATHS and self.allowance < math.inf:
            cost = sum(
                1 if atom in move.arrivals and not self.shares else _NEW_STATE
                for move, _, atom, _ in draws
            )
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
            for place, count in self.parked.items():
                self.parked[place] = heads(self.generator, count)
        return draws
