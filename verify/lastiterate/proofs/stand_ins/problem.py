"""A stand-in for every problem: any start, horizon, stepsizes, noise and choice of subgradients.

To a claim it looks like a `Problem`, and turns each call of an engine into a question. To the rules
it offers `any_step` and `state_after`, which describe any one step of the run.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from lastiterate.engines import Average, Observable, TimeAverage, expectation, worst_subgradient
from lastiterate.errors import InputError
from lastiterate.model import Method, Problem, Step, Vector
from lastiterate.model.memory import kept
from lastiterate.model.recursion import exactly
from lastiterate.proofs.abstract_vector import is_constant
from lastiterate.proofs.axioms import Axiom
from lastiterate.proofs.branch import Branch, Running, formula, no_meaning
from lastiterate.proofs.confirmation import Meaning, Valuation
from lastiterate.proofs.model_stand_in import ModelStandIn, field
from lastiterate.proofs.questions import RunExpectation, as_whole
from lastiterate.proofs.stand_ins.law import AnyLaw
from lastiterate.proofs.stand_ins.noise import AnyScalarNoise, GivenLaw
from lastiterate.proofs.stand_ins.objective import AnyScalarObjective
from lastiterate.proofs.theorem import unprovable
from lastiterate.proofs.traced import (
    StandInMaker,
    TracedFunction,
    any_like,
    key_of,
    like,
    shape_of,
    whole_from,
)
from lastiterate.proofs.vectors.noise import AnyGradientNoise, AnyVectorLaw


class AnyStep(NamedTuple):
    """Any one step of a run, as the `because` of a rule sees it. `noise` is the law of W_k given
    the past, and `state` is the method's."""

    k: Any
    x: Any
    subgradient: Any
    stepsize: Any
    noise: Any
    state: Any
    reference: Any = None


class AnyProblem(ModelStandIn, Problem):
    """The `objective` and the `source` of noise are stand-ins, either on ℝ or in every dimension.

    `_stepsize` is None while the stepsizes are those of the problem that was drawn. Once they are
    replaced it is a number or a traced schedule. `_method` is None for plain SGD, and otherwise
    holds the traced step and its first state.
    """

    objective: Any
    source: Any
    _stepsize: Any
    _batch: Hashable
    _method: tuple[TracedFunction, Any] | None

    def __init__(
        self,
        objective: Any,
        noise: Any,
        start: Any,
        stepsize: Any,
        horizon: Any,
        subgradient: Any = "least",
        method: Method | None = None,
    ) -> None:
        """`Problem(...)` calls this when a claim builds a problem from its other inputs."""
        kind = AnyLaw if isinstance(objective, AnyScalarObjective) else AnyVectorLaw
        if type(noise) is not kind or not isinstance(subgradient, str):
            raise unprovable("the claim builds a Problem whose noise is not a law among its inputs")
        name = f"the run on {objective.name} with {noise.name} by the rule {subgradient}"
        self._store(name=name, objective=objective, source=GivenLaw(noise))
        self._store(_stepsize=None, _method=None, _batch=None)
        meanings = self._set(start=start, horizon=horizon, stepsize=stepsize, method=method)

        def real(case: Valuation) -> Problem:
            given = {name: meaning(case) for name, meaning in meanings.items()}
            return Problem(objective.real(case), noise.real(case), subgradient=subgradient, **given)

        self._store(real=real)

    @classmethod
    def of(cls, name: str, real: Meaning, objective: Any, source: Any) -> AnyProblem:
        """The stand-in for a problem that is itself an input of the claim."""
        problem = object.__new__(cls)
        problem._store(name=name, real=real, objective=objective, source=source)
        problem._store(start=objective.point(f"{name}.start", field(real, "start")))
        problem._store(horizon=whole_from(1)(f"{name}.horizon", field(real, "horizon")))
        problem._store(_stepsize=None, _method=None, _batch=None, _original=real)
        return problem

    @property
    def noise(self) -> Any:  # type: ignore[override]
        if not isinstance(self.source, AnyScalarNoise | GivenLaw):
            raise unprovable(f"the claim reads the noise of {self.name}; use gradient_moments")
        return self.source.visible

    def gradient_moments(self) -> Any:
        return self.source.moments

    @property
    def piecewise_linear(self) -> Any:
        if not isinstance(self.objective, AnyScalarObjective):
            raise unprovable(f"the objective of {self.name} may not be piecewise linear")
        return self.objective

    @property
    def has_fixed_stepsize(self) -> bool:
        if self._stepsize is not None:
            return not isinstance(self._stepsize, TracedFunction)
        is_fixed = field(self._original, "has_fixed_stepsize")
        return Branch.current().whether(f"{self.name} has a fixed step", is_fixed)

    @property
    def fixed_stepsize(self) -> Any:
        if not self.has_fixed_stepsize:
            raise InputError("stepsize: it is a schedule; assume has_fixed_stepsize")
        if self._stepsize is not None:
            return self._stepsize
        branch = Branch.current()
        step = branch.number(f"{self.name}.stepsize", field(self._original, "stepsize"))
        branch.know(formula(step) > 0)
        return step

    stepsize = fixed_stepsize

    def stepsize_at(self, k: Any) -> Any:
        if self.has_fixed_stepsize:
            return self.fixed_stepsize
        if self._stepsize is not None:
            if (step := self._stepsize(k)) < 0:
                raise InputError("stepsize: it is negative at some step")
            return step
        step, _ = (branch := Branch.current()).function_value(
            f"{self.name}.stepsize", k, lambda case, j: self._original(case).stepsize_at(int(j))
        )
        branch.know(formula(step) >= 0)
        return step

    def replace(self, **changes: Any) -> AnyProblem:
        changed = object.__new__(AnyProblem)
        changed._store(**vars(self))
        meanings = changed._set(**changes)
        changed._store(
            real=lambda case: self.real(case).replace(**{n: m(case) for n, m in meanings.items()})
        )
        return changed

    def _set(self, **fields: Any) -> dict[str, Meaning]:
        """Check and store these fields, as a `Problem` would, and return their meanings. The order
        matters: a schedule is traced up to the horizon."""
        setters = {
            "start": self._set_start,
            "horizon": self._set_horizon,
            "stepsize": self._set_stepsize,
            "method": self._set_method,
        }
        if others := fields.keys() - setters.keys():
            raise unprovable(f"a proof cannot replace the {min(others)} of {self.name}")
        return {name: store(fields[name]) for name, store in setters.items() if name in fields}

    def batched(self, size: Any) -> AnyProblem:
        if not isinstance(self.source, AnyGradientNoise):
            raise unprovable(f"a proof can take batches of {self.name} only in every dimension")
        size, changed = as_whole(size, "size", least=1), self.replace()
        changed._store(source=self.source.batched(size), _batch=key_of(size))
        changed._store(real=lambda case: self.real(case).batched(int(case.of(size))))
        return changed

    def _set_start(self, start: Any) -> Meaning:
        if (start := exactly(start)) not in self.objective.domain:
            raise InputError("start: it is outside the domain")
        self._store(start=start)
        return lambda case: case.of(start)

    def _set_horizon(self, horizon: Any) -> Meaning:
        if isinstance(self._stepsize, TracedFunction) or self._method:
            raise unprovable("replace the horizon before the schedule and the method")
        self._store(horizon=as_whole(horizon, "horizon", least=1))
        return lambda case: case.of(horizon)

    def _set_stepsize(self, stepsize: Any) -> Meaning:
        if callable(stepsize):
            schedule = TracedFunction(lambda k: exactly(stepsize(k)), [whole_from(1, self.horizon)])
            self._store(_stepsize=schedule)
            return schedule.in_case
        if isinstance(stepsize, str | list | tuple):
            raise unprovable("the stepsize is text or a list; give a number or a function of k")
        if (step := exactly(stepsize)) <= 0:
            raise InputError("stepsize: it is not positive")
        self._store(_stepsize=step)
        return lambda case: case.of(step)

    def _set_method(self, method: Method | None) -> Meaning:
        if method is None:
            self._store(_method=None)
            return lambda case: None
        initial, horizon = _as_vectors(method.initial, self.start), self.horizon
        update = method.function

        def moved(k: Any, x: Any, gradient: Any, stepsize: Any, state: Any) -> Any:
            x, state = update(Step(k, x, gradient, stepsize, horizon), state)
            return exactly(x), None if state is None else exactly(state)

        makers = whole_from(1, horizon), self.objective.point, *map(like, (self.start, 0, initial))
        traced = TracedFunction(moved, makers)
        if any(shape_of(case.outcome) != shape_of((self.start, initial)) for case in traced.cases):
            raise unprovable("a step of the method gives a state of another shape than the first")
        self._store(_method=(traced, initial))

        def meaning(case: Valuation) -> Method:
            formulas = traced.in_case(case)
            return Method(
                lambda step, state: formulas(step.k, *kept((*step[1:4], state), "method")),
                case.of(initial),
            )

        return meaning

    def check_unchanged(self) -> None:
        for function in (self._stepsize, self._method and self._method[0]):
            if isinstance(function, TracedFunction):
                function.check_unchanged()

    @property
    def method(self) -> None:  # type: ignore[override]
        if self._method:
            raise unprovable("the claim reads back the method that it gave to a run")

    @property
    def has_method(self) -> bool:
        return self._method is not None

    @property
    def initial(self) -> tuple[Any, ...]:
        """The first state of the run: (x₁,), or x₁ and the method's first state."""
        return (self.start, self._method[1]) if self._method else (self.start,)

    @property
    def state_makers(self) -> list[StandInMaker]:
        """The makers of stand-ins for any state of the run, in the order of `initial`."""
        return [self.objective.point, *map(like, self.initial[1:])]

    def iid_law(self, rule: str) -> AnyLaw:
        """The one law of the noise, for a `rule` that needs i.i.d. noise and plain SGD on ℝ. Any
        other run is refused."""
        is_on_the_line = isinstance(self.objective, AnyScalarObjective)
        law: AnyLaw | None = self.source.iid if is_on_the_line else None
        if law is None or self._method:
            raise unprovable(f"the rule {rule} needs i.i.d. noise on the line, and no method")
        return law

    def subgradient_at(self, k: Any, x: Any) -> Any:
        """A stand-in for any G_k at x. Only a proof function may ask for it."""
        return self.objective.subgradient_at(x, self._for_a_proof("G", k, x), no_meaning)

    def noise_at(self, k: Any, x: Any, **memory: Any) -> Any:
        """A stand-in for any law that W_k may have at x. Only a proof function may ask for it."""
        name = self._for_a_proof("W", k, x)
        return self.source.law(name, no_meaning, self.subgradient_at(k, x))

    def _for_a_proof(self, label: str, *at: Any) -> str:
        if (branch := Branch.current()).running is not Running.PROOF:
            raise unprovable(f"only a proof function may ask {self.name} about one of its steps")
        return branch.name_for(label, (self.name, key_of(at)))

    def any_step(self, k: Any) -> AnyStep:
        """Step k, from any point of the domain and with any subgradient. Use it only inside a
        scope."""
        name = Branch.current().fresh_name
        x = self.objective.point(name("X"), no_meaning)
        state = any_like(self._method and self._method[1], name("state"), no_meaning)
        g = self.objective.subgradient_at(x, name("G"), no_meaning)
        noise = self.source.law(name("W"), no_meaning, g)
        return AnyStep(k, x, g, self.stepsize_at(k), noise, state)

    def state_at(self, step: AnyStep) -> tuple[Any, ...]:
        return (step.x, step.state) if self._method else (step.x,)

    def state_after(self, step: AnyStep, noise: Any, projected: bool = True) -> tuple[Any, ...]:
        """The state after this step with this value of the noise, by equation (1) or by the
        method's own update."""
        gradient = step.subgradient + noise
        if self._method:
            x, *state = self._method[0](step.k, step.x, gradient, step.stepsize, step.state)
        else:
            x, state = step.x - step.stepsize * gradient, []
        return (self.objective.domain.project(x) if projected else x, *state)

    def question(self, of: Any, iterate: Any = None) -> RunExpectation:
        """The question of E[of(X)] at an iterate or an average. Its key holds everything that
        determines the run."""
        self.check_unchanged()
        function = of.function if isinstance(of, Observable) else of or self.objective.gap
        traced = TracedFunction(lambda x: exactly(function(x)), [self.objective.point])
        step = self._stepsize
        key: Hashable = (
            self.name,
            self._batch,
            key_of((self.start, self.horizon)),
            step.key if isinstance(step, TracedFunction) else key_of(step),
            self._method and (self._method[0].key, key_of(self._method[1])),
        )
        if not isinstance(iterate, Average | TimeAverage):
            last = self.horizon if iterate is None else as_whole(iterate, "iterate", least=1)
            if last > self.horizon:
                raise InputError("iterate: it is past the horizon")
            return RunExpectation(traced, (key, key_of(last)), self, last)
        weigh = (lambda k: 1) if iterate.weights is None else iterate.weights
        if not callable(weigh):
            raise unprovable("the weights are a list; give a function of k")
        weights = TracedFunction(lambda k: exactly(weigh(k)), [whole_from(1)])
        at_average = isinstance(iterate, Average)
        key = key, weights.key, at_average
        return RunExpectation(traced, key, self, self.horizon, weights, at_average)

    def expectation(self, of: Any = None, *, iterate: Any = None, **options: Any) -> Any:
        return self._ask(expectation, of, iterate, options)

    def worst_subgradient(self, of: Any = None, iterate: Any = None, parts: int = 2) -> Any:
        is_plain = not self._method and not isinstance(iterate, Average)
        if not (self.piecewise_linear and self.source.iid and self.has_fixed_stepsize and is_plain):
            raise InputError("the worst subgradient needs plain SGD, a Law and a fixed step")
        return self._ask(worst_subgradient, of, iterate, {"parts": int(parts)})

    def _ask(self, engine: Callable[..., Any], of: Any, iterate: Any, options: Any) -> Any:
        """The stand-in for an engine's answer. Its meaning calls the real engine."""
        question = self.question(of, iterate)
        Branch.current().axioms.add(Axiom.FINITE)

        def meaning(case: Valuation) -> Any:
            problem = self.real(case)
            if question.weights is None:
                when = case.of(question.last)
            else:
                weights = None if iterate.weights is None else question.weights.in_case(case)
                when = type(iterate)(weights)
            function = self._observable(of, question.of, problem, case)
            return engine(problem, function, iterate=when, **options)

        return question.answer((engine.__name__, *sorted(options.items())), meaning)

    def _observable(
        self, of: Any, traced: TracedFunction, problem: Problem, case: Valuation
    ) -> Any:
        """The function to give the real engine in a concrete case. A method of the objective is
        passed as itself, since the engines know bounds for those."""
        if isinstance(of, Observable):
            bounds = case.of((of.lower, of.upper, of.lipschitz))
            return Observable(traced.in_case(case), *bounds)
        if getattr(of, "__self__", None) is self.objective:
            return getattr(problem.objective, of.__name__)
        return None if of is None else traced.in_case(case)


Problem.stand_in = AnyProblem


def _as_vectors(state: Any, point: Any) -> Any:
    """In every dimension, a method's state that starts as 0 is the vector 0."""
    if isinstance(state, tuple):
        return tuple(_as_vectors(part, point) for part in state)
    return 0 * point if is_constant(state, 0) and isinstance(point, Vector) else state


def any_problem(name: str, real: Meaning, draws_oracles: bool) -> AnyProblem:
    """The stand-in for every problem on ℝ."""
    objective = AnyScalarObjective(f"{name}.objective", field(real, "objective"))
    return AnyProblem.of(
        name, real, objective, AnyScalarNoise(f"{name}.noise", real, draws_oracles)
    )
