"""A stand-in for NumPy's generator, whose draws are those of one `ChoicePath`."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from copy import copy
from functools import partial
from numbers import Number as AnyNumber
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from lastiterate.arithmetic import Rational, Whole
from lastiterate.model.noise.draws.floats import meant
from lastiterate.model.noise.draws.outcome import MAX_OUTCOMES, ChoicePath, stop
from lastiterate.model.noise.laws.standard import MAX_TRIALS, binomial_chances

_METHODS = frozenset(name for name in dir(np.random.Generator) if not name.startswith("_"))
_BITS = np.random.PCG64(0)
_LONGEST_SHUFFLED_AT_ONCE = 4
_MOST_DRAWS = 2**10


class Intercepted(np.random.Generator):
    """A generator that hands every call to `answer`. It is a real subclass, as scipy requires."""

    def __init__(self, answer: Callable[..., Any]) -> None:
        super().__init__(_BITS)
        self.answer = answer

    def __getattribute__(self, name: str) -> Any:
        return partial(self.answer, name) if name in _METHODS else super().__getattribute__(name)


class ExactDraws:
    """Exact versions of a generator's methods, with NumPy's own signatures.

    Whole numbers come in arrays of ints, so that they can index. All others come in arrays of
    objects.
    """

    def __init__(self, outcome: ChoicePath) -> None:
        self._outcome = outcome
        self.answers: list[Any] = []
        """What each call gave, or for a shuffle, the order that it made."""

    def __call__(self, method: str, *arguments: Any, **named: Any) -> Any:
        if not hasattr(self, method):
            stop(f"the generator's {method} has no exact law here")
        if len(self.answers) == _MOST_DRAWS:
            stop(f"there are more than {_MOST_DRAWS:,} draws")
        answer = getattr(self, method)(*arguments, **named)
        self.answers.append(copy(answer) if isinstance(answer, np.ndarray) else answer)
        return None if method == "shuffle" else answer

    def _each(self, size: Any, draw: Callable[..., Any], *typed: Any, dtype: Any = object) -> Any:
        """One draw for each entry, from parameters that are broadcast as NumPy does it."""
        arrays = [np.asarray(parameter) for parameter in typed]
        shape = np.broadcast_shapes(*(a.shape for a in arrays)) if size is None else _shape(size)
        if math.prod(shape) > _MOST_DRAWS:
            stop(f"there are more than {_MOST_DRAWS:,} draws")
        arrays = [np.broadcast_to(array, shape) for array in arrays]
        drawn = [draw(*(meant(array[at]) for array in arrays)) for at in np.ndindex(shape)]
        if size is None and not shape:
            return drawn[0] if dtype is object else Whole(int(drawn[0]))
        return np.array(drawn, dtype=dtype).reshape(shape)

    def _scaled(self, family: str, size: Any, loc: Any, scale: Any, *shapes: Any) -> Any:
        def draw(loc: Any, scale: Any, *shapes: Any) -> Any:
            if scale < 0 or any(shape <= 0 for shape in shapes):
                stop("a parameter of a draw is out of range")
            return loc + scale * self._outcome.standard(family, *shapes)

        return self._each(size, draw, loc, scale, *shapes)

    def random(self, size: Any = None) -> Any:
        return self._scaled("uniform", size, 0, 1)

    def uniform(self, low: Any = 0, high: Any = 1, size: Any = None) -> Any:
        return self._each(size, lambda a, b: self._scaled("uniform", None, a, b - a), low, high)

    def normal(self, loc: Any = 0, scale: Any = 1, size: Any = None) -> Any:
        return self._scaled("norm", size, loc, scale)

    def standard_normal(self, size: Any = None) -> Any:
        return self._scaled("norm", size, 0, 1)

    def laplace(self, loc: Any = 0, scale: Any = 1, size: Any = None) -> Any:
        return self._scaled("laplace", size, loc, scale)

    def exponential(self, scale: Any = 1, size: Any = None) -> Any:
        return self._scaled("expon", size, 0, scale)

    def standard_exponential(self, size: Any = None) -> Any:
        return self._scaled("expon", size, 0, 1)

    def standard_t(self, df: Any, size: Any = None) -> Any:
        return self._scaled("t", size, 0, 1, df)

    def gamma(self, shape: Any, scale: Any = 1, size: Any = None) -> Any:
        return self._scaled("gamma", size, 0, scale, shape)

    def standard_gamma(self, shape: Any, size: Any = None) -> Any:
        return self._scaled("gamma", size, 0, 1, shape)

    def chisquare(self, df: Any, size: Any = None) -> Any:
        return self._scaled("chi2", size, 0, 1, df)

    def beta(self, a: Any, b: Any, size: Any = None) -> Any:
        return self._scaled("beta", size, 0, 1, a, b)

    def poisson(self, lam: Any = 1, size: Any = None) -> Any:
        return self._scaled("poisson", size, 0, 1, lam)

    def integers(
        self, low: Any, high: Any = None, size: Any = None, dtype: Any = int, endpoint: bool = False
    ) -> Any:
        def draw(low: Any, high: Any) -> int:
            if (count := int(high) - int(low) + endpoint) < 1:
                stop("the range given to `integers` is empty")
            return int(low) + self._outcome.choose_evenly(count)

        if size is None and np.dtype(dtype) != np.dtype(int):
            stop(f"a single draw has the type {np.dtype(dtype)}")
        return self._each(size, draw, *((0, low) if high is None else (low, high)), dtype=dtype)

    def binomial(self, n: Any, p: Any, size: Any = None) -> Any:
        def draw(n: Any, p: Any) -> int:
            if not (0 <= p <= 1 and 0 <= n <= MAX_TRIALS):
                stop(f"a binomial draw needs a probability, and at most {MAX_TRIALS} trials")
            return self._outcome.choose(binomial_chances(int(n), p))

        return self._each(size, draw, n, p, dtype=int)

    def multinomial(self, n: Any, pvals: Any, size: Any = None) -> Any:
        def counts() -> list[int]:
            found, rest = [int(n)], Rational(1)
            for chance in map(meant, pvals[:-1]):
                found.insert(-1, int(self.binomial(found[-1], chance / rest)) if rest else 0)
                found[-1], rest = found[-1] - found[-2], rest - chance
            return found

        shape = () if size is None else _shape(size)
        return np.array([counts() for _ in np.ndindex(shape)]).reshape(*shape, len(pvals))

    def choice(
        self,
        a: Any,
        size: Any = None,
        replace: bool = True,
        p: Any = None,
        axis: int = 0,
        shuffle: bool = True,
    ) -> Any:
        if not (replace or shuffle):
            stop("a choice with shuffle=False comes in an order that NumPy does not specify")
        population = _population(a)
        left = list(range(population.shape[axis]))
        weights = None if p is None else [meant(chance) for chance in p]
        if weights is not None and (min(weights) < 0 or abs(sum(weights) - 1) * 10**8 > 1):
            stop("the chances of a choice are not probabilities")

        def draw() -> int:
            if weights is None:
                place = self._outcome.choose_evenly(len(left))
            else:
                place = self._outcome.choose([weights[index] for index in left])
            return left[place] if replace else left.pop(place)

        indices = np.asarray(self._each(size, draw, dtype=int), dtype=int)
        return _exact(population.take(indices, axis))

    def permutation(self, x: Any, axis: int = 0) -> Any:
        population = _population(x)
        if axis or len(population) <= _LONGEST_SHUFFLED_AT_ONCE or _has_repeats(population):
            return _exact(population.take(self._order(population.swapaxes(0, axis)), axis))
        return Permutation(self._outcome, _exact(population))

    def shuffle(self, x: Any) -> list[int]:
        reorder(x, order := self._order(x))
        return order

    def _order(self, items: Any) -> list[int]:
        """Choose an order of the items. Orders that only swap equal numbers are one outcome."""
        groups: dict[Any, list[int]] = {}
        for index, label in enumerate(items if _has_repeats(items) else range(len(items))):
            groups.setdefault(label, []).append(index)
        left = list(groups.values())
        return [left[self._outcome.choose(list(map(len, left)))].pop() for _ in items]


class Permutation(NDArrayOperatorsMixin):
    """A permuted array whose entries are drawn only when they are read.

    Eight items have 40,320 orders, but `rng.permutation(8)[:2]` has only 56 outcomes.
    """

    def __init__(self, outcome: ChoicePath, items: Any) -> None:
        self._outcome, self._items = outcome, items
        self._left = list(range(len(items)))
        self._chosen: dict[int, int] = {}

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, key: Any) -> Any:
        places = np.arange(len(self))[key]
        for place in np.ravel(places).tolist():
            if place not in self._chosen:
                self._chosen[place] = self._left.pop(self._outcome.choose_evenly(len(self._left)))
        chosen = np.array([self._chosen[place] for place in np.ravel(places)], dtype=int)
        return _exact(self._items[chosen.reshape(np.shape(places))])

    def completed(self) -> Any:
        """A whole order that agrees with the entries that were read."""
        left = iter(self._left)
        order = [self._chosen[i] if i in self._chosen else next(left) for i in range(len(self))]
        return self._items[order]

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        return np.asarray(self[:], dtype)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **named: Any) -> Any:
        arrays = (part[:] if isinstance(part, Permutation) else part for part in inputs)
        return getattr(ufunc, method)(*arrays, **named)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self[:], name)


def reorder(items: Any, order: list[int]) -> None:
    items[:] = items[order] if isinstance(items, np.ndarray) else [items[i] for i in order]


def _shape(size: Any) -> tuple[int, ...]:
    return tuple(map(operator.index, size if np.iterable(size) else [size]))


def _population(given: Any) -> Any:
    """The items to choose from, where a whole number n stands for 0, ..., n − 1."""
    if np.iterable(given):
        array = np.asarray(given)
        is_whole = array.dtype == object and all(type(n) in (int, Whole) for n in array.flat)
        return array.astype(int) if is_whole else array
    if (count := operator.index(given)) > MAX_OUTCOMES:
        stop(f"there are more than {MAX_OUTCOMES:,} outcomes")
    return np.arange(count)


def _has_repeats(items: Any) -> bool:
    array = np.asarray(items)
    return array.ndim == 1 and array.dtype.kind in "biuf" and len(set(array.tolist())) < len(array)


def _exact(drawn: Any) -> Any:
    """The drawn items, with each number made exact."""
    if not isinstance(drawn, np.ndarray):
        if isinstance(drawn, np.integer):
            return Whole(int(drawn))
        return meant(drawn) if isinstance(drawn, AnyNumber) else drawn
    if drawn.dtype.kind not in "fO":
        return drawn
    exact = np.empty(drawn.shape, dtype=object)
    for at in np.ndindex(drawn.shape):
        exact[at] = _exact(drawn[at])
    return exact
