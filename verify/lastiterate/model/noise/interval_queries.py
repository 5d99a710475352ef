"""An oracle's law where a method has made the state an interval.

No function can be called on such a state. So the oracle is traced at one point of it, and that
branch's formulas are used if its guards hold on the whole interval.
"""

from typing import Any

from lastiterate.arithmetic import Estimate, UndecidedError
from lastiterate.model.memory import numbers_of, with_numbers
from lastiterate.model.noise.branch import rebuilt
from lastiterate.model.noise.query import Query, QueryWithState
from lastiterate.model.noise.traced import TracedOracle
from lastiterate.model.noise.traced_query import reader_of
from lastiterate.symbolic import Formulas


def law_around(oracle: TracedOracle, query: Query) -> Any:
    """Its values may be intervals. Raises `UndecidedError` where no one formula holds."""
    names = (*Query._fields, *["state"] * isinstance(query, QueryWithState))
    near = {
        name: with_numbers(value, lambda n: n.lower if type(n) is Estimate else n)
        for name in names
        if Estimate in map(type, numbers_of(value := getattr(query, name)))
    }
    law, branch = oracle.ask(query._replace(**near) if near else query)
    if branch.reads.isdisjoint(near):
        return law
    value_of = reader_of(query)
    answers = Formulas([guard.expression for guard in branch.guards])(value_of)
    if any(answer != guard.value for answer, guard in zip(answers, branch.guards, strict=True)):
        raise UndecidedError("the oracle has no one formula there")
    law = rebuilt(law, branch.numbers_at(value_of)) if branch.atoms else law
    if any(type(atom[-1]) is Estimate for atom in law.atoms):
        raise UndecidedError("the oracle's chances depend on it")
    return law
