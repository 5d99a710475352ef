"""Solves semidefinite programmes in floats, with Clarabel. A solution is only a proposal, which the
caller must check exactly."""

from __future__ import annotations

from functools import cache
from typing import Any, NamedTuple, TypeAlias

import clarabel
import numpy as np
from scipy import sparse

Array: TypeAlias = np.ndarray[Any, np.dtype[np.float64]]

_USABLE = ("Solved", "AlmostSolved", "InsufficientProgress", "MaxIterations")


class Solution(NamedTuple):
    """The best `unknowns`, the objective's `value` there, and the dual `weights`: those of the
    inequalities, and then those of the equations."""

    unknowns: Array
    value: float
    weights: Array


@cache
def _triangle(size: int) -> tuple[Any, Any, Array]:
    """Clarabel's order of the entries, and the factors that make packing keep inner products."""
    rows, columns = np.tril_indices(size)
    return rows, columns, np.where(rows == columns, 1, np.sqrt(2))


def packed(matrices: Array) -> Array:
    """The lower triangle of each symmetric matrix as a vector, scaled so that inner products are
    kept."""
    rows, columns, factors = _triangle(matrices.shape[-1])
    return matrices[..., rows, columns] * factors


def unpacked(unknowns: Array, size: int) -> Array:
    """The matrix at the start of a vector of unknowns."""
    rows, columns, factors = _triangle(size)
    matrix = np.empty((size, size))
    matrix[rows, columns] = matrix[columns, rows] = unknowns[: len(rows)] / factors
    return matrix


def maximise(
    objective: Array, size: int, inequalities: Array, equations: Array, tolerance: float = 1e-8
) -> Solution | None:
    """Maximise objective·u, where u starts with a packed positive semidefinite matrix of this
    `size`.

    A row (a, b) of `inequalities` says that a·u + b ≥ 0, and a row of `equations` that a·u + b = 0.
    The result is None if there is no such u, or no largest value. The solver is limited by its
    iterations, and never by a clock.
    """
    count, entries = len(objective), size * (size + 1) // 2
    rows = np.vstack([inequalities, equations, np.eye(entries, count + 1)])
    if not (size and np.isfinite(rows).all() and np.isfinite(objective).all()):
        return None
    cones = [
        clarabel.NonnegativeConeT(len(inequalities)),
        clarabel.ZeroConeT(len(equations)),
        clarabel.PSDTriangleConeT(size),
    ]
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.max_threads, settings.max_iter = False, 1, 60
    settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = tolerance
    settings.direct_solve_method = "faer"
    no_quadratic, constraints = sparse.csc_matrix((count, count)), sparse.csc_matrix(-rows[:, :-1])
    solver = clarabel.DefaultSolver(
        no_quadratic, -objective, constraints, rows[:, -1], cones, settings
    )
    try:
        found = solver.solve()
    except BaseException as error:
        # Clarabel panics where a factorisation fails, and no module exports that exception.
        if type(error).__name__ != "PanicException":
            raise
        return None
    unknowns, weights = np.array(found.x), np.array(found.z)[: len(rows) - entries]
    if str(found.status) not in _USABLE or not np.isfinite([*unknowns, *weights]).all():
        return None
    return Solution(unknowns, -found.obj_val, weights)
