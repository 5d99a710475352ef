"""Tracing: run a plain Python function on stand-in numbers, and keep what it computed.

The record is an `Expression`, a small graph of primitives that knows no solver. Each comparison
that the function makes is answered with a plain bool and noted as a guard, so one run gives the
formula for one branch, together with the conditions under which that branch is taken. Every use
of the record is an interpreter of the graph: exact numbers, local linear forms, or z3.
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
