"""What the `@proof` of a claim may call on. None of it can make a false claim provable."""

from collections.abc import Callable
from typing import Any, Protocol

from lastiterate.arithmetic import Number
from lastiterate.checking.claim import Claim
from lastiterate.checking.comparison import Comparison
from lastiterate.model import Descent, Law, Point


class Facts(Protocol):
    def use(self, claim: Claim, *inputs: Any, **named: Any) -> None:
        """Another claim at these inputs, where they meet its hypotheses. It is proved first."""

    def point_above(self, descent: Descent, z: Number, level: Number) -> Number:
        """An s in [0, z] with (s − ηm(s))₊ > `level`, provided that T(z) > `level`. This is all
        that is known of a supremum from below, since it need not be attained."""

    def majorant(self, law: Law, quadratic: Callable[[Number], Number]) -> None:
        """Bound by E[quadratic(R)] each expectation whose integrand z3 finds to lie below it."""

    def square(self, vector: Point) -> None:
        """‖vector‖² ≥ 0 is of use."""

    def weight(self, weight: Number, comparison: Comparison) -> None:
        """Add this multiple of an inequality to the goal. It is proved first, and so is
        `weight` ≥ 0. Once all have their weights, what is left may be any square."""
