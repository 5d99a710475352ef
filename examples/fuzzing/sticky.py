"""Each W_k on its own is a fair coin, and yet bound (2) fails.

lastiterate fuzz sticky.py:sticky --sigma 1
"""

from lastiterate import Law, Query, fuzz


def sticky(query: Query) -> Law:
    if query.last_noise is None:
        return Law.uniform([-1, 1])
    return Law({query.last_noise: "19/20", -query.last_noise: "1/20"})


if __name__ == "__main__":
    print(fuzz(sticky, sigma=1))
