"""The lecture notes "SGD — Convergence Under Every Standard Assumption". Their L is the constant of
smoothness, and they never project."""

MODULES = (
    "unbiasedness",
    "convex_rate",
    "noise_floor",
    "decaying_step",
    "robbins_monro",
    "non_convex",
    "mini_batch",
    "markov",
    "diffusion",
)

LAST = "x_0 is the start, and x_T comes after T updates: the horizon is T + 1. L is smoothness."
AVERAGED = "x_0 is the start, and the average is over x_0, …, x_{T−1}: the horizon is T."


def notes(place: str) -> str:
    """The citation of a place in the notes, which have headings but no numbers."""
    return f"SGD — Convergence Under Every Standard Assumption (lecture notes), {place}"
