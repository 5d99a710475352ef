import random
import time

import pytest

from lastiterate import Law, Verdict, fuzz

FAIR, BIASED = Law.uniform([-1, 1]), Law({1: 1})


@pytest.mark.parametrize(
    "oracle",
    [
        lambda query: BIASED if time.time() > 1e10 else FAIR,
        lambda query: BIASED if random.Random().random() < 1e-12 else FAIR,
    ],
)
def test_an_oracle_that_reads_more_than_its_query_is_not_proved(oracle):
    results = fuzz(oracle, prove=True, sigma=1)
    assert Verdict.PROVED not in [result.verdict for result in results]
    assert "depends on more than its inputs" in " ".join(results["assumption-3.mean"].notes)
