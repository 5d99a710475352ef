"""Stand-ins for the noise of a run on ℝ, which may be one law or an oracle.

A stand-in for a problem asks its source of noise for four things: `iid`, the one law of every W_k
if there is one; `visible`, what the claim sees as `problem.noise`; `moments`, the result of
`gradient_moments`; and `law`, the law of one W_k given the past.
"""

from __future__ import annotations

import math
from typing import Any

import z3

from lastiterate.model import GradientMoments, Law, gradient_moments
from lastiterate.proofs.branch import Branch, formula
from lastiterate.proofs.confirmation import Meaning, Valuation
from lastiterate.proofs.model_stand_in import ModelStandIn, field
from lastiterate.proofs.stand_ins.law import AnyLaw
from lastiterate.proofs.theorem import unprovable

_BOUNDS = ("variance", "second_moment")


class _AnyOracle(ModelStandIn):
    """What a claim sees as `problem.noise` on the branch where that is not a `Law`. Nothing can be
    done with it."""

    def __init__(self, name: str) -> None:
        self.name = f"{name}, which is not assumed to be a Law"

    def __call__(self, query: object) -> Any:
        raise unprovable(f"the claim calls {self.name}")


class AnyScalarNoise:
    """The noise of any problem on ℝ. `real` is the meaning of that problem.

    If the claim's strategy `draws_oracles`, the claim may not look at the noise unless it is a
    `Law`. It could tell real oracles apart by their classes, which no one stand-in can imitate.
    """

    def __init__(self, name: str, real: Meaning, draws_oracles: bool) -> None:
        self.name, self.real, self._draws_oracles = name, real, draws_oracles
        self._laws: list[AnyLaw] = Branch.current().scoped_list()

    @property
    def iid(self) -> AnyLaw | None:
        """The one law of every W_k, or None. The proof forks on which it is."""
        noise = field(self.real, "noise")
        if not Branch.current().whether(f"{self.name} is a Law", lambda c: type(noise(c)) is Law):
            return None
        self._laws += [] if self._laws else [AnyLaw(self.name, noise)]
        return self._laws[0]

    @property
    def visible(self) -> Any:
        if (law := self.iid) is None and self._draws_oracles:
            raise unprovable(f"the claim looks at {self.name}, which may be an oracle")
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
        """The law of W_k given the past, where G_k is the `subgradient`. Each bound of
        `gradient_moments` applies to it on the branches where that bound is finite."""
        branch, iid = Branch.current(), self.iid
        has = {bound: z3.Bool(f"{self.name} has a {bound}") for bound in _BOUNDS}
        if iid is None and not branch.implies(z3.Or(*has.values())):
            raise unprovable(
                "assume that the noise is a Law, or that a bound of gradient_moments is finite"
            )
        law = AnyLaw(name, real) if iid is None else iid
        mean, moment, g = formula(law.mean), formula(law.second_moment), formula(subgradient)
        branch.know(z3.Implies(z3.Bool(f"{self.name} is unbiased"), mean == 0))
        for bound, value in zip(_BOUNDS, (moment, g * g + 2 * g * mean + moment), strict=True):
            branch.know(z3.Implies(has[bound], value <= z3.Real(f"{self.name}: {bound}")))
        return law


class GivenLaw:
    """The i.i.d. noise of a problem that the claim builds from a law among its inputs."""

    def __init__(self, law: Any) -> None:
        self.iid = self.visible = law

    @property
    def moments(self) -> GradientMoments:
        raise unprovable("for a Problem that the claim builds, use the law's own moments")

    def law(self, name: str, real: Meaning, subgradient: Any) -> Any:
        return self.iid
