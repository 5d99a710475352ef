"""The results that the package checks: one folder for each source, and in it one file for each
result. A folder's `MODULES` lists its files, in reading order."""

import importlib
from collections.abc import Iterator
from functools import cache

from lastiterate.checking.claim import Claim, claims_in

SOURCES = ("paper", "ours", "notes", "published")


@cache
def catalogue() -> tuple[Claim, ...]:
    """The claims of the default audit."""
    return tuple(dict.fromkeys(claim for source in SOURCES for claim in _claims_of(source)))


@cache
def statements_with_slips() -> tuple[Claim, ...]:
    """The claims that exist only for their planted errors, which test the search."""
    return tuple(_claims_of("slips"))


def _claims_of(folder: str) -> Iterator[Claim]:
    for name in importlib.import_module(f"{__name__}.{folder}").MODULES:
        yield from claims_in(vars(importlib.import_module(f"{__name__}.{folder}.{name}")))
