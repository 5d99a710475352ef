"""A stand-in for the constructions of Theorem 3, at every horizon and stepsize."""

import math

from lastiterate.model import Labels
from lastiterate.proofs.branch import Branch, formula
from lastiterate.proofs.confirmation import Meaning
from lastiterate.proofs.model_stand_in import field
from lastiterate.proofs.traced import whole_from


def any_labels(kind: type[Labels], name: str, real: Meaning) -> Labels:
    """A real object of this `kind`, whose horizon and stepsize are stand-ins. The class's own code
    computes everything else from them."""
    branch, labels = Branch.current(), object.__new__(kind)
    stepsize = branch.number(f"{name}.stepsize", field(real, "stepsize"))
    branch.know(formula(stepsize) > 0)
    horizon = whole_from(2)(f"{name}.horizon", field(real, "horizon"))
    labels._store(horizon=horizon, stepsize=stepsize, count=math.floor(1 / (16 * stepsize)))
    # This is computed now, since a value cached in one branch of a rule is wrong in the others.
    labels._store(spacing=labels.spacing)
    return labels
