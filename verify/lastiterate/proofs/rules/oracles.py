"""The rule that makes theorems about an oracle, from its traced branches.

Each question asks z3 for one or two queries, inside the known branches, that have some property.
If every query lies in a branch, if no branch pins a number, and if z3 shows that no queries have
the property, then its negation is a theorem about the oracle. An answer that z3 does give is only a
guess, until the real function has been asked.

The last noise ranges over a set that is shown to be closed: the first step has no memory, and no
step with a memory in the set draws a value outside it. By induction it holds on every path.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import z3

from lastiterate.arithmetic import Evidence, Number, Whole, fraction
from lastiterate.arithmetic.number import is_infinite
from lastiterate.model import Interval, Law, Mixture, Problem, Process, Query
from lastiterate.model.memory import Memory, numbers_of, with_numbers
from lastiterate.model.noise.branch import Branch
from lastiterate.model.noise.joint_law import JointLaw
from lastiterate.model.noise.oracle import MEMORY, PAST, STATE
from lastiterate.model.noise.query import QueryWithState
from lastiterate.model.noise.traced_query import IS_NONE, SHAPE, Part, shape_of
from lastiterate.symbolic import Expression, Guard, Operation, constant, interpret, variable
from lastiterate.symbolic.smt import BRIEFLY, Translation, rational_in, solve

_WHOLE = ("k", "horizon")
_FIELDS = ("k", "x", "subgradient", "stepsize", "horizon", "last_noise", "last_subgradient")


class Scope(NamedTuple):
    """The queries that count. With a `run`, its objective and rule tie the subgradient to the
    state, and if it `is_fixed` then so are the stepsize and the horizon."""

    run: Problem | None = None
    is_fixed: bool = False
    last_noises: tuple[Number, ...] | Interval = Interval()
    states: tuple[Memory, Memory] | None = None
    """For an oracle that keeps one: its first state, and one that has the shape of all the later
    ones. Their numbers are free."""


@dataclass(frozen=True)
class OracleTheorem:
    """No query in the `scope` has the property that was asked about."""

    scope: Scope
    branches: int
    evidence: Evidence
    shares_memory: bool = False
    """Whether it compares only queries with the same memory."""


class Reply(NamedTuple):
    """A `guess` at queries that have the property, or a `theorem` that none do, or neither."""

    guess: Sequence[Query] = ()
    theorem: OracleTheorem | None = None


def is_pin(guard: Guard) -> bool:
    """Whether the guard holds for one value of a number, because its use could not be followed."""
    node = guard.expression
    return bool(guard.why) or (not node.arguments and node.content.piece not in (IS_NONE, SHAPE))


class Questions:
    """Questions about the `branches`. Those about the law need `close` to have succeeded before
    they can give a theorem."""

    def __init__(
        self, branches: Sequence[Branch], scope: Scope, effort: Sequence[int] = BRIEFLY
    ) -> None:
        self._branches, self._scope, self._effort = tuple(branches), scope, effort
        self._reads = frozenset[str]().union(*(branch.reads for branch in branches))
        self._closure: OracleTheorem | None = None

    def close(self, also_known: Sequence[Sequence[Guard]] = ()) -> Reply:
        """A query that is in no branch, or at which the noise can leave the set of last noises. It
        avoids the regions that are `also_known`, and then there is no theorem."""
        unknown = _Unknowns(self._scope)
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
        """A query at which E[W] ≠ 0."""
        return self._in_some_branch(
            lambda law: law.mean != 0, lambda term, branch: term(branch.moments[0][0]) != 0
        )

    def wider_than(self, variance: Number) -> Reply:
        """A query at which E[W²] > `variance`."""

        def formula(term: Callable[[Expression], Any], branch: Branch) -> Any:
            square = branch.moments[1]
            return square is None or term(square) > term(constant(variance))

        return self._in_some_branch(lambda law: law.second_moment > variance, formula)

    def differing_in_memory(self) -> Reply:
        return self._differing(PAST, {"k", "x", "subgradient"})

    def differing_in_time(self, share_memory: bool) -> Reply:
        return self._differing({"k"}, {"x", "subgradient"}, share_memory)

    def differing_in_state(self, share_memory: bool) -> Reply:
        return self._differing(STATE - PAST, {"k"}, share_memory)

    def _in_some_branch(
        self, holds_of: Callable[[Any], bool], formula: Callable[..., Any]
    ) -> Reply:
        """`holds_of` decides for a law that is the same throughout its branch."""
        unknowns, is_settled = [], True
        for branch in self._branches:
            if branch.atoms or holds_of(branch.law):
                unknowns.append(unknown := _Unknowns(self._scope))
                goal = formula(unknown.term, branch) if branch.atoms else True
                answer, guess = self._solve(unknown, unknown.meets(branch.guards), goal)
                if guess:
                    return Reply(guess)
                is_settled &= answer == z3.unsat
        return self._theorem(*unknowns) if is_settled else Reply()

    def _differing(self, varied: Any, shared: set[str], share_memory: bool = False) -> Reply:
        """Two queries of one run, with the `shared` fields in common, that get different laws. With
        `share_memory` they have that in common too."""
        laws = {branch.law if not branch.atoms else branch for branch in self._branches}
        is_one_law = len(laws) == 1 and not self._branches[0].atoms
        if is_one_law or self._reads.isdisjoint(varied if share_memory else PAST | varied):
            return self._theorem(share_memory=share_memory)
        unknown = _Unknowns(self._scope, copies=2)
        pairs = {name: (unknown.field(name, 0), unknown.field(name, 1)) for name in _FIELDS}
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

    def _description(self, unknown: _Unknowns, copy: int, formulas: list[Any]) -> list[Any]:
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

    def _stays_in_scope(self, unknown: _Unknowns, branch: Branch) -> Any:
        allowed, states = self._scope.last_noises, self._scope.states
        if states and any(shape_of(atom[1]) != shape_of(states[1]) for atom in branch.law.atoms):
            return False
        if "last_noise" not in self._reads or allowed == Interval():
            return True
        if isinstance(branch.law, Mixture):
            return False
        values = _form_and_numbers(branch)[1][::2]
        return z3.And([unknown.is_in(unknown.term(value), allowed) for value in values])

    def _solve(self, unknown: _Unknowns, *formulas: Any) -> tuple[Any, list[Query]]:
        scoped = [f for copy in range(unknown.copies) for f in self._in_scope(unknown, copy)]
        known = unknown.translation
        answer, model = solve([*scoped, *formulas, *known.facts], known.wholeness, self._effort)
        copies = range(unknown.copies if answer == z3.sat else 0)
        return answer, [unknown.query_in(model, copy) for copy in copies]

    def _in_scope(self, unknown: _Unknowns, copy: int) -> Iterator[Any]:
        k, x, g, stepsize, horizon, last_noise, _ = (unknown.field(f, copy) for f in _FIELDS)
        run, is_fixed, last_noises, states = self._scope
        yield from (k >= 1, k + 1 <= horizon, stepsize > 0)
        if "last_noise" in self._reads:
            yield z3.Or(k == 1, unknown.is_in(last_noise, last_noises))
        if states is not None:
            initial = map(unknown.number, numbers_of(states[0]))
            yield z3.Implies(
                k == 1, z3.And([*map(operator.eq, unknown.state(states[0], copy), initial)])
            )
        if run is not None:
            yield unknown.is_in(x, run.piecewise_linear.domain)
            table = list(map(unknown.number, Process(run).subgradient_table(1)))
            slope = table[0]
            for i, corner in enumerate(map(unknown.number, run.piecewise_linear.corners)):
                slope = z3.If(x < corner, slope, z3.If(x == corner, *table[2 * i + 1 : 2 * i + 3]))
            yield g == slope
        if run is not None and is_fixed:
            yield from (stepsize == unknown.number(run.fixed_stepsize), horizon == run.horizon)

    def _theorem(self, *used: _Unknowns, share_memory: bool = False) -> Reply:
        if (closure := self._closure) is None:
            return Reply()
        evidence = max([closure.evidence, *(unknown.evidence for unknown in used)])
        return Reply(theorem=OracleTheorem(closure.scope, closure.branches, evidence, share_memory))


def _form_and_numbers(branch: Branch) -> tuple[Any, Sequence[Expression]]:
    if isinstance(law := branch.law, Law | JointLaw):
        rows = branch.atoms[: len(law.atoms)] or [
            (constant(a[0]), constant(a[-1])) for a in law.atoms
        ]
        return len(law.atoms), [number for row in rows for number in row]
    numbers = branch.atoms[0] if branch.atoms else list(map(constant, law.numbers()))
    return law.with_numbers(lambda _: 0), numbers


class _Unknowns:
    """The fields of one query, or of two copies, as terms of z3."""

    def __init__(self, scope: Scope, copies: int = 1) -> None:
        self.states, self.copies, self.translation = scope.states, copies, Translation()

    @property
    def evidence(self) -> Evidence:
        return Evidence.ENCLOSURE if self.translation.enclosures else Evidence.SMT

    def field(self, name: str, copy: int = 0) -> Any:
        return self.term(variable(Part(name), name in _WHOLE), copy)

    def number(self, value: Number) -> Any:
        return self.translation(constant(value))

    def state(self, like: Memory, copy: int) -> list[Any]:
        """The numbers of an oracle's state that has this shape."""
        parts = enumerate(numbers_of(like))
        return [self.term(variable(Part("state", i), isinstance(n, Whole)), copy) for i, n in parts]

    def term(self, expression: Expression, copy: int = 0) -> Any:
        def renamed(node: Expression, *arguments: Expression) -> Expression:
            if node.operation is not Operation.VARIABLE:
                return node.operation(*arguments) if arguments else node
            # One number of a state may be whole at first, and not later.
            is_whole = node.is_whole or node.content.field in _WHOLE
            return variable(f"{'whole' if is_whole else 'real'} {node.content} {copy}", is_whole)

        return self.translation(interpret([expression], renamed)[0])

    def meets(self, guards: Sequence[Guard], copy: int = 0) -> Any:
        formulas = []
        for expression, value, _ in guards:
            part = None if expression.arguments else expression.content
            if part is not None and part.piece == SHAPE and self.states:
                first, later = (shape_of(state) == value for state in self.states)
                formulas.append(z3.If(self.field("k", copy) == 1, first, later))
            elif part is not None and (part.piece == IS_NONE or value is None):
                formulas.append((self.field("k", copy) == 1) == (value in (None, True)))
            elif part is None or part.field != "objective":
                term = self.term(expression, copy)
                is_condition = z3.is_bool(term)
                formulas.append(term == (bool(value) if is_condition else self.number(value)))
        return z3.And(formulas)

    def is_in(self, term: Any, values: tuple[Number, ...] | Interval) -> Any:
        if isinstance(values, tuple):
            return z3.Or([term == self.number(value) for value in values])
        ends = ((values.lower, 1), (values.upper, -1))
        return z3.And([s * (term - self.number(e)) >= 0 for e, s in ends if not is_infinite(e)])

    def query_in(self, model: Any, copy: int) -> Query:
        """An irrational value is replaced by a rational one near it."""

        def value_of(term: Any, is_whole: bool) -> Any:
            if (value := rational_in(model, term)) is None:
                value = fraction(model.eval(term, True).approx(30).as_fraction())
            return operator.index(math.floor(value)) if is_whole else value

        query = Query(*(value_of(self.field(name, copy), name in _WHOLE) for name in _FIELDS))
        if query.k == 1:
            query = query._replace(last_noise=None, last_subgradient=None)
        if self.states is None:
            return query
        terms = iter(self.state(like := self.states[query.k > 1], copy))

        def number(old: Any) -> Any:
            value = value_of(next(terms), isinstance(old, Whole))
            return Whole(value) if isinstance(old, Whole) else value

        return QueryWithState.of(query, with_numbers(like, number))
