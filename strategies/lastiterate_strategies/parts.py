"""What the strategies share."""

from typing import Any, TypeAlias, TypeVar

from hypothesis import strategies as st

T = TypeVar("T")
Part: TypeAlias = st.SearchStrategy[T] | T
"""A strategy, or one fixed value."""

COIN = st.booleans()


def pick(draw: st.DrawFn, part: object) -> Any:
    return draw(part) if isinstance(part, st.SearchStrategy) else part
