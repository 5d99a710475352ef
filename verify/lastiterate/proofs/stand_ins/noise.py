"""x"""

from __future__ import annotations

import math
from typing import Any

import z3

from lastiterate.model import GradientMoments, Law, gradient_moments
from lastiterate.proofs.branch import Branch, formula
from lastiterate.proofs.confirmation import Meaning, Valuation
from lastiterate.proofs.model_stand_in import Named, field
from lastiterate.proofs.stand_ins.law import AnyLaw
from lastiterate.proofs.theorem import unprovable

_BOUNDS = ("variance", "second_moment")


class _AnyOracle(Named):
    """Noise that is not one `Law`."""

    def __init__(self, name: str) -> None:
        self.name = f"{name}, which is not assumed to be a Law"

    def __call__(self, query: object) -> Any:
        raise unprovable(f"it calls {self.name}")


class AnyScalarNoise:
    """The noise of any problem on the line. `real` gives that problem. If a claim is known to draw
    oracles, it may not look at one: it could tell their classes apart, and no stand-in can."""

    def __init__(self, name: str, real: Meaning, draws_oracles: bool) -> None:
        self.name, self.real, self._draws_oracles = name, real, draws_oracles
        self._laws: list[AnyLaw] = Branch.current().scoped_list()

    @property
    def iid(self) -> AnyLaw | None:
        """The one law of every W_k, if there is one. This is a fork."""
        noise = field(self.real, "noise")
        if not Branch.current().whether(f"{self.name} is a Law", lambda c: type(noise(c)) is Law):
            return None
        self._laws += [] if self._laws else [AnyLaw(self.name, noise)]
        return self._laws[0]

    @property
    def shown(self) -> Any:
        if (law := self.iid) is None and self._draws_oracles:
            raise unprovable(f"it looks at {self.name}, which may be an oracle")
        return _AnyOracle(self.name) if law is None else law

    @property
    def moments(self) -> GradientMoments:
        branch = Branch.current()

        def real(case: Valuation) -> GradientMoments:
            return gradient_moments(self.real(case))

        def bound(name: str) -> Any:
            value = field(real, name)
            if not branch.whether(f"{self.name} has a {name}", lambda c: value(c) < math.inf):
                return math.inf
            branch.know(formula(number := branch.number(f"{self.name}: {name}", value)) >= 0)
            return number

        is_unbiased = branch.whether(f"{self.name} is unbiased", field(real, "is_unbiased"))
        return GradientMoments(is_unbiased, *map(bound, _BOUNDS))

    def law(self, name: str, real: Meaning, subgradient: Any) -> AnyLaw:
        """The law of W_k, given the past."""
        branch, iid = Branch.current(), self.iid
        has = {bound: z3.Bool(f"{self.name} has a {bound}") for bound in _BOUNDS}
        if iid is None and not branch.implies(z3.Or(*has.values())):
            raise unprovable("it assumes neither that the noise is a Law, nor a bound on it")
        law = AnyLaw(name, real) if iid is None else iid
        mean, moment, g = formula(law.mean), formula(law.second_moment), formula(subgradient)
        branch.know(z3.Implies(z3.Bool(f"{self.name} is unbiased"), mean == 0))
        for bound, value in zip(_BOUNDS, (moment, g * g + 2 * g * mean + moment), strict=True):
            branch.know(z3.Implies(has[bound], value <= z3.Real(f"{self.name}: {bound}")))
        return law


class GivenLaw:
    """i.i.d. noise, whose law is one of the claim's inputs."""

    def __init__(self, law: Any) -> None:
        self.iid = self.shown = law

    @property
    def moments(self) -> GradientMoments:
        raise unprovable("it asks gradient_moments of a run that it built; ask the law itself")

    def law(self, name: str, real: Meaning, subgradient: Any) -> Any:
        return self.iid
