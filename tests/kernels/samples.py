"""Seeded inputs, and checks that the tests of the element-moving kernels share."""

import ml_dtypes
import numpy as np
import pytest
from sessions import SessionError, assert_same, node_model, run_ours

INT64_MAX = 2**63 - 1
INT64_MIN = -(2**63)
# One of each width, and each that is not plain bytes.
MOVED_TYPES = [np.bool_, np.int8, np.float16, np.float32, np.uint64, np.complex128, object]
NARROW_TYPES = [ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.int4, ml_dtypes.uint2]


def ints(*values):
    return np.array(values, np.int64)


def floats(*values):
    return np.array(values, np.float32)


def sample(shape, dtype=np.float32):
    """Elements that mostly differ, and that depend only on the arguments."""
    values = np.asarray(np.random.default_rng([1, *shape]).uniform(0, 100, shape))
    if dtype is object:
        return np.array([f"{v:.20f}" for v in values.flat], object).reshape(shape)
    if dtype is np.bool_:
        return np.asarray(values > 50)
    if dtype in (ml_dtypes.int4, ml_dtypes.uint2):
        return np.asarray(values.astype(np.int8) % 4).astype(dtype)
    if np.issubdtype(dtype, np.complexfloating):
        return np.asarray(values + 1j * np.sqrt(values)).astype(dtype)
    return values.astype(dtype)


def expect(op, inputs, *expected, rtol=0, atol=0, **options):
    got = run_ours(*node_model(op, inputs, outputs=len(expected), **options))
    assert_same(got, [np.asarray(value) for value in expected], rtol=rtol, atol=atol)


def expect_error(message, op, inputs, **options):
    with pytest.raises(SessionError, match=message):
        run_ours(*node_model(op, inputs, **options))
