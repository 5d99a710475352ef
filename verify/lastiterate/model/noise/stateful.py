"""Oracles that remember: a sampler with a state of its own."""

from collections.abc import Callable
from typing import Any

from lastiterate.arithmetic import Attempt, Whole, exact
from lastiterate.errors import InputError, UnfollowedError
from lastiterate.model.memory import Memory, kept, with_numbers
from lastiterate.model.noise.laws.joint_law import JointLaw
from lastiterate.model.noise.oracle import dimension_of
from lastiterate.model.noise.query import Query, QueryWithState
from lastiterate.model.noise.sampler import outcomes
from lastiterate.model.noise.tracing.branch import OracleBranch
from lastiterate.model.noise.tracing.traced import TracedOracle
from lastiterate.model.space.vector import Point, Vector, point
from lastiterate.model.value import Value, literal

MAX_OUTCOMES_FOLLOWED = 2**14
_OUTCOMES_PER_CHECK = 8
"""The cost of checking one branch against the function on a real generator, counted in outcomes."""


class Stateful(Value):
    """`function(rng, query, state)` returns W_k and the next state, and draws from the NumPy
    generator `rng`. The state starts as `initial`, and is a number, a vector or a tuple of them."""

    function: Callable[[Any, Query, Any], tuple[Any, Any]]
    initial: Memory

    def __init__(
        self, function: Callable[[Any, Query, Any], tuple[Any, Any]], initial: Any = 0
    ) -> None:
        if not callable(function):
            raise InputError(f"noise: {function!r} is not a function of rng, a query and a state")
        self._store(function=function, initial=kept(initial, "initial"))

    def traced(self) -> TracedOracle:
        """The oracle that a process asks for the joint law of the noise and the next state."""
        return _WithinBudget(self.joint_law)  # type: ignore[arg-type]

    def joint_law(self, query: QueryWithState) -> JointLaw:
        """The law of W_k and the next state. Raises `NotFiniteError` unless the function has
        finitely many outcomes."""
        found = outcomes(lambda rng, show: self.function(rng, show(query), show(query.state)))
        return JointLaw((*noise_and_state(returned, query), chance) for returned, chance in found)


class _WithinBudget(TracedOracle):
    """A traced oracle that gives up after a fixed amount of work, so that the noise is sampled
    instead. Each new branch takes milliseconds, and a state such as a long shuffled list has very
    many branches."""

    outcomes_followed = 0

    def _new_branch(self, query: Query) -> OracleBranch:
        if self.outcomes_followed > MAX_OUTCOMES_FOLLOWED * 4 ** Attempt.current().refinement:
            raise UnfollowedError(f"its state takes too many forms ({self.calls:,} so far)")
        branch = super()._new_branch(query)
        self.outcomes_followed += len(branch.law.atoms) + _OUTCOMES_PER_CHECK
        return branch


def noise_and_state(returned: Any, query: Query) -> tuple[Point, Memory]:
    """Check and convert the pair that a `Stateful` function returned."""
    if not (isinstance(returned, tuple) and len(returned) == 2):
        raise InputError(
            f"noise: the function returned {literal(returned)}, not a pair of the noise and the "
            "next state"
        )
    noise, state = returned
    noise = point(tuple(noise) if isinstance(noise, Vector) else noise, "noise")
    if (len(noise) if isinstance(noise, Vector) else 0) != dimension_of(query):
        raise InputError(f"noise: {literal(noise)} and x = {literal(query.x)} differ in dimension")
    return noise, with_numbers(kept(state, "state"), _exact_or_whole)


def _exact_or_whole(number: Any) -> Any:
    return number if isinstance(number, Whole) else exact(number, "state")


def stateful_form(noise: object) -> Stateful | None:
    """The noise as a `Stateful`, or None if it keeps no state. A combinator that keeps one provides
    this form as its attribute `stateful`."""
    if isinstance(noise, Stateful):
        return noise
    return getattr(noise, "stateful", None) if isinstance(noise, Value) else None
