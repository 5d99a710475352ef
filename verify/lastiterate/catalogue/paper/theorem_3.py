"""Theorem 3: with only one of Assumptions 5 and 6, the logarithm cannot be removed."""

from hypothesis import strategies as st

from lastiterate import (
    Comparison,
    LabelledStates,
    LabelledTimes,
    at_least,
    claim,
    expectation,
    log,
)
from lastiterate.catalogue.paper import ITERATES, paper
from lastiterate.catalogue.paper.eq_22 import assume_21, constructions

HORIZONS = {"1/4": 5000, "1/2": 16384, "1": 65536, "9/8": 84000, "5/4": 102400}
"""For several c, a horizon at or just past the least that meets (21)."""


def state_dependent_oracles(delay: int) -> list[LabelledStates]:
    """One oracle for each c, `delay` steps past its horizon. These cover both cases of λ."""
    return [LabelledStates(n + delay, f"{c}/sqrt(n)") for c, n in HORIZONS.items()]


@claim(
    "theorem-3.1",
    source=paper("Theorem 3.1, equation (5)"),
    indexing=ITERATES,
    given={"delay": st.integers(0, 20_000)},
    at=state_dependent_oracles,
    uses=["lemma-13", "lemma-14", "lemma-15", "lemma-16"],
    draws=1,
)
def state_dependent(oracle: LabelledStates, *, engine: str = "enclosure") -> Comparison:
    """For f(x) = x₊ on [−2, 1] and the state-dependent oracle of Section 6.1:
    E[f(X_n) − f⋆] ≥ η·log(1/η)/512."""
    stepsize = oracle.stepsize
    assume_21(oracle.horizon, stepsize)
    error = expectation(oracle.problem, engine=engine)
    return at_least(error, stepsize * log(1 / stepsize) / 512)


state_dependent_sampled = state_dependent.variant(
    "theorem-3.1.sampled",
    "Theorem 3.1 by simulating the process: the lower confidence bound exceeds η·log(1/η)/512.",
    engine="sample",
)


@claim(
    "theorem-3.2",
    source=paper("Theorem 3.2, equation (6)"),
    indexing=ITERATES,
    given=constructions(LabelledTimes),
    uses=["lemma-13", "lemma-14", "lemma-17", "lemma-18"],
    draws=30,
)
def time_dependent(oracle: LabelledTimes, *, engine: str = "enclosure") -> Comparison:
    """For f(x) = x₊ on [−2, 1] and the time-dependent oracle of Section 6.2:
    E[f(X_n) − f⋆] ≥ η·log(1/η)/128."""
    stepsize = oracle.stepsize
    assume_21(oracle.horizon, stepsize)
    error = expectation(oracle.problem, engine=engine)
    return at_least(error, stepsize * log(1 / stepsize) / 128)


time_dependent_sampled = time_dependent.variant(
    "theorem-3.2.sampled",
    "Theorem 3.2 by simulating the process: the lower confidence bound exceeds η·log(1/η)/128.",
    engine="sample",
)

# Planted errors

state_dependent.mutant("sixty-four", "With 64 for 512.", replace={"512": "64"})
time_dependent.mutant("sixteen", "With 16 for 128.", replace={"128": "16"})
time_dependent_sampled.mutant("sixteen", "With 16 for 128.", replace={"128": "16"})
