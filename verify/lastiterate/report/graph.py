"""Laying out the graph of which claim uses which, in layers and with few crossings.

This is Sugiyama's method: assign layers, order each layer by its neighbours, and then place it.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from itertools import accumulate, combinations, pairwise
from statistics import fmean

HEIGHT = 26
_LAYER, _GAP, _MARGIN, _LETTER, _PADDING = 60, 18, 6, 7.3, 34
_SWEEPS = 24

Uses = Mapping[str, Sequence[str]]


@dataclass(eq=False)
class Node:
    """A claim or, with no `id`, the point where a long edge passes through a layer."""

    id: str
    layer: int
    x: float = 0
    above: list[Node] = field(default_factory=list, repr=False)
    below: list[Node] = field(default_factory=list, repr=False)

    @property
    def width(self) -> float:
        return _LETTER * len(self.id) + _PADDING if self.id else 0

    @property
    def y(self) -> float:
        return _MARGIN + HEIGHT / 2 + self.layer * _LAYER


@dataclass(frozen=True)
class Drawing:
    """One connected graph. `edges` are SVG paths, each from a claim to one that uses it."""

    nodes: list[Node]
    edges: list[str]
    width: float
    height: float


def drawings(uses: Uses) -> list[Drawing]:
    """One drawing for each connected component that has an edge, the largest first."""
    parts: list[set[str]] = []
    for id, used in uses.items():
        if used:
            touched = [part for part in parts if not part.isdisjoint([id, *used])]
            parts = [part for part in parts if part not in touched] + [{id, *used}.union(*touched)]
    order = dict.fromkeys([*uses, *(id for used in uses.values() for id in used)])
    graphs = [{id: uses.get(id, ()) for id in order if id in part} for part in parts]
    return [_draw(graph) for graph in sorted(graphs, key=len, reverse=True)]


def _draw(uses: Uses) -> Drawing:
    nodes = {id: Node(id, layer) for id, layer in _layers(uses).items()}
    routes = [_route(nodes[each], nodes[id]) for id in uses for each in uses[id] if each != id]
    everything = [*nodes.values(), *(bend for route in routes for bend in route[1:-1])]
    rows: list[list[Node]] = [[] for _ in range(max(node.layer for node in everything) + 1)]
    for node in everything:
        rows[node.layer].append(node)
    rows = _untangled(rows)
    _spread(rows, routes)
    left = min(node.x - node.width / 2 for node in everything) - _MARGIN
    for node in everything:
        node.x -= left
    width = max(node.x + node.width / 2 for node in everything) + _MARGIN
    height = max(node.y for node in everything) + HEIGHT / 2 + _MARGIN
    return Drawing(list(nodes.values()), list(map(_path, routes)), width, height)


def _layers(uses: Uses) -> dict[str, int]:
    """The layer of each claim: below all that it uses, and close above the claims that use it."""
    acyclic = {id: list(used) for id, used in uses.items()}
    while True:
        try:
            order = list(TopologicalSorter(acyclic).static_order())
            break
        except CycleError as cycle:
            used, user, *_ = cycle.args[1]
            acyclic[user].remove(used)
    layers: dict[str, int] = {}
    for id in order:
        layers[id] = max((layers[used] + 1 for used in acyclic[id]), default=0)
    for id in reversed(order):
        users = [layers[user] for user in acyclic if id in acyclic[user]]
        if len(users) >= max(len(acyclic[id]), 1):
            layers[id] = min(users) - 1
    return {id: layers[id] for id in uses}


def _route(start: Node, end: Node) -> list[Node]:
    """The nodes along an edge, with one added in each layer that it crosses."""
    route = [start, *(Node("", layer) for layer in range(start.layer + 1, end.layer)), end]
    if start.layer < end.layer:
        for upper, lower in pairwise(route):
            upper.below.append(lower)
            lower.above.append(upper)
    return route


def _untangled(rows: list[list[Node]]) -> list[list[Node]]:
    """Sweep down and up, sorting each row by its neighbours' places, and keep the best order."""
    tried = []
    for sweep in range(_SWEEPS):
        upward = sweep % 2 == 1
        for row in reversed(rows) if upward else rows:
            pulls = {n: [m.x for m in (n.below if upward else n.above)] or [n.x] for n in row}
            row.sort(key=lambda node: fmean(pulls[node]))
            _place(row, [fmean(pulls[node]) for node in row])
        tried.append((sum(map(_crossings, rows)), [list(row) for row in rows]))
    return min(tried, key=lambda attempt: attempt[0])[1]


def _crossings(row: list[Node]) -> int:
    return sum(a.x > b.x for u, v in combinations(row, 2) for a in u.below for b in v.below)


def _spread(rows: list[list[Node]], routes: list[list[Node]]) -> None:
    """Move claims toward their neighbours and toward the middle, and straighten long edges."""
    bends = {bend: route[1:-1] for route in routes if len(route) > 3 for bend in route[1:-1]}

    def wanted(node: Node) -> float:
        near = fmean([other.x for other in node.above + node.below] or [node.x])
        if node in bends:
            return 0.1 * near + 0.9 * fmean(bend.x for bend in bends[node])
        return 0.85 * near

    for sweep in range(4 * _SWEEPS):
        for row in reversed(rows) if sweep % 2 else rows:
            _place(row, list(map(wanted, row)))


def _place(row: list[Node], wanted: list[float]) -> None:
    """Place a row as near to `wanted` as its order and widths allow, by isotonic regression."""
    steps = ((a.width + b.width) / 2 + _GAP for a, b in pairwise(row))
    offsets = list(accumulate(steps, initial=0.0))
    pools: list[list[float]] = []
    for x, offset in zip(wanted, offsets, strict=False):
        pools.append([x - offset])
        while len(pools) > 1 and fmean(pools[-2]) > fmean(pools[-1]):
            pools[-2:] = [pools[-2] + pools[-1]]
    shifts = (mean for pool in pools for mean in [fmean(pool)] * len(pool))
    for node, shift, offset in zip(row, shifts, offsets, strict=False):
        node.x = shift + offset


def _path(route: list[Node]) -> str:
    commands: list[str] = []
    for upper, lower in pairwise(route):
        start, end = _port(upper, lower), _port(lower, upper)
        top, bottom = upper.y + HEIGHT / 2, lower.y - HEIGHT / 2 - 6 * bool(lower.id)
        middle = (top + bottom) / 2
        commands.append(
            f"{'L' if commands else 'M'}{start:.0f} {top:.0f}"
            f"C{start:.0f} {middle:.0f} {end:.0f} {middle:.0f} {end:.0f} {bottom:.0f}"
        )
    return "".join(commands) + "v1"


def _port(node: Node, other: Node) -> float:
    """Where an edge meets a box: toward the side that it comes from, so arrowheads stay apart."""
    lean = other.x - node.x
    return node.x + 0.45 * node.width * lean / (abs(lean) + 120)
