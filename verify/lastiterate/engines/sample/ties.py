"""Finds how near to a tie each comparison in a run can come without being an exact tie.

That distance is the comparison's separation. If the two sides differ by less, they are equal, and
so floats can decide a tie. A run that stays on one grid has the same separation at all times. In
others, such as momentum, the grid gets finer at every step. Ties are then likely only while it is
still coarse: just after the start, or just after a projection onto an end of the domain.
"""

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

from lastiterate.symbolic import Expression, Operation
from lastiterate.symbolic.expression import in_order
from lastiterate.symbolic.grids import ValueGrid, find_grids, separation_at, union

FINEST = 2.0**-44
"""A smaller separation is of no use, as rounding errors are as large."""
_MOST_STEPS = 48
_DECISIONS = (Operation.LESS, Operation.EQUAL, Operation.FLOOR)

Grids = Mapping[Hashable, ValueGrid | None]


class Separations(NamedTuple):
    lasting: dict[Expression, float]
    """For each comparison, a separation that holds at every step, or 0 if none is known."""
    fading: frozenset[Expression] = frozenset()
    """Comparisons whose separation after t steps is `first`·`rate`ᵗ, down to `FINEST`."""
    first: float = 0.0
    rate: float = 0.0


def separations(
    updates: Mapping[Hashable, Expression],
    others: Sequence[Expression],
    start: Grids,
    inputs: Grids,
) -> Separations:
    """The separations of the comparisons and floors in `updates` and `others`. The variables that
    are updated begin on the grids `start`, and may return to them. The rest lie on `inputs`."""
    nodes, state = in_order([*updates.values(), *others]), dict(start)
    decisions = [node for node in nodes if node.operation in _DECISIONS]
    grids: dict[Expression, ValueGrid | None] = {}
    history = []
    while True:
        find_grids(nodes, {**inputs, **state}, grids)
        history.append({node: separation_at(node, grids) for node in decisions})
        following = {name: union(state[name], grids[update]) for name, update in updates.items()}
        changed = {name for name in updates if not _is_same(state[name], following[name])}
        if not changed:
            break
        for name in changed:
            grid = following[name]
            is_useful = grid and not 0 < grid.spacing < FINEST and len(history) < _MOST_STEPS
            state[name] = grid if is_useful else None
        nodes = [node for node in nodes if not node.variables.isdisjoint(updates)]
    # Comparisons with one separation share their code.
    least = min((s for s in history[-1].values() if s > FINEST), default=0.0)
    lasting = {
        node: min(separation, least or separation) for node, separation in history[-1].items()
    }
    if not (fading := frozenset(n for n in decisions if history[0][n] > FINEST > lasting[n])):
        return Separations(lasting)
    first, *later = (max(min(map(found.__getitem__, fading)), FINEST / 2) for found in history)
    rate = min((then / first) ** (1 / steps) for steps, then in enumerate(later, 1))
    return Separations(lasting, fading, first, rate)


def grids_of(
    expressions: Mapping[Hashable, Expression], inputs: Grids
) -> dict[Hashable, ValueGrid | None]:
    """The grid that each expression lies on, if its variables lie on the grids `inputs`."""
    grids: dict[Expression, ValueGrid | None] = {}
    find_grids(in_order(expressions.values()), inputs, grids)
    return {name: union(grids[expression]) for name, expression in expressions.items()}


def _is_same(grid: ValueGrid | None, wider: ValueGrid | None) -> bool:
    if grid is None or wider is None:
        return grid is wider
    return (grid.spacing, len(grid.offsets)) == (wider.spacing, len(wider.offsets))
