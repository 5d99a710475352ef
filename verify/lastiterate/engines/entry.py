"""The set-up that every public function of the engines shares."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

from lastiterate.arithmetic.watch import unwatched
from lastiterate.errors import InputError
from lastiterate.model import Problem, Process, TracedOracle
from lastiterate.model.value import literal
from lastiterate.symbolic.overriding import overridable

Options = ParamSpec("Options")
Result = TypeVar("Result")


def entry_point(
    function: Callable[Concatenate[Problem, Options], Result],
) -> Callable[Concatenate[Problem, Options], Result]:
    """Decorates a function whose first argument is a `Problem`.

    The function runs outside any watch, so its own floats and ints are Python's. The problem's
    oracle is wrapped in one `TracedOracle`, which all engines share, and the function is run again
    if a trace proves wrong. In a proof, the call goes to the stand-in for the problem instead.
    """

    @wraps(function)
    def run(problem: Problem, *arguments: Options.args, **named: Options.kwargs) -> Result:
        if not isinstance(problem, Problem):
            raise InputError(f"problem: {literal(problem)} is not a Problem")
        if hasattr(type(f := problem.objective), "answer"):
            # A stand-in for a whole class of objectives answers for itself.
            return f.answer(function.__name__, problem, *arguments, **named)  # type: ignore[attr-defined,no-any-return]
        process = Process(problem)
        if isinstance(process.noise, TracedOracle) and process.noise is not problem.noise:
            problem = problem.replace(noise=process.noise)
        return process.reliably(lambda: function(problem, *arguments, **named))

    return overridable(unwatched(run))  # type: ignore[return-value]
