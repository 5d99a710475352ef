"""The named continuous laws. All are symmetric about 0, and only the sampler can run them."""

import math
from abc import ABC, abstractmethod
from fractions import Fraction

from lastiterate.arithmetic import Number, NumberLike, brief, exact, rational
from lastiterate.errors import InputError
from lastiterate.model.value import Value


class ContinuousLaw(Value, ABC):
    """`scale` times a standard law."""

    scale: Number
    mean = Fraction(0)

    def __init__(self, scale: NumberLike = 1) -> None:
        self._store(scale=exact(scale, "scale"))
        if self.scale <= 0:
            raise InputError(f"scale: {brief(self.scale)} is not positive")

    @property
    @abstractmethod
    def second_moment(self) -> Number:
        """E[W²]; inf where it diverges."""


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
