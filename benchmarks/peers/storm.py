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
    question = f"R=? [F k={n + 1}]" if _is_timed(instance) else f"R=? [I={n - 1}]"
    asked = stormpy.parse_property(question, program)
    model = build(program, asked)
    result = stormpy.model_checking(model, asked, only_initial_states=True)
    return result.get_value(model.initial_states[0])


def _is_timed(run: Instance) -> bool:
    """Whether k is in the state. Storm explores past the horizon unless k stops it."""
    return run.formula == "scale" or (run.formula == "steps" and "k" in run.reads)


def _noise(run: Instance, move: Fraction, scale: int) -> str:
    """What a noise value that moves x by `move`, at size 1, does to s."""
    shift, distance = scale * move, "max(s,-s)"
    match run.formula:
        case "scale":
            # The quotient is whole, but Storm computes it in doubles, which may fall just short.
            return f"({shift})+floor(({move.numerator})*{distance}/{move.denominator}+0.5)"
        case "quantiser":
            return f"(4+floor(4*{distance}/{scale}))*({shift / 4})"
        case "cycle":
            return f"(1+c)*({shift})"
    later = f"+floor(3*k/{run.horizon})" * ("k" in run.reads)
    return f"(1{later}{'+(s>0?1:0)' * ('x' in run.reads)})*({shift})"


def _program(run: Instance) -> str:
    """The state s stands for x = s/scale."""
    moves = [run.stepsize * g for g in (*run.slopes, *run.values)]
    scale = math.lcm(*(x.denominator for x in (run.start, *moves)))
    finer = {"scale": scale ** (run.horizon - 1), "quantiser": 4}
    scale *= finer.get(run.formula, 1)
    reach = 2 * run.horizon * max(map(abs, moves))
    lower, upper = (int(scale * max(-1 - reach, min(end, 1 + reach))) for end in run.domain)
    noises = [_noise(run, run.stepsize * w, scale) for w in run.values]
    n, is_timed, is_cycle = run.horizon, _is_timed(run), run.formula == "cycle"
    tick = "&(k'=k+1)" * is_timed + "&(c'=mod(c+1,3))" * is_cycle

    def command(first: int, last: int, g: Fraction) -> str:
        drift = scale * run.stepsize * g
        outcomes = (
            f"{p}:(s'=min(max(s-({drift})-({noise}),{lower}),{upper})){tick}"
            for noise, p in zip(noises, run.chances, strict=True)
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
            "dtmc module run",
            "c : [0..2] init 1;" * is_cycle,
            f"s : [{lower}..{upper}] init {run.start * scale};",
            f"k : [1..{n + 1}] init 1; [] k>={n} -> (k'={n + 1})&(s'=0);" * is_timed,
            *commands,
            f"endmodule rewards {f'k={n}' if is_timed else 'true'} : max({gap}); endrewards",
        ]
    )
