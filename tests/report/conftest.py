from html.parser import HTMLParser

import pytest

HOSTILE = '''
from hypothesis import strategies as st
from lastiterate import assuming, at_most, claim

@claim("small", given=st.integers(0, 9), source="<script>document.title = 'run'</script>", draws=20)
def small(n, *, limit=9):
    """n ≤ 9 <img src=x onerror=alert(1)> {{ 7 * 7 }} \\x1b[31m

    </p></article><h1>Forged</h1>
    """
    assuming(n >= 0, "<b>n</b> ≥ 0")
    return at_most(n, limit)

@claim("smaller", given=st.integers(0, 9), uses=["small", '"><u>elsewhere'], draws=20)
def smaller(n):
    """n ≤ 3."""
    return at_most(n, 3, "<marquee>")

@claim("corollary", given=st.integers(0, 3), uses=["smaller"], draws=20)
def corollary(n):
    """n² ≤ 9."""
    return at_most(n * n, 9)

small.mutant("five", "With <blink>5</blink>.", limit=5)
'''


class Page(HTMLParser):
    """`tags` are (name, attributes), and `text` is what a reader sees."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data * (self.lasttag != "style")

    def values(self, attribute):
        return [found[attribute] for _, found in self.tags if attribute in found]


@pytest.fixture
def read_page():
    return lambda source: Page(source if isinstance(source, str) else source.read_text("utf-8"))


@pytest.fixture
def hostile(tmp_path):
    """Claims whose every string tries to be markup. One is false."""
    (path := tmp_path / "lemmas.py").write_text(HOSTILE, "utf-8")
    return path
