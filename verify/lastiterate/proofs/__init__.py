"""Proofs. A `Theorem` is made in this folder and nowhere else, so this is all that a sceptic has to
read, with the translation into z3 in `symbolic/smt.py`.

- `rules.py` has the rule that makes one.
- `stand_ins.py` says what z3 is told of a law, an objective or a function m, and `axioms.py` lists
  what that takes on trust.
- `confirmation.py` holds what z3 was given against the real function.

Importing the rules imports z3.
"""
