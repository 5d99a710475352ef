"""Proving a claim for all inputs, or saying why that failed."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from random import Random
from typing import Any

import z3
from gmpy2 import mpq

from lastiterate.arithmetic import Attempt, Evidence, Number, Rational, Surd
from lastiterate.checking.case import Status, judge
from lastiterate.checking.claim import Claim
from lastiterate.checking.comparison import RELATIONS, Comparison, Unmet
from lastiterate.checking.inputs import Inputs, at_every_point, joint_strategy
from lastiterate.checking.proof.axioms import Axiom
from lastiterate.checking.proof.branch import CURRENT, Branch, Forks, Unprovable, solve
from lastiterate.checking.proof.stand_ins import STAND_INS
from lastiterate.checking.proof.term import Term, formula
from lastiterate.checking.result import Result, Verdict
from lastiterate.checking.steering import steer
from lastiterate.checking.tape import Tape
from lastiterate.checking.witness import witness_of
from lastiterate.model import Interval, Law, Vector
from lastiterate.model.range import StrategyRange

MAX_TERMS = 3
_NUMBERS = (int, Rational, Fraction, mpq, Surd)
_EXAMPLES = 24


def prove(claim: Claim, seed: int = 0) -> Result:
    """`proved`; `refuted`, if z3's model fails when it is replayed exactly; or `inconclusive`."""
    result = Result(claim.id, Verdict.INCONCLUSIVE, Verdict(claim.expected))
    try:
        with Attempt(seed) as attempt:
            proof = _Prover().prove(claim)
        if attempt.samples:
            raise Unprovable("it rests on sampling")
    except _Counterexample as found:
        case = judge(claim, found.inputs, seed)
        if case.status is Status.FAILS:
            witness = witness_of(claim, seed, (case, ()), (case, ()))
            notes = ("found by z3, and replayed exactly",)
            kept = replace(result, cases=1, tightness=case.tightness, evidence=case.evidence)
            return replace(kept, verdict=Verdict.REFUTED, witness=witness, notes=notes)
        return replace(result, notes=(f"not proved: {found}",))
    except Unprovable as obstacle:
        return replace(result, notes=(f"not proved: {obstacle}",))
    scope = "for " + ("; ".join(proof.scope) or "its one case")
    if proof.is_partial:
        return replace(result, notes=(f"z3 proves it only {scope}",))
    notes = (f"proved {scope}" + ". It uses " * bool(proof.used) + ", ".join(proof.used),)
    axioms = tuple(str(axiom) for axiom in Axiom if axiom in proof.axioms)
    return replace(
        result, verdict=Verdict.PROVED, evidence=Evidence.SMT, notes=notes, axioms=axioms
    )


class _Counterexample(Unprovable):
    def __init__(self, inputs: Inputs) -> None:
        super().__init__("z3's counterexample does not survive exact replay")
        self.inputs = inputs


@dataclass
class _Proof:
    makers: dict[str, Callable[[str], Any]] = field(default_factory=dict)
    scope: list[str] = field(default_factory=list)
    ranges: dict[str, StrategyRange] = field(default_factory=dict)
    axioms: set[Axiom] = field(default_factory=set)
    used: dict[str, None] = field(default_factory=dict)
    is_partial: bool = False

    def covers(self, inputs: Inputs) -> bool:
        return all(inputs[name] in bounds for name, bounds in self.ranges.items())


class _Prover:
    def __init__(self) -> None:
        self.proofs: dict[Claim, _Proof | None] = {}

    def prove(self, claim: Claim) -> _Proof:
        if claim in self.proofs:
            if (known := self.proofs[claim]) is None:
                raise Unprovable(f"the proof of {claim.id} is circular")
            return known
        self.proofs[claim] = None
        proof = _setting_of(claim)
        # Every branch is closed before any verdict is drawn, so no short cut here.
        possible = [self._close(claim, proof, Branch(forks)) for forks in Forks.every()]
        if not any(solve(known)[0] == z3.sat for known in possible if known is not None):
            raise Unprovable("its assumptions were not shown to be satisfiable")
        self.proofs[claim] = proof
        return proof

    def _close(self, claim: Claim, proof: _Proof, branch: Branch) -> list[Any] | None:
        """Prove the claim on one branch, and return all that was assumed there."""
        token = CURRENT.set(branch)
        try:
            inputs = {name: make(name) for name, make in proof.makers.items()}
            if not proof.covers(inputs):
                return None
            try:
                goals = [as_formula(comparison) for comparison in claim(**inputs)]
            except Unmet:
                return None
            except Exception as error:
                if not branch.implies(z3.BoolVal(False)):
                    raise Unprovable(
                        f"z3 cannot rule out a {type(error).__name__} in it"
                    ) from error
                return None
            # A step that is undefined on this branch is left out, which can only lose the proof.
            with suppress(Unmet, ZeroDivisionError, ValueError):
                for step in self._steps(claim, proof, inputs):
                    if branch.implies(fact := as_formula(step)):
                        branch.know(fact)
            for goal in goals:
                answer, model = solve([*branch.known, z3.Not(goal)])
                if answer != z3.unsat:
                    raise _failure(proof, inputs, model)
            proof.axioms |= branch.axioms
            return branch.known if goals else None
        finally:
            CURRENT.reset(token)

    def _steps(self, claim: Claim, proof: _Proof, inputs: Inputs) -> Iterable[Comparison]:
        source: Claim | None = claim
        while source is not None and not source.arguments:
            source = source.parent
        return (source and source.arguments[0](_Facts(self, proof), *inputs.values())) or ()


@dataclass
class _Facts:
    prover: _Prover
    proof: _Proof

    def use(self, claim: Claim, *inputs: Any) -> None:
        _outside_expectations()
        try:
            theirs = self.prover.prove(claim)
        except Unprovable as obstacle:
            raise Unprovable(f"it uses {claim.id}, and {obstacle}") from None
        if theirs.is_partial or claim.fixed:
            raise Unprovable(f"it uses {claim.id}, which is proved only in part")
        self.proof.axioms |= theirs.axioms
        self.proof.used[claim.id] = None
        if theirs.covers(dict(zip(claim.parameters, inputs, strict=True))):
            with suppress(Unmet):
                for comparison in claim(*inputs):
                    Branch.current().know(as_formula(comparison))

    def point_above(self, descent: Any, z: Number, level: Number) -> Any:
        _outside_expectations()
        return descent.point_above(z, level)

    def majorant(self, law: Any, quadratic: Callable[[Number], Number]) -> None:
        _outside_expectations()
        law.dominate(quadratic)


def _outside_expectations() -> None:
    """A fact learnt inside an integrand holds only for some outcomes."""
    if Branch.current().bound_variable is not None:
        raise Unprovable("its proof calls on a fact inside an expectation")


def as_formula(comparison: Comparison) -> Any:
    return RELATIONS[comparison.relation](formula(comparison.lhs), formula(comparison.rhs))


def _failure(proof: _Proof, inputs: Inputs, model: Any) -> Unprovable:
    if model is None:
        return Unprovable("z3 ran out of time")
    # Only a dense range says which inputs the claim is about: any other model may lie outside.
    if all(name in proof.ranges and proof.ranges[name].is_dense for name in inputs):
        values = {name: model.eval(formula(term), True) for name, term in inputs.items()}
        if all(map(z3.is_rational_value, values.values())):
            return _Counterexample({name: value.as_fraction() for name, value in values.items()})
    return Unprovable("it does not follow from the facts that z3 was given")


def _setting_of(claim: Claim) -> _Proof:
    """A stand-in for each input, of the type that its strategy draws."""
    proof, examples = _Proof(), _examples(claim)
    for name in claim.parameters:
        values = [example[name] for example in examples]
        kinds = set(map(type, values))
        if name in claim.fixed:
            proof.makers[name] = lambda name: claim.fixed[name]
            proof.scope.append(f"the one {name}")
        elif kinds <= set(_NUMBERS):
            bounds = StrategyRange.of(claim.given.get(name)) or StrategyRange(
                Interval(), is_dense=False
            )
            proof.ranges[name], proof.makers[name] = bounds, lambda name: Term(z3.Real(name))
            proof.scope.append(f"every real {name}" + f" in {bounds}" * bool(bounds.interval.ends))
        elif kinds in ({list}, {tuple}) and all(type(x) in _NUMBERS for v in values for x in v):
            proof.makers[name], proof.is_partial = _reals, True
            proof.scope.append(f"{name} of 1 to {MAX_TERMS} terms")
        elif len(kinds) == 1 and (kind := kinds.pop()) in STAND_INS and not _has_vectors(values):
            proof.makers[name] = STAND_INS[kind][0]
            proof.scope.append(f"every {STAND_INS[kind][1]}")
        else:
            raise Unprovable(f"z3 cannot reason about every {type(values[0]).__name__}")
    return proof


def _has_vectors(values: list[Any]) -> bool:
    return any(isinstance(law, Law) and isinstance(law.values[0], Vector) for law in values)


def _reals(name: str) -> list[Term]:
    length = 1
    while length < MAX_TERMS and Branch.current().decide(
        z3.Bool(f"{name} is longer than {length}")
    ):
        length += 1
    return [Term(z3.Real(f"{name}[{index}]")) for index in range(length)]


def _examples(claim: Claim) -> list[Inputs]:
    examples: list[Inputs] = []

    def pilot() -> Generator[Tape, Inputs | None, None]:
        for number in range(_EXAMPLES):
            if (drawn := (yield Tape((), Random(number)))) is not None:
                examples.extend(at_every_point(claim.at, drawn, claim.fixed))

    steer(joint_strategy(claim.given, claim.fixed), pilot())
    if not examples:
        raise Unprovable("its strategies gave no inputs")
    return examples
