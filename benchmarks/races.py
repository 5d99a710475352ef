"""The jobs that have a peer or a target."""

import json
import math
from collections.abc import Iterator
from fractions import Fraction

from benchmarks.instances import FIVE_PIECES, Instance, family
from benchmarks.job import Job
from benchmarks.measuring import call, command, reported

PLANTED = (
    "proposition-5.1/no-supremum",
    "proposition-5.2/pulled",
    "proposition-5.3/contraction",
    "proposition-5.4/no-reach",
    "proposition-5.4/short-reach",
    "proposition-5.4/midpoint",
    "eq-30/quadratic",
    "eq-30/below-one",
    "eq-31/half-cross",
    "claim-8/no-cross",
)
FIVE_PIECES_FILE = "problems/five-pieces.toml"


def headlines() -> Iterator[Job]:
    five = FIVE_PIECES
    yield _exact("exact.1024", five.run(1024), 300)
    shorter = FIVE_PIECES_FILE, '"1/64"\nhorizon = 4096', '"1/32"\nhorizon = 1024'
    fresh = reported(f"lastiterate error {FIVE_PIECES_FILE} --engine exact", shorter)
    yield Job("exact.fresh", fresh, {"Storm": call("peers.storm:exact", five.run(1024))}, ratio=450)
    yield Job("exact.16384", call("product:exact", five.run(16384)), seconds=5, mebibytes=1024)
    yield _enclosure("enclosure.mixed", five.run(2**20), 500)
    # Where f is flat the run only diffuses. Nearly every state holds mass, and none settles.
    ramp = five._replace(kinks=(0,), slopes=(0, 1), domain=(-1, 1 / 64), start=Fraction(-1, 2))
    yield _enclosure("enclosure.unmixed", ramp.run(2**18, Fraction(1, 2048)), 5)
    yield _sample("sample.finite", five.run(4096), 2**15, 5)
    yield _sample("sample.normal", five._replace(values=(), chances=()).run(4096), 2**15, 5)
    yield Job(
        "pointwise",
        call("product:cases", "proposition-5.4", 8),
        {"Hypothesis": call("peers.plain_hypothesis:cases", 2000)},
        agree=lambda ours, theirs: ours > 0 and theirs > 0,
        ratio=10,
        work=int,
    )
    for planted in PLANTED:
        peers = {
            "Hypothesis": call("peers.plain_hypothesis:refute", planted),
            "CrossHair": call("peers.plain_hypothesis:refute", planted, "crosshair"),
        }
        # A peer that gives up is charged only the time that it spent.
        yield Job(f"refute.{planted}", call("product:refute", planted), peers, lambda ours, _: ours)
    absolute = Instance((0,), (-1, 1), (0,), (1,), (-math.inf, math.inf), Fraction(0), 16)
    yield Job(
        "worst-case",
        call("product:worst_case", absolute, 4, 8),
        {"linprog": call("peers.linear_programs:worst_case", absolute, 4, 8)},
        _encloses,
    )
    yield Job("start.help", command("lastiterate --help"), seconds=0.3)
    yield Job("start.list", command("lastiterate list"), seconds=0.3)
    short = FIVE_PIECES_FILE, "horizon = 4096", "horizon = 100"
    yield Job("start.error", command(f"lastiterate error {FIVE_PIECES_FILE}", short), seconds=0.5)
    yield _campaign("campaign.audit", "audit proposition-5 claim-8 eq-18 --effort 6")
    yield _campaign("campaign.fuzz", "fuzz fuzzing/combined.py:skewed --sigma 2 --effort 150")


def others(seed: int) -> Iterator[Job]:
    """Horizons are set so that no peer takes more than a few seconds."""
    for name, instance in family(seed):
        is_wide = len(instance.values) * len(instance.kinks) > 300 or name == "awkward"
        is_timed = "k" in instance.reads and instance.formula != "cycle"
        exact, long = (64, 1024) if is_wide else (256, 256 if is_timed else 4096)
        if len(instance.values) > 100:
            exact, long = 9, 64
        stepsize, target = None, 5 if "x" in instance.reads else 2
        if instance.formula == "scale":
            # No two paths meet, so the states multiply with every step.
            exact, long, stepsize = 8, 8, Fraction(1, 4)
        yield _exact(f"family.exact.{name}", instance.run(exact, stepsize), target)
        yield _enclosure(f"family.enclosure.{name}", instance.run(long, stepsize), target)
        yield _sample(f"family.sample.{name}", instance.run(256), 2**17, 2)


def _exact(name: str, instance: Instance, ratio: float) -> Job:
    peers = {"Storm": call("peers.storm:exact", instance)}
    return Job(name, call("product:exact", instance), peers, ratio=ratio)


def _enclosure(name: str, instance: Instance, ratio: float) -> Job:
    peers = {"Storm": call("peers.storm:double", instance)}
    return Job(name, call("product:enclosure", instance), peers, _encloses, ratio)


def _sample(name: str, instance: Instance, paths: int, ratio: float) -> Job:
    peers = {
        "NumPy": call("peers.arrays:with_numpy", instance, paths),
        "JAX": call("peers.arrays:with_jax", instance, paths),
    }
    ours, steps = call("product:sample", instance, paths), paths * (instance.horizon - 1)
    return Job(name, ours, peers, covers, ratio, work=lambda _: steps)


def _campaign(name: str, line: str) -> Job:
    two, one = (command(f"lastiterate {line} --json --jobs {jobs}") for jobs in (2, 1))
    return Job(name, two, {"one process": one}, lambda a, b: json.loads(a) == json.loads(b), 1.8)


def _encloses(ours: tuple[float, float], theirs: float) -> bool:
    """Our interval is narrow, and the peer, which has no error bound, is as near as it is wide."""
    (lower, upper), width = ours, 1e-9 * theirs
    return upper - lower <= width and lower - width <= theirs <= upper + width


def covers(ours: tuple[float, float], theirs: tuple[float, float]) -> bool:
    (lower, upper), (mean, standard_error) = ours, theirs
    return lower - 4 * standard_error <= mean <= upper + 4 * standard_error
