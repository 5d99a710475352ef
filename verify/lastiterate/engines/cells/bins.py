"""A law of the noise as finitely many atoms, which is the form that a step over cells needs.

A continuous law is cut into short bins, and each bin's probability is shared between its two edges
in the way that keeps its mean. The far tails are left out, and accounted for separately.
"""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import gmpy2
import numpy as np

from lastiterate.engines.stepsizes import moderate_float
from lastiterate.engines.tails import Array
from lastiterate.model import Law, Normal, Uniform


class Atoms(NamedTuple):
    """The values of W in falling order, and their probabilities, each within a few roundings."""

    values: Array
    chances: Array
    spacing: float
    """The width of the bins of a continuous law, and 0 for a finite law."""


class BinnedLaw:
    """A finite law, or a normal, uniform or Laplace one. Its bins cover enough of the line that
    E[(1 + |W|/σ)²; W is in no bin] is at most `left_out`, which is below the given `tolerance`."""

    def __init__(self, law: Any, tolerance: float) -> None:
        self.law, self.left_out, self._scales = law, 0.0, 1
        if not isinstance(law, Law | Uniform):
            while (left_out := _tail_weight(law, self._scales)) > tolerance:
                self._scales += 1
            self.left_out = left_out

    @property
    def largest(self) -> float:
        """The largest |W| of any atom."""
        if isinstance(self.law, Law):
            return max(abs(moderate_float(self.law.values[end])) for end in (0, -1))
        return self._scales * moderate_float(self.law.scale)

    def count(self, widest: float) -> int:
        """The number of atoms, if no bin is to be wider than `widest`."""
        if isinstance(self.law, Law):
            return len(self.law.atoms)
        return 2 * self._scales * self._bins_per_scale(widest) + 1

    def atoms(self, widest: float) -> Atoms:
        if isinstance(law := self.law, Law):
            rows = [(moderate_float(w), float(chance)) for w, chance in reversed(law.atoms)]
            values, chances = np.array(rows).T.copy()
            return Atoms(values, chances, 0.0)
        family: type = type(law)
        parts = self._bins_per_scale(widest)
        half = np.zeros((last := self._scales * parts) + 1)
        for whole in range(self._scales):
            half[whole * parts : (whole + 1) * parts + 1] += _edge_chances(family, whole, parts)
        chances = np.concatenate([half[:0:-1], 2 * half[:1], half[1:]])
        spacing = moderate_float(law.scale) / parts
        return Atoms(np.arange(last, -last - 1, -1) * spacing, chances, spacing)

    def _bins_per_scale(self, widest: float) -> int:
        """A power of 2, so that the cache of probabilities is often hit."""
        return 1 << max(math.ceil(math.log2(moderate_float(self.law.scale) / widest)), 0)


def _tail_weight(law: Any, cut: int) -> float:
    """A bound on E[(1 + |W|)²; |W| > cut] for the normal or Laplace law of scale 1."""
    return (cut + 3) ** 2 * math.exp(-(cut**2) / 2 if isinstance(law, Normal) else -cut)


@lru_cache(maxsize=1024)
def _edge_chances(family: type, whole: int, parts: int) -> Array:
    """Cut [whole, whole + 1] into equal bins. Returns what each edge gets of their probability,
    under the family's law of scale 1."""
    with gmpy2.context(precision=128):
        tails = [_beyond(family, whole + gmpy2.mpfr(j) / parts) for j in range(parts + 1)]
        # Over a bin, the mean of P(W > t) is the fall in E(W − t)₊ divided by the bin's width.
        means = [(tails[j][1] - tails[j + 1][1]) * parts for j in range(parts)]
        levels = [tails[0][0], *means, tails[-1][0]]
        return np.array([float(levels[j] - levels[j + 1]) for j in range(parts + 1)])


def _beyond(family: type, t: Any) -> tuple[Any, Any]:
    """P(W > t) and E(W − t)₊, for t ≥ 0."""
    if family is Normal:
        chance = gmpy2.erfc(t / gmpy2.sqrt(2)) / 2
        return chance, gmpy2.exp(-t * t / 2) / gmpy2.sqrt(2 * gmpy2.const_pi()) - t * chance
    if family is Uniform:
        return (1 - t) / 2, (1 - t) ** 2 / 4
    return (gmpy2.exp(-t) / 2,) * 2
