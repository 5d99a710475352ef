"""Engines that solve a run from its last step back, to find an adversary's best choices."""
