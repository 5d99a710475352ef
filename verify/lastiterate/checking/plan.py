"""How much to search, and where."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from lastiterate.checking.result import Result
from lastiterate.engines.compiled.threads import thread_count
from lastiterate.errors import InputError

MAX_EFFORT = 10**6
MAX_JOBS = 1024
MAX_BUDGET = 10**8


def _raise(error: InputError) -> None:
    raise error


@dataclass(frozen=True)
class Plan:
    """`effort` is the number of shards for each claim; with a `budget`, shards go on for that many
    seconds instead. Without one, seed and effort fix the result, wherever it is computed.

    `jobs` is the number of processes (None: one for each core) and `cluster` the address of a dask
    scheduler. Finished shards are saved in `journal`, and `on_refuted` hears of each refutation
    as soon as it is certain to stand. `on_error` hears of an error that need not end the whole
    run. An `isolated` plan runs no shard in this process, which a shard could end or hold up.
    """

    seed: int = 0
    effort: int = 1
    jobs: int | None = 1
    budget: float | None = None
    cluster: str | None = None
    journal: Path | None = None
    on_refuted: Callable[[Result], None] | None = None
    on_error: Callable[[InputError], None] = _raise
    isolated: bool = False

    def __post_init__(self) -> None:
        for name, most in (("effort", MAX_EFFORT), ("jobs", MAX_JOBS)):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, int) and 1 <= value <= most):
                raise InputError(f"{name}: {value!r} is not a whole number from 1 to {most}")
        if self.budget is not None and not 0 < self.budget <= MAX_BUDGET:
            raise InputError(f"budget: {self.budget!r} is not from 0 to {MAX_BUDGET} seconds")

    @property
    def processes(self) -> int:
        return self.jobs or thread_count()
