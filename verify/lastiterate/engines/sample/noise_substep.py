"""The substep of a step that draws W_k, for each kind of noise."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, count
from typing import Any, cast

from lastiterate.arithmetic import Rational, Whole
from lastiterate.arithmetic.quick import quick
from lastiterate.engines.sample.draws import ROUGHLY, DrawName
from lastiterate.engines.sample.traced_step import (
    Drawing,
    Fields,
    Outcomes,
    Substep,
    TracedCall,
    UntraceableError,
    as_expression,
    given,
    map_parts,
    parts_of,
    traced,
    vector_of,
)
from lastiterate.errors import NotFiniteError, UnfollowedError
from lastiterate.model import (
    ContinuousLaw,
    Law,
    Point,
    Process,
    Query,
    Reshuffled,
    Stateful,
    TracedOracle,
    Value,
    Vector,
)
from lastiterate.model.noise.draws.showing import numbers_in, read
from lastiterate.model.noise.laws.continuous import BlackBox
from lastiterate.model.noise.laws.mixture import Mixture
from lastiterate.model.noise.oracle import consult_any
from lastiterate.model.noise.sampler import law_of_sampler, outcomes
from lastiterate.model.noise.tracing.traced_query import Part
from lastiterate.model.space.vector import coordinates_of
from lastiterate.symbolic import Operation, StandIn, Trace, variable
from lastiterate.symbolic.approximation import Approximation

_ADD, _TIMES = Operation.ADD, Operation.MULTIPLY


def noise_substep(process: Process) -> Substep:
    """The substep that sets the field `noise`, and `oracle` too if the oracle keeps a state."""
    noise, problem = process.noise, process.problem

    def query(at: Fields) -> Query:
        memory = at["last_noise"], at["last_subgradient"]
        seen = at["k"], at["x"], at["subgradient"], at["stepsize"], problem.horizon, *memory
        return Query(*seen, problem.objective)

    # The state of reshuffling has a branch for each subset, so its orders are drawn as arrays.
    if isinstance(noise, Stateful) and type(noise) is not Reshuffled:
        return traced(lambda at, _: _with_state(noise, query(at), at["oracle"]))
    if isinstance(noise, TracedOracle) and _is_only_drawn(process):
        return traced(
            lambda at, draw: [(1, {"noise": _drawn(noise.oracle, query(at), draw, count())})]
        )
    if isinstance(noise, TracedOracle):
        return Substep(lambda at, _: _asked(noise, query(at)))
    if isinstance(noise, Mixture):
        return Substep(lambda at, _: TracedCall((), _as_noise(noise, at["x"])))
    draws = (variable(DrawName("noise", row)) for row in count())
    return given(map_parts({"noise": problem.start}, lambda *_: next(draws)))


def _is_only_drawn(process: Process) -> bool:
    """Whether the noise is a combinator with no exact law, such as clipped normal noise."""
    oracle: Any = process.oracle
    try:
        oracle.ask_any(process.query(1, process.initial))
    except UnfollowedError:
        return isinstance(oracle.oracle, Value) and hasattr(oracle.oracle, "combine")
    return False


def _drawn(noise: Any, query: Query, draw: Drawing, rows: Iterator[int]) -> Point:
    """One value of the noise, as a formula in standard draws. Each draw takes a new one of the
    `rows`."""
    if isinstance(noise, Value) and hasattr(noise, "combine"):
        return noise.combine(lambda inner: _drawn(inner, query, draw, rows), query)
    law = Mixture.of(noise if isinstance(noise, Law | ContinuousLaw) else consult_any(noise, query))

    def value() -> Point:
        *others, chosen = law.components
        place = draw(DrawName(("uniform", ()), next(rows))) + Rational(1, 2) if others else None
        limits = accumulate(chance for *_, chance in others)
        centre, terms, _ = next(
            (c for c, at in zip(others, limits, strict=True) if place < at), chosen
        )
        return sum(
            (
                scale * draw(_standard(family, shapes, next(rows)))
                for family, shapes, scale in terms
            ),
            centre,
        )

    is_for_each = isinstance(query.x, Vector) and not law.dimension
    return Vector.unchecked(value() for _ in query.x) if is_for_each else value()


def _standard(family: str, shapes: Sequence[Any], row: int) -> DrawName:
    if any((formula := as_expression(shape)).variables for shape in shapes):
        raise UntraceableError(f"the shape of its law is {formula}")
    return DrawName((family, tuple(as_expression(shape).content for shape in shapes)), row)


def _asked(oracle: TracedOracle, query: Query) -> TracedCall:
    """The oracle's branch at this query. An oracle traces itself, with the same names for its
    variables as a step has."""
    law, branch = oracle.ask_any(query)
    if oracle.obstacle:
        raise UntraceableError(oracle.obstacle)
    guards = [
        guard for guard in branch.guards if Part("objective") not in guard.expression.variables
    ]
    if branch.atoms and isinstance(law, Mixture):
        formulas, trace = iter(branch.atoms[0]), Trace()
        law = law.with_numbers(lambda number: StandIn.new(trace, next(formulas), quick(number)))
    elif branch.atoms:
        is_vector, rows = isinstance(query.x, Vector), cast(Any, branch.atoms)
        law = Law.unchecked((vector_of(row[:-1]) if is_vector else row[0], row[-1]) for row in rows)
    return TracedCall(guards, _as_noise(law, query.x))


def _as_noise(law: Law | Mixture, x: Point) -> Outcomes:
    """The law's outcomes, as values of the field `noise` with the dimension of x."""
    found = list(_values(law))
    if len(coordinates_of(found[0][1])) == len(coordinates_of(x)):
        return [(chance, {"noise": w}) for chance, w in found]
    if len(found) > 1 or isinstance(found[0][1], Vector) or isinstance(law, Law):
        raise UntraceableError("the noise has another dimension than x")
    # A continuous law of numbers gives each coordinate a draw of its own.
    copies = (next(_values(law, copy))[1] for copy in range(len(x)))
    return [(1, {"noise": Vector.unchecked(copies)})]


def _values(law: Law | Mixture, copy: int = 0) -> Iterator[tuple[Any, Any]]:
    """Each probability, with its value. A mixture's value is a formula in standard draws."""
    if isinstance(law, Law):
        yield from ((chance, value) for value, chance in law.atoms)
        return
    for centre, terms, chance in law.components:
        total = list(map(as_expression, coordinates_of(centre)))
        for place, (family, shapes, coefficient) in enumerate(terms):
            draw = variable(_standard(family, shapes, copy * len(terms) + place))
            scaled = (_TIMES(as_expression(c), draw) for c in coordinates_of(coefficient))
            total = list(map(_ADD, total, scaled))
        yield chance, vector_of(total) if isinstance(centre, Vector) else total[0]


def _with_state(oracle: Stateful, query: Query, state: Any) -> Outcomes:
    """The outcomes of an oracle that keeps a state: each sets the noise and the next state."""
    query = Query._make(Whole(field) if type(field) is int else field for field in query)

    def run(rng: Any, show: Callable[[Any], Any]) -> Any:
        return oracle.function(rng, show(query), show(state))

    def as_fields(returned: Any) -> Fields:
        noise, following = returned
        noise = Vector.unchecked(noise) if isinstance(noise, tuple) else noise
        return {"noise": noise, "oracle": following}

    try:
        return [(chance, as_fields(returned)) for returned, chance in outcomes(run)]
    except NotFiniteError:
        shapes: list[Fields] = []

    def flattened(rng: Any, show: Callable[[Any], Any]) -> list[Any]:
        shapes.append(as_fields(returned := read(run(rng, show), lambda number: number)))
        return list(numbers_in(returned))

    def unflattened(numbers: Iterator[Any]) -> Fields:
        return map_parts(shapes[0], lambda *_: next(numbers))

    joint = law_of_sampler(flattened)
    if len({tuple(parts_of(shape)) for shape in shapes}) > 1:
        raise UntraceableError("its state changes shape")
    return [(chance, unflattened(iter(value))) for chance, value in _values(joint)]


def values_of(noise: Any) -> Sequence[Point]:
    """Every value that the noise can take, or nothing if those are not known beforehand."""
    return noise.values if isinstance(noise, Law) or type(noise) is Reshuffled else ()


def rounding_of(noise: object) -> float:
    """How far, relatively, a float that is drawn may be from the value that it stands for."""
    if not (values := values_of(noise)):
        return ROUGHLY if isinstance(noise, BlackBox) else 0.0
    atoms = [Approximation.of_constant(quick(c)) for w in values for c in coordinates_of(w)]
    if any(atom.doubt for atom in atoms):
        raise UntraceableError("its numbers are past the range of floats")
    return max(float(atom.relative) for atom in atoms)
