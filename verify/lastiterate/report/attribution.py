"""Which steps, states and laws of an oracle cause its error. These are floats, for display only.

Let D_k(x) be the final gap of a run that is at x at step k, and has no noise from there on. The law
used at (k, x) is credited with P(X_k = x)·(E[D_{k+1}(X_{k+1}) | X_k = x] − D_k(x)), which is what
it would add if no noise came after it. The sum of the credits telescopes to
E[f(X_n) − f⋆] − D_1(x₁).
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lastiterate.engines import snapshots
from lastiterate.model import Interval, Law, Problem
from lastiterate.model.oracles.tabulated import Tabulated

Floats = NDArray[np.float64]

_NEGLIGIBLE = 1e-10
"""States with less mass than this are left out."""
_MOST_HELD = 2**23
"""The most pairs of a step and a state. Past its share, a step keeps only its likeliest states."""
_ROUNDING = 1e-9
"""A float this near to a kink or an edge, relative to its size, is taken to lie on it."""


class Use(NamedTuple):
    """One law of the oracle: where it is used, how often per run on average, and the error it
    adds."""

    law: Law
    steps: tuple[int, int]
    states: tuple[float, float]
    expected_uses: float
    added: float


class Group(NamedTuple):
    """The laws whose largest |W| is within `sizes`, and the error that they add together.

    `steps` and `distances` are the ranges of k and of dist(x, X⋆) in which they add the middle
    four fifths of that error.
    """

    sizes: tuple[float, float]
    laws: int
    steps: tuple[int, int]
    distances: tuple[float, float]
    added: float


@dataclass(frozen=True)
class Attribution:
    """The error that an oracle adds, split by step and state.

    The arrays have one entry for each pair of a step and a state: its probability, the index of the
    law used there, and the error added. `without_noise` is the error of the run with no noise.
    """

    oracle: Tabulated
    horizon: int
    without_noise: float
    steps: NDArray[np.int32]
    states: Floats
    masses: Floats
    choices: NDArray[np.int32]
    added: Floats

    @property
    def total(self) -> float:
        return float(self.added.sum())

    def added_by_law(self) -> Floats:
        return np.asarray(np.bincount(self.choices, self.added, len(self.oracle.laws)), float)

    def worst_laws(self, count: int) -> list[Use]:
        added = self.added_by_law()
        return [
            self._use(int(i)) for i in np.argsort(-added, kind="stable")[:count] if added[i] > 0
        ]

    def groups(self, minimisers: Interval) -> list[Group]:
        """The laws in groups whose sizes span a factor of 4, from the smallest size upward.

        An oracle may have thousands of laws, and no single one then explains much of its error.
        """
        sizes = np.array([abs(largest_outcome(law)) for law in self.oracle.laws])
        counted = (self.added_by_law() != 0) & (sizes > 0)
        ranks = np.full(len(sizes), -1)
        ranks[counted] = np.log2(sizes[counted] / sizes[counted].min()) // 2
        nearest = np.clip(self.states, float(minimisers.lower), float(minimisers.upper))
        groups = []
        for rank in np.unique(ranks[counted]):
            members, used = sizes[ranks == rank], ranks[self.choices] == rank
            first, last = middle_range(self.steps[used], self.added[used], 0.1)
            distances = middle_range(abs(self.states - nearest)[used], self.added[used], 0.1)
            span, added = (members.min(), members.max()), float(self.added[used].sum())
            groups.append(Group(span, len(members), (int(first), int(last)), distances, added))
        return groups

    def laws_causing(self, share: float) -> int:
        """The fewest laws that cause this share of what the noise adds."""
        return self._fewest(np.sort(self.added_by_law())[::-1], share)

    def last_steps_causing(self, share: float) -> int:
        """The fewest final steps that cause this share of what the noise adds."""
        return self._fewest(np.bincount(self.horizon - 1 - self.steps, self.added), share)

    def _fewest(self, parts: NDArray[Any], share: float) -> int:
        return int(np.argmax(np.cumsum(parts) >= share * self.total)) + 1

    def _use(self, choice: int) -> Use:
        used = self.choices == choice
        steps, states = self.steps[used], self.states[used]
        return Use(
            self.oracle.laws[choice],
            (int(steps.min()), int(steps.max())),
            (float(states.min()), float(states.max())),
            float(self.masses[used].sum()),
            float(self.added[used].sum()),
        )


def attribute(problem: Problem, oracle: Tabulated) -> Attribution:
    """Split the error of `problem`, which is a run of at least one update under `oracle`.

    Raises `TooLargeError` if the law of the iterate is too large to follow.
    """
    laws_of_x, most = [], max(_MOST_HELD // problem.horizon, 1)
    for snapshot in snapshots(problem, range(1, problem.horizon + 1)):
        kept = np.flatnonzero(snapshot.masses > _NEGLIGIBLE)
        if len(kept) > most:
            kept = kept[np.sort(np.argpartition(snapshot.masses[kept], -most)[-most:])]
        laws_of_x.append((snapshot.points[kept], snapshot.masses[kept]))
    silent = problem.path([0] * (problem.horizon - 1))
    f, values, chances = problem.piecewise_linear, *_atoms(oracle)
    known = [np.array([*silent, *f.corners], float), *(points for points, _ in laws_of_x)]
    grid = np.unique(np.concatenate(known))
    slopes, intercepts = np.array([f.slopes, f.intercepts], float)[:, _pieces(problem, grid)]
    # D_k is kept on the grid of all states met, and is interpolated at any other.
    final_gap, rows = slopes * grid + intercepts, []
    for k in range(problem.horizon - 1, 0, -1):
        points, masses = laws_of_x[k - 1]
        choices = choices_at(oracle, k, points)
        stepsize, centres = float(problem.stepsize_at(k)), _moved(problem, k, points)
        landings = np.interp(centres[:, None] - stepsize * values[choices], grid, final_gap)
        gains = (chances[choices] * landings).sum(axis=1) - np.interp(centres, grid, final_gap)
        rows.append((np.full(len(points), k, np.int32), points, masses, choices, masses * gains))
        final_gap = np.interp(_moved(problem, k, grid), grid, final_gap)
    columns: list[Any] = [np.concatenate(column) for column in zip(*rows, strict=True)]
    return Attribution(oracle, problem.horizon, float(f.gap(silent[-1])), *columns)


def choices_at(oracle: Tabulated, k: int, points: Floats) -> NDArray[np.int32]:
    """The index of the law that is used at each point."""
    edges, choices = oracle.bands(k)
    units = points / float(oracle.unit)
    bands = np.searchsorted(np.array(edges, float), units + _slack(units), side="right")
    return np.array(choices, np.int32)[bands]


def middle_range(values: NDArray[Any], added: Floats, tail: float) -> tuple[float, float]:
    """The range of the values, less the share `tail` of the `added` error at each end."""
    low, high = np.quantile(values, [tail, 1 - tail], weights=abs(added), method="inverted_cdf")
    return float(low), float(high)


def largest_outcome(law: Law) -> float:
    """The value of W that is furthest from 0."""
    return float(max(np.array(law.values, float), key=abs))


def _atoms(oracle: Tabulated) -> tuple[Floats, Floats]:
    """A row of values and a row of chances for each law, filled up with zeros."""
    table = np.zeros((len(oracle.laws), max(len(law.atoms) for law in oracle.laws), 2))
    for row, law in zip(table, oracle.laws, strict=True):
        row[: len(law.atoms)] = law.atoms
    return table[..., 0], table[..., 1]


def _moved(problem: Problem, k: int, points: Floats) -> Floats:
    """x − η_k·G_k at each point. It is projected later, by interpolation on a grid that ends with
    the domain."""
    f = problem.piecewise_linear
    subgradients = np.array(f.slopes, float)[_pieces(problem, points)]
    for corner in f.corners:
        if (is_there := abs(points - float(corner)) <= _slack(points)).any():
            chosen: Any = problem.subgradient_at(k, corner)
            subgradients[is_there] = float(chosen)
    return np.asarray(points - float(problem.stepsize_at(k)) * subgradients, float)


def _pieces(problem: Problem, points: Floats) -> NDArray[np.intp]:
    return np.searchsorted(np.array(problem.piecewise_linear.kinks, float), points)


def _slack(points: Floats) -> Floats:
    return _ROUNDING * abs(points)
