"""The sampler: Monte Carlo with a confidence interval that is valid at every sample size.

`engine` chooses how to simulate a run, and there are three ways. docs/sampling.md has the
reasoning.

- A compiled kernel for plain SGD in one dimension: `tables`, `lanes`, `kernels` and `recheck`.
- The traced step, run on arrays: `traced_step`, `substeps`, `noise_substep`, `translation`, `ties`,
  `program` and `arrays`.
- ExactSimulation of the step itself, on exact states: `calls`.

`confidence` turns the draws into an interval, with the help of what `limits` and `ceilings` know
beforehand. The other modules make random numbers.
"""

from lastiterate.engines.sample.engine import sample, sample_question

__all__ = ["sample", "sample_question"]
