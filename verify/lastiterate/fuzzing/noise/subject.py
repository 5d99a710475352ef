"""The noise under test, and the properties that decide how it is judged.

It is one of three kinds. Noise with exact laws (a law, an oracle, or a sampler whose draws can be
followed) is judged exactly. A black box can only be drawn from. A recording is a fixed sample.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from lastiterate.arithmetic import Number
from lastiterate.errors import InputError, NotFiniteError, UnfollowedError
from lastiterate.fuzzing import runs
from lastiterate.fuzzing.noise.asking import first_answer
from lastiterate.fuzzing.noise.dimensions import dimensions_to_try
from lastiterate.fuzzing.noise.recording import Recording
from lastiterate.model import ContinuousLaw, Law, Mixture, Problem, Process, Sampler, TracedOracle
from lastiterate.model.noise.laws.continuous import BlackBox
from lastiterate.model.noise.oracle import holds_users_code
from lastiterate.model.noise.reading import Noise, as_noise, black_box
from lastiterate.model.noise.scipy_laws import exact_moments
from lastiterate.model.noise.stateful import Stateful, stateful_form
from lastiterate.model.space.vector import dimension_of

FIXED_IN_A_RUN = frozenset({"stepsize", "horizon"})
"""The fields of a query that a law may depend on, and still be the same throughout one run."""
_MOST_LATTICE_CELLS = 128
"""A finite law whose moves span more lattice cells than this is quicker to sample."""
_MANY_ATOMS = 2000
_FORMS = (
    "write it as f(query), which returns a Law, or as f(rng) or f(rng, query), which return one "
    "draw of the noise; the iterate is query.x, and the exact gradient is query.subgradient"
)


@dataclass(frozen=True, eq=False)
class Subject:
    """The user's noise, with what one first query has shown about it."""

    noise: Any
    """An oracle, a law, a black box or a recording."""
    dimensions: tuple[int, ...] = (0,)
    """The dimensions in which it is judged. 0 stands for plain numbers."""
    is_sampler: bool = False
    """Whether the user wrote it as a function of a random generator."""
    first_law: Law | Mixture | None = None
    """The exact law that it gave to the first query."""
    first_reads: frozenset[str] = frozenset()
    """The fields of that query that it read."""
    obstacle: str = ""
    """Why an oracle gave no exact law, if it gave none."""

    @classmethod
    def of(cls, given: Any, run: Problem | None = None, dimension: int | None = None) -> Subject:
        """Classify whatever the user passed as an oracle. A list or an array is a recording.

        Unless a `run` or a `dimension` is given, the noise is tried on numbers and on vectors to
        see which it is meant for.
        """
        if isinstance(given, list | tuple) or hasattr(given, "__array__"):
            given = Recording(given)
        if isinstance(given, Recording):
            return cls(given)
        _check_parameters(given)
        noise: Any = as_noise(given, "oracle")
        is_sampler = isinstance(noise, Sampler)
        if is_sampler and not noise.takes_query:
            noise = noise.law
        dimensions = dimensions_to_try(noise, dimension if run is None else dimension_of(run.start))
        if isinstance(noise, Law | ContinuousLaw):
            return cls(noise, dimensions, is_sampler, noise if isinstance(noise, Law) else None)
        is_stateful = stateful_form(noise) is not None
        subject = cls(noise, dimensions, is_sampler or (is_stateful and holds_users_code(noise)))
        run = run or runs.base_runs(noise, dimension=dimensions[0])[0].replace(horizon=4)
        try:
            first = first_answer(subject.process(run, subject.traced()))
        except NotFiniteError as error:
            drawn_from = noise if is_stateful else black_box(noise)
            return cls(drawn_from, dimensions, obstacle=why_not_exact(error))
        return replace(subject, first_law=first.law, first_reads=first.reads)

    @property
    def is_for_vectors(self) -> bool:
        return any(self.dimensions)

    @property
    def is_black_box(self) -> bool:
        """Whether the noise has no exact law, so that it can only be drawn from."""
        return isinstance(self.noise, BlackBox) or bool(self.obstacle)

    @property
    def takes_queries(self) -> bool:
        if isinstance(self.noise, BlackBox):
            return self.noise.takes_query
        return not isinstance(self.noise, Law | ContinuousLaw | Recording)

    @cached_property
    def oracle(self) -> TracedOracle | None:
        """The traced oracle that all checks of the assumptions share, if there are exact laws."""
        return None if self.is_black_box or isinstance(self.noise, Recording) else self.traced()

    @property
    def reads(self) -> frozenset[str]:
        """The fields of a query that the law has been seen to depend on so far."""
        return self.oracle.reads if self.oracle else frozenset()

    def traced(self) -> TracedOracle:
        """A new traced oracle for this noise. A law becomes an oracle that ignores its query."""
        if (stateful := stateful_form(noise := self.noise)) is not None:
            return stateful.traced()
        return TracedOracle((lambda _: noise) if isinstance(noise, Law | ContinuousLaw) else noise)

    def asked_through(self, oracle: TracedOracle) -> Noise:
        """The noise, in a form that makes an engine get every law from this `oracle`."""
        stateful = stateful_form(self.noise)
        return oracle if stateful is None else _AskedThrough.of(stateful, oracle)

    def process(self, run: Problem, oracle: TracedOracle) -> Process:
        """The `run` under this noise, with every law taken from this `oracle`."""
        return Process(run.replace(noise=self.asked_through(oracle)))

    @cached_property
    def known_moments(self) -> tuple[Number | None, Number] | None:
        """E[W] and E[W²] of a continuous i.i.d. law, where a formula gives them. The mean is None
        if it does not exist."""
        if self.is_for_vectors or not isinstance(noise := self.noise, ContinuousLaw):
            return None
        if isinstance(noise, BlackBox):
            return exact_moments(noise.draw)
        return noise.mean, noise.second_moment

    @property
    def iid_law(self) -> Law | None:
        """The one finite law of noise that reads nothing from its query."""
        return self.first_law if isinstance(self.first_law, Law) and not self.first_reads else None

    @cached_property
    def runs_are_sampled(self) -> bool:
        """Whether sampling is the only way to get a long run's error, or by far the quickest."""
        if self.iid_law is not None:
            return runs.lattice_cells(self.iid_law) > _MOST_LATTICE_CELLS
        law = self.noise if self.first_law is None else self.first_law
        return self.is_black_box or isinstance(law, ContinuousLaw)

    @cached_property
    def runs_are_slow(self) -> bool:
        """Whether each run costs a good part of a second, so that fewer should be tried."""
        if self.is_black_box:
            return not (isinstance(self.noise, BlackBox) and self.noise.is_batched)
        if isinstance(self.noise, runs.BringsObjective):
            return len(self.noise.objective.kinks) > _MANY_ATOMS
        if isinstance(self.first_law, Mixture):
            return not self.first_reads <= FIXED_IN_A_RUN
        law = self.iid_law
        return law is not None and (len(law.atoms) > _MANY_ATOMS or runs.lattice_cells(law) > 2**64)


SubjectFor = Callable[[Problem], Subject]
"""Gives the noise for a run. A replay needs the run to know the dimension of the noise."""


def why_not_exact(error: NotFiniteError) -> str:
    """The cause in the error's message, as a clause that can follow "as"."""
    return error.why if isinstance(error, UnfollowedError) else str(error).removeprefix("noise: ")


def _check_parameters(given: Any) -> None:
    """Refuse a function whose parameters show that it has none of the accepted forms."""
    if not inspect.isfunction(given):
        return
    signature = inspect.signature(given)
    parameters = signature.parameters.values()
    required = [p.name for p in parameters if p.default is p.empty and p.kind < p.VAR_POSITIONAL]
    if not parameters or len(required) > 2 or required[1:] in (["rng"], ["generator"]):
        raise InputError(f"oracle: {given.__name__}{signature} has the wrong parameters; {_FORMS}")


class _AskedThrough(Stateful):
    """A `Stateful` that hands engines an existing traced oracle, and not a new one."""

    oracle: TracedOracle

    @classmethod
    def of(cls, stateful: Stateful, oracle: TracedOracle) -> Stateful:
        (made := cls(stateful.function, stateful.initial))._store(oracle=oracle)
        return made

    def traced(self) -> TracedOracle:
        return self.oracle
