"""Numbers that never round in silence: rationals, surds, and intervals around the rest."""

from lastiterate.arithmetic.attempt import Attempt, Evidence
from lastiterate.arithmetic.estimate import Estimate, UndecidedError
from lastiterate.arithmetic.functions import exp, log, maximum, minimum, positive_part, sqrt
from lastiterate.arithmetic.number import Number, NumberLike, fraction
from lastiterate.arithmetic.spelling import brief, exact, extended, rational, spell, whole
from lastiterate.arithmetic.surd import Exact, Surd

__all__ = [
    "Attempt",
    "Estimate",
    "Evidence",
    "Exact",
    "Number",
    "NumberLike",
    "Surd",
    "UndecidedError",
    "brief",
    "exact",
    "exp",
    "extended",
    "fraction",
    "log",
    "maximum",
    "minimum",
    "positive_part",
    "rational",
    "spell",
    "sqrt",
    "whole",
]
