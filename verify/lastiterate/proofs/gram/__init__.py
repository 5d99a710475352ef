"""A claim about vectors and classes of functions, as a question about a Gram matrix.

With its steps and its horizon fixed, each point of a run is a known combination of a few vectors:
the inputs, the gradients and the projections. Every hypothesis is then linear in their inner
products and in the values of f. This is the performance estimation of Drori and Teboulle.

- `run.py` and `objective.py` are the stand-ins on which the claim's own function is run. Unlike
  those of `proofs/vectors/`, they ask no solver anything.
- `constants.py` gives values to L, μ and the like, and says whether generality is lost by that.
- `linear.py` reads each number of the run as a linear form.
- `programme.py` adds the inequalities that define the class of functions.

`proofs/gram/duality.py` has the rule that bounds such a programme.
"""
