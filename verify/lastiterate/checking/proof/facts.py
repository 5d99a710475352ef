"""The hints that the `@proof` of a claim may give. Each is checked, so a wrong hint can only lose a
proof."""

from collections.abc import Callable, Iterable
from typing import Any, Protocol, TypeAlias

from lastiterate.arithmetic import Number
from lastiterate.checking.claim import Claim
from lastiterate.checking.comparison import Comparison
from lastiterate.model import Descent, Excursion, Law, Point

Hint: TypeAlias = Callable[..., Iterable[Comparison] | None] | None


class Facts(Protocol):
    """The first argument of a proof function.

    A rule is about the last expectation or recursion of its kind that the claim took, or about the
    one at the index `about`. Its argument `because` is a function that is run inside the one step
    that z3 is asked about. Like a proof function, it may call on facts and yield intermediate
    comparisons.
    """

    def use(self, claim: Claim, *inputs: Any, **named: Any) -> None:
        """Use another claim as a lemma at these inputs, wherever they meet its hypotheses. That
        claim is proved first."""

    def point_above(self, descent: Descent, z: Number, level: Number) -> Number:
        """An s in [0, z] with (s − ηm(s))₊ > `level`, provided that T(z) > `level`. This is all
        that is known of a supremum from below, since it need not be attained."""

    def majorant(self, law: Law, quadratic: Callable[[Number], Number]) -> None:
        """Bound by E[quadratic(R)] each expectation whose integrand z3 finds to lie below it."""

    def square(self, vector: Point) -> None:
        """Suggest the inequality ‖vector‖² ≥ 0 to the prover."""

    def weight(self, weight: Number, comparison: Comparison) -> None:
        """Add this multiple of an inequality to the goal. The inequality is proved first, and so is
        `weight` ≥ 0. What is left after all such terms may be any sum of squares."""

    def invariant(self, holds: Callable[..., Any], because: Hint = None, about: int = -1) -> None:
        """Prove that the comparisons from `holds` are true at the start and are kept by each step.

        For a `recursion` or a `total`, `holds(k, state)` is about the state after k steps, and the
        hint is `because(k, state, term)`. All recursions over the same terms advance together, so
        `holds` takes one state for each, in the claim's order. For a run, `holds(k, x)` is about
        X_k, and `drift` may then assume it.
        """

    def drift(
        self,
        potential: Callable[..., Number],
        bound: Number | Callable[[Any], Number] | None = None,
        contraction: Number | Callable[[Any], Number] = 1,
        because: Hint = None,
        about: int = -1,
        reference: tuple[Point, Callable[[Any, Point, Point], Point]] | None = None,
    ) -> None:
        """E potential(k, X_k) ≤ bound(k) for every k, as each step shrinks the excess by the factor
        `contraction`. The bound is the first potential, unless it is given. With a method the
        potential takes its state too.

        At the last iterate, the potential at k = n must be at least the function of which the
        expectation is taken. For an average, step k must also pay for weight(k) times that
        function, and the potential must end up ≥ 0. The hint is `because(step)`, where the step
        has `k`, `x`, `subgradient`, `stepsize`, `noise` and `state`.

        With `reference=(z_1, move)` the potential's last argument is a point z_k of the domain,
        where z_{k+1} = move(k, X_k, z_k). The step has it as `reference`.
        """

    def unfold(self, about: int = -1) -> None:
        """State that a `recursion` or a `total` over n steps is one step on from the same over n −
        1, and that over no steps it is its initial state."""

    def restart(self, rise: Number, because: Hint = None, about: int = -1) -> None:
        """Prove that the last iterate is at most `rise` worse than the mean along the run. The
        premise is that from any step j and point x, the expected rise to the end is at most that.
        The hint is `because(j, x)`."""

    def monotone(self, because: Hint = None, about: int = -1) -> None:
        """Prove that the mean along a chain Z never falls. The hint is `because(lower, upper,
        r)`."""

    def limit(
        self,
        potential: Callable[[Number], Number],
        bound: Number,
        because: Hint = None,
        about: int = -1,
    ) -> None:
        """After `monotone`, prove that the mean of h along the chain is at most `bound` at every
        step. The premise is E V(Φ(z, R)) + h(z) ≤ V(z) + `bound`, for the potential V ≥ 0. The hint
        is `because(z)`."""

    def couple(
        self,
        chain: Excursion,
        depth: Callable[[Number], Number],
        because: Hint = None,
        about: int = -1,
    ) -> None:
        """Prove that depth(X_k) ≤ Z_k on every path, for a chain that the run's own noise drives.
        The hint is `because(step, z)`."""

    def dominate(self, margin: Number, because: Hint = None, about: int = -1) -> None:
        """Prove that the expectation is at most `margin` plus, for each coupled chain, the largest
        mean of ∫₀ᶻ m along it. The hint is `because(x)`."""
