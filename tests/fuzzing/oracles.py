"""Oracles that the tests share, written as a user would write them."""

from fractions import Fraction
from pathlib import Path

from lastiterate import Law, PiecewiseLinear, Problem
from lastiterate.checking.result import Result, Verdict
from lastiterate.fuzzing.claims import assumption_result
from lastiterate.fuzzing.findings import ASSUMPTIONS
from lastiterate.fuzzing.job import Job, stated_variance
from lastiterate.fuzzing.proving import with_proofs
from lastiterate.fuzzing.queries.stages import examine_assumptions

EXAMPLES = Path(__file__).parents[2] / "examples" / "fuzzing"
COIN = Law.uniform([-1, 1])
WIDE = Law.uniform([-2, 2])
BIASED = Law({-1: Fraction(1, 2) - Fraction(1, 10**30), 1: Fraction(1, 2) + Fraction(1, 10**30)})
ABSOLUTE = PiecewiseLinear([0], [-1, 1])
MEAN, VARIANCE = "assumption-3.mean", "assumption-3.variance"
MEMORY, TIME, STATE, BOUND = "assumption-4", "assumption-5", "assumption-6", "theorem-2"


def run(horizon=12, objective=ABSOLUTE, start=0, stepsize=1):
    return Problem(objective, COIN, start, stepsize, horizon)


def with_verdict(diagnosis, verdict):
    return {result.id for result in diagnosis if result.verdict == verdict}


def refuted(diagnosis):
    return with_verdict(diagnosis, "refuted")


def examined(oracle, sigma, prove=False):
    """The results on the assumptions alone, without the cost of measuring any run."""
    job = Job(lambda: oracle, stated_variance(sigma, None), None, prove=prove)
    subject = job.subject()
    found = examine_assumptions(job, subject)
    results = {id: assumption_result(subject, id, found, job.variance, 0) for id in ASSUMPTIONS}
    if prove:
        results = with_proofs(job, results | {BOUND: Result(BOUND, Verdict.INCONCLUSIVE)}, found)
    return [results[id] for id in ASSUMPTIONS]
