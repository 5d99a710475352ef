"""Three engines answer one question, `expectation`, with one kind of result, an `Estimate`."""

from lastiterate.engines.dispatch import expectation, law_of
from lastiterate.engines.history import Snapshot, snapshots
from lastiterate.engines.question import Average, Observable, TimeAverage
from lastiterate.engines.subgradients import worst_subgradient

__all__ = [
    "Average",
    "Observable",
    "Snapshot",
    "TimeAverage",
    "expectation",
    "law_of",
    "snapshots",
    "worst_subgradient",
]
