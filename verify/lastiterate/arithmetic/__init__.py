"""Numbers that never round in silence: rationals, surds, and intervals around the rest."""

from lastiterate.arithmetic.attempt import Attempt, Evidence
from lastiterate.arithmetic.elementary import exp, log, sqrt
from lastiterate.arithmetic.estimate import Estimate
from lastiterate.arithmetic.functions import maximum, minimum, positive_part
from lastiterate.arithmetic.number import Number, NumberLike
from lastiterate.arithmetic.plain_fractions import extend_the_rule_to_fractions
from lastiterate.arithmetic.rationals import Rational, Whole, fraction
from lastiterate.arithmetic.spelling import brief, exact, extended, rational, spell, whole
from lastiterate.arithmetic.surd import Exact, Surd
from lastiterate.arithmetic.watch import UndecidedError

extend_the_rule_to_fractions()

__all__ = [
    "Attempt",
    "Estimate",
    "Evidence",
    "Exact",
    "Number",
    "NumberLike",
    "Rational",
    "Surd",
    "UndecidedError",
    "Whole",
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
