from fractions import Fraction as F
from functools import wraps

import pytest
from hypothesis import strategies as st

from lastiterate import (
    Interval,
    Law,
    Momentum,
    Problem,
    Quadratic,
    assuming,
    at_most,
    claim,
    expectation,
    maximum,
    minimum,
    replay,
    sqrt,
    squared_norm,
    tighten,
)
from lastiterate.checking.gram.bracket import CertifiableThreshold
from lastiterate.checking.gram.stage import free_cases
from lastiterate.proofs.theorem import Unprovable
from lastiterate_strategies import (
    intervals,
    lipschitz_objectives,
    points_in,
    smooth_objectives,
    vectors,
)


def on(objectives, names="x"):
    return {"f": objectives} | dict.fromkeys(names, lambda f: points_in(f.domain))


SMOOTH, STRONG = on(smooth_objectives(False)), on(smooth_objectives(True))


def given(strategies):
    """The plugin would run a claim of this module as a test, so each is made when it is called."""
    return lambda function: wraps(function)(lambda: claim(given=strategies)(function))


def bracket_of(make):
    """As `tighten`, but with no search to fall back on."""
    statement = make()
    worst = CertifiableThreshold(statement, "c", free_cases(statement, "0"), 0)
    best, side = worst.estimate(F(1))
    refuted_at, case = worst.nearest_failure(best, -side)
    return sorted((refuted_at, worst.nearest_certificate(best, side, case)))


def descend(f, x, step, count=3):
    for _ in range(count):
        x = f.domain.project(x - step * f.subgradient(x))
    return x


@given(SMOOTH | {"n": st.integers(1, 9)})
def descent(f, x, n, c=1):
    assuming(f.strong_convexity >= 0 and f.smoothness > 0)
    last = descend(f, x, 1 / f.smoothness, n)
    return at_most(f.gap(last), c * f.smoothness * f.squared_distance(x))


def test_the_bracket_is_tight_and_its_witness_replays():
    bracket = tighten(descent(), "c", fix={"n": 5})
    assert bracket.refuted_at < F(1, 22) < bracket.passed_at < bracket.refuted_at + F(2, 10**7)
    assert "every smooth f, every x in its domain, in every dimension" in bracket.certified
    assert [result.verdict for result in replay(bracket.witness, descent())] == ["refuted"]


@given(SMOOTH)
def bounded(f, x, c=1):
    assuming(f.strong_convexity >= 0 and f.smoothness <= 4 and f.squared_distance(x) <= 9)
    return at_most(f.gap(descend(f, x, 0.25)), 1 + c)


@given(SMOOTH)
def non_convex(f, x, c=1):
    assuming(f.smoothness > 0)
    path = [descend(f, x, 1 / f.smoothness, count) for count in range(3)]
    return at_most(
        min(map(f.squared_gradient, path)), c * f.smoothness * (f.gap(x) - f.gap(path[2]))
    )


@given(on(smooth_objectives(True), "xy"))
def contraction(f, x, y, c=1):
    assuming(f.strong_convexity >= f.smoothness / 10)
    u, v = (descend(f, start, 1 / f.smoothness) for start in (x, y))
    return at_most(sqrt(squared_norm(u - v)), c**3 * sqrt(squared_norm(x - y)))


@given(on(lipschitz_objectives()))
def projected(f, x, c=1):
    radius = sqrt(f.squared_distance(x))
    assuming(radius > 0 and f.lipschitz > 0)
    run = Problem(f, Law({0: 1}), x, radius / f.lipschitz / 2, 3)
    return at_most(expectation(run), f.lipschitz * radius / c)


@given(on(smooth_objectives(True, intervals())))
def projected_smooth(f, x, c=1):
    return at_most(f.gap(descend(f, x, 1 / f.smoothness)), c * f.smoothness * f.squared_distance(x))


@given(SMOOTH)
def one_step_of_momentum(f, x, c=1):
    assuming(f.strong_convexity >= 0 and f.smoothness > 0)
    run = Problem(f, Law({0: 1}), x, 1 / f.smoothness, 2, method=Momentum(0.5))
    return at_most(expectation(run), c * f.smoothness * f.squared_distance(x))


@given(dict.fromkeys("xyz", vectors()))
def young(x, y, z, c=1):
    return at_most(squared_norm(x + y + z), c * (x @ x + 2 * (y @ y) + 3 * (z @ z)))


@given(on(lipschitz_objectives(Interval())))
def best_iterate(f, x, c=1):
    assuming(f.lipschitz <= 1 and f.squared_distance(x) <= 1)
    return at_most(minimum(*(f.gap(descend(f, x, F(1, 3), count)) for count in range(9))), c)


@given(dict.fromkeys("xy", vectors()))
def largest(x, y, c=1):
    return at_most(maximum(x @ x, 3 * (x @ y), 2 * (y @ y)), c * (x @ x + y @ y))


S = F(5, 2) ** 2
"""s₃², of Zamani and Glineur."""


@pytest.mark.parametrize(
    ("statement", "best"),
    [
        (bounded, F(36, 14) - 1),
        (non_convex, F(2, 3)),
        (contraction, F(9, 10)),
        (projected, 1 / ((S / 2 - 2) / 2 + 1 / S)),
        (projected_smooth, F(1, 12)),
        (one_step_of_momentum, F(1, 6)),
        (best_iterate, F(1, 3)),
        (largest, 2),
        (young, F(11, 6)),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_known_worst_cases_lie_in_the_bracket(statement, best):
    low, high = bracket_of(statement)
    assert low < best < high < low * F(10001, 10000)


@given(SMOOTH)
def scale_matters(f, x, c=1):
    assuming(f.strong_convexity >= 0 and f.smoothness > 0)
    return at_most(f.gap(descend(f, x, 1 / f.smoothness)), c * f.squared_distance(x))


@given(SMOOTH)
def radius_matters(f, x, c=1):
    assuming(f.strong_convexity >= 0 and f.smoothness <= 1)
    return at_most(f.gap(descend(f, x, 1)), c * sqrt(f.squared_distance(x)))


@given(STRONG)
def condition_matters(f, x, c=1):
    return at_most(
        f.gap(descend(f, x, 1 / f.smoothness)), c * f.strong_convexity * f.squared_distance(x)
    )


@given(SMOOTH)
def convexity_is_not_assumed(f, x, c=1):
    assuming(f.smoothness > 0)
    return at_most(f.squared_distance(descend(f, x, 1 / f.smoothness)), c * f.squared_distance(x))


@given(on(lipschitz_objectives()))
def leaves_the_domain(f, x, c=1):
    assuming(f.lipschitz <= 1 and f.squared_distance(x) <= 1)
    return at_most(f.gap(x - f.subgradient(x)), c)


@given(on(lipschitz_objectives(Interval())))
def false_on_another_branch(f, x, c=1):
    assuming(f.lipschitz <= 1)
    return at_most(f.gap(x), c * (1 if f.squared_distance(x) <= 1 else F(1, 2)))


@given(on(lipschitz_objectives()))
def false_where_nothing_is_projected(f, x, c=1):
    assuming(f.lipschitz <= 1 and f.squared_distance(x) <= 1)
    moved = x - f.subgradient(x) / 10**6
    assuming(not f.is_unconstrained)
    return at_most(f.gap(x), c / 2 if f.domain.project(moved) == moved else c)


@given(vectors())
def two_faced(x, c=1):
    return at_most(x @ x * (2 if "any" in repr(x) else 3), c * (x @ x))


@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        (descent, "is not pinned"),
        (scale_matters, "scale"),
        (radius_matters, "scale"),
        (condition_matters, "scale"),
        (convexity_is_not_assumed, "several minimisers"),
        (leaves_the_domain, "outside its domain"),
        (false_on_another_branch, "no bound|no case|tight"),
        (false_where_nothing_is_projected, "no case"),
        (two_faced, "degenerate|stand-ins"),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_a_certificate_for_only_some_inputs_is_refused(statement, reason):
    with pytest.raises(Unprovable, match=reason):
        bracket_of(statement)


def test_a_test_of_class_cannot_hide_a_branch_from_a_certificate():
    @given(SMOOTH)
    def gradient(f, x, c=1):
        steepness = squared_norm(f.subgradient(x))
        if isinstance(f, Quadratic) and f.smoothness > 10**9:
            steepness *= 2
        return at_most(steepness, c * f.smoothness * f.gap(x))

    with pytest.raises(Unprovable, match="no stand-in reached"):
        bracket_of(gradient)
