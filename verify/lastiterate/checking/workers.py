"""Where shards run: in this process, in several, or on a dask cluster."""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ProcessPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from lastiterate import progress
from lastiterate.checking.plan import Plan
from lastiterate.checking.result import Result
from lastiterate.engines.compiled.threads import using_threads
from lastiterate.errors import InputError

Work: TypeAlias = Callable[[str, int], Result]
"""From a task's name and a shard's number to its findings. It is pickled, except under `fork`."""

CAN_FORK = sys.platform == "linux"
_CONNECT_SECONDS = 10


class Workers(NamedTuple):
    submit: Callable[[str, int], Future[Result]]
    capacity: Callable[[], int]


def workers(work: Work, plan: Plan, most: float) -> AbstractContextManager[Workers]:
    """`most` is the number of shards that there are to run."""
    if plan.cluster is not None:
        return _cluster(work, plan.cluster)
    count = int(min(plan.processes, most))
    return _processes(work, count) if count > 1 else _here(work)


@contextmanager
def _here(work: Work) -> Iterator[Workers]:
    def submit(task: str, shard: int) -> Future[Result]:
        future: Future[Result] = Future()
        future.set_result(work(task, shard))
        return future

    yield Workers(submit, lambda: 1)


_installed: list[Work] = []


@contextmanager
def _processes(work: Work, count: int) -> Iterator[Workers]:
    context = multiprocessing.get_context("fork" if CAN_FORK else "spawn")
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(count, context, _install, (work,)) as pool:
        try:
            yield Workers(lambda *shard: pool.submit(_run_installed, *shard), lambda: count)
        except BaseException:
            for child in set(multiprocessing.active_children()) - others:
                child.kill()
            raise


def _install(work: Work) -> None:
    _installed[:] = [work]
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stdout = sys.stderr
    progress.drop_bars()
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if (parent := multiprocessing.parent_process()) is not None:
        parent.join()
        os._exit(1)


def _run_installed(task: str, shard: int) -> Result:
    with using_threads(1):
        return _installed[0](task, shard)


@contextmanager
def _cluster(work: Work, address: str) -> Iterator[Workers]:
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise InputError("cluster: install the package with its `cluster` extra") from error
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cluster: cannot reach a scheduler at {address}: {error}") from error
    parcel = pickle.dumps(work)
    with client:
        if not client.nthreads():
            progress.announce(f"waiting for a worker to join {address}")
        executor = client.get_executor(pure=False)
        try:
            yield Workers(
                lambda *shard: executor.submit(_run_parcel, parcel, *shard),
                lambda: 2 * max(1, len(client.nthreads())),
            )
        except (KilledWorker, CancelledError, OSError) as error:
            raise InputError(
                f"cluster: lost {address} ({type(error).__name__}); a long campaign resumes when "
                "you give the same command again"
            ) from error


_ONE_AT_A_TIME = threading.Lock()
_unpack: Callable[[bytes], Work] = lru_cache(maxsize=1)(pickle.loads)


def _run_parcel(parcel: bytes, task: str, shard: int) -> Result:
    # A dask worker may have several threads, and z3 allows one.
    with _ONE_AT_A_TIME:
        return _unpack(parcel)(task, shard)
