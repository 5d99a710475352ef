import math

import numpy as np
import pytest
from hypothesis import strategies as st

from lastiterate import (
    AdaGrad,
    Adam,
    InputError,
    Interval,
    MaxAffine,
    Method,
    Momentum,
    PiecewiseLinear,
    Quadratic,
    check_step,
    replay,
)
from lastiterate.fuzzing.step import searching
from lastiterate_strategies import objectives

ABSOLUTE = PiecewiseLinear([0], [-1, 1])


@pytest.fixture(autouse=True)
def _few_runs(request, monkeypatch):
    if not request.node.get_closest_marker("slow"):
        monkeypatch.setattr(searching, "_SHORT_RUNS", 30)
        monkeypatch.setattr(searching, "_LONG_RUNS", 1)


def optimiser(update, kind=np.float64, gradient=None):
    """`update(x, g, stepsize, k, state)` gives the next x, and keeps what it needs in `state`."""

    def code(run):
        x, state = kind(run.start), {"m": kind(0), "v": kind(0), "run": run}
        yield x
        for k in range(1, run.horizon):
            g = kind(gradient(x) if gradient else run.subgradient(x)) + kind(run.noise(k))
            x = update(x, g, kind(run.stepsize(k)), k, state)
            yield (x := kind(np.minimum(np.maximum(x, run.lower), run.upper)))

    return code


def textbook_adam(x, g, lr, k, s, overwrites=False, inside=0, outside=1e-8, lag=0):
    s["m"], s["v"] = 0.9 * s["m"] + 0.1 * g, 0.999 * s["v"] + 0.001 * g * g
    m, v = s["m"] / (1 - 0.9 ** (k + lag)), s["v"] / (1 - 0.999 ** (k + lag))
    s["m"] = m if overwrites else s["m"]
    return x - lr * m / (np.sqrt(v + inside) + outside)


def torch_adam(x, g, lr, k, s):
    s["m"] = s["m"] + (1 - 0.9) * (g - s["m"])
    s["v"] = s["v"] * 0.999 + (1 - 0.999) * g * g
    return x - lr / (1 - 0.9**k) * (s["m"] / (np.sqrt(s["v"]) / math.sqrt(1 - 0.999**k) + 1e-8))


def running_adam(x, g, lr, k, s):
    """Its powers are running products, and all of it is in the type of x."""
    b1, b2 = x.dtype.type(0.9), x.dtype.type(0.999)
    s["p1"], s["p2"] = s.get("p1", 1) * b1, s.get("p2", 1) * b2
    s["m"], s["v"] = b1 * s["m"] + (1 - b1) * g, b2 * s["v"] + (1 - b2) * g**2
    root = np.sqrt(1 - s["p2"])
    return x - lr * root / (1 - s["p1"]) * s["m"] / (np.sqrt(s["v"]) + 1e-8 * root)


def amsgrad_w(x, g, lr, k, s):
    s["m"], s["v"] = 0.9 * s["m"] + 0.1 * g, 0.999 * s["v"] + 0.001 * g * g
    s["top"] = np.maximum(s.get("top", 0), s["v"])
    return x - lr * (s["m"] / (1 - 0.9**k) / (np.sqrt(s["top"] / (1 - 0.999**k)) + 1e-8) + 0.01 * x)


def nesterov(x, g, lr, k, s):
    s["m"] = 0.9 * s["m"] + g
    return x - lr * g - lr * 0.9 * s["m"]


def adagrad(x, g, lr, k, s):
    s["v"] = s["v"] + g * g
    return x - lr * g / (s["v"] ** 0.5 + 1e-10)


def decayed(x, g, lr, k, s, skips=False):
    options = s["run"].method
    if options.beta or not skips:
        g = g + options.weight_decay * x
    s["m"] = options.beta * s["m"] + g
    return x - lr * s["m"]


def lion(x, g, lr, k, s):
    direction = np.sign(0.9 * s["m"] + 0.1 * g)
    s["m"] = 0.99 * s["m"] + 0.01 * g
    return x - lr * direction * (0.5 if k % 10 == 0 else 1) / math.sqrt(k)


def lion_method(step, m):
    direction = np.sign(0.9 * m + 0.1 * step.gradient) * (0.5 if step.k % 10 == 0 else 1)
    return step.x - step.stepsize * direction / np.sqrt(step.k), 0.99 * m + 0.01 * step.gradient


CORRECT = [
    (textbook_adam, Adam()),
    (torch_adam, Adam()),
    (running_adam, Adam()),
    (amsgrad_w, Adam(weight_decay=0.01, amsgrad=True, decoupled_weight_decay=True)),
    (nesterov, Momentum(0.9, nesterov=True)),
    (adagrad, AdaGrad()),
    (decayed, Momentum(0.99, weight_decay=0.5)),
    (lion, Method(lion_method)),
    (lambda x, g, lr, k, s: x - lr * g, None),
]
KINDS = [(np.float64, 2**-48), (np.float32, 2**-20)]


@pytest.mark.parametrize(("kind", "rounding"), KINDS)
@pytest.mark.parametrize(("update", "method"), CORRECT)
def test_correct_code_raises_no_alarm(update, method, kind, rounding):
    audit = check_step(optimiser(update, kind), method=method, rounding=rounding, horizon=100)
    assert audit, audit["step"].notes


@pytest.mark.slow
@pytest.mark.parametrize("dimension", [1, 2])
@pytest.mark.parametrize(("kind", "rounding"), KINDS)
@pytest.mark.parametrize(("update", "method"), CORRECT)
def test_correct_code_raises_no_alarm_in_a_full_search(update, method, kind, rounding, dimension):
    audit = check_step(
        optimiser(update, kind), method=method, rounding=rounding, dimension=dimension
    )
    assert audit, audit["step"].notes
    assert audit["step"].notes[0] == "steps up to k = 999 were judged"


def test_heavy_ball_from_the_last_two_iterates():
    def update(x, g, lr, k, s):
        last, s["last"] = s.get("last", x), x
        return x - lr * g + 0.9 * (x - last)

    on_the_line = objectives(Interval())
    assert check_step(optimiser(update), method=Momentum(0.9), objective=on_the_line, stepsize=0.1)


@pytest.mark.parametrize(
    ("slip", "words"),
    [
        ({"overwrites": True}, "step 2: .* no usual slip"),
        ({"inside": 1e-8, "outside": 0}, "step 1: .* no usual slip"),
        ({"outside": 1e-7}, "step 1: .* no usual slip"),
        ({"lag": 1}, "step 1: .* k = 2 fits"),
    ],
)
def test_a_wrong_adam_is_refuted_and_rounding_is_not_blamed(slip, words):
    wrong = optimiser(lambda *given: textbook_adam(*given, **slip))
    audit = check_step(wrong, method=Adam(0.9, 0.999, 1e-8))
    with pytest.raises(AssertionError, match=words):
        assert audit, audit["step"].notes[0]
    assert "/" not in audit["step"].notes[0]
    assert replay(audit["step"].witness, wrong)
    assert replay(audit["step"].witness, optimiser(torch_adam))["step"].verdict == "passed"


def test_float32_is_named_and_still_shows_a_fault():
    assert (
        "float32" in check_step(optimiser(torch_adam, np.float32), method=Adam())["step"].notes[0]
    )
    wrong = optimiser(lambda *given: textbook_adam(*given, overwrites=True), np.float32)
    audit = check_step(wrong, method=Adam(), rounding=2**-20)
    assert audit.status == 1
    assert "rounding" not in audit["step"].notes[0]


def test_weight_decay_that_is_skipped_without_momentum():
    methods = st.builds(Momentum, st.sampled_from([0.9, 0.5, 0]), weight_decay=st.just(0.01))
    assert check_step(optimiser(decayed), method=methods, horizon=16)
    audit = check_step(optimiser(lambda *given: decayed(*given, skips=True)), method=methods)
    assert "Momentum(beta=0, " in audit["step"].notes[1]


@pytest.mark.parametrize("method", [None, Momentum(0)])
@pytest.mark.parametrize("last_alone", [False, True])
def test_a_fault_that_first_shows_at_step_500(method, last_alone):
    path = optimiser(lambda x, g, lr, k, s: x - lr * g * (1 + 1e-6 * (k == 500)))
    code = (lambda run: list(path(run))[-1]) if last_alone else path
    assert check_step(code, method=method)["step"].notes[0].startswith("step 500: ")
    assert check_step(code, method=method, horizon=500)["step"].notes[0].endswith("499 were judged")


def test_a_late_fault_in_code_that_shows_nothing_but_its_last_iterate():
    def code(run):
        x = run.start
        for k in range(1, run.horizon):
            x -= 0.1 * ((x > 0) - (x < 0) + run.noise(k) * (k != 100))
        return x

    assert (
        check_step(code, objective=ABSOLUTE, stepsize=0.1)["step"].notes[0].startswith("step 100")
    )


def test_a_long_run_on_a_steep_quadratic_does_not_diverge():
    options = {"method": Momentum(0.9, nesterov=True), "objective": Quadratic([1, 300])}
    assert check_step(optimiser(nesterov), **options)["step"].notes[0].endswith("999 were judged")


def test_vectors():
    def by_the_norm(x, g, lr, k, s):
        s["v"] = s["v"] + np.sum(g * g)
        return x - lr * g / (np.sqrt(s["v"]) + 1e-10)

    assert check_step(optimiser(adagrad), method=AdaGrad(), dimension=3, horizon=50)
    assert check_step(optimiser(by_the_norm), method=AdaGrad(), horizon=16)
    audit = check_step(optimiser(by_the_norm), method=AdaGrad(), dimension=3)
    assert "X_2[" in audit["step"].notes[0]
    assert replay(audit["step"].witness, optimiser(by_the_norm))


@pytest.mark.parametrize("method", [None, Adam()])
@pytest.mark.parametrize(
    ("objective", "gradient"),
    [
        (ABSOLUTE, lambda x: 1.0 if x >= 0 else -1.0),
        (Quadratic([1, 3], ["1/3", 1]), lambda x: x * [1, 3] - [1 / 3, 3]),
        (MaxAffine([[1, 1], [-1, -1]], [0, 0]), lambda x: np.sign(x.sum()) * np.ones(2)),
    ],
)
def test_code_that_computes_its_own_gradient(objective, gradient, method):
    update = torch_adam if method else lambda x, g, lr, k, s: x - lr * g
    options = {"objective": objective, "method": method, "horizon": 40}
    assert check_step(optimiser(update, gradient=gradient), **options)
    assert not check_step(optimiser(update, gradient=lambda x: 1.01 * gradient(x)), **options)


def test_a_witness_about_a_method_of_your_own_is_replayed_with_it():
    method, wrong = Method(lion_method), optimiser(adagrad)
    witness = check_step(wrong, method=method)["step"].witness
    assert replay(witness, (wrong, method))
    with pytest.raises(InputError, match="give the pair"):
        replay(witness, wrong)


def test_an_allowance_that_hides_every_step_is_no_pass():
    assert check_step(optimiser(adagrad), method=Adam(), rounding=2**-8).status == 3


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"method": "adam"}, "method: 'adam' is not a Method"),
        ({"method": Method(lambda step, state: step.x)}, "not a pair"),
        ({"method": Method(lambda step, v: (math.sqrt(0.1 * step.gradient**2), v))}, "sqrt"),
        ({"objective": ABSOLUTE, "dimension": 2}, "dimension: 2 is not that of"),
        ({"objective": abs}, "is not an objective"),
        ({"horizon": 1}, "horizon: 1 "),
        ({"horizon": 10**7}, "past the limit"),
    ],
)
def test_bad_input(options, words):
    with pytest.raises(InputError, match=words):
        check_step(optimiser(lambda x, *_: x * 0 + np.sqrt(x * x)), **options)
