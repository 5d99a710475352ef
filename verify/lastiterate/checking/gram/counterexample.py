"""Finds counterexamples in whatever dimension they need.

A semidefinite programme proposes one. It counts only if the claim's strategies admit it, and the
claim itself fails on it in exact arithmetic.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import cycle, islice, zip_longest
from typing import TYPE_CHECKING, Any

from gmpy2 import mpq

from lastiterate.arithmetic import Rational
from lastiterate.arithmetic.functions import rigorous
from lastiterate.arithmetic.quick import plain, quick
from lastiterate.arithmetic.work import Meter, OutOfWork
from lastiterate.checking.case import Case, Status, judge
from lastiterate.checking.claim import Claim
from lastiterate.checking.comparison import Comparison
from lastiterate.checking.deadline import is_past_deadline, within_deadline
from lastiterate.checking.gram.tracing import FreedCase, TracedBranch
from lastiterate.checking.inputs import Inputs
from lastiterate.errors import InputError
from lastiterate.model import ConvexHull, Interpolant, Law, Problem, Vector
from lastiterate.model.inputs.scope import Objectives, Runs, dimension_of
from lastiterate.model.value import literal
from lastiterate.proofs.gram.constants import Impossible, Preferences
from lastiterate.proofs.gram.objective import ClassMember, Constant
from lastiterate.proofs.gram.programme import Programme, programmes_of
from lastiterate.proofs.gram.run import FreeVector, Inner
from lastiterate.proofs.theorem import Unprovable

if TYPE_CHECKING:
    from lastiterate.checking.gram.numerics import Proposal

MAX_BRANCHES = 64
_MAX_SETTINGS = 24
_MAX_REPLAYS = 12
_REPLAY_NANOSECONDS = 5e9
_HORIZONS = (2, 3, 4, 6, 8, 12, 16)
_SIZES = (1, mpq(1, 16), 16)
_ALLOWANCE = 400_000
"""The work that one shard may spend here, in estimated microseconds."""


class Refuter:
    """The search for a counterexample to one claim. It spends a fixed allowance of work, which is
    estimated from the sizes of its programmes."""

    def __init__(self, claim: Claim, seed: int) -> None:
        self.claim, self.seed = claim, seed
        self.solved: list[Programme] = []
        self.last_tried: tuple[FreedCase, Preferences] | None = None
        self._left = _ALLOWANCE

    def counterexample(self, cases: Iterable[Inputs]) -> Case | None:
        """A case on which the claim fails, or None. Each of the drawn `cases` gives values to the
        claim's numbers. Every size of programme is tried once before any is tried again, from the
        smallest and with unconstrained objectives first."""
        for candidates in zip_longest(*self._by_size(cases)):
            for setting, branch, preferences in filter(None, candidates):
                if is_past_deadline():
                    return None
                if self.solved and _cost_of_solving(branch) > self._left:
                    continue
                if (case := self._failure(setting, branch, preferences)) is not None:
                    return self._shortened(setting, case)
        return None

    def _by_size(
        self, cases: Iterable[Inputs]
    ) -> list[list[tuple[FreedCase, TracedBranch, Preferences]]]:
        """The branches to try, in one list for each size of programme."""
        found: dict[Any, list[tuple[FreedCase, TracedBranch, Preferences]]] = {}
        for setting, preferences in _settings(self.claim, cases):
            for branch in islice(setting.branches(), MAX_BRANCHES):
                self._left -= _cost_of_tracing(branch)
                if branch.goals:
                    projects = not all(f.is_unconstrained for f in branch.run.objectives)
                    size = projects, len(branch.run.is_gradient)
                    found.setdefault(size, []).append((setting, branch, preferences))
            if self._left < _ALLOWANCE * 3 / 4:
                break
        return [found[size] for size in sorted(found)]

    def _failure(
        self, setting: FreedCase, branch: TracedBranch, preferences: Preferences
    ) -> Case | None:
        self.last_tried = setting, preferences
        for programme in programmes_to_refute(branch, preferences):
            self._left -= _cost_of_tracing(branch)
            if programme not in self.solved:
                self.solved.append(programme)
                self._left -= _cost_of_solving(branch)
                if (case := failure(setting, branch, programme, self.seed)) is not None:
                    return case
        return None

    def _shortened(self, setting: FreedCase, case: Case) -> Case:
        """The failure at the shortest horizon that has one, among those that the search skipped on
        its way to this `case`."""
        if not any(isinstance(s, Runs) and s.has_any_horizon for s in setting.free.values()):
            return case
        longest = setting.horizon or 2
        tried = max((horizon for horizon in _HORIZONS if horizon < longest), default=longest)
        for shorter in (replace(setting, horizon=n) for n in range(tried + 1, longest)):
            for branch in islice(shorter.branches(), MAX_BRANCHES):
                found = self._failure(shorter, branch, Preferences(strictly=True))
                if found is not None:
                    return found
        return case


def _cost_of_tracing(branch: TracedBranch) -> int:
    return 300 + 30 * len(branch.run.vectors)


def _cost_of_solving(branch: TracedBranch) -> int:
    return 3000 + len(branch.run.is_gradient) ** 4


def _settings(claim: Claim, cases: Iterable[Inputs]) -> Iterator[tuple[FreedCase, Preferences]]:
    """The settings to try, each with its preferences. Those that differ in their numbers come
    first. Later ones take their constants from the objective that was drawn, and pin numbers at
    other sizes."""
    distinct: dict[str, FreedCase] = {}
    repeated: list[FreedCase] = []
    for case, horizon in zip(cases, cycle(_HORIZONS), strict=False):
        if not (setting := FreedCase(claim, case, horizon)).free:
            return
        if distinct.setdefault(_numbers(setting), setting) is setting:
            yield setting, Preferences(strictly=True)
        else:
            repeated.append(setting)
    for number, setting in enumerate([*repeated, *distinct.values()][:_MAX_SETTINGS]):
        yield setting, Preferences(_constants(setting), _SIZES[number % len(_SIZES)], True)


def _numbers(setting: FreedCase) -> str:
    """A key for all that a setting's programmes can depend on, with any dimension that a strategy
    states."""

    def of(name: str, value: Any) -> Any:
        if (scope := setting.free.get(name)) is None:
            return value
        steps = (value.stepsize, setting.horizon_of(name)) if isinstance(scope, Runs) else ()
        scope = getattr(scope, "objectives", scope)
        is_stated = getattr(getattr(scope, "points", scope), "dimension", None) is not None
        return steps, is_stated and dimension_of(value)

    return literal([of(name, value) for name, value in setting.case.items()])


def _constants(setting: FreedCase) -> dict[Constant, Any]:
    """The constants of the objectives that were drawn, where they are rational."""
    found = {}
    for name, scope in setting.free.items():
        f = setting.case[name].objective if isinstance(scope, Runs) else setting.case[name]
        for field in ("smoothness", "strong_convexity", "lipschitz"):
            if isinstance(scope, Runs | Objectives) and isinstance(getattr(f, field), Rational):
                found[Constant(name, field)] = quick(getattr(f, field))
    return found


def programmes_to_refute(branch: TracedBranch, preferences: Preferences) -> Iterator[Programme]:
    """One programme for each way in which a goal could fail. Each objective is given a minimiser,
    since a real one needs it."""
    run = branch.run
    with suppress(Impossible, Unprovable, ArithmeticError, ValueError):
        for f in run.objectives if branch.goals else ():
            f.name_a_minimiser()
        for goal in branch.goals or ():
            reverse = Comparison(goal.rhs, "≤", goal.lhs, "")
            for way in (goal, reverse) if goal.relation == "=" else (goal,):
                yield from filter(_has_vectors, programmes_of(run, way, preferences))


def _has_vectors(programme: Programme) -> bool:
    forms = (*programme.inequalities, *programme.equations, programme.lhs, programme.rhs)
    return any(isinstance(name, Inner) for form in forms for name in form)


def failure(
    setting: FreedCase,
    branch: TracedBranch,
    programme: Programme,
    seed: int,
    is_narrow: bool = False,
) -> Case | None:
    """A real case that is built from the programme's solution, and on which the claim fails, or
    None. With `is_narrow`, the violation may be very small."""
    drawn = {dimension_of(setting.case[name]) for name in setting.free}
    replays = 0
    for proposal in _proposals(programme, is_narrow):
        needed = max(2, len(proposal.basis[0]))
        for dimension in sorted({needed, *(d for d in drawn if d > needed)}):
            # A proposal may fit no objective, and the claim may be undefined on it.
            with suppress(InputError, OutOfWork), within_deadline(), Meter(_REPLAY_NANOSECONDS):
                inputs = _RealInputs(programme, proposal, dimension).of(branch.inputs)
                if setting.admits(inputs):
                    replays += 1
                    # A failure must repeat, in case the claim is not pure.
                    case = judge(setting.claim, inputs, seed)
                    if case.status is Status.FAILS is judge(setting.claim, inputs, seed).status:
                        return case
                    break
        if replays >= _MAX_REPLAYS or is_past_deadline():
            break
    return None


def _proposals(programme: Programme, is_narrow: bool) -> Iterator[Proposal]:
    """The solver's proposals. There are none if the programme's numbers overflow floats, or if
    NumPy's linear algebra fails, which raises a `ValueError`."""
    from lastiterate.checking.gram.numerics import Numerics

    with suppress(ArithmeticError, ValueError):
        yield from Numerics(programme).counterexamples(is_narrow)


class _RealInputs:
    """Builds real vectors and objectives of this `dimension` from a proposal, in place of their
    stand-ins."""

    def __init__(self, programme: Programme, proposal: Proposal, dimension: int) -> None:
        self.programme, self.scalars, self.dimension = programme, proposal.scalars, dimension
        self.basis = [row + [mpq(0)] * (dimension - len(row)) for row in proposal.basis]

    def of(self, stand_ins: Inputs) -> Inputs:
        return {name: self._input(value) for name, value in stand_ins.items()}

    def _input(self, value: Any) -> Any:
        if isinstance(value, FreeVector):
            return self._vector(value.terms)
        if isinstance(value, ClassMember):
            return self._objective(value)
        if isinstance(value, Problem) and isinstance(value.objective, ClassMember):
            f, start = self._objective(value.objective), self._input(value.start)
            return value.replace(objective=f, noise=Law([(0 * start, 1)]), start=start)
        return value

    def _vector(self, terms: Mapping[int, Any]) -> Vector:
        return Vector(
            _rational(sum(c * self.basis[i][axis] for i, c in terms.items()))
            for axis in range(self.dimension)
        )

    def _objective(self, f: ClassMember) -> Interpolant:
        vectors = self.programme.vectors
        samples = sorted(f.samples.values(), key=lambda sample: sample.gap is not None)
        constants = {
            name.field: _rational(value)
            for name, value in self.programme.constants.items()
            if name.objective == f.name and name.field != "diameter"
        }
        corners = (self._vector(vectors[f.run.place_of(x)]) for x in f.domain.members)
        return Interpolant(
            [self._vector(vectors[sample.point]) for sample in samples],
            [plain(self.scalars[sample.gap]) if sample.gap else 0 for sample in samples],
            [self._vector(vectors[sample.gradient]) for sample in samples],
            domain=None if f.is_unconstrained else ConvexHull(corners),
            **constants,
        )


def _rational(number: Any) -> Any:
    """The number, or a rational close to it. A step such as 1/√n leads to irrational points. The
    objective is fitted at rational points nearby, and the run on that objective is still exact."""
    if isinstance(number := quick(number), mpq):
        return plain(number)
    return Rational(math.floor(rigorous(number * 10**15).lower), 10**15)
