"""Lets the prover replace a call to an engine by a rule of inference.

In a proof, a claim is handed one object that stands for every problem, or every objective. No
engine can run on that, so a call such as `expectation(problem)` goes to the object's own method
instead.
"""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])


class ObjectStandIn:
    """The base of objects that stand, in a proof, for every object of some kind."""


def overridable(function: Function) -> Function:
    """Decorates a function. If its first argument is an `ObjectStandIn`, that object's method of
    the same name is called instead."""
    first = next(iter(inspect.signature(function).parameters))

    @wraps(function)
    def dispatch(*arguments: Any, **named: Any) -> Any:
        subject = arguments[0] if arguments else named.get(first)
        if not isinstance(subject, ObjectStandIn):
            return function(*arguments, **named)
        named.pop(first, None)
        return getattr(subject, function.__name__)(*arguments[1:], **named)

    return dispatch  # type: ignore[return-value]
