"""What lies between convolutions stays channels-last, with the same results."""

import numpy as np
import pytest

from backend import Graph, seeds
from samples import ints, sample
from sessions import run_reported


def mixed(g, x, inputs, outputs, rank=2):
    """A convolution whose result is channels-last."""
    return g.Conv(x, g.random(outputs, inputs, *[1] * rank) / np.float32(inputs**0.5))


def image(g, channels, *sides):
    return mixed(g, g.input(g.random(2, 3, *sides)), 3, channels, len(sides))


def operators(g, *outputs):
    _, report = run_reported(g.model(*outputs), g.feeds, "cpu", 1, {})
    return [node.op_type for node in report.nodes]


def check_stays(g, x, channels, rank=2, transposes=1):
    """Through a last convolution, whose result is the one that must be transposed."""
    y = mixed(g, x, channels, 4, rank)
    names = operators(g, y)
    fused = {"Rearrange", "ImageMoments", "Formula", "LayerNorm"}
    g.check(y, tuned=" ".join(fused.intersection(names)))
    assert names.count("Transpose") == transposes, names
    return names


def typed(seed, opset=21):
    return Graph(seed, opset, declares_inputs=True)


@seeds(24)
def test_resize(seed):
    g = typed(seed, opset=(9, 10, 13, 19)[seed % 4])
    sides = [g.size(9) for _ in range(g.pick(1, 2, 2))]
    x, mode = image(g, 6, *sides), g.pick("nearest", "linear")
    scales = np.float32([1, 1, *(g.pick(1, 2, 2.5) for _ in sides)])
    if g.opset < 11:
        y = (g.Upsample if g.opset == 9 else g.Resize)(x, g.either(scales), mode=mode)
    elif g.opset == 19:
        y = g.Resize(x, None, None, ints(11), axes=[-1], mode=mode)
    elif g.pick(True, False):
        y = g.Resize(x, None, scales, mode=mode, coordinate_transformation_mode="align_corners")
    else:
        kept = g.Slice(g.Shape(x), ints(0), ints(2))
        y = g.Resize(x, None, None, g.Concat(kept, ints(*[7] * len(sides)), axis=0), mode=mode)
    check_stays(g, y, 6, len(sides))


@seeds(16)
def test_pad_and_slice(seed):
    g = typed(seed, opset=9 if seed % 4 == 0 else 21)
    x, mode = image(g, 8, 6, 7), g.pick("constant", "reflect", "edge")
    pads = [0, g.pick(0, 2), 1, 2, 0, 0, 3, -1]
    if g.opset == 9:
        y = g.Slice(g.Pad(x, pads=pads, mode=mode), starts=[0, 1, 2], ends=[2, 6, 9])
    else:
        y = g.Pad(x, g.either(ints(*pads)), 0.5, mode=mode)
        y = g.Slice(y, ints(1, -1), ints(6, 0), ints(1, -1), ints(1, -2))
    check_stays(g, y, 5)


@seeds(8)
def test_a_convolution_takes_in_zeros_before_it(seed):
    g = Graph(seed, opset=9 if seed % 4 == 0 else 21)
    pads = [0, 0, g.pick(0, 1, 4), 2, 0, 0, 1, g.pick(0, 3)]
    x = g.input(g.random(1, 4, 6, 7))
    x = g.Pad(x, pads=pads) if g.opset == 9 else g.Pad(x, ints(*pads), g.pick(None, 0.0))
    attrs = g.pick({"auto_pad": "VALID"}, {"pads": [1, 0, 0, 2]}, {"strides": [2, 2]})
    g.check(g.Conv(x, g.random(5, 4, 3, 3), **attrs), runs="Convolution Transpose")


def test_other_padding_stays():
    g = Graph()
    x, weights = g.input(g.random(1, 4, 6, 7)), g.random(5, 4, 3, 3)
    pads = ints(0, 0, 1, 1, 0, 0, 1, 1)
    g.check(
        g.Conv(g.Pad(x, pads, 1.0), weights),
        g.Conv(g.Pad(x, pads, mode="edge"), weights),
        g.Conv(g.Pad(x, -pads), weights),
        g.Conv(g.Pad(x, pads), weights, auto_pad="SAME_UPPER"),
    )


@seeds(24)
def test_shuffles(seed):
    g = typed(seed)
    r, c = g.pick(2, 3, 4), g.size(17)
    h, w = r * g.size(3), r * g.size(9)
    x, depth = image(g, c * r * r, h, w), c * r * r

    def spelled(parts, perm, shape):
        return g.Reshape(g.Transpose(g.Reshape(x, ints(*parts)), perm=perm), ints(*shape))

    y, channels = [
        lambda: (g.DepthToSpace(x, blocksize=r, mode=g.pick("DCR", "CRD")), c),
        lambda: (g.SpaceToDepth(x, blocksize=r), depth * r * r),
        lambda: (spelled([0, c, r, r, h, w], [0, 1, 4, 2, 5, 3], [0, c, -1, w * r]), c),
        lambda: (spelled([2, r, -1, h, w], [0, 2, 1, 3, 4], [2, -1, h, w]), depth),
        # These two mix the batch with the channels, on the way in and on the way out.
        lambda: (spelled([-1, r, w // r, r], [0, 2, 1, 3], [2, depth, h, w]), depth),
        lambda: (spelled([2, depth * h, w], [2, 1, 0], [2, depth, h, w]), depth),
    ][seed % 6]()
    assert operators(g, y) == ["Convolution", "Rearrange"]
    g.check(y, tuned="Rearrange")
    assert "Reshape" not in check_stays(g, y, channels)


def test_blocks_that_do_not_fit_are_refused():
    g = typed(0)
    g.check_refused(g.DepthToSpace(image(g, 6, 4, 4), blocksize=2), cause="do not make blocks")


def test_tokens_become_an_image_and_back_with_no_copy():
    g = typed(0)
    tokens = g.Transpose(g.Reshape(image(g, 16, 5, 6), ints(2, 16, -1)), perm=[0, 2, 1])
    tokens = g.MatMul(tokens, g.random(16, 8))
    check_stays(g, g.Reshape(g.Transpose(tokens, perm=[0, 2, 1]), ints(2, 8, 5, 6)), 8)


def test_a_signal_becomes_an_image_and_back():
    g = typed(0)
    y = mixed(g, g.Unsqueeze(image(g, 6, 9), ints(-1)), 6, 6)
    check_stays(g, g.Squeeze(y, ints(3)), 6, rank=1)


@seeds(30)
def test_normalizations(seed):
    g = typed(seed, opset=18 if seed % 10 == 1 else 21)
    groups, width = g.size(33), g.size(5)
    channels, sides = groups * width, [g.size(17) + 1, g.size(33)]
    x = g.Add(image(g, channels, *sides), 3.0)
    terms = [g.random(groups if g.opset == 18 else channels) for _ in range(2)]
    if seed % 3 == 0 and g.opset == 21:
        y = g.InstanceNormalization(x, *terms)
    elif seed % 3 != 2:
        y = g.GroupNormalization(x, *terms, num_groups=groups, epsilon=0.01)
    else:
        y = g.Reshape(x, ints(0, groups, -1))
        y = g.Reshape(g.InstanceNormalization(y, g.random(groups), g.random(groups)), g.Shape(x))
    names = check_stays(g, g.Relu(y), channels)
    assert names.count("ImageMoments") == names.count("Formula") == 1


@pytest.mark.parametrize(("factor", "offset"), [(1e25, 0), (1e-25, 0), (1, 1e4), (np.nan, 0)])
def test_a_normalization_of_extremes(factor, offset):
    g = typed(0)
    x = g.random(1, 300, 20)
    x[..., ::3] = x[..., ::3] * factor + offset
    twin = g.Transpose(g.input(x), perm=[0, 2, 1])
    scale, bias = g.random(20), g.random(20)
    y = g.InstanceNormalization(twin, scale, bias, epsilon=0.0)
    (got, _), report = run_reported(g.model(y, mixed(g, twin, 20, 1, rank=1)), g.feeds, "cpu")
    assert report.only("ImageMoments").fallbacks == 0
    exact = x[0].astype(np.float64)
    np.testing.assert_allclose(
        got[0].T, (exact - exact.mean(0)) / exact.std(0) * scale + bias, atol=1e-5
    )


def spelled_norm(g, x, axis):
    centered = g.Sub(x, g.ReduceMean(x, ints(axis)))
    return g.Div(centered, g.Sqrt(g.Add(g.ReduceMean(g.Pow(centered, 2.0), ints(axis)), 1e-3)))


def test_a_normalization_along_channels_becomes_a_layer_norm():
    g = typed(0)
    y = spelled_norm(g, image(g, 24, 5, 6), 1)
    y = g.Add(g.Mul(y, g.random(24, 1, 1)), g.random(24, 1, 1))
    assert check_stays(g, y, 24) == ["Convolution", "LayerNorm", "Convolution", "Transpose"]


def test_a_styled_normalization_along_time_is_two_passes():
    g = typed(0)
    y = g.Mul(spelled_norm(g, image(g, 24, 300), 2), g.input(g.random(2, 24, 1)))
    y = g.Add(y, g.Pow(g.Sin(g.Mul(y, g.random(24, 1))), 2.0))
    # The second Transpose is that of the style, and moves nothing.
    names = check_stays(g, y, 24, rank=1, transposes=2)
    assert set(names) == {"Convolution", "ImageMoments", "Formula", "Transpose"}


def test_a_batch_normalization_after_any_node():
    g = typed(0)
    x = g.Resize(image(g, 9, 3, 4), None, np.float32([1, 1, 2, 2]))
    y = g.BatchNormalization(x, g.random(9), g.random(9), g.random(9), g.random(9) ** 2 + 1)
    assert "BatchNormalization" not in check_stays(g, g.Relu(y), 9)


@seeds(12)
def test_operands_that_are_planar(seed):
    g = typed(seed, opset=11 if seed % 2 else 21)
    x = image(g, 6, 4, 5)
    other = g.input(
        g.random(*[(2, 6, 1, 1), (6, 1, 1), (4, 5), (5,), (2, 6, 4, 5), (6, 4, 1)][seed // 2])
    )
    y = g.Concat(g.input(g.random(2, 3, 4, 5)), g.Sub(other, x), axis=1)
    check_stays(g, y, 9, transposes=3)


@seeds(24)
def test_reductions(seed):
    g = typed(seed)
    x, keepdims = image(g, g.size(33), 9, 17), g.pick(0, 1)
    axes = ints(*g.pick([1], [2], [-1], [2, 3], [1, 3], [1, 2, 3], [0, 2]))
    reduce = g.pick(g.ReduceSum, g.ReduceMean, g.ReduceMax, g.ReduceL2)
    sizes = g.Shape(x, start=g.pick(0, 1, -2, 9), end=g.pick(9, -1, 2))
    best = g.ArgMax(g.Round(x), axis=g.pick(1, 2), keepdims=keepdims)
    g.check(reduce(x, axes, keepdims=keepdims), sizes, best)


def test_attention_over_channels_and_pixels():
    g = typed(0)
    x = image(g, 20, 6, 7)
    y = g.Mul(g.Softmax(x, axis=1), g.ReduceMax(x, ints(1)))
    check_stays(g, g.PRelu(y, g.random(20, 1, 1)), 20)


@seeds(16)
def test_pooling_of_volumes(seed):
    g = Graph(seed)
    kernel = [g.pick(1, 2, 3) for _ in range(3)]
    attrs = {"kernel_shape": kernel, "strides": [g.pick(1, 2) for _ in kernel]}
    attrs |= {"pads": [int(g.rng.integers(k)) for k in kernel * 2], "ceil_mode": g.pick(0, 1)}
    x = g.random(2, g.size(65), *(2 + g.size(5) for _ in kernel))
    x = g.input(g.spoiled(x) if seed % 4 == 1 else x)
    average = g.AveragePool(x, count_include_pad=g.pick(0, 1), **attrs)
    pools = g.MaxPool(x, **attrs), average, g.GlobalAveragePool(x), g.GlobalMaxPool(x)
    g.check(*pools, tuned="MaxPool AveragePool GlobalAveragePool GlobalMaxPool")


@pytest.mark.parametrize("dtype", [np.uint8, np.float16, np.int64])
def test_other_element_types(dtype):
    g = typed(0)
    x = g.Transpose(g.input(sample((2, 4, 6, 12), dtype)), perm=[0, 3, 1, 2])
    y = g.Pad(g.Concat(x, x, axis=1), ints(0, 0, 1, 0, 0, 0, 1, 2))
    y = g.DepthToSpace(y, blocksize=2, mode="CRD")
    g.check(y, image(g, 1, 1, 1), runs="Concat Pad Rearrange Convolution Transpose")


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_wide_rows_are_joined_as_numpy_joins_them(dtype):
    g = Graph()
    parts = [sample((3, 700, width), dtype, width) for width in (100, 0, 1, 37)]
    model = g.model(g.Concat(*map(g.input, parts), axis=-1))
    (got,), _ = run_reported(model, g.feeds, "cpu", 3)
    np.testing.assert_array_equal(got, np.concatenate(parts, axis=-1))
