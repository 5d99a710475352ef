"""Finding claims by id, in the catalogue or in users' files."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from lastiterate.catalogue import catalogue, statements_with_slips
from lastiterate.checking.claim import Claim, claims_in
from lastiterate.errors import InputError, unknown
from lastiterate.formats.code import UserFile

Target: TypeAlias = Claim | str | os.PathLike[str]
"""A claim, an id, or a Python file."""


@dataclass(frozen=True)
class Selection:
    """The claims that a command names. Calling a selection loads and returns them.

    An id also selects the claims whose ids continue it after a dot. It is looked for in the files
    first, and then in the catalogue. A file in which no id was found gives all its claims, and an
    empty selection gives the whole catalogue. With `mutants`, each claim is replaced by its planted
    errors.
    """

    claims: tuple[Claim, ...]
    ids: tuple[str, ...]
    files: tuple[UserFile, ...]
    mutants: bool = False

    @classmethod
    def of(cls, targets: Iterable[Target], mutants: bool = False) -> "Selection":
        given = list(targets)
        for target in given:
            if not isinstance(target, Claim | str | os.PathLike):
                raise InputError(f"{target!r} is not a function under @claim, an id or a file")
        words = [os.fspath(target) for target in given if not isinstance(target, Claim)]
        words = [part for word in words for part in re.split(r"(?<=\.py):", word)]
        files = dict.fromkeys(Path(word) for word in words if word.lower().endswith(".py"))
        return cls(
            tuple(target for target in given if isinstance(target, Claim)),
            tuple(word for word in words if Path(word) not in files),
            tuple(map(UserFile, files)),
            mutants,
        )

    def __call__(self) -> list[Claim]:
        in_files = [_claims_of(file) for file in self.files]
        chosen = list(self.claims)
        for id in self.ids:
            own = [claim for claims in in_files for claim in claims]
            if not (found := _below(id, own) or _below(id, _built_in(id))):
                raise _unknown(id, [*own, *_built_in(id)])
            chosen += found
        for claims in in_files:
            if not set(chosen) & set(_with_mutants(claims)):
                chosen += [claim for claim in claims if not _is_mutant(claim)]
        if not chosen:
            chosen = [claim for claim in catalogue() if not _is_mutant(claim)]
            chosen += statements_with_slips() if self.mutants else ()
        if self.mutants and not (chosen := [c for c in _with_mutants(chosen) if _is_mutant(c)]):
            raise InputError("--mutants: the chosen claims have no planted errors")
        return list(dict.fromkeys(chosen))


def find(id: str, file: str | os.PathLike[str] | None = None) -> Claim:
    """The claim or planted error with exactly this id, from the catalogue or from a file."""
    claims = _with_mutants(_built_in(id) if file is None else _claims_of(UserFile(Path(file))))
    for claim in claims:
        if claim.id.lower() == id.lower():
            return claim
    if below := _below(id, claims):
        raise InputError(f"{id!r} has parts; choose one of {', '.join(c.id for c in below)}")
    raise _unknown(id, claims)


def find_one(words: Sequence[str]) -> Claim:
    """The claim that an id, a file, or a file and an id single out."""
    selection = Selection.of(words)
    claims = selection()
    named = [claim for claim in claims if claim.id.lower() in map(str.lower, selection.ids)]
    if len(named or claims) > 1:
        raise InputError(
            f"name one of these claims too: {', '.join(c.id for c in named or claims)}"
        )
    return (named or claims)[0]


def _built_in(id: str) -> Sequence[Claim]:
    """The package's claims among which to look for an id. The slips are loaded only if named."""
    return statements_with_slips() if id.lower().startswith("slips") else catalogue()


def _claims_of(file: UserFile) -> list[Claim]:
    if not (claims := claims_in(vars(file.module))):
        raise InputError(f"{file}: no function in it is under @claim")
    return claims


def _is_mutant(claim: Claim) -> bool:
    return claim.parent is not None and claim in claim.parent.mutants


def _with_mutants(claims: Sequence[Claim]) -> list[Claim]:
    return list(dict.fromkeys(each for claim in claims for each in (claim, *claim.mutants)))


def _below(id: str, claims: Sequence[Claim]) -> list[Claim]:
    """The claim or planted error with this id, and the claims whose ids continue it after a dot."""
    wanted = id.lower()
    return [
        claim
        for claim in _with_mutants(claims)
        if (name := claim.id.lower()) in (wanted, wanted.replace("_", "-"))
        or (name.startswith(wanted + ".") and not _is_mutant(claim))
    ]


def _unknown(id: str, claims: Sequence[Claim]) -> InputError:
    ids = [claim.id for claim in _with_mutants(claims)]
    return unknown("claim", id, dict.fromkeys([*(name.split(".")[0] for name in ids), *ids]))
