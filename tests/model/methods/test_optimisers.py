"""Each method against PyTorch's documented algorithm, written out in floats, on every path."""

import itertools
import math
import pickle
from fractions import Fraction

import numpy as np
import pytest

from lastiterate import (
    AdaGrad,
    Adam,
    Average,
    FiniteSum,
    InputError,
    Law,
    Method,
    Momentum,
    NoiseLimits,
    PiecewiseLinear,
    Problem,
    Quadratic,
    Sampling,
    Stale,
    TimeAverage,
    expectation,
    law_of,
    probability,
    snapshots,
    sqrt,
    worst_case,
    worst_subgradient,
)
from lastiterate.checking.encoding import decode, encode
from lastiterate.engines.expected_error import expected_error
from lastiterate.errors import TooLargeError

RUN = Problem(PiecewiseLinear([0], [-1, 1], [-1, 2]), Law.uniform([-2, 2]), "0.9", "1/2", 5)
PROBLEMS = [
    RUN,
    RUN.replace(objective=Quadratic(3), stepsize=lambda k: 1 / (k + 1)),
    Problem(Quadratic([1, 3]), Law.uniform([(1, -2), (-1, 2)]), [2, 1], "1/4", 4),
]


def sgd(beta, dampening=0, nesterov=False, weight_decay=0):
    def step(t, x, g, lr, kept):
        g = g + weight_decay * x
        if beta:
            kept["b"] = g if t == 1 else beta * kept["b"] + (1 - dampening) * g
            g = g + beta * kept["b"] if nesterov else kept["b"]
        return x - lr * g

    return step


def adagrad(epsilon, lr_decay=0, weight_decay=0, initial_accumulator_value=0):
    def step(t, x, g, lr, kept):
        g = g + weight_decay * x
        kept["s"] = kept.get("s", initial_accumulator_value) + g * g
        return x - lr / (1 + (t - 1) * lr_decay) * g / (np.sqrt(kept["s"]) + epsilon)

    return step


def adam(beta1, beta2, epsilon, weight_decay=0, amsgrad=False, decoupled_weight_decay=False):
    def step(t, x, g, lr, kept):
        x, g = (
            (x - lr * weight_decay * x, g) if decoupled_weight_decay else (x, g + weight_decay * x)
        )
        kept["m"] = beta1 * kept.get("m", 0) + (1 - beta1) * g
        kept["v"] = beta2 * kept.get("v", 0) + (1 - beta2) * g * g
        kept["top"] = np.maximum(kept.get("top", 0), kept["v"])
        root = np.sqrt(kept["top" if amsgrad else "v"] / (1 - beta2**t))
        return x - lr * kept["m"] / (1 - beta1**t) / (root + epsilon)

    return step


def in_floats(problem, step):
    is_flat = isinstance(problem.objective, PiecewiseLinear)
    curvatures = 0 if is_flat else np.array(problem.objective.eigenvalues, float)
    as_array = lambda point: np.array(getattr(point, "coordinates", point), float)  # noqa: E731
    errors = []
    for noises in itertools.product(problem.noise.values, repeat=problem.horizon - 1):
        x, kept = as_array(problem.start), {}
        for t, w in enumerate(noises, 1):
            g = np.sign(x) if is_flat else curvatures * x
            x = step(t, x, g + as_array(w), float(problem.stepsize_at(t)), kept)
            x = np.clip(x, -1, 2) if is_flat else x
        errors.append(np.sum(abs(x) if is_flat else curvatures * x * x / 2))
    return np.mean(errors)


@pytest.mark.parametrize("problem", PROBLEMS, ids=["kink", "quadratic", "plane"])
@pytest.mark.parametrize(
    ("ours", "theirs", "options"),
    [
        (Momentum, sgd, {"beta": 0.5, "dampening": 0.25}),
        (Momentum, sgd, {"beta": 0.9, "nesterov": True, "weight_decay": 0.1}),
        (Momentum, sgd, {"beta": 0, "dampening": 0.5, "weight_decay": 0.1}),
        (AdaGrad, adagrad, {"epsilon": 0.01, "lr_decay": 0.5, "initial_accumulator_value": 2}),
        (Adam, adam, {"beta1": 0.9, "beta2": 0.5, "epsilon": 0.01, "amsgrad": True}),
        (Adam, adam, {"beta1": 0.5, "beta2": 0.999, "epsilon": 1e-8, "weight_decay": 0.1}),
        (
            Adam,
            adam,
            {"beta1": 0, "beta2": 0.9, "epsilon": 1, "weight_decay": 0.1}
            | {"decoupled_weight_decay": True},
        ),
    ],
)
def test_a_method_follows_pytorch(problem, ours, theirs, options):
    run = problem.replace(method=ours(**options))
    assert decode(encode(run.method), "method") == run.method
    run = run.replace(method=pickle.loads(pickle.dumps(run.method)))
    expected = in_floats(problem, theirs(**options))
    for engine in ("auto", "enclosure"):
        assert expectation(run, engine=engine).floats() == pytest.approx([expected] * 2, rel=1e-11)


@pytest.mark.parametrize("iterate", [None, 3, Average(), TimeAverage()])
def test_a_method_that_is_plain_sgd_changes_nothing(iterate):
    plain = Method(lambda step, state: (step.x - step.stepsize * step.gradient, state))
    for problem in PROBLEMS:
        found = expectation(problem.replace(method=plain), iterate=iterate)
        assert found.exact == expectation(problem, iterate=iterate).exact


def test_every_view_of_a_run_uses_its_method():
    run = RUN.replace(method=Momentum(0.5))
    law = Law.uniform(run.path(noises)[-1] for noises in itertools.product([-2, 2], repeat=4))
    assert law_of(run) == law != law_of(RUN)
    assert probability(run, lambda x: x > 0).exact == law.expect(lambda x: int(x > 0))
    assert next(snapshots(run, [5])).error == pytest.approx(float(law.expect(abs)))
    assert expected_error(run).obstacle == "the method is not plain SGD"


@pytest.mark.parametrize(
    "ask",
    [
        worst_subgradient,
        lambda run: worst_case(run, NoiseLimits(1, 2)),
        lambda run: run.step(1, run.start, 2),
    ],
)
def test_what_cannot_run_a_method_refuses_it(ask):
    with pytest.raises(InputError, match="method: Momentum"):
        ask(RUN.replace(method=Momentum()))


def test_an_interval_that_holds_a_kink_decides_nothing():
    def to_the_kink(step, state):
        return sqrt(sqrt(2)) ** 4 - 2, state

    with pytest.raises(TooLargeError, match="leaves a question open"):
        expectation(RUN.replace(method=Method(to_the_kink)), engine="exact")


@pytest.mark.parametrize("delay", [0, 2])
def test_an_oracle_may_read_a_state_that_is_an_interval(delay):
    """The terms are (x − 1)²/2 and (x + 1)², so f has the gradient 3x/2 + 1/2."""
    f, step, errors = FiniteSum([Quadratic(1, 1), Quadratic(2, -1)]), adam(0.9, 0.999, 1e-8), []
    for terms in itertools.product([lambda x: x - 1, lambda x: 2 * x + 2], repeat=5):
        xs, kept = [1.0], {}
        for t, term in enumerate(terms, 1):
            lag = 1.5 * (xs[max(t - 1 - delay, 0)] - xs[-1])
            xs.append(step(t, xs[-1], term(xs[-1]) + lag, 0.3, kept))
        errors.append(0.75 * (xs[-1] + 1 / 3) ** 2)
    noise = Stale(Sampling(f), delay) if delay else Sampling(f)
    found = expectation(Problem(f, noise, 1, 0.3, 6, method=Adam()))
    assert found.floats() == pytest.approx([np.mean(errors)] * 2, rel=1e-12)


def test_a_counter_serves_as_an_index():
    def in_turn(step, turn):
        return step.x + (0.5, -0.25)[turn % 2], turn + 1

    assert law_of(RUN.replace(method=Method(in_turn))) == Law({Fraction(7, 5): 1})


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda step, state: step.x, "not a pair"),
        (lambda step, state: ([step.x, 1], state), "another shape"),
        (lambda step, state: (step.x / math.sqrt(3), state), "rounded"),
        (lambda step, state: (step.x, math.sqrt(3)), "rounded"),
        (lambda step, state: (step.lr, state), "your code raised.*lr"),
    ],
)
def test_a_faulty_method_is_named(function, message):
    with pytest.raises(InputError, match=message):
        expectation(RUN.replace(method=Method(function)))


def test_an_impure_method_gets_no_value():
    velocity = [0]

    def hiding_its_state(step, state):
        velocity[0] = velocity[0] / 2 + step.gradient
        return step.x - step.stepsize * velocity[0], state

    with pytest.raises(InputError, match="not pure"):
        expectation(RUN.replace(method=Method(hiding_its_state)))


def test_the_default_method_stays_out_of_a_repr():
    assert "method" not in repr(RUN)
    assert repr(RUN.replace(method=Adam(0.5))).endswith('method=Adam(beta1="1/2"))')
