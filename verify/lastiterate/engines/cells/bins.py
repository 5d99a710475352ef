"""A law as finitely many short intervals, each with its chance."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import gmpy2
import numpy as np

from lastiterate.arithmetic import Number
from lastiterate.engines.stepsizes import moderate_float
from lastiterate.engines.tails import Array
from lastiterate.model import Laplace, Law, Normal, Uniform

_CUTS = {Uniform: (1, 0.0), Normal: (7, 3e-11), Laplace: (24, 1e-9)}
"""How many scales the bins cover, and what that leaves out."""


class Bins(NamedTuple):
    """W is within `radius` of `centres[j]` with the probability `chances[j]`, but for 2 roundings.
    These events are disjoint, and leave out the far tails."""

    centres: Array
    radius: float
    chances: Array


class BinnedLaw:
    """A finite law, or a named one with light tails."""

    def __init__(self, law: Any) -> None:
        self.law = law
        self._family: Any = type(law)
        self._cut, self.left_out = _CUTS.get(self._family, (0, 0.0))
        """At least E[1 + |W|/σ] over the far tails, which no bin covers."""
        self._gradients: dict[Number, Array] = {}

    @property
    def largest(self) -> float:
        """The largest |W| in any bin."""
        if isinstance(self.law, Law):
            return max(abs(moderate_float(w)) for w in self.law.values)
        return self._cut * moderate_float(self.law.scale)

    def count(self, widest: float) -> int:
        """How many bins it takes if none is to be wider than `widest`."""
        if isinstance(self.law, Law):
            return len(self.law.atoms)
        # Few distinct counts keep the cache useful.
        quarters = math.ceil(4 * math.log2(1.01 * moderate_float(self.law.scale) / widest))
        return 2 * self._cut * math.ceil(2 ** (quarters / 4))

    def bins(self, widest: float) -> Bins:
        if isinstance(law := self.law, Law):
            return Bins(self._exact_sums(0), 0.0, np.array([float(p) for _, p in law.atoms]))
        scale, cut = moderate_float(law.scale), self._cut
        parts = self.count(widest) // (2 * cut)
        centres = (np.arange(-cut * parts, cut * parts) + 0.5) * (scale / parts)
        radius = scale / parts / 2 + cut * scale * 2.0**-44
        return Bins(centres, radius, _chances(self._family, cut, parts))

    def gradients(self, subgradient: Number, bins: Bins) -> Array:
        """G + W at each centre. With a finite law it is summed exactly, so that 0 stays 0."""
        if isinstance(self.law, Law):
            return self._exact_sums(subgradient)
        return bins.centres + moderate_float(subgradient)

    def _exact_sums(self, g: Number) -> Array:
        if g not in self._gradients:
            self._gradients[g] = np.array([moderate_float(g + w) for w in self.law.values])
        return self._gradients[g]


@lru_cache(maxsize=256)
def _chances(family: type, cut: int, parts: int) -> Array:
    """At the scale 1, of the intervals of length 1/parts from −cut to cut."""
    with gmpy2.context(precision=96):
        edges = [gmpy2.mpfr(j) / parts for j in range(cut * parts + 1)]
        if family is Normal:
            root = gmpy2.sqrt(2)
            beyond = [gmpy2.erfc(edge / root) for edge in edges]
        else:
            beyond = [1 - edge if family is Uniform else gmpy2.exp(-edge) for edge in edges]
        half = [float(beyond[j] - beyond[j + 1]) / 2 for j in range(cut * parts)]
    return np.array(half[::-1] + half)
