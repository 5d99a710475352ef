"""Arrays laid out for the compiled loops."""

import math
from typing import Any

import numpy as np


def aligned(shape: int | tuple[int, ...], dtype: Any = np.float64) -> Any:
    """Zeros of 8 bytes each that begin on a cache line, where vector loads are fastest."""
    cells = shape if isinstance(shape, int) else math.prod(shape)
    padded = np.zeros(cells + 8, dtype)
    return padded[-padded.ctypes.data % 64 // 8 :][:cells].reshape(shape)
