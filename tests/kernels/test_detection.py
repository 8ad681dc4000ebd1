"""The detection family against onnxruntime."""

import numpy as np
import pytest

from samples import INT64_MAX, assert_rejected, expect, floats, ints, pixels
from sessions import check_node, node_model, run_ort

X = pixels((2, 3, 9, 11)) - 70
BOXES = pixels((2, 60, 4))
SCORES = np.round(pixels((2, 3, 60)) / 10)
# Inside, over each edge, of no area, wholly outside, and far larger than the image.
ROIS = floats(
    [1.2, 0.7, 8.1, 6.3],
    [-4, -3, 5, 4],
    [6, 5, 17, 15],
    [3, 3, 3, 3],
    [30, 30, 40, 40],
    [-211, -150, 190, 333],
)
IMAGES = ints(0, 1, 1, 0, 1, 0)
CLOSE = {"rtol": 1e-4, "atol": 1e-4}


@pytest.mark.parametrize("centred", [0, 1])
@pytest.mark.parametrize(
    "limits",
    [
        [],
        [ints(-1)],
        [ints(4)],
        [ints(INT64_MAX), floats(0.3)],
        [ints(20), floats(0.5), floats(5)],
        [np.array(99), np.float32(1), np.float32(10)],
    ],
)
def test_non_max_suppression(centred, limits):
    check_node("NonMaxSuppression", [BOXES, SCORES, *limits], opset=11, center_point_box=centred)


def test_suppression_extremes():
    apart = floats([[0, 0, 1, 1], [2, 2, 3, 3], [np.nan, 0, np.inf, 0]])
    wanted = ints([0, 0, 2], [0, 0, 1], [0, 0, 0])
    expect("NonMaxSuppression", [apart, floats([[np.nan, 1, np.inf]]), ints(9)], wanted)
    expect(
        "NonMaxSuppression",
        [apart[:, :0], np.empty((1, 2**40, 0), np.float32), ints(9)],
        wanted[:0],
    )


@pytest.mark.parametrize("mode", ["avg", "max"])
@pytest.mark.parametrize("ratio", [0, 1, 3])
@pytest.mark.parametrize(
    "form",
    [
        {"opset": 10},
        {"opset": 16},
        {"opset": 16, "coordinate_transformation_mode": "output_half_pixel"},
    ],
)
def test_roi_align(mode, ratio, form):
    options = {"output_height": 3, "output_width": 2, "spatial_scale": 0.75, **form, **CLOSE}
    for dtype in (np.float32, np.float64):
        inputs = [X.astype(dtype), ROIS.astype(dtype), IMAGES]
        check_node("RoiAlign", inputs, mode=mode, sampling_ratio=ratio, **options)


@pytest.mark.parametrize("scale", [1.0, 0.5])
def test_max_roi_pool(scale):
    rois = np.column_stack([IMAGES, ROIS]).astype(np.float32)
    check_node("MaxRoiPool", [X, rois], opset=21, pooled_shape=[3, 4], spatial_scale=scale)


def test_half_precision():
    x, rois = X.astype(np.float16), ROIS.astype(np.float16)
    wide = [x.astype(np.float32), rois.astype(np.float32), IMAGES]
    (wanted,) = run_ort(*node_model("RoiAlign", wide, opset=16))
    expect("RoiAlign", [x, rois, IMAGES], wanted.astype(np.float16), rtol=1e-3)


@pytest.mark.parametrize("bound", [1e12, 3e38, np.inf, np.nan])
def test_vast_regions_take_no_time(bound):
    zeros = np.zeros((1, 3, 1, 1), np.float32)
    expect("RoiAlign", [X, floats([-bound, -bound, bound, bound]), ints(0)], zeros, atol=1e-9)
    expect("MaxRoiPool", [X, floats([0, bound, bound, bound, bound])], zeros, pooled_shape=[1, 1])


def test_empty():
    expect("RoiAlign", [X, ROIS[:0], ints()], pixels((0, 3, 1, 1)))
    expect("RoiAlign", [X[:, :, :0], ROIS, IMAGES], np.zeros((6, 3, 1, 1), np.float32))


REJECTED = [
    ("boxes", "NonMaxSuppression", [BOXES[:1], SCORES], {}),
    ("iou_threshold", "NonMaxSuppression", [BOXES, SCORES, ints(1), floats(1.5)], {}),
    ("center_point_box", "NonMaxSuppression", [BOXES, SCORES], {"center_point_box": 2}),
    ("batch index 2", "RoiAlign", [X, ROIS[:1], ints(2)], {}),
    ("rois", "RoiAlign", [X, ROIS, ints(0)], {}),
    ("sampling_ratio", "RoiAlign", [X, ROIS, IMAGES], {"sampling_ratio": 2**40}),
    ("positive", "RoiAlign", [X, ROIS, IMAGES], {"output_width": 0}),
    ("batch index -1", "MaxRoiPool", [X, floats([-1, 0, 0, 1, 1])], {"pooled_shape": [1, 1]}),
    ("pooled_shape", "MaxRoiPool", [X, floats([0, 0, 0, 1, 1])], {"pooled_shape": [1]}),
]


@pytest.mark.parametrize(("message", "op", "inputs", "attrs"), REJECTED)
def test_rejects(message, op, inputs, attrs):
    assert_rejected(message, op, inputs, **attrs)
