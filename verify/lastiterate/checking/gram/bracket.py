"""Brackets a claim's best constant over every dimension, between a counterexample and a
certificate."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial
from itertools import islice

from lastiterate.checking.case import Case, Status, judge
from lastiterate.checking.claim import Claim
from lastiterate.checking.gram.certifying import is_certified
from lastiterate.checking.gram.counterexample import MAX_BRANCHES
from lastiterate.checking.gram.threshold import Threshold, near
from lastiterate.checking.gram.tracing import FreedCase, TracedBranch
from lastiterate.checking.inputs import Inputs
from lastiterate.checking.proof.proving import comparisons_of, refuse_impure_code
from lastiterate.model.inputs.scope import Members, Objectives, Runs, dimension_of
from lastiterate.proofs.confirmation import Valuation, confirm
from lastiterate.proofs.gram.constants import Impossible, Preferences
from lastiterate.proofs.gram.programme import Programme, programmes_of
from lastiterate.proofs.purity import InstructionCoverage
from lastiterate.proofs.theorem import Statement, Unprovable


class CertifiableThreshold(Threshold):
    """A threshold that can also be certified. Each input of the claim must be a vector, an
    objective, or pinned, so that the programmes cover the whole claim. `cases` are a few drawn
    inputs."""

    def __init__(self, claim: Claim, constant: str, cases: Sequence[Inputs], seed: int) -> None:
        setting = max((FreedCase(claim, case) for case in cases), key=_freedom)
        super().__init__(setting, constant, seed, Preferences(strictly=True))
        self.cases, self.free = cases, setting.free
        self._coverage = InstructionCoverage(claim.function, claim.constants)
        for name in (*claim.given, *claim.at):
            if not (name in claim.fixed or (name in self.free and name not in claim.at)):
                raise Unprovable(f"{name} is neither a vector nor an objective, and is not pinned")
            if isinstance(self.free.get(name), Runs):
                raise Unprovable(f"{name} may have any noise and any horizon")

    def _programmes_at(self, value: Fraction) -> Iterator[Programme]:
        return self._programmes(self._branches(value))

    def _branches(self, value: Fraction) -> list[TracedBranch]:
        """Every branch of the claim at this value of the constant. Raises `Unprovable` if any
        cannot be followed."""
        branches = list(islice(self._setting_at(value).branches(), MAX_BRANCHES + 1))
        if len(branches) > MAX_BRANCHES:
            raise Unprovable(f"the claim has more than {MAX_BRANCHES} branches")
        if obstacle := next((branch.obstacle for branch in branches if branch.obstacle), ""):
            raise Unprovable(obstacle)
        return branches

    def _programmes(self, branches: Sequence[TracedBranch]) -> Iterator[Programme]:
        """Programmes that together cover every input that meets the hypotheses."""
        for run, _, goals, _ in branches:
            for goal in goals or ():
                if goal.relation != "≤":
                    raise Unprovable(f"the claim has a conclusion with {goal.relation}, not ≤")
                try:
                    programmes = programmes_of(run, goal, Preferences())
                except Impossible:
                    break
                except (ArithmeticError, ValueError) as error:
                    raise Unprovable(str(error)) from error
                if restriction := programmes[0].restriction:
                    raise Unprovable(restriction)
                yield from programmes

    def nearest_certificate(self, best: float, side: int, witness: Case) -> Fraction:
        """A value near `best`, on this `side` of it, at which the claim has an exact
        certificate."""
        for value in near(best, side):
            with self._coverage.recording(are_stand_ins=True):
                branches = self._branches(value)
            if all(map(is_certified, self._programmes(branches))):
                self._confirm(
                    self._setting_at(value).claim, branches, [witness.inputs, *self.cases]
                )
                return value
        raise Unprovable("the solver's weights did not survive rounding")

    def _confirm(
        self, claim: Claim, branches: Sequence[TracedBranch], cases: Sequence[Inputs]
    ) -> None:
        """Test a certificate against the real function, as a proof is tested. The claim must hold
        on the real cases, do there what it did on stand-ins, and be pure."""
        if any(judge(claim, case, self.seed).status is Status.FAILS for case in cases):
            raise Unprovable("the claim fails in a degenerate case")
        covered = [case for case in map(claim.prepare, cases) if _is_covered(case, branches)]
        function = partial(comparisons_of, claim)
        statement = Statement(claim.id, {}, function, lambda *_: None, covered[:2])
        traced = [run.traced(run.conditions, goals) for run, _, goals, _ in branches]
        with self._coverage.recording(are_stand_ins=False):
            confirm(statement, traced, covered)
        self._coverage.require_all_reached()
        refuse_impure_code(claim, statement)

    @property
    def scope(self) -> str:
        """In words, the inputs that a certificate covers."""
        kinds = [
            f"every {scope.kind} {name}"
            if isinstance(scope, Objectives)
            else f"every {name}" + " in its domain" * isinstance(scope, Members)
            for name, scope in self.free.items()
        ]
        return (
            f"an exact dual certificate for {', '.join(kinds)}, in every dimension, except where "
            "a constant of an objective is 0, or a norm or gap that the claim multiplies or "
            "divides by is 0"
        )


def _freedom(setting: FreedCase) -> tuple[int, int]:
    """A key that prefers the setting with the most free inputs, and then the highest dimension,
    since a dimension that a strategy states cannot be changed."""
    return len(setting.free), sum(dimension_of(setting.case[name]) for name in setting.free)


def _is_covered(inputs: Inputs, branches: Sequence[TracedBranch]) -> bool:
    """Whether some branch covers these inputs. Only those in which a constant of an objective is 0
    are left out."""
    runs = (branch.run for branch in branches)
    return any(Valuation(inputs, run.meanings).satisfies(run.conditions) for run in runs)
