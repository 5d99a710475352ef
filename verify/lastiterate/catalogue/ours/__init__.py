"""Results that are stronger than the paper's, and are not in it."""

MODULES = ("sharper_drift", "sharper_bound", "sharper_kick")

OURS = "lastiterate: not in the paper"
