"""The published results that the package checks: one folder for each source, and in it one file for
each result. A folder's `MODULES` lists its files, in reading order."""

import importlib
from functools import cache

from lastiterate.checking.claim import Claim, claims_in

SOURCES = ("paper", "ours", "notes", "published")


@cache
def catalogue() -> tuple[Claim, ...]:
    found: list[Claim] = []
    for source in SOURCES:
        for name in importlib.import_module(f"{__name__}.{source}").MODULES:
            found += claims_in(vars(importlib.import_module(f"{__name__}.{source}.{name}")))
    return tuple(dict.fromkeys(found))
