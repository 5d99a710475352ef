"""The choices behind one draw of a strategy, which can be replayed, nudged and simplified."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from random import Random
from typing import NamedTuple


class Choice(NamedTuple):
    """An integer drawn from [low, high]."""

    low: int
    high: int
    simplest: int
    value: int

    def to(self, value: int) -> Choice:
        return Choice(self.low, self.high, self.simplest, min(max(value, self.low), self.high))

    @property
    def complexity(self) -> int:
        return 2 * abs(self.value - self.simplest) - (self.value > self.simplest)


Choices = tuple[Choice, ...]


class Tape:
    """Answers a strategy's requests from `script`, and after that at random or, with no `random`,
    as simply as it can.

    A request takes the next scripted choice with the same range. So a change that lengthens one
    list leaves the choices for the other inputs where they were. With `long_floats`, a float is
    drawn with all its digits, as it was for the witnesses that release 0.1.0 stored.
    """

    def __init__(
        self, script: Iterable[Choice] = (), random: Random | None = None, long_floats: bool = False
    ) -> None:
        self._script, self._random, self.long_floats = tuple(script), random, long_floats
        self._queues: dict[tuple[int, int], deque[int]] = defaultdict(deque)
        for choice in self._script:
            self._queues[choice.low, choice.high].append(choice.value)
        self.made: list[Choice] = []

    def choose(self, low: int, high: int, simplest: int, chance: float | None = None) -> int:
        """`chance` is the probability of 1, where the choice is a coin."""
        position = len(self.made)
        if queue := self._queues.get((low, high)):
            value = queue.popleft()
        elif position < len(self._script) and (old := self._script[position]).high - old.low > 1:
            # The range depends on an earlier choice that changed: keep the place within it.
            value = (
                low + ((old.value - old.low) * (high - low) * 2 // (old.high - old.low) + 1) // 2
            )
        elif self._random is None:
            value = simplest
        elif chance is not None:
            value = int(self._random.random() < chance)
        else:
            value = _fresh(self._random, low, high, simplest)
        self.made.append(Choice(low, high, simplest, value))
        return value


def _fresh(random: Random, low: int, high: int, simplest: int) -> int:
    kind, span = random.random(), high - low
    if span > 8 and kind < 0.15:
        return random.choice((low, high, simplest))
    if span > 8 and kind < (0.35 if span < 1 << 24 else 0.9):
        offset = random.getrandbits(1 + int(random.random() ** 2 * span.bit_length()))
        for value in random.sample((simplest + offset, simplest - offset), 2):
            if low <= value <= high:
                return value
    return low + random.randrange(span + 1)


def nudged(choices: Choices, random: Random) -> Tape:
    """A neighbour: a few choices moved a little, moved far, or reset."""
    script = list(choices)
    while script:
        position, kind = random.randrange(len(script)), random.random()
        low, high, simplest, value = choice = script[position]
        if kind < 0.15:
            script[position] = choice.to(simplest)
        elif kind < 0.45 or high - low < 3:
            script[position] = choice.to(_fresh(random, low, high, simplest))
        else:
            reach = min(high - low, 4 * abs(value - simplest) + 16).bit_length() - 1
            step = 1 + random.getrandbits(random.randrange(reach))
            script[position] = choice.to(value + random.choice((step, -step)))
        if random.random() < 0.55:
            break
    return Tape(script, random)


def complexity(choices: Choices) -> tuple[int, list[int]]:
    return len(choices), [choice.complexity for choice in choices]


def simplifications(choices: Choices, position: int) -> Iterator[Choices]:
    """Simpler scripts that differ from `position` on, the boldest first."""
    before, choice, after = choices[:position], choices[position], choices[position + 1 :]
    if not (distance := choice.value - choice.simplest):
        return
    size = abs(distance)
    for kept in dict.fromkeys((0, 1, 2, size // 16, size // 2, size - 1 - size // 8, size - 1)):
        if kept < size:
            yield (*before, choice.to(choice.simplest + (kept if distance > 0 else -kept)), *after)
    if distance < 0 and choice.simplest + size <= choice.high:
        yield (*before, choice.to(choice.simplest + size), *after)
    if choice.high - choice.low == 1:
        # A coin that came up 1 may have added an item to a list: cut the item out with it.
        for length in range(1, min(len(after), 6) + 1):
            yield (*before, *after[length:])


def onward(old: Choices, new: Choices, factor: int) -> Choices | None:
    """`old`, moved `factor` times as far as `new` is from it; None if their shapes differ."""
    if len(old) != len(new) or any(a[:2] != b[:2] for a, b in zip(old, new, strict=True)):
        return None
    moved = tuple(
        a.to(a.value + factor * (b.value - a.value)) for a, b in zip(old, new, strict=True)
    )
    return None if moved in (old, new) else moved
