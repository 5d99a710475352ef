"""Solves a programme in floats, for its worst ratio and for proposals of a counterexample or a
certificate. Nothing here decides a verdict."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from gmpy2 import mpq
from scipy import linalg, sparse

from lastiterate.engines.semidefinite import Array, maximise, packed, unpacked
from lastiterate.proofs.gram.linear import Form, combination
from lastiterate.proofs.gram.programme import Programme
from lastiterate.proofs.gram.run import Inner, Scalar

_NOISE = 1e-10
"""Relative sizes below this are taken for the solver's error."""

_MAX_DIGITS = 13
_REWEIGHTINGS = 3
_SIMPLE = 40


class Proposal(NamedTuple):
    """Rational coordinates for each vector of the basis, and a value for each scalar."""

    basis: list[list[Any]]
    scalars: dict[Scalar, Any]


class Recession(NamedTuple):
    """The ways in which a solution can grow without bound. Each of the `directions` adds multiples
    of one long vector to several vectors of the basis, and its key is a basis vector that no other
    direction moves. The `slack` inequalities grow along the way."""

    directions: dict[int, dict[int, Any]]
    slack: set[int]


class Numerics:
    """A programme as arrays. The unknowns are the packed Gram matrix, the scalars, and a factor τ ≥
    0 on the constant terms.

    With τ every form is homogeneous, so any one of them can be normalised to 1. For good
    conditioning each row has length 1, and points, gradients and gaps are measured in units of
    their likely size.
    """

    def __init__(self, programme: Programme) -> None:
        self.programme = programme
        violation = combination((1, programme.lhs), (-1, programme.rhs))
        forms = [*programme.inequalities, *programme.equations]
        forms += [programme.lhs, programme.rhs, violation]
        names = list(dict.fromkeys(name for form in forms for name in form))
        self.scalars = [name for name in names if isinstance(name, Scalar)]
        self.has_constants = None in names
        length, slope = _units(programme)
        self.exact_units = [slope if is_one else length for is_one in programme.is_gradient]
        self.units, self.unit = np.array(self.exact_units, dtype=float), float(length * slope)
        matrices = self._matrices(forms, [name for name in names if isinstance(name, Inner)])
        self.kept = _independent(matrices, programme.is_gradient)
        self.size = len(self.kept)
        rows = np.hstack(
            [
                packed(matrices[:, self.kept][:, :, self.kept]),
                self.unit * _coefficients(forms, self.scalars).toarray(),
                _coefficients(forms, [None] * self.has_constants).toarray(),
            ]
        )
        lengths = np.linalg.norm(rows, axis=1)
        self.lengths = np.where(lengths > 0, lengths, 1)
        rows /= self.lengths[:, None]
        count = len(programme.inequalities)
        self.active = np.flatnonzero(lengths[:count])
        tau = np.eye(rows.shape[1])[rows.shape[1] - self.has_constants :]
        self.inequalities = np.vstack([rows[self.active], tau])
        self.equations = rows[count:-3]
        self.lhs, self.rhs, self.violation = rows[-3:]
        self.trace = self._of_matrix(np.eye(self.size)) + tau.sum(axis=0)

    def _matrices(self, forms: Sequence[Form], names: Sequence[Inner]) -> Array:
        """For each form, the symmetric matrix of its inner products over the basis."""
        size = self.programme.size
        vectors = np.zeros((len(self.programme.vectors), size))
        for row, vector in zip(vectors, self.programme.vectors, strict=True):
            row[list(vector)] = list(map(float, vector.values()))
        vectors *= self.units
        left, right = (vectors.take([name[side] for name in names], axis=0) for side in (0, 1))
        products = (left[:, :, None] * right[:, None, :]).reshape(len(names), size * size)
        halves = (_coefficients(forms, names) @ products).reshape(len(forms), size, size) / 2
        return halves + halves.transpose(0, 2, 1)  # type: ignore[no-any-return]

    def _of_matrix(self, matrix: Array) -> Array:
        return np.concatenate([packed(matrix), np.zeros(len(self.scalars) + self.has_constants)])

    def worst_ratio(self) -> float | None:
        """The largest lhs/rhs, if it is finite."""
        inequalities = np.vstack([_with(self.inequalities, 0), _with(-self.rhs, 1)])
        found = maximise(self.lhs, self.size, inequalities, _with(self.equations, 0))
        return None if found is None else found.value * self.lengths[-3] / self.lengths[-2]

    def counterexamples(self, is_narrow: bool) -> Iterator[Proposal]:
        """Proposals at which the goal fails, from the lowest dimension and the fewest digits.

        The solution keeps as far as it can from the boundary of every inequality, so that it
        survives rounding. The violation gets a wider margin than the rest, so that it is plain to
        see, unless it `is_narrow`.
        """
        strict = np.vstack([self.inequalities, self.violation / (1 if is_narrow else self.size**2)])
        equations = np.vstack([_with(self.equations, 0, 0), _with(self.trace, 0, -1)])
        margin = _with(0 * self.trace, 1)[0]
        accuracy = _NOISE / 100 if is_narrow else _NOISE
        found = maximise(margin, self.size, _with(strict, -1, 0), equations, accuracy)
        if found is None or found.value < accuracy:
            return
        solutions = [found.unknowns[:-1]]
        inequalities, equations = _with(strict, -found.value / 8), np.delete(equations, -2, axis=1)
        for _ in range(_REWEIGHTINGS):
            # This is the log-det heuristic of Fazel, Hindi and Boyd, which lowers the rank.
            gram = unpacked(solutions[-1], self.size)
            weights = np.linalg.inv(gram + np.eye(self.size) * np.trace(gram) / 1000)
            cost = self._of_matrix(weights / np.abs(weights).max())
            if (lower := maximise(-cost, self.size, inequalities, equations, accuracy)) is None:
                break
            solutions.append(lower.unknowns)
        for dimension in range(1, self.size + 1):
            roundings = (list(self._rounded(u, dimension, strict)) for u in reversed(solutions))
            # A claim that meets an equation only nearly may need more digits than the floats show.
            yield from next(filter(None, roundings), [])[: 7 if len(self.equations) else 1 : 3]

    def _rounded(self, unknowns: Array, dimension: int, strict: Array) -> Iterator[Proposal]:
        """The solution in this `dimension`, at each number of decimals for which the `strict`
        inequalities still hold."""
        gram = unpacked(unknowns, self.size)
        scale = unknowns[-1] if self.has_constants else gram.diagonal().max()
        if scale <= 0:
            return
        values, axes = np.linalg.eigh(gram / scale)
        factor = axes[:, -dimension:] * np.sqrt(np.maximum(values[-dimension:], 0))
        # A rotation makes many coordinates 0.
        factor = np.linalg.qr(factor.T).R.T
        scalars = unknowns[len(packed(gram)) :][: len(self.scalars)] / scale
        for digits in range(_MAX_DIGITS):
            places = 10**digits
            coordinates = np.round(factor * self.units[self.kept, None] * places)
            heights = np.round(scalars * self.unit * places)
            vectors = coordinates / self.units[self.kept, None] / places
            rounded = [packed(vectors @ vectors.T), heights / self.unit / places]
            point = np.concatenate([*rounded, [1.0] * self.has_constants])
            if (strict @ point > 0).all() and (np.abs(self.equations @ point) < 1e-2).all():
                basis = [[mpq(0)] * dimension for _ in range(self.programme.size)]
                for index, row in zip(self.kept, coordinates, strict=True):
                    basis[index] = [mpq(int(c), places) for c in row]
                exact = (mpq(int(height), places) for height in heights)
                yield Proposal(basis, dict(zip(self.scalars, exact, strict=True)))

    def weights(self) -> Iterator[list[Any]]:
        """Proposals for the weights of the inequalities and the equations. The first leaves room
        for rounding both in the certificate's matrix and in each weight. If some weight has to be 0
        there is no such room, so the second leaves it in the matrix alone."""
        count, inequalities = len(self.programme.inequalities), _with(self.inequalities, 0)
        for share in (1 / max(len(self.active), 1), 0):
            size = self.trace + share * self.inequalities[: len(self.active)].sum(axis=0)
            equations = np.vstack([_with(self.equations, 0), _with(size, -1)])
            found = maximise(self.violation, self.size, inequalities, equations, _NOISE / 100)
            if found is None or found.value > 0:
                continue
            weights = np.zeros(len(self.lengths) - 3)
            weights[self.active] = found.weights[: len(self.active)] - share * found.value
            weights[count:] = found.weights[len(inequalities) :][: len(self.equations)]
            weights[np.abs(weights) < _NOISE * (not share)] = 0
            yield list(map(mpq, weights * self.lengths[-1] / self.lengths[:-3]))

    def recession(self) -> Recession | None:
        """How a solution can grow without bound while rhs stays as it is, if it can."""
        slacks = self.inequalities[: len(self.active)]
        inequalities = _with(np.vstack([self.inequalities, -self.rhs]), 0)
        size = self.trace + slacks.sum(axis=0)
        equations = np.vstack([_with(self.equations, 0), _with(size, -1)])
        if (found := maximise(0 * size, self.size, inequalities, equations)) is None:
            return None
        values, axes = np.linalg.eigh(unpacked(found.unknowns, self.size))
        growth = slacks @ found.unknowns
        plain = max(values.max(), growth.max(initial=0)) / 100
        span = axes[:, values > plain].T
        pivots = linalg.qr(span, pivoting=True)[2][: len(span)] if len(span) else []
        rows = np.linalg.solve(span[:, pivots], span)
        directions = {
            self.kept[pivot]: {
                index: mpq(Fraction(share).limit_denominator(_SIMPLE)) * self.exact_units[index]
                for index, share in zip(self.kept, row, strict=True)
            }
            for pivot, row in zip(pivots, rows, strict=True)
        }
        return Recession(directions, set(self.active[growth > plain].tolist()))


def _units(programme: Programme) -> tuple[Any, Any]:
    """The likely length of a point and of a gradient. A bound on a distance or on a gap sets the
    first, to the nearest power of ten."""
    constants = programme.constants.items()
    curvature = max((v for name, v in constants if name.field == "smoothness"), default=0)
    slope = max((v for name, v in constants if name.field == "lipschitz"), default=1)

    def is_of_points(name: Any) -> bool:
        basis = (i for place in name for i in programme.vectors[place])
        return isinstance(name, Inner) and not any(programme.is_gradient[i] for i in basis)

    squares = []
    for form in (form for form in programme.inequalities if None in form and len(form) > 1):
        name = next(name for name in form if name is not None)
        bound = abs(float(form[None]) / float(form[name]))
        if isinstance(name, Scalar):
            squares.append(bound / float(curvature) if curvature else (bound / float(slope)) ** 2)
        elif is_of_points(name):
            squares.append(bound)
    length = mpq(10) ** round(math.log10(squares[0]) / 2) if squares and squares[0] else mpq(1)
    return length, curvature * length if curvature else slope


def _coefficients(forms: Sequence[Form], names: Sequence[Any]) -> Any:
    columns = {name: column for column, name in enumerate(names)}
    entries = [
        (float(coefficient), row, columns[name])
        for row, form in enumerate(forms)
        for name, coefficient in form.items()
        if name in columns
    ]
    values, rows, places = np.reshape(entries, (-1, 3)).T
    where = rows.astype(int), places.astype(int)
    return sparse.csr_matrix((values, where), shape=(len(forms), len(names)))


def _independent(matrices: Array, is_gradient: Sequence[bool]) -> list[int]:
    """The vectors of the basis to keep. The others can be set to 0 by a change that affects no
    form, such as a shift of every point. Keeping them would leave the solver's problem with no
    interior."""
    sizes = np.abs(matrices).max(axis=(1, 2), keepdims=True, initial=0)
    stacked = (matrices / np.where(sizes > 0, sizes, 1)).reshape(-1, len(is_gradient))
    left, kept = stacked.T @ stacked, []
    floor = _NOISE * np.maximum(left.diagonal(), _NOISE)
    for index in sorted(range(len(is_gradient)), key=lambda i: not is_gradient[i]):
        if left[index, index] > floor[index]:
            kept.append(index)
            left = left - np.outer(left[index], left[index]) / left[index, index]
    return sorted(kept)


def _with(rows: Array, *columns: float) -> Array:
    """One row or several, with these entries appended to each."""
    rows = np.atleast_2d(rows)
    return np.hstack([rows, np.tile(columns, (len(rows), 1))])
