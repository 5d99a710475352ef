"""The worst case by the obvious method, one call of `linprog` for each step and state, timed
against `worst_case`. It shares no code with it but the update rule."""

import argparse
import time
from functools import cache

import numpy as np
from scipy.optimize import linprog

from lastiterate import Law, NoiseLimits, PiecewiseLinear, Problem, worst_case
from lastiterate.model.problem import update


def best_mean(noises, outcomes, variance):
    """The largest E[outcome] over centred laws on `noises` with at most this variance."""
    w, size = np.array(noises, float), max(outcomes) or 1
    found = linprog(
        -np.array(outcomes) / size,
        A_ub=[w**2],
        b_ub=[float(variance)],
        A_eq=[np.ones(len(w)), w],
        b_eq=[1, 0],
        options={"dual_feasibility_tolerance": 1e-10, "primal_feasibility_tolerance": 1e-10},
    )
    return -found.fun * size


def plain_worst_case(problem, limits, subgradient_parts=None):
    f, count = problem.objective, limits.bound // limits.spacing
    noises = [j * limits.spacing for j in range(-count, count + 1)]

    @cache
    def value(k, x):
        if k == problem.horizon:
            return float(f.gap(x))
        if subgradient_parts:
            return max(after(k, x, g) for g in f.subgradient_grid(x, subgradient_parts))
        return after(k, x, problem.subgradient_at(k, x))

    def after(k, x, g):
        step = problem.stepsize_at(k)
        outcomes = [value(k + 1, update(f.domain, x, step, g, w)) for w in noises]
        return best_mean(noises, outcomes, limits.variance)

    return value(1, problem.start)


def main(horizon=32):
    problem = Problem(PiecewiseLinear([0], [-1, 1]), Law({0: 1}), 0, 1, horizon)
    limits = NoiseLimits(variance=4, bound=8)
    worst_case(problem, limits)  # Loads the compiled kernels.
    began = time.process_time()
    found = worst_case(problem, limits)
    middle = time.process_time()
    plain = plain_worst_case(problem, limits)
    ours, theirs = middle - began, time.process_time() - middle
    print(f"worst_case  {found.estimate}  {ours:.3f} s")
    print(f"linprog     {plain}  {theirs:.3f} s, {theirs / ours:.0f} times as long")
    return found, plain


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--horizon", type=int, default=32)
    main(parser.parse_args().horizon)
