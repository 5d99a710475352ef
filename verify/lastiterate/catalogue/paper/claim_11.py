"""Claim 11, (36) and (37): on every path, each one-sided chain dominates the iterate."""

from collections.abc import Iterator

from hypothesis import strategies as st

from lastiterate import Comparison, Number, PiecewiseLinear, assuming, at_most, claim
from lastiterate.catalogue.paper import paper
from lastiterate.catalogue.paper.branches import SETTING, Branch, branches, landmarks
from lastiterate.catalogue.paper.setting import PARTS, successors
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
    chains: dict[Branch, Number] = dict.fromkeys(branches(f, level, stepsize, margin), 0)
    assuming(bool(chains), "a branch is present")
    states = {start}
    for steps, noise in enumerate(noises, 1):
        states = successors(f, states, stepsize, [noise])
        chains = {branch: branch.follow(z, sign * noise) for branch, z in chains.items()}
        for branch, z in chains.items():
            yield at_most(max(map(branch.depth, states)), z, f"after {steps} steps")


left_branch.mutant("narrow", "With the sublevel set enlarged by 0.99·ηL.", margin="0.99")
right_branch.mutant("narrow", "With the sublevel set enlarged by 0.99·ηL.", margin="0.99")
domination.mutant("no-margin", "With the sublevel set not enlarged.", margin=0)
domination.mutant("wrong-sign", "With the sign of the noise in (16) reversed.", sign=-1)
