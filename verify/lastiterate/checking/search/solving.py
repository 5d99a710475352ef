"""A few short questions to z3 about a traced case.

Can the claim fail on this branch? Can each comparison that it made go the other way? Where is the
boundary of each? The answers find faults at a single point, and meet hypotheses that no random draw
does. An answer is only a proposal, and is visited like any other draw.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from lastiterate.arithmetic import fraction
from lastiterate.checking.drawing.tape import Choices
from lastiterate.checking.search.tracing import Traced, traced
from lastiterate.checking.search.visiting import Stage, Visit, Visitor
from lastiterate.model.inputs.slot import Kind
from lastiterate.symbolic import Expression, Operation, constant, interpret, variable
from lastiterate.symbolic.expression import in_order

_QUESTIONS = 48
_WORK_OF_A_QUESTION = 20_000
"""The limit for one question, in z3's own count of work, which reads no clock."""
_QUESTION_COST, _UNIT_COST = 1.5e6, 400
# On polynomials of a high degree z3 can spend long in routines that do not count their work.
_MOST_NODES, _HIGHEST_DEGREE = 300, 6


def ask_the_solver(visitor: Visitor, starts: Sequence[Visit]) -> Stage[None]:
    """Ask about the branch of each start. Each answer is visited, and is asked about in turn."""
    pending, solver = deque(starts), None
    while pending and not visitor.is_done:
        if (case := (yield from traced(visitor, pending.popleft()))) is None:
            continue
        solver = solver or _Solver(visitor)
        for script in solver.proposals(case):
            known = len(visitor.visits)
            visit = yield from visitor.visit_script(script)
            if visitor.is_done:
                return
            if visit and len(visitor.visits) > known:
                pending.append(visit)
        if len(solver.asked) >= _QUESTIONS:
            return


class _Solver:
    """z3, with a record of the questions that it has been asked."""

    def __init__(self, visitor: Visitor) -> None:
        import z3

        # A fresh context keeps the answers independent of what was solved before.
        self.visitor, self.context, self.counted = visitor, z3.Context(), 0
        self.asked: set[Hashable] = set()

    def proposals(self, case: Traced) -> Iterator[Choices]:
        """A draw for each new question about this case that z3 can answer."""
        import z3

        from lastiterate.symbolic.smt import Translation

        translation = Translation()
        guards = [guard for guard in case.guards if _is_simple(guard.expression)][:_QUESTIONS]
        path = [translation.guard(guard.expression, guard.value) for guard in guards]
        questions: list[tuple[int, Hashable, Any]] = []
        for lhs, relation, rhs in case.sides:
            if _is_simple(lhs) and _is_simple(rhs):
                left, right = translation(lhs), translation(rhs)
                failure = {"≤": left > right, "<": left >= right, "=": left != right}[relation]
                questions.append((len(guards), (lhs, relation, rhs), failure))
        # The last condition comes first, since it may be a hypothesis that failed.
        for depth, guard in reversed(list(enumerate(guards))):
            questions.append((depth, (guard.expression, not guard.value), z3.Not(path[depth])))
            if guard.expression.operation is Operation.LESS:
                left, right = map(translation, guard.expression.arguments)
                questions.append((depth, (guard.expression, "boundary"), left == right))
        terms, ranges = _ranges(case, translation)
        for depth, name, question in questions:
            key = tuple(guard[:2] for guard in guards[:depth]), name
            if key in self.asked or len(self.asked) >= _QUESTIONS or self.visitor.is_spent:
                continue
            self.asked.add(key)
            known = [*translation.facts, *translation.wholeness, *ranges, *path[:depth]]
            if (model := self._model([*known, question])) is not None:
                yield self._script(case.parts, terms, model)

    def _model(self, formulas: list[Any]) -> Any:
        """A solution of the formulas, or None. Its work is charged to the allowance."""
        import z3

        solver = z3.SimpleSolver(ctx=self.context)
        solver.set(rlimit=_WORK_OF_A_QUESTION)
        solver.add(z3.And(formulas).translate(self.context))
        answer = solver.check()
        before, self.counted = self.counted, solver.statistics().get_key_value("rlimit count")
        self.visitor.work_left -= _QUESTION_COST + _UNIT_COST * (self.counted - before)
        return solver.model() if answer == z3.sat else None

    def _script(self, parts: Choices, terms: dict[int, Any], model: Any) -> Choices:
        """The draw with the model's numbers. An algebraic number is rounded to a fraction."""
        import z3

        script = list(parts)
        for place, term in terms.items():
            value = model.eval(term.translate(self.context), True)
            number = fraction(
                (value.approx(20) if z3.is_algebraic_value(value) else value).as_fraction()
            )
            script[place] = parts[place].to(number if parts[place].is_real else round(number))
        return tuple(script)


def _ranges(case: Traced, translation: Any) -> tuple[dict[int, Any], list[Any]]:
    """The z3 term of each free number; and formulas for their ranges and for the fixed numbers."""
    terms, facts = {}, []
    for place, part in enumerate(case.parts):
        if not part.is_number:
            continue
        name = variable(place, is_whole=not part.is_real)
        if place not in case.free:
            facts.append(translation.guard(name, part.value))
            continue
        terms[place] = term = translation(name)
        facts += [term > 0] * (part.kind is Kind.POSITIVE)
        for end, sign in ((part.low, 1), (part.high, -1)):
            if not isinstance(end, float):
                facts.append(sign * (term - translation(constant(end))) >= 0)
    return terms, facts


def _is_simple(expression: Expression) -> bool:
    """Whether the expression is short, of low degree, and free of log and exp, which z3 lacks."""

    def degree(node: Expression, *below: float) -> float:
        if node.operation in (Operation.LOG, Operation.EXP):
            return _HIGHEST_DEGREE + 1
        if node.operation is Operation.MULTIPLY:
            return sum(below)
        own = node.operation in (Operation.VARIABLE, Operation.RECIPROCAL, Operation.SQRT)
        return own + max(below, default=0)

    is_short = len(in_order([expression])) <= _MOST_NODES
    return is_short and interpret([expression], degree)[0] <= _HIGHEST_DEGREE
