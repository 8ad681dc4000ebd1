"""Unary, binary and variadic operators, against onnxruntime and numpy."""

import functools
import math

import numpy as np
import pytest

from samples import (
    FLOAT8,
    INTEGERS,
    REALS,
    SIGNED,
    UNSIGNED,
    assert_rejected,
    assert_values,
    compute,
    extremes,
    sample,
)
from sessions import check_node

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

erf = np.vectorize(math.erf)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


UNARY = [
    *[
        (op, {}, getattr(np, op.lower()))
        for op in [
            "Abs",
            "Sign",
            "Ceil",
            "Floor",
            "Round",
            "Reciprocal",
            "Sqrt",
            "Exp",
            "Log",
            "Sin",
            "Cos",
            "Tan",
            "Sinh",
            "Cosh",
            "Tanh",
        ]
    ],
    *[
        ("A" + name, {}, getattr(np, "arc" + name))
        for name in ["sin", "cos", "tan", "sinh", "cosh", "tanh"]
    ],
    ("Neg", {}, np.negative),
    ("Erf", {}, erf),
    ("Relu", {}, lambda x: np.maximum(x, 0)),
    ("Sigmoid", {}, sigmoid),
    ("Softplus", {}, lambda x: np.logaddexp(x, 0)),
    ("Softsign", {}, lambda x: x / (1 + abs(x))),
    ("Mish", {}, lambda x: x * np.tanh(np.logaddexp(x, 0))),
    ("HardSwish", {}, lambda x: x * np.clip(x / 6 + 0.5, 0, 1)),
    ("Gelu", {}, lambda x: x / 2 * (1 + erf(x / 2**0.5))),
    (
        "Gelu",
        {"approximate": "tanh"},
        lambda x: x / 2 * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3))),
    ),
    ("Swish", {"alpha": 0.5}, lambda x: x * sigmoid(x / 2)),
    ("LeakyRelu", {"alpha": 0.25}, lambda x: np.where(x < 0, x / 4, x)),
    ("Elu", {"alpha": 2.0}, lambda x: np.where(x < 0, 2 * np.expm1(x), x)),
    ("Celu", {"alpha": 2.0}, lambda x: np.maximum(x, 0) + np.minimum(0, 2 * np.expm1(x / 2))),
    ("Celu", {"alpha": -2.0}, lambda x: np.maximum(x, 0) + np.minimum(0, -2 * np.expm1(x / -2))),
    ("Selu", {"alpha": 2.0, "gamma": 3.0}, lambda x: 3 * np.where(x < 0, 2 * np.expm1(x), x)),
    ("HardSigmoid", {"alpha": 0.5, "beta": 0.25}, lambda x: np.clip(x / 2 + 0.25, 0, 1)),
    ("ThresholdedRelu", {"alpha": 0.5}, lambda x: np.where(x > 0.5, x, 0)),
    ("Shrink", {"bias": 1.0, "lambd": 1.5}, lambda x: np.where(abs(x) > 1.5, x - np.sign(x), 0)),
]


@pytest.mark.parametrize(("op", "attrs", "formula"), UNARY)
def test_unary_reals(op, attrs, formula):
    for dtype in REALS:
        x = np.concatenate([extremes(dtype), sample(1100, dtype)])
        assert_values(compute(op, [x], **attrs), formula(x.astype(np.float64)).astype(dtype), 4)


@pytest.mark.parametrize(
    "op", ["Elu", "Selu", "LeakyRelu", "HardSigmoid", "Celu", "Shrink", "ThresholdedRelu"]
)
def test_default_attributes(op):
    for shape in [(), (0, 3), (50,)]:
        check_node(op, [sample(shape)], opset=13)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_unary_integers(dtype):
    x = extremes(dtype)
    formulas = {"Abs": np.abs, "Sign": np.sign, "BitwiseNot": np.invert}
    if dtype in SIGNED:
        formulas |= {"Neg": np.negative, "Relu": lambda x: np.maximum(x, 0)}
    for op, formula in formulas.items():
        assert_values(compute(op, [x]), formula(x))
    assert_values(compute("Clip", [x, np.array(1, dtype), np.array(7, dtype)]), np.clip(x, 1, 7))
    assert_values(compute("Clip", [x, None, np.array(2, dtype)]), np.minimum(x, 2))


@pytest.mark.parametrize("dtype", REALS + FLOAT8)
def test_special_values_are_detected(dtype):
    x = extremes(np.float32).astype(dtype)
    wide = x.astype(np.float64)
    assert_values(compute("IsNaN", [x]), np.isnan(wide))
    assert_values(compute("IsInf", [x]), np.isinf(wide))
    assert_values(compute("IsInf", [x], detect_negative=0), np.isposinf(wide))
    assert_values(compute("IsInf", [x], detect_positive=0), np.isneginf(wide))


def test_clip():
    for dtype in (np.float16, np.float32, np.float64):
        x, low, high = extremes(dtype), np.array(-1, dtype), np.array(2, dtype)
        for bounds in [(low, high), (high, low), (low,), (None, high), ()]:
            check_node("Clip", [x, *bounds], opset=13, rtol=0, atol=0)
    for attrs in [{}, {"min": -1.0}, {"max": 1.0}, {"min": 0.0, "max": 1.0}]:
        check_node("Clip", [extremes(np.float32)], opset=9, rtol=0, atol=0, **attrs)


BINARY = {
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Max": np.maximum,
    "Min": np.minimum,
    "Equal": np.equal,
    "Less": np.less,
    "LessOrEqual": np.less_equal,
    "Greater": np.greater,
    "GreaterOrEqual": np.greater_equal,
}
BITWISE = {"BitwiseAnd": np.bitwise_and, "BitwiseOr": np.bitwise_or, "BitwiseXor": np.bitwise_xor}


@pytest.mark.parametrize("dtype", REALS + INTEGERS)
def test_every_pair_of_extremes(dtype):
    b = extremes(dtype)
    a = b[:, None]
    for op, formula in (BINARY | (BITWISE if dtype in INTEGERS else {"Div": np.divide})).items():
        assert_values(compute(op, [a, b]), formula(a, b))
    b = b[b != 0]
    assert_values(compute("Mod", [a, b], fmod=1), np.fmod(a, b))
    assert_values(compute("Mod", [a, b]), np.mod(a, b))
    if dtype in INTEGERS:
        assert_values(compute("Div", [a, b]), (a - np.fmod(a, b)) // b)


@pytest.mark.parametrize("dtype", UNSIGNED)
def test_shifts(dtype):
    a, b = extremes(dtype)[:, None], np.array([0, 1, 7, 8, 16, 31, 32, 63, 64, 255], dtype)
    assert_values(compute("BitShift", [a, b], direction="LEFT"), a << b)
    assert_values(compute("BitShift", [a, b], direction="RIGHT"), a >> b)


def broadcast_shapes(count, seed):
    rng = np.random.default_rng(seed)
    for _ in range(25):
        full = rng.choice([0, 1, 2, 3], rng.integers(0, 9), p=[0.03, 0.17, 0.5, 0.3])
        yield [
            np.where(rng.random(len(full)) < 0.6, full, 1)[rng.integers(0, 3) :]
            for _ in range(count)
        ]
    yield [(40, 70)] * count
    yield [(1, 1, 1), (3000,), ()][:count]
    yield [(3000,), (), (3000,)][:count]


@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.int64])
def test_broadcasting(dtype):
    for shapes in broadcast_shapes(2, 1):
        a, b = (sample(shape, dtype, seed) for seed, shape in enumerate(shapes))
        assert_values(compute("Sub", [a, b]), a - b)
        assert_values(compute("Less", [a, b]), a < b)


def test_variadic():
    for count in (1, 2, 3):
        for shapes in list(broadcast_shapes(count, 2))[::4]:
            xs = [sample(shape, seed=seed) for seed, shape in enumerate(shapes)]
            assert_values(compute("Max", xs), functools.reduce(np.maximum, xs))
            assert_values(compute("Sum", xs), functools.reduce(np.add, xs))
            assert_values(compute("Mean", xs), functools.reduce(np.add, xs) / np.float32(count))
    large = [np.array([60000], np.float16)] * 3
    assert_values(compute("Mean", large), large[0])


def test_bools_and_strings():
    a, b = np.array([[False], [True]]), np.array([False, True])
    for op, expected in {"And": a & b, "Or": a | b, "Xor": a ^ b, "Equal": a == b}.items():
        assert_values(compute(op, [a, b]), expected)
    assert_values(compute("Not", [a]), ~a)
    words = np.array(["", "é", "a" * 40], object)
    check_node("Equal", [words[:, None], words], opset=19)
    check_node("Where", [a, words, words[::-1].copy()], opset=16)


@pytest.mark.parametrize(
    "dtype", [np.bool_, np.float16, np.float32, np.int64, np.complex64, np.complex128]
)
def test_where(dtype):
    for first, *others in list(broadcast_shapes(3, 3))[15:]:
        condition = sample(first, np.bool_)
        a, b = (sample(shape, dtype, seed + 1) for seed, shape in enumerate(others))
        assert_values(compute("Where", [condition, a, b]), np.where(condition, a, b))


def test_pow():
    for base in (np.float32, np.float64, np.int32, np.int64):
        for exponent in (np.float32, np.float64, np.int32, np.int64):
            for powers in (2, 3, [[2]], [[0], [1], [5]]):
                check_node(
                    "Pow", [np.array([-3, 0, 1, 7], base), np.array(powers, exponent)], opset=15
                )
    x = extremes(np.float32)
    assert_values(compute("Pow", [x[:, None], x]), x[:, None] ** x, 1)
    # onnxruntime goes through doubles, which lose the low bits.
    assert_values(compute("Pow", [np.array([3]), np.array([39], np.uint8)]), [3**39])
    assert_values(compute("Pow", [np.array([-1, 1, 2]), np.array([-3])]), [-1, 1, 0])
    assert_values(
        compute("Pow", [np.array([-1], np.float32), np.array([2**24 + 1])]), np.float32([-1])
    )


def test_prelu():
    for dtype in (np.float32, np.float16, np.int32, np.uint64):
        x, slope = sample((2, 3, 3), dtype), sample(3, dtype, 1)
        assert_values(compute("PRelu", [x, slope]), np.where(x < 0, x * slope, x))
        assert_values(compute("PRelu", [x, slope], 6), np.where(x < 0, x * slope[:, None], x))


@pytest.mark.parametrize("opset", [1, 6])
def test_legacy_broadcasting(opset):
    a, b = abs(sample((3, 3, 3))), sample(3, seed=1)
    for op, formula in {"Sub": np.subtract, "Greater": np.greater, "Pow": np.power}.items():
        assert_values(compute(op, [a, b], opset, broadcast=1), formula(a, b), 1)
        assert_values(compute(op, [a, b], opset, broadcast=1, axis=1), formula(a, b[:, None]), 1)


F, N = np.ones((2, 3), np.float32), np.array([1, 0])


@pytest.mark.parametrize(
    ("message", "op", "inputs", "attrs"),
    [
        ("division by zero", "Div", [N, N], {}),
        ("division by zero", "Mod", [N, N], {}),
        ("one type", "Add", [F, N], {}),
        ("one type", "Max", [F, F, N], {}),
        ("broadcast", "Mul", [F, F.T], {}),
        ("axis", "Add", [F, F], {"broadcast": 1, "axis": 1, "opset": 6}),
        ("broadcast", "Add", [F, F], {"broadcast": 1}),
        ("type int64", "Cos", [N], {}),
        ("direction", "BitShift", [N, N], {}),
        ("approximate", "Gelu", [F], {"approximate": "fast"}),
        ("min", "Clip", [F, F], {}),
        ("condition", "Where", [N, N, N], {}),
    ],
)
def test_rejected(message, op, inputs, attrs):
    assert_rejected(message, op, inputs, **attrs)
