"""What a claim returns, and how it states its hypotheses.

A claim returns two sides and a relation, and not a bool, so that the search can measure how near a
case is to failing.
"""

from __future__ import annotations

import inspect
import linecache
import math
import re
from collections.abc import Collection
from contextvars import ContextVar
from functools import cache
from typing import Any, NamedTuple

from gmpy2 import mpq

from lastiterate.arithmetic import Estimate, Number, Surd, brief
from lastiterate.arithmetic.functions import rigorous, unrounded
from lastiterate.arithmetic.number import RELATIONS, Operators, is_infinite
from lastiterate.arithmetic.surd import bracket
from lastiterate.errors import InputError, statement_line
from lastiterate.errors import Unmet as Unmet
from lastiterate.symbolic import StandIn

_IRRATIONAL = Estimate, Surd
_LARGEST_RATIO = mpq(10**300)
_NEGATIONS = {"≤": ">", "<": "≥", "=": "≠"}


class Comparison:
    """lhs ≤ rhs, lhs < rhs or lhs = rhs. `ceiling` is the most that lhs could ever be."""

    __slots__ = ("ceiling", "label", "lhs", "place", "relation", "rhs")

    def __init__(
        self, lhs: Number, relation: str, rhs: Number, label: str, ceiling: Number = math.inf
    ) -> None:
        self.lhs, self.relation, self.rhs = _side(lhs), relation, _side(rhs)
        self.label, self.ceiling = label, ceiling if ceiling is math.inf else unrounded(ceiling)
        is_in_a_proof = StandIn in type(lhs).__mro__ or StandIn in type(rhs).__mro__
        self.place = statement_line() if is_in_a_proof else ""

    def _sides(self) -> tuple[Any, Any]:
        """The two sides, in a form in which they can be compared with each other."""
        if isinstance(self.lhs, _IRRATIONAL) or isinstance(self.rhs, _IRRATIONAL):
            return rigorous(self.lhs), rigorous(self.rhs)
        return self.lhs, self.rhs

    def holds(self) -> bool:
        """Whether the relation holds. Raises `UndecidedError` if two intervals overlap."""
        return bool(RELATIONS[self.relation](*self._sides()))

    def cannot_fail(self) -> bool:
        """Whether the bound is so large that it says nothing: rhs is at least the ceiling."""
        if self.ceiling is math.inf or is_infinite(self.ceiling):
            return False
        return rigorous(self.ceiling).upper <= rigorous(self.rhs).lower

    def is_tie(self) -> bool:
        """Whether the sides are exact and equal."""
        lhs, rhs = self._sides()
        return not isinstance(lhs, Estimate) and bool(lhs == rhs)

    def measure(self, holds: bool) -> tuple[float, float | None]:
        """The excess (lhs − rhs)/(|lhs| + |rhs|), which steers the search, and the ratio lhs/rhs.
        The ratio is None for an equation, or if a side is negative. Where a side is an interval,
        the end that gives the least support to the verdict is used."""
        if self.relation == "=" and holds:
            return -1.0, None
        lhs, rhs = self._sides()
        if isinstance(lhs, Estimate):
            lhs, rhs = (lhs.upper, rhs.lower) if holds else (lhs.lower, rhs.upper)
            if is_infinite(lhs) or is_infinite(rhs):
                return -1.0, None
        # Dividing by a surd exactly is slow, and these figures decide nothing.
        lhs, rhs = bracket(lhs, 96)[0], bracket(rhs, 96)[0]
        if not (size := abs(lhs) + abs(rhs)):
            return -1.0, None
        excess = float((lhs - rhs) / size)
        if self.relation == "=" or lhs < 0 or rhs < 0:
            return abs(excess) if self.relation == "=" else excess, None
        return excess, float(lhs / rhs) if lhs < rhs * _LARGEST_RATIO else math.inf

    def __bool__(self) -> bool:
        raise TypeError("a comparison is not a bool: return it, or yield several")

    def describe(self, holds: bool) -> str:
        """The two sides, with the relation if it `holds` and otherwise with its negation."""
        lhs, rhs = (str(s) if isinstance(s, Estimate) else brief(s) for s in (self.lhs, self.rhs))
        relation = self.relation if holds else _NEGATIONS[self.relation]
        return f"{lhs} {relation} {rhs}" + (f" ({self.label})" if self.label else "")


def _side(number: Any) -> Any:
    """One side as an exact number. A rounded float or an infinity is an error."""
    if isinstance(number, Operators):
        return number
    if is_infinite(number := unrounded(number)):
        raise InputError(f"a side of a comparison is {number}, not a finite number")
    return number


def at_most(lhs: Number, rhs: Number, label: str = "", *, ceiling: Number = math.inf) -> Comparison:
    """lhs ≤ rhs. Where lhs can never pass `ceiling`, a case with rhs ≥ ceiling is vacuous."""
    return Comparison(lhs, "≤", rhs, label, ceiling)


def at_least(lhs: Number, rhs: Number, label: str = "") -> Comparison:
    """lhs ≥ rhs. It is reported as rhs ≤ lhs, so that tightness is at most 1 where it holds."""
    return Comparison(rhs, "≤", lhs, label)


def less_than(lhs: Number, rhs: Number, label: str = "") -> Comparison:
    """lhs < rhs."""
    return Comparison(lhs, "<", rhs, label)


def equal(lhs: Number, rhs: Number, label: str = "") -> Comparison:
    """lhs = rhs. Only exact numbers can confirm it."""
    return Comparison(lhs, "=", rhs, label)


class Hypotheses(NamedTuple):
    """The labels of the hypotheses that the running claim drops, and of those stated so far."""

    dropped: Collection[str]
    stated: dict[str, None]


HYPOTHESES: ContextVar[Hypotheses | None] = ContextVar("hypotheses", default=None)


def assuming(condition: bool, hypothesis: str = "") -> None:
    """State a hypothesis. A case that does not meet it is neither a pass nor a failure."""
    if (known := HYPOTHESES.get()) is not None:
        label = hypothesis or _line(*_place_of_the_call())
        known.stated[label] = None
        if label in known.dropped:
            return
    if not condition:
        raise Unmet(hypothesis)


def _place_of_the_call() -> tuple[str, int]:
    """The file and the line from which `assuming` was called."""
    caller: Any = inspect.currentframe()
    return caller.f_back.f_back.f_code.co_filename, caller.f_back.f_back.f_lineno


@cache
def _line(file: str, number: int) -> str:
    """The label of a hypothesis that was given none: its source, as a traceback would quote it."""
    line = linecache.getline(file, number).strip()
    stated = re.fullmatch(r"assuming\((.+)\)", line)
    return stated[1] if stated else f"the hypothesis on line {number}"
