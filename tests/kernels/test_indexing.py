"""The indexing family against onnxruntime, and against numpy for the types that it lacks."""

import numpy as np
import pytest
from onnx import helper

from samples import (
    INT64_MAX,
    INT64_MIN,
    MOVED_TYPES,
    NARROW_TYPES,
    assert_rejected,
    expect,
    floats,
    ints,
    sample,
)
from sessions import assert_same, check_node, node_model, run_ort, run_ours

X = sample((3, 4, 5))
EMPTY = sample((3, 0, 5))
VAST = np.empty((2**40, 0), np.float32)
REPEATS = sample((5, 2, 2), np.int64) % 2


def indices(length, *shape, dtype=np.int64):
    return np.asarray(np.random.default_rng(length).integers(-length, length, shape), dtype)


AGREED = [
    *[
        ("Gather", 13, [X, indices(3, *shape, dtype=np.int32)], {"axis": axis})
        for axis in (0, 1, -1)
        for shape in ((), (0,), (2, 3))
    ],
    ("Gather", 7, [EMPTY, ints(2, 0)], {}),
    *[("GatherElements", 11, [X, indices(3, 2, 3, 4)], {"axis": axis}) for axis in (0, 1, -1)],
    ("GatherElements", 13, [X, indices(4, 3, 9, 1)], {"axis": 1}),
    ("GatherElements", 13, [X, indices(4, 3, 0, 1)], {"axis": 1}),
    *[("GatherND", 11, [X, indices(3, 2, 2, depth)], {}) for depth in (1, 2, 3)],
    ("GatherND", 12, [X, indices(4, 3, 2, 1)], {"batch_dims": 1}),
    ("GatherND", 13, [X, indices(5, 3, 4, 1)], {"batch_dims": 2}),
    ("GatherND", 13, [X, indices(3, 0, 2)], {}),
    ("Scatter", 9, [X, indices(4, 2, 1, 3), sample((2, 1, 3))], {"axis": 1}),
    ("ScatterElements", 11, [X, indices(5, 2, 3, 7), sample((2, 3, 7))], {"axis": -1}),
    ("ScatterND", 11, [X, ints([0, -1], [2, 1]), sample((2, 5))], {}),
    ("ScatterND", 13, [X, indices(3, 0, 1), sample((0, 4, 5))], {}),
    *[
        (op, 18, [sample((3, 4), dtype), places, sample((9, 4), dtype)], {"reduction": reduction})
        for op, places in (("ScatterElements", indices(3, 9, 4)), ("ScatterND", indices(3, 9, 1)))
        for reduction in ("add", "mul", "max", "min")
        for dtype in (np.float32, np.int8, np.uint64)
    ],
    ("TensorScatter", 24, [X, sample((3, 2, 5))], {}),
    ("TensorScatter", 24, [X, sample((3, 4, 2)), ints(0, 3, 1)], {"axis": 2}),
    ("TensorScatter", 24, [X, sample((3, 3, 5)), ints(3, 9, 0)], {"mode": "circular"}),
    ("Compress", 9, [X, sample((7,), np.bool_)], {}),
    ("Compress", 11, [X, np.array([True, False] * 4)], {"axis": -1}),
    ("Compress", 11, [X, np.zeros(2, bool)], {"axis": 1}),
    ("NonZero", 9, [REPEATS], {}),
    ("NonZero", 13, [floats(0, -0.0, np.nan, 1e-40, np.inf)], {}),
    ("NonZero", 13, [EMPTY], {}),
    *[("OneHot", 11, [indices(6, 2, 3), ints(4), floats(2, 5)], {"axis": a}) for a in (0, 1, -1)],
    ("OneHot", 11, [floats(1, -1), np.float32(3), floats(0, 1)], {}),
    *[
        ("Unique", 11, [REPEATS], {"outputs": 4, "sorted": is_sorted, **axis})
        for is_sorted in (0, 1)
        for axis in ({}, {"axis": 0}, {"axis": -2})
    ],
    ("Unique", 11, [np.array(["b", "", "ab", "b"], object)], {"outputs": 4}),
    ("Unique", 11, [floats()], {"outputs": 4}),
]


@pytest.mark.parametrize(("op", "opset", "inputs", "attrs"), AGREED)
def test_agrees_with_onnxruntime(op, opset, inputs, attrs):
    check_node(op, inputs, opset=opset, **attrs)


@pytest.mark.parametrize("dtype", MOVED_TYPES + NARROW_TYPES)
def test_every_type_moves(dtype):
    x, row = sample((3, 5), dtype), sample((1, 5), dtype)
    places = indices(3, 1, 5)
    expect("Gather", [x, ints(2, -3)], x[[2, 0]])
    expect("GatherElements", [x, places], np.take_along_axis(x, places, 0))
    expect("GatherND", [x, ints([1, 4])], x[1, 4:])
    expect("Compress", [x, np.array([False, True, True])], x[:, 1:3], axis=1)
    changed = x.copy()
    changed[1] = row
    expect("ScatterND", [x, ints([1]), row], changed)
    expect("ScatterElements", [x, np.ones_like(places), row], changed)
    expect("TensorScatter", [x[None], row[None], ints(1)], changed[None])
    expect("OneHot", [ints(1), ints(3), x[0, :2]], x[:1, [0, 1, 0]])
    expect("NonZero", [x], np.array(np.nonzero(x)))


@pytest.mark.parametrize("dtype", MOVED_TYPES)
def test_unique_takes_every_type(dtype):
    x = sample((4,), dtype)[[3, 1, 3, 0, 1, 3]]
    expect("Unique", [x], *np.unique(x, True, True, True))


@pytest.mark.parametrize("dtype", [np.bool_, np.uint16, np.int64, np.float16, np.complex64])
@pytest.mark.parametrize(("reduction", "ufunc"), [("add", np.add), ("mul", np.multiply)])
def test_reductions_match_numpy(dtype, reduction, ufunc):
    x, updates = np.array([0, 1, 2], dtype), np.array([3, 0, 5, 4], dtype)
    if np.issubdtype(dtype, np.integer):
        updates[2:] = np.iinfo(dtype).max
    wanted = x.copy()
    ufunc.at(wanted, [0, 1, 2, 2], updates)
    expect("ScatterElements", [x, ints(0, 1, 2, 2), updates], wanted, reduction=reduction)


def test_nan():
    for reduction in ("max", "min"):
        inputs = [floats(np.nan, 1), ints(0, 1), floats(1, np.nan)]
        expect("ScatterElements", inputs, floats(np.nan, np.nan), reduction=reduction)
    x = floats(np.nan, 1, -np.inf, np.nan, 1)
    expect("Unique", [x], *np.unique(x, True, True, True))


def test_where_the_specification_overrules_onnxruntime():
    expect("NonZero", [np.float32(3)], np.empty((0, 1), np.int64))
    expect("OneHot", [ints(-1), ints(2), floats(0, 1)], floats([0, 0]), opset=9)


def test_extremes():
    expect("OneHot", [ints(INT64_MIN, INT64_MAX), ints(1), floats(0, 1)], floats([0], [0]))
    expect("OneHot", [floats(1e30, -np.inf), ints(1), floats(0, 1)], floats([0], [0]))
    expect("Gather", [VAST, ints()], VAST, axis=1)
    expect("GatherND", [floats(), VAST.astype(np.int64)], VAST)
    expect("Compress", [VAST, np.ones(1, bool)], VAST, axis=1)
    expect("TensorScatter", [VAST, VAST], VAST, axis=1)
    expect("NonZero", [VAST], np.empty((2, 0), np.int64))


@pytest.mark.parametrize("kept", [[], ["copy"], ["view"]])
def test_scatter_in_place_spares_other_readers(kept):
    model, feeds = node_model("ScatterElements", [floats(1, 2, 3), ints(2, 0, 1)], opset=18)
    scatter = helper.make_node(
        "ScatterElements",
        ["copy", model.graph.input[1].name, "copy" if not kept else model.graph.input[0].name],
        [model.graph.output[0].name],
    )
    del model.graph.node[:]
    model.graph.node.extend(
        [
            helper.make_node("Gather", list(feeds), ["copy"]),
            helper.make_node("Flatten", ["copy"], ["view"]),
            scatter,
        ]
    )
    model.graph.output.extend(helper.make_empty_tensor_value_info(name) for name in kept)
    assert_same(run_ours(model, feeds), run_ort(model, feeds))


REJECTED = [
    ("index 3 is outside", "Gather", [X, ints(0, 3)], {}),
    ("is outside", "Gather", [X, ints(INT64_MIN)], {}),
    ("index 0 is outside", "Gather", [EMPTY, ints(0)], {"axis": 1}),
    ("indices", "Gather", [X, floats(0)], {}),
    ("longer than data", "GatherElements", [X, indices(3, 1, 5, 1)], {}),
    ("too long", "GatherND", [X, ints(0, 0, 0, 0)], {}),
    ("index -5 is outside", "GatherND", [X, ints(0, -5)], {}),
    ("batch dimensions", "GatherND", [X, indices(3, 2, 1)], {"batch_dims": 1}),
    ("batch_dims is -1", "GatherND", [X, ints(0)], {"batch_dims": -1}),
    ("updates", "ScatterElements", [floats(1), ints(0), floats(1, 2)], {}),
    ("updates", "ScatterElements", [floats(1), ints(0), ints(1)], {}),
    ("updates", "ScatterND", [X, ints([0]), sample((1, 5, 4))], {}),
    ("index 1 is outside", "ScatterND", [floats(1), ints([1]), floats(2)], {}),
    ("write index 3", "TensorScatter", [X, X[:, :2], ints(0, 3, 0)], {}),
    ("the cache only 2", "TensorScatter", [X[:, :2], X], {}),
    ("batch", "TensorScatter", [X, X], {"axis": 0}),
    ("depth is 0", "OneHot", [ints(0), ints(0), floats(0, 1)], {}),
    ("values", "OneHot", [ints(0), ints(2), floats(1)], {}),
    ("condition", "Compress", [X, ints(1)], {}),
]


@pytest.mark.parametrize(("message", "op", "inputs", "attrs"), REJECTED)
def test_rejects(message, op, inputs, attrs):
    assert_rejected(message, op, inputs, **attrs)
