"""Takes one step of plain SGD on a piecewise-linear objective in many states at once, in exact
arrays.

A layer is the set of states that are first reached at one step. This finds the same states and
edges as `Process.successors` does one at a time. The oracle is asked once for each of its branches,
and that branch's guards then select the other states of the layer where its formula holds.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from operator import mul
from typing import Any, NamedTuple

import numpy as np
from gmpy2 import mpq

from lastiterate.arithmetic.number import is_infinite
from lastiterate.arithmetic.quick import plain, quick
from lastiterate.errors import NoColumnError
from lastiterate.model import Process, Query, State, TracedOracle
from lastiterate.model.noise.oracle import MEMORY
from lastiterate.model.noise.tracing.branch import OracleBranch
from lastiterate.model.noise.tracing.traced_query import Part, reader_of
from lastiterate.symbolic import Expression
from lastiterate.symbolic.columns import Column, columns_of

_STATES_PER_BRANCH = 8
"""Selecting the states of one branch costs about as much as asking the oracle at this many
states."""

_Laws = tuple[Any, list[Column]]
"""Some rows of a layer, and columns that hold each value and probability of their laws in turn."""


class Edges(NamedTuple):
    """The edges out of a layer, in the order of their sources. `counts` says how many each source
    has, and `chances` are indices into `probabilities`."""

    counts: Any
    targets: Any
    chances: Any
    probabilities: list[Any]


class Layers(Sequence[State]):
    """All the states found so far. Only those of the newest layer keep their last noise and
    subgradient."""

    def __init__(self, process: Process, states: Sequence[State], waiting: int) -> None:
        self.process = process
        self.points = Column.listing([state.x for state in states])
        self._first = len(states) - waiting
        last = states[self._first :]
        self._last_noises = Column.listing([state.last_noise for state in last])
        self._last_subgradients = Column.listing([state.last_subgradient for state in last])
        self._subgradients = Column.listing(process.subgradient_table(1))

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, node: Any) -> Any:
        node = range(len(self))[node]
        x, row = self.points.number(node), node - self._first
        if row < 0:
            return State(x)
        w, g = plain(self._last_noises.number(row)), plain(self._last_subgradients.number(row))
        return State(x, last_noise=w, last_subgradient=g)

    def expand(self, k: int, is_timed: bool, max_edges: float) -> Edges:
        """Take step k from the newest layer, add the new states, and return the edges. If it raises
        `NoColumnError`, the states are unchanged."""
        problem, size = self.process.problem, len(self)
        f, x = problem.piecewise_linear, self.points[self._first :]
        g = self._subgradients[x.places_among(f.corners)]
        sources, noises, chances = [], [], []
        probabilities: list[Any] = []
        for rows, numbers in self._laws(k, x, g, max_edges):
            for w, chance in zip(numbers[::2], numbers[1::2], strict=True):
                places = np.zeros_like(rows) if chance.is_constant else np.arange(len(rows))
                sources.append(rows)
                noises.append(w.spread(len(rows)))
                chances.append(len(probabilities) + places)
                probabilities += [plain(chance.number(row)) for row in range(places[-1] + 1)]
        order = np.argsort(source := np.concatenate(sources), kind="stable")
        source, w = source[order], Column.joined(noises)[order]
        y = x[source] + Column.of(-problem.stepsize_at(k)) * (g[source] + w)
        for end, choose in ((f.domain.lower, np.maximum), (f.domain.upper, np.minimum)):
            y = y if is_infinite(end) else y.limited(Column.of(end), choose)

        # Equal points are merged. The `known` older states come first, and so keep their numbers.
        both, known = Column.joined([self.points, y]).reduced(), 0 if is_timed else size
        _, firsts, kinds = np.unique(
            both.numerators[size - known :], return_index=True, return_inverse=True
        )
        is_new = firsts >= known
        nodes = np.where(is_new, size - 1 + np.cumsum(is_new), firsts)
        new = firsts[is_new] - known
        self.points, self._first = both[np.concatenate([np.arange(size), size + new])], size
        self._last_noises, self._last_subgradients = w[new], g[source[new]]
        targets = nodes[kinds[known:]]
        return Edges(np.bincount(source), targets, np.concatenate(chances)[order], probabilities)

    def sum_of_gaps(self, weights: Sequence[Any]) -> Any:
        """Σ weight·(f − f⋆), with one weight for each state."""
        f = self.process.problem.piecewise_linear
        pieces = self.points.places_among(f.kinks) // 2
        slopes, intercepts = Column.listing(f.slopes), Column.listing(f.intercepts)
        gaps = slopes[pieces] * self.points + intercepts[pieces]
        return sum(map(mul, weights, gaps.numerators.tolist())) * mpq(1, gaps.denominator)

    def _laws(self, k: int, x: Column, g: Column, max_edges: float) -> Iterator[_Laws]:
        """The law at every row of the layer, one branch of the oracle at a time."""
        oracle, left = self.process.oracle, np.arange(len(x))
        if oracle is None:
            yield left, _constants(self.process.noise, len(x), max_edges)
            return
        for _ in range(_STATES_PER_BRANCH + len(x) // _STATES_PER_BRANCH):
            law, branch = oracle.ask(query := self._query(k, left[0]))
            holds = _where_it_holds(branch, query, x[left], g[left])
            rows, left = left[holds], left[~holds]
            numbers = _constants(law, len(rows), max_edges)
            if formulas := [expression for atom in branch.atoms for expression in atom]:
                numbers = list(map(Column.of, _evaluated(formulas, query, x[rows], g[rows])))
            self._report(k, oracle, branch, rows, numbers)
            yield rows, numbers
            if not len(left):
                return
            max_edges -= len(rows) * len(law.atoms)
        raise NoColumnError

    def _report(
        self, k: int, oracle: TracedOracle, branch: OracleBranch, rows: Any, numbers: list[Column]
    ) -> None:
        """Tell the oracle that a branch was used on these rows, so that it can check some of them.
        The first row was already asked about directly."""
        oracle.count_uses(
            branch,
            len(rows) - 1,
            lambda i: self._query(k, rows[i + 1]),
            lambda i: [column.number(i + 1) for column in numbers],
        )

    def _query(self, k: int, row: int) -> Query:
        return self.process.query(k, self[self._first + row])


def _constants(law: Any, states: int, max_edges: float) -> list[Column]:
    """Constant columns for the values and probabilities of one law."""
    if not law.ratios or states * len(law.atoms) > max_edges:
        raise NoColumnError
    return [Column.of(number) for atom in law.atoms for number in atom]


def _where_it_holds(branch: OracleBranch, query: Query, x: Column, g: Column) -> Any:
    """A mask of the rows on which the branch's guards hold. All rows are at one step, so they
    differ only in x and the subgradient."""
    if not MEMORY.isdisjoint(branch.reads):
        raise NoColumnError
    varying = {Part("x"), Part("subgradient")}
    guards = [guard for guard in branch.guards if varying & guard.expression.variables]
    holds = np.ones(len(x), bool)
    found = _evaluated([guard.expression for guard in guards], query, x, g)
    for guard, values in zip(guards, found, strict=True):
        if isinstance(values, Column):
            holds &= values.against(Column.of(quick(guard.value)), np.equal)
        else:
            holds &= values == guard.value
    return holds


def _evaluated(expressions: list[Expression], query: Query, x: Column, g: Column) -> list[Any]:
    columns, value_of = {Part("x"): x, Part("subgradient"): g}, reader_of(query)
    return columns_of(expressions, lambda part: columns.get(part) or value_of(part))
