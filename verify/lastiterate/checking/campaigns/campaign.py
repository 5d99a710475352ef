"""Running shards until the effort or the budget is spent, and merging what they find.

A task is one search or one proof, and a shard is one unit of effort on a task.
"""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import replace
from itertools import count, islice

from lastiterate import progress
from lastiterate.arithmetic.attempt import RISK_PER_RUN, RISK_PER_SAMPLE
from lastiterate.checking.campaigns import journal
from lastiterate.checking.campaigns.plan import Plan
from lastiterate.checking.campaigns.workers import Outcome, Shard, Work, Workers, workers
from lastiterate.checking.deadline import WithDeadline
from lastiterate.checking.result import Result, Verdict
from lastiterate.errors import InputError

OnFailure = Callable[[str, InputError], None]

_SLOW_SECONDS = 2
# Half is kept back for the shards that are still running when the limit is seen.
_MAX_SAMPLES = RISK_PER_RUN / RISK_PER_SAMPLE / 2


def campaign(
    work: Work, tasks: Mapping[str, bool], plan: Plan, on_failure: OnFailure | None = None
) -> dict[str, Result]:
    """Run the tasks, and return the merged result of each.

    `tasks` maps each name to whether more shards can find more; if not, the task runs once. A task
    has no result if the budget ended before it began, or if it raised and `on_failure` was told.
    Without `on_failure`, an error ends the campaign.
    """
    state = _Campaign(tasks, plan, on_failure)
    if plan.budget:
        end = time.time() + plan.budget - state.seconds
        work = WithDeadline(work, end, grace=plan.budget / 4)
    with closing(workers(work, plan, sum(state.limits.values()))) as available:
        state.run(available)
    if plan.journal is not None:
        with suppress(OSError):
            plan.journal.unlink()
    return state.merged


class _Campaign:
    """The state of a campaign. Shards are merged in the order of their numbers, whatever order they
    finish in, so the result does not depend on the number of processes."""

    def __init__(self, tasks: Mapping[str, bool], plan: Plan, on_failure: OnFailure | None) -> None:
        self.plan, self.on_failure = plan, on_failure
        shards = math.inf if plan.budget else plan.effort
        self.limits = {task: shards if repeats else 1 for task, repeats in tasks.items()}
        self.merged: dict[str, Result] = {}
        self.next_to_merge = dict.fromkeys(tasks, 0)
        self.waiting: dict[Shard, Outcome] = {}
        self.samples = 0
        self.began = time.monotonic()
        if plan.journal is not None:
            self._resume(journal.read(plan.journal))

    def _resume(self, entries: Iterator[journal.FinishedShard]) -> None:
        for entry in entries:
            self.began = min(self.began, time.monotonic() - entry.seconds)
            if entry.task in self.limits:
                self._record(entry.task, entry.shard, entry.result)
        if done := sum(self.next_to_merge.values()):
            progress.announce(f"resuming after {done} shards saved in {self.plan.journal}")

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.began

    def run(self, available: Workers) -> None:
        """Keep the workers busy until no shard is due."""
        due = self._due()
        started: dict[Shard, float] = {}
        with progress.task("searching", 1) as advance:
            while True:
                for shard in islice(due, max(0, available.capacity() - len(started))):
                    started[shard] = self.seconds
                    available.submit(shard)
                if not started:
                    return
                for shard, outcome in available.finished():
                    del started[shard]
                    self._save(shard, outcome)
                    self._record(*shard, outcome)
                slow = {
                    task for (task, _), at in started.items() if self.seconds > at + _SLOW_SECONDS
                }
                advance(self._share(), f"still on {', '.join(sorted(slow)[:3])}" if slow else "")

    def _share(self) -> float:
        """How much of the campaign is done, from 0 to 1."""
        done, total = sum(self.next_to_merge.values()), sum(self.limits.values())
        return min(1, self.seconds / self.plan.budget if self.plan.budget else done / total)

    def _save(self, shard: Shard, outcome: Outcome) -> None:
        if self.plan.journal is not None and isinstance(outcome, Result):
            try:
                journal.append(
                    self.plan.journal, journal.FinishedShard(*shard, self.seconds, outcome)
                )
            except InputError as error:
                self.plan.on_error(error)
                self.plan = replace(self.plan, journal=None)

    def _due(self) -> Iterator[Shard]:
        """The shards still to run: shard 0 of every task, then shard 1, and so on."""
        for shard in count():
            if not (tasks := [task for task, limit in self.limits.items() if shard < limit]):
                return
            for task in tasks:
                if self.seconds > (self.plan.budget or math.inf) or self.samples > _MAX_SAMPLES:
                    return
                is_new = shard >= self.next_to_merge[task] and (task, shard) not in self.waiting
                if is_new and shard < self.limits[task]:
                    yield task, shard

    def _record(self, task: str, shard: int, outcome: Outcome) -> None:
        """Take in a finished shard, and merge those whose turn has come. A refutation or an error
        cancels the task's later shards."""
        if shard < self.next_to_merge[task] or (task, shard) in self.waiting:
            return
        self.samples += outcome.samples if isinstance(outcome, Result) else 0
        self.waiting[task, shard] = outcome
        if isinstance(outcome, InputError) or outcome.verdict is Verdict.REFUTED:
            self.limits[task] = min(self.limits[task], shard + 1)
        while (number := self.next_to_merge[task]) < self.limits[task]:
            if (found := self.waiting.pop((task, number), None)) is None:
                break
            self.next_to_merge[task] += 1
            if isinstance(found, InputError):
                self._fail(task, found)
                break
            self.merged[task] = self.merged[task].merged(found) if number else found
            if found.verdict is Verdict.REFUTED and self.plan.on_refuted:
                self.plan.on_refuted(self.merged[task])

    def _fail(self, task: str, error: InputError) -> None:
        if self.on_failure is None:
            raise error
        self.merged.pop(task, None)
        self.on_failure(task, error)
