"""Each axiom proves what it should, and nothing once one of its side conditions is dropped."""

import math
from functools import partial

import pytest
from hypothesis import strategies as st

from lastiterate import (
    Interval,
    Law,
    PiecewiseQuadratic,
    Verdict,
    assuming,
    at_least,
    at_most,
    claim,
    equal,
    inner,
    sqrt,
    squared_norm,
)
from lastiterate.checking.proof.proving import prove
from lastiterate.checking.search import search
from lastiterate_strategies import (
    domains,
    intervals,
    lipschitz_objectives,
    max_affines,
    points,
    points_in,
    positives,
    quadratics,
    rationals,
    smooth_objectives,
    strongly_convex_objectives,
    vectors,
)

OBJECTIVES = (
    smooth_objectives(False)
    | smooth_objectives(True, intervals())
    | lipschitz_objectives()
    | strongly_convex_objectives()
)
WELLS = st.just(PiecewiseQuadratic([-1, 1], [1, -1, 1], [2, 0, -2]))
AT_X = {"f": OBJECTIVES, "x": lambda f: points_in(f.domain)}
ON_F = AT_X | {"y": lambda f: points_in(f.domain)}
ON_SET = {"d": st.integers(1, 3), "domain": lambda d: domains(d)}
ON_SET |= {name: lambda d: points(d) for name in "xy"}
LAWS = st.lists(vectors(), min_size=1, max_size=3).map(Law.uniform)
CENTRED = vectors().map(lambda w: Law.uniform([w, -w]))
ON_LAW = {"law": CENTRED | LAWS, "x": vectors()}


# pytest searches each of them too, which holds the axioms against real objects.
lemma = partial(claim, draws=20)


def inside(f, *xs):
    assuming(all(x in f.domain for x in xs), "inside")


def convex(f):
    assuming(f.strong_convexity >= 0, "convex")


def smooth(f):
    assuming(f.smoothness < math.inf)
    return f.smoothness


@lemma(given=ON_F)
def tangent(f, x, y, times=1):
    inside(f, x, y)
    assuming(f.strong_convexity > -math.inf)
    below = inner(f.subgradient(x), y - x) + times * f.strong_convexity / 2 * squared_norm(y - x)
    return at_least(f.gap(y), f.gap(x) + below)


@lemma(given=ON_F)
def monotone(f, x, y):
    inside(f, x, y)
    convex(f)
    return at_least(inner(f.subgradient(x) - f.subgradient(y), x - y), 0)


@lemma(given=ON_F | {"t": rationals(-1, 2)})
def jensen(f, x, y, t):
    inside(f, x, y)
    convex(f)
    assuming(0 <= t <= 1, "0 ≤ t ≤ 1")
    assuming(t * x + (1 - t) * y in f.domain)
    return at_most(f.gap(t * x + (1 - t) * y), t * f.gap(x) + (1 - t) * f.gap(y))


@lemma(given=ON_SET | {"t": rationals(-1, 2)})
def segment(domain, x, y, t):
    assuming(0 <= t <= 1, "0 ≤ t ≤ 1")
    between = t * domain.project(x) + (1 - t) * domain.project(y)
    return equal(int(between in domain), 1)


@lemma(given=AT_X | {"eta": positives()})
def descent(f, x, eta):
    assuming(f.is_unconstrained)
    assuming(eta * smooth(f) <= 1, "short")
    g = f.subgradient(x)
    return at_most(f.gap(x - eta * g) + eta / 2 * squared_norm(g), f.gap(x))


@lemma(given=AT_X | {"f": smooth_objectives(True), "eta": positives()})
def contraction(f, x, eta):
    assuming(f.is_unconstrained and f.strong_convexity > 0)
    assuming(eta * smooth(f) <= 1, "short")
    moved = f.squared_distance(x - eta * f.subgradient(x))
    return at_most(moved, (1 - eta * f.strong_convexity) ** 2 * f.squared_distance(x))


@lemma(given=AT_X)
def bowl(f, x):
    inside(f, x)
    assuming(f.is_unconstrained, "free")
    return at_most(2 * f.gap(x), smooth(f) * f.squared_distance(x))


@lemma(given=AT_X)
def stationary(f, x):
    assuming(f.is_unconstrained, "free")
    assuming(f.smoothness < math.inf, "smooth")
    return equal(f.squared_gradient(f.nearest_minimiser(x)), 0)


@lemma(given=ON_F)
def one_minimiser(f, x, y):
    convex(f)
    assuming(f.strong_convexity > 0, "strongly")
    return equal(squared_norm(f.nearest_minimiser(x) - f.nearest_minimiser(y)), 0)


@lemma(given=ON_F)
def nearest(f, x, y, turned=False):
    own, other = f.squared_distance(x), squared_norm(x - f.nearest_minimiser(y))
    return at_most(other, own) if turned else at_most(own, other)


@lemma(given=AT_X)
def growth(f, x, times=1):
    inside(f, x)
    convex(f)
    return at_most(times * f.strong_convexity * f.squared_distance(x), 2 * f.gap(x))


@lemma(given=AT_X)
def dominated(f, x, times=2):
    inside(f, x)
    convex(f)
    return at_most(times * f.strong_convexity * f.gap(x), f.squared_gradient(x))


@lemma(given=ON_F)
def lipschitz(f, x, y, times=1):
    inside(f, x, y)
    assuming(f.lipschitz < math.inf)
    yield at_most(times * (f.gap(x) - f.gap(y)), f.lipschitz * sqrt(squared_norm(x - y)))
    yield at_most(f.squared_gradient(x), f.lipschitz**2)


@lemma(given=ON_SET)
def no_expansion(domain, x, y, times=1):
    return at_most(times * squared_norm(domain.project(x) - domain.project(y)), squared_norm(x - y))


@lemma(given=ON_SET)
def nearer(domain, x, y):
    assuming(y in domain, "inside")
    return at_most(squared_norm(domain.project(x) - y), squared_norm(x - y))


@lemma(given=ON_SET | {"domain": lambda d: domains(d, Interval(-2, 2))})
def not_far(domain, x, y):
    assuming(domain.is_bounded)
    assuming(y in domain, "inside")
    return at_most(squared_norm(domain.project(x) - y), domain.diameter**2)


@lemma(given=ON_LAW)
def pythagoras(law, x):
    assuming(squared_norm(law.mean) == 0, "centred")
    return equal(law.expect(lambda w: squared_norm(x + w)), squared_norm(x) + law.second_moment)


@lemma(given=ON_LAW)
def bias_and_variance(law, x, times=1):
    spread = squared_norm(law.expect(lambda w: w - x)) + times * law.variance
    return equal(law.expect(lambda w: squared_norm(w - x)), spread)


def noise_for(f):
    return points_in(f.domain).map(lambda w: Law.uniform([w, -w])) | points_in(f.domain).map(
        lambda w: Law.uniform([w])
    )


@lemma(given=AT_X | {"f": smooth_objectives(False), "law": noise_for, "eta": positives()})
def noisy_descent(f, x, law, eta):
    assuming(f.is_unconstrained and eta * smooth(f) <= 1)
    assuming(squared_norm(law.mean) == 0, "centred")
    g = f.subgradient(x)
    after = law.expect(lambda w: f.gap(x - eta * (g + w))) + eta / 2 * squared_norm(g)
    return at_most(after, f.gap(x) + eta**2 * f.smoothness * law.second_moment / 2)


DROPPED = [
    (tangent, {"times": 2}),
    (monotone, {"without": "convex", "given": {"f": WELLS | quadratics(2)}}),
    (jensen, {"without": "convex", "given": {"f": WELLS | quadratics(2)}}),
    (jensen, {"without": "0 ≤ t ≤ 1"}),
    (segment, {"without": "0 ≤ t ≤ 1"}),
    (descent, {"without": "short"}),
    (contraction, {"without": "short"}),
    (bowl, {"without": "free"}),
    (stationary, {"without": "free"}),
    (stationary, {"without": "smooth", "given": {"f": max_affines()}}),
    (one_minimiser, {"without": "strongly"}),
    (nearest, {"turned": True}),
    (growth, {"times": 2}),
    (dominated, {"times": 3}),
    (lipschitz, {"times": 2}),
    (no_expansion, {"times": 2}),
    (nearer, {"without": "inside"}),
    (not_far, {"without": "inside"}),
    (pythagoras, {"without": "centred"}),
    (bias_and_variance, {"times": 0}),
    (noisy_descent, {"without": "centred"}),
]


@pytest.mark.parametrize("true", dict.fromkeys(true for true, _ in DROPPED), ids=lambda c: c.id)
def test_it_is_proved_in_every_dimension(true):
    result = prove(true)
    assert result.verdict is Verdict.PROVED, result.notes
    assert "in every dimension" in result.notes[0]
    assert result.axioms


@pytest.mark.parametrize(("true", "change"), DROPPED, ids=str)
def test_without_a_side_condition_it_is_false_and_not_proved(true, change):
    weakened = true.variant("weakened", "", draws=600, **change)
    assert search(weakened).verdict is Verdict.REFUTED
    assert prove(weakened).verdict is not Verdict.PROVED


def leaks(law, x):
    kept = []
    law.expect(lambda w: kept.append(w) or 0)
    return equal(inner(kept[-1] - law.mean, x), 0)


@pytest.mark.parametrize(
    "function",
    [
        lambda law, x: equal(law.expect(lambda w: inner(w - law.mean, x) ** 2), 0),
        lambda law, x: equal(law.expect(lambda w: abs(inner(w - law.mean, x))), 0),
        lambda law, x: equal(law.expect(lambda w: squared_norm(inner(w - law.mean, x) * x)), 0),
        lambda law, x: at_least(law.expect(lambda w: sqrt(w @ w)), sqrt(law.second_moment)),
        lambda law, x: equal(law.expect(lambda w: law.expect(lambda v: squared_norm(v - w))), 0),
        leaks,
    ],
)
def test_a_random_number_is_not_taken_for_its_mean(function):
    # With one value the claim is true, so the concrete cases cannot be what refuses the proof.
    given = {"law": vectors().map(lambda w: Law.uniform([w])), "x": vectors()}
    assert prove(claim("c", given=given)(function)).verdict is Verdict.INCONCLUSIVE
