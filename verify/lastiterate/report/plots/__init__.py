"""Plots. They are drawn in floats and decide no verdict. Each says what its numbers rest on."""
