"""Surveying one run: asking the oracle at every step and corner, and at the states it reaches."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise
from random import Random
from typing import TypeVar

from lastiterate.arithmetic import Estimate
from lastiterate.arithmetic.quick import size_in_bits
from lastiterate.errors import TooLargeError
from lastiterate.fuzzing import runs
from lastiterate.fuzzing.noise.asking import OracleAnswer, Position, advance, ask, oracle_of
from lastiterate.fuzzing.noise.outcomes import outcomes
from lastiterate.model import Problem, Vector
from lastiterate.model.noise.oracle import MEMORY, PAST, STATE
from lastiterate.model.process import Process, State
from lastiterate.progress import task

Item = TypeVar("Item")

MAX_QUERIES = 2**23
_FIRST_STEPS = 4
"""This many steps are always asked, even if the oracle seems not to read k."""
_MAX_BITS = 1800
_BREADTH = 64
_VECTOR_BREADTH = 4


def usual_breadth(run: Problem) -> int:
    """How many states an ordinary survey of this run asks at."""
    if isinstance(run.start, Vector):
        return _VECTOR_BREADTH * run.horizon
    return _BREADTH * math.isqrt(min(run.horizon, 1024))


def survey(process: Process, breadth: int, random: Random) -> Iterator[OracleAnswer]:
    """Ask the oracle along the run, step by step, at about `breadth` of the states reached.

    Where a step has too many states, the likeliest, the outermost and some random ones are kept.
    Only the fields that the oracle is known to read are varied. So the survey ends early if the
    oracle reads a new field, and the caller must start it again.
    """
    run, oracle = process.problem, oracle_of(process)
    reads, steps = oracle.reads, run.horizon - 1
    sees_state, remembers = bool(reads & STATE), bool(reads & PAST)
    is_timed = remembers or bool(process.reads)  # Whether one step can differ from another.
    corners, others = runs.corners(run), runs.special_states(run)
    if is_timed and steps * (1 + len(corners) if sees_state else 1) > MAX_QUERIES:
        raise TooLargeError(
            f"horizon: asking this oracle at each of {steps:,} steps is past the limit of "
            f"{MAX_QUERIES:,} queries"
        )
    width = max(2 if is_timed or isinstance(run.start, Vector) else 16, breadth // steps)
    layer = {Position(1, process.initial): 1.0}
    asked_before: list[OracleAnswer] = []
    expanded: set[Hashable] = set()
    with task("questioning the oracle", steps) as report:
        for k in range(1, steps + 1):
            answers = [ask(process, position) for position in layer]
            yield from answers
            states = [*corners, *others] if k <= 2 or (k == steps and sees_state) else []
            if sees_state:
                states.append(run.start)
            if sees_state and is_timed:
                # Ask at the previous step's states again, to get queries that differ only in k.
                states += [*corners, *(a.query.x for a in asked_before), others[k % len(others)]]
            likeliest = answers[0].position
            yield from (ask(process, likeliest.moved(k, x)) for x in dict.fromkeys(states))
            # One path's memory at another's state shows whether the memory alone matters.
            for this, that in pairwise(answers[:3] if remembers else ()):
                yield ask(process, this.position.moved(k, that.query.x))
            if oracle.reads != reads:
                return
            asked_before = answers[:8]
            if not is_timed:
                expanded.update(position.state.x for position in layer)
                if k >= _FIRST_STEPS and (not sees_state or len(expanded) > breadth):
                    return
            if sees_state or k == 1:
                layer = _next_layer(process, answers, list(layer.values()), width, random)
            if not sees_state:
                layer = {next(iter(layer)).moved(k + 1, run.start): 1.0}
            elif k >= _FIRST_STEPS:
                layer = {p: mass for p, mass in layer.items() if p.state.x not in expanded}
            if not layer:
                return
            report(k)


def _next_layer(
    process: Process, answers: list[OracleAnswer], masses: list[float], width: int, random: Random
) -> dict[Position, float]:
    """Up to `width` positions at the next step, the likeliest first, with their relative masses."""
    unread = dict.fromkeys(MEMORY - process.reads)
    positions: dict[State, Position] = {}
    mass_at: dict[Position, float] = {}
    for answer, mass in zip(answers, masses, strict=True):
        for outcome in _some(outcomes(answer.given), max(4, 2 * width // len(answers)), random):
            position = advance(process, answer.position, outcome)
            if not _is_workable(position.state):
                # The path is sent back to the start, so that the later steps are still asked.
                fresh = position.state._replace(
                    x=process.initial.x,
                    method=process.initial.method,
                    oracle=answer.position.state.oracle,
                )
                position = Position(position.k, fresh, is_reached=False)
            position = positions.setdefault(position.state._replace(**unread), position)
            mass_at[position] = mass_at.get(position, 0) + mass * float(outcome.weight)
    kept = sorted(mass_at, key=mass_at.__getitem__, reverse=True)
    if len(kept) > width:
        rest = sorted(kept[width // 2 :], key=lambda position: position.state.x)
        kept = [*kept[: width // 2], *_some(rest, width - width // 2, random)]
    top = mass_at[kept[0]]
    return {position: mass_at[position] / top if top else 1.0 for position in kept}


def _is_workable(state: State) -> bool:
    """Whether a path can go on from this state in exact numbers of a moderate size.

    Noise that scales with the state can double its digits at each step. A method may give only an
    interval for the state, and a vector of square roots has no exact norm.
    """
    x = state.x
    if isinstance(x, Estimate) or (isinstance(x, Vector) and runs.simplified(x) is not x):
        return False
    return size_in_bits([x, state.oracle]) <= _MAX_BITS


def _some(items: Sequence[Item], count: int, random: Random) -> Sequence[Item]:
    """Up to `count` of the items: the first, the last, and others at random."""
    if len(items) <= count:
        return items
    inner = random.sample(range(1, len(items) - 1), max(count - 2, 0))
    return [items[place] for place in (0, -1, *inner)[:count]]
