"""Results that are stronger than the paper's, and are not in it."""

MODULES = ()
