"""A black box: it is handed a NumPy generator, and returns one draw.

lastiterate fuzz sampler.py:rectified --sigma 1
"""

from numpy.random import Generator

from lastiterate import fuzz


def rectified(generator: Generator) -> float:
    """Cutting off one tail leaves a bias of about 0.08."""
    return max(generator.normal(), -1)


if __name__ == "__main__":
    print(fuzz(rectified, sigma=1))
