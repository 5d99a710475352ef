"""Turns formulas into a function that moves an array of paths. It runs on NumPy, or is compiled.

The array has one row for each group of lanes. A row is divided into slots, and each slot holds one
float for every lane.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from lastiterate.engines.compiled.compiling import kernel
from lastiterate.engines.sample.confidence import Floats
from lastiterate.engines.sample.generator import LANES
from lastiterate.symbolic.code import FUNCTIONS, Code, Term, statements

_SLOT, _DRAWN, _NAME = map(re.compile, (r"slot\[(\d+)\]", r"drawn\[(\d+)\]", r"v\d+"))
_ON_ARRAYS = """
def advance(paths, draws, timetable):
    for step in range(len(timetable)):
        {each_step}
        {each_lane}
"""
_COMPILED = f"""
def advance(paths, draws, timetable):
    for group in range(len(paths)):
        lanes = paths[group]
        for step in range(len(timetable)):
            {{each_step}}
            for lane in range({LANES}):
                {{each_lane}}
"""


def slot(number: int) -> Code:
    """The code that reads a slot."""
    return Code(f"slot[{number}]", varies=True)


def drawn(row: int) -> Code:
    """The code that reads one of the step's draws."""
    return Code(f"drawn[{row}]", varies=True)


def scheduled(column: int) -> Code:
    """The code that reads a number that depends only on k."""
    return Code(f"timetable[step, {column}]")


class Program:
    """A function that takes one step for each row of a timetable. A step stores each of the
    `results` in the slot with that number. The draws have the shape (rows, groups, steps, lanes).
    """

    def __init__(self, results: Mapping[int, Term]) -> None:
        # On NumPy a slot is a view, which one store could change before the next reads it.
        terms = [
            Code("+{}", t) if type(t) is Code and not t.operands else t for t in results.values()
        ]
        self._each_step, self._each_lane, names = statements(terms)
        self._each_lane += [f"slot[{n}] = {name}" for n, name in zip(results, names, strict=True)]
        self._compiled: Callable[..., None] | None = None

    @cached_property
    def _on_arrays(self) -> Any:
        source = _ON_ARRAYS.format(
            each_step="; ".join(self._each_step), each_lane="; ".join(_freeing(self._each_lane))
        )
        source = _SLOT.sub(
            lambda n: f"paths[:, {int(n[1]) * LANES}:{(int(n[1]) + 1) * LANES}]", source
        )
        return _defined(_DRAWN.sub(r"draws[\1, :, step]", source), _where_on_arrays)

    def __len__(self) -> int:
        """The number of operations in one step of one path."""
        return len(self._each_lane)

    def compile(self) -> None:
        """Use compiled code from now on. Compiling takes about half a second."""
        if self._compiled is None:
            source = _COMPILED.format(
                each_step="; ".join(self._each_step), each_lane="; ".join(self._each_lane)
            )
            source = _SLOT.sub(lambda n: f"lanes[{int(n[1]) * LANES} + lane]", source)
            self._compiled = _compiled(_DRAWN.sub(r"draws[\1, group, step, lane]", source))

    def __call__(self, paths: Floats, draws: Floats, timetable: Floats) -> None:
        with np.errstate(all="ignore"):
            (self._compiled or self._on_arrays)(paths, draws, timetable)


def _freeing(lines: list[str]) -> Iterator[str]:
    """The same lines, with each array deleted after its last use. The few arrays that are still
    needed then stay in the cache."""
    made = {line.partition(" ")[0] for line in lines}
    last_use = {name: line for line in lines for name in _NAME.findall(line) if name in made}
    for line in lines:
        yield line
        yield from (
            f"del {name}" for name in set(_NAME.findall(line)) if last_use.get(name) is line
        )


def _defined(source: str, where: Callable[..., Any]) -> Any:
    """Execute the source of `advance`. It holds only our names and floats, and no user's text."""
    exec(source, namespace := FUNCTIONS | {"where": where})
    return namespace["advance"]


@lru_cache(maxsize=64)
def _compiled(source: str) -> Any:
    return kernel(fused=True, allocates=False)(_defined(source, _where))


def _where_on_arrays(condition: Any, then: Any, otherwise: Any) -> Any:
    """`np.where` without its branch on each entry, which is three times slower on random data."""
    these, those = np.asarray(then).view(np.int64), np.asarray(otherwise).view(np.int64)
    return (those ^ (these ^ those) * condition).view(np.float64)


@kernel(allocates=False)
def _where(condition: bool, then: float, otherwise: float) -> float:
    return then if condition else otherwise
