"""A claim's hypotheses, read from its `assuming` calls so that they are stated only once."""

import ast
import inspect
import textwrap
from collections.abc import Callable, Iterator
from typing import Any

from lastiterate.checking.claim import Claim
from lastiterate.checking.comparison import assuming


def hypotheses(claim: Claim) -> list[str]:
    """In the order written, those of the functions that the claim calls included."""
    stated = dict.fromkeys(_stated_in(claim.function, set()))
    return [hypothesis for hypothesis in stated if hypothesis not in claim.dropped]


def _stated_in(function: Callable[..., Any], seen: set[object]) -> Iterator[str]:
    seen.add(function)
    try:
        body = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    except (OSError, SyntaxError):
        return
    nodes = (node for statement in getattr(body, "body", []) for node in ast.walk(statement))
    for call in nodes:
        if not isinstance(call, ast.Call):
            continue
        first, *rest = ast.unparse(call.func).split(".")
        callee = function.__globals__.get(first)
        if inspect.ismodule(callee) and len(rest) == 1:
            callee = getattr(callee, rest[0], None)
        if callee is assuming and call.args:
            last = call.args[-1]
            yield str(last.value) if isinstance(last, ast.Constant) else ast.unparse(call.args[0])
        elif isinstance(callee, Claim):
            yield from hypotheses(callee)
        elif inspect.isfunction(callee) and callee not in seen:
            yield from _stated_in(callee, seen)
