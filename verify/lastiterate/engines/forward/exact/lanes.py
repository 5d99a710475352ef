"""A constant that the cost of `digits` shares with its loop, whose import would load numba."""

LANES = 8
"""A state's digits are moved this many at a time, to fill a vector register."""
