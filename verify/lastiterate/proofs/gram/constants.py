"""Chooses values for the constants of an objective, and decides whether they cover all other
values.

A programme needs numbers for L, μ, a Lipschitz constant and a diameter. Giving one of them a value
loses no generality in three cases:

- The run's conditions allow only that value.
- They bound it, and nothing else mentions it. Then the class of functions at the bound contains all
  the others.
- The run is unchanged when x and f are measured in other units, and some choice of units brings any
  positive value to that one. The same goes for a number that `linear.py` has pinned.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from gmpy2 import mpq

from lastiterate.arithmetic import sqrt
from lastiterate.arithmetic.quick import plain, quick
from lastiterate.proofs.gram.objective import ClassMember, Constant
from lastiterate.proofs.gram.run import GramRun, Inner
from lastiterate.proofs.theorem import Unprovable
from lastiterate.symbolic import Expression, Guard, Operation, interpret
from lastiterate.symbolic.expression import in_order

Units: TypeAlias = tuple[Any, Any]
"""The exponents (a, b) of a quantity that is measured in (the unit of x)ᵃ·(the unit of f)ᵇ."""

_NUDGE = mpq(1, 10**6)
_POINT, _GRADIENT, _PURE = (1, 0), (-1, 1), (0, 0)
_UNITS = {
    "smoothness": (-2, 1),
    "strong_convexity": (-2, 1),
    "lipschitz": _GRADIENT,
    "diameter": _POINT,
}


class Impossible(Exception):
    """No objective of the class meets the conditions of this run."""


@dataclass
class Constants:
    """The `values` that were chosen. Those in `scaled` cover the other values only if a change of
    units reaches them. `limits` are the conditions that determined the rest."""

    values: dict[Constant, Any] = field(default_factory=dict)
    scaled: list[Constant] = field(default_factory=list)
    limits: list[Guard] = field(default_factory=list)
    loosened: set[Constant] = field(default_factory=set)
    """The constants whose chosen value is only a bound on the real one."""


class Preferences(NamedTuple):
    """How to choose where there is freedom. `hints` are values for constants that the conditions
    leave open, and `size` is the value of a pinned number. With `strictly`, a constant stays inside
    any strict bound, as a counterexample needs."""

    hints: Mapping[Constant, Any] = {}
    size: Any = 1
    strictly: bool = False


class _Range(NamedTuple):
    """The values that the `guards` allow a constant. Each end is a value, and whether that value is
    excluded. The upper end may be missing."""

    lower: tuple[Any, bool]
    upper: tuple[Any, bool] | None
    guards: list[Guard]

    def __contains__(self, value: Any) -> bool:
        def is_ordered(low: Any, high: Any, is_strict: bool) -> bool:
            return bool(low < high if is_strict else low <= high)

        is_below = self.upper is None or is_ordered(value, *self.upper)
        return is_below and is_ordered(self.lower[0], value, self.lower[1])

    @property
    def middle(self) -> Any:
        """A value that lies in the range, unless the range is empty."""
        low = self.lower[0]
        return 2 * abs(low) + 1 if self.upper is None else (low + self.upper[0]) / 2


def choose(run: GramRun, used: frozenset[Any], preferences: Preferences) -> Constants:
    """Values for the constants of each objective. `used` holds the variables that occur anywhere
    but in the conditions on constants."""
    chosen = Constants()
    for f in run.objectives:
        fields = ["smoothness" if f.is_smooth else "lipschitz", "strong_convexity"]
        fields += ["diameter"] * (Constant(f.name, "diameter") in run.meanings)
        for name in (Constant(f.name, each) for each in fields):
            _choose_one(name, f, name in used, preferences, chosen)
    return chosen


def _choose_one(
    name: Constant, f: ClassMember, is_used: bool, preferences: Preferences, chosen: Constants
) -> None:
    """Add a value for one constant to `chosen`, by the first of the three cases that applies."""
    allowed, is_convexity = _range(name, f, chosen), name.field == "strong_convexity"
    if allowed.middle not in allowed:
        # Another value of a constant that was scaled might have left room.
        raise Unprovable(f"no value was found for {name}") if chosen.scaled else Impossible
    loosest = allowed.lower if is_convexity else allowed.upper
    if allowed.upper == allowed.lower and allowed.lower[0] >= 0:
        chosen.values[name] = allowed.middle
        chosen.limits += allowed.guards
    elif loosest is not None and not is_used:
        value, is_excluded = loosest
        nudge = (allowed.middle - value) * _NUDGE if is_excluded and preferences.strictly else 0
        chosen.values[name] = value + nudge
        chosen.limits += allowed.guards
        chosen.loosened.add(name)
    else:
        wanted = [preferences.hints.get(name), loosest and loosest[0], _usual(name, f, chosen)]
        values = (value for value in wanted if value is not None and value in allowed)
        chosen.values[name] = next(values, allowed.middle)
        chosen.scaled.append(name)


def _usual(name: Constant, f: ClassMember, chosen: Constants) -> Any:
    """The default value of a constant: 1, except that L/μ is 10 where there is a μ."""
    if name.field == "strong_convexity":
        return chosen.values.get(Constant(f.name, "smoothness"), 0) / mpq(10)
    bounds = _range(Constant(f.name, "strong_convexity"), f, Constants())
    return 10 * bounds.lower[0] if name.field == "smoothness" and bounds.lower[0] else mpq(1)


def _range(name: Constant, f: ClassMember, chosen: Constants) -> _Range:
    """The values that the run's conditions allow a constant, given those already `chosen`."""
    known = {other: v for other, v in chosen.values.items() if other not in chosen.loosened}
    bounds = [(bound, guard) for guard in f.run.guards for bound in _bounds(name, guard, known)]
    lower, upper = ([(v, strict) for (s, v, strict), _ in bounds if s == side] for side in (-1, 1))
    if name.field != "strong_convexity" or f.scope.kind == "smooth strongly convex":
        lower.append((mpq(0), True))
    else:
        smoothness = chosen.values.get(Constant(f.name, "smoothness"), mpq(0))
        lower.append((-smoothness, False))
    highest = min(upper, key=lambda bound: (bound[0], not bound[1]), default=None)
    return _Range(max(lower), highest, [guard for _, guard in bounds])


def _bounds(
    name: Constant, guard: Guard, known: Mapping[Constant, Any]
) -> Iterator[tuple[int, Any, bool]]:
    """The bounds that one condition puts on the constant `name`, where the other constants are
    `known`. Each is a triple: 1 for an upper bound or −1 for a lower one, its value, and whether
    that value is excluded. A condition that is not between two monomials gives none."""
    condition = guard.expression
    if name not in condition.variables or not condition.variables <= {name, *known}:
        return
    sides = interpret(condition.arguments, lambda *parts: _product(name, known, *parts))
    if None in sides or (condition.operation is Operation.EQUAL and not guard.value):
        return
    (a, p), (b, q) = sides  # type: ignore[misc]
    (factor, power), other = ((a, p - q), b) if p > q else ((b, q - p), a)
    # Both sides are divided by a power of the constant, so it must be positive, as μ may not be.
    is_plain = name.field != "strong_convexity" or {p, q} == {0, 1}
    if not (is_plain and factor > 0 and (power == 1 or (power == 2 and other >= 0))):
        return
    value = other / factor if power == 1 else quick(sqrt(plain(other / factor)))
    if condition.operation is Operation.EQUAL:
        yield from ((side, value, False) for side in (-1, 1))
    else:
        yield (1 if (p > q) == guard.value else -1), value, guard.value


def _product(
    name: Constant, known: Mapping[Constant, Any], node: Expression, *parts: Any
) -> tuple[Any, int] | None:
    """(c, p) if the node equals c·constantᵖ, and otherwise None."""
    if node.operation is Operation.CONSTANT:
        return node.content, 0
    if node.operation is Operation.VARIABLE:
        return (mpq(1), 1) if node.content == name else (known[node.content], 0)
    if None in parts:
        return None
    (a, p), (b, q) = parts[0], parts[-1]
    if node.operation is Operation.MULTIPLY:
        return a * b, p + q
    if node.operation is Operation.RECIPROCAL and a:
        return 1 / a, -p
    if node.operation is Operation.SQRT and p == 2 and a > 0 and name.field != "strong_convexity":
        return quick(sqrt(plain(a))), 1
    if node.operation is Operation.ADD and (p == q or not a or not b):
        return a + b, p if a else q
    return None


def is_reached_by_scaling(
    run: GramRun, comparisons: Iterable[Expression], pinned: Sequence[Expression]
) -> bool:
    """Whether a change of units can bring all the `pinned` numbers from any positive values to any
    others, while it keeps the run and each of the `comparisons` as they are.

    This is dimensional analysis. Each sum or comparison of terms with different units is a clash,
    which takes away one direction in which the units may change. The pinned numbers must have units
    that are independent of each other and of the clashes.
    """
    if not all(map(run.is_non_negative, pinned)):
        return False
    clashes: list[Units] = []
    known: dict[Expression, Units | None] = {}

    def alike(*units: Units | None) -> Units | None:
        """Record that these quantities must have the same units, and return those. The number 0
        fits any."""
        first, *others = [u for u in units if u is not None] or [None]  # type: ignore[list-item]
        clashes.extend(_sum(first, other, -1) for other in others)  # type: ignore[misc]
        return first

    def of_vector(place: int) -> Units | None:
        terms = (
            _sum(of(c), _GRADIENT if run.is_gradient[i] else _POINT)
            for i, c in run.vectors[place].items()
        )
        return alike(*terms)

    def of(number: Any) -> Units | None:
        if not isinstance(number, Expression):
            return _PURE
        for node in () if number in known else in_order([number]):
            if node not in known:
                known[node] = of_node(node, *(known[a] for a in node.arguments))
        return known[number]

    def of_node(node: Expression, *parts: Units | None) -> Units | None:
        match node.operation, node.content:
            case Operation.CONSTANT, value:
                return None if value == 0 else _PURE
            case Operation.VARIABLE, Inner(left, right):
                return _sum(of_vector(left), of_vector(right))
            case Operation.VARIABLE, name if name in run.maxima:
                return alike(*map(of, run.maxima[name]))
            case Operation.VARIABLE, name:
                return _UNITS[name.field] if isinstance(name, Constant) else (0, 1)
            case Operation.MULTIPLY, _:
                return _sum(*parts)
            case Operation.RECIPROCAL | Operation.SQRT, _:
                return _sum(_PURE, parts[0], mpq(1, 2) if node.operation is Operation.SQRT else -1)
            case Operation.ADD | Operation.LESS | Operation.EQUAL, _:
                return alike(*parts)
        return alike(_PURE, *parts)

    for f in run.objectives:
        given = [*f.domain.members, *(source for source, _ in f.domain.projections)]
        places = [*f.samples, *f.asked["nearest_minimiser"], *map(run.place_of, given)]
        alike(_POINT, *map(of_vector, places))
    for comparison in comparisons:
        of(comparison)
    wanted = [of(number) or _PURE for number in pinned]
    return _rank([*clashes, *wanted]) == _rank(clashes) + len(wanted)


def _sum(a: Units | None, b: Units | None, times: Any = 1) -> Units | None:
    """a + times·b. None, which is the units of 0, absorbs the other."""
    return None if a is None or b is None else (a[0] + times * b[0], a[1] + times * b[1])


def _rank(vectors: Sequence[Units]) -> int:
    if (first := next((v for v in vectors if any(v)), None)) is None:
        return 0
    return 1 + any(first[0] * other[1] != first[1] * other[0] for other in vectors)
