"""The rule that makes theorems about an oracle, from its traced branches.

Each question asks z3 for one or two queries, inside the known branches, that have some property,
such as a biased law. Suppose that every query lies in a branch, that no branch holds for only one
value of a number, and that z3 finds no such queries. Then it is a theorem that the oracle never has
the property. Queries that z3 does find are only a guess, until the real function has been asked.

The last noise ranges over a set that is shown to be closed: the first step has no memory, and no
step whose memory is in the set draws a value outside it. By induction, the memory is in the set on
every path.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import z3

from lastiterate.arithmetic import Evidence, Number
from lastiterate.model import Interval, Law, Mixture, Query
from lastiterate.model.noise.laws.joint_law import JointLaw
from lastiterate.model.noise.oracle import MEMORY, PAST, STATE
from lastiterate.model.noise.tracing.branch import OracleBranch
from lastiterate.model.noise.tracing.traced_query import IS_NONE, SHAPE, shape_of
from lastiterate.proofs.rules.queries import FIELDS, QueryScope, UnknownQueries
from lastiterate.symbolic import Expression, Guard, constant
from lastiterate.symbolic.smt import BRIEFLY, solve


@dataclass(frozen=True)
class OracleTheorem:
    """No query in the `scope` has the property that was asked about."""

    scope: QueryScope
    branches: int
    evidence: Evidence
    shares_memory: bool = False
    """Whether the theorem compares only queries that have the same memory."""


class Reply(NamedTuple):
    """A `guess` at queries that have the property, or a `theorem` that none do, or neither."""

    guess: Sequence[Query] = ()
    theorem: OracleTheorem | None = None


def is_pin(guard: Guard) -> bool:
    """Whether the guard holds for only one value of a number, because the trace could not follow
    how the oracle used that number."""
    node = guard.expression
    return bool(guard.why) or (not node.arguments and node.content.piece not in (IS_NONE, SHAPE))


class Questions:
    """The questions that can be put to z3 about an oracle's `branches`. None of them gives a
    theorem until `close` has shown that the branches cover every query."""

    def __init__(
        self, branches: Sequence[OracleBranch], scope: QueryScope, effort: Sequence[int] = BRIEFLY
    ) -> None:
        self._branches, self._scope, self._effort = tuple(branches), scope, effort
        self._reads = frozenset[str]().union(*(branch.reads for branch in branches))
        self._closure: OracleTheorem | None = None

    def close(self, also_known: Sequence[Sequence[Guard]] = ()) -> Reply:
        """Ask for a query that is in no branch, or at which the noise can leave the set of last
        noises. If there is none, the branches cover the scope. The query also avoids the regions
        `also_known`, and if there are any then no theorem is made."""
        unknown = UnknownQueries(self._scope)
        inside = [
            z3.And(unknown.meets(branch.guards), self._stays_in_scope(unknown, branch))
            for branch in self._branches
            if not any(map(is_pin, branch.guards))
        ]
        is_exact = len(inside) == len(self._branches) and not also_known
        inside += map(unknown.meets, also_known)
        answer, guess = self._solve(unknown, z3.Not(z3.Or(inside)))
        if answer == z3.unsat and is_exact:
            self._closure = OracleTheorem(self._scope, len(inside), unknown.evidence)
        return Reply(guess, self._closure)

    def biased(self) -> Reply:
        """Ask for a query at which E[W] ≠ 0."""
        return self._in_some_branch(
            lambda law: law.mean != 0, lambda term, branch: term(branch.moments[0][0]) != 0
        )

    def wider_than(self, variance: Number) -> Reply:
        """Ask for a query at which E[W²] > `variance`."""

        def formula(term: Callable[[Expression], Any], branch: OracleBranch) -> Any:
            square = branch.moments[1]
            return square is None or term(square) > term(constant(variance))

        return self._in_some_branch(lambda law: law.second_moment > variance, formula)

    def differing_in_memory(self) -> Reply:
        """Ask for two queries that differ only in the past, and get different laws."""
        return self._differing(PAST, {"k", "x", "subgradient"})

    def differing_in_time(self, share_memory: bool) -> Reply:
        """Ask for two queries with the same x and subgradient that get different laws."""
        return self._differing({"k"}, {"x", "subgradient"}, share_memory)

    def differing_in_state(self, share_memory: bool) -> Reply:
        """Ask for two queries at the same step that get different laws."""
        return self._differing(STATE - PAST, {"k"}, share_memory)

    def _in_some_branch(
        self, holds_of: Callable[[Any], bool], formula: Callable[..., Any]
    ) -> Reply:
        """Ask for a query whose law has some property. `holds_of(law)` decides it on a branch with
        one fixed law, and `formula(term, branch)` states it on a branch whose law is a formula in
        the query."""
        unknowns, is_settled = [], True
        for branch in self._branches:
            if branch.atoms or holds_of(branch.law):
                unknowns.append(unknown := UnknownQueries(self._scope))
                goal = formula(unknown.term, branch) if branch.atoms else True
                answer, guess = self._solve(unknown, unknown.meets(branch.guards), goal)
                if guess:
                    return Reply(guess)
                is_settled &= answer == z3.unsat
        return self._theorem(*unknowns) if is_settled else Reply()

    def _differing(self, varied: Any, shared: set[str], share_memory: bool = False) -> Reply:
        """Ask for two queries of one run that have the `shared` fields in common, and get different
        laws. With `share_memory` they have the same memory too. z3 is not needed if the oracle
        reads none of the `varied` fields."""
        laws = {branch.law if not branch.atoms else branch for branch in self._branches}
        is_one_law = len(laws) == 1 and not self._branches[0].atoms
        if is_one_law or self._reads.isdisjoint(varied if share_memory else PAST | varied):
            return self._theorem(share_memory=share_memory)
        unknown = UnknownQueries(self._scope, copies=2)
        pairs = {name: (unknown.field(name, 0), unknown.field(name, 1)) for name in FIELDS}
        shared = shared | {"stepsize", "horizon"} | (MEMORY if share_memory else set())
        formulas = [pairs[name][0] == pairs[name][1] for name in sorted(shared)]
        if share_memory:
            formulas.append((pairs["k"][0] == 1) == (pairs["k"][1] == 1))
            later = unknown.states[1] if unknown.states else None
            formulas += map(operator.eq, unknown.state(later, 0), unknown.state(later, 1))
        if "x" not in shared:
            # Some convex function has these two subgradients at these two states.
            (x, y), (g, h) = pairs["x"], pairs["subgradient"]
            formulas += [x < y, g <= h]
        descriptions = [self._description(unknown, copy, formulas) for copy in (0, 1)]
        formulas.append(z3.Or([a != b for a, b in zip(*descriptions, strict=True)]))
        answer, guess = self._solve(unknown, *formulas)
        if answer == z3.unsat:
            return self._theorem(unknown, share_memory=share_memory)
        return Reply(guess)

    def _description(self, unknown: UnknownQueries, copy: int, formulas: list[Any]) -> list[Any]:
        """Unknowns that describe the law at one query: its form, and its numbers padded with 0.
        Equal descriptions mean equal laws. What ties them to the query is added to `formulas`."""
        has_formulas = any(branch.atoms for branch in self._branches)
        forms: dict[Any, int] = {}
        rows = []
        for branch in self._branches:
            form, numbers = _form_and_numbers(branch) if has_formulas else (branch.law, [])
            terms = map(partial(unknown.term, copy=copy), numbers)
            rows.append([forms.setdefault(form, len(forms)), *terms])
        names = [z3.Real(f"law {copy} {place}") for place in range(max(map(len, rows)))]
        cases = [
            z3.And(
                unknown.meets(branch.guards, copy),
                *(name == term for name, term in zip(names, row + [0] * len(names), strict=False)),
            )
            for branch, row in zip(self._branches, rows, strict=True)
        ]
        formulas.append(z3.Or(cases))
        return names

    def _stays_in_scope(self, unknown: UnknownQueries, branch: OracleBranch) -> Any:
        """The formula that says that this branch's next memory and state are again in the scope."""
        allowed, states = self._scope.last_noises, self._scope.states
        if states and any(shape_of(atom[1]) != shape_of(states[1]) for atom in branch.law.atoms):
            return False
        if "last_noise" not in self._reads or allowed == Interval():
            return True
        if isinstance(branch.law, Mixture):
            return False
        values = _form_and_numbers(branch)[1][::2]
        return z3.And([unknown.is_in(unknown.term(value), allowed) for value in values])

    def _solve(self, unknown: UnknownQueries, *formulas: Any) -> tuple[Any, list[Query]]:
        reads_last_noise = "last_noise" in self._reads
        scoped = [f for c in range(unknown.copies) for f in unknown.in_scope(c, reads_last_noise)]
        known = unknown.translation
        answer, model = solve([*scoped, *formulas, *known.facts], known.wholeness, self._effort)
        copies = range(unknown.copies if answer == z3.sat else 0)
        return answer, [unknown.query_in(model, copy) for copy in copies]

    def _theorem(self, *used: UnknownQueries, share_memory: bool = False) -> Reply:
        if (closure := self._closure) is None:
            return Reply()
        evidence = max([closure.evidence, *(unknown.evidence for unknown in used)])
        return Reply(theorem=OracleTheorem(closure.scope, closure.branches, evidence, share_memory))


def _form_and_numbers(branch: OracleBranch) -> tuple[Any, Sequence[Expression]]:
    """The law of a branch as a form with no numbers in it, and the expressions that fill that
    form."""
    if isinstance(law := branch.law, Law | JointLaw):
        rows = branch.atoms[: len(law.atoms)] or [
            (constant(a[0]), constant(a[-1])) for a in law.atoms
        ]
        return len(law.atoms), [number for row in rows for number in row]
    numbers = branch.atoms[0] if branch.atoms else list(map(constant, law.numbers()))
    return law.with_numbers(lambda _: 0), numbers
