"""Stand-ins for lists of numbers or of vectors."""

from typing import Any, NoReturn

from lastiterate.arithmetic.exact_python import length
from lastiterate.arithmetic.watch import recorded
from lastiterate.errors import statement_line
from lastiterate.model.recursion import folded
from lastiterate.proofs.branch import Branch
from lastiterate.proofs.confirmation import Meaning
from lastiterate.proofs.questions import recursion_over
from lastiterate.proofs.theorem import Unprovable
from lastiterate.proofs.traced import StandInMaker, whole_from

MAX_TERMS = 3


class NeedsTheTerms(Unprovable):
    """The claim indexes a list or loops over it in Python, which a proof can follow only at a fixed
    length."""


class AnySequence:
    """Any list of at least `least` terms, for each of which `term` makes a stand-in. A claim can
    take its `len`, and run `total` or `recursion` over it."""

    def __init__(
        self, name: str, real: Meaning, term: StandInMaker, least: int, terms: str
    ) -> None:
        self.name, self.real, self.term, self.scope = name, real, term, (terms, least)
        self.length = whole_from(least)(f"the length of {name}", lambda case: len(real(case)))

    def _refuse(self, *_: object) -> NoReturn:
        raise recorded(
            NeedsTheTerms(f"the claim reads the terms of {self.name} ({statement_line()})")
        )

    __iter__ = __len__ = __getitem__ = __contains__ = __reversed__ = __getattr__ = _refuse
    __eq__ = __hash__ = __add__ = __radd__ = __mul__ = __repr__ = __lt__ = __gt__ = _refuse


@folded.register(AnySequence)
def _over_a_list(terms: AnySequence, step: Any, initial: Any) -> Any:
    return recursion_over(terms, terms.length, terms.term, terms.name, step, initial, terms.real)


@length.register(AnySequence)
def _length(terms: AnySequence) -> Any:
    return terms.length


def short_list(name: str, real: Meaning, term: StandInMaker, least: int) -> list[Any]:
    """A real list of stand-ins, with `least` to `MAX_TERMS` terms. The proof forks on its
    length."""
    branch, size = Branch.current(), least

    def is_longer(size: int) -> bool:
        return branch.whether(f"{name} is longer than {size}", lambda c: len(real(c)) > size)

    def at(index: int) -> Any:
        return term(f"{name}[{index}]", lambda case: real(case)[index])

    while size < MAX_TERMS and is_longer(size):
        size += 1
    return list(map(at, range(size)))
