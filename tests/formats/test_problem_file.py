import tomllib
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lastiterate import (
    AdaGrad,
    Adam,
    InputError,
    LabelledStates,
    LabelledTimes,
    Laplace,
    Law,
    Momentum,
    Normal,
    PiecewiseLinear,
    Problem,
    StudentT,
    Uniform,
    exact,
)
from lastiterate.errors import TooLargeError
from lastiterate.formats.problem_file import read_noise_limits, read_problem, read_run
from lastiterate.model import PowerLaw, Quadratic
from lastiterate.model.bound import last_iterate_bound
from lastiterate.model.noise.laws.noise_limits import NoiseLimits

EXAMPLES = Path(__file__).parents[2] / "examples" / "problems"
TABLES = {
    "objective": {"domain": "[-1, 1]", "kinks": "[0]", "slopes": '[-1, "1/2"]'},
    "noise": {"values": "[-2, 1]", "probabilities": '["1/3", "2/3"]'},
    "run": {"start": "0.1", "stepsize": '"1/8"', "horizon": "4"},
}
PROBLEM = Problem(
    PiecewiseLinear([0], [-1, "1/2"], [-1, 1]), Law({-2: "1/3", 1: "2/3"}), "1/10", "1/8", 4
)
NO_PIECES = {"kinks": None, "slopes": None}
NO_ATOMS = {"values": None, "probabilities": None}


def text(**changes):
    """The file for PROBLEM, with some keys of some tables set, or with None removed."""
    return "".join(
        f"[{name}]\n"
        + "".join(f"{k} = {v}\n" for k, v in (keys | changes.get(name, {})).items() if v)
        for name, keys in TABLES.items()
    )


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("problems") / "problem.toml"

    def save(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.mark.parametrize(
    "typed",
    [
        text(),
        "\ufeff" + text(),
        text().replace("\n", "\r\n\r\n"),
        text().replace("/", " / "),
        text().replace("-", "−"),
        text().replace(" = ", "\xa0= "),
        text().replace('"1/8"', "“1/8”"),
        text().upper(),
        text(run={"start": "1e-1", "stepsize": "1.25E-1", "horizon": "4.0"}),
        text(run={"stepsize": '"0.25/sqrt(n)"', "horizon": '"4"'}),
        text(noise={"values": "[1, 5, -2, 1]", "probabilities": '[0.5, 0, "1/3", "1/6"]'}),
        text(objective={"subgradient": '" Least"'}),
    ],
)
def test_everyday_spellings_give_the_clean_result(typed, saved):
    assert read_problem(saved(typed)) == PROBLEM


def test_a_decimal_keeps_every_digit(saved):
    start = read_problem(saved(text(run={"start": "0.1000000000000000000001"}))).start
    assert start == Fraction(1, 10) + Fraction(1, 10**22)


@pytest.mark.parametrize(
    ("keys", "noise"),
    [
        ({"law": '"normal"'}, Normal()),
        ({"law": '"Uniform"', "scale": '"sqrt(3)"'}, Uniform("sqrt(3)")),
        ({"law": '"laplace"', "scale": "0.5"}, Laplace("1/2")),
        ({"law": '"Student t"', "df": "2.5", "scale": "2"}, StudentT("5/2", 2)),
        ({"law": '"theorem-3.1"'}, LabelledStates(4, "1/8")),
        ({"law": '"theorem-3.2"'}, LabelledTimes(4, "1/8")),
    ],
)
def test_named_laws(keys, noise, saved):
    assert read_problem(saved(text(noise=NO_ATOMS | keys))).noise == noise


def test_a_choice_for_each_kink_and_end(saved):
    problem = read_problem(saved(text(objective={"subgradient": '{0 = "-1/3", "1.0" = 1}'})))
    assert [problem.subgradient_at(1, x) for x in (-1, 0, 1)] == [-1, Fraction(-1, 3), 1]


def test_a_power_law(saved):
    problem = read_problem(saved(text(run={"stepsize": "{scale = 0.3, exponent = 0.5}"})))
    assert problem.stepsize == PowerLaw("3/10", "1/2")


def test_quadratics_of_a_number_and_of_a_vector(saved):
    parabola = read_problem(saved(text(objective=NO_PIECES | {"curvatures": "2", "centre": "0.5"})))
    assert parabola == PROBLEM.replace(objective=Quadratic(2, "1/2", domain=[-1, 1]))
    keys = {"curvatures": "[1, 3]", "axes": "[[1, 1], [1, -1]]", "domain": "[[-1, 1], [-2, inf]]"}
    vectors = {"noise": {"values": "[[2, 0], [-1, 0]]"}, "run": {"start": "[0.5, 1]"}}
    bowl = read_problem(saved(text(objective=NO_PIECES | keys, **vectors)))
    assert bowl == Problem(
        Quadratic([1, 3], axes=[[1, 1], [1, -1]], domain=[[-1, 1], [-2, "inf"]]),
        Law({(2, 0): "1/3", (-1, 0): "2/3"}),
        ["1/2", 1],
        "1/8",
        4,
    )


def test_a_list_of_steps(saved):
    problem = read_problem(saved(text(run={"stepsize": '[1, 0, "1/sqrt(2)"]'})))
    assert problem.stepsize == (1, 0, exact("1/sqrt(2)"))


@pytest.mark.parametrize(
    ("average", "weights"),
    [
        ('"uniform"', [1, 1, 1, 1]),
        ('"linear"', [1, 2, 3, 4]),
        ('"last-half"', [0, 0, 1, 1]),
        ("[0, 0.5, 0, 2]", [0, 1, 0, 4]),
    ],
)
def test_averages_are_read_only_where_they_are_used(average, weights, saved):
    path = saved(text(run={"average": average}))
    assert read_run(path)[1].shares(4) == [Fraction(w, sum(weights)) for w in weights]
    for read in (read_problem, read_noise_limits):
        with pytest.raises(InputError, match="average: only"):
            read(path)


def test_given_noise_replaces_the_table_or_its_absence(saved):
    for typed in (text(), text(noise=NO_ATOMS).replace("[noise]", "")):
        assert read_problem(saved(typed), Normal()) == PROBLEM.replace(noise=Normal())


@pytest.mark.parametrize("spread", [{"sigma": "1.5"}, {"variance": '"9/4"'}])
def test_a_class_of_laws(spread, saved):
    path = saved(text(noise=NO_ATOMS | spread | {"bound": "4", "spacing": "0.5"}))
    assert read_noise_limits(path)[1] == NoiseLimits("9/4", 4, "1/2")
    with pytest.raises(InputError, match="worst-case"):
        read_problem(path)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"sigma": "-1", "bound": "1"}, "sigma: -1 is negative"),
        ({"sigma": "1", "variance": "1", "bound": "1"}, "exactly one"),
        ({"sigma": "1"}, "bound: it is missing"),
        ({"law": '"normal"'}, "law: it does not go with a class"),
    ],
)
def test_a_bad_class_of_laws(keys, message, saved):
    with pytest.raises(InputError, match=message):
        read_noise_limits(saved(text(noise=NO_ATOMS | keys)))


@pytest.mark.parametrize(
    ("table", "keys", "message"),
    [
        ("objective", {"slopes": "[1, -1]"}, "slopes: 1 is followed by -1"),
        ("objective", {"slopes": "[1, 2]", "domain": "[-inf, 1]"}, "slopes: f has no minimum"),
        ("objective", {"slopes": None}, "slopes: it is missing"),
        ("objective", {"slopes": "1"}, "slopes: 1 is not a list"),
        ("objective", {"kinks": "[[0]]"}, "kinks: [0] is not a number"),
        ("objective", {"kinks": "[nan]"}, "kinks: 'nan' is not a finite number"),
        ("objective", {"domain": "[1, 0]"}, "domain: [1, 0] is empty"),
        ("objective", {"domain": "[1]"}, "domain: it must have two ends"),
        ("objective", {"slops": "[1]"}, "unknown key 'slops'; did you mean 'slopes'?"),
        ("objective", {"subgradient": '"lest"'}, "unknown subgradient 'lest'; did you mean"),
        ("objective", {"subgradient": "{0 = 1}"}, "subgradient: 1 at x = 0 is outside"),
        ("objective", {"subgradient": "{0.0 = 0}"}, "subgradient at 0: put a point with decimals"),
        (
            "objective",
            {"subgradient": '{0 = 0, "0/2" = 0}'},
            "subgradient at 0/2: it is given twice",
        ),
        ("objective", {"curvatures": "1"}, "kinks: it does not go with a quadratic"),
        ("objective", NO_PIECES | {"curvatures": "-1"}, "curvatures: -1 is negative"),
        ("noise", {"values": "[[1, 2], [3, 4]]"}, "noise: Vector([1, 2]) and the domain"),
        ("noise", NO_ATOMS | {"scale": "1"}, "law: it is missing"),
        ("run", {"start": "[0, 0]"}, "start: Vector([0, 0]) and the domain"),
        ("run", {"stepsize": "{scal = 1}"}, "stepsize: unknown key 'scal'; did you mean"),
        ("run", {"stepsize": "{exponent = -0.6}"}, "stepsize: exponent: -3/5 is outside"),
        ("noise", {"probabilities": "[0.5, 0.6]"}, "probabilities: they sum to 11/10"),
        ("noise", {"probabilities": "[-1, 2]"}, "probabilities: -1 is negative"),
        ("noise", {"probabilities": "[1]"}, "probabilities: 1 given, but there are 2 values"),
        ("noise", {"scale": "2"}, "scale: it does not go with a list of values"),
        ("noise", {"law": '"normal"'}, "values: it does not go with normal"),
        ("noise", NO_ATOMS | {"law": '"normal"', "sigma": "2"}, "sigma: it does not go with"),
        ("noise", NO_ATOMS | {"law": '"laplase"'}, "unknown law 'laplase'; did you mean 'laplace'"),
        ("noise", NO_ATOMS | {"law": '"student-t"', "df": "1"}, "df: 1 is not above 1"),
        ("run", {"start": "2"}, "start: 2 is outside the domain [-1, 1]"),
        ("run", {"start": "true"}, "start: true is not a number"),
        ("run", {"start": "2024-01-02"}, "start: 2024-01-02 is not a number"),
        ("run", {"start": '"0,5"'}, "start: '0,5' is not a finite number; write decimals with"),
        ("run", {"stepsize": "0"}, "stepsize: 0 is not positive"),
        ("run", {"stepsize": "inf"}, "stepsize: 'inf' is not a finite number"),
        ("run", {"stepsize": "[1]"}, "stepsize: horizon 4 needs 3 steps, not 1"),
        ("run", {"horizon": "2.5"}, "horizon: 5/2 is not a whole number"),
        ("run", {"average": "[1, 1]"}, "average: [1, 1] must be 4 weights"),
    ],
)
def test_bad_input_names_the_file_the_key_and_the_value(table, keys, message, saved):
    path = saved(text(**{table: keys}))
    with pytest.raises(InputError) as caught:
        read_run(path)
    assert str(caught.value).startswith(f"{path}: [{table}] {message}")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "objective: it is missing"),
        (text().replace("[run]", "[runs]"), "did you mean 'run'"),
        (text(run={"Start": "0"}), "start: it is given twice"),
        (text(run={"stepsize": "1/8"}), "'stepsize = 1/8'; write such a number in quotes"),
        (text().encode("utf-16"), "UTF-8"),
    ],
)
def test_bad_files(content, message, saved):
    with pytest.raises(InputError, match=message):
        read_problem(saved(content))


@pytest.mark.parametrize(
    "content",
    [
        text(run={"stepsize": "1e-999999999"}),
        text(run={"stepsize": "1e" + "9" * 30}),
        text(run={"horizon": "1e18"}),
        text(run={"start": "1" * 5000}),
        text(run={"start": "0x" + "f" * 100_000}),
        text(run={"start": "[" * 5000}),
        text(run={"a." * 100_000 + "a": "1"}),
        text(objective={"kinks": str(list(range(10_001)))}),
        text(noise={"values": str(list(range(10_001)))}),
        text(noise={"probabilities": str([f"1/{10**30 + i}" for i in range(9000)])}),
        text() + "#" * 2**20,
    ],
    ids=lambda content: str(len(content)),
)
def test_input_past_a_limit_is_refused(content, saved):
    with pytest.raises(TooLargeError):
        read_problem(saved(content))


def test_the_examples():
    five_pieces = read_problem(EXAMPLES / "five-pieces.toml")
    # 1/4 ÷ (2·64) + (4 + 1)/64
    assert last_iterate_bound(five_pieces, five_pieces.noise.second_moment) == Fraction(41, 512)
    assert read_problem(EXAMPLES / "normal-noise.toml").stepsize ** 2 == Fraction(1, 1000)
    theorem_3 = read_problem(EXAMPLES / "theorem-3-state-dependent.toml")
    assert theorem_3 == LabelledStates(65536, "1/256").problem
    assert read_run(EXAMPLES / "quadratic.toml")[0].objective.smoothness == 3
    assert read_noise_limits(EXAMPLES / "worst-case.toml")[1] == NoiseLimits(4, 8)


WORDS = "0 1 -1 0.5 1e400 nan inf -inf true 1979-05-27 07:32:00 0x10"
NAMES = "1/3 1/0 sqrt(2) 1/sqrt(n) sqrt(-1) 1/k -inf left normal student-t theorem-3.1 uniform"
KEYS = {
    "objective": "domain kinks slopes subgradient curvatures centre axes",
    "noise": "values probabilities law scale df sigma variance bound spacing",
    "run": "start stepsize horizon average",
}
VALUES = st.recursive(
    st.sampled_from(WORDS.split())
    | (st.sampled_from(NAMES.split()) | st.text("0123456789/.-+e√n*() ", max_size=8)).map(repr),
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda items: f"[{', '.join(items)}]")
        | st.builds("{{{} = {}}}".format, st.sampled_from(["0", "a", "0.5", "scale"]), inner)
    ),
    max_leaves=5,
)
STARTING_POINTS = [
    {},
    {"noise": NO_ATOMS},
    {"objective": NO_PIECES | {"curvatures": "1"}},
    {
        "objective": NO_PIECES | {"curvatures": "[1, 2]"},
        "noise": NO_ATOMS | {"law": '"normal"'},
        "run": {"start": "[0, 0]"},
    },
]
CHANGES = st.sampled_from(list(KEYS)).flatmap(
    lambda table: st.dictionaries(
        st.sampled_from(KEYS[table].split()), st.none() | VALUES, min_size=1, max_size=3
    ).map(lambda keys: {table: keys})
)


def is_value_or_clear_error(path):
    for read in (read_run, read_noise_limits):
        try:
            assert isinstance(read(path)[0], Problem)
        except InputError as error:
            if not str(error).startswith(f"{path}: "):
                return False
    return True


@settings(max_examples=settings().max_examples * 6)
@given(CHANGES, st.sampled_from(STARTING_POINTS))
def test_any_value_under_any_key_gives_a_problem_or_a_clear_error(saved, changes, base):
    tables = {name: base.get(name, {}) | changes.get(name, {}) for name in TABLES}
    tomllib.loads(typed := text(**tables))
    assert is_value_or_clear_error(saved(typed))


@settings(max_examples=settings().max_examples * 4)
@given(st.integers(0, len(text())), st.integers(0, 4), st.binary(max_size=4))
def test_any_damage_gives_a_problem_or_a_clear_error(saved, place, length, inserted):
    clean = text().encode()
    assert is_value_or_clear_error(saved(clean[:place] + inserted + clean[place + length :]))


@pytest.mark.parametrize(
    ("keys", "method"),
    [
        ('name = "SGD"', None),
        ('name = "momentum"\nmomentum = 0.5\nnesterov = true', Momentum("1/2", nesterov=True)),
        ('Name = "Adam"\nbetas = [0.8, "9/10"]\neps = 1e-3', Adam(0.8, 0.9, 0.001)),
        ('name = "AdaGrad"\nweight_decay = 0.1', AdaGrad(weight_decay=0.1)),
    ],
)
def test_a_method(keys, method, saved):
    assert read_problem(saved(f"{text()}[method]\n{keys}")) == PROBLEM.replace(method=method)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('name = "adan"', "did you mean 'adam'"),
        ('name = "sgd"\nmomentum = 0.9', "unknown key 'momentum'"),
        ('name = "adam"\nbetas = [0.9, 0.9]\nbeta1 = 0.5', "beta1: it is given twice"),
        ('name = "adam"\nbeta2 = 1', "beta2: 1 is not below 1"),
        ('name = "adam"\nlr = 0.1', "`stepsize`"),
        ('name = "adam"\namsgrad = "no"', "neither true nor false"),
    ],
)
def test_a_bad_method(keys, message, saved):
    with pytest.raises(InputError, match=rf"\[method\].*{message}"):
        read_problem(saved(f"{text()}[method]\n{keys}"))
