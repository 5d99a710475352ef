"""The search for a counterexample. `shard.py` runs its stages in order:

1. Small cases, random draws, and hill climbing among the strategies' own values (`nudging.py`).
2. A few questions to z3 about the claim's own conditions (`solving.py`).
3. Climbs at other sizes and scales. `widening.py` chooses where they start, and `climbing.py` makes
   them, with random `moves.py` and with an optimiser in floats (`ascent.py`).
4. For a failure, `shrinking.py`.

Stages 2 and 3 are the *wide* stages. z3 and the optimiser work on formulas from `tracing.py`.

A stage only proposes choices. The claim's own strategies turn them into a case, and `visiting.py`
judges that exactly, so no stage can cause a wrong verdict. `allowance.py` bounds the work, and
`coverage_log.py` records how far the search looked.
"""

from lastiterate.checking.search.shard import Search, hypotheses_of, search

__all__ = ["Search", "hypotheses_of", "search"]
