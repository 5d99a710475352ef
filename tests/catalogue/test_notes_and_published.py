"""Instances that were computed apart from this package, put through the claims themselves."""

import ast
import math
from fractions import Fraction as F
from pathlib import Path

import pytest

import lastiterate
from lastiterate import (
    Clipped,
    FiniteSum,
    Law,
    Momentum,
    OneBit,
    PiecewiseLinear,
    PiecewiseQuadratic,
    PowerLaw,
    Problem,
    Quadratic,
    Sampling,
    Verdict,
    audit,
    exact,
    expectation,
    find,
    gradient_moments,
)
from lastiterate.arithmetic.functions import rigorous
from lastiterate.catalogue import catalogue
from lastiterate.catalogue.published import kingman, spitzer, zamani_glineur
from lastiterate.checking.case import Status

COIN, QUIET = Law.uniform([-1, 1]), Law({0: 1})
ABSOLUTE = PiecewiseLinear([0], [-1, 1])
HALF, ONE = F(1, 2), F(1)
QUEUE = Law({-1: "1/4", 1: "3/4"})


def problem_a(horizon, stepsize=1):
    return Problem(PiecewiseLinear([0], [-HALF, HALF], [-1, 1]), OneBit(1), 1, stepsize, horizon)


def problem_q(horizon, stepsize=1, domain=(-1, 1)):
    return Problem(Quadratic(1, domain=domain), COIN, 1, stepsize, horizon)


def sides(id, *inputs):
    (comparison,) = find(id)(*inputs)
    return rigorous(comparison.lhs).exact, rigorous(comparison.rhs).exact


@pytest.mark.parametrize(
    ("id", "inputs", "expected"),
    [
        ("orabona", [problem_a(4, HALF)], ("31/128", "23/24")),
        ("linear-decay", [problem_a(4), ONE, ONE], ("263/1024", "1/2")),
        ("lacoste-julien", [problem_q(4), ONE], ("133/900", "4/5")),
        ("rakhlin", [problem_q(5), ONE], ("1/4", "8/5")),
        ("bottou", [problem_q(4, HALF, None)], ("11/64", "9/32")),
        ("kingman", [QUEUE, ONE, 11], ("250979/1048576", "3/8")),
        ("spitzer", [QUEUE, ONE, 10], ("250979/524288", "250979/524288")),
        ("adam-lemma", [F(1, 4), [F(1, 4)]], ("1/4", "1/8")),
        ("clipping", [FiniteSum(Quadratic(1, a) for a in (-3, -3, 9)), ONE], ("1/3", "0")),
        # The gaps are f + 1/4.
        (
            "sign-sgd",
            [F(1, 4), Law({"15/4": "1/4", "-5/4": "3/4"}), HALF, 5],
            (F(41, 256) + F(1, 4), "1/4"),
        ),
    ],
)
def test_exact_instances(id, inputs, expected):
    assert sides(f"published.{id}", *inputs) == tuple(map(exact, expected))


def test_shamir_and_zhang_on_problem_a():
    (comparison,) = find("published.shamir-zhang")(problem_a(3), ONE)
    assert comparison.lhs.exact == exact("1/8 + 9*sqrt(2)/64")
    assert float(comparison.rhs) == pytest.approx(5 * (2 + math.log(3)) / math.sqrt(3))
    assert comparison.cannot_fail()


def test_the_second_moments_of_both_problems():
    assert [gradient_moments(run).second_moment for run in (problem_a(2), problem_q(2))] == [1, 2]


@pytest.mark.parametrize("horizon", [2, 5, 40])
def test_the_two_equalities(horizon):
    h = F(1, 3 * horizon)
    walk = Problem(ABSOLUTE, QUIET, 1, 1, horizon)
    reached = 1 - (horizon - 1) * h
    assert sides("published.zamani-glineur.short-step", walk, ONE, ONE, h) == (reached, reached)
    assert sides("published.bottou", problem_q(horizon, 1, None)) == (HALF, HALF)


@pytest.mark.slow
def test_the_search_finds_both_equalities():
    results = audit("published.zamani-glineur.short-step", "published.bottou").results
    assert [result.tightness for result in results] == [1, 1]


def test_s_is_enclosed_once_it_is_long():
    s = F(1)
    for _ in range(12):
        s += 1 / s
    enclosed = zamani_glineur.growth(12)
    assert zamani_glineur.growth(2) == F(25, 4)
    assert enclosed.lower < s**2 < enclosed.upper < enclosed.lower + F(1, 10**30)


def test_clipped_sgd_rests_away_from_the_optimum():
    f, x = FiniteSum(Quadratic(1, a) for a in (-3, -3, 9)), F(-5, 2)
    noise = Problem(f, Clipped(Sampling(f), 1), x, 1, 2).noise_at(1, x)
    assert (f.centre, f.subgradient(x) + noise.mean) == (1, 0)


def test_the_walk_of_period_two():
    errors = [sides("published.long-run-average", HALF, ONE, t)[0] for t in range(2, 8)]
    assert errors == [F(text) for text in ("1/2", "1/4", "9/16", "5/16", "151/256", "87/256")]


def test_spitzer_checks_each_engine_on_a_long_run():
    n = 300
    total = sum(
        F(sum(math.comb(k, j) * 3 ** (k - j) * (2 * j - k) for j in range(k // 2 + 1, k + 1)), k)
        / 4**k
        for k in range(1, n + 1)
    )
    run = kingman.walk(QUEUE, 1, n + 1)
    assert expectation(run, spitzer.POSITION, engine="exact").exact == total
    for engine, paths, width in (("enclosure", None, 1e-9), ("sample", 2**20, 0.05)):
        position = expectation(run, spitzer.POSITION, engine=engine, paths=paths)
        assert position.lower <= total <= position.upper < position.lower + F(width)


def test_the_floor_lies_under_its_bound():
    run = Problem(Quadratic(2), COIN, 1, "1/8", 10**9)
    floor = expectation(run, run.objective.squared_distance)
    assert floor.lower <= F(1, 8) / (2 * (2 - F(1, 4))) <= floor.upper < F(1, 8) / 2


def test_no_constant_rescues_the_dropped_term():
    assert sides("notes.non-convex-rate.as-written", ONE, F(0), ONE, ONE) == (2, 0)
    lhs, rhs = sides("notes.non-convex-rate.as-written", ONE, F(1, 10**6), ONE, ONE)
    assert lhs > 1000 * rhs > 0


def test_both_constants_of_the_decaying_step_are_nearly_attained():
    check = find("notes.decaying-step").check
    assert (
        check(setting=Problem(Quadratic(1), COIN, 0, 1, 2000), mu=ONE, smooth=ONE).tightness > 0.99
    )
    quiet = Problem(Quadratic([1, 8]), Law({(0, 0): 1}), [1, 0], 1, 256)
    assert check(setting=quiet, mu=ONE, smooth=F(8)).tightness > 0.98


@pytest.mark.parametrize("id", ["notes.decaying-step.induction", "notes.non-convex-rate.corrected"])
def test_the_algebra_is_proved(id):
    assert audit(id, prove=True)[id].verdict is Verdict.PROVED


UNEVEN = FiniteSum([Quadratic(1), Quadratic(3, 1)])
WITH_MOMENTUM = problem_q(6, HALF, None).replace(method=Momentum("0.9"))
WELLS = PiecewiseQuadratic([-1, 1], [1, -1, 1], [2, 0, -2])


@pytest.mark.parametrize(
    ("id", "inputs", "reason"),
    [
        ("published.bottou", {"problem": problem_q(3)}, "no projection"),
        ("published.bottou", {"problem": problem_q(3, 2, None)}, "η ≤ 1/L"),
        ("published.bottou", {"problem": problem_q(3, PowerLaw(), None)}, "constant"),
        ("published.bottou", {"problem": Problem(WELLS, COIN, 0, 1, 3)}, "strongly convex"),
        ("published.orabona", {"problem": Problem(WELLS, COIN, 0, 1, 3)}, "convex"),
        ("published.orabona", {"problem": problem_q(3, 1, None)}, "G²"),
        ("published.orabona", {"problem": Problem(ABSOLUTE, QUEUE, 0, 1, 3)}, "subgradient"),
        ("published.linear-decay", {"setting": problem_a(4), "radius": HALF, "bound": ONE}, "R"),
        ("published.linear-decay", {"setting": problem_a(4), "radius": ONE, "bound": HALF}, "G"),
        ("published.rakhlin", {"setting": problem_q(5), "mu": F(2)}, "μ"),
        ("notes.noise-floor", {"problem": problem_q(3, 1, None)}, "η ≤ 1/(2L)"),
        ("notes.noise-floor", {"problem": WITH_MOMENTUM}, "plain SGD"),
        ("published.bottou", {"problem": WITH_MOMENTUM}, "plain SGD"),
        ("published.orabona", {"problem": WITH_MOMENTUM}, "plain SGD"),
        ("theorem-2", {"problem": WITH_MOMENTUM}, "plain SGD"),
    ],
)
def test_a_case_outside_the_hypotheses_is_not_judged(id, inputs, reason):
    case = find(id).check(**inputs)
    assert case.status is Status.UNMET
    assert reason in case.reason


@pytest.mark.parametrize(
    ("id", "inputs"),
    [
        ("notes.robbins-monro.constant-step.corrected", {"stepsize": HALF, "t": 3}),
        ("notes.a1.uniform", {"f": UNEVEN, "chances": None, "start": 0, "stepsize": 1}),
        (
            "notes.a1.reweighted",
            {"f": UNEVEN, "chances": (F(1, 3), F(2, 3)), "start": 0, "stepsize": 1},
        ),
    ],
)
def test_no_input_can_swap_the_step_or_the_oracle_that_a_claim_is_about(id, inputs):
    assert set(find(id).given) == set(inputs)
    assert find(id).check(**inputs).status is Status.HOLDS


HUBER = Problem(PiecewiseQuadratic([-1, 1], [0, 1, 0], [-1, 0, 1]), COIN, 9, 1, 3)
FLAT = Problem(PiecewiseLinear([], [0]), COIN, 0, 1, 3)


@pytest.mark.parametrize(
    ("id", "inputs"),
    [
        ("notes.convex-rate", {"setting": FLAT, "radius": 1, "bound": 1}),
        ("notes.non-convex", {"setting": HUBER, "smooth": 1, "gap": 9}),
        ("notes.mini-batch.non-convex", {"setting": HUBER, "smooth": 1, "gap": 9, "size": 2}),
    ],
)
def test_a_bound_that_no_run_could_break_is_no_pass(id, inputs):
    assert find(id).check(**inputs).status is Status.VACUOUS


def test_every_true_claim_has_a_planted_variant():
    ours = [claim for claim in catalogue() if claim.id.startswith(("notes.", "published."))]
    assert ours
    assert [claim.id for claim in ours if claim.expected == "passed" and not claim.mutants] == []


def test_only_the_public_api_is_used():
    root = Path(lastiterate.__file__).parent / "catalogue"
    files = [root / "assumptions.py", *root.glob("notes/*.py"), *root.glob("published/*.py")]
    nodes = [node for file in files for node in ast.walk(ast.parse(file.read_text("utf-8")))]
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    inside = {
        name for name in modules if name.startswith("lastiterate") and "catalogue" not in name
    }
    assert inside == {"lastiterate", "lastiterate_strategies"}
