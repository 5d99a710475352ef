"""Calls a user's function, such as a schedule, with exact arithmetic in force and with clear
errors."""

from collections.abc import Callable
from typing import Any

from lastiterate.arithmetic import UndecidedError
from lastiterate.arithmetic.rationals import handed
from lastiterate.arithmetic.watch import Watch
from lastiterate.errors import NotFiniteError, UserCodeError
from lastiterate.model.value import literal

PASSED_ON = (UserCodeError, UndecidedError, NotFiniteError)
"""Errors that are not wrapped, because they already say what went wrong, or leave a case
undecided."""


def call(function: Callable[..., Any], **arguments: Any) -> Any:
    """Call `function` with the arguments by position. Their names are used only in the message, if
    it raises."""
    try:
        with Watch():
            return function(*map(handed, arguments.values()))
    except PASSED_ON:
        raise
    except (Exception, SystemExit) as error:
        given = ", ".join(f"{name}={literal(value)}" for name, value in arguments.items())
        raise UserCodeError.wrapping(error, function, given) from error
