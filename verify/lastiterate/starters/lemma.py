"""Check it with:    lastiterate audit lemma.py --prove
Find its slack:   lastiterate tighten lemma.py factor
"""

from lastiterate import Comparison, Law, Number, assuming, at_most, claim
from lastiterate_strategies import centred_laws, rationals


# `given` names a strategy for each input. A parameter with a default is a constant.
@claim(given={"x": rationals(), "noise": centred_laws()})
def noise_adds_its_variance(x: Number, noise: Law, factor: Number = 2) -> Comparison:
    """E[(x − W)²] ≤ x² + 2·E[W²] for centred W."""
    assuming(noise.mean == 0, "E[W] = 0")
    return at_most(noise.expect(lambda w: (x - w) ** 2), x**2 + factor * noise.second_moment)
