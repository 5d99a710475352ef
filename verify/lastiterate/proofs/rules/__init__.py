"""The rules of inference. A `Theorem` is made in `branches.py`, and nowhere else.

Most other rules ask z3 about any one step, in a scope of their own. If z3 proves the premises
there, the rule adds one fact about an expectation or a recursion that the claim has taken.
docs/proofs.md states each rule, and `checking/proof/facts.py` describes their arguments.

| file | rule |
| --- | --- |
| `branches.py` | a statement that follows on each of its branches is a theorem |
| `lemmas.py` | a theorem holds at any inputs in its scope |
| `induction.py` | a statement at n may rest on the statement at n − 1 |
| `invariant.py` | what holds at the start, and is kept by each step, always holds |
| `unfolding.py` | a recursion of n steps is one step on from that of n − 1 |
| `drift.py` | bounds on one step of a potential add up; and Jensen's inequality |
| `chains.py` | monotone, limit and domination, for the chain Z |
| `restart.py` | the last iterate against the mean along the run |

`obligations.py` has what they share. `oracles.py` stands apart: with `queries.py` it makes an
`OracleTheorem`, about every query to a user's oracle.
"""
