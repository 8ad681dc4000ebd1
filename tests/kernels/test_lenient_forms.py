"""Forms that the specification does not give, and that exporters write all the same."""

import numpy as np
import pytest
from onnx import AttributeProto, helper

from newest_reference import run_newest
from samples import check_newest, floats, gives, ints, sample
from sessions import assert_same, node_model, run_ort, run_ours

X = sample((2, 4, 3, 3))
ROWS = sample((3, 6))
ONE, EMPTY = floats(1), floats()
CHANNELS = [sample(4, seed=seed) ** 2 for seed in range(4)]
BOXES = [floats([[0, 0, 1, 1], [0, 0.1, 1, 1.1], [5, 5, 6, 6]]), floats([[0.9, 0.8, 0.7]])]
QKV = [sample((1, 2, 3, 4), seed=seed) for seed in range(3)]
RNN = [sample((3, 1, 2)), sample((1, 2, 2), seed=1), sample((1, 2, 2), seed=2)]
CLOSE = {"rtol": 1e-4, "atol": 1e-4}
OVERHANG = {"kernel_shape": [5, 4], "strides": [3, 2]}

LIKE_ONNXRUNTIME = [
    # Another rank than the specification gives.
    ("Clip", [ROWS, -ONE, ONE], {}),
    ("CumSum", [ROWS, ints(1)], {}),
    ("Trilu", [ROWS, ints(1)], {}),
    ("Pad", [ROWS, ints(1, 0, 0, 1), ONE], {}),
    ("OneHot", [ints(0, 2), ints(3), floats(0, 1)], {}),
    ("Unsqueeze", [ROWS, np.int64(0)], {}),
    ("QuantizeLinear", [ROWS, ONE, np.uint8(3)], {}),
    ("NonMaxSuppression", [*BOXES, np.int64(2), np.float32(0.5)], {}),
    ("ArgMax", [np.float32(3)], {}),
    ("Gemm", [ROWS[0], ROWS, ONE], {"transB": 1}),
    ("MeanVarianceNormalization", [X[0]], {"opset": 13}),
    ("ArgMin", [np.float32(3)], {"keepdims": 0, "axis": -1}),
    # An empty tensor for an absent one.
    ("Resize", [X, EMPTY, EMPTY, ints(2, 4, 5, 5)], {"opset": 11}),
    ("ReduceSum", [X, ints()], {}),
    ("Squeeze", [X[:1], ints()], {}),
    ("SplitToSequence", [ROWS, ints()], {"axis": 1}),
    # Attributes at values that stand for "unset", or that have no effect.
    ("RNN", RNN, {"hidden_size": 2, "clip": -1.0}),
    ("Resize", [X, None, floats(1, 1, 2, 2)], {"nearest_mode": ""}),
    ("Split", [ROWS, ints(1, 2)], {"num_outputs": -1, "outputs": 2}),
    ("Attention", QKV, {"qk_matmul_output_mode": -1}),
    ("ScatterND", [ROWS, ints([1]), ROWS[:1]], {"reduction": ""}),
    (
        "CastMap",
        [{0: np.float32(2), 7: np.float32(3)}],
        {"domain": "ai.onnx.ml", "opset": 1, "map_form": "SPARSE", "max_map": 3},
    ),
    # A window that is larger than the image.
    ("MaxPool", [X], OVERHANG),
    ("MaxPool", [X], {"kernel_shape": [7, 2], "strides": [3, 1]}),
    ("AveragePool", [X], OVERHANG),
    ("AveragePool", [X], OVERHANG | {"count_include_pad": 1, "pads": [1, 0, 0, 0]}),
    ("LpPool", [X], OVERHANG),
]


@pytest.mark.parametrize(("op", "inputs", "options"), LIKE_ONNXRUNTIME)
def test_like_onnxruntime(op, inputs, options):
    def without_shapes(model, feeds):
        """Else its shape inference would refuse some before a kernel saw them."""
        for port in model.graph.input:
            if port.type.HasField("tensor_type"):
                port.type.tensor_type.ClearField("shape")
        return run_ort(model, feeds)

    check_newest(op, inputs, without_shapes, **{"opset": 23} | options, **CLOSE)


@pytest.mark.parametrize(("filters", "groups"), [(16, 1), (4, 4)])
def test_a_filter_that_is_larger_than_the_image(filters, groups):
    inputs = [X, sample((filters, 4 // groups, 5, 4))]
    options = {"opset": 22, "strides": [3, 2], "group": groups, "constants": [1]}
    padded = run_ort(*node_model("Conv", inputs, pads=[0, 0, 2, 1], **options))
    check_newest("Conv", inputs, gives(*padded), **options, **CLOSE)


@pytest.mark.parametrize("op", ["Conv", "ConvTranspose"])
@pytest.mark.parametrize("constants", [[], [1, 2]])
def test_one_bias_for_all_channels(op, constants):
    weights = sample((4, 4, 2, 2))
    spread = run_ort(*node_model(op, [X, weights, ONE.repeat(4)]))
    check_newest(op, [X, weights, ONE], gives(*spread), opset=22, constants=constants, **CLOSE)


@pytest.mark.parametrize("absent", [2, 3, 4])
def test_empty_limits_of_non_max_suppression(absent):
    inputs = [*BOXES, ints(2), floats(0.5), floats(0.75)]
    inputs[absent] = inputs[absent][:0]
    check_newest("NonMaxSuppression", inputs, run_newest, opset=11)


def test_parameters_for_each_channel_where_an_old_version_has_others():
    expected = run_ort(*node_model("BatchNormalization", [X, *CHANNELS], opset=9))
    check_newest(
        "BatchNormalization", [X, *CHANNELS], gives(*expected), opset=7, spatial=0, **CLOSE
    )
    inputs = [X, *CHANNELS[:2]]
    expected = run_ort(*node_model("GroupNormalization", inputs, opset=21, num_groups=2))
    check_newest("GroupNormalization", inputs, gives(*expected), opset=18, num_groups=2, **CLOSE)


def test_skipped_statistics_do_not_mean_training():
    model, feeds = node_model("BatchNormalization", [X, *CHANNELS], opset=9)
    expected = run_ort(model, feeds)
    model.graph.node[0].output.extend([""] * 4)
    assert_same(run_ours(model, feeds), expected, **CLOSE)


@pytest.mark.parametrize(("op", "name"), [("ReduceMean", "axes"), ("Squeeze", "axes")])
def test_an_empty_list_for_an_absent_attribute(op, name):
    model, feeds = node_model(op, [X[:1]], opset=11)
    model.graph.node[0].attribute.append(helper.make_attribute(name, [], "", AttributeProto.INTS))
    model.graph.input[0].type.tensor_type.ClearField("shape")
    assert_same(run_ours(model, feeds), run_ort(model, feeds), **CLOSE)


@pytest.mark.parametrize("types", [(np.float16, np.float32), (np.float32, np.float16)])
def test_layer_normalization_before_opset_17_has_the_type_of_its_scale(types):
    inputs = [ROWS.astype(types[0]), sample(6, types[1])]
    check_newest("LayerNormalization", inputs, run_ort, 4e-3, 4e-3, opset=12)
