"""The answer of `worst-case`, in the terminal and as JSON."""

from pathlib import Path
from typing import Any

from lastiterate.arithmetic import Number, brief, spell
from lastiterate.arithmetic.functions import rigorous
from lastiterate.engines.backward.worst_case import TARGET_GAP, WorstCase
from lastiterate.report.console import say, table
from lastiterate.report.error import error_document
from lastiterate.report.setting import subgradient_rule

_LISTED = 9


def worst_case_document(found: WorstCase, seconds: float, saved: Path | None) -> dict[str, Any]:
    """The JSON. `bound_applies` is false, since Theorem 2 needs i.i.d. noise."""
    grid = {spell(x): list(map(spell, gs)) for x, gs in (found.grid or {}).items()}
    return error_document(found.estimate, found.bound, False, seconds) | {
        "note": f"upper is a bound for the lattice: {_lattice(found)}",
        "relative_gap": found.relative_gap,
        "class": {name: spell(value) for name, value in found.limits.arguments().items()},
        "subgradient_grid": None if found.grid is None else grid,
        "breaks_bound": found.breaks_bound,
        "oracle": None if saved is None else str(saved),
    }


def show_worst_case(found: WorstCase, seconds: float, saved: Path | None) -> None:
    say(f"The worst E[f(X_n) − f⋆] at n = {found.problem.horizon}", "bold")
    table([], [*worst_case_rows(found, saved), ("seconds", f"{seconds:.3g}")])


def worst_case_rows(found: WorstCase, saved: Path | None) -> list[tuple[str, str]]:
    lower, upper = found.estimate.floats()
    laws = len(found.oracle.laws)
    return [
        ("class", f"{_lattice(found)}, chosen anew at each step and state"),
        ("subgradient", subgradients_text(found)),
        ("lower", f"{lower!r}  the error of an explicit oracle ({found.error.engine})"),
        ("upper", f"{upper!r}  certified for the whole class; a bound for this lattice only"),
        ("relative gap", _gap(found)),
        ("bound (2)", _verdict(found, found.bound)),
        ("oracle", f"{laws} law{'s' * (laws != 1)}, with moments verified exactly; {_kept(saved)}"),
    ]


def _lattice(found: WorstCase) -> str:
    limits = found.limits
    return (
        f"centred laws on the multiples of {brief(limits.spacing)} with "
        f"|W| ≤ {brief(limits.bound)} and E[W²] ≤ {brief(limits.variance)}"
    )


def subgradients_text(found: WorstCase) -> str:
    """How G_k is chosen at kinks and ends: by the problem's rule, or by the adversary."""
    if found.is_given:
        return subgradient_rule(found.problem)
    if found.grid is None:
        return f"{subgradient_rule(found.problem)}; --subgradients lets the adversary choose"
    places = [
        f"{{{_some(list(map(brief, gs)))}}} at x = {brief(x)}" for x, gs in found.grid.items()
    ]
    return f"the adversary's, from {_some(places)}" if places else "there is no kink or end"


def _some(items: list[str]) -> str:
    return ", ".join(items if len(items) <= _LISTED else [*items[:3], "...", items[-1]])


def _gap(found: WorstCase) -> str:
    if found.is_given:
        return (
            f"{found.relative_gap:.1e}, as the oracle was given and none was searched for, so "
            "upper is only the bound from (18)"
        )
    if found.is_over_cells:
        return (
            f"{found.relative_gap:.1e}, as these steps give too many states to list, so cells "
            "stand for them; stepsizes with a coarse common measure would close it"
        )
    if found.relative_gap > TARGET_GAP:
        return f"{found.relative_gap:.1e}, above the usual {TARGET_GAP:g}; both ends still hold"
    return f"{found.relative_gap:.1e}"


def _verdict(found: WorstCase, bound: Number | None) -> str:
    if bound is None:
        return "none, as it needs a fixed stepsize"
    verdict = {
        True: "broken by this oracle, which Theorem 2 does not cover",
        False: "no oracle in the class breaks it here",
        None: "between lower and upper, so undecided",
    }[found.breaks_bound]
    return f"{rigorous(bound).floats()[1]:.15g}  {verdict}"


def _kept(saved: Path | None) -> str:
    return "--save FILE.json keeps it" if saved is None else f"saved to {saved}"
