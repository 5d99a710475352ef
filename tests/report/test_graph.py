from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from lastiterate.catalogue import catalogue
from lastiterate.report.graph import drawings

IDS = st.sampled_from(["a", "b", "lemma-3", "a-much-longer-name", "e", "f", "g"])


@given(st.dictionaries(IDS, st.lists(IDS, max_size=3, unique=True)))
def test_any_graph_is_drawn_whole_and_without_overlap(uses):
    """Cycles and claims outside the audit included."""
    drawn = drawings(uses)
    edges = [(used, id) for id in uses for used in uses[id]]
    ids = [node.id for drawing in drawn for node in drawing.nodes]
    assert sorted(ids) == sorted({id for edge in edges for id in edge})
    assert sum(len(drawing.edges) for drawing in drawn) == sum(a != b for a, b in edges)
    for drawing in drawn:
        assert all(n.width / 2 < n.x < drawing.width - n.width / 2 for n in drawing.nodes)
        for a, b in combinations(drawing.nodes, 2):
            assert a.layer != b.layer or abs(a.x - b.x) > (a.width + b.width) / 2


def test_the_catalogues_arrows_point_down():
    uses = {claim.id: claim.uses for claim in catalogue()}
    heights = {node.id: node.y for drawing in drawings(uses) for node in drawing.nodes}
    assert heights["claim-8"] < heights["theorem-2"]
    assert all(heights[used] < heights[id] for id in uses for used in uses[id])
