import math
from fractions import Fraction
from random import Random

import pytest
from hypothesis import strategies as st

from lastiterate import InputError
from lastiterate.arithmetic.floats import ratio_if_typed
from lastiterate.arithmetic.watch import WATCH
from lastiterate.checking.drawing.steering import steer
from lastiterate.checking.drawing.tape import Choice, Tape
from lastiterate.model.inputs.range import StrategyRange
from lastiterate_strategies import rationals


def drawn(strategy, tapes):
    values = []

    def generator():
        for tape in tapes:
            values.append((yield tape))
            assert WATCH.get() is None

    steer(strategy, generator())
    return values


def at_random(strategy, count=100):
    random = Random(0)
    values = drawn(strategy, (Tape((), random) for _ in range(count)))
    return [value for value in values if value is not None]


def test_hypothesis_still_takes_every_kind_of_choice_from_our_tape():
    """If this fails, its interface for backends has changed, and stored choices may not replay."""
    strategy = st.tuples(
        st.integers(3, 9),
        st.lists(st.booleans(), max_size=3),
        st.floats(0, 1),
        st.text("ab", min_size=1, max_size=1),
        st.binary(min_size=1, max_size=1),
    )
    coins = [Choice(0, 1, 0, value) for value in (1, 1, 0, 0)]
    script = [Choice(3, 9, 3, 7), *coins, Choice(0, 2**20, 0, 2**18)]
    script += [Choice(1, 1, 1, 1), Choice(0, 1, 0, 1), Choice(1, 1, 1, 1), Choice(0, 255, 0, 65)]
    tape = Tape(script)
    assert drawn(strategy, [tape]) == [(7, [True], 0.25, "b", b"A")]
    assert [choice[:4] for choice in tape.made] == [choice[:4] for choice in script]
    assert drawn(st.just(5), [Tape(), Tape()]) == [5, 5]


def test_floats_in_maps_and_filters_mean_what_they_say():
    tenths = rationals(0, 1, (10,))
    assert set(at_random(tenths.filter(lambda x: x < 0.1))) == {0}
    scaled = at_random(tenths.map(lambda x: 0.1 * x))
    assert set(scaled) == {Fraction(i, 100) for i in range(11)}


def test_a_rounded_float_in_a_filter_is_an_error():
    with pytest.raises(InputError, match="has been rounded"):
        at_random(rationals(0, 1).filter(lambda x: x < math.sqrt(0.5)))


@pytest.mark.parametrize(
    "bounds",
    [
        {},
        {"min_value": 0.1, "max_value": 0.7},
        {"min_value": -math.pi, "max_value": math.e},
        {"min_value": 0, "max_value": 1, "exclude_min": True, "exclude_max": True},
    ],
)
def test_drawn_floats_could_have_been_typed(bounds):
    values = at_random(st.floats(**bounds), 200)
    assert len(set(values)) > 50
    assert all(ratio_if_typed(value) for value in values)
    assert bounds.get("min_value", -math.inf) <= min(values)
    assert max(values) <= bounds.get("max_value", math.inf)


def test_a_range_is_known_only_of_the_very_strategy_that_declared_it():
    assert str(StrategyRange.of(rationals(0, 1))) == "[0, 1]"
    assert StrategyRange.of(rationals(0, 1).map(abs)) is StrategyRange.of([]) is None
