"""How far a search looked: the range of each input over the cases that could have failed."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from numbers import Number
from typing import TYPE_CHECKING, Any, NamedTuple

from lastiterate.model import Law, Problem, Value, Vector

if TYPE_CHECKING:
    from lastiterate.checking.case import Case
    from lastiterate.checking.tape import Choices

LOW_TIGHTNESS = 0.1
_TIE = 1e-9
"""A case is the tightest only if it beats the earlier ones by more than this share."""
_LARGE, _SMALL = 8, 1e-3
"""Nothing between these magnitudes counts as an edge."""


class Extent(NamedTuple):
    """`smallest` is the least magnitude other than 0, or 0 if there was no other."""

    least: float
    greatest: float
    smallest: float

    @classmethod
    def of(cls, numbers: Sequence[float]) -> Extent:
        return cls(min(numbers), max(numbers), min((abs(x) for x in numbers if x), default=0))

    def __or__(self, other: Extent) -> Extent:
        smallest = min(self.smallest, other.smallest) or self.smallest or other.smallest
        return Extent(min(self.least, other.least), max(self.greatest, other.greatest), smallest)

    def __str__(self) -> str:
        if self.least == self.greatest:
            return f"always {_shown(self.least)}"
        text = f"from {_shown(self.least)} to {_shown(self.greatest)}"
        is_hidden = self.least <= 0 and 0 < self.smallest < 1
        return text + f" (as near to 0 as {_shown(self.smallest)})" * is_hidden


@dataclass
class Coverage:
    """`ranges` has an entry for each number, length, horizon and dimension among the inputs.
    `at_tightest` has their values, in the case of that `tightness`, that would be an edge if the
    search had gone no further. `left_out` counts the cases that were not judged, by the reason.
    `programmes` counts the semidefinite ones that led to no counterexample, and `most_vectors` is
    the size of the largest."""

    ranges: dict[str, Extent] = field(default_factory=dict)
    tightness: float | None = None
    at_tightest: dict[str, list[float]] = field(default_factory=dict)
    left_out: dict[str, int] = field(default_factory=dict)
    first_error: str = ""
    programmes: int = 0
    most_vectors: int = 0

    def add(self, cases: Sequence[Case], names: Iterable[str], parts: Choices) -> None:
        """The cases of one draw, whose `parts` show the ends that its strategies state."""
        decided = [case for case in cases if case.comparison is not None]
        for name in names if decided else ():
            values = {id(case.inputs[name]): case.inputs[name] for case in decided}
            self._extend(_extents(name, values.values()))
        measured = [case for case in decided if case.tightness is not None]
        if not measured:
            return
        tightest = max(measured, key=lambda case: case.tightness or 0)
        if self._is_beaten_by(tightest.tightness):
            stated = {abs(_as_float(end)) for part in parts if part.is_real for end in part[:2]}
            self.at_tightest = {
                label: [x for x in extent if _may_be_an_edge(x) and abs(x) not in stated]
                for name in names
                for label, extent in _extents(name, [tightest.inputs[name]]).items()
            }
        self.tightness = max(self.tightness or 0, tightest.tightness or 0)

    def _extend(self, extents: dict[str, Extent]) -> None:
        for label, extent in extents.items():
            self.ranges[label] = self.ranges.get(label, extent) | extent

    def _is_beaten_by(self, tightness: float | None) -> bool:
        if tightness is None or self.tightness is None:
            return tightness is not None
        return tightness > self.tightness * (1 + _TIE)

    def merged(self, later: Coverage) -> Coverage:
        ratios = [ratio for ratio in (self.tightness, later.tightness) if ratio is not None]
        both = Coverage(
            dict(self.ranges),
            max(ratios, default=None),
            later.at_tightest if self._is_beaten_by(later.tightness) else self.at_tightest,
            {
                reason: self.left_out.get(reason, 0) + later.left_out.get(reason, 0)
                for reason in self.left_out | later.left_out
            },
            self.first_error or later.first_error,
            self.programmes + later.programmes,
            max(self.most_vectors, later.most_vectors),
        )
        both._extend(later.ranges)
        return both

    def warnings(self) -> list[str]:
        """Why a pass may say less than it seems to."""
        edges = {
            (label, abs(x)): f"{label} = {_shown(x)}"
            for label, values in self.at_tightest.items()
            for x in values
            if _is_edge(x, self.ranges[label])
        }.values()
        found = []
        if edges:
            found.append(
                f"the tightest case lay on the edge of what was searched ({', '.join(edges)}), "
                "so the claim may fail beyond it"
            )
        if self.tightness is not None and self.tightness < LOW_TIGHTNESS:
            found.append(
                f"lhs/rhs never passed {self.tightness:.2g}, so a wrong constant would have "
                "passed too"
            )
        if self.first_error:
            found.append(f"beyond the strategies' usual draws, {self.first_error}")
        return found

    def to_json(self) -> dict[str, Any]:
        return {
            "ranges": {label: extent._asdict() for label, extent in self.ranges.items()},
            "at_tightest": {label: xs for label, xs in self.at_tightest.items() if xs},
            "left_out": self.left_out,
            "first_error": self.first_error,
            "programmes": self.programmes,
            "most_vectors": self.most_vectors,
        }

    @classmethod
    def from_json(cls, document: dict[str, Any], tightness: float | None) -> Coverage:
        ranges = {label: Extent(**extent) for label, extent in document["ranges"].items()}
        return cls(
            ranges,
            tightness,
            document["at_tightest"],
            document["left_out"],
            document["first_error"],
            document["programmes"],
            document["most_vectors"],
        )


def _may_be_an_edge(x: float) -> bool:
    return abs(x) >= _LARGE or 0 < abs(x) <= _SMALL


def _is_edge(x: float, extent: Extent) -> bool:
    if abs(x) <= _SMALL:
        return extent.least < extent.greatest and abs(x) == extent.smallest
    return extent.least < extent.greatest and x == (extent.greatest if x > 0 else extent.least)


def _extents(name: str, values: Iterable[Any]) -> dict[str, Extent]:
    found: dict[str, list[float]] = {}
    for value in values:
        for label, numbers in _measures(name, value):
            found.setdefault(label, []).extend(map(_as_float, numbers))
    return {label: Extent.of(numbers) for label, numbers in found.items() if numbers}


def _measures(name: str, value: Any) -> Iterator[tuple[str, Iterable[Any]]]:
    if isinstance(value, Problem):
        yield f"{name}.horizon", [value.horizon]
        yield f"dimension of {name}", [len(value.start) if isinstance(value.start, Vector) else 1]
        yield f"{name}.stepsize", _numbers_in(value.stepsize)
        yield f"{name}.start", _numbers_in(value.start)
        yield (
            f"{name}.noise" if type(value.noise) is Law else f"numbers in {name}.noise",
            _numbers_in(value.noise.values if type(value.noise) is Law else value.noise),
        )
        if (method := value.method) is not None:
            for option, setting in method.arguments().items():
                yield f"{name}.method.{option} ({type(method).__name__})", _numbers_in(setting)
    elif isinstance(value, Law):
        yield f"values of {name}", _numbers_in(value.values)
        yield f"probabilities of {name}", [mass for _, mass in value.atoms]
    elif isinstance(value, Vector):
        yield f"dimension of {name}", [len(value)]
        yield name, value
    elif isinstance(value, list | tuple):
        yield f"length of {name}", [len(value)]
        yield f"terms of {name}", _numbers_in(value)
    else:
        yield f"numbers in {name}" if isinstance(value, Value) else name, _numbers_in(value)


def _numbers_in(value: Any) -> Iterator[Any]:
    if type(value) in (list, tuple):
        for item in value:
            yield from _numbers_in(item)
    elif isinstance(value, Value):
        yield from _numbers_in(tuple(value.arguments().values()))
    elif isinstance(value, float):
        yield from [value] * math.isfinite(value)
    elif isinstance(value, Number) and not isinstance(value, bool | complex):
        yield value


def _as_float(number: Any) -> float:
    try:
        return float(number)
    except OverflowError:
        return sys.float_info.max if number > 0 else -sys.float_info.max


def _shown(x: float) -> str:
    return f"{x:.0f}" if x == round(x) and abs(x) < 1e6 else f"{x:.3g}"
