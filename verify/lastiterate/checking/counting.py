"""A `range` up to one of our whole numbers counts in them too.

In `sum(0.5**k for k in range(n))` no number of ours meets a float, since Python's `range` gives
plain ints, and the sum rounds to 2 without leaving a mark. `range` cannot be asked to do otherwise,
so the modules that hold a claim's code are given this one under that name. Everywhere else, and for
ordinary ints, it is Python's own.
"""

import builtins
from collections.abc import Iterator, Sequence
from typing import Any

from lastiterate.arithmetic import Whole
from lastiterate.arithmetic.watch import WATCH
from lastiterate.model.fingerprint import users_functions


class _Counting(Sequence[Any]):
    def __init__(self, ints: range) -> None:
        self.ints = ints
        self.start, self.stop, self.step = map(Whole, (ints.start, ints.stop, ints.step))

    def __len__(self) -> int:
        return len(self.ints)

    def __iter__(self) -> Iterator[Whole]:
        return map(Whole, self.ints)

    def __getitem__(self, index: Any) -> Any:
        found = self.ints[index]
        return _Counting(found) if isinstance(index, slice) else Whole(found)

    def __contains__(self, number: Any) -> bool:
        return (int(number) if type(number) is Whole else number) in self.ints

    def __eq__(self, other: object) -> bool:
        return self.ints == getattr(other, "ints", other)

    def __hash__(self) -> int:
        return hash(self.ints)

    def __repr__(self) -> str:
        return repr(self.ints)


class _LikeRange(type):
    def __call__(cls, *ends: Any) -> Any:
        ints, watch = builtins.range(*ends), WATCH.get()
        is_ours = watch and not watch.plain_ints and any(isinstance(end, Whole) for end in ends)
        return _Counting(ints) if is_ours else ints

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, builtins.range | _Counting)


class _Range(metaclass=_LikeRange):
    """Python's `range`, but that a claim's whole numbers stay exact through it."""


def count_exactly_in(*code: object) -> None:
    """For each function of the user's that `code` can reach, unless its module has its own."""
    for function in users_functions(code):
        if "site-packages" not in function.__code__.co_filename:
            function.__globals__.setdefault("range", _Range)
