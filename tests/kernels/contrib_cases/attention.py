from functools import partial
from itertools import product

import numpy as np

from contrib_cases.common import bits, case, codes, ints, scalar, scales, skipped, weight_codes
from nn_samples import real

LOWEST = float(np.finfo(np.float32).min)
TABLES = [real(50, 8), real(50, 8, seed=1)]
QKV = [real(2, 3, 16), real(2, 5, 16, seed=1), real(2, 5, 16, seed=2)]
PAST = [real(2, 2, 4, 8), real(2, 2, 4, 8, seed=1)]


def self_attention():
    make = partial(case, "Attention", num_heads=2)
    layer = [real(2, 3, 6), real(6, 24) / 2, real(24)]
    past = real(2, 2, 2, 4, 4)
    yield make(*layer[:2])
    yield make(*layer, scale=0.3, do_rotary=0, rotary_embedding_dim=32, past_present_share_buffer=0)
    yield make(*layer, qkv_hidden_sizes=[6, 6, 12])
    yield make(*layer, outputs=1, unidirectional=1)
    masks = [ints(2, 3), ints(0, 1), ints(3, 2, 1, 0), ints(1, 2, 0, 3, 6, 0, 3, 6)]
    masks += [bits(2, 3), bits(2, 3, 3), bits(2, 1), bits(1, 1)]
    for mask, causal in product(masks, (0, 1)):
        yield make(*layer, mask, unidirectional=causal, mask_filter_value=-2.0)
    yield make(
        *layer, ints(0, 0, 1, 1, 1, 1).reshape(2, 3), unidirectional=1, mask_filter_value=LOWEST
    )
    for shape in [(2, 2), (1, 2), (2, 1), (1, 1)]:
        yield make(*layer, ints(2, 3), None, real(*shape, 3, 3))
    yield make(*layer, bits(2, 7) | 1, past, outputs=2, unidirectional=1)
    yield make(*layer, None, past, outputs=2)
    yield make(*layer, None, past[..., :0, :], outputs=2, unidirectional=1)

    make = partial(case, "QAttention", num_heads=2)
    x, zero = codes(2, 3, 6), scalar(120, np.uint8)
    for weights in (weight_codes(6, 24), codes(6, 24)):
        layer = [x, weights, real(24), scalar(0.01)]
        yield make(*layer, scalar(0.002), do_rotary=0, past_present_share_buffer=0)
        yield make(*layer, scales(1) / 2, ints(2, 3), zero, weights[0, 0], mask_filter_value=-2.0)
        yield make(
            *layer,
            scales(24) / 2,
            bits(2, 7) | 1,
            zero,
            weights[0],
            past,
            outputs=2,
            unidirectional=1,
            scale=0.2,
        )


def multi_head_attention():
    make = partial(case, "MultiHeadAttention", num_heads=2)
    square = [QKV[1], QKV[2], QKV[1]]
    yield make(*QKV[:2], real(2, 5, 12), real(44), scale=0.2)
    yield make(*QKV, None, ints(2, 5))
    yield make(*QKV, None, ints(2, 5, 0, 3, 6, 0, 5, 10))
    yield make(*QKV, None, bits(2, 5), mask_filter_value=-2.0)
    yield make(*QKV, None, bits(2, 3, 5), real(1, 2, 3, 5), mask_filter_value=-2.0)
    yield make(*QKV, real(48), None, real(2, 1, 3, 9), *PAST, outputs=3)
    yield make(*QKV, outputs=3)
    yield make(QKV[0], *PAST, real(48))
    yield make(*QKV, *skipped(3), *PAST, outputs=4)
    for inputs in (square, QKV, [QKV[0][:, :1], *QKV[1:]]):
        yield make(*inputs, unidirectional=1)
        yield make(*inputs, None, bits(2, 5), unidirectional=1, mask_filter_value=-2.0)
    yield make(*square, unidirectional=-1)
    yield make(QKV[1], QKV[0], QKV[0], *skipped(3), *PAST, unidirectional=1, outputs=3)
    yield make(*square, *skipped(3), *PAST, unidirectional=1, outputs=4)

    step = [real(4, 1, 16, seed=seed) for seed in range(3)]
    cache = [real(4, 2, 6, 8, seed=seed) for seed in range(2)]
    beams = bits(2, 2, 6)
    yield make(
        *step, real(48), bits(4, 4), None, *cache, ints(3), beams, outputs=4, mask_filter_value=-2.0
    )
    yield make(*step, *skipped(3), *cache, ints(0), beams, outputs=3)
    yield make(*step, *skipped(3), *cache, ints(3), outputs=3)
    yield make(*[real(4, 2, 16)] * 3, *skipped(3), *cache, ints(3), unidirectional=1, outputs=4)

    make = partial(case, "DecoderMaskedMultiHeadAttention", num_heads=2)
    shared = partial(make, past_present_share_buffer=1, outputs=3)
    yield make(step[0], *cache, bits(4, 6), *skipped(6), real(48), mask_filter_value=-2.0)
    yield shared(*step, bits(4, 4) | 1, real(4, 2, 1, 4), *cache, ints(3), scale=0.2)
    yield shared(*step, None, real(1, 2, 1, 4), *cache, ints(3), ints(2), beams, real(48))
    yield shared(*step, *skipped(2), *cache, ints(3), ints(2), beams, output_qk=1, outputs=4)


def group_query(batch, past, length, packed=False, spare=0):
    """The inputs for 4 query heads and 2 key heads of size 16."""
    parts = [real(batch, length, 16 * heads, seed=i) for i, heads in enumerate([4, 2, 2])]
    if packed:
        parts = [np.concatenate(parts, 2), None, None]
    cache = [real(batch, 2, past + spare, 16, seed=i) for i in (1, 2)]
    for x in cache:
        x[:, :, past:] = 0
    return [*parts, *cache, ints(*[past + length - 1] * batch), scalar(past + length, np.int32)]


def group_query_attention():
    make = partial(case, "GroupQueryAttention", num_heads=4, kv_num_heads=2, outputs=3)
    options = [{}, {"softcap": 1.5, "scale": 0.5}, {"causal": 0}, {"softcap": -1.0}]
    options += [{"local_window_size": size} for size in (0, 1, 3, 100)]
    options += [{"smooth_softmax": value} for value in (-1, 1, 2)]
    for step in [(2, 0, 9), (2, 6, 1), (1, 6, 3)]:
        batch, past, length = step
        for attrs in options:
            yield make(*group_query(*step), **attrs)
        for packed, interleaved in [(False, 0), (True, 1)]:
            inputs = group_query(*step, packed, spare=12)
            yield make(*inputs, *TABLES, do_rotary=1, rotary_interleaved=interleaved)
        positions = codes(batch, length, dtype=np.int64, below=40)
        bias = real(1, 4, length, past + length)
        yield make(*group_query(*step), *TABLES, positions, bias, real(4), do_rotary=1)
    yield make(*group_query(1, 0, 40))
    yield make(*group_query(2, 6, 1), *TABLES, do_rotary=-1)
    yield make(*group_query(2, 6, 1), *skipped(3), real(2, 1, 1, 7), real(4), smooth_softmax=1)
    for stage, attrs in product((1, 2), [{}, {"local_window_size": 3, "softcap": 0.5}]):
        yield make(*group_query(1, 6, 3), outputs=4, qk_output=stage, **attrs)

    parts = group_query(2, 0, 4)
    yield make(*parts[:3], None, None, *parts[5:])
    # Items of different lengths: a step, a padded prompt, padded chunks.
    yield make(*group_query(2, 6, 1)[:5], ints(3, 6), ints(7), *TABLES, do_rotary=1)
    yield make(*parts[:5], ints(1, 3), ints(4), *TABLES, do_rotary=1)
    yield make(
        *parts[:5], ints(1, 3), ints(4), local_window_size=2, specified=[np.s_[:, :2], ..., ...]
    )
    used = [np.s_[:, :1], np.s_[:, :, :4], np.s_[:, :, :4]]
    chunks = [*group_query(2, 6, 3, spare=4)[:5], ints(3, 8), ints(10), *TABLES]
    yield make(*chunks, *skipped(7), ints(1, 3), do_rotary=1, specified=used)
    # A layer that reads the cache of another.
    query, key, value, *cache = group_query(1, 6, 2)[:5]
    yield make(query, key[:, :0], value[:, :0], *cache, ints(5), ints(6), *TABLES, do_rotary=1)


def sliding_cache():
    make = partial(case, "GroupQueryAttention", num_heads=4, kv_num_heads=2, outputs=3)
    for capacity, (past, length) in product((3, 5), [(0, 2), (0, 9), (4, 1), (5, 1), (7, 4)]):
        total = past + length
        kept = total
        while kept > capacity:
            kept -= capacity - 2
        inputs = [*group_query(1, capacity, length)[:5], ints(total - 1), ints(total), *TABLES]
        inputs += [None, real(1, 1, length, total)]
        used = [..., np.s_[:, :, :kept], np.s_[:, :, :kept]]
        yield make(
            *inputs, do_rotary=1, local_window_size=3, sliding_window_cache=1, specified=used
        )
    inputs = [*group_query(2, 3, 1)[:5], ints(2, 8), ints(9), *skipped(3), real(1, 4, 1, 9)]
    yield make(*inputs, local_window_size=3, sliding_window_cache=1)


def quantized_cache():
    make = partial(case, "GroupQueryAttention", num_heads=4, kv_num_heads=2, outputs=3)
    for width, kind, past in product((8, 4), ("PER_TENSOR", "PER_CHANNEL"), (0, 6)):
        inputs = group_query(1, past, 3)
        dtype = np.int8 if width == 8 else np.uint8
        inputs[3] = codes(1, 2, past, 2 * width, dtype=dtype)
        inputs[4] = inputs[3][..., ::-1].copy()
        scale = (scales(1) if kind == "PER_TENSOR" else scales(1, 2, 1, 16)) * 2 ** (8 - width)
        attrs = {"k_quant_type": kind, "v_quant_type": kind, "kv_cache_bit_width": width}
        yield make(*inputs, *TABLES, *skipped(3), scale, scale * 1.3, do_rotary=1, **attrs)


def sparse_attention():
    make = partial(
        case, "SparseAttention", num_heads=4, kv_num_heads=2, sparse_block_size=16, outputs=3
    )
    starts = ints([0, 1, 3, 5], [0, 1, 2, 4])
    columns = ints([0, 0, 1, 1, 2], [0, 1, 0, 2, -1])
    for batch, past, length, packed in [(2, 0, 35, False), (2, 40, 1, True), (1, 30, 4, False)]:
        inputs = group_query(batch, past, length, packed, spare=48 - past)
        inputs = [*inputs[:5], starts, columns, inputs[6], inputs[5] + 1]
        yield make(*inputs, scale=0.3)
        yield make(*inputs, *TABLES, do_rotary=1, rotary_interleaved=int(packed))


def rotary_embeddings():
    make = partial(case, "RotaryEmbedding")
    narrow = [real(50, 4), real(50, 4, seed=1)]
    partly = {"num_heads": 3, "rotary_embedding_dim": 8}
    every = codes(2, 5, dtype=np.int64, below=50)
    for x, positions in product([real(2, 5, 48), real(2, 3, 5, 16)], [np.array([3]), every]):
        yield make(x, positions, *TABLES)
        yield make(x, positions, *narrow, interleaved=1, **partly)
        yield make(x, positions, *TABLES, **partly)
    yield make(real(2, 5, 48), every, *TABLES, scale=2.0, is_packed_batching=1, num_heads=3)
    yield make(real(2, 5, 48), np.array(3), *TABLES, interleaved=-1)

    make = partial(case, "MRotaryEmbedding", num_heads=3)
    positions = codes(3, 2, 5, dtype=np.int64, below=50)
    for x, layout in product([real(2, 5, 48), real(2, 3, 5, 16)], (0, 1)):
        yield make(x, positions, *TABLES, mrope_section=[4, 3, 1], mrope_layout=layout, scale=0.5)
        yield make(
            x,
            positions,
            *narrow,
            mrope_section=[1, 0, 3],
            mrope_layout=layout,
            interleaved=1,
            is_packed_batching=1,
            rotary_embedding_dim=8,
        )


def cases():
    for table in (
        self_attention,
        multi_head_attention,
        group_query_attention,
        sliding_cache,
        quantized_cache,
        sparse_attention,
        rotary_embeddings,
    ):
        yield from table()
