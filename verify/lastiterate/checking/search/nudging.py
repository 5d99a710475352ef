"""A climb on Hypothesis's own choices, which stays among the values that the strategies draw."""

from collections.abc import Iterable
from operator import attrgetter
from random import Random

from lastiterate.checking.search.visiting import Drawing, Visit, Visitor
from lastiterate.checking.tape import Choices, Tape, at_random

_CLIMBERS = 4
_HEIGHT = attrgetter("height")


def climb_by_nudges(
    visitor: Visitor, starts: Iterable[Visit | None], draws: int
) -> Drawing[Visit | None]:
    """Nudge the best few draws, and return the best. A move that gains is doubled, one that loses
    is reversed, and a tie is accepted, so that a plateau can be crossed."""
    climbers = sorted(filter(None, starts), key=_HEIGHT, reverse=True)[:_CLIMBERS]
    random, had_failure = visitor.random, visitor.worst is not None
    place, script = 0, None
    for number in range(draws if climbers else 0):
        if visitor.is_spent or (visitor.worst and not had_failure):
            break
        if script is None:
            # By half-way, only the best climber is left.
            climbers.sort(key=_HEIGHT, reverse=True)
            place = random.randrange(1 + len(climbers) * max(0, draws - 2 * number - 1) // draws)
        old = climbers[place]
        tape = Tape(script or _nudged(old.choices, random), random)
        new = (yield from visitor.visit(tape)) or old
        if new.height >= old.height:
            climbers[place] = new
        if new.height > old.height:
            script = _onward(old.choices, new.choices, 3)
        else:
            is_loss = script is None and new.height < old.height
            script = _onward(old.choices, new.choices, -1) if is_loss else None
    return max(climbers, key=_HEIGHT, default=None)


def _nudged(choices: Choices, random: Random) -> Choices:
    """A neighbour: a few choices moved a little, moved far, or reset."""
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
    """`old`, moved `factor` times as far as `new` is from it; None if their shapes differ."""
    if len(old) != len(new) or any(a[:2] != b[:2] for a, b in zip(old, new, strict=True)):
        return None
    moved = tuple(
        a.to(a.value + factor * (b.value - a.value)) for a, b in zip(old, new, strict=True)
    )
    return None if moved in (old, new) else moved
