"""What the user's optimiser is handed, and the iterates that it gives back."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import islice
from types import SimpleNamespace
from typing import Any, TypeAlias

from lastiterate.arithmetic import Number, Rational
from lastiterate.errors import UserCodeError
from lastiterate.model import PiecewiseLinear, Point, Problem, Vector
from lastiterate.model.space.box import sides_of
from lastiterate.model.space.vector import coordinates_of, shaped_like

Floats: TypeAlias = tuple[float, ...]
"""The coordinates of a point. A plain number has one coordinate."""

_LONGEST_ALWAYS_RERUN = 16


def floats_of(x: Point) -> Floats:
    return tuple(map(float, coordinates_of(x)))


class Setting:
    """The objective, stepsizes and noises of one case, in floats.

    The tables of stepsizes and noises start at k = 0 and repeat. So code that miscounts k takes a
    wrong step, which can be diagnosed, and does not raise an `IndexError`.
    """

    def __init__(
        self, problem: Problem, stepsizes: Sequence[Number], noises: Sequence[Point]
    ) -> None:
        f = problem.objective
        self.problem, self.start = problem, floats_of(problem.start)
        sides = sides_of(f.domain)  # type: ignore[arg-type]
        self.lower = tuple(float(side.lower) for side in sides)
        self.upper = tuple(float(side.upper) for side in sides)
        self.kinks = tuple(map(float, f.kinks if isinstance(f, PiecewiseLinear) else ()))
        self.slopes = tuple(map(float, f.slopes if isinstance(f, PiecewiseLinear) else ()))
        self._stepsizes, self._noises = tuple(map(float, stepsizes)), tuple(map(floats_of, noises))
        self._gradients: dict[Floats, Floats] = {}

    def stepsize(self, k: int) -> float:
        return self._stepsizes[k % len(self._stepsizes)]

    def noise(self, k: int) -> Floats:
        return self._noises[k % len(self._noises)]

    def subgradient(self, x: Floats) -> Floats:
        if self.slopes:
            left, right = bisect_left(self.kinks, x[0]), bisect_right(self.kinks, x[0])
            return (min(max(0.0, self.slopes[left]), self.slopes[right]),)
        if not all(map(math.isfinite, x)):
            return (math.nan,) * len(x)
        if x not in self._gradients:
            self._gradients[x] = self.subgradient_near(tuple(map(Rational, x)))
        return self._gradients[x]

    def subgradient_near(self, x: Sequence[Fraction]) -> Floats:
        """The subgradient at an exact point, which need not be a float."""
        return floats_of(self.problem.objective.subgradient(shaped_like(self.problem.start, x)))


class Run:
    """The problem that the user's optimiser must solve.

    Minimise a convex function over [`lower`, `upper`] from X_1 = `start`. Make one update for each
    k from 1 to `horizon` − 1, with the step `stepsize(k)` and the stochastic gradient
    `subgradient(X_k) + noise(k)`.

    Points are floats, or NumPy arrays of floats. A piecewise-linear function of one number also has
    `kinks` and `slopes`. `method` has the options of the method, as attributes.
    """

    def __init__(self, setting: Setting, horizon: int) -> None:
        self._setting, self.horizon = setting, horizon
        self.kinks, self.slopes = setting.kinks, setting.slopes
        self.start, self.lower, self.upper = map(
            self._point, (setting.start, setting.lower, setting.upper)
        )
        options = setting.problem.method.arguments() if setting.problem.method else {}
        self.method = SimpleNamespace(
            **{name: float(v) if isinstance(v, Fraction) else v for name, v in options.items()}
        )
        self.asked: list[Floats] = []
        """Where `subgradient` has been called."""

    def stepsize(self, k: int) -> float:
        return self._setting.stepsize(k)

    def noise(self, k: int) -> Any:
        return self._point(self._setting.noise(k))

    def subgradient(self, x: Any) -> Any:
        """A valid subgradient at x. Code that chooses its own may use any other valid one."""
        import numpy as np

        at = (x,) if type(x) is float else tuple(np.asarray(x, dtype=float).ravel().tolist())
        if len(at) != len(self._setting.start):
            raise ValueError(f"subgradient: {x!r} is not a point like the start {self.start!r}")
        self.asked.append(at)
        return self._point(self._setting.subgradient(at))

    def _point(self, coordinates: Floats) -> Any:
        if not isinstance(self._setting.problem.start, Vector):
            return coordinates[0]
        import numpy as np

        return np.array(coordinates)

    def __repr__(self) -> str:
        problem = self._setting.problem
        return f"Run({problem.objective!r}, start={self.start!r}, horizon={self.horizon})"


Code: TypeAlias = Callable[[Run], Any]


class Path:
    """The iterates X_1, ..., X_n of the user's code in one setting.

    If the code returns only X_n, each earlier iterate is recovered as the end of a shorter run.
    That costs n²/2 steps. So a long run uses the points at which the code asked for subgradients
    instead, provided that a few shorter runs agree with them.
    """

    def __init__(self, code: Code, setting: Setting) -> None:
        self._code, self._setting = code, setting
        self._horizon = horizon = setting.problem.horizon
        self._given, asked = self._run(horizon)
        self.asked = frozenset(asked)
        self.is_last_alone = len(self._given) == 1
        self.asks_once_a_step = len(asked) == horizon - 1
        self.needs_shorter_runs = self.is_last_alone
        if self.is_last_alone and self.asks_once_a_step and horizon > _LONGEST_ALWAYS_RERUN:
            tried = (1, 2, 3, horizon // 2, horizon - 1)
            if all(self._run(n)[0] == [asked[n - 1]] for n in tried):
                self._given, self.needs_shorter_runs = asked + self._given, False

    def __len__(self) -> int:
        return self._horizon if self.needs_shorter_runs else len(self._given)

    def __iter__(self) -> Iterator[Floats]:
        for n in range(1, self._horizon if self.needs_shorter_runs else 0):
            yield from self._run(n)[0]
        yield from self._given

    def _run(self, horizon: int) -> tuple[list[Floats], list[Floats]]:
        """The iterates that the code returns, and the points at which it asked for a
        subgradient."""
        import numpy as np

        run = Run(self._setting, horizon)
        try:
            with np.errstate(over="ignore", invalid="ignore"):
                returned = self._code(run)
                if isinstance(returned, Iterator):
                    # Copied one by one, as an optimiser may go on to change an array in place.
                    returned = [np.array(x) for x in islice(returned, horizon + 2)]
        except (Exception, SystemExit) as error:
            raise UserCodeError.wrapping(error, self._code, repr(run)) from error
        try:
            if returned is None:
                raise TypeError
            rows = np.asarray(returned, dtype=float).reshape(-1, len(self._setting.start))
        except (TypeError, ValueError) as error:
            raise UserCodeError(f"sgd: it returned {returned!r:.200}, not iterates") from error
        return list(map(tuple, rows.tolist())), run.asked
