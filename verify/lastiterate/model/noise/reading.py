"""Reads whatever a user gives as noise, such as a mapping, a scipy law or a NumPy sampler, into one
of the model's kinds. It can also draw one value from any of those kinds."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeAlias

from lastiterate.arithmetic import Rational
from lastiterate.arithmetic.watch import unwatched
from lastiterate.errors import InputError, UnfollowedError
from lastiterate.model.noise.draws.showing import as_plain, from_float, read, shown
from lastiterate.model.noise.laws.continuous import (
    BlackBox,
    ContinuousLaw,
    Laplace,
    Normal,
    StudentT,
    Uniform,
    takes_query,
)
from lastiterate.model.noise.laws.law import Law
from lastiterate.model.noise.laws.mixture import Mixture
from lastiterate.model.noise.oracle import Oracle, answer_of, visible_state
from lastiterate.model.noise.query import Query
from lastiterate.model.noise.sampler import Sampler
from lastiterate.model.noise.scipy_laws import scipy_law
from lastiterate.model.noise.stateful import Stateful
from lastiterate.model.noise.tracing.traced import TracedOracle
from lastiterate.model.space.vector import Point, Vector, coordinates_of, shaped_like
from lastiterate.model.value import Value

Noise: TypeAlias = Law | ContinuousLaw | Oracle | Stateful

_NO_NOISE = Law({0: 1})
_STANDARD_DRAWS: dict[type, Callable[[Any, Any], Any]] = {
    Normal: lambda law, rng: rng.standard_normal(),
    Uniform: lambda law, rng: rng.uniform(-1, 1),
    Laplace: lambda law, rng: rng.laplace(),
    StudentT: lambda law, rng: rng.standard_t(law.df),
}


@unwatched
def as_noise(given: Any, name: str = "noise") -> Noise:
    """The model's form of the noise. `given` may be a law, a mapping from values to probabilities,
    a function from a `Query` to a law, a frozen `scipy.stats` law, or a sampler that is handed a
    NumPy generator (and perhaps the query)."""
    if isinstance(given, Law | ContinuousLaw | Stateful):
        return given
    if isinstance(given, Mapping):
        return Law(given)
    if hasattr(given, "rvs"):
        return scipy_law(given)
    if not callable(given) or isinstance(given, type):
        raise InputError(
            f"{name}: {repr(given)[:60]} is neither a law nor an oracle. Give a Law, a function "
            "that returns one, a frozen scipy.stats law or a sampler"
        )
    if isinstance(given, Value | TracedOracle) or not _is_sampler(given):
        return given  # type: ignore[no-any-return]
    if (sampler := Sampler(given)).takes_query:
        return sampler
    try:
        law = sampler.law
        # A first call may fill a cache, so only what a later one changes counts as a state.
        before = visible_state(given)
        if Sampler(given).law != law or visible_state(given) != before:
            raise UnfollowedError("it keeps a state from one call to the next")
    except UnfollowedError as error:
        return sampler.black_box(error.why)
    return sampler


@unwatched
def noise_for(given: Any, start: Point) -> Noise:
    """Like `as_noise`, for a run that starts at this point, which fixes the dimension. A sampler
    that takes no query is replaced by its law."""
    noise = as_noise(given)
    if isinstance(start, Vector) and type(noise) is Law and noise == _NO_NOISE:
        return Law([(0 * start, 1)])  # No noise is written alike in every dimension.
    if not isinstance(noise, Sampler) or noise.takes_query:
        return noise
    try:
        return noise.law_in(len(start) if isinstance(start, Vector) else 0)
    except UnfollowedError as error:
        return noise.black_box(error.why)


def _is_sampler(function: Callable[..., Any]) -> bool:
    """Whether a function expects a generator, and so is a sampler rather than an oracle. Its
    parameters decide that if they can, and otherwise a trial call does. An error in that call is
    ignored here, and is reported when the function is used."""
    if takes_query(function):
        return True
    with suppress(ValueError):  # Compiled functions may have no signature.
        if next(iter(inspect.signature(function).parameters)) in ("query", "q"):
            return False
    try:
        answer_of(function, Query(1, Rational(0), Rational(0), Rational(1, 2), 4))
    except InputError as error:
        import numpy as np

        cause = error.__cause__
        if isinstance(cause, AttributeError) and hasattr(np.random.Generator, cause.name or ""):
            return True
        with suppress(Exception, SystemExit):
            return np.asarray(function(np.random.default_rng(0))).dtype.kind in "biuf"
    return False


def black_box(noise: Noise, obstacle: str = "") -> BlackBox:
    """The same noise as a `BlackBox`, which can only be drawn from. `obstacle` says why it has no
    exact law."""
    if isinstance(noise, TracedOracle):
        noise = noise.for_each_draw()
    if isinstance(noise, BlackBox):
        return noise
    if isinstance(noise, Sampler):
        return noise.black_box(obstacle)
    if isinstance(noise, Law | ContinuousLaw):
        return BlackBox.because(obstacle, Mixture.of(noise))
    return BlackBox.because(obstacle, _Drawing(noise))


@dataclass(frozen=True)
class _Drawing:
    """Makes an oracle look like a sampler, which takes a generator and a query in floats."""

    oracle: Any

    def __call__(self, generator: Any, query: Query) -> Any:
        exact = Query._make(read(query, from_float))
        return shown(drawn(self.oracle, generator, exact), float)


def drawn(noise: Any, generator: Any, query: Query) -> Point:
    """One exact value drawn from any kind of noise. An oracle that is built on others is drawn from
    through its method `combine`."""
    import numpy as np

    if isinstance(noise, Value) and hasattr(noise, "combine"):
        return noise.combine(lambda inner: drawn(inner, generator, query), query)
    # Any other type of generator is ours, which is enumerating the draws to find their exact law.
    is_followed = type(generator) is not np.random.Generator
    if not isinstance(noise, Law | ContinuousLaw | Sampler) or (is_followed and callable(noise)):
        noise = answer_of(noise, query)
    if type(noise) in _STANDARD_DRAWS:
        standard = (_STANDARD_DRAWS[type(noise)](noise, generator) for _ in coordinates_of(query.x))
        return shaped_like(query.x, [noise.scale * from_float(z) for z in standard])
    if isinstance(noise, Law):
        chances = [chance for _, chance in noise.atoms]
        return noise.values[generator.choice(len(chances), p=chances)]
    if is_followed:
        raise UnfollowedError(f"it draws from {noise!r}")
    box = black_box(noise)
    in_floats = Query._make(shown(tuple(query), as_plain))
    row = box.sample(generator, 1, in_floats)[0]
    if not row.ndim and isinstance(query.x, Vector):
        row = [row, *box.sample(generator, len(query.x) - 1, in_floats)]
    values = [Rational(float(number)) for number in (row if isinstance(row, list) else row.flat)]
    if len(values) != len(coordinates_of(query.x)):
        raise InputError(f"the sampler returned {len(values)} numbers, on {query}")
    return shaped_like(query.x, values)
