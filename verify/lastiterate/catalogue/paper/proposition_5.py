"""Proposition 5: the properties of T(z) = sup over 0 ≤ s ≤ z of (s − ηm(s))₊.

A `Descent` is the setting of Definition 4. Its `slope` is m, `envelope` is T, and `area` is ∫₀ᶻ m.
"""

from collections.abc import Iterator

from lastiterate import Comparison, Descent, Facts, Number, assuming, at_most, claim
from lastiterate.catalogue.paper import paper
from lastiterate_strategies import descents, slopes


def assume_definition_4(descent: Descent, *points: Number) -> None:
    assuming(descent.slope.is_monotone, "m is non-decreasing")
    assuming(all(z in descent.domain for z in points), "the points lie in I = [0, D]")


def points_after(descent: Descent, x: Number) -> list[Number]:
    """The first and the last of the critical points beyond x."""
    later = [y for y in descent.critical_points() if y > x]
    return sorted({min(later), max(later)}) if later else []


PAIRS = {"x": Descent.critical_points, "y": points_after}


@claim(
    "proposition-5.1", source=paper("Proposition 5.1"), given=descents(), at=PAIRS, pointwise=True
)
def non_decreasing(descent: Descent, x: Number, y: Number) -> Comparison:
    """T is non-decreasing: T(x) ≤ T(y) for x ≤ y."""
    assume_definition_4(descent, x, y)
    assuming(x <= y, "x ≤ y")
    return at_most(descent.envelope(x), descent.envelope(y))


@claim(
    "proposition-5.2",
    source=paper("Proposition 5.2"),
    given=descents(),
    at=Descent.critical_points,
    pointwise=True,
)
def between_zero_and_z(descent: Descent, z: Number) -> Iterator[Comparison]:
    """0 ≤ T(z) ≤ z."""
    assume_definition_4(descent, z)
    envelope = descent.envelope(z)
    yield at_most(0, envelope)
    yield at_most(envelope, z)


@claim(
    "proposition-5.3",
    source=paper("Proposition 5.3"),
    given=descents(),
    at=PAIRS,
    uses=["proposition-5.1"],
    pointwise=True,
)
def one_lipschitz(descent: Descent, x: Number, y: Number) -> Comparison:
    """T is 1-Lipschitz: |T(y) − T(x)| ≤ y − x for x ≤ y."""
    assume_definition_4(descent, x, y)
    assuming(x <= y, "x ≤ y")
    return at_most(abs(descent.envelope(y) - descent.envelope(x)), y - x)


@claim(
    "proposition-5.4",
    source=paper("Proposition 5.4, equation (7)"),
    given=descents(),
    at=Descent.critical_points,
    pointwise=True,
)
def area_bound(descent: Descent, z: Number) -> Comparison:
    """η∫₀ᶻ m ≤ (z − T(z))(z + ηm(z))."""
    assume_definition_4(descent, z)
    stepsize, m, envelope = descent.stepsize, descent.slope, descent.envelope(z)
    return at_most(stepsize * descent.area(z), (z - envelope) * (z + stepsize * m(z)))


# Planted errors

non_decreasing.mutant(
    "no-supremum",
    "With (z − ηm(z))₊ for T(z).",
    replace={
        "descent.envelope(x)": "positive_part(x - descent.stepsize * descent.slope(x))",
        "descent.envelope(y)": "positive_part(y - descent.stepsize * descent.slope(y))",
    },
)
between_zero_and_z.mutant(
    "pulled",
    "With T(z) ≤ z − ηm(z)/100.",
    replace={
        "at_most(envelope, z)": "at_most(envelope + descent.stepsize * descent.slope(z) / 100, z)"
    },
)
one_lipschitz.mutant(
    "contraction", "With a Lipschitz constant of 0.99.", replace={"y - x": "0.99 * (y - x)"}
)
one_lipschitz.mutant(
    "any-m",
    "With m not monotone.",
    without="m is non-decreasing",
    given={"descent": descents(slopes(monotone=False))},
)
area_bound.mutant("no-reach", "Without ηm(z).", replace={"z + stepsize * m(z)": "z"})
area_bound.mutant("short-reach", "With 0.99·ηm(z).", replace={"m(z)": "0.99 * m(z)"})
area_bound.mutant(
    "midpoint",
    "With (z + T(z))/2 as the second factor.",
    replace={"z + stepsize * m(z)": "(z + envelope) / 2"},
)


# Proofs. Each supposes that T exceeds some level, and so has a point s that exceeds it too.


@non_decreasing.proof
def _(facts: Facts, descent: Descent, x: Number, y: Number) -> None:
    facts.point_above(descent, x, descent.envelope(y))


@between_zero_and_z.proof
def _(facts: Facts, descent: Descent, z: Number) -> None:
    facts.point_above(descent, z, z)


@one_lipschitz.proof
def _(facts: Facts, descent: Descent, x: Number, y: Number) -> None:
    facts.use(non_decreasing, descent, x, y)
    facts.point_above(descent, y, descent.envelope(x) + y - x)


@area_bound.proof
def _(facts: Facts, descent: Descent, z: Number) -> None:
    width = z + descent.stepsize * descent.slope(z)
    s = facts.point_above(descent, z, z - descent.stepsize * descent.area(z) / width)
    descent.area(s)  # Mentioning ∫₀ˢ m lets z3 split the integral at s.
