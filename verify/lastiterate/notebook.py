"""Results as HTML tables, for `_repr_html_` in notebooks. Every cell is escaped."""

from collections.abc import Iterable, Sequence
from html import escape

# Jupyter would otherwise read a user's $...$ as TeX.
_TABLE = '<table class="tex2jax_ignore mathjax_ignore">'


def html_table(header: Sequence[str], rows: Iterable[Sequence[object]], caption: str = "") -> str:
    """A table. With an empty `header`, each row is a label and a value, and empty values are
    dropped."""
    if header:
        lines = [_row(_cell("th", title) for title in header)]
        lines += [_row(_cell("td", value) for value in row) for row in rows]
    else:
        given = ((label, value) for label, value in rows if value is not None and str(value))
        lines = [_row([_cell("th", label), _cell("td", value)]) for label, value in given]
    title = [_cell("caption", caption)] if caption else []
    return "\n".join([_TABLE, *title, *lines, "</table>"])


def _row(cells: Iterable[str]) -> str:
    return f"<tr>{''.join(cells)}</tr>"


def _cell(tag: str, value: object) -> str:
    text = "–" if value is None else escape(str(value))
    return f'<{tag} style="text-align: left; white-space: pre-wrap">{text}</{tag}>'
