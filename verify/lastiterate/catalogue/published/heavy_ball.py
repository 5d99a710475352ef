"""On average, SGD with momentum is about as good as SGD with the step η/(1 − β)."""

from lastiterate import (
    Average,
    Comparison,
    Facts,
    Interval,
    Momentum,
    Number,
    Point,
    Problem,
    assuming,
    at_most,
    claim,
    expectation,
    squared_norm,
)
from lastiterate.catalogue.assumptions import (
    assume_convex,
    assume_unconstrained,
    fixed_step,
    second_moment,
    squared_radius,
)
from lastiterate.catalogue.published import ITERATES
from lastiterate_strategies import lipschitz_objectives, rationals, runs, stepsizes


@claim(
    "published.heavy-ball",
    source="after Yang, Lin, Li, arXiv:1604.03257; derived in this form",
    indexing=ITERATES,
    given={"setting": runs(lipschitz_objectives(Interval()), stepsizes()), "beta": rationals(0, 1)},
    draws=300,
)
def heavy_ball(setting: Problem, beta: Number) -> Comparison:
    """With x_{t+1} = x_t − ηg_t + β(x_t − x_{t−1}), x_0 = x_1 and s = η/(1 − β), the mean x̄ of
    x_1, …, x_T has E f(x̄) − f⋆ ≤ R²/(2sT) + sG²/2 + β(f(x_1) − f⋆)/((1 − β)T)."""
    assume_unconstrained(setting)
    assume_convex(setting)
    assuming(0 <= beta < 1, "0 ≤ β < 1")
    f, s, steps = setting.objective, fixed_step(setting) / (1 - beta), setting.horizon
    plain = squared_radius(setting) / (2 * s * steps) + s * second_moment(setting) / 2
    lag = beta * f.gap(setting.start) / ((1 - beta) * steps)
    error = expectation(setting.replace(method=Momentum(beta)), iterate=Average())
    return at_most(error, plain + lag, ceiling=f.largest_gap)


# Planted errors

heavy_ball.mutant("no-lag", "Without the last term.", replace={"plain + lag": "plain"})


# Proofs


@heavy_ball.proof
def _(facts: Facts, setting: Problem, beta: Number) -> None:
    f, stepsize = setting.objective, fixed_step(setting)
    best, s = f.nearest_minimiser(setting.start), stepsize / (1 - beta)

    def potential(t: Number, x: Point, velocity: Point) -> Number:
        # The point x − sβv moves as plain SGD does, and x + ηv is the iterate before x.
        ahead, previous = x - s * beta * velocity, x + stepsize * velocity
        return squared_norm(ahead - best) / (2 * s) + beta / (1 - beta) * f.gap(previous)

    first = potential(1, setting.start, 0 * setting.start)
    facts.drift(potential, bound=lambda t: first + (t - 1) * s * second_moment(setting) / 2)
