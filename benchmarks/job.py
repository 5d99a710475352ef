"""A job: the package's side, its peers' sides, and what is asked of them."""

import math
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from benchmarks.measuring import Measurement, Side


@dataclass(frozen=True)
class Job:
    """It should be `ratio` times as fast as its fastest peer, within `seconds` and `mebibytes`.
    Times are compared for each unit of `work`, which is read off a side's answer."""

    name: str
    ours: Side
    peers: Mapping[str, Side] = field(default_factory=dict)
    agree: Callable[[Any, Any], bool] = operator.eq
    ratio: float = 0
    seconds: float = math.inf
    mebibytes: float = math.inf
    work: Callable[[Any], float] = lambda answer: 1
    summary: Callable[[Any], str] | None = None
    """What to say of our answer, in place of each side's rate of work."""

    def run(self) -> "Outcome":
        ours, peers, missing = self.ours(), {}, []
        for name, side in self.peers.items():
            try:
                peers[name] = side()
            except ModuleNotFoundError as error:
                missing.append(f"{error.name} is missing")
        return Outcome(self, ours, peers, missing)


@dataclass(frozen=True)
class Outcome:
    job: Job
    ours: Measurement
    peers: Mapping[str, Measurement]
    missing: list[str]

    @property
    def fastest_peer(self) -> str | None:
        return min(self.peers, key=lambda name: self._pace(self.peers[name]), default=None)

    @property
    def ratio(self) -> float | None:
        """None unless every peer ran: the missing one might have been the fastest."""
        if self.missing or self.fastest_peer is None:
            return None
        return self._pace(self.peers[self.fastest_peer]) / self._pace(self.ours)

    @property
    def disagreements(self) -> list[str]:
        return [
            f"{name} DISAGREES: {theirs.answer!r:.200}, not {self.ours.answer!r:.200}"
            for name, theirs in self.peers.items()
            if not self.job.agree(self.ours.answer, theirs.answer)
        ]

    @property
    def remarks(self) -> list[str]:
        job, ours, found = self.job, self.ours, self.missing + self.disagreements
        found += [f"{name} gave up" for name, side in self.peers.items() if side.answer is False]
        if job.summary:
            found.append(job.summary(ours.answer))
        elif job.work(ours.answer) > 1:
            sides = {"ours": ours, **self.peers}.items()
            found.append(", ".join(f"{name} {1 / self._pace(side):.3g}/s" for name, side in sides))
        if job.ratio and self.ratio is not None:
            found.append(_against(f"{job.ratio:g}×", self.ratio >= job.ratio))
        if job.seconds < math.inf:
            found.append(_against(f"{job.seconds:g} s", ours.seconds <= job.seconds))
        if job.mebibytes < math.inf:
            found.append(_against(f"{job.mebibytes:g} MiB", ours.mebibytes <= job.mebibytes))
        return found

    def _pace(self, side: Measurement) -> float:
        return side.seconds / self.job.work(side.answer)


def _against(target: str, is_met: bool) -> str:
    return f"{'meets' if is_met else 'MISSES'} {target}"
