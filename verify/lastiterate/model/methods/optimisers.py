"""The common optimisers, with the conventions and the options of `torch.optim`."""

from typing import Any

from lastiterate.arithmetic import Number, NumberLike, Rational, brief, maximum, rational, sqrt
from lastiterate.errors import InputError
from lastiterate.model.methods.method import Method, Step

ZERO = Rational(0)


class _Optimiser(Method):
    def _is_default(self, name: str, value: object) -> bool:
        default = self._defaults[name]
        return value == (default if isinstance(default, bool) else rational(default, name))


class Momentum(_Optimiser):
    """`torch.optim.SGD`: v ← βv + (1 − dampening)g and x ← x − ηv. The first v is g itself."""

    beta: Number
    dampening: Number
    nesterov: bool
    weight_decay: Number
    initial = ZERO

    def __init__(
        self,
        beta: NumberLike = 0.9,
        dampening: NumberLike = 0,
        nesterov: bool = False,
        weight_decay: NumberLike = 0,
    ) -> None:
        self._store(**_read(beta=beta, dampening=dampening, weight_decay=weight_decay))
        self._store(nesterov=_switch(nesterov, "nesterov"))
        if nesterov and (self.dampening or not self.beta):
            raise InputError("nesterov: it needs a positive beta and no dampening")

    def function(self, step: Step, velocity: Any) -> tuple[Any, Any]:
        g = step.gradient + self.weight_decay * step.x if self.weight_decay else step.gradient
        is_damped = self.dampening and self.beta and step.k > 1
        velocity = self.beta * velocity + ((1 - self.dampening) * g if is_damped else g)
        direction = g + self.beta * velocity if self.nesterov else velocity
        return step.x - step.stepsize * direction, velocity


class AdaGrad(_Optimiser):
    """`torch.optim.Adagrad`: s ← s + g² and x ← x − ηg/(√s + ε), coordinate by coordinate."""

    epsilon: Number
    lr_decay: Number
    weight_decay: Number
    initial_accumulator_value: Number

    def __init__(
        self,
        epsilon: NumberLike = 1e-10,
        lr_decay: NumberLike = 0,
        weight_decay: NumberLike = 0,
        initial_accumulator_value: NumberLike = 0,
    ) -> None:
        self._store(**_read(epsilon=epsilon, lr_decay=lr_decay, weight_decay=weight_decay))
        self._store(**_read(initial_accumulator_value=initial_accumulator_value))

    @property
    def initial(self) -> Number:
        return self.initial_accumulator_value

    def function(self, step: Step, squares: Any) -> tuple[Any, Any]:
        g = step.gradient + self.weight_decay * step.x if self.weight_decay else step.gradient
        squares = squares + g**2
        stepsize = step.stepsize / (1 + (step.k - 1) * self.lr_decay)
        return step.x - stepsize * g / (_each(sqrt, squares) + self.epsilon), squares


class Adam(_Optimiser):
    """`torch.optim.Adam`: m and v are moving averages of g and g², and x ← x − ηm̂/(√v̂ + ε), where
    a hat corrects for the start at 0. With `decoupled_weight_decay` it is AdamW."""

    beta1: Number
    beta2: Number
    epsilon: Number
    weight_decay: Number
    amsgrad: bool
    decoupled_weight_decay: bool

    def __init__(
        self,
        beta1: NumberLike = 0.9,
        beta2: NumberLike = 0.999,
        epsilon: NumberLike = 1e-8,
        weight_decay: NumberLike = 0,
        amsgrad: bool = False,
        decoupled_weight_decay: bool = False,
    ) -> None:
        self._store(**_read(beta1=beta1, beta2=beta2, epsilon=epsilon, weight_decay=weight_decay))
        self._store(
            amsgrad=_switch(amsgrad, "amsgrad"),
            decoupled_weight_decay=_switch(decoupled_weight_decay, "decoupled_weight_decay"),
        )
        for name, beta in (("beta1", self.beta1), ("beta2", self.beta2)):
            if beta >= 1:
                raise InputError(f"{name}: {brief(beta)} is not below 1")

    @property
    def initial(self) -> tuple[Number, ...]:
        return (ZERO,) * (3 if self.amsgrad else 2)

    def function(self, step: Step, state: Any) -> tuple[Any, Any]:
        x, g = step.x, step.gradient
        if self.weight_decay and self.decoupled_weight_decay:
            x = x * (1 - step.stepsize * self.weight_decay)
        elif self.weight_decay:
            g = g + self.weight_decay * x
        m = self.beta1 * state[0] + (1 - self.beta1) * g
        v = self.beta2 * state[1] + (1 - self.beta2) * g**2
        state = (m, v, _each(maximum, state[2], v)) if self.amsgrad else (m, v)
        m_hat, v_hat = m / (1 - self.beta1**step.k), state[-1] / (1 - self.beta2**step.k)
        return x - step.stepsize * m_hat / (_each(sqrt, v_hat) + self.epsilon), state


def _each(function: Any, *points: Any) -> Any:
    """Apply the function to numbers, or coordinate by coordinate to arrays."""
    if not any(getattr(point, "shape", ()) for point in points):
        return function(*points)
    import numpy as np

    return np.frompyfunc(function, len(points), 1)(*points)


def _read(**options: NumberLike) -> dict[str, Number]:
    """The options as exact numbers, none of which may be negative."""
    numbers: dict[str, Number] = {name: rational(typed, name) for name, typed in options.items()}
    for name, number in numbers.items():
        if number < 0:
            raise InputError(f"{name}: {brief(number)} is negative")
    return numbers


def _switch(typed: object, name: str) -> bool:
    if not isinstance(typed, bool):
        raise InputError(f"{name}: {typed!r} is neither true nor false")
    return typed
