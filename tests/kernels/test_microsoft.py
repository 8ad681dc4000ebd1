"""What onnxruntime cannot be asked about its own operators: forms that it lacks, and refusals."""

from functools import partial

import numpy as np
import pytest

from contrib_cases.attention import PAST, QKV, TABLES, group_query
from contrib_cases.common import case, codes, ints, skipped
from contrib_cases.general import CONV, TEXTS
from contrib_cases.quantized import NBITS, NBITS_ATTRS, PICKS
from nn_samples import real
from sessions import SessionError, assert_same, run_ort, run_ours


def ours(node):
    return run_ours(*node.model())


nbits = partial(case, "MatMulNBits", **NBITS_ATTRS)
grouped = partial(case, "GroupQueryAttention", num_heads=4, kv_num_heads=2, outputs=3)
multi_head = partial(case, "MultiHeadAttention", num_heads=2)


def nibbles(packed):
    return np.stack([packed & 15, packed >> 4], -1).reshape(len(packed), -1).astype(np.float32)


def test_matmul_nbits_with_zero_points_and_block_indices():
    # onnxruntime drops the zero points here.
    a, packed, scales = NBITS
    zeros, blocks = codes(5, 2), codes(64, dtype=np.int32, below=4)
    weights = (nibbles(packed) - nibbles(zeros)[:, blocks]) * scales[:, blocks]
    assert_same(ours(nbits(*NBITS, zeros, blocks)), [a @ weights.T], rtol=1e-4, atol=1e-5)


def test_matmul_bnb4_untransposed():
    # onnxruntime ignores transB=0 when it sizes the product.
    make = partial(case, "MatMulBnb4", K=7, N=5, block_size=16, quant_type=1)
    packed, a = [codes(18), real(3)], real(3, 5)
    (weights,) = run_ort(*make(np.eye(7, dtype=np.float32), *packed).model())
    assert_same(ours(make(a, *packed, transB=0)), [a @ weights.T])


def test_gather_outside_the_table_gives_zeros():
    gather = case("GatherBlockQuantized", codes(5, 8), np.array([5, -6, -(2**63)]), real(5, 1))
    assert_same(ours(gather), [np.zeros((3, 16), np.float32)])


def test_group_query_attention_normalizes_heads():
    inputs = group_query(1, 2, 3)
    weights = [real(16), real(16, seed=1)]
    got = ours(grouped(*inputs, *skipped(7), *weights, qk_norm_epsilon=0.1, k_norm_epsilon=0.5))
    for i, epsilon in enumerate([0.1, 0.5]):
        heads = inputs[i].reshape(-1, 16)
        heads = heads / np.sqrt((heads**2).mean(1, keepdims=True) + epsilon) * weights[i]
        inputs[i] = heads.reshape(inputs[i].shape)
    assert_same(got, run_ort(*grouped(*inputs).model()), rtol=1e-4, atol=1e-5)


def test_multi_head_attention_on_packed_inputs():
    parts = [real(2, 5, 16, seed=i) for i in range(3)]
    packed = np.stack([x.reshape(2, 5, 2, 8) for x in parts], 3)
    expected = run_ort(*multi_head(*parts).model())
    for inputs in ([packed], [parts[0], packed[:, :, :, 1:].copy()]):
        assert_same(ours(multi_head(*inputs)), expected, rtol=1e-4, atol=1e-5)


def test_cdist_of_close_points():
    # onnxruntime expands the square, and so loses this distance in rounding.
    points = np.float32([[1000, 1000]]), np.float32([[1000, 1000.25]])
    assert_same(ours(case("CDist", *points, metric="euclidean")), [np.float32([[0.25]])])


LAYER = [real(2, 3, 6), real(6, 24), real(24)]
STEP = [real(2, 1, 16)] * 3
EXPERTS = [real(2, 8), real(2, 4), real(4, 5, 8), None, real(4, 8, 5)]
PACKED_EXPERTS = [*EXPERTS[:2], codes(4, 6, 4), real(4, 6), None, codes(4, 8, 3), real(4, 8)]
TABLE = [None, real(7, 8), real(2, 8), None, real(8), real(8)]
SPARSE = {"num_heads": 4, "kv_num_heads": 2, "sparse_block_size": 16}
HEADS = [real(6, 2, 3)] * 3
tokenizer = partial(case, "Tokenizer", mark=0, mincharnum=1, pad_value="")
REJECTED = {
    "B must have": nbits(*NBITS, N=6),
    "K = 32": nbits(*NBITS, K=32),
    "block_size is 0": nbits(*NBITS, block_size=0),
    "g_idx has": nbits(*NBITS, None, codes(64, dtype=np.int32)),
    "weight_prepacked is 1": nbits(*NBITS, weight_prepacked=1),
    "absmax must have 2": case(
        "MatMulBnb4", real(8), codes(16), real(1), K=8, N=4, block_size=16, quant_type=1
    ),
    "seqlens_k has 3": grouped(*group_query(1, 2, 1)[:5], ints(3), ints(3)),
    "holds 2 tokens": grouped(*group_query(1, 2, 1)[:5], ints(8), ints(9)),
    "position 60": grouped(*group_query(1, 60, 1), *TABLES, do_rotary=1),
    "quantized only together": grouped(*group_query(1, 2, 1), k_quant_type="PER_TENSOR"),
    "cannot hold a window of 3": grouped(
        *group_query(1, 2, 1), sliding_window_cache=1, local_window_size=3
    ),
    "no row for block 1": case(
        "SparseAttention",
        *group_query(1, 16, 1)[:5],
        ints([0, 1]),
        ints([0]),
        ints(17),
        ints(17),
        **SPARSE,
    ),
    "scales must": case("GatherBlockQuantized", codes(5, 8), PICKS, real(5, 2)),
    "zero_points": case("GatherBlockQuantized", codes(5, 8), PICKS, real(5, 1), codes(4, 1)),
    "bits is 3": case("GatherBlockQuantized", codes(5, 8), PICKS, real(5, 1), bits=3),
    "bias is too short": multi_head(*QKV, real(40)),
    "the mask must have 2 elements": multi_head(*QKV, None, ints(1, 2, 3)),
    "past_sequence_length is 4": multi_head(
        *STEP, *skipped(3), *PAST, ints(4), np.zeros((2, 1, 4), np.int32)
    ),
    "cache_indirection has 1": multi_head(
        *STEP, *skipped(3), *PAST, ints(2), np.ones((2, 1, 4), np.int32)
    ),
    "do_rotary is 1": case("Attention", *LAYER, num_heads=2, do_rotary=1),
    "do not split into 3 heads": case("Attention", *LAYER, num_heads=3),
    "position 50": case("RotaryEmbedding", real(1, 5, 16), np.array([46]), *TABLES),
    "share out the 8 pairs": case(
        "MRotaryEmbedding",
        real(1, 1, 16),
        np.zeros((3, 1, 1), np.int64),
        *TABLES,
        mrope_section=[1, 2, 3],
    ),
    "input_ids has -1": case("EmbedLayerNormalization", ints([1, -1]), *TABLE),
    "position_ids has 2": case("EmbedLayerNormalization", ints([1, 1, 1]), *TABLE),
    "k is 5, and there are 4": case("MoE", *EXPERTS, k=5),
    "fc3 is not supported": case("MoE", *EXPERTS, None, EXPERTS[2]),
    "not 10 by 8": case("MoE", *EXPERTS, activation_type="swiglu", swiglu_fusion=1),
    "not packed for a GPU": case("QMoE", *PACKED_EXPERTS, weights_prepacked=1),
    "cu_seqlens must rise": case("GatedDeltaNet", *HEADS, ints(0, 7, 6), update_rule="linear"),
    "state_window is 2": case("CausalConvWithState", real(1, 3, 3), real(3, 1, 2), state_window=2),
    "not valid UTF-8": tokenizer(np.array([b"\xff"], object), tokenexp="a"),
    'the pattern "\\(" is not valid': tokenizer(TEXTS, separators=["("]),
    "cosine": case("CDist", real(2, 3), real(2, 3), metric="cosine"),
    "batch_indices has 1": case("CropAndResize", real(1, 1, 2, 2), real(1, 4), ints(1), ints(2, 2)),
    'no activation "Cube"': case("FusedConv", *CONV, group=2, activation="Cube"),
}


@pytest.mark.parametrize("message", REJECTED)
def test_rejected(message):
    with pytest.raises(SessionError, match=message):
        ours(REJECTED[message])
