"""One way that all the draws of a call can fall, and the law that all such outcomes make up."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Number as AnyNumber
from typing import Any, NoReturn

from lastiterate.arithmetic import Number, Rational
from lastiterate.arithmetic.number import Operators, Relation
from lastiterate.arithmetic.watch import recorded
from lastiterate.errors import UnfollowedError
from lastiterate.model.noise.draws.floats import meant
from lastiterate.model.noise.laws.continuous import BlackBox, ContinuousLaw
from lastiterate.model.noise.laws.law import Law
from lastiterate.model.noise.laws.mixture import Component, Mixture
from lastiterate.model.noise.laws.standard import DISCRETE, MEAN_AND_VARIANCE
from lastiterate.model.space.vector import Point, Vector, coordinates_of, shaped_like

MAX_OUTCOMES = 2**13
"""The limit for a user's function, which is run once for each outcome."""
_MAX_COMBINED = 2**18


def stop(why: str) -> NoReturn:
    """Give up on the exact law. The reason is recorded, in case the user's code catches the
    error."""
    raise recorded(UnfollowedError.here(why))


@dataclass(eq=False)
class Draw:
    """One continuous draw from a standard law. Comparisons narrow a uniform one to [`lower`,
    `upper`]."""

    family: str
    shapes: tuple[Number, ...]
    lower: Any = Rational(0)
    upper: Any = Rational(1)
    is_split: bool = False

    @property
    def mean(self) -> Any:
        if self.is_split:
            return (self.lower + self.upper) / 2
        return MEAN_AND_VARIANCE[self.family](*self.shapes)[0]


class ChoicePath:
    """One path through the tree of a function's random choices.

    It makes the given `choices` first, and after those takes the first option every time. `options`
    records how many there were at each choice, from which `each_outcome` finds the next path.
    """

    def __init__(self, choices: Sequence[int], limit: int) -> None:
        self.choices, self.limit = list(choices), limit
        self.options: list[int] = []
        self.draws: list[Draw] = []
        self._chance: Any = Rational(1)
        self._combinations = 1

    def expect_options(self, count: int) -> None:
        """Allow for a choice among `count` options. Stops early if the tree seems too large."""
        self._combinations *= count
        if self._combinations > self.limit:
            stop(f"there are more than {self.limit:,} outcomes")

    def _next_choice(self, count: int) -> int:
        self.options.append(count)
        if len(self.choices) < len(self.options):
            self.choices.append(0)
        if (choice := self.choices[len(self.options) - 1]) >= count:
            stop("the same draws do not lead to the same run")
        return choice

    def choose_evenly(self, count: int) -> int:
        self.expect_options(count)
        self._chance /= count
        return self._next_choice(count)

    def choose(self, weights: Sequence[Any]) -> int:
        """Choose an index, with a chance in proportion to its weight."""
        possible = [index for index, weight in enumerate(weights) if weight > 0]
        self.expect_options(len(possible))
        index = possible[self._next_choice(len(possible))]
        total = sum(weights)
        self._chance *= weights[index] if total == 1 else weights[index] * Rational(1) / total
        return index

    def pick(self, rows: Sequence[tuple[Any, ...]]) -> tuple[Any, ...]:
        """Choose one of a law's rows, each of which ends in its positive chance."""
        self.expect_options(len(rows))
        row = rows[self._next_choice(len(rows))]
        self._chance *= row[-1]
        return row

    def standard(self, family: str, *shapes: Number) -> LinearForm:
        """A new draw from a standard law, as a symbolic number."""
        if (draw := Draw(family, shapes)).mean is None:
            stop("a draw has no mean")
        self.draws.append(draw)
        return LinearForm(self, Rational(0), {draw: Rational(1)})

    def is_below(self, draw: Draw, threshold: Any) -> bool:
        """Choose whether a uniform draw is below the threshold. Equality has probability 0."""
        if threshold <= draw.lower or threshold >= draw.upper:
            return bool(threshold > draw.lower)
        self.expect_options(1 if draw.is_split else 2)
        draw.is_split = True
        if is_below := self._next_choice(2) == 0:
            draw.upper = threshold
        else:
            draw.lower = threshold
        return is_below

    def drawn_from(self, law: Law | ContinuousLaw, dimension: int = 0) -> Point:
        """Draw one value. For a vector, a continuous law of numbers is drawn once for each
        coordinate."""
        if isinstance(law, Law):
            return self.pick(law.atoms)[0]
        if isinstance(law, BlackBox):
            raise UnfollowedError(law.obstacle or f"nothing is known of the law of {law!r}")
        mixture = Mixture.of(law)
        if dimension and not mixture.dimension:
            return Vector(self.drawn_from(mixture) for _ in range(dimension))
        value, terms, _ = self.pick(mixture.components)
        for family, shapes, coefficient in terms:
            form = self.standard(family, *shapes)
            value = value + coefficient * (form - self.draws[-1].mean)
        return value

    @property
    def chance(self) -> Any:
        widths = (draw.upper - draw.lower for draw in self.draws if draw.is_split)
        return math.prod(widths, start=self._chance)

    def component(self, value: Point) -> Component:
        """This outcome's component of the mixture, if the function returns `value`."""
        forms = [LinearForm.within(self, number) for number in coordinates_of(value)]
        centre = (f.constant + sum(c * draw.mean for draw, c in f.terms.items()) for f in forms)
        terms = []
        for draw in self.draws:
            if any(draw in form.terms for form in forms):
                width = draw.upper - draw.lower
                coefficients = (form.terms.get(draw, 0) * width for form in forms)
                terms.append((draw.family, draw.shapes, shaped_like(value, coefficients)))
        return shaped_like(value, centre), tuple(terms), self.chance


class LinearForm(Operators):
    """A symbolic number: `constant` + Σ coefficient·draw, over continuous draws.

    The constant and the coefficients are exact numbers, or the stand-ins of a trace.
    """

    __slots__ = ("constant", "outcome", "terms")

    def __init__(self, outcome: ChoicePath, constant: Any, terms: dict[Draw, Any]) -> None:
        self.outcome, self.constant, self.terms = outcome, constant, terms

    @classmethod
    def within(cls, outcome: ChoicePath, number: Any) -> LinearForm:
        if not isinstance(number, LinearForm):
            return cls(outcome, number, {})
        if number.outcome is not outcome:
            stop("a draw is kept from an earlier call")
        return number

    def of(self, value: Any) -> LinearForm | None:  # type: ignore[override]
        is_number = isinstance(value, AnyNumber) or getattr(value, "shape", None) == ()
        return self.within(self.outcome, meant(value)) if is_number else None

    def _made(self, constant: Any, terms: dict[Draw, Any]) -> Any:
        return LinearForm(self.outcome, constant, terms) if terms else constant

    def _plus(self, other: LinearForm) -> Any:
        terms = self.terms | other.terms
        for draw in filter(self.terms.__contains__, other.terms):
            terms[draw] += self.terms[draw]
            if terms[draw] == 0:
                del terms[draw]
        return self._made(self.constant + other.constant, terms)

    def _times(self, other: LinearForm) -> Any:
        if self.terms and other.terms:
            stop("continuous draws are multiplied")
        form, factor = (self, other.constant) if self.terms else (other, self.constant)
        terms = {} if factor == 0 else {draw: c * factor for draw, c in form.terms.items()}
        return self._made(form.constant * factor, terms)

    def _reciprocal(self) -> Any:
        if self.terms:
            stop("a continuous draw is a divisor")
        return Rational(1) / self.constant

    def _uniform(self, use: str) -> tuple[Draw, Any]:
        (draw, coefficient), *others = self.terms.items()
        if others or draw.family != "uniform":
            stop(f"a continuous draw is {use}, which is exact only for a single uniform draw")
        return draw, coefficient

    def _compare(self, other: LinearForm, relation: Relation) -> bool:
        gap: Any = self - other
        if not isinstance(gap, LinearForm):
            return bool(relation(gap, 0))
        if relation is operator.eq and DISCRETE.isdisjoint(draw.family for draw in gap.terms):
            return False
        draw, coefficient = gap._uniform("compared")
        is_below = self.outcome.is_below(draw, -gap.constant / coefficient)
        return bool(relation(-1 if is_below == (coefficient > 0) else 1, 0))

    def __floor__(self) -> Any:
        """Found by bisection. A trace can follow that, but not a count of the whole numbers in
        range."""
        draw, coefficient = self._uniform("rounded")
        least, most = sorted(self.constant + coefficient * end for end in (draw.lower, draw.upper))
        floor, step = math.floor(least), 1
        while floor + step < most:
            if (step := 2 * step) > MAX_OUTCOMES:
                stop(f"there are more than {MAX_OUTCOMES:,} outcomes")
        while step := step // 2:
            if self >= floor + step:
                floor += step
        return floor

    def __float__(self) -> float:
        stop("a continuous draw is turned into a float")


def each_outcome(
    run: Callable[[ChoicePath], Point], limit: int = MAX_OUTCOMES
) -> Iterator[tuple[ChoicePath, Point]]:
    """Run the function once for each outcome, depth first. Yields each with the value returned."""
    choices: list[int] = []
    count = 0
    while (count := count + 1) <= limit:
        outcome = ChoicePath(choices, limit)
        yield outcome, run(outcome)
        if len(choices := outcome.choices.copy()) > len(outcome.options):
            raise UnfollowedError("the same draws do not lead to the same run")
        while choices and choices[-1] + 1 == outcome.options[len(choices) - 1]:
            choices.pop()
        if not choices:
            return
        choices[-1] += 1
    raise UnfollowedError(f"there are more than {limit:,} outcomes")


def law_of_outcomes(outcomes: Sequence[tuple[ChoicePath, Point]]) -> Law | Mixture:
    components = [outcome.component(value) for outcome, value in outcomes]
    if any(terms for _, terms, _ in components):
        return Mixture(components)
    return Law((centre, chance) for centre, _, chance in components)


def law_of_draws(
    run: Callable[[Callable[[Any], Point]], Point], dimension: int = 0
) -> Law | Mixture:
    """The law of `run(draw)`, where `draw` gives one value of the law that it is handed."""
    outcomes = each_outcome(
        lambda o: run(partial(o.drawn_from, dimension=dimension)), _MAX_COMBINED
    )
    return law_of_outcomes(list(outcomes))


def exact_law(law: Law | ContinuousLaw, dimension: int) -> Law | Mixture:
    """The law of the whole noise, for points of this dimension, or for numbers if it is 0."""
    if isinstance(law, Law) or (isinstance(law, Mixture) and (law.dimension or not dimension)):
        return law
    return law_of_draws(lambda draw: draw(law), dimension)
