"""With momentum that tends to 1, gradient descent has the rate 1/n²."""

from hypothesis import strategies as st

from lastiterate import (
    Comparison,
    Facts,
    Number,
    Objective,
    Point,
    assuming,
    at_most,
    claim,
    recursion,
    squared_norm,
)
from lastiterate_strategies import points_in, smooth_objectives, upper_bounds


@claim(
    "published.nesterov",
    source="after Nesterov (1983), with the momentum of Su, Boyd, Candès, arXiv:1503.01243; "
    "derived in this form",
    indexing="x_0 = y_0 is the start, and x_n comes after n updates. L is smoothness.",
    given={
        "f": smooth_objectives(strongly_convex=False),
        "smooth": lambda f: upper_bounds(f.smoothness),
        "start": lambda f: points_in(f.domain),
        "n": st.integers(1, 24),
    },
    draws=200,
)
def accelerated(f: Objective, smooth: Number, start: Point, n: int) -> Comparison:
    """With x_k = y_{k−1} − ∇f(y_{k−1})/L and y_k = x_k + (x_k − x_{k−1})(k − 1)/(k + 2),
    f(x_n) − f⋆ ≤ 2L‖x_0 − x⋆‖²/(n + 1)²."""
    assuming(f.is_unconstrained, "there is no projection")
    assuming(f.strong_convexity >= 0, "f is convex")
    assuming(smooth > 0 and smooth >= f.smoothness, "L ≥ the smoothness of f")
    assuming(n >= 1, "n ≥ 1")

    def step(state: tuple[Point, Point], k: Number) -> tuple[Point, Point]:
        last, y = state
        x = y - f.subgradient(y) / smooth
        return x, x + (k - 1) / (k + 2) * (x - last)

    x, _ = recursion(step, (start, start), n)
    return at_most(f.gap(x), 2 * smooth * f.squared_distance(start) / (n + 1) ** 2)


# Planted errors

accelerated.mutant("cubed", "With (n + 1)³.", replace={"(n + 1) ** 2": "(n + 1) ** 3"})


# Proofs


@accelerated.proof
def _(facts: Facts, f: Objective, smooth: Number, start: Point, n: int) -> None:
    best = f.nearest_minimiser(start)

    def potential_never_rises(k: Number, state: tuple[Point, Point]) -> Comparison:
        x, y = state
        ahead = 2 * smooth * squared_norm(x + (k + 2) / 2 * (y - x) - best)
        error = (k + 1) ** 2 * f.gap(x) if k else 0
        return at_most(error + ahead, 2 * smooth * squared_norm(start - best))

    facts.invariant(potential_never_rises)
