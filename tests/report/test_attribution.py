import pytest

from lastiterate import Interval, Law, NoiseLimits, PiecewiseLinear, Problem, Tabulated, worst_case
from lastiterate.report.attribution import attribute
from lastiterate.report.worst_case_page import _outlook

ABSOLUTE = PiecewiseLinear([0], [-1, 1])


def test_a_kick_that_the_run_partly_undoes():
    """From 0, ±3 with two steps left ends at ±1, and then ±1 in the last step adds nothing."""
    laws = [Law({0: 1}), Law.uniform([-3, 3]), Law.uniform([-1, 1])]
    oracle = Tabulated(laws, 1, [([], [1]), ([], [0]), ([1], [0, 2])])
    shares = attribute(Problem(ABSOLUTE, oracle, 0, 1, 4), oracle)
    (use,) = shares.worst_laws(3)
    assert use == (laws[1], (1, 1), (0, 0), 1, pytest.approx(1))
    assert shares.last_steps_causing(0.5) == 3


@pytest.mark.parametrize(
    "changes",
    [
        {"subgradient": "left"},
        {"start": "7/3", "stepsize": "0.1"},
        {"objective": PiecewiseLinear(["1/2"], [-2, 1], domain=Interval(-1, 3)), "start": 3},
    ],
)
def test_the_shares_add_up_to_the_error(changes):
    found = worst_case(
        Problem(ABSOLUTE, Law({0: 1}), 0, 1, 9).replace(**changes), NoiseLimits(4, 8)
    )
    shares = attribute(found.problem, found.oracle)
    assert shares.without_noise + shares.total == pytest.approx(float(found.lower))


@pytest.mark.parametrize(("bound", "words"), [(8, "no breach"), (140, "would break near n =")])
def test_the_horizon_of_a_breach_is_estimated_only_from_steady_growth(bound, words):
    found = worst_case(Problem(ABSOLUTE, Law({0: 1}), 0, 1, 64), NoiseLimits(4, bound))
    (finding,) = _outlook(found)
    assert finding.headline.startswith("Estimate: ")
    assert words in finding.headline


def test_the_groups_of_laws_account_for_the_whole_error():
    found = worst_case(Problem(ABSOLUTE, Law({0: 1}), 0, 1, 24), NoiseLimits(4, bound=60))
    groups = attribute(found.problem, found.oracle).groups(ABSOLUTE.minimisers)
    assert sum(group.added for group in groups) == pytest.approx(float(found.lower))
    assert all(high < 4 * low for low, high in (group.sizes for group in groups))
    # A larger outcome is needed where more steps are left to undo it.
    assert groups[-1].steps[0] < groups[0].steps[0]
