"""Filling in a template to make one self-contained HTML page. Every value is escaped."""

import base64
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from lastiterate import __version__
from lastiterate.catalogue.paper import paper
from lastiterate.proofs.axioms import Axiom
from lastiterate.report.console import harmless
from lastiterate.report.entries import MARKS, tone_of
from lastiterate.report.notation import set_notation
from lastiterate.report.typeset import typeset
from lastiterate.report.verdicts import counts_text, coverage_text, tightness_text

CITATION = paper("").removesuffix(", ")
_BOUND = (
    r"$$\mathrm{E}[f(X_n) - f^\star] \le \frac{\operatorname{dist}(x_1, X^\star)^2}{2\eta n}"
    r" + \Bigl((L + \sigma)^2 + \frac{L^2 + \sigma^2}{2}\Bigr)\eta$$"
)


def render(template: str, **values: Any) -> str:
    page = harmless(_templates().get_template(template).render(**values))
    # A file's name or a user's string may hold a lone surrogate, which UTF-8 cannot encode.
    return page.encode(errors="backslashreplace").decode()


def _axiom_name(text: str) -> str:
    return Axiom(text).name.lower().replace("_", " ")


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("lastiterate.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {
        "version": __version__,
        "marks": MARKS,
        "citation": CITATION,
        "bound": _BOUND,
    }
    templates.filters |= {
        "typeset": typeset,
        "notation": set_notation,
        "axiom_name": _axiom_name,
        "tone": tone_of,
        "tightness": tightness_text,
        "counts": counts_text,
        "coverage": coverage_text,
        "rounded": "{:.5g}".format,
        "base64": lambda data: base64.b64encode(data).decode(),
    }
    return templates
