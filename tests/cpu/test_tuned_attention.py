"""The attention operators, and the forms in which exporters spell attention out."""

import numpy as np
import pytest
from onnx import helper

from backend import Graph, seeds
from samples import ints
from sessions import assert_same, run_ours, run_reported

MICROSOFT = "com.microsoft"


def graph_for(seed, **options):
    return Graph(seed, dtype=np.float16 if seed % 5 == 0 else np.float32, **options)


def inputs_of(g, values):
    return [None if value is None else g.input(value) for value in values]


def maybe(g, make):
    return make() if g.pick(True, False) else None


@seeds(60)
def test_group_query_attention(seed):
    g = graph_for(seed)
    items, groups, size = g.pick(1, 2), g.size(3), 2 * g.size(64)
    heads, tokens, past = groups * g.size(9), g.pick(1, 1, 2, g.size()), g.pick(0, g.size(), 300)
    total = past + tokens
    ends = np.full(items, total)
    if g.pick(True, False):
        ends[0] = g.rng.integers(tokens if past else 1, total + 1)
    capacity = g.pick(past, past, total + 5)
    widths = (heads * size, groups * size, groups * size)
    values = g.pick(
        [g.random(items, tokens, width) for width in widths],
        [g.random(items, tokens, sum(widths)), None, None],
    )
    values += [g.random(items, groups, capacity, size) for _ in range(2)]
    values += [(ends - 1).astype(np.int32), np.int32(total)]
    angles = g.random(total + 9, g.pick(size // 2, (size + 3) // 4))
    rotates = g.pick(0, 1)
    values += [np.cos(angles), np.sin(angles)] if rotates else [None, None]
    values += [maybe(g, lambda: g.rng.integers(0, 9, (items, tokens))) if rotates else None]
    values += [maybe(g, lambda: g.random(g.pick(1, items), g.pick(1, heads), tokens, total))]
    values += [maybe(g, lambda: g.random(heads)), None, None]
    values += [maybe(g, lambda: 1 + g.random(size) / 8) for _ in range(2)]
    results = g.GroupQueryAttention(
        *inputs_of(g, values),
        outputs=3,
        domain=MICROSOFT,
        num_heads=heads,
        kv_num_heads=groups,
        do_rotary=rotates,
        rotary_interleaved=g.pick(0, 1),
        local_window_size=g.pick(-1, -1, g.size()),
        softcap=g.pick(0.0, 3.0),
        smooth_softmax=g.pick(0, 1),
        scale=g.pick(0.0, 0.1),
    )
    g.check(*results, tuned="GroupQueryAttention")


def padding_mask(g, items, queries, keys):
    """It leaves each query the first key."""
    kept = g.rng.random(g.pick((items, keys), (items, queries, keys))) < 0.8
    kept[..., 0] = True
    return g.pick(kept, g.rng.integers(1, keys + 1, items)).astype(np.int32)


@seeds(40)
def test_multi_head_attention(seed):
    g = graph_for(seed)
    items, heads, size, queries = g.pick(1, 2), g.size(5), g.size(65), g.pick(1, g.size())
    form = g.pick("apart", "apart", "with heads", "packed", "packed keys")
    keys = queries if form == "packed" else g.pick(queries, g.size())
    past = g.pick(0, g.size(), 200) if form == "apart" else 0
    query = g.random(items, queries, heads * size)
    values = {
        "apart": [query, *g.random(2, items, keys, heads * size)],
        "with heads": [query, *g.random(2, items, heads, keys, size)],
        "packed": [g.random(items, queries, heads, 3, size), None, None],
        "packed keys": [query, g.random(items, keys, heads, 2, size), None],
    }[form]
    values += [
        maybe(g, lambda: g.random(3 * heads * size)),
        maybe(g, lambda: padding_mask(g, items, queries, past + keys)),
        maybe(g, lambda: g.random(1, g.pick(1, heads), queries, past + keys)),
    ]
    values += [g.random(items, heads, past, size) for _ in range(2 if past else 0)]
    results = g.MultiHeadAttention(
        *inputs_of(g, values),
        outputs=3,
        domain=MICROSOFT,
        num_heads=heads,
        unidirectional=g.pick(0, 1),
    )
    g.check(*results, tuned="MultiHeadAttention")


@seeds(20)
def test_attention_that_projects_its_input(seed):
    g = graph_for(seed)
    items, heads, size, tokens = g.pick(1, 2), g.size(5), g.size(33), g.pick(1, g.size())
    past, features = g.pick(0, g.size()), g.size()
    weights = g.random(features, 3 * heads * size) / g.dtype(features**0.5)
    rest = [
        maybe(g, lambda: padding_mask(g, items, tokens, past + tokens)),
        g.random(2, items, heads, past, size) if past else None,
        maybe(g, lambda: g.random(items, 1, tokens, past + tokens)),
    ]
    results = g.Attention(
        g.input(g.random(items, tokens, features)),
        g.either(weights),
        g.random(3 * heads * size),
        *inputs_of(g, rest),
        outputs=2,
        domain=MICROSOFT,
        num_heads=heads,
        unidirectional=g.pick(0, 1),
    )
    g.check(*results, tuned="Attention")


@seeds(20)
def test_windows_lengths_and_caps_of_the_standard_operator(seed):
    g = graph_for(seed, opset=25)
    items, groups, size, queries, keys = 2, g.size(3), g.size(65), g.pick(1, g.size()), g.size()
    values = [g.random(items, groups * g.size(3), queries, size)]
    values += [*g.random(2, items, groups, keys, size), None, None, None]
    values += [maybe(g, lambda: g.rng.integers(0, keys + 1, items))]
    y = g.Attention(
        *inputs_of(g, values),
        is_causal=g.pick(0, 1),
        softcap=g.pick(0.0, 2.0),
        left_window_size=g.pick(-1, g.size()),
        right_window_size=g.pick(-1, g.size()),
    )
    g.check(y, tuned="Attention")


@seeds(12)
def test_products_of_bfloat16(seed):
    g = Graph(seed, opset=25)
    queries, keys = 65 + g.size(), 65 + g.size()
    shapes = [(1, 2, queries, size := g.size()), (1, 1, keys, size), (1, 1, keys, g.size())]
    y = g.Attention(
        *(g.input(g.random(*shape)) for shape in shapes),
        is_causal=g.pick(0, 1),
        left_window_size=g.pick(-1, 7, 30),
    )
    (plain,) = run_ours(g.model(y), g.feeds)
    (got,), report = run_reported(g.model(y), g.feeds, "cpu-bf16", 2)
    if report.warnings:
        pytest.skip("the processor has no products of bfloat16")
    peak = np.abs(plain).max()
    assert_same(got, plain, rtol=0, atol=2e-2 * peak)
    assert np.abs(got - plain).max() > 1e-4 * peak
    assert report.only("Attention").fallbacks == 0


def attend(g, query, key, value, adjust=lambda scores: scores):
    scores = g.MatMul(g.Mul(query, 0.25), g.Transpose(key, perm=[0, 1, 3, 2]))
    return g.MatMul(g.Softmax(adjust(scores), axis=-1), value)


def unpacked(g, items, tokens, heads, size):
    """The query, the key and the value from one projection, as vision transformers take them."""
    x = g.input(g.random(items, tokens, 3 * heads * size))
    way = g.pick("gather", "slice", "split", "features")
    if way == "features":
        parts = (g.Reshape(p, ints(0, -1, heads, size)) for p in g.Split(x, axis=2, outputs=3))
        return [g.Transpose(part, perm=[0, 2, 1, 3]) for part in parts]
    x = g.Transpose(g.Reshape(x, ints(items, tokens, 3, heads, size)), perm=[2, 0, 3, 1, 4])
    if way == "gather":
        return [g.Gather(x, np.int64(index)) for index in (0, 1, -1)]
    if way == "slice":
        parts = [g.Slice(x, ints(index), ints(index + 1), ints(0)) for index in range(3)]
    else:
        parts = g.Split(x, ints(1, 1, 1), outputs=3)
    return [g.Squeeze(part, ints(0)) for part in parts]


@seeds(24)
def test_windowed_attention(seed):
    g = Graph(seed, opset=17)
    items, windows, heads = g.pick(1, 2), g.size(5), g.size(3)
    tokens, size = g.pick(4, 49, 64, 81), g.pick(8, 24, 32)

    def adjust(scores):
        if g.pick(True, False):
            scores = g.Mul(scores, g.random(heads, 1, 1))
        scores = g.Add(scores, g.random(1, heads, tokens, tokens))
        mask = np.where(g.random(1, windows, 1, tokens, tokens) > 1, -100, 0).astype(np.float32)
        scores = g.Reshape(scores, g.either(ints(-1, windows, heads, tokens, tokens)))
        return g.Reshape(g.Add(scores, g.either(mask)), ints(-1, heads, tokens, tokens))

    y = attend(g, *unpacked(g, items * windows, tokens, heads, size), adjust)
    g.check(y, runs="Attention View Reshape")


@pytest.mark.parametrize("tokens", [6, "tokens"])
def test_a_mask_that_is_made_from_fixed_sizes_is_a_constant(tokens):
    g = Graph()
    x = g.Relu(g.input(g.random(1, 2, 6, 4)))
    steps = g.Cast(g.Range(np.int64(0), g.Gather(g.Shape(x), np.int64(2)), np.int64(1)), to=1)
    model = g.model(attend(g, x, x, x, lambda scores: g.Sub(scores, steps)))
    model.graph.input[0].CopyFrom(helper.make_tensor_value_info("x0", 1, [1, 2, tokens, 4]))
    (got,), report = run_reported(model, g.feeds, "cpu")
    assert_same(got, run_ours(model, g.feeds)[0])
    assert ("Range" in {node.op_type for node in report.nodes}) == (tokens == "tokens")


@pytest.mark.parametrize(
    ("for_bias", "for_softmax", "bias"),
    [((2, 2, 8, 2), (2, 2, 4, 4), (8, 2)), ((4, 4, 4), (1, 4, 4, 4), (4, 1, 4))],
)
def test_reshapes_that_do_more_than_regroup_the_scores(for_bias, for_softmax, bias):
    g = Graph()

    def adjust(scores):
        scores = g.Add(g.Reshape(scores, ints(*for_bias)), g.random(*bias))
        return g.Reshape(scores, ints(*for_softmax))

    query, key = (g.input(g.random(2, 2, 4, 3)) for _ in range(2))
    g.check(attend(g, query, key, g.input(g.random(4, 3)), adjust))


@seeds(30)
def test_a_cache_that_is_joined_and_repeated_is_not_copied_again(seed):
    g = Graph(seed)
    items, groups, repeats, size = g.pick(1, 2), g.size(3), g.size(7), g.size(65)
    tokens, past = g.pick(1, 1, g.size()), g.pick(0, g.size(), 300)
    total = past + tokens
    presents, repeated = [], []
    for _ in range(2):
        recent = g.Transpose(g.input(g.random(items, tokens, groups, size)), perm=[0, 2, 1, 3])
        presents.append(g.Concat(g.input(g.random(items, groups, past, size)), recent, axis=-2))
        x = g.Expand(g.Unsqueeze(presents[-1], ints(2)), ints(1, 1, repeats, 1, 1))
        repeated.append(g.Reshape(x, ints(items, -1, total, size)))
    query = g.input(g.random(items, groups * repeats, tokens, size))
    bias = g.input(g.random(items, 1, tokens, total))
    y = attend(g, query, *repeated, lambda scores: g.Add(scores, bias))
    g.check(y, *presents, g.Shape(repeated[0]), runs="Attention View Append Shape")


@seeds(10)
def test_heads_that_are_merged_with_the_batch(seed):
    g = Graph(seed, opset=11)
    items, heads, size, tokens, past = g.pick(1, 2), g.size(6), g.size(65), g.size(9), g.size()
    apart, merged = ints(items, heads, tokens, -1), ints(items * heads, tokens, -1)
    presents = [
        g.Concat(*(g.input(g.random(items, heads, n, size)) for n in (past, tokens)), axis=2)
        for _ in range(2)
    ]
    key, value = (g.Reshape(x, ints(items * heads, -1, size)) for x in presents)
    query = g.input(g.random(items * heads, tokens, size) / 4)
    scores = g.MatMul(query, g.Transpose(key, perm=[0, 2, 1]))
    mask = g.input(g.random(items, 1, tokens, past + tokens))
    weights = g.Softmax(g.Reshape(g.Add(g.Reshape(scores, apart), mask), merged), axis=2)
    shown = g.Reshape(weights, apart)
    y = g.MatMul(g.Reshape(shown, merged), value)
    g.check(y, *presents, *[shown][: seed % 2], runs="Attention View Append")


@pytest.mark.parametrize("shown", ["weights", "scores", "both"])
@pytest.mark.parametrize("keys", [(2, 1, 70, 8), (3, 2, 1, 70, 8)])
def test_attention_whose_inner_values_are_outputs(shown, keys):
    g = Graph()
    key = g.Transpose(
        g.input(g.random(*keys)), perm=[*range(len(keys) - 2), len(keys) - 1, len(keys) - 2]
    )
    scores = g.MatMul(g.input(g.random(2, 3, 40, 8)), key)
    weights = g.Softmax(scores)
    y = g.MatMul(weights, g.input(g.random(2, 1, 70, 5)))
    outputs = {"weights": [weights], "scores": [scores], "both": [weights, scores]}[shown]
    g.check(y, *outputs, runs="Attention" if shown == "weights" and len(keys) == 4 else None)


@seeds(40)
def test_any_chain_of_views(seed):
    g = graph_for(seed)

    def rearranged():
        x = g.input(g.random(2, 6, 4, 8))
        steps = (
            lambda: g.Transpose(x, perm=[*g.rng.permutation(3).tolist(), 3]),
            lambda: g.Transpose(x, perm=[0, 1, 3, 2]),
            lambda: g.Reshape(x, ints(*g.rng.permutation([2, 3, 8, 8]))),
            lambda: g.Gather(g.Expand(x, ints(3, 1, 1, 1, 1)), np.int64(1)),
        )
        for _ in range(3):
            x = g.pick(*steps)()
        x = g.Slice(g.Reshape(x, ints(2, 2, 12, 8)), ints(-9), ints(99), ints(-2))
        return g.Split(x, axis=2, num_outputs=2, outputs=2)[1]

    g.check(attend(g, rearranged(), rearranged(), rearranged()))


@pytest.mark.parametrize("queries", [1, 20])
def test_values_whose_plain_sum_would_overflow(queries):
    g = Graph()
    query, key = g.input(g.random(1, 1, queries, 8) / 100), g.input(g.random(1, 1, 300, 8))
    g.check(attend(g, query, key, g.input(np.full((1, 1, 300, 8), 1e38, np.float32))))
