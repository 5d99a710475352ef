"""The rules. A `Theorem` is made in `branches.py`, and nowhere else.

Each other rule asks z3 about one step, in a scope of its own. If z3 agrees, the rule tells the
branch one fact about a question that the claim has asked. docs/proofs.md states each of them.

| file | rule |
| --- | --- |
| `branches.py` | a statement that follows on each of its branches is a theorem |
| `lemmas.py` | a theorem may be used, and so may an intermediate step that follows |
| `invariant.py` | invariant |
| `drift.py` | drift and Jensen |
| `chains.py` | monotone, limit, and the invariant that a chain dominates a run |
| `restart.py` | restart |

`oracles.py` stands apart. It makes an `OracleTheorem`, about every query to a user's oracle.
"""
