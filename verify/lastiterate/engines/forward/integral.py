"""Turns masses on states into an expectation. Rationals are summed exactly."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import pairwise
from operator import mul
from typing import Any, NamedTuple

from gmpy2 import mpq

from lastiterate.arithmetic import Estimate, Number, Surd
from lastiterate.arithmetic.quick import plain, quick
from lastiterate.engines.question import Question
from lastiterate.engines.states.graph import Graph
from lastiterate.engines.states.lattice import Lattice
from lastiterate.model import PiecewiseLinear, Point
from lastiterate.model.value import lift

MAX_ROOTS = 256
"""A sum of more square roots than this becomes an interval, because each new term must be compared
with all the others."""


class Masses(NamedTuple):
    """State `first` + i has the mass `weights[i]`/`total`."""

    first: int
    weights: Sequence[Any]
    total: Any

    def atoms(self, space: Lattice | Graph) -> Iterator[tuple[Point, Any]]:
        """Each point that has mass, and its weight."""
        return ((space.point(i), w) for i, w in enumerate(self.weights, self.first) if w)


def integrate(
    question: Question, space: Lattice | Graph, masses: Masses, known: Mapping[int, Any] = {}
) -> tuple[Number, Number]:
    """Σ mass·of and Σ mass·|of|, for the question's function `of`. It is called only at states that
    have mass, and whose value is not already `known`."""
    f = _gap_asked_for(question)
    if f and isinstance(space, Lattice):
        value = size = _sum_of_gaps(f, space, masses)
    elif f and isinstance(space, Graph) and space.layers:
        value = size = space.layers.sum_of_gaps(masses.weights)
    else:
        value = size = 0
        value_at = _function_of_states(question, space)
        for state, weight in enumerate(masses.weights, masses.first):
            if not weight:
                continue
            term = known[state] if state in known else value_at(state)
            value, size = value + term * weight, size + abs(term) * weight
            if type(value) is not mpq and isinstance(value, Surd) and len(value.terms) > MAX_ROOTS:
                value, size = Estimate.around(value), size + Estimate.around(0)
    scale = mpq(1, masses.total)
    return plain(value * scale), plain(size * scale)


def _function_of_states(question: Question, space: Lattice | Graph) -> Callable[[int], Any]:
    if isinstance(space, Graph) and (f := _gap_asked_for(question)):
        gap = lift(f, quick).gap
        return lambda node: gap(space.quick_point(node))
    return lambda state: question.of.value(space.point(state))


def values_on(question: Question, lattice: Lattice, states: Sequence[int]) -> list[Any]:
    """The value of the question's function at each state."""
    if (f := _gap_asked_for(question)) is None:
        return [question.of.value(lattice.point(state)) for state in states]

    @cache
    def line(piece: int, rank: int) -> tuple[Any, Any]:
        slope = quick(f.slopes[piece])
        return quick(slope * lattice.point(rank) + f.intercepts[piece]), slope * lattice.spacing

    cuts, values = [lattice.span(kink)[0] for kink in f.kinks], []
    for state in states:
        whole, rank = divmod(state, len(lattice.residues))
        height, rise = line(bisect_right(cuts, state), rank)
        values.append(quick(height + rise * whole))
    return values


def _gap_asked_for(question: Question) -> PiecewiseLinear | None:
    """The objective, if it is piecewise linear and the question is about its gap. Otherwise
    None."""
    f = question.problem.objective
    return (
        f
        if isinstance(f, PiecewiseLinear)
        and question.of.function == f.gap
        and not question.of.has_stated_bounds
        else None
    )


def _sum_of_gaps(f: PiecewiseLinear, lattice: Lattice, masses: Masses) -> Any:
    """Σ mass·(f − f⋆) on a lattice. The gap is affine on each piece, so two sums of integers cover
    all of a piece's states."""
    first, stride = masses.first, len(lattice.residues)
    stop = first + len(masses.weights)
    cuts = [first, *(min(max(lattice.span(kink)[0], first), stop) for kink in f.kinks), stop]
    constant, spacings, by_residue = mpq(0), mpq(0), [mpq(0)] * stride
    for (low, high), slope, intercept in zip(pairwise(cuts), f.slopes, f.intercepts, strict=True):
        for state in range(low, min(low + stride, high)):
            weights = masses.weights[state - first : high - first : stride]
            whole, rank = divmod(state, stride)
            mass = sum(weights)
            constant += quick(intercept) * mass
            by_residue[rank] += quick(slope) * mass
            spacings += quick(slope) * sum(map(mul, weights, range(whole, whole + len(weights))))
    offsets = sum(lattice.point(rank) * factor for rank, factor in enumerate(by_residue))
    return constant + offsets + lattice.spacing * spacings
