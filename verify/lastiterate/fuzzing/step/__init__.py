"""`check_step`: the user's own optimiser, in floats, against recursion (1) or against a method.

The code is handed a `Run`, and each of its steps is judged from its own iterate before it. So a
rounding never sends the two runs apart, and the first step that differs is the one at fault.
"""

from lastiterate.fuzzing.step.claims import SUBJECT, claims_about
from lastiterate.fuzzing.step.run import Run
from lastiterate.fuzzing.step.searching import check_step

__all__ = ["SUBJECT", "Run", "check_step", "claims_about"]
