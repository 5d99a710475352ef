"""Proofs. This is all that a sceptic has to read, with the translation in `symbolic/smt.py`.
docs/proofs.md states its mathematics.

- `rules/` has the rules, and only there is a `Theorem` made.
- `stand_ins/` and `vectors/` say what z3 is told of a law, an objective, a run or a vector, and
  `axioms.py` lists what that takes on trust.
- `branch.py` follows a claim down its `if`s, and `traced.py` the functions that it hands over.
- `questions.py` turns its expectations and recursions into unknowns, for the rules to bound.
- `confirmation.py` holds what z3 was given against the real function.

Importing the rules imports z3.
"""
