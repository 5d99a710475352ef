"""Generated code against exact numbers, on generated expressions."""

from fractions import Fraction

import numpy as np
from gmpy2 import mpq
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from lastiterate import sqrt
from lastiterate.arithmetic import UndecidedError
from lastiterate.arithmetic.functions import rigorous
from lastiterate.arithmetic.quick import plain
from lastiterate.symbolic import Formulas, Operation, constant, variable
from lastiterate.symbolic.approximation import Approximation, approximations
from lastiterate.symbolic.code import FUNCTIONS, Code, statements
from lastiterate.symbolic.expression import in_order
from lastiterate.symbolic.grids import ValueGrid, find_grids, separation_at
from lastiterate.symbolic.simplification import simplified

ADD, TIMES, CHOOSE = Operation.ADD, Operation.MULTIPLY, Operation.CHOOSE
X, Y = variable("x"), variable("y")
NUMBERS = [-1, 0, 2, Fraction(1, 10), Fraction(-3, 10), Fraction(1, 3), sqrt(2) / 10]
UNARY = [Operation.FLOOR, Operation.RECIPROCAL, Operation.SQRT, Operation.LOG, Operation.EXP]


def larger(parts):
    questions = st.builds(
        Operation.__call__, st.sampled_from([Operation.LESS, Operation.EQUAL]), parts, parts
    )
    return (
        st.builds(Operation.__call__, st.sampled_from([ADD, TIMES]), parts, parts)
        | st.builds(Operation.__call__, st.sampled_from(UNARY), parts)
        | st.builds(CHOOSE, questions, parts, parts)
    )


expressions = st.recursive(
    st.sampled_from([X, Y, X, *map(constant, NUMBERS)]), larger, max_leaves=8
)
tenths = st.integers(-12, 12).map(lambda n: mpq(n, 10))


def exactly(expression, point):
    try:
        value = rigorous(plain(Formulas([expression])(point.get)[0]))
    except (ArithmeticError, ValueError, UndecidedError):
        assume(False)
    assume(abs(value.upper) < 10**30)
    return value


def run(expression, point, error, offsets, grids):
    """Each input is off by its share of the error."""
    known = {}
    find_grids(in_order([expression]), grids, known)
    (found,), doubt = approximations(
        [expression],
        lambda name: Approximation.of_input(Code(name), Code("error")),
        lambda node: separation_at(node, known),
    )
    lines, _, names = statements([found.value, found.radius, doubt])
    inputs = {name: np.float64(point[name] + offsets[name] * error / 2) for name in point}
    namespace = FUNCTIONS | inputs | {"where": np.where, "error": np.float64(error), "nan": np.nan}
    with np.errstate(all="ignore"):
        exec("\n".join(lines), namespace)
    return [eval(name, namespace) for name in names]


@settings(max_examples=400)
@given(
    expressions,
    st.fixed_dictionaries({"x": tenths, "y": tenths}),
    st.sampled_from([1e-15, 1e-9, 1e-3]),
    st.fixed_dictionaries(dict.fromkeys("xy", st.sampled_from([-1.5, 0, 1.5]))),
    st.sampled_from([{}, dict.fromkeys("xy", ValueGrid((mpq(0),), mpq(1, 10)))]),
)
def test_the_exact_value_is_within_the_radius_unless_there_is_doubt(
    expression, point, error, offsets, grids
):
    true = exactly(expression, point)
    value, radius, doubt = run(*simplified([expression]), point, error, offsets, grids)
    assume(not doubt)
    value, radius = Fraction(float(value)), Fraction(float(radius))
    assert value - radius <= true.upper
    assert true.lower <= value + radius


def test_a_grid_settles_a_tie_that_floats_cannot():
    question = CHOOSE(
        Operation.EQUAL(ADD(X, Y), constant(Fraction(3, 10))), constant(1), constant(0)
    )
    given = *simplified([question]), {"x": mpq(1, 10), "y": mpq(2, 10)}, 1e-15, {"x": 0, "y": 0}
    assert run(*given, {})[2]
    assert run(*given, dict.fromkeys("xy", ValueGrid((mpq(0),), mpq(1, 10)))) == [1, 0, False]


def test_a_contraction_shrinks_the_error():
    moved = ADD(X, TIMES(Y, TIMES(constant(-1), X)))
    given = {"x": mpq(0), "y": mpq(3, 4)}, 1e-9, {"x": 0, "y": 0}, {}
    assert run(moved, *given)[1] < 1e-9 / 3
