"""What a run of SGD is made of. Every object is frozen, checks itself once, and has a `repr`
that rebuilds it."""

from lastiterate.model.aimed_kicks import AimedKicks
from lastiterate.model.bound import last_iterate_bound
from lastiterate.model.box import Box
from lastiterate.model.combinators import (
    Clipped,
    ImportanceSampled,
    Markov,
    Minibatch,
    Signed,
    Stale,
)
from lastiterate.model.continuous import BlackBox, ContinuousLaw, Laplace, Normal, StudentT, Uniform
from lastiterate.model.counterexamples import LabelledStates, LabelledTimes, Labels
from lastiterate.model.excursion import Descent, Excursion
from lastiterate.model.finite_sum import FiniteSum, Sampling
from lastiterate.model.gradients import GradientMoments, OneBit, gradient_moments
from lastiterate.model.interval import Interval
from lastiterate.model.law import Law
from lastiterate.model.max_affine import MaxAffine
from lastiterate.model.noise_limits import NoiseLimits
from lastiterate.model.objective import Objective
from lastiterate.model.oracle import Memo, Oracle, Query
from lastiterate.model.piecewise_linear import PiecewiseLinear
from lastiterate.model.piecewise_quadratic import PiecewiseQuadratic
from lastiterate.model.problem import Problem
from lastiterate.model.quadratic import Quadratic
from lastiterate.model.schedule import PowerLaw
from lastiterate.model.slope import Slope
from lastiterate.model.tabulated import Banded, Subgradients, Tabulated
from lastiterate.model.value import Value
from lastiterate.model.vector import Point, Vector, squared_norm

__all__ = [
    "AimedKicks",
    "Banded",
    "BlackBox",
    "Box",
    "Clipped",
    "ContinuousLaw",
    "Descent",
    "Excursion",
    "FiniteSum",
    "GradientMoments",
    "ImportanceSampled",
    "Interval",
    "LabelledStates",
    "LabelledTimes",
    "Labels",
    "Laplace",
    "Law",
    "Markov",
    "MaxAffine",
    "Memo",
    "Minibatch",
    "NoiseLimits",
    "Normal",
    "Objective",
    "OneBit",
    "Oracle",
    "PiecewiseLinear",
    "PiecewiseQuadratic",
    "Point",
    "PowerLaw",
    "Problem",
    "Quadratic",
    "Query",
    "Sampling",
    "Signed",
    "Slope",
    "Stale",
    "StudentT",
    "Subgradients",
    "Tabulated",
    "Uniform",
    "Value",
    "Vector",
    "gradient_moments",
    "last_iterate_bound",
    "squared_norm",
]
