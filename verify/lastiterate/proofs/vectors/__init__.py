"""Proofs that hold in every dimension. Nothing here ever looks at a coordinate.

A sceptic has to read these:

- `space.py` has the stand-in for a vector, whose inner products are unknown numbers.
- `domain.py`, `objective.py` and `noise.py` have the stand-ins that are known only through
  inequalities between inner products, and `quantifiers.py` says which inputs get them.
- `rules.py` says what is true of all inner products, and when dimension one settles a question.
- `weights.py` adds up inequalities, in the arithmetic of `polynomials.py`.

The rest only choose among true facts, so a bad choice can only lose a proof: `solving.py`,
`elimination.py`, `completion.py` and `hints.py`. `examples.py` finds concrete cases.
"""
