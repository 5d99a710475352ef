"""Beretta, Cesari, Colomboni and Paudice, "New Bounds for the Last Iterate of the Stochastic
subGradient Method" (arXiv:2606.24879).

Each file gives its statements first, then their planted errors, and last the hints that z3 needs to
prove them. A statement's code may move a term to the other side, so that both sides are
non-negative and their ratio measures the slack. docs/architecture.md lists the name that each of
the paper's symbols has in the code.
"""

MODULES = (
    "proposition_5",
    "eq_30",
    "eq_31",
    "claim_8",
    "claim_7",
    "proposition_6",
    "corollary_9",
    "lemma_19",
    "claim_11",
    "lemma_10",
    "claim_12",
    "eq_18",
    "theorem_2",
    "theorem_2_kernel_oracles",
    "theorem_2_higher_dimensions",
    "eq_3",
    "eq_22",
    "lemma_13",
    "lemma_14",
    "lemma_15",
    "lemma_16",
    "lemma_17",
    "theorem_3",
    "eq_5",
)

ITERATES = "X_1 is the start, and X_n comes after n − 1 updates."


def paper(place: str) -> str:
    """The citation of a place in the paper, such as "Lemma 10"."""
    return (
        "Beretta, Cesari, Colomboni, Paudice, New Bounds for the Last Iterate of the "
        f"Stochastic subGradient Method, {place}"
    )
