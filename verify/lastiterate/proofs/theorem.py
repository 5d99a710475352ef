"""What a proof yields, and what it is asked about."""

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
    """No theorem can be made. It is no `Exception`, so that a claim seldom swallows it."""


def unprovable(reason: str) -> Unprovable:
    """Use as `raise unprovable(...)`. The refusal stands even if the claim catches it."""
    return recorded(Unprovable(reason))


def unprovable_here(reason: str, advice: str = "") -> Unprovable:
    """Like `unprovable`, and it names the line of the claim or proof that is running."""
    return unprovable(f"{reason} ({statement_line()}){'; ' * bool(advice)}{advice}")


class CounterexampleGuess(Unprovable):
    """z3's model of a goal's negation. It is a guess until the real function fails on it."""

    def __init__(self, reason: str, inputs: Inputs) -> None:
        super().__init__(reason)
        self.inputs = inputs


class Goal(Protocol):
    @property
    def lhs(self) -> Any: ...
    @property
    def relation(self) -> str: ...
    @property
    def rhs(self) -> Any: ...
    @property
    def place(self) -> str: ...


class Quantifier(NamedTuple):
    """One input of a statement. `stand_in` makes, from its name, something that stands for all the
    values in the `scope`. `covers` says whether a value is one of those."""

    stand_in: Callable[[str], Any]
    covers: Callable[[Any], bool]
    scope: str
    is_pinned: bool = False
    """Whether the scope is one value, which then stands for itself."""
    has_any_dimension: bool = False
    is_whole: bool = False
    is_well_ordered: bool = False
    """Whether the values are whole numbers with a lower bound, so that induction applies."""


@dataclass(frozen=True)
class Statement:
    """For all inputs, each of the goals that `function` returns holds. It returns None where a
    hypothesis fails. `hints` calls on rules and yields steps. `examples` are concrete inputs."""

    name: str
    quantifiers: Mapping[str, Quantifier]
    function: Callable[[Inputs], Sequence[Goal] | None]
    hints: Callable[[Inputs], Iterable[Goal] | None]
    examples: Sequence[Inputs]
    induction_on: str | None = None
    """The input on which the proof is by induction, if any."""

    def covers(self, inputs: Inputs) -> bool:
        """Whether these inputs are in its scope."""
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
    """Each formula that z3 found to have no solution, on the way."""
