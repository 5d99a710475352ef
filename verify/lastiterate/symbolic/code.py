"""A small builder of straight-line code on floats.

Arithmetic on `Code` objects builds a graph, and `statements` prints it as Python source. That
source runs as it is on NumPy arrays, and also compiles as the body of a loop. Values that are known
while the code is built are plain floats or bools, and are folded away.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

Term: TypeAlias = Any
"""A `Code`, a float or a bool."""

FUNCTIONS = {
    "exp": np.exp,
    "floor": np.floor,
    "inf": np.inf,
    "log": np.log,
    "rint": np.rint,
    "sqrt": np.sqrt,
}
"""The names that the source uses, besides `where`."""


class Code:
    """One operation of the generated code. `template` is its source, with a pair of braces for each
    operand. `varies` says whether its value differs between sampled paths; if not, it is computed
    only once for each step."""

    __slots__ = ("operands", "template", "varies")

    def __init__(self, template: str, *operands: Term, varies: bool = False) -> None:
        self.template, self.operands = template, operands
        self.varies: bool = varies or any(type(o) is Code and o.varies for o in operands)

    def __add__(self, other: Term) -> Term:
        return self if _is(other, 0) else Code("{} + {}", self, other)

    def __sub__(self, other: Term) -> Term:
        return self if _is(other, 0) else Code("{} - {}", self, other)

    def __mul__(self, other: Term) -> Term:
        if type(other) is Code or other not in (0, 1, -1):
            return Code("{} * {}", self, other)
        return 0.0 if other == 0 else self if other == 1 else -self

    def __rsub__(self, other: Term) -> Term:
        return Code("{} - {}", other, self)

    def __rtruediv__(self, other: Term) -> Term:
        return Code("{} / {}", other, self)

    def __neg__(self) -> Term:
        return Code("-{}", self)

    def __abs__(self) -> Term:
        return abs(self.operands[0]) if self.template == "-{}" else Code("abs({})", self)

    def __lt__(self, other: Term) -> Term:
        return Code("{} < {}", self, other)

    def __le__(self, other: Term) -> Term:
        return Code("{} <= {}", self, other)

    def __ge__(self, other: Term) -> Term:
        return Code("{} <= {}", other, self)

    def __gt__(self, other: Term) -> Term:
        return Code("{} < {}", other, self)

    def __and__(self, other: Term) -> Term:
        return other and self if type(other) is bool else Code("{} & {}", self, other)

    def __or__(self, other: Term) -> Term:
        return other or self if type(other) is bool else Code("{} | {}", self, other)

    __radd__, __rmul__, __rand__, __ror__ = __add__, __mul__, __and__, __or__


def _is(term: Term, number: float) -> bool:
    return type(term) is not Code and term == number


def negation(condition: Term) -> Term:
    if type(condition) is not Code:
        return not condition
    return condition.operands[0] if condition.template == "~{}" else Code("~{}", condition)


def where(condition: Term, then: Term, otherwise: Term) -> Term:
    if type(condition) is not Code:
        return then if condition else otherwise
    if then is otherwise or (type(otherwise) is not Code and _is(then, otherwise)):
        return then
    return Code("where({}, {}, {})", condition, then, otherwise)


def least(a: Term, b: Term) -> Term:
    """The smaller of two terms. If `a` is NaN, so is the result."""
    return a if a is b else where(b < a, b, a)


def greatest(a: Term, b: Term) -> Term:
    return where(a < b, b, a)


def call(function: str, argument: Term) -> Term:
    if type(argument) is Code:
        return Code(function + "({})", argument)
    with np.errstate(all="ignore"):
        return float(FUNCTIONS[function](argument))  # type: ignore[operator]


def statements(results: Sequence[Term]) -> tuple[list[str], list[str], list[str]]:
    """Print the code for `results`. Returns the lines to run once for each step, the lines to run
    for each path, and the name of each result. Nothing is computed twice, or unless a result needs
    it.

    >>> x = Code("x[i]", varies=True)
    >>> statements([(x + 1.0) * (x + 1.0) + 0.0 * x])
    ([], ['v0 = x[i]', 'v1 = v0 + 1.0', 'v2 = v1 * v1'], ['v2'])
    """
    lines: tuple[list[str], list[str]] = [], []
    names: dict[Code, str] = {}
    names_by_text: dict[str, str] = {}

    def name_of(term: Term) -> str:
        return names[term] if type(term) is Code else repr(term)

    pending = [result for result in results if type(result) is Code]
    while pending:
        if missing := [o for o in pending[-1].operands if type(o) is Code and o not in names]:
            pending += missing
        elif (code := pending.pop()) not in names:
            text = code.template.format(*map(name_of, code.operands))
            if text not in names_by_text:
                names_by_text[text] = f"v{len(names_by_text)}"
                lines[code.varies].append(f"{names_by_text[text]} = {text}")
            names[code] = names_by_text[text]
    return *lines, list(map(name_of, results))
