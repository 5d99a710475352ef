"""From masses on states to an expectation, with no rounding."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from operator import mul
from typing import Any, NamedTuple

from gmpy2 import mpq

from lastiterate.arithmetic import Number, Surd
from lastiterate.arithmetic.functions import rigorous
from lastiterate.arithmetic.number import RATIONAL_TYPES
from lastiterate.engines.graph import Graph
from lastiterate.engines.lattice import Lattice
from lastiterate.engines.pieces import plain, quick
from lastiterate.engines.question import Question
from lastiterate.model import PiecewiseLinear, Point


class Masses(NamedTuple):
    """State `first` + i has the mass `weights[i]`/`total`."""

    first: int
    weights: Sequence[Any]
    total: Any

    def atoms(self, space: Lattice | Graph) -> Iterator[tuple[Point, Any]]:
        """Each point that has mass, and its weight."""
        return ((space.point(i), w) for i, w in enumerate(self.weights, self.first) if w)


def integrate(question: Question, space: Lattice | Graph, masses: Masses) -> tuple[Number, Number]:
    """The sums of mass·of and of mass·|of|. Only states with mass are shown to the function."""
    f, function = question.problem.objective, question.of.function
    if isinstance(space, Lattice) and isinstance(f, PiecewiseLinear) and function == f.gap:
        value = size = _sum_of_gaps(f, space, masses)
    else:
        value = size = 0
        for point, weight in masses.atoms(space):
            term = evaluate(function, point)
            value, size = value + term * weight, size + abs(term) * weight
    scale = mpq(1, masses.total)
    return plain(value * scale), plain(size * scale)


def evaluate(function: Callable[[Point], Number], point: Point) -> Any:
    """The value in the quickest arithmetic that holds it. A float is refused."""
    value = function(point)
    return quick(value) if isinstance(value, (*RATIONAL_TYPES, Surd)) else rigorous(value)


def _sum_of_gaps(f: PiecewiseLinear, lattice: Lattice, masses: Masses) -> Any:
    """The gap is affine on each piece, so two sums of integers stand for all its states."""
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
