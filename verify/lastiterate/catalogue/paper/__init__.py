"""Beretta, Cesari, Colomboni and Paudice, "New Bounds for the Last Iterate of the Stochastic
subGradient Method" (arXiv:2606.24879)."""

MODULES = (
    "proposition_5",
    "eq_30",
    "eq_31",
    "claim_8",
)

ITERATES = "X_1 is the start, and X_n comes after n − 1 updates."


def paper(place: str) -> str:
    return (
        "Beretta, Cesari, Colomboni, Paudice, New Bounds for the Last Iterate of the "
        f"Stochastic subGradient Method, {place}"
    )
