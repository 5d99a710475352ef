"""Laws of the noise, and oracles, which choose a law at each step."""
