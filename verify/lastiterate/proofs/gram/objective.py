"""A stand-in for every objective of a class. It records each point at which it is evaluated, and
`programme.py` then states the inequalities of the class at those points."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from lastiterate.arithmetic import Rational
from lastiterate.arithmetic.number import is_infinite
from lastiterate.arithmetic.rationals import handed
from lastiterate.arithmetic.watch import Watch
from lastiterate.engines.question import Average, Iterate, Observable, TimeAverage, iterate_number
from lastiterate.model import Law, Objective, Problem, Step
from lastiterate.model.inputs.scope import Objectives
from lastiterate.proofs.gram.run import FreeVector, GramRun, Scalar
from lastiterate.proofs.theorem import unprovable_here
from lastiterate.symbolic import Expression

if TYPE_CHECKING:
    from lastiterate.proofs.confirmation import Meaning


class Constant(NamedTuple):
    """The name of an objective's smoothness, strong_convexity, lipschitz or diameter."""

    objective: str
    field: str

    def __str__(self) -> str:
        return f"{self.objective}.{self.field}"


class Evaluation(NamedTuple):
    """One evaluation of an objective: the positions in `GramRun.vectors` of the point and of the
    subgradient there, and the unknown for the gap."""

    point: int
    gradient: int
    gap: Scalar | None
    """None at the minimiser, where the gap is 0."""


class ConvexSet:
    """The domain of the objective `f`: the whole space, or any other closed convex set."""

    def __init__(self, f: ClassMember) -> None:
        self.f = f
        self.members: list[FreeVector] = []
        """The points that are known to lie in the set."""
        self.projections: list[tuple[FreeVector, FreeVector]] = []
        """Each point that has been projected, with its projection."""

    def is_known_to_hold(self, x: FreeVector) -> bool:
        """Whether x is a member, or a convex combination of members with constant coefficients."""
        if self.f.is_unconstrained or any(not (x - member).terms for member in self.members):
            return True
        corners = {i for m in self.members for i in m.terms if m.terms == {i: 1}}
        shares = x.terms.values()
        is_plain = corners >= x.terms.keys() and not any(isinstance(c, Expression) for c in shares)
        return is_plain and sum(shares) == 1 and min(shares) >= 0

    def __contains__(self, x: Any) -> bool:
        x, run = self.f.vector(x), self.f.run
        if self.is_known_to_hold(x):
            return True
        name = f"vector {run.place_of(x)} is in the domain of {self.f.name}"
        is_inside = run.whether(name, lambda case: x.value_in(case) in self.f.real(case).domain)
        self.members += [x] * is_inside
        return is_inside

    def project(self, x: Any) -> FreeVector:
        x, real = self.f.vector(x), self.f.real
        if self.is_known_to_hold(x):
            return x  # type: ignore[no-any-return]
        for source, image in self.projections:
            if not (x - source).terms:
                return image
        image = self.f.run.basis_vector(lambda case: real(case).domain.project(x.value_in(case)))
        self.members.append(image)
        self.projections.append((x, image))
        return image

    @property
    def is_bounded(self) -> bool:
        f, domains = self.f, self.f.scope.domains
        if f.is_unconstrained or domains is None:
            return False
        name = f"the domain of {f.name} is bounded"
        return domains.bounded or f.run.whether(name, lambda case: f.real(case).domain.is_bounded)

    @property
    def diameter(self) -> Any:
        if not self.is_bounded:
            return math.inf
        name, real = Constant(self.f.name, "diameter"), self.f.real
        return self.f.run.number(
            name, lambda case: real(case).domain.diameter, is_non_negative=True
        )

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("__"):
            raise AttributeError(name)
        raise unprovable_here(f"a programme cannot follow the {name} of a domain")


class ClassMember(Objective):
    """Any objective in the `scope`. `real` gives the one that it stands for in a concrete case."""

    run: GramRun
    name: str
    scope: Objectives
    real: Meaning
    domain: ConvexSet
    is_unconstrained: bool = True
    samples: dict[int, Evaluation]
    """The samples, by the position of their point in `GramRun.vectors`."""
    asked: dict[str, set[int]]
    """For "gap" and "nearest_minimiser", the positions of the points at which the claim asked for
    it."""
    minimisers: list[FreeVector]
    """A list that holds the one minimiser, once it has been named."""

    def __init__(self, run: GramRun, name: str, scope: Objectives, real: Meaning) -> None:
        self._store(run=run, name=name, scope=scope, real=real, domain=ConvexSet(self))
        self._store(samples={}, asked={"gap": set(), "nearest_minimiser": set()}, minimisers=[])
        domains, question = scope.domains, f"{name} is unconstrained"
        is_unconstrained = domains is None or (
            not domains.bounded and run.whether(question, lambda case: real(case).is_unconstrained)
        )
        self._store(is_unconstrained=is_unconstrained)
        run.objectives.append(self)

    @property
    def is_smooth(self) -> bool:
        return self.scope.kind != "convex Lipschitz"

    def vector(self, x: Any) -> FreeVector:
        return FreeVector(self.run, {}).coerce(x)

    def _sample(self, x: FreeVector) -> Evaluation:
        run, real = self.run, self.real
        if (place := run.place_of(x)) not in self.samples:
            gradient = run.basis_vector(lambda case: real(case).subgradient(x.value_in(case)), True)
            self.samples[place] = Evaluation(
                place, run.place_of(gradient), Scalar(self.name, place)
            )
        return self.samples[place]

    def gap(self, x: Any) -> Any:
        sample, real = self._sample(x := self.vector(x)), self.real
        self.asked["gap"].add(sample.point)
        if sample.gap is None:
            return Rational(0)
        is_inside = self.domain.is_known_to_hold(x)
        return self.run.number(sample.gap, lambda case: real(case).gap(x.value_in(case)), is_inside)

    def subgradient(self, x: Any) -> FreeVector:
        sample = self._sample(self.vector(x))
        if sample.gap is None and not self.is_smooth:
            raise unprovable_here("the claim needs the subgradient that is chosen at a minimiser")
        return FreeVector(self.run, self.run.vectors[sample.gradient])

    def nearest_minimiser(self, x: Any) -> FreeVector:
        """The one named minimiser, whatever x is. That loses no generality if only one x is asked
        about, or if the minimiser is unique. Its sample has a subgradient that shows it to be a
        minimiser."""
        x, run, real = self.vector(x), self.run, self.real
        if self.minimisers and not (x - self.minimisers[0]).terms:
            return x  # type: ignore[no-any-return]
        self.asked["nearest_minimiser"].add(run.place_of(x))
        if not self.minimisers:
            lowest = run.basis_vector(lambda case: real(case).nearest_minimiser(x.value_in(case)))
            slope = FreeVector(run, {})
            if not self.is_unconstrained:
                slope = run.basis_vector(lambda c: real(c).subgradient(lowest.value_in(c)), True)
            self.minimisers.append(lowest)
            self.domain.members.append(lowest)
            place = run.place_of(lowest)
            self.samples[place] = Evaluation(place, run.place_of(slope), None)
        return self.minimisers[0]

    def name_a_minimiser(self) -> None:
        """Name a minimiser after the run, if the claim never asked for one."""
        if not self.minimisers:
            self.nearest_minimiser(0)

    def answer(self, engine: str, problem: Problem, *arguments: Any, **named: Any) -> Any:
        """The result of an engine for a problem on this objective. The engines call this in place
        of their own work."""
        if engine != "expectation":
            raise unprovable_here(f"a programme cannot follow {engine}")
        with Watch():
            return _without_noise(problem, *arguments, **named)

    def constant(self, field: str, is_non_negative: bool = True) -> Any:
        real = self.real
        name = Constant(self.name, field)
        return self.run.number(name, lambda case: getattr(real(case), field), is_non_negative)

    def _unless_infinite(self, field: str) -> Any:
        """A constant that the class does not bound. The run forks on whether it is infinite, and no
        programme can use a finite value."""
        name, real = f"{self.name}.{field}", self.real
        if self.run.whether(f"{name} is inf", lambda case: is_infinite(getattr(real(case), field))):
            return math.inf
        return self.run.number(name, lambda case: getattr(real(case), field))

    @property
    def smoothness(self) -> Any:
        return (self.constant if self.is_smooth else self._unless_infinite)("smoothness")

    @property
    def lipschitz(self) -> Any:
        return (self._unless_infinite if self.is_smooth else self.constant)("lipschitz")

    @property
    def strong_convexity(self) -> Any:
        return self.constant("strong_convexity", self.scope.kind == "smooth strongly convex")

    @property
    def largest_gap(self) -> Any:
        return self._unless_infinite("largest_gap")

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        raise unprovable_here(f"a programme cannot follow the {name} of an objective")

    def __eq__(self, other: object) -> bool:
        if other is not self:
            raise unprovable_here("the claim compares one objective with another")
        return True

    def __hash__(self) -> int:
        return id(self)

    def __repr__(self) -> str:
        return f"any {self.scope.kind} objective"


def _without_noise(
    problem: Problem, of: Any = None, *, iterate: Iterate | None = None, engine: str = "auto"
) -> Any:
    """`expectation` for a run with no noise, which has only one path."""
    f, noise, method = problem.objective, problem.noise, problem.method
    is_quiet = isinstance(noise, Law) and not any(f.vector(w).terms for w in noise.values)  # type: ignore[attr-defined]
    if not is_quiet or engine == "sample":
        raise unprovable_here("a programme cannot follow a run with noise")
    of = f.gap if of is None else of.function if isinstance(of, Observable) else of
    is_average = isinstance(iterate, Average | TimeAverage)
    path, state = [problem.start], method and method.initial
    for k in range(1, problem.horizon if is_average else iterate_number(problem, iterate)):
        x, stepsize = path[-1], problem.stepsize_at(k)
        step = Step(handed(k), x, f.subgradient(x), stepsize, problem.horizon)
        if method is None:
            moved = x - stepsize * step.gradient
        else:
            moved, state = method.function(step, state)
        path.append(f.domain.project(moved))
    if not isinstance(iterate, Average | TimeAverage):
        return of(path[-1])
    shares = zip(iterate.shares(len(path)), path, strict=True)
    if isinstance(iterate, Average):
        return of(sum(share * x for share, x in shares))
    return sum(share * of(x) for share, x in shares)
