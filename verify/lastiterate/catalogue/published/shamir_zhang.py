"""The last iterate under the step c/√t. The bound is loose: below T ≈ 220 it exceeds every gap,
and above that no run has been seen to reach a tenth of it."""

from hypothesis import strategies as st

from lastiterate import (
    Comparison,
    Interval,
    Law,
    Normal,
    Number,
    PiecewiseLinear,
    PowerLaw,
    Problem,
    Uniform,
    assuming,
    at_most,
    claim,
    expectation,
    log,
    sqrt,
)
from lastiterate.catalogue.assumptions import assume_convex, second_moment
from lastiterate.catalogue.published import ITERATES
from lastiterate_strategies import (
    intervals,
    lipschitz_objectives,
    objectives,
    positives,
    problems,
    runs,
)

DOMAIN = Interval(-1, 1)


@st.composite
def valleys(draw: st.DrawFn) -> PiecewiseLinear:
    """A long run keeps an error of the order of ηG² only at a kink between two steep slopes."""
    left, right = (draw(st.sampled_from([1, 2, 3])) for _ in range(2))
    return PiecewiseLinear([draw(st.sampled_from(["0", "1/3", "-3/4"]))], [-left, right], DOMAIN)


@st.composite
def long_runs(draw: st.DrawFn) -> Problem:
    """Long and quiet enough that, with c near D/G, the bound says something. Bounds over cells
    take the same few milliseconds at any of these horizons."""
    f = draw(valleys())
    size = f.lipschitz / draw(st.sampled_from([4, 2]))
    kinds: list[Law | Normal | Uniform] = [Normal(size), Uniform(size), Law.uniform([-size, size])]
    noise = st.sampled_from(kinds)
    return draw(problems(f, noise, stepsize=1, horizon=st.sampled_from([4096, 16384])))


def scales(setting: Problem) -> st.SearchStrategy[Number]:
    """Multiples of D/G."""
    return st.sampled_from([c / setting.objective.lipschitz for c in (4, 2, 6)])


@claim(
    "published.shamir-zhang",
    source="after Shamir, Zhang (2013); derived in this form",
    indexing=ITERATES,
    given={"setting": long_runs(), "scale": scales},
    draws=60,
)
def last_iterate(
    setting: Problem, scale: Number, *, approach: Number = 1, divisor: Number = 1
) -> Comparison:
    """With η_t = c/√t, E f(x_T) − f⋆ ≤ (D²/c + cG²)(2 + log T)/√T."""
    f, steps = setting.objective, setting.horizon
    assume_convex(setting)
    assuming(f.domain.is_bounded, "the domain has a finite diameter D")
    assuming(scale > 0, "c > 0")
    size = approach * f.domain.diameter**2 / scale + scale * second_moment(setting)
    error = expectation(setting.replace(stepsize=PowerLaw(scale, "1/2")))
    bound = size * (2 + log(steps)) / sqrt(steps)
    return at_most(error, bound / divisor, ceiling=f.largest_gap)


last_iterate.mutant(
    "no-approach",
    "Without D²/c.",
    approach=0,
    given={
        "setting": runs(lipschitz_objectives(intervals(bounded=True)), outcomes=4),
        "scale": positives(),
    },
    draws=200,
)
last_iterate.mutant(
    "sixth",
    "A sixth of the bound. Short runs come nearest to it, though they cannot break it whole.",
    divisor=6,
    given={
        "setting": problems(
            objectives(DOMAIN, max_kinks=1).filter(lambda f: f.lipschitz),
            stepsize=1,
            horizon=st.integers(2, 4),
        ),
        "scale": scales,
    },
    draws=300,
)
