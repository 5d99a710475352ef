"""The last iterate under the step c/√t.

In dimension one the bound is loose by its whole factor 2 + log T: no long run has been seen to
exceed (D²/c + cG²)/√T. A run that keeps crossing a kink with faint noise comes near that, and
one with more noise settles at half of it. The planted errors lie a little below these two
levels. Below T ≈ 220 the bound exceeds every gap, and says nothing.
"""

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
    """Runs that are long and quiet enough for the bound to say something. With faint noise the
    error alternates, so the horizons are both odd and even."""
    f = draw(valleys())
    size = f.lipschitz / draw(st.sampled_from([4, 2]))
    kinds: list[Law | Normal | Uniform] = [Normal(size), Uniform(size), Law.uniform([-size, size])]
    noise, horizons = [Uniform(size / 256), *kinds], [4097, 4096, 16384]
    return draw(problems(f, st.sampled_from(noise), stepsize=1, horizon=st.sampled_from(horizons)))


def scales(setting: Problem) -> st.SearchStrategy[Number]:
    """Values of c from D/G up, where the term cG² is the larger one."""
    return st.sampled_from([c / setting.objective.lipschitz for c in (4, 2, 6)])


@claim(
    "published.shamir-zhang",
    source="after Shamir, Zhang (2013); derived in this form",
    indexing=ITERATES,
    given={"setting": long_runs(), "scale": scales},
    draws=60,
)
def last_iterate(setting: Problem, scale: Number) -> Comparison:
    """With η_t = c/√t, E f(x_T) − f⋆ ≤ (D²/c + cG²)(2 + log T)/√T."""
    f, steps = setting.objective, setting.horizon
    assume_convex(setting)
    assuming(f.domain.is_bounded, "the domain has a finite diameter D")
    assuming(scale > 0, "c > 0")
    size = f.domain.diameter**2 / scale + scale * second_moment(setting)
    error = expectation(setting.replace(stepsize=PowerLaw(scale, "1/2")))
    bound = size * (2 + log(steps)) / sqrt(steps)
    return at_most(error, bound, ceiling=f.largest_gap)


# Planted errors

last_iterate.mutant(
    "three-quarters",
    "With 3/4 for 2 + log T, where the most that a long run is known to reach is 1.",
    replace={"2 + log(steps)": "0.75"},
)
last_iterate.mutant(
    "noisy-two-fifths",
    "With 2/5 for 2 + log T, on long runs with normal noise, which reach about 1/2.",
    replace={"2 + log(steps)": "0.4"},
    given={"setting": long_runs().filter(lambda run: isinstance(run.noise, Normal))},
)
last_iterate.mutant(
    "no-approach",
    "Without D²/c.",
    replace={"f.domain.diameter**2 / scale": "0"},
    given={
        "setting": runs(lipschitz_objectives(intervals(bounded=True)), outcomes=4),
        "scale": positives(),
    },
    draws=200,
)
last_iterate.mutant(
    "sixth",
    "A sixth of the bound. Short runs come nearest to it, though they cannot break it whole.",
    replace={"bound": "bound / 6"},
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
