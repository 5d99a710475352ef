"""The package's side of each job. Each function returns what is to be timed, after one run that
loads the imports and the compiled loops."""

import runpy
from collections.abc import Callable
from functools import partial, wraps

import lastiterate
from benchmarks.instances import Instance
from benchmarks.measuring import EXAMPLES
from lastiterate import Law, NoiseLimits, Normal, PiecewiseLinear, PowerLaw, Problem, Verdict


def _warmed(function: Callable) -> Callable:
    @wraps(function)
    def prepare(*arguments):
        function(*arguments)
        return partial(function, *arguments)

    return prepare


def problem_of(instance: Instance) -> Problem:
    def oracle(query):
        size = instance.size(query)
        return Law({size * w: p for w, p in zip(instance.values, instance.chances, strict=True)})

    noise = oracle if instance.reads else Normal()
    if instance.values and not instance.reads:
        noise = Law(zip(instance.values, instance.chances, strict=True))
    f = PiecewiseLinear(instance.kinks, instance.slopes, instance.domain)
    stepsize = PowerLaw(instance.stepsize, "1/2") if instance.decays else instance.stepsize
    return Problem(f, noise, instance.start, stepsize, instance.horizon)


def by_default(instance: Instance):
    """A shorter run loads the loops, as this one may take seconds."""
    lastiterate.expectation(problem_of(instance._replace(horizon=1100)))
    lastiterate.expectation(problem_of(instance._replace(horizon=300)), paths=256)
    return lambda: lastiterate.expectation(problem_of(instance)).floats()


@_warmed
def exact(instance: Instance):
    return lastiterate.expectation(problem_of(instance), engine="exact").exact


@_warmed
def enclosure(instance: Instance):
    return lastiterate.expectation(problem_of(instance), engine="enclosure").floats()


@_warmed
def sample(instance: Instance, paths: int, method: str | None = None):
    problem = problem_of(instance).replace(method=method and getattr(lastiterate, method)())
    return lastiterate.expectation(problem, paths=paths).floats()


@_warmed
def worst_case(instance: Instance, variance: int, bound: int):
    found = lastiterate.worst_case(problem_of(instance), NoiseLimits(variance, bound))
    return found.estimate.floats()


@_warmed
def cases(claim: str, effort: int):
    (result,) = lastiterate.audit(lastiterate.find(claim), effort=effort)
    return result.cases if result.verdict is Verdict.PASSED else 0


@_warmed
def refute(planted: str):
    (result,) = lastiterate.audit(lastiterate.find(planted))
    return result.verdict is Verdict.REFUTED


def replay(planted: str):
    (result,) = lastiterate.audit(lastiterate.find(planted))
    return _warmed(lambda: lastiterate.replay(result.witness).status)()


def evaluate(expression: str, size: int):
    """An expression in `n`, the package's public names and those below."""
    names = {name: getattr(lastiterate, name) for name in lastiterate.__all__} | {
        "n": size,
        "five": lastiterate.read_problem(EXAMPLES / "problems/five-pieces.toml"),
        "absolute": PiecewiseLinear([0], [-1, 1]),
        "huber": lastiterate.PiecewiseQuadratic([-1, 1], [0, 1, 0], [-1, 0, 1]),
        "coin": Law.uniform([-1, 1]),
        "sgd": runpy.run_path(EXAMPLES / "fuzzing/own_step.py")["sgd"],
        "sticky": runpy.run_path(EXAMPLES / "fuzzing/sticky.py")["sticky"],
    }
    return _warmed(lambda: type(eval(expression, names)).__name__)()
