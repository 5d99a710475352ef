"""Choosing which facts about vectors to show z3.

There are axioms for each pair of points, and a square for each vector. With symbolic constants,
such as L and η, that is too much for z3. But at fixed constants the facts are linear, and a linear
programme finds the few that a proof needs. Their weighted sum cancels every inner product, and
leaves z3 a question about the constants alone. If that fails, Dines's theorem and Cauchy–Schwarz
are tried.

Each formula that z3 is shown is a known fact, or follows from known facts by `rules.py` or
`weights.py`.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import filterfalse, islice
from typing import Any, NamedTuple, Protocol

import z3

from lastiterate.proofs.branch import Formula
from lastiterate.proofs.vectors.completion import squares_of
from lastiterate.proofs.vectors.elimination import cancelling_weights
from lastiterate.proofs.vectors.polynomials import reciprocal_in, without_reciprocals
from lastiterate.proofs.vectors.rules import Degrees, in_dimension_one, with_surplus
from lastiterate.proofs.vectors.weights import Inequality, WeightedSum
from lastiterate.symbolic.smt import BRIEFLY, THOROUGHLY, solve, summed

Values = Sequence[tuple[Formula, Formula]]

_PROGRAMMES = 16
_ROUNDS = 4
_MAX_PARTNERS = 8
_LINEAR_WORK = 3_000_000


class VectorFacts(Protocol):
    """What the search needs of a `Space`: the unknowns that depend on vectors, and true formulas
    about them."""

    products: dict[tuple[str, str], Formula]
    values: list[Formula]
    weighted: list[Formula]
    degree: Degrees

    def axioms(self) -> list[Formula]: ...
    def squares(self) -> list[Formula]: ...
    def squares_of_pairs(self) -> list[Formula]: ...
    def cauchy_schwarz(self) -> list[Formula]: ...


class SolverAnswer(NamedTuple):
    """z3's answer, its model, and the facts about vectors that it was shown."""

    answer: Any
    model: Any
    facts: Sequence[Formula]


def decide(
    library: VectorFacts,
    known: Sequence[Formula],
    asked: Sequence[Formula],
    wholeness: Sequence[Formula],
) -> SolverAnswer:
    """Whether the `known` formulas and the `asked` ones can hold together. Only the answer `unsat`
    is certain."""
    goal = Inequality.of(asked[0].arg(0)) if len(asked) == 1 and z3.is_not(asked[0]) else None
    if goal is not None and goal.relation == "=":
        return _decide_both_sides(library, known, goal, wholeness)
    search = _Search(library, known, asked, wholeness)
    for answer in search.attempts():
        if answer.answer == z3.unsat:
            return answer
    return SolverAnswer(z3.unknown if search.guess is None else z3.sat, search.guess, ())


def _decide_both_sides(
    library: VectorFacts, known: Sequence[Formula], goal: Inequality, wholeness: Sequence[Formula]
) -> SolverAnswer:
    """Prove an equation by ruling out each strict inequality."""
    above = decide(library, known, [goal.larger > goal.smaller], wholeness)
    if above.answer != z3.unsat:
        return above
    below = decide(library, known, [goal.larger < goal.smaller], wholeness)
    return below._replace(facts=[*above.facts, *below.facts])


class _Search:
    """The attempts to refute the `asked` formulas. The facts that mention no vector are `scalar`,
    and the others are `known`."""

    def __init__(
        self,
        library: VectorFacts,
        known: Sequence[Formula],
        asked: Sequence[Formula],
        wholeness: Sequence[Formula],
    ) -> None:
        self.library, self.asked, self.wholeness = library, asked, wholeness
        degree = self.library.degree
        parts = _distinct(_conjuncts(known))
        self.scalar = [fact for fact in parts if not degree(fact)]
        self.known = [fact for fact in parts if degree(fact)]
        self.reciprocals = list(filter(None, map(reciprocal_in, self.scalar)))
        self.guess: Any = None
        """A model of every linear fact, if one was found, for the message about the failure."""

    def attempts(self) -> Iterator[SolverAnswer]:
        """z3's answer to each attempt, from the cheapest. One `unsat` settles the question."""
        if not any(map(self.library.degree, self.asked)):
            yield self._ask([], THOROUGHLY)
        facts = _distinct([*self.known, *self.library.axioms()])
        degree = self.library.degree
        linear = [fact for fact in facts if degree(fact) <= 1]
        yield from self._by_weights()
        if all(degree(formula) <= 1 for formula in self.asked):
            yield from self._by_linear_programmes([*linear, *self.library.squares()])
        yield from self._by_dines(self.asked, [], linear)
        yield from self._by_cauchy_schwarz([fact for fact in facts if degree(fact) > 1])

    def _ask(self, facts: Sequence[Formula], effort: Sequence[int] = BRIEFLY) -> SolverAnswer:
        return SolverAnswer(
            *solve([*self.scalar, *self.asked, *facts], self.wholeness, effort), facts
        )

    def _by_weights(self) -> Iterator[SolverAnswer]:
        """Add up the hypotheses with the weights that a hint gave."""
        present = {fact.get_id() for fact in (*self.known, *self.scalar)}
        terms = [term for term in self.library.weighted if (term >= 0).get_id() in present]
        for denial in self.asked if terms else ():
            if (combined := with_surplus(denial, summed(terms))) is not None:
                yield from self._by_dines([combined], [term >= 0 for term in terms], [])

    def _by_dines(
        self, asked: Sequence[Formula], used: Sequence[Formula], partners: Sequence[Formula]
    ) -> Iterator[SolverAnswer]:
        """Reduce to dimension one: first the goal alone, and then the goal with each one of the
        `partners`."""
        products = self.library.products
        degree = Degrees(list(products.values()))
        free = [fact for fact in (*self.known, *partners) if not degree(fact)]
        chosen = islice(filter(degree, partners), _MAX_PARTNERS)
        for partner in ([], *([fact] for fact in chosen)):
            formulas = in_dimension_one([*self.scalar, *free, *asked, *partner], products)
            if formulas is not None:
                yield SolverAnswer(*solve(formulas, (), BRIEFLY), [*free, *used, *partner])

    def _by_linear_programmes(self, facts: list[Formula]) -> Iterator[SolverAnswer]:
        """Alternate between z3 and a linear programme, until no values of the constants are left.

        z3 proposes values, and the programme finds a few facts that contradict the `asked` formulas
        there. z3 is then shown their weighted sum, which rules out a whole region of values. If
        they are not plain inequalities, it is shown the facts themselves.
        """
        degree, has_pairs = self.library.degree, False
        shown = self._cleared([*self.scalar, *filterfalse(degree, self.asked)])
        asked = list(filter(degree, self.asked))
        used: list[Formula] = []
        wholeness: Sequence[Formula] = ()
        for _ in range(_PROGRAMMES):
            answer, model = solve(shown, wholeness)
            yield SolverAnswer(answer, model, used)
            if model is None:
                return
            constants = self._constants(shown, [*asked, *facts], model)
            core, self.guess = _conflict(asked, facts, constants)
            if core is None and not has_pairs:
                facts, has_pairs = (
                    [*facts, *self.library.squares_of_pairs(), *self._completed(asked)],
                    True,
                )
                constants = self._constants(shown, [*asked, *facts], model)
                core, self.guess = _conflict(asked, facts, constants)
            if core is None:
                if wholeness or not self.wholeness:
                    return
                # Knowing which numbers are whole slows z3 badly, so it comes last.
                wholeness = self.wholeness
                continue
            used += core
            shown += self._summed([*asked, *core], constants) or self._cleared([*asked, *core])

    def _completed(self, asked: Sequence[Formula]) -> Iterator[Formula]:
        """The squares that come from completing the square in each goal."""
        for goal in filter(None, map(Inequality.of, asked)):
            form = goal.larger - goal.smaller
            yield from squares_of(form, self.library.products, self.reciprocals)

    def _cleared(self, formulas: Sequence[Formula]) -> list[Formula]:
        """The formulas with their denominators cleared, except for those inside an if-then-else."""
        others = [formula for formula in formulas if not reciprocal_in(formula)]
        cleared = [without_reciprocals(formula, self.reciprocals) for formula in others]
        left = {x.get_id() for x in _variables(cleared)}
        is_needed = any(y.get_id() in left for y, _ in self.reciprocals)
        return [*cleared, *filter(reciprocal_in, self.scalar if is_needed else ())]

    def _summed(self, formulas: Sequence[Formula], constants: Values) -> list[Formula]:
        """A weighted sum of the formulas that is false at these constants, in a list. The list is
        empty if none is found."""
        inequalities = list(filter(None, map(Inequality.of, formulas)))
        if len(inequalities) < len(formulas):
            return []
        unknowns = [*self.library.products.values(), *self.library.values]
        summed = WeightedSum(inequalities, unknowns, self.reciprocals)
        if (weights := cancelling_weights(summed, constants)) is None:
            return []
        consequence = summed.consequence(weights)
        return [consequence] * z3.is_false(z3.simplify(z3.substitute(consequence, *constants)))

    def _constants(self, shown: Sequence[Formula], facts: Sequence[Formula], model: Any) -> Values:
        """Rational values for every variable that does not depend on a vector. They are distinct
        from each other and from 0 and 1 if possible, since a proof at η = 0 or L = 1 says little
        about other values."""
        degree = self.library.degree
        constants = [x for x in _variables(facts) if not degree(x)]
        inverted = {y.get_id() for y, _ in self.reciprocals}
        if numbers := [x for x in constants if z3.is_real(x) and x.get_id() not in inverted]:
            _, generic = solve([*shown, z3.Distinct(0, 1, *numbers)], (), BRIEFLY[:1])
            model = model if generic is None else generic
        constants = _variables([*constants, *(x for _, x in self.reciprocals)])
        values = {x.get_id(): (x, _rounded(model.eval(x, True))) for x in constants}
        for y, x in self.reciprocals:
            # A weight that cancels ηx against x/η needs their rounded values to agree.
            divisor = z3.simplify(z3.substitute(x, *values.values()))
            if z3.is_rational_value(divisor) and divisor.as_fraction():
                values[y.get_id()] = y, z3.simplify(1 / divisor)
        return list(values.values())

    def _by_cauchy_schwarz(self, nonlinear: Sequence[Formula]) -> Iterator[SolverAnswer]:
        """For roots and products of norms: repeatedly add a nonlinear fact that z3's model
        breaks."""
        chosen, unused = list(self.known), [*nonlinear, *self.library.cauchy_schwarz()]
        for _ in range(_ROUNDS):
            yield (last := self._ask(chosen))
            if last.model is None:
                return
            broken = [fact for fact in unused if z3.is_false(last.model.eval(fact, True))]
            if not broken:
                return
            for fact in broken[:_MAX_PARTNERS] if len(broken) > 1 else ():
                yield self._ask([*self.known, fact], BRIEFLY[:1])
            chosen.append(broken[0])


def _conflict(
    formulas: Sequence[Formula],
    facts: Sequence[Formula],
    constants: Values,
) -> tuple[list[Formula] | None, Any]:
    """(facts, None), with a few of the `facts` that contradict the `formulas` at these constants.
    If there are none, the result is (None, model), where the model may be None too."""
    context = z3.Context()
    switches = [z3.Bool(f"fact {i}") for i in range(len(facts))]
    everything = z3.And(*formulas, *map(z3.Implies, switches, facts))
    fixed = z3.And(z3.substitute(everything, *constants), *(x == value for x, value in constants))
    solver = z3.SimpleSolver(context)
    solver.set(rlimit=_LINEAR_WORK)
    solver.add(fixed.translate(context))
    answer = solver.check([switch.translate(context) for switch in switches])
    if answer != z3.unsat:
        return None, solver.model().translate(z3.main_ctx()) if answer == z3.sat else None
    needed = {str(switch) for switch in solver.unsat_core()}
    return [fact for i, fact in enumerate(facts) if f"fact {i}" in needed], None


def _rounded(value: Formula) -> Formula:
    if not z3.is_algebraic_value(value):
        return value
    return z3.RealVal(str(Fraction(value.approx(12).as_fraction())))


def _conjuncts(formulas: Iterable[Formula]) -> Iterator[Formula]:
    for formula in formulas:
        yield from _conjuncts(formula.children()) if z3.is_and(formula) else [formula]


def _distinct(formulas: Iterable[Formula]) -> list[Formula]:
    return list({formula.get_id(): formula for formula in formulas}.values())


def _variables(formulas: Iterable[Formula]) -> list[Formula]:
    seen, found, pending = set(), [], list(formulas)
    while pending:
        if (key := (term := pending.pop()).get_id()) not in seen:
            seen.add(key)
            if parts := term.children():
                pending += parts
            elif term.decl().kind() == z3.Z3_OP_UNINTERPRETED:
                found.append(term)
    return found
