import pytest

from lastiterate import Verdict
from lastiterate.checking.proof.proving import prove
from lastiterate.proofs.rules import invariant, obligations


@pytest.fixture
def stopped_only_by(monkeypatch):
    """The proof of a false claim is refused at the named premise, and goes through without it."""
    require = obligations.require

    def check(premise, claim):
        refused = prove(claim)
        assert refused.verdict is not Verdict.PROVED
        assert premise in refused.notes[0]

        def all_but_that(step, goal):
            if premise not in step:
                require(step, goal)

        with monkeypatch.context() as patch:
            for module in (obligations, invariant):
                patch.setattr(module, "require", all_but_that)
            assert prove(claim).verdict is Verdict.PROVED
        return refused.notes[0]

    return check
