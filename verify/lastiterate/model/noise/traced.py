"""An oracle as a set of branches, each traced once and then used wherever its guards hold."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, TypeVar

from lastiterate.arithmetic import Estimate, UndecidedError
from lastiterate.errors import ImpureError, InputError, NotFiniteError
from lastiterate.model.fingerprint import function_that_tests_for_fractions, function_that_uses_type
from lastiterate.model.noise.branch import Branch, Branches, concrete, key_of, rebuilt, rows_of
from lastiterate.model.noise.calls import Answers
from lastiterate.model.noise.law import Law
from lastiterate.model.noise.mixture import Mixture
from lastiterate.model.noise.oracle import (
    STATE,
    Oracle,
    PurityCheck,
    consult_any,
    finite,
    holds_users_code,
    visible_state,
)
from lastiterate.model.noise.query import Query
from lastiterate.model.noise.traced_query import Part, TracedQuery, WatchedQuery, reader_of
from lastiterate.model.space.vector import Vector
from lastiterate.symbolic import (
    Expression,
    StandIn,
    Stretch,
    Trace,
    constant,
)

Result = TypeVar("Result")

_MOST_PINNED_VALUES = 32
"""Past this many values of one pinned expression, its fields are handed over as plain numbers."""
_MOST_PINNED_POINTS = 4
"""The same for a real function of x, which is unlikely ever to take a value again."""
_MOST_BRANCHES = 2**16
"""Past this many the branches are forgotten: one with k pinned is never met again."""
_CHECKED_USES = frozenset({1, 2, *(16**j for j in range(1, 8))})
"""At these uses of a branch, its answer is held against the real function."""
_CHECKED_CALLS = frozenset({1, 2, *(8**j for j in range(1, 10))})
"""At these calls of the real function, it is tested for purity."""
_MISLED = "it gives another law on stand-in numbers, on {}"
_EVERY_FIELD = frozenset({*Query._fields, "state"})


class TraceMisledError(BaseException):
    """A branch that was already in use has failed a check. It is no `Exception`, so that only
    `TracedOracle.reliably` catches it."""


class TracedOracle:
    """Calling it gives the oracle's law, and equal laws are one object.

    A new branch is trusted only after it has reproduced the real function. Where the function
    cannot be traced, its fields are pinned: it is then called once for each distinct thing that it
    reads, and `obstacle` says which line made that necessary.
    """

    must_see_every_query = False
    """For a subclass that judges each law that a run meets. An engine then asks in each state,
    and does not run a branch's formula on arrays."""

    def __init__(self, oracle: Oracle) -> None:
        self.oracle = oracle
        self.reads: frozenset[str] = frozenset()
        """Every field that some branch so far may depend on."""
        self.obstacle = ""
        self.calls = 0
        """How many branches are known, each from a call of the real function."""
        self.not_finite = ""
        """Why the oracle had no finite law, if one was ever asked for in vain."""
        self._branches, self._answers, self._purity = Branches(), Answers(), PurityCheck(oracle)
        self._plain_fields: frozenset[str] = frozenset()
        self._pinned_values: dict[Expression, set[Any]] = {}
        self._given: dict[int, Any] = {}
        self._unbuilt: list[Iterator[Law]] = []
        """More laws that count as given. They are built only if someone asks for them."""
        self._laws: dict[Any, Any] = {}
        self._is_users, self._has_read_state = holds_users_code(oracle), False

    def __call__(self, query: Query) -> Law:
        return self.ask(query)[0]

    def ask(self, query: Query) -> tuple[Law, Branch]:
        """The law, and the branch that gave it."""
        try:
            law, branch = self.ask_any(query)
            return law if type(law) is Law else finite(law, query), branch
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
    def is_untraceable(self) -> bool:
        return self._plain_fields is _EVERY_FIELD

    @property
    def note(self) -> str:
        """For the output, if the user's function could not be traced."""
        is_shown = self.obstacle and self._is_users
        return f"the oracle was called, not traced: {self.obstacle}" if is_shown else ""

    def for_each_draw(self) -> Oracle:
        """What a sampler calls at every step of every path, where no branch serves it."""
        return self.oracle

    def reliably(self, compute: Callable[[], Result]) -> Result:
        """`compute()`, done again without tracing if a trace turns out to have misled it."""
        try:
            return compute()
        except TraceMisledError:
            return compute()

    def confirm(self, query: Query, law: Law | Mixture) -> None:
        """Hold an answer against the real function. Use it inside `reliably`."""
        if not self._reproduces(query, law):
            if self.is_untraceable and self._answers.find(query):
                raise ImpureError(f"the oracle is not pure: on {query} it gave two different laws")
            self._stop_tracing(_MISLED.format(query))
            self._given, self._unbuilt = {}, []
            raise TraceMisledError

    def changes_something_on(self, queries: Sequence[Query]) -> bool:
        """Whether these calls change anything that the oracle can see, such as a counter or a
        random generator. They are made twice, so that filling a cache does not count."""

        def state_after_calls() -> object:
            for query in queries:
                consult_any(self.oracle, query)
            return visible_state(self.oracle)

        return self._is_users and state_after_calls() != state_after_calls()

    def record(self, laws: Iterable[Law], fields: Iterable[str]) -> None:
        """For an engine that takes its laws from the oracle's own table, and so never asks."""
        self._given.update((id(law), law) for law in laws)
        self.reads = self.reads.union(fields)

    def count_uses(
        self,
        branch: Branch,
        count: int,
        query_at: Callable[[int], Query],
        numbers_at: Callable[[int], list[Any]],
    ) -> None:
        """For an engine that has worked out a branch's numbers by itself, at `count` more queries.
        They are checked as often as if each had been asked."""

        def law_at(i: int) -> Any:
            return self._law_from(branch, numbers_at(i)) if branch.atoms else branch.law

        for use in sorted(_CHECKED_USES):
            if 0 <= (i := use - branch.uses - 1) < count:
                self.confirm(query_at(i), law_at(i))
        branch.uses += count
        if branch.atoms:
            self._unbuilt.append(map(law_at, range(count)))

    def laws(self) -> list[Law]:
        """Every law given so far."""
        self.record(chain.from_iterable(self._unbuilt), ())
        return list(self._given.values())

    def _given_out(self, law: Any, branch: Branch) -> tuple[Any, Branch]:
        self._given[id(law)] = law
        if not branch.reads <= self.reads:
            self.reads |= branch.reads
        return law, branch

    def _answer(self, query: Query) -> tuple[Any, Branch]:
        if self._plain_fields and (branch := self._answers.find(query)):
            return branch.law, branch
        value_of = None if self._plain_fields is _EVERY_FIELD else reader_of(query)
        if value_of is None or (branch := self._branches.find(query, value_of)) is None:
            branch = self._new_branch(query)
            return branch.law, branch
        numbers = branch.numbers_at(value_of) if branch.atoms else []
        if Estimate in map(type, numbers):
            # The real function fails here too, and its message names the line.
            consult_any(self.oracle, query)
        law = self._law_from(branch, numbers) if branch.atoms else branch.law
        branch.uses += 1
        if branch.uses in _CHECKED_USES:
            self.confirm(query, law)
        return law, branch

    def _new_branch(self, query: Query) -> Branch:
        if not self.calls and self._is_users:
            oracle = self.oracle
            if name := function_that_uses_type(oracle) or function_that_tests_for_fractions(oracle):
                self._stop_tracing(f"{name} tests the type of a number, which no trace can see")
        # Where k is pinned and nothing else varies, a trace would never be used again.
        is_call_enough = "k" in self._plain_fields and not self._has_read_state
        branch = self._call(query) if self.is_untraceable or is_call_enough else None
        branch = branch or self._trace(query) or self._call(query)
        assert branch is not None
        self.calls += 1
        if self.calls in _CHECKED_CALLS and self._is_users and not self._purity.keeps_state:
            self._purity.insist(query, branch.law)
        return branch

    def _call(self, query: Query) -> Branch | None:
        """None if the oracle has read the state, and a trace can follow that."""
        law = consult_any(self.oracle, query, shown := WatchedQuery.showing(query))
        if not (self.is_untraceable or STATE.isdisjoint(shown.fields_read)):
            self._has_read_state = True
            return None
        law = law if id(law) in self._given else self._interned(concrete(law))
        return self._answers.keep(law, query, frozenset(shown.fields_read))

    def _trace(self, query: Query) -> Branch | None:
        """None if the oracle turns out to be untraceable."""
        try:
            with Trace() as trace:
                shown = TracedQuery.of(query, trace, self._plain_fields)
                returned = consult_any(self.oracle, query, shown)
                rows = rows_of(returned)
        except InputError as error:
            # If the fault is the function's own, it raises again on plain numbers.
            consult_any(self.oracle, query)
            self._stop_tracing(str(error))
            return None
        law = concrete(returned)
        if shown.fields_read - shown.plain_fields and not self._reproduces(query, law):
            self._stop_tracing(_MISLED.format(query))
            return None
        atoms = () if law is returned else _expressions(rows, trace)
        branch = Branch(tuple(trace.guards), self._interned(law), atoms)
        self._has_read_state |= not STATE.isdisjoint(shown.fields_read)
        if self.calls % _MOST_BRANCHES == 0:
            self._branches = Branches()
        self._branches.keep(branch, query)
        for guard in branch.guards:
            if guard.why:
                self._count_pin(*guard)
        return branch

    def _reproduces(self, query: Query, law: Any) -> bool:
        if not self._is_users or (real := concrete(consult_any(self.oracle, query))) == law:
            return True
        self._purity.insist(query, real)
        return False

    def _stop_tracing(self, why: str) -> None:
        self.obstacle, self._plain_fields = why, _EVERY_FIELD

    def _count_pin(self, expression: Expression, value: Any, why: str) -> None:
        """Tracing costs more than a call, and gains nothing where a pin keeps taking new values."""
        (values := self._pinned_values.setdefault(expression, set())).add(key_of(value))
        is_point = Part("x") in expression.variables and not expression.is_whole
        if len(values) > (_MOST_PINNED_POINTS if is_point else _MOST_PINNED_VALUES):
            fields = {part.field for part in expression.variables}
            self._plain_fields = (
                self._plain_fields | fields if STATE.isdisjoint(fields) else _EVERY_FIELD
            )
            self.obstacle = self.obstacle or f"{' and '.join(sorted(fields))} is pinned by {why}"

    def _interned(self, law: Any) -> Any:
        if type(law) is not Law:
            return self._laws.setdefault(law, law)
        keys = law.ratios or [key_of(number) for row in rows_of(law) for number in row]
        return self._laws.setdefault(_law_key(law, keys), law)

    def _law_from(self, branch: Branch, numbers: list[Any]) -> Any:
        if type(branch.law) is not Law:
            return self._interned(rebuilt(branch.law, numbers))
        if (law := self._laws.get(key := _law_key(branch.law, map(key_of, numbers)))) is None:
            law = self._laws[key] = rebuilt(branch.law, numbers)
        return law


def _law_key(like: Law, keys: Iterable[Any]) -> tuple[Any, ...]:
    return len(like.atoms), type(like.atoms[0][0]) is Vector, *keys


def _expressions(rows: list[tuple[Any, ...]], trace: Trace) -> tuple[tuple[Expression, ...], ...]:
    return tuple(
        tuple(trace.expression_of(n) if isinstance(n, StandIn) else constant(n) for n in row)
        for row in rows
    )
