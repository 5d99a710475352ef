"""The user's code that the stored witnesses are about. Like them, it is never edited."""

from fractions import Fraction

from hypothesis import strategies as st

from lastiterate import Law, at_most, claim
from lastiterate_strategies import rationals


def sticky(query):
    if query.last_noise is None:
        return Law.uniform([-1, 1])
    return Law({query.last_noise: "19/20", -query.last_noise: "1/20"})


def unprojected(run):
    x = run.start
    for k in range(1, run.horizon):
        x -= run.stepsize(k) * (run.subgradient(x) + run.noise(k))
    return x


@claim(given=rationals(0, 1))
def parabola(x, *, height=1):
    return at_most(x * (1 - x), height)


def scaling(factor):
    return lambda x: factor * x


@claim(given={"scale": rationals(0, 3).map(scaling), "x": st.floats(0.1, 0.7)})
def scaling_stays_below_one(scale, x):
    return at_most(scale(Fraction(x)), Fraction(1))
