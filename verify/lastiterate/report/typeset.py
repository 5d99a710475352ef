"""Typesetting a user's text: LaTeX between dollar signs becomes MathML, and the rest stays as
typed."""

import io
import re
import tokenize
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from importlib.util import decode_source
from pathlib import Path

from markupsafe import Markup, escape
from math_core import LatexError, LatexToMathML

from lastiterate.report.console import harmless

_LONGEST = 2000
# A closing sign before a digit is a price, as in "$5 or $10".
_FORMULA = re.compile(r"(?<!\\)(?P<sign>\$\$?)(?P<latex>(?:[^$\\]|\\.)+)(?P=sign)(?!\d)", re.DOTALL)
_ESCAPES = dict(zip("abfnrtv\\", "\a\b\f\n\r\t\v\\", strict=True))
_OVERLINE = '<mo stretchy="true">\u0332</mo></mover>'
"""Some fonts put this line over the wrong letters, so the page's style draws it instead."""
_PITFALLS = {
    r"(?<!\\)%": r"LaTeX would drop what follows %; write \%",
    r"(?<!\\)[_^]\s*(?:\d\.?\d|[-−][\w\\])": "LaTeX would take one character after ^ or _; "
    "add braces",
    r"\\(?:[bx]?cancel|sout)": "not every browser would strike it out",
}
"""Valid LaTeX that would be shown as a different formula from the one meant, with the reason."""


def typeset(text: str, damaged: Mapping[str, str] | None = None) -> Markup:
    """The text as HTML. No part of it can act as markup.

    A formula that cannot be set faithfully is shown as typed, with the reason. `damaged` comes from
    `damaged_formulas`.

    >>> print(typeset("If T^0.5 < $x_1$"))
    If T^0.5 &lt; <math><msub><mi>x</mi><mn>1</mn></msub></math>
    """
    pieces, end = [], 0
    for found in _FORMULA.finditer(text):
        pieces += [escape(harmless(text[end : found.start()])), _formula(found, damaged or {})]
        end = found.end()
    return Markup("").join([*pieces, harmless(text[end:])])


def _formula(found: re.Match[str], damaged: Mapping[str, str]) -> Markup:
    latex = found["latex"]
    if typed := damaged.get(_on_one_line(found[0])):
        return _as_typed(typed, 'Python changed its backslashes; start the string with r"""')
    for pattern, reason in _PITFALLS.items():
        if re.search(pattern, latex):
            return _as_typed(found[0], reason)
    if len(latex) > _LONGEST:
        return _as_typed(found[0], f"it has more than {_LONGEST} characters")
    try:
        # The library escapes all text, and knows no command that makes a script or an outside link.
        mathml = _converter().convert_with_local_state(latex, displaystyle=found["sign"] == "$$")
    except (LatexError, UnicodeError) as error:
        return _as_typed(found[0], re.sub(r"^\d+: |\.$", "", str(error)))
    return Markup(mathml.replace(_OVERLINE, '<mspace class="overline"/></mover>'))


@cache
def _converter() -> LatexToMathML:
    return LatexToMathML(fancy_error=False, macros={"widetilde": r"\tilde{#1}"})


def _as_typed(formula: str, reason: str) -> Markup:
    template = Markup('<code>{}</code> <span class="note">(shown as typed: {})</span>')
    return template.format(harmless(formula), harmless(reason))


def damaged_formulas(file: Path) -> dict[str, str]:
    r"""The formulas in a Python file that need a raw string, as read by Python and as typed.

    Only the source can tell a tab from the start of \theta, or a new line from the start of \nu.
    """
    damaged = {}
    with suppress(OSError, SyntaxError, ValueError, tokenize.TokenError):
        for token in tokenize.generate_tokens(
            io.StringIO(decode_source(file.read_bytes())).readline
        ):
            if token.type == tokenize.STRING and token.string[0] in "\"'":
                for found in _FORMULA.finditer(token.string):
                    if set(re.findall(r"\\(.)", found[0])) & set("abfnrtv"):
                        read = re.sub(r"\\(.)", lambda m: _ESCAPES.get(m[1], m[0]), found[0])
                        damaged[_on_one_line(read)] = _on_one_line(found[0])
    return damaged


def _on_one_line(text: str) -> str:
    return " ".join(text.split())
