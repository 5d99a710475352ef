"""Tracing: run a plain Python function on stand-in numbers, and record what it computes.

The record is an `Expression`, a graph of a few primitive operations. When the function compares two
numbers it gets an ordinary bool, and the comparison is noted as a guard. So one run yields the
formula of one branch of the function, and the conditions under which that branch is taken.

Each use of a record is an interpreter of the graph, in a module of its own:

- `evaluation`: exact numbers, one point at a time.
- `columns`: exact rationals, many points at once.
- `in_floats`: floats with no error bound, to steer a search.
- `approximation`: floats with a proven error bound, for the sampler.
- `locality`: how far a variable can move before a result changes.
- `grids`: which values an expression can take.
- `simplification`: the same expression with like terms collected.
- `smt`: a term for z3.
"""

from lastiterate.symbolic.evaluation import Formulas
from lastiterate.symbolic.expression import Expression, Operation, constant, interpret, variable
from lastiterate.symbolic.locality import Stretch, stretch_of
from lastiterate.symbolic.stand_in import Recorder, StandIn, expression_of, release_keys
from lastiterate.symbolic.trace import Guard, Trace

__all__ = [
    "Expression",
    "Formulas",
    "Guard",
    "Operation",
    "Recorder",
    "StandIn",
    "Stretch",
    "Trace",
    "constant",
    "expression_of",
    "interpret",
    "release_keys",
    "stretch_of",
    "variable",
]
