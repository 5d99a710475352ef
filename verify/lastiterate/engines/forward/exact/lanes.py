"""A constant that `digits` shares with its compiled loops. It is kept apart so that estimating a
cost does not import numba."""

LANES = 8
"""A state's digits are moved this many at a time, to fill a vector register."""
