"""One run of the projected stochastic subgradient method: Definition 1 of the paper."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar, TypeAlias

from lastiterate.arithmetic import (
    Estimate,
    Evidence,
    Number,
    NumberLike,
    Rational,
    brief,
    exact,
    rational,
    whole,
)
from lastiterate.errors import InexactStepError, InputError, TooLargeError, unknown
from lastiterate.model.memory import Memory
from lastiterate.model.methods.method import Method, Step
from lastiterate.model.noise.combinators import Minibatch
from lastiterate.model.noise.laws.continuous import ContinuousLaw
from lastiterate.model.noise.laws.law import Law
from lastiterate.model.noise.laws.mixture import Mixture
from lastiterate.model.noise.oracle import consult
from lastiterate.model.noise.query import Query
from lastiterate.model.noise.reading import Noise as Noise
from lastiterate.model.noise.reading import noise_for
from lastiterate.model.noise.stateful import Stateful, stateful_form
from lastiterate.model.objectives.objective import Domain, Objective
from lastiterate.model.objectives.piecewise_linear import PiecewiseLinear
from lastiterate.model.space.box import check_dimension
from lastiterate.model.space.vector import Point, Vector, point
from lastiterate.model.user_code import call
from lastiterate.model.value import Value, WholeField, literal
from lastiterate.symbolic.overriding import ObjectStandIn

MAX_HORIZON = 2**40
_NARROW_STEP = 1 + Rational(1, 2**100)
RULES = ("least", "left", "right")

Schedule: TypeAlias = Callable[[int], NumberLike]
Selection: TypeAlias = Callable[[int, Number], NumberLike]


def update(domain: Domain, x: Point, stepsize: Number, subgradient: Point, noise: Point) -> Point:
    """Equation (1): X_{k+1} = Π(X_k − η(G_k + W_k))."""
    return domain.project(x - stepsize * (subgradient + noise))


class Problem(Value):
    """X_1 = `start`, and X_n comes after `horizon` − 1 updates.

    `noise` is one law for every step, or an oracle. `stepsize` is a number, text such as
    "0.3/sqrt(n)", a list of steps, a `PowerLaw`, or a function of k (from 1). `subgradient` chooses
    G_k at the kinks and ends of a piecewise-linear objective: "least", "left", "right", a mapping
    from points to choices ("least" elsewhere), or a function of k and x. With no `method` the
    update is equation (1).

    >>> coin = Law.uniform([-1, 1])
    >>> problem = Problem(PiecewiseLinear([0], [-1, 1]), coin, 0, "1/sqrt(n)", 16)
    >>> problem.path([1, 1])
    [Fraction(0, 1), Fraction(-1, 4), Fraction(-1, 4)]
    """

    objective: Objective
    noise: Noise
    start: Point
    stepsize: Number | tuple[Number, ...] | Schedule
    horizon = WholeField()
    subgradient: str | tuple[tuple[Number, Number], ...] | Selection
    method: Method | None

    stand_in: ClassVar[type[Problem]]
    """The subclass that the prover uses, for a problem whose objective stands for a whole class."""

    def __new__(cls, objective: object = None, *_: object, **__: object) -> Problem:
        return super().__new__(cls.stand_in if isinstance(objective, ObjectStandIn) else cls)

    def __init__(
        self,
        objective: Objective,
        noise: Noise,
        start: NumberLike | Vector | Sequence[NumberLike],
        stepsize: NumberLike | Sequence[NumberLike] | Schedule,
        horizon: int,
        subgradient: str | Mapping[Any, Any] | Iterable[tuple[Any, Any]] | Selection = "least",
        method: Method | None = None,
    ) -> None:
        if not isinstance(objective, Objective):
            raise InputError(f"objective: {objective!r} is not an objective")
        noise = noise_for(noise, start := point(start, "start"))
        if not isinstance(method, Method | None):
            raise InputError(
                f"method: {literal(method)} is not a Method, such as Momentum(0.9) or "
                "Method(function, initial)"
            )
        self._store(objective=objective, noise=noise, start=start, method=method)
        self._store(horizon=whole(horizon, "horizon", least=1))
        if self.horizon > MAX_HORIZON:
            raise TooLargeError(
                f"horizon: {brief(self.horizon)} is past the limit of {MAX_HORIZON}"
            )
        check_dimension(self.start, objective.domain, "start")
        if isinstance(noise, Law):
            check_dimension(noise.atoms[0][0], objective.domain, "noise")
        if isinstance(noise, Mixture) and noise.dimension:
            check_dimension(noise.mean, objective.domain, "noise")
        if self.start not in objective.domain:
            raise InputError(
                f"start: {literal(self.start)} is outside the domain {objective.domain}"
            )
        self._store(
            stepsize=self._read_stepsize(stepsize), subgradient=self._read_rule(subgradient)
        )

    def _read_stepsize(self, stepsize: Any) -> Any:
        if callable(stepsize):
            return stepsize
        if getattr(stepsize, "ndim", 0) == 1:
            stepsize = list(stepsize)
        if not isinstance(stepsize, list | tuple):
            if (step := exact(stepsize, "stepsize", self.horizon)) <= 0:
                raise InputError(f"stepsize: {brief(step)} is not positive")
            return step
        if len(stepsize) < self.horizon - 1:
            raise InputError(
                f"stepsize: horizon {self.horizon} needs {self.horizon - 1} steps, "
                f"not {len(stepsize)}"
            )
        return tuple(self._scheduled(step, k) for k, step in enumerate(stepsize, 1))

    def _scheduled(self, typed: object, k: int) -> Number:
        """Read and check the stepsize that a schedule gave for step k."""
        if (step := exact(typed, f"stepsize at k = {k}", self.horizon)) < 0:
            raise InputError(f"stepsize at k = {k}: {brief(step)} is negative")
        return step

    def _read_rule(self, rule: Any) -> Any:
        if isinstance(rule, str) and rule not in RULES:
            raise unknown("subgradient rule", rule, RULES)
        if rule != "least" and not isinstance(self.objective, PiecewiseLinear):
            raise InputError(f"subgradient: the rule {rule!r} needs a piecewise-linear objective")
        if isinstance(rule, str) or callable(rule):
            return rule
        points = ((rational(x, "subgradient"), g) for x, g in dict(rule).items())
        return tuple(sorted((x, self._chosen(x, g)) for x, g in points))

    def _chosen(self, x: Number, typed: object) -> Number:
        """Read and check the subgradient that a rule chose at x."""
        if x not in self.piecewise_linear.domain:
            raise InputError(f"subgradient: the point {brief(x)} is outside the domain")
        choice, allowed = rational(typed, "subgradient"), self.piecewise_linear.subdifferential(x)
        if choice not in allowed:
            raise InputError(f"subgradient: {brief(choice)} at x = {brief(x)} is outside {allowed}")
        return choice

    @property
    def piecewise_linear(self) -> PiecewiseLinear:
        """The objective, for code that needs its kinks and slopes. Raises unless it is piecewise
        linear."""
        if not isinstance(self.objective, PiecewiseLinear):
            raise InputError(f"objective: {self.objective!r} is not piecewise linear")
        return self.objective

    def batched(self, size: int) -> Problem:
        """The same run, where each gradient is the mean of `size` independent ones."""
        return self.replace(noise=Minibatch(self.noise, size))

    @property
    def has_fixed_stepsize(self) -> bool:
        return not (callable(self.stepsize) or isinstance(self.stepsize, tuple))

    @property
    def fixed_stepsize(self) -> Number:
        """η, for code that needs one stepsize for the whole run. Raises if there is a schedule."""
        if callable(self.stepsize) or isinstance(self.stepsize, tuple):
            raise InputError(f"stepsize: {literal(self.stepsize)} is a schedule, not a fixed step")
        return self.stepsize

    def stepsize_at(self, k: int) -> Number:
        """η_k, the step from X_k to X_{k+1}. Raises `InexactStepError` if it has no exact form."""
        if type(step := self.enclosed_stepsize_at(k)) is Estimate:
            raise InexactStepError(
                f"stepsize at k = {k}: it is about {float(step):.6g}, but is neither a fraction "
                "nor a sum of square roots, so the run has no exact states; round the steps, as in "
                "[round(k**-0.75, 12) for k in range(1, n)]"
            )
        return step

    def enclosed_stepsize_at(self, k: int) -> Number:
        """η_k, for an engine that can do without exact states. A step with no exact form, such as
        k^(−3/4), is an `Estimate` whose ends agree to 100 bits."""
        if not callable(self.stepsize):
            return self.stepsize[k - 1] if isinstance(self.stepsize, tuple) else self.stepsize
        step = call(self.stepsize, k=k)
        if type(step) is not Estimate or step.exact is not None:
            return self._scheduled(step, k)
        if step.evidence > Evidence.ENCLOSURE or not 0 < step.upper <= step.lower * _NARROW_STEP:
            raise InputError(
                f"stepsize at k = {k}: {step} is not a positive number that is known to 100 bits"
            )
        return step

    def subgradient_at(self, k: int, x: Point) -> Point:
        """G_k, where X_k = x."""
        rule = self.subgradient
        if rule in ("left", "right"):
            return self.piecewise_linear.one_sided_slopes(x)[rule == "right"]
        if callable(rule) and x in self.piecewise_linear.corners:
            return self._chosen(x, call(rule, k=k, x=x))
        if isinstance(rule, tuple) and (choice := dict(rule).get(x)) is not None:
            return choice
        return self.objective.subgradient(x)

    def query(
        self,
        k: int,
        x: Point,
        last_noise: Point | None = None,
        last_subgradient: Point | None = None,
    ) -> Query:
        """What the oracle is shown at step k, where X_k = x."""
        g, stepsize = self.subgradient_at(k, x), self.stepsize_at(k)
        return Query(k, x, g, stepsize, self.horizon, last_noise, last_subgradient, self.objective)

    def noise_at(self, k: int, x: Point, **memory: Point) -> Law:
        """The law of W_k, where X_k = x. `memory` gives the last noise and subgradient."""
        if isinstance(self.noise, Law):
            return self.noise
        if isinstance(self.noise, ContinuousLaw):
            raise InputError(f"noise: {self.noise!r} has infinitely many values")
        if isinstance(self.noise, Stateful) or stateful_form(self.noise):
            raise InputError(f"noise: {self.noise!r} keeps a state, so k and x do not fix its law")
        return consult(self.noise, self.query(k, x, **memory))

    def advance(
        self, k: int, x: Point, subgradient: Point, noise: Point, state: Memory
    ) -> tuple[Point, Memory]:
        """X_{k+1} and the method's next state, from X_k, G_k, W_k and its present state."""
        domain, stepsize = self.objective.domain, self.stepsize_at(k)
        if self.method is None:
            return update(domain, x, stepsize, subgradient, noise), None
        step = Step(k, x, subgradient + noise, stepsize, self.horizon)
        moved, state = self.method.advance(step, state)
        return domain.project(moved), state

    def step(self, k: int, x: Point, noise: Point) -> Point:
        """X_{k+1}, where X_k = x and W_k = noise."""
        if self.method is not None:
            raise InputError(f"method: {self.method!r} keeps a state, so use `path`, not `step`")
        return self.advance(k, x, self.subgradient_at(k, x), noise, None)[0]

    def path(self, noises: Iterable[Point]) -> list[Point]:
        """X_1, X_2, ... along one outcome W_1, W_2, ... of the noise."""
        x, state = self.start, self.method and self.method.initial
        iterates = [x]
        for k, noise in enumerate(noises, 1):
            x, state = self.advance(k, x, self.subgradient_at(k, x), noise, state)
            iterates.append(x)
        return iterates
