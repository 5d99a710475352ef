"""Hypothesis strategies for the model of `lastiterate`.

They build valid objects directly, on small lattices so that states merge and land on kinks, and
they shrink to cases that fit on one line. Each part may be given as a strategy or as a value:
`problems(noise=continuous_laws(), horizon=100)`.
"""

from lastiterate_strategies.excursions import descents, excursions, finite_excursions, slopes
from lastiterate_strategies.laws import centred_laws, continuous_laws, laws
from lastiterate_strategies.numbers import intervals, points_in, positives, rationals
from lastiterate_strategies.problems import objectives, problems, schedules, stepsizes

__all__ = [
    "centred_laws",
    "continuous_laws",
    "descents",
    "excursions",
    "finite_excursions",
    "intervals",
    "laws",
    "objectives",
    "points_in",
    "positives",
    "problems",
    "rationals",
    "schedules",
    "slopes",
    "stepsizes",
]
