"""The shape family against onnxruntime, and against numpy for the types that it lacks."""

import ml_dtypes
import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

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
from sessions import check_node

X = sample((2, 3, 4))
EMPTY = sample((2, 0, 4))
SCALAR = sample(())
DEEP = sample((2, 1, 2, 3, 1, 2, 2, 2))
IMAGE = sample((2, 8, 4, 6))
VAST = np.empty((2**40, 0), np.float32)


def scalars(dtype, *values):
    return [np.array(value, dtype) for value in values]


AGREED = [
    ("Reshape", 5, [X, ints(0, -1)], {}),
    ("Reshape", 14, [EMPTY, ints(0, 7)], {"allowzero": 1}),
    ("Reshape", 14, [EMPTY, ints(-1, 8)], {}),
    ("Reshape", 21, [sample((1, 1)), ints()], {}),
    *[("Flatten", 13, [X], {"axis": axis}) for axis in range(-3, 4)],
    ("Flatten", 9, [SCALAR], {"axis": 0}),
    ("Squeeze", 7, [DEEP], {}),
    ("Squeeze", 11, [DEEP], {"axes": [-4]}),
    ("Squeeze", 13, [DEEP, ints(4, 1)], {}),
    ("Squeeze", 13, [DEEP, ints()], {}),
    ("Unsqueeze", 7, [EMPTY], {"axes": [4, 0]}),
    ("Unsqueeze", 13, [SCALAR, np.array(-1)], {}),
    ("Shape", 7, [SCALAR], {}),
    ("Shape", 15, [X], {"start": -9, "end": -1}),
    ("Shape", 15, [X], {"start": 2, "end": 1}),
    ("Size", 7, [EMPTY], {}),
    *[("Transpose", 13, [x], {}) for x in (SCALAR, EMPTY, DEEP, sample((70, 45)))],
    ("Transpose", 7, [DEEP], {"perm": [3, 0, 1, 7, 2, 5, 6, 4]}),
    ("Expand", 8, [sample((3, 1)), ints(2, 1, 5)], {}),
    ("Expand", 13, [X, ints()], {}),
    ("Expand", 13, [sample((3, 1)), ints(0)], {}),
    ("Tile", 7, [DEEP, ints(1, 2, 1, 2, 3, 1, 1, 2)], {}),
    ("Tile", 13, [X, ints(2, 0, 1)], {}),
    ("Tile", 13, [SCALAR, ints()], {}),
    ("Concat", 7, [X, EMPTY, X], {"axis": 1}),
    ("Concat", 13, [EMPTY, X], {"axis": -2}),
    ("Concat", 13, [EMPTY, EMPTY], {"axis": 2}),
    ("Split", 7, [X], {"axis": 2, "outputs": 2}),
    ("Split", 11, [X], {"axis": -1, "split": [1, 0, 3], "outputs": 3}),
    ("Split", 13, [EMPTY, ints(3, 1)], {"axis": 2, "outputs": 2}),
    ("Split", 18, [sample((7, 2))], {"num_outputs": 3, "outputs": 3}),
    ("Slice", 9, [X], {"starts": [1, -2], "ends": [9, INT64_MAX]}),
    ("Slice", 9, [X], {"starts": [1], "ends": [-1], "axes": [2]}),
    ("Slice", 10, [X, *[np.array([v], np.int32) for v in (3, 0, 2, -2)]], {}),
    ("Slice", 13, [EMPTY, ints(-1), ints(INT64_MIN), ints(1), ints(-1)], {}),
    ("Pad", 7, [X], {"pads": [0, 1, -1, 1, 0, 2], "value": 1.5}),
    ("Pad", 11, [EMPTY, ints(0, 1, 0, 0, 1, 1), SCALAR], {}),
    ("Pad", 18, [X, ints(1, 2), None, ints(-1)], {}),
    *[
        ("Pad", 19, [IMAGE, ints(0, -1, 1, -2, 0, 2, -1, 3)], {"mode": mode})
        for mode in ("constant", "edge", "reflect", "wrap")
    ],
    ("CenterCropPad", 18, [IMAGE, ints(3, 7)], {"axes": [1, -2]}),
    ("DepthToSpace", 7, [IMAGE], {"blocksize": 2}),
    ("DepthToSpace", 13, [IMAGE], {"blocksize": 2, "mode": "CRD"}),
    ("SpaceToDepth", 7, [IMAGE], {"blocksize": 2}),
    *[("Trilu", 14, [X, np.array(k)], {"upper": u}) for k in (-5, -1, 0, 2, 9) for u in (0, 1)],
    ("ReverseSequence", 10, [X, ints(2, 1, 2)], {}),
    ("ReverseSequence", 10, [X, ints(3, 2)], {"batch_axis": 0, "time_axis": 1}),
    *[("EyeLike", 9, [sample((3, 4))], {"k": k, "dtype": TensorProto.INT32}) for k in (-3, -1, 3)],
    ("ConstantOfShape", 9, [ints()], {}),
    ("ConstantOfShape", 9, [ints(2, 0)], {"value": numpy_helper.from_array(ints(7))}),
    ("Range", 11, scalars(np.float32, 0, 0.3, 0.1), {}),
    ("Range", 11, scalars(np.float64, 5, 1, 1), {}),
    ("Range", 11, scalars(np.int16, 30000, -30000, -7001), {}),
]


@pytest.mark.parametrize(("op", "opset", "inputs", "attrs"), AGREED)
def test_agrees_with_onnxruntime(op, opset, inputs, attrs):
    check_node(op, inputs, opset=opset, **attrs)


@pytest.mark.parametrize("dtype", MOVED_TYPES + NARROW_TYPES)
def test_every_type_moves(dtype):
    x = sample((3, 5, 3), dtype)
    fill = sample((), dtype)
    expect("Identity", [x], x)
    expect("Reshape", [x, ints(-1)], x.ravel())
    expect("Transpose", [x], x.T)
    expect("Expand", [x, ints(2, 1, 1, 1)], np.stack([x, x]))
    expect("Tile", [x, ints(1, 2, 3)], np.tile(x, (1, 2, 3)))
    for axis in (0, 2):
        expect("Concat", [x, x], np.concatenate([x, x], axis), axis=axis)
        expect("Split", [x, ints(1, 2)], *np.split(x, [1], axis), axis=axis)
    expect("Slice", [x, ints(1, 4), ints(3, 0), None, ints(1, -2)], x[1:3, 4:0:-2])
    expect(
        "Pad", [x, ints(0, 1, 2, 0, 0, 1)], np.pad(x, [(0, 0), (1, 0), (2, 1)], "edge"), mode="edge"
    )
    padded = np.full((3, 5, 4), fill, dtype)
    padded[..., 1:] = x
    expect("Pad", [x, ints(0, 0, 1, 0, 0, 0), fill], padded)
    expect("ConstantOfShape", [ints(3)], padded[:, 0, 0], value=numpy_helper.from_array(fill))
    lower = x.copy()
    lower[:, *np.triu_indices(5, 1, 3)] = "" if dtype is object else 0
    expect("Trilu", [x], lower, upper=0)


def test_slices_match_python():
    rng = np.random.default_rng(0)
    starts = [*range(-2, 6), INT64_MAX]
    ends = [*range(-6, 6), INT64_MIN, INT64_MAX]
    steps = [-3, -1, 1, 2, INT64_MIN, INT64_MAX]
    for _ in range(150):
        bounds = [rng.choice(options, 3) for options in (starts, ends, steps)]
        wanted = X[tuple(slice(*map(int, each)) for each in zip(*bounds, strict=True))]
        expect("Slice", [X, bounds[0], bounds[1], None, bounds[2]], wanted)


@pytest.mark.parametrize("mode", ["reflect", "edge", "wrap"])
def test_pads_longer_than_the_axis(mode):
    x = sample((1, 2, 3))
    expect("Pad", [x, ints(2, 5, 7, 1, 3, 8)], np.pad(x, [(2, 1), (5, 3), (7, 8)], mode), mode=mode)


def test_first_forms():
    expect("Reshape", [X], X.reshape(2, 12), opset=1, shape=[0, -1])
    expect("Concat", [X, X], np.concatenate([X, X], 1), opset=1)
    expect("Tile", [X, floats(2), floats(1)], np.tile(X, (1, 2, 1)), opset=1)
    expect("Split", [X, floats(1, 3)], X[..., :1], X[..., 1:], opset=1, axis=2)
    expect("Pad", [floats(1)], floats(5, 1), opset=1, paddings=[1, 0], value=5.0)


def test_constant_forms():
    expect("Constant", [], np.array(3), value_int=3)
    expect("Constant", [], ints(3, 4), value_ints=[3, 4])
    expect("Constant", [], np.float32(0.5), value_float=0.5)
    expect("Constant", [], floats(0.5), value_floats=[0.5])
    expect("Constant", [], np.array("a", object), value_string="a")
    expect("Constant", [], np.array(["a", ""], object), value_strings=["a", ""])
    values, places = numpy_helper.from_array(floats(7)), numpy_helper.from_array(ints(2))
    expect(
        "Constant", [], floats(0, 0, 7), sparse_value=helper.make_sparse_tensor(values, places, [3])
    )


def test_extremes():
    expect(
        "Range",
        scalars(np.int64, INT64_MIN, INT64_MAX, INT64_MAX),
        ints(INT64_MIN, -1, INT64_MAX - 1),
    )
    expect("Range", scalars(np.int64, INT64_MAX, INT64_MIN, INT64_MIN), ints(INT64_MAX, -1))
    expect("Range", scalars(np.float16, 2040, 2056, 1), np.arange(2040, 2056).astype(np.float16))
    expect("Trilu", [X, np.array(INT64_MIN)], X)
    expect("Trilu", [X, np.array(INT64_MAX)], X, upper=0)
    expect("EyeLike", [X[0]], np.zeros_like(X[0]), k=INT64_MIN)
    expect("EyeLike", [sample((2, 2), ml_dtypes.bfloat16)], np.eye(2).astype(ml_dtypes.bfloat16))
    expect("Pad", [floats(1, 2), ints(INT64_MAX, INT64_MIN)], floats(0))
    expect("Concat", [floats(), X], X, axis=1)


def test_vast_empty_tensors_take_no_time():
    expect("Transpose", [VAST], VAST.T)
    expect("Concat", [VAST, VAST], VAST, axis=1)
    expect("Split", [VAST], VAST, VAST, axis=1, num_outputs=2)
    expect("Tile", [VAST, ints(1, 2**40)], VAST)
    expect("Trilu", [VAST], VAST)
    expect("EyeLike", [VAST], VAST)
    expect("Pad", [VAST, ints(1, 0, -1, 0)], VAST, mode="wrap")
    expect("ReverseSequence", [VAST, ints()], VAST)


REJECTED = [
    ("cannot reshape", "Reshape", [X, ints(5, -1)], {}),
    ("cannot reshape", "Reshape", [X, ints(25)], {}),
    ("cannot reshape", "Reshape", [EMPTY, ints(0, -1)], {"allowzero": 1}),
    ("more than one -1", "Reshape", [X, ints(-1, -1)], {}),
    ("which the input lacks", "Reshape", [X, ints(0, 0, 0, 0)], {}),
    ("axis 4", "Flatten", [X], {"axis": 4}),
    ("has length 3", "Squeeze", [X, ints(1)], {}),
    ("twice", "Unsqueeze", [X, ints(1, -4)], {}),
    ("perm has 2", "Transpose", [X], {"perm": [1, 0]}),
    ("negative", "Expand", [X, ints(-1)], {}),
    ("negative", "Tile", [X, ints(1, -1, 1)], {}),
    ("cannot join", "Concat", [X, X[:1]], {"axis": 1}),
    ("cannot join", "Concat", [X, X.astype(np.int32)], {"axis": 1}),
    ("adds up to 3", "Split", [X, ints(1, 2)], {"outputs": 2}),
    ("negative", "Split", [X, ints(-1, 3)], {"outputs": 2}),
    ("equal parts", "Split", [X], {"outputs": 2, "axis": 1, "opset": 13}),
    ("step is 0", "Slice", [X, ints(0), ints(1), ints(0), ints(0)], {}),
    ("differ in length", "Slice", [X, ints(0), ints(1, 1)], {}),
    ("crop more", "Pad", [floats(1), ints(-1, -1)], {}),
    ("pads has 2", "Pad", [X, ints(1, 1)], {}),
    ("empty axis", "Pad", [floats(), ints(1, 1)], {"mode": "edge"}),
    ("positive", "DepthToSpace", [IMAGE], {"blocksize": 0}),
    ("do not make blocks", "DepthToSpace", [IMAGE], {"blocksize": 3}),
    ("multiples", "SpaceToDepth", [IMAGE], {"blocksize": 4}),
    ("length 3 is outside", "ReverseSequence", [X, ints(1, 3, 1)], {}),
    ("delta is 0", "Range", scalars(np.int32, 0, 1, 0), {}),
    ("NaN", "Range", scalars(np.float32, 0, np.nan, 1), {}),
    ("memory", "Range", scalars(np.int64, 0, 2**50, 1), {}),
    ("memory", "ConstantOfShape", [ints(2**25, 2**25)], {}),
    ("has 2", "Constant", [], {"value_int": 1, "value_float": 1.0}),
]


@pytest.mark.parametrize(("message", "op", "inputs", "attrs"), REJECTED)
def test_rejects(message, op, inputs, attrs):
    assert_rejected(message, op, inputs, **attrs)
