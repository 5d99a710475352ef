import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lastiterate.catalogue import catalogue
from lastiterate.report.notation import set_notation


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("x₁ ≤ 2⁻⁸", "<i>x</i><sub>1</sub> ≤ 2<sup>−8</sup>"),
        ("c_min", "<i>c</i><sub>min</sub>"),
        ("X_k⋆", "<i>X</i><sub><i>k</i><sup>⋆</sup></sub>"),
        ("2Lz + nηλ", "2<i>Lz</i> + <i>nηλ</i>"),
        ("∏_{j<r}", "∏<sub><i>j</i>&lt;<i>r</i></sub>"),
        (
            "∫₀^{Z_k}",
            '<span class="tied">∫<span class="scripts">'
            "<sup><i>Z</i><sub><i>k</i></sub></sup><sub>0</sub></span></span>",
        ),
        ("η_tμ", "<i>η</i><sub><i>t</i></sub><i>μ</i>"),
        ("x̄_T", "<i>x̄</i><sub><i>T</i></sub>"),
        ("2^(k−1) + 2ᵖ", "2<sup><i>k</i>−1</sup> + 2<sup><i>p</i></sup>"),
        ("`a_b<`", "<code>a_b&lt;</code>"),
    ],
)
def test_mathematics(text, html):
    assert set_notation(text) == html


@pytest.mark.parametrize(
    "text",
    ["It is a bound of z3 on i.i.d. noise", "late_kicks my_name __init__ a_long_name", "1e-9"],
)
def test_words_and_names_are_left_alone(text):
    assert set_notation(text) == text


@given(st.lists(st.sampled_from([*"<>&\"'_^{}`xη₀² ", "<script>", "</i>", "<!--", "&lt;"])))
def test_no_text_becomes_markup(pieces):
    html = str(set_notation("".join(pieces))).replace('"tied"', '"scripts"')
    for tag in ("i", "sub", "sup", "code", "span"):
        opening = '<span class="scripts">' if tag == "span" else f"<{tag}>"
        assert html.count(opening) == html.count(f"</{tag}>")
        html = html.replace(opening, "").replace(f"</{tag}>", "")
    assert not set(html) & set("<>\"'")


@pytest.mark.parametrize("text", ["T^0.5", "x^2y", "x_1x"])
def test_a_script_of_doubtful_length_is_left_as_typed(text):
    assert re.sub("</?i>", "", set_notation(text)) == text


def test_the_catalogue_has_no_script_of_doubtful_length():
    claims = [each for claim in catalogue() for each in (claim, *claim.mutants)]
    for text in {text for claim in claims for text in (claim.text, claim.indexing)}:
        assert not re.search(r"\^|</i>_", re.sub("<code>.*?</code>", "", set_notation(text))), text
