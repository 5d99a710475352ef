"""Turning a claim and its hints into a proof by the rules of `proofs/`."""
