"""What opsets 25 to 29 added, against the newest onnx, on inputs that its own cases lack."""

import itertools

import ml_dtypes
import numpy as np
import pytest

from newest_reference import run_newest
from samples import (
    INTEGERS,
    REALS,
    assert_rejected,
    assert_values,
    check_newest,
    extremes,
    floats,
    gives,
    ints,
    sample,
    whole,
)
from sessions import SessionError, node_model, run_ort, run_ours, run_reported

CLOSE = {"rtol": 1e-4, "atol": 1e-5}
TOLERANCES = dict(zip(REALS, [2e-3, 1e-5, 1e-12, 2**-6], strict=True))


def qkv(queries, keys):
    shapes = [(2, 4, queries, 8), (2, 2, keys, 8), (2, 2, keys, 6)]
    return [sample(shape, seed=seed) / 2 for seed, shape in enumerate(shapes)]


@pytest.mark.parametrize(("left", "right"), [(-1, -1), (0, 0), (2, -1), (-1, 3), (35, 1)])
@pytest.mark.parametrize("is_causal", [0, 1])
def test_attention_windows_with_each_kind_of_cache(left, right, is_causal):
    options = {"left_window_size": left, "right_window_size": right, "is_causal": is_causal}
    past = qkv(0, 5)[1:]
    for inputs in (
        qkv(70, 50),
        [*qkv(40, 40), sample((2, 1, 40, 45)) > -1, *past],
        [*qkv(40, 75), sample((40, 70)), None, None, ints(7, 66)],
    ):
        check_newest("Attention", inputs, **options, **CLOSE)
        check_newest("Attention", inputs, outputs=4, qk_matmul_output_mode=3, **options, **CLOSE)


def test_a_window_may_be_as_wide_as_an_int64():
    unbounded = gives(*run_newest(*node_model("Attention", qkv(3, 5))))
    sizes = dict.fromkeys(["left_window_size", "right_window_size"], 2**63 - 1)
    check_newest("Attention", qkv(3, 5), unbounded, **sizes, **CLOSE)


@pytest.mark.parametrize("rule", ["linear", "gated", "delta", "gated_delta"])
@pytest.mark.parametrize(("query_heads", "value_heads"), [(4, 0), (2, 2), (2, 6)])
@pytest.mark.parametrize("length", [0, 5])
def test_linear_attention_with_value_heads_and_every_state(rule, query_heads, value_heads, length):
    heads = value_heads or 2
    inputs = [sample((2, length, width)) / 4 for width in (3 * query_heads, 6, 5 * heads)]
    inputs.append(sample((2, heads, 3, 5)))
    inputs.append(-abs(sample((2, length, 3 * heads), seed=1)) if "gated" in rule else None)
    inputs.append(abs(sample((2, length, heads), seed=2)) / 4 if "delta" in rule else None)
    attrs = {"q_num_heads": query_heads, "kv_num_heads": 2, "v_num_heads": value_heads}
    check_newest("LinearAttention", inputs, outputs=3, update_rule=rule, **attrs, **CLOSE)


@pytest.mark.parametrize(("length", "taps"), [(9, 4), (2, 4), (0, 3), (5, 1)])
@pytest.mark.parametrize("has_state", [False, True])
def test_dilated_causal_convolution(length, taps, has_state):
    state = sample((2, 3, 3 * (taps - 1))) if has_state else None
    inputs = [sample((2, 3, length)), sample((3, 1, taps)), sample(3), state]
    check_newest("CausalConvWithState", inputs, outputs=2, dilation=3, activation="silu", **CLOSE)


@pytest.mark.parametrize("shape", [(4,), (3, 4), (2, 3, 4), (2, 1, 3, 4), (0, 3, 4), (2, 3, 0)])
@pytest.mark.parametrize(("trans_a", "trans_b"), list(itertools.product([0, 1], repeat=2)))
def test_gemm_of_any_rank(shape, trans_a, trans_b):
    a, b = whole(shape), whole((shape[-1], 5), seed=1)
    factors = [a.swapaxes(-1, -2) if trans_a and a.ndim > 1 else a, b.T if trans_b else b]
    options = {"transA": trans_a, "transB": trans_b, "alpha": 0.5}
    for bias, beta in [(None, 1.0), (whole(5), 1.0), (whole((*shape[:-1], 1), seed=2), -2.0)]:
        for constants in ([], [1]):
            check_newest("Gemm", [*factors, bias], beta=beta, constants=constants, **options)


@pytest.mark.parametrize("activation", [None, "Relu"])
def test_the_backend_multiplies_any_rank_itself(activation):
    inputs = [whole((2, 3, 4)), whole((4, 5)), whole(5)]
    model, feeds = node_model("Gemm", inputs, opset=29, constants=[1, 2])
    if activation:
        model.graph.node.add(op_type=activation, input=["y0"], output=["z"])
        model.graph.output[0].name = "z"
    outputs, report = run_reported(model, feeds, "cpu")
    assert_values(outputs[0], run_newest(model, feeds)[0])
    handling = "fused" if activation else "tuned"
    assert [(node.handling, node.fallbacks) for node in report.nodes] == [(handling, 0)]


@pytest.mark.parametrize("dtype", REALS)
@pytest.mark.parametrize("transposes", [0, 1])
@pytest.mark.parametrize(("rows", "picks", "depth"), [(19, 3, 7), (0, 2, 7), (4, 0, 7), (4, 2, 0)])
def test_grouped_matmul(dtype, transposes, rows, picks, depth):
    x, weights, bias = whole((rows, depth)), whole((6, depth, 5), seed=1), whole((6, 5), seed=2)
    groups = np.random.default_rng(0).integers(5, size=(rows, picks), dtype=np.int32)
    product = np.einsum("mk,mskn->msn", x, weights[groups])
    stored = weights.swapaxes(1, 2) if transposes else weights
    inputs = [x.astype(dtype), stored.astype(dtype), groups, bias.astype(dtype)]
    for count, expected in ((3, product), (4, product + bias[groups])):
        oracle = gives(expected.astype(dtype))
        check_newest("GroupedMatMul", inputs[:count], oracle, transB=transposes)


@pytest.mark.parametrize("dtype", INTEGERS)
@pytest.mark.parametrize("direction", ["LEFT", "RIGHT"])
def test_shifts_of_any_sign_and_length(dtype, direction):
    counts = np.concatenate([extremes(dtype), np.arange(66, dtype=dtype)])
    check_newest("BitShift", [extremes(dtype)[:, None], counts], direction=direction)


@pytest.mark.parametrize("dtype", REALS)
def test_functions_near_zero_and_gated_units(dtype):
    x = np.concatenate([extremes(dtype), np.array([1e-8, -1e-8, 1e-4, -0.99], dtype)])
    for op in ("Expm1", "Log1p", "Celu"):
        check_newest(op, [x], rtol=TOLERANCES[dtype], atol=0)
    gate, value = sample((2, 9), dtype), sample((2, 9), dtype, seed=1)
    close = {"rtol": 2 * TOLERANCES[dtype], "atol": TOLERANCES[dtype] / 10}
    check_newest("SwiGLU", [gate, value], alpha=0.5, **close)
    for approximate in ("none", "tanh"):
        check_newest("GeGLU", [gate, value], approximate=approximate, **close)


@pytest.mark.parametrize("dtype", REALS)
@pytest.mark.parametrize("axis", [0, -1])
def test_log_cum_sum_exp(dtype, axis):
    special = [-np.inf, 0, -30, 500, np.inf, np.nan]
    x = np.array(list(itertools.product(special, repeat=3)), dtype)
    for lanes in (x, sample((300, 3), dtype), x[:0]):
        tolerance = TOLERANCES[dtype]
        given = lanes.T if axis == 0 else lanes
        atol = 0 if lanes is x else tolerance
        check_newest("LogCumSumExp", [given], rtol=tolerance, atol=atol, axis=axis)


@pytest.mark.parametrize("dtype", [*INTEGERS, *REALS])
def test_scattered_means(dtype):
    close = dict.fromkeys(["rtol", "atol"], TOLERANCES.get(dtype, 0))
    rows = np.int32([[0], [3], [-4], [0], [-1], [1]])
    inputs = [sample((4, 3), dtype), rows, sample((6, 3), dtype)]
    check_newest("ScatterND", inputs, reduction="mean", **close)
    inputs[1] = np.hstack([rows, rows[::-1], rows % 2])
    check_newest("ScatterElements", inputs, reduction="mean", **close)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_a_scattered_mean_is_finite_if_its_terms_are(dtype):
    top = ml_dtypes.finfo(dtype).max
    updates = np.array([[top, top, top, np.inf], [top, -top, -np.inf, -np.inf]], dtype)
    check_newest("ScatterND", [np.full((1, 4), top), ints([0], [0]), updates], reduction="mean")


def test_new_attributes():
    x = sample((2, 3, 4, 6))
    check_newest("SpaceToDepth", [x], blocksize=2, mode="CRD")
    check_newest("MeanVarianceNormalization", [x], axes=[-1, 1], epsilon=0.5)
    for periodic in (0, 1):
        check_newest("HammingWindow", [np.int64(9)], periodic=periodic)
        check_newest("HammingWindow", [np.int64(9)], periodic=periodic, alpha=0.3, beta=0.7)
        check_newest("HammingWindow", [np.int64(9)], run_ort, opset=17, periodic=periodic)


X = sample((2, 3))
WEIGHTS = sample((4, 3, 5))
HEADS = {"q_num_heads": 2, "kv_num_heads": 2, "update_rule": "linear"}


@pytest.mark.parametrize(
    ("message", "op", "inputs", "attrs"),
    [
        ("left_window_size is -2", "Attention", qkv(1, 1), {"left_window_size": -2}),
        ("cannot share", "LinearAttention", [sample((1, 1, 6))] * 3, HEADS | {"v_num_heads": 3}),
        ("dilation is 0", "CausalConvWithState", [WEIGHTS, WEIGHTS], {"dilation": 0}),
        ("A is a scalar", "Gemm", [np.float32(1), X], {}),
        (r"group -1 is outside \[0, 3\]", "GroupedMatMul", [X, WEIGHTS, ints([0], [-1])], {}),
        ("inner dimensions", "GroupedMatMul", [X, WEIGHTS, ints([0], [1])], {"transB": 1}),
        ("B must have the shape", "SwiGLU", [X, floats(1, 2, 3)], {}),
        ("a scalar has no axis", "LogCumSumExp", [np.float32(1)], {}),
        (
            "bool is not supported",
            "ScatterND",
            [X > 0, ints([0]), X[:1] > 0],
            {"reduction": "mean"},
        ),
    ],
)
def test_rejected(message, op, inputs, attrs):
    assert_rejected(message, op, inputs, 29, **attrs)


@pytest.mark.parametrize(
    ("op", "inputs", "attrs"),
    [
        ("DequantizePacked", [np.uint8([1])], {"format": "gguf:q9_9", "shape": [1]}),
        ("ScatterND", [np.array(["a"]), ints([0]), np.array(["b"])], {"reduction": "add"}),
        ("Resize", [np.array(["a"]), None, floats(2)], {"mode": "linear"}),
        ("RoiAlign", [X[None, None], floats([0, 0, 1, 1]), ints(0)], {"sampling_ratio": 5000}),
        ("Add", [X.astype(np.complex64)] * 2, {}),
    ],
)
def test_what_no_kernel_handles_is_unsupported(op, inputs, attrs):
    with pytest.raises(SessionError) as caught:
        run_ours(*node_model(op, inputs, opset=29, **attrs))
    assert caught.value.kind == "unsupported"
