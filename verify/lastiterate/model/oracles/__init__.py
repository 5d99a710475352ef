"""Particular oracles, each made for an objective or for a whole run."""
