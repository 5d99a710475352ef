"""What a run of SGD is made of. Every object is frozen, checks itself once, and has a `repr`
that rebuilds it."""

from lastiterate.model.continuous import ContinuousLaw, Laplace, Normal, StudentT, Uniform
from lastiterate.model.counterexamples import LabelledStates, LabelledTimes, Labels
from lastiterate.model.excursion import Descent, Excursion
from lastiterate.model.interval import Interval
from lastiterate.model.law import Law
from lastiterate.model.objective import Objective
from lastiterate.model.oracle import Memo, Oracle, Query
from lastiterate.model.piecewise_linear import PiecewiseLinear
from lastiterate.model.problem import Problem
from lastiterate.model.slope import Slope
from lastiterate.model.value import Value
from lastiterate.model.vector import Point, Vector, squared_norm

__all__ = [
    "ContinuousLaw",
    "Descent",
    "Excursion",
    "Interval",
    "LabelledStates",
    "LabelledTimes",
    "Labels",
    "Laplace",
    "Law",
    "Memo",
    "Normal",
    "Objective",
    "Oracle",
    "PiecewiseLinear",
    "Point",
    "Problem",
    "Query",
    "Slope",
    "StudentT",
    "Uniform",
    "Value",
    "Vector",
    "squared_norm",
]
