"""Each side of a job runs in a process of its own, so that it has its own peak memory."""

import json
import os
import pkgutil
import resource
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from fractions import Fraction
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

EXAMPLES = Path(__file__).parents[1] / "examples"
_ENOUGH_SECONDS = 0.5
"""A side is repeated until it has taken this long, and its best time counts."""
_FRESH_RUNS = 5


class Measurement(NamedTuple):
    seconds: float
    mebibytes: float
    answer: Any


Side = Callable[[], Measurement]


def call(reference: str, *arguments: Any) -> Side:
    """The processor time of a function, on one core. `reference` names what prepares it."""
    return partial(_in_new_process, _timed, f"benchmarks.{reference}", arguments)


def command(line: str, edit: tuple[str, str, str] | None = None, status: int = 0) -> Side:
    """The wall time of a whole process, in a copy of examples/, and what it printed. An `edit`
    names a file there, some text in it, and what takes its place."""
    return partial(_best_of, partial(_run, line, edit, status))


def reported(line: str, edit: tuple[str, str, str]) -> Side:
    """The `seconds` that a fresh `lastiterate error` reports, and the exact value that it finds."""

    def once() -> Measurement:
        run = _run(f"{line} --json", edit, 0)
        document = json.loads(run.answer)
        return Measurement(document["seconds"], run.mebibytes, Fraction(document["exact"]))

    return lambda: min((once() for _ in range(_FRESH_RUNS)), key=lambda run: run.seconds)


def _best_of(measure: Side) -> Measurement:
    runs = [measure()]
    while sum(run.seconds for run in runs) < _ENOUGH_SECONDS:
        runs.append(measure())
    return min(runs, key=lambda run: run.seconds)


def _in_new_process(function: Callable[..., Measurement], *arguments: Any) -> Measurement:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def _timed(reference: str, arguments: tuple[Any, ...]) -> Measurement:
    # Libraries size their thread pools as they are imported, so this comes first.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    work = pkgutil.resolve_name(reference)(*arguments)

    def once() -> Measurement:
        began = time.process_time()
        answer = work()
        seconds = time.process_time() - began
        return Measurement(seconds, _peak(resource.getrusage(resource.RUSAGE_SELF)), answer)

    return _best_of(once)


def _run(line: str, edit: tuple[str, str, str] | None, status: int) -> Measurement:
    program, *arguments = shlex.split(line)
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as errors:
        shutil.copytree(EXAMPLES, folder, dirs_exist_ok=True)
        if edit:
            path, old, new = Path(folder, edit[0]), *edit[1:]
            before, after = path.read_text("utf-8").split(old)
            path.write_text(before + new + after, "utf-8")
        words = [Path(sys.executable).with_name(program), *arguments]
        began = time.perf_counter()
        with subprocess.Popen(words, cwd=folder, stdout=subprocess.PIPE, stderr=errors) as process:
            printed = process.stdout.read()
            _, ending, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        if (code := os.waitstatus_to_exitcode(ending)) != status:
            errors.seek(0)
            raise RuntimeError(f"`{line}` exited with {code}, not {status}: {errors.read()}")
    return Measurement(seconds, _peak(usage), printed)


def _peak(usage: resource.struct_rusage) -> float:
    return usage.ru_maxrss / 1024
