"""Momentum and Adam in JAX, with PyTorch's defaults."""

from benchmarks.instances import Instance
from benchmarks.peers import arrays


def _momentum(xp, k, gradient, state):
    velocity = 0.9 * state[0] + gradient
    return velocity, (velocity,)


def _adam(xp, k, gradient, state):
    m, v = 0.9 * state[0] + 0.1 * gradient, 0.999 * state[1] + 0.001 * gradient**2
    return m / (1 - 0.9**k) / (xp.sqrt(v / (1 - 0.999**k)) + 1e-8), (m, v)


def with_jax(instance: Instance, paths: int, method: str):
    direction, numbers = {"Momentum": (_momentum, 1), "Adam": (_adam, 2)}[method]
    return arrays.with_jax(instance, paths, direction, numbers)
