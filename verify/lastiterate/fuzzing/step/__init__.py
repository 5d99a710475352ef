"""`check_step`: testing the user's optimiser, in floats, against recursion (1) or a method.

The user's code is handed a `Run` (in `run`), and gives back its iterates. `judging` checks each
iterate against what `rules` allow from the code's own previous iterate. So rounding errors never
accumulate, and the first step that differs is the faulty one. `searching` chooses the runs.
"""

from lastiterate.fuzzing.step.claims import SUBJECT, claims_about
from lastiterate.fuzzing.step.run import Run
from lastiterate.fuzzing.step.searching import check_step

__all__ = ["SUBJECT", "Run", "check_step", "claims_about"]
