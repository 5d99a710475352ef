"""How a stand-in for a whole object, such as every problem, answers a call to an engine."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])


class ObjectStandIn:
    """In a proof, it stands for every object of some kind."""


def overridable(function: Function) -> Function:
    """Where the first argument is an `ObjectStandIn`, its method of the same name answers."""
    first = next(iter(inspect.signature(function).parameters))

    @wraps(function)
    def dispatch(*arguments: Any, **named: Any) -> Any:
        subject = arguments[0] if arguments else named.get(first)
        if not isinstance(subject, ObjectStandIn):
            return function(*arguments, **named)
        named.pop(first, None)
        return getattr(subject, function.__name__)(*arguments[1:], **named)

    return dispatch  # type: ignore[return-value]
