"""Monte Carlo with a finite-sample confidence bound."""
