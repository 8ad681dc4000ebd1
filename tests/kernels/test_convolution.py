"""Convolutions and pools, against onnxruntime and onnx.reference."""

import ml_dtypes
import numpy as np
import pytest

from nn_samples import check_and_run, real
from sessions import SessionError, assert_same, node_model, run_ort, run_reference

check, run = check_and_run(opset=22)


def whole(dtype, *shape):
    limits = np.iinfo(dtype)
    return np.random.default_rng(shape).integers(limits.min, limits.max, shape, dtype, True)


def random_window(seed, ranks=4):
    """The lengths of an image and of a kernel, and attributes with which the kernel fits."""
    rng = np.random.default_rng(seed)
    rank = 1 + seed % ranks
    kernel = rng.integers(1, 4, rank)
    attrs = {"strides": rng.integers(1, 4, rank).tolist()}
    dilations = np.ones(rank, int)
    if seed % 5 < 3:
        dilations = rng.integers(1, 3, rank)
        attrs |= {"dilations": dilations.tolist(), "pads": rng.integers(0, [*kernel] * 2).tolist()}
    else:
        attrs["auto_pad"] = ["VALID", "SAME_UPPER", "SAME_LOWER"][seed // 5 % 3]
        attrs["strides"] = np.minimum(attrs["strides"], kernel).tolist()
    image = (kernel - 1) * dilations + rng.integers(1, 7, rank)
    return image.tolist(), kernel.tolist(), attrs


@pytest.mark.parametrize("seed", range(40))
def test_conv(seed):
    image, kernel, attrs = random_window(seed)
    group = 1 + seed % 3
    inputs = [real(2, 2 * group, *image), real(3 * group, 2, *kernel), real(3 * group)]
    check("Conv", inputs[: 2 + seed % 2], group=group, opset=[7, 11, 22][seed % 3], **attrs)


@pytest.mark.parametrize("seed", range(40))
def test_conv_transpose(seed):
    image, kernel, attrs = random_window(seed, ranks=3)
    group = 1 + seed % 2
    if "pads" in attrs:
        attrs["output_padding"] = [stride - 1 for stride in attrs["strides"]]
    image = [length + 2 for length in image]
    inputs = [real(2, 2 * group, *image), real(2 * group, 3, *kernel), real(3 * group)]
    check("ConvTranspose", inputs, group=group, **attrs)


@pytest.mark.parametrize("auto_pad", ["NOTSET", "SAME_UPPER", "SAME_LOWER"])
@pytest.mark.parametrize("shape", [[8, 9], [6, 10], [9, 12]])
def test_conv_transpose_to_a_given_shape(auto_pad, shape):
    inputs = [real(1, 2, 4, 5), real(2, 3, 3, 3)]
    check("ConvTranspose", inputs, strides=[2, 2], output_shape=shape, auto_pad=auto_pad)


@pytest.mark.parametrize("op", ["Conv", "ConvTranspose"])
@pytest.mark.parametrize("kernel", [1, 5])
def test_images_of_many_tiles(op, kernel):
    check(op, [real(1, 24, 67, 53), real(24, 24, kernel, kernel)], tolerance=1e-3)


@pytest.mark.parametrize(
    ("dtype", "tolerance"), [(np.float64, 1e-4), (np.float16, 1e-2), (ml_dtypes.bfloat16, 1e-2)]
)
@pytest.mark.parametrize("op", ["Conv", "ConvTranspose", "MaxPool", "AveragePool", "LpPool"])
def test_other_types_agree_with_float(op, dtype, tolerance):
    inputs = [real(2, 3, 5, 5, dtype=dtype), real(3, 3, 2, 2, dtype=dtype)][: 1 + ("Conv" in op)]
    [got] = run(op, inputs, kernel_shape=[2, 2])
    floats = [x.astype(np.float32) for x in inputs]
    [expected] = run_ort(*node_model(op, floats, opset=22, kernel_shape=[2, 2]))
    assert got.dtype == dtype
    np.testing.assert_allclose(got.astype(np.float32), expected, rtol=tolerance, atol=1e-5)


@pytest.mark.parametrize("seed", range(12))
def test_quantized_convolutions(seed):
    image, kernel, attrs = random_window(seed, ranks=3)
    x_type, w_type = [(np.uint8, np.uint8), (np.uint8, np.int8), (np.int8, np.int8)][seed // 4]
    x, x_zero = whole(x_type, 2, 4, *image), np.array(9, x_type)
    # Small weights keep onnxruntime's 16-bit sums from saturating.
    w, w_zero = whole(w_type, 6, 2, *kernel) // 4, np.array(3, w_type)
    # onnxruntime lacks some pairs of types, and float holds these sums exactly.
    centered = [x.astype(np.float32) - x_zero, w.astype(np.float32) - w_zero]
    [sums] = run_ort(*node_model("Conv", centered, opset=22, group=2, **attrs))
    got = run("ConvInteger", [x, w, x_zero, w_zero], group=2, **attrs)
    assert_same(got, [sums.astype(np.int32)])
    scale = np.array(0.013, np.float32)
    w_scale = np.linspace(0.001, 0.004, 6, dtype=np.float32) if seed % 2 else scale
    bias = whole(np.int16, 6).astype(np.int32)
    inputs = [x, scale, x_zero, w, w_scale, w_zero, scale, x_zero, bias]
    check("QLinearConv", inputs, tolerance=0, group=2, **attrs)


def test_a_zero_point_for_each_filter():
    x, w, zeros = whole(np.uint8, 1, 2, 5), whole(np.int8, 3, 2, 5), whole(np.int8, 3)
    expected = np.einsum("nci,mci->nm", x, w.astype(np.int32) - zeros[:, None, None])
    assert_same(run("ConvInteger", [x, w, None, zeros]), [expected[..., None]])


@pytest.mark.parametrize(("group", "offset_group"), [(1, 1), (2, 3), (3, 2), (1, 6)])
def test_deform_conv(group, offset_group):
    inputs = [real(2, 6, 5, 6), real(6, 6 // group, 2, 3), 2 * real(2, offset_group * 12, 3, 3)]
    inputs += [real(6), real(2, offset_group * 6, 3, 3)]
    attrs = {"strides": [2, 1], "dilations": [1, 2], "pads": [1, 0, 1, 1]}
    check("DeformConv", inputs, group=group, offset_group=offset_group, **attrs)


def test_deform_conv_of_rank_three_interpolates():
    x, w = real(1, 2, 4, 4, 4), real(3, 2, 2, 2, 2)
    offsets = np.zeros((1, 8, 3, 3, 3, 3), np.float32)
    offsets[:, :, 2] = 0.25
    moved = 0.75 * x + 0.25 * np.pad(x[..., 1:], [(0, 0)] * 4 + [(0, 1)])
    expected = run_ort(*node_model("Conv", [moved, w], opset=22))
    got = run("DeformConv", [x, w, offsets.reshape(1, 24, 3, 3, 3)])
    assert_same(got, expected, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("offset", [np.nan, np.inf, -1e30])
def test_wild_offsets_sample_nothing(offset):
    [y] = run("DeformConv", [real(1, 1, 3), real(1, 1, 1), np.full((1, 1, 3), offset, np.float32)])
    assert not y.any()


@pytest.mark.parametrize(("length", "kernel"), [(1, 4), (2, 5), (9, 3), (3, 1)])
def test_causal_conv(length, kernel):
    inputs = [real(2, 3, length), real(3, 1, kernel), real(3), real(2, 3, kernel - 1)]
    check("CausalConvWithState", inputs, run_reference, opset=27, outputs=2, activation="silu")


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int8, np.uint16, np.complex64, bool])
def test_col2im(dtype):
    x = real(2, 12, 9) * 100
    x = (x + 1j * x[::-1] if dtype == np.complex64 else x.astype(np.int64)).astype(dtype)
    inputs = [x, np.array([5, 6]), np.array([2, 3])]
    attrs = {"strides": [2, 1], "dilations": [1, 2], "pads": [1, 0, 1, 1]}
    check("Col2Im", inputs, run_reference, **attrs)


@pytest.mark.parametrize("seed", range(45))
def test_pools(seed):
    image, kernel, attrs = random_window(seed, ranks=3)
    attrs |= {"kernel_shape": kernel, "ceil_mode": seed % 2}
    x = real(2, 3, *image)
    check("MaxPool", [x.round()], outputs=2, storage_order=seed // 2 % 2, **attrs)
    check("AveragePool", [x], count_include_pad=seed // 2 % 2, **attrs)
    check("LpPool", [x], p=1 + seed % 3, **attrs)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
def test_max_pool_of_bytes(dtype):
    check("MaxPool", [whole(dtype, 2, 3, 6, 7)], kernel_shape=[3, 2], pads=[1, 1, 1, 1])


def test_max_pool_keeps_infinity_and_skips_nan():
    x = np.array([[[-np.inf, -np.inf, np.nan, 1, 2, np.nan]]], np.float32)
    got = run("MaxPool", [x], outputs=2, kernel_shape=[2], strides=[2])
    assert_same(got, [x[..., [0, 3, 4]], np.array([[[0, 3, 4]]])])


def test_a_huge_kernel_costs_what_the_image_does():
    x = real(1, 1, 4)
    [y] = run("MaxPool", [x], kernel_shape=[2**50], auto_pad="SAME_UPPER")
    assert (y == x.max()).all()


def test_lp_pool_took_a_real_p_at_first():
    x = real(1, 2, 5)
    expected = (abs(x) ** 1.5).sum(2, keepdims=True) ** (1 / 1.5)
    assert_same(run("LpPool", [x], opset=1, kernel_shape=[5], p=1.5), [expected], rtol=1e-5)
    assert_same(run("GlobalLpPool", [x], opset=1, p=1.5), [expected], rtol=1e-5)


@pytest.mark.parametrize("op", ["GlobalAveragePool", "GlobalMaxPool", "GlobalLpPool"])
@pytest.mark.parametrize("shape", [(2, 3, 7), (1, 2, 3, 4, 5), (0, 2, 3, 3)])
def test_global_pools(op, shape):
    check(op, [real(*shape)], opset=21)


def test_max_unpool_undoes_max_pool():
    attrs = {"kernel_shape": [2, 3], "strides": [2, 3]}
    check("MaxUnpool", run("MaxPool", [real(2, 3, 4, 6)], outputs=2, **attrs), opset=11, **attrs)


@pytest.mark.parametrize(
    ("op", "x", "w", "y"),
    [
        ("Conv", (0, 2, 5), (3, 2, 2), (0, 3, 4)),
        ("Conv", (2, 0, 5), (3, 0, 2), (2, 3, 4)),
        ("Conv", (2**40, 0, 5), (0, 0, 2), (2**40, 0, 4)),
        ("ConvTranspose", (2, 0, 5), (0, 3, 2), (2, 3, 6)),
    ],
)
def test_empty_operands(op, x, w, y):
    [got] = run(op, [np.zeros(x, np.float32), np.zeros(w, np.float32)])
    assert got.shape == y
    assert not got.any()


X, W = real(1, 2, 5), real(4, 2, 3)


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "message"),
    [
        ("Conv", [X, W], {"group": 0}, "group has 0"),
        ("Conv", [X, W], {"group": 2}, "2 channels"),
        ("Conv", [X, W], {"strides": [0]}, "strides has 0"),
        ("Conv", [X, W], {"pads": [1]}, "pads has 1 entries"),
        ("Conv", [X, W], {"pads": [-1, 0]}, "pads has -1"),
        ("Conv", [X, W], {"pads": [2**62, 2**62]}, "too large"),
        ("Conv", [X, W], {"dilations": [2**58]}, "too large"),
        ("Conv", [X, W], {"dilations": [9]}, "does not fit"),
        ("Conv", [X, W], {"kernel_shape": [2]}, "kernel_shape"),
        ("Conv", [X, W, real(3)], {}, "the bias"),
        ("Conv", [X[0], W[0]], {}, "rank 2"),
        ("ConvTranspose", [X, W], {}, "2 channels"),
        ("ConvTranspose", [X, W[:2]], {"pads": [9, 9]}, "output's shape"),
        ("DeformConv", [X, W, real(1, 3, 2)], {}, "offset"),
        ("Col2Im", [X, np.array([9]), np.array([2])], {}, "5 blocks"),
        ("MaxPool", [X], {"kernel_shape": [2, 2]}, "2 axes"),
        ("LpPool", [X], {"kernel_shape": [2], "p": 0}, "p must be positive"),
        ("MaxUnpool", [X, np.full(X.shape, 12)], {"kernel_shape": [2]}, "index 12"),
    ],
)
def test_rejected(op, inputs, attrs, message):
    with pytest.raises(SessionError, match=message):
        run(op, inputs, **attrs)
