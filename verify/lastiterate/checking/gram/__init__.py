"""Worst cases over every dimension, by the semidefinite programmes of `proofs/gram/`.

- `stage.py` has the entry points for an audit and for `tighten`.
- `tracing.py` runs a claim on stand-ins, and knows which inputs its strategies admit.
- `numerics.py` solves a programme in floats and rounds the solution, which is only a proposal.
- `counterexample.py` builds real inputs from a proposal, and judges the claim on them.
- `threshold.py` finds the value of a constant at which there stop being counterexamples.
- `certifying.py` makes the solver's dual weights exact, for the rule that checks them.
- `bracket.py` puts a claim's best constant between a counterexample and a certificate.
"""
