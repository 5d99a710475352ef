"""The last iterate under the step c/√t. The bound is loose: below T ≈ 220 it exceeds every gap."""

from hypothesis import strategies as st

from lastiterate import (
    Comparison,
    Interval,
    Number,
    PowerLaw,
    Problem,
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
    continuous_laws,
    intervals,
    lipschitz_objectives,
    objectives,
    positives,
    problems,
    runs,
)


@st.composite
def long_runs(draw: st.DrawFn) -> Problem:
    """Long and quiet enough that, with c near D/G, the bound says something. They are sampled, as
    an exact state would be a sum of hundreds of roots."""
    f = draw(objectives(Interval(-1, 1), max_kinks=1).filter(lambda f: f.lipschitz))
    noise = continuous_laws(scale=f.lipschitz / 4)
    return draw(problems(f, noise, stepsize=1, horizon=st.sampled_from([1024, 2048])))


@claim(
    "published.shamir-zhang",
    source="after Shamir, Zhang (2013); derived in this form",
    indexing=ITERATES,
    given={
        "setting": long_runs(),
        "scale": lambda setting: st.sampled_from(
            [c / setting.objective.lipschitz for c in (2, 1, 3)]
        ),
    },
    draws=16,
)
def last_iterate(setting: Problem, scale: Number, *, approach: Number = 1) -> Comparison:
    """With η_t = c/√t, E f(x_T) − f⋆ ≤ (D²/c + cG²)(2 + log T)/√T."""
    f, steps = setting.objective, setting.horizon
    assume_convex(setting)
    assuming(f.domain.is_bounded, "the domain has a finite diameter D")
    assuming(scale > 0, "c > 0")
    size = approach * f.domain.diameter**2 / scale + scale * second_moment(setting)
    error = expectation(setting.replace(stepsize=PowerLaw(scale, "1/2")))
    return at_most(error, size * (2 + log(steps)) / sqrt(steps), ceiling=f.largest_gap)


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
