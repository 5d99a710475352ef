"""An oracle as a set of branches, each traced once and then used wherever its guards hold."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial, reduce
from itertools import product
from typing import Any, TypeVar

from gmpy2 import mpq

from lastiterate.arithmetic import Rational, UndecidedError
from lastiterate.arithmetic.number import is_infinite
from lastiterate.arithmetic.quick import plain
from lastiterate.errors import ImpureError, InputError, NotFiniteError, UserCodeError
from lastiterate.model.noise.law import Law
from lastiterate.model.noise.mixture import Mixture
from lastiterate.model.noise.oracle import (
    STATE,
    Oracle,
    Query,
    consult_any,
    dimension_of,
    finite,
    holds_users_code,
    insist_on_purity,
)
from lastiterate.model.noise.traced_query import Part, TracedQuery, reader_of
from lastiterate.model.space.vector import Vector, coordinates_of
from lastiterate.symbolic import (
    Expression,
    Formulas,
    Guard,
    Operation,
    StandIn,
    Stretch,
    Trace,
    constant,
    stretch_of,
)
from lastiterate.symbolic.expression import in_order

Result = TypeVar("Result")

_MOST_PINNED_VALUES = 32
"""Past this many values of one pinned expression, its fields are handed over as plain numbers."""
_MOST_BRANCHES = 2**16
"""Past this many the branches are forgotten: one with k and x pinned is never met again."""
_CHECKED_USES = frozenset({1, 2, *(16**j for j in range(1, 8))})
"""At these uses of a branch, its answer is held against the real function."""


@dataclass(eq=False)
class Branch:
    """Wherever the `guards` hold, the law has the `atoms`: for each, the expressions of its value's
    coordinates and then of its probability. Their variables are `Part`s of the query. `law` is the
    law at the query that was traced. If it is a `Mixture`, `atoms` has two rows instead: its
    `numbers`, and its `moments`."""

    guards: tuple[Guard, ...]
    atoms: tuple[tuple[Expression, ...], ...]
    """Empty if the law is the same throughout the branch."""
    law: Any
    uses: int = 0

    @cached_property
    def expressions(self) -> list[Expression]:
        return [*(e for atom in self.atoms for e in atom), *(g.expression for g in self.guards)]

    @cached_property
    def reads(self) -> frozenset[str]:
        """The fields of the query that the law may depend on here."""
        return frozenset(part.field for e in self.expressions for part in e.variables)

    @cached_property
    def numbers_at(self) -> Formulas:
        return Formulas([expression for atom in self.atoms for expression in atom])

    @cached_property
    def moments(self) -> tuple[list[Expression], Expression | None]:
        """The coordinates of E[W], and E‖W‖² unless it is infinite."""
        rows = self.atoms or [tuple(map(constant, row)) for row in _numbers(self.law)]
        if isinstance(self.law, Mixture):
            width = self.law.dimension or 1
            return list(rows[1][:width]), next(iter(rows[1][width:]), None)
        total, times = partial(reduce, Operation.ADD), Operation.MULTIPLY
        mean = [total(times(row[-1], row[i]) for row in rows) for i in range(len(rows[0]) - 1)]
        return mean, total(times(row[-1], times(w, w)) for row in rows for w in row[:-1])

    def stretch(self, query: Query, name: str) -> Stretch:
        """An interval of one scalar field, round this query, on which the law stays the same."""
        if name not in self.reads:
            return Stretch()
        return stretch_of(self.expressions, reader_of(query), Part(name))[0]

    def steps_around(self, query: Query, period: int) -> Stretch:
        """An interval of k round this query. At those of its steps that are a multiple of `period`
        away, the branch is the same function of x as here."""
        if not self._of_k or Part("k") in [e.content for e in self._of_k]:
            return Stretch.point(query.k) if self._of_k else Stretch()
        return stretch_of(self._of_k, reader_of(query), Part("k"), period=period)[0]

    def period(self, query: Query, longest: int) -> int:
        """A period in k that is worth trying: that of the floors, such as the one in `k % 3`."""
        floors = [e.arguments[0] for e in in_order(self._of_k) if e.operation is Operation.FLOOR]
        if not floors:
            return 1
        every = math.lcm(*range(1, longest + 1))
        _, forms = stretch_of(floors, reader_of(query), Part("k"), len(floors), every)
        periods = (getattr(slope, "denominator", 1) for _, slope in forms)
        return math.lcm(*(int(period) for period in periods if period <= longest))

    @cached_property
    def _of_k(self) -> list[Expression]:
        """The largest parts that read k and not x. While they are constant, so is each band."""
        x, k = Part("x"), Part("k")
        mixed = [e for e in in_order(self.expressions) if x in e.variables]
        parts = {*self.expressions, *(argument for e in mixed for argument in e.arguments)}
        return [e for e in parts if k in e.variables and x not in e.variables]


@dataclass(slots=True)
class _Fork:
    """Branches that share their first guards. Each question maps its answers to later forks."""

    questions: dict[Expression, tuple[Formulas, dict[Any, _Fork]]] = field(default_factory=dict)
    branch: Branch | None = None


class TraceMisledError(BaseException):
    """A branch that was already in use has failed a check. It is no `Exception`, so that only
    `TracedOracle.reliably` catches it."""


class TracedOracle:
    """Calling it gives the oracle's law, and equal laws are one object.

    A new branch is trusted only after it has reproduced the real function. Where the function
    cannot be traced, its fields are pinned: it is then called once for each distinct thing that it
    reads, and `obstacle` says which line made that necessary.
    """

    def __init__(self, oracle: Oracle) -> None:
        self.oracle = oracle
        self.reads: frozenset[str] = frozenset()
        """Every field that some branch so far may depend on."""
        self.obstacle = ""
        self.calls = 0
        """How many branches have been traced, each by a call of the real function."""
        self._roots: dict[int, _Fork] = defaultdict(_Fork)
        self.not_finite = ""
        """Why the oracle had no finite law, if one was ever asked for in vain."""
        self._given: dict[int, Law] = {}
        self._plain_fields: frozenset[str] = frozenset()
        self._pinned_values: dict[Expression, set[Any]] = {}
        self._laws: dict[Any, Any] = {}
        self._laws_by_numbers: dict[tuple[Any, ...], Any] = {}
        self._is_users, self._keeps_state = holds_users_code(oracle), False

    def __call__(self, query: Query) -> Law:
        return self.ask(query)[0]

    def ask(self, query: Query) -> tuple[Law, Branch]:
        """The law, and the branch that gave it."""
        try:
            law, branch = self.ask_any(query)
            return finite(law, query), branch
        except NotFiniteError as error:
            self.not_finite = str(error)
            raise

    def ask_any(self, query: Query) -> tuple[Law | Mixture, Branch]:
        """Like `ask`, but the law may be continuous."""
        return self._given_out(*self._answer(query))

    def stretch(self, query: Query, name: str) -> tuple[Law, Stretch]:
        """The law, and an interval of the scalar field `name` on which it stays the same, provided
        that the other fields do."""
        law, branch = self.ask(query)
        return law, branch.stretch(query, name)

    def ask_unless(self, query: Query, unknown: frozenset[str]) -> tuple[Law, Branch] | None:
        """Like `ask`, for a query whose `unknown` fields may have values that no run has. If the
        oracle reads one of them, fails, or has no finite law, the answer is None and nothing counts
        as given."""
        try:
            law, branch = self._answer(query)
        except ImpureError:
            raise
        except (InputError, UndecidedError):
            return None
        is_usable = isinstance(law, Law) and unknown.isdisjoint(branch.reads)
        return self._given_out(law, branch) if is_usable else None

    def spot_check(self, query: Query, law: Law) -> None:
        """For an engine that uses a law on a whole band: check it at one more query there. That
        query may be one that no run asks, so an error on it counts for nothing."""
        try:
            self.confirm(query, law)
        except ImpureError:
            raise
        except (InputError, UndecidedError):
            pass

    @property
    def note(self) -> str:
        """For the output, if the user's function could not be traced."""
        is_shown = self.obstacle and self._is_users
        return f"the oracle was called, not traced: {self.obstacle}" if is_shown else ""

    def reliably(self, compute: Callable[[], Result]) -> Result:
        """`compute()`, done again without tracing if a trace turns out to have misled it."""
        try:
            return compute()
        except TraceMisledError:
            return compute()

    def confirm(self, query: Query, law: Law | Mixture) -> None:
        """Hold an answer against the real function. Use it inside `reliably`."""
        if self._is_users and not self._reproduces(query, law):
            self._give_up(query)
            self._given.clear()
            raise TraceMisledError

    def record(self, laws: Iterable[Law], fields: Iterable[str]) -> None:
        """For an engine that takes its laws from the oracle's own table, and so never asks."""
        self._given.update((id(law), law) for law in laws)
        self.reads = self.reads.union(fields)

    def laws(self) -> list[Law]:
        """Every law given so far."""
        return list(self._given.values())

    def _given_out(self, law: Any, branch: Branch) -> tuple[Any, Branch]:
        self._given[id(law)] = law
        self.reads |= branch.reads
        return law, branch

    def _answer(self, query: Query) -> tuple[Law | Mixture, Branch]:
        value_of = reader_of(query)
        if (branch := _find(self._roots[dimension_of(query)], value_of)) is None:
            branch = self._trace(query)
            return branch.law, branch
        law = self._law_from(branch, branch.numbers_at(value_of)) if branch.atoms else branch.law
        branch.uses += 1
        if branch.uses in _CHECKED_USES:
            self.confirm(query, law)
        return law, branch

    def _trace(self, query: Query) -> Branch:
        try:
            with Trace() as trace:
                shown = TracedQuery.of(query, trace, self._plain_fields)
                returned = consult_any(self.oracle, query, shown)
                rows = _numbers(returned)
        except InputError as error:
            if self._plain_fields >= set(Query._fields):
                raise
            consult_any(self.oracle, query)
            self._give_up(query, str(error))
            return self._trace(query)
        law = _concrete(returned)
        atoms = () if law is returned else _expressions(rows, trace)
        branch = Branch(tuple(trace.guards), atoms, self._laws.setdefault(law, law))
        self.calls += 1
        is_audited = self._is_users and self.calls.bit_count() == 1
        if self._is_users and (traced := shown.fields_read - shown.plain_fields):
            unused = traced - branch.reads if is_audited else ()
            if not (self._reproduces(query, law) and self._ignores(unused, query, law)):
                self._give_up(query)
                return self._trace(query)
        if is_audited and not self._keeps_state:
            self._keeps_state = insist_on_purity(self.oracle, query, law)
        self._keep(branch, dimension_of(query))
        return branch

    def _ignores(self, fields: Iterable[str], query: Query, law: Law | Mixture) -> bool:
        """The trace saw these fields read, and not used. A test of their types could hide a use."""
        for name, factor, shift in product(sorted(fields), (1, -1), (1, 4, 1000)):
            value = getattr(query, name)
            if not isinstance(value, Vector | None) and (name in STATE or factor > 0):
                with suppress(UserCodeError, NotFiniteError):
                    if not self._reproduces(query._replace(**{name: value + factor * shift}), law):
                        return False
        return True

    def _reproduces(self, query: Query, law: Law | Mixture) -> bool:
        if (real := _concrete(consult_any(self.oracle, query))) != law:
            insist_on_purity(self.oracle, query, real)
        return real == law

    def _give_up(self, query: Query, why: str = "") -> None:
        if self._plain_fields >= set(Query._fields):
            raise ImpureError(f"the oracle is not pure: on {query} it gave two different laws")
        self.obstacle = why or f"it gives another law on stand-in numbers, on {query}"
        self._plain_fields = frozenset(Query._fields)
        self._roots.clear()

    def _keep(self, branch: Branch, dimension: int) -> None:
        if self.calls % _MOST_BRANCHES == 0:
            self._roots.clear()
        fork = self._roots[dimension]
        for expression, value, why in branch.guards:
            if expression not in fork.questions:
                fork.questions[expression] = Formulas([expression]), {}
            fork = fork.questions[expression][1].setdefault(_key(value), _Fork())
            if why:
                self._count_pin(expression, value, why)
        fork.branch = branch

    def _count_pin(self, expression: Expression, value: Any, why: str) -> None:
        """Tracing costs more than a call, and gains nothing where a pin keeps taking new values."""
        (values := self._pinned_values.setdefault(expression, set())).add(_key(value))
        if len(values) > _MOST_PINNED_VALUES:
            fields = {part.field for part in expression.variables}
            self._plain_fields |= fields if STATE.isdisjoint(fields) else set(Query._fields)
            self.obstacle = self.obstacle or f"{' and '.join(sorted(fields))} is pinned by {why}"

    def _law_from(self, branch: Branch, numbers: list[Any]) -> Any:
        if isinstance(branch.law, Mixture):
            values = map(plain, numbers)
            mixture = branch.law.with_numbers(lambda _: next(values))
            return self._laws.setdefault(mixture, mixture)
        width = len(branch.atoms[0])
        key = (width, *map(_key, numbers))
        if (law := self._laws_by_numbers.get(key)) is None:
            ours = list(map(plain, numbers))
            rows = (ours[i : i + width] for i in range(0, len(ours), width))
            is_vector = isinstance(branch.law.atoms[0][0], Vector)
            law = Law.unchecked((Vector(r[:-1]) if is_vector else r[0], r[-1]) for r in rows)
            law = self._laws_by_numbers[key] = self._laws.setdefault(law, law)
        return law


def _key(value: Any) -> Any:
    # Hashing a rational takes a modular inverse.
    return value.as_integer_ratio() if type(value) is mpq else value


def _find(fork: _Fork, value_of: Callable[[Part], Any]) -> Branch | None:
    pending = [fork]
    while pending:
        if (fork := pending.pop()).branch is not None:
            return fork.branch
        for formula, answers in fork.questions.values():
            if (later := answers.get(_key(formula(value_of)[0]))) is not None:
                pending.append(later)
    return None


def _numbers(law: Law | Mixture) -> list[tuple[Any, ...]]:
    if isinstance(law, Mixture):
        finite_square = () if is_infinite(law.second_moment) else (law.second_moment,)
        return [tuple(law.numbers()), (*coordinates_of(law.mean), *finite_square)]
    return [(*coordinates_of(value), mass) for value, mass in law.atoms]


def _concrete(law: Law | Mixture) -> Law | Mixture:
    """The same object, unless it holds stand-ins. Their trace must be over."""
    if not any(isinstance(number, StandIn) for row in _numbers(law) for number in row):
        return law
    if isinstance(law, Mixture):
        return law.with_numbers(lambda number: number * Rational(1))
    return Law((value * 1, mass * 1) for value, mass in law.atoms)


def _expressions(rows: list[tuple[Any, ...]], trace: Trace) -> tuple[tuple[Expression, ...], ...]:
    return tuple(
        tuple(trace.expression_of(n) if isinstance(n, StandIn) else constant(n) for n in row)
        for row in rows
    )
