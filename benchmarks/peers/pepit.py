"""PEPit's own examples, as they are shipped."""

import pkgutil


def worst_case(rate, solver):
    """What is timed returns PEPit's value, and that of the published formula."""
    example = pkgutil.resolve_name(f"PEPit.examples.{rate.example}")

    def solve():
        computed, formula = example(n=rate.steps, **rate.arguments, solver=solver, verbose=-1)
        return computed, rate.formula or formula

    solve()
    return solve
