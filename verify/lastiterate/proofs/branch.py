"""One branch of a statement's `if`s, and all that is known along it.

A `Branch` receives each operation on a stand-in number. It builds an expression from arithmetic,
and answers a comparison from its `Forks`, which makes the answer a condition of the branch.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from enum import Enum, auto
from itertools import count
from typing import Any, NoReturn, TypeAlias, TypeVar

import z3

from lastiterate.arithmetic import exp, log
from lastiterate.arithmetic.watch import Watch
from lastiterate.errors import Unmet
from lastiterate.proofs.axioms import Axiom
from lastiterate.proofs.confirmation import Meaning, Piece, Valuation
from lastiterate.proofs.forks import Forks
from lastiterate.proofs.purity import keeping_no_state
from lastiterate.proofs.recorder import BranchRecorder
from lastiterate.proofs.theorem import Theorem, Unprovable, unprovable, unprovable_here
from lastiterate.symbolic import Expression, Guard, Operation, StandIn
from lastiterate.symbolic import variable as new_variable
from lastiterate.symbolic.smt import Translation, may_hold, solve

Formula: TypeAlias = Any
"""A term of z3."""

Result = TypeVar("Result")
Record = TypeVar("Record", list[Any], dict[Any, Any])


class Running(Enum):
    """Whose code is running: the statement itself, its proof function, or a lemma that the proof
    uses."""

    STATEMENT = auto()
    PROOF = auto()
    LEMMA = auto()


def no_meaning(case: Valuation) -> NoReturn:
    """The meaning of a variable that only a rule or a proof function introduces."""
    raise ValueError("a concrete case gives this variable no value")


class Branch(BranchRecorder):
    """What is `known` on one branch: facts, which are true of the real objects on any branch, and
    the conditions that lead to this one.

    A rule reasons about any one step inside a `scope`, and whatever is assumed or derived there is
    forgotten when the scope ends.
    """

    def __init__(self, forks: Forks) -> None:
        self._forks = [forks]
        self.translation = Translation()
        self.meanings = {}
        self.axioms: set[Axiom] = set()
        self.bound_variable: Formula = None
        """While an integrand is being traced, the variable for the outcome of the noise. Otherwise
        None."""
        self.space: Any = None
        """The `vectors.space.Space`, once there is a vector."""
        self.lemmas: dict[int, Theorem] = {}
        self.running = Running.STATEMENT
        self.depth = 0
        """How many `TracedFunction`s are being traced, each inside the one before."""
        self._records: list[Any] = self.translation.records
        self.questions: list[Any] = self.scoped_list()
        """The expectations and recursions so far, for the rules to speak about."""
        self.steps_left_out: list[str] = self.scoped_list()
        """Why some hints were not used, for the message if the proof fails."""
        self._powers: list[tuple[Hashable, Formula, Formula]] = self.scoped_list()
        self._names: dict[Hashable, str] = {}
        self._terms: dict[int, Formula] = {}
        self._serials = count()

    @staticmethod
    def current() -> Branch:
        return CURRENT.get()

    @property
    def guards(self) -> list[Guard]:
        """The conditions of the statement's own run, outside any scope."""
        return self._forks[0].guards

    @property
    def innermost(self) -> Forks:
        """The conditions that have been met in the present scope."""
        return self._forks[-1]

    def scoped(self, record: Record) -> Record:
        """Register a list or a dictionary, to which items are only ever added. When a scope ends,
        those added inside it are removed."""
        self._records.append(record)
        return record

    def scoped_list(self) -> list[Any]:
        return self.scoped([])

    @contextmanager
    def scope(self, forks: Forks) -> Iterator[None]:
        """A block with its own conditions. Each scoped record is restored at its end."""
        sizes = list(map(len, self._records))
        self._forks.append(forks)
        try:
            yield
        finally:
            self._forks.pop()
            for i, record in enumerate(self._records):
                while len(record) > (sizes[i] if i < len(sizes) else 0):
                    record.popitem() if isinstance(record, dict) else record.pop()

    def in_each_case(self, function: Callable[[], Result]) -> list[Result]:
        """The results of `function` on each of its branches, each run in a scope of its own. An
        error is ignored only on a branch that z3 shows cannot occur."""
        if self.bound_variable is not None:
            raise unprovable("a sum, a recursion or a run cannot be followed inside an expectation")
        results = []
        for forks in Forks.every():
            with self.scope(forks):
                try:
                    with Watch():
                        result = function()
                    results.append(result)
                except (Exception, Unmet, Unprovable):
                    if not self.is_impossible():
                        raise
        return results

    @contextmanager
    def now_running(self, running: Running) -> Iterator[None]:
        before, self.running = self.running, running
        try:
            yield
        finally:
            self.running = before

    def fresh_name(self, name: str) -> str:
        return f"{name}·{next(self._serials)}"

    def name_for(self, label: str, key: Hashable) -> str:
        """A variable name that is the same for the same `key`, in every scope, and differs for any
        other."""
        return self._names.setdefault((label, key), f"{label}#n{len(self._names)}")

    def key(self, term: Formula) -> int:
        """A number that only equal terms share. Equal terms may still have different keys."""
        simple = z3.simplify(term, sort_sums=True)
        # The term is kept, since z3 gives the id of a dead term to another.
        self._terms[key := int(simple.get_id())] = simple
        return key

    @property
    def known(self) -> list[Formula]:
        conditions = (condition for forks in self._forks for condition in forks.formulas)
        return [*self.translation.facts, *conditions]

    def know(self, fact: Formula, axiom: Axiom | None = None) -> None:
        """Add a fact, which rests on the `axiom`. With no axiom, the fact has been proved, or is
        part of the definition of an input."""
        self.translation.facts.append(fact)
        self.axioms |= {axiom} if axiom else set()

    def solve(self, *more: Formula) -> tuple[Any, Any]:
        """z3's answer on whether `more` can hold together with what is known, and its model if it
        has one."""
        if more and self.space is not None:
            return self.space.solve(self.known, more)  # type: ignore[no-any-return]
        return solve([*self.known, *more], self.translation.wholeness)

    def implies(self, goal: Formula) -> bool:
        """Whether z3 proves the goal from what is known. False does not mean that the goal is
        false."""
        return bool(self.solve(z3.Not(goal))[0] == z3.unsat)

    def is_impossible(self) -> bool:
        return self.implies(z3.BoolVal(False))

    def number(self, name: str, meaning: Meaning, is_whole: bool = False) -> Any:
        """A stand-in for an unknown number."""
        self.meanings.setdefault(name, meaning)
        return StandIn.new(self, new_variable(name, is_whole))

    def whether(self, name: str, meaning: Meaning) -> bool:
        """Whether an input has the property `name`. The proof follows both answers, in different
        branches."""
        self.meanings[name] = meaning
        self.translation.define(condition := new_variable(name), z3.Bool(name))
        return self._decide(condition)

    def function_value(
        self, function: str, argument: Any, meaning: Callable[[Valuation, Any], Any]
    ) -> tuple[Any, bool]:
        """A stand-in for the value of an unknown `function` at the argument, and whether this is
        its first use in the present scope. The caller then tells z3 the facts about it."""
        expression = self.expression(argument)
        self._refuse_bound_variable(function, expression)
        unknown, is_new = self.translation.unknown(function, self.translation(expression))
        return self.number(str(unknown), lambda case: meaning(case, case(expression))), is_new

    def apply(self, operation: Operation, *operands: StandIn) -> Any:
        result = operation(*map(self.expression, operands))
        if operation not in (Operation.ADD, Operation.MULTIPLY):
            self._refuse_bound_variable(operation.name.lower(), result)
        return StandIn.new(self, result)

    def compare(self, operation: Operation, left: StandIn, right: StandIn) -> bool:
        condition = operation(self.expression(left), self.expression(right))
        self._refuse_random("a comparison", condition)
        return self._decide(condition)

    def larger(self, a: Any, b: Any) -> Any:
        """max(a, b), as one formula."""
        first, second = self.expression(a), self.expression(b)
        return StandIn.new(self, Operation.CHOOSE(Operation.LESS(first, second), second, first))

    def positive_part(self, number: StandIn) -> Any:
        return self.larger(number, 0)

    def power(self, base: Any, exponent: StandIn) -> Any:
        """base ** exponent, for a variable exponent. A whole power qᵏ is an unknown. z3 is told its
        sign, its side of 1, and that qᵏ⁺¹ = q·qᵏ among the powers of q that have been met."""
        if not exponent.expression.is_whole:
            return exp(exponent * log(base))
        self._refuse_bound_variable("a power", exponent.expression)
        if exponent < 0:
            return 1 / self.power(base, -exponent)  # type: ignore[arg-type]
        below = self.expression(base)
        self._refuse_bound_variable("a power", below)
        q, k = self.translation(below), self.translation(exponent.expression)
        value, is_new = self.function_value(
            self.name_for("power", key := self.key(q)), exponent, lambda c, n: c(below) ** int(n)
        )
        if is_new:
            p = self.translation(value.expression)
            rules = [(k == 0, p == 1), (k == 1, p == q), (q > 0, p > 0), (q >= 1, p >= 1)]
            rules += [(q >= 0, p >= 0), (z3.And(q >= 0, q <= 1), p <= 1)]
            for j, other in ((j, other) for its, j, other in self._powers if its == key):
                rules += [(k == j, p == other), (z3.And(k == j + 1, j >= 0), p == q * other)]
                rules += [(j == k + 1, other == q * p)]
            self.know(z3.Implies(k >= 0, z3.And([z3.Implies(*rule) for rule in rules])))
            self._powers.append((key, k, p))
        return value

    def pin(self, number: StandIn, use: str) -> Any:
        raise unprovable_here(
            f"a proof has no value for an input, and the claim needs one for {use}",
            "write a loop over range(n) with `total` or `recursion`, Fraction(a, b) as a / b, and "
            "math.sqrt as lastiterate's sqrt",
        )

    def _decide(self, expression: Expression) -> bool:
        """The truth value of a condition on this branch. If it is open, this is a fork."""
        term, forks = self.translation(expression), self._forks[-1]
        for earlier in (each.decided for each in self._forks if expression in each.decided):
            forks.guards.append(Guard(expression, earlier[expression]))
            return earlier[expression]
        condition = z3.simplify(term)
        if z3.is_true(condition) or z3.is_false(condition):
            return bool(z3.is_true(condition))

        def possible() -> list[bool]:
            # This quick look only saves visits to branches that cannot occur.
            if not may_hold([*self.known, condition]):
                return [False]
            return [True, False] if may_hold([*self.known, z3.Not(condition)]) else [True]

        holds = forks.decide(expression, possible)
        forks.formulas.append(condition if holds else z3.Not(condition))
        return holds

    def refuse_inside_expectations(self, function: str) -> None:
        """Call this before adding a fact that holds only under the conditions met so far. The
        branches of an integrand share their facts, so such a fact would leak from one to the
        others."""
        if self.bound_variable is not None:
            raise unprovable_here(f"{function} cannot be taken inside an expectation")

    def depends_on_noise(self, number: Expression) -> bool:
        """Whether the number varies with the outcome of the expectation that is being traced."""
        return self._is_random(number) or self._reads_outcome(number)

    def _is_random(self, number: Expression) -> bool:
        return self.space is not None and not self.space.random.isdisjoint(number.variables)

    def _reads_outcome(self, number: Expression) -> bool:
        return self.bound_variable is not None and str(self.bound_variable) in number.variables

    def refuse_outcome(self, function: str, argument: Expression) -> None:
        """Refuse a `function` of the outcome of a scalar noise. Its value would be one unknown,
        which cannot vary with the outcome."""
        if self._reads_outcome(argument):
            raise unprovable(f"{function} is applied to the noise inside an expectation")

    def _refuse_random(self, function: str, argument: Expression) -> None:
        """Refuse a `function` of a number that depends on a random vector, since only the
        expectation of such a number is known."""
        if self._is_random(argument):
            raise unprovable_here(f"{function} is applied to a random vector")

    def _refuse_bound_variable(self, function: str, argument: Expression) -> None:
        self._refuse_random(function, argument)
        self.refuse_outcome(function, argument)

    def integrand(
        self, function: Callable[[Any], Any], outcome: str
    ) -> tuple[Formula, list[Piece]]:
        """Trace a function of the variable `outcome`. The result is the function as one
        if-then-else term for z3, and its pieces for evaluation in a concrete case."""
        if self.bound_variable is not None:
            raise unprovable("an expectation cannot be followed inside another")
        self.bound_variable, term, pieces = z3.Real(outcome), None, []
        try:
            for forks in Forks.every():
                self._forks.append(forks)
                try:
                    with keeping_no_state(function):
                        value = self.expression(function(StandIn.new(self, new_variable(outcome))))
                except (KeyboardInterrupt, Unprovable):
                    raise
                except BaseException as error:
                    raise unprovable(
                        "an integrand may raise an error for some value of the noise"
                    ) from error
                finally:
                    self._forks.pop()
                pieces.append(Piece(forks.guards, [value]))
                own = self.translation(value)
                term = own if term is None else z3.If(z3.And(forks.formulas), own, term)
        finally:
            self.bound_variable = None
        return term, pieces


CURRENT: ContextVar[Branch] = ContextVar("branch")


def formula(number: Any) -> Formula:
    """Any number as a term of z3."""
    branch = Branch.current()
    return branch.translation(branch.expression(number))
