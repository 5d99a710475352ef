"""The noise that is being judged, and what kind it is."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from lastiterate.arithmetic import Number
from lastiterate.errors import NotFiniteError, UnfollowedError
from lastiterate.fuzzing import runs
from lastiterate.fuzzing.answers import Position, ask
from lastiterate.fuzzing.dimensions import dimension_of_run, dimensions_of
from lastiterate.fuzzing.recording import Recording
from lastiterate.model import ContinuousLaw, Law, Mixture, Problem, Process, Sampler, TracedOracle
from lastiterate.model.noise.continuous import BlackBox
from lastiterate.model.noise.oracle import holds_users_code
from lastiterate.model.noise.reading import Noise, as_noise, black_box
from lastiterate.model.noise.scipy_laws import exact_moments
from lastiterate.model.noise.stateful import Stateful, stateful_form

FIXED_IN_A_RUN = frozenset({"stepsize", "horizon"})
_FINEST = 128
_MANY_ATOMS = 2000


@dataclass(frozen=True, eq=False)
class Subject:
    """`noise` is an oracle, a law, a black box or a recording. It is judged in each of the
    `dimensions`, where 0 stands for plain numbers. `first_answer` is the law that an oracle gave to
    one query, with the fields that it read."""

    noise: Any
    dimensions: tuple[int, ...] = (0,)
    first_answer: tuple[Any, frozenset[str]] | None = None
    is_sampler: bool = False
    obstacle: str = ""
    """Why an oracle gives no exact law, so that it can only be drawn from."""

    @classmethod
    def of(cls, given: Any, run: Problem | None = None, dimension: int | None = None) -> Subject:
        """Whatever a user calls an oracle. A list or an array is a recording. Unless a `run` or a
        `dimension` is given, the noise itself shows whether it is for numbers or for vectors."""
        if isinstance(given, list | tuple) or hasattr(given, "__array__"):
            given = Recording(given)
        if isinstance(given, Recording):
            return cls(given)
        noise: Any = as_noise(given, "oracle")
        is_sampler = isinstance(noise, Sampler)
        dimension = dimension if run is None else dimension_of_run(run)
        if is_sampler and not noise.takes_query:
            noise = noise.law
        dimensions = dimensions_of(noise, dimension)
        if isinstance(noise, ContinuousLaw):
            return cls(noise, dimensions, None, is_sampler)
        if isinstance(noise, Law):
            return cls(noise, dimensions, (noise, frozenset()), is_sampler)
        run = run or runs.families(noise, dimension=dimensions[0])[0].replace(horizon=4)
        subject = cls(
            noise,
            dimensions,
            None,
            is_sampler or (stateful_form(noise) is not None and holds_users_code(noise)),
        )
        process = subject.process(run, subject.traced())
        try:
            first = process.reliably(lambda: ask(process, Position(1, process.initial)))
        except NotFiniteError as error:
            return cls(
                noise if stateful_form(noise) else black_box(noise),
                dimensions,
                obstacle=why_not_exact(error),
            )
        return replace(subject, first_answer=(first.law, first.reads))

    @property
    def is_for_vectors(self) -> bool:
        return any(self.dimensions)

    @cached_property
    def oracle(self) -> TracedOracle | None:
        """None for noise that gives no laws."""
        return None if self.is_drawn or isinstance(self.noise, Recording) else self.traced()

    @property
    def is_drawn(self) -> bool:
        return isinstance(self.noise, BlackBox) or bool(self.obstacle)

    def traced(self) -> TracedOracle:
        """Afresh. A law is an oracle that reads nothing."""
        if (stateful := stateful_form(noise := self.noise)) is not None:
            return stateful.traced()
        return TracedOracle((lambda _: noise) if isinstance(noise, Law | ContinuousLaw) else noise)

    def through(self, oracle: TracedOracle) -> Noise:
        """The noise, in a form that makes an engine ask this `oracle` for its laws."""
        stateful = stateful_form(self.noise)
        return oracle if stateful is None else _AskedThrough.of(stateful, oracle)

    def process(self, run: Problem, oracle: TracedOracle) -> Process:
        return Process(run.replace(noise=self.through(oracle)))

    @property
    def reads(self) -> frozenset[str]:
        """The fields of a query that the law has been seen to depend on."""
        return self.oracle.reads if self.oracle else frozenset()

    @property
    def takes_queries(self) -> bool:
        return (
            self.noise.takes_query
            if isinstance(self.noise, BlackBox)
            else not isinstance(self.noise, Law | ContinuousLaw | Recording)
        )

    @cached_property
    def stated_moments(self) -> tuple[Number | None, Number] | None:
        """For a continuous law that serves at every step: its mean, if it has one, and E[W²]."""
        if isinstance(noise := self.noise, BlackBox):
            return None if self.is_for_vectors else exact_moments(noise.draw)
        is_stated = isinstance(noise, ContinuousLaw) and not self.is_for_vectors
        return (noise.mean, noise.second_moment) if is_stated else None

    @cached_property
    def one_law(self) -> Law | None:
        """The finite law of an oracle that reads nothing."""
        law, reads = self.first_answer or (None, None)
        return law if isinstance(law, Law) and not reads else None

    @cached_property
    def is_sampled(self) -> bool:
        """Whether sampling is the only way to a long run's error, or by far the quicker one."""
        if self.one_law is not None:
            return runs.fineness(self.one_law) > _FINEST
        law = self.first_answer[0] if self.first_answer else self.noise
        return self.is_drawn or isinstance(law, ContinuousLaw)

    @cached_property
    def is_slow(self) -> bool:
        """Whether each run costs a good part of a second."""
        if self.is_drawn:
            return not (isinstance(self.noise, BlackBox) and self.noise.is_batched)
        if isinstance(self.noise, runs.BringsObjective):
            return len(self.noise.objective.kinks) > _MANY_ATOMS
        if self.first_answer is not None and isinstance(self.first_answer[0], Mixture):
            return not self.first_answer[1] <= FIXED_IN_A_RUN
        law = self.one_law
        return law is not None and (len(law.atoms) > _MANY_ATOMS or runs.fineness(law) > 2**64)


def why_not_exact(error: NotFiniteError) -> str:
    return error.why if isinstance(error, UnfollowedError) else str(error).removeprefix("noise: ")


class _AskedThrough(Stateful):
    oracle: TracedOracle

    @classmethod
    def of(cls, stateful: Stateful, oracle: TracedOracle) -> Stateful:
        (made := cls(stateful.function, stateful.initial))._store(oracle=oracle)
        return made

    def traced(self) -> TracedOracle:
        return self.oracle
