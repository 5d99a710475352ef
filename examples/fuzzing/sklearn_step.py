"""scikit-learn's SGDRegressor against the exact recursion. It needs scikit-learn.

Its "invscaling" schedule counts from 1, as the paper does, and it never projects.
"""

from fractions import Fraction

import numpy as np
from sklearn.linear_model import SGDRegressor

from lastiterate import Interval, check_step
from lastiterate_strategies import objectives


def regressor(run):
    model = SGDRegressor(
        penalty=None, fit_intercept=False, learning_rate="invscaling", eta0=0.5, power_t=1
    )
    model.coef_, model.intercept_ = np.array([run.start]), np.zeros(1)
    yield run.start
    for k in range(1, run.horizon):
        x = model.coef_[0]
        # With one feature of 1, the squared loss has the gradient x − target.
        model.partial_fit([[1.0]], [x - (run.subgradient(x) + run.noise(k))])
        yield model.coef_[0]


def schedule(k):
    return Fraction(1, 2 * k)


if __name__ == "__main__":
    on_the_line = objectives(domain=Interval())
    assert check_step(regressor, objective=on_the_line, stepsize=schedule)
    late = check_step(regressor, objective=on_the_line, stepsize=lambda k: schedule(k + 1))
    print(late["step"].notes[0])
    print(check_step(regressor, stepsize=schedule)["step"].notes[0])
