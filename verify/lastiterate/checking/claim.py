"""Claims, and the decorator that makes them.

A claim is a mathematical statement, written as one function from its inputs to comparisons. That
same function is searched for counterexamples, proved, and run again to replay a witness. A variant
is a copy of a claim with something changed. A planted error is a variant that is known to be false,
and so tests the search.
"""

from __future__ import annotations

import inspect
import numbers
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from dataclasses import replace as copy_with
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypeVar

from lastiterate.arithmetic import Whole, exact, extended
from lastiterate.checking.comparison import HYPOTHESES, Comparison, Hypotheses
from lastiterate.checking.counting import count_exactly_in
from lastiterate.checking.home import Home, current_home
from lastiterate.checking.inputs import Inputs, Sources, handed_over, listed, reads
from lastiterate.checking.replacing import Rewrite, replacements_in
from lastiterate.checking.retired import retired_constants, with_retired
from lastiterate.errors import InputError, unknown
from lastiterate.model.inputs.range import StrategyRange

if TYPE_CHECKING:
    from lastiterate.checking.case import Case

Statement: TypeAlias = Callable[..., Comparison | Iterable[Comparison]]
Argument = TypeVar("Argument", bound=Callable[..., Iterable[Comparison] | None])
Expected: TypeAlias = Literal["passed", "refuted"]

DRAWS = 300

_NO_REPLACEMENTS: Mapping[str, str] = {}


@dataclass(frozen=True, eq=False, repr=False)
class Claim:
    """A statement, and where its inputs come from. `claim` makes one, and explains the fields."""

    id: str
    written: Statement
    """The function under `@claim`. A variant with replacements runs a changed copy of it."""
    text: str
    source: str
    indexing: str
    uses: tuple[str, ...]
    given: Sources
    at: Sources
    expected: Expected
    draws: int
    pointwise: bool
    rewrite: Rewrite | None = None
    constants: Inputs = field(default_factory=dict)
    """The values of the function's parameters that have defaults."""
    fixed: Inputs = field(default_factory=dict)
    """The inputs that are pinned to one value."""
    dropped: tuple[str, ...] = ()
    """The labels of the hypotheses that are not assumed."""
    subject: str = ""
    """For a claim that the package makes about a user's code: "oracle" or "step". The function
    `claims_about` in the claim's module makes it again from that code."""
    home: Home = field(default_factory=current_home)
    parent: Claim | None = None
    """The claim of which this one is a variant."""
    mutants: list[Claim] = field(default_factory=list)
    arguments: list[Callable[..., Iterable[Comparison] | None]] = field(default_factory=list)
    """The function under `@proof`, if there is one. It is in a list since a claim is frozen."""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\w[\w./-]{0,199}", self.id):
            raise InputError(f"id: {self.id!r} must be letters and digits, joined by - . or /")
        if self.expected not in ("passed", "refuted"):
            raise unknown("expected verdict", self.expected, ("passed", "refuted"))
        if missing := [name for name in self.parameters if name not in {**self.given, **self.at}]:
            raise InputError(f"{self.id}: neither `given` nor `at` supplies {missing[0]!r}")
        for name in self.given.keys() & self.at.keys():
            if later := [other for other, source in self.given.items() if name in reads(source)]:
                raise InputError(
                    f"{self.id}: {name!r} is both drawn and listed in `at`, but {later[0]!r} is "
                    f"drawn to fit the drawn {name!r}, and would not fit the listed ones"
                )
        sources = {**self.given, **self.at}
        every_source = (*self.given.values(), *self.at.values())
        read = {*self.parameters, *(name for source in every_source for name in reads(source))}
        for name in sources:
            if name in self.constants:
                raise InputError(
                    f"{self.id}: {name!r} has a default, so it is a constant, not an input"
                )
            if name not in read:
                raise unknown(f"input of {self.id}:", name, self.parameters)

    @property
    def function(self) -> Statement:
        """The function that is searched, proved and replayed."""
        return self.written if self.rewrite is None else self.rewrite.function

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        """The names of the function's inputs, which are its parameters without defaults."""
        return _inputs_of(self.written)

    def prepare(self, inputs: Inputs) -> Inputs:
        """The function's arguments, from the inputs of a case."""
        if self.subject:
            # The package's own claims about an oracle or a step count in plain ints.
            return {n: int(v) if type(v := inputs[n]) is Whole else v for n in self.parameters}
        return {name: handed_over(inputs[name]) for name in self.parameters}

    @cached_property
    def _exact_function(self) -> Statement:
        """The function, with exact counting and arithmetic in a user's code. This waits for the
        first call, by which time the helpers below the claim have been defined too."""
        if not self.is_in_package:
            count_exactly_in(self.function, self.constants)
        return self.function

    @cached_property
    def _handed_constants(self) -> Inputs:
        return {name: handed_over(value) for name, value in self.constants.items()}

    def range_of(self, name: str) -> StrategyRange | None:
        """The range that the input `name` is drawn from. It is None if the range is not known, or
        if `at` may list a point outside it."""
        bounds, points = StrategyRange.of(self.given.get(name)), self.at.get(name, ())
        is_inside = (
            bounds and not callable(points) and all(handed_over(x) in bounds for x in points)
        )
        return bounds if is_inside else None

    @property
    def is_in_package(self) -> bool:
        """Whether all of the claim's code is the package's own."""
        is_edited = self.rewrite is not None and self.rewrite.author is not None
        return str(self.written.__module__).startswith("lastiterate.") and not is_edited

    @property
    def statement(self) -> str:
        """The first paragraph of the text."""
        return " ".join(self.text.partition("\n\n")[0].split())

    def __call__(self, *inputs: Any, **named: Any) -> list[Comparison]:
        """The comparisons at one case. Raises `Unmet` where a hypothesis fails."""
        # If this claim calls another, the hypotheses that it drops are dropped there too.
        outer = HYPOTHESES.get() or Hypotheses((), {})
        token = HYPOTHESES.set(Hypotheses(self.dropped, outer.stated) if self.dropped else outer)
        try:
            returned = self._exact_function(*inputs, **self._handed_constants | named)
            several = type(returned) is not Comparison and isinstance(returned, Iterable)
            comparisons: list[Any] = list(returned) if several else [returned]  # type: ignore[arg-type]
        finally:
            HYPOTHESES.reset(token)
        for comparison in comparisons:
            if type(comparison) is not Comparison:
                raise TypeError(
                    f"got {comparison!r}; a claim returns at_most(lhs, rhs) or the like"
                )
        return comparisons

    def check(self, *, seed: int = 0, **inputs: Any) -> Case:
        """Judge one case, with no search. A constant may be given too."""
        from lastiterate.checking.case import judge

        names = [name for name in inputs if name in self.constants or self._is_retired(name)]
        constants = {name: inputs.pop(name) for name in names}
        if set(inputs) != set(self.parameters):
            raise InputError(f"{self.id} takes {list(self.parameters)}, not {list(inputs)}")
        return judge(self.variant(self.id, self.text, **constants), inputs, seed)

    def variant(
        self,
        id: str,
        text: str,
        *,
        replace: Mapping[str, str] = _NO_REPLACEMENTS,
        given: Sources | None = None,
        at: Sources | None = None,
        fix: Inputs | None = None,
        without: Iterable[str] | str = (),
        source: str | None = None,
        uses: Iterable[str] | None = None,
        expected: Expected = "passed",
        draws: int | None = None,
        **constants: Any,
    ) -> Claim:
        """This claim with other constants or strategies, with inputs pinned by `fix`, or `without`
        some labelled hypotheses.

        `replace` maps expressions to their replacements, as in `{"2 * x": "x"}`. Each must occur
        exactly once in the claim's function and the helpers that it calls by name.
        """
        if "replace" in self.constants and replace is not _NO_REPLACEMENTS:
            # A claim about sampling may well have a constant of this name.
            constants["replace"], replace = replace, _NO_REPLACEMENTS
        home = current_home()
        retired = {name: constants.pop(name) for name in list(constants) if self._is_retired(name)}
        rewrite = with_retired(self, retired) if retired else self.rewrite
        given, at = dict(given or {}), _listed(at or {})
        sources = (
            {name: s for name, s in self.given.items() if name in given or name not in at} | given,
            {name: s for name, s in self.at.items() if name in at or name not in given} | at,
        )
        for name in fix or {}:
            if name not in sources[0] | sources[1]:
                raise unknown(f"input of {self.id}:", name, sources[0] | sources[1])
        return copy_with(
            self,
            id=id,
            text=inspect.cleandoc(text),
            given=sources[0],
            at=sources[1],
            fixed=self.fixed | (fix or {}),
            dropped=(*self.dropped, *([without] if isinstance(without, str) else without)),
            source=self.source if source is None else source,
            uses=self.uses if uses is None else tuple(uses),
            expected=expected,
            draws=draws or self.draws,
            constants=self.constants | _constants_of(self.written, constants),
            rewrite=self._extended(rewrite, id, replace, home),
            home=home,
            parent=self,
            mutants=[],
            arguments=[],
        )

    def _is_retired(self, name: str) -> bool:
        """Whether `name` is a constant that this claim had only in an earlier release."""
        is_current = name in self.constants or name in self.parameters
        return not is_current and name in retired_constants(self)

    def _extended(
        self, rewrite: Rewrite | None, id: str, replace: Mapping[str, str], home: Home
    ) -> Rewrite | None:
        """The replacements of `rewrite`, followed by those of `replace`."""
        if not (added := replacements_in(replace)):
            return rewrite
        earlier = rewrite or Rewrite(id, self.written, (), None)
        author = home.module if home.file else earlier.author
        rewrite = Rewrite(id, self.written, earlier.replacements + added, author)
        if author is not None:
            # A user's is compiled now, so that a mistake is reported where it was made, and before
            # the file can change. The catalogue's wait until they are run, to keep start-up quick.
            _ = rewrite.function
        return rewrite

    def mutant(self, name: str, text: str, **changes: Any) -> Claim:
        """Plant an error: make a false `variant`, with the id ID/NAME, which `audit --mutants` must
        refute."""
        planted = self.variant(f"{self.id}/{name}", text, expected="refuted", uses=(), **changes)
        self.mutants.append(planted)
        return planted

    def proof(self, argument: Argument) -> Argument:
        """Decorate the hints for this claim's proof: a function of `Facts` and the claim's inputs.

        Any comparison that it yields is proved first, and then used as a lemma.
        """
        self.arguments[:] = [argument]
        return argument

    def __repr__(self) -> str:
        return f"<Claim {self.id}>"


def claim(
    id: str | None = None,
    *,
    given: Any = None,
    at: Any = None,
    source: str = "",
    indexing: str = "",
    uses: Iterable[str] = (),
    expected: Expected = "passed",
    draws: int = DRAWS,
    pointwise: bool = False,
) -> Callable[[Statement], Claim]:
    """Turn a function that returns or yields comparisons into a claim.

    The function's docstring is the statement, and its parameters with defaults are the constants.

    `given` maps inputs to Hypothesis strategies. `at` maps inputs to lists of points, all of which
    are checked for each draw. In either, a function of earlier inputs may take the place of the
    strategy or the list. A strategy or a list on its own is for the first input that has none.

    `source`, `indexing` (what the indices count from) and `uses` (the ids of the claims that this
    one depends on) are shown in reports. `expected` is "refuted" for a statement known to be false.
    `draws` is the number of draws in one unit of effort. A `pointwise` claim does only rational
    arithmetic on its inputs, and every case of it is computed exactly in mpmath.
    """
    if callable(id):
        raise InputError(f"@claim on {id.__name__} needs arguments: write @claim(given=...)")

    def decorate(function: Statement) -> Claim:
        drawn = _by_name(given, _inputs_of(function))
        return Claim(
            id=id or function.__name__.strip("_").replace("_", "-"),
            written=function,
            text=inspect.getdoc(function) or "",
            source=source,
            indexing=indexing,
            uses=tuple(uses),
            given=drawn,
            at=_listed(_by_name(at, [n for n in _inputs_of(function) if n not in drawn])),
            expected=expected,
            draws=draws,
            pointwise=pointwise,
            constants=_constants_of(function, None),
        )

    return decorate


def claims_in(namespace: Mapping[str, object]) -> list[Claim]:
    """The distinct claims among a module's variables, in order."""
    return list(dict.fromkeys(value for value in namespace.values() if isinstance(value, Claim)))


def _by_name(sources: Any, free: Sequence[str]) -> Sources:
    """`given` or `at` as a dictionary. A value on its own belongs to the first `free` input."""
    if sources is None or isinstance(sources, Mapping):
        return dict(sources or {})
    if not free:
        raise InputError(f"the claim has no input left for {sources!r}")
    return {free[0]: sources}


def _inputs_of(function: Statement) -> tuple[str, ...]:
    parameters = inspect.signature(function).parameters.values()
    return tuple(p.name for p in parameters if p.default is p.empty)


def _listed(at: Sources) -> Inputs:
    return {
        name: points if callable(points) else listed(name, points) for name, points in at.items()
    }


def _constants_of(function: Statement, chosen: Inputs | None) -> Inputs:
    """The `chosen` constants, or else the function's defaults, with floats made exact. Text is read
    as a number where the default is a number or None."""
    declared = inspect.signature(function).parameters
    defaults = {name: p.default for name, p in declared.items() if p.default is not p.empty}
    constants = dict(defaults if chosen is None else chosen)
    for name, value in constants.items():
        if name not in defaults:
            raise unknown(f"constant of {function.__name__}:", name, defaults)
        if isinstance(value, float):
            constants[name] = extended(value, name)
        elif isinstance(value, str) and isinstance(defaults[name], numbers.Number):
            constants[name] = exact(value, name)
        elif isinstance(value, str) and defaults[name] is None:
            with suppress(InputError):
                constants[name] = exact(value, name)
    return constants
