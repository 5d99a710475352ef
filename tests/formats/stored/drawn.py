"""User code whose inputs are functions of the package's own strategies. It is never edited."""

from lastiterate import at_most, claim, squared_norm
from lastiterate_strategies import (
    centred_laws,
    excursions,
    laws,
    lipschitz_objectives,
    points,
    positives,
    power_laws,
    problems,
    rationals,
    runs,
    schedules,
    smooth_objectives,
    smooth_runs,
)


def hidden(strategy):
    return strategy.map(lambda value: lambda: value)


@claim(given={"x": hidden(points()), "y": hidden(rationals()), "z": hidden(positives())})
def numbers(x, y, z):
    return at_most(squared_norm(x()) * y(), 1000 * z())


@claim(given={"p": hidden(problems()), "steps": hidden(schedules(4)), "law": hidden(laws(2))})
def one_dimension(p, steps, law):
    size = p().horizon * p().noise.second_moment * p().stepsize * sum(steps()) * law().mean
    return at_most(size * p().objective.gap(p().start), 500)


@claim(
    given={
        "p": hidden(runs(lipschitz_objectives(), power_laws())),
        "q": hidden(smooth_runs(smooth_objectives(False))),
        "chain": hidden(excursions()),
        "noise": hidden(centred_laws(3)),
    }
)
def settings(p, q, chain, noise):
    size = p().objective.gap(p().start) * p().stepsize(p().horizon) * q().objective.gap(q().start)
    return at_most(size * q().horizon * q().stepsize * chain().stepsize * noise().values[-1], 300)
