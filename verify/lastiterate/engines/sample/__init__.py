"""Monte Carlo with a finite-sample confidence bound. docs/sampling.md has the reasoning."""

from lastiterate.engines.sample.engine import sample, sample_question

__all__ = ["sample", "sample_question"]
