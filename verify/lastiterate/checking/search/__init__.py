"""The search for a counterexample. `shard.py` runs its stages in order:

1. small cases, random draws, and a climb on the choices behind them (`nudging.py`);
2. a few questions to z3 about the claim's own conditions (`solving.py`);
3. climbs to other sizes and scales (`widening.py`), by `moves.py` and by an optimiser in floats
   (`ascent.py`), for a claim that `tracing.py` can follow;
4. for a failure, `shrinking.py`.

A stage only proposes choices. The claim's own strategies turn them into a case, and `visiting.py`
judges that exactly, so no stage can cause a wrong verdict. `allowance.py` bounds the work.
"""

from lastiterate.checking.search.shard import Search, hypotheses_of, search

__all__ = ["Search", "hypotheses_of", "search"]
