"""The worst case by one call of scipy's `linprog` for each step and state."""

import runpy
from functools import partial

from benchmarks.instances import Instance
from benchmarks.measuring import EXAMPLES
from benchmarks.product import problem_of
from lastiterate import NoiseLimits


def worst_case(instance: Instance, variance: int, bound: int):
    solve = runpy.run_path(EXAMPLES / "worst_case/plain_lp.py")["plain_worst_case"]
    return partial(solve, problem_of(instance), NoiseLimits(variance, bound))
