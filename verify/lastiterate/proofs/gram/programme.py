"""Turns a run into a semidefinite programme: linear inequalities in a Gram matrix and some scalars.

The inequalities of each class of functions hold for all its members, and a certificate needs no
more. Conversely, any data that satisfy them come from some member (Taylor, Hendrickx and Glineur),
but only the search for a counterexample relies on that.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, combinations, permutations
from typing import Any

from gmpy2 import mpq

from lastiterate.proofs.gram.constants import (
    Constants,
    Preferences,
    choose,
    is_reached_by_scaling,
)
from lastiterate.proofs.gram.linear import Form, Linearisation, combination
from lastiterate.proofs.gram.objective import ClassMember, Constant, Evaluation
from lastiterate.proofs.gram.run import FreeVector, GramRun, Inner, is_about_vectors
from lastiterate.proofs.theorem import Goal, Unprovable
from lastiterate.symbolic import Expression, Operation, variable

MAX_CASES = 64


@dataclass(frozen=True)
class Programme:
    """The goal lhs ≤ rhs, wherever the `inequalities` are ≥ 0 and the `equations` are 0. Each of
    the `vectors` that the forms name is a combination of `size` basis vectors, of any dimension."""

    size: int
    vectors: Sequence[Mapping[int, Any]]
    inequalities: Sequence[Form]
    equations: Sequence[Form]
    lhs: Form
    rhs: Form
    constants: Mapping[Constant, Any] = field(compare=False)
    is_gradient: Sequence[bool] = field(compare=False)
    restriction: str = field(compare=False)
    """Why the programme covers only some of the inputs that take this run. It is empty if the
    programme covers them all."""


def programmes_of(run: GramRun, goal: Goal, preferences: Preferences) -> list[Programme]:
    """Programmes such that the goal holds on this run if it holds in each. Raises `Impossible` if
    no inputs take this run, and `Unprovable` if the run cannot be made linear."""
    sides = run.expression(goal.lhs), run.expression(goal.rhs)
    guards = [guard for guard in run.guards if is_about_vectors(guard.expression)]
    for f in run.objectives:
        if Constant(f.name, "diameter") in run.meanings:
            f.name_a_minimiser()
    # This names the last of the vectors, so it comes before they are read.
    inequalities = [form for f in run.objectives for form in _projections(f)]
    read = [*sides, *(guard.expression for guard in guards), *chain(*run.maxima.values())]
    coefficients = [c for v in run.vectors for c in v.values() if isinstance(c, Expression)]
    used = frozenset().union(*(number.variables for number in (*read, *coefficients)))
    chosen = choose(run, used, preferences)
    linear = Linearisation(chosen.values, preferences.size)
    vectors = [{i: linear.number(c) for i, c in vector.items()} for vector in run.vectors]
    lhs, rhs = linear.sides(*sides)
    equations = []
    for condition, holds, _ in guards:
        left, right = linear.sides(*condition.arguments)
        excess = combination((1, right), (-1, left))
        if condition.operation is Operation.LESS:
            inequalities.append(excess if holds else combination((-1, excess)))
        elif holds:
            equations.append(excess)
    for f in run.objectives:
        inequalities += _class_inequalities(f, chosen.values)
    cases = _cases(run, linear, combination((1, lhs), (-1, rhs)))
    equations += [pin.equation for pin in linear.pins.values()]
    compared = [Operation.LESS(*sides), *(guard.expression for guard in guards)]
    restriction = next(_restrictions(run, chosen, linear, compared), "")
    about = chosen.values, tuple(run.is_gradient), restriction
    return [
        Programme(
            len(run.is_gradient), vectors, inequalities + more, equations + met, lhs, rhs, *about
        )
        for more, met in cases
    ]


def _cases(
    run: GramRun, linear: Linearisation, violation: Form
) -> list[tuple[list[Form], list[Form]]]:
    """The extra inequalities and equations for the run's maxima, as a list of cases. A maximum is
    at least each of its parts. If a larger value would help to break the goal, there is also one
    case for each part that it may equal."""
    cases: list[tuple[list[Form], list[Form]]] = [([], [])]
    for name, parts in run.maxima.items():
        leads = [combination((1, {name: 1}), (-1, linear.form(part))) for part in parts]
        ways = [(leads[:i] + leads[i + 1 :], [lead]) for i, lead in enumerate(leads)]
        ways = ways if violation.get(name, 0) > 0 else [(leads, [])]
        if len(cases := [(a + c, b + d) for a, b in cases for c, d in ways]) > MAX_CASES:
            raise Unprovable(f"the claim's maxima make more than {MAX_CASES} cases")
    return cases


def _restrictions(
    run: GramRun, chosen: Constants, linear: Linearisation, compared: Sequence[Expression]
) -> Iterator[str]:
    """The reasons why a certificate for these programmes would not cover every input."""
    for f in run.objectives:
        convexity = chosen.values[Constant(f.name, "strong_convexity")]
        is_strong = convexity > 0 or f.scope.kind == "smooth strongly convex"
        if len(f.asked["nearest_minimiser"]) > 1 and not is_strong:
            yield f"{f.name} may have several minimisers"
        points = (FreeVector(run, run.vectors[place]) for place in f.samples)
        if not all(map(f.domain.is_known_to_hold, points)):
            yield f"{f.name} is evaluated at a point that may lie outside its domain"
        if convexity < 0 and not f.is_unconstrained:
            yield f"{f.name} has a domain, and may not be convex"
    unsigned = (name for name in chosen.scaled if name.field != "strong_convexity")
    run.non_negative |= set(map(variable, unsigned))
    pinned = [*map(variable, chosen.scaled), *(pin.source for pin in linear.pins.values())]
    kept = [*compared, *(guard.expression for guard in chosen.limits), *map(variable, run.maxima)]
    if pinned and not is_reached_by_scaling(run, kept, pinned):
        yield "the steps or the bound depend on the scale of the inputs, or on μ/L"


def _inner(u: Mapping[int, Any], v: Mapping[int, Any]) -> Form:
    """⟨u, v⟩, for two combinations of the run's vectors."""
    form: Form = {}
    for i, a in u.items():
        for j, b in v.items():
            name = Inner.of(i, j)
            form[name] = form.get(name, 0) + a * b
    return form


def _between(start: int, end: int) -> dict[int, int]:
    """The vector from one of the run's vectors to another, by their positions."""
    return {end: 1, start: -1} if start != end else {}


def _projections(f: ClassMember) -> Iterator[Form]:
    """⟨y − Πy, z − Πy⟩ ≤ 0 and ⟨∇f(x⋆), z − x⋆⟩ ≥ 0, for each z in the domain."""
    if f.is_unconstrained:
        return
    place_of = f.run.place_of
    members = list(dict.fromkeys(map(place_of, f.domain.members)))
    inward = [(place_of(p), _between(place_of(y), place_of(p))) for y, p in f.domain.projections]
    inward += [(s.point, {s.gradient: 1}) for s in f.samples.values() if s.gap is None]
    for foot, normal in inward:
        yield from (_inner(normal, _between(foot, z)) for z in members if z != foot)


def _class_inequalities(f: ClassMember, constants: Mapping[Constant, Any]) -> Iterator[Form]:
    """The forms that are ≥ 0 for every member of the objective's class, at its samples."""
    smoothness, lipschitz, diameter = (
        constants.get(Constant(f.name, name)) for name in ("smoothness", "lipschitz", "diameter")
    )
    convexity = constants[Constant(f.name, "strong_convexity")]
    samples = list(f.samples.values())
    for here, there in permutations(samples, 2):
        yield _lower_bound(here, there, smoothness, convexity)
    for sample in samples:
        steepness = {Inner(sample.gradient, sample.gradient): 1}
        if lipschitz is not None and (sample.gap or not f.is_unconstrained):
            yield combination((lipschitz * lipschitz, {None: 1}), (-1, steepness))
        # A convex f has this from the inequalities at its minimiser, if that is named.
        if sample.gap and (convexity < 0 if f.minimisers else f.asked["gap"]):
            fall = 1 / (2 * smoothness) if smoothness and f.is_unconstrained else 0
            yield combination((1, {sample.gap: 1}), (-fall, steepness))
    if diameter is not None:
        for ends in combinations(dict.fromkeys(map(f.run.place_of, f.domain.members)), 2):
            chord = _between(*ends)
            yield combination((diameter * diameter, {None: 1}), (-1, _inner(chord, chord)))


def _lower_bound(here: Evaluation, there: Evaluation, smoothness: Any, convexity: Any) -> Form:
    """The interpolation inequality between two samples x and y, as a form that is ≥ 0.

    For a convex f, f(x) − f(y) − ⟨∇f(y), x − y⟩ is at least 0. For a smooth one it is at least μ‖x
    − y‖²/2 + ‖∇f(x) − ∇f(y) − μ(x − y)‖²/2(L − μ).
    """
    move = _between(there.point, here.point)
    gaps = {s.gap: sign for s, sign in ((here, 1), (there, -1)) if s.gap}
    terms: list[tuple[Any, Any]] = [(mpq(1), gaps), (mpq(-1), _inner({there.gradient: 1}, move))]
    if smoothness is not None:
        turn = _between(there.gradient, here.gradient)
        if convexity:
            terms.append((-convexity / 2, _inner(move, move)))
            turn = combination((1, turn), (-convexity, move))  # type: ignore[assignment]
        if convexity >= smoothness:
            # Only a quadratic has μ = L, and then the gradients differ by exactly μ(x − y).
            return combination(*terms, (mpq(-1), _inner(turn, turn)))
        terms.append((-1 / (2 * (smoothness - convexity)), _inner(turn, turn)))
    return combination(*terms)
