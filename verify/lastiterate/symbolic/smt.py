"""The interpreter that translates expressions for z3, and the one place where z3 is asked to solve.
Importing this module imports z3."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from contextvars import ContextVar
from fractions import Fraction
from itertools import combinations_with_replacement, product
from typing import Any, NamedTuple

import z3
from gmpy2 import mpq

from lastiterate.arithmetic import Estimate, Surd, fraction, spell
from lastiterate.arithmetic.number import is_infinite
from lastiterate.symbolic.expression import Expression, Operation, interpret

# Limits on z3's own count of work, which gives the same answer on every machine, unlike a clock. A
# tuple of limits is tried in turn.
_GLANCE = 5_000
BRIEFLY = (20_000, 400_000)
THOROUGHLY = (*BRIEFLY, 6_000_000)
# A few routines of z3 do not count their work, and this only keeps them from running for ever. It
# is far above what any limit on work allows, so that a slow machine gives the same answers.
_TIMEOUT_MILLISECONDS = 20_000

_LINEAR = "smt, knowing nothing of products"
_MOST_MULTIPLIED = 4
"""Past this many logarithms and exponentials, z3 is told of no more products of them."""

SOLVED: ContextVar[list[Any] | None] = ContextVar("solved", default=None)
"""A log for certificates. While it is set, each formula that z3 finds unsatisfiable is appended to
it."""


class _Exponential(NamedTuple):
    """A pair of z3 terms for which value = exp(power), provided that the value is positive. It
    stands for a logarithm too."""

    power: Any
    value: Any


def _above_the_tangent(point: _Exponential, at: _Exponential) -> Any:
    """The fact that `point` lies above the tangent to exp at another point, strictly unless they
    are the same."""
    tangent = at.value * (1 + point.power - at.power)
    above = z3.If(point.power == at.power, point.value == at.value, point.value > tangent)
    return z3.Implies(z3.And(point.value > 0, at.value > 0), above)


def _denominator(node: Expression, *below: int) -> int:
    """A whole number m for which m times the node is surely whole, or 0 if none is known. `below`
    has the same for its arguments."""
    if node.is_whole:
        return 1
    if node.operation is Operation.RECIPROCAL and isinstance(node.arguments[0].content, mpq):
        return abs(int(node.arguments[0].content.numerator))
    if node.operation is Operation.CONSTANT and isinstance(node.content, mpq):
        return int(node.content.denominator)
    combine = {Operation.ADD: math.lcm, Operation.MULTIPLY: operator.mul}.get(node.operation)
    return int(combine(*below)) if combine else 0


class Translation:
    """Translates expressions into terms of z3, in which every number is a real. Call it on an
    expression to get its term.

    Each reciprocal, root, floor, logarithm and exponential becomes a new unknown, and `facts` gains
    what is true of that unknown wherever it is defined. The facts that say which numbers are whole
    slow z3 badly and are seldom needed, so they are kept apart, in `wholeness`.
    """

    def __init__(self) -> None:
        self.facts: list[Any] = []
        self.wholeness: list[Any] = []
        self.enclosures: list[Estimate] = []
        """The constants that are known only to lie in an interval."""
        self.exponentials: list[_Exponential] = []
        self._terms: dict[Expression, Any] = {}
        self._unknowns: dict[tuple[str, int], tuple[Any, Any]] = {}
        self._described: dict[tuple[str, int], None] = {}

    @property
    def records(self) -> list[Any]:
        """The lists and dictionaries that grow as expressions are translated. Cutting them all back
        to earlier lengths undoes the translations since then. An unknown that is met again
        afterwards keeps its name."""
        return [self.facts, self.wholeness, self.exponentials, self._terms, self._described]

    def __call__(self, expression: Expression) -> Any:
        pending = [expression]
        while pending:
            if missing := [a for a in pending[-1].arguments if a not in self._terms]:
                pending += missing
            elif (node := pending.pop()) not in self._terms:
                self._terms[node] = self._term(node, *map(self._terms.get, node.arguments))
        return self._terms[expression]

    def define(self, variable: Expression, term: Any) -> None:
        """Let a variable stand for a term of the caller's own, such as a Boolean."""
        self._terms[variable] = term

    def guard(self, expression: Expression, value: Any) -> Any:
        """The formula that says that the expression has this value."""
        term = self(expression)
        if z3.is_bool(term):
            return term if value else z3.Not(term)
        return term == self._constant(value)

    def unknown(self, function: str, argument: Any) -> tuple[Any, bool]:
        """The unknown for function(argument), and whether it is new. Arguments that are spelt
        differently get unrelated unknowns, which can only lose a proof."""
        argument = z3.simplify(argument)
        key = function, argument.get_id()
        if key not in self._unknowns:
            self._unknowns[key] = z3.Real(f"{function}#{len(self._unknowns)}"), argument
        is_new = key not in self._described
        self._described[key] = None
        return self._unknowns[key][0], is_new

    def _term(self, node: Expression, *terms: Any) -> Any:
        match node.operation:
            case Operation.CONSTANT:
                return self._constant(node.content)
            case Operation.VARIABLE:
                term = z3.Real(str(node.content))
                self.wholeness += [z3.IsInt(term)] if node.is_whole else []
                return term
            case Operation.ADD:
                return terms[0] + terms[1]
            case Operation.MULTIPLY:
                return terms[0] * terms[1]
            case Operation.LESS | Operation.EQUAL:
                left, right = terms
                if all(argument.is_whole for argument in node.arguments):
                    self.facts.append(z3.Or(left + 1 <= right, left == right, right + 1 <= left))
                return left < right if node.operation is Operation.LESS else left == right
            case Operation.CHOOSE:
                return z3.If(*terms)
        value = self._function_of(node.operation, terms[0])
        if node.operation is Operation.FLOOR:
            self._bound_the_remainder(node.arguments[0], value)
        return value

    def _bound_the_remainder(self, ratio: Expression, quotient: Any) -> None:
        """Add the fact that a − m⌊a/m⌋ is one of 0, ..., m − 1, where the floor is that of a ratio
        of whole numbers a and m > 0."""
        if parts := interpret([ratio], _denominator)[0]:
            self.facts.append(parts * (self._terms[ratio] - quotient) <= parts - 1)
        elif ratio.operation is Operation.MULTIPLY:
            a, inverse = ratio.arguments
            if (
                inverse.operation is Operation.RECIPROCAL
                and a.is_whole
                and inverse.arguments[0].is_whole
            ):
                m = self._terms[inverse.arguments[0]]
                rest = self._terms[a] - m * quotient
                self.facts.append(z3.Implies(m > 0, z3.And(rest >= 0, rest <= m - 1)))

    def _function_of(self, operation: Operation, x: Any) -> Any:
        """The unknown for operation(x). If it is new, the facts that define it are added."""
        if operation is Operation.RECIPROCAL and z3.is_rational_value(z3.simplify(x)):
            return z3.simplify(1 / x)
        y, is_new = self.unknown(operation.name.lower(), x)
        if is_new and operation is Operation.RECIPROCAL:
            self.facts.append(z3.Implies(x != 0, y * x == 1))
        elif is_new and operation is Operation.SQRT:
            self.facts.append(z3.And(y >= 0, z3.Implies(x >= 0, y * y == x)))
        elif is_new and operation is Operation.FLOOR:
            self.facts.append(z3.And(y <= x, x < y + 1))
            self.wholeness.append(z3.IsInt(y))
        elif is_new and operation is Operation.EXP:
            self.facts.append(y > 0)
            self._relate(_Exponential(x, y))
        elif is_new and operation is Operation.LOG:
            self._relate(_Exponential(y, x))
        return y

    def _relate(self, new: _Exponential) -> None:
        """Add the facts that relate a new exponential to the earlier ones: exp is strictly convex,
        and turns sums into products."""
        known = self.exponentials
        for old in (_Exponential(z3.RealVal(0), z3.RealVal(1)), *known):
            self.facts += [_above_the_tangent(new, old), _above_the_tangent(old, new)]
        known.append(new)
        for old in known:
            inverse = (new.power + old.power == 0) == (new.value * old.value == 1)
            self.facts.append(z3.Implies(z3.And(new.value > 0, old.value > 0), inverse))
        if len(known) <= _MOST_MULTIPLIED:
            for (a, b), c in product(combinations_with_replacement(known, 2), known):
                if c is not a and c is not b and any(new is each for each in (a, b, c)):
                    same = (a.power + b.power == c.power) == (a.value * b.value == c.value)
                    defined = z3.And(a.value > 0, b.value > 0, c.value > 0)
                    self.facts.append(z3.Implies(defined, same))

    def _constant(self, value: Any) -> Any:
        if isinstance(value, Surd):
            return sum(
                self._constant(c) * self._function_of(Operation.SQRT, self._constant(d))
                for d, c in value.terms.items()
            )
        if not isinstance(value, Estimate):
            return z3.RealVal(spell(value))
        self.enclosures.append(value)
        unknown = z3.Real(f"enclosed#{len(self.enclosures)}")
        for end, sign in ((value.lower, 1), (value.upper, -1)):
            if not is_infinite(end):
                self.facts.append(sign * (unknown - self._constant(end)) >= 0)
        return unknown


def conjunction(formulas: Sequence[Any]) -> Any:
    """Like `z3.And`, but without its checks of the arguments, which take longer than most proofs
    do."""
    terms = [z3.BoolVal(each) if isinstance(each, bool) else each for each in formulas]
    array = (z3.Ast * len(terms))(*(term.as_ast() for term in terms))
    return z3.BoolRef(z3.Z3_mk_and(z3.main_ctx().ref(), len(terms), array))


def summed(terms: Sequence[Any]) -> Any:
    """Like `z3.Sum`, but never a sum of one term, which is not valid SMT-LIB and would spoil a
    certificate."""
    return terms[0] if len(terms) == 1 else z3.Sum(terms)


def solve(
    formulas: Sequence[Any], wholeness: Sequence[Any] = (), effort: Sequence[int] = THOROUGHLY
) -> tuple[Any, Any]:
    """Whether the formulas can all hold: `z3.sat` with a model, `z3.unsat`, or `z3.unknown`. The
    facts of `wholeness` are used only if the question is not settled over the reals."""
    answer, model = _solve(formulas, ("qfnra-nlsat", "smt"), effort)
    if answer == z3.unsat or not wholeness:
        return answer, model
    if model is not None and z3.is_true(model.eval(z3.And(wholeness), True)):
        return answer, model
    return _solve_in_integers(formulas, [fact.arg(0) for fact in wholeness], effort[:2])


def _solve_in_integers(
    formulas: Sequence[Any], wholes: Sequence[Any], effort: Sequence[int]
) -> tuple[Any, Any]:
    """Solve with the `wholes` declared as integers, which z3 handles far better than reals that are
    asserted to be whole."""
    pairs = [(x, z3.ToReal(z3.Int(f"whole {x}"))) for x in wholes]
    question = z3.simplify(
        z3.substitute(conjunction(formulas), *pairs), elim_to_real=True, arith_lhs=True, som=True
    )
    answer, model = _solve([question], (_LINEAR, "smt"), effort)
    for x, integer in pairs if model is not None else ():
        model.update_value(x, model.eval(integer, True))
    return answer, model


def _solve(
    formulas: Sequence[Any], tactics: Sequence[str], effort: Sequence[int]
) -> tuple[Any, Any]:
    """Try each tactic in turn, with growing limits on work. One often succeeds where the other
    stalls."""
    # A fresh context keeps the answer independent of what was solved before.
    question, context = conjunction(formulas), z3.Context()
    copy = question.translate(context)
    for work in effort:
        for tactic in tactics:
            solver = z3.Tactic("smt" if tactic == _LINEAR else tactic, context).solver()
            if tactic == _LINEAR:
                solver.set("arith.nl", False)
            solver.set(rlimit=work, timeout=_TIMEOUT_MILLISECONDS)
            solver.add(copy)
            if (answer := _checked(solver, question)) != z3.unknown:
                return answer, solver.model().translate(z3.main_ctx()) if answer == z3.sat else None
    return z3.unknown, None


def may_hold(formulas: Sequence[Any]) -> bool:
    """Whether the formulas may be satisfiable, after a quick look. False is certain, and True is
    not."""
    solver = z3.SimpleSolver()
    solver.set(rlimit=_GLANCE)
    solver.add(question := conjunction(formulas))
    return bool(_checked(solver, question) != z3.unsat)


def _checked(solver: Any, question: Any) -> Any:
    if (answer := solver.check()) == z3.unsat and (solved := SOLVED.get()) is not None:
        solved.append(question)
    return answer


def rational_in(model: Any, term: Any) -> Fraction | None:
    """The term's value in the model; None if that is irrational."""
    value = model.eval(term, True)
    return fraction(value.as_fraction()) if z3.is_rational_value(value) else None
