"""Stand-ins: numbers that record what is done to them.

A stand-in is a subclass of the type that it stands for, so `isinstance` cannot tell them apart. It
hands each operation to its recorder. Whatever cannot be followed, such as `float(x)` or `range(k)`,
asks the recorder for the concrete value, which pins it.
"""

from __future__ import annotations

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from fractions import Fraction
from numbers import Integral
from typing import Any

from lastiterate.arithmetic import Estimate, Number, Rational, Surd, Whole, exp, log, sqrt
from lastiterate.arithmetic.elementary import power
from lastiterate.arithmetic.functions import positive_part, unrounded
from lastiterate.arithmetic.number import Operators, Relation, is_infinite
from lastiterate.arithmetic.rationals import as_rational
from lastiterate.symbolic.expression import Expression, Operation, constant

AS_KEY = "use as a key"
_STOOD_FOR = (Rational, Whole, Surd, Estimate)


class Recorder(ABC):
    """What a run on stand-ins reports to: a `Trace` of one case, or a branch of a proof."""

    has_values: bool
    """Whether each stand-in carries a concrete value."""
    is_over = False
    """Whether the run has ended. A function may still hold stand-ins from it, in a cache."""

    @abstractmethod
    def apply(self, operation: Operation, *operands: StandIn) -> Any:
        """The number that the operation gives."""

    @abstractmethod
    def compare(self, operation: Operation, left: StandIn, right: StandIn) -> bool:
        """The answer to `LESS` or `EQUAL`. What follows holds only where the answer is the same."""

    @abstractmethod
    def pin(self, number: StandIn, use: str) -> Any:
        """The concrete value, which `use` needs. What follows holds only for that value."""

    def positive_part(self, number: StandIn) -> Any:
        """(x)₊. A recorder may keep it as one formula, in place of two branches."""
        return number * 0 if number < 0 else number

    def maximum(self, numbers: Iterable[Any]) -> Any:
        """A recorder may keep it as one number, in place of a branch for each comparison."""
        return max(map(unrounded, numbers))

    def power(self, base: Any, exponent: StandIn) -> Any:
        """No primitive has a variable exponent."""
        return base ** self.pin(exponent, "use as an exponent")

    def release(self, key: StandIn) -> None:  # noqa: B027
        """Undo one pin that hashing the number has made."""


def expression_of(number: Any) -> Expression | None:
    """None for anything that is no finite number."""
    if isinstance(number, StandIn):
        return number.expression
    if isinstance(number, Estimate) and number.exact is not None:
        number = number.exact
    if isinstance(number, Surd | Estimate):
        return constant(number)
    read = as_rational(number)
    return None if read is None else constant(read, isinstance(number, Integral))


def release_keys(keys: Iterable[object]) -> None:
    """For a reader that takes a mapping as a list of pairs, and compares its keys itself."""
    for key in keys:
        if isinstance(key, StandIn) and not key.recorder.is_over:
            key.recorder.release(key)


def _pinning(function: Callable[..., Any], use: str) -> Any:
    return lambda self, *more: function(self.recorder.pin(self, use), *more)


class StandIn(Operators):
    """`value` is the concrete value beside the `expression`, if the recorder keeps any."""

    recorder: Recorder
    expression: Expression
    value: Any

    @staticmethod
    def new(recorder: Recorder, expression: Expression, value: Any = None) -> Any:
        is_irrational = isinstance(value, Surd | Estimate)
        kind = _Whole if expression.is_whole else StandIn if is_irrational else _Rational
        made = object.__new__(kind)
        made.recorder, made.expression, made.value = recorder, expression, value
        return made

    def of(self, value: Any) -> StandIn | None:  # type: ignore[override]
        if isinstance(value, StandIn):
            return value
        if (expression := expression_of(value)) is None:
            return None
        return StandIn.new(self.recorder, expression, expression.content)  # type: ignore[no-any-return]

    def _recorder_with(self, other: StandIn) -> Recorder:
        """A stand-in that a cache kept from an earlier run defers to one of the present run."""
        return other.recorder if self.recorder.is_over else self.recorder

    def _plus(self, other: StandIn) -> Any:
        return self._recorder_with(other).apply(Operation.ADD, self, other)

    def _times(self, other: StandIn) -> Any:
        return self._recorder_with(other).apply(Operation.MULTIPLY, self, other)

    def _reciprocal(self) -> Any:
        if self == 0:
            raise ZeroDivisionError("division by zero")
        return self.recorder.apply(Operation.RECIPROCAL, self)

    def __mul__(self, other: Any) -> Any:
        """A constant such as the smoothness is ±inf where there is none."""
        if is_infinite(other) and self != 0:
            return other if self > 0 else -other
        return super().__mul__(other)

    def __rtruediv__(self, other: Any) -> Any:
        return self._reciprocal() * other if is_infinite(other) else super().__rtruediv__(other)

    def _compare(self, other: StandIn, relation: Relation) -> bool:
        recorder = self._recorder_with(other)
        if relation is operator.eq:
            return recorder.compare(Operation.EQUAL, self, other)
        left, right = (self, other) if relation in (operator.lt, operator.ge) else (other, self)
        is_strict = relation in (operator.lt, operator.gt)
        return recorder.compare(Operation.LESS, left, right) == is_strict

    def __floor__(self) -> Any:
        return self if self.expression.is_whole else self.recorder.apply(Operation.FLOOR, self)

    def __rpow__(self, base: Any) -> Any:
        if self.expression.is_whole and isinstance(base, int) and base == -1:
            return 1 - 2 * (self % 2)
        return self.recorder.power(base, self)

    @property
    def has_value(self) -> bool:
        return self.recorder.has_values

    def largest_of(self, numbers: Iterable[Any]) -> Any:
        return self.recorder.maximum(numbers)

    def as_exact(self) -> Number | None:
        if not isinstance(self.value, Estimate):
            return self * Rational(1) if self.expression.is_whole else self
        return self.recorder.pin(self, "use in a model object").as_exact()  # type: ignore[no-any-return]

    def __getattr__(self, name: str) -> Any:
        # NumPy and `copy` look for methods that no number has, which is no use of the value.
        if name.startswith("__") or not any(hasattr(kind, name) for kind in _STOOD_FOR):
            raise AttributeError(name)
        return getattr(self.recorder.pin(self, "a look at its parts"), name)

    def __copy__(self) -> StandIn:
        return self

    def __deepcopy__(self, memo: object) -> StandIn:
        return self

    __hash__ = _pinning(hash, AS_KEY)
    __float__ = _pinning(float, "float()")
    __int__ = _pinning(int, "int()")
    __str__ = _pinning(str, "printing")
    __repr__ = _pinning(repr, "printing")
    __format__ = _pinning(format, "printing")
    __reduce_ex__ = _pinning(lambda value, protocol: value.__reduce_ex__(protocol), "pickling")


class _Rational(StandIn, Rational):  # type: ignore[misc]
    pass


class _Whole(StandIn, Whole):  # type: ignore[misc]
    @property
    def numerator(self) -> Any:  # type: ignore[override]
        """`Fraction` compares through this. It may also store it, so a trace gives the value."""
        return int(self) if self.recorder.has_values else self

    __index__ = _pinning(operator.index, "use as a count or an index")
    __and__ = __rand__ = _pinning(operator.and_, "&")
    __or__ = __ror__ = _pinning(operator.or_, "|")
    __xor__ = __rxor__ = _pinning(operator.xor, "^")
    __lshift__ = _pinning(operator.lshift, "<<")
    __rshift__ = _pinning(operator.rshift, ">>")
    __rlshift__ = _pinning(lambda places, number: number << places, "<<")
    __rrshift__ = _pinning(lambda places, number: number >> places, ">>")


@sqrt.register(StandIn)
def _root(x: StandIn) -> Any:
    if x < 0:
        raise ValueError("sqrt of a negative number")
    return x.recorder.apply(Operation.SQRT, x)


@log.register(StandIn)
def _logarithm(x: StandIn) -> Any:
    if x <= 0:
        raise ValueError("log of a number that is not positive")
    return x.recorder.apply(Operation.LOG, x)


@exp.register(StandIn)
def _exponential(x: StandIn) -> Any:
    return x.recorder.apply(Operation.EXP, x)


@positive_part.register(StandIn)
def _positive_part(x: StandIn) -> Any:
    return x.recorder.positive_part(x)


@power.register(StandIn)
def _power(base: StandIn, exponent: Any) -> Any:
    if isinstance(exponent, StandIn):
        return exponent.__rpow__(base)
    if isinstance(exponent, Integral):
        return base ** int(exponent)
    ratio = as_rational(exponent)
    if isinstance(ratio, Fraction) and ratio.denominator <= 2:
        root = base * Rational(1) if ratio.denominator == 1 else sqrt(base)
        return root**ratio.numerator
    return base.recorder.pin(base, f"the power {exponent}") ** exponent
