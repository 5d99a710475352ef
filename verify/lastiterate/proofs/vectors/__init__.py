"""Proofs that hold in every dimension.

A vector is a linear combination of a few named ones, and the inner product of two named vectors is
an unknown. Hypotheses and axioms become inequalities between those unknowns, and a proof adds them
up with weights, as a paper does. Nothing here looks at a coordinate.

The soundness of a proof rests on these modules:

- `vector.py` is the stand-in for a vector, and `space.py` holds the unknowns of one branch.
- `domain.py`, `objective.py` and `noise.py` are the stand-ins that are known through inequalities
  between inner products. `quantifiers.py` says which inputs get them.
- `rules.py` says what is true of all inner products, and when dimension one settles a question.
- `weights.py` adds up inequalities, in the arithmetic of `polynomials.py`.

`solving.py`, `elimination.py`, `completion.py` and `hints.py` choose which true facts to combine,
so a bad choice there can only lose a proof. `examples.py` finds concrete cases.
"""
