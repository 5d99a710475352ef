"""Proofs: the claim's own function runs on z3's terms, once down each of its branches."""

from lastiterate.checking.proof.prover import prove

__all__ = ["prove"]
