"""Oracles: pure functions from what is known at step k to the law of the noise W_k."""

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
from lastiterate.model.noise.continuous import ContinuousLaw
from lastiterate.model.noise.draws.outcome import exact_law
from lastiterate.model.noise.joint_law import JointLaw
from lastiterate.model.noise.law import Law
from lastiterate.model.noise.mixture import Mixture
from lastiterate.model.noise.query import Query, QueryWithState
from lastiterate.model.noise.scipy_laws import scipy_law
from lastiterate.model.space.vector import Vector
from lastiterate.model.user_code import PASSED_ON
from lastiterate.model.value import Value

Oracle: TypeAlias = Callable[[Query], Any]
MEMORY = frozenset({"last_noise", "last_subgradient"})
PAST = MEMORY | {"state"}
"""All that an oracle can know of the steps before."""
STATE = PAST | {"x", "subgradient"}
_X = Query._fields.index("x")

_REPEATS = 3
_FEWEST_REPEATS_WITH_STATE, _MOST_REPEATS_WITH_STATE = 2**8, 2**16


def consult(oracle: Oracle, query: Query) -> Law:
    """For code that needs finitely many values."""
    return finite(consult_any(oracle, query), query)


def consult_any(oracle: Oracle, query: Query, shown: Query | None = None) -> Any:
    """The exact law: a `Law`, a `JointLaw`, or for every continuous one a `Mixture`."""
    law = answer_of(oracle, query, shown)
    return law if type(law) in (Law, JointLaw) else exact_law(law, dimension_of(query))


def finite(law: Law | Mixture, query: Query) -> Law:
    if isinstance(law, Mixture):
        raise NotFiniteError(f"noise: the oracle's law has infinitely many values, on {query}")
    return law


def dimension_of(query: Query) -> int:
    """0 where x is a number. To a trace this is no look at x."""
    x = tuple.__getitem__(query, _X)
    return len(x) if type(x) is Vector else 0


def answer_of(oracle: Oracle, query: Query, shown: Query | None = None) -> Law | ContinuousLaw:
    """One call of the real function. A tracer has it `shown` stand-ins in place of the query."""
    if shown is None:
        shown = Query._make(Whole(field) if type(field) is int else field for field in query)
        if isinstance(query, QueryWithState):
            shown = QueryWithState.of(shown, query.state)
    try:
        with Watch():
            law = oracle(shown)
    except RoundedError as error:
        # A rounded float is often a draw from some generator, and then that is the real fault.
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
    if isinstance(law, Law | ContinuousLaw):
        return law
    if not hasattr(law, "rvs"):
        raise InputError(f"the oracle returned {law!r}, not a Law, on {query}")
    return scipy_law(law)


class PurityCheck:
    """An oracle must give the same law again and again. If a call changes anything that it can see,
    that may be a harmless log. So it is not refused, but is asked more often than a run would."""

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
            # The change may be older than these calls, as where another branch filled a cache.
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
    """The package's own oracles are pure, unless they wrap a function of the user's."""
    if Value.kinds.get(type(oracle).__name__) is not type(oracle):
        return True
    return any(callable(part) and holds_users_code(part) for part in oracle.arguments().values())


def visible_state(oracle: Oracle) -> object:
    numpy_random = sys.modules.get("numpy.random")
    return random.getstate(), contents(oracle, numpy_random and numpy_random.get_state())
