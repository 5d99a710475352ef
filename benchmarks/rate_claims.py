"""The package's side of `rates.py`: each method as a user would state it, with the rate as `c`."""

from fractions import Fraction

from lastiterate import (
    Interval,
    assuming,
    at_most,
    claim,
    minimum,
    sqrt,
    squared_norm,
    tighten,
)
from lastiterate.arithmetic.functions import rigorous
from lastiterate.checking.gram.bracket import CertifiableThreshold
from lastiterate.checking.gram.stage import free_cases
from lastiterate_strategies import lipschitz_objectives, points_in, smooth_objectives

POINT = {"x": lambda f: points_in(f.domain)}
SMOOTH = {"f": smooth_objectives(strongly_convex=False), **POINT}
STRONG = {"f": smooth_objectives(strongly_convex=True), **POINT}
MU_OVER_L = Fraction(1, 10)


def estimate(rate):
    worst_case = _claim_of(rate)
    cases = free_cases(worst_case, "0")

    def solve():
        return CertifiableThreshold(worst_case, "c", cases, 0).estimate(Fraction(1))[0]

    solve()
    return solve


def bracket(rate):
    def certify():
        found = tighten(_claim_of(rate), "c")
        assert found.certified, found.notes
        return float(found.refuted_at), float(found.passed_at)

    certify()
    return certify


def _claim_of(rate):
    return globals()[rate.claim].variant(rate.claim, "", n=rate.steps)


def _root(x):
    """To 12 decimals, for steps whose roots are nested, and so have no exact form."""
    return Fraction(int(rigorous(sqrt(x) * 10**12).lower), 10**12)


def _convex(f):
    assuming(f.strong_convexity >= 0 and f.smoothness > 0)
    return f.smoothness


def _well_conditioned(f):
    assuming(f.strong_convexity >= MU_OVER_L * f.smoothness)
    return f.smoothness


def _thetas(n):
    thetas = [Fraction(1)]
    for k in range(n):
        thetas.append((1 + _root((8 if k == n - 1 else 4) * thetas[-1] ** 2 + 1)) / 2)
    return thetas


@claim(given=SMOOTH)
def gradient_descent(f, x, c=1, n=1):
    """Drori and Teboulle: c = 1/(4n + 2)."""
    L, start = _convex(f), x
    for _ in range(n):
        x = x - f.subgradient(x) / L
    return at_most(f.gap(x), c * L * f.squared_distance(start))


@claim(given={"f": lipschitz_objectives(Interval()), **POINT})
def subgradient_method(f, x, c=1, n=1):
    """For the best iterate, c = 1/√(n + 1)."""
    assuming(f.lipschitz <= 1 and f.squared_distance(x) <= 1)
    path = [x]
    for _ in range(n):
        path.append(path[-1] - f.subgradient(path[-1]) / sqrt(n + 1))
    return at_most(minimum(*map(f.gap, path)), c)


@claim(given=SMOOTH)
def non_convex(f, x, c=1, n=1):
    """Taylor; Abbaszadehpeivasti, de Klerk and Zamani: c = 4/3n."""
    assuming(f.smoothness > 0)
    L, path = f.smoothness, [x]
    for _ in range(n):
        path.append(path[-1] - f.subgradient(path[-1]) / L)
    return at_most(minimum(*map(f.squared_gradient, path)), c * L * (f.gap(x) - f.gap(path[-1])))


@claim(given=STRONG | {"y": POINT["x"]})
def contraction(f, x, y, c=1, n=1):
    """c = (1 − μ/L)²ⁿ."""
    L, apart = _well_conditioned(f), squared_norm(x - y)
    for _ in range(n):
        x, y = x - f.subgradient(x) / L, y - f.subgradient(y) / L
    return at_most(squared_norm(x - y), c * apart)


@claim(given=SMOOTH)
def nesterov(f, x, c=1, n=1):
    """Taylor, Hendrickx and Glineur: c = 2/(n² + 5n + 6)."""
    L, start, y = _convex(f), x, x
    for k in range(n):
        x, before = y - f.subgradient(y) / L, x
        y = x + Fraction(k, k + 3) * (x - before)
    return at_most(f.gap(x), c * L * f.squared_distance(start))


@claim(given=SMOOTH)
def optimised_gradient(f, x, c=1, n=1):
    """Kim and Fessler: c = 1/2θₙ²."""
    L, start, y, theta = _convex(f), x, x, _thetas(n)
    for k in range(n):
        x, before = y - f.subgradient(y) / L, x
        y = x + (theta[k] - 1) / theta[k + 1] * (x - before) + theta[k] / theta[k + 1] * (x - y)
    return at_most(f.gap(y), c * L * f.squared_distance(start))


@claim(given=SMOOTH)
def optimised_for_gradient(f, x, c=1, n=1):
    """Kim and Fessler: c = 2/θₙ²."""
    L, start, y, theta = _convex(f), x, x, _thetas(n)[::-1]
    for k in range(n):
        y, before = x - f.subgradient(x) / L, y
        ratio = (2 * theta[k + 1] - 1) / (2 * theta[k] - 1)
        x = y + (theta[k] - 1) / theta[k] * ratio * (y - before) + ratio * (y - x)
    return at_most(f.squared_gradient(x), c * L * f.gap(start))


@claim(given=SMOOTH)
def silver_steps(f, x, c=1, n=1):
    """The steps of Altschuler and Parrilo. c = 1/(4ρᵏ − 2), for n = 2ᵏ − 1 and ρ = 1 + √2."""
    L, start = _convex(f), x
    for k in range(1, n + 1):
        twos = (k & -k).bit_length() - 1
        x = x - (1 + (1 + sqrt(2)) ** (twos - 1)) * f.subgradient(x) / L
    return at_most(f.gap(x), c * L * f.squared_distance(start))


@claim(given=STRONG)
def triple_momentum(f, x, c=1, n=1):
    """Van Scoy, Freeman and Lynch: c = ρ²ⁿL/2μ, where ρ = 1 − √(μ/L)."""
    L, rho = _well_conditioned(f), 1 - sqrt(MU_OVER_L)
    beta, delta = rho**2 / (2 - rho), rho**2 / (1 - rho**2)
    start = before = y = x
    for _ in range(n):
        x, before = x + beta * (x - before) - (1 + rho) * f.subgradient(y) / L, x
        y = x + beta / (1 + rho) * (x - before)
    return at_most(f.gap(x + delta * (x - before)), c * L * f.squared_distance(start))


@claim(given=STRONG)
def information_theoretic(f, x, c=1, n=1):
    """Taylor and Drori: c = 1/(1 + Aₙμ/L)."""
    L, q, start, z, weight = _well_conditioned(f), MU_OVER_L, x, x, Fraction(0)
    for _ in range(n):
        old = weight
        weight = ((1 + q) * old + 2 * (1 + _root((1 + old) * (1 + q * old)))) / (1 - q) ** 2
        beta = old / (1 - q) / weight
        delta = ((1 - q) ** 2 * weight - (1 + q) * old) / (2 * (1 + q + q * old))
        y = (1 - beta) * z + beta * x
        x = y - f.subgradient(y) / L
        z = (1 - q * delta) * z + q * delta * y - delta * f.subgradient(y) / L
    return at_most(f.squared_distance(z), c * f.squared_distance(start))
