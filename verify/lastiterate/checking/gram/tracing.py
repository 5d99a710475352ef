"""Runs a claim with its numbers fixed, and with stand-ins for its vectors and objectives."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from lastiterate.arithmetic import Whole
from lastiterate.arithmetic.watch import Watch
from lastiterate.checking.claim import Claim
from lastiterate.checking.comparison import Comparison, Unmet
from lastiterate.checking.inputs import Inputs, handed_over, listed, reads, resolve
from lastiterate.errors import InputError
from lastiterate.model import Law, Objective, Problem
from lastiterate.model.inputs.range import StrategyRange
from lastiterate.model.inputs.scope import Members, Objectives, Points, Runs, Scope, scope_of
from lastiterate.proofs.forks import Forks
from lastiterate.proofs.gram.objective import ClassMember
from lastiterate.proofs.gram.run import GramRun
from lastiterate.proofs.theorem import Unprovable


class TracedBranch(NamedTuple):
    """One branch of the claim, and the stand-in `inputs` that it ran on. `goals` is None if a
    hypothesis fails there, or if an `obstacle` kept the branch from being followed."""

    run: GramRun
    inputs: Inputs
    goals: Sequence[Comparison] | None
    obstacle: str = ""


@dataclass(frozen=True)
class FreedCase:
    """A claim and one drawn `case`. The inputs that are `free` are replaced by stand-ins, and the
    others keep their drawn values. `horizon` replaces the horizon of a free problem, if its
    strategy allows any."""

    claim: Claim
    case: Inputs
    horizon: int | None = None

    @cached_property
    def free(self) -> dict[str, Any]:
        """The scope of each input that stands for all vectors, objectives or runs of some kind."""
        drawn = (name for name in self.claim.given if name not in self.claim.fixed)
        scopes = {name: scope_of(_resolved(self.claim.given[name], self.case)) for name in drawn}
        kinds = Points | Members | Objectives | Runs
        return {name: scope for name, scope in scopes.items() if isinstance(scope, kinds)}

    def horizon_of(self, name: str) -> int:
        drawn: int = self.case[name].horizon
        return (self.horizon or drawn) if self.free[name].has_any_horizon else drawn

    def branches(self) -> Iterator[TracedBranch]:
        try:
            for forks in Forks.every():
                yield self._branch(GramRun(forks))
        except Unprovable as obstacle:
            yield TracedBranch(GramRun(Forks()), self.case, None, str(obstacle))

    def _branch(self, run: GramRun) -> TracedBranch:
        inputs = dict(self.case)
        try:
            with Watch():
                for name, scope in self.free.items():
                    inputs[name] = self._stand_in(run, name, scope)
                self._assume_scopes(run, inputs)
                return TracedBranch(run, inputs, self.claim(**self.claim.prepare(inputs)))
        except Unmet:
            return TracedBranch(run, inputs, None)
        except (Unprovable, Exception, SystemExit) as error:
            # A claim says nothing where it divides by a norm of 0, or takes that as its step.
            is_undefined = run.has_a_zero and isinstance(error, ZeroDivisionError | InputError)
            return TracedBranch(
                run, inputs, None, "" if is_undefined else str(error) or repr(error)
            )
        finally:
            run.is_over = True

    def _stand_in(self, run: GramRun, name: str, scope: Scope) -> Any:
        def real(case: Any) -> Any:
            return case.inputs[name]

        if isinstance(scope, Points):
            return run.basis_vector(real)
        if isinstance(scope, Members):
            x = run.basis_vector(real)
            for f in run.objectives:
                is_its_own = self._drawn_objective(f).domain is scope.domain
                if is_its_own and f.name in reads(self.claim.given[name]):
                    f.domain.members.append(x)
            return x
        if isinstance(scope, Objectives):
            return ClassMember(run, name, scope, real)
        assert isinstance(scope, Runs)
        f = ClassMember(run, name, scope.objectives, lambda case: real(case).objective)
        f.domain.members.append(start := run.basis_vector(lambda case: real(case).start))
        stepsize, horizon = self.case[name].stepsize, self.horizon_of(name)
        problem = Problem(f, Law([(0 * start, 1)]), start, stepsize, horizon)
        if not scope.allows_its_step(problem):
            raise Unmet
        return problem

    def _assume_scopes(self, run: GramRun, inputs: Inputs) -> None:
        """State as a hypothesis that each number which was drawn to fit a free input, such as a
        radius, still fits it."""
        for name, source in self.claim.given.items():
            if name in {*self.free, *self.claim.fixed} or not self._reads_free(source):
                continue
            if StrategyRange.of(_resolved(source, self.case)):
                # Its range most likely depends on L or μ. `admits` checks the final inputs.
                fits = all(_has_constants_of(f, self._drawn_objective(f)) for f in run.objectives)
            elif (scope := scope_of(_resolved(source, inputs))) is not None:
                fits = scope.admits(inputs[name], None)
            else:
                raise Unprovable(f"nothing says which values of {name} fit the other inputs")
            if not fits:
                raise Unmet

    def _drawn_objective(self, f: ClassMember) -> Objective:
        drawn = self.case[f.name]
        return drawn.objective if isinstance(drawn, Problem) else drawn

    def _reads_free(self, source: Any) -> bool:
        return not {*self.free, "self"}.isdisjoint(reads(source))

    def admits(self, inputs: Inputs) -> bool:
        """Whether the claim's strategies and listed points could give these inputs, which differ
        from the drawn case only in those that are free."""
        given, at = self.claim.given, self.claim.at
        for name in (name for name in {**given, **at} if name not in self.claim.fixed):
            sources = given.get(name), at.get(name)
            is_affected = name in self.free or any(map(self._reads_free, sources))
            if is_affected and not (self._may_draw(name, inputs) or self._lists(name, inputs)):
                return False
        return True

    def _may_draw(self, name: str, inputs: Inputs) -> bool:
        strategy = _resolved(source := self.claim.given.get(name), inputs)
        if (scope := scope_of(strategy)) is not None:
            # What was drawn from another strategy says nothing of this one.
            return scope.admits(inputs[name], None if self._reads_free(source) else self.case[name])
        bounds = StrategyRange.of(strategy)
        return bool(bounds and bounds.is_dense and inputs[name] in bounds)

    def _lists(self, name: str, inputs: Inputs) -> bool:
        points = _resolved(self.claim.at.get(name), inputs)
        return points is not None and inputs[name] in map(handed_over, listed(name, points))


def _has_constants_of(f: ClassMember, drawn: Objective) -> bool:
    """Whether the stand-in has the constants of the drawn objective. Each comparison is a fork."""
    if not f.is_smooth:
        return bool(f.lipschitz == drawn.lipschitz)
    return bool(f.smoothness == drawn.smoothness and f.strong_convexity == drawn.strong_convexity)


def _resolved(source: Any, inputs: Inputs) -> Any:
    """The strategy or the list of points that a source gives for these inputs. None if the user's
    function raises on them, as it may, since they did not come from its own strategies."""
    plain = {name: int(value) if type(value) is Whole else value for name, value in inputs.items()}
    try:
        with Watch(plain_ints=True):
            return resolve(source, plain)
    except Exception:
        return None
