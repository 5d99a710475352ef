import numpy as np
import pytest
import z3
from hypothesis import given, settings
from hypothesis import strategies as st

from lastiterate import (
    Vector,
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
from lastiterate.proofs.vectors import rules
from lastiterate.symbolic.smt import solve
from lastiterate_strategies import points, positives, rationals, vectors

NUMBERS = {"t", "eta", "mu", "L", "G", "k", "c"}


def stated(function, **sources):
    """Inputs are vectors, but for a few positive constants and the values f… of a function."""
    names = function.__code__.co_varnames[: function.__code__.co_argcount]
    usual = {
        name: positives() if name in NUMBERS else rationals() if name[0] == "f" else vectors()
        for name in names
    }
    return claim("c", given=usual | sources)(function)


def norm(x):
    return sqrt(squared_norm(x))


def three_points(x, y, z):
    squares = squared_norm(x - y) + squared_norm(x - z) - squared_norm(y - z)
    return equal(2 * ((x - y) @ (x - z)), squares)


def young(x, y, t):
    return at_most(squared_norm(x + y), (1 + t) * squared_norm(x) + (1 + 1 / t) * squared_norm(y))


def cauchy_schwarz(x, y):
    return at_most(inner(x, y) ** 2, squared_norm(x) * squared_norm(y))


def cauchy_schwarz_with_roots(x, y, z):
    return at_most(abs(inner(x - z, y)), norm(x - z) * norm(y))


def triangle(x, y):
    return at_most(norm(x + y), norm(x) + norm(y))


def triangle_of_points(x, y, z):
    return at_most(norm(x - z), norm(x - y) + norm(y - z))


def reverse_triangle(x, y):
    return at_most(abs(norm(x) - norm(y)), norm(x - y))


def sum_of_three(x, y, z):
    return at_most(squared_norm(x + y + z), 3 * sum(map(squared_norm, (x, y, z))))


def convex_square(x, y, t):
    assuming(t <= 1)
    mixed = t * squared_norm(x) + (1 - t) * squared_norm(y)
    return at_most(squared_norm(t * x + (1 - t) * y), mixed)


def projected_step(x, g, p, z, eta, G, f):
    assuming(inner(x - eta * g - p, z - p) <= 0)
    assuming(f <= inner(g, x - z) and squared_norm(g) <= G**2)
    return at_most(squared_norm(p - z), squared_norm(x - z) - 2 * eta * f + eta**2 * G**2)


def projections_do_not_expand(x, y, p, q):
    assuming(inner(x - p, q - p) <= 0 and inner(y - q, p - q) <= 0)
    return at_most(squared_norm(p - q), squared_norm(x - y))


def contraction(x, y, g, h, mu, L, eta):
    assuming(mu <= L and eta * L <= 1)
    assuming((L + mu) * inner(g - h, x - y) >= mu * L * squared_norm(x - y) + squared_norm(g - h))
    moved = squared_norm(x - eta * g - (y - eta * h))
    return at_most(moved, (1 - eta * mu) ** 2 * squared_norm(x - y))


def contraction_from_two(d, g, mu, L, eta):
    assuming(eta * L <= 1)
    assuming(inner(g, d) >= mu * squared_norm(d) and L * inner(g, d) >= squared_norm(g))
    return at_most(squared_norm(d - eta * g), (1 - eta * mu) * squared_norm(d))


def descent(g, L, eta, fx, fy):
    assuming(eta * L <= 1)
    assuming(fy <= fx + inner(g, -eta * g) + L / 2 * squared_norm(eta * g))
    return at_most(fy, fx - eta / 2 * squared_norm(g))


def gradient_domination(d, g, mu, f):
    assuming(f - inner(g, d) + mu / 2 * squared_norm(d) <= 0)
    return at_most(2 * mu * f, squared_norm(g))


def gradient_descent_potential(x, z, g, L, k, fx, fy):
    y = x - g / L
    assuming(fy <= fx + inner(g, y - x) + L / 2 * squared_norm(y - x))
    assuming(fx + inner(g, z - x) <= 0)
    return at_most((k + 1) * fy + L / 2 * squared_norm(y - z), k * fx + L / 2 * squared_norm(x - z))


def bounded_product(x, y, G, c):
    assuming(squared_norm(x) <= G**2 and squared_norm(y) <= c**2)
    return at_most(inner(x, y), G * c)


def normalised_step(x, g):
    assuming(squared_norm(g) > 0)
    return equal(squared_norm(x - (x - g / norm(g))), 1)


def clipping(g, c):
    size = norm(g)
    return at_most(squared_norm(g if size <= c else c / size * g), c**2)


def young_for_four(x, y, z, w, t):
    three = 3 * sum(map(squared_norm, (x, y, z)))
    return at_most(squared_norm(x + y + z + w), (1 + t) * three + (1 + 1 / t) * squared_norm(w))


def in_numpy(x, y):
    return at_most(np.dot(x, y), np.linalg.norm(x) * np.linalg.norm(y))


TRUE = [
    young_for_four,
    in_numpy,
    three_points,
    young,
    cauchy_schwarz,
    cauchy_schwarz_with_roots,
    triangle,
    triangle_of_points,
    reverse_triangle,
    sum_of_three,
    convex_square,
    projected_step,
    projections_do_not_expand,
    contraction,
    contraction_from_two,
    descent,
    gradient_domination,
    gradient_descent_potential,
    bounded_product,
    normalised_step,
    clipping,
]


@pytest.mark.parametrize("function", TRUE)
def test_common_inequalities_need_no_help(function):
    result = prove(stated(function))
    assert result.verdict is Verdict.PROVED, result.notes
    assert "in every dimension" in result.notes[0]


def test_points_may_be_numbers_in_dimension_one():
    sources = {"d": st.integers(1, 3), "x": lambda d: points(d), "y": lambda d: points(d)}
    result = prove(claim("c", given=sources | {"t": positives()})(young))
    assert result.verdict is Verdict.PROVED
    assert "in every dimension" in result.notes[0]


def test_the_vectors_of_a_case_share_a_dimension_that_varies():
    lengths = set()

    @settings(max_examples=30, derandomize=True, database=None, deadline=None)
    @given(vectors(), vectors())
    def note(x, y):
        lengths.add((len(x), len(y)))

    note()
    assert {(1, 1), (2, 2), (3, 3)} <= lengths
    assert all(a == b for a, b in lengths)


def test_numbers_alone_prove_dimension_one_alone():
    result = prove(stated(young, x=points(1), y=points(1)))
    assert result.verdict is Verdict.PROVED
    assert "every dimension" not in result.notes[0]


def equal_norms(x, y):
    assuming(squared_norm(x) == squared_norm(y))
    return at_most(min(squared_norm(x - y), squared_norm(x + y)), 0)


def parallel(x, y):
    return at_least(inner(x, y) ** 2, squared_norm(x) * squared_norm(y))


def obtuse_triple(x, y, z):
    assuming(inner(x, y) < 0 and inner(y, z) < 0)
    return at_least(inner(x, z), 0)


def orthogonal(x, y):
    assuming(inner(x, y) == 0 and squared_norm(x) > 0)
    return at_most(squared_norm(y), 0)


@pytest.mark.parametrize("function", [equal_norms, parallel, obtuse_triple, orthogonal])
def test_what_holds_on_a_line_alone_is_not_proved(function):
    names = function.__code__.co_varnames[: function.__code__.co_argcount]
    assert prove(stated(function, **dict.fromkeys(names, points(1)))).verdict is Verdict.PROVED
    assert prove(stated(function)).verdict is not Verdict.PROVED


def test_dimension_one_does_not_settle_three_forms(monkeypatch):
    def lemma(x, y):
        assuming(inner(x, y) == 0 and squared_norm(x) - squared_norm(y) == 0)
        return at_most(squared_norm(x), 0)

    assert prove(stated(lemma)).verdict is not Verdict.PROVED
    monkeypatch.setattr(rules, "MAX_FORMS", 3)
    products = {pair: z3.Real("".join(pair)) for pair in [("x", "x"), ("x", "y"), ("y", "y")]}
    xx, xy, yy = products.values()
    assert solve(rules.in_dimension_one([xy == 0, xx == yy, xx > 0], products))[0] == z3.unsat


@pytest.mark.parametrize(
    "function",
    [
        lambda x, y: at_most(x[0] * y[0], x @ y),
        lambda x, y: at_most(len(x), 16),
        lambda x, y: at_most(inner(x + Vector([1, 0]), y), 1000),
        lambda x, y: at_most(np.sum(x), 1000),
        lambda x, y: at_most(int(x < y), 1),
    ],
)
def test_coordinates_are_not_proved_for_every_dimension(function):
    assert prove(stated(function, x=points(2), y=points(2))).verdict is Verdict.INCONCLUSIVE
