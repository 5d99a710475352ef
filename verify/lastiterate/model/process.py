"""A process: an initial state and one step. Every engine works from this description of a run.

An objective, an oracle, a method and a running average compose into one process. A step has two
halves: `outcomes` lists what may be drawn in a state, and `step` gives the state that a draw leads
to. The other properties describe the shape of the step, and an engine uses them to choose its
kernel.

For speed, a rational iterate is held as gmpy2's `mpq`. `plain` turns it back into one of our
numbers.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from gmpy2 import mpq

from lastiterate.arithmetic import Number, Rational
from lastiterate.arithmetic.quick import plain, quick
from lastiterate.errors import InputError
from lastiterate.model.memory import Memory
from lastiterate.model.methods.method import CheckedCalls, Method
from lastiterate.model.noise.laws.continuous import ContinuousLaw
from lastiterate.model.noise.laws.law import Law
from lastiterate.model.noise.oracle import MEMORY
from lastiterate.model.noise.query import Query, QueryWithState
from lastiterate.model.noise.stateful import Stateful, stateful_form
from lastiterate.model.noise.tracing.interval_queries import law_around
from lastiterate.model.noise.tracing.traced import TracedOracle
from lastiterate.model.objectives.objective import Domain
from lastiterate.model.objectives.piecewise_linear import PiecewiseLinear
from lastiterate.model.problem import Problem, update
from lastiterate.model.space.interval import Interval
from lastiterate.model.space.vector import Point
from lastiterate.model.value import lift

Result = TypeVar("Result")
_TRACKED = MEMORY | {"k"}
_new = tuple.__new__
"""Builds a named tuple in a third of the time that its constructor takes."""


class State(NamedTuple):
    """All that the future of a run may depend on, apart from k."""

    x: Point
    method: Memory = None
    oracle: Memory = None
    last_noise: Point | None = None
    last_subgradient: Point | None = None
    average: Point | None = None
    """The weighted sum of the iterates so far, Σ shares[j]·X_{j+1}."""


class Outcome(NamedTuple):
    """One result that a step may draw, and its chance."""

    noise: Point
    oracle: Memory
    """The oracle's next state."""
    chance: Number


class _Draws(NamedTuple):
    """The outcomes of one law, in the forms that a step needs."""

    law: Any
    """It is kept alive here, so that its id cannot be reused."""
    outcomes: tuple[Outcome, ...]
    rows: list[tuple[Any, Point, Memory]]
    """For each outcome: the noise in gmpy2, the noise as one of our numbers, and the oracle's next
    state."""


class Process:
    """The Markov process of a problem. If `shares` gives weights for X_1, ..., X_n, a state also
    holds their running average.

    >>> process = Process(Problem(PiecewiseLinear([0], [-1, 1]), Law.uniform([-1, 1]), 2, 1, 3))
    >>> plain(process.step(1, process.initial, -1).x), process.is_plain_sgd, process.reads
    (Fraction(2, 1), True, frozenset())
    """

    noise: Law | ContinuousLaw | TracedOracle | Stateful

    def __init__(self, problem: Problem, shares: Sequence[Number] | None = None) -> None:
        self.problem, self.shares = problem, shares
        noise: Any = stateful_form(problem.noise) or problem.noise
        is_ready = isinstance(noise, Law | ContinuousLaw | TracedOracle | Stateful)
        self.noise = noise if is_ready else TracedOracle(noise)
        self.oracle = self.noise if isinstance(self.noise, TracedOracle) else None
        """The oracle to ask for the law at each step. None if one law serves for the whole run."""
        if isinstance(noise, Stateful):
            self.oracle = noise.traced()
        self.initial = State(
            quick(problem.start),
            problem.method and problem.method.initial,
            noise.initial if isinstance(noise, Stateful) else None,
            average=quick(shares[0] * problem.start) if shares else None,
        )
        self._advance = (
            CheckedCalls(problem.advance) if type(problem.method) is Method else problem.advance
        )
        self._has_state = isinstance(noise, Stateful)
        self._constants = int(problem.horizon), problem.objective
        self._last_stepsize: tuple[int, Number, Any] = 0, Rational(0), None
        self._draws_by_law: dict[int, _Draws] = {}

    @property
    def is_plain_sgd(self) -> bool:
        """Whether the step is equation (1), and neither a method nor the oracle keeps a state."""
        return self.problem.method is None and not isinstance(self.noise, Stateful)

    def require_plain_sgd(self, what: str) -> None:
        """Raise unless the run is plain SGD. `what` names the feature that needs this, for the
        message."""
        if not self.is_plain_sgd:
            name = "noise" if self.problem.method is None else "method"
            raise InputError(
                f"{name}: {getattr(self.problem, name)!r} keeps a state, and {what} is only for "
                "plain SGD"
            )

    @property
    def reads(self) -> frozenset[str]:
        """Which of k, the last noise and the last subgradient the steps so far have depended on."""
        return (self.oracle.reads & _TRACKED if self.oracle else frozenset()) | self._own_reads

    @cached_property
    def _own_reads(self) -> frozenset[str]:
        problem = self.problem
        is_timed = self.shares or problem.method or callable(problem.subgradient)
        return frozenset({"k"} if is_timed or not problem.has_fixed_stepsize else ())

    def subgradient_table(self, k: int) -> list[Number]:
        """G_k on a piecewise-linear objective: left of corner 0, at corner 0, between corners 0 and
        1, and so on, ending right of the last corner."""
        f = self.problem.piecewise_linear
        table = [f.slopes[0]]
        for corner in f.corners:
            table += [self.problem.subgradient_at(k, corner), f.one_sided_slopes(corner)[1]]
        return table

    def query(self, k: int, state: State) -> Query:
        """What the oracle is shown at step k."""
        return self._query(k, state, self._subgradient(k, quick(state.x)))

    def outcomes(self, k: int, state: State) -> tuple[Outcome, ...]:
        """All that step k may draw in this state. Equal laws give the same tuple object."""
        return self._draws(k, state, self._subgradient(k, state.x)).outcomes

    def step(self, k: int, state: State, noise: Point, oracle: Memory = None) -> State:
        """The next state, where W_k = noise and the oracle has moved to the state `oracle`."""
        x, drawn = quick(state.x), (quick(noise), plain(noise), oracle)
        return self._after(k, state._replace(x=x), self._subgradient(k, x), [drawn])[0]

    def successors(self, k: int, state: State) -> tuple[tuple[Outcome, ...], list[State]]:
        """The outcomes of step k in this state, and the state that each leads to."""
        draws = self._draws(k, state, g := self._subgradient(k, state.x))
        return draws.outcomes, self._after(k, state, g, draws.rows)

    def reliably(self, compute: Callable[[], Result]) -> Result:
        """Return `compute()`. If a trace of the oracle proves wrong on the way, start again without
        tracing."""
        return self.oracle.reliably(compute) if self.oracle else compute()

    def _subgradient(self, k: int, x: Point) -> Point:
        if self._pieces is None:
            return self.problem.subgradient_at(k, plain(x))
        corners, table = self._pieces
        i = bisect_left(corners, x)
        return table[2 * i + (i < len(corners) and corners[i] == x)]

    @cached_property
    def _pieces(self) -> tuple[list[Any], list[Number]] | None:
        """The corners and the subgradient table, where one table serves for every step."""
        f = self.problem.objective
        if not isinstance(f, PiecewiseLinear) or callable(self.problem.subgradient):
            return None
        return list(map(quick, f.corners)), self.subgradient_table(1)

    @cached_property
    def _domain(self) -> Domain:
        domain = self.problem.objective.domain
        return lift(domain, quick) if isinstance(domain, Interval) else domain

    def _stepsize(self, k: int) -> tuple[int, Number, Any]:
        """k, η_k, and η_k in gmpy2. The last is remembered, so a schedule is called once for all
        the states of a step."""
        if self._last_stepsize[0] != k:
            stepsize = self.problem.stepsize_at(k)
            self._last_stepsize = k, stepsize, quick(stepsize)
        return self._last_stepsize

    def _query(self, k: int, state: State, g: Point) -> Query:
        x, _, oracle, noise, subgradient, _ = state
        stepsize, (horizon, f) = self._stepsize(k)[1], self._constants
        fields = k, plain(x), g, stepsize, horizon, noise, subgradient, f
        return QueryWithState.of(fields, oracle) if self._has_state else _new(Query, fields)

    def _draws(self, k: int, state: State, g: Point) -> _Draws:
        law: Any = self.noise
        if self.oracle:
            query = self._query(k, state, g)
            law = (
                law_around(self.oracle, query) if self.problem.method else self.oracle.ask(query)[0]
            )
        if (known := self._draws_by_law.get(id(law))) is None:
            if type(law) is not Law and isinstance(law, ContinuousLaw):
                raise InputError(
                    f"noise: {law!r} has infinitely many values; use the engine 'sample'"
                )
            atoms = ((w, None, p) for w, p in law.atoms) if isinstance(law, Law) else law.atoms
            outcomes = tuple(Outcome(*atom) for atom in atoms)
            rows = [(quick(w), w, oracle) for w, oracle, _ in outcomes]
            known = self._draws_by_law[id(law)] = _Draws(law, outcomes, rows)
        return known

    def _after(self, k: int, state: State, g: Point, rows: Sequence[Any]) -> list[State]:
        """The state that each of the drawn `rows` leads to, where G_k = g."""
        x, method, average = state.x, None, None
        share = self.shares and quick(self.shares[k])
        stepsize, quick_g, domain = self._stepsize(k)[2], quick(g), self._domain
        following = []
        for quick_w, w, oracle in rows:
            if self.problem.method is None:
                y = update(domain, x, stepsize, quick_g, quick_w)
            else:
                y, method = self._advance(k, plain(x), g, w, state.method)
            if type(y) is not mpq:
                y = quick(y)
            if share is not None:
                average = quick(state.average + share * y)
            following.append(_new(State, (y, method, oracle, w, g, average)))
        return following
