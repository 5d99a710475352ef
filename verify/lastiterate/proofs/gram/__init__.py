"""A claim about vectors and classes of functions, as a question about a Gram matrix.

Once the steps and the horizon are fixed, each point of a run is a known combination of a few
vectors: the inputs, the gradients and the projections. Every hypothesis is then linear in their
inner products and in the values of f. This is the performance estimation of Drori and Teboulle.

- `run.py` and `objective.py` are the stand-ins on which the claim's own function is run. Those of
  `proofs/vectors/` keep the constants symbolic and ask z3 at each fork. These ask no solver, so
  they can follow runs with dozens of points.
- `constants.py` gives values to L, μ and the like, and says whether that loses generality.
- `linear.py` reads each number of the run as a linear form.
- `programme.py` adds the inequalities that define the class of functions.
- `duality.py` checks a certificate that bounds the programme.
"""
