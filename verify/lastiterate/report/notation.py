"""Typesetting the package's own statements, which are Unicode text, as mathematics in HTML.

This guesses which letters are variables, and a wrong guess would change a formula. So it is never
applied to a user's text; `typeset` handles that.
"""

import re
import unicodedata

from markupsafe import Markup, escape

from lastiterate.report.console import harmless

_LOW, _HIGH = "₀-ₜᵢ-ᵪⱼ", "⁰¹²³ⁱ⁴-ⁿʰʲʳʷʸˡˢˣᴬ-ᵡᶜᶠᶻ"
_LETTER = r"A-Za-zα-ωℓ\u0300-\u036f"
# Without brackets, a script is taken only where it cannot be read as a longer or a shorter one.
_GROUP = r"(?:{[^{}]*}|\([^()]*\)|(?:min|max|[0-9]+|[A-Za-z])(?![A-Za-z0-9]|\.[0-9])|[α-ωℓ∞])"
_SHORT_WORDS = "am an as at be by do eq et al go he if in is it ln no of on or so to up us vs we"
_SCRIPT = rf"(?:_{_GROUP}⋆?|[{_LOW}]+)"
_POWER = rf"(?:\^{_GROUP}|[{_HIGH}]+|(?<=\S)⋆)"
_PROSE = "|".join(
    [
        r"(?:[a-z]\.){2,}",  # i.i.d.
        r"\bz3\b|\(A\d\)|(?<=\d)e(?=[-+]?\d)",  # z3, (A1) and 1e-20
        r"(?<=[a-z])['’][a-z]+",  # the paper's
        r"(?<![^ ])[Aa](?=[ ][A-Za-z][a-z]{2})",  # the article
        # A name from code, such as late_kicks.
        rf"(?<![\w{_LETTER})\]∫∏∑⋆‖|])(?:[A-Za-z]{{3,}}|[a-z]{{2}}|[A-Za-z]_[A-Za-z]+)?_\w+",
    ]
)
_TOKEN = re.compile(
    rf"""`(?P<code>[^`]+)`
    |(?P<prose>{_PROSE})
    |(?P<letters>[{_LETTER}]+)
    |(?P<low>{_SCRIPT})(?P<over>{_POWER})?
    |(?P<high>{_POWER})
    |(?P<other>.)""",
    re.VERBOSE | re.DOTALL,
)


def set_notation(text: str) -> Markup:
    """The text as HTML. Every piece of it is escaped, so none can act as markup.

    >>> print(set_notation("If X_{k+1} < Lη²"))
    If <i>X</i><sub><i>k</i>+1</sub> &lt; <i>Lη</i><sup>2</sup>
    """
    pieces = [Markup("")]
    for token in _TOKEN.finditer(harmless(text)):
        if token["over"]:
            # Stacked scripts are a box, and a browser would break the line before it.
            pieces[-1] = Markup('<span class="tied">{}{}</span>').format(pieces[-1], _set(token))
        else:
            pieces.append(_set(token))
    return Markup("").join(pieces)


def _set(token: re.Match[str]) -> Markup:
    if token["code"]:
        return _within("code", token["code"])
    if token["letters"] and _is_variables(token["letters"]):
        return _within("i", token["letters"])
    if token["over"]:
        both = _script("sup", token["over"]) + _script("sub", token["low"])
        return Markup('<span class="scripts">{}</span>').format(both)
    if token["low"] or token["high"]:
        return _script("sub" if token["low"] else "sup", token[0])
    return escape(token[0])


def _is_variables(letters: str) -> bool:
    """Whether the letters are one variable or a product, such as Lz or nηλ, and not a word."""
    is_short = len(letters) <= 2 and letters.lower() not in _SHORT_WORDS.split()
    return is_short or not letters.isascii()


def _script(tag: str, script: str) -> Markup:
    if script[0] not in "_^":
        return _within(tag, set_notation(unicodedata.normalize("NFKC", script)))
    inner = re.sub(r"^[{(](.*)[})](⋆?)$", r"\1\2", script[1:], flags=re.DOTALL)
    return _within(tag, set_notation(inner))


def _within(tag: str, content: str) -> Markup:
    return Markup(f"<{tag}>{{}}</{tag}>").format(content)
