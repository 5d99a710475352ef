"""Stand-ins for every law of a vector with a finite variance, and for the noise of a run.

An expectation is taken by running its integrand on W = E[W] + N, where N is one more named vector.
A number that depends on N is called random, and its unknown stands for its expectation. That is
sound for three reasons:

- The integrand may only add random numbers, and multiply them by numbers that are not random.
- An inequality that is linear in random numbers, and holds for every outcome, holds for their
  expectations.
- E⟨x, y⟩ is itself an inner product, so all of `rules.py` holds of it. In that inner product, N is
  orthogonal to every vector that is not random.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import z3

from lastiterate.model import GradientMoments, Law, gradient_moments, squared_norm
from lastiterate.proofs.axioms import Axiom
from lastiterate.proofs.branch import formula, no_meaning
from lastiterate.proofs.confirmation import Meaning, Piece, Valuation
from lastiterate.proofs.model_stand_in import ModelStandIn
from lastiterate.proofs.purity import keeping_no_state
from lastiterate.proofs.theorem import unprovable, unprovable_here
from lastiterate.proofs.vectors.space import Space
from lastiterate.proofs.vectors.vector import AnyVector
from lastiterate.symbolic import Expression, Operation, interpret, variable


class AnyVectorLaw(ModelStandIn, Law):
    """Any law of a vector with a finite variance. `_deviation` is the vector N = W − E[W]."""

    derived = frozenset({"variance"})
    _space: Space
    _outcome: str
    _deviation: AnyVector

    def __init__(self, name: str, real: Meaning, is_centred: bool = False) -> None:
        space, outcome = Space.current(), f"outcome of {name}"
        self._store(name=name, real=real, _space=space, _outcome=outcome)
        if is_centred:
            self._store(mean=space.zero)
        else:
            self._store(mean=space.vector(f"{name}.mean", lambda case: real(case).mean))
        deviation = space.deviation(
            f"{name} - mean", lambda case: case(variable(outcome)) - real(case).mean
        )
        self._store(_deviation=deviation)
        self._store(second_moment=self.expect(squared_norm))

    def outcome(self, name: str) -> AnyVector:
        """Any one value that W may take."""
        return self._space.vector(name, no_meaning)

    def expect(self, function: Callable[[Any], Any]) -> Any:
        space, branch = self._space, self._space.branch
        if branch.bound_variable is not None:
            raise unprovable("an expectation cannot be followed inside another")
        branch.bound_variable = z3.Real(self._outcome)
        try:
            with keeping_no_state(function):
                value = function(self.mean + self._deviation)
        finally:
            branch.bound_variable = None
        branch.axioms.add(Axiom.EXPECTATION)
        if isinstance(value, AnyVector):
            return self._mean_of(value)
        integrand = branch.expression(value)
        if random_degree(integrand, space.random) > 1:
            raise unprovable_here(
                "an integrand is not linear in the numbers that depend on the noise"
            )

        def meaning(case: Valuation) -> Any:
            pieces = [Piece([], [integrand])]
            return self.real(case).expect(lambda w: case.of_pieces(pieces, self._outcome, w))

        name = f"E {self.name}#{integrand.serial}"
        branch.translation.define(variable(name), branch.translation(integrand))
        return branch.number(name, meaning)

    def _mean_of(self, vector: AnyVector) -> AnyVector:
        """The expectation of a vector that is linear in N, which is the vector with N set to 0."""
        rest = {b: s for b, s in vector.terms.items() if b not in self._deviation.terms}
        if (mean := AnyVector(self._space, rest)).is_random:
            raise unprovable("the claim takes the mean of a vector that is not linear in the noise")
        return mean


def random_degree(expression: Expression, random: set[str]) -> int:
    """The degree of the expression in the `random` variables, or at least 2 if it is not a
    polynomial in them."""

    def degree(node: Expression, *degrees: int) -> int:
        if node.operation is Operation.VARIABLE:
            return int(node.content in random)
        if node.operation is Operation.ADD:
            return max(degrees)
        return sum(degrees) * (1 if node.operation is Operation.MULTIPLY else 2)

    return interpret([expression], degree)[0]


class AnyGradientNoise(ModelStandIn):
    """Any noise of a run, which may depend on the past in any way. It is known only through what
    `gradient_moments` establishes. `real_problem` gives the run in a concrete case."""

    def __init__(self, name: str, real_problem: Meaning) -> None:
        self.name, self._space = name, Space.current()
        self.real = lambda case: gradient_moments(real_problem(case))
        self._unbiased = z3.Bool(f"{name} is unbiased")

    @property
    def moments(self) -> GradientMoments:
        return _Moments(self)  # type: ignore[return-value]

    def law(self, name: str, real: Meaning, subgradient: AnyVector) -> AnyVectorLaw:
        """The law of W_k given the past, where G_k is the `subgradient`."""
        space, branch = self._space, self._space.branch
        law = AnyVectorLaw(name, real, is_centred=space.is_known(self._unbiased))
        bounded = {
            "variance": squared_norm,
            "second_moment": lambda w: squared_norm(subgradient + w),
        }
        bounds = {field: space.known_bound(self, field) for field in bounded}
        for field, function in bounded.items():
            if (bound := bounds[field]) is not None:
                branch.know(formula(law.expect(function)) <= bound, Axiom.NOISE)
        if all(bound is None for bound in bounds.values()):
            branch.axioms.add(Axiom.FINITE)
        return law

    def batched(self, size: Any) -> _Batches:
        return _Batches(self, size)


class _Batches:
    """The mean of `size` independent draws of a noise. By convexity it keeps the bounds of one
    draw, and if the noise is unbiased its variance is divided by `size`."""

    def __init__(self, single: AnyGradientNoise, size: Any) -> None:
        self._single, self._size = single, size

    @property
    def moments(self) -> GradientMoments:
        raise unprovable("take gradient_moments of the problem itself, not of its batches")

    def law(self, name: str, real: Meaning, subgradient: AnyVector) -> AnyVectorLaw:
        single, space = self._single, self._single._space
        law, variance = single.law(name, real, subgradient), space.known_bound(single, "variance")
        if variance is not None and space.is_known(single._unbiased):
            space.branch.know(formula(self._size * law.second_moment) <= variance, Axiom.BATCH)
        return law


class _Moments:
    """The result of `gradient_moments`. Reading a field forks the proof, so each is made only when
    it is read."""

    def __init__(self, noise: AnyGradientNoise) -> None:
        self._noise = noise

    @property
    def is_unbiased(self) -> bool:
        noise = self._noise
        return noise._space.whether(noise._unbiased, lambda case: noise.real(case).is_unbiased)

    @property
    def variance(self) -> Any:
        return self._noise._space.bound(self._noise, "variance")

    @property
    def second_moment(self) -> Any:
        return self._noise._space.bound(self._noise, "second_moment")

    def __eq__(self, other: object) -> bool:
        raise unprovable("compare the fields of gradient_moments one by one")

    def __iter__(self) -> Iterator[Any]:
        return iter((self.is_unbiased, self.variance, self.second_moment))
