"""Objectives as functions of many states at once. A state is a row of floats, x − `best`."""

from typing import Any, Protocol

import numpy as np

from lastiterate.engines.sample.confidence import Floats, as_float
from lastiterate.engines.sample.general import row
from lastiterate.model import MaxAffine, Objective, PiecewiseQuadratic, Point, Quadratic
from lastiterate.model.space.vector import shaped_like

_TIE = 2.0**-44


class Shape(Protocol):
    def gradients(self, states: Floats, blur: float) -> Floats:
        """NaN where a state may be on a kink. One within `blur`·L of a kink counts as on it."""

    def gaps(self, states: Floats) -> Floats: ...


def shape_of(f: Objective, best: Point) -> Shape | None:
    if isinstance(f, Quadratic):
        return _Quadratic(f, best)
    if isinstance(f, PiecewiseQuadratic):
        return _Pieces(f, best)
    return _Maximum(f, best) if isinstance(f, MaxAffine) else None


class _Quadratic:
    def __init__(self, f: Quadratic, best: Point) -> None:
        self.slope = row(f.subgradient(best))
        units = (shaped_like(best, unit) for unit in np.eye(len(self.slope), dtype=int).tolist())
        self.hessian = np.array([row(f.subgradient(f.centre + unit)) for unit in units])

    def gradients(self, states: Floats, blur: float) -> Floats:
        return self.slope + states @ self.hessian

    def gaps(self, states: Floats) -> Floats:
        values: Floats = (states * (self.slope + states @ self.hessian / 2)).sum(axis=1)
        return values


class _Pieces:
    """Each piece is measured from its point nearest to `best`."""

    def __init__(self, f: PiecewiseQuadratic, best: Point) -> None:
        lefts, rights = (f.domain.lower, *f.kinks), (*f.kinks, f.domain.upper)
        feet = [min(max(best, left), right) for left, right in zip(lefts, rights, strict=True)]
        pieces = zip(feet, f.curvatures, f.slopes, strict=True)
        table = [(x - best, f.gap(x), a * x + b, a) for x, a, b in pieces]
        self.table = np.array([list(map(as_float, piece)) for piece in table]).T
        self.stops = np.array([*(as_float(kink - best) for kink in f.kinks), np.inf])
        self.at_kinks = np.array([as_float(f.subgradient(kink)) for kink in f.kinks])
        # L may be infinite, so the slopes beside the kinks stand for it.
        sides = ((x, j) for i, x in enumerate(f.kinks) for j in (i, i + 1))
        slopes = (abs(f.curvatures[j] * x + f.slopes[j]) for x, j in sides)
        self.steepest = as_float(max(slopes, default=0))

    def _locate(self, states: Floats) -> Any:
        piece = self.stops[:-1].searchsorted(states)
        foot, height, slope, curvature = (column[piece] for column in self.table)
        return self.stops[piece], states - foot, height, slope, curvature

    def gradients(self, states: Floats, blur: float) -> Floats:
        stop, past, _, slope, curvature = self._locate(states)
        found = np.where(states == stop, np.nan, slope + curvature * past)
        if not (reach := blur * self.steepest):
            return found
        kink = self.stops[:-1].searchsorted(states - reach)
        is_near = self.stops[kink] <= states + reach
        return np.where(is_near, self.at_kinks.take(kink, mode="clip"), found)

    def gaps(self, states: Floats) -> Floats:
        _, past, height, slope, curvature = self._locate(states[:, 0])
        values: Floats = height + past * (slope + curvature * past / 2)
        return values


class _Maximum:
    def __init__(self, f: MaxAffine, best: Point) -> None:
        pieces = dict.fromkeys(zip(f.slopes, f.intercepts, strict=True))
        self.slopes = np.array([row(slope) for slope, _ in pieces])
        self.levels = np.array([[as_float(a @ best + b - f.least_value)] for a, b in pieces])

    def gradients(self, states: Floats, blur: float) -> Floats:
        heights = self.slopes @ states.T + self.levels
        if blur:
            is_tied = heights >= heights.max(axis=0) - blur * (self.slopes**2).sum(axis=1).max()
            first: Floats = self.slopes[is_tied.argmax(axis=0)]
            return first
        rounding = _TIE * (abs(self.slopes) @ abs(states.T) + abs(self.levels))
        may_lead = heights + rounding >= (heights - rounding).max(axis=0)
        return np.where(may_lead.sum(axis=0)[:, None] > 1, np.nan, may_lead.T @ self.slopes)

    def gaps(self, states: Floats) -> Floats:
        values: Floats = (self.slopes @ states.T + self.levels).max(axis=0)
        return values
