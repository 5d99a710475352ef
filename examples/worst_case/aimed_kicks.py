"""An oracle that meets Assumptions 3 and 4, and breaks bound (2) on the run in breach.toml."""

from lastiterate import AimedKicks

kicks = AimedKicks(horizon=9252, sigma=5)
