"""Claim 11, (36) and (37): on every path, each one-sided chain dominates the iterate."""

from collections.abc import Iterator

from hypothesis import strategies as st

from lastiterate import Comparison, Facts, Number, PiecewiseLinear, assuming, at_most, claim, equal
from lastiterate.catalogue.paper import paper
from lastiterate.catalogue.paper.branches import SETTING, Branch, branches, landmarks
from lastiterate.catalogue.paper.setting import PARTS
from lastiterate.engines.forward.paths import worst_state
from lastiterate_strategies import rationals

POINTS = {"x": landmarks, "g": lambda f, x: f.subgradient_grid(x, PARTS)}


def drifted(
    side: int,
    f: PiecewiseLinear,
    level: Number,
    stepsize: Number,
    x: Number,
    g: Number,
    lead: Number,
    margin: Number,
) -> Comparison:
    """How far X − ηG lies past the edge, against T(Z), for Z = z(X) + `lead`."""
    present = [b for b in branches(f, level, stepsize, margin) if b.side == side]
    assuming(bool(present), "the branch is present")
    assuming(x in f.domain and g in f.subdifferential(x), "G ∈ ∂f(X) ∩ [−L, L]")
    assuming(lead >= 0, "z(X) ≤ Z")
    (branch,) = present
    ahead = branch.descent.domain.project(branch.depth(x) + lead)
    return at_most(branch.depth(x - stepsize * g), branch.descent.envelope(ahead))


LEADS = SETTING | {"lead": st.just(0) | rationals(0, 2)}
USES = ["lemma-19", "proposition-5.1", "proposition-5.2"]


@claim("eq-36", source=paper("equation (36)"), given=LEADS, at=POINTS, uses=USES, draws=200)
def left_branch(
    f: PiecewiseLinear,
    level: Number,
    stepsize: Number,
    lead: Number,
    x: Number,
    g: Number,
    *,
    margin: Number = 1,
) -> Comparison:
    """X − ηG ≥ α − T(Z), wherever Z ≥ z(X) = (α − X)₊."""
    return drifted(-1, f, level, stepsize, x, g, lead, margin)


@claim("eq-37", source=paper("equation (37)"), given=LEADS, at=POINTS, uses=USES, draws=200)
def right_branch(
    f: PiecewiseLinear,
    level: Number,
    stepsize: Number,
    lead: Number,
    x: Number,
    g: Number,
    *,
    margin: Number = 1,
) -> Comparison:
    """X − ηG ≤ β + T(Z), wherever Z ≥ z(X) = (X − β)₊."""
    return drifted(1, f, level, stepsize, x, g, lead, margin)


def by_the_slope(f: PiecewiseLinear, level: Number, stepsize: Number, x: Number, side: int) -> None:
    """Beyond the edge, the subgradient is at least m, so z3 is shown m at z(X)."""
    for branch in branches(f, level, stepsize):
        if branch.side == side:
            branch.descent.slope(branch.depth(x))


left_branch.proof(
    lambda facts, f, level, stepsize, lead, x, g: by_the_slope(f, level, stepsize, x, -1)
)
right_branch.proof(
    lambda facts, f, level, stepsize, lead, x, g: by_the_slope(f, level, stepsize, x, 1)
)


def use_drifted(
    facts: Facts, branch: Branch, level: Number, x: Number, g: Number, z: Number
) -> None:
    """(36) or (37), for a chain that is at z."""
    lemma = right_branch if branch.side > 0 else left_branch
    facts.use(lemma, branch.f, level, branch.stepsize, z - branch.depth(x), x, g)


def dominated(branch: Branch, start: Number, noises: list[Number], sign: Number) -> Comparison:
    """z(X_k) ≤ Z_k, where that comes nearest to failing."""
    x, z = worst_state(
        branch.f,
        start,
        branch.stepsize,
        noises,
        follow=lambda z, noise: branch.follow(z, sign * noise),
        badness=lambda x, z: (branch.depth(x) - z, z),
        parts=PARTS,
    )
    return at_most(branch.depth(x), z)


def stays_dominated(facts: Facts, branch: Branch, level: Number, index: int) -> None:
    def invariant(k: Number, state: tuple[Number, Number]) -> Iterator[Comparison]:
        x, z = state
        yield equal(branch.f.domain.project(x), x)
        yield equal(branch.descent.domain.project(z), z)
        yield at_most(branch.depth(x), z)

    def because(k: Number, state: tuple[Number, Number], term: tuple[Number, Number]) -> None:
        use_drifted(facts, branch, level, state[0], term[0], state[1])

    facts.invariant(invariant, because, about=index)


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
    f: PiecewiseLinear,
    level: Number,
    stepsize: Number,
    noises: list[Number],
    start: Number,
    *,
    margin: Number = 1,
    sign: Number = 1,
) -> Iterator[Comparison]:
    """z(X_k) ≤ Z_k for each present branch and every k ≥ k⋆.

    Along each outcome of the noise, every sequence of subgradients is followed, from the grid that
    cuts ∂f ∩ [−L, L] in four.
    """
    assuming(start in f.domain and f.gap(start) <= level, "f(X_k⋆) ≤ q")
    present = branches(f, level, stepsize, margin)
    assuming(bool(present), "a branch is present")
    for branch in present:
        yield dominated(branch, start, noises, sign)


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
        stays_dominated(facts, branch, level, index)


left_branch.mutant("narrow", "With the sublevel set enlarged by 0.99·ηL.", margin="0.99")
right_branch.mutant("narrow", "With the sublevel set enlarged by 0.99·ηL.", margin="0.99")
domination.mutant("no-margin", "With the sublevel set not enlarged.", margin=0)
domination.mutant("wrong-sign", "With the sign of the noise in (16) reversed.", sign=-1)
