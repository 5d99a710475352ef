"""Expectations on an unconstrained quadratic, from the recursion for two moments.

Along each axis the component c of x − centre moves to c − η(a·c + b), where (a, b) is drawn afresh
at each step. So E[c] and E[c²] follow a linear recursion, whatever the law. The gap, the squared
distance and the squared gradient are all sums of the c², and need no mixed moments.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from gmpy2 import mpq

from lastiterate.arithmetic import Attempt, Estimate, Number, Surd
from lastiterate.arithmetic.functions import rigorous
from lastiterate.arithmetic.number import is_infinite
from lastiterate.arithmetic.quick import plain, quick, size_in_bits
from lastiterate.arithmetic.work import spend
from lastiterate.engines.question import Iterate, Observable, Question
from lastiterate.errors import TooLargeError
from lastiterate.model import (
    ContinuousLaw,
    Law,
    Mixture,
    Point,
    Problem,
    Process,
    Quadratic,
    Sampling,
    TracedOracle,
)
from lastiterate.model.noise.combinators import Minibatch, batch_mean
from lastiterate.progress import task

MAX_STEPS = 2**22
"""The most steps, summed over all axes, for a schedule or an average. A fixed step is handled by
repeated squaring, and has no such limit."""

MAX_BITS = 2**22
"""The most bits in an exact moment. "auto" changes to an enclosure long before that."""

LARGEST_EXPONENT = 2**16

_MAX_BITS_IN_ALL = 2**30
_AUTO_BITS = 2**13
_SHARED_STEPSIZES = 2**16
_BITS_PER_ROOT = 2**10


def by_moments(
    problem: Problem,
    of: Observable | Callable[[Point], Number] | None = None,
    iterate: Iterate | None = None,
    engine: str = "auto",
) -> Estimate | None:
    """Like `expectation`, but returns None where the recursion does not apply.

    >>> by_moments(Problem(Quadratic(1), Law.uniform([-1, 1]), 1, "1/2", 4)).exact
    Fraction(11, 64)
    """
    f = problem.objective
    if not (isinstance(f, Quadratic) and f.is_unconstrained and Process(problem).is_plain_sgd):
        return None
    weights, lines = _weights(f, Observable.read(problem, of).function), _lines(f, problem)
    if weights is None or lines is None:
        return None
    question, starts = Question.read(problem, of, iterate), f.components(problem.start - f.centre)
    axes = [axis for axis in zip(weights, lines, starts, strict=True) if axis[0]]
    if (rounds := 0 if _has_one_map(question) else question.steps * len(axes)) > MAX_STEPS:
        raise TooLargeError(
            f"horizon: {problem.horizon}, along {len(axes)} axes, is past the limit of {MAX_STEPS} "
            "steps for a schedule or an average"
        )

    def total(number: Callable[[Any], Any], max_bits: int | None) -> Any:
        spend(5000 * rounds)
        schedule = problem.enclosed_stepsize_at if max_bits is None else problem.stepsize_at
        stepsize_at = lru_cache(_SHARED_STEPSIZES)(schedule)
        terms = (
            number(w) * _Axis(question, stepsize_at, line, c, number, max_bits).run()
            for w, line, c in axes
        )
        return sum(terms, number(0))

    attempt, longest = Attempt.current(), min(MAX_BITS, _MAX_BITS_IN_ALL // (rounds + 1))
    if engine == "exact":
        return rigorous(plain(total(quick, longest)))
    if engine == "auto":
        with suppress(TooLargeError):
            return rigorous(plain(total(quick, min(longest, _AUTO_BITS * 8**attempt.refinement))))
    enclosed: Estimate = total(_enclosed, None)
    if not enclosed.upper < 2**LARGEST_EXPONENT:
        raise TooLargeError(
            f"stepsize: the run diverges, and a moment is past the limit of 2^{LARGEST_EXPONENT}"
        )
    return enclosed


def _enclosed(number: Number) -> Estimate:
    return number if isinstance(number, Estimate) else Estimate.around(quick(number))


def _weights(f: Quadratic, function: Callable[[Point], Number]) -> list[Number] | None:
    """The wᵢ for which function(x) = Σ wᵢcᵢ², or None if it is not known to have that form."""
    axes = list(zip(f.eigenvalues, f.squared_lengths, strict=True))
    if function == f.gap:
        return [curvature * size / 2 for curvature, size in axes]
    if function == f.squared_distance:
        return [size * bool(curvature) for curvature, size in axes]
    if function == f.squared_gradient:
        return [curvature**2 * size for curvature, size in axes]
    return None


class _GradientMoments(NamedTuple):
    """The moments of the random gradient a·c + b along one axis: the expectations of a, b, a², ab
    and b²."""

    a: Any
    b: Any
    aa: Any
    ab: Any
    bb: Any


def _lines(f: Quadratic, problem: Problem) -> list[_GradientMoments] | None:
    """The moments of the gradient along each axis, or None if the noise does not give them."""
    noise = problem.noise.oracle if isinstance(problem.noise, TracedOracle) else problem.noise
    if isinstance(noise, Mixture) and (noise.dimension or noise.mean != 0):
        return None
    if isinstance(noise, ContinuousLaw) and not is_infinite(noise.second_moment):
        # The coordinates are independent, so every direction has the same variance.
        axes = zip(f.eigenvalues, f.squared_lengths, strict=True)
        return [_GradientMoments(a, 0, a * a, 0, noise.second_moment / size) for a, size in axes]
    if (laws := _laws_of_lines(f, problem, noise)) is None:
        return None
    rows = (
        [(p * a, p * b, p * a * a, p * a * b, p * b * b) for (a, b), p in law.atoms] for law in laws
    )
    return [_GradientMoments(*map(sum, zip(*row, strict=True))) for row in rows]


def _laws_of_lines(f: Quadratic, problem: Problem, noise: object) -> list[Law] | None:
    """The law of (a, b) along each axis."""
    if isinstance(noise, Law):
        atoms = [(f.components(w), p) for w, p in noise.atoms]
        return [Law(((a, b[i]), p) for b, p in atoms) for i, a in enumerate(f.eigenvalues)]
    if isinstance(noise, Sampling) and noise.objective == f:
        return noise.lines
    if isinstance(noise, Minibatch) and (laws := _laws_of_lines(f, problem, noise.oracle)):
        return [batch_mean(law, noise.size) for law in laws]
    return None


class _Map(NamedTuple):
    """One or more steps: E[c] goes to `slope`·E[c] + `shift`, and E[c²] goes to
    `square`·E[c²] + `cross`·E[c] + `constant`."""

    square: Any
    constant: Any
    slope: Any = None
    shift: Any = None
    cross: Any = None
    """`slope`, `shift` and `cross` are None where E[c] does not affect the answer."""

    def apply(self, mean: Any, moment: Any) -> tuple[Any, Any]:
        moment = self.square * moment + self.constant
        if self.slope is None:
            return mean, moment
        return self.slope * mean + self.shift, moment + self.cross * mean

    def twice(self) -> _Map:
        """The map composed with itself."""
        (shift, constant), square = self.apply(self.shift, self.constant), self.square * self.square
        if self.slope is None:
            return _Map(square, constant)
        cross = (self.square + self.slope) * self.cross
        return _Map(square, constant, self.slope * self.slope, shift, cross)


def _has_one_map(question: Question) -> bool:
    """Whether every step is the same map, so that repeated squaring can take them all."""
    return question.problem.has_fixed_stepsize and not (question.average or question.mixture)


class _Axis:
    """The recursion along one axis, in the arithmetic that `number` converts to."""

    def __init__(
        self,
        question: Question,
        stepsize_at: Callable[[int], Number],
        line: _GradientMoments,
        start: Number,
        number: Callable[[Any], Any],
        max_bits: int | None,
    ) -> None:
        self.question, self.number, self.max_bits = question, number, max_bits
        self.start, self.stepsize_at = number(start), stepsize_at
        self.ignores_mean = not (line.b or line.ab or question.average)
        self.exact_factors = [
            quick(c)
            for c in (1, -line.a, -line.b, -2 * line.a, -2 * line.b, line.aa, 2 * line.ab, line.bb)
        ]
        self.factors = list(map(number, self.exact_factors))

    def run(self) -> Any:
        """E[c²] at the iterate asked for, or its average over time."""
        question, number = self.question, self.number
        mean, moment = self.start, self.start * self.start
        if _has_one_map(question):
            step = self._step(1)
            for place in range(question.steps.bit_length()):
                step = self._checked(step.twice()) if place else step
                if question.steps >> place & 1:
                    mean, moment = step.apply(mean, moment)
            return moment
        if question.average:
            return self._averaged(mean, moment, list(map(number, question.average)))
        shares = question.mixture
        mixed = number(shares[0]) * moment if shares else None
        for k, step in self._steps():
            mean, moment = self._checked(step.apply(mean, moment))
            if shares:
                (mixed,) = self._checked([mixed + number(shares[k]) * moment])
        return mixed if shares else moment

    def _averaged(self, mean: Any, moment: Any, shares: list[Any]) -> Any:
        """With s the weighted sum so far, E[s], E[s·c] and E[s²] join the recursion."""
        total, product, square = (
            shares[0] * mean,
            shares[0] * moment,
            shares[0] * shares[0] * moment,
        )
        for k, step in self._steps():
            mean, moment = step.apply(mean, moment)
            before = step.slope * product + step.shift * total
            total, product = total + shares[k] * mean, before + shares[k] * moment
            (square,) = self._checked([square + shares[k] * (before + product)])
        return square

    def _steps(self) -> Iterator[tuple[int, _Map]]:
        steps = self.question.steps
        fixed = self._step(1) if self.question.problem.has_fixed_stepsize else None
        with task("moments", steps) as report:
            for k in range(1, steps + 1):
                yield k, fixed or self._step(k)
                report(k)

    def _step(self, k: int) -> _Map:
        """The map of step k. For a rational stepsize it is computed exactly and then converted,
        which is faster than computing it in intervals."""
        is_rational = type(stepsize := quick(self.stepsize_at(k))) is mpq
        one, a, b, two_a, two_b, aa, ab, bb = self.exact_factors if is_rational else self.factors
        stepsize = stepsize if is_rational else self.number(stepsize)
        square, constant = one + stepsize * (two_a + stepsize * aa), stepsize * stepsize * bb
        if self.ignores_mean:
            terms = [square, constant]
        else:
            terms = [
                square,
                constant,
                one + stepsize * a,
                stepsize * b,
                stepsize * (two_b + stepsize * ab),
            ]
        return _Map(*(map(self.number, terms) if is_rational else terms))

    def _checked(self, numbers: Any) -> Any:
        if self.max_bits is not None and max(map(_effort, numbers)) > self.max_bits:
            raise TooLargeError(
                f"horizon: at {self.question.problem.horizon} the moments are too long for the "
                "engine 'exact'; use 'enclosure'"
            )
        return numbers


def _effort(number: Any) -> int:
    """The cost of arithmetic on a number, counted in bits. Sums of roots multiply term by term, so
    the cost grows with the square of their count."""
    roots = len(number.terms) if isinstance(number, Surd) else 0
    return size_in_bits(number) + _BITS_PER_ROOT * roots**2
