"""One way through a claim's `if`s, with what is known along it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any, TypeVar

import z3

from lastiterate.checking.proof.axioms import Axiom

T = TypeVar("T")

MAX_BRANCHES = 400
_MAX_DEPTH = 60
# z3's own count of work, which unlike a clock gives the same answer on every machine.
_GLANCE = 5_000
_WORK = (20_000, 400_000, 6_000_000)
# A few routines of z3 do not count their work. The longest step of any proof here takes 0.4 s.
_TIMEOUT_MILLISECONDS = 3_000


class Unprovable(BaseException):
    """z3 cannot take this claim. It is no `Exception`, so that a claim cannot swallow it."""


class Forks:
    """The answers given to a function's conditions. Running it again with other answers, until
    none are left, visits every branch."""

    def __init__(self, answers: list[bool]) -> None:
        self.answers = answers
        self.conditions: list[Any] = []
        self.untried: list[list[bool]] = []

    @staticmethod
    def every() -> Iterator[Forks]:
        pending: list[list[bool]] = [[]]
        for _ in range(MAX_BRANCHES):
            yield (forks := Forks(pending.pop()))
            if not (pending := pending + forks.untried):
                return
        raise Unprovable(f"it has more than {MAX_BRANCHES} branches")


class Branch:
    """`facts` are true of the real objects on any branch; conditions hold on this one."""

    def __init__(self, forks: Forks) -> None:
        self._forks = [forks]
        self.facts: list[Any] = []
        self.axioms: set[Axiom] = set()
        self.bound_variable: Any = None
        self._named: dict[tuple[str, int], tuple[Any, Any]] = {}

    @staticmethod
    def current() -> Branch:
        return CURRENT.get()

    @property
    def known(self) -> list[Any]:
        return self.facts + [condition for forks in self._forks for condition in forks.conditions]

    def know(self, fact: Any, axiom: Axiom | None = None) -> None:
        """With no axiom, the fact is part of what the inputs are, or has been proved."""
        self.facts.append(fact)
        self.axioms |= {axiom} if axiom else set()

    def decide(self, condition: Any) -> bool:
        condition, forks = z3.simplify(condition), self._forks[-1]
        if z3.is_true(condition) or z3.is_false(condition):
            return bool(z3.is_true(condition))
        if (depth := len(forks.conditions)) == len(forks.answers):
            if depth == _MAX_DEPTH:
                raise Unprovable("a loop depends on its inputs")
            answer = self._may_hold(condition)
            if answer and self._may_hold(z3.Not(condition)):
                forks.untried.append([*forks.answers, False])
            forks.answers.append(answer)
        forks.conditions.append(condition if forks.answers[depth] else z3.Not(condition))
        return forks.answers[depth]

    def _may_hold(self, condition: Any) -> bool:
        """A quick look, which only saves visits to branches that cannot occur."""
        solver = z3.SimpleSolver()
        solver.set(rlimit=_GLANCE)
        solver.add(z3.And([*self.known, condition]))
        return bool(solver.check() != z3.unsat)

    def value_of(self, function: str, argument: Any) -> tuple[Any, bool]:
        """The variable for function(argument), and whether it is new. Arguments that are spelt
        differently get unrelated variables, which can only lose a proof."""
        argument = z3.simplify(argument)
        if self.bound_variable is not None and _mentions(argument, self.bound_variable):
            raise Unprovable(f"{function} is applied to the noise inside an expectation")
        key = function, argument.get_id()
        if is_new := key not in self._named:
            self._named[key] = z3.Real(f"{function}#{len(self._named)}"), argument
        return self._named[key][0], is_new

    def as_one_term(self, function: Callable[[], Any], variable: Any) -> Any:
        """A function of a bound variable, its branches joined in one if-then-else term."""
        if self.bound_variable is not None:
            raise Unprovable("it has an expectation inside another")
        self.bound_variable, term = variable, None
        try:
            for forks in Forks.every():
                self._forks.append(forks)
                try:
                    value = function()
                except BaseException as error:
                    if isinstance(error, KeyboardInterrupt | Unprovable):
                        raise
                    raise Unprovable("an integrand is not defined everywhere") from error
                finally:
                    self._forks.pop()
                term = value if term is None else z3.If(z3.And(forks.conditions), value, term)
        finally:
            self.bound_variable = None
        return term

    def implies(self, goal: Any) -> bool:
        return bool(solve([*self.known, z3.Not(goal)])[0] == z3.unsat)


CURRENT: ContextVar[Branch] = ContextVar("branch")


def solve(formulas: list[Any]) -> tuple[Any, Any]:
    """z3's answer, and a model where there is one. Two of its solvers take turns, as each stalls
    where the other does not."""
    for work in _WORK:
        for tactic in ("smt", "qfnra-nlsat"):
            # A fresh context keeps the answer independent of what was solved before.
            context = z3.Context()
            solver = z3.Tactic(tactic, context).solver()
            solver.set(rlimit=work, timeout=_TIMEOUT_MILLISECONDS)
            solver.add(z3.And(formulas).translate(context))
            if (answer := solver.check()) != z3.unknown:
                return answer, solver.model().translate(z3.main_ctx()) if answer == z3.sat else None
    return z3.unknown, None


def _mentions(term: Any, variable: Any) -> bool:
    return bool(not z3.substitute(term, (variable, z3.FreshReal())).eq(term))
