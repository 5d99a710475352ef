"""Three engines answer one question, `expectation`, with one kind of result, an `Estimate`."""

from lastiterate.engines.backward.subgradients import worst_subgradient
from lastiterate.engines.dispatch import expectation, law_of, probability
from lastiterate.engines.forward.history import Snapshot, snapshots
from lastiterate.engines.question import Average, Observable, TimeAverage

__all__ = [
    "Average",
    "Observable",
    "Snapshot",
    "TimeAverage",
    "expectation",
    "law_of",
    "probability",
    "snapshots",
    "worst_subgradient",
]
