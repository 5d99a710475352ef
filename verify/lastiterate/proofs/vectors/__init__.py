"""Proofs that hold in every dimension. Nothing here ever looks at a coordinate.

- `space.py` has the stand-in for a vector, whose inner products are unknown numbers.
- `domain.py`, `objective.py` and `noise.py` have the stand-ins that are known only through
  inequalities between inner products.
- `rules.py` says what is true of all inner products, and when dimension one settles a question.
- `solving.py` chooses which of those facts z3 is shown. A bad choice can only lose a proof.
"""
