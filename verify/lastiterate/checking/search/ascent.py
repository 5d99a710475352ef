"""Moving all the numbers of a traced case at once, with scipy's optimisers, in floats.

The optimum is rounded to simple fractions and visited like any other draw, so the floats decide
nothing. Derivatives are finite differences, all computed in one pass over the formulas.
"""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator, Set
from typing import Any

import numpy as np
from gmpy2 import mpq

from lastiterate.arithmetic import fraction
from lastiterate.checking.drawing.tape import Choices
from lastiterate.checking.search.parts import as_float, groups_of, offset_of, placed, placed_at
from lastiterate.checking.search.tracing import Traced, traced
from lastiterate.checking.search.visiting import Stage, Visit, Visitor
from lastiterate.model.inputs.slot import Kind
from lastiterate.symbolic import Expression, Formulas, Operation
from lastiterate.symbolic.in_floats import FloatFormulas

_ITERATIONS = 80
_MOST_CONSTRAINED = 64
"""The most variables that are optimised under constraints, since SLSQP's matrices are dense."""
_STEP, _MARGIN, _TINY = 1e-7, 1e-6, 1e-300
_TOLERANCES = (1e-2, 1e-4, 1e-9)
_NODE_COST = 900
_GAIN = 1e-7


def ascend(
    visitor: Visitor, start: Visit, rounds: int = 3, held: Set[str] = frozenset()
) -> Stage[Visit | None]:
    """Optimise the numbers whose roles are not `held`, and return the best visit that is reached,
    or None if the case cannot be traced.

    The traced formula holds on one branch. It is first climbed as if it held everywhere, which
    crosses kinks; if the real claim does not gain by that, it is climbed within the branch.
    """
    best, had_failure = start, visitor.worst is not None
    for number in range(rounds):
        if (case := (yield from traced(visitor, best))) is None or not case.sides:
            return best if number else None
        case = case._replace(free=[p for p in case.free if case.parts[p].role not in held])
        if not case.free or not all(math.isfinite(as_float(part.value)) for part in case.parts):
            return best
        before, in_logarithms = best, visitor.random.random() < 0.5
        for within_branch in (False, True):
            if within_branch and not (case.guards and len(case.free) <= _MOST_CONSTRAINED):
                break
            # Floats overflow at extreme scales, which only makes for a poor proposal.
            with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
                programme = _Programme(visitor, case, in_logarithms, within_branch)
                optimum = programme.optimum()
            for script in programme.roundings(optimum):
                if visitor.is_spent:
                    return best
                new = yield from visitor.visit_script(script)
                best = new if new and new.score > best.score else best
                if best.failure is not None and not (had_failure and start.failure is not None):
                    return best
            if best.excess > before.excess + _GAIN:
                break
        if number and best.excess <= before.excess + _GAIN:
            break
    return best


class _Programme:
    """The problem that scipy solves: make the comparison that is nearest to failing fail.

    Each free number is scale·u or, if it is positive or `in_logarithms`, anchor + scale·exp(u), for
    a variable u. Equations among the hypotheses are always constraints. `within_branch`, so is
    every other comparison that the claim made.
    """

    def __init__(
        self, visitor: Visitor, case: Traced, in_logarithms: bool, within_branch: bool
    ) -> None:
        self.visitor, self.case, self.digits = visitor, case, visitor.allowance.digits
        self.parts = [case.parts[place] for place in case.free]
        self._choose_coordinates(in_logarithms)
        guards = [g for g in case.guards if not g.expression.variables.isdisjoint(case.free)]
        equations = [
            g.expression for g in guards if g.expression.operation is Operation.EQUAL and g.value
        ]
        # With more equations than variables, SLSQP in scipy 1.17 writes past the end of its memory.
        self.equations = equations[: len(case.free) - 1]
        orders = [g for g in guards if g.expression.operation is Operation.LESS]
        conditions = self.equations + [guard.expression for guard in orders] * within_branch
        signs = [1] * len(self.equations) + [1 if g.value else -1 for g in orders] * within_branch
        pairs = [(s.lhs, s.rhs) for s in case.sides] + [c.arguments for c in conditions]
        self.formulas = FloatFormulas([side for pair in pairs for side in pair])
        self.is_logarithmic_ratio, self.goal, self._last = False, 0, (b"", np.empty(0))
        lhs, rhs = (values[:, 0] for values in self._sides(self.start[:, None]))
        count, size = len(case.sides), abs(lhs) + abs(rhs)
        self.sizes = np.where(size > 0, size, 1)
        self.goal = int(np.argmax(np.nan_to_num((lhs - rhs) / self.sizes, nan=-2)[:count]))
        self.is_logarithmic_ratio = bool(lhs[self.goal] > 0 and rhs[self.goal] > 0)
        self.signs = np.array(signs, dtype=float)

    def _choose_coordinates(self, in_logarithms: bool) -> None:
        """Set the origin, the scale, the start and the bounds of each variable."""
        parts, reach = self.case.parts, 10.0**self.digits
        typical: dict[int, float] = {}
        for group in groups_of(parts):
            typical |= dict.fromkeys(group, max(abs(as_float(parts[p].value)) for p in group) or 1)
        self.anchors: list[Any] = []
        rows: list[tuple[float, ...]] = []
        for place, part in zip(self.case.free, self.parts, strict=True):
            anchor, offset = offset_of(part)
            if is_logarithm := bool(offset and (in_logarithms or part.kind is Kind.POSITIVE)):
                room = as_float(abs((part.high if offset > 0 else part.low) - anchor))
                ends = [math.log(end / abs(offset)) for end in (1 / reach, min(room, reach))]
                rows.append((as_float(anchor), offset, True, 0, min(ends[0], 0), max(ends[1], 0)))
            else:
                anchor, scale = 0, typical[place]
                low, high = max(as_float(part.low), -reach), min(as_float(part.high), reach)
                here = as_float(part.value)
                rows.append(
                    (0, scale, False, *(x / scale for x in (here, min(low, here), max(high, here))))
                )
            self.anchors.append(anchor if is_logarithm else None)
        columns = np.array(rows, dtype=float).T
        self.origins, self.scales, self.is_logarithm, self.start, self.lows, self.highs = columns

    def _offsets(self, u: Any) -> Any:
        return self.scales[:, None] * np.where(self.is_logarithm[:, None], np.exp(u), u)

    def _sides(self, u: Any) -> tuple[Any, Any]:
        """Both sides of each comparison and condition, with a column for each column of `u`."""
        rows = dict(zip(self.case.free, self.origins[:, None] + self._offsets(u), strict=True))
        self.visitor.work_left -= 150_000 + self.formulas.size * (_NODE_COST + 2 * u.shape[1])
        values = self.formulas(
            lambda place: rows[place] if place in rows else as_float(self.case.parts[place].value),
            u.shape[1],
        )
        return values[0::2], values[1::2]

    def _at(self, u: Any) -> Any:
        """A row for the loss and for the slack of each constraint: its value, then its gradient."""
        if u.tobytes() != self._last[0]:
            # The differences are taken inward, where the formulas are defined.
            steps = np.where(u + _STEP * (1 + abs(u)) > self.highs, -_STEP, _STEP) * (1 + abs(u))
            lhs, rhs = self._sides(np.column_stack([u, u[:, None] + np.diag(steps)]))
            count, goal = len(self.case.sides), self.goal
            slacks = (rhs - lhs) / self.sizes[:, None]
            loss = np.arcsinh(slacks[goal])
            if self.is_logarithmic_ratio:
                loss = np.log(np.maximum(rhs[goal], _TINY) / np.maximum(lhs[goal], _TINY))
            table = np.vstack([loss, slacks[count:] * self.signs[:, None]])
            table[:, 1:] = (table[:, 1:] - table[:, :1]) / steps
            table[0, 0] = table[0, 0] if np.isfinite(table[0, 0]) else 1e3
            self._last = u.tobytes(), np.nan_to_num(table, posinf=0, neginf=0)
        return self._last[1]

    def optimum(self) -> list[float] | None:
        """Each free number's offset from its origin at the optimum. None if the claim is an
        equation, which gives no direction to climb in."""
        if self.case.sides[self.goal].relation == "=" or not np.isfinite(self.sizes).all():
            return None
        from scipy.optimize import Bounds, minimize

        def constraint(kind: str, rows: slice, margin: Any) -> Any:
            return {
                "type": kind,
                "fun": lambda u: self._at(u)[rows, 0] - margin,
                "jac": lambda u: self._at(u)[rows, 1:],
            }

        first, last = 1 + len(self.equations), 1 + len(self.signs)
        constraints = [constraint("eq", slice(1, first), 0)] * (first > 1)
        # A margin leaves room for rounding, except where the start itself has none.
        margins = np.clip(self._at(self.start)[first:, 0], 0, _MARGIN)
        constraints += [constraint("ineq", slice(first, last), margins)] * (last > first)
        tolerances = {"ftol": 1e-10} if constraints else {"ftol": 1e-12, "gtol": 1e-9}
        found = minimize(  # type: ignore[call-overload]
            lambda u: (self._at(u)[0, 0], self._at(u)[0, 1:].copy()),
            self.start,
            jac=True,
            method="SLSQP" if constraints else "L-BFGS-B",
            bounds=Bounds(self.lows, self.highs),
            constraints=constraints,
            options={"maxiter": _ITERATIONS} | tolerances,
        )
        n = len(self.start)
        self.visitor.work_left -= (
            found.get("nit", 0) * n * n * (last + 2 * n) * 2 * bool(constraints)
        )
        return list(
            map(float, self._offsets(np.clip(found.x, self.lows, self.highs)[:, None])[:, 0])
        )

    def roundings(self, offsets: list[float] | None) -> Iterator[Choices]:
        """The draw at the optimum, rounded coarsely and then ever more finely."""
        if offsets is None:
            return
        last = self.case.parts
        for tolerance in _TOLERANCES:
            script = list(self.case.parts)
            for place, anchor, offset in zip(self.case.free, self.anchors, offsets, strict=True):
                if anchor is None:
                    script[place] = placed_at(script[place], offset, tolerance, self.digits)
                else:
                    script[place] = placed(script[place], anchor, offset, tolerance, self.digits)
            for equation in self.equations:
                _restore_equation(equation, script, self.case.free)
            if tuple(script) != last:
                yield (last := tuple(script))


def _restore_equation(equation: Expression, script: list[Any], free: list[int]) -> None:
    """Change `script` to meet a hypothesis such as Σp = 1, which rounding has broken. That is done
    if the equation is linear in one of its numbers, by solving for that one exactly."""
    formulas = Formulas(equation.arguments)

    def miss(moved: int, step: Any) -> Any:
        lhs, rhs = formulas(lambda place: mpq(script[place].value) + step * (place == moved))
        return lhs - rhs

    places = [place for place in free if place in equation.variables and script[place].is_real]
    for place in sorted(places, key=lambda place: -abs(offset_of(script[place])[1]))[:3]:
        try:
            if not (here := miss(place, 0)):
                return
            step = here / (here - miss(place, 1))
            if type(step) is mpq and not miss(place, step):
                script[place] = script[place].to(script[place].value + fraction(step))
                return
        except (ArithmeticError, ValueError):
            continue
