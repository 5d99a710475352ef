"""Measuring the error of a run, within a limit on the work, and keeping each law that went in."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from lastiterate.arithmetic import Attempt, Estimate, Number, Rational
from lastiterate.arithmetic.quick import size_in_bits
from lastiterate.engines import expectation
from lastiterate.errors import NotFiniteError, TooLargeError
from lastiterate.fuzzing import runs
from lastiterate.fuzzing.answers import Position, ask
from lastiterate.fuzzing.outcomes import noise_of
from lastiterate.fuzzing.subject import FIXED_IN_A_RUN, Subject
from lastiterate.model import Law, Mixture, Problem, Query, Sampler, TracedOracle
from lastiterate.model.noise.branch import Branch
from lastiterate.model.noise.calls import PinnedBranch

_FEW_PATHS = 2**12
_COST_OF_A_DRAW = 16


class Measurement(NamedTuple):
    """The `error` E[f(X_n) − f⋆] of a run, and the `laws` that went into it. `reads` has the fields
    that they depend on, and `answers` one query for each law in each branch that was asked."""

    run: Problem
    error: Estimate
    samples: int
    laws: Sequence[Law | Mixture]
    reads: frozenset[str] = frozenset()
    answers: Sequence[tuple[Query, Law | Mixture]] = ()

    @property
    def largest(self) -> Number:
        return max((law.second_moment for law in self.laws), default=Rational(0))

    @property
    def is_silent(self) -> bool:
        return bool(self.laws) and not self.largest


def measure(subject: Subject, run: Problem, allowance: float) -> Measurement | None:
    """None if it takes more work than `allowance`, or is past the engines' limits."""
    noise, current = subject.noise, Attempt.current()
    metered = None
    try:
        if subject.takes_queries and not subject.is_drawn:
            metered = _MeteredOracle(subject.traced().oracle, allowance)
            process, noise = subject.process(run, metered), subject.through(metered)
            with suppress(NotFiniteError):
                first = process.reliably(lambda: ask(process, Position(1, process.initial)))
                # As a plain law it has a known variance, which a sampled upper bound needs.
                if first.reads <= FIXED_IN_A_RUN:
                    noise = first.law.simplest() if isinstance(first.law, Mixture) else first.law
        engine = "auto"
        if allowance < math.inf and subject.one_law is not None and subject.is_sampled:
            engine = "sample" if len(noise.atoms) ** (run.horizon - 1) > _FEW_PATHS else "auto"
        with Attempt(current.seed, current.refinement) as attempt:
            error = expectation(run.replace(noise=noise), engine=engine)
    except (_TooCostly, TooLargeError):
        if allowance == math.inf:
            raise
        return None
    if metered is None:
        return Measurement(run, error, attempt.samples, [noise] * isinstance(noise, Law))
    laws = list(dict.fromkeys(map(noise_of, metered.laws())))
    answers = [(query, noise_of(law)) for query, law in metered.answers.values()]
    return Measurement(run, error, attempt.samples, laws, metered.reads, answers)


class _TooCostly(BaseException):
    """It is no `Exception`, so that no engine falls back to a slower one."""


class _MeteredOracle(TracedOracle):
    """Counts the transitions that an engine asks about. New laws and long numbers count more."""

    must_see_every_query = True

    def __init__(self, oracle: Any, allowance: float) -> None:
        super().__init__(oracle)
        self.allowance = allowance
        self.answers: dict[tuple[Branch | None, int], tuple[Query, Any]] = {}

    def for_each_draw(self) -> Any:
        """To build a continuous law anew for each draw takes minutes, even in a short run."""

        oracle, left = self.oracle, [self.allowance]

        def counted(query: Query) -> Any:
            left[0] -= _COST_OF_A_DRAW
            if left[0] < 0:
                raise _TooCostly
            return oracle(query)

        is_continuous = any(isinstance(law, Mixture) for law in self.laws())
        is_dear = is_continuous and not isinstance(self.oracle, Sampler)
        return counted if is_dear and self.allowance < math.inf else self.oracle

    def ask_any(self, query: Query) -> tuple[Any, Branch]:
        law, branch = super().ask_any(query)
        if isinstance(law, Mixture):
            # Off the arrays such noise is only drawn from, which shows no laws either.
            self.must_see_every_query = False
        # An oracle that is not traced has a branch for every query.
        key = None if isinstance(branch, PinnedBranch) else branch, id(law)
        is_new = self.answers.setdefault(key, (query, law))[0] is query
        self.allowance -= (1 + size_in_bits(query.x) // 128 + 4 * is_new) * len(runs.parts_of(law))
        if self.allowance < 0:
            raise _TooCostly
        return law, branch
