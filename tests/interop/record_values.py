"""Fields and random values that the checks against MindSpore share."""

import numpy as np

FIELDS_WITHOUT_SHAPE = {
    "i32": {"type": "int32"},
    "i64": {"type": "int64"},
    "f32": {"type": "float32"},
    "f64": {"type": "float64"},
    "text": {"type": "string"},
    "blob": {"type": "bytes"},
}


def integers(rng, dtype, shape):
    """Spread evenly over all widths, so that every tag of the compression occurs."""
    limits = np.iinfo(dtype)
    values = rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)
    return values >> rng.integers(0, limits.bits, shape, dtype)
