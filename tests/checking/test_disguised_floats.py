"""A conversion to a float can land on a number that looks as if it had been typed."""

import pytest

from lastiterate import at_least, at_most, claim, exact, sqrt
from lastiterate.checking.case import Status
from lastiterate.errors import RoundedError

TINY = exact("1e-40")


@pytest.mark.parametrize("x", [1 - TINY, exact("1/3") + TINY, sqrt(1 + TINY), TINY**10])
@pytest.mark.parametrize("relation", [at_most, at_least])
@pytest.mark.parametrize("factor", [1, 2])
def test_it_decides_nothing(x, relation, factor):
    lemma = claim("rounded", at=[x])(lambda x: relation(factor * float(x), factor * x))
    with pytest.raises(RoundedError, match="looks like a typed number"):
        lemma.check(x=x)


def test_a_conversion_that_loses_nothing_still_decides():
    lemma = claim("kept", at=[0])(lambda x: at_most(float(x) + 1, x))
    assert lemma.check(x=exact("1/4")).status is Status.FAILS
