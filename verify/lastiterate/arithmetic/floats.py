"""The rule for what a float means where it meets an exact number. In order, it is

1. the decimal that it prints as, if that has at most 12 digits;
2. the fraction p/q that rounds to it, if |p|·q ≤ 10⁹;
3. itself, if it is a power of two times a number of at most 20 bits;
4. or else the result of a rounded computation, which is an error.

A float of the first three kinds is called typed. There is one exception: once a user's function has
turned one of our numbers into a float, any value that fits a float32 means itself. So a deliberate
cast to float16 or float32 is judged with its rounding.
"""

import math
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import lru_cache
from typing import Any

from lastiterate.arithmetic.number import ARITHMETIC, COMPARISONS
from lastiterate.arithmetic.watch import WATCH, UndecidedError, is_computing_exactly, recorded
from lastiterate.errors import RoundedError, users_line

DIGITS = 12
"""The most digits of a typed decimal. With 15, `math.sqrt(5)` and `1/51` would pass for
decimals."""
_DIGITS_OF_NARROW_FLOATS = 4
"""The same limit for NumPy's float32 and float16, which print few digits even when they have been
rounded."""
_FRACTION_SIZE = 10**9
_BINARY_DIGITS = 20


class RoundedFloat(float):
    """A float that is known to have been rounded, such as `math.tanh(20)`, or a result of
    arithmetic on one. It may look typed, as that 1.0 does. Inside a claim it is then undecided
    wherever its exact value matters: in a tie, or where it meets an exact number."""

    __slots__ = ()
    __hash__ = float.__hash__

    def undecided(self) -> UndecidedError:
        return recorded(
            UndecidedError(
                f"the float {self} comes from a function of math, and may be equal only by "
                f"rounding ({users_line()}); use lastiterate's exp and log, or np.tanh"
            )
        )


def _keeping_the_mark(name: str) -> Callable[..., Any]:
    """An operator of `RoundedFloat`. A truth value or an int must not rest on a tie."""

    def method(rounded: RoundedFloat, *others: Any) -> Any:
        result = getattr(float, name)(rounded, *others)
        if isinstance(result, int) and is_computing_exactly():
            boundary = others[0] if others else 0 if name == "__bool__" else result
            if float.__eq__(rounded, boundary):
                raise rounded.undecided()
        return RoundedFloat(result) if type(result) is float else result

    return method


_UNARY = ("neg", "pos", "abs", "bool", "int", "trunc", "floor", "ceil")
for _name in (*ARITHMETIC, *(f"r{name}" for name in ARITHMETIC), *COMPARISONS, "ne", *_UNARY):
    setattr(RoundedFloat, f"__{_name}__", _keeping_the_mark(f"__{_name}__"))


def typed_ratio(value: Any, name: str = "") -> tuple[int, int]:
    """The numerator and denominator that a finite float stands for. If it has been rounded, this
    raises an error that cites `name`."""
    watch = WATCH.get()
    if type(value) is RoundedFloat and ratio_if_typed(float(value)):
        raise value.undecided()
    value = float(value) if isinstance(value, float) else value
    if watch and watch.converted_nonzero:
        watch.read_float_after = True
    if watch and watch.first_float and is_single_precision(value):
        return float(value).as_integer_ratio()
    if ratio := ratio_if_typed(value) or (watch and watch.recognise(value)):
        return ratio
    error = RoundedError(
        f"{name}{': ' * bool(name)}the float {value} has been rounded ({users_line()}), so it "
        f"cannot decide anything; {_advice(float(value))}"
    )
    error.value = value
    raise recorded(error)


def passes_for_another_number(nearest: float, ratio: tuple[int, int] | None) -> bool:
    """Whether the float that is nearest to a number would be read back as a different one, as
    float(1 − 10⁻¹⁷) would be read as 1. `ratio` is that number, or None if it is not rational."""
    if not math.isfinite(nearest):
        return False
    read = nearest.as_integer_ratio() if is_single_precision(nearest) else ratio_if_typed(nearest)
    return read is not None and read != ratio


def is_single_precision(value: Any) -> bool:
    significand, exponent = math.frexp(value)
    return abs(exponent) < 150 and (significand * 2**24).is_integer()


@lru_cache(maxsize=4096, typed=True)
def ratio_if_typed(value: Any) -> tuple[int, int] | None:
    """The numerator and denominator that rules 1 to 3 give, or None for a rounded float."""
    printed = Decimal(str(value))
    digits = "".join(map(str, printed.as_tuple().digits)).rstrip("0")
    if len(digits) <= (DIGITS if isinstance(value, float) else _DIGITS_OF_NARROW_FLOATS):
        return printed.as_integer_ratio()
    number = float(value)
    for p, q in _convergents(number):
        # Every float32 is a fraction of this size, and that says nothing of how it came about.
        if p / q == number and q & (q - 1):
            return p, q
    p, q = number.as_integer_ratio()
    return (p, q) if (p // (p & -p)).bit_length() <= _BINARY_DIGITS else None


def _convergents(number: float) -> Iterator[tuple[int, int]]:
    """The continued fraction's approximations p/q to the number, as far as rule 2 allows."""
    above, below = number.as_integer_ratio()
    p, q, last_p, last_q = 1, 0, 0, 1
    while below:
        quotient, above, below = above // below, below, above % below
        p, q, last_p, last_q = quotient * p + last_p, quotient * q + last_q, p, q
        if abs(p) * q > _FRACTION_SIZE:
            return
        yield p, q


def _advice(number: float) -> str:
    """How to write exactly the number that a rounded float seems to stand for."""
    guesses = [("exact('{}')", number), ("-" * (number < 0) + "sqrt(exact('{}'))", number * number)]
    for spelling, inside in guesses:
        for p, q in _convergents(inside) if math.isfinite(inside) else ():
            if p and math.isclose(p / q, inside, rel_tol=1e-14):
                return f"write {spelling.format(p if q == 1 else f'{p}/{q}')}"
    return (
        "use lastiterate's sqrt, log and exp in place of math's, or write "
        f"exact('{number!r}') if that very decimal is meant"
    )
