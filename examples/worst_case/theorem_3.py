"""Theorem 3's own instance, with stronger oracles from each of its two classes.

f = x₊ on [−2, 1]. Below, states are counted in units of η, and only the last steps are noisy.
"""

import math
from fractions import Fraction

import numpy as np

from lastiterate import (
    LabelledStates,
    LabelledTimes,
    Law,
    NoiseLimits,
    expectation,
    worst_case,
)
from lastiterate.engines.backward.worst_case.strategy import best_law
from lastiterate.model import TracedOracle

SILENCE = Law({0: 1})


def state_only(paper, noisy_steps):
    """Assumption 5 costs almost nothing, because the state can carry a clock.

    With j steps left the state is j + 1 ticks below a whole number, and the oracle plays the worst
    kernel oracle's law for that number and that j, shifted by one tick. A very rare fall to the
    lower end pays for the shift. A state whose clock a projection has erased gets no noise.
    """
    step, horizon = paper.fixed_stepsize, paper.horizon
    tick, fall = Fraction(1, 2**20), math.ceil(4 / step)
    limits = NoiseLimits(3 - 2 * tick * fall, bound=3 / step)
    worst = worst_case(paper.replace(start=0, horizon=noisy_steps + 1), limits).oracle
    rare = tick / (fall + tick)
    ticking = {
        law: Law([*((w - tick, mass * (1 - rare)) for w, mass in law.atoms), (fall, rare)])
        for law in worst.laws
    }

    def oracle(query):
        whole = math.ceil(position := query.x / step)
        left = (whole - position) / tick - 1
        if left.denominator != 1 or left < 1:
            return SILENCE
        if left > noisy_steps:
            return ticking[SILENCE]
        return ticking[worst.law_at(noisy_steps + 1 - int(left), whole * step)]

    return paper.replace(noise=oracle, start=-horizon * tick * step), [SILENCE, *ticking.values()]


def time_only(paper, noisy_steps, sweeps=12):
    """Under Assumption 6 the error is linear in any one step's law, so coordinate ascent applies:
    each sweep replaces every law by the best one, given the others."""
    width, horizon = int(1 / paper.fixed_stepsize), paper.horizon
    limits = NoiseLimits("1/2", bound=width + 2)
    states = np.arange(-2 * width, width + 1)
    pulled = np.arange(len(states)) - (states > 0)

    def landings(law):
        return [(np.clip(pulled - int(w), 0, len(states) - 1), float(p)) for w, p in law.atoms]

    laws = [SILENCE] * noisy_steps
    for _ in range(sweeps):
        masses = [(states == 0) * 1.0]
        for law in laws:
            masses.append(sum(np.bincount(to, p * masses[-1], len(to)) for to, p in landings(law)))
        values = np.maximum(states, 0.0)
        for k in reversed(range(noisy_steps)):
            before_noise = np.bincount(pulled, masses[k], len(states))
            outcomes = np.correlate(np.pad(values, limits.reach, "edge"), before_noise)
            laws[k] = best_law(outcomes, limits)
            values = sum(p * values[to] for to, p in landings(laws[k]))

    def oracle(query):
        left = horizon - query.k
        return laws[-left] if left <= noisy_steps else SILENCE

    return paper.replace(noise=oracle), [SILENCE, *laws]


def compare(name, paper, ours, laws, variance, field):
    """Check the class exactly, and return the ratio of the two enclosed errors."""
    assert all(law.mean == 0 and law.second_moment <= variance for law in laws)
    watched = TracedOracle(ours.noise)
    error = expectation(ours.replace(noise=watched), engine="enclosure") / paper.fixed_stepsize
    assert watched.reads == {field}
    original = expectation(paper, engine="enclosure") / paper.fixed_stepsize
    print(f"{name}: E/η in {error}, the paper's in {original}, ratio in {error / original}")
    return error / original


def main(horizon=65536, stepsize="1/256", noisy_steps=384):
    first, second = (kind(horizon, stepsize).problem for kind in (LabelledStates, LabelledTimes))
    return (
        compare("item 1", first, *state_only(first, noisy_steps), 3, "x"),
        compare("item 2", second, *time_only(second, noisy_steps), Fraction(1, 2), "k"),
    )


if __name__ == "__main__":
    main()
