"""What the report says of the CPU backend's choices."""

import numpy as np
import onnx
import pytest

from backend import Graph
from harness import OWN_MODELS
from samples import ints, sample
from sessions import from_message, node_model, run_reported


def floats(*shape):
    return Graph().random(*shape)


def report_of(op, inputs, **options):
    return run_reported(*node_model(op, inputs, **options), "cpu")[1]


IMAGE, ROWS, HEADS = floats(1, 4, 8, 8), floats(4, 16), floats(1, 2, 3, 8)
LAYER = [floats(2, 1, 4), floats(1, 16, 4), floats(1, 16, 4)]
SCALE = np.float32(0.5)


@pytest.mark.parametrize(
    ("op", "inputs", "options"),
    [
        ("Gemm", [ROWS, ROWS], {"transB": 1, "beta": 0.0}),
        ("Gemm", [ROWS, ROWS, floats(4)], {"transB": 1, "broadcast": 1, "opset": 6}),
        ("Relu", [ROWS], {"consumed_inputs": [0], "opset": 1}),
        ("MaxPool", [IMAGE], {"kernel_shape": [2, 2], "storage_order": 0, "ceil_mode": 0}),
        ("AveragePool", [IMAGE], {"kernel_shape": [2, 2], "auto_pad": "SAME_UPPER"}),
        ("Conv", [IMAGE, floats(2, 4, 1, 1)], {"auto_pad": "NOTSET", "kernel_shape": [1, 1]}),
        ("LayerNormalization", [ROWS, floats(16)], {"stash_type": 1}),
        ("GroupNormalization", [IMAGE, floats(4), floats(4)], {"num_groups": 2, "stash_type": 1}),
        ("ReduceSum", [ROWS, ints(1)], {"noop_with_empty_axes": 0}),
        ("QuantizeLinear", [ROWS, SCALE], {"axis": 1, "saturate": 1, "block_size": 0}),
        ("DequantizeLinear", [sample((4,), np.int8), SCALE], {"axis": 0}),
        ("Attention", [HEADS] * 3, {"qk_matmul_output_mode": 0, "softmax_precision": 1}),
        ("LSTM", LAYER, {"constants": [1, 2], "activations": ["Sigmoid", "Tanh", "Tanh"]}),
    ],
)
def test_defaults_that_exporters_spell_out_keep_a_node_tuned(op, inputs, options):
    report = report_of(op, inputs, **options)
    assert [(node.backend, node.fallbacks) for node in report.nodes] == [("cpu", 0)]


@pytest.mark.parametrize(
    ("op", "inputs", "options", "reason"),
    [
        ("Hardmax", [ROWS], {}, "no backend has a kernel"),
        ("Gemm", [ROWS, ROWS, floats(4)], {"transB": 1, "beta": 2.0}, "beta is not 1"),
        ("MaxPool", [IMAGE], {"kernel_shape": [2, 2], "outputs": 2}, "indices"),
        ("Attention", [HEADS] * 3, {"outputs": 4}, "scores"),
        ("LSTM", LAYER, {}, "not constant"),
        ("LSTM", LAYER, {"constants": [1, 2], "clip": 1.0}, "clip"),
    ],
)
def test_a_plain_node_has_its_reason(op, inputs, options, reason):
    node = report_of(op, inputs, **options).only(op)
    assert (node.handling, node.backend) == ("plain", "")
    assert reason in node.reason


def test_a_fallback_names_the_inputs():
    node = report_of("Add", [ints(1, 2), ints(3)]).only("Add")
    assert (node.handling, node.fallbacks) == ("tuned", 1)
    assert node.fallback_reason == "the plain kernel ran for inputs int64[2], int64[1]"


@pytest.mark.parametrize("path", OWN_MODELS, ids=lambda path: path.parent.name)
def test_exported_models_give_no_warning_and_no_attribute_goes_unread(path):
    model = onnx.load(path)
    files = sorted(path.parent.glob("test_data_set_0/input_*.pb"), key=lambda f: (len(f.name), f))
    values = [from_message(onnx.load_tensor(file)) for file in files]
    feeds = {port.name: value for port, value in zip(model.graph.input, values, strict=False)}
    report = run_reported(model, feeds, "cpu")[1]
    assert report.warnings == []
    assert [node for node in report.nodes if "attribute" in node.reason] == []
