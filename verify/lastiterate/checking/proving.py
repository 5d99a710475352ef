"""A claim as a statement for the rules of `proofs/`, and their answer as a result."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from numbers import Number as AnyNumber
from random import Random
from typing import Any

from lastiterate.arithmetic import Attempt, Evidence, Number, Rational, Surd, Whole
from lastiterate.arithmetic.watch import Watch
from lastiterate.checking.case import Status, judge
from lastiterate.checking.claim import Claim
from lastiterate.checking.comparison import Comparison, Unmet
from lastiterate.checking.inputs import Inputs, cases_of, handed_over, joint_strategy
from lastiterate.checking.result import Result, Verdict
from lastiterate.checking.steering import steer
from lastiterate.checking.tape import Tape
from lastiterate.checking.witness import witness_of
from lastiterate.errors import UserCodeError
from lastiterate.model import Law, Vector
from lastiterate.model.fingerprint import fingerprint, function_that_uses_type
from lastiterate.model.user_code import PASSED_ON
from lastiterate.proofs.axioms import Axiom
from lastiterate.proofs.branch import Branch, unprovable
from lastiterate.proofs.rules import Lemmas, by_branches
from lastiterate.proofs.stand_ins import MAX_TERMS, STAND_INS, any_numbers
from lastiterate.proofs.theorem import (
    CounterexampleGuess,
    Quantifier,
    Statement,
    Theorem,
    Unprovable,
)
from lastiterate.proofs.vectors import hints as vector_hints
from lastiterate.proofs.vectors.quantifiers import dimensions_of, in_every_dimension

_NUMBERS = {Whole, Rational, Surd}
_DRAWS = 32
_EXAMPLES = 128
_SHORT_LISTS = f"of 1 to {MAX_TERMS} terms"


def prove(claim: Claim, seed: int = 0) -> Result:
    """`proved`; `refuted`, if z3's model fails when it is replayed exactly; or `inconclusive`."""
    result = Result(claim.id, Verdict.INCONCLUSIVE, Verdict(claim.expected))
    try:
        with Attempt(seed):
            theorem = _Prover().theorem(claim)
    except Unprovable as obstacle:
        if isinstance(obstacle, CounterexampleGuess) and _is_a_case(claim, obstacle.inputs):
            case = judge(claim, dict(obstacle.inputs), seed)
            if case.status is Status.FAILS:
                witness = witness_of(claim, seed, (case, ()), (case, ()))
                notes = ("found by z3, and replayed exactly",)
                kept = replace(result, cases=1, tightness=case.tightness, evidence=case.evidence)
                return replace(kept, verdict=Verdict.REFUTED, witness=witness, notes=notes)
        return replace(result, notes=(f"not proved: {obstacle}",))
    if _is_partial(theorem):
        return replace(result, notes=(f"z3 proves it only {_scope(theorem)}",))
    axioms = tuple(str(axiom) for axiom in Axiom if axiom in theorem.axioms)
    proved = replace(result, verdict=Verdict.PROVED, evidence=theorem.evidence, axioms=axioms)
    return replace(proved, notes=(_description(theorem),))


def _scope(theorem: Theorem) -> str:
    scopes = [quantifier.scope for quantifier in theorem.statement.quantifiers.values()]
    dimensions = dimensions_of(theorem.statement.quantifiers.values())
    return f"for {'; '.join(scopes)}, {dimensions}" if scopes else "for its one case"


def _description(theorem: Theorem) -> str:
    sentences = [f"proved {_scope(theorem)}"]
    if Axiom.FINITE in theorem.axioms:
        sentences.append("It assumes that each expectation is finite")
    if theorem.evidence is Evidence.ENCLOSURE:
        sentences.append("It rests on an enclosure of a number that is not known exactly")
    if theorem.lemmas:
        sentences.append(f"It uses {', '.join(theorem.lemmas)}")
    return ". ".join(sentences)


def _is_partial(theorem: Theorem) -> bool:
    return any(q.scope.endswith(_SHORT_LISTS) for q in theorem.statement.quantifiers.values())


def _is_a_case(claim: Claim, inputs: Any) -> bool:
    """Only a dense range says which inputs the claim is about. Any other model may lie outside."""
    ranges = (claim.range_of(name) for name in claim.parameters if name not in claim.fixed)
    is_complete = inputs.keys() == set(claim.parameters)
    return is_complete and all(bounds is not None and bounds.is_dense for bounds in ranges)


class _Prover:
    """Proves each claim once, however many proofs use it."""

    def __init__(self) -> None:
        self.theorems: dict[Claim, Theorem | None] = {}

    def theorem(self, claim: Claim) -> Theorem:
        if claim not in self.theorems:
            self.theorems[claim] = None
            proved = by_branches(self._statement(claim))
            if not claim.is_in_package:
                _refuse_what_stand_ins_miss(claim, proved.statement)
            self.theorems[claim] = proved
        if (theorem := self.theorems[claim]) is None:
            raise Unprovable(f"the proof of {claim.id} is circular")
        return theorem

    def _statement(self, claim: Claim) -> Statement:
        draws, random = _draws(claim), Random(0)
        quantifiers = {
            name: _quantifier(claim, name, [case[name] for cases in draws for case in cases])
            for name in claim.parameters
        }
        share = _EXAMPLES // len(draws)
        examples = [
            claim.prepare(case)
            for cases in draws
            for case in random.sample(cases, min(share, len(cases)))
        ]

        def function(inputs: Any) -> list[Comparison] | None:
            return _comparisons(claim, inputs)

        def hints(lemmas: Lemmas, inputs: Any) -> None:
            _follow_hints(claim, _Facts(self, lemmas), inputs)

        return Statement(claim.id, quantifiers, function, hints, examples)


def _refuse_what_stand_ins_miss(claim: Claim, statement: Statement) -> None:
    """A test of an exact type may hide a branch that no example takes. A later call of a function
    that keeps state may be another function; its examples have been run once already, so a cache
    of their results does not count."""
    if name := function_that_uses_type(claim.function, claim.constants):
        raise Unprovable(f"{name} uses `type`, which tells stand-ins from numbers; use isinstance")
    before = fingerprint(claim.function, claim.constants)
    for example in statement.examples:
        with suppress(ArithmeticError, UserCodeError):
            statement.function(example)
    if fingerprint(claim.function, claim.constants) != before:
        raise Unprovable("each call of it changes something that it can see")


def _comparisons(claim: Claim, inputs: Inputs) -> list[Comparison] | None:
    """None where a hypothesis fails."""
    try:
        with Watch():
            return claim(**claim.prepare(inputs))
    except Unmet:
        return None
    except PASSED_ON:
        raise
    except (Exception, SystemExit) as error:
        raise UserCodeError.wrapping(error, claim.function, "some input") from error


def _follow_hints(claim: Claim, facts: _Facts, inputs: Inputs) -> None:
    source: Claim | None = claim
    while source is not None and not source.arguments:
        source = source.parent
    if source is None:
        return
    try:
        with Watch():
            for step in source.arguments[0](facts, *inputs.values()) or ():
                facts.lemmas.step(step)
    except (Unmet, ZeroDivisionError, ValueError):
        # A step that is undefined on this branch is left out, which can only lose the proof.
        return
    except Exception as error:
        raise Unprovable(
            UserCodeError.wrapping(error, source.arguments[0], "some input")
        ) from error


@dataclass
class _Facts:
    prover: _Prover
    lemmas: Lemmas

    def use(self, claim: Claim, *inputs: Any, **named: Any) -> None:
        bound = inspect.signature(claim.function).bind(*inputs, **named).arguments
        if constants := [name for name in bound if name in claim.constants]:
            raise unprovable(f"it gives {claim.id} the constant {constants[0]}; use a variant")
        try:
            theorem = self.prover.theorem(claim)
        except Unprovable as obstacle:
            raise unprovable(f"it uses {claim.id}, and {obstacle}") from None
        if _is_partial(theorem) or claim.fixed:
            raise unprovable(f"it uses {claim.id}, which is proved only in part")
        given = {name: handed_over(value) for name, value in bound.items()}
        for name, value in given.items():
            # The lemma was proved for the types that its own strategies draw.
            if (
                isinstance(value, Whole)
                and "whole" not in theorem.statement.quantifiers[name].scope.split()
            ):
                given[name] = value * Rational(1)
        self.lemmas.use(theorem, given)

    def point_above(self, descent: Any, z: Number, level: Number) -> Any:
        return self.lemmas.point_above(descent, z, level)

    def majorant(self, law: Any, quadratic: Callable[[Number], Number]) -> None:
        self.lemmas.majorant(law, quadratic)

    def square(self, vector: Any) -> None:
        vector_hints.square(vector)

    def weight(self, weight: Number, comparison: Comparison) -> None:
        vector_hints.weight(weight, comparison)


def _quantifier(claim: Claim, name: str, values: Sequence[Any]) -> Quantifier:
    """A stand-in of the type that the input's strategy draws."""

    def real(case: Any) -> Any:
        return case.inputs[name]

    kinds = set(map(type, values))
    if name in claim.fixed:
        return Quantifier(lambda _: values[0], lambda _: True, f"the one {name}", True)
    if kinds <= _NUMBERS:
        bounds, is_whole = claim.range_of(name), kinds == {Whole}
        where = f" in {bounds}" if bounds and bounds.interval.ends else ""

        def is_of_its_type(x: Any) -> bool:
            return (
                Whole in kinds
                if isinstance(x, Whole)
                else not is_whole and isinstance(x, AnyNumber)
            )

        return Quantifier(
            lambda _: Branch.current().number(name, real, is_whole),
            lambda x: is_of_its_type(x) and (not bounds or x in bounds),
            f"every {'whole' if is_whole else 'real'} {name}{where}",
        )
    if kinds in ({list}, {tuple}) and all(type(x) in _NUMBERS for row in values for x in row):
        return Quantifier(
            lambda _: any_numbers(name, real),
            lambda row: 1 <= len(row) <= MAX_TERMS,
            f"{name} {_SHORT_LISTS}",
        )
    if quantifier := in_every_dimension(name, real, values):
        return quantifier
    if len(kinds) == 1 and (kind := kinds.pop()) in STAND_INS and all(map(_is_scalar, values)):
        make, scope = STAND_INS[kind]
        return Quantifier(
            lambda _: make(name, real),
            lambda value: isinstance(value, kind) and _is_scalar(value),
            f"every {scope}",
        )
    odd = next((value for value in values if type(value) not in _NUMBERS), values[0])
    raise Unprovable(f"z3 cannot reason about every {type(odd).__name__}")


def _is_scalar(value: Any) -> bool:
    return not (type(value) is Law and isinstance(value.values[0], Vector))


def _draws(claim: Claim) -> list[list[Inputs]]:
    """The cases of a few draws, from the claim's own strategies and points."""
    draws: list[list[Inputs]] = []

    def draw() -> Generator[Tape, Inputs | None, None]:
        for number in range(_DRAWS if claim.given else 1):
            if (drawn := (yield Tape((), Random(number)))) is not None:
                draws.append(cases_of(claim.at, drawn, claim.fixed))

    steer(joint_strategy(claim.given, claim.fixed), draw())
    if not any(draws):
        raise Unprovable("its strategies gave no inputs")
    return draws
