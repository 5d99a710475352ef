"""Combinators: clipping biases skewed noise, and a mini-batch first makes the bias smaller.

lastiterate fuzz combined.py:clipped --sigma 2
"""

from lastiterate import Clipped, Law, Minibatch, fuzz

skewed = Law({-3: "1/4", 1: "3/4"})
clipped = Clipped(skewed, threshold=2)
batched_first = Clipped(Minibatch(skewed, size=4), threshold=2)

if __name__ == "__main__":
    print(fuzz(clipped, sigma=2), end="\n\n")
    print(fuzz(batched_first, sigma=2))
