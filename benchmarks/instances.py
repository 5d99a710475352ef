"""The problems, as plain numbers that every tool can read."""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise
from random import Random
from typing import NamedTuple


class Instance(NamedTuple):
    """A convex piecewise-linear f with f⋆ = f(0) = 0, and a run on it.

    The noise is standard normal if there are no `values`. Otherwise it is one of them, times
    `size`, which depends on whichever of k and x are in `reads`, by the rule that `formula` names.
    """

    kinks: tuple[Fraction, ...]
    slopes: tuple[Fraction, ...]
    values: tuple[Fraction, ...]
    chances: tuple[Fraction, ...]
    domain: tuple[float, float] = (-1, 1)
    start: Fraction = Fraction(1, 2)
    horizon: int = 1
    stepsize: Fraction = Fraction(1)
    reads: tuple[str, ...] = ()
    formula: str = "steps"
    decays: bool = False
    """Whether step k is `stepsize`/√k."""

    def run(self, horizon: int, stepsize: Fraction | None = None) -> "Instance":
        """By default η = 1/√n, for a square n."""
        return self._replace(horizon=horizon, stepsize=stepsize or Fraction(1, math.isqrt(horizon)))

    def size(self, query):
        """For a `Query`, or its fields in arrays."""
        match self.formula:
            case "scale":
                return 1 + abs(query.x)
            case "quantiser":
                return 1 + 4 * abs(query.x) // 1 / 4
            case "cycle":
                return 1 + query.k % 3
        # The noise grows with time, and right of 0.
        later = 3 * query.k // self.horizon if "k" in self.reads else 0
        return 1 + later + (query.x > 0 if "x" in self.reads else 0)

    @property
    def lines(self) -> list[tuple[Fraction, Fraction]]:
        """The slope and intercept of each piece."""
        heights = [Fraction(0)]
        for kink, (left, right) in zip(self.kinks, pairwise(self.slopes), strict=True):
            heights.append(heights[-1] + (left - right) * kink)
        return [(a, b - max(heights)) for a, b in zip(self.slopes, heights, strict=True)]

    @property
    def at_kinks(self) -> list[Fraction]:
        """The subgradient of least magnitude."""
        return [min(max(left, Fraction(0)), right) for left, right in pairwise(self.slopes)]


def _fractions(text: str) -> tuple[Fraction, ...]:
    return tuple(map(Fraction, text.split()))


FIVE_PIECES = Instance(
    *map(_fractions, ("-1/2 -1/8 0 1/4", "-1 -1/2 -1/4 1/2 1", "-2 0 1", "1/6 1/2 1/3"))
)
"""examples/problems/five-pieces.toml."""


def family(seed: int) -> Iterator[tuple[str, Instance]]:
    """Each member stretches one thing that an engine might have been tuned to."""
    shapes = {
        "1-kink": {"kinks": 1, "values": 2},
        "100-kinks": {"kinks": 100},
        "30-values": {"values": 30},
        "1000-values": {"values": 1000},
        "awkward": {"grid": 21, "weights": 10**6, "start": Fraction(5, 11)},
        "open": {"domain": (-math.inf, math.inf)},
        "half-open": {"domain": (-1, math.inf)},
        "reads-k": {"reads": ("k",)},
        "reads-x": {"reads": ("x",)},
        "reads-k-x": {"reads": ("k", "x")},
        "scale": {"reads": ("x",), "formula": "scale"},
        "quantiser": {"reads": ("x",), "formula": "quantiser"},
        "cycle": {"reads": ("k",), "formula": "cycle"},
    }
    for name, shape in shapes.items():
        yield name, _drawn(Random(f"{seed} {name}"), **shape)


def _drawn(random: Random, kinks=5, values=4, grid=4, weights=9, **fields) -> Instance:
    """Slopes and noise values are multiples of 1/`grid`, or finer if there are many."""
    grid = max(grid, kinks, values // 4)
    places = [0, *random.sample([j for j in range(-96, 97) if j], kinks - 1)]
    left = sum(place <= 0 for place in places)
    slopes = [-j for j in random.sample(range(1, grid + 2), left)]
    slopes += random.sample(range(1, grid + 2), kinks + 1 - left)
    sizes = random.sample(range(1, 3 * grid + 1), values // 2)
    shares = [random.randint(1, weights) for _ in sizes]
    return Instance(
        tuple(Fraction(place, 97) for place in sorted(places)),
        tuple(Fraction(slope, grid) for slope in sorted(slopes)),
        tuple(Fraction(sign * size, grid) for size in sizes for sign in (-1, 1)),
        tuple(Fraction(share, 2 * sum(shares)) for share in shares for _ in (-1, 1)),
        **fields,
    )
