"""The pytest plugin, which makes a test of each `@claim` in a test file.

It also collects a list of claims whose name starts with `test`, and explains a failed
`assert fuzz(...)` or `assert check_step(...)`. It is loaded in every pytest run, so it imports
nothing else from the package until a test has done so.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from lastiterate.checking.claim import Claim
    from lastiterate.checking.result import Result


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("lastiterate", "claims about SGD").addoption
    add("--claim-seed", type=int, default=0, metavar="N", help="seed of the search (default 0)")
    add("--claim-effort", type=int, default=1, metavar="N", help="search N times as long")
    add("--claim-prove", action="store_true", help="also try to prove each claim")
    add("--claim-witnesses", type=Path, metavar="FOLDER", help="write each witness here")
    add(
        "--claim-allow-inconclusive",
        action="store_true",
        help="skip an inconclusive claim, which otherwise fails",
    )


def pytest_pycollect_makeitem(collector: pytest.Collector, name: str, obj: object) -> Any:
    if (module := sys.modules.get("lastiterate.checking.claim")) is None:
        return None
    is_list = name.startswith("test") and isinstance(obj, list | tuple)
    candidates: Any = obj if is_list else [obj]
    claims = [claim for claim in candidates if type(claim) is module.Claim]
    return [ClaimItem.from_parent(collector, name=c.id, claim=c) for c in claims] or None


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
    """Explain the audits behind a failed `assert`, of which pytest shows only a cut `repr`.

    They are found among the variables of the failing frame, which hold the operands of an `assert`
    too.
    """
    report = yield
    module = sys.modules.get("lastiterate.checking.result")
    if module and call.excinfo and call.excinfo.errisinstance(AssertionError):
        values = call.excinfo.traceback[-1].locals.values()
        audits = {id(value): value for value in values if isinstance(value, module.Audit)}
        unexpected = [r for audit in audits.values() for r in audit if not r.as_expected]
        if unexpected:
            report.sections.append(("lastiterate", "\n".join(map(_explained, unexpected))))
    return report


def _explained(result: Result) -> str:
    """A result in full, but with no snippet if that would need the user's oracle or step."""
    from lastiterate.report.fuzz import details
    from lastiterate.report.verdicts import explanation

    if not (subject := (result.witness or {}).get("subject")):
        return explanation(result)
    lines = details(result) if subject == "oracle" else result.notes
    return "\n  ".join([f"{result.id}: {result.verdict}", *lines])


class ClaimItem(pytest.Item):
    """One claim as a test. It passes if the verdict is the expected one."""

    def __init__(self, *, claim: Claim, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.claim = claim

    def runtest(self) -> None:
        from lastiterate.api import audit
        from lastiterate.errors import InputError
        from lastiterate.formats.witness_file import write_witness
        from lastiterate.report.verdicts import coverage_text, explanation

        option = self.config.option
        try:
            with _exit_as_exception():
                (result,) = audit(
                    self.claim,
                    seed=option.claim_seed,
                    effort=option.claim_effort,
                    prove=option.claim_prove,
                )
        except InputError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        self.user_properties += [("verdict", str(result.verdict)), ("cases", result.cases)]
        self.user_properties += [("covered", coverage_text(result))]
        self.user_properties += [("warning", warning) for warning in result.warnings]
        verdict = f"{explanation(result)}\n  seed: {option.claim_seed}"
        if result.witness and option.claim_witnesses:
            try:
                write_witness(result.witness, option.claim_witnesses)
            except InputError as error:
                raise pytest.fail.Exception(f"{verdict}\n{error}", pytrace=False) from None
        if result.as_expected:
            self.add_report_section("call", "lastiterate", explanation(result))
            return
        if option.claim_allow_inconclusive and not result.is_surprise:
            pytest.skip(explanation(result))
        pytest.fail(verdict, pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.claim.function.__code__.co_firstlineno - 1, self.name


@contextmanager
def _exit_as_exception() -> Iterator[None]:
    """Turn `os._exit` into `SystemExit`, so that a claim cannot end pytest with status 0.

    Running each claim in its own process would also do that, but would hide it from debuggers and
    from coverage.
    """
    really_exit, ours = os._exit, os.getpid()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            os, "_exit", lambda code: (sys.exit if os.getpid() == ours else really_exit)(code)
        )
        yield
