"""The vectors of one branch, and the unknowns that depend on them.

Each vector is a linear combination of a few named ones, the basis. Nothing is assumed of those:
they need not be independent. The inner product of two of them is an unknown number.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import z3

from lastiterate.arithmetic import Rational
from lastiterate.arithmetic.number import is_infinite
from lastiterate.model import inner
from lastiterate.proofs.abstract_vector import is_constant
from lastiterate.proofs.axioms import Axiom
from lastiterate.proofs.branch import Branch, Formula, formula
from lastiterate.proofs.confirmation import Meaning, Valuation
from lastiterate.proofs.vectors import rules
from lastiterate.proofs.vectors.solving import decide
from lastiterate.proofs.vectors.vector import AnyVector, times
from lastiterate.symbolic import variable
from lastiterate.symbolic.smt import may_hold

_MAX_PAIRED = 12


class Instance(NamedTuple):
    """What an `axiom` says about some of the vectors that have been named."""

    fact: Formula
    axiom: Axiom | None


class Space:
    """The basis, the unknowns, and the sources of the facts about them."""

    def __init__(self, branch: Branch) -> None:
        self.branch = branch
        self.basis: list[str] = []
        self.products: dict[tuple[str, str], Formula] = {}
        """The unknown for each inner product of two vectors of the basis."""
        self.values: list[Formula] = []
        """The unknowns for the values of objectives, and for expectations along a run."""
        self.degree = rules.Degrees([])
        """Gives the degree of a formula in the `products` and `values`."""
        self.random: set[str] = set()
        """The names of the vectors and numbers that depend on the noise. See `noise.py`."""
        self.sources: list[Callable[[], Iterable[Instance]]] = branch.scoped_list()
        """Functions that each give the instances of one stand-in's axioms. They are called only
        when z3 is asked something, since there is an instance for each pair of points."""
        self.further_points: list[Callable[[], bool]] = branch.scoped_list()
        """Functions that are called once a proof has failed. Each may name more points, and says
        whether it did."""
        self.weighted: list[Formula] = branch.scoped_list()
        """The terms weight·(rhs − lhs) that the hint `weight` has given."""
        self.factors: list[AnyVector] = branch.scoped_list()
        """The vectors that have entered an inner product. The search for a proof tries their
        squares."""
        self._products: dict[Hashable, Formula] = branch.scoped({})
        self._instances: list[Instance] = []
        self._labels: dict[Hashable, str] = {}
        self._deviations: set[str] = set()
        self.zero = AnyVector(self, {})
        branch.axioms.add(Axiom.INNER_PRODUCT)

    @staticmethod
    def current() -> Space:
        branch = Branch.current()
        if branch.space is None:
            branch.space = Space(branch)
        return branch.space  # type: ignore[no-any-return]

    def vector(self, name: str, meaning: Meaning, is_random: bool = False) -> AnyVector:
        """The vector of the basis with this name. In a concrete case its meaning may be a
        number."""
        if name not in self.basis:
            self.basis.append(name)
            self.branch.meanings[name] = meaning
            self.random |= {name} if is_random else set()
        return AnyVector(self, {name: 1})

    def deviation(self, name: str, meaning: Meaning) -> AnyVector:
        """A vector of the basis that is random, with mean 0."""
        self._deviations.add(name)
        return self.vector(name, meaning, is_random=True)

    def label(self, x: AnyVector) -> str:
        """A name for x, which only equal vectors share."""
        for coefficient in x.terms.values():
            self.branch.refuse_outcome(
                "a function of a vector", self.branch.expression(coefficient)
            )
        is_named = len(x.terms) == 1 and all(is_constant(s, 1) for s in x.terms.values())
        name = next(iter(x.terms)) if is_named else f"point {len(self._labels) + 1}"
        return self._labels.setdefault(x.key, name)

    def is_known(self, flag: Formula) -> bool:
        """Whether this Boolean is itself among the known formulas. This does not call z3."""
        wanted = flag.get_id()
        return any(fact.get_id() == wanted for fact in self.branch.known)

    def whether(self, flag: Formula, meaning: Meaning) -> bool:
        return self.is_known(flag) or self.branch.whether(flag.decl().name(), meaning)

    def bound(self, owner: Any, field: str, missing: float = math.inf) -> Any:
        """A constant of a stand-in, such as its smoothness. The proof forks on whether it is
        finite, and gets `missing` if not. A constant that is +inf when missing is an upper bound,
        and is never negative."""
        name = f"{owner.name}.{field}"

        def meaning(case: Valuation) -> Any:
            return getattr(owner.real(case), field)

        if not self.whether(z3.Bool(f"{name} is finite"), lambda c: not is_infinite(meaning(c))):
            return missing
        number = self.branch.number(name, meaning)
        if missing > 0:
            self.branch.know(formula(number) >= 0)
        return number

    def known_bound(self, owner: Any, field: str) -> Formula | None:
        """Such a constant as a term of z3 if it has been found finite, and otherwise None. This
        never forks."""
        name = f"{owner.name}.{field}"
        return z3.Real(name) if self.is_known(z3.Bool(f"{name} is finite")) else None

    def value(self, name: str, meaning: Meaning, is_random: bool) -> Any:
        """A stand-in for an unknown number that depends on a vector, such as f(x)."""
        if name not in self.branch.meanings:
            self.values.append(z3.Real(name))
            self.degree.add(z3.Real(name))
            self.random |= {name} if is_random else set()
        return self.branch.number(name, meaning)

    def product(self, a: str, b: str) -> Any:
        """A stand-in for the inner product of two vectors of the basis. It is 0 between a deviation
        and a vector that is not random."""
        a, b = sorted((a, b))
        name = f"<{a}, {b}>"
        if random := [factor for factor in (a, b) if factor in self.random]:
            self.random.add(name)
        if len(random) == 1 and random[0] in self._deviations:
            self.branch.translation.define(variable(name), z3.RealVal(0))
        elif (a, b) not in self.products:
            self.products[a, b] = z3.Real(name)
            self.degree.add(z3.Real(name))
        return self.branch.number(name, lambda case: inner(case(variable(a)), case(variable(b))))

    def inner(self, x: AnyVector, y: AnyVector) -> Any:
        pairs = ((a, s, b, t) for a, s in x.terms.items() for b, t in y.terms.items())
        terms = [times(times(s, t), self.product(a, b)) for a, s, b, t in pairs]
        return sum(terms[1:], terms[0]) if terms else Rational(0)

    def term(self, x: AnyVector, y: AnyVector | None = None) -> Formula:
        """⟨x, y⟩, or ‖x‖², as a term of z3."""
        y = x if y is None else y
        if (key := frozenset((x.key, y.key))) not in self._products:
            self._products[key] = z3.simplify(formula(self.inner(x, y)))
        return self._products[key]

    def noted(self, x: AnyVector, y: AnyVector | None = None) -> Formula:
        """Like `term`, and it also adds x and y to the `factors`."""
        self.factors += [x] if y is None else [x, y]
        return self.term(x, y)

    def coefficient_key(self, coefficient: Any) -> int | None:
        """A number that only equal coefficients share, or None for a coefficient that simplifies to
        0."""
        term = z3.simplify(formula(coefficient), som=True, sort_sums=True)
        is_zero = z3.is_rational_value(term) and not term.as_fraction()
        return None if is_zero else self.branch.key(term)

    def solve(self, known: Sequence[Formula], asked: Sequence[Formula]) -> tuple[Any, Any]:
        """z3's answer on whether the formulas can hold together, given the axioms about vectors.
        Only `unsat` is certain."""
        first = self._solve(known, asked)
        branch = self.branch
        is_open = first[0] != z3.unsat and any(map(self.degree, asked))
        if not is_open or branch.bound_variable is not None:
            return first

        def with_further_points() -> bool:
            named = [name_more() for name_more in self.further_points]
            return any(named) and self._solve(branch.known, asked)[0] == z3.unsat

        return (z3.unsat, None) if all(branch.in_each_case(with_further_points)) else first

    def _solve(self, known: Sequence[Formula], asked: Sequence[Formula]) -> tuple[Any, Any]:
        self._instances = []
        answer, model, facts = decide(self, known, asked, self.branch.translation.wholeness)
        used = {fact.get_id() for fact in facts}
        self.branch.axioms |= {a for fact, a in self._instances if a and fact.get_id() in used}
        return answer, model

    def axioms(self) -> list[Formula]:
        self._instances = [instance for source in self.sources for instance in source()]
        return [*(instance.fact for instance in self._instances), *self._orthogonal_to_zero()]

    def _orthogonal_to_zero(self) -> Iterable[Formula]:
        """The facts that a vector whose norm is known to be 0 is orthogonal to the basis, by
        Cauchy–Schwarz."""
        equations = [fact for fact in self.branch.known if z3.is_eq(fact)]
        for x in self._distinct_factors() if equations else ():
            if not may_hold([*equations, self.term(x) != 0]):
                yield from (self.term(x, AnyVector(self, {b: 1})) == 0 for b in self.basis)

    def squares(self) -> list[Formula]:
        return [rules.square(self.term(x)) for x in self._distinct_factors()]

    def squares_of_pairs(self) -> list[Formula]:
        """The facts ‖x + y‖² ≥ 0 and ‖x − y‖² ≥ 0, for pairs of the `factors`."""
        return [
            rules.square(self.term(x) + sign * self.term(x, y) + self.term(y))
            for x, y in self._pairs()
            for sign in (2, -2)
        ]

    def cauchy_schwarz(self) -> list[Formula]:
        term = self.term
        return [rules.cauchy_schwarz(term(x), term(x, y), term(y)) for x, y in self._pairs()]

    def _distinct_factors(self) -> list[AnyVector]:
        """The `factors` other than 0, each once up to its sign."""
        found: dict[Hashable, AnyVector] = {}
        for x in self.factors:
            if x.key and x.key not in found and (-x).key not in found:
                found[x.key] = x
        return list(found.values())

    def _pairs(self) -> Iterable[tuple[AnyVector, AnyVector]]:
        return combinations(self._distinct_factors()[:_MAX_PAIRED], 2)


def any_vector(name: str, real: Meaning) -> AnyVector:
    return Space.current().vector(name, real)
