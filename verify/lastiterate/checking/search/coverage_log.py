"""The record from which a shard's `Coverage` is made.

A pass states a range for each input, and no case inside all of those ranges may be *unsettled*:
undecided, or one at which the claim raised. The later stages of the search try sizes and scales
that a claim's author never had in mind, and some of those cases are unsettled even if the claim is
true. So there are two rules:

- An unsettled case within the ranges of the strategies' own draws counts as one of those draws, and
  there is no pass.
- Any other lies beyond those ranges in some measure. The stated range of that measure is cut short
  before it, and a warning says so.
"""

from __future__ import annotations

import math
import operator
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

from lastiterate.checking.case import Case
from lastiterate.checking.coverage import Coverage, Extent, is_large_or_small, shown
from lastiterate.checking.drawing.tape import Choices
from lastiterate.checking.inputs import Inputs
from lastiterate.checking.search.measures import extents_of, finite_float

_KEPT_CHARACTERS = 160


class CoverageLog:
    """Notes the cases of one shard. `names` are the claim's inputs."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._extents: dict[str, set[Extent]] = defaultdict(set)
        """For each measure, its extent in each draw that had a decided case."""
        self._usual: dict[str, Extent] = {}
        """The ranges over the strategies' own draws."""
        self._unsettled: list[tuple[dict[str, Extent], str]] = []
        self._tightest = Coverage()
        self._left_out = Counter[str]()

    def add(self, cases: Sequence[Case], parts: Choices, is_usual: bool) -> None:
        """Note the cases of one draw. It `is_usual` if the strategies made it by themselves."""
        decided = [case for case in cases if case.comparison is not None]
        for name in self._names if decided else ():
            values = {id(case.inputs[name]): case.inputs[name] for case in decided}
            for label, extent in extents_of(name, values.values(), parts).items():
                self._extents[label].add(extent)
                if is_usual:
                    self._usual[label] = self._usual.get(label, extent) | extent
        if measured := [case for case in decided if case.tightness is not None]:
            self._note_tightness(max(measured, key=lambda case: case.tightness or 0), parts)

    def _note_tightness(self, case: Case, parts: Choices) -> None:
        tightest = self._tightest
        if tightest.is_beaten_by(case.tightness):
            # The claim is not meant to hold beyond an end that a strategy states for a real.
            stated = {abs(finite_float(end)) for part in parts if part.is_real for end in part[:2]}
            tightest.at_tightest = {
                label: [x for x in extent if is_large_or_small(x) and abs(x) not in stated]
                for label, extent in self._measured(case.inputs, parts).items()
            }
        tightest.tightness = max(tightest.tightness or 0, case.tightness or 0)

    def _measured(self, inputs: Inputs, parts: Choices) -> dict[str, Extent]:
        return {
            label: extent
            for name in self._names
            if name in inputs
            for label, extent in extents_of(name, [inputs[name]], parts).items()
        }

    def count_left_out(self, reason: str) -> None:
        self._left_out[reason] += 1

    def exclude(self, inputs: Inputs, parts: Choices, what_happened: str) -> bool:
        """Keep an unsettled case outside the stated ranges. Returns False, and does nothing, if the
        case lies within the ranges of the strategies' own draws."""
        extents = self._measured(inputs, parts)
        if not self._possible_cuts(extents):
            return False
        self._unsettled.append((extents, _abridged(what_happened)))
        return True

    def _possible_cuts(self, extents: dict[str, Extent]) -> list[tuple[str, int]]:
        """The measures in which a case lies beyond the usual draws, each with the direction."""
        return [
            (label, direction)
            for label, extent in extents.items()
            if label in self._usual
            for direction, reach in enumerate(_reaches(extent))
            if reach > _reaches(self._usual[label])[direction] > -math.inf
        ]

    def coverage(self) -> Coverage:
        """For each unsettled case, the range is cut that loses the fewest decided draws."""
        kept, narrowed = dict(self._extents), dict[str, str]()
        for extents, what_happened in self._unsettled:
            cuts = []
            for label, direction in self._possible_cuts(extents):
                limit = _reaches(extents[label])[direction]
                lost = {each for each in kept[label] if _reaches(each)[direction] >= limit}
                cuts.append((len(lost), label not in narrowed, label, direction, lost))
            *_, label, direction, lost = min(cuts)
            kept[label] = kept[label] - lost
            if lost or label not in narrowed:
                narrowed[label] = f"at {shown(extents[label][direction])}, {what_happened}"
        ranges = {label: reduce(operator.or_, extents) for label, extents in kept.items()}
        left_out = dict(self._left_out)
        return replace(self._tightest, ranges=ranges, left_out=left_out, narrowed=narrowed)


def _reaches(extent: Extent) -> tuple[float, float, float]:
    """How far an extent goes downward, upward and toward 0, each as a number that is larger the
    further it goes. A stated range says how near it comes to 0 only if that is under 1."""
    toward_zero = -extent.smallest if 0 < extent.smallest < 1 else -math.inf
    return -extent.least, extent.greatest, toward_zero


def _abridged(text: str) -> str:
    """The two ends of a long message, whose middle is most often a list of inputs."""
    if len(text) <= 2 * _KEPT_CHARACTERS:
        return text
    return f"{text[:_KEPT_CHARACTERS]} … {text[-_KEPT_CHARACTERS:]}"
