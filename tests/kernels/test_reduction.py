"""Operators that work along axes, against onnxruntime and numpy."""

import numpy as np
import pytest

from samples import (
    INTEGERS,
    REALS,
    assert_rejected,
    assert_values,
    compute,
    extremes,
    sample,
    whole,
)
from sessions import check_node, node_model, run_ours

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

REDUCTIONS = {
    "ReduceSum": np.sum,
    "ReduceProd": np.prod,
    "ReduceMean": np.mean,
    "ReduceMax": np.max,
    "ReduceMin": np.min,
    "ReduceL1": lambda x, axis: np.sum(abs(x), axis),
    "ReduceL2": lambda x, axis: np.sqrt(np.sum(x * x, axis)),
    "ReduceSumSquare": lambda x, axis: np.sum(x * x, axis),
    "ReduceLogSum": lambda x, axis: np.log(np.sum(x, axis)),
    "ReduceLogSumExp": np.logaddexp.reduce,
}


def reduce(op, x, axes):
    return compute(op, [x, np.array(axes, np.int64)], keepdims=0, noop_with_empty_axes=1)


@pytest.mark.parametrize("op", REDUCTIONS)
def test_any_set_of_axes(op):
    rng = np.random.default_rng(0)
    cases = [((3, 600), (0,)), ((2, 37), (-1,)), ((), ())]
    for _ in range(15):
        shape = rng.integers(1, 4, rng.integers(1, 9))
        cases.append((shape, tuple(np.flatnonzero(rng.random(len(shape)) < 0.4))))
    for shape, axes in cases:
        x = sample(shape)
        expected = REDUCTIONS[op](x.astype(np.float64), axes)
        assert_values(reduce(op, x, axes), expected.astype(np.float32), 2)


@pytest.mark.parametrize("op", REDUCTIONS)
def test_types_and_special_values(op):
    for dtype in [*REALS, np.int32, np.int64, np.uint32, np.uint64]:
        x = (whole((4, 5), np.uint8) + 1).astype(dtype)
        assert_values(reduce(op, x, [1]), REDUCTIONS[op](x.astype(np.float64), 1).astype(dtype), 2)
    pairs = np.stack(np.meshgrid(extremes(np.float32), extremes(np.float32)))
    for x, axis in [(pairs, 0), (np.tile(pairs.T, 9), 2)]:
        expected = REDUCTIONS[op](x.astype(np.float64), axis).astype(np.float32)
        assert_values(reduce(op, x, [axis]), expected, 2)


@pytest.mark.parametrize("op", REDUCTIONS)
def test_old_forms_and_empty_tensors(op):
    x = abs(sample((2, 3, 4)))
    for attrs in [{}, {"axes": [-1, 0], "keepdims": 0}, {"axes": [1, 1]}]:
        check_node(op, [x], opset=11, **attrs)
    for axes in ([0], [1], [0, 2], []):
        check_node(op, [x[:, :0], np.array(axes, np.int64)], opset=18)


@pytest.mark.parametrize("op", REDUCTIONS)
def test_a_scalar_has_one_axis(op):
    for axis in (0, -1):
        check_node(op, [np.float32(2), np.array([axis])], opset=18)
    assert_rejected("axis 1", op, [np.float32(2), np.array([1])])


def test_integer_extremes():
    for dtype in (np.int8, np.uint8, np.int32, np.uint64):
        x = sample((3, 50), dtype)
        assert_values(reduce("ReduceMax", x, [1]), x.max(1))
        assert_values(reduce("ReduceMin", x[:0], [0]), np.full(50, np.iinfo(dtype).max, dtype))
    for dtype in (np.int32, np.int64, np.uint64):
        x = sample(50, dtype)
        assert_values(reduce("ReduceSum", x, [0]), x.sum(dtype=dtype))
        assert_values(reduce("ReduceProd", x | 1, [0]), (x | 1).prod(dtype=dtype))
        assert_values(reduce("ReduceMean", np.full(9, x.max()), [0]), x.max())


def test_long_sums_are_accurate():
    for dtype in (np.float32, np.float64):
        x = np.full(2**20, 0.1, dtype)
        assert_values(reduce("ReduceSum", x, [0]), x[0] * dtype(2**20), 32)
    x = np.full((2**19, 2), 0.1, np.float32)
    assert_values(reduce("ReduceMean", x, [0]), x[0], 1)


@pytest.mark.parametrize("dtype", REALS + INTEGERS)
def test_arg_extremes(dtype):
    x = np.random.default_rng(0).choice(extremes(dtype), (3, 7, 260))
    wide = x.astype(np.float64) if dtype in REALS else x
    for op, search in {"ArgMax": np.argmax, "ArgMin": np.argmin}.items():
        assert_values(compute(op, [x], axis=1), search(wide, 1, keepdims=True))
        last = 259 - search(wide[..., ::-1], -1)
        assert_values(compute(op, [x], axis=-1, keepdims=0, select_last_index=1), last)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.int32, np.uint64])
def test_cumulative(dtype):
    x = whole((3, 4, 5), dtype) if dtype in REALS else sample((3, 4, 5), dtype)
    for op, function in {"CumSum": np.add, "CumProd": np.multiply}.items():
        for axis in (0, -1):
            forward = function.accumulate(x, axis, dtype)
            assert_values(compute(op, [x, np.array(axis, np.int32)]), forward)
            before = np.delete(np.insert(forward, 0, function.identity, axis), -1, axis)
            got = compute(op, [np.flip(x, axis).copy(), np.array([axis])], exclusive=1, reverse=1)
            assert_values(got, np.flip(before, axis))
        assert_values(compute(op, [x[:0], np.array(1)]), x[:0])


@pytest.mark.parametrize("largest", [0, 1])
def test_top_k(largest):
    for dtype in (np.float32, np.float64, np.int64):
        for shape, axis, k in [
            ((2, 300), -1, 3),
            ((2, 300), 1, 200),
            ((3, 5, 2), 1, 5),
            ((4, 2), 0, 0),
        ]:
            check_node(
                "TopK",
                [whole(shape, dtype), np.array([k])],
                outputs=2,
                opset=11,
                axis=axis,
                largest=largest,
            )
    for dtype in REALS + INTEGERS:
        x = extremes(dtype)[::-1].copy()
        ascending = np.sort(x.astype(np.float64)).astype(dtype) if dtype in REALS else np.sort(x)
        model = node_model("TopK", [x, np.array([len(x)])], outputs=2, opset=24, largest=largest)
        values, indices = run_ours(*model)
        assert_values(values, ascending[::-1] if largest else ascending)
        assert_values(x[indices], values)
    check_node("TopK", [sample((3, 4))], outputs=2, opset=9, k=2)


X = np.ones((2, 3), np.float32)


@pytest.mark.parametrize(
    ("message", "op", "inputs", "attrs"),
    [
        ("axis 2", "ReduceSum", [X, np.array([2])], {}),
        ("type bool", "ReduceSum", [X > 0], {}),
        ("axis 0 is empty", "ArgMax", [X[:0]], {}),
        ("axis -3", "CumSum", [X, np.array(-3)], {}),
        ("a scalar has no axis 0", "CumSum", [np.float32(1), np.array(0)], {}),
        ("at most 1", "TopK", [X, np.array([1])], {"outputs": 2, "opset": 9, "k": 2}),
        ("k is 4", "TopK", [X, np.array([4])], {"outputs": 2}),
        ("k is -1", "TopK", [X, np.array([-1])], {"outputs": 2}),
    ],
)
def test_rejected(message, op, inputs, attrs):
    assert_rejected(message, op, inputs, **attrs)
