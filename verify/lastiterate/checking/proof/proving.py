"""Turns a claim into a statement for the rules of `proofs/`, and their answer into a result."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from contextvars import Context
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import Any, TypeAlias

from lastiterate.arithmetic import Attempt, Evidence, Number, Rational, Whole
from lastiterate.arithmetic.watch import Watch
from lastiterate.checking.case import Status, judge
from lastiterate.checking.claim import Claim
from lastiterate.checking.comparison import Comparison, Unmet
from lastiterate.checking.drawing.steering import steer
from lastiterate.checking.drawing.tape import Tape
from lastiterate.checking.inputs import Inputs, cases_of, handed_over, joint_strategy
from lastiterate.checking.proof.scopes import (
    SHORT_LISTS,
    Restriction,
    is_a_value_of,
    numbers_drawn,
    quantifier,
)
from lastiterate.checking.result import Result, Verdict
from lastiterate.checking.witnesses.witness import witness_of
from lastiterate.errors import UserCodeError
from lastiterate.files import write_atomically
from lastiterate.model import Problem
from lastiterate.model.fingerprint import fingerprint, function_that_uses_type
from lastiterate.model.user_code import PASSED_ON
from lastiterate.proofs.axioms import Axiom
from lastiterate.proofs.branch import CURRENT
from lastiterate.proofs.confirmation import NoConcreteCase
from lastiterate.proofs.purity import InstructionCoverage, outside_input
from lastiterate.proofs.rules import chains, lemmas
from lastiterate.proofs.rules.branches import by_branches
from lastiterate.proofs.rules.drift import drift
from lastiterate.proofs.rules.invariant import invariant
from lastiterate.proofs.rules.restart import restart
from lastiterate.proofs.rules.unfolding import unfold
from lastiterate.proofs.smtlib import certificates as certificates_of
from lastiterate.proofs.stand_ins.sequence import NeedsTheTerms
from lastiterate.proofs.theorem import (
    CounterexampleGuess,
    Statement,
    Theorem,
    Unprovable,
    unprovable,
)
from lastiterate.proofs.vectors import hints as vector_hints
from lastiterate.proofs.vectors.quantifiers import dimensions_of

Draws: TypeAlias = list[list[Inputs]]

FOUND_BY_Z3 = "found by z3, and replayed exactly"

_DRAWS = 32
_MORE_DRAWS = 512
_EXAMPLES = 128
_SHORT_RUN = 12
_LARGE_COUNT = 1000

_OF_THE_PACKAGE: dict[Claim, Theorem | Unprovable] = {}
"""The outcomes for the package's own claims. Those never change, so each is tried once in a
process."""


def prove(claim: Claim, seed: int = 0, certificates: Path | None = None) -> Result:
    """Try to prove the claim. The verdict is `proved`; or `refuted`, if z3's model fails when it is
    replayed exactly; or `inconclusive`. Each formula that the proof relied on is written under the
    folder `certificates`."""
    result = Result(claim.id, Verdict.INCONCLUSIVE, Verdict(claim.expected))
    try:
        with Attempt(seed):
            theorem = _Prover().theorem(claim)
    except Unprovable as obstacle:
        if isinstance(obstacle, CounterexampleGuess) and _is_a_case(claim, obstacle.inputs):
            case = judge(claim, dict(obstacle.inputs), seed)
            if case.status is Status.FAILS:
                witness = witness_of(claim, seed, (case, ()), (case, ()))
                notes = (FOUND_BY_Z3,)
                kept = replace(result, cases=1, tightness=case.tightness, evidence=case.evidence)
                return replace(kept, verdict=Verdict.REFUTED, witness=witness, notes=notes)
        return replace(result, notes=(f"not proved: {obstacle}",))
    if _is_partial(theorem):
        advice = "for any length, write the loops with `total` or `recursion`"
        return replace(result, notes=(f"z3 proves it only {_scope(theorem)}; {advice}",))
    for name, text in certificates_of(theorem) if certificates else ():
        write_atomically(Path(certificates or "", name), text)
    axioms = tuple(str(axiom) for axiom in Axiom if axiom in theorem.axioms)
    proved = replace(result, verdict=Verdict.PROVED, evidence=theorem.evidence, axioms=axioms)
    return replace(proved, notes=(_description(theorem),))


def _scope(theorem: Theorem) -> str:
    scopes = [quantifier.scope for quantifier in theorem.statement.quantifiers.values()]
    dimensions = dimensions_of(theorem.statement.quantifiers.values())
    return f"for {'; '.join(scopes)}, {dimensions}" if scopes else "for its one case"


def _description(theorem: Theorem) -> str:
    sentences = [f"proved {_scope(theorem)}"]
    if name := theorem.statement.induction_on:
        sentences[0] += f", by induction on {name}"
    if Axiom.FINITE in theorem.axioms:
        sentences.append("It assumes that each expectation is finite")
    if theorem.evidence is Evidence.ENCLOSURE:
        sentences.append("It rests on an enclosure of a number that is not known exactly")
    if theorem.lemmas:
        sentences.append(f"It uses {', '.join(t.statement.name for t in theorem.lemmas)}")
    return ". ".join(sentences)


def _is_partial(theorem: Theorem) -> bool:
    """Whether the theorem covers only short lists, which is not enough for a verdict."""
    return any(q.scope.endswith(SHORT_LISTS) for q in theorem.statement.quantifiers.values())


def _is_a_case(claim: Claim, inputs: Any) -> bool:
    """Whether the claim's strategies are known to stand for these inputs, which come from z3's
    model."""
    if inputs.keys() != set(claim.parameters):
        return False
    drawn = {name: numbers_drawn(claim, name) for name in inputs if name not in claim.fixed}
    return all(n and n.is_exact and is_a_value_of(n, inputs[name]) for name, n in drawn.items())


class _Prover:
    """Proves each claim once, however many proofs use it."""

    def __init__(self) -> None:
        self._tried: dict[Claim, Theorem | Unprovable] = {}
        self._under_way: set[Claim] = set()

    def theorem(self, claim: Claim) -> Theorem:
        is_ours = claim.is_in_package and not claim.subject and _has_our_proof(claim)
        tried = _OF_THE_PACKAGE if is_ours else self._tried
        if claim in self._under_way:
            raise Unprovable(f"the proof of {claim.id} is circular")
        if claim not in tried:
            self._under_way.add(claim)
            try:
                # In a context of its own, a lemma sees nothing of the proof that asked for it.
                tried[claim] = Context().run(self._attempt, claim, Attempt.current().seed)
            except Unprovable as obstacle:
                tried[claim] = obstacle
            finally:
                self._under_way.remove(claim)
        if isinstance(outcome := tried[claim], Unprovable):
            raise outcome.with_traceback(None)
        return outcome

    def _attempt(self, claim: Claim, seed: int) -> Theorem:
        with Attempt(seed):
            try:
                return self._from_draws(claim, _draws(claim, _DRAWS))
            except NoConcreteCase:
                return self._from_draws(claim, _draws(claim, _MORE_DRAWS))

    def _from_draws(self, claim: Claim, draws: Draws) -> Theorem:
        """Prove the claim for lists of any length or, if it reads their terms, for short ones."""
        try:
            return self._in_the_widest_scope(claim, draws, are_lists_short=False)
        except NeedsTheTerms:
            return self._in_the_widest_scope(claim, draws, are_lists_short=True)

    def _in_the_widest_scope(self, claim: Claim, draws: Draws, are_lists_short: bool) -> Theorem:
        """Prove the claim with as few hypotheses from its strategies as will do. If nothing works,
        the reason is that of the narrowest scope, without induction."""
        coverage = InstructionCoverage(claim.function, claim.constants)
        statements = (
            self._statement(claim, draws, how, are_lists_short, coverage) for how in Restriction
        )
        by_scope = {tuple(q.scope for q in each.quantifiers.values()): each for each in statements}
        for statement in by_scope.values():
            # A claim that has no proof of its own is also tried by induction.
            counts = [name for name, q in statement.quantifiers.items() if q.is_well_ordered]
            for name in (None, *(() if _proof_of(claim) else counts)):
                try:
                    theorem = by_branches(replace(statement, induction_on=name))
                    if not claim.is_in_package:
                        refuse_impure_code(claim, statement)
                    coverage.require_all_reached()
                    return theorem
                except NeedsTheTerms:
                    raise
                except Unprovable as error:
                    if name is None:
                        obstacle = error
        raise obstacle

    def _statement(
        self,
        claim: Claim,
        draws: Draws,
        restriction: Restriction,
        are_lists_short: bool,
        coverage: InstructionCoverage,
    ) -> Statement:
        quantifiers = {
            name: quantifier(
                claim,
                name,
                [case[name] for cases in draws for case in cases],
                restriction,
                are_lists_short,
            )
            for name in claim.parameters
        }
        share, random = max(1, _EXAMPLES // len(draws)), Random(0)
        examples = [
            claim.prepare(case)
            for cases in draws
            for case in random.sample(cases, min(share, len(cases)))
        ]
        examples = [case for case in examples if not _has_a_large_count(case)] or examples
        examples.sort(key=_has_a_long_run)

        def function(inputs: Any) -> list[Comparison] | None:
            with coverage.recording(are_stand_ins=CURRENT.get(None) is not None):
                return comparisons_of(claim, inputs)

        def hints(inputs: Any) -> Iterable[Comparison] | None:
            proof = _proof_of(claim)
            return proof(_Facts(self), *inputs.values()) if proof else None

        return Statement(claim.id, quantifiers, function, hints, examples)


def _has_a_large_count(case: Any) -> bool:
    """Whether a whole input is large. It may be an exponent or the length of a sum, and so make the
    example slow."""
    return any(isinstance(x, Whole) and abs(int(x)) > _LARGE_COUNT for x in case.values())


def _has_a_long_run(case: Any) -> bool:
    return any(isinstance(x, Problem) and x.horizon > _SHORT_RUN for x in case.values())


def _proof_of(claim: Claim) -> Callable[..., Iterable[Comparison] | None] | None:
    """The claim's proof function, or None. A variant that has none tries that of the claim that it
    came from."""
    if claim.arguments:
        return claim.arguments[0]
    return claim.parent and _proof_of(claim.parent)


def _has_our_proof(claim: Claim) -> bool:
    """Whether the proof function is the package's own. A user may attach another at any time, so
    only then can the outcome be kept."""
    proof = _proof_of(claim)
    return proof is not None and str(proof.__module__).startswith("lastiterate.")


def refuse_impure_code(claim: Claim, statement: Statement) -> None:
    """Raise `Unprovable` if the claim asks for an exact type, reads anything but its inputs, or
    keeps state between calls. Its examples have been run once already, so a cache of their results
    does not count as state."""
    if name := function_that_uses_type(claim.function, claim.constants):
        raise Unprovable(f"{name} uses `type`, which tells stand-ins from numbers; use isinstance")
    if reason := outside_input(claim.function, claim.constants):
        raise Unprovable(reason)
    before = fingerprint(claim.function, claim.constants)
    for example in statement.examples:
        with suppress(ArithmeticError, UserCodeError):
            statement.function(example)
    if fingerprint(claim.function, claim.constants) != before:
        raise Unprovable("each call of the claim changes something that it can see")


def comparisons_of(claim: Claim, inputs: Inputs) -> list[Comparison] | None:
    """The claim's comparisons at these inputs, or None if a hypothesis fails."""
    try:
        with Watch():
            return claim(**claim.prepare(inputs))
    except Unmet:
        return None
    except PASSED_ON:
        raise
    except (Exception, SystemExit) as error:
        raise UserCodeError.wrapping(error, claim.function, "some input") from error


@dataclass
class _Facts:
    """The object that a proof function is given. `Facts` describes each method."""

    prover: _Prover

    def use(self, claim: Claim, *inputs: Any, **named: Any) -> None:
        bound = inspect.signature(claim.function).bind(*inputs, **named).arguments
        if constants := [name for name in bound if name in claim.constants]:
            raise unprovable(f"facts.use cannot set the constant {constants[0]}; use a variant")
        try:
            theorem = self.prover.theorem(claim)
        except Unprovable as obstacle:
            raise unprovable(f"the lemma {claim.id} is not proved: {obstacle}") from None
        if _is_partial(theorem) or claim.fixed:
            raise unprovable(f"the lemma {claim.id} is proved only for some of its inputs")
        given = {name: handed_over(value) for name, value in bound.items()}
        for name, value in given.items():
            # The lemma was proved for the types that its own strategies draw.
            if isinstance(value, Whole) and not theorem.statement.quantifiers[name].is_whole:
                given[name] = value * Rational(1)
        lemmas.use(theorem, given)

    point_above = staticmethod(lemmas.point_above)
    majorant = staticmethod(lemmas.majorant)
    invariant = staticmethod(invariant)
    drift = staticmethod(drift)
    unfold = staticmethod(unfold)
    monotone = staticmethod(chains.monotone)
    limit = staticmethod(chains.limit)
    couple = staticmethod(chains.couple)
    dominate = staticmethod(chains.dominate)
    restart = staticmethod(restart)
    square = staticmethod(vector_hints.square)

    def weight(self, weight: Number, comparison: Comparison) -> None:
        vector_hints.weight(weight, comparison)


def _draws(claim: Claim, count: int) -> Draws:
    """The cases of a few draws, from the claim's own strategies and points."""
    draws: Draws = []

    def draw() -> Generator[Tape, Inputs | None, None]:
        for number in range(count if claim.given else 1):
            if (drawn := (yield Tape((), Random(number)))) is not None:
                draws.append(cases_of(claim.at, drawn, claim.fixed))

    steer(joint_strategy(claim.given, claim.fixed), draw())
    if not any(draws):
        raise Unprovable("the strategies gave no inputs")
    return draws
