"""Witnesses: the counterexamples to a claim as JSON data, which `replay` judges again.

A witness holds the claim's id and two failing cases: the simplest that the search found, and the
one that fails by the most. An input that is not data, such as a function, is stored as the choices
that its strategy made, and is drawn again from those.
"""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import replace
from fractions import Fraction
from typing import Any

from lastiterate.arithmetic import extended, spell
from lastiterate.checking.case import Case, Status, describe, judge, plainly
from lastiterate.checking.claim import Claim
from lastiterate.checking.drawing.steering import steer
from lastiterate.checking.drawing.tape import Choice, Choices, Tape
from lastiterate.checking.encoding import OpaqueError, decode, encode, encode_side, is_opaque
from lastiterate.checking.inputs import Inputs, cases_of, handed_over, joint_strategy
from lastiterate.checking.result import Result, Verdict
from lastiterate.checking.witnesses.snippet import snippet_of
from lastiterate.errors import InputError
from lastiterate.model.inputs.slot import Kind

FORMAT = "lastiterate-witness"
VERSION = 1
KINDS = ("simplest", "worst")

Witness = dict[str, Any]


def witness_of(
    claim: Claim, seed: int, simplest: tuple[Case, Choices], worst: tuple[Case, Choices]
) -> Witness:
    """The witness for two failing cases. It stores only the constants that `tighten` changed, since
    the claim supplies the others."""
    original = claim.parent if claim.parent and claim.parent.id == claim.id else claim
    changed = {k: v for k, v in claim.constants.items() if v is not original.constants[k]}
    changed |= claim.rewrite.retired if claim.rewrite else {}
    witness: Witness = {
        "format": FORMAT,
        "version": VERSION,
        "claim": claim.id,
        "seed": seed,
        "constants": {name: encode(value) for name, value in changed.items()},
        "simplest": _record(claim, *simplest),
        "worst": _record(claim, *worst),
    }
    witness["snippet"] = snippet_of(claim, witness, simplest[0], changed)
    return witness | ({"subject": claim.subject} if claim.subject else {})


def _record(claim: Claim, case: Case, choices: Choices) -> dict[str, Any]:
    """One failing case as data. Its choices are stored only if some input is not data."""
    assert case.comparison is not None
    inputs = {name: plainly(case.inputs[name]) for name in claim.parameters}
    record = {
        "inputs": {name: encode(value) for name, value in inputs.items()},
        "lhs": encode_side(case.comparison.lhs),
        "relation": case.comparison.relation,
        "rhs": encode_side(case.comparison.rhs),
        "evidence": str(case.evidence),
        "case": describe(inputs),
        "sides": case.comparison.describe(holds=False),
    }
    return record | {"choices": list(map(_row, choices))} if is_opaque(record) else record


def _row(choice: Choice) -> list[Any]:
    """A choice as a list. Hypothesis's own choices have four fields, as in release 0.1.0. Those of
    the package's strategies also have a role and a kind."""
    numbers = [spell(number) if choice.is_real else number for number in choice[:4]]
    return [*numbers, *([choice.role, str(choice.kind)] if choice.role else [])]


def _choice(row: list[Any]) -> Choice:
    role, kind = (str(row[4]), Kind(row[5])) if row[4:] else ("", Kind.INTEGER)
    read = extended if kind in (Kind.REAL, Kind.POSITIVE) else int
    low, high, simplest, value = map(read, row[:4])
    return Choice(low, high, simplest, simplest, role, kind).to(value)


def check_format(witness: Any) -> Witness:
    """The witness itself, after checking its format, its version and the types of its keys."""
    if not isinstance(witness, dict) or witness.get("format") != FORMAT:
        raise InputError(f'not a witness: it must be an object with "format": "{FORMAT}"')
    if witness.get("version") != VERSION:
        raise InputError(f"version: {witness.get('version')!r} is not the supported {VERSION}")
    shapes = {"claim": str, "seed": int, "constants": dict, "simplest": dict, "worst": dict}
    for key, shape in shapes.items():
        if not isinstance(witness.get(key), shape):
            raise InputError(f"{key}: {witness.get(key)!r} is not of type {shape.__name__}")
    return witness


def recompute(claim: Claim, witness: Witness) -> Result:
    """Judge the stored inputs afresh. The stored sides and snippet are never read."""
    constants = {name: decode(data, name) for name, data in witness["constants"].items()}
    if constants:
        claim = claim.variant(claim.id, claim.text, **constants)
    seed = witness["seed"]
    judged: dict[str, tuple[Case, Choices]] = {}
    for kind in KINDS:
        inputs, choices = _stored_inputs(claim, witness[kind], kind)
        if repr(inputs) not in judged:
            judged[repr(inputs)] = _judge_stored(claim, inputs, seed), choices
    cases = [case for case, _ in judged.values()]
    failures = [pair for pair in judged.values() if pair[0].status is Status.FAILS]
    ratios = [case.tightness for case in cases if case.tightness is not None]
    result = Result(
        claim.id,
        Verdict.PASSED if all(cases) else Verdict.INCONCLUSIVE,
        expected=Verdict.REFUTED,
        evidence=max(case.evidence for case in cases),
        cases=sum(case.comparison is not None for case in cases),
        tightness=max(ratios, default=None),
        samples=sum(case.samples for case in cases),
        notes=tuple(f"at {describe(c.inputs)}: {c}" for c in cases if c.status is not Status.FAILS),
    )
    if not failures:
        return result
    return replace(
        result,
        verdict=Verdict.REFUTED,
        evidence=min(case.evidence for case, _ in failures),
        witness=witness_of(claim, seed, failures[0], failures[-1]),
        notes=(*result.notes, f"with {describe(constants)}") if constants else result.notes,
    )


def _judge_stored(claim: Claim, inputs: Inputs, seed: int) -> Case:
    """Judge a stored case. The claim's ranges and pinned inputs count as hypotheses, since the user
    may have mended the claim by narrowing them."""
    for name, value in inputs.items():
        bounds = claim.range_of(name)
        if name in claim.fixed and handed_over(value) != handed_over(claim.fixed[name]):
            return Case(inputs, Status.UNMET, reason=f"{name} is pinned to another value")
        if bounds and isinstance(value, int | Fraction) and value not in bounds:
            return Case(inputs, Status.UNMET, reason=f"{name} is drawn from {bounds}")
    return judge(claim, inputs, seed)


def _stored_inputs(claim: Claim, record: dict[str, Any], kind: str) -> tuple[Inputs, Choices]:
    """The inputs of the simplest or the worst case, and the choices that drew them, if stored."""
    stored = record.get("inputs")
    if not isinstance(stored, dict) or set(stored) != set(claim.parameters):
        found = list(stored) if isinstance(stored, dict) else stored
        raise InputError(f"{kind}.inputs: {claim.id} takes {list(claim.parameters)}, not {found}")
    try:
        try:
            return {name: decode(data, name) for name, data in stored.items()}, ()
        except OpaqueError:
            choices = tuple(map(_choice, record["choices"]))
            return _drawn_again(claim, choices, stored), choices
    except InputError:
        raise
    except (TypeError, ValueError, AttributeError, LookupError, RecursionError) as error:
        raise InputError(f"{kind}.inputs: cannot be rebuilt: {error}") from error


def _drawn_again(claim: Claim, choices: Choices, stored: dict[str, Any]) -> Inputs:
    """Rebuild inputs that are not data, such as functions, by giving the claim's strategies the
    stored choices. The inputs that are data must come out as they were stored."""
    candidates: list[Inputs] = []

    def tapes() -> Generator[Tape, Inputs | None, None]:
        # Release 0.1.0 drew floats with all their digits, so both ways are tried.
        for long_floats in (False, True):
            tape = Tape(choices)
            tape.long_floats = long_floats
            if (drawn := (yield tape)) is not None:
                # Encoding and decoding reads each float exactly as a stored one is read.
                exactly = {
                    k: v if is_opaque(e := encode(v)) else decode(e, k) for k, v in drawn.items()
                }
                candidates.extend(cases_of(claim.at, exactly, claim.fixed))

    steer(joint_strategy(claim.given, claim.fixed), tapes())
    data = {k: handed_over(decode(v, k)) for k, v in stored.items() if not is_opaque(v)}
    matching = [c for c in candidates if all(c[name] == data[name] for name in data)]
    if not matching:
        raise InputError(f"{claim.id}: its strategies no longer give the stored inputs")
    return max(matching, key=lambda c: all(encode(c[name]) == stored[name] for name in stored))
