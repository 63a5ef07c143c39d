"""What it takes for two engines to have given the same answer."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

MAX_RELATIVE_ERROR = 1e-4
# In a quantised model a last-bit difference can move a number across a rounding step, and later
# layers magnify that to the size of the quantisation's own error.
ERROR_BOUNDS = {"fp32": MAX_RELATIVE_ERROR, "mixed": 5e-3, "int8": 0.1}


def check_agreement(
    actual: NDArray[Any], expected: NDArray[Any], what: str, bound: float = MAX_RELATIVE_ERROR
) -> float:
    """Returns the largest relative L2 error of any row, or raises if that is too large."""
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        raise AssertionError(
            f"{what}: expected {expected.dtype}{expected.shape}, found {actual.dtype}{actual.shape}"
        )
    rows, expected_rows = (a.reshape(len(a), -1).astype(np.float64) for a in (actual, expected))
    errors = np.linalg.norm(rows - expected_rows, axis=1) / np.linalg.norm(expected_rows, axis=1)
    error = float(errors.max())
    if not error <= bound:  # NaN fails too.
        raise AssertionError(f"{what}: relative L2 error {error:.2e} > {bound:.0e}")
    return error
