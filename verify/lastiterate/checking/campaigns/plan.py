"""How much to search, and in which processes."""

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
    """The options of a campaign.

    - `effort` is the number of shards for each claim. With a `budget`, shards go on for that many
      seconds instead. Without one, `seed` and `effort` fix the result, wherever it is computed.
    - `jobs` is the number of processes, or None for one on each core.
    - `cluster` is the address of a dask scheduler.
    - `journal` is a file in which finished shards are saved.
    - `on_refuted` is called with each refutation, as soon as no earlier shard can replace it.
    - `on_error` is called with an error that need not end the whole run.
    - If `isolated`, no shard runs in this process, so a claim that crashes cannot take it down.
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
