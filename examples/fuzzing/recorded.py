"""Gradient noise that a training run wrote down: as a sample, and then as an exact law.

lastiterate fuzz gradient-noise.csv --column noise --sigma 1.2
lastiterate fuzz gradient-noise.csv --column noise --centre
"""

from pathlib import Path

from lastiterate import fuzz
from lastiterate.formats.data_file import read_column
from lastiterate.fuzzing import Recording

recording = Recording(read_column(Path(__file__).with_name("gradient-noise.csv"), "noise"))

if __name__ == "__main__":
    print(fuzz(recording, sigma=1.2), end="\n\n")
    print(fuzz(recording.centred()))
