"""The run as a PRISM chain on the integers, checked by Storm. Building the model is timed."""

import math
import tempfile
from fractions import Fraction
from functools import partial
from pathlib import Path

import stormpy

from benchmarks.instances import Instance


def exact(instance: Instance):
    check = partial(_check, instance, stormpy.build_model[stormpy.Rational])
    return lambda: Fraction(str(check()))


def double(instance: Instance):
    return partial(_check, instance, stormpy.build_model)


def _check(instance: Instance, build):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "run.prism")
        path.write_text(_program(instance))
        program = stormpy.parse_prism_program(str(path))
    n = instance.horizon
    # With k in the state the chain has no cycle, and one backward pass solves it.
    question = f"R=? [F k={n + 1}]" if "k" in instance.reads else f"R=? [I={n - 1}]"
    asked = stormpy.parse_property(question, program)
    model = build(program, asked)
    result = stormpy.model_checking(model, asked, only_initial_states=True)
    return result.get_value(model.initial_states[0])


def _program(run: Instance) -> str:
    """The state s stands for x = s/scale."""
    moves = [run.stepsize * g for g in (*run.slopes, *run.values)]
    scale = math.lcm(*(x.denominator for x in (run.start, *moves)))
    reach = 2 * run.horizon * max(map(abs, moves))
    lower, upper = (int(scale * max(-1 - reach, min(end, 1 + reach))) for end in run.domain)
    shifts = [scale * run.stepsize * w for w in run.values]
    n, is_timed = run.horizon, "k" in run.reads
    size = "1" + f"+floor(3*k/{n})" * is_timed + "+(s>0?1:0)" * ("x" in run.reads)

    def command(first: int, last: int, g: Fraction) -> str:
        drift, tick = scale * run.stepsize * g, "&(k'=k+1)" * is_timed
        outcomes = (
            f"{p}:(s'=min(max(s-({drift})-size*({shift}),{lower}),{upper})){tick}"
            for shift, p in zip(shifts, run.chances, strict=True)
        )
        return f"[] s>={first} & s<={last}{f' & k<{n}' * is_timed} -> {'+'.join(outcomes)};"

    kinks = [kink * scale for kink in run.kinks]
    firsts, lasts = [lower, *(math.floor(t) + 1 for t in kinks)], [math.ceil(t) - 1 for t in kinks]
    commands = list(map(command, firsts, [*lasts, upper], run.slopes))
    on_grid = (t.denominator == 1 for t in kinks)
    commands += [
        command(t, t, g) for t, g, on in zip(kinks, run.at_kinks, on_grid, strict=True) if on
    ]
    gap = ",".join(f"({a / scale})*s+({b})" for a, b in run.lines)
    return "\n".join(
        [
            f"dtmc formula size = {size}; module run",
            f"s : [{lower}..{upper}] init {run.start * scale};",
            f"k : [1..{n + 1}] init 1; [] k>={n} -> (k'={n + 1})&(s'=0);" * is_timed,
            *commands,
            f"endmodule rewards {f'k={n}' if is_timed else 'true'} : max({gap}); endrewards",
        ]
    )
