"""Sampled runs of Momentum and Adam, raced against the same methods in JAX."""

from collections.abc import Iterator

from benchmarks.instances import FIVE_PIECES
from benchmarks.job import Job
from benchmarks.measuring import call
from benchmarks.races import covers

_HORIZON, _PATHS = 4096, 2**15


def methods() -> Iterator[Job]:
    noises = {"finite": FIVE_PIECES, "normal": FIVE_PIECES._replace(values=(), chances=())}
    for method in ("Momentum", "Adam"):
        for noise, instance in noises.items():
            given = instance.run(_HORIZON), _PATHS, method
            yield Job(
                f"method.{method.lower()}.{noise}",
                call("product:sample", *given),
                {"JAX": call("peers.optimisers:with_jax", *given)},
                covers,
                ratio=2,
                work=lambda _: _PATHS * (_HORIZON - 1),
            )
