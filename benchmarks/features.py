"""Every other feature, at its usual size and at ten times that."""

from collections.abc import Iterator

from benchmarks.job import Job
from benchmarks.measuring import call, command

_FIVE = "problems/five-pieces.toml"
_DATA = "fuzzing/gradient-noise.csv --column noise"
_KICKS = "fuzzing/late_kicks.py:late_kicks"

# A usual size, and a command in which {n} stands for it.
_COMMANDS = {
    "cli.audit": (1, "lastiterate audit eq-30 --effort {n}"),
    "cli.audit-engines": (1, "lastiterate audit eq-18 --effort {n}"),
    "cli.audit-file": (1, "lastiterate audit lemmas/sequences.py --effort {n}"),
    "cli.mutants": (1, "lastiterate audit proposition-5 --mutants --effort {n}"),
    "cli.prove": (1, "lastiterate audit eq-30 --prove --effort {n}"),
    "cli.report": (1, "lastiterate audit eq-30 --report report.html --effort {n}"),
    "cli.tighten": (1, "lastiterate tighten eq-30 linear --effort {n}"),
    "cli.fuzz": (1, "lastiterate fuzz fuzzing/combined.py:skewed --sigma 2 --effort {n}"),
    "cli.fuzz-data": (1, f"lastiterate fuzz {_DATA} --centre --effort {{n}}"),
    "pytest": (1, "pytest lemmas/test_iterates.py --claim-effort {n}"),
}
# A problem file, its horizon, and a command in which {file} stands for it.
_RUNS = {
    "cli.error": (_FIVE, 4096, "error {file}"),
    "cli.error-plot": (_FIVE, 4096, "error {file} --plot error.png"),
    "cli.error-normal": ("problems/normal-noise.toml", 1000, "error {file}"),
    "cli.error-quadratic": ("problems/quadratic.toml", 200, "error {file}"),
    "cli.error-oracle": (_FIVE, 4096, f"error {{file}} --oracle {_KICKS}"),
    "cli.worst-case": ("problems/worst-case.toml", 8, "worst-case {file} --save worst.json"),
}
# A usual size, and an expression in n.
_CALLS = {
    "law_of": (100, "law_of(five.replace(horizon=n))"),
    "average": (30, "expectation(five.replace(horizon=n), iterate=Average())"),
    "time-average": (1000, "expectation(five.replace(horizon=n), iterate=TimeAverage())"),
    "observable": (1000, "expectation(five.replace(horizon=n), lambda x: x * x)"),
    "worst_subgradient": (100, "worst_subgradient(five.replace(horizon=n))"),
    "snapshots": (100, "list(snapshots(five.replace(horizon=40 * n), range(1, 40 * n, 40)))"),
    "schedule": (1000, "expectation(Problem(absolute, coin, 0, PowerLaw(1, '1/2'), n))"),
    "memory": (1000, "expectation(Problem(absolute, sticky, 0, 1, n))"),
    "moments": (1000, "expectation(Problem(Quadratic([1, 3]), Normal(), [1, 0], PowerLaw(), n))"),
    "box": (200, "expectation(Problem(Quadratic(1, domain=[-1, 1]), coin, 1, '1/10', n))"),
    "huber": (100, "expectation(Problem(huber, Normal(), 1, '1/10', n))"),
    "theorem-3.1": (6554, "expectation(LabelledStates(n, '1/256').problem)"),
    "fuzz": (1, "fuzz(sticky, sigma=1, effort=n)"),
    "check_step": (1, "check_step(sgd, effort=n)"),
}


def features() -> Iterator[Job]:
    yield Job("cli.show", command("lastiterate show claim-8"))
    yield Job("cli.catalogue", command("lastiterate audit"))
    yield Job("python.replay", call("product:replay", "claim-8/no-cross"))
    for scale, suffix in ((1, ""), (10, ".x10")):
        for name, (size, line) in _COMMANDS.items():
            yield Job(name + suffix, command(line.format(n=size * scale)))
        for name, (file, horizon, line) in _RUNS.items():
            edit = file, f"horizon = {horizon}", f"horizon = {horizon * scale}"
            yield Job(name + suffix, command(f"lastiterate {line.format(file=file)}", edit))
        for name, (size, expression) in _CALLS.items():
            yield Job(f"python.{name}{suffix}", call("product:evaluate", expression, size * scale))
