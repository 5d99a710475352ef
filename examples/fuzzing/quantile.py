"""SGD for the median length of an iris's petal. Its noise depends on the state.

lastiterate fuzz iris.csv --column petal_length --median
"""

from pathlib import Path

from lastiterate import Quantile, expectation, fuzz
from lastiterate.formats.data_file import read_column

median = Quantile(read_column(Path(__file__).with_name("iris.csv"), "petal_length"), level="1/2")

if __name__ == "__main__":
    print(fuzz(median, sigma="1/2"))
    print("error:", expectation(median.problem(start=0, stepsize="1/10", horizon=1000)))
