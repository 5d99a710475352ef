"""A process: an initial state and one step. This is the description that the engines work from.

An objective, an oracle, a method and a running average compose into one. A step has two halves:
`outcomes` says what may be drawn in a state, and `step` says where a draw leads. The other
properties tell the shape of the step, by which an engine chooses its kernel.

A rational iterate is held in gmpy2, and `plain` makes it one of our numbers again.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from lastiterate.arithmetic import Number
from lastiterate.arithmetic.quick import plain, quick
from lastiterate.errors import InputError
from lastiterate.model.memory import Memory
from lastiterate.model.noise.continuous import ContinuousLaw
from lastiterate.model.noise.law import Law
from lastiterate.model.noise.oracle import MEMORY, Query
from lastiterate.model.noise.stateful import Stateful, stateful_form
from lastiterate.model.noise.traced import TracedOracle
from lastiterate.model.objectives.piecewise_linear import PiecewiseLinear
from lastiterate.model.problem import Problem
from lastiterate.model.space.vector import Point

Result = TypeVar("Result")


class State(NamedTuple):
    """All that the future of a run may depend on, apart from k."""

    x: Point
    method: Memory = None
    oracle: Memory = None
    last_noise: Point | None = None
    last_subgradient: Point | None = None
    average: Point | None = None
    """Σ shares[j]·X_{j+1} so far."""


class Process:
    """With `shares`, the weights of X_1, ..., X_n, a state also holds the running average.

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
        self.initial = State(
            quick(problem.start),
            problem.method and problem.method.initial,
            noise.initial if isinstance(noise, Stateful) else None,
            average=shares[0] * problem.start if shares else None,
        )

    @property
    def is_plain_sgd(self) -> bool:
        """Whether the step is equation (1), and neither a method nor the oracle keeps a state."""
        return self.problem.method is None and not isinstance(self.noise, Stateful)

    def require_plain_sgd(self, what: str) -> None:
        """For code that would otherwise ignore a state."""
        if not self.is_plain_sgd:
            name = "noise" if self.problem.method is None else "method"
            raise InputError(
                f"{name}: {getattr(self.problem, name)!r} keeps a state, and {what} is only for "
                "plain SGD"
            )

    @property
    def reads(self) -> frozenset[str]:
        """Which of k, the last noise and the last subgradient the steps so far have depended on."""
        problem = self.problem
        reads = self.noise.reads if isinstance(self.noise, TracedOracle) else frozenset()
        if self.shares or callable(problem.subgradient) or not problem.has_fixed_stepsize:
            reads |= {"k"}
        return (reads | {"k"} if problem.method else reads) & (MEMORY | {"k"})

    def subgradient_table(self, k: int) -> list[Number] | None:
        """G_k left of corner 0, at corner 0, between corners 0 and 1, ..., right of the last one.
        None unless the objective is piecewise linear."""
        f = self.problem.objective
        if not isinstance(f, PiecewiseLinear):
            return None
        table = [f.slopes[0]]
        for corner in f.corners:
            table += [self.problem.subgradient_at(k, corner), f.one_sided_slopes(corner)[1]]
        return table

    def query(self, k: int, state: State) -> Query:
        """What the oracle is shown at step k."""
        return self.problem.query(k, plain(state.x), state.last_noise, state.last_subgradient)

    def step(self, k: int, state: State, noise: Point, oracle: Memory = None) -> State:
        """The next state, where W_k = noise and the oracle has moved to the state `oracle`."""
        x = plain(state.x)
        g = self.problem.subgradient_at(k, x)
        y, method = self.problem.advance(k, x, g, noise, state.method)
        average = state.average + self.shares[k] * y if self.shares else None
        return State(quick(y), method, oracle, noise, g, average)

    def reliably(self, compute: Callable[[], Result]) -> Result:
        """`compute()`, done again without tracing if a trace of the oracle has misled it."""
        return self.noise.reliably(compute) if isinstance(self.noise, TracedOracle) else compute()
