"""What a run of SGD is made of: objectives, noise, methods and the problem that joins them.

Every object is frozen, checks its arguments when it is built, and has a `repr` that rebuilds it.
"""

from lastiterate.model.bound import last_iterate_bound
from lastiterate.model.excursions.excursion import Descent, Excursion
from lastiterate.model.excursions.slope import Slope
from lastiterate.model.methods.method import Method, Step
from lastiterate.model.methods.optimisers import AdaGrad, Adam, Momentum
from lastiterate.model.noise.combinators import (
    Clipped,
    ImportanceSampled,
    Markov,
    Minibatch,
    Quantised,
    Signed,
)
from lastiterate.model.noise.laws.continuous import (
    BlackBox,
    ContinuousLaw,
    Laplace,
    Normal,
    StudentT,
    Uniform,
)
from lastiterate.model.noise.laws.law import Law
from lastiterate.model.noise.laws.mixture import Mixture
from lastiterate.model.noise.laws.noise_limits import NoiseLimits
from lastiterate.model.noise.oracle import Oracle
from lastiterate.model.noise.query import Query
from lastiterate.model.noise.remembering import ErrorFeedback, Reshuffled, Stale
from lastiterate.model.noise.sampler import Sampler
from lastiterate.model.noise.stateful import Stateful
from lastiterate.model.noise.tracing.traced import TracedOracle
from lastiterate.model.objectives.finite_sum import FiniteSum
from lastiterate.model.objectives.interpolant import Interpolant
from lastiterate.model.objectives.max_affine import MaxAffine
from lastiterate.model.objectives.objective import Objective
from lastiterate.model.objectives.piecewise_linear import PiecewiseLinear
from lastiterate.model.objectives.piecewise_quadratic import PiecewiseQuadratic
from lastiterate.model.objectives.quadratic import Quadratic
from lastiterate.model.oracles.aimed_kicks import AimedKicks
from lastiterate.model.oracles.counterexamples import LabelledStates, LabelledTimes, Labels
from lastiterate.model.oracles.gradients import GradientMoments, OneBit, gradient_moments
from lastiterate.model.oracles.sampling import Sampling
from lastiterate.model.oracles.tabulated import Banded, Subgradients, Tabulated
from lastiterate.model.problem import Problem
from lastiterate.model.process import Process, State
from lastiterate.model.schedule import PowerLaw
from lastiterate.model.space.box import Box
from lastiterate.model.space.hull import ConvexHull
from lastiterate.model.space.interval import Interval
from lastiterate.model.space.vector import Point, Vector, inner, squared_norm
from lastiterate.model.value import Value

__all__ = [
    "AdaGrad",
    "Adam",
    "AimedKicks",
    "Banded",
    "BlackBox",
    "Box",
    "Clipped",
    "ContinuousLaw",
    "ConvexHull",
    "Descent",
    "ErrorFeedback",
    "Excursion",
    "FiniteSum",
    "GradientMoments",
    "ImportanceSampled",
    "Interpolant",
    "Interval",
    "LabelledStates",
    "LabelledTimes",
    "Labels",
    "Laplace",
    "Law",
    "Markov",
    "MaxAffine",
    "Method",
    "Minibatch",
    "Mixture",
    "Momentum",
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
    "Process",
    "Quadratic",
    "Quantised",
    "Query",
    "Reshuffled",
    "Sampler",
    "Sampling",
    "Signed",
    "Slope",
    "Stale",
    "State",
    "Stateful",
    "Step",
    "StudentT",
    "Subgradients",
    "Tabulated",
    "TracedOracle",
    "Uniform",
    "Value",
    "Vector",
    "gradient_moments",
    "inner",
    "last_iterate_bound",
    "squared_norm",
]
