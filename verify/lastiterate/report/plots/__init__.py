"""Plots. They are drawn in floats, and decide nothing; each says what its numbers rest on."""
