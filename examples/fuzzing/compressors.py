"""Gradient compression: top-k acts on vectors, and error feedback keeps a state.

lastiterate fuzz compressors.py:top_two --sigma 1
lastiterate fuzz compressors.py:signs --sigma 4
"""

import numpy as np

from lastiterate import Stateful, fuzz


def top_two(rng, query):
    """Only the two largest coordinates are sent."""
    gradient = query.subgradient
    sent, largest = np.zeros_like(gradient), np.argsort(np.abs(gradient))[-2:]
    sent[largest] = gradient[largest]
    return sent - gradient


def sign_with_feedback(rng, query, error):
    """Only the sign is sent, and what that loses is added to the next gradient."""
    wanted = query.subgradient + rng.choice([-1, 1]) + error
    return np.sign(wanted) - query.subgradient, wanted - np.sign(wanted)


signs = Stateful(sign_with_feedback, initial=0)

if __name__ == "__main__":
    print(fuzz(top_two, sigma=1), end="\n\n")
    print(fuzz(signs, sigma=4))
