"""Hill climbing on Hypothesis's own choices, among the cases that the strategies draw."""

from collections.abc import Iterable
from random import Random

from lastiterate.checking.drawing.tape import Choices, at_random
from lastiterate.checking.search.visiting import LEAST_GAIN, Stage, Visit, Visitor, best_of

_PATIENCE, _PATIENCE_AT_A_TIE = 20, 5
"""A climb is given up after this many nudges in a row that gain next to nothing."""


def climb_by_nudges(
    visitor: Visitor, starts: Iterable[Visit | None], draws: int
) -> Stage[Visit | None]:
    """Climb from one start after another, the best first, and return the best visit of all.

    Most claims are tight at some trivial case, which draws climbs toward it and leads nowhere. So
    a climb that reaches a tie is soon given up, and only one tie is tried ahead of other starts.
    """
    ranked = sorted(filter(None, starts), key=lambda visit: visit.score, reverse=True)
    ranked[1:] = sorted(ranked[1:], key=lambda visit: visit.is_tie or not visit.is_decided)
    best, had_failure = best_of(*ranked), visitor.worst is not None
    for here in ranked:
        idle, script = 0, None
        while idle < (_PATIENCE_AT_A_TIE if here.is_tie else _PATIENCE):
            if not draws or visitor.is_spent or (visitor.worst and not had_failure):
                return best
            draws -= 1
            new = yield from visitor.visit_script(script or _nudged(here.choices, visitor.random))
            new = new or here
            idle = 0 if new.excess > here.excess + LEAST_GAIN else idle + 1
            # A nudge that gains is carried further, and one that loses is tried the other way.
            if new.score > here.score:
                script = _onward(here.choices, new.choices, 3)
            else:
                is_loss = script is None and new.score < here.score
                script = _onward(here.choices, new.choices, -1) if is_loss else None
            # An equal score is accepted too, so that a plateau can be crossed.
            here = new if new.score >= here.score else here
            best = best_of(best, here)
    return best


def _nudged(choices: Choices, random: Random) -> Choices:
    """The choices with a few of them moved a little, drawn afresh, or reset to their simplest."""
    script = list(choices)
    while script:
        position, kind = random.randrange(len(script)), random.random()
        choice = script[position]
        low, high, simplest, value = choice[:4]
        if kind < 0.15:
            script[position] = choice.to(simplest)
        elif kind < 0.45 or high - low < 3:
            script[position] = choice.to(at_random(choice, random))
        else:
            reach = min(high - low, 4 * abs(value - simplest) + 16).bit_length() - 1
            step = 1 + random.getrandbits(random.randrange(reach))
            script[position] = choice.to(value + random.choice((step, -step)))
        if random.random() < 0.55:
            break
    return tuple(script)


def _onward(old: Choices, new: Choices, factor: int) -> Choices | None:
    """The choices old + factor·(new − old), or None if the shapes differ or nothing moves."""
    if len(old) != len(new) or any(a[:2] != b[:2] for a, b in zip(old, new, strict=True)):
        return None
    moved = tuple(
        a.to(a.value + factor * (b.value - a.value)) for a, b in zip(old, new, strict=True)
    )
    return None if moved in (old, new) else moved
