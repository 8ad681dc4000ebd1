"""Normalizations and the softmax family, against onnxruntime and onnx.reference."""

import numpy as np
import pytest

from nn_samples import check_and_run, real
from sessions import SessionError, assert_same, node_model, run_ort, run_ours, run_reference

check, run = check_and_run(opset=23)


@pytest.mark.parametrize("op", ["Softmax", "LogSoftmax", "Hardmax"])
@pytest.mark.parametrize("opset", [7, 11, 13])
@pytest.mark.parametrize("attrs", [{}, {"axis": 0}, {"axis": 2}, {"axis": -3}])
def test_softmax_axes(op, opset, attrs):
    check(op, [real(2, 3, 4, 5) * 30], opset=opset, **attrs)


@pytest.mark.parametrize("op", ["Softmax", "LogSoftmax"])
def test_softmax_extremes(op):
    x = np.array([[1e30, 1e30, -1e30], [-np.inf, 0, 1], [np.nan, 0, 1], [-200, 0, 200]], np.float64)
    shifted = x - x.max(1, keepdims=True)
    logs = shifted - np.log(np.exp(shifted).sum(1, keepdims=True))
    assert_same(run(op, [x]), [np.exp(logs) if op == "Softmax" else logs], rtol=1e-12)


@pytest.mark.parametrize("op", ["Softmax", "Hardmax", "LpNormalization"])
@pytest.mark.parametrize("shape", [(0, 3), (2**40, 0)])
def test_empty_rows(op, shape):
    assert run(op, [np.zeros(shape, np.float32)])[0].shape == shape


def statistics(*shape, dtype=np.float32):
    return [abs(real(*shape, seed=seed, dtype=dtype)) for seed in range(4)]


@pytest.mark.parametrize("opset", [7, 9, 14, 15])
@pytest.mark.parametrize("shape", [(4, 3), (2, 3, 5), (2, 3, 2, 3, 2), (0, 3, 2)])
def test_batch_norm(opset, shape):
    check("BatchNormalization", [real(*shape), *statistics(3)], opset=opset, epsilon=0.01)


def test_batch_norm_for_each_element():
    check("BatchNormalization", [real(2, 3, 4), *statistics(3, 4)], opset=7, spatial=0)


def test_batch_norm_in_training():
    inputs = [real(4, 3, 5), *statistics(3)]
    case = node_model("BatchNormalization", inputs, 3, opset=15, training_mode=1, momentum=0.7)
    expected = run_reference(*case)
    assert_same(run_ours(*case), expected, rtol=1e-4, atol=1e-6)
    expected += [inputs[0].mean((0, 2)), inputs[0].var((0, 2))]
    for opset in (6, 9):
        got = run("BatchNormalization", inputs, opset=opset, outputs=5, momentum=0.7)
        assert_same(got, expected, rtol=1e-4, atol=1e-6)


def test_batch_norm_with_mixed_types():
    inputs = [real(2, 3, 4, dtype=np.float16), *statistics(3)[:2], *statistics(3, dtype=float)[2:]]
    check("BatchNormalization", inputs, run_reference, 2e-3, opset=15)


@pytest.mark.parametrize("shape", [(2, 6, 5), (1, 6, 2, 3, 4)])
def test_instance_and_group_norm(shape):
    x = real(*shape)
    check("InstanceNormalization", [x, real(6), real(6, seed=1)], epsilon=0.1)
    check("GroupNormalization", [x, real(6), real(6, seed=1)], num_groups=2)
    # Opset 18 has one scale and bias for each group.
    scale, bias = real(2), real(2, seed=1)
    case = node_model(
        "GroupNormalization", [x, scale.repeat(3), bias.repeat(3)], opset=21, num_groups=2
    )
    got = run("GroupNormalization", [x, scale, bias], opset=18, num_groups=2)
    assert_same(got, run_ort(*case), rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("axis", [0, 1, -1])
@pytest.mark.parametrize("shape", [(4,), (1,), (), (3, 4), (2, 1, 4), (2, 3, 1)])
def test_layer_norm_broadcasts(axis, shape):
    inputs = [real(2, 3, 4), real(*shape, seed=1), real(*shape, seed=2)]
    check("LayerNormalization", inputs, run_reference, outputs=3, axis=axis)
    check("RMSNormalization", inputs[:2], run_reference, axis=axis)


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float16, 2e-3), (np.float64, 1e-6)])
def test_layer_norm_types(dtype, tolerance):
    inputs = [real(3, 40, dtype=dtype), real(40, dtype=dtype)]
    check("LayerNormalization", inputs, tolerance=tolerance, outputs=3)


def test_a_large_mean_costs_no_precision():
    x = np.array([[1e6 - 1, 1e6 + 1]], np.float32)
    got = run("LayerNormalization", [x, np.ones(2, np.float32)], epsilon=0.0)
    assert_same(got, [np.array([[-1, 1]], np.float32)])


@pytest.mark.parametrize("p", [1, 2])
@pytest.mark.parametrize("axis", [0, 1, -1])
def test_lp_normalization(p, axis):
    x = real(3, 4, 5)
    x[0] = 0
    check("LpNormalization", [x], p=p, axis=axis, opset=21)


@pytest.mark.parametrize(
    ("opset", "attrs"),
    [(13, {}), (13, {"axes": [-1]}), (9, {"axes": [3, 1]}), (8, {"across_channels": 1})],
)
def test_mean_variance_normalization(opset, attrs):
    check("MeanVarianceNormalization", [real(2, 3, 4, 5)], opset=opset, **attrs)


@pytest.mark.parametrize("size", [1, 3, 9])
def test_lrn(size):
    check("LRN", [real(2, 5, 3, 4)], size=size, alpha=0.5, beta=0.6, bias=2.0)


def test_lrn_of_even_size_looks_ahead():
    x = real(2, 5, 3)
    sums = x**2 + np.pad(x[:, 1:] ** 2, [(0, 0), (0, 1), (0, 0)])
    assert_same(run("LRN", [x], size=2, alpha=2.0, beta=1.0), [x / (1 + sums)], rtol=1e-5)


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "message"),
    [
        ("Softmax", [real(2, 3)], {"axis": 2}, "axis 2"),
        ("Softmax", [np.ones(3, np.int32)], {}, "int32"),
        ("BatchNormalization", [real(2, 3), *statistics(2)], {}, "scale"),
        ("BatchNormalization", [real(2, 3), *statistics(3)], {"outputs": 3}, "training mode"),
        ("GroupNormalization", [real(2, 3), real(3), real(3)], {"num_groups": 0}, "0 groups"),
        ("InstanceNormalization", [real(2, 3, 4), real(3), real(4)], {}, "the bias"),
        ("LayerNormalization", [real(2, 3), real(2)], {}, "broadcast"),
        ("LpNormalization", [real(3)], {"p": 3}, "p is 3"),
        ("LRN", [real(1, 2, 3)], {"size": 0}, "size is 0"),
    ],
)
def test_rejected(op, inputs, attrs, message):
    with pytest.raises(SessionError, match=message):
        run(op, inputs, **attrs)
