"""Section 4 of the paper as ordinary Hypothesis tests: a step function m, and one point a draw."""

import importlib
from contextlib import suppress
from fractions import Fraction
from itertools import accumulate
from typing import Any, NamedTuple

import mpmath
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

EXAMPLES = 2000
"""Twenty times Hypothesis's default. A planted error that survives these is given up on."""
SOLVED_EXAMPLES = 20
"""For the CrossHair backend, which may take seconds for each."""


class Chain(NamedTuple):
    """m rises by `rises[i]` just after `jumps[i]`. The noise is centred, on −`down` and `up`."""

    jumps: list[Any]
    rises: list[Any]
    stepsize: Any
    down: Any
    up: Any

    def m(self, z):
        return sum(rise for jump, rise in zip(self.jumps, self.rises, strict=True) if jump < z)

    def area(self, z):
        pairs = zip(self.jumps, self.rises, strict=True)
        return sum(rise * (z - jump) for jump, rise in pairs if jump < z)

    def descend(self, z):
        return max(0, z - self.stepsize * self.m(z))

    def envelope(self, z):
        return max(self.descend(s) for s in (*self.jumps, z) if s <= z)

    def drop(self, z):
        return z - self.envelope(z)

    def potential(self, z, linear=2):
        return z**2 / (2 * self.stepsize) + linear * sum(self.rises) * z

    def noise_pays(self, s, allowance, cross):
        """E[B(Π(s − ηR))] ≤ allowance + η(σ²/2 + cross·Lσ), squared so as to stay rational."""
        down, up, eta = self.down, self.up, self.stepsize
        after = up * self.potential(s + eta * down) + down * self.potential(max(0, s - eta * up))
        excess = after / (down + up) - allowance - eta * down * up / 2
        return excess <= 0 or excess**2 <= (cross * eta * sum(self.rises)) ** 2 * down * up


def area_bound(c: Chain, z, reach=1, toward_envelope=0, slack=0):
    width = z + reach * c.stepsize * c.m(z) - toward_envelope * c.drop(z)
    return c.stepsize * c.area(z) <= c.drop(z) * width + slack


def descent_pays(c: Chain, z, linear):
    return c.area(z) <= c.potential(z, linear) - c.potential(c.envelope(z), linear)


NEARLY, HALF = Fraction(99, 100), Fraction(1, 2)
PLANTED = {
    "proposition-5.1/no-supremum": lambda c, z, h: c.descend(z) <= c.descend(z + h),
    "proposition-5.2/pulled": lambda c, z: c.drop(z) >= c.stepsize * c.m(z) / 100,
    "proposition-5.3/contraction": lambda c, z, h: c.envelope(z + h) - c.envelope(z) <= NEARLY * h,
    "proposition-5.4/no-reach": lambda c, z: area_bound(c, z, 0),
    "proposition-5.4/short-reach": lambda c, z: area_bound(c, z, NEARLY),
    "proposition-5.4/midpoint": lambda c, z: area_bound(c, z, 0, HALF),
    "eq-30/quadratic": lambda c, z: descent_pays(c, z, 0),
    "eq-30/below-one": lambda c, z: descent_pays(c, z, NEARLY),
    "eq-31/half-cross": lambda c, z: c.noise_pays(z, c.potential(z), HALF),
    "claim-8/no-cross": lambda c, z: c.noise_pays(c.envelope(z), c.potential(z) - c.area(z), 0),
}


def chains(numbers, has_noise: bool):
    def build(pieces, *others):
        gaps, rises = zip(*pieces, strict=True)
        return Chain(list(accumulate(gaps)), list(rises), *others)

    positives = numbers.filter(bool)
    kicks = [positives if has_noise else st.just(1)] * 2
    pieces = st.lists(st.tuples(numbers, numbers), min_size=1, max_size=4)
    return st.builds(build, pieces, positives, *kicks)


def _run(test, strategy, examples: int, backend: str = "hypothesis") -> None:
    options = settings(
        backend=backend,
        phases=[Phase.generate, Phase.shrink],
        max_examples=examples,
        database=None,
        deadline=None,
        suppress_health_check=HealthCheck,
    )
    seed(0)(options(given(strategy)(test)))()


def cases(examples: int):
    """Inequality (7) on floats, in mpmath at 50 digits. Returns how many cases were distinct."""
    numbers = st.floats(0, 100).map(mpmath.mpf)

    @mpmath.workdps(50)
    def run():
        seen = set()

        def test(case):
            chain, z = case
            seen.add((*chain.jumps, *chain.rises, chain.stepsize, z))
            assert area_bound(chain, z, slack=mpmath.mpf("1e-40"))

        _run(test, st.tuples(chains(numbers, has_noise=False), numbers), examples)
        return len(seen)

    return run


def refute(planted: str, backend: str = "hypothesis"):
    """Whether the error is found. As in the package, the time includes shrinking."""
    holds, numbers = PLANTED[planted], st.fractions(0, 100)
    points = [numbers] * (holds.__code__.co_argcount - 1)
    strategy = st.tuples(chains(numbers, planted.startswith(("eq-31", "claim-8"))), *points)

    if backend == "crosshair":
        importlib.import_module("hypothesis_crosshair_provider.crosshair_provider")

    def test(case):
        assert holds(*case)

    def run():
        with suppress(AssertionError):
            _run(test, strategy, SOLVED_EXAMPLES if backend == "crosshair" else EXAMPLES, backend)
            return False
        return True

    return run
