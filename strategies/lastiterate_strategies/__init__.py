"""Hypothesis strategies for the model of `lastiterate`.

They build valid objects directly, on small lattices so that states merge and land on kinks, and
they shrink to cases that fit on one line. lastiterate's search goes on from there to every size
and scale that their arguments allow. Each part may be given as a strategy or as a value:
`problems(noise=continuous_laws(), horizon=100)`.
"""

from lastiterate_strategies.excursions import descents, excursions, finite_excursions, slopes
from lastiterate_strategies.functions import (
    finite_sums,
    max_affines,
    piecewise_quadratics,
    quadratics,
)
from lastiterate_strategies.laws import centred_laws, continuous_laws, laws
from lastiterate_strategies.numbers import intervals, points_in, positives, rationals, sequences
from lastiterate_strategies.oracles import noises, samplings
from lastiterate_strategies.problems import objectives, problems, schedules, stepsizes
from lastiterate_strategies.settings import (
    lipschitz_objectives,
    lower_bounds,
    power_laws,
    runs,
    smooth_objectives,
    smooth_runs,
    strongly_convex_objectives,
    upper_bounds,
)
from lastiterate_strategies.vectors import domains, points, vectors

__all__ = [
    "centred_laws",
    "continuous_laws",
    "descents",
    "domains",
    "excursions",
    "finite_excursions",
    "finite_sums",
    "intervals",
    "laws",
    "lipschitz_objectives",
    "lower_bounds",
    "max_affines",
    "noises",
    "objectives",
    "piecewise_quadratics",
    "points",
    "points_in",
    "positives",
    "power_laws",
    "problems",
    "quadratics",
    "rationals",
    "runs",
    "samplings",
    "schedules",
    "sequences",
    "slopes",
    "smooth_objectives",
    "smooth_runs",
    "stepsizes",
    "strongly_convex_objectives",
    "upper_bounds",
    "vectors",
]
