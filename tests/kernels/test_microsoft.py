"""The operators of the com.microsoft domain, against onnxruntime."""

import ml_dtypes
import numpy as np
import pytest
from onnx import TensorProto, helper

from nn_samples import check_and_run, real
from sessions import SessionError, assert_same, node_model, run_ort, run_ours

check, run = check_and_run(opset=1, domain="com.microsoft")


def codes(*shape, dtype=np.uint8, below=256):
    return np.random.default_rng(shape).integers(0, below, shape).astype(dtype)


def ints(*values):
    return np.array(values, np.int32)


def scalar(value, dtype=np.float32):
    return np.array(value, dtype)


@pytest.mark.parametrize("bits", [2, 4, 8])
@pytest.mark.parametrize(("depth", "block_size"), [(64, 32), (70, 16), (20, 128)])
@pytest.mark.parametrize("has_zero_points", [False, True])
def test_matmul_nbits(bits, depth, block_size, has_zero_points):
    blocks = -(-depth // block_size)
    inputs = [
        real(2, 3, depth),
        codes(37, blocks, block_size * bits // 8),
        real(37, blocks) / 2**bits,
    ]
    inputs += [codes(37, -(-blocks * bits // 8)) if has_zero_points else None, None, real(37)]
    check("MatMulNBits", inputs, K=depth, N=37, bits=bits, block_size=block_size)


NBITS = [real(3, 64), codes(5, 4, 8), real(5, 4) / 16]
NBITS_ATTRS = {"K": 64, "N": 5, "bits": 4, "block_size": 16}


def test_matmul_nbits_variants():
    check("MatMulNBits", [*NBITS, real(5, 4, seed=1)], **NBITS_ATTRS)
    check("MatMulNBits", [*NBITS, None, codes(64, dtype=np.int32, below=4)], **NBITS_ATTRS)
    halves = [x.astype(np.float16) if x.dtype == np.float32 else x for x in NBITS]
    check("MatMulNBits", halves, tolerance=4e-3, **NBITS_ATTRS)


def nibbles(packed):
    return np.stack([packed & 15, packed >> 4], -1).reshape(len(packed), -1).astype(np.float32)


def test_matmul_nbits_with_zero_points_and_block_indices():
    # onnxruntime drops the zero points here.
    a, packed, scales = NBITS
    zeros, blocks = codes(5, 2), codes(64, dtype=np.int32, below=4)
    weights = (nibbles(packed) - nibbles(zeros)[:, blocks]) * scales[:, blocks]
    got = run("MatMulNBits", [*NBITS, zeros, blocks], **NBITS_ATTRS)
    assert_same(got, [a @ weights.T], rtol=1e-4, atol=1e-5)


PICKS = np.array([[4, 0, -1], [2, 2, -5]])


@pytest.mark.parametrize("bits", [2, 4, 8])
@pytest.mark.parametrize("has_zero_points", [False, True])
@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_gather_of_packed_bytes(bits, has_zero_points, dtype):
    zeros = codes(5, -(-3 * bits // 8)) if has_zero_points else None
    inputs = [codes(5, 6 * bits), PICKS, real(5, 3, dtype=dtype), zeros]
    check("GatherBlockQuantized", inputs, tolerance=0, bits=bits, block_size=16)


@pytest.mark.parametrize("dtype", [ml_dtypes.int4, ml_dtypes.uint4])
@pytest.mark.parametrize("has_zero_points", [False, True])
@pytest.mark.parametrize(("gather_axis", "quantize_axis"), [(0, 2), (0, 1), (1, 1), (-1, 0)])
def test_gather_of_nibbles(dtype, has_zero_points, gather_axis, quantize_axis):
    shape = [5, 35, 19]
    data = codes(*shape, dtype=dtype)
    shape[quantize_axis] = -(-shape[quantize_axis] // 16)
    inputs = [data, PICKS.astype(np.int32), real(*shape)]
    inputs += [codes(*shape, dtype=dtype)] * has_zero_points
    attrs = {"gather_axis": gather_axis, "quantize_axis": quantize_axis, "block_size": 16}
    check("GatherBlockQuantized", inputs, tolerance=0, constants=[0, 3][: len(inputs) - 2], **attrs)


def test_gather_outside_the_table_gives_zeros():
    inputs = [codes(5, 8), np.array([5, -6, -(2**63)]), real(5, 1)]
    assert_same(run("GatherBlockQuantized", inputs), [np.zeros((3, 16), np.float32)])


def group_query(batch, past, length, packed=False, spare=0):
    """The inputs for 4 query heads and 2 key heads of size 16."""
    parts = [real(batch, length, 16 * heads, seed=i) for i, heads in enumerate([4, 2, 2])]
    if packed:
        parts = [np.concatenate(parts, 2), None, None]
    cache = [real(batch, 2, past + spare, 16, seed=i) for i in (1, 2)]
    for x in cache:
        x[:, :, past:] = 0
    return [*parts, *cache, ints(*[past + length - 1] * batch), scalar(past + length, np.int32)]


def check_group_query(inputs, outputs=3, **attrs):
    check("GroupQueryAttention", inputs, outputs=outputs, num_heads=4, kv_num_heads=2, **attrs)


STEPS = pytest.mark.parametrize("step", [(2, 0, 40), (2, 6, 1), (1, 6, 3)])
TABLES = [real(50, 8), real(50, 8, seed=1)]


@STEPS
@pytest.mark.parametrize(
    "attrs",
    [
        {},
        {"local_window_size": 3},
        {"softcap": 1.5, "scale": 0.5},
        {"smooth_softmax": 1},
        {"causal": 0},
    ],
)
def test_group_query_attention(step, attrs):
    check_group_query(group_query(*step), **attrs)


@STEPS
@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("interleaved", [0, 1])
def test_group_query_attention_rotates(step, packed, interleaved):
    inputs = [*group_query(*step, packed, spare=45), *TABLES]
    check_group_query(inputs, do_rotary=1, rotary_interleaved=interleaved)


@STEPS
def test_group_query_attention_with_positions_bias_and_sinks(step):
    batch, past, length = step
    positions = np.tile(np.arange(length) + 2, (batch, 1))
    inputs = [*group_query(*step), *TABLES, positions, real(1, 4, length, past + length), real(4)]
    check_group_query(inputs, do_rotary=1)


@pytest.mark.parametrize("stage", [1, 2])
@pytest.mark.parametrize("attrs", [{}, {"local_window_size": 3, "softcap": 0.5}])
def test_group_query_attention_gives_its_scores(stage, attrs):
    check_group_query(group_query(1, 6, 3), outputs=4, qk_output=stage, **attrs)


def test_group_query_attention_on_items_of_different_lengths():
    inputs = [*group_query(2, 6, 1), *TABLES]
    inputs[5] = ints(3, 6)
    check_group_query(inputs, do_rotary=1)


def test_group_query_attention_normalizes_heads():
    inputs = group_query(1, 2, 3)
    weights = [real(16), real(16, seed=1)]
    attrs = {"outputs": 3, "num_heads": 4, "kv_num_heads": 2}
    got = run("GroupQueryAttention", [*inputs, *[None] * 7, *weights], **attrs)
    for i in (0, 1):
        heads = inputs[i].reshape(-1, 16)
        heads = heads / np.sqrt((heads**2).mean(1, keepdims=True) + 1e-6) * weights[i]
        inputs[i] = heads.reshape(inputs[i].shape)
    case = node_model("GroupQueryAttention", inputs, opset=1, domain="com.microsoft", **attrs)
    assert_same(got, run_ort(*case), rtol=1e-4, atol=1e-5)


QKV = [real(2, 3, 16), real(2, 5, 16, seed=1), real(2, 5, 16, seed=2)]
PAST = [real(2, 2, 4, 8), real(2, 2, 4, 8, seed=1)]


@pytest.mark.parametrize(
    ("inputs", "attrs"),
    [
        ([*QKV[:2], real(2, 5, 12), real(44)], {"scale": 0.2}),
        ([*QKV, None, ints(2, 5)], {}),
        ([*QKV, None, codes(2, 5, dtype=np.int32, below=2)], {"mask_filter_value": -2.0}),
        (
            [*QKV, None, codes(2, 3, 5, dtype=np.int32, below=2), real(1, 2, 3, 5)],
            {"mask_filter_value": -2.0},
        ),
        ([*QKV, real(48), None, real(2, 1, 3, 9), *PAST], {"outputs": 3}),
        ([QKV[0], *PAST, real(48)], {}),
        ([QKV[1], QKV[2], QKV[1]], {"unidirectional": 1}),
        ([QKV[1], QKV[2], QKV[1], None, None, None, *PAST], {"unidirectional": 1, "outputs": 3}),
    ],
)
def test_multi_head_attention(inputs, attrs):
    check("MultiHeadAttention", inputs, num_heads=2, **attrs)


def test_multi_head_attention_gives_its_scores():
    inputs = [*QKV, None, None, None, *PAST]
    case = node_model("MultiHeadAttention", inputs, 4, 1, "com.microsoft", num_heads=2)
    # onnxruntime cannot infer this type.
    case[0].graph.output[3].type.tensor_type.elem_type = TensorProto.FLOAT
    assert_same(run_ours(*case), run_ort(*case), rtol=1e-4, atol=1e-5)


def test_multi_head_attention_on_packed_inputs():
    # onnxruntime takes these on a GPU only.
    parts = [real(2, 5, 16, seed=i) for i in range(3)]
    packed = np.stack([x.reshape(2, 5, 2, 8) for x in parts], 3)
    expected = run_ort(
        *node_model("MultiHeadAttention", parts, opset=1, domain="com.microsoft", num_heads=2)
    )
    for inputs in ([packed], [parts[0], packed[:, :, :, 1:].copy()]):
        assert_same(run("MultiHeadAttention", inputs, num_heads=2), expected, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("shape", [(2, 5, 48), (2, 3, 5, 16)])
@pytest.mark.parametrize("positions", [np.array([3]), codes(2, 5, dtype=np.int64, below=50)])
def test_rotary_embedding(shape, positions):
    check("RotaryEmbedding", [real(*shape), positions, *TABLES])
    inputs = [real(*shape), positions, real(50, 4), real(50, 4, seed=1)]
    check("RotaryEmbedding", inputs, interleaved=1, num_heads=3, rotary_embedding_dim=8)


@pytest.mark.parametrize("skip", [(2, 3, 8), (1, 3, 8), (3, 8)])
@pytest.mark.parametrize(
    ("op", "vectors"),
    [
        ("SkipLayerNormalization", 1),
        ("SkipLayerNormalization", 3),
        ("SkipSimplifiedLayerNormalization", 2),
    ],
)
def test_skip_layer_norm(op, skip, vectors):
    inputs = [real(2, 3, 8), real(*skip, seed=1), *(real(8, seed=i) for i in range(vectors))]
    check(op, inputs, outputs=4, epsilon=0.01)


@pytest.mark.parametrize("axis", [1, -1])
def test_simplified_layer_norm(axis):
    inputs = [real(2, 3, 8), real(*(2, 3, 8)[axis:])]
    case = node_model("SimplifiedLayerNormalization", inputs, 2, opset=17, axis=axis)
    assert_same(run_ours(*case), run_ort(*case), rtol=1e-4, atol=1e-5)


CONV = [real(2, 4, 5, 5), real(6, 2, 3, 3), real(6)]
GEMM = [real(4, 3), real(5, 4), real(5)]
BOTH = {"transA": 1, "transB": 1, "alpha": 0.5}
BYTES = [codes(2, 3, 9), codes(9, 5, dtype=np.int8) // 2]
SCALE, SCALES = scalar(0.02), np.linspace(0.01, 0.03, 5, dtype=np.float32)
ZERO, SIGNED_ZERO = scalar(120, np.uint8), scalar(3, np.int8)
QGEMM = [
    BYTES[0][0],
    SCALE,
    ZERO,
    BYTES[1],
    SCALES,
    codes(5, dtype=np.int8, below=9),
    codes(5, dtype=np.int32),
]
QCONV = [
    codes(2, 4, 5, 4),
    SCALE,
    ZERO,
    codes(5, 4, 2, 2, dtype=np.int8) // 2,
    SCALES,
    SIGNED_ZERO,
    9 * SCALE,
    ZERO,
]


@pytest.mark.parametrize(
    ("op", "inputs", "attrs"),
    [
        ("FusedConv", CONV, {"group": 2, "activation": "Relu"}),
        ("FusedConv", [*CONV, real(2, 6, 3, 3)], {"group": 2, "activation": "Tanh"}),
        ("FusedConv", CONV, {"group": 2, "activation": "LeakyRelu", "activation_params": [0.2]}),
        ("FusedConv", CONV, {"group": 2, "activation": "Clip", "activation_params": [-1.0, 2.0]}),
        (
            "FusedConv",
            CONV,
            {"group": 2, "activation": "HardSigmoid", "activation_params": [0.1, 0.3]},
        ),
        ("FusedGemm", GEMM, {**BOTH, "beta": 2.0, "activation": "Sigmoid"}),
        (
            "FusedGemm",
            GEMM,
            {**BOTH, "activation": "Selu", "activation_alpha": 1.2, "activation_gamma": 0.7},
        ),
        ("FusedMatMul", [real(2, 4, 3), real(5, 4)], BOTH),
        ("FusedMatMul", [real(4), real(2, 5, 4)], BOTH),
        (
            "FusedMatMul",
            [real(3, 2, 6, 4), real(5, 2, 6, 4)],
            {"transBatchA": 1, "transBatchB": 1, "transB": 1},
        ),
        ("Gelu", [real(3, 40)], {}),
        ("BiasGelu", [real(3, 40), real(40)], {}),
        ("FastGelu", [real(3, 40), real(40)], {}),
        ("QuickGelu", [real(3, 40) * 50], {}),
        ("QuickGelu", [real(3, 40)], {"alpha": 1.0}),
        ("DynamicQuantizeMatMul", [real(2, 3, 9), BYTES[1], SCALE, SIGNED_ZERO, real(5)], {}),
        ("DynamicQuantizeMatMul", [real(3, 9) * 0, BYTES[1], SCALES], {}),
        ("MatMulIntegerToFloat", [*BYTES, SCALE, SCALE, ZERO, SIGNED_ZERO, real(5)], {}),
        ("MatMulIntegerToFloat", [*BYTES, SCALE, SCALES], {}),
        ("MatMulIntegerToFloat", [*BYTES, SCALES, SCALE], {}),
        ("QGemm", QGEMM, {"alpha": 0.5}),
        ("QGemm", [*QGEMM, 9 * SCALE, ZERO], {}),
        ("QLinearConv", QCONV, {"channels_last": 0}),
        ("QLinearConv", QCONV, {"channels_last": 1}),
    ],
)
def test_fused_operators(op, inputs, attrs):
    check(op, [np.asarray(x) for x in inputs], **attrs)


HEADS = {"num_heads": 4, "kv_num_heads": 2}


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "message"),
    [
        ("MatMulNBits", NBITS, {**NBITS_ATTRS, "N": 6}, "B "),
        ("MatMulNBits", NBITS, {**NBITS_ATTRS, "K": 32}, "K = 32"),
        ("MatMulNBits", NBITS, {**NBITS_ATTRS, "block_size": 0}, "block_size is 0"),
        ("MatMulNBits", [*NBITS, None, codes(64, dtype=np.int32)], NBITS_ATTRS, "g_idx has"),
        (
            "GroupQueryAttention",
            [*group_query(1, 2, 1)[:5], ints(3), ints(3)],
            HEADS,
            "seqlens_k has 3",
        ),
        (
            "GroupQueryAttention",
            [*group_query(1, 2, 1)[:5], ints(8), ints(9)],
            HEADS,
            "holds 2 tokens",
        ),
        (
            "GroupQueryAttention",
            [*group_query(1, 60, 1), *TABLES],
            {**HEADS, "do_rotary": 1},
            "position 60",
        ),
        (
            "GroupQueryAttention",
            group_query(1, 2, 1),
            {**HEADS, "k_quant_type": "PER_TENSOR"},
            "quantized cache",
        ),
        ("GatherBlockQuantized", [codes(5, 8), PICKS, real(5, 2)], {}, "scales must"),
        ("GatherBlockQuantized", [codes(5, 8), PICKS, real(5, 1), codes(4, 1)], {}, "zero_points"),
        ("GatherBlockQuantized", [codes(5, 8), PICKS, real(5, 1)], {"bits": 3}, "bits is 3"),
        ("MultiHeadAttention", [*QKV, real(40)], {"num_heads": 2}, "bias is too short"),
        ("MultiHeadAttention", [*QKV, None, ints(1, 2, 3)], {"num_heads": 2}, "key_padding_mask"),
        ("RotaryEmbedding", [real(1, 5, 16), np.array([46]), *TABLES], {}, "position 50"),
        ("FusedConv", CONV, {"group": 2, "activation": "Cube"}, 'no activation "Cube"'),
    ],
)
def test_rejected(op, inputs, attrs, message):
    with pytest.raises(SessionError, match=message):
        run(op, inputs, **attrs)


WRAPPED = {
    "QLinearAdd": (2, {}),
    "QLinearMul": (2, {}),
    "QLinearWhere": (2, {}),
    "QLinearConcat": (3, {"axis": 1}),
    "QLinearSigmoid": (1, {}),
    "QLinearLeakyRelu": (1, {"alpha": 0.3}),
    "QLinearSoftmax": (1, {"axis": 1, "opset": 13}),
    "QLinearSoftmax of rows": (1, {"axis": 1, "opset": 11}),
    "QLinearAveragePool": (1, {"kernel_shape": [2, 3], "strides": [2, 1]}),
    "QLinearGlobalAveragePool": (1, {}),
    "QLinearGlobalAveragePool channels-last": (1, {"channels_last": 1}),
}


@pytest.mark.parametrize("name", WRAPPED)
@pytest.mark.parametrize("dtype", [np.uint8, np.int8])
def test_operators_between_quantizations(name, dtype):
    op, (count, attrs) = name.split()[0], WRAPPED[name]
    shapes = [(2, 3, 4, 5), (2, 1, 4, 5), (2, 2, 4, 5)][:count]
    operands = [
        part
        for index, shape in enumerate(shapes)
        for part in (codes(*shape, dtype=dtype), scalar(0.02 + index / 100), scalar(90, dtype))
    ]
    is_fraction = "Softmax" in op or "Sigmoid" in op
    lowest = scalar(np.iinfo(dtype).min, dtype)
    result = [scalar(1 / 256), lowest] if is_fraction else [scalar(0.043), scalar(70, dtype)]
    inputs = result + operands if op == "QLinearConcat" else operands + result
    if op == "QLinearWhere":
        inputs.insert(0, codes(4, 5) > 127)
    model, feeds = node_model(op, inputs, opset=1, domain="com.microsoft")
    model.graph.node[0].attribute.extend(helper.make_attribute(*item) for item in attrs.items())
    (ours,), (theirs,) = run_ours(model, feeds), run_ort(model, feeds)
    assert ours.dtype == theirs.dtype and ours.shape == theirs.shape
    # The order of the steps can flip a rounding.
    differences = np.abs(ours.astype(int) - theirs)
    assert differences.max() <= 1 and differences.mean() < 0.05
