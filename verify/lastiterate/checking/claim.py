"""A claim: one function, written once, that is searched, measured, proved and replayed."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypeVar

from lastiterate.arithmetic import Rational, exact
from lastiterate.checking.comparison import DROPPED, Comparison
from lastiterate.checking.inputs import Inputs, Sources, reads
from lastiterate.errors import InputError, unknown

if TYPE_CHECKING:
    from lastiterate.checking.case import Case

Statement: TypeAlias = Callable[..., Comparison | Iterable[Comparison]]
Argument = TypeVar("Argument", bound=Callable[..., Iterable[Comparison] | None])
Expected: TypeAlias = Literal["passed", "refuted"]


@dataclass(frozen=True, eq=False, repr=False)
class Claim:
    """Made by `@claim`."""

    id: str
    function: Statement
    text: str
    source: str
    indexing: str
    uses: tuple[str, ...]
    given: Sources
    at: Sources
    expected: Expected
    draws: int
    pointwise: bool
    constants: Inputs = field(default_factory=dict)
    fixed: Inputs = field(default_factory=dict)
    dropped: dict[str, bool] = field(default_factory=dict)
    subject: str = ""
    """What of the user's it is about, such as "oracle". Its module's `claims_about` rebuilds it."""
    parent: Claim | None = None
    mutants: list[Claim] = field(default_factory=list)
    arguments: list[Callable[..., Iterable[Comparison] | None]] = field(default_factory=list)

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\w[\w./-]{0,199}", self.id):
            raise InputError(f"id: {self.id!r} must be letters and digits, joined by - . or /")
        if self.expected not in ("passed", "refuted"):
            raise unknown("expected verdict", self.expected, ("passed", "refuted"))
        if missing := [name for name in self.parameters if name not in {**self.given, **self.at}]:
            raise InputError(f"{self.id}: neither `given` nor `at` supplies {missing[0]!r}")
        sources = {**self.given, **self.at}
        read = {*self.parameters, *(name for source in sources.values() for name in reads(source))}
        for name in sources:
            if name in self.constants:
                raise InputError(
                    f"{self.id}: {name!r} has a default, so it is a constant, not an input"
                )
            if name not in read:
                raise unknown(f"input of {self.id}:", name, self.parameters)

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        return _inputs_of(self.function)

    def prepare(self, inputs: Inputs) -> Inputs:
        """The function's arguments. An int for a `Number` becomes a `Fraction`, so that 1/x is
        exact, and a list is copied, so that a witness does not see what the claim did to it."""
        prepared = {name: inputs[name] for name in self.parameters}
        for name, value in prepared.items():
            if type(value) is int and name in _annotated_as_numbers(self.function):
                prepared[name] = Rational(value)
            elif type(value) in (list, dict, set):
                prepared[name] = deepcopy(value)
        return prepared

    @property
    def is_in_package(self) -> bool:
        return self.function.__module__.startswith("lastiterate.")

    @property
    def statement(self) -> str:
        """The first paragraph of the text."""
        return " ".join(self.text.partition("\n\n")[0].split())

    def __call__(self, *inputs: Any, **named: Any) -> list[Comparison]:
        """The comparisons at one case. Raises `Unmet` where a hypothesis fails."""
        # A claim that a variant calls does without the same hypotheses.
        token = DROPPED.set(self.dropped or DROPPED.get())
        try:
            returned = self.function(*inputs, **self.constants | named)
            several = isinstance(returned, Iterable)
            comparisons: list[Any] = list(returned) if several else [returned]  # type: ignore[arg-type]
        finally:
            DROPPED.reset(token)
        for comparison in comparisons:
            if type(comparison) is not Comparison:
                raise TypeError(
                    f"got {comparison!r}; a claim returns at_most(lhs, rhs) or the like"
                )
        return comparisons

    def check(self, *, seed: int = 0, **inputs: Any) -> Case:
        """Judge one case, with no search. A constant may be given too."""
        from lastiterate.checking.case import judge

        constants = {name: inputs.pop(name) for name in self.constants if name in inputs}
        if set(inputs) != set(self.parameters):
            raise InputError(f"{self.id} takes {list(self.parameters)}, not {list(inputs)}")
        exactly = {name: exact(v) if type(v) is float else v for name, v in inputs.items()}
        return judge(self.variant(self.id, self.text, **constants), exactly, seed)

    def variant(
        self,
        id: str,
        text: str,
        *,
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
        """The same function with other constants, other strategies, or `without` a hypothesis."""
        sources = (
            {
                name: s
                for name, s in {**self.given, **(given or {})}.items()
                if name not in (at or {})
            },
            {name: s for name, s in {**self.at, **(at or {})}.items() if name not in (given or {})},
        )
        for name in fix or {}:
            if name not in sources[0] | sources[1]:
                raise unknown(f"input of {self.id}:", name, sources[0] | sources[1])
        return replace(
            self,
            id=id,
            text=inspect.cleandoc(text),
            given=sources[0],
            at=sources[1],
            fixed=self.fixed | (fix or {}),
            dropped=dict.fromkeys(
                [*self.dropped, *([without] if isinstance(without, str) else without)], False
            ),
            source=self.source if source is None else source,
            uses=self.uses if uses is None else tuple(uses),
            expected=expected,
            draws=draws or self.draws,
            constants=self.constants | _constants_of(self.function, constants),
            parent=self,
            mutants=[],
            arguments=[],
        )

    def mutant(self, name: str, text: str, **changes: Any) -> Claim:
        """Plant a false `variant`, which `audit --mutants` must refute."""
        planted = self.variant(f"{self.id}/{name}", text, expected="refuted", uses=(), **changes)
        self.mutants.append(planted)
        return planted

    def proof(self, argument: Argument) -> Argument:
        """Decorates a function of `Facts` and the claim's inputs, which supplies what z3 needs.
        Any comparison that it yields is proved first, and then used."""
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
    draws: int = 300,
    pointwise: bool = False,
) -> Callable[[Statement], Claim]:
    """Turn a function that returns or yields comparisons into a claim.

    Its docstring is the statement, and its parameters with defaults are the constants. `given` maps
    inputs to Hypothesis strategies. `at` maps the other inputs to points, all of which are visited
    for each draw. In either, a function of earlier inputs may stand for the value, and one lone
    value serves the first input still free. `draws` is the size of one unit of effort. A
    `pointwise` claim does only rational arithmetic on its inputs: it is searched in gmpy2's
    rationals, and checked against mpmath.
    """
    if callable(id):
        raise InputError(f"@claim on {id.__name__} needs arguments: write @claim(given=...)")

    def decorate(function: Statement) -> Claim:
        drawn = _by_name(given, _inputs_of(function))
        return Claim(
            id=id or function.__name__.strip("_").replace("_", "-"),
            function=function,
            text=inspect.getdoc(function) or "",
            source=source,
            indexing=indexing,
            uses=tuple(uses),
            given=drawn,
            at=_by_name(at, [name for name in _inputs_of(function) if name not in drawn]),
            expected=expected,
            draws=draws,
            pointwise=pointwise,
            constants=_constants_of(function, None),
        )

    return decorate


def claims_in(namespace: Mapping[str, object]) -> list[Claim]:
    return list(dict.fromkeys(value for value in namespace.values() if isinstance(value, Claim)))


def _by_name(sources: Any, free: Sequence[str]) -> Sources:
    if sources is None or isinstance(sources, Mapping):
        return dict(sources or {})
    if not free:
        raise InputError(f"the claim has no input left for {sources!r}")
    return {free[0]: sources}


def _inputs_of(function: Statement) -> tuple[str, ...]:
    parameters = inspect.signature(function).parameters.values()
    return tuple(p.name for p in parameters if p.default is p.empty)


@cache
def _annotated_as_numbers(function: Statement) -> frozenset[str]:
    annotations = getattr(function, "__annotations__", {}).items()
    return frozenset(n for n, kind in annotations if re.search(r"\b(Number|Fraction)\b", str(kind)))


def _constants_of(function: Statement, chosen: Inputs | None) -> Inputs:
    """`chosen`, or else the defaults. Those annotated as numbers are made exact."""
    declared = inspect.signature(function).parameters
    defaults = {name: p.default for name, p in declared.items() if p.default is not p.empty}
    constants = {}
    for name, value in (defaults if chosen is None else chosen).items():
        if name not in defaults:
            raise unknown(f"constant of {function.__name__}:", name, defaults)
        is_numeric = type(value) in (int, str) and name in _annotated_as_numbers(function)
        is_numeric |= type(value) is str and type(defaults[name]) in (
            int,
            float,
            Fraction,
            Rational,
        )
        convert = is_numeric or type(value) is float
        constants[name] = exact(value, name) if convert else value
    return constants
