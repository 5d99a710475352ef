"""Describing a problem, apart from its noise, for a page."""

from lastiterate.arithmetic import brief
from lastiterate.model import Problem
from lastiterate.model.value import literal

_RULES = {
    "least": "the subgradient nearest to 0",
    "left": "the left slope",
    "right": "the right slope",
}


def setting_of(problem: Problem) -> dict[str, str]:
    parts = ("objective", "start", "stepsize", "horizon")
    setting = {name: literal(getattr(problem, name)) for name in parts}
    method = "plain SGD, equation (1)" if problem.method is None else literal(problem.method)
    return setting | {"method": method}


def subgradient_rule(problem: Problem) -> str:
    """How G_k is chosen at a kink or an end."""
    rule = problem.subgradient
    if isinstance(rule, str):
        return f'{_RULES[rule]} at each kink and end (the rule "{rule}")'
    if callable(rule):
        return f"the function {literal(rule)}"
    choices = ", ".join(f"{brief(g)} at x = {brief(x)}" for x, g in rule)
    return f"{choices}, and elsewhere {_RULES['least']}" if choices else _RULES["least"]
