"""Worst cases over every dimension, by the semidefinite programmes of `proofs/gram/`.

- `tracing.py` runs a claim on stand-ins, and knows which inputs its strategies admit.
- `numerics.py` solves a programme in floats, and rounds what it finds. That decides nothing.
- `counterexample.py` builds real inputs from a solution, and has the claim judged on them.
- `threshold.py` finds the value of a constant at which such counterexamples end.
- `certifying.py` makes the solver's weights exact, for the rule that checks them.
- `bracket.py` finds a claim's best constant, between such a counterexample and a certificate.
- `stage.py` is what an audit calls.
"""
