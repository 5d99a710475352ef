"""Chung's lemma, which turns the recursion of SGD with steps c/t into the rate 1/t."""

from collections.abc import Iterator

from hypothesis import strategies as st

from lastiterate import Comparison, Facts, Number, assuming, at_most, claim, maximum, recursion
from lastiterate_strategies import rationals, sequences

State = tuple[Number, Number]


@claim(
    "published.chung",
    source="after Chung, On a Stochastic Approximation Method (1954); derived for every finite t",
    indexing="The recursion starts from u = `first` at t₀ = c + `delay`. Each u_{t+1} lies below "
    "its bound by the next of `slacks`.",
    given={
        **dict.fromkeys(("d", "delay", "first"), rationals(0)),
        "c": rationals(1),
        "slacks": sequences(st.just(0) | rationals(0)),
    },
    draws=100,
)
def chung(c: Number, d: Number, delay: Number, first: Number, slacks: list[Number]) -> Comparison:
    """If u_{t+1} ≤ (1 − c/t)u_t + d/t² for t ≥ t₀ ≥ c > 1, then tu_t ≤ max(d/(c − 1), t₀u_{t₀})."""
    assuming(c > 1, "c > 1")

    def step(state: State, slack: Number) -> State:
        t, u = state
        return t + 1, (1 - c / t) * u + d / t**2 - slack

    t, u = recursion(step, (c + delay, first), slacks)
    return at_most(u, maximum(d / (c - 1), (c + delay) * first) / t)


# Planted errors

chung.mutant("no-loss", "With d/c for d/(c − 1).", replace={"c - 1": "c"})


# Proofs


@chung.proof
def _(facts: Facts, c: Number, d: Number, delay: Number, first: Number, _: list[Number]) -> None:
    def invariant(k: Number, state: State) -> Iterator[Comparison]:
        t, u = state
        yield at_most(c, t)
        yield at_most(t * u, maximum(d / (c - 1), (c + delay) * first))

    facts.invariant(invariant)
