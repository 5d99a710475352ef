"""How much work a shard may do, and how far it may reach. Work is in estimated nanoseconds."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any, NamedTuple

from lastiterate.arithmetic.work import spend
from lastiterate.checking.claim import DRAWS, Claim

_SECOND = 1e9
_CATALOGUES_SHARE = 1 / 32
_SHARDS_PER_WIDENING = 8
_LINE = 400


class Allowance(NamedTuple):
    """`drawing` is for the strategies' own draws, `widening` for the stages after them, and
    `shrinking` for a failure. `case` and `wide_case` are the most that one case may cost in the
    first two. Sizes reach `stretch` times as far as at effort 1, and so do exponents of ten."""

    drawing: float
    case: float
    widening: float
    wide_case: float
    shrinking: float
    stretch: int

    @classmethod
    def of(cls, claim: Claim, shard: int) -> Allowance:
        length, stretch = claim.draws / DRAWS, min((shard + 1).bit_length(), 8)
        widening = 0 if claim.subject else 5 * _SECOND * length
        drawing = 2 * _SECOND * max(length, 1) * stretch
        case = drawing / min(claim.draws, 8)
        if claim.is_in_package:
            # Their strategies and their `draws` were sized for them, and they are run together.
            drawing, case, widening = (
                math.inf,
                math.inf,
                widening * _CATALOGUES_SHARE / max(length, 1),
            )
        if claim.is_in_package and claim.pointwise and shard % _SHARDS_PER_WIDENING:
            # z3 proves these at every scale, so more effort goes mostly into more cases.
            widening = 0
        if not claim.given.keys() - claim.fixed.keys():
            # The claim is about the listed points alone, so none may be left out.
            drawing, case, widening = math.inf, math.inf, 0
        return cls(drawing, case, widening, widening * stretch / 32, 1.5 * _SECOND, stretch)

    @property
    def digits(self) -> int:
        """Magnitudes run from 10 to minus this power, to 10 to this power."""
        return 20 * min(self.stretch, 4)

    @property
    def longest_list(self) -> int:
        return 256 * min(self.stretch, 4)


@contextmanager
def counting_lines(file: str) -> Iterator[None]:
    """Charge for each line that is run in the claim's own file. At a scale that its author never
    tried, a loop such as `range(int(1 / epsilon))` may never end, and touch no number of ours."""

    def on_line(frame: FrameType, event: str, argument: object) -> Any:
        spend(_LINE)
        return on_line

    def on_call(frame: FrameType, event: str, argument: object) -> Any:
        return on_line if frame.f_code.co_filename == file else None

    before = sys.gettrace()
    sys.settrace(on_call)
    try:
        yield
    finally:
        sys.settrace(before)
