"""Drawing from Hypothesis strategies with choices that the search supplies."""
