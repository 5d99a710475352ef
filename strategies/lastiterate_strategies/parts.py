"""Helpers that the strategies share."""

from typing import Any, TypeAlias, TypeVar

from hypothesis import strategies as st

from lastiterate.model.inputs.slot import Slot

T = TypeVar("T")
Part: TypeAlias = st.SearchStrategy[T] | T
"""A strategy, or one fixed value."""

COIN = st.booleans()


@st.composite
def adjustable(draw: st.DrawFn, usual: st.SearchStrategy[T], slot: Slot) -> T:
    """Draws from `usual`, and lets the search go on to any number of the slot."""
    number: T = slot.filled(lambda: draw(usual))
    return number


def pick(draw: st.DrawFn, part: object) -> Any:
    """A draw from `part` if it is a strategy, and otherwise `part` itself."""
    return draw(part) if isinstance(part, st.SearchStrategy) else part
