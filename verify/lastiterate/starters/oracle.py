"""Judge it with:  lastiterate fuzz oracle.py:noise --sigma 2
Run it with:    lastiterate error problem.toml --oracle oracle.py:noise
"""

from fractions import Fraction

from lastiterate import Law, Query


def noise(query: Query) -> Law:
    """The law of the noise W_k, which is added to the subgradient at step k.

    It may depend on query.k, .x, .subgradient, .stepsize, .horizon, .objective, .last_noise and
    .last_subgradient, and on nothing else. Try a size of 1 + query.k % 2.
    """
    size = 2
    return Law({-size: Fraction(1, 2), size: Fraction(1, 2)})
