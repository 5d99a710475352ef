"""Oracles that carry something from step to step: old subgradients, a shuffled epoch, an error."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from lastiterate.arithmetic import Number, Rational, whole
from lastiterate.errors import InputError
from lastiterate.model.memory import Memory
from lastiterate.model.noise.combinators import Combinator, Compressor, Draw
from lastiterate.model.noise.laws.joint_law import JointLaw
from lastiterate.model.noise.query import Query, QueryWithState
from lastiterate.model.noise.stateful import Stateful, noise_and_state
from lastiterate.model.space.vector import Point, coordinates_of, point
from lastiterate.model.value import literal

_USED, _UNUSED = Rational(0), Rational(1)


class Reshuffled(Stateful):
    """Each of the `values` once in every epoch, in an order that is drawn afresh for each. The
    state has a 1 for each value that this epoch has yet to use."""

    values: tuple[Point, ...]

    def __init__(self, values: Iterable[Any]) -> None:
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise InputError(f"values: {literal(values)} is not a list")
        self._store(values=tuple(point(value, "values") for value in values))
        if len({len(coordinates_of(value)) for value in self.values}) != 1:
            raise InputError(f"values: {literal(self.values)} is empty, or differs in dimension")

    @property
    def initial(self) -> Memory:
        return (_USED,) * len(self.values)

    def function(self, rng: Any, query: Query, state: Any) -> tuple[Point, Memory]:
        unused = self._unused(state)
        return self._taking(unused[rng.integers(len(unused))], unused)

    def joint_law(self, query: QueryWithState) -> JointLaw:
        """The joint law of `function`, written out because that is far faster than enumerating its
        draws."""
        unused = self._unused(query.state)
        noise_and_state((self.values[0], None), query)  # This checks the dimension.
        return JointLaw((*self._taking(i, unused), Rational(1, len(unused))) for i in unused)

    def _unused(self, flags: Any) -> list[int]:
        return [i for i, flag in enumerate(flags) if flag > 0] or list(range(len(flags)))

    def _taking(self, chosen: int, unused: list[int]) -> tuple[Point, Memory]:
        flags, value = [_USED] * len(self.values), self.values[chosen]
        for i in unused:
            flags[i] = _UNUSED
        # Equal values are used up from the left, so that their different orders make one state.
        flags[next(i for i in unused if self.values[i] == value)] = _USED
        return value, tuple(flags)


class Stale(Combinator):
    """G from `delay` steps ago in place of G_k, or G_1 while there is none that old. Delays add
    up: `Stale(Stale(oracle))` is `Stale(oracle, 2)`."""

    keeps = ("assumption-5",)
    draws_once = True
    delay: int

    def __init__(self, oracle: Any, delay: int = 1) -> None:
        self._store(delay=whole(delay, "delay", least=1))
        super().__init__(oracle)

    @property
    def total_delay(self) -> int:
        return self.delay + super().total_delay

    @property
    def own_initial(self) -> Memory:
        """A delay of one step needs no state, as the query has the last subgradient."""
        return (Rational(0),) * self.total_delay if self.total_delay > 1 else None

    def combine(self, draw: Draw, query: Query) -> Point:
        if query.last_subgradient is None:
            return draw(self.oracle)
        return draw(self.oracle) - query.subgradient + query.last_subgradient

    def carry(self, draw: Draw, query: Query, earlier: Memory) -> tuple[Point, Memory]:
        if earlier is None:
            return super().carry(draw, query, earlier)
        g = query.subgradient
        recent = (g, *((g,) * len(earlier) if query.last_subgradient is None else earlier))
        return draw(self.oracle) - recent[-1 - self.delay] + recent[-1], recent[:-1]


class ErrorFeedback(Combinator):
    """For an oracle that compresses G + W, such as `Signed(law)`: what the compression loses is
    kept, and added to the next G + W before that is compressed."""

    keeps = ()
    draws_once = True
    own_initial: Number = Rational(0)

    def __init__(self, oracle: Any) -> None:
        if not isinstance(oracle, Compressor):
            raise InputError(
                f"oracle: {literal(oracle)} compresses nothing; error feedback takes a Signed, a "
                "Clipped or a Quantised"
            )
        super().__init__(oracle)

    @property
    def source(self) -> Any:
        return self.oracle.oracle

    def carry(self, draw: Draw, query: Query, error: Memory) -> tuple[Point, Memory]:
        wanted = error + (query.subgradient + draw(self.source))
        sent = self.oracle.compress(draw, wanted)
        return sent - query.subgradient, wanted - sent
