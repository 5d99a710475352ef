"""A frozen scipy.stats law. This one is skewed, and has mean 0 and variance 1 exactly.

lastiterate fuzz scipy_law.py:skewed --sigma 1
"""

from scipy import stats

from lastiterate import fuzz

skewed = stats.expon(loc=-1)

if __name__ == "__main__":
    print(fuzz(skewed, sigma=1))
