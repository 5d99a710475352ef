"""Options that several commands share."""

import argparse
import hashlib
from collections.abc import Collection, Iterable
from pathlib import Path

import lastiterate
from lastiterate.checking.campaigns.plan import Plan
from lastiterate.checking.result import Result
from lastiterate.checking.witnesses.witness import Witness
from lastiterate.cli.answer import postpone, postponing
from lastiterate.formats.code import UserFile
from lastiterate.formats.witness_file import FOLDER, write_witness
from lastiterate.progress import announce

_NOT_PART_OF_A_CAMPAIGN = {"run", "json", "jobs", "cluster", "report", "budget", "effort"}


def add_search(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=int, default=0, help="seed of the search (default 0)")
    parser.add_argument(
        "--effort", type=int, default=1, metavar="N", help="search N times as long as usual"
    )
    parser.add_argument(
        "--witnesses",
        type=Path,
        metavar="FOLDER",
        help=f"save every counterexample here (default: only unexpected ones, in {FOLDER}/)",
    )


def add_campaign(parser: argparse.ArgumentParser) -> None:
    add_search(parser)
    parser.add_argument(
        "--budget", type=float, metavar="SECONDS", help="search for this long, whatever the effort"
    )
    parser.add_argument("--jobs", type=int, metavar="N", help="processes (default: every core)")
    parser.add_argument("--cluster", metavar="ADDRESS", help="run on this dask scheduler's workers")


def plan_of(arguments: argparse.Namespace, files: Collection[UserFile]) -> Plan:
    """The plan of the search. A long one keeps a journal, from which the same command resumes."""
    is_long = arguments.budget is not None or arguments.effort > 1
    folder = arguments.witnesses or FOLDER
    journal = folder / f"campaign-{_fingerprint(arguments, files)}.jsonl" if is_long else None
    return Plan(
        arguments.seed,
        arguments.effort,
        arguments.jobs,
        arguments.budget,
        arguments.cluster,
        journal,
        on_refuted=lambda result: keep(result, arguments),
        on_error=postpone,
        isolated=bool(files),
    )


def keep(result: Result, arguments: argparse.Namespace) -> None:
    """Save the witness of an unexpected refutation, or any witness if --witnesses was given."""
    if result.witness is not None and (arguments.witnesses or not result.as_expected):
        keep_witness(result.witness, arguments)


def keep_witness(witness: Witness, arguments: argparse.Namespace) -> None:
    with postponing():
        announce(f"wrote {write_witness(witness, arguments.witnesses or FOLDER)}")


def _fingerprint(arguments: argparse.Namespace, files: Iterable[UserFile]) -> str:
    """A digest of the arguments, the code and the data, so that only the same job is resumed."""
    asked = {k: v for k, v in vars(arguments).items() if k not in _NOT_PART_OF_A_CAMPAIGN}
    digest = hashlib.sha256(repr(sorted(asked.items())).encode())
    package = sorted(Path(lastiterate.__file__).parent.rglob("*.py"))
    named = [Path(value) for value in asked.values() if isinstance(value, str | Path)]
    for path in package + [path for path in named if path.is_file()]:
        digest.update(path.read_bytes())
    for file in files:
        digest.update(repr(file.sources()).encode())
    return digest.hexdigest()[:12]
