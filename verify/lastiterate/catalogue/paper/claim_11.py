"""Claim 11, (36) and (37): on every path, each one-sided chain dominates the iterate.

branches.py defines the branches, with their α, β, z(x) and T.
"""

from collections.abc import Iterator

from hypothesis import strategies as st

from lastiterate import Comparison, Facts, Number, PiecewiseLinear, assuming, at_most, claim, equal
from lastiterate.catalogue.paper import paper
from lastiterate.catalogue.paper.branches import LEFT, RIGHT, SETTING, Branch, branches, landmarks
from lastiterate.catalogue.paper.setting import PARTS
from lastiterate.engines.forward.paths import worst_state
from lastiterate_strategies import rationals

LEADS = SETTING | {"lead": st.just(0) | rationals(0, 2)}
"""`lead` is Z − z(X), how far the chain is ahead of the iterate."""
POINTS = {"x": landmarks, "g": lambda f, x: f.subgradient_grid(x, PARTS)}
USES = ["lemma-19", "proposition-5.1", "proposition-5.2"]


def within_envelope(
    side: int,
    f: PiecewiseLinear,
    level: Number,
    stepsize: Number,
    lead: Number,
    x: Number,
    g: Number,
) -> Comparison:
    """z(X − ηG) ≤ T(Z) on one branch. As T ≥ 0, that is (36) on the left, and (37) on the right."""
    present = [branch for branch in branches(f, level, stepsize) if branch.side == side]
    assuming(bool(present), "the branch is present")
    assuming(x in f.domain and g in f.subdifferential(x), "G ∈ ∂f(X) ∩ [−L, L]")
    assuming(lead >= 0, "z(X) ≤ Z")
    (branch,) = present
    z = branch.descent.domain.project(branch.depth(x) + lead)
    return at_most(branch.depth(x - stepsize * g), branch.descent.envelope(z))


@claim("eq-36", source=paper("equation (36)"), given=LEADS, at=POINTS, uses=USES, draws=200)
def left_branch(
    f: PiecewiseLinear, level: Number, stepsize: Number, lead: Number, x: Number, g: Number
) -> Comparison:
    """X − ηG ≥ α − T(Z), wherever Z ≥ z(X) = (α − X)₊."""
    return within_envelope(LEFT, f, level, stepsize, lead, x, g)


@claim("eq-37", source=paper("equation (37)"), given=LEADS, at=POINTS, uses=USES, draws=200)
def right_branch(
    f: PiecewiseLinear, level: Number, stepsize: Number, lead: Number, x: Number, g: Number
) -> Comparison:
    """X − ηG ≤ β + T(Z), wherever Z ≥ z(X) = (X − β)₊."""
    return within_envelope(RIGHT, f, level, stepsize, lead, x, g)


def nearest_to_failing(
    branch: Branch, start: Number, noises: list[Number]
) -> tuple[Number, Number]:
    """The pair (X_k, Z_k) with the largest z(X_k) − Z_k, over all k and all subgradients."""
    return worst_state(
        branch.f,
        start,
        branch.stepsize,
        noises,
        follow=lambda z, noise: branch.follow(z, noise),
        badness=lambda x, z: (branch.depth(x) - z, z),
        parts=PARTS,
    )


@claim(
    "claim-11",
    source=paper("Claim 11"),
    indexing="The path starts at k⋆, where Z = 0; `noises` are W_k⋆, W_k⋆+1, ...",
    given=SETTING | {"noises": st.lists(rationals(-4, 4, (1, 2, 4)), min_size=1, max_size=8)},
    at={
        "start": lambda f, level: [
            x for x in (*f.corners, *f.sublevel(level).ends) if f.gap(x) <= level
        ]
    },
    uses=["eq-36", "eq-37"],
    draws=200,
)
def domination(
    f: PiecewiseLinear, level: Number, stepsize: Number, noises: list[Number], start: Number
) -> Iterator[Comparison]:
    """z(X_k) ≤ Z_k for each present branch and every k ≥ k⋆.

    For each outcome of the noise, the search follows every sequence of subgradients from the grid
    that cuts ∂f ∩ [−L, L] in four.
    """
    assuming(start in f.domain and f.gap(start) <= level, "f(X_k⋆) ≤ q")
    present = branches(f, level, stepsize)
    assuming(bool(present), "a branch is present")
    for branch in present:
        x, z = nearest_to_failing(branch, start, noises)
        yield at_most(branch.depth(x), z)


# Planted errors

RADIUS = "stepsize * f.lipschitz"
"""The ηL by which `branches` enlarges the sublevel set."""
NARROW = {RADIUS: f"0.99 * {RADIUS}"}

left_branch.mutant("narrow", "With the sublevel set enlarged by 0.99·ηL.", replace=NARROW)
right_branch.mutant("narrow", "With the sublevel set enlarged by 0.99·ηL.", replace=NARROW)
domination.mutant("no-margin", "With the sublevel set not enlarged.", replace={RADIUS: "0"})
domination.mutant(
    "wrong-sign",
    "With the sign of the noise in (16) reversed.",
    replace={"branch.follow(z, noise)": "branch.follow(z, -noise)"},
)


# Proofs


def mention_slope(
    side: int, f: PiecewiseLinear, level: Number, stepsize: Number, x: Number
) -> None:
    """Mention m(z(X)), so that z3 learns that beyond the edge the subgradient is at least that."""
    for branch in branches(f, level, stepsize):
        if branch.side == side:
            branch.descent.slope(branch.depth(x))


left_branch.proof(
    lambda facts, f, level, stepsize, lead, x, g: mention_slope(LEFT, f, level, stepsize, x)
)
right_branch.proof(
    lambda facts, f, level, stepsize, lead, x, g: mention_slope(RIGHT, f, level, stepsize, x)
)


def use_drifted(
    facts: Facts, branch: Branch, level: Number, x: Number, g: Number, z: Number
) -> None:
    """Use (36) or (37), whichever is about this branch, at X = x, G = g and Z = z."""
    lemma = right_branch if branch.side == RIGHT else left_branch
    facts.use(lemma, branch.f, level, branch.stepsize, z - branch.depth(x), x, g)


def prove_by_induction(facts: Facts, branch: Branch, level: Number, index: int) -> None:
    """Each step keeps X and Z in their domains, and z(X) ≤ Z. `index` counts the branches."""

    def invariant(k: Number, state: tuple[Number, Number]) -> Iterator[Comparison]:
        x, z = state
        yield equal(branch.f.domain.project(x), x)
        yield equal(branch.descent.domain.project(z), z)
        yield at_most(branch.depth(x), z)

    def because(k: Number, state: tuple[Number, Number], term: tuple[Number, Number]) -> None:
        (x, z), (subgradient, _) = state, term
        use_drifted(facts, branch, level, x, subgradient, z)

    facts.invariant(invariant, because, about=index)


@domination.proof
def _(
    facts: Facts,
    f: PiecewiseLinear,
    level: Number,
    stepsize: Number,
    noises: list[Number],
    start: Number,
) -> None:
    for index, branch in enumerate(branches(f, level, stepsize)):
        prove_by_induction(facts, branch, level, index)
