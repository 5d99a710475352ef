"""The statement that a proof is asked about, and the theorem or refusal that comes of it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeAlias

from lastiterate.arithmetic import Evidence
from lastiterate.arithmetic.watch import recorded
from lastiterate.errors import statement_line
from lastiterate.proofs.axioms import Axiom

Inputs: TypeAlias = Mapping[str, Any]


class Unprovable(BaseException):
    """No theorem can be made, for the reason in the message. This is not an `Exception`, so that a
    claim's own handlers seldom catch it."""


def unprovable(reason: str) -> Unprovable:
    """Use as `raise unprovable(...)`. The refusal stands even if the claim catches it."""
    return recorded(Unprovable(reason))


def unprovable_here(reason: str, advice: str = "") -> Unprovable:
    """Like `unprovable`, and it names the line of the claim or proof that is running."""
    return unprovable(f"{reason} ({statement_line()}){'; ' * bool(advice)}{advice}")


class CounterexampleGuess(Unprovable):
    """z3 found `inputs` at which a goal does not follow from the facts. They refute the claim only
    if the real function fails on them."""

    def __init__(self, reason: str, inputs: Inputs) -> None:
        super().__init__(reason)
        self.inputs = inputs


class Goal(Protocol):
    """One comparison of a claim. `place` is its file and line, for messages."""

    @property
    def lhs(self) -> Any: ...
    @property
    def relation(self) -> str: ...
    @property
    def rhs(self) -> Any: ...
    @property
    def place(self) -> str: ...


class Quantifier(NamedTuple):
    """The "for all" over one input of a statement. `stand_in(name)` makes a stand-in for all of its
    values, `covers(value)` says whether a value is among them, and `scope` describes them in
    words."""

    stand_in: Callable[[str], Any]
    covers: Callable[[Any], bool]
    scope: str
    is_pinned: bool = False
    """Whether the input has only one value, which is then used in place of a stand-in."""
    has_any_dimension: bool = False
    is_whole: bool = False
    is_well_ordered: bool = False
    """Whether the values are whole numbers with a lower bound, so that induction applies."""


@dataclass(frozen=True)
class Statement:
    """The assertion that, for all inputs, each goal that `function` returns holds.

    `function` returns None where a hypothesis fails. `hints` is the user's proof function, which
    may apply rules and yield intermediate goals. `examples` are concrete inputs, on which the proof
    is tested.
    """

    name: str
    quantifiers: Mapping[str, Quantifier]
    function: Callable[[Inputs], Sequence[Goal] | None]
    hints: Callable[[Inputs], Iterable[Goal] | None]
    examples: Sequence[Inputs]
    induction_on: str | None = None
    """The input on which the proof is by induction, if any."""

    def covers(self, inputs: Inputs) -> bool:
        """Whether each of these inputs is among the values that its quantifier ranges over."""
        return inputs.keys() == self.quantifiers.keys() and all(
            quantifier.covers(inputs[name]) for name, quantifier in self.quantifiers.items()
        )


@dataclass(frozen=True)
class Theorem:
    """The `statement` is true, given the `axioms`. Its `evidence` is `SMT`, or `ENCLOSURE` if it
    also rests on the bounds of a number that is not known exactly."""

    statement: Statement
    axioms: frozenset[Axiom]
    lemmas: tuple[Theorem, ...]
    evidence: Evidence
    obligations: tuple[Any, ...] = ()
    """Each formula that z3 found to be unsatisfiable in the course of the proof."""
