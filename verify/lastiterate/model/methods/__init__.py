"""How an optimiser turns a stochastic gradient into the next iterate."""
