"""Probability laws of the noise: finite, continuous and mixed."""
