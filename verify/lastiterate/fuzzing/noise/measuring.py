"""Computing the error of one run under the noise, within a limit on the work.

The engine gets every law through a metered oracle, which counts the work and keeps the laws. So the
assumptions can afterwards be checked on all that the run used.
"""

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
from lastiterate.fuzzing.noise.asking import first_answer
from lastiterate.fuzzing.noise.outcomes import noise_of
from lastiterate.fuzzing.noise.subject import FIXED_IN_A_RUN, Subject
from lastiterate.model import Law, Mixture, Problem, Query, Sampler, TracedOracle
from lastiterate.model.noise.tracing.branch import OracleBranch
from lastiterate.model.noise.tracing.calls import PinnedBranch

_FEW_PATHS = 2**12
"""A run with no more paths than this is computed exactly, even on a very fine lattice."""
_COST_OF_A_DRAW = 16
"""The work of building a continuous law for one draw, in transitions."""


class Measurement(NamedTuple):
    """The `error` E[f(X_n) − f⋆] of a run, and the `laws` that the run used.

    `samples` counts the confidence intervals behind the error. `reads` has the fields of a query
    that the laws depend on, and `answers` has one query for each law in each branch of the oracle.
    """

    run: Problem
    error: Estimate
    samples: int
    laws: Sequence[Law | Mixture]
    reads: frozenset[str] = frozenset()
    answers: Sequence[tuple[Query, Law | Mixture]] = ()

    @property
    def largest_variance(self) -> Number:
        return max((law.second_moment for law in self.laws), default=Rational(0))

    @property
    def is_silent(self) -> bool:
        """Whether the noise is known to have been 0 throughout the run."""
        return bool(self.laws) and not self.largest_variance


def measure(subject: Subject, run: Problem, allowance: float) -> Measurement | None:
    """Measure the run, or return None if it exceeds the `allowance` of work or an engine's limits.

    With an infinite allowance, an engine's refusal is raised.
    """
    noise, current = subject.noise, Attempt.current()
    metered = None
    try:
        if subject.takes_queries and not subject.is_black_box:
            metered = _MeteredOracle(subject.traced().oracle, allowance)
            process, noise = subject.process(run, metered), subject.asked_through(metered)
            with suppress(NotFiniteError):
                first = first_answer(process)
                # Given one law for the whole run, the sampler knows the variance, and so can bound
                # the error from above.
                if first.reads <= FIXED_IN_A_RUN:
                    noise = first.law.simplest() if isinstance(first.law, Mixture) else first.law
        engine = "auto"
        if allowance < math.inf and subject.iid_law is not None and subject.runs_are_sampled:
            engine = "sample" if len(noise.atoms) ** (run.horizon - 1) > _FEW_PATHS else "auto"
        with Attempt(current.seed, current.refinement) as attempt:
            error = expectation(run.replace(noise=noise), engine=engine)
    except (_TooCostly, TooLargeError):
        if allowance == math.inf:
            raise
        return None
    if metered is None:
        return Measurement(run, error, attempt.samples, [noise] if isinstance(noise, Law) else [])
    laws = list(dict.fromkeys(map(noise_of, metered.laws())))
    answers = [(query, noise_of(law)) for query, law in metered.answers.values()]
    return Measurement(run, error, attempt.samples, laws, metered.reads, answers)


class _TooCostly(BaseException):
    """The allowance is spent. This is not an `Exception`, so no engine catches it and falls
    back."""


class _MeteredOracle(TracedOracle):
    """A traced oracle that keeps its answers, and raises `_TooCostly` once its allowance is spent.

    The unit of work is one transition. New laws and long numbers cost more.
    """

    must_see_every_query = True

    def __init__(self, oracle: Any, allowance: float) -> None:
        super().__init__(oracle)
        self.allowance = allowance
        self.answers: dict[tuple[OracleBranch | None, int], tuple[Query, Any]] = {}

    def for_each_draw(self) -> Any:
        """The function that the sampler calls, metered if it builds a continuous law for each draw.

        Without a limit, that would take minutes even in a short run.
        """

        oracle, left = self.oracle, [self.allowance]

        def counted(query: Query) -> Any:
            left[0] -= _COST_OF_A_DRAW
            if left[0] < 0:
                raise _TooCostly
            return oracle(query)

        is_continuous = any(isinstance(law, Mixture) for law in self.laws())
        is_dear = is_continuous and not isinstance(self.oracle, Sampler)
        return counted if is_dear and self.allowance < math.inf else self.oracle

    def ask_any(self, query: Query) -> tuple[Any, OracleBranch]:
        law, branch = super().ask_any(query)
        if isinstance(law, Mixture):
            # A run with continuous laws is sampled, and shows few of its laws by either route. So
            # let the sampler take the quicker one.
            self.must_see_every_query = False
        # An untraced oracle has a new branch for every query, so only its laws are told apart.
        key = None if isinstance(branch, PinnedBranch) else branch, id(law)
        is_new = self.answers.setdefault(key, (query, law))[0] is query
        self.allowance -= (1 + size_in_bits(query.x) // 128 + 4 * is_new) * len(runs.parts_of(law))
        if self.allowance < 0:
            raise _TooCostly
        return law, branch
