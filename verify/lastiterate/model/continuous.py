"""Noise that only the sampler can run: the named laws, all symmetric about 0, and black boxes."""

import inspect
import math
from abc import ABC, abstractmethod
from fractions import Fraction
from functools import cached_property
from typing import Any

from lastiterate.arithmetic import Number, NumberLike, brief, exact, rational
from lastiterate.errors import InputError, UserCodeError
from lastiterate.model.oracle import Query
from lastiterate.model.value import Value


class ContinuousLaw(Value, ABC):
    """`scale` times a standard law."""

    scale: Number
    mean: Number = Fraction(0)

    def __init__(self, scale: NumberLike = 1) -> None:
        self._store(scale=exact(scale, "scale"))
        if self.scale <= 0:
            raise InputError(f"scale: {brief(self.scale)} is not positive")

    @property
    @abstractmethod
    def second_moment(self) -> Number:
        """E[W²]; inf where it diverges or is unknown."""


class Normal(ContinuousLaw):
    """Standard deviation `scale`."""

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
    """Noise that can only be drawn. Nothing is established of its moments.

    `draw` is a frozen `scipy.stats` law, or a function that is handed a NumPy generator and returns
    one value. If it needs a second argument, that is the `Query`, whose numbers are then floats.
    """

    draw: Any
    mean = math.nan

    def __init__(self, draw: Any) -> None:
        if not (callable(draw) or hasattr(draw, "rvs")):
            raise InputError(f"noise: {draw!r} is neither a sampler nor a scipy.stats law")
        self._store(draw=draw, scale=Fraction(1))

    @property
    def second_moment(self) -> Number:
        return math.inf

    @cached_property
    def takes_query(self) -> bool:
        """Whether the noise may depend on the run; otherwise it is i.i.d."""
        if hasattr(self.draw, "rvs"):
            return False
        try:
            inspect.signature(self.draw).bind(None)
        except TypeError:
            return True
        except ValueError:  # Compiled functions may have no signature.
            pass
        return False

    def sample(self, generator: Any, count: int, query: Query | None = None) -> Any:
        """`count` draws, as an array of finite floats with one row for each."""
        import numpy as np

        arguments = (generator, query) if self.takes_query else (generator,)
        try:
            if hasattr(self.draw, "rvs"):
                drawn = self.draw.rvs(size=count, random_state=generator)
            else:
                drawn = [self.draw(*arguments) for _ in range(count)]
        except (Exception, SystemExit) as error:
            raise UserCodeError.wrapping(error, self.draw, str(query or "a draw")) from error
        try:
            values = np.array(drawn, dtype=float)
        except (TypeError, ValueError, OverflowError) as error:
            raise InputError(f"the sampler returned {drawn[0]!r}, not a number") from error
        if not (finite := np.isfinite(values)).all():
            raise InputError(f"the sampler returned {values[~finite][0]}, not a finite number")
        return values
