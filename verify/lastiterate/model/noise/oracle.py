"""Oracles: pure functions from what is known at step k to the law of the noise W_k. This module
calls one, checks what it returns, and tests that it is pure."""

from __future__ import annotations

import random
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeAlias

from lastiterate.arithmetic import Whole
from lastiterate.arithmetic.watch import Watch
from lastiterate.errors import ImpureError, InputError, NotFiniteError, RoundedError, UserCodeError
from lastiterate.model.fingerprint import contents
from lastiterate.model.noise.draws.outcome import exact_law
from lastiterate.model.noise.laws.continuous import ContinuousLaw
from lastiterate.model.noise.laws.joint_law import JointLaw
from lastiterate.model.noise.laws.law import Law
from lastiterate.model.noise.laws.mixture import Mixture
from lastiterate.model.noise.query import Query, QueryWithState
from lastiterate.model.noise.scipy_laws import scipy_law
from lastiterate.model.space.vector import Vector
from lastiterate.model.user_code import PASSED_ON
from lastiterate.model.value import Value

Oracle: TypeAlias = Callable[[Query], Any]
MEMORY = frozenset({"last_noise", "last_subgradient"})
"""The fields of a query that tell of the step before."""
PAST = MEMORY | {"state"}
"""All that an oracle can know of earlier steps."""
STATE = PAST | {"x", "subgradient"}
"""The fields that may differ between two paths at the same step."""
_X = Query._fields.index("x")

_REPEATS = 3
_FEWEST_REPEATS_WITH_STATE, _MOST_REPEATS_WITH_STATE = 2**8, 2**16


def consult(oracle: Oracle, query: Query) -> Law:
    """The oracle's law at this query, which must have finitely many values."""
    return finite(consult_any(oracle, query), query)


def consult_any(oracle: Oracle, query: Query, shown: Query | None = None) -> Any:
    """The oracle's law at this query: a `Law`, a `JointLaw`, or a `Mixture` if it is continuous."""
    law = answer_of(oracle, query, shown)
    return law if type(law) in (Law, JointLaw) else exact_law(law, dimension_of(query))


def finite(law: Law | Mixture, query: Query) -> Law:
    if isinstance(law, Mixture):
        raise NotFiniteError(f"noise: the oracle's law has infinitely many values, on {query}")
    return law


def dimension_of(query: Query) -> int:
    """The dimension of x, or 0 where x is a number. This does not count as the oracle reading x."""
    x = tuple.__getitem__(query, _X)
    return len(x) if type(x) is Vector else 0


def answer_of(oracle: Oracle, query: Query, shown: Query | None = None) -> Law | ContinuousLaw:
    """What one call of the real function returns. A tracer passes `shown`, a query of stand-ins,
    which the function gets in place of `query`."""
    if shown is None:
        shown = Query._make(Whole(field) if type(field) is int else field for field in query)
        if isinstance(query, QueryWithState):
            shown = QueryWithState.of(shown, query.state)
    try:
        with Watch():
            law = oracle(shown)
    except RoundedError as error:
        # A rounded float is often a random draw. If a second call gives another, impurity is the
        # real fault.
        with suppress(Exception), Watch() as again:
            oracle(shown)
        if getattr(again.obstacle, "value", None) != error.value:
            raise _impure(query, f"the float {error.value}", "another answer") from error
        raise
    except PASSED_ON:
        raise
    except (Exception, SystemExit) as error:
        raise UserCodeError.wrapping(error, oracle, str(query)) from error
    return law if type(law) in (Law, JointLaw) else returned_law(law, query)


def returned_law(law: Any, query: Query) -> Law | ContinuousLaw:
    """Check that an oracle returned a law, and convert one from scipy."""
    if isinstance(law, Law | ContinuousLaw):
        return law
    if not hasattr(law, "rvs"):
        raise InputError(f"the oracle returned {law!r}, not a Law, on {query}")
    return scipy_law(law)


class PurityCheck:
    """Tests that an oracle gives the same law whenever it is asked the same query.

    A call that changes something that the oracle can reach is suspect, but it may only be writing a
    log. So such an oracle is not refused for that. It is instead asked again more often than a
    whole run would ask it.
    """

    def __init__(self, oracle: Oracle) -> None:
        self.oracle, self.keeps_state = oracle, False
        self._last_seen: object = None

    def insist(self, query: Query, law: Any) -> None:
        """Raise unless the oracle keeps giving this `law`."""
        before = self._last_seen or visible_state(self.oracle)
        self._repeat(query, law, _REPEATS)
        if (after := visible_state(self.oracle)) == before:
            self._last_seen = after
        elif self._last_seen:
            # The change may predate these calls, for example if another branch has filled a cache.
            # So look again.
            self._last_seen = None
            self.insist(query, law)
        else:
            self.keeps_state = True
            times = min(_FEWEST_REPEATS_WITH_STATE + 2 * query.horizon, _MOST_REPEATS_WITH_STATE)
            self._repeat(query, law, times)

    def _repeat(self, query: Query, law: Any, times: int) -> None:
        for _ in range(times):
            if (again := consult_any(self.oracle, query)) != law:
                raise _impure(query, repr(law)[:200], repr(again)[:200])


def _impure(query: Query, first: str, second: str) -> ImpureError:
    return ImpureError(
        f"the oracle is not pure: on {query} it gave {first}, and then {second}. It must return "
        "the law of the noise, not a draw, and keep no state; what it may remember is in "
        "query.last_noise, or in the state of a Stateful"
    )


def holds_users_code(oracle: Any) -> bool:
    """Whether an oracle is the user's, or wraps a function of the user's. The package's own oracles
    are known to be pure."""
    if Value.kinds.get(type(oracle).__name__) is not type(oracle):
        return True
    return any(callable(part) and holds_users_code(part) for part in oracle.arguments().values())


def visible_state(oracle: Oracle) -> object:
    """A snapshot of all that the oracle can reach, and of the global random generators."""
    numpy_random = sys.modules.get("numpy.random")
    return random.getstate(), contents(oracle, numpy_random and numpy_random.get_state())
