"""Reading problem files: TOML with the tables [objective], [noise], [run] and perhaps [method].

docs/problem-files.md has the format.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

from lastiterate.arithmetic import Number, brief, exact, extended, rational, whole
from lastiterate.engines.question import Average
from lastiterate.errors import InputError
from lastiterate.files import MEBIBYTE, read_text
from lastiterate.formats.table import MAX_DIMENSION, Table, within
from lastiterate.model import (
    AdaGrad,
    Adam,
    LabelledStates,
    LabelledTimes,
    Laplace,
    Law,
    Method,
    Momentum,
    Normal,
    Objective,
    PiecewiseLinear,
    PowerLaw,
    Problem,
    Quadratic,
    StudentT,
    Uniform,
)
from lastiterate.model.noise.laws.noise_limits import NoiseLimits
from lastiterate.model.oracles.counterexamples import SILENCE
from lastiterate.model.problem import RULES, Noise
from lastiterate.model.value import literal

MAX_BYTES = MEBIBYTE
MAX_ATOMS = 10_000
MAX_KINKS = 10_000
MAX_LISTED_STEPS = 100_000

_SCALED_LAWS: dict[str, Callable[..., Noise]] = {
    "normal": Normal,
    "uniform": Uniform,
    "laplace": Laplace,
}
_COUNTEREXAMPLES: dict[str, Callable[..., Noise]] = {
    "theorem-3.1": LabelledStates,
    "theorem-3.2": LabelledTimes,
}
_METHODS: dict[str, Callable[..., Method] | None] = {
    "sgd": None,
    "momentum": Momentum,
    "adagrad": AdaGrad,
    "adam": Adam,
}
_METHOD_ALIASES = {"momentum": "beta", "eps": "epsilon"}
_LAST_ONLY = "average: only `lastiterate error` can average; this command judges the last iterate"
_HORIZON_ALIASES = ("n", "t", "steps", "iterations")
_LINEAR_KEYS = ("kinks", "slopes", "subgradient", "domain")
_QUADRATIC_KEYS = ("curvatures", "centre", "axes", "domain")
_FINITE_KEYS = ("values", "probabilities")
_CLASS_KEYS = ("sigma", "variance", "bound", "spacing")
_NOISE_KEYS = (*_FINITE_KEYS, "law", "scale", "df", *_CLASS_KEYS)


def read_problem(path: Path | str, noise: Noise | None = None) -> Problem:
    """Read a problem file. If `noise` is given, the table [noise] is ignored and may be absent."""
    problem, average = read_run(path, noise)
    if average is not None:
        raise InputError(f"{path}: [run] {_LAST_ONLY}")
    return problem


def read_run(path: Path | str, noise: Noise | None = None) -> tuple[Problem, Average | None]:
    """Like `read_problem`, for a file that may ask for an average in place of the last iterate."""
    with _opened(path) as file:
        problem = _noiseless(file)
        if noise is None:
            with _section(file, "noise") as table:
                problem = problem.replace(noise=_noise(table, problem))
        else:
            problem = problem.replace(noise=noise)
        with _section(file, "run") as table:
            average = _average(table, problem.horizon)
    return problem, average


def read_noise_limits(path: Path | str) -> tuple[Problem, NoiseLimits]:
    """Read a file whose [noise] is a class of laws: returns the problem without noise, and that
    class."""
    with _opened(path) as file:
        problem = _noiseless(file)
        if "average" in file.table("run"):
            raise InputError(f"[run] {_LAST_ONLY}")
        with _section(file, "noise") as table:
            return problem, _noise_limits(table)


@contextmanager
def _opened(path: Path | str) -> Iterator[Table]:
    text = read_text(Path(path), MAX_BYTES)
    with within(f"{path}:"):
        file = Table.parse(text)
        file.allow("objective", "noise", "run", "method", kind="table")
        yield file


@contextmanager
def _section(file: Table, name: str) -> Iterator[Table]:
    table = file.table(name)
    with within(f"[{name}]"):
        yield table


def _noiseless(file: Table) -> Problem:
    with _section(file, "objective") as table:
        objective = _objective(table)
    with _section(file, "run") as table:
        if alias := next((key for key in _HORIZON_ALIASES if key in table), None):
            raise InputError(f"unknown key {alias!r}; did you mean 'horizon'?")
        table.allow("start", "stepsize", "horizon", "average")
        horizon = table.number("horizon", partial(whole, least=1))
        start = table.point("start", partial(exact, horizon=horizon))
        problem = Problem(objective, SILENCE, start, _stepsize(table, horizon), horizon)
    if "method" in file:
        with _section(file, "method") as table:
            problem = problem.replace(method=_method(table))
    with _section(file, "objective") as table:
        return problem.replace(subgradient=_rule(table))


def _method(table: Table) -> Method | None:
    """Read [method]. Its keys are the arguments of the method's class, or PyTorch's names for
    them."""
    if (kind := _METHODS[table.name("name", list(_METHODS))]) is None:
        table.allow("name")
        return None
    if "lr" in table:
        raise InputError("lr: the learning rate is `stepsize`, in the table [run]")
    defaults = kind().arguments()
    aliases = {alias: name for alias, name in _METHOD_ALIASES.items() if name in defaults}
    table.allow("name", *defaults, *aliases, *["betas"] * ("beta1" in defaults))
    given: list[tuple[str, Any]] = []
    for key in table.entries:
        if key == "betas":
            if len(betas := table.rationals(key, MAX_KINKS)) != 2:
                raise InputError(f"betas: it must have two numbers, not {len(betas)}")
            given += zip(("beta1", "beta2"), betas, strict=True)
        elif key != "name":
            is_switch = isinstance(defaults[name := aliases.get(key, key)], bool)
            given.append((name, table.entries[key] if is_switch else table.number(key, rational)))
    if len(options := dict(given)) < len(given):
        raise InputError(
            f"{Counter(name for name, _ in given).most_common()[0][0]}: it is given twice"
        )
    return kind(**options)


def _objective(table: Table) -> Objective:
    table.allow(*_LINEAR_KEYS, *_QUADRATIC_KEYS[:-1])
    if any(key in table for key in _QUADRATIC_KEYS[:-1]):
        _only(table, _QUADRATIC_KEYS, "a quadratic")
        return _quadratic(table)
    return _piecewise_linear(table)


def _quadratic(table: Table) -> Quadratic:
    axes: Any = table.points("axes", rational, MAX_DIMENSION) if "axes" in table else None
    return Quadratic(
        table.point("curvatures", rational),
        table.point("centre", rational) if "centre" in table else None,
        axes,
        table.points("domain", extended, MAX_DIMENSION) if "domain" in table else None,
    )


def _piecewise_linear(table: Table) -> PiecewiseLinear:
    domain = table.numbers("domain", extended, MAX_KINKS) if "domain" in table else ["-inf", "inf"]
    kinks = table.rationals("kinks", MAX_KINKS) if "kinks" in table else []
    if len(domain) != 2:
        raise InputError(f"domain: it must have two ends, not {len(domain)}")
    return PiecewiseLinear(kinks, table.rationals("slopes", MAX_KINKS + 1), domain)


def _rule(table: Table) -> str | dict[Fraction, Fraction]:
    """The subgradient rule: a name, or a choice for each listed point."""
    if not table.holds("subgradient", dict):
        return table.name("subgradient", RULES) if "subgradient" in table else "least"
    choices, rule = table.table("subgradient"), {}
    with within("subgradient at"):
        for typed in choices.entries:
            if choices.holds(typed, dict):
                raise InputError(f'{typed}: put a point with decimals in quotes, like "0.5"')
            if (x := rational(typed, "a point")) in rule:
                raise InputError(f"{typed}: it is given twice")
            rule[x] = choices.number(typed, rational)
    return rule


def _stepsize(table: Table, horizon: int) -> Any:
    read = partial(exact, horizon=horizon)
    if table.holds("stepsize", list):
        return table.numbers("stepsize", read, MAX_LISTED_STEPS)
    if not table.holds("stepsize", dict):
        if re.search(
            r"(?<![a-z])[kt](?![a-z])|(?<![a-z(√])n(?![a-z])", typed := table.text("stepsize")
        ):
            raise InputError(
                f'stepsize: {typed!r} is not a number or of the form "0.3/sqrt(n)"; for steps that '
                "fall with k, write a power law such as { scale = 0.3, exponent = 0.5 }"
            )
        return table.number("stepsize", read)
    with within("stepsize:"):
        power_law = table.table("stepsize")
        power_law.allow("scale", "exponent", "offset")
        return PowerLaw(**{key: power_law.number(key, read) for key in power_law.entries})


def _average(table: Table, horizon: int) -> Average | None:
    if "average" not in table:
        return None
    if table.holds("average", list):
        weights = table.rationals("average", MAX_LISTED_STEPS)
        if len(weights) != horizon or min(weights) < 0 or not any(weights):
            raise InputError(
                f"average: {literal(weights[:8])} must be {horizon} weights ≥ 0, not all 0"
            )
        return Average(weights)
    named: dict[str, Callable[[int], int] | None] = {
        "uniform": None,
        "linear": lambda k: k,
        "last-half": lambda k: int(2 * k > horizon),
    }
    return Average(named[table.name("average", named)])


def _noise(table: Table, problem: Problem) -> Noise:
    table.allow(*_NOISE_KEYS)
    if "law" in table or ("values" not in table and ("scale" in table or "df" in table)):
        return _named_law(table, problem)
    if any(key in table for key in _CLASS_KEYS):
        raise InputError(
            f"{next(key for key in _CLASS_KEYS if key in table)}: this describes a class of laws, "
            "for `lastiterate worst-case`; one law needs values and probabilities, or law"
        )
    _only(table, _FINITE_KEYS, "a list of values")
    return finite_law(table, table.points("values", exact, MAX_ATOMS))


def finite_law(table: Table, values: list[Any]) -> Law:
    """The law with these values and the table's `probabilities`."""
    probabilities = table.rationals("probabilities", MAX_ATOMS)
    if len(values) != len(probabilities):
        raise InputError(
            f"probabilities: {len(probabilities)} given, but there are {len(values)} values"
        )
    return Law(zip(values, probabilities, strict=True))


def _named_law(table: Table, problem: Problem) -> Noise:
    name = table.name("law", [*_SCALED_LAWS, "student-t", *_COUNTEREXAMPLES])
    if name in _COUNTEREXAMPLES:
        _only(table, ("law",), name)
        if not isinstance(problem.objective, PiecewiseLinear):
            raise InputError(f"law: {name} needs a piecewise-linear objective")
        return _COUNTEREXAMPLES[name](problem.horizon, problem.fixed_stepsize)
    scale: Number = table.number("scale", exact) if "scale" in table else 1
    if name in _SCALED_LAWS:
        _only(table, ("law", "scale"), name)
        return _SCALED_LAWS[name](scale)
    _only(table, ("law", "scale", "df"), name)
    return StudentT(table.number("df", rational), scale)


def _noise_limits(table: Table) -> NoiseLimits:
    table.allow(*_NOISE_KEYS)
    _only(table, _CLASS_KEYS, "a class of laws")
    if ("sigma" in table) == ("variance" in table):
        raise InputError("sigma: give exactly one of sigma and variance")
    if "variance" in table:
        variance = table.number("variance", rational)
    elif (sigma := table.number("sigma", rational)) < 0:
        raise InputError(f"sigma: {brief(sigma)} is negative")
    else:
        variance = sigma**2
    spacing = table.number("spacing", rational) if "spacing" in table else 1
    limits = NoiseLimits(variance, table.number("bound", rational), spacing)
    if 0 < limits.bound < limits.spacing:
        raise InputError(
            f"bound: {brief(limits.bound)} is below the spacing {brief(limits.spacing)}, which "
            "leaves no noise but 0; give a smaller spacing"
        )
    return limits


def _only(table: Table, keys: tuple[str, ...], form: str) -> None:
    """Refuse any key that belongs to another form of the table."""
    for key in table.entries:
        if key not in keys:
            raise InputError(f"{key}: it does not go with {form}, which takes {', '.join(keys)}")
