"""A certificate takes the inequalities of a class on trust, so they are held against real runs."""

import pytest

from lastiterate import Interval, Rational, at_most, claim, inner, minimum
from lastiterate.checking.gram.stage import free_cases
from lastiterate.checking.gram.tracing import FreedCase
from lastiterate.proofs.confirmation import Valuation
from lastiterate.proofs.gram.constants import Preferences
from lastiterate.proofs.gram.objective import Constant
from lastiterate.proofs.gram.programme import programmes_of
from lastiterate.proofs.gram.run import FreeVector, Inner
from lastiterate.symbolic import variable
from lastiterate_strategies import intervals, lipschitz_objectives, points_in, smooth_objectives


def three_steps(f, x, fields=()):
    path = [x]
    for step in (Rational(1, 2), 2, Rational(1, 7)):
        path.append(f.domain.project(path[-1] - step * f.subgradient(path[-1])))
    # A constant that is used takes its hint, which is the real objective's.
    constants = sum(getattr(f, field) for field in fields)
    return at_most(minimum(*map(f.gap, path)), constants + f.squared_distance(x))


@pytest.mark.parametrize(
    ("objectives", "fields"),
    [
        (lipschitz_objectives(Interval()), ("lipschitz",)),
        (smooth_objectives(False), ("smoothness", "strong_convexity")),
        (smooth_objectives(True, intervals()), ("smoothness", "strong_convexity")),
    ],
    ids=["Lipschitz", "smooth", "projected"],
)
def test_every_inequality_holds_on_real_objectives(objectives, fields):
    given = {"f": objectives, "x": lambda f: points_in(f.domain)}
    statement = claim(given=given)(three_steps).variant("steps", "", fields=fields)
    cases = free_cases(statement, "0")
    setting = max((FreedCase(statement, case) for case in cases), key=lambda s: len(s.free))
    slacks = []
    for case in (case for case in cases if getattr(case["f"], fields[0])):
        hints = {Constant("f", field): getattr(case["f"], field) for field in fields}
        for run, _, (goal,), _ in setting.branches():
            if (real := Valuation(case, run.meanings)).satisfies(run.conditions):
                (programme,) = programmes_of(run, goal, Preferences(hints))
                vectors = [FreeVector(run, terms).value_in(real) for terms in run.vectors]
                slacks += [value_of(form, vectors, real) for form in programme.inequalities]
    assert len(slacks) > 500
    assert min(slacks) == 0


def value_of(form, vectors, real):
    def unknown(name):
        if isinstance(name, Inner):
            return inner(vectors[name.left], vectors[name.right])
        return 1 if name is None else real(variable(name))

    return sum(unknown(name) * coefficient for name, coefficient in form.items())
