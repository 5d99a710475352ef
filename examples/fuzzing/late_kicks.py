"""Centred noise with σ = 4 that depends on the step, and breaks bound (2) at n = 16384.

lastiterate fuzz late_kicks.py:late_kicks --sigma 4
lastiterate fuzz late_kicks.py:late_kicks --sigma 4 --problem late-kicks.toml
"""

from fractions import Fraction

from lastiterate import Law, Query, fuzz


def late_kicks(query: Query) -> Law:
    """A rare kick, too large to be undone in the steps that are left."""
    size = max(4, 2 * (query.horizon - query.k))
    p = Fraction(16, 2 * size**2)
    return Law({-size: p, 0: 1 - 2 * p, size: p})


if __name__ == "__main__":
    print(fuzz(late_kicks, sigma=4))
