"""The sampling family against onnxruntime, and against onnx.reference for the ranks it lacks."""

import itertools

import ml_dtypes
import numpy as np
import pytest

from samples import MOVED_TYPES, assert_rejected, compute, expect, floats, ints, pixels, sample
from sessions import check_node, node_model, run_ours, run_reference

X = pixels((2, 3, 5, 7))
CLOSE = {"rtol": 1e-4, "atol": 1e-3}
COORDINATES = [
    "half_pixel",
    "half_pixel_symmetric",
    "pytorch_half_pixel",
    "align_corners",
    "asymmetric",
]
ROUNDINGS = ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]
METHODS = [
    *[{"nearest_mode": rounding} for rounding in ROUNDINGS],
    {"mode": "linear"},
    {"mode": "cubic"},
    {"mode": "cubic", "exclude_outside": 1, "cubic_coeff_a": -0.5},
]
PADDINGS = ["zeros", "border", "reflection"]


def grid(*shape, dtype=np.float32):
    return (pixels(shape) / 20 - 2.5).astype(dtype)


@pytest.mark.parametrize("coordinates", COORDINATES)
@pytest.mark.parametrize("method", METHODS, ids=str)
def test_resize(coordinates, method):
    options = {"opset": 19, "coordinate_transformation_mode": coordinates, **method, **CLOSE}
    # onnxruntime places the middle element a little low, and this pair then takes its neighbour.
    if (coordinates, method.get("nearest_mode")) == ("half_pixel_symmetric", "floor"):
        options["oracle"] = run_reference
    for sizes in ((10, 14), (3, 16), (1, 4)):
        check_node("Resize", [X, None, None, ints(2, 3, *sizes)], **options)
    check_node("Resize", [X, None, floats(1, 1, 1.7, 2.5)], **options)
    check_node("Resize", [X, None, floats(1, 1, 0.73, 0.45)], **options)


@pytest.mark.parametrize("coordinates", ["half_pixel", "asymmetric", "align_corners"])
@pytest.mark.parametrize("rounding", ROUNDINGS)
def test_nearest_breaks_ties_as_onnxruntime(coordinates, rounding):
    options = {"coordinate_transformation_mode": coordinates, "nearest_mode": rounding}
    for length, size in itertools.product([7, 9, 14, 26, 100], [2, 6, 14, 16, 18, 33]):
        x = np.arange(length, dtype=np.float32)
        check_node("Resize", [x, None, None, ints(size)], opset=19, **options)


@pytest.mark.parametrize("rounding", ROUNDINGS)
def test_symmetric_resizing_keeps_the_middle(rounding):
    options = {"coordinate_transformation_mode": "half_pixel_symmetric", "nearest_mode": rounding}
    for length, size in itertools.product([5, 7, 27, 101], [3, 9, 33]):
        x, scale = np.arange(length, dtype=np.float32), floats((size + 0.3) / length)
        assert compute("Resize", [x, None, scale], **options)[size // 2] == length // 2


@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
def test_crop_and_resize(mode):
    roi = floats(0, 0, -0.21, 0.93, 1, 1, 0.77, 0.12)
    for sizes in ((6, 4), (1, 9)):
        check_node(
            "Resize",
            [X, roi, floats(), ints(2, 3, *sizes)],
            opset=11,
            mode=mode,
            coordinate_transformation_mode="tf_crop_and_resize",
            extrapolation_value=-3.0,
            **CLOSE,
        )


@pytest.mark.parametrize("mode", ["linear", "cubic"])
@pytest.mark.parametrize("policy", ["stretch", "not_larger", "not_smaller"])
@pytest.mark.parametrize("exclude_outside", [0, 1])
def test_antialias(mode, policy, exclude_outside):
    inputs = [pixels((1, 2, 23, 17)), None, None, ints(3, 9)]
    options = {"keep_aspect_ratio_policy": policy, "exclude_outside": exclude_outside, **CLOSE}
    check_node("Resize", inputs, opset=18, mode=mode, antialias=1, axes=[3, 2], **options)


@pytest.mark.parametrize("mode", ["linear", "cubic"])
def test_resize_on_every_axis(mode):
    inputs = [pixels((2, 3, 1, 4, 3, 2, 2), np.float64), None, None, ints(3, 2, 2, 4, 5, 1, 3)]
    check_node("Resize", inputs, oracle=run_reference, opset=19, mode=mode, **CLOSE)


@pytest.mark.parametrize("mode", ["nearest", "linear"])
def test_old_forms(mode):
    up = [1, 1, 2.0, 1.5]
    check_node("Upsample", [X], opset=7, mode=mode, scales=up, **CLOSE)
    check_node("Upsample", [X, floats(*up)], opset=9, mode=mode, **CLOSE)
    check_node(
        "Resize", [pixels((1, 1, 10, 7)), floats(1, 1, 0.7, 2.3)], opset=10, mode=mode, **CLOSE
    )
    wanted = run_ours(*node_model("Upsample", [X], opset=7, mode=mode, scales=up))
    first_name = mode.replace("linear", "bilinear")
    expect("Upsample", [X], *wanted, opset=1, mode=first_name, height_scale=2.0, width_scale=1.5)


def test_tf_half_pixel():
    options = {"coordinate_transformation_mode": "tf_half_pixel_for_nn", "nearest_mode": "floor"}
    check_node("Resize", [X, floats(), floats(), ints(2, 3, 8, 3)], opset=11, **options)


@pytest.mark.parametrize("dtype", MOVED_TYPES)
def test_nearest_takes_every_type(dtype):
    x = sample((1, 1, 2, 3), dtype)
    expect("Resize", [x, None, floats(1, 1, 2, 3)], x.repeat(2, 2).repeat(3, 3))
    points = floats([[[1, 1], [-1, -1]]])
    expect("GridSample", [x, points], x[:, :, [[1, 0]], [[2, 0]]], mode="nearest", align_corners=1)


@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.int32])
def test_linear_integers(dtype):
    check_node(
        "Resize", [pixels((1, 2, 4, 4), dtype), None, floats(1, 1, 2, 2)], opset=19, mode="linear"
    )
    flat = np.full((1, 1, 7, 3), np.iinfo(dtype).max, dtype)
    expect("Resize", [flat, None, None, ints(1, 1, 3, 7)], flat.reshape(1, 1, 3, 7), mode="linear")


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.complex64, np.complex128])
def test_linear_takes_other_types(dtype):
    unit = 1 + 2j if np.issubdtype(dtype, np.complexfloating) else 1
    x, wanted = (np.array([[v]]) * unit for v in ([0, 4], [0, 1, 3, 4]))
    x, wanted = x.astype(dtype), wanted.astype(dtype)
    expect("Resize", [x, None, floats(1, 1, 2)], wanted, mode="linear")
    expect("GridSample", [x, floats([[-0.5], [-0.25], [0.25], [0.5]])], wanted)


def test_resize_extremes():
    expect("Resize", [X[:0], None, floats(1, 1, 2, 2)], pixels((0, 3, 10, 14)), mode="cubic")
    expect("Resize", [floats(1, 2), None, floats(1e-30)], floats(), mode="linear", antialias=1)
    expect(
        "Resize",
        [floats(1, np.inf), None, floats(2)],
        floats(1, np.inf, np.inf, np.inf),
        mode="linear",
    )
    crop = {"coordinate_transformation_mode": "tf_crop_and_resize", "extrapolation_value": 9.0}
    for mode, bound in itertools.product(["nearest", "cubic"], [np.nan, 1e38, -np.inf]):
        expect(
            "Resize",
            [floats(1, 2), floats(bound, bound), None, ints(2)],
            floats(9, 9),
            mode=mode,
            **crop,
        )
    long = np.arange(2**24 + 4, dtype=np.int32).astype(np.uint8)
    expect("Resize", [long, None, floats(0.5)], long[::2])


@pytest.mark.parametrize("padding", PADDINGS)
@pytest.mark.parametrize("align", [0, 1])
def test_grid_sample(padding, align):
    options = {"padding_mode": padding, "align_corners": align, **CLOSE}
    for mode in ("bilinear", "nearest", "bicubic"):
        check_node("GridSample", [X, grid(2, 19, 17, 2)], opset=16, mode=mode, **options)
    for mode in ("linear", "nearest"):
        volume = [pixels((1, 2, 3, 2, 4), np.float64), grid(1, 3, 4, 5, 3, dtype=np.float64)]
        check_node("GridSample", volume, opset=20, mode=mode, **options)
    for rank in (1, 4):
        inputs = [pixels((1, 2, *[3] * rank)), grid(1, *[2] * rank, rank)]
        check_node("GridSample", inputs, oracle=run_reference, opset=22, **options)


@pytest.mark.parametrize("mode", ["linear", "nearest", "cubic"])
def test_grid_sample_far_away(mode):
    x, points = floats([[2, 3]]), floats([[1e30], [-np.inf], [np.nan]])
    expect("GridSample", [x, points], floats([[0, 0, 0]]), mode=mode)
    expect("GridSample", [x, points], floats([[3, 2, 2]]), mode=mode, padding_mode="border")
    for align in (0, 1):
        options = {"padding_mode": "reflection", "align_corners": align, **CLOSE}
        expect("GridSample", [x[..., :1], points], floats([[2, 2, 2]]), mode=mode, **options)
    expect("GridSample", [x[..., :0], points], floats([[0, 0, 0]]), mode=mode)


@pytest.mark.parametrize("align", [0, 1])
@pytest.mark.parametrize("size", [(2, 3, 4, 5), (2, 1, 1, 3), (1, 1, 2, 3, 4)])
def test_affine_grid(align, size):
    theta = grid(size[0], len(size) - 2, len(size) - 1)
    check_node("AffineGrid", [theta, ints(*size)], opset=20, align_corners=align, **CLOSE)


REJECTED = [
    ("either scales or sizes", "Resize", [X], {}),
    ("either scales or sizes", "Resize", [floats(1), None, floats(1), ints(1)], {}),
    ("positive and finite", "Resize", [floats(1), None, floats(np.nan)], {}),
    ("positive and finite", "Resize", [floats(1), None, floats(0)], {}),
    ("scales", "Resize", [X, None, floats(2, 2)], {}),
    ("negative", "Resize", [floats(1), None, None, ints(-1)], {}),
    ("cannot grow", "Resize", [floats(), None, None, ints(1)], {}),
    ("memory", "Resize", [X, None, floats(1, 1, 1e6, 1e6)], {}),
    ("strings", "Resize", [sample((2,), object), None, floats(2)], {"mode": "linear"}),
    ("batch size", "GridSample", [X, grid(1, 2, 2, 2)], {}),
    ("2 coordinates", "GridSample", [X, grid(2, 2, 2, 3)], {}),
    ("theta", "AffineGrid", [grid(1, 2, 3), ints(2, 1, 2, 2)], {}),
    ("not 4 or 5", "AffineGrid", [grid(1, 2, 3), ints(1, 1, 2)], {}),
]


@pytest.mark.parametrize(("message", "op", "inputs", "attrs"), REJECTED)
def test_rejects(message, op, inputs, attrs):
    assert_rejected(message, op, inputs, **attrs)
