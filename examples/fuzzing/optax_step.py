"""optax's SGD with momentum and its Adam, against the methods. It needs the extra `optax`.

JAX computes in float32 unless it is told otherwise, so the allowance is that of float32.
"""

import jax
import jax.numpy as jnp
import numpy as np
import optax

from lastiterate import Adam, Momentum, check_step


def stepping(make_optimiser):
    @jax.jit
    def update(x, gradient, state, stepsize):
        updates, state = make_optimiser(stepsize).update(gradient, state, x)
        return optax.apply_updates(x, updates), state

    def code(run):
        x = np.asarray(run.start, dtype=np.float32)
        state = make_optimiser(1.0).init(jnp.asarray(x))
        yield x
        for k in range(1, run.horizon):
            x, state = update(x, run.subgradient(x) + run.noise(k), state, run.stepsize(k))
            yield (x := np.clip(np.asarray(x), run.lower, run.upper).astype(np.float32))

    return code


if __name__ == "__main__":
    momentum = stepping(lambda stepsize: optax.sgd(stepsize, momentum=0.9))
    assert check_step(momentum, method=Momentum(0.9), rounding=2**-20, dimension=2)
    assert check_step(stepping(optax.adam), method=Adam(), rounding=2**-20)
    # optax's Adam has an option for Nesterov's momentum, which makes it another method.
    nadam = stepping(lambda stepsize: optax.adam(stepsize, nesterov=True))
    print(check_step(nadam, method=Adam(), rounding=2**-20)["step"].notes[0])
