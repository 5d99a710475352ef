"""Questioning an oracle that returns laws, along one run. Every law is judged exactly.

The paper's Q_k(x, ·) is the law that the oracle *would* use at x, so it is also asked at states
that the run does not reach. It is never handed a memory that cannot occur at that step, and laws
are compared only within one run, whose stepsize and horizon they may depend on.
"""

from __future__ import annotations

from collections.abc import Iterable
from random import Random
from typing import Any, NamedTuple, TypeAlias

from lastiterate.arithmetic import Number, brief
from lastiterate.checking.comparison import at_most, equal
from lastiterate.errors import InputError, TooLargeError
from lastiterate.fuzzing.findings import (
    MEAN,
    NO_MEMORY,
    SAME_IN_STATE,
    SAME_IN_TIME,
    VARIANCE,
    Fault,
    Findings,
    place,
)
from lastiterate.fuzzing.runs import bits, landmarks
from lastiterate.model import Law, Oracle, Problem, Query, TracedOracle, Vector
from lastiterate.model.noise.oracle import MEMORY, STATE
from lastiterate.model.problem import update
from lastiterate.progress import task

MAX_QUERIES = 2**23
_OPENING = 4
"""The first steps are asked widely, whatever the oracle seems to read."""
_MEMORIES = 3
_REPEATS = 16
_MAX_BITS = 900
_UNSEEN = "; both memories occur at this step, but were not both seen to lead to this state"

Memory: TypeAlias = tuple[Any, Any]
"""The last noise and the last subgradient."""


class _Answer(NamedTuple):
    query: Query
    law: Law


class _Reached(NamedTuple):
    x: Number
    memory: Memory
    mass: float


def survey(
    oracle: Oracle, run: Problem, variance: Number | None, breadth: int, seed: int
) -> Findings:
    """Every step and every corner is covered. About `breadth` of the states reached are too: all
    where they are few, and otherwise the likeliest, the outermost and some at random."""
    memo = TracedOracle(oracle)
    while True:
        walk = _Walk(memo, run, variance, breadth, Random(seed))
        if walk.go():
            return walk.findings


class _Walk:
    """It saves work on the fields that the oracle has not read, and gives up if it reads one."""

    def __init__(
        self,
        memo: TracedOracle,
        run: Problem,
        variance: Number | None,
        breadth: int,
        random: Random,
    ) -> None:
        self.memo, self.run, self.variance, self.random = memo, run, variance, random
        self.breadth, self.reads = breadth, memo.reads
        self.findings = Findings(reads=memo.reads)
        self.remembers = bool(self.reads & MEMORY)
        self.is_timed = self.remembers or "k" in self.reads or callable(run.subgradient)
        self.judged: dict[int, _Answer] = {}
        self.by_state: dict[Number, _Answer] = {}
        self.by_state_and_memory: dict[tuple[Number, Memory], _Answer] = {}

    def go(self) -> bool:
        run, f, steps = self.run, self.run.piecewise_linear, self.run.horizon - 1
        sees_state, others = bool(self.reads & STATE), landmarks(run)
        if self.is_timed and steps * (1 + sees_state * len(f.corners)) > MAX_QUERIES:
            raise TooLargeError(
                f"horizon: asking this oracle at each of {steps:,} steps is past the limit of "
                f"{MAX_QUERIES:,} queries"
            )
        width = max(2 if self.is_timed else 16, self.breadth // max(steps, 1)) if sees_state else 1
        layer = [_Reached(run.start, (None, None), 1.0)]
        before: list[Number] = []
        expanded: set[Number] = set()
        with task("questioning the oracle", steps) as report:
            for k in range(1, steps + 1):
                probes: list[Number] = []
                if k <= 2:
                    probes = [*f.corners, *others]
                elif (k <= _OPENING and len(f.corners) < 100) or (sees_state and self.is_timed):
                    # The states of the step before are asked again, to differ in k alone.
                    probes = [*f.corners, *before, others[k % len(others)]]
                    probes += others if k == steps else []
                laws = self._step(k, layer, probes)
                if self.memo.reads != self.reads:
                    return False
                before = [reached.x for reached in layer[:8]]
                if not self.is_timed:
                    expanded.update(reached.x for reached in layer)
                    if k >= _OPENING and (not sees_state or len(expanded) > self.breadth):
                        break
                spent = expanded if k >= _OPENING else set()
                if not (layer := self._following(layer, laws, width, spent)):
                    break
                report(k)
        answers = list(self.judged.values())
        self._confirm(self.random.choices(answers, k=_REPEATS) if answers else [])
        return True

    def _step(self, k: int, layer: list[_Reached], probes: list[Number]) -> list[_Answer]:
        """Returns the answer for each entry of `layer`."""
        occurring = {self._relevant(reached.memory): reached.memory for reached in layer}
        shared = self._some(list(occurring.items()), _MEMORIES)
        cells: dict[Number, dict[Memory, Memory]] = {}
        for x, memory, _ in layer:
            cells.setdefault(x, {})[self._relevant(memory)] = memory
        for x in probes:
            cells.setdefault(x, {})
        run, findings = self.run, self.findings
        by_memory: dict[Memory, _Answer] = {}
        answered: dict[tuple[Number, Memory], _Answer] = {}
        for x, own in cells.items():
            g, cell = run.subgradient_at(k, x), []
            for key, memory in (own | {a: b for a, b in shared if a not in own}).items():
                query = Query(k, x, g, run.stepsize, run.horizon, *memory)  # type: ignore[arg-type]
                cell.append(answer := _Answer(query, self.memo(query)))
                answered[x, key] = answer
                self._compare(SAME_IN_STATE, by_memory.setdefault(key, answer), answer)
                earlier = self.by_state_and_memory.setdefault((x, key), answer)
                self._compare(SAME_IN_TIME, earlier, answer)
            findings.queries += len(cell)
            findings.cases[NO_MEMORY] += k > 1
            odd = next((answer for answer in cell if answer.law is not cell[0].law), None)
            if odd is not None:
                known, is_hypothetical = findings.faults.get(NO_MEMORY), odd not in cell[: len(own)]
                if known is None or known.is_hypothetical > is_hypothetical:
                    fault = self._difference(cell[0], odd, _UNSEEN * is_hypothetical)
                    findings.faults[NO_MEMORY] = fault._replace(is_hypothetical=is_hypothetical)
            elif self.remembers:
                earlier = self.by_state.setdefault(x, cell[0])
                findings.cases[SAME_IN_TIME] += earlier is not cell[0]
                if earlier.law is not cell[0].law and findings.drift is None:
                    findings.drift = self._difference(earlier, cell[0])
            # Where memory matters, the moments count only under a memory that leads to this state.
            for answer in cell if odd is None else cell[: len(own)]:
                self._judge_moments(answer)
        return [answered[x, self._relevant(memory)] for x, memory, _ in layer]

    def _relevant(self, memory: Memory) -> Memory:
        noise, subgradient = memory
        return (
            noise if "last_noise" in self.reads else None,
            subgradient if "last_subgradient" in self.reads else None,
        )

    def _some(self, items: list[Any], count: int) -> list[Any]:
        """The first, the last, and others at random."""
        if len(items) <= count:
            return items
        return [items[0], items[-1], *self.random.sample(items[1:-1], max(count - 2, 0))][:count]

    def _following(
        self, layer: list[_Reached], answers: list[_Answer], width: int, spent: set[Number]
    ) -> list[_Reached]:
        domain = self.run.objective.domain
        found: dict[tuple[Number, Memory], _Reached] = {}
        for reached, (query, law) in zip(layer, answers, strict=True):
            atoms: Any = law.atoms
            if len(atoms) > (most := max(4, 2 * width // len(layer)) if width > 1 else 1):
                atoms = [atoms[i] for i in self._some(range(len(atoms)), most)]  # type: ignore[arg-type]
            for w, chance in atoms:
                x = update(domain, query.x, query.stepsize, query.subgradient, w)
                # Noise that scales with the state can double its digits at each step. Such a path
                # is sent back to the start, so that the later steps are still asked.
                if bits(x) > _MAX_BITS:
                    x = self.run.start
                if spent and x in spent:
                    continue
                key = x, self._relevant(memory := (w, query.subgradient))
                mass = reached.mass * float(chance) + (found[key].mass if key in found else 0)
                found[key] = _Reached(x, memory, mass)
        kept = sorted(found.values(), key=lambda reached: -reached.mass)
        if len(kept) > width:
            rest = sorted(kept[width // 2 :], key=lambda reached: float(reached.x))
            kept = kept[: width // 2] + self._some(rest, width - width // 2)
        top = kept[0].mass if kept else 0
        return [reached._replace(mass=reached.mass / top if top else 1.0) for reached in kept]

    def _judge_moments(self, answer: _Answer) -> None:
        (query, law), findings = answer, self.findings
        findings.cases[MEAN] += 1
        findings.cases[VARIANCE] += 1
        if self.judged.setdefault(id(law), answer) is not answer:
            return
        if isinstance(law.atoms[0][0], Vector):
            raise InputError(f"the oracle returned vectors on {query}; Theorem 2 is about numbers")
        findings.largest = max(findings.largest, law.second_moment)
        if law.mean != 0 and MEAN not in findings.faults:
            label = f"E[W] at {place(query, self.reads)}{law.rounding_hint()}"
            findings.faults[MEAN] = Fault(equal(law.mean, 0, label), (query,))
        limit = self.variance
        if limit is not None and law.second_moment > limit and VARIANCE not in findings.faults:
            label = f"E[W²] against σ², at {place(query, self.reads)}"
            findings.faults[VARIANCE] = Fault(at_most(law.second_moment, limit, label), (query,))

    def _compare(self, assumption: str, first: _Answer, second: _Answer) -> None:
        if first is not second:
            self.findings.cases[assumption] += 1
            # A memo makes equal laws one object.
            if first.law is not second.law and assumption not in self.findings.faults:
                self.findings.faults[assumption] = self._difference(first, second)

    def _difference(self, first: _Answer, second: _Answer, remark: str = "") -> Fault:
        self._confirm([first, second] * 4)
        w = min(set(first.law.atoms) ^ set(second.law.atoms))[0]
        here, there = (place(answer.query, self.reads) for answer in (first, second))
        label = f"P(W = {brief(w)}) at {here}, and at {there}{remark}"
        chances = first.law.probability(w), second.law.probability(w)
        return Fault(equal(*chances, label), (first.query, second.query))

    def _confirm(self, answers: Iterable[_Answer]) -> None:
        for query, law in answers:
            if (again := TracedOracle(self.memo.oracle)(query)) != law:
                raise InputError(
                    f"the oracle is not pure: on {query} it gave {repr(law)[:200]}, and then "
                    f"{repr(again)[:200]}. It must return the law of the noise, not a draw, and "
                    "keep no state; what it may remember is in query.last_noise"
                )
