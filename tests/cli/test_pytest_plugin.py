import pytest

CLAIMS = """
from lastiterate import at_most, claim
from lastiterate_strategies import rationals

@claim(given=rationals(0, 1), draws=20)
def true(x):
    return at_most(x * x, x)

@claim(given=rationals(0, 1), draws=20)
def test_false(x):
    return at_most(2 * x, 1)

@claim("never-applies", given=rationals(0, 1), draws=20)
def vacuous(x):
    return at_most(x, 2, ceiling=1)
"""


@pytest.fixture
def run(pytester):
    pytester.makepyfile(test_mine=CLAIMS)
    return pytester.runpytest_subprocess


def test_claims_are_tests_named_after_them_under_xdist(run):
    result = run("-n", "2", "-v", "--claim-seed", "7")
    result.assert_outcomes(passed=1, failed=2)
    result.stdout.fnmatch_lines(["*PASSED test_mine.py::true*"])
    result.stdout.fnmatch_lines(
        ["*simplest: 2 > 1", "*at x=1", "*find('test-false', 'test_mine.py')*"]
    )
    result.stdout.fnmatch_lines(["never-applies: inconclusive*", "*seed: 7"])


def test_options(run, pytester):
    words = ["--claim-allow-inconclusive", "--claim-effort=2", "--claim-witnesses=found"]
    run(*words).assert_outcomes(passed=1, failed=1, skipped=1)
    assert (pytester.path / "found/test-false.json").is_file()


def test_a_project_with_no_claims_loads_none_of_the_package(pytester):
    pytester.makepyfile(
        """
        import sys

        def test_modules():
            loaded = [name for name in sys.modules if name.startswith(("lastiterate", "gmpy2"))]
            assert loaded == ["lastiterate", "lastiterate.pytest_plugin"]
        """
    )
    pytester.runpytest_subprocess().assert_outcomes(passed=1)


def test_a_verdict_outlives_an_unwritable_witness_and_a_claim_that_exits(run, pytester):
    leaving = "import os\n@claim(at={'x': [1]})\ndef leaves(x): os._exit(0)\n"
    pytester.makepyfile(test_mine=CLAIMS + leaving)
    result = run("--claim-witnesses=test_mine.py/found")
    result.assert_outcomes(passed=1, failed=3)
    result.stdout.fnmatch_lines(["*simplest: 2 > 1", "*cannot write*", "*raised in leaves*"])


def test_a_failed_assertion_on_an_audit_is_explained(pytester):
    pytester.makepyfile(
        """
        from lastiterate import Law, PiecewiseLinear, Problem, check_step, fuzz

        def test_noise():
            run = Problem(PiecewiseLinear([0], [-1, 1]), Law({0: 1}), 0, 1, 2)
            assert fuzz(Law({1: 1}), sigma=1, problem=run)

        def test_step():
            assert check_step(lambda run: run.start)
        """
    )
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(failed=2)
    result.stdout.fnmatch_lines(["assumption-3.mean: refuted", "  E[[]W] at k = 1, x = 0: 1 ≠ 0"])
    result.stdout.fnmatch_lines(["step: refuted", "  step 1: *an update is missing*"])
