"""Where shards run: in this process, in several, or on a dask cluster."""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from concurrent import futures
from contextlib import contextmanager, suppress
from functools import lru_cache
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, Protocol, TypeAlias

from lastiterate import progress
from lastiterate.checking.campaigns.plan import Plan
from lastiterate.checking.result import Result
from lastiterate.engines.compiled.threads import thread_count, using_threads
from lastiterate.errors import InputError, process_ended

Work: TypeAlias = Callable[[str, int], Result]
"""Runs one shard, given a task's name and a number. It is pickled, except under `fork`."""
Shard: TypeAlias = tuple[str, int]
Outcome: TypeAlias = Result | InputError

CAN_FORK = sys.platform == "linux"
_CONNECT_SECONDS = 10


class Workers(Protocol):
    """A place to run shards, which takes up to `capacity()` of them at once."""

    def capacity(self) -> int: ...
    def submit(self, shard: Shard) -> None: ...
    def close(self) -> None: ...
    def finished(self) -> Iterator[tuple[Shard, Outcome]]:
        """The shards that have ended. It waits a second at most, so that progress can be shown."""


def workers(work: Work, plan: Plan, most: float) -> Workers:
    """The workers that the plan asks for, but no more than the `most` shards that there are."""
    if plan.cluster is not None:
        return _Cluster(work, plan.cluster)
    count = int(min(plan.processes, most))
    return _Processes(work, count) if count > 1 or plan.isolated else _InThisProcess(work)


def _outcome(work: Work, shard: Shard) -> Outcome:
    try:
        return work(*shard)
    except InputError as error:
        return error


class _InThisProcess:
    def __init__(self, work: Work) -> None:
        self.work = work

    def capacity(self) -> int:
        return 1

    def submit(self, shard: Shard) -> None:
        self.shard = shard

    def finished(self) -> Iterator[tuple[Shard, Outcome]]:
        yield self.shard, _outcome(self.work, self.shard)

    def close(self) -> None: ...


class _Processes:
    """Child processes, each with its own pipe, so that if one dies we know which shard it had. The
    pools of the standard library lose every running shard instead, or wait for ever."""

    def __init__(self, work: Work, count: int) -> None:
        self.work, self.count = work, count
        self.processes: dict[Connection, BaseProcess] = {}
        self.running: dict[Connection, Shard] = {}
        self.lost_once: set[Shard] = set()

    def capacity(self) -> int:
        return self.count

    def submit(self, shard: Shard) -> None:
        pipe = next((idle for idle in self.processes if idle not in self.running), None)
        pipe = pipe or self._start()
        self.running[pipe] = shard
        with suppress(ConnectionError):  # Then `finished` finds that the process is gone.
            pipe.send(shard)

    def _start(self) -> Connection:
        context: Any = multiprocessing.get_context("fork" if CAN_FORK else "spawn")
        ours, theirs = multiprocessing.Pipe()
        threads = thread_count() if self.count == 1 else 1
        process = context.Process(target=_serve, args=(self.work, theirs, threads))
        with theirs:
            process.start()
        self.processes[ours] = process
        return ours

    def finished(self) -> Iterator[tuple[Shard, Outcome]]:
        ready = wait(list(self.running), timeout=1)
        for pipe in [pipe for pipe in self.running if pipe in ready]:
            shard = self.running.pop(pipe)
            try:
                outcome = pipe.recv()
            except (EOFError, ConnectionError):
                outcome = process_ended(shard[0], self._stop(pipe))
                # The system may have ended it, through no fault of the shard's.
                if shard not in self.lost_once:
                    self.lost_once.add(shard)
                    progress.announce(f"a worker was lost; its shard of {shard[0]} runs again")
                    self.submit(shard)
                    continue
            if not isinstance(outcome, Result | InputError):
                raise RuntimeError(f"a worker failed on {shard[0]}:\n{outcome}")
            yield shard, outcome

    def _stop(self, pipe: Connection, patience: float = 1) -> int:
        """End a process, after waiting `patience` seconds for it, and return its exit code."""
        process = self.processes.pop(pipe)
        process.join(patience)
        process.kill()
        process.join()
        pipe.close()
        return process.exitcode or 0

    def close(self) -> None:
        for pipe in list(self.processes):
            self._stop(pipe, patience=0)


def _serve(work: Work, pipe: Connection, threads: int) -> None:
    """The loop of a child process: receive a shard, run it, and send back the outcome."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stdout = sys.stderr
    progress.drop_bars()
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with using_threads(threads), suppress(EOFError, ConnectionError):
        while shard := pipe.recv():
            try:
                outcome: Outcome | str = _outcome(work, shard)
            except Exception:
                outcome = traceback.format_exc()
            with suppress(OSError):
                sys.stderr.flush()  # An idle worker may be killed.
            pipe.send(outcome)


def _exit_with_parent() -> None:
    if (parent := multiprocessing.parent_process()) is not None:
        parent.join()
        os._exit(1)


class _Cluster:
    """The workers of a dask scheduler."""

    def __init__(self, work: Work, address: str) -> None:
        try:
            from distributed import Client
        except ImportError as error:
            raise InputError("cluster: install the package with its `cluster` extra") from error
        self.parcel, self.address = pickle.dumps(work), address
        try:
            self.client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cluster: cannot reach a scheduler at {address}: {error}") from error
        if not self.client.nthreads():
            progress.announce(f"waiting for a worker to join {address}")
        self.executor = self.client.get_executor(pure=False)
        self.running: dict[futures.Future[Outcome], Shard] = {}

    def capacity(self) -> int:
        with self._connected():
            return 2 * max(1, len(self.client.nthreads()))

    def submit(self, shard: Shard) -> None:
        with self._connected():
            self.running[self.executor.submit(_run_parcel, self.parcel, shard)] = shard

    def finished(self) -> Iterator[tuple[Shard, Outcome]]:
        from distributed import KilledWorker

        for future in futures.wait(self.running, 1, futures.FIRST_COMPLETED).done:
            shard = self.running.pop(future)
            try:
                with self._connected():
                    outcome = future.result()
            except KilledWorker:
                outcome = InputError(f"cluster: every worker that ran {shard[0]} died")
            yield shard, outcome

    @contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except (futures.CancelledError, OSError) as error:
            raise InputError(
                f"cluster: lost {self.address} ({type(error).__name__}); a long campaign resumes "
                "when you give the same command again"
            ) from error

    def close(self) -> None:
        self.client.close()


_ONE_AT_A_TIME = threading.Lock()
_unpack: Callable[[bytes], Work] = lru_cache(maxsize=1)(pickle.loads)


def _run_parcel(parcel: bytes, shard: Shard) -> Outcome:
    # A dask worker may have several threads, and z3 allows one.
    with _ONE_AT_A_TIME:
        return _outcome(_unpack(parcel), shard)
