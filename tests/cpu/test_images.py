"""Convolutions, pools, and the channels-last layout between them."""

import numpy as np
import pytest

from backend import Graph, activate, seeds
from samples import ints, sample


def window(g, rank, kernel):
    dilations = [g.pick(1, 1, 1, 2, 3) for _ in range(rank)]
    attrs = {"strides": [g.pick(1, 1, 2, 3) for _ in range(rank)], "dilations": dilations}
    attrs["pads"] = [int(g.rng.integers(size)) for size in kernel * 2]
    sizes = [(size - 1) * step + g.size(33) for size, step in zip(kernel, dilations, strict=True)]
    return attrs, sizes


def convolve(g, x, inputs, outputs, kernel=3, group=1):
    fan_in = inputs // group * kernel**2
    weights = (g.random(outputs, inputs // group, kernel, kernel) / fan_in**0.5).astype(g.dtype)
    return g.Conv(x, weights, g.random(outputs), pads=[kernel // 2] * 4, group=group)


def normalize(g, x, channels):
    scale, bias, mean, spread = (g.random(channels) for _ in range(4))
    return g.BatchNormalization(x, scale, bias, mean, spread**2 + 1)


@seeds(120)
def test_convolution(seed):
    g = Graph(seed, dtype=np.float16 if seed % 10 == 0 else np.float32)
    rank, group = g.pick(1, 2, 2), g.pick(1, 1, 1, 2, 3)
    kernel = [g.pick(1, 1, 2, 3, 3, 5, 7) for _ in range(rank)]
    attrs, sizes = window(g, rank, kernel)
    inputs, outputs = g.size(65), g.size(100)
    x = g.random(g.pick(1, 1, 2), inputs * group, *sizes)
    x = g.input(g.spoiled(x) if seed % 4 == 1 else x)
    bias = g.pick(None, g.random(outputs * group))
    if seed % 3:
        weights = g.random(outputs * group, inputs, *kernel)
        g.check(g.Conv(x, g.either(weights), bias, group=group, **attrs))
    else:
        attrs["pads"] = [pad // 2 for pad in attrs["pads"]]
        attrs["output_padding"] = [int(g.rng.integers(stride)) for stride in attrs["strides"]]
        weights = g.random(inputs * group, outputs, *kernel)
        g.check(g.ConvTranspose(x, g.either(weights), bias, group=group, **attrs))


@seeds(60)
def test_depthwise_convolution(seed):
    g = Graph(seed)
    rank, channels = g.pick(1, 2, 2), g.size(100)
    kernel = [g.pick(3, 3, 4, 5, 7)] * rank
    attrs, sizes = window(g, rank, kernel)
    x = g.random(g.pick(1, 2), channels, *sizes)
    x = g.input(g.spoiled(x) if seed % 4 == 1 else x)
    y = g.Conv(x, g.random(channels, 1, *kernel), g.random(channels), group=channels, **attrs)
    g.check(y if seed % 4 == 1 else activate(g, y), tuned="Convolution")


@seeds(16)
def test_three_by_three_on_many_channels(seed):
    """These shapes are Winograd's, whose tiles must not spread a NaN."""
    g = Graph(seed)
    inputs, outputs = g.pick(32, 64, 70, 128), g.pick(32, 64, 90)
    x = g.random(g.pick(1, 2), inputs, g.pick(14, 27, 56), g.pick(14, 30, 57))
    if seed % 4 == 1:
        g.check(convolve(g, g.input(g.spoiled(x)), inputs, outputs))
    else:
        g.check(
            activate(g, convolve(g, g.input(x), inputs, outputs)), error=3e-5, tuned="Convolution"
        )


@seeds(12)
def test_long_signals(seed):
    g = Graph(seed)
    channels, taps, dilation = g.pick(8, 32, 48), g.pick(3, 7, 11), g.pick(1, 5, 700)
    x = g.Conv(g.input(g.random(1, 4, g.pick(1500, 2049))), g.random(channels, 4, 1))
    weights = g.random(channels, channels, taps) / 8
    pads = [taps // 2 * dilation] * 2
    y = g.Add(g.Conv(g.LeakyRelu(x, alpha=0.1), weights, dilations=[dilation], pads=pads), x)
    y = g.ConvTranspose(g.LeakyRelu(y), g.random(channels, 16, 8), strides=[4], pads=[2, 2])
    g.check(g.Conv(y, g.random(1, 16, 7), pads=[3, 3]), runs="Convolution Transpose")


@seeds(40)
def test_a_convolution_takes_in_what_follows(seed):
    g = Graph(seed)
    channels = g.size(65)
    x = convolve(g, g.input(g.random(2, 3, g.size(17), g.size(17))), 3, channels)
    y = convolve(g, x, channels, channels, g.pick(1, 3), g.pick(1, channels))
    y = g.pick(lambda: normalize(g, y, channels), lambda: g.Mul(y, g.random(channels, 1, 1)))()
    y = g.pick(lambda: g.Add(x, y), lambda: g.Add(y, g.random(1, channels, 1, 1)))()
    g.check(activate(g, y), x, runs="Convolution Transpose", error=3e-5)


@seeds(60)
def test_pooling(seed):
    g = Graph(seed, dtype=np.float16 if seed % 10 == 0 else np.float32)
    rank, channels = g.pick(1, 2, 2), g.size(65)
    kernel = [g.pick(1, 2, 3, 5) for _ in range(rank)]
    attrs, sizes = window(g, rank, kernel)
    attrs |= {"kernel_shape": kernel, "ceil_mode": g.pick(0, 1)}
    x = g.random(2, channels, *sizes)
    x = g.input(g.spoiled(x) if seed % 4 == 1 else x)
    if g.pick(True, True, False):  # Makes it channels-last.
        x = g.Conv(x, g.random(channels, 1, *[1] * rank), group=channels)
    average = g.AveragePool(x, count_include_pad=g.pick(0, 1), **attrs)
    mean = g.ReduceMean(x, ints(*range(2, 2 + rank)), keepdims=g.pick(0, 1))
    g.check(g.MaxPool(x, **attrs), average, mean, g.GlobalAveragePool(x), g.GlobalMaxPool(x))


@seeds(60)
def test_random_networks(seed):
    """Whatever lies between convolutions must keep its meaning in their layout."""
    g = Graph(seed)
    channels, side = 2 * g.size(17), g.size(9)
    values = [convolve(g, g.input(g.random(2, 3, side, side)), 3, channels)]

    def swap_halves(x):
        axis = g.pick(1, -3)
        return g.Concat(*g.Split(x, axis=axis, num_outputs=2, outputs=2)[::-1], axis=axis)

    def quantize(x):
        return g.DequantizeLinear(g.QuantizeLinear(g.Round(x), 0.25), 0.25)

    steps = [
        lambda x: convolve(g, x, channels, channels, g.pick(1, 3), g.pick(1, 2, channels)),
        lambda x: normalize(g, x, channels),
        lambda x: activate(g, x),
        lambda x: g.Add(x, g.pick(*values)),
        lambda x: g.Sub(g.random(*g.pick((side,), (side, 1), (channels, side, side))), x),
        lambda x: g.Mul(x, g.Sigmoid(convolve(g, g.GlobalAveragePool(x), channels, channels, 1))),
        lambda x: g.PRelu(x, g.random(channels, 1, 1)),
        lambda x: g.MaxPool(x, kernel_shape=[3, 3], pads=[1] * 4),
        lambda x: g.Transpose(x, perm=[0, 1, 3, 2]),
        lambda x: g.Softmax(x, axis=1),
        lambda x: g.Add(x, g.input(g.random(1, channels, 1, side))),
        swap_halves,
        lambda x: g.Add(x, quantize(g.input(g.random(side)))),
    ]
    for _ in range(10):
        values.append(g.pick(*steps)(g.pick(*values[-2:])))
    g.check(*{values[-1], g.pick(*values)}, error=1e-4)


def test_quantized_weights_become_floats_once():
    g = Graph()
    scales = np.abs(g.random(10)) + 0.1
    weights = g.DequantizeLinear(sample((10, 4, 3, 3), np.int8), scales, axis=0)
    g.check(g.Conv(g.input(g.random(1, 4, 9, 9)), weights), runs="Convolution Transpose")


@pytest.mark.parametrize("shape", [(0, 4, 5, 5), (1, 4, 3, 3)])
def test_the_smallest_images(shape):
    g = Graph()
    g.check(g.Relu(g.Conv(g.input(g.random(*shape)), g.random(8, 4, 3, 3))))


def test_a_wrong_channel_count_is_named():
    g = Graph()
    y = g.Relu(g.Conv(g.input(g.random(1, 5, 8, 8)), g.random(8, 4, 3, 3)))
    g.check_refused(y, cause="5 channels")


@seeds(20)
def test_the_fused_convolutions_of_onnxruntime(seed):
    g = Graph(seed, opset=10 if seed % 3 == 0 else 21)
    x = convolve(g, g.input(g.random(1, 3, 9, 9)), 3, 8)
    name, parameters = g.pick(
        ("Relu", []),
        ("Clip", [0.0, 1.5]),
        ("LeakyRelu", [0.3]),
        ("HardSigmoid", [0.1, 0.4]),
        ("HardSwish", []),
        ("", []),
    )
    attrs = {"activation": name} | ({"activation_params": parameters} if parameters else {})
    terms = [g.pick(None, g.random(8)), g.pick(None, x)]
    y = g.FusedConv(x, g.random(8, 8, 1, 1), *terms, domain="com.microsoft", **attrs)
    g.check(convolve(g, y, 8, 4, 1), runs="Convolution Transpose")
