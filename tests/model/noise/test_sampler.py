import itertools
import math
import random
from collections import Counter
from fractions import Fraction as F

import numpy as np
import pytest
from scipy import stats

from lastiterate import (
    BlackBox,
    Laplace,
    Law,
    Normal,
    PiecewiseLinear,
    Problem,
    Quadratic,
    Query,
    Uniform,
    Vector,
    exact,
    expectation,
    sqrt,
)
from lastiterate.errors import InputError, NotFiniteError, UnfollowedError
from lastiterate.model import Mixture, Sampler, TracedOracle
from lastiterate.model.noise.oracle import consult_any
from lastiterate.model.noise.reading import as_noise
from lastiterate.model.noise.sampler import outcomes

ABSOLUTE = PiecewiseLinear([0], [-1, 1])


def at(g, x=None, k=2):
    g = Vector(g) if isinstance(g, list) else exact(g)
    return Query(k, g if x is None else exact(x), g, exact("1/4"), 16)


def law(function, g=1):
    return consult_any(Sampler(function), at(g))


def shuffled(rng):
    items = [1, 2, 4]
    rng.shuffle(items)
    return items[0] - items[2]


FINITE = {
    "choice": (lambda r: r.choice([-0.3, 0.1], p=[0.25, 0.75]), {"-0.3": "1/4", "0.1": "3/4"}),
    "thirds": (lambda r: r.choice(3, p=[1 / 3] * 3) / 3, dict.fromkeys([0, "1/3", "2/3"], "1/3")),
    "no chance": (lambda r: r.choice([5, 7], p=[0, 1]), {7: 1}),
    "integers": (lambda r: 0.1 * r.integers(-1, 2), dict.fromkeys(["-0.1", 0, "0.1"], "1/3")),
    "endpoint": (lambda r: r.integers(1, endpoint=True), {0: "1/2", 1: "1/2"}),
    "binomial": (lambda r: r.binomial(2, 0.1), {0: "0.81", 1: "0.18", 2: "0.01"}),
    "mean of bits": (lambda r: r.integers(2, size=2).mean(), {0: "1/4", "1/2": "1/2", 1: "1/4"}),
    "compared": (lambda r: 1 if r.random() < 0.3 else -1, {1: "0.3", -1: "0.7"}),
    "mirrored": (lambda r: 1 - 2 * r.random() >= 0.5, {1: "1/4", 0: "3/4"}),
    "twice": (lambda r: ((u := r.random()) > 0.2) + (u > 0.9), {0: "0.2", 1: "0.7", 2: "0.1"}),
    "floored": (lambda r: int(r.uniform(-1.5, 1)), {-1: "1/5", 0: "4/5"}),
    "rounded": (lambda r: round(r.uniform(0, 2)), {0: "1/4", 1: "1/2", 2: "1/4"}),
    "tenths": (lambda r: np.round(r.uniform(0, 0.2), 1), {0: "1/4", "0.1": "1/2", "0.2": "1/4"}),
    "ceiling": (lambda r: np.ceil(-3 * r.random()), dict.fromkeys([-2, -1, 0], "1/3")),
    "complement": (lambda r: r.binomial(1, 0.3) / (1 - 0.7), {0: "0.7", "10/3": "0.3"}),
    "root": (lambda r: r.choice([-math.sqrt(2), 2**0.5]), {"sqrt(2)": "1/2", "-sqrt(2)": "1/2"}),
    "shuffle": (shuffled, dict.fromkeys([-3, -2, -1, 1, 2, 3], "1/6")),
    "names": (lambda r: len(r.choice(["a", "bb"])), {1: "1/2", 2: "1/2"}),
    "rows": (lambda r: r.choice([[1, 2.5], [3, 4]])[1], {"2.5": "1/2", 4: "1/2"}),
    "multinomial": (
        lambda r: r.multinomial(1, [0.2, 0.3, 0.5]) @ [1, 2, 3],
        {1: 0.2, 2: 0.3, 3: 0.5},
    ),
    "weighted, not replaced": (
        lambda r: r.choice(3, 2, replace=False, p=[0.5, 0.25, 0.25])[1],
        dict.fromkeys([0, 1, 2], "1/3"),
    ),
}


@pytest.mark.parametrize("name", FINITE)
def test_finite_laws_worked_by_hand(name):
    function, expected = FINITE[name]
    assert Sampler(function).law == Law(expected)


def private(rng, query):
    gradients = query.subgradient + rng.choice([-3.0, 1.0], p=[0.25, 0.75], size=4)
    return (np.clip(gradients, -1, 1).sum() + rng.normal()) / 4 - query.subgradient


def rounding(rng, query, pitch=0.3):
    return np.floor(query.subgradient / pitch + rng.random()) * pitch - query.subgradient


def dropout(rng, query):
    g = query.subgradient
    return g * (rng.random(g.shape) > 0.7) / (1 - 0.7) - g


def random_k(rng, query):
    g = query.subgradient
    kept, out = rng.choice(len(g), 2, replace=False), np.zeros(len(g))
    out[kept] = g[kept] * len(g) / 2
    return out - g


def random_k_by_permutation(rng, query):
    g = query.subgradient
    out = np.zeros_like(g)
    kept = rng.permutation(g.size)[:2]
    out[kept] = g[kept] * g.size / 2
    return out - g


def random_k_by_mask(rng, query):
    g = query.subgradient
    mask = np.zeros(len(g))
    mask[:2] = 1
    rng.shuffle(mask)
    return g * mask * len(g) / 2 - g


def qsgd(rng, query, levels=4):
    g = query.subgradient
    norm = np.linalg.norm(g)
    scaled = np.abs(g) / norm * levels
    below = np.floor(scaled)
    return norm * np.sign(g) * (below + (rng.random(len(g)) < scaled - below)) / levels - g


def test_private_sgd_against_an_enumeration():
    g, mean, square = F(1, 2), 0, F(1, 16)
    for batch in itertools.product([-3, 1, 1, 1], repeat=4):
        w = sum(max(-1, min(1, g + each)) for each in batch) / F(4) - g
        mean, square = mean + w / 256, square + w * w / 256
    found = law(private, g)
    assert (found.mean, found.second_moment) == (mean, square)


@pytest.mark.parametrize("g", ["1", "0.9", "-0.6", "2.1", "1e-12", "1e12", "-1e-30", "1/7", "0"])
def test_stochastic_rounding(g):
    above = F(g) % F(3, 10)
    assert law(rounding, g) == Law(
        {-above: 1 - above / F(3, 10), F(3, 10) - above: above / F(3, 10)}
    )


EIGHT = ["1/3", -2, "1e-9", 5, "0.7", "-1/7", 0, 3]


@pytest.mark.parametrize("sampler", [random_k, random_k_by_permutation, random_k_by_mask])
def test_random_k_in_eight_dimensions(sampler):
    g = Vector(EIGHT)
    pairs = itertools.combinations(range(8), 2)
    expected = Law.uniform(Vector(4 * g[i] * (i in pair) for i in range(8)) - g for pair in pairs)
    assert law(sampler, EIGHT) == expected


def test_dropout_and_qsgd_are_unbiased():
    g = Vector(EIGHT)
    found = law(dropout, EIGHT)
    assert (found.mean, found.second_moment) == (g * 0, (g @ g) * F(7, 3))
    assert law(qsgd, [1, -2, 3]).mean == Vector([0, 0, 0])


@pytest.mark.parametrize("narrow", [np.float16, np.float32])
def test_a_cast_is_judged_with_its_rounding(narrow):
    error = F(float(narrow(0.1))) - F(1, 10)
    assert law(lambda rng, q: narrow(q.subgradient) - q.subgradient, "0.1") == Law({error: 1})
    assert law(lambda rng, q: q.subgradient - narrow(q.subgradient), "0.1") == Law({-error: 1})
    assert consult_any(lambda q: Law({q.x - narrow(q.x): 1}), at("0.1")) == Law({-error: 1})


def test_linear_draws_give_the_named_laws():
    assert Sampler(lambda rng: rng.normal(0, math.sqrt(2))).law == Normal(sqrt(2))
    assert Sampler(lambda rng: rng.standard_normal() / np.sqrt(2)).law == Normal(sqrt(F(1, 2)))
    assert Sampler(lambda rng: rng.uniform(-np.sqrt(3), np.sqrt(3))).law == Uniform(sqrt(3))
    assert Sampler(lambda rng: rng.choice([-1, 1]) * rng.laplace(scale=0.1)).law == Laplace("0.1")


SIMULATED = [
    *((function, 1) for function in (private, rounding)),
    *((function, ["1/3", -2, 1]) for function in (dropout, random_k, qsgd)),
    (lambda r, q: np.clip(q.x + r.uniform(-2, 2), -1, 1.5), 1),
    (lambda r, q: abs(r.uniform(-1, 3)) % 2 + r.laplace(1, 0.5), 1),
    (lambda r, q: r.normal(0, 3) if r.random() < 0.1 else r.exponential(2) - q.x, 1),
    (lambda r, q: r.gamma(2, 0.5) + r.beta(2, 3) - r.poisson(3) + r.chisquare(2), 1),
    (lambda r, q: r.standard_t(9) * r.integers(3), 1),
    (lambda r, q: r.normal(q.x, [1, 2]) + r.normal(), [1, 2]),
    (lambda r, q: r.permutation([0.5, 2, 3, 5, 8])[:2] * r.binomial([1, 2], 0.4), [1, 2]),
]


@pytest.mark.parametrize(("function", "g"), SIMULATED)
def test_laws_agree_with_a_simulation(function, g):
    """The real function, the law's own sample and its exact moments, within 5 standard errors."""
    found, generator = Mixture.of(law(function, g)), np.random.default_rng(1)
    point = np.array([float(exact(c)) for c in g]) if isinstance(g, list) else float(g)
    query = Query(2, point, point, 0.25, 16)
    real = np.array([function(generator, query) for _ in range(2000)])
    for drawn in (real, found.sample(generator, 20_000)):
        for axis, column in enumerate(drawn.reshape(len(drawn), -1).T):
            for order in (1, 2):
                error = (column**order).mean() - float(found.moment(order, [axis]))
                assert abs(error) <= 5 * (column**order).std() / math.sqrt(len(column)) + 1e-9


@pytest.mark.parametrize("seed", range(20))
def test_generated_programs_against_a_grid_of_uniform_draws(seed):
    """Every threshold is a multiple of 1/12, so the midpoints of that grid give the exact law."""
    source = random.Random(seed)
    a, b, c = (source.choice([-3, -2, -1, 1, 2, 3]) for _ in range(3))
    t = F(source.randint(-6, 6), 2)

    def program(u, v, j):
        level = math.floor(a * u + t) if b * v < t + j else math.ceil(c * v) * (u > F(1, 4))
        return level + (v >= F(2, 3)) * j

    grid = [F(2 * i + 1, 24) for i in range(12)]
    counts = Counter(itertools.starmap(program, itertools.product(grid, grid, range(3))))
    found = Sampler(lambda rng: program(rng.random(), rng.random(), rng.integers(3))).law
    assert found == Law({value: F(count, 432) for value, count in counts.items()})


def swallowing(rng):
    try:
        return math.sin(rng.random())
    except Exception:
        return 0


def endless(rng):
    count = 0
    while rng.random() < 0.5:
        count += 1
    return count


@pytest.mark.parametrize(
    ("function", "why"),
    [
        (lambda rng: max(rng.normal(), -1), "is compared.*test_sampler.py, line"),
        (lambda rng: rng.random() < rng.random(), "only for a single uniform"),
        (lambda rng: rng.normal() * rng.normal(), "multiplied"),
        (lambda rng: rng.lognormal(), "lognormal has no exact law"),
        (lambda rng: rng.choice([-1, 1], 64).mean(), "more than 8,192 outcomes"),
        (lambda rng: rng.integers(2**32), "more than 8,192 outcomes"),
        (lambda rng: rng.normal(0, math.pi), "has been rounded .*test_sampler.py, line"),
        (lambda rng: np.exp(rng.normal()), "raises.*test_sampler.py, line"),
        (swallowing, "turned into a float"),
        (endless, "more than 8,192 outcomes"),
        (lambda rng: isinstance(rng.choice([0.5, 1.5]), float) + 0, "on floats it gives 1"),
    ],
)
def test_what_cannot_be_followed_is_a_black_box_that_says_why(function, why):
    box = as_noise(function)
    assert box == BlackBox(function)
    with pytest.raises(UnfollowedError, match=why):
        raise UnfollowedError(box.obstacle)


def test_a_hidden_state_gets_no_law():
    sign = [1]

    def sticky(rng):
        if rng.random() < 0.02:
            sign[0] = -sign[0]
        return sign[0]

    calls = itertools.count()
    assert isinstance(as_noise(sticky), BlackBox)
    assert isinstance(as_noise(lambda rng: rng.choice([-1, 1]) * next(calls)), BlackBox)
    assert isinstance(as_noise(lambda rng: random.choice([-1, 1])), BlackBox)


@pytest.mark.parametrize("function", [rounding, private, lambda r, q: r.normal(0, 1 + abs(q.x))])
def test_a_sampler_is_traced(function):
    traced, queries = TracedOracle(Sampler(function)), [at(F(j, 37)) for j in range(-20, 20)]
    for query in queries:
        assert traced.ask_any(query)[0] == consult_any(Sampler(function), query)
    assert not traced.obstacle
    assert traced.calls <= 6
    assert not any(guard.why for query in queries for guard in traced.ask_any(query)[1].guards)


def test_the_engines_take_samplers():
    def twin(query):
        above = query.subgradient % F(3, 10)
        return Law({-above: 1 - above / F(3, 10), F(3, 10) - above: above / F(3, 10)})

    run = Problem(ABSOLUTE, rounding, 1, "1/2", 9)
    assert expectation(run).exact == expectation(run.replace(noise=twin)).exact
    assert run.replace(noise=lambda rng: rng.choice([-1, 1])).noise == Law.uniform([-1, 1])


@pytest.mark.parametrize(
    ("noise", "mean"),
    [
        (lambda rng: rng.normal(1, 0.1), 1),
        (stats.expon(scale=0.1), 0.1),
        (lambda rng, query: rng.normal(query.x, 0.1), 0.5),
        (lambda rng, query: rng.normal(query.x, 0.1) ** 2, 0.26),
        (lambda query: stats.uniform(query.x, 0.5), 0.75),
        (lambda query: Normal(query.x / 5), 0),
    ],
)
def test_a_run_with_no_finite_law_is_sampled(noise, mean):
    run = Problem(PiecewiseLinear([], [1], [-3, 1]), noise, 0.5, 1, 2)
    error = expectation(run, paths=2000)
    assert error.lower < 2.5 - mean < error.upper < error.lower + 0.5
    with pytest.raises(InputError, match=r"infinitely many|no exact law"):
        expectation(run, engine="exact")


def test_a_shifted_law_is_not_taken_for_a_centred_one():
    run = Problem(Quadratic(1), lambda rng: rng.normal(3, 0.1), 0, 1, 2)
    assert not expectation(run, paths=500).upper < 4.505


def test_outcomes_of_any_form():
    found = outcomes(
        lambda rng, show: ((w := rng.choice([1, 2.5])), (show(Vector([1, 2])) * w, None))
    )
    assert found == [((w, (Vector([w, 2 * w]), None)), F(1, 2)) for w in (1, F(5, 2))]
    with pytest.raises(NotFiniteError):
        outcomes(lambda rng, show: (0, rng.normal()))


def test_a_law_is_fitted_to_the_dimension():
    corners = Law.uniform(itertools.product([-1, 1], repeat=2))
    run = Problem(Quadratic([1, 1]), lambda rng: rng.choice([-1, 1]), [0, 0], 1, 2)
    assert run.noise == corners
    assert law(lambda rng, query: rng.choice([-1, 1], size=1)) == Law.uniform([-1, 1])
    with pytest.raises(InputError, match="returned 1 numbers, but x has 2"):
        law(lambda rng, query: rng.normal(), [1, 2])


def test_a_sampler_may_evaluate_the_objective():
    def two_point(rng, query):
        u, f = rng.choice([-1, 1], size=2), query.objective.gap
        return (f(query.x + 0.1 * u) - f(query.x - 0.1 * u)) / 0.2 * u - query.subgradient

    found = Problem(Quadratic([1, 3]), two_point, [1, 1], 1, 2).noise_at(1, Vector([1, 1]))
    assert found == Law.uniform([(3, 1), (-3, -1)])
