"""Snippets: a few lines of Python, stored in a witness, that judge its simplest case again."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lastiterate.checking.case import Case, plainly
from lastiterate.checking.claim import Claim
from lastiterate.checking.encoding import is_opaque, source_of
from lastiterate.checking.inputs import Inputs
from lastiterate.model import Value

_IMPORT = "from lastiterate import *"
_READ_BY_REPLAY = ("inputs", "choices")


def snippet_of(claim: Claim, witness: dict[str, Any], case: Case, constants: Inputs) -> str:
    """The snippet for a case, which runs from the folder in which the claim was checked.

    A snippet about an oracle or a step uses the name `your_oracle` or `your_step`, which
    `with_subject` defines.
    """
    inputs = {name: plainly(case.inputs[name]) for name in claim.parameters} | constants
    # `Claim.check` keeps the name `seed` for its own argument.
    needs_replay = is_opaque(witness["simplest"]["inputs"]) or "seed" in inputs
    if needs_replay and not claim.subject:
        return "\n".join([_IMPORT, *_replaying(claim, witness)])
    shown = [f"{name}={source_of(value)}" for name, value in inputs.items()]
    shown += [f"seed={witness['seed']}"] * bool(witness["seed"] and (case.samples or claim.subject))
    lines = [_IMPORT, *sorted(set(_imports(list(inputs.values()))))]
    lines += [f"from {claim.function.__module__} import claims_about"] * bool(claim.subject)
    lines += ["# your_oracle takes the place of the run's own noise."] * (claim.subject == "oracle")
    return "\n".join([*lines, f"print({_expression_for(claim)}.check({', '.join(shown)}))"])


def with_subject(witness: dict[str, Any], import_line: str, expression: str) -> dict[str, Any]:
    """The witness, with a snippet that loads the user's oracle or step by this `expression`."""
    *imports, call = witness["snippet"].split("\n")
    comments = [line for line in imports if line.startswith("#")]
    imports = [line for line in imports if line not in comments]
    definition = f"your_{witness['subject']} = {expression}"
    return witness | {"snippet": "\n".join([*imports, import_line, definition, *comments, call])}


def file_of(claim: Claim) -> str | None:
    """The user's file that defines the claim, from the working folder if it lies below that.
    None for the catalogue's claims."""
    if (name := _original(claim).home.file) is None:
        return None
    file = Path(name)
    return (file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file).as_posix()


def _original(claim: Claim) -> Claim:
    """The claim as it was defined. `tighten` and `check` make temporary variants with its id."""
    return _original(claim.parent) if claim.parent and claim.parent.id == claim.id else claim


def _replaying(claim: Claim, witness: dict[str, Any]) -> Iterator[str]:
    """The lines of a snippet that calls `replay`, for inputs that cannot be written as source."""
    case = {key: value for key, value in witness["simplest"].items() if key in _READ_BY_REPLAY}
    header = {key: value for key, value in witness.items() if key not in ("simplest", "worst")}
    yield f"case = {case!r}"
    yield f"witness = dict({header!r}, simplest=case, worst=case)"
    yield f"(result,) = replay(witness, {_expression_for(claim)})"
    yield 'print("fails: " + result.witness["simplest"]["sides"] if result.witness else result)'


def _expression_for(claim: Claim) -> str:
    """A Python expression whose value is the claim."""
    if claim.subject:
        return f"claims_about(your_{claim.subject})[{claim.id!r}]"
    if (file := file_of(claim)) is None:
        return f"find({claim.id!r})"
    # In a notebook or at a prompt, the snippet is pasted where the claim already has a name.
    is_on_disk = file.endswith(".py") and Path(file).is_file()
    if not is_on_disk and (name := _name_of(_original(claim))):
        return name
    return f"find({claim.id!r}, {file!r})"


def _name_of(claim: Claim) -> str | None:
    """An expression for the claim among the variables of the module that made it."""
    if claim.parent and claim in claim.parent.mutants and (parent := _name_of(claim.parent)):
        return f"{parent}.mutants[{claim.parent.mutants.index(claim)}]"
    return next((name for name, value in claim.home.names().items() if value is claim), None)


def _imports(value: Any) -> Iterator[str]:
    """The import statements for the classes in `value` that are not among the public names."""
    if isinstance(value, Value):
        import lastiterate

        if not hasattr(lastiterate, name := type(value).__name__):
            yield f"from {type(value).__module__} import {name}"
        value = value.arguments()
    if type(value) is dict:
        value = list(value.items())
    if type(value) in (list, tuple):
        for item in value:
            yield from _imports(item)
