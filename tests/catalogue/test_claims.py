"""The plugin runs every claim of the catalogue as a test named after it. A true claim gets a
quarter of its draws here, and all of them in the slow profile."""

from dataclasses import replace

import pytest

from lastiterate import audit
from lastiterate.catalogue import catalogue

test_catalogue = [
    claim if claim.expected == "refuted" else replace(claim, draws=max(claim.draws // 4, 1))
    for claim in catalogue()
]


@pytest.mark.slow
def test_the_whole_audit_is_as_expected():
    assert [result.id for result in audit(prove=True, jobs=None) if not result.as_expected] == []
