"""The kinds of convolution that have their own way: volumes, small groups, and wide kernels."""

import numpy as np
import pytest

from backend import Graph, activate, seeds


def layer(g, x, inputs, outputs, kernel, transposed=False, group=1, **attrs):
    shape = (inputs, outputs // group) if transposed else (outputs, inputs // group)
    weights = g.random(*shape, *kernel) / np.float32(inputs // group * np.prod(kernel)) ** 0.5
    op = g.ConvTranspose if transposed else g.Conv
    return op(x, weights.astype(g.dtype), g.random(outputs), group=group, **attrs)


def random_window(g, kernel, transposed, most):
    """Return attributes, and the sizes of an image that suits them."""
    strides = [g.pick(1, 1, 2, 3) for _ in kernel]
    dilations = [g.pick(1, 1, 1, 2, 3) for _ in kernel]
    pads = [int(g.rng.integers(size)) // (2 if transposed else 1) for size in kernel * 2]
    attrs = {"strides": strides, "dilations": dilations, "pads": pads}
    if transposed:
        attrs["output_padding"] = [int(g.rng.integers(stride)) for stride in strides]
        return attrs, [g.size(most) for _ in kernel]
    return attrs, [(k - 1) * step + g.size(most) for k, step in zip(kernel, dilations, strict=True)]


def check_layer(g, seed, inputs, outputs, kernel, group, most):
    transposed = seed % 3 == 0
    attrs, sizes = random_window(g, kernel, transposed, most)
    x = g.random(g.pick(1, 2), inputs * group, *sizes)
    is_spoiled = seed % 4 == 1
    x = g.input(g.spoiled(x) if is_spoiled else x)
    y = layer(g, x, inputs * group, outputs * group, kernel, transposed, group, **attrs)
    g.check(y if is_spoiled else activate(g, y), runs="Convolution Transpose")


@seeds(36)
def test_volumes(seed):
    g = Graph(seed, dtype=np.float16 if seed % 10 == 0 else np.float32)
    kernel = [g.pick(1, 2, 3, 3) for _ in range(3)]
    check_layer(g, seed, g.size(17), g.size(33), kernel, g.pick(1, 1, 2), most=6)


@seeds(60)
def test_small_groups(seed):
    g = Graph(seed)
    inputs, outputs = g.pick((1, 1), (1, 1), (1, 2), (1, 3), (2, 2), (4, 4), (8, 8))
    rank = g.pick(1, 2, 2, 3)
    kernel = [g.pick(1, 2, 3, 3, 4, 5, 7, 9) if rank < 3 else 3 for _ in range(rank)]
    check_layer(g, seed, inputs, outputs, kernel, g.pick(2, 5, 9, 17), most=[129, 17, 6][rank - 1])


def test_a_volume_stays_channels_last():
    g = Graph()
    same = {"pads": [1] * 6}
    x = g.Relu(layer(g, g.input(g.random(1, 3, 4, 6, 7)), 3, 8, [3, 3, 3], **same))
    y = layer(g, x, 8, 8, [3, 3, 3], group=8, **same)
    y = g.BatchNormalization(y, g.random(8), g.random(8), g.random(8), g.random(8) ** 2 + 1)
    y = layer(g, g.Relu(g.Add(y, x)), 8, 4, [2, 2, 2], transposed=True, strides=[2, 2, 2])
    g.check(y, runs="Convolution Transpose", tuned="Convolution")


@seeds(12)
def test_dilations_as_wide_as_the_image(seed):
    g = Graph(seed)
    kernel, channels = [g.pick(2, 3, 5), 3], g.size(17)
    dilations = [g.pick(4, 12, 30) for _ in kernel]
    pads = [size // 2 * step + g.pick(0, 40) for size, step in zip(kernel, dilations, strict=True)]
    attrs = {"dilations": dilations, "pads": pads * 2, "strides": [g.pick(1, 1, 2), 1]}
    x = g.input(g.random(2, channels, g.size(33), g.size(33)))
    first, second = (layer(g, x, channels, 9, kernel, **attrs) for _ in range(2))
    g.check(activate(g, g.Add(first, second)), tuned="Convolution")


@pytest.mark.parametrize("group", [1, 4])
def test_an_infinite_weight_meets_the_padding(group):
    g = Graph()
    weights = g.random(4, 4 // group, 3, 3, 3)
    weights[1, 0, 0, 1, 1] = np.inf
    g.check(g.Conv(g.input(g.random(1, 4, 3, 4, 5)), weights, pads=[1] * 6, group=group))


@seeds(40)
def test_winograds_tiles(seed):
    """Lines of each length and squares, with weights that are kept and that are not."""
    g = Graph(seed)
    kernel, sizes = g.pick(
        ([g.pick(3, 4, 5, 7, 9, 11)], [g.pick(61, 250)]),
        ([g.pick(3, 4, 5, 7, 9, 11)], [g.pick(61, 250)]),
        ([g.pick(1, 2, 5), g.pick(3, 5, 7)], [6, 19]),
        ([3, 3], [g.pick(7, 12), 15]),
        ([g.pick(1, 2, 3), 3, 3], [g.pick(2, 3), 7, 8]),
    )
    inputs, outputs = g.pick(
        (16, 24), (40, 17), (48, 80), (150, 72) if len(kernel) > 2 else (280, 120)
    )
    group = g.pick(1, 1, 2) if inputs < 100 else 1
    inputs, outputs = inputs * group, outputs * group
    dilations = [g.pick(1, 1, 2)] * len(kernel) if len(kernel) > 1 else [g.pick(1, 3, 12)]
    pads = [size // 2 * step for size, step in zip(kernel, dilations, strict=True)] * 2
    x = g.random(g.pick(1, 2), inputs, *sizes)
    is_spoiled = seed % 4 == 1
    x = g.input(g.spoiled(x) if is_spoiled else x)
    if len(kernel) == 1 and group == 1 and g.pick(True, False):
        x = g.LeakyRelu(x, alpha=0.1)
    attrs = {
        "group": group,
        "dilations": dilations,
        "pads": pads,
        "transposed": seed % 5 == 0 and dilations[0] == 1 and kernel[0] % 2 == 1,
    }
    y = layer(g, x, inputs, outputs, kernel, **attrs)
    if g.pick(True, False):
        y = g.Add(y, layer(g, x, inputs, outputs, kernel, **attrs))
    if is_spoiled:
        g.check(y, error=3e-5)
    else:
        g.check(activate(g, y), error=3e-5, tuned="Convolution")
