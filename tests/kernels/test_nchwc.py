"""A model in com.microsoft.nchwc is the same network on every CPU, whichever one laid it out."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from harness import onnxlight
from nn_samples import real
from sessions import SessionError, assert_same, run_ort, run_ours

DOMAIN = "com.microsoft.nchwc"


def model_of(nodes, constants):
    ports = [[helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None)] for name in "xy"]
    stored = [numpy_helper.from_array(value, name) for name, value in constants.items()]
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid(DOMAIN, 1)]
    return helper.make_model(
        helper.make_graph(nodes, "net", *ports, stored), opset_imports=opsets, ir_version=10
    )


def in_blocks(weights, size):
    """As onnxruntime lays out the filters of a convolution without groups."""
    outputs, inputs, *window = weights.shape
    step = size if inputs >= size else 1
    padded = np.pad(weights, [(0, -outputs % size), (0, -inputs % step), (0, 0), (0, 0)])
    split = padded.reshape(-1, size, padded.shape[1] // step, step, *window)
    return split.transpose(0, 2, 4, 5, 3, 1).reshape(padded.shape)


def networks(channels, size, gated=False):
    """Two convolutions, as they were exported and as a CPU with blocks of that size saves them."""
    first, second = real(channels[1], channels[0], 2, 2), real(channels[2], channels[1], 2, 2)
    node = helper.make_node
    plain = [node("Conv", ["x", "first"], ["a"]), node("Conv", ["a", "second"], ["y"])]
    constants = {"first": in_blocks(first, size), "second": in_blocks(second, size)}
    reorders = channels[0] >= size
    nodes = [node("ReorderInput", ["x"], ["blocks"], domain=DOMAIN)] * reorders
    nodes.append(node("Conv", ["blocks" if reorders else "x", "first"], ["a"], domain=DOMAIN))
    if gated:
        # A product with each channel's mean, for which onnxruntime gives the blocks an axis.
        plain[1:1] = [
            node("GlobalAveragePool", ["a"], ["mean"]),
            node("Mul", ["a", "mean"], ["gated"]),
        ]
        constants |= {"split": np.array([0, -1, 0, 0, size]), "joined": np.array([0, -1, 0, 0])}
        nodes += [
            node("GlobalAveragePool", ["a"], ["mean"], domain=DOMAIN),
            *(node("Reshape", [name, "split"], [f"split {name}"]) for name in ("a", "mean")),
            node("Mul", ["split a", "split mean"], ["split product"]),
            node("Reshape", ["split product", "joined"], ["gated"]),
        ]
        plain[-1].input[0] = "gated"
    nodes.append(node("Conv", [plain[-1].input[0], "second"], ["b"], domain=DOMAIN))
    nodes.append(node("ReorderOutput", ["b"], ["y"], domain=DOMAIN, channels=channels[2]))
    feeds = {"x": real(2, channels[0], 5, 4)}
    expected = run_ort(model_of(plain, {"first": first, "second": second}), feeds)
    return model_of(nodes, constants), feeds, expected


@pytest.mark.parametrize("size", [8, 16])
@pytest.mark.parametrize(
    ("channels", "gated"), [((3, 32, 20), False), ((8, 32, 32), False), ((16, 32, 32), True)]
)
@pytest.mark.parametrize("backend", ["reference", "cpu"])
def test_the_model_gives_its_block_size_away(size, channels, gated, backend):
    model, feeds, expected = networks(channels, size, gated)
    misleading = {"ONNXLIGHT_NCHWC_BLOCK": str(24 - size)}
    assert_same(run_ours(model, feeds, backend, env=misleading), expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("size", [8, 16])
def test_the_environment_settles_what_the_model_leaves_open(size):
    model, feeds, expected = networks((3, 32, 32), size)
    got = run_ours(model, feeds, env={"ONNXLIGHT_NCHWC_BLOCK": str(size)})
    assert_same(got, expected, rtol=1e-4, atol=1e-4)


def test_a_setting_that_is_no_block_size_is_refused():
    with pytest.raises(SessionError, match="must be 8 or 16"):
        run_ours(*networks((3, 32, 32), 8)[:2], env={"ONNXLIGHT_NCHWC_BLOCK": "4"})


@pytest.mark.parametrize(("outputs", "warns"), [(32, True), (20, False)])
def test_a_guess_is_told(outputs, warns, tmp_path):
    model, feeds, _ = networks((3, 32, outputs), 8)
    onnx.save(model, tmp_path / "model.onnx")
    np.save(tmp_path / "x.npy", feeds["x"])
    printed = onnxlight("run", tmp_path / "model.onnx", "--input", f"x={tmp_path}/x.npy")
    assert ("ONNXLIGHT_NCHWC_BLOCK" in printed) == warns
