"""Sampling in float64, vectorised over paths. Each gives the mean gap and its standard error."""

from types import SimpleNamespace

import numpy as np

from benchmarks.instances import Instance

_SHORT = 16
"""Up to this length, comparing with every entry of a table beats searching it."""


def with_numpy(instance: Instance, paths: int):
    def run():
        generator, x = np.random.default_rng(0), np.full(paths, float(instance.start))
        draw = generator.random if instance.values else generator.standard_normal
        gradient, stepsize = _gradient(np, instance), float(instance.stepsize)
        for k in range(1, instance.horizon):
            x = np.clip(x - stepsize * gradient(k, x, draw(paths)), *instance.domain)
        return _summary(instance, x)

    return run


def _sgd(xp, k, gradient, state):
    return gradient, state


def with_jax(instance: Instance, paths: int, direction=_sgd, numbers: int = 0):
    """`direction` gives what the step is multiplied by, and the next state: that many `numbers`."""
    import jax

    jax.config.update("jax_enable_x64", True)
    draw = jax.random.uniform if instance.values else jax.random.normal
    xp, n, stepsize = jax.numpy, instance.horizon, float(instance.stepsize)
    gradient = _gradient(xp, instance)

    def last_states(key):
        def body(carried, inputs):
            (x, state), (k, key) = carried, inputs
            along, state = direction(xp, k, gradient(k, x, draw(key, (paths,))), state)
            step = stepsize / xp.sqrt(k) if instance.decays else stepsize
            return (xp.clip(x - step * along, *instance.domain), state), None

        inputs = xp.arange(1, n), jax.random.split(key, n - 1)
        start = xp.full(paths, float(instance.start)), (xp.zeros(paths),) * numbers
        return jax.lax.scan(body, start, inputs)[0][0]

    key = jax.random.key(0)
    compiled = jax.jit(last_states).lower(key).compile()
    return lambda: _summary(instance, np.asarray(compiled(key)))


def ordinary_interval(instance: Instance, paths: int):
    """The mean ± 1.96 standard errors, which guarantees nothing."""
    run = with_jax(instance, paths)

    def interval():
        mean, error = run()
        return mean - 1.96 * error, mean + 1.96 * error

    return interval


def _gradient(xp, instance: Instance):
    kinks, slopes, values, chances = (np.array(row, float) for row in instance[:4])
    limits = np.cumsum(chances)[:-1]

    def look_up(keys, edges, table):
        if len(edges) > _SHORT:
            options = {} if xp is np else {"method": "scan_unrolled"}
            return xp.asarray(table)[xp.searchsorted(edges, keys, **options)]
        if xp is np:
            return table.take(sum((keys > edge).view(np.uint8) for edge in edges))
        return xp.select([keys <= edge for edge in edges], list(table[:-1]), table[-1])

    def gradient(k, x, drawn):
        noise = look_up(drawn, limits, values) if instance.values else drawn
        if instance.reads:
            noise *= instance.size(SimpleNamespace(k=k, x=x))
        return look_up(x, edges, table) + noise

    edges, table = _with_kinks_as_pieces(kinks, slopes)
    return gradient


def _with_kinks_as_pieces(kinks, slopes):
    """Edges and slopes for `look_up`, which takes the left piece at an edge. The subgradient of
    least magnitude is the right slope at a kink below 0, and 0 at 0."""
    zero, hair = list(kinks).index(0), 1e-12
    edges = np.insert(kinks + np.where(kinks < 0, -hair, hair), zero, -hair)
    return edges, np.insert(slopes, zero + 1, 0)


def _summary(instance: Instance, x) -> tuple[float, float]:
    piece = np.searchsorted(np.array(instance.kinks, float), x)
    slopes, intercepts = np.array(instance.lines, float).T
    gaps = slopes[piece] * x + intercepts[piece]
    return float(gaps.mean()), float(gaps.std() / len(x) ** 0.5)
