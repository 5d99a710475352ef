"""Running shards until the effort or the budget is spent, and merging what they find."""

import math
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from itertools import count

from lastiterate import progress
from lastiterate.arithmetic.attempt import RISK_PER_RUN, RISK_PER_SAMPLE
from lastiterate.checking import journal
from lastiterate.checking.plan import Plan
from lastiterate.checking.result import Result, Verdict
from lastiterate.checking.workers import Work, Workers, workers
from lastiterate.errors import InputError

_RESTARTS = 3
# Half is kept back for the shards that are still running when the limit is seen.
_MAX_SAMPLES = RISK_PER_RUN / RISK_PER_SAMPLE / 2


def campaign(work: Work, tasks: Mapping[str, bool], plan: Plan) -> dict[str, Result]:
    """`tasks` says of each whether more shards find more; the others run once. A task is missing
    from the answer if the budget ended before it began."""
    state = _Campaign(tasks, plan)
    with progress.task("searching", 1) as advance:
        for restart in count():
            try:
                with workers(work, plan, sum(state.limits.values())) as available:
                    for share in state.run(available):
                        advance(share)
                break
            except BrokenExecutor as error:
                if restart == _RESTARTS:
                    raise InputError("worker processes keep dying; out of memory?") from error
                progress.announce("a worker was lost; its shard runs again")
    if plan.journal is not None:
        plan.journal.unlink(missing_ok=True)
    return state.merged


class _Campaign:
    """Shards are merged in the order of their numbers, whatever order they finish in."""

    def __init__(self, tasks: Mapping[str, bool], plan: Plan) -> None:
        self.plan = plan
        shards = math.inf if plan.budget else plan.effort
        self.limits = {task: shards if repeats else 1 for task, repeats in tasks.items()}
        self.merged: dict[str, Result] = {}
        self.next_to_merge = dict.fromkeys(tasks, 0)
        self.waiting: dict[tuple[str, int], Result] = {}
        self.samples = 0
        self.began = time.monotonic()
        if plan.journal is not None:
            self._resume(journal.read(plan.journal))

    def _resume(self, entries: Iterator[journal.Entry]) -> None:
        for entry in entries:
            self.began = min(self.began, time.monotonic() - entry.seconds)
            if entry.task in self.limits:
                self._record(entry.task, entry.shard, entry.result)
        if done := sum(self.next_to_merge.values()):
            progress.announce(f"resuming after {done} shards saved in {self.plan.journal}")

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.began

    def run(self, available: Workers) -> Iterator[float]:
        """Yields the share that is done."""
        due = self._due()
        running: dict[Future[Result], tuple[str, int]] = {}
        while True:
            room = available.capacity() - len(running)
            for _, shard in zip(range(room), due, strict=False):
                running[available.submit(*shard)] = shard
            if not running:
                return
            for future in wait(running, timeout=1, return_when=FIRST_COMPLETED).done:
                entry = journal.Entry(*running.pop(future), self.seconds, future.result())
                if self.plan.journal is not None:
                    journal.append(self.plan.journal, entry)
                self._record(entry.task, entry.shard, entry.result)
            done, total = sum(self.next_to_merge.values()), sum(self.limits.values())
            yield min(1, self.seconds / self.plan.budget if self.plan.budget else done / total)

    def _due(self) -> Iterator[tuple[str, int]]:
        for shard in count():
            if not (tasks := [task for task, limit in self.limits.items() if shard < limit]):
                return
            for task in tasks:
                if self.seconds > (self.plan.budget or math.inf) or self.samples > _MAX_SAMPLES:
                    return
                is_new = shard >= self.next_to_merge[task] and (task, shard) not in self.waiting
                if is_new and shard < self.limits[task]:
                    yield task, shard

    def _record(self, task: str, shard: int, result: Result) -> None:
        if shard < self.next_to_merge[task] or (task, shard) in self.waiting:
            return
        self.samples += result.samples
        self.waiting[task, shard] = result
        if result.verdict is Verdict.REFUTED:
            self.limits[task] = min(self.limits[task], shard + 1)
        while (number := self.next_to_merge[task]) < self.limits[task]:
            if (found := self.waiting.pop((task, number), None)) is None:
                break
            self.merged[task] = self.merged[task].merged(found) if number else found
            self.next_to_merge[task] += 1
            if found.verdict is Verdict.REFUTED and self.plan.on_refuted:
                self.plan.on_refuted(self.merged[task])
