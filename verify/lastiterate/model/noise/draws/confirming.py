"""Checking the exactly computed outcomes against the real function, run in floats.

Some code behaves differently on exact numbers: an array of ints truncates them, a test of types
tells them apart, and an exception may be swallowed. So a law is trusted only if the function gives
each outcome's value in floats, and gives only such values on a real generator.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from numbers import Number as AnyNumber
from typing import Any, NamedTuple

import numpy as np

from lastiterate.arithmetic.watch import unwatched
from lastiterate.model.noise.draws.generator import Intercepted, Permutation, reorder
from lastiterate.model.noise.draws.outcome import ChoicePath, Draw, LinearForm
from lastiterate.model.noise.draws.showing import (
    Convert,
    as_float,
    as_plain,
    numbers_in,
    read,
    shown,
)

Run = Callable[[Any, Convert], Any]
"""A call of the sampler. It is handed a generator, and a function that converts a query or a state
to the form that the sampler sees."""

_REAL_DRAWS = 16
_CLOSENESS, _CANCELLATION, _NUDGE = 1e-10, 1e-13, 2.0**-48
"""Tolerances, as shares of the result and of the largest input, and the nudge to an input. They
only decide whether the exact law is used, and never change it."""
_NARROWEST = 1e-9
"""An outcome that needs a uniform draw in a narrower interval is not rerun: floats may miss it."""
_GOLDEN = (math.sqrt(5) - 1) / 2

_FLOATS: tuple[Convert, ...] = (
    float,
    # Against a Python float, NumPy keeps a float32 as it is.
    np.float64,
    # Rounding can put a number on the wrong side of a threshold, as in floor(0.6 / 0.2).
    lambda number: number * (1 + _NUDGE),
    lambda number: number * (1 - _NUDGE),
)
"""The ways of converting the query to floats that are tried, in order."""


class Followed(NamedTuple):
    """One outcome of the sampler, and the exact `value` that it returned."""

    outcome: ChoicePath
    answers: list[Any]
    """What the stand-in generator returned, call by call."""
    value: Any


@unwatched
def disagreement(run: Run, followed: Sequence[Followed]) -> str:
    """How the function differs in floats from the outcomes that were followed.

    It is "" if every outcome agrees under at least one of the conversions in `_FLOATS`.
    """
    found: list[str] = []
    for to_float in _FLOATS:
        try:
            with np.errstate(all="ignore"):
                why = next(_Comparison(run, to_float).disagreements(followed), None)
        except (Exception, SystemExit) as error:
            why = f"on floats it raises {type(error).__name__}: {error}"
        if why is None:
            return ""
        found.append(why)
    return found[0]


class _Comparison:
    """Reruns the outcomes under one way of converting numbers to floats."""

    def __init__(self, run: Run, to_float: Convert) -> None:
        self.run, self.to_float = run, to_float
        self.generator = np.random.default_rng(0)
        self.largest_shown = 1.0

    def disagreements(self, followed: Sequence[Followed]) -> Iterator[str]:
        # Twice in a row, so that a state which each run toggles cannot go unseen.
        for (outcome, answers, value), turn in ((each, t) for each in followed for t in (1, 2)):
            narrowest = min(
                (as_float(d.upper) - as_float(d.lower) for d in outcome.draws), default=1
            )
            if narrowest < _NARROWEST * min(self.largest_shown, 1e6):
                continue
            draws = {d: _within(d, 2 * place + turn) for place, d in enumerate(outcome.draws)}
            in_floats = partial(_evaluated, draws=draws)
            real = self.result(Intercepted(partial(self.replay, iter(answers), in_floats)))
            expected = list(map(in_floats, numbers_in(value)))
            if not self.is_close(real, expected):
                yield f"on floats it gives {_listed(real)}, and exactly {_listed(expected)}"
        values = [list(numbers_in(each.value)) for each in followed]
        is_finite = not any(isinstance(number, LinearForm) for row in values for number in row)
        rows = [list(map(as_float, row)) for row in values] if is_finite else []
        for _ in range(_REAL_DRAWS if is_finite else 1):
            real = self.result(self.generator)
            if is_finite and not any(self.is_close(real, row) for row in rows):
                yield f"on a real generator it gives {_listed(real)}, which is not in its law"

    def result(self, generator: Any) -> list[float]:
        returned = self.run(generator, partial(shown, convert=self.convert))
        return list(numbers_in(read(returned, as_float)))

    def convert(self, number: Any) -> Any:
        if isinstance(plain := as_plain(number), int):
            return plain
        self.largest_shown = max(self.largest_shown, abs(plain))
        return self.to_float(plain)

    def replay(
        self, answers: Iterator[Any], in_floats: Convert, method: str, /, *given: Any, **named: Any
    ) -> Any:
        """The outcome's next draw, in the type and the shape that a real generator would give."""
        answer = next(answers)
        if method == "shuffle":
            return reorder(given[0] if given else named["x"], answer)
        real = getattr(self.generator, method)(*given, **named)
        if isinstance(answer, Permutation):
            answer = answer.completed()
        if not isinstance(real, np.ndarray):
            return (
                type(real)(in_floats(answer))
                if isinstance(real, float | int | np.number)
                else answer
            )
        if np.shape(answer) != real.shape:
            raise ValueError(f"{method} gives the shape {real.shape}, not {np.shape(answer)}")
        real.flat[:] = [in_floats(entry) for entry in answer.flat]
        return real

    def is_close(self, real: list[float], expected: list[float]) -> bool:
        size = max(map(abs, expected), default=0)
        allowance = _CLOSENESS * size + _CANCELLATION * self.largest_shown
        return len(real) == len(expected) and all(
            abs(this - that) <= allowance for this, that in zip(real, expected, strict=True)
        )


def _within(draw: Draw, index: int) -> float:
    """A value that the draw can take in this outcome, unround so that no code treats it
    specially."""
    share = 0.1 + 0.8 * (index * _GOLDEN % 1)
    if draw.family == "poisson":
        return index
    if draw.family in ("norm", "laplace", "t"):
        return 8 * share - 4
    return as_float(draw.lower) + share * (as_float(draw.upper) - as_float(draw.lower))


def _evaluated(number: Any, draws: dict[Draw, float]) -> Any:
    """The number in floats, with these values put in for its continuous draws."""
    if isinstance(number, LinearForm):
        terms = (as_float(c) * draws[draw] for draw, c in number.terms.items())
        return as_float(number.constant) + sum(terms)
    if isinstance(number, np.integer | np.bool_) or not isinstance(number, AnyNumber):
        return number
    return as_plain(number)


def _listed(numbers: list[float]) -> str:
    return ", ".join(f"{number:.17g}" for number in numbers[:8])
