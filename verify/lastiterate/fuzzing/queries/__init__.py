"""Choosing the queries at which the assumptions are checked. `stages` gives the order."""
