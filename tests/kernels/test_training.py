"""Losses and optimizers, against ONNX's reference."""

import numpy as np
import pytest

from sessions import SessionError, assert_same, node_model, run_ours, run_reference

LOSSES = {"NegativeLogLikelihoodLoss": 1, "SoftmaxCrossEntropyLoss": 2}
TRAINING = {"domain": "ai.onnx.preview.training", "opset": 1}
MOMENTUM = {"alpha": 0.75, "beta": 0.5, "norm_coefficient": 0.125}


def noise(*shape, seed=0):
    return np.random.default_rng(seed).uniform(0.1, 2, size=shape)


def loss(op, inputs, **attrs):
    return run_ours(*node_model(op, inputs, LOSSES[op], opset=13, **attrs))


@pytest.mark.parametrize("op", LOSSES)
@pytest.mark.parametrize("shape", [(5, 4), (2, 4, 3), (2, 4, 1, 3, 2)])
@pytest.mark.parametrize("reduction", ["none", "sum", "mean"])
@pytest.mark.parametrize("ignored", [None, 1, -100])
@pytest.mark.parametrize("weight", [None, noise(4)])
def test_losses(op, shape, reduction, ignored, weight):
    target = np.random.default_rng(1).integers(4, size=shape[:1] + shape[2:], dtype=np.int32)
    target.flat[0] = ignored or 0
    inputs = [noise(*shape), target, weight]
    model, feeds = node_model(
        op, inputs, LOSSES[op], opset=12, reduction=reduction, ignore_index=ignored
    )
    # The reference keeps some sums in float.
    expected = [np.asarray(y, np.float64) for y in run_reference(model, feeds)]
    assert_same(run_ours(model, feeds), expected, rtol=1e-6)


def test_cross_entropy_of_extreme_logits():
    x = np.array([[6e4, 0, -np.inf]], np.float16)
    expected = [np.array(6e4, np.float16), np.array([[0, -6e4, -np.inf]], np.float16)]
    assert_same(loss("SoftmaxCrossEntropyLoss", [x, np.array([1])]), expected)


@pytest.mark.parametrize("op", LOSSES)
def test_loss_of_no_samples(op):
    inputs = [noise(0, 3), np.zeros(0, np.int64)]
    assert loss(op, inputs, reduction="sum")[0] == 0
    assert np.isnan(loss(op, inputs)[0])


@pytest.mark.parametrize(
    ("op", "states", "attrs"),
    [
        ("Adagrad", 1, {"decay_factor": 0.25, "epsilon": 0.125, "norm_coefficient": 0.5}),
        (
            "Adam",
            2,
            {"alpha": 0.75, "beta": 0.5, "norm_coefficient": 0.25, "norm_coefficient_post": 0.125},
        ),
        ("Momentum", 1, MOMENTUM | {"mode": "standard"}),
        ("Momentum", 1, MOMENTUM | {"mode": "nesterov"}),
    ],
)
@pytest.mark.parametrize("count", [0, 3])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_optimizers(op, states, attrs, count, dtype):
    def step(run, shapes, gradient_shapes):
        groups = [shapes, gradient_shapes] + [shapes] * states
        tensors = [
            noise(*shape, seed=i).astype(dtype) for i, group in enumerate(groups) for shape in group
        ]
        inputs = [np.array(0.1, dtype), np.array(count), *tensors]
        return run(*node_model(op, inputs, len(shapes) * (states + 1), **TRAINING, **attrs))

    # One parameter at a time: given several, the reference loses the type or the mode.
    first, second = step(run_reference, [(2, 3)], [(3,)]), step(run_reference, [()], [()])
    expected = [np.asarray(y, dtype) for pair in zip(first, second, strict=True) for y in pair]
    assert_same(step(run_ours, [(2, 3), ()], [(3,), ()]), expected, rtol=1e-6)


@pytest.mark.parametrize("op", LOSSES)
@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ([noise(2, 3), np.array([0, 3])], "the target 3 is outside"),
        ([noise(2, 3), np.array([-1, 0])], "the target -1 is outside"),
        ([noise(2, 3), np.array([0])], "the target"),
        ([noise(2, 3), np.array([0, 0]), noise(2)], "the weight"),
        ([noise(3), np.array(0)], "at least 2 axes"),
    ],
)
def test_rejected_losses(op, inputs, message):
    with pytest.raises(SessionError, match=message):
        loss(op, inputs)


def test_optimizer_needs_whole_groups_of_inputs():
    with pytest.raises(SessionError, match="needs 3 inputs"):
        run_ours(
            *node_model("Adagrad", [np.array(0.1), np.array(0), *[noise(2)] * 4], 2, **TRAINING)
        )
