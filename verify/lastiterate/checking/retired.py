"""Constants that the catalogue's claims had in release 0.1.0, and no longer have.

That release planted its errors through constants, and its `tighten` stored them in witnesses. For
those witnesses to replay, retired.toml keeps the place of each constant in today's formula. Giving
such a constant a value turns it into a replacement.
"""

from __future__ import annotations

import tomllib
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lastiterate.arithmetic import exact
from lastiterate.checking.encoding import source_of
from lastiterate.checking.inputs import Inputs
from lastiterate.checking.replacing import Rewrite

if TYPE_CHECKING:
    from lastiterate.checking.claim import Claim


def retired_constants(claim: Claim) -> Inputs:
    """The claim's retired constants, with the values that the release gave them."""
    return dict(_table()["values"].get(_released_id(claim), {})) if claim.is_in_package else {}


def with_retired(claim: Claim, chosen: Inputs) -> Rewrite:
    """The claim's formula as the release had it, with the `chosen` values of retired constants.
    The release's values stand in for the claim's own replacements."""
    id, formulas = _released_id(claim), _table()["formulas"]
    chosen = {name: _number(value, name) for name, value in chosen.items()}
    chosen = {**(claim.rewrite.retired if claim.rewrite else {}), **chosen}
    values = retired_constants(claim) | chosen
    spelled = {name: source_of(_number(value, name)) for name, value in values.items()}
    formula = formulas.get(id) or formulas[_first_ancestor(claim).id]
    replacements = tuple((old, new.format(**spelled)) for old, new in formula.items())
    return Rewrite(id, claim.written, replacements, None, chosen)


def _number(value: Any, name: str) -> Any:
    return value if isinstance(value, int) else exact(value, name)


def _released_id(claim: Claim) -> str:
    """The id of the claim that gave this one its formula."""
    return claim.rewrite.id if claim.rewrite else _first_ancestor(claim).id


def _first_ancestor(claim: Claim) -> Claim:
    return _first_ancestor(claim.parent) if claim.parent else claim


@cache
def _table() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
