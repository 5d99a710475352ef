"""Bounds over cells of states, for runs that have too many exact states to list.

The line is cut into cells of equal width. Going back from the last step, we keep an upper and a
lower bound on the expected final error as a function of the present state. Each bound is
continuous, and linear on every cell, so it is stored as its values at the nodes, where two cells
meet. docs/long-runs.md has the proof.
"""
