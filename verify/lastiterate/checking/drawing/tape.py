"""The choices behind one draw of a strategy, and the tape that supplies them.

A Hypothesis strategy turns a sequence of small choices, such as whole numbers and coin flips, into
a value. Whoever supplies the choices controls the value, and the value is always one that the
strategy allows. The search works on those choices, and never on the values themselves.

The package's strategies also mark *slots* (`model/inputs/slot.py`): places where any number of a
range would do, though they draw only simple ones. A tape may put a number straight into a slot.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from random import Random
from typing import Any, NamedTuple

from lastiterate.arithmetic import Rational
from lastiterate.model.inputs.slot import Kind, Slot

FEW_OPTIONS = 8
"""A choice with a range no wider than this is taken for a list of options, and not for a number."""
_IN_SLOTS = (Kind.REAL, Kind.POSITIVE, Kind.SIZE)


class Choice(NamedTuple):
    """One choice, whose `value` is from [low, high] and shrinks toward `simplest`. Its `role` says
    what it is for, and starts with the name of the input that it went into."""

    low: Any
    high: Any
    simplest: Any
    value: Any
    role: str = ""
    kind: Kind = Kind.INTEGER

    def to(self, value: Any) -> Choice:
        """This choice with the allowed value nearest to `value`. A positive one never becomes 0."""
        value = max(value, self.low)
        if self.kind is not Kind.SIZE:
            value = min(value, self.high)
        if self.kind is Kind.POSITIVE and not value:
            return self
        if self.is_real and type(value) is not Rational:
            value = Rational(value)
        return Choice(self.low, self.high, self.simplest, value, self.role, self.kind)

    @property
    def is_real(self) -> bool:
        return self.kind is Kind.REAL or self.kind is Kind.POSITIVE

    @property
    def is_in_slot(self) -> bool:
        return self.kind in _IN_SLOTS

    @property
    def is_number(self) -> bool:
        """Whether this is a quantity, and not a coin or a place in a short list of options."""
        return self.is_in_slot or self.high - self.low > FEW_OPTIONS

    @property
    def complexity(self) -> int:
        """What shrinking minimises. It is 0 for the simplest value."""
        if self.is_real and self.value != self.simplest:
            above, below = self.value.as_integer_ratio()
            return int(2 * (abs(above) + below) + (above < 0))
        return int(2 * abs(self.value - self.simplest) - (self.value > self.simplest))


Choices = tuple[Choice, ...]


class Tape:
    """Answers a strategy's requests from `script`, and after that at random or, with no `random`,
    as simply as it can.

    A request takes the next scripted choice with the same role and range. So a change that
    lengthens one list leaves the choices for the other inputs where they were. A scripted number
    for a slot takes the place of the choices that would have drawn one, and the last number of a
    role is repeated if more are needed.

    Afterward the tape has two descriptions of the draw. `made` lists Hypothesis's own choices, and
    a change to those stays among the values that the strategy draws by itself. `parts` has each
    slot's number in place of the choices behind it, and a change to those can reach any value.
    """

    long_floats = False
    """Draw a float with all its digits, as for the witnesses that release 0.1.0 stored."""
    is_wide = False
    """Whether it may give numbers that the strategies would never draw by themselves."""

    def __init__(self, script: Iterable[Choice] = (), random: Random | None = None) -> None:
        self._script, self._random = tuple(script), random
        self._queues: dict[tuple[str, int, int], deque[int]] = defaultdict(deque)
        self._numbers: dict[str, deque[Choice]] = defaultdict(deque)
        for choice in self._script:
            if choice.is_in_slot:
                self._numbers[choice.role].append(choice)
            else:
                self._queues[choice.role, choice.low, choice.high].append(choice.value)
        self._slot: Slot | None = None
        self.input = ""
        """The name of the input that is being drawn."""
        self.made: list[Choice] = []
        self.parts: list[Choice] = []

    @property
    def choices(self) -> Choices:
        """A script that gives this draw again."""
        return tuple(self.parts if self._numbers else self.made)

    def choose(self, low: int, high: int, simplest: int, chance: float | None = None) -> int:
        """Make one of Hypothesis's choices. If it is a coin, `chance` is the probability of 1."""
        role, kind = self.input, Kind.INTEGER
        if self._slot is not None:
            role = f"{role}: {self._slot.role}"
        elif chance is not None and chance > 0.5:
            # Two lists of one input are told apart by how long they tend to be.
            role, kind = f"{role}: list {chance:.3f}", Kind.MORE
        position = len(self.parts if self._numbers else self.made)
        old = self._script[position] if position < len(self._script) else None
        if queue := self._queues.get((role, low, high)) or self._queues.get(("", low, high)):
            value = queue.popleft()
        elif old and old.role in (role, "") and not old.is_in_slot and old.high - old.low > 1:
            # The range depends on an earlier choice that changed: keep the place within it.
            value = (
                low + ((old.value - old.low) * (high - low) * 2 // (old.high - old.low) + 1) // 2
            )
        else:
            value = self._unscripted(Choice(low, high, simplest, simplest, role, kind), chance)
        self.made.append(choice := Choice(low, high, simplest, value, role, kind))
        if self._slot is None:
            self.parts.append(choice)
        return value

    def _unscripted(self, choice: Choice, chance: float | None) -> int:
        if self._random is None:
            return int(choice.simplest)
        if chance is not None:
            return int(self._random.random() < chance)
        return at_random(choice, self._random)

    def fill(self, slot: Slot, usual: Callable[[], Any]) -> Any:
        """The number for a slot: the scripted one if there is one, or else what `usual` draws."""
        if self._slot is not None:
            return usual()
        role = f"{self.input}: {slot.role}"
        if queue := self._numbers.get(role):
            old = queue.popleft() if len(queue) > 1 else queue[0]
            choice = Choice(slot.low, slot.high, slot.simplest, slot.simplest, role, slot.kind)
            self.parts.append(choice := choice.to(_in_the_same_place(old, slot)))
            return choice.value
        self._slot = slot
        try:
            value = usual()
        finally:
            self._slot = None
        kept = Rational(value) if type(value) is int and slot.kind is not Kind.SIZE else value
        self.parts.append(Choice(slot.low, slot.high, slot.simplest, kept, role, slot.kind))
        return value


TAPE: ContextVar[Tape | None] = ContextVar("tape", default=None)
"""The tape of the draw in progress."""


class SmallTape(Tape):
    """A random draw whose horizons, dimensions and lengths are at most `excess` above their least.
    About half of the roles have only their simplest number, which puts points on kinks."""

    def __init__(self, random: Random, excess: int) -> None:
        super().__init__((), random)
        self._seen = Counter[str]()
        self._excess: dict[str, int] = defaultdict(lambda: random.randint(0, excess))
        self._is_plain: dict[str, bool] = defaultdict(lambda: random.random() < 0.5)

    def _unscripted(self, choice: Choice, chance: float | None) -> int:
        self._seen[choice.role] += choice.is_number or choice.kind is Kind.MORE
        if choice.kind is Kind.MORE:
            return int(self._seen[choice.role] % (self._excess[choice.role] + 1) != 0)
        if self._slot is None:
            is_size = choice.is_number and self._seen[choice.role] == 1
        else:
            is_size = self._slot.kind is Kind.SIZE
        if is_size:
            return int(min(choice.simplest + self._excess[choice.role], choice.high))
        if self._slot is not None and self._is_plain[choice.role]:
            return int(choice.simplest)
        return super()._unscripted(choice, chance)


def _in_the_same_place(old: Choice, slot: Slot) -> Any:
    """The value of `old`, moved to the same relative place in the slot's range. That range may
    depend on an earlier input, which has changed since."""
    if not old.is_real or (old.low == slot.low and old.high == slot.high):
        return old.value
    ends = (old.low, old.high, slot.low, slot.high)
    if math.inf not in map(abs, ends) and old.low < old.high:
        return slot.low + (old.value - old.low) * (slot.high - slot.low) / (old.high - old.low)
    for before, after in ((old.low, slot.low), (old.high, slot.high)):
        if math.inf not in (abs(before), abs(after)):
            return old.value + after - before
    return old.value


def at_random(choice: Choice, random: Random) -> int:
    """Any whole number of the choice's range, and more often an end or a small one."""
    low, high, simplest = map(int, choice[:3])
    kind, span = random.random(), high - low
    if span > FEW_OPTIONS and kind < 0.15:
        return random.choice((low, high, simplest))
    if span > FEW_OPTIONS and kind < (0.35 if span < 1 << 24 else 0.9):
        offset = random.getrandbits(1 + int(random.random() ** 2 * span.bit_length()))
        for value in random.sample((simplest + offset, simplest - offset), 2):
            if low <= value <= high:
                return value
    return low + random.randrange(span + 1)
