"""The gradient of a smooth convex function is co-coercive."""

from lastiterate import (
    Comparison,
    Number,
    Objective,
    Point,
    assuming,
    at_most,
    claim,
    inner,
    squared_norm,
)
from lastiterate_strategies import piecewise_quadratics, points_in, smooth_objectives, upper_bounds


@claim(
    "published.co-coercivity",
    source="after Baillon, Haddad (1977); derived in this form",
    given={
        "f": smooth_objectives(strongly_convex=False),
        "smooth": lambda f: upper_bounds(f.smoothness),
        "x": lambda f: points_in(f.domain),
        "y": lambda f: points_in(f.domain),
    },
    draws=150,
)
def cocoercivity(f: Objective, smooth: Number, x: Point, y: Point) -> Comparison:
    """If f is convex and L-smooth on ℝᵈ, then ‖∇f(x) − ∇f(y)‖² ≤ L⟨∇f(x) − ∇f(y), x − y⟩."""
    assuming(f.is_unconstrained, "f is defined on the whole space")
    assuming(f.strong_convexity >= 0, "f is convex")
    assuming(smooth > 0 and smooth >= f.smoothness, "L ≥ the smoothness of f")
    change = f.subgradient(x) - f.subgradient(y)
    return at_most(squared_norm(change), smooth * inner(change, x - y))


cocoercivity.mutant(
    "smaller", "With 0.99·L.", replace={"inner(change, x - y)": "0.99 * inner(change, x - y)"}
)
cocoercivity.mutant(
    "non-convex",
    "Without convexity.",
    without="f is convex",
    given={"f": piecewise_quadratics()},
    draws=600,
)
