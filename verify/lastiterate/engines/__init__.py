"""The engines compute expectations along a run. `expectation` chooses among them, and each returns
an `Estimate`: an interval, with the kind of evidence that it rests on.

- `states`: the exact states that a run can reach.
- `forward`: the law of the iterate on those states, exactly or within proven bounds.
- `backward`: worst cases over subgradients and oracles, by backward induction.
- `moments`: a closed recursion, for quadratics.
- `cells`: bounds over cells of states, where the states are too many to list.
- `sample`: simulation, with a confidence interval.
"""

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
