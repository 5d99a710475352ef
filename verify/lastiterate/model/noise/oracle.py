"""Oracles: pure functions from what is known at step k to the law of the noise W_k."""

from __future__ import annotations

import random
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple, TypeAlias

from lastiterate.arithmetic import Number, Whole
from lastiterate.arithmetic.watch import Watch
from lastiterate.errors import ImpureError, InputError, NotFiniteError, RoundedError, UserCodeError
from lastiterate.model.fingerprint import fingerprint
from lastiterate.model.noise.continuous import ContinuousLaw
from lastiterate.model.noise.draws.outcome import exact_law
from lastiterate.model.noise.law import Law
from lastiterate.model.noise.mixture import Mixture
from lastiterate.model.noise.scipy_laws import scipy_law
from lastiterate.model.objectives.objective import Objective
from lastiterate.model.space.vector import Point, Vector
from lastiterate.model.user_code import PASSED_ON
from lastiterate.model.value import Value, literal


class Query(NamedTuple):
    """What an oracle may read. `k` counts from 1, and the two `last_` fields are None at k = 1."""

    k: int
    x: Point
    subgradient: Point
    stepsize: Number
    horizon: int
    last_noise: Point | None = None
    last_subgradient: Point | None = None
    objective: Objective | None = None

    def __str__(self) -> str:
        shown = zip(self._fields[:-1], self, strict=False)
        return ", ".join(f"{name}={literal(value)}" for name, value in shown)


Oracle: TypeAlias = Callable[[Query], Any]
MEMORY = frozenset({"last_noise", "last_subgradient"})
STATE = MEMORY | {"x", "subgradient"}

_REPEATS = 3
_FEWEST_REPEATS_WITH_STATE, _MOST_REPEATS_WITH_STATE = 2**8, 2**16


def consult(oracle: Oracle, query: Query) -> Law:
    """For code that needs finitely many values."""
    return finite(consult_any(oracle, query), query)


def consult_any(oracle: Oracle, query: Query, shown: Query | None = None) -> Law | Mixture:
    """The exact law, with every continuous one in the same form."""
    return exact_law(answer_of(oracle, query, shown), dimension_of(query))


def finite(law: Law | Mixture, query: Query) -> Law:
    if not isinstance(law, Law):
        raise NotFiniteError(f"noise: the oracle's law has infinitely many values, on {query}")
    return law


def dimension_of(query: Query) -> int:
    """0 where x is a number. To a trace this is no look at x."""
    x = tuple.__getitem__(query, Query._fields.index("x"))
    return len(x) if type(x) is Vector else 0


def answer_of(oracle: Oracle, query: Query, shown: Query | None = None) -> Law | ContinuousLaw:
    """One call of the real function. A tracer has it `shown` stand-ins in place of the query."""
    if shown is None:
        shown = Query._make(Whole(field) if type(field) is int else field for field in query)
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
    return returned_law(law, query)


def returned_law(law: Any, query: Query) -> Law | ContinuousLaw:
    if isinstance(law, Law | ContinuousLaw):
        return law
    if not hasattr(law, "rvs"):
        raise InputError(f"the oracle returned {law!r}, not a Law, on {query}")
    return scipy_law(law)


def insist_on_purity(oracle: Oracle, query: Query, law: Law | Mixture) -> bool:
    """Raise unless the oracle gives this `law` again and again. Returns whether a call changes
    anything that the oracle can see. That may be a harmless log, so such an oracle is not refused,
    but it is asked more often than a real run would ask it."""

    def repeat(times: int) -> None:
        for _ in range(times):
            if (again := consult_any(oracle, query)) != law:
                raise _impure(query, repr(law)[:200], repr(again)[:200])

    before = visible_state(oracle)
    repeat(_REPEATS)
    if keeps_state := visible_state(oracle) != before:
        repeat(min(_FEWEST_REPEATS_WITH_STATE + 2 * query.horizon, _MOST_REPEATS_WITH_STATE))
    return keeps_state


def _impure(query: Query, first: str, second: str) -> ImpureError:
    return ImpureError(
        f"the oracle is not pure: on {query} it gave {first}, and then {second}. It must return "
        "the law of the noise, not a draw, and keep no state; what it may remember is in "
        "query.last_noise"
    )


def holds_users_code(oracle: Any) -> bool:
    """The package's own oracles are pure, unless they wrap a function of the user's."""
    if Value.kinds.get(type(oracle).__name__) is not type(oracle):
        return True
    return any(callable(part) and holds_users_code(part) for part in oracle.arguments().values())


def visible_state(oracle: Oracle) -> object:
    numpy_random = sys.modules.get("numpy.random")
    return random.getstate(), fingerprint(oracle, numpy_random and numpy_random.get_state())
