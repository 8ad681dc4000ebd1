"""The layers of language models, other than attention by dot products."""

from functools import partial
from itertools import product

import numpy as np

from contrib_cases.common import bits, case, codes, ints, scales, skipped
from nn_samples import real


def embeddings():
    make = partial(case, "EmbedLayerNormalization", outputs=2)
    ids, mask = codes(2, 3, dtype=np.int32, below=7), ints([1, 0, 1], [2, 1, 0])
    words, places, segments = real(7, 8), real(5, 8), real(2, 8)
    norm = [real(8), real(8, seed=1)]
    yield make(ids, None, words, places, None, *norm, mask_index_type=0)
    yield make(ids, bits(2, 3), words, places, segments, *norm, mask, epsilon=0.1, outputs=3)
    for positions in (ints([4, 0, 2]), ints([4, 0, 2], [1, 1, 3])):
        yield make(ids, None, words, places, None, *norm, None, positions, mask_index_type=1)

    make = partial(case, "QEmbedLayerNormalization", outputs=2)
    for dtype in (np.uint8, np.int8):
        tables = [codes(*shape, dtype=dtype) for shape in [(7, 8), (5, 8), (2, 8)]]
        tables += list(codes(3, 8, dtype=dtype)[:2])
        inputs = [ids, bits(2, 3), *tables, mask, *scales(5), *codes(5, dtype=dtype)]
        yield make(*inputs, epsilon=0.1)
        yield make(*(None if i in (1, 4, 7, 10, 15) else x for i, x in enumerate(inputs)))


def normalizations():
    x, vectors = real(2, 3, 8), [real(8, seed=seed) for seed in range(3)]
    for op, most in [("SkipLayerNormalization", 3), ("SkipSimplifiedLayerNormalization", 2)]:
        for skip in [(2, 3, 8), (1, 3, 8), (3, 8)]:
            yield case(op, x, real(*skip, seed=1), *vectors[:most], outputs=4, epsilon=0.01)
        yield case(op, x[0], x[1], vectors[0])
        yield case(op, x[:0], x[:0], vectors[0])
    yield case("SkipLayerNormalization", x, x[::-1], vectors[0], None, vectors[1])
    make = partial(case, "SimplifiedLayerNormalization", domain="", version=17)
    yield make(x, real(3, 8), axis=1, outputs=2)
    yield make(x, real(8), epsilon=0.1, stash_type=1)
    yield make(x, real(2, 1, 8))
    yield make(x.astype(np.float64), real(8, dtype=np.float64))
    for activation in ("silu", "swish", "sigmoid"):
        yield case("GatedRMSNorm", x, real(4), x[::-1], activation=activation, epsilon=0.1)


def gates():
    x = real(3, 40)
    yield case("Gelu", x * 3)
    yield case("BiasGelu", x, real(40))
    yield case("FastGelu", x * 3)
    yield case("FastGelu", x, real(40))
    yield case("QuickGelu", x * 50)
    yield case("QuickGelu", x, alpha=1.0)
    yield case("GatedAdd", x, x[::-1], real(3, 1))
    yield case("LinearAttentionGate", real(2, 3, 4) * 30, real(4), real(4, seed=1))
    yield case(
        "LinearAttentionGate", real(2, 3, 4), real(4), real(4), real(2, 3, 4, seed=1), outputs=2
    )


def causal_convolutions():
    make = partial(case, "CausalConvWithState", outputs=2)
    weights = real(4, 1, 3)
    yield make(real(2, 4, 5), weights, ndim=1, state_window=0)
    yield make(real(2, 4, 5), real(4, 1, 1), real(4))
    yield make(real(2, 4, 1), weights, real(4), real(2, 4, 2), activation="silu")
    yield make(real(2, 4, 3), weights, None, real(2, 4, 4), activation="swish", dilation=2)
    yield make(real(2, 5, 4), weights, channels_last=1)
    yield make(real(2, 5, 2, 2), weights, real(4), real(2, 4, 2, 2), channels_last=1, dilation=2)

    make = partial(case, "VarlenCausalConvWithState", real(7, 4), weights, ints(0, 1, 5, 7))
    yield make(None, real(3, 4, 2), outputs=2)
    yield make(
        real(4),
        real(3, 4, 4),
        ints(3, 2, -1),
        outputs=3,
        dilation=2,
        activation="silu",
        state_update_capacity=3,
    )


RULES = ["linear", "gated", "delta", "gated_delta"]


def linear_attention():
    make = partial(case, "LinearAttention", outputs=2)
    for rule, (queries, keys, values) in product(RULES, [(4, 2, 2), (2, 2, 4), (2, 1, 2)]):
        parts = [real(2, 3, 4 * queries), real(2, 3, 4 * keys, seed=1) / 2, real(2, 3, 5 * values)]
        gates = [-abs(real(2, 3, values)), real(2, 3, values, seed=1)]
        yield make(
            *parts,
            real(2, values, 4, 5),
            *gates,
            update_rule=rule,
            q_num_heads=queries,
            kv_num_heads=values,
        )
    parts = [real(2, 3, 8), real(2, 3, 8, seed=1) / 2, real(2, 3, 10)]
    yield make(
        *parts,
        None,
        -abs(real(2, 3, 8)),
        real(2, 3, 1),
        q_num_heads=2,
        kv_num_heads=2,
        scale=0.7,
        chunk_size=2,
        state_window=0,
    )


def gated_delta_net():
    make = partial(case, "GatedDeltaNet", outputs=2)
    parts = [real(6, 2, 3), real(6, 2, 3, seed=1) / 2, real(6, 4, 5)]
    decay, rate, state = -abs(real(6, 4)), real(6, 4, seed=1), real(2, 4, 5, 3)
    bounds = ints(0, 2, 6)
    for rule in RULES:
        gates = [decay if "gated" in rule else None, rate if "delta" in rule else None]
        yield make(*parts, bounds, *gates, update_rule=rule, scale=0.7, chunk_size=32)
    yield make(*parts, ints(0, 0, 6), decay, rate, state)
    dense = [x.reshape(2, 3, *x.shape[1:]) for x in (*parts, decay, rate)]
    yield make(*dense[:3], None, *dense[3:])
    packed = np.concatenate([x.reshape(6, -1) for x in parts], 1)
    yield make(packed, *skipped(3), decay, rate, state)
    yield make(packed.reshape(2, 3, -1), *skipped(3), *dense[3:], state)
    fused = {"beta_activation": "sigmoid", "qk_l2_norm": 1, "gate_lower_bound": -2.0}
    for gate, bias in [
        ("softplus", real(4)),
        ("sigmoid", real(4, 3)),
        ("kda", real(12)),
        ("qwen", real(4)),
    ]:
        raw = real(6, 4) if gate == "softplus" else real(6, 4, 3)
        yield make(
            *parts, bounds, raw, rate, state, real(4, seed=1), bias, gate_activation=gate, **fused
        )
    for logarithms, active in [(decay, None), (-abs(real(6, 4, 3)), ints(1)), (decay, ints(0))]:
        yield make(
            *parts,
            bounds,
            logarithms,
            rate,
            state,
            None,
            None,
            ints(5, 3),
            active,
            state_update_capacity=3,
            outputs=3,
        )


SWIGLU = {"activation_type": "swiglu", "swiglu_fusion": 1}


def experts():
    make = partial(case, "MoE", real(2, 3, 8))
    scores, second = real(6, 4), [real(4, 8, 5), real(4, 8)]
    for name in ("relu", "gelu", "silu", "identity"):
        yield make(
            scores,
            real(4, 5, 8),
            real(4, 5),
            *second,
            activation_type=name,
            k=2,
            activation_alpha=1.7,
        )
    yield make(np.round(scores), real(4, 5, 8), None, second[0], k=2, use_sparse_mixer=1)
    yield make(scores, real(4, 8, 5), None, real(4, 5, 8), k=4)
    yield make(scores, real(4, 10, 8), None, *second, **SWIGLU)
    yield make(
        scores,
        real(4, 10, 8),
        real(4, 10),
        *second,
        k=3,
        normalize_routing_weights=1,
        activation_alpha=1.702,
        activation_beta=1.0,
        swiglu_limit=2.0,
        swiglu_limit_after_activation=0,
        **SWIGLU,
    )


def quantized_layer(outputs, depth, width, blocks):
    """The weights, the scales and the bias, and apart from them the zero points."""
    per_block = [blocks] if blocks else []
    zero_bytes = (outputs, -(-blocks * width // 8)) if blocks else (outputs * width // 8,)
    factors = scales(3, outputs, *per_block) * 2 ** (4 - width)
    return [codes(3, outputs, depth * width // 8), factors, real(3, outputs)], codes(3, *zero_bytes)


def quantized_experts():
    x, scores = real(4, 32), real(4, 3)
    make = partial(case, "QMoE", x, scores, k=2)
    for width, blocked, has_zeros in product((2, 4, 8), (0, 1), (False, True)):
        first, first_zeros = quantized_layer(96, 32, width, 2 * blocked)
        second, second_zeros = quantized_layer(32, 48, width, 3 * blocked)
        zeros = [*skipped(3), first_zeros, second_zeros] * has_zeros
        attrs = {"block_size": 16} if blocked else {}
        # For blocks of 8 bits, onnxruntime rounds the tokens to bytes as well.
        tolerance = 2e-2 if blocked and width == 8 else 1e-5
        yield make(
            *first,
            *second,
            *zeros,
            expert_weight_bits=width,
            tolerance=tolerance,
            **attrs,
            **SWIGLU,
        )
    layers = [*quantized_layer(16, 32, 4, 0)[0], *quantized_layer(32, 16, 4, 0)[0]]
    for name in ("relu", "gelu", "silu", "identity"):
        yield make(
            *layers, activation_type=name, weights_prepacked=0, quant_type="int", accuracy_level=1
        )
    for normalizes in (0, 1):
        yield make(
            *layers,
            *skipped(6),
            abs(real(4, 3, seed=1)),
            normalize_routing_weights=normalizes,
            use_sparse_mixer=1,
        )
    mixed = [*quantized_layer(64, 32, 2, 1)[0], *quantized_layer(32, 32, 2, 1)[0]]
    yield make(
        *mixed,
        block_size=32,
        fc1_expert_weight_bits=2,
        fc2_expert_weight_bits=2,
        expert_weight_bits=2,
        fc3_expert_weight_bits=2,
        activation_alpha=1.702,
        activation_beta=1.0,
        swiglu_limit=0.5,
        **SWIGLU,
    )


def time_alignment():
    yield case("DynamicTimeWarping", real(5, 9))
    yield case("DynamicTimeWarping", np.round(real(1, 9, 7)))
    yield case("DynamicTimeWarping", np.zeros((3, 4), np.float32))
    yield case("UnfoldTensor", real(2, 7, dtype=np.float64), size=3)
    yield case("UnfoldTensor", codes(2, 8, 3, dtype=np.int64), dim=1, size=2, step=3)
    yield case("UnfoldTensor", real(4, 2, dtype=np.float64), dim=-2, size=4, step=9)


def cases():
    for table in (
        embeddings,
        normalizations,
        gates,
        causal_convolutions,
        linear_attention,
        gated_delta_net,
        experts,
        quantized_experts,
        time_alignment,
    ):
        yield from table()
