"""Testing a user's own code: an oracle with `fuzz`, and an optimiser with `check_step`.

`fuzz` asks whether an oracle meets Assumptions 3 to 6, and whether bound (2) holds for it. Start at
`fuzzer.diagnose`, which calls each stage in order. Each part below uses only those above it:

- `runs` builds the problems to try, and `findings` holds what has been learnt.
- `noise/` works out what kind of noise the user gave, puts a query to it, and measures a run.
- `judging/` checks the assumptions at given queries of one run, exactly or from a sample.
- `claims` turns those checks into verdicts and witnesses.
- `queries/` chooses the queries: from simple runs, by z3, and at awkward values.
- `bound/` chooses whole runs, and compares their error with (2).

A stage returns new `Findings`, which its caller merges with the earlier ones. `check_step` is a
separate tool, in `step/`.
"""

from lastiterate.fuzzing.noise.recording import Recording
from lastiterate.model.noise.reading import as_noise

__all__ = ["Recording", "as_noise"]
