"""Backward induction: the worst that an adversary can do from each state."""
