"""Answers an engine's queries to an oracle from traces, so that the real function is seldom called.

The first query is answered by tracing the function. That gives an `OracleBranch`: a formula for the
law, and the guards under which the formula holds. A later query that meets those guards is answered
from the formula, and any other is traced in its turn.

A trace can be wrong, if the function does something that stand-ins cannot record. So each branch is
compared with the real function when it is made, and again at ever longer intervals. If they ever
differ, tracing stops and the whole computation starts again with plain calls.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, TypeVar

from lastiterate.arithmetic import Estimate, UndecidedError
from lastiterate.errors import ImpureError, InputError, NotFiniteError
from lastiterate.model.fingerprint import function_that_tests_kinds_of_number
from lastiterate.model.noise.laws.law import Law
from lastiterate.model.noise.laws.mixture import Mixture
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
from lastiterate.model.noise.tracing.branch import (
    Branches,
    OracleBranch,
    concrete,
    key_of,
    rebuilt,
    rows_of,
)
from lastiterate.model.noise.tracing.calls import Answers
from lastiterate.model.noise.tracing.traced_query import Part, TracedQuery, WatchedQuery, reader_of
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
"""Once one expression has been pinned at this many values, the fields behind it are no longer
traced."""
_MOST_PINNED_POINTS = 4
"""The same limit for a real-valued function of x, which is unlikely ever to repeat a value."""
_MOST_BRANCHES = 2**16
"""After this many branches they are all forgotten, to bound memory. A branch that pins k is never
used again."""
_CHECKED_USES = frozenset({1, 2, *(16**j for j in range(1, 8))})
"""On these uses of a branch, counting from 1, its answer is compared with the real function's."""
_CHECKED_CALLS = frozenset({1, 2, *(8**j for j in range(1, 10))})
"""On these calls of the real function, counting from 1, it is tested for purity."""
_MISLED = "its trace gives a different law from the function itself, on {}"
_EVERY_FIELD = frozenset({*Query._fields, "state"})


class TraceMisledError(BaseException):
    """A branch that was already in use has disagreed with the real function. This is not an
    `Exception`, so that only `TracedOracle.reliably` catches it."""


class TracedOracle:
    """Wraps an oracle for the engines. Calling it gives the oracle's law, and equal laws are the
    same object.

    If the function cannot be traced, it is called once for each distinct combination of the fields
    that it reads, and `obstacle` names the line that stopped the trace.
    """

    must_see_every_query = False
    """Set by a subclass that judges every law that a run meets. An engine then asks about each
    state, instead of evaluating a branch's formula on arrays."""

    def __init__(self, oracle: Oracle) -> None:
        self.oracle = oracle
        self.reads: frozenset[str] = frozenset()
        """The fields of the query that any answer so far may depend on."""
        self.obstacle = ""
        self.calls = 0
        """How many branches are known. Each came from one traced or plain call of the real
        function."""
        self.not_finite = ""
        """The error's message, if an engine needed a finite law and the oracle gave a continuous
        one."""
        self._branches, self._answers, self._purity = Branches(), Answers(), PurityCheck(oracle)
        self._plain_fields: frozenset[str] = frozenset()
        self._pinned_values: dict[Expression, set[Any]] = {}
        self._given: dict[int, Any] = {}
        self._unbuilt: list[Iterator[Law]] = []
        """Laws that an engine has used in arrays. They are built only if `laws` is called."""
        self._laws: dict[Any, Any] = {}
        self._holds_users_code, self._has_read_state = holds_users_code(oracle), False

    def __call__(self, query: Query) -> Law:
        return self.ask(query)[0]

    def ask(self, query: Query) -> tuple[Law, OracleBranch]:
        """The law at this query, which must be finite, and the branch that gave it."""
        try:
            law, branch = self.ask_any(query)
            return law if type(law) is Law else finite(law, query), branch
        except NotFiniteError as error:
            self.not_finite = str(error)
            raise

    def ask_any(self, query: Query) -> tuple[Law | Mixture, OracleBranch]:
        """Like `ask`, but the law may be continuous."""
        return self._given_out(*self._answer(query))

    def stretch(self, query: Query, name: str) -> tuple[Law, Stretch]:
        """The law, and an interval of the scalar field `name` on which that law stays the same
        while the other fields are held fixed."""
        law, branch = self.ask(query)
        return law, branch.stretch(query, name)

    def ask_unless(self, query: Query, unknown: frozenset[str]) -> tuple[Law, OracleBranch] | None:
        """Like `ask`, for a query whose `unknown` fields hold made-up values. Returns None, and
        records nothing, if the oracle reads one of those fields, raises an error, or has no finite
        law."""
        try:
            law, branch = self._answer(query)
        except ImpureError:
            raise
        except (InputError, UndecidedError):
            return None
        is_usable = isinstance(law, Law) and unknown.isdisjoint(branch.reads)
        return self._given_out(law, branch) if is_usable else None

    def spot_check(self, query: Query, law: Law) -> None:
        """Like `confirm`, for an engine that is about to use one law on a whole band of states. The
        run may never reach this query, so an error that the oracle raises there is ignored."""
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
        """A remark for the output, if the user's function could not be traced."""
        is_shown = self.obstacle and self._holds_users_code
        return f"the oracle was called, not traced: {self.obstacle}" if is_shown else ""

    def for_each_draw(self) -> Oracle:
        """The oracle that the sampler calls at every step of every path, where it cannot use a
        trace."""
        return self.oracle

    def reliably(self, compute: Callable[[], Result]) -> Result:
        """Return `compute()`. If a trace proves wrong on the way, start again without tracing."""
        try:
            return compute()
        except TraceMisledError:
            return compute()

    def confirm(self, query: Query, law: Law | Mixture) -> None:
        """Check that the real function gives this law at this query. If not, stop tracing and raise
        `TraceMisledError`, so call this inside `reliably`."""
        if not self._reproduces(query, law):
            if self.is_untraceable and self._answers.find(query):
                raise ImpureError(f"the oracle is not pure: on {query} it gave two different laws")
            self._stop_tracing(_MISLED.format(query))
            self._given, self._unbuilt = {}, []
            raise TraceMisledError

    def changes_something_on(self, queries: Sequence[Query]) -> bool:
        """Whether calling the oracle on these queries changes anything that it can reach, such as a
        counter or a random generator. The calls are made twice, so that filling a cache does not
        count."""

        def state_after_calls() -> object:
            for query in queries:
                consult_any(self.oracle, query)
            return visible_state(self.oracle)

        return self._holds_users_code and state_after_calls() != state_after_calls()

    def record(self, laws: Iterable[Law], fields: Iterable[str]) -> None:
        """Note that these laws were used and these fields read, by an engine that took them
        straight from the oracle's own table."""
        self._given.update((id(law), law) for law in laws)
        self.reads = self.reads.union(fields)

    def count_uses(
        self,
        branch: OracleBranch,
        count: int,
        query_at: Callable[[int], Query],
        numbers_at: Callable[[int], list[Any]],
    ) -> None:
        """Note that an engine has evaluated a branch's formula by itself, at `count` more queries.
        They are checked against the real function as often as if each had been asked."""

        def law_at(i: int) -> Any:
            return self._law_from(branch, numbers_at(i)) if branch.atoms else branch.law

        for use in sorted(_CHECKED_USES):
            if 0 <= (i := use - branch.uses - 1) < count:
                self.confirm(query_at(i), law_at(i))
        branch.uses += count
        if branch.atoms:
            self._unbuilt.append(map(law_at, range(count)))

    def laws(self) -> list[Law]:
        """Every law that has been given out so far."""
        self.record(chain.from_iterable(self._unbuilt), ())
        return list(self._given.values())

    def _given_out(self, law: Any, branch: OracleBranch) -> tuple[Any, OracleBranch]:
        self._given[id(law)] = law
        if not branch.reads <= self.reads:
            self.reads |= branch.reads
        return law, branch

    @property
    def _is_only_called(self) -> bool:
        """Whether tracing has stopped. It also stops for an oracle that pins k and reads no state,
        because the trace of one step would never be used at another."""
        return self.is_untraceable or ("k" in self._plain_fields and not self._has_read_state)

    def _answer(self, query: Query) -> tuple[Any, OracleBranch]:
        """The law and its branch: from an earlier call, from a known branch's formula, or else from
        a new branch."""
        if self._plain_fields and (branch := self._answers.find(query)):
            return branch.law, branch
        value_of = None if self.is_untraceable else reader_of(query)
        if value_of is None or (branch := self._branches.find(query, value_of)) is None:
            branch = self._new_branch(query)
            return branch.law, branch
        numbers = branch.numbers_at(value_of) if branch.atoms else []
        if Estimate in map(type, numbers):
            # The formula gives an inexact number, which no law may hold. The real function fails
            # here too, and its message names the line.
            consult_any(self.oracle, query)
        law = self._law_from(branch, numbers) if branch.atoms else branch.law
        branch.uses += 1
        if branch.uses in _CHECKED_USES:
            self.confirm(query, law)
        return law, branch

    def _new_branch(self, query: Query) -> OracleBranch:
        is_first = not self.calls and self._holds_users_code
        if is_first and (name := function_that_tests_kinds_of_number(self.oracle)):
            self._stop_tracing(f"{name} tests the type of a number, which a trace cannot follow")
        branch = self._call(query) if self._is_only_called else None
        branch = branch or self._trace(query) or self._call(query)
        assert branch is not None
        self.calls += 1
        if self.calls in _CHECKED_CALLS and self._holds_users_code and not self._purity.keeps_state:
            self._purity.insist(query, branch.law)
        return branch

    def _call(self, query: Query) -> OracleBranch | None:
        """A branch from a plain call. None if the oracle reads the run's state and may still be
        traced, since a trace then serves more queries."""
        law = consult_any(self.oracle, query, shown := WatchedQuery.showing(query))
        if not (self.is_untraceable or STATE.isdisjoint(shown.fields_read)):
            self._has_read_state = True
            return None
        law = law if id(law) in self._given else self._interned(concrete(law))
        return self._answers.keep(law, query, frozenset(shown.fields_read))

    def _trace(self, query: Query) -> OracleBranch | None:
        """A branch from a traced call. None if the oracle turns out to be untraceable."""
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
        branch = OracleBranch(tuple(trace.guards), self._interned(law), atoms)
        self._has_read_state |= not STATE.isdisjoint(shown.fields_read)
        if self.calls % _MOST_BRANCHES == 0:
            self._branches = Branches()
        self._branches.keep(branch, query)
        for guard in branch.guards:
            if guard.why:
                self._count_pin(*guard)
        return branch

    def _reproduces(self, query: Query, law: Any) -> bool:
        """Whether the real function gives this law. Raises if it differs because the function is
        impure."""
        if not self._holds_users_code or (real := concrete(consult_any(self.oracle, query))) == law:
            return True
        self._purity.insist(query, real)
        return False

    def _stop_tracing(self, why: str) -> None:
        self.obstacle, self._plain_fields = why, _EVERY_FIELD

    def _count_pin(self, expression: Expression, value: Any, why: str) -> None:
        """Stop tracing the fields behind a pin that keeps taking new values. Each such trace would
        serve one query, and costs more than a plain call."""
        (values := self._pinned_values.setdefault(expression, set())).add(key_of(value))
        is_point = Part("x") in expression.variables and not expression.is_whole
        if len(values) > (_MOST_PINNED_POINTS if is_point else _MOST_PINNED_VALUES):
            fields = {part.field for part in expression.variables}
            self._plain_fields = (
                self._plain_fields | fields if STATE.isdisjoint(fields) else _EVERY_FIELD
            )
            self.obstacle = self.obstacle or f"{' and '.join(sorted(fields))} is pinned by {why}"

    def _interned(self, law: Any) -> Any:
        """The one object that stands for all laws equal to this one."""
        if type(law) is not Law:
            return self._laws.setdefault(law, law)
        keys = law.ratios or [key_of(number) for row in rows_of(law) for number in row]
        return self._laws.setdefault(_law_key(law, keys), law)

    def _law_from(self, branch: OracleBranch, numbers: list[Any]) -> Any:
        """The law of a branch, where its formulas have these values."""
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
