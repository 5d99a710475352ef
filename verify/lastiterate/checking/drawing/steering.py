"""Drawing from Hypothesis strategies with choices of our own.

Hypothesis's own backend mixes in constants from whatever modules are imported, and its shrinker
stops by the clock. With our own choices, a seed fixes the search on any machine, and the search can
change one draw a little to climb from it.
"""

from collections.abc import Generator
from contextlib import suppress
from typing import Generic, TypeVar

import hypothesis
from hypothesis.errors import Unsatisfiable
from hypothesis.strategies import DrawFn, SearchStrategy, composite

from lastiterate.arithmetic.watch import Watch
from lastiterate.arithmetic.work import Meter, OutOfWork
from lastiterate.checking.drawing.hypothesis_backend import BACKEND, NEXT_TAPE, PADDING
from lastiterate.checking.drawing.tape import TAPE, Tape
from lastiterate.errors import InputError, UserCodeError

Drawn = TypeVar("Drawn")

_MOST_WORK_FOR_A_DRAW = 3e8


def steer(strategy: SearchStrategy[Drawn], tapes: Generator[Tape, Drawn | None, None]) -> None:
    """Draw once for each of the `tapes`, and send that generator the value, or None if a filter
    rejected it."""
    exchange = _Exchange(tapes)

    @hypothesis.seed(0)
    @hypothesis.settings(
        hypothesis.settings.get_profile("default"),
        backend=BACKEND,
        database=None,
        deadline=None,
        max_examples=10**9,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    @hypothesis.given(_watched(strategy), PADDING)
    def receive(value: Drawn, _: int) -> None:
        exchange.value = value

    token = NEXT_TAPE.set(exchange.next_tape)
    try:
        with suppress(_Finished, Unsatisfiable):
            receive()
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise UserCodeError.wrapping(error, "a strategy", "drawing an input") from error
    finally:
        NEXT_TAPE.reset(token)
    if exchange.error is not None:
        raise exchange.error


@composite
def _watched(draw: DrawFn, strategy: SearchStrategy[Drawn]) -> Drawn:
    """Draw under the rule for floats, since a strategy runs the user's maps and filters. A strategy
    that fails on numbers which it would never draw by itself has just rejected them."""
    if (tape := TAPE.get()) is None or not tape.is_wide:
        with Watch(plain_ints=True):
            return draw(strategy)
    try:
        with Meter(_MOST_WORK_FOR_A_DRAW), Watch(plain_ints=True):
            return draw(strategy)
    except (Exception, OutOfWork):
        hypothesis.reject()


class _Finished(BaseException):
    """Ends Hypothesis's loop, which takes any `Exception` for a failing test."""


class _Exchange(Generic[Drawn]):
    """Hands the generator the last value that was drawn, in return for the next tape."""

    def __init__(self, tapes: Generator[Tape, Drawn | None, None]) -> None:
        self.tapes, self.started = tapes, False
        self.value: Drawn | None = None
        self.error: Exception | None = None

    def next_tape(self) -> Tape:
        # Hypothesis may draw a value by itself before it asks for the first tape.
        value = self.value if self.started else None
        self.value, self.started = None, True
        try:
            return self.tapes.send(value)
        except StopIteration:
            raise _Finished from None
        except Exception as error:
            self.error = error
            raise _Finished from None
