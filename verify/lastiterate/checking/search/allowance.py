"""How much work one shard of a search may do, and how far it may reach.

Work is counted in estimated nanoseconds (see `arithmetic/work.py`). No clock is read, so the same
seed and effort give the same search on a fast machine and on a slow one.
"""

from __future__ import annotations

import dis
import math
from contextlib import AbstractContextManager
from types import CodeType, FrameType
from typing import Any, NamedTuple

from lastiterate.arithmetic.work import spend
from lastiterate.checking.claim import DRAWS, Claim
from lastiterate.line_tracing import trace_function
from lastiterate.model.fingerprint import users_code

_SECOND = 1e9
_CATALOGUES_SHARE = 1 / 48
"""The share of the usual work that a true result of the catalogue gets for the wide stages."""
_SHARDS_PER_WIDENING = 8
_LINE_COST = 400


class Allowance(NamedTuple):
    """The work that one shard may spend on each stage, and on any one case in it."""

    drawing: float
    """For the strategies' own draws."""
    case: float
    """For one case among those draws."""
    widening: float
    """For the wide stages: the solver, and the climbs to other sizes and scales."""
    wide_case: float
    """For one case in the wide stages."""
    shrinking: float
    """For making a failure simpler, or worse."""
    stretch: int
    """How many times further than at effort 1 the sizes and the powers of ten may go."""

    @classmethod
    def of(cls, claim: Claim, shard: int) -> Allowance:
        """Work is in proportion to the claim's `draws`, and later shards reach further."""
        length, stretch = claim.draws / DRAWS, min((shard + 1).bit_length(), 8)
        widening = 0 if claim.subject else 7.5 * _SECOND * length
        drawing = 2 * _SECOND * max(length, 1) * stretch
        case = drawing / min(claim.draws, 8)
        if has_known_cost(claim):
            drawing, case = math.inf, math.inf
        if has_known_cost(claim) and claim.expected == "passed":
            # These spend all that they are allowed, and the whole catalogue has one minute.
            widening *= _CATALOGUES_SHARE / max(length, 1)
            if claim.pointwise and shard % _SHARDS_PER_WIDENING:
                # z3 proves these at every scale, so more effort goes mostly into more cases.
                widening = 0
        if not claim.given.keys() - claim.fixed.keys():
            # The claim is about the listed points alone, so none may be left out.
            drawing, case, widening = math.inf, math.inf, 0
        return cls(drawing, case, widening, widening * stretch / 48, 1.5 * _SECOND, stretch)

    @property
    def digits(self) -> int:
        """Magnitudes run from 10**-digits to 10**digits."""
        return 20 * min(self.stretch, 4)

    @property
    def longest_list(self) -> int:
        return 256 * min(self.stretch, 4)


def has_known_cost(claim: Claim) -> bool:
    """Whether the claim is one of the package's, whose strategies and `draws` were chosen to fit
    its cost. The slips are not: they test the search that a user's claim gets."""
    return claim.is_in_package and ".catalogue.slips." not in claim.written.__module__


def may_loop(claim: Claim) -> bool:
    """Whether the claim's lines must be counted. Counting slows all Python code several times over,
    the engines included, so a claim with no loop of its own is spared it."""
    codes = [claim.function.__code__, *users_code(claim.function, claim.constants)]
    return not has_known_cost(claim) and any(map(_has_loop, codes))


def _has_loop(code: CodeType) -> bool:
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    steps = dis.get_instructions(code)
    return any("JUMP_BACKWARD" in step.opname for step in steps) or any(map(_has_loop, inner))


def counting_lines(file: str) -> AbstractContextManager[None]:
    """Charge for each line that is run in the claim's own file. At a scale that its author never
    tried, a loop such as `range(int(1 / epsilon))` may never end, and touch no number of ours."""

    def on_line(frame: FrameType, event: str, argument: object) -> Any:
        spend(_LINE_COST)
        return on_line

    def on_call(frame: FrameType, event: str, argument: object) -> Any:
        return on_line if frame.f_code.co_filename == file else None

    return trace_function(on_call)
