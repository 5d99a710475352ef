"""Time the package beside its peers, and check that they agree. The exit status is 1 if not."""

import argparse
import sys
from fnmatch import fnmatch
from statistics import geometric_mean

from benchmarks.features import features
from benchmarks.job import Outcome
from benchmarks.long_runs import long_runs
from benchmarks.methods import methods
from benchmarks.races import headlines, others
from benchmarks.rates import rates

_ROW = "{:<38}{:>9}{:>6}  {:<12}{:>9}{:>6}{:>9}  {}"


def main(words: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="the start of a name, or a glob")
    parser.add_argument("--seed", type=int, default=0, help="for the family of other problems")
    parser.add_argument("--list", action="store_true", help="print the names, and run nothing")
    arguments = parser.parse_args(words)
    jobs = [*headlines(), *methods(), *others(arguments.seed), *long_runs(arguments.seed)]
    jobs += [*rates(), *features()]
    for name in arguments.names:
        if not any(fnmatch(job.name, f"{name}*") for job in jobs):
            parser.error(f"no job is named {name!r}; see --list")
    jobs = [j for j in jobs if any(fnmatch(j.name, f"{name}*") for name in arguments.names or [""])]
    if arguments.list:
        print(*(job.name for job in jobs), sep="\n")
        return 0
    print(_ROW.format("job", "seconds", "MiB", "peer", "seconds", "MiB", "ratio", ""))
    outcomes = []
    for job in jobs:
        outcomes.append(job.run())
        print(_row(outcomes[-1]), flush=True)
    if ratios := _ratios(outcomes, "refute."):
        print(f"planted errors: geometric mean {geometric_mean(ratios.values()):.1f}×, target 10×")
    if ratios := _ratios(outcomes, "family."):
        worst = min(ratios, key=ratios.get)
        mean = geometric_mean(ratios.values())
        print(f"family: geometric mean {mean:.1f}×, worst {ratios[worst]:.2f}× ({worst})")
    return int(any(outcome.disagreements for outcome in outcomes))


def _row(outcome: Outcome) -> str:
    cells = [outcome.job.name, f"{outcome.ours.seconds:.3g}", f"{outcome.ours.mebibytes:.0f}"]
    if (name := outcome.fastest_peer) is None:
        cells += ["", "", ""]
    else:
        cells += [
            name,
            f"{outcome.peers[name].seconds:.3g}",
            f"{outcome.peers[name].mebibytes:.0f}",
        ]
    ratio = "" if outcome.ratio is None else f"{outcome.ratio:.2f}×"
    return _ROW.format(*cells, ratio, "; ".join(outcome.remarks)).rstrip()


def _ratios(outcomes: list[Outcome], start: str) -> dict[str, float]:
    return {o.job.name: o.ratio for o in outcomes if o.job.name.startswith(start) and o.ratio}


if __name__ == "__main__":
    sys.exit(main())
