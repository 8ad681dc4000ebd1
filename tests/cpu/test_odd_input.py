"""Whatever odd node the plain kernels accept, the backend accepts too, with the same result.

Each case is a usual node with a few changes: to the shape or type of an input, to whether it is
constant, or to the opset. It stands alone, or among nodes that invite a fusion.
"""

import ml_dtypes
import numpy as np
import pytest

from backend import Graph
from sessions import SessionError, assert_same, run_ours

F, U8, I8 = None, np.uint8, np.int8
IMAGE, ROWS, HEADS = (F, 2, 4, 5, 5), (F, 2, 3, 16), (F, 2, 2, 3, 8)
WINDOW = {"kernel_shape": [2, 2], "pads": [0, 1, 1, 0]}
MICROSOFT = {"domain": "com.microsoft"}
# An input is a type, where None is float, and its sizes; or an array.
HEADS_OF_ONE = (F, 2, 1, 4, 8)
NODES = {
    "MatMul": ([ROWS, (F, 16, 5)], {}),
    "Gemm": ([(F, 3, 16), (F, 5, 16), (F, 5)], {"transB": 1}),
    "MatMulInteger": ([(U8, 3, 8), (I8, 8, 5), (U8,), (I8, 5)], {}),
    "QLinearMatMul": ([(U8, 3, 8), (F,), (U8,), (I8, 8, 5), (F,), (I8,), (F,), (U8,)], {}),
    "DynamicQuantizeMatMul": ([ROWS, (I8, 16, 5), (F, 5), (I8, 5), (F, 5)], MICROSOFT),
    "MatMulNBits": (
        [(F, 3, 32), (U8, 5, 2, 8), (F, 10), (U8, 5), None, (F, 5)],
        {"K": 32, "N": 5, "block_size": 16, **MICROSOFT},
    ),
    "RotaryEmbedding": ([HEADS, (F, 9, 4), (F, 9, 4), (np.int64, 2, 3)], {}),
    "SkipLayerNormalization": ([ROWS, ROWS, (F, 16), (F, 16), (F, 16)], MICROSOFT),
    "SkipSimplifiedLayerNormalization": ([ROWS, ROWS, (F, 16), (F, 16)], MICROSOFT),
    "Conv": ([IMAGE, (F, 6, 4, 3, 3), (F, 6)], {}),
    "ConvTranspose": ([IMAGE, (F, 4, 3, 2, 2), (F, 6)], {"group": 2}),
    "ConvInteger": ([(U8, 2, 4, 5, 5), (I8, 6, 4, 3, 3), (U8,), (I8, 6)], {}),
    "QLinearConv": (
        [(U8, 2, 4, 5, 5), (F,), (U8,), (I8, 6, 4, 3, 3), (F, 6), (I8, 6), (F,), (U8,)],
        {},
    ),
    "MaxPool": ([IMAGE], WINDOW),
    "AveragePool": ([IMAGE], WINDOW),
    "GlobalMaxPool": ([IMAGE], {}),
    "GlobalAveragePool": ([IMAGE], {}),
    "LSTM": ([(F, 3, 2, 4), (F, 1, 8, 4), (F, 1, 8, 2), (F, 1, 16), None, (F, 1, 2, 2)], {}),
    "GRU": ([(F, 3, 2, 4), (F, 1, 6, 4), (F, 1, 6, 2), (F, 1, 12), None, (F, 1, 2, 2)], {}),
    "Attention": ([HEADS, HEADS, HEADS, (F, 3, 3)], {"is_causal": 1}),
    "GroupQueryAttention": (
        [
            (F, 2, 3, 32),
            None,
            None,
            HEADS_OF_ONE,
            HEADS_OF_ONE,
            np.int32([6, 5]),
            np.array(7, np.int32),
            (F, 9, 4),
            (F, 9, 4),
        ],
        {"num_heads": 2, "kv_num_heads": 1, "do_rotary": 1, **MICROSOFT},
    ),
    "MultiHeadAttention": (
        [
            (F, 2, 3, 8),
            (F, 2, 2, 8),
            (F, 2, 2, 8),
            (F, 24),
            None,
            (F, 1, 1, 3, 6),
            HEADS_OF_ONE,
            HEADS_OF_ONE,
        ],
        {"num_heads": 1, "unidirectional": 1, **MICROSOFT},
    ),
    "Add": ([ROWS, (F, 3, 1)], {}),
    "Div": ([ROWS, (F, 16)], {}),
    "Gelu": ([ROWS], {}),
    "Softmax": ([ROWS], {}),
    "LogSoftmax": ([ROWS], {"axis": 1}),
    "LayerNormalization": ([ROWS, (F, 16), (F, 16)], {}),
    "RMSNormalization": ([ROWS, (F, 3, 16)], {"axis": 1}),
    "InstanceNormalization": ([IMAGE, (F, 4), (F, 4)], {}),
    "GroupNormalization": ([IMAGE, (F, 4), (F, 4)], {"num_groups": 2}),
    "ReduceMean": ([ROWS, np.array([-1])], {}),
    "QuantizeLinear": ([ROWS, (F,), (I8,)], {}),
    "DequantizeLinear": ([(U8, 2, 3), (F,), (U8,)], {}),
    "DynamicQuantizeLinear": ([ROWS], {}),
    "Transpose": ([IMAGE], {"perm": [0, 2, 3, 1]}),
    "Gather": ([(F, 200, 100), np.array([[3, -1]])], {}),
}
REALS = [np.float16, np.float64, ml_dtypes.bfloat16]
TRIES = 60


def make_input(g, form):
    if form is None or isinstance(form, np.ndarray):
        return form
    dtype, *shape = form
    if dtype is not None:
        return np.asarray(g.rng.integers(0, 6, shape), dtype)
    return np.asarray(g.rng.uniform(0.5, 2, shape), g.dtype)


def changed(g, value):
    axis = int(g.rng.integers(max(value.ndim, 1)))
    sized = lambda size: (*value.shape[:axis], size, *value.shape[axis + 1 :])  # noqa: E731
    return g.pick(
        lambda: None,
        lambda: value[None],
        lambda: value[..., None],
        lambda: value.ravel(),
        lambda: np.resize(value, ()),
        lambda: np.resize(value, value.shape[1:]),
        lambda: np.resize(value, sized(1)),
        lambda: np.resize(value, sized(0)),
        lambda: np.resize(value, sized(g.pick(2, 3, 5))),
        lambda: value.astype(g.pick(*REALS, np.float32, np.int32, U8, I8, bool)),
    )()


def odd_graph(op, seed):
    g = Graph([seed, *op.encode()])
    g.opset, g.dtype = g.pick(7, 11, 13, 18, 23, 23, 23), g.pick(*[np.float32] * 6, *REALS)
    forms, attrs = NODES[op]
    values = [make_input(g, form) for form in forms]
    for index in g.rng.integers(len(values), size=g.pick(0, 1, 1, 1, 2)):
        if values[index] is not None:
            values[index] = changed(g, values[index])
    is_fed = [index == 0 and op != "Gather" or g.rng.random() < 0.2 for index in range(len(values))]
    names = [
        g.input(x) if fed and x is not None else x for x, fed in zip(values, is_fed, strict=True)
    ]
    y = getattr(g, op)(*names, **attrs)
    term = np.ones(g.pick((), (1,), (1, 1, 1, 1, 1)), g.dtype)
    return g, g.pick(lambda: y, lambda: y, lambda: g.Relu(g.Add(y, term)))()


@pytest.mark.parametrize("op", NODES)
def test_the_backend_accepts_what_the_plain_kernels_do(op):
    accepted = 0
    for seed in range(TRIES):
        g, y = odd_graph(op, seed)
        model = g.model(y)
        try:
            (plain,) = run_ours(model, g.feeds)
        except SessionError:
            continue
        accepted += 1
        try:
            (got,) = run_ours(model, g.feeds, "cpu")
            if op.startswith("QLinear"):  # A last bit can flip a rounding.
                assert (got.shape, got.dtype) == (plain.shape, plain.dtype)
                assert np.abs(got.astype(int) - plain).max(initial=0) <= 1
            else:
                error = {"float16": 4e-3, "bfloat16": 2e-2}.get(plain.dtype.name, 1e-5)
                peak = np.abs(plain[np.isfinite(plain)].astype(np.float64)).max(initial=0)
                assert_same(got, plain, rtol=0, atol=error * peak)
        except (SessionError, AssertionError) as failure:
            failure.add_note(f"seed {seed}: {model.graph.node}")
            raise
    assert accepted >= TRIES // 12
