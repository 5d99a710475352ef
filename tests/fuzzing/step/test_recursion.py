import math

import numpy as np
import pytest

from fuzzing.oracles import ABSOLUTE
from lastiterate import InputError, replay
from lastiterate.errors import UserCodeError
from lastiterate.fuzzing.step import check_step, searching


@pytest.fixture(autouse=True)
def _fewer_runs(monkeypatch):
    monkeypatch.setattr(searching, "_SHORT_RUNS", 150)
    monkeypatch.setattr(searching, "_LONG_RUNS", 1)


def sgd(project=True, extra=0, lag=0, noise_lag=0, choose=None, kind=float, last_only=False):
    def descend(run):
        path = [kind(run.start)]
        for k in range(1, run.horizon + extra):
            g = (choose or type(run).subgradient)(run, float(path[-1]))
            x = path[-1] - run.stepsize(k + lag) * (g + run.noise(k + noise_lag))
            path.append(kind(np.clip(x, run.lower, run.upper) if project else x))
        return path[-1] if last_only else path

    return descend


def right_slope(run, x):
    return run.slopes[np.searchsorted(run.kinks, x, "right")]


def zero_at_kinks(run, x):
    return 0.0 if x in run.kinks else run.subgradient(x)


@pytest.mark.parametrize("options", [{}, {"last_only": True}, {"choose": right_slope}])
def test_a_right_step_passes_with_any_valid_subgradient(options):
    audit = check_step(sgd(**options))
    assert audit
    assert audit["step"].cases > 100


@pytest.mark.parametrize("last_only", [False, True])
@pytest.mark.parametrize(
    ("slip", "words"),
    [
        ({"project": False}, "step 1: .* the projection is missing"),
        ({"extra": 1}, "n − 1 updates|one update too many"),
        ({"extra": -1}, "n − 1 updates|an update is missing"),
        ({"lag": -1}, "the stepsize of step 0 fits"),
        ({"lag": 1}, "the stepsize of step 2 fits"),
        ({"noise_lag": -1}, "the noise is off by one"),
        ({"choose": zero_at_kinks}, r"the subgradient (0|-\S+ or more|[^-]\S* or less) is outside"),
    ],
)
def test_each_slip_is_caught_named_and_replayed(slip, words, last_only):
    wrong = sgd(**slip, last_only=last_only)
    audit = check_step(wrong)
    assert audit.status == 1
    with pytest.raises(AssertionError, match=words):
        assert audit, audit["step"].notes[0]
    assert replay(audit["step"].witness, wrong)
    assert replay(audit["step"].witness, sgd())["step"].verdict == "passed"


def test_the_first_step_that_differs_is_the_one_reported():
    def late(run):
        return [x + (k >= 4) for k, x in enumerate(sgd()(run))]

    assert "step 4: " in check_step(late)["step"].notes[0]


def test_the_allowance_is_the_stated_one():
    single = sgd(kind=np.float32)
    assert "float32" in check_step(single, objective=ABSOLUTE, stepsize=0.1)["step"].notes[0]
    assert check_step(single, rounding=2**-20)


def test_code_with_its_own_objective_and_schedule():
    def own(run, first=1):
        yield (x := run.start)
        for k in range(1, run.horizon):
            yield (x := x - (np.sign(x) + run.noise(k)) / (k + first))

    options = {"objective": ABSOLUTE, "stepsize": lambda k: 1 / (k + 1)}
    assert check_step(own, **options)
    assert not check_step(lambda run: own(run, first=2), **options)


def test_nan_is_a_difference_and_an_exception_is_not():
    assert check_step(lambda run: [math.nan] * run.horizon).status == 1
    with pytest.raises(UserCodeError, match=r"Run\(.*ZeroDivisionError"):
        check_step(lambda run: 1 / 0)
    with pytest.raises(InputError, match=r"^sgd: it returned None"):
        check_step(lambda run: None)


def test_the_last_iterate_may_come_in_an_array_of_one():
    assert check_step(lambda run: np.array([sgd(last_only=True)(run)]))
    assert not check_step(lambda run: np.array([sgd(lag=1, last_only=True)(run)]))
    assert not check_step(lambda run: sgd()(run)[1:])


def test_a_step_that_depends_on_the_horizon_needs_every_iterate():
    def own(run):
        yield (x := run.start)
        for k in range(1, run.horizon):
            yield (x := x - (np.sign(x) + run.noise(k)) / math.sqrt(run.horizon))

    options = {"objective": ABSOLUTE, "stepsize": "1/sqrt(n)"}
    assert check_step(own, **options)
    with pytest.raises(InputError, match=r"^sgd: it gives X_n alone"):
        check_step(lambda run: list(own(run))[-1], **options)


def test_an_allowance_that_nothing_could_exceed_is_refused():
    with pytest.raises(InputError, match="rounding: 20 "):
        check_step(sgd(project=False), rounding=20)


def test_a_subgradient_just_outside_is_shown_to_be_so():
    wrong = sgd(choose=lambda run, x: 1.000001 if x == 0 else np.sign(x))
    note = check_step(wrong, objective=ABSOLUTE)["step"].notes[0]
    assert "the subgradient 1.000001 is outside [-1, 1]" in note
