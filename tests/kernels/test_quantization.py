"""The quantized operators, which must give the very bits of onnxruntime or the reference."""

import ml_dtypes
import numpy as np
import pytest
from onnx import TensorProto

from samples import FLOAT8, PACKED, assert_rejected, assert_values, compute, sample, whole
from sessions import check_node, run_reference

EXACT = {"rtol": 0, "atol": 0}
SHAPE = (3, 7, 5)
GRANULARITIES = [
    ((), {}),
    ((1,), {}),
    ((3,), {"axis": 0}),
    ((7,), {}),
    ((5,), {"axis": -1}),
    ((3, 4, 5), {"block_size": 2}),
    ((3, 7, 2), {"axis": 2, "block_size": 3}),
    ((1, 7, 5), {"axis": 0, "block_size": 8}),
]


def scales(shape, dtype=np.float32, seed=5):
    return np.asarray(np.random.default_rng(seed).uniform(0.01, 0.1, shape), dtype)


@pytest.mark.parametrize(("shape", "attrs"), GRANULARITIES)
def test_linear_matches_onnxruntime(shape, attrs):
    for dtype in (np.int8, np.uint8, np.int16, np.uint16):
        for real in (np.float32, np.float16):
            parameters = [scales(shape, real), sample(shape, dtype)]
            check_node(
                "QuantizeLinear", [sample(SHAPE, real), *parameters], opset=21, **attrs, **EXACT
            )
            parameters[0] /= 4
            check_node(
                "DequantizeLinear",
                [sample(SHAPE, dtype, 1), *parameters],
                opset=21,
                **attrs,
                **EXACT,
            )


@pytest.mark.parametrize("dtype", [*PACKED, *FLOAT8, ml_dtypes.float4_e2m1fn])
def test_small_types_match_the_reference(dtype):
    for shape, attrs in GRANULARITIES[::2]:
        zero = sample(shape, dtype) if dtype in PACKED else np.zeros(shape, dtype)
        for op, x in {
            "QuantizeLinear": sample(SHAPE),
            "DequantizeLinear": sample(SHAPE, dtype, 1),
        }.items():
            check_node(
                op, [x, scales(shape), zero], oracle=run_reference, opset=25, **attrs, **EXACT
            )


@pytest.mark.parametrize("opset", [10, 13, 19])
def test_ties_and_special_values(opset):
    x = np.float32([-0.25, 0.25, 0.75, 1.25, -1e30, 1e30, np.inf, -np.inf, np.nan])
    half = np.array(0.5, np.float32)
    check_node("QuantizeLinear", [x, half], opset=opset)
    check_node("QuantizeLinear", [x, half, np.array(-3, np.int8)], opset=opset)
    check_node("QuantizeLinear", [x[:0], half], opset=opset)
    check_node("DequantizeLinear", [sample(50, np.int32), scales(())], opset=opset, **EXACT)


def test_precision():
    x, scale = sample(2000, np.float16), scales((), np.float16)
    attrs = {"output_dtype": TensorProto.INT16}
    coarse = np.rint(x / scale).astype(np.int16)
    fine = np.rint(x.astype(np.float32) / scale.astype(np.float32)).astype(np.int16)
    assert (coarse != fine).any()
    assert_values(compute("QuantizeLinear", [x, scale], **attrs), coarse)
    assert_values(compute("QuantizeLinear", [x, scale], precision=TensorProto.FLOAT, **attrs), fine)


def test_e8m0_scales():
    scale = np.array([0.5, 4], ml_dtypes.float8_e8m0fnu)
    got = compute(
        "DequantizeLinear", [np.int8([3, -3]), scale], axis=0, output_dtype=TensorProto.FLOAT16
    )
    assert_values(got, np.float16([1.5, -12]))
    assert_values(
        compute("QuantizeLinear", [np.float32([1.5, 12]), scale], axis=0), np.uint8([3, 3])
    )


def test_dynamic():
    x = sample((9, 333))
    for case in (x, abs(x), -abs(x), x * 0, sample(()), x[:0]):
        check_node("DynamicQuantizeLinear", [case], outputs=3, opset=11, **EXACT)


SHAPES = [((4, 9), (9, 5)), ((2, 1, 4, 9), (3, 9, 5)), ((9,), (9, 5)), ((4, 9), (9,))]


@pytest.mark.parametrize("dtype", [np.uint8, np.int8])
def test_products_match_onnxruntime(dtype):
    # With mixed signs, onnxruntime saturates pairs of products on some processors.
    for left, right in SHAPES:
        a, b = sample(left, dtype), sample(right, dtype, 1) // 2
        a_zero, y_zero = sample((), dtype, 2), sample((), dtype, 3)
        for shape in [(), (5,)] if len(right) == 2 else [()]:
            b_zero = sample(shape, dtype, 4)
            check_node("MatMulInteger", [a, b, a_zero, b_zero], opset=10)
            inputs = [
                a,
                scales(()),
                a_zero,
                b,
                scales(shape, seed=6),
                b_zero,
                np.array(2, np.float32),
                y_zero,
            ]
            check_node("QLinearMatMul", inputs, opset=10)


def test_zero_points_by_row():
    a, b = sample((2, 4, 4), np.uint8), sample((2, 4, 5), np.int8)
    for a_zero, b_zero in [(a[0, 0], b[0, 0]), (a[..., :1].copy(), b[:, :1].copy())]:
        rows = a_zero[:, None] if a_zero.ndim == 1 else a_zero
        expected = (a.astype(np.int32) - rows) @ (b.astype(np.int32) - b_zero)
        assert_values(compute("MatMulInteger", [a, b, a_zero, b_zero]), expected)


@pytest.mark.parametrize("dtype", FLOAT8)
def test_float8_product(dtype):
    a, b, zero = whole((3, 9), dtype), whole((9, 4), dtype, 1), np.array(0, dtype)
    by_row, two = np.float32([1, 2, 4]), np.array(2, np.float32)
    got = compute("QLinearMatMul", [a, by_row, np.zeros(3, dtype), b, two, zero, two, zero])
    assert_values(
        got, (a.astype(np.float32) @ b.astype(np.float32) * by_row[:, None]).astype(dtype)
    )


X, Q = np.ones((2, 4), np.float32), np.ones((2, 4), np.uint8)


@pytest.mark.parametrize(
    ("message", "op", "inputs", "attrs"),
    [
        ("the scale", "QuantizeLinear", [X, scales(3)], {}),
        ("the scale", "QuantizeLinear", [X, scales((2, 2))], {"block_size": 4}),
        ("block_size", "QuantizeLinear", [X, scales(())], {"block_size": -1}),
        ("axis 2", "DequantizeLinear", [Q, scales(4)], {"axis": 2}),
        ("the zero point", "DequantizeLinear", [Q, scales(4), Q[0, :3]], {}),
        (
            "the zero point",
            "QuantizeLinear",
            [X, scales(4), Q[0]],
            {"output_dtype": TensorProto.INT8},
        ),
        ("type int32", "QuantizeLinear", [X, scales(())], {"output_dtype": TensorProto.INT32}),
        ("each row", "MatMulInteger", [Q, Q.T, Q], {}),
        ("type float", "MatMulInteger", [X, X.T], {}),
    ],
)
def test_rejected(message, op, inputs, attrs):
    assert_rejected(message, op, inputs, **attrs)
