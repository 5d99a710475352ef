"""What can be read from a claim's source: its hypotheses, and floats that decide a condition."""

import ast
import inspect
import math
import textwrap
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

from lastiterate.checking.claim import Claim
from lastiterate.checking.comparison import assuming
from lastiterate.checking.inputs import Inputs
from lastiterate.errors import InputError

_EXACT_MATH = {"floor", "ceil", "trunc", "isqrt", "prod", "comb", "perm", "factorial", "gcd", "lcm"}


def hypotheses(claim: Claim) -> list[str]:
    """The `assuming` calls of the claim and of the functions that it calls."""
    stated = []
    for function, node in _nodes(claim.function, set()):
        if isinstance(node, ast.Call) and node.args and _meaning(node.func, function) is assuming:
            label = [*node.args, *(keyword.value for keyword in node.keywords)][-1]
            named = isinstance(label, ast.Constant)
            stated.append(str(ast.literal_eval(label)) if named else ast.unparse(node.args[0]))
    return [hypothesis for hypothesis in dict.fromkeys(stated) if hypothesis not in claim.dropped]


def refuse_float_conditions(claim: Claim, example: Inputs) -> None:
    """Python holds 1/10 < 0.1 to be true, so such a test would admit or lose the very cases where
    a claim is tight. The sides of a comparison are checked as it runs; a condition cannot be."""
    kinds = {claim.function: {name: type(v) for name, v in (example | claim.constants).items()}}
    for function, node in _nodes(claim.function, set()):
        if function.__module__.startswith("lastiterate."):
            continue
        names = kinds.setdefault(function, {})
        match node:
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                names[name] = _kind(value, names, function)
            case ast.For(target=ast.Name(id=name), iter=ast.Call(func=ast.Name(id="range"))):
                names[name] = int
            case ast.Compare(left=left, comparators=others):
                for side in (left, *others):
                    if _kind(side, names, function) is float and not _is_exact(side, function):
                        raise InputError(
                            f"{claim.id}: the float `{ast.unparse(side)}` would decide "
                            f"`{ast.unparse(node)}`; "
                            "use Fraction, and lastiterate's sqrt, log and exp"
                        )


def _kind(node: ast.expr, names: dict[str, type], function: Callable[..., Any]) -> type:
    match node:
        case ast.Name(id=name) if name in names:
            return names[name]
        case ast.UnaryOp(operand=operand):
            return _kind(operand, names, function)
        case ast.BinOp(left=left, op=operation, right=right):
            kinds = {_kind(side, names, function) for side in (left, right)}
            if float in kinds or (kinds == {int} and isinstance(operation, ast.Div)):
                return float
            return int if kinds == {int} else object
        case ast.Call(func=ast.Name(id="len" | "float" as name)):
            return int if name == "len" else float
        case ast.Call(func=callee):
            called = _meaning(callee, function)
            rounds = (
                getattr(called, "__module__", "") == "math" and called.__name__ not in _EXACT_MATH
            )
            return float if rounds else object
    return type(_meaning(node, function))


def _is_exact(node: ast.expr, function: Callable[..., Any]) -> bool:
    value = _meaning(node.operand if isinstance(node, ast.UnaryOp) else node, function)
    is_infinity = ast.unparse(node).lstrip("-") == "float('inf')" or value in (math.inf, -math.inf)
    return is_infinity or (type(value) is float and Fraction(str(value)) == value)


def _meaning(node: ast.expr, function: Callable[..., Any]) -> Any:
    """The value of a literal, of a global name, or of a module's attribute."""
    match node:
        case ast.Constant(value=value):
            return value
        case ast.Name(id=name) if name not in function.__code__.co_varnames:
            return function.__globals__.get(name)
        case ast.Attribute(value=owner, attr=name) if inspect.ismodule(_meaning(owner, function)):
            return getattr(_meaning(owner, function), name, None)
    return None


def _nodes(function: Any, seen: set[object]) -> Iterator[tuple[Callable[..., Any], ast.AST]]:
    """Every node of the function and of those that it calls, in the order written."""
    seen.add(function)
    try:
        (definition,) = ast.parse(textwrap.dedent(inspect.getsource(function))).body
    except (OSError, SyntaxError, TypeError, ValueError):
        return
    for statement in getattr(definition, "body", []):
        for node in _in_order(statement):
            yield function, node
            if isinstance(node, ast.Call):
                callee = _meaning(node.func, function)
                callee = callee.function if isinstance(callee, Claim) else callee
                if inspect.isfunction(callee) and callee not in seen and _is_near(callee, function):
                    yield from _nodes(callee, seen)


def _is_near(callee: Callable[..., Any], caller: Callable[..., Any]) -> bool:
    return callee.__module__ == caller.__module__ or "catalogue" in callee.__module__


def _in_order(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    for child in ast.iter_child_nodes(node):
        yield from _in_order(child)
