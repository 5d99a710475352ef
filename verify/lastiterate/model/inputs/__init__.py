"""What a strategy stands for, as the search and the prover need to know it."""
