"""One self-contained HTML page. Every value that enters a template is escaped."""

from __future__ import annotations

import base64
from functools import cache
from typing import TYPE_CHECKING, Any

from lastiterate import __version__
from lastiterate.report.console import harmless

if TYPE_CHECKING:
    from jinja2 import Environment


def render(template: str, **values: Any) -> str:
    return harmless(_templates().get_template(template).render(**values))


@cache
def _templates() -> Environment:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    from lastiterate.report.entries import MARKS
    from lastiterate.report.typeset import typeset
    from lastiterate.report.verdicts import counts_text, tightness_text

    templates = Environment(
        loader=PackageLoader("lastiterate.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {"version": __version__, "marks": MARKS}
    templates.filters |= {
        "typeset": typeset,
        "tightness": tightness_text,
        "counts": counts_text,
        "base64": lambda data: base64.b64encode(data).decode(),
    }
    return templates
