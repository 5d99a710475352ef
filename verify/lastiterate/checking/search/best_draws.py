"""The draws that are worth climbing from.

Many claims are tight at a trivial case, from which no climb leads anywhere. So besides the best
draw of all, the best is kept for each type of object, each order of each size, and each scale.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable, Iterator
from itertools import islice

from lastiterate.checking.search.parts import groups_of, offset_of, sizes_of
from lastiterate.checking.search.visiting import Visit, Visitor
from lastiterate.model import Value

LEAST_GAIN = 1e-4
"""Excesses that are nearer together than this count as the same."""
_FEW_ROLES = 6
"""With more, a draw for each scale of each would be too many to climb from."""


class BestDraws:
    def __init__(self, visitor: Visitor) -> None:
        self._visitor, self._noted = visitor, 0
        self._best: dict[Hashable, Visit] = {}
        self._times_chosen: Counter[int] = Counter()

    def ranked(self) -> list[Visit]:
        """Of all the visits so far, with the best first."""
        for visit in islice(self._visitor.visits.values(), self._noted, None):
            for feature in self._features(visit):
                if feature not in self._best or visit.height > self._best[feature].height:
                    self._best[feature] = visit
        self._noted = len(self._visitor.visits)
        distinct = {id(visit): visit for visit in self._best.values()}.values()
        return sorted(distinct, key=lambda visit: visit.height, reverse=True)

    def promising(self) -> Visit:
        """Most likely one that is near to failing, has many parts, and has seldom been chosen."""
        ranked = self.ranked()
        weights = [
            min(len(visit.parts), 30) ** 2
            * (0.2 if is_a_tie(visit) else 1)
            / (1 + 2 * self._times_chosen[id(visit)])
            / (0.25 - visit.extreme.excess)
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
                # The classes of scale widen away from 1.
                yield part.role, anchor, round(1.5 * math.asinh(exponent))


def is_a_tie(visit: Visit) -> bool:
    """That is most often a trivial case, where a climb has nothing to follow."""
    return abs(visit.extreme.excess) < LEAST_GAIN
