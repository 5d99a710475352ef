"""Your own SGD against the exact recursion: a right one, and one that forgets to project."""

import numpy as np

from lastiterate import check_step


def sgd(run, project=True):
    x = run.start
    for k in range(1, run.horizon):
        x -= run.stepsize(k) * (run.subgradient(x) + run.noise(k))
        x = np.clip(x, run.lower, run.upper) if project else x
    return x


if __name__ == "__main__":
    assert check_step(sgd)
    print(check_step(lambda run: sgd(run, project=False))["step"].notes[0])
