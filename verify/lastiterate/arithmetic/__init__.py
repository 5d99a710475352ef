"""Numbers that never round unnoticed.

- `Rational` and `Whole` (`rationals.py`) are exact, and are what a user's function is given.
- `Surd` (`surd.py`) is an exact sum of square roots.
- `Estimate` (`estimate.py`) is an interval around any other number, with its evidence.
- `MpRatio` (`mp.py`) is a rational that is computed in mpmath, as an independent check.

All of them follow the `Number` protocol (`number.py`). While a user's function runs, a `Watch`
(`watch.py`) turns on the rule for what a float means (`floats.py`). `plain_fractions.py` and
`exact_python.py` extend that rule to Python's own numbers. `work.py` counts the cost of a
computation.
"""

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
