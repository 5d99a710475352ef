"""The claim that the user's code follows its method. Its inputs are what a witness stores."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from lastiterate.arithmetic import Attempt, Evidence, Number
from lastiterate.arithmetic.watch import unwatched
from lastiterate.checking.claim import Claim, claim
from lastiterate.checking.comparison import Comparison, assuming
from lastiterate.errors import InputError, UserCodeError
from lastiterate.fuzzing.step.judging import Judge
from lastiterate.fuzzing.step.rules import ExactUpdate, RoundedMethod, Rule
from lastiterate.fuzzing.step.run import Code, Path, Setting
from lastiterate.model import Method, Problem, Vector

SUBJECT = ID = "step"
SHORT = 16
"""The longest horizon of the many short runs."""


class OwnMethod(Method):
    """The placeholder in a witness for a method that the user wrote, as a witness holds no code."""

    initial = None

    def __init__(self) -> None:
        pass


@dataclass
class Checker:
    """Runs the user's `code` on one case at a time, and records how far the cases went."""

    code: Code
    own_method: Method | None = None
    """The method that `OwnMethod` stands for."""
    needs_path: bool = False
    """Whether the stepsize depends on n, so that shorter runs cannot recover earlier iterates."""
    furthest: int = 0
    """The latest step that any run has judged."""
    needs_shorter_runs: bool = False
    """Whether each iterate takes a run of its own, which makes long runs costly."""

    def __post_init__(self) -> None:
        if not callable(self.code):
            raise InputError(f"sgd: {self.code!r} is not a function")

    def claim(self) -> Claim:
        @claim(ID, given=dict.fromkeys(("problem", "stepsizes", "noises", "rounding")))
        def follows_method(
            problem: Problem, stepsizes: Any, noises: Any, rounding: Number
        ) -> list[Comparison]:
            """Each iterate is within rounding of one that the method, or equation (1), allows."""
            return self.compare(problem, stepsizes, noises, rounding)

        return replace(follows_method, subject=SUBJECT)

    @unwatched
    def compare(
        self, problem: Problem, stepsizes: Any, noises: Any, rounding: Number
    ) -> list[Comparison]:
        """Run the code on one case. The list is empty if no step of it could have failed."""
        setting, rule = Setting(problem, stepsizes, noises), self._rule(problem, rounding)
        try:
            path = Path(self.code, setting)
        except UserCodeError as error:
            overflows = isinstance(error.__cause__, OverflowError) and problem.horizon > SHORT
            assuming(not overflows, "the run does not diverge")
            raise
        if path.is_last_alone and self.needs_path:
            raise UserCodeError(
                "sgd: it gives X_n alone, and a shorter run cannot show the earlier iterates, as "
                "the stepsize depends on n; return or yield X_1, ..., X_n"
            )
        judge = Judge(setting, path, rule, rounding)
        comparison = judge.comparison()
        self.furthest = max(self.furthest, judge.furthest)
        self.needs_shorter_runs |= path.needs_shorter_runs and not path.asks_once_a_step
        return [] if comparison is None else [comparison]

    def _rule(self, problem: Problem, rounding: Number) -> Rule:
        if problem.method is None:
            return ExactUpdate(rounding)
        method = self.own_method if type(problem.method) is OwnMethod else problem.method
        if method is None:
            raise UserCodeError(
                "this witness is about a method of your own, and a witness holds no code: "
                "give the pair (code, method)"
            )
        Attempt.current().rely_on(Evidence.ENCLOSURE)
        return RoundedMethod(method, rounding, problem.horizon, isinstance(problem.start, Vector))


def claims_about(sgd: Code | tuple[Code, Method]) -> dict[str, Claim]:
    """The one claim, by its id. For a method of the user's own, give the pair (code, method)."""
    return {ID: (Checker(*sgd) if isinstance(sgd, tuple) else Checker(sgd)).claim()}
