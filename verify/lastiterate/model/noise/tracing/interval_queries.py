"""An oracle's law at a state that is known only to lie in an interval, as after a step of Adam.

The function cannot be called on such a state. So it is traced at one point of the interval, and
that branch's formulas are used if its guards hold on the whole interval.
"""

from typing import Any

from lastiterate.arithmetic import Estimate, UndecidedError
from lastiterate.model.memory import numbers_of, with_numbers
from lastiterate.model.noise.query import Query, QueryWithState
from lastiterate.model.noise.tracing.branch import rebuilt
from lastiterate.model.noise.tracing.traced import TracedOracle
from lastiterate.model.noise.tracing.traced_query import reader_of
from lastiterate.symbolic import Formulas


def law_around(oracle: TracedOracle, query: Query) -> Any:
    """The law at a query whose numbers may be intervals. Its values may then be intervals too.
    Raises `UndecidedError` if no single branch covers the query."""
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
        raise UndecidedError("the oracle's formula changes within that interval")
    law = rebuilt(law, branch.numbers_at(value_of)) if branch.atoms else law
    if any(type(atom[-1]) is Estimate for atom in law.atoms):
        raise UndecidedError("the oracle's probabilities vary within that interval")
    return law
