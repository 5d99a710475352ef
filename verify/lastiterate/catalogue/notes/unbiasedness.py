"""(A1) holds for uniform sampling, and fails for three things that are done in practice."""

from collections.abc import Iterator

from hypothesis import strategies as st

from lastiterate import (
    Comparison,
    FiniteSum,
    Number,
    Point,
    Problem,
    Sampling,
    claim,
    equal,
    squared_norm,
)
from lastiterate.catalogue.notes import LAST, notes
from lastiterate_strategies import finite_sums, points, positives, samplings

ORACLE = "Sampling(f, chances)"
"""The expression in `unbiased` that each variant replaces by its own oracle."""
UNIFORM = {
    "f": finite_sums(),
    "chances": st.none(),
    "start": lambda f: points(len(f.eigenvalues)),
    "stepsize": positives(),
}


@claim("notes.a1.uniform", source=notes("Assumptions"), indexing=LAST, given=UNIFORM, draws=100)
def unbiased(
    f: FiniteSum, chances: tuple[Number, ...] | None, start: Point, stepsize: Number
) -> Iterator[Comparison]:
    """(A1), E[g_t | F_t] = ∇f(x_t), holds for uniform sampling from a finite sum.

    The squared bias is compared with 0 at t = 0, and at t = 1 after each outcome of the first step.
    `chances` are the probabilities of the terms, or None for uniform ones.
    """
    run = Problem(f, Sampling(f, chances), start, stepsize, horizon=3)
    first = run.noise_at(1, start)
    yield equal(squared_norm(first.mean), 0, "t = 0")
    for noise in first.values:
        past = {"last_noise": noise, "last_subgradient": run.subgradient_at(1, start)}
        second = run.noise_at(2, run.step(1, start, noise), **past)
        yield equal(squared_norm(second.mean), 0, "t = 1")


reweighted = unbiased.variant(
    "notes.a1.reweighted",
    "(A1) holds for importance sampling where term i, of chance p_i, is divided by m·p_i.",
    given={"chances": lambda f: samplings(f).map(lambda oracle: oracle.chances)},
)
unweighted = reweighted.variant(
    "notes.a1.importance",
    """(A1) holds for importance sampling without reweighting.

    The notes give this as a case in which (A1) fails.
    """,
    replace={ORACLE: "Sampling(f, chances, reweighted=False)"},
    expected="refuted",
)
stale = unbiased.variant(
    "notes.a1.stale",
    """(A1) holds for gradients that are one step stale.

    The notes give this as a case in which (A1) fails.
    """,
    replace={ORACLE: "Stale(Sampling(f, chances))"},
    expected="refuted",
)
clipped = unbiased.variant(
    "notes.a1.clipping",
    """(A1) holds for gradients clipped to [−1, 1].

    The notes give this as a case in which (A1) fails.
    """,
    given={"f": finite_sums(dimension=1)},
    replace={ORACLE: "Clipped(Sampling(f, chances), 1)"},
    expected="refuted",
)


# Planted errors


def scaled(f: FiniteSum) -> FiniteSum:
    """m times f, where m is the number of its terms."""
    return FiniteSum(term.replace(curvatures=term.curvatures * len(f.terms)) for term in f.terms)


unbiased.mutant(
    "last-term-missed",
    "Where the last term is never drawn.",
    replace={ORACLE: "Sampling(FiniteSum(f.terms[:-1]))"},
)
reweighted.mutant(
    "no-m",
    "Where term i is divided by p_i alone.",
    replace={ORACLE: "Sampling(scaled(f), chances)"},
)
