from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markupsafe import escape

from lastiterate.report.typeset import typeset

MATHML = {"math", "mi", "mo", "mn", "mrow", "mtext", "mspace", "msub", "msup", "msubsup"}


@pytest.mark.parametrize(
    "text", ["T^0.5", "x^2y", "x_1x_2", "η² ≤ `a_b` <b>", "$5 or $10", r"\$x\$", "one $ sign"]
)
def test_text_outside_dollars_is_as_typed(text):
    assert typeset(text) == escape(text)


@pytest.mark.parametrize(
    ("text", "part"),
    [
        (r"$\sum_{t} \eta_t^2$", "<msubsup><mi>η</mi><mi>t</mi><mn>2</mn></msubsup>"),
        ("$x^2y$", "<msup><mi>x</mi><mn>2</mn></msup><mi>y</mi>"),
        ("$x_1x_2$", "<msub><mi>x</mi><mn>1</mn></msub><msub><mi>x</mi><mn>2</mn></msub>"),
        ("$T^{0.5}$", "<msup><mi>T</mi><mn>0.5</mn></msup>"),
        (r"$\overline{xy}$", '<mspace class="overline"/></mover>'),
        (r"$\widetilde{O}$", "<mi>O</mi>"),
        ("$$x$$", '<math display="block"><mi>x</mi></math>'),
        (r"$\text{<script>}$", "<mtext>&lt;script&gt;</mtext>"),
    ],
)
def test_latex_is_set_as_mathml(text, part):
    assert part in typeset(text)


@pytest.mark.parametrize(
    "formula",
    ["$T^0.5$", "$x^10$", "$x^-1$", "$5% + y$", r"$\mine$", r"$\frac{1}{$", r"$\href{a:b}{c}$"],
)
def test_what_cannot_be_set_faithfully_is_shown_as_typed(formula):
    assert typeset(formula).startswith(f'<code>{formula}</code> <span class="note">')


def test_no_text_becomes_markup(read_page):
    pieces = [*"<>&\"'_^{}x$ ", "<script>", "</math>", "<!--", r"\text{", r"\operatorname{"]

    @given(st.lists(st.sampled_from(pieces), max_size=6).map("".join))
    def check(text):
        page = read_page(str(typeset(rf"{text} ${text}$ $\text{{{text}}}$")))
        assert {tag for tag, _ in page.tags} <= MATHML | {"code", "span"}

    check()


def test_a_docstring_that_needs_to_be_raw(command, read_page):
    Path("lemmas.py").write_text(r'''
from lastiterate import at_most, claim

@claim(at=[0])
def cooked(x):
    """$\theta + \frac{1}{2}$, $\nu$ and $\\tau$, in T^0.5 steps."""
    return at_most(x, 1)

@claim(at=[0], uses=["cooked"])
def raw(x):
    r"""$\beta$."""
    return at_most(x, 1)
''')
    assert command("audit", "lemmas.py", "--report", "a.html", "--jobs", 1).status == 0
    text = read_page(Path("a.html")).text
    assert text.count('start the string with r"""') == 2
    for part in (r"$\theta + \frac{1}{2}$", r"$\nu$", "τ, in T^0.5 steps.", "β.", "Used byraw"):
        assert part in text
