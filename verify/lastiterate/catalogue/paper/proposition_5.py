"""Proposition 5: the properties of T(z) = sup over 0 ≤ s ≤ z of (s − ηm(s))₊."""

from collections.abc import Callable, Iterator

from lastiterate import Comparison, Descent, Facts, Number, assuming, at_most, claim, positive_part
from lastiterate.catalogue.paper import paper
from lastiterate_strategies import descents, slopes


def assume_definition_4(descent: Descent, *points: Number) -> None:
    assuming(descent.slope.is_monotone, "m is non-decreasing")
    assuming(all(z in descent.domain for z in points), "the points lie in I = [0, D]")


def points_from(descent: Descent, x: Number) -> list[Number]:
    """The next critical point, and the last."""
    later = [y for y in descent.critical_points() if y > x]
    return sorted({min(later), max(later)}) if later else []


PAIRS = {"x": Descent.critical_points, "y": points_from}


@claim(
    "proposition-5.1", source=paper("Proposition 5.1"), given=descents(), at=PAIRS, pointwise=True
)
def non_decreasing(
    descent: Descent,
    x: Number,
    y: Number,
    *,
    envelope: Callable[[Descent, Number], Number] = lambda descent, z: descent.envelope(z),
) -> Comparison:
    """T is non-decreasing: T(x) ≤ T(y) for x ≤ y."""
    assume_definition_4(descent, x, y)
    assuming(x <= y, "x ≤ y")
    return at_most(envelope(descent, x), envelope(descent, y))


@non_decreasing.proof
def _(facts: Facts, descent: Descent, x: Number, y: Number) -> None:
    facts.point_above(descent, x, descent.envelope(y))


@claim(
    "proposition-5.2",
    source=paper("Proposition 5.2"),
    given=descents(),
    at=Descent.critical_points,
    pointwise=True,
)
def between_zero_and_z(descent: Descent, z: Number, *, pull: Number = 0) -> Iterator[Comparison]:
    """0 ≤ T(z) ≤ z."""
    assume_definition_4(descent, z)
    yield at_most(0, descent.envelope(z))
    yield at_most(descent.envelope(z) + pull * descent.stepsize * descent.slope(z), z)


@between_zero_and_z.proof
def _(facts: Facts, descent: Descent, z: Number) -> None:
    facts.point_above(descent, z, z)


@claim(
    "proposition-5.3",
    source=paper("Proposition 5.3"),
    given=descents(),
    at=PAIRS,
    uses=["proposition-5.1"],
    pointwise=True,
)
def one_lipschitz(descent: Descent, x: Number, y: Number, *, constant: Number = 1) -> Comparison:
    """T is 1-Lipschitz: |T(y) − T(x)| ≤ y − x for x ≤ y."""
    assume_definition_4(descent, x, y)
    assuming(x <= y, "x ≤ y")
    return at_most(abs(descent.envelope(y) - descent.envelope(x)), constant * (y - x))


@one_lipschitz.proof
def _(facts: Facts, descent: Descent, x: Number, y: Number) -> None:
    facts.use(non_decreasing, descent, x, y)
    facts.point_above(descent, y, descent.envelope(x) + y - x)


@claim(
    "proposition-5.4",
    source=paper("Proposition 5.4, equation (7)"),
    given=descents(),
    at=Descent.critical_points,
    pointwise=True,
)
def area_bound(
    descent: Descent, z: Number, *, reach: Number = 1, toward_envelope: Number = 0
) -> Comparison:
    """η∫₀ᶻ m ≤ (z − T(z))(z + ηm(z))."""
    assume_definition_4(descent, z)
    stepsize, drop = descent.stepsize, z - descent.envelope(z)
    width = z + reach * stepsize * descent.slope(z) - toward_envelope * drop
    return at_most(stepsize * descent.area(z), drop * width)


@area_bound.proof
def _(facts: Facts, descent: Descent, z: Number) -> None:
    width = z + descent.stepsize * descent.slope(z)
    descent.area(facts.point_above(descent, z, z - descent.stepsize * descent.area(z) / width))


non_decreasing.mutant(
    "no-supremum",
    "With (z − ηm(z))₊ for T(z).",
    envelope=lambda descent, z: positive_part(z - descent.stepsize * descent.slope(z)),
)
between_zero_and_z.mutant("pulled", "With T(z) ≤ z − ηm(z)/100.", pull="1/100")
one_lipschitz.mutant("contraction", "With a Lipschitz constant of 0.99.", constant="0.99")
one_lipschitz.mutant(
    "any-m",
    "With m not monotone.",
    without="m is non-decreasing",
    given={"descent": descents(slopes(monotone=False))},
)
area_bound.mutant("no-reach", "Without ηm(z).", reach=0)
area_bound.mutant("short-reach", "With 0.99·ηm(z).", reach="0.99")
area_bound.mutant(
    "midpoint", "With (z + T(z))/2 as the second factor.", reach=0, toward_envelope=0.5
)
