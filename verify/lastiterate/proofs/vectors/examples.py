"""Concrete cases for a claim about vectors, whose hypotheses random draws may seldom meet."""

from collections.abc import Iterator
from typing import Any

import z3

from lastiterate.arithmetic import Whole
from lastiterate.model import Vector
from lastiterate.proofs.branch import Branch
from lastiterate.proofs.theorem import Inputs
from lastiterate.proofs.vectors.vector import AnyVector
from lastiterate.symbolic import StandIn
from lastiterate.symbolic.smt import BRIEFLY, rational_in, solve

_DIMENSIONS = (1, 2, 3)


def case_with_vectors(branch: Branch, inputs: Inputs) -> Iterator[Inputs]:
    """Yield a concrete case that takes this branch, if the inputs are numbers and vectors and z3
    finds one in up to three dimensions."""
    if not all(isinstance(value, StandIn | AnyVector) for value in inputs.values()):
        return
    for dimension in _DIMENSIONS:
        coordinates = {
            name: [z3.Real(f"{name}[{i}]") for i in range(dimension)] for name in branch.space.basis
        }
        products = [
            (unknown, z3.Sum([s * t for s, t in zip(coordinates[a], coordinates[b], strict=True)]))
            for (a, b), unknown in branch.space.products.items()
        ]
        known = [z3.substitute(fact, *products) for fact in branch.known]
        _, model = solve(known, branch.translation.wholeness, BRIEFLY[:1])
        if model is None:
            continue
        case: dict[str, Any] = {}
        for name, value in inputs.items():
            is_vector = isinstance(value, AnyVector)
            terms = coordinates[name] if is_vector else [branch.translation(value.expression)]
            numbers: Any = [rational_in(model, term) for term in terms]
            if any(number is None for number in numbers):
                break
            if is_vector:
                case[name] = Vector(numbers)
            else:
                case[name] = Whole(int(numbers[0])) if value.expression.is_whole else numbers[0]
        else:
            yield case
            return
