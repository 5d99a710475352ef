"""The branches of a traced oracle. Each is a formula for the law, with the guards under which it
holds."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, partial, reduce
from typing import Any

from gmpy2 import mpq

from lastiterate.arithmetic import Rational, Whole
from lastiterate.arithmetic.number import is_infinite
from lastiterate.arithmetic.quick import plain, quick
from lastiterate.model.memory import numbers_of, with_numbers
from lastiterate.model.noise.laws.joint_law import JointLaw
from lastiterate.model.noise.laws.law import Law
from lastiterate.model.noise.laws.mixture import Mixture
from lastiterate.model.noise.oracle import dimension_of
from lastiterate.model.noise.query import Query
from lastiterate.model.noise.tracing.traced_query import Part, reader_of
from lastiterate.model.space.vector import Vector, coordinates_of
from lastiterate.symbolic import (
    Expression,
    Formulas,
    Guard,
    Operation,
    StandIn,
    Stretch,
    constant,
    stretch_of,
)
from lastiterate.symbolic.evaluation import Continuation
from lastiterate.symbolic.expression import in_order

_JUMPS = frozenset({Operation.FLOOR, Operation.LESS, Operation.EQUAL})


@dataclass(eq=False)
class OracleBranch:
    """Wherever the `guards` hold, the oracle's law is given by the formulas in `atoms`.

    `law` is the law at the query that was traced. For a `Law`, `atoms` has one row for each atom:
    the expressions for its value's coordinates, and then for its probability. A `JointLaw` has one
    more row, with the numbers of its next states. A `Mixture` has just two rows, its `numbers` and
    its moments. The variables in all of them are `Part`s of the query.
    """

    guards: tuple[Guard, ...]
    law: Any
    atoms: tuple[tuple[Expression, ...], ...] = ()
    """Empty if the law is the same throughout the branch."""
    uses: int = 0
    _moves_with_k: bool | None = None
    """Whether some expression takes a new value at every step. None until that is first needed."""

    @cached_property
    def expressions(self) -> list[Expression]:
        return [*(e for atom in self.atoms for e in atom), *(g.expression for g in self.guards)]

    @cached_property
    def reads(self) -> frozenset[str]:
        """The fields of the query that the law may depend on here."""
        return frozenset(part.field for e in self.expressions for part in e.variables)

    @cached_property
    def numbers_at(self) -> Formulas:
        """Evaluates all the formulas of `atoms`, row after row."""
        return Formulas([expression for atom in self.atoms for expression in atom])

    @cached_property
    def moments(self) -> tuple[list[Expression], Expression | None]:
        """Expressions for the coordinates of E[W], and for E‖W‖², which is None if it is
        infinite."""
        rows = self.atoms or [tuple(map(constant, row)) for row in rows_of(self.law)]
        if isinstance(self.law, Mixture):
            width = self.law.dimension or 1
            return list(rows[1][:width]), next(iter(rows[1][width:]), None)
        rows = rows[: len(self.law.atoms)]
        total, times = partial(reduce, Operation.ADD), Operation.MULTIPLY
        mean = [total(times(row[-1], row[i]) for row in rows) for i in range(len(rows[0]) - 1)]
        return mean, total(times(row[-1], times(w, w)) for row in rows for w in row[:-1])

    def stretch(self, query: Query, name: str) -> Stretch:
        """An interval of the scalar field `name`, around this query, on which the law stays the
        same."""
        if name not in self.reads:
            return Stretch()
        return stretch_of(self.expressions, reader_of(query), Part(name))[0]

    def steps_around(self, query: Query, period: int) -> Stretch:
        """An interval of k around this query. At every step in it that is a multiple of `period`
        away, the law is the same function of x as it is here."""
        if not self._of_k:
            return Stretch()
        k, value_of = Part("k"), reader_of(query)
        if self._moves_with_k is None:
            # An expression with no floor or comparison varies with k either at every step or at
            # none.
            smooth = [
                e for e in self._of_k if all(n.operation not in _JUMPS for n in in_order([e]))
            ]
            self._moves_with_k = stretch_of(smooth, value_of, k)[0] != Stretch()
        if self._moves_with_k:
            return Stretch.point(query.k)
        return stretch_of(self._of_k, value_of, k, period=period)[0]

    def period(self, query: Query, longest: int) -> int:
        """A likely period of the law in k, from its floors: `k % 3` suggests 3. No single floor
        contributes more than `longest`."""
        if self._moves_with_k:
            return 1
        floors = [e.arguments[0] for e in in_order(self._of_k) if e.operation is Operation.FLOOR]
        if not floors:
            return 1
        every = math.lcm(*range(1, longest + 1))
        _, forms = stretch_of(floors, reader_of(query), Part("k"), len(floors), every)
        periods = (getattr(slope, "denominator", 1) for _, slope in forms)
        return math.lcm(*(int(period) for period in periods if period <= longest))

    @cached_property
    def _of_k(self) -> list[Expression]:
        """The largest subexpressions that depend on k but not on x. While they are constant, the
        law is the same function of x."""
        x, k = Part("x"), Part("k")
        mixed = [e for e in in_order(self.expressions) if x in e.variables]
        parts = {*self.expressions, *(argument for e in mixed for argument in e.arguments)}
        return [e for e in parts if k in e.variables and x not in e.variables]


@dataclass(slots=True)
class _Fork:
    """A node of the decision tree. For each guard that may be tested here, `questions` holds its
    evaluator, and the next node for each of its values."""

    questions: dict[Expression, tuple[Continuation, dict[Any, _Fork]]] = field(default_factory=dict)
    branch: OracleBranch | None = None


class Branches:
    """A decision tree over the guards of all known branches. It finds the branch that holds at a
    query."""

    def __init__(self) -> None:
        self._roots: dict[int, _Fork] = defaultdict(_Fork)

    def keep(self, branch: OracleBranch, query: Query) -> None:
        fork = self._roots[dimension_of(query)]
        known: set[Expression] = set()
        for expression, value, _ in branch.guards:
            if expression not in fork.questions:
                fork.questions[expression] = Continuation(expression, known), {}
            continuation, answers = fork.questions[expression]
            known.update(continuation.nodes)
            fork = answers.setdefault(key_of(value), _Fork())
        fork.branch = branch

    def find(self, query: Query, value_of: Callable[[Part], Any]) -> OracleBranch | None:
        pending = [self._roots[dimension_of(query)]]
        values: dict[Expression, Any] = {}
        while pending:
            if (fork := pending.pop()).branch is not None:
                return fork.branch
            for continuation, answers in fork.questions.values():
                answer = continuation.run(values, value_of)
                later = answers.get(answer if type(answer) is bool else key_of(answer))
                if later is not None:
                    pending.append(later)
        return None


def key_of(value: Any) -> Any:
    """A dictionary key for a number. A rational's own hash takes a modular inverse, so its
    numerator and denominator are used instead."""
    return value.as_integer_ratio() if type(value) in (mpq, Rational) else value


def rows_of(law: Any) -> list[tuple[Any, ...]]:
    """The numbers of a law, laid out as in `OracleBranch.atoms`."""
    if isinstance(law, Mixture):
        finite_square = () if is_infinite(law.second_moment) else (law.second_moment,)
        return [tuple(law.numbers()), (*coordinates_of(law.mean), *finite_square)]
    rows = [(*coordinates_of(atom[0]), atom[-1]) for atom in law.atoms]
    if isinstance(law, JointLaw):
        rows.append(tuple(numbers_of(tuple(state for _, state, _ in law.atoms))))
    return rows


def rebuilt(law: Any, numbers: Iterable[Any]) -> Any:
    """A law of the same form as `law`, with other `numbers`, given in the order of `rows_of`."""
    following = map(plain, numbers).__next__
    if isinstance(law, Mixture):
        return law.with_numbers(lambda _: following())
    if isinstance(value := law.atoms[0][0], Vector):
        pairs = [(with_numbers(value, lambda _: following()), following()) for _ in law.atoms]
    else:
        pairs = [(following(), following()) for _ in law.atoms]
    if isinstance(law, Law):
        return Law.unchecked(pairs)

    def like(number: Any) -> Any:
        return Whole(int(following())) if isinstance(number, Whole) else following()

    states = (with_numbers(state, like) for _, state, _ in law.atoms)
    return JointLaw((w, state, chance) for (w, chance), state in zip(pairs, states, strict=True))


def concrete(law: Any) -> Any:
    """The law with each stand-in replaced by its concrete value, once the trace is over. A law with
    no stand-ins is returned as it is."""
    if type(law) is Law and law.ratios:
        return law
    numbers = [number for row in rows_of(law) for number in row]
    if not any(type(n) is not Rational and isinstance(n, StandIn) for n in numbers):
        return law
    return rebuilt(law, (n.value if isinstance(n, StandIn) else quick(n) for n in numbers))
