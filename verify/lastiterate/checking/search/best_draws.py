"""The draws that are worth climbing from.

Many claims are tight at a trivial case, from which no climb leads anywhere. So besides the best
draw of all, the best is kept for each *feature*: each type of object among the inputs, each power
of 2 of each size, and each order of magnitude of each lone number.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable, Iterator
from itertools import islice

from lastiterate.checking.search.parts import groups_of, offset_of, sizes_of
from lastiterate.checking.search.visiting import LEAST_GAIN, Visit, Visitor
from lastiterate.model import Value

_FEW_ROLES = 6
"""Magnitudes are features only in draws with at most this many roles, to keep features few."""


class BestDraws:
    """The best of a visitor's visits for each feature."""

    def __init__(self, visitor: Visitor) -> None:
        self._visitor, self._noted = visitor, 0
        self._best: dict[Hashable, Visit] = {}
        self._times_chosen: Counter[int] = Counter()

    def ranked(self) -> list[Visit]:
        """The draws that are best for some feature, with the nearest to failing first."""
        for visit in islice(self._visitor.visits.values(), self._noted, None):
            for feature in self._features(visit):
                if feature not in self._best or _is_better(visit, self._best[feature]):
                    self._best[feature] = visit
        self._noted = len(self._visitor.visits)
        distinct = {id(visit): visit for visit in self._best.values()}.values()
        return sorted(distinct, key=lambda visit: visit.score, reverse=True)

    def promising(self) -> Visit:
        """One of those draws at random. A draw is more likely if it is near to failing, has many
        parts, is cheap, and has seldom been chosen."""
        ranked = self.ranked()
        weights = [
            min(len(visit.parts), 30) ** 2
            * (0.2 if visit.is_tie else 1)
            / (1 + 2 * self._times_chosen[id(visit)])
            / (0.25 - visit.excess)
            / (1 + 8 * visit.cost / self._visitor.allowance.wide_case)
            for visit in ranked
        ]
        (chosen,) = self._visitor.random.choices(ranked, weights if any(weights) else None)
        self._times_chosen[id(chosen)] += 1
        return chosen

    def _features(self, visit: Visit) -> Iterator[Hashable]:
        yield None
        if not visit.is_decided:
            return
        objects = [value for value in visit.extreme.inputs.values() if isinstance(value, Value)]
        fields = [field for value in objects for field in value.arguments().values()]
        types = [type(x).__name__ for x in objects + fields if isinstance(x, Value)]
        yield from types
        for size in sizes_of(visit.parts, self._visitor.allowance):
            yield size.first.role, size.value.bit_length(), *types[:2]
        groups = groups_of(visit.parts)
        for part in (visit.parts[group[0]] for group in groups if len(group) == 1):
            if part.is_real and len(groups) <= _FEW_ROLES:
                anchor, offset = offset_of(part)
                exponent = math.log10(min(abs(offset), 1e300) or 1)
                # The further from 1, the more magnitudes share a class.
                yield part.role, anchor, round(1.5 * math.asinh(exponent))


def _is_better(new: Visit, old: Visit) -> bool:
    """Of two draws that are about equally near to failing, the earlier is the simpler."""
    return new.score > (old.failure is not None, old.excess + LEAST_GAIN)
