"""The oracle that breach.py finds. It meets Assumptions 3 and 4, and breaks (2) on breach.toml."""

from breach import spliced, worst_ending

oracle = spliced(horizon=8418, sigma=5, ending=worst_ending(sigma=5, steps=768)).noise
