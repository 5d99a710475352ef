"""Noise with infinitely many values: the named laws, which are all symmetric about 0, and black
boxes."""

from __future__ import annotations

import inspect
import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from copy import deepcopy
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any

from lastiterate.arithmetic import Number, NumberLike, Rational, brief, exact, rational
from lastiterate.errors import InputError, UserCodeError
from lastiterate.model.fingerprint import fingerprint
from lastiterate.model.noise.laws.law import Law
from lastiterate.model.space.vector import Point, Vector, coordinates_of
from lastiterate.model.value import Value

if TYPE_CHECKING:
    from lastiterate.model.noise.query import Query

_MOST_REPEATED = 64


class ContinuousLaw(Value, ABC):
    """A law with infinitely many values. Each named law is `scale` times a standard one."""

    scale: Number
    mean: Number = Rational(0)

    def __init__(self, scale: NumberLike = 1) -> None:
        self._store(scale=exact(scale, "scale"))
        if self.scale <= 0:
            raise InputError(f"scale: {brief(self.scale)} is not positive")

    @property
    @abstractmethod
    def second_moment(self) -> Number:
        """E[W²]; inf where it diverges or is unknown."""


class Normal(ContinuousLaw):
    """The normal law with mean 0 and standard deviation `scale`."""

    @property
    def second_moment(self) -> Number:
        return self.scale**2


class Uniform(ContinuousLaw):
    """Uniform on [−scale, scale]."""

    @property
    def second_moment(self) -> Number:
        return self.scale**2 / 3


class Laplace(ContinuousLaw):
    """Density proportional to exp(−|w|/scale)."""

    @property
    def second_moment(self) -> Number:
        return 2 * self.scale**2


class StudentT(ContinuousLaw):
    """Student's t with `df` > 1 degrees of freedom. Its variance is finite only for df > 2."""

    df: Fraction

    def __init__(self, df: NumberLike, scale: NumberLike = 1) -> None:
        super().__init__(scale)
        self._store(df=rational(df, "df"))
        if self.df <= 1:
            raise InputError(f"df: {brief(self.df)} is not above 1, so the noise has no mean")

    @property
    def second_moment(self) -> Number:
        return self.scale**2 * self.df / (self.df - 2) if self.df > 2 else math.inf


class BlackBox(ContinuousLaw):
    """Noise that can only be drawn from, so nothing is established about its moments.

    `draw` is a frozen `scipy.stats` law, or a function that is handed a NumPy generator and returns
    one value. If the function takes a second argument, that is the `Query`, whose numbers are then
    floats.
    """

    draw: Any
    mean = math.nan
    obstacle = ""
    """Why its exact law could not be computed, if that was tried."""

    def __init__(self, draw: Any) -> None:
        if not (callable(draw) or hasattr(draw, "rvs")):
            raise InputError(f"noise: {draw!r} is neither a sampler nor a scipy.stats law")
        self._store(draw=draw, scale=Rational(1))

    @classmethod
    def because(cls, obstacle: str, draw: Any) -> BlackBox:
        """A black box that records the `obstacle` to finding its exact law."""
        (box := cls(draw))._store(obstacle=obstacle)
        return box

    @property
    def second_moment(self) -> Number:
        return math.inf

    @property
    def is_batched(self) -> bool:
        """Whether one call gives many draws, as for a scipy law."""
        return hasattr(self.draw, "rvs")

    @cached_property
    def takes_query(self) -> bool:
        """Whether the noise may depend on the run; otherwise it is i.i.d."""
        return not self.is_batched and takes_query(self.draw)

    @cached_property
    def _is_shifted_lattice(self) -> bool:
        """Whether this is a discrete scipy law that `loc` has moved off the integers. scipy's `rvs`
        would truncate its draws to whole numbers."""
        return hasattr(getattr(self.draw, "dist", None), "pmf") and self.draw.median() % 1 != 0

    def sample(self, generator: Any, count: int, query: Query | None = None) -> Any:
        """`count` draws, as an array of finite floats with one row for each."""
        if not self.is_batched:
            return self.sample_each(generator, [query] * count)
        try:
            if self._is_shifted_lattice:
                drawn = self.draw.ppf(1 - generator.random(count))
            else:
                drawn = self.draw.rvs(size=count, random_state=generator)
        except Exception as error:
            raise UserCodeError.wrapping(error, self.draw, "a draw") from error
        return _finite_floats(drawn)

    def sample_each(self, generator: Any, queries: Iterable[Query | None]) -> Any:
        """One draw from a function for each query."""
        given = [(query,) if self.takes_query else () for query in queries]
        return _finite_floats(independent_draws(self.draw, generator, given))


def independent_draws(draw: Any, generator: Any, given: list[tuple[Any, ...]]) -> list[Any]:
    """`draw(generator, *arguments)` for each of the `given` arguments, with a check that the draws
    are independent.

    A hidden state would make the sampled paths dependent, and every confidence bound wrong. So the
    first few draws are repeated at the end, in reverse order, each from the generator as it was
    then. They must come out the same.
    """

    def once(generator: Any, arguments: tuple[Any, ...]) -> Any:
        try:
            drawn = draw(generator, *arguments)
        except (Exception, SystemExit) as error:
            given = str(arguments[0]) if arguments else "a draw"
            raise UserCodeError.wrapping(error, draw, given) from error
        # A sampler may return the same array each time, with new content.
        return drawn.copy() if getattr(drawn, "ndim", 0) else drawn

    twin, states, drawn = deepcopy(generator), [], []
    repeated = deepcopy(given[: min(2 + len(given) // 32, _MOST_REPEATED)])
    for place, arguments in enumerate(given):
        states += [generator.bit_generator.state] if place < len(repeated) else []
        drawn.append(once(generator, arguments))
    for place in reversed(range(len(states))):
        twin.bit_generator.state = states[place]
        if fingerprint(once(twin, repeated[place])) != fingerprint(drawn[place]):
            raise InputError(
                "the sampler is not pure: two generators in the same state gave different "
                "draws. It must draw from the generator that it is handed, and keep no state; "
                "give one that remembers as Stateful(function, initial)"
            )
    return drawn


def takes_query(sampler: Any) -> bool:
    """Whether a sampler needs a second argument after the generator."""
    try:
        inspect.signature(sampler).bind(None)
    except TypeError:
        return True
    except ValueError:  # Compiled functions may have no signature.
        pass
    return False


def second_moment(law: Law | ContinuousLaw, like: Point) -> Number:
    """E‖W‖², in the dimension of the point `like`. A continuous law of numbers is drawn from once
    for each coordinate."""
    is_of_numbers = isinstance(law, ContinuousLaw) and not isinstance(law.mean, Vector)
    return law.second_moment * (len(coordinates_of(like)) if is_of_numbers else 1)


def _finite_floats(drawn: Any) -> Any:
    import numpy as np

    try:
        values = np.array(drawn, dtype=float)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"the sampler returned {drawn[0]!r}, not a number") from error
    if not (finite := np.isfinite(values).reshape(len(values), -1).all(axis=1)).all():
        raise InputError(f"the sampler returned {drawn[finite.argmin()]}, not a finite number")
    return values
