"""Seeded inputs and exact checks that the tests of kernels share."""

import ml_dtypes
import numpy as np
import pytest

from newest_reference import run_newest
from sessions import SessionError, assert_same, node_model, run_ours

SIGNED = [np.int8, np.int16, np.int32, np.int64]
UNSIGNED = [np.uint8, np.uint16, np.uint32, np.uint64]
INTEGERS = SIGNED + UNSIGNED
REALS = [np.float16, np.float32, np.float64, ml_dtypes.bfloat16]
FLOAT8 = [
    ml_dtypes.float8_e4m3fn,
    ml_dtypes.float8_e4m3fnuz,
    ml_dtypes.float8_e5m2,
    ml_dtypes.float8_e5m2fnuz,
]
PACKED = [ml_dtypes.int4, ml_dtypes.uint4, ml_dtypes.int2, ml_dtypes.uint2]
# One of each width, and each that is not plain bytes.
MOVED_TYPES = [np.bool_, np.int8, np.float16, np.float32, np.uint64, np.complex128, object]
NARROW_TYPES = [ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.int4, ml_dtypes.uint2]

INT64_MAX = 2**63 - 1
INT64_MIN = -(2**63)


def ints(*values):
    return np.array(values, np.int64)


def floats(*values):
    return np.array(values, np.float32)


def sample(shape, dtype=np.float32, seed=0):
    """Integers of the whole range of their type, or numbers around 0, also as strings."""
    rng = np.random.default_rng([seed, *np.ravel(shape).astype(int)])
    if dtype in INTEGERS:
        return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)
    if dtype in PACKED:
        info = ml_dtypes.iinfo(dtype)
        return rng.integers(info.min, info.max, shape, endpoint=True).astype(dtype)
    if dtype is np.bool_:
        return np.asarray(rng.random(shape) < 0.5)
    values = np.asarray(rng.normal(0, 2, shape))
    if dtype is object:
        return np.array([f"{value:.20f}" for value in values.flat], object).reshape(shape)
    if np.issubdtype(dtype, np.complexfloating):
        values = np.asarray(values + 1j * rng.normal(0, 2, shape))
    return values.astype(dtype)


def pixels(shape, dtype=np.float32):
    """Numbers from 0 to 100."""
    return np.random.default_rng([1, *shape]).uniform(0, 100, shape).astype(dtype)


def whole(shape, dtype=np.float32, seed=0):
    """Numbers so small that their sums and products are exact in every type."""
    low = 0 if dtype in UNSIGNED else -2
    return np.random.default_rng(seed).integers(low, 3, shape).astype(dtype)


def extremes(dtype):
    if dtype in INTEGERS:
        info = np.iinfo(dtype)
        values = [info.min, info.min + 1, 0, 1, 2, 7, info.max - 1, info.max]
        return np.array(values + ([-1, -2, -7] if info.min else []), dtype)
    return np.array([-np.inf, -200, -2.5, -1, -0.0, 0, 0.5, 1, 1.5, 3, 200, np.inf, np.nan], dtype)


def compute(op, inputs, opset=27, **attrs):
    """Our first output."""
    return run_ours(*node_model(op, inputs, opset=opset, **attrs))[0]


def assert_values(got, expected, ulps=0):
    """Same type, shape and values; reals may differ by that many epsilons of their type."""
    expected = np.asarray(expected)
    assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
    if expected.dtype in INTEGERS or expected.dtype.kind in "bOc":
        np.testing.assert_array_equal(got, expected)
        return
    slack = ulps * float(ml_dtypes.finfo(expected.dtype).eps) if ulps else 0
    np.testing.assert_allclose(got.astype(np.float64), expected.astype(np.float64), slack, slack)


def expect(op, inputs, *expected, rtol=0, atol=0, **options):
    """Compare all outputs, exactly by default."""
    got = run_ours(*node_model(op, inputs, outputs=len(expected), **options))
    assert_same(got, [np.asarray(value) for value in expected], rtol=rtol, atol=atol)


def assert_rejected(message, op, inputs, opset=27, **attrs):
    with pytest.raises(SessionError, match=message):
        compute(op, inputs, opset, **attrs)


def gives(*outputs):
    """An oracle that knows its answer."""
    return lambda *_: outputs


def check_newest(op, inputs, oracle=run_newest, rtol=1e-5, atol=1e-6, opset=29, **options):
    """Compare the plain kernels and the CPU backend with an oracle."""
    model, feeds = node_model(op, inputs, opset=opset, **options)
    expected = oracle(model, feeds)
    for backend in ("reference", "cpu"):
        assert_same(run_ours(model, feeds, backend), expected, rtol, atol)
