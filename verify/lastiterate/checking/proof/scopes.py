"""Decides what each input of a claim stands for in a proof.

A number is known to be whole, or to lie in a range, only if its strategy can give no other. The
kind of any other input is taken from its drawn values, and the note of the proof says which kind it
holds for.
"""

from __future__ import annotations

import dis
from collections.abc import Callable, Sequence
from dataclasses import replace
from enum import Enum, auto
from functools import partial
from numbers import Number as AnyNumber
from types import FunctionType
from typing import Any, NamedTuple

from lastiterate.arithmetic import Rational, Surd, Whole
from lastiterate.arithmetic.number import is_infinite
from lastiterate.arithmetic.watch import Watch
from lastiterate.checking.claim import Claim
from lastiterate.checking.proof.strategy_reading import Numbers, list_of, listed, numbers_of, union
from lastiterate.model import (
    Descent,
    Excursion,
    Interval,
    LabelledStates,
    LabelledTimes,
    Labels,
    Law,
    PiecewiseLinear,
    Problem,
    Vector,
)
from lastiterate.model.fingerprint import function_that_uses_type, numbers_held_by, users_code
from lastiterate.model.inputs.range import StrategyRange
from lastiterate.proofs.branch import Branch, formula
from lastiterate.proofs.confirmation import Meaning
from lastiterate.proofs.purity import outside_input
from lastiterate.proofs.stand_ins.descent import any_descent, any_excursion
from lastiterate.proofs.stand_ins.interval import any_interval, any_point
from lastiterate.proofs.stand_ins.labels import any_labels
from lastiterate.proofs.stand_ins.law import AnyLaw, MappedLaw
from lastiterate.proofs.stand_ins.objective import AnyScalarObjective
from lastiterate.proofs.stand_ins.problem import AnyProblem, any_problem
from lastiterate.proofs.stand_ins.sequence import MAX_TERMS, AnySequence, short_list
from lastiterate.proofs.theorem import Quantifier, Unprovable
from lastiterate.proofs.traced import StandInMaker, applied
from lastiterate.proofs.vectors.noise import AnyGradientNoise
from lastiterate.proofs.vectors.objective import AnyVectorObjective
from lastiterate.proofs.vectors.quantifiers import in_every_dimension
from lastiterate.proofs.vectors.space import Space, any_vector
from lastiterate.symbolic import StandIn

SHORT_LISTS = f" to {MAX_TERMS} terms"
_NUMBERS = {Whole, Rational, Surd}
_WHOLE_OPERATORS = {"+", "-", "*", "//", "%"}
_REALS = Numbers(StrategyRange(Interval()))
_OBJECTS: dict[type, tuple[Callable[[str, Meaning], Any], str]] = {
    Interval: (any_interval, "closed interval"),
    Law: (AnyLaw, "law on ℝ with a finite variance"),
    Descent: (any_descent, "m, D and η"),
    Excursion: (any_excursion, "m, D, η, L, σ and law"),
    PiecewiseLinear: (AnyScalarObjective, "convex Lipschitz f on ℝ"),
    **{
        kind: (partial(any_labels, kind), "n and η")
        for kind in (Labels, LabelledStates, LabelledTimes)
    },
}


class Restriction(Enum):
    """How much of what its strategies guarantee a proof takes as hypotheses. The least is tried
    first, since `st.integers(1, 50)` more often limits a search than a theorem."""

    SIGNS = auto()
    RANGES = auto()
    FILTERS = auto()


def numbers_drawn(claim: Claim, name: str) -> Numbers | None:
    """What is known of the values of a numeric input, from its strategy and its listed points. None
    if they may be anything."""
    drawn, points = numbers_of(claim.given.get(name)), claim.at.get(name, ())
    if callable(points):
        return None
    if name not in claim.given:
        return listed(points)
    if not points or (drawn and all(is_a_value_of(drawn, x) for x in points)):
        return drawn
    return union([drawn, listed(points)])


def is_among(numbers: Numbers, x: Any) -> bool:
    """Whether x is one of the `numbers`. For a stand-in, each test is a fork."""
    is_of_its_type = isinstance(x, Whole | int) if numbers.is_whole else isinstance(x, AnyNumber)
    is_inside = is_of_its_type and not is_infinite(x) and x in numbers.range
    return is_inside and all(test(x) for test in numbers.filters)


def is_a_value_of(numbers: Numbers, x: Any) -> bool:
    """Like `is_among`, for a concrete number. If a filter raises on it, the answer is False."""
    try:
        with Watch():
            return is_among(numbers, x)
    except Exception:
        return False


def quantifier(
    claim: Claim, name: str, values: Sequence[Any], restriction: Restriction, are_lists_short: bool
) -> Quantifier:
    """The quantifier over all that the input's strategy may give, of which `values` are
    examples."""

    def real(case: Any) -> Any:
        return case.inputs[name]

    kinds = set(map(type, values))
    if name in claim.fixed:
        return Quantifier(lambda _: values[0], lambda _: True, f"the one {name}", True)
    if kinds <= _NUMBERS:
        return _number(name, real, _restricted(numbers_drawn(claim, name), restriction, values))
    if kinds in ({list}, {tuple}):
        elements, least = (name not in claim.at and list_of(claim.given[name])) or (None, 0)
        if elements is None:
            # The list may be empty. A proof for short lists is no verdict, so it may assume more.
            least = min(map(len, values)) if are_lists_short else 0
        terms = _terms(name, [x for row in values for x in row], elements, restriction)
        return _list(name, real, terms, least, are_lists_short)
    if kinds == {Problem}:
        return _problem(name, real, values)
    if found := in_every_dimension(name, real, values):
        return found
    if len(kinds) == 1 and (kind := kinds.pop()) in _OBJECTS:
        make, scope = _OBJECTS[kind]
        return Quantifier(
            lambda _: make(name, real),
            lambda value: _is_a(kind, value) and _is_scalar(value),
            f"every {scope}",
        )
    odd = next((value for value in values if type(value) not in _NUMBERS), values[0])
    raise Unprovable(f"{name} may be a {type(odd).__name__}, and a proof has no stand-in for one")


def _restricted(
    numbers: Numbers | None, restriction: Restriction, values: Sequence[Any], is_term: bool = False
) -> Numbers:
    """The numbers that a proof ranges over, under this restriction. If a drawn value contradicts
    what was read from the strategy, they are all the reals."""
    if numbers is None:
        return _REALS
    if restriction is not Restriction.FILTERS or not all(
        _is_exact(f, numbers) for f in numbers.filters
    ):
        numbers = replace(numbers, filters=())
    if not all(is_a_value_of(numbers, x) for x in values):
        return _REALS
    if restriction is not Restriction.SIGNS or (numbers.is_declared and not is_term):
        return numbers
    if (lower := numbers.range.interval.lower) < 0:
        return replace(numbers, range=StrategyRange(Interval(), numbers.range.excludes_zero))
    if numbers.is_whole:
        return replace(numbers, range=StrategyRange(Interval(lower), numbers.range.excludes_zero))
    return replace(numbers, range=StrategyRange(Interval(0), 0 not in numbers.range))


def _is_exact(test: Callable[[Any], object], numbers: Numbers) -> bool:
    """Whether a filter does to the strategy's own values what it does to a stand-in.

    A filter gets Python's plain ints and floats, whose arithmetic may round where a stand-in's does
    not. So it may compare floats and do whole-number arithmetic on ints, and nothing more.
    """
    if function_that_uses_type(test) or outside_input(test):
        return False
    if test is bool or numbers.is_declared or (numbers.is_exact and not numbers.is_whole):
        return True
    if not isinstance(test, FunctionType) or not set(test.__code__.co_names) <= {"abs"}:
        return False
    used = {step.argrepr for step in dis.get_instructions(test) if step.opname == "BINARY_OP"}
    holds_floats = any(isinstance(number, float) for number in numbers_held_by(test))
    is_exact = (used <= _WHOLE_OPERATORS and not holds_floats) if numbers.is_whole else not used
    return is_exact and len(list(users_code(test))) == 1


def _described(numbers: Numbers, name: str) -> str:
    interval, excludes_zero = numbers.range.interval, numbers.range.excludes_zero
    if is_infinite(interval.upper) and excludes_zero and interval.lower == 0:
        where = " > 0"
    elif is_infinite(interval.upper) and not is_infinite(interval.lower):
        where = f" ≥ {interval.lower}" + ", except 0" * excludes_zero
    else:
        where = f" in {interval}" * bool(interval.ends) + ", except 0" * excludes_zero
    kind = "whole" if numbers.is_whole else "real"
    return f"{kind} {name}{where}{' that passes its filter' * bool(numbers.filters)}"


def _number(name: str, real: Meaning, numbers: Numbers) -> Quantifier:
    def covers(x: Any) -> bool:
        if isinstance(x, StandIn):
            return bool(applied(is_among, numbers, x))
        return is_a_value_of(numbers, x)

    return Quantifier(
        lambda _: Branch.current().number(name, real, numbers.is_whole),
        covers,
        f"every {_described(numbers, name)}",
        is_whole=numbers.is_whole,
        is_well_ordered=numbers.is_whole and not is_infinite(numbers.range.interval.lower),
    )


class _Terms(NamedTuple):
    """What the terms of a list stand for."""

    make: StandInMaker
    covers: Callable[[Any], bool]
    description: str


def _terms(name: str, drawn: Sequence[Any], strategy: object, restriction: Restriction) -> _Terms:
    """The terms of a list, from those that were `drawn` and the `strategy` that drew them."""
    if drawn and all(type(x) is Vector for x in drawn):
        return _Terms(any_vector, lambda x: isinstance(x, Vector), "vectors")
    if odd := [x for x in drawn if type(x) not in _NUMBERS]:
        raise Unprovable(
            f"{name} holds a {type(odd[0]).__name__}, and a proof needs a list of numbers alone or "
            "of vectors alone"
        )
    numbers = replace(
        _restricted(numbers_of(strategy), restriction, drawn, is_term=True), filters=()
    )

    def number(name: str, real: Meaning) -> Any:
        x = any_point(numbers.range.interval, name, real, numbers.is_whole)
        if numbers.range.excludes_zero:
            Branch.current().know(formula(x) != 0)
        return x

    return _Terms(number, partial(is_among, numbers), _described(numbers, "numbers"))


def _list(name: str, real: Meaning, terms: _Terms, least: int, is_short: bool) -> Quantifier:
    are_vectors = terms.make is any_vector

    def covers(row: Any) -> bool:
        if isinstance(row, AnySequence):
            return row.scope == (terms.description, least)
        is_list = isinstance(row, list | tuple) and least <= len(row)
        fits = is_list and (not is_short or len(row) <= max(least, MAX_TERMS))
        return fits and all(map(terms.covers, row))

    def stand_in(_: str) -> Any:
        if are_vectors:
            Space.current()  # A sum over the list must know that its terms may be vectors.
        if is_short:
            return short_list(name, real, terms.make, least)
        return AnySequence(name, real, terms.make, least, terms.description)

    if is_short:
        scope = f"{name} of {least}{SHORT_LISTS}"
    else:
        lengths = f"of any length{f' from {least}' * bool(least)}"
        scope = f"every list {name} of {terms.description}, {lengths}"
    return Quantifier(stand_in, covers, scope, has_any_dimension=are_vectors)


def _problem(name: str, real: Meaning, values: Sequence[Problem]) -> Quantifier:
    """The quantifier over problems that use plain SGD. The claim itself may add a method."""
    if any(problem.method for problem in values):
        raise Unprovable(f"{name} is drawn with a Method; use {name}.replace(method=...)")
    is_on_the_line = all(type(problem.objective) is PiecewiseLinear for problem in values)
    draws_oracles = any(type(problem.noise) is not Law for problem in values)

    def in_any_dimension(_: str) -> AnyProblem:
        f = AnyVectorObjective(f"{name}.objective", lambda case: real(case).objective)
        return AnyProblem.of(name, real, f, AnyGradientNoise(f"{name}.noise", real))

    def covers(problem: Any) -> bool:
        if isinstance(problem, AnyProblem):
            is_alike = isinstance(problem.objective, PiecewiseLinear) == is_on_the_line
            return is_alike and not problem.has_method
        is_plain = type(problem) is Problem and problem.method is None
        return is_plain and (not is_on_the_line or type(problem.objective) is PiecewiseLinear)

    rest = "start, stepsize, noise, horizon and predictable choice of subgradients"
    if is_on_the_line:
        scope = f"every convex Lipschitz f on ℝ, {rest} that meet the hypotheses"
        return Quantifier(lambda _: any_problem(name, real, draws_oracles), covers, scope)
    scope = f"every objective, {rest} that meet the hypotheses"
    return Quantifier(in_any_dimension, covers, scope, has_any_dimension=True)


def _is_a(kind: type, value: Any) -> bool:
    """Whether the value is of one of the package's own classes of this kind. A user's subclass may
    behave in ways that a lemma does not cover."""
    is_ours = type(value).__module__.startswith("lastiterate.")
    return (
        isinstance(value, kind)
        and is_ours
        and (type(value) is kind or not issubclass(kind, Labels))
    )


def _is_scalar(value: Any) -> bool:
    """False for a law of vectors, and True for anything else."""
    if isinstance(value, Law) and type(value) is not Law:
        return isinstance(value, AnyLaw | MappedLaw)
    return not (type(value) is Law and isinstance(value.values[0], Vector))
