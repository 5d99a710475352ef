"""Sampling the noise at one query, in floats and with a real NumPy generator."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from lastiterate.arithmetic import Rational
from lastiterate.engines.sample.confidence import Floats
from lastiterate.errors import InputError
from lastiterate.model import Problem, Query
from lastiterate.model.memory import Memory
from lastiterate.model.noise.draws.showing import as_plain, read, shown
from lastiterate.model.noise.laws.continuous import BlackBox
from lastiterate.model.noise.reading import black_box
from lastiterate.model.noise.stateful import stateful_form


class Site(NamedTuple):
    """Where a draw is made: a query in exact numbers, and the oracle's own state if it has one."""

    query: Query
    state: Memory = None

    @classmethod
    def first(cls, noise: Any, run: Problem) -> Site:
        """The first step of the run."""
        stateful = stateful_form(noise)
        return cls(run.query(1, run.start), stateful and stateful.initial)

    @property
    def memory(self) -> tuple[Any, ...]:
        """All that the noise can know of the past."""
        return self.query.last_noise, self.query.last_subgradient, self.state

    @property
    def in_floats(self) -> Query:
        """The query as the user's sampler receives it."""
        return Query._make((*shown(self.query[:-1], as_plain), self.query.objective))


def draws(noise: Any, generator: Any, count: int, site: Site) -> Floats:
    """`count` independent draws at the site, with one row for each."""
    if (stateful := stateful_form(noise)) is not None:
        function = stateful.function
        noise = BlackBox(lambda rng, query: function(rng, query, shown(site.state, as_plain))[0])
    values: Floats = black_box(noise).sample(generator, count, site.in_floats)
    if np.abs(values).max() >= 1e100:
        raise InputError(f"the sampler returned {np.abs(values).max():g}, past the limit of 1e100")
    return values


def one_outcome(noise: Any, generator: Any, site: Site) -> tuple[Any, Memory]:
    """One draw and the oracle's next state, each as the exact value of its float."""
    outcome = draws(noise, generator, 1, site)[0], None
    if (stateful := stateful_form(noise)) is not None:
        outcome = stateful.function(generator, site.in_floats, shown(site.state, as_plain))
    return read(outcome, lambda number: Rational(float(number)))  # type: ignore[no-any-return]
