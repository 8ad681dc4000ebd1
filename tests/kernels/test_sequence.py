"""The sequence family against onnxruntime."""

import time

import numpy as np
import onnx
import pytest

from samples import MOVED_TYPES, ints, sample
from sessions import SessionError, assert_same, run_ort, run_ours

X = sample((3, 5))


def model_of(nodes, outputs="seq(float[]) y", opset=18, **feeds):
    model = onnx.parser.parse_model(
        f'<ir_version: 10, opset_import: ["": {opset}]> g () => ({outputs}) {{ {nodes} }}'
    )
    for name, value in feeds.items():
        element = onnx.helper.np_dtype_to_tensor_dtype(value.dtype)
        model.graph.input.append(onnx.helper.make_tensor_value_info(name, element, value.shape))
    return model, feeds


def agree(*arguments, **feeds):
    case = model_of(*arguments, **feeds)
    assert_same(run_ours(*case), run_ort(*case))


@pytest.mark.parametrize("split", [np.array(2), np.array(9, np.int32), ints(1, 0, 4), ints(5)])
def test_split(split):
    agree("y = SplitToSequence<axis = -1>(x, split)", x=X, split=split)


@pytest.mark.parametrize("keep", [0, 1])
@pytest.mark.parametrize("x", [X, X[:0], X[:, :0]])
def test_split_into_slices(keep, x):
    agree(f"y = SplitToSequence<axis = 1, keepdims = {keep}>(x)", x=x)


@pytest.mark.parametrize(("axis", "new"), [(0, 0), (-1, 0), (0, 1), (1, 1), (2, 1), (-1, 1)])
def test_concat(axis, new):
    nodes = (
        f"s = SequenceConstruct(a, b, a) y = ConcatFromSequence<axis = {axis}, new_axis = {new}>(s)"
    )
    agree(nodes, "float[] y", a=X, b=-X)


@pytest.mark.parametrize("dtype", MOVED_TYPES)
def test_every_type_survives_a_round_trip(dtype):
    x = sample((2, 3), dtype)
    nodes = """s = SplitToSequence<axis = 1, keepdims = 0>(x)
               y = ConcatFromSequence<axis = 0, new_axis = 1>(s)"""
    model, feeds = model_of(nodes, "", x=x)
    model.graph.output.add(name="y")
    assert_same(run_ours(model, feeds), [x.T])


@pytest.mark.parametrize("position", range(-3, 3))
def test_edits_leave_their_input_as_it_was(position):
    nodes = """s = SplitToSequence(x)
               longer = SequenceInsert(s, x, p)
               shorter = SequenceErase(s, p)
               pushed = SequenceInsert(shorter, x)
               popped = SequenceErase(longer)
               item = SequenceAt(s, p)
               count = SequenceLength(longer)"""
    lists = ", ".join(f"seq(float[]) {name}" for name in ("s", "pushed", "popped"))
    agree(nodes, f"{lists}, float[] item, int64 count", x=X, p=np.array(position))


def test_optionals():
    nodes = """s = SplitToSequence(x)
               o = Optional(s)
               y = OptionalGetElement(o)
               none = Optional<type: type_proto = float[2]>()
               a = OptionalHasElement(o)
               b = OptionalHasElement(none)"""
    agree(nodes, "seq(float[]) y, bool a, bool b", 15, x=X)


def test_appending_in_a_loop_is_linear():
    nodes = """empty = SequenceEmpty<dtype = 7>()
               all = Loop(n, "", empty) <
                 body = b (int64 i, bool c, seq(int64[]) s) => (bool c, seq(int64[]) t) {
                   t = SequenceInsert(s, i)
                 }>
               y = ConcatFromSequence<axis = 0, new_axis = 1>(all)"""
    started = time.monotonic()
    assert_same(run_ours(*model_of(nodes, "int64[] y", n=np.array(100_000))), [np.arange(100_000)])
    # Copying the list each time would take over a minute.
    assert time.monotonic() - started < 10


@pytest.mark.parametrize(
    ("message", "nodes", "p"),
    [
        ("position 3 is outside", "y = SequenceErase(s, p)", np.array(3)),
        ("position -4 is outside", "t = SequenceAt(s, p) y = SequenceConstruct(t)", np.array(-4)),
        ("position 4 is outside", "y = SequenceInsert(s, x, p)", np.array(4)),
        ("each tensor", "y = SequenceInsert(s, p)", np.array(0)),
        ("each tensor", "y = SequenceConstruct(x, p)", np.array(0)),
        ("each tensor", "e = SequenceEmpty() y = SequenceInsert(e, p)", np.array(0)),
        ("is empty", "e = SequenceEmpty() y = SequenceErase(e)", X),
        ("no tensor", "e = SequenceEmpty() y = ConcatFromSequence<axis = 0>(e)", X),
        ("cannot join", "t = SequenceInsert(s, x) y = ConcatFromSequence<axis = 1>(t)", X),
        ("positive", "y = SplitToSequence(x, p)", np.array(0)),
        ("adds up to 2", "y = SplitToSequence(x, p)", ints(1, 1)),
        ("memory", "y = SplitToSequence(p)", np.empty((2**40, 0), np.float32)),
        ("no element", "o = Optional<type: type_proto = float[2]>() y = OptionalGetElement(o)", X),
    ],
)
def test_rejects(message, nodes, p):
    with pytest.raises(SessionError, match=message):
        run_ours(*model_of(f"s = SplitToSequence(x) {nodes}", x=X, p=p))
