"""Plots of the paper's results, each on one instance that is quick to compute."""

import math
from collections.abc import Collection
from itertools import pairwise

from lastiterate.arithmetic import Attempt, Estimate, Rational
from lastiterate.arithmetic.attempt import RISK_PER_SAMPLE
from lastiterate.engines import expectation
from lastiterate.engines.backward.worst_case import worst_case
from lastiterate.model import (
    Excursion,
    LabelledStates,
    LabelledTimes,
    Law,
    NoiseLimits,
    Normal,
    PiecewiseLinear,
    Problem,
    Slope,
)
from lastiterate.model.bound import last_iterate_bound
from lastiterate.model.oracles.counterexamples import RAMP
from lastiterate.progress import task
from lastiterate.report.plots.canvas import (
    AMBER,
    BLUE,
    GREEN,
    INK,
    RED,
    Plot,
    band,
    canvas,
    image,
    in_steps,
)
from lastiterate.selection import find

_PATHS = 2**16
_COIN = Law.uniform([-1, 1])
_VEE = PiecewiseLinear(kinks=[0], slopes=[-1, 1], domain=RAMP.domain)
_CHAIN = Excursion(
    Slope.steps(jumps=[1, "5/2"], levels=["1/4", "3/4", 1], length=4), 1, _COIN, sigma=1
)
_CHAIN_TEXT = "η = 1, I = [0, 4], and m steps from 1/4 to 3/4 after z = 1, and to 1 after z = 5/2"
_GRID = sorted({*_CHAIN.corners(), *(Rational(i, 64) for i in range(257))})


def paper_plots(ids: Collection[str], seed: int) -> list[Plot]:
    """The plots that illustrate any of these claims of the catalogue."""
    chosen = [draw for about, draw in _PLOTS.items() if not set(about).isdisjoint(ids)]
    plots = []
    with task("drawing", len(chosen)) as report:
        for draw in chosen:
            with Attempt(seed):
                plots.append(draw())
            report(len(plots))
    return plots


def error_against_horizon() -> Plot:
    horizons = [4**power for power in range(1, 7)]
    lopsided = Law({-2: "1/6", 0: "1/2", 1: "1/3"})
    runs = [Problem(_VEE, lopsided, "1/2", "1/sqrt(n)", n) for n in horizons]
    enclosed = [expectation(run, engine="enclosure") for run in runs]
    sampled = [expectation(run.replace(noise=Normal()), paths=_PATHS) for run in runs]
    bounds = [float(last_iterate_bound(run, lopsided.second_moment)) for run in runs]
    with canvas() as (figure, [axes]):
        axes.plot(horizons, bounds, "--", color=INK, label="bound (2)")
        band(axes, horizons, enclosed, color=BLUE, label="three-point noise, enclosed")
        band(axes, horizons, sampled, color=AMBER, label="normal noise, sampled")
        axes.set(xscale="log", yscale="log", xlabel="horizon $n$")
        axes.set_ylabel(r"$\mathrm{E}[f(X_n) - f^\star]$")
        return Plot(
            "error-against-horizon",
            "The error beside bound (2)",
            "f = |x| on [−2, 1], x₁ = 1/2, η = 1/√n, and i.i.d. noise with σ = 1. For W = −2, 0, 1 "
            "with chances 1/6, 1/2, 1/3, the band is a proven enclosure, thinner than the line. "
            f"For normal noise it is a confidence interval from {_PATHS:,} paths, which misses "
            f"with probability at most {float(RISK_PER_SAMPLE):g} at each n.",
            image(figure),
        )


def growth_with_the_logarithm() -> Plot:
    steps = [Rational(1, 2**power) for power in range(4, 11)]
    logs = [math.log(1 / step) for step in steps]
    runs = [Problem(_VEE, _COIN, 0, step, int(1 / (4 * step) ** 2)) for step in steps]

    def scaled(problem: Problem) -> Estimate:
        return in_steps(expectation(problem, engine="enclosure"), problem)

    def worst(run: Problem) -> Estimate:
        # From x₁ = 0 a silent oracle stays at 0, so the last steps are a run of their own.
        length = math.floor(1 / run.fixed_stepsize)
        last = run.replace(objective=RAMP, horizon=length)
        return in_steps(worst_case(last, NoiseLimits(1, bound=2 * length)).estimate, last)

    def built(kind: type[LabelledStates | LabelledTimes]) -> list[Estimate]:
        return [scaled(kind(run.horizon, run.fixed_stepsize).problem) for run in runs]

    ramps = [scaled(run.replace(objective=RAMP)) for run in runs]
    with canvas(rows=2) as (figure, [high, low]):
        band(high, logs, list(map(worst, runs)), RED, marker="D", label="worst oracle")
        band(high, logs, list(map(scaled, runs)), BLUE, label="i.i.d., $f = |x|$")
        band(low, logs, ramps, BLUE, ls=":", mfc="white", label="i.i.d., $f = x_+$")
        band(low, logs, built(LabelledStates), AMBER, marker="s", label="Theorem 3.1")
        band(low, logs, built(LabelledTimes), GREEN, marker="^", label="Theorem 3.2")
        low.plot(logs, [log / 512 for log in logs], "--", color=INK, label=r"$\log(1/\eta)/512$")
        low.set_xlabel(r"$\log(1/\eta)$")
        for axes in (high, low):
            axes.set_ylabel(r"$\mathrm{E}[f(X_n) - f^\star]\,/\,\eta$")
        return Plot(
            "growth-with-the-logarithm",
            "Where the logarithm appears",
            "f = x₊ on [−2, 1] unless marked, and η = 1/(4√n); Theorem 3 assumes η ≤ 2⁻⁸, that is "
            "log(1/η) ≥ 5.5. The i.i.d. noise is W = ±1. The worst oracle picks "
            "centred laws on the integers, with σ = 1 and |W| ≤ 2/η, by step and state, for the "
            "last 1/η iterates. Every band is a proven enclosure, thinner than its line. "
            "The two panels have different scales.",
            image(figure),
        )


def envelope() -> Plot:
    zs, envelopes = list(map(float, _GRID)), [float(_CHAIN.envelope(z)) for z in _GRID]
    stepped = [float(max(z - _CHAIN.stepsize * _CHAIN.slope(z), 0)) for z in _GRID]
    broken = [math.nan if now < before else now for before, now in pairwise([0, *stepped])]
    with canvas() as (figure, [axes]):
        axes.plot(zs, zs, "--", color=INK, linewidth=1, label="$z$")
        axes.plot(zs, envelopes, color=BLUE, alpha=0.55, linewidth=4, label="$T(z)$")
        axes.plot(zs, broken, color=RED, linewidth=1.2, label=r"$(z - \eta m(z))_+$")
        axes.set(xlabel="distance $z$", ylabel="distance after a step without noise")
        return Plot(
            "envelope",
            "The map T of Definition 4",
            "A plain step falls back where m jumps; T is its running supremum, and so keeps "
            f"order. Here {_CHAIN_TEXT}. Every value is exact.",
            image(figure),
        )


def drift_slack() -> Plot:
    """The slack in Claim 8, computed by the claims' own functions to show what was checked."""
    looks = {
        "claim-8": (BLUE, "-", "Claim 8, with $2Lz$ in $B$"),
        "ours.claim-8": (GREEN, "-.", "with $Lz$, and a smaller $C$"),
    }
    with canvas() as (figure, [axes]):
        axes.axhline(0, color=INK, linewidth=1)
        for id, (colour, dashes, label) in looks.items():
            claim = find(id)
            slack = [float(sides.rhs - sides.lhs) for z in _GRID for sides in claim(_CHAIN, z)]
            axes.plot(list(map(float, _GRID)), slack, dashes, color=colour, label=label)
        axes.set(xlabel="distance $z$", ylabel=r"$C\eta - \int_0^z m - (PB(z) - B(z))$")
        return Plot(
            "drift-slack",
            "The slack in the drift inequality",
            "The right side of Claim 8 less its left; a value under 0 would refute it. Here "
            f"R = ±1, L = σ = 1, {_CHAIN_TEXT}. Every value is exact.",
            image(figure),
        )


_PLOTS = {
    ("theorem-2", "theorem-2.sampled"): error_against_horizon,
    ("theorem-3.1", "theorem-3.2", "theorem-2.kernel-oracles"): growth_with_the_logarithm,
    ("proposition-5.1", "proposition-5.2", "proposition-5.3", "proposition-5.4"): envelope,
    ("claim-8", "ours.claim-8"): drift_slack,
}
