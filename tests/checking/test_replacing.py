"""A variant with `replace` runs a changed copy of the claim's function, and of its helpers."""

import functools
import json
import re
import runpy
from fractions import Fraction

import pytest

from lastiterate import InputError, Verdict, at_most, audit, claim, find, replay
from lastiterate.checking.proof.proving import prove
from lastiterate_strategies import rationals

SLACK = 0


def square(x):
    return x**2


def bound(x):
    return square(x) + 1 + SLACK


@claim(given=rationals(), draws=20)
def tangent(x):
    """2x ≤ x² + 1."""
    return at_most(2 * x, bound(x))


def sides(variant, x=3):
    (comparison,) = variant(Fraction(x))
    return comparison.lhs, comparison.rhs


def changed(original, replace):
    return original.variant("changed", "", replace=replace)


def test_a_replacement_reaches_through_helpers_and_leaves_the_original_alone():
    assert sides(changed(tangent, {"x ** 2": "x**3"})) == (6, 28)
    assert sides(tangent) == (6, 10)
    assert bound(3) == 10


def test_a_replacement_keeps_its_own_brackets_and_may_use_public_names():
    assert sides(changed(tangent, {"2 * x": "maximum(x, 5)", "x**2": "x - 1"})) == (5, 3)
    assert sides(changed(tangent, {"2 * x": "3 * x", "3": "1 + 1"})) == (6, 10)


def test_a_variant_of_a_variant_keeps_the_earlier_replacements():
    first = changed(tangent, {"2 * x": "4 * x"})
    assert sides(changed(first, {"x**2": "x"})) == (12, 4)
    assert first.variant("again", "").function is first.function


def test_the_copy_reads_the_modules_present_globals(monkeypatch):
    variant = changed(tangent, {"x**2": "x"})
    monkeypatch.setitem(globals(), "SLACK", 5)
    assert sides(variant) == (6, 9)


def test_closures_lambdas_decorators_and_recursion_are_followed():
    def logged(function):
        @functools.wraps(function)
        def wrapper(*arguments):
            return function(*arguments)

        return wrapper

    @logged
    def power(x, n, unit=1):
        return x * power(x, n - 1) if n else unit

    cube = claim("cube", given=rationals())(lambda x: at_most(power(x, 3), 100))
    assert sides(changed(cube, {"unit": "2 * unit"})) == (54, 100)
    assert sides(changed(cube, {"100": "7"})) == (27, 7)


def test_a_planted_error_is_refuted_and_not_proved_after_its_parent_is():
    assert prove(tangent).verdict is Verdict.PROVED
    assert prove(changed(tangent, {"1": "0.99"})).verdict is Verdict.REFUTED
    assert prove(changed(tangent, {"1": "1.01"})).verdict is Verdict.PROVED


def test_a_users_change_to_the_catalogue_is_checked_as_a_users_code():
    variant = changed(find("eq-18"), {"noise.second_moment": "[noise.second_moment, type(x)][0]"})
    assert not variant.is_in_package
    assert "uses `type`" in prove(variant).notes[0]
    assert "range" not in variant.written.__globals__


def test_a_constant_may_still_be_named_replace():
    @claim(given=rationals())
    def drawn(x, replace=True):
        return at_most(x, x + replace)

    assert sides(drawn.variant("without", "", replace=False)) == (3, 3)
    assert sides(drawn.variant("same", "")) == (3, 4)


@pytest.mark.parametrize(
    ("replace", "message"),
    [
        ({"1 + SLACK": "0"}, "'1 + SLACK' is not an expression in tangent, bound, square"),
        ({"x": "0"}, "'x' occurs 4 times (test_replacing.py, line"),
        ({"2 * x": "2*x"}, "'2 * x' is replaced by itself"),
        ({"2 * x": "2 *"}, "'2 *' is not a Python expression"),
        ({"2 * x": "2 * y"}, "tangent cannot see the name 'y'"),
        ({"2 * x": "await x"}, "tangent no longer compiles"),
        ({"2 * x": 0}, "must map text to text"),
        (("2 * x", "x"), "must map text to text"),
    ],
)
def test_a_mistake_is_reported_where_the_variant_is_made(replace, message):
    with pytest.raises(InputError, match=re.escape(message)):
        changed(tangent, replace)


def test_a_claim_with_no_source_is_refused():
    with pytest.raises(InputError, match="source cannot be read"):
        changed(claim("typed", given=rationals())(eval("lambda x: at_most(x, 1)")), {"1": "2"})


FILE = """
from lastiterate import at_most, claim
from lastiterate_strategies import rationals

@claim(given=rationals(), draws=20)
def tangent(x):
    return at_most(2 * x, bound(x))

def bound(x):
    return x**2 + 1
"""
PLANTED = 'tangent.mutant("low", "With 0.5 for 1.", replace={"1": "0.5"})\n'


def test_a_helper_must_be_defined_before_the_variant(tmp_path):
    (file := tmp_path / "early.py").write_text(FILE.replace("def bound", PLANTED + "def bound"))
    with pytest.raises(InputError, match="tangent uses 'bound', which is not defined yet"):
        runpy.run_path(str(file))


def test_a_files_planted_error_runs_in_workers_and_replays(tmp_path, capsys):
    (file := tmp_path / "lemma.py").write_text(FILE + PLANTED)
    (result,) = audit(file, mutants=True, jobs=2, effort=2)
    witness = json.loads(json.dumps(result.witness))
    assert replay(witness, file)["tangent/low"].verdict is Verdict.REFUTED
    exec(witness["snippet"], {})
    assert capsys.readouterr().out.startswith("fails: ")
