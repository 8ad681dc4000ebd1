"""The attention operators, against onnxruntime and onnx.reference."""

import numpy as np
import onnx.parser
import pytest

from nn_samples import check_and_run, real
from sessions import SessionError, assert_same, node_model, run_ort, run_ours, run_reference

check, run = check_and_run(opset=24)


def qkv(queries=5, keys=7, dtype=np.float32):
    shapes = [(2, 4, queries, 8), (2, 2, keys, 8), (2, 2, keys, 6)]
    return [real(*shape, seed=i, dtype=dtype) for i, shape in enumerate(shapes)]


PAST = [real(2, 2, 3, 8), real(2, 2, 3, 6)]


@pytest.mark.parametrize("is_causal", [0, 1])
@pytest.mark.parametrize(("queries", "keys"), [(1, 9), (70, 70), (40, 75), (9, 4)])
def test_blocks_of_queries(is_causal, queries, keys):
    check("Attention", qkv(queries, keys), is_causal=is_causal)
    check(
        "Attention",
        [*qkv(queries, keys), None, *PAST],
        run_reference,
        outputs=3,
        is_causal=is_causal,
    )


@pytest.mark.parametrize("mode", range(4))
@pytest.mark.parametrize("softcap", [0.0, 1.5])
def test_each_stage_of_the_scores(mode, softcap):
    inputs = [*qkv(), real(5, 10), *PAST]
    check("Attention", inputs, outputs=4, qk_matmul_output_mode=mode, softcap=softcap, scale=0.4)


@pytest.mark.parametrize("shape", [(7,), (5, 7), (4, 1, 7), (2, 1, 5, 7), (2, 4, 5, 4)])
def test_masks_broadcast_and_are_padded(shape):
    mask = real(*shape)
    check("Attention", [*qkv(), mask], run_reference)
    mask[..., 0] = 1
    check("Attention", [*qkv(), mask > 0], run_reference)


def test_a_query_that_sees_nothing_gives_zeros():
    mask = np.ones((5, 7), bool)
    mask[2] = False
    check("Attention", [*qkv(), mask])
    assert not run("Attention", [*qkv(), mask])[0][:, :, 2].any()


@pytest.mark.parametrize("is_causal", [0, 1])
def test_padded_cache(is_causal):
    inputs = [*qkv(3), real(2, 1, 3, 7), None, None, np.array([2, 7])]
    check("Attention", inputs, is_causal=is_causal)


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float16, 4e-3), (np.float64, 1e-12)])
def test_attention_types(dtype, tolerance):
    check("Attention", qkv(dtype=dtype), run_reference, tolerance)


@pytest.mark.parametrize(("queries", "keys"), [(0, 7), (5, 0)])
def test_empty_attention(queries, keys):
    assert_same(run("Attention", qkv(queries, keys)), [np.zeros((2, 4, queries, 6), np.float32)])


@pytest.mark.parametrize("interleaved", [0, 1])
@pytest.mark.parametrize("features", [0, 4])
@pytest.mark.parametrize("shape", [(2, 3, 5, 8), (2, 5, 24)])
def test_rotary_embedding(interleaved, features, shape):
    attrs = {"interleaved": interleaved, "rotary_embedding_dim": features, "num_heads": 3}
    pairs = (features or 8) // 2
    positions = np.arange(10).reshape(2, 5) * 7 % 11
    check(
        "RotaryEmbedding",
        [real(*shape), real(11, pairs), real(11, pairs, seed=1), positions],
        **attrs,
    )
    check("RotaryEmbedding", [real(*shape), real(2, 5, pairs), real(2, 5, pairs, seed=1)], **attrs)


@pytest.mark.parametrize("rule", ["linear", "gated", "delta", "gated_delta"])
@pytest.mark.parametrize(("gates", "rates"), [(2, 1), (6, 2)])
def test_linear_attention(rule, gates, rates):
    inputs = [real(2, 7, 12), real(2, 7, 6) / 2, real(2, 7, 10), real(2, 2, 3, 5)]
    inputs.append(-abs(real(2, 7, gates, seed=1)) if "gated" in rule else None)
    inputs.append(abs(real(2, 7, rates, seed=2)) if "delta" in rule else None)
    attrs = {"q_num_heads": 4, "kv_num_heads": 2, "update_rule": rule}
    check("LinearAttention", inputs, run_reference, opset=27, outputs=2, **attrs)


def flex_attention(body, name="score_mod"):
    model = onnx.parser.parse_model(f"""
        <ir_version: 10, opset_import: ["" : 23, "ai.onnx.preview" : 1]>
        flex (float[2,4,5,8] q, float[2,2,7,8] k, float[2,2,7,6] v, float[5,7] b)
        => (float[2,4,5,6] y) <float two = {{2}}> {{
            bias = Identity(b)
            other = Neg(b)
            y = ai.onnx.preview.FlexAttention <
                {name} = mod (float[2,4,5,7] s) => (float[] t) {{ {body} }}
            > (q, k, v)
        }}""")
    return run_ours(model, dict(zip("qkvb", [*qkv(), real(5, 7)], strict=True)))


@pytest.mark.parametrize(
    "body", ["t = Add(s, bias)", "u = Mul(b, two) w = Add(u, other) t = Add(s, w)"]
)
def test_a_modifier_reads_the_outer_graph(body):
    expected = run_ort(*node_model("Attention", [*qkv(), real(5, 7)], opset=23))
    assert_same(flex_attention(body), expected, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("name", ["score_mod", "prob_mod"])
def test_a_modifier_must_keep_the_shape(name):
    with pytest.raises(SessionError, match=name):
        flex_attention("t = Transpose(s)", name)


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "message"),
    [
        ("Attention", [real(2, 5, 8)] * 3, {}, "0 heads"),
        ("Attention", [real(2, 3, 5, 8), *qkv()[1:]], {}, "3 query heads"),
        ("Attention", [*qkv()[:2], real(2, 2, 6, 6)], {}, "the value"),
        ("Attention", [*qkv(), real(5, 8)], {}, "covers 8 keys"),
        ("Attention", [*qkv(), real(4, 7)], {}, "broadcast"),
        ("Attention", [*qkv(), None, PAST[0]], {}, "only together"),
        ("Attention", [*qkv(), None, None, None, np.array([8, 1])], {}, "nonpad_kv_seqlen has 8"),
        (
            "RotaryEmbedding",
            [real(1, 1, 1, 4), real(3, 2), real(3, 2), np.array([[3]])],
            {},
            "position 3",
        ),
        (
            "RotaryEmbedding",
            [real(1, 1, 1, 4), real(3, 3), real(3, 3), np.array([[0]])],
            {},
            "6 features",
        ),
        (
            "LinearAttention",
            [real(1, 2, 4)] * 3,
            {"q_num_heads": 2, "kv_num_heads": 2},
            "needs decay",
        ),
    ],
)
def test_rejected(op, inputs, attrs, message):
    with pytest.raises(SessionError, match=message):
        run(op, inputs, opset=27, **attrs)
