"""Cast, CastLike and BitCast, against numpy with ml_dtypes and onnxruntime."""

import itertools

import ml_dtypes
import numpy as np
import pytest
from onnx import TensorProto
from onnx.helper import np_dtype_to_tensor_dtype

from samples import (
    FLOAT8,
    INTEGERS,
    PACKED,
    REALS,
    assert_rejected,
    assert_values,
    compute,
    extremes,
    sample,
)
from sessions import check_node

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

FLOAT4, E8M0 = ml_dtypes.float4_e2m1fn, ml_dtypes.float8_e8m0fnu
SMALL_FLOATS = [np.float16, ml_dtypes.bfloat16, *FLOAT8, FLOAT4]
ALL = [np.bool_, *INTEGERS, *PACKED, *REALS, *FLOAT8, FLOAT4]


def cast(x, dtype, **attrs):
    return compute("Cast", [x], to=np_dtype_to_tensor_dtype(np.dtype(dtype)), **attrs)


def every_value(dtype):
    codes = np.arange(2 ** ml_dtypes.finfo(dtype).bits)
    return codes.astype(f"u{np.dtype(dtype).itemsize}").view(dtype)


def midpoints(dtype):
    values = every_value(dtype).astype(np.float64)
    values = np.unique(values[np.isfinite(values)])
    return values[:-1], (values[:-1] + values[1:]) / 2, values[1:]


@pytest.mark.parametrize("source", ALL)
def test_every_pair_of_types(source):
    x = np.array([1, 0, 1, 1, 0])
    for target in ALL:
        assert_values(cast(x.astype(source), target), x.astype(target))


@pytest.mark.parametrize("dtype", [*SMALL_FLOATS, E8M0])
def test_every_code_is_decoded(dtype):
    x = every_value(dtype)
    assert_values(cast(x, np.float32), x.astype(np.float32))


@pytest.mark.parametrize("dtype", SMALL_FLOATS)
def test_rounding_around_every_tie(dtype):
    low, ties, high = midpoints(dtype)
    x = np.concatenate([low, ties, [-0.0, 1e-44, -1e-44, 3e38, 3.4e38, -np.inf]]).astype(np.float32)
    x = np.concatenate([x, np.nextafter(x, np.inf), np.nextafter(x, -np.inf)])
    got = cast(x, dtype, saturate=0)
    assert_values(got, x.astype(dtype))
    assert np.array_equal(np.signbit(got[got == 0]), np.signbit(x.astype(dtype)[got == 0]))
    # A double is rounded once, not by way of a float.
    assert_values(cast(np.nextafter(ties, np.inf), dtype), high.astype(dtype))
    assert_values(cast(np.nextafter(ties, -np.inf), dtype), low.astype(dtype))


@pytest.mark.parametrize("dtype", FLOAT8)
def test_saturation(dtype):
    x, largest = np.float32([1e9, -1e9, np.nan, np.inf]), float(ml_dtypes.finfo(dtype).max)
    expected = np.array([largest, -largest, np.nan, largest], dtype)
    assert_values(cast(x, dtype), expected)
    assert_values(compute("CastLike", [x, expected], saturate=0), x.astype(dtype))
    assert_values(cast(x, dtype, opset=21), expected)


@pytest.mark.parametrize(
    ("attrs", "expected"),
    [
        ({}, [2.0**-127, 1, 2, 2, 2.0**127, np.nan]),
        ({"round_mode": "down"}, [2.0**-127, 1, 1, 1, 2.0**127, np.nan]),
        ({"round_mode": "nearest", "saturate": 0}, [np.nan, 1, 1, 2, np.nan, np.nan]),
    ],
)
def test_e8m0(attrs, expected):
    got = cast(np.float32([0, 1, 1.25, 1.5, np.inf, np.nan]), E8M0, **attrs)
    assert_values(got.astype(np.float64), expected)


@pytest.mark.parametrize("source", INTEGERS + PACKED)
def test_integers_wrap(source):
    x = extremes(source) if source in INTEGERS else sample(37, source)
    for target in [*INTEGERS, np.bool_, np.float32, np.float64]:
        assert_values(cast(x, target), x.astype(target))


def test_reals_to_integers():
    x = np.float32([-300.7, -1.5, -0.5, 0.5, 1.5, 2.5, 255.9, 256, 70000])
    for target in INTEGERS[:-1] + PACKED:
        assert_values(cast(x, target), x.astype(np.int64).astype(target))
    assert_values(cast(np.float32([np.nan, np.inf, -1e30]), np.int64), [0, 2**63 - 1, -(2**63)])
    assert_values(cast(np.float32([np.nan, -0.0, 1e-40]), np.bool_), [True, False, True])


def test_strings():
    reals = np.float32([0, -0.0, 1, -2.5, 1234567, 1e10, 2.0**-10, np.nan, np.inf, -np.inf])
    for x in [
        reals,
        extremes(np.int64),
        extremes(np.uint64),
        extremes(np.int8),
        np.array([True, False]),
    ]:
        check_node("Cast", [x], opset=13, to=TensorProto.STRING)
    texts = np.array(["1", " 2.5", "+3", "-1E2", "1e-5", "nAn", "+INF", "-inf"], object)
    for to in (TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.FLOAT16):
        check_node("Cast", [texts], opset=13, to=to, rtol=0, atol=0)
    check_node("Cast", [texts[:3]], opset=13, to=TensorProto.INT32)
    for dtype, bits in [(np.float32, np.uint32), (np.float64, np.uint64), (np.uint64, np.uint64)]:
        x = sample(500, bits).view(dtype)
        assert_values(cast(cast(x, object), dtype), x)


def test_type_by_name():
    assert_values(compute("Cast", [np.float32([1.5])], 1, to="INT32"), np.int32([1]))


def bits_of(dtype):
    if dtype in PACKED:
        return ml_dtypes.iinfo(dtype).bits
    return 4 if dtype is FLOAT4 else 8 * np.dtype(dtype).itemsize


def test_bit_cast():
    types = [*ALL, E8M0, np.complex64, np.complex128]
    for source, target in itertools.product(types, types):
        if bits_of(source) != bits_of(target):
            continue
        codes = sample((3, 5), np.bool_).astype(np.uint8) if target is np.bool_ else None
        x = sample((3, 5), source) if codes is None else codes.view(source)
        got = compute("BitCast", [x], to=np_dtype_to_tensor_dtype(np.dtype(target)))
        assert (got.dtype, got.shape, got.tobytes()) == (target, x.shape, x.tobytes())


@pytest.mark.parametrize(
    ("message", "op", "x", "to"),
    [
        ("element 1 is not a number", "Cast", np.array(["1", "one"], object), TensorProto.FLOAT),
        ("complex64", "Cast", np.float32([1]), TensorProto.COMPLEX64),
        ("complex64", "Cast", np.complex64([1]), TensorProto.FLOAT16),
        ("no type", "Cast", np.float32([1]), 0),
        ("32 bits", "BitCast", np.float32([1]), TensorProto.INT64),
    ],
)
def test_rejected(message, op, x, to):
    assert_rejected(message, op, [x], to=to)
