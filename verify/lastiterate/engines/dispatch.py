"""The public functions for expectations, and the choice of an engine for each question."""

from collections.abc import Callable
from contextlib import suppress

from lastiterate.arithmetic import Attempt, Estimate, Number, Rational, UndecidedError
from lastiterate.arithmetic.functions import rigorous
from lastiterate.arithmetic.quick import plain
from lastiterate.engines.costs import MAX_COST, exact_budget
from lastiterate.engines.entry import entry_point
from lastiterate.engines.forward.enclosure import enclose
from lastiterate.engines.forward.exact import exact_masses, lattice_cost
from lastiterate.engines.forward.integral import integrate
from lastiterate.engines.moments import by_moments
from lastiterate.engines.narrowing import narrowed
from lastiterate.engines.question import Iterate, Observable, Question
from lastiterate.engines.states.graph import EDGE_COST, MAX_EDGES, Graph
from lastiterate.engines.states.lattice import Lattice
from lastiterate.engines.states.spaces import float_cost, state_space
from lastiterate.errors import InputError, TooLargeError, UserCodeError, unknown
from lastiterate.model import ContinuousLaw, Law, Point, Problem, TracedOracle
from lastiterate.model.memory import numbers_of
from lastiterate.model.user_code import call
from lastiterate.model.value import literal

ENGINES = ("auto", "exact", "enclosure", "sample")


@entry_point
def expectation(
    problem: Problem,
    of: Observable | Callable[[Point], Number] | None = None,
    *,
    iterate: Iterate | None = None,
    engine: str = "auto",
    paths: int | None = None,
    seed: int | None = None,
) -> Estimate:
    """E[of(X_n)], by default E[f(X_n) − f⋆]. `iterate` picks another X_k, or an average.

    "auto" takes the first affordable one of "exact", "enclosure", bounds over cells of states, and
    "sample"; to give `paths` is to ask for "sample".

    >>> from lastiterate import PiecewiseLinear
    >>> ramp = PiecewiseLinear(kinks=[], slopes=["1/2"], domain=[0, "inf"])
    >>> expectation(Problem(ramp, Law.uniform([-1, 1]), start=0, stepsize=1, horizon=8)).exact
    Fraction(69, 256)
    """
    if engine not in ENGINES:
        raise unknown("engine", engine, ENGINES)
    if paths is not None and engine in ("exact", "enclosure"):
        raise InputError(f"paths: {paths} is given, but the engine {engine!r} draws no paths")
    found = _answer(problem, of, iterate, engine, paths, seed)
    if isinstance(problem.noise, TracedOracle) and problem.noise.note:
        note = "; ".join(filter(None, (found.note, problem.noise.note)))
        return Estimate(found.lower, found.upper, found.evidence, note)
    return found


def _answer(
    problem: Problem,
    of: Observable | Callable[[Point], Number] | None,
    iterate: Iterate | None,
    engine: str,
    paths: int | None,
    seed: int | None,
) -> Estimate:
    """Try the engines in order of the strength of their evidence."""
    if engine != "sample" and paths is None:
        # A run that is too long for the moments is too long for the sampler too, so that error is
        # not caught.
        if (found := by_moments(problem, of, iterate, engine)) is not None:
            return found
        try:
            if (found := _computed(problem, of, iterate, engine)) is not None:
                return found
        except TooLargeError:
            if engine != "auto":
                raise
        except UndecidedError as error:
            if problem.method is None:
                raise
            if engine != "auto":
                raise TooLargeError(
                    f"method: its states are known only as intervals, which leaves a question open "
                    f"at some step ({error}); use the engine 'sample'"
                ) from None
        return narrowed(Question.read(problem, of, iterate), seed)
    from lastiterate.engines.sample import sample

    return sample(problem, Observable.read(problem, of), iterate, paths, seed)


def probability(
    problem: Problem,
    event: Callable[[Point], bool],
    *,
    iterate: Iterate | None = None,
    engine: str = "auto",
    paths: int | None = None,
    seed: int | None = None,
) -> Estimate:
    """P(event(X_n)). The options are those of `expectation`.

    >>> from lastiterate import PiecewiseLinear
    >>> run = Problem(PiecewiseLinear([0], [-1, 1]), Law.uniform([-2, 2]), 0, 1, 3)
    >>> probability(run, lambda x: x > 2).exact
    Fraction(1, 4)
    """
    if not callable(event):
        raise InputError(f"event: {event!r} is not a function of the iterate")

    def indicator(x: Point) -> Number:
        if type(happens := call(event, x=x)).__name__ not in ("bool", "bool_"):
            raise UserCodeError(f"event: it is {literal(happens)} at x = {literal(x)}, not a bool")
        return Rational(int(happens))

    of = Observable(indicator, lower=0, upper=1)
    return expectation(problem, of, iterate=iterate, engine=engine, paths=paths, seed=seed)


@entry_point
def law_of(problem: Problem, *, iterate: Iterate | None = None) -> Law:
    """The exact law of X_n, or of another iterate.

    >>> from lastiterate import PiecewiseLinear
    >>> law_of(Problem(PiecewiseLinear([0], [-1, 1]), Law.uniform([-2, 2]), 0, 1, 3))
    Law({-3: "1/4", -1: "1/4", 1: "1/4", 3: "1/4"})
    """
    question = Question.read(problem, None, iterate)
    space = state_space(question, MAX_EDGES, lattice_cost)
    masses = exact_masses(question, space, MAX_COST)
    atoms, scale = list(masses.atoms(space)), Rational(1, int(masses.total))
    if problem.method and Estimate in map(type, numbers_of(tuple(point for point, _ in atoms))):
        raise InputError(
            "method: its iterates are known only as intervals, so they have no exact law; use "
            "`expectation` or `probability`"
        )
    return Law((point, plain(weight * scale)) for point, weight in atoms)


def _computed(
    problem: Problem,
    of: Observable | Callable[[Point], Number] | None,
    iterate: Iterate | None,
    engine: str,
) -> Estimate | None:
    """The answer of the engine "exact" or "enclosure". None if "auto" is asked about continuous
    noise."""
    if engine == "auto" and isinstance(problem.noise, ContinuousLaw):
        return None
    question = Question.read(problem, of, iterate)
    if engine == "exact":
        return _exactly(question, state_space(question, MAX_EDGES, lattice_cost), MAX_COST)
    if engine == "enclosure":
        return enclose(question, state_space(question, MAX_EDGES, float_cost), MAX_COST)

    effort = 8.0 ** Attempt.current().refinement
    # With an oracle the sampler is slow too, so more is spent here first.
    is_iid = isinstance(problem.noise, Law)
    edges, budget = (30_000, 2e9) if is_iid else (500_000 + 12 * question.steps, 2e10)
    if problem.method:
        # Paths under a method seldom meet, so this allows about 16 steps of noise with two values.
        edges = 140_000
    space = state_space(question, edges * effort, _cost_on_lattice)
    explored = EDGE_COST * len(space.targets) if isinstance(space, Graph) else 0
    with suppress(TooLargeError):
        return _exactly(question, space, exact_budget(question.steps) + explored)
    return enclose(question, space, min(MAX_COST, budget * effort))


def _cost_on_lattice(question: Question, lattice: Lattice) -> float:
    """What "auto" would spend on the lattice, which a graph must beat."""
    exactly = min(lattice_cost(question, lattice), exact_budget(question.steps))
    return max(exactly, float_cost(question, lattice))


def _exactly(question: Question, space: Lattice | Graph, budget: float) -> Estimate:
    value, _ = integrate(question, space, exact_masses(question, space, budget))
    return rigorous(value)
