"""Stand-ins: numbers that record what is done to them.

A stand-in is an instance of a subclass of the type that it stands for, so `isinstance` accepts it.
It passes each arithmetic operation and comparison to its `Recorder`. Some uses cannot be written as
an expression, such as `float(x)` or `range(k)`. For those the recorder supplies the concrete value,
and notes that the record now holds only for that value. We say that the number is pinned.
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
    """Receives the operations on stand-ins. It is either a `Trace` of one concrete case, or one
    branch of a proof."""

    has_values: bool
    """Whether each stand-in carries a concrete value."""
    is_over = False
    """Whether the run has ended. The traced function may still hold stand-ins from it, in a
    cache."""

    @abstractmethod
    def apply(self, operation: Operation, *operands: StandIn) -> Any:
        """Record an arithmetic operation, and return its result."""

    @abstractmethod
    def compare(self, operation: Operation, left: StandIn, right: StandIn) -> bool:
        """Answer `LESS` or `EQUAL`. The rest of the record holds only where the answer is the
        same."""

    @abstractmethod
    def pin(self, number: StandIn, use: str) -> Any:
        """Return the number's concrete value. `use` says what needed it, for messages. The rest of
        the record holds only for that value."""

    def positive_part(self, number: StandIn) -> Any:
        """max(x, 0). A recorder may override this to keep one formula instead of two branches."""
        return number * 0 if number < 0 else number

    def maximum(self, numbers: Iterable[Any]) -> Any:
        """The largest of the numbers. A recorder may override this to avoid a branch for each
        comparison."""
        return max(map(unrounded, numbers))

    def power(self, base: Any, exponent: StandIn) -> Any:
        """A power whose exponent is a stand-in. No primitive expresses that, so the exponent is
        pinned."""
        return base ** self.pin(exponent, "use as an exponent")

    def release(self, key: StandIn) -> None:  # noqa: B027
        """Undo the pin that hashing `key` made. See `release_keys`."""


def expression_of(number: Any) -> Expression | None:
    """The expression for a stand-in or a finite number, and None for anything else."""
    if isinstance(number, StandIn):
        return number.expression
    if isinstance(number, Estimate) and number.exact is not None:
        number = number.exact
    if isinstance(number, Surd | Estimate):
        return constant(number)
    read = as_rational(number)
    return None if read is None else constant(read, isinstance(number, Integral))


def release_keys(keys: Iterable[object]) -> None:
    """Undo the pins that putting stand-ins in a dictionary has made.

    Hashing a stand-in pins it, so `Law({x: p, -x: p})` would hold for one x only. A caller that
    reads the dictionary as a list of pairs, and compares the keys itself, does not depend on the
    hashes, and may call this.
    """
    for key in keys:
        if isinstance(key, StandIn) and not key.recorder.is_over:
            key.recorder.release(key)


def _pinning(function: Callable[..., Any], use: str) -> Any:
    """A method that pins its stand-in, and applies `function` to the concrete value."""
    return lambda self, *more: function(self.recorder.pin(self, use), *more)


class StandIn(Operators):
    """A number that is recorded as an `expression`. If its recorder follows a concrete case,
    `value` is the number in that case."""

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
        """The recorder for an operation on both. A stand-in that was cached in an earlier run uses
        the other's."""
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
        """Also allows a factor of ±inf, which is the smoothness of an objective that is not
        smooth."""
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
        # NumPy and `copy` probe for attributes that no number has. That must not pin the value.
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
        """`Fraction` reads this to compare with a whole number, and also to store one. A stand-in
        stored in a `Fraction` would escape its trace, so a trace pins it."""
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
