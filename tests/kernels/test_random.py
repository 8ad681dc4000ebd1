"""The random operators: their statistics, and their agreement with numpy for a seed."""

import math

import ml_dtypes
import numpy as np
import pytest
from onnx import TensorProto, helper

from sessions import SessionError, assert_same, node_model, run_ours

COUNT = 40_000
REALS = [np.float32, np.float64, np.float16, ml_dtypes.bfloat16]


def ours(op, inputs, outputs=1, opset=22, **attrs):
    return run_ours(*node_model(op, inputs, outputs, opset=opset, **attrs))


def type_of(dtype):
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def assert_share(hits, chance):
    """Within five standard deviations."""
    assert abs(hits.mean() - chance) <= 5 * math.sqrt(chance * (1 - chance) / hits.size)


@pytest.mark.parametrize("dtype", REALS)
def test_normal(dtype):
    [y] = ours("RandomNormalLike", [np.zeros((2, COUNT), dtype)], mean=1.0, scale=4.0, seed=1.0)
    assert (y.dtype, y.shape) == (dtype, (2, COUNT))
    for z in [-3, -1, 0, 0.5, 2]:
        assert_share(y.astype(float) < 1 + 4 * z, (1 + math.erf(z / math.sqrt(2))) / 2)


@pytest.mark.parametrize("dtype", REALS)
def test_uniform_stays_under_its_upper_end(dtype):
    [y] = ours(
        "RandomUniform", [], shape=[COUNT], dtype=type_of(dtype), low=-1.0, high=1.0, seed=2.0
    )
    assert y.dtype == dtype
    assert -1 <= y.min() < y.max() < 1
    for edge in [-0.5, 0, 0.25]:
        assert_share(y.astype(float) < edge, (edge + 1) / 2)


def test_a_whole_seed_gives_numpys_numbers():
    attrs = {"shape": [3, 5], "dtype": TensorProto.DOUBLE, "seed": 7.0}
    assert_same(
        ours("RandomUniform", [], **attrs), [np.random.RandomState(7).rand(3, 5)], rtol=0, atol=0
    )
    assert_same(
        ours("RandomNormal", [], **attrs), [np.random.RandomState(7).randn(3, 5)], rtol=1e-14
    )


def test_other_seeds_give_other_numbers():
    seeds = [None, None, 0.0, 0.1, 0.2, -1.0, 1e30, math.nan]
    assert len(
        {ours("RandomUniform", [], shape=[4], seed=seed)[0].tobytes() for seed in seeds}
    ) == len(seeds)


def test_numbers_go_on_from_one_run_of_a_node_to_the_next():
    value = helper.make_tensor_value_info
    body = helper.make_graph(
        [
            helper.make_node(
                "RandomUniform", [], ["u"], shape=[2], seed=3.0, dtype=TensorProto.DOUBLE
            ),
            helper.make_node("Identity", ["go"], ["again"]),
        ],
        "body",
        [value("i", TensorProto.INT64, []), value("go", TensorProto.BOOL, [])],
        [value("again", TensorProto.BOOL, []), value("u", TensorProto.DOUBLE, [2])],
    )
    got = ours("Loop", [np.array(3), np.array(True)], body=body)
    assert_same(got, [np.random.RandomState(3).rand(3, 2)])


def test_like_takes_only_the_shape():
    [y] = ours("RandomUniformLike", [np.array([["a"]], object)], dtype=TensorProto.FLOAT16)
    assert (y.dtype, y.shape) == (np.float16, (1, 1))
    assert ours("RandomNormalLike", [np.zeros((0, 3), np.float32)])[0].shape == (0, 3)


@pytest.mark.parametrize("dtype", [None, np.bool_, np.uint8, np.int64, np.float64])
def test_bernoulli(dtype):
    chances = [0, 0.125, 0.5, 1]
    x = np.tile(np.array(chances, np.float16), (COUNT, 1))
    [y] = ours("Bernoulli", [x], seed=4.0, dtype=dtype and type_of(dtype))
    assert y.dtype == (dtype or np.float16)
    assert set(y.ravel().tolist()) == {0, 1}
    for column, chance in zip(y.T, chances, strict=True):
        assert_share(column == 1, chance)


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_multinomial(dtype):
    logits = np.array([[-np.inf, 1000, 1000 + math.log(3), np.nan], [0, 0, 0, 0]])
    [y] = ours("Multinomial", [logits], sample_size=COUNT, seed=5.0, dtype=type_of(dtype))
    assert (y.dtype, y.shape) == (dtype, (2, COUNT))
    for row, chances in zip(y, [[0, 0.25, 0.75, 0], [0.25] * 4], strict=True):
        for label, chance in enumerate(chances):
            assert_share(row == label, chance)


@pytest.mark.parametrize("dtype", [*REALS, ml_dtypes.float8_e4m3fn])
def test_dropout_in_training(dtype):
    x = np.arange(1, 9).repeat(50).astype(dtype)
    mask = np.random.RandomState(6).rand(x.size) >= 0.75
    got = ours("Dropout", [x, np.array(0.75, dtype), np.array(True)], 2, seed=6)
    assert_same(got, [(x.astype(float) * mask * 4).astype(dtype), mask])


@pytest.mark.parametrize(
    ("opset", "attrs", "mask_type"),
    [
        (1, {"is_test": 1}, np.float32),
        (6, {"is_test": 1}, np.float32),
        (7, {"ratio": 0.2}, np.float32),
        (10, {}, bool),
        (12, {}, bool),
    ],
)
def test_dropout_in_inference(opset, attrs, mask_type):
    x = np.array([np.nan, -1, 2], np.float32)
    assert_same(ours("Dropout", [x], 2, opset, **attrs), [x, np.ones(3, mask_type)])


def test_old_dropout_trains_unless_it_is_a_test():
    y, mask = ours("Dropout", [np.ones(COUNT, np.float32)], 2, 6, ratio=0.75)
    assert_same([y], [mask * 4])
    assert_share(mask == 1, 0.25)


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "message"),
    [
        ("RandomNormal", [], {}, "shape is missing"),
        ("RandomNormal", [], {"shape": [-1]}, "negative"),
        ("RandomUniformLike", [np.array([1])], {}, "int64"),
        ("Multinomial", [np.zeros((1, 0))], {}, "row 0 has no class"),
        ("Multinomial", [np.zeros((1, 2))], {"dtype": TensorProto.FLOAT}, "int32 or int64"),
        ("Dropout", [np.zeros(2), np.array(1.0), np.array(True)], {}, "ratio"),
        ("Dropout", [np.zeros(2), np.array(np.nan), np.array(True)], {}, "ratio"),
    ],
)
def test_rejected(op, inputs, attrs, message):
    with pytest.raises(SessionError, match=message):
        ours(op, inputs, **attrs)
