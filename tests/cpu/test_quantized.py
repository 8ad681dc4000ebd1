"""Convolutions of bytes."""

import numpy as np
import pytest

from backend import Graph, activate, seeds
from test_images import window

MICROSOFT = {"domain": "com.microsoft"}


def codes(g, dtype, *shape):
    limits = np.iinfo(dtype)
    return np.asarray(g.rng.integers(limits.min, limits.max + 1, shape)).astype(dtype)


class Layer:
    """Its scales are powers of two and its sums are small, so no order of steps rounds."""

    def __init__(self, g, group=1, depthwise=False):
        rank = g.pick(1, 2, 2)
        kernel = [g.pick(*((2, 3, 3, 5, 7) if depthwise else (1, 1, 2, 3, 3))) for _ in range(rank)]
        self.attrs, sizes = window(g, rank, kernel)
        self.attrs["group"] = group = g.size(65) if depthwise else group
        inputs, outputs = (1, group) if depthwise else (g.size(24), g.size(100 // group) * group)
        x_type, w_type, y_type = (g.pick(np.uint8, np.int8) for _ in range(3))
        self.x = codes(g, x_type, g.pick(1, 2), inputs * group, *sizes)
        self.x_parameters = [2.0**-6, codes(g, x_type)]
        channels = g.pick((), (outputs,))
        self.w_scale = np.float32(2.0 ** g.rng.integers(-8, -6, channels))
        self.w = [codes(g, w_type, outputs, inputs, *kernel), self.w_scale]
        self.w.append(g.pick(codes(g, w_type, *channels), np.zeros(channels, w_type)))
        self.bias = codes(g, np.int16, outputs).astype(np.int32)
        self.y_parameters = [2.0**-2, codes(g, y_type)]


@seeds(50)
def test_conv_integer(seed):
    g = Graph(seed)
    layer = Layer(g, group=g.pick(1, 1, 2, 6), depthwise=seed >= 40)
    zeros = [g.pick(None, g.input(layer.x_parameters[1])), g.pick(None, layer.w[2])]
    g.check(
        g.ConvInteger(g.input(layer.x), layer.w[0], *zeros, **layer.attrs),
        error=0,
        tuned="ConvInteger",
    )


@seeds(90)
def test_qlinear_conv(seed):
    g = Graph(seed)
    layer = Layer(g, group=g.pick(1, 1, 3, 8, 12), depthwise=seed >= 60)
    rest = [*layer.x_parameters, *layer.w, *layer.y_parameters, g.pick(None, layer.bias)]
    if seed % 3:
        y = g.QLinearConv(g.input(layer.x), *rest, **layer.attrs)
    else:
        x = g.input(np.moveaxis(layer.x, 1, -1))
        y = g.QLinearConv(x, *rest, channels_last=1, **layer.attrs, **MICROSOFT)
    y = g.QLinearAdd(*[y, *layer.y_parameters] * 2, *layer.y_parameters, **MICROSOFT)
    g.check(y, runs="IntegerConvolution Transpose Identity", error=0)


@seeds(120)
def test_conv_between_quantizations(seed):
    g = Graph(seed)
    layer = Layer(g, group=g.pick(1, 1, 4), depthwise=seed >= 60)
    x = g.DequantizeLinear(g.input(layer.x), *layer.x_parameters)
    weights = g.DequantizeLinear(*layer.w, axis=0)
    bias = g.pick(None, g.DequantizeLinear(layer.bias, layer.w_scale / np.float32(64), axis=0))
    y = g.Conv(x, weights, bias, **layer.attrs)
    if seed % 2:
        y = g.QuantizeLinear(g.pick(y, g.Relu(y)) if seed % 4 == 1 else y, *layer.y_parameters)
        g.check(y, runs="IntegerConvolution Transpose", error=0)
    else:
        g.check(activate(g, y), runs="IntegerConvolution Transpose")


@seeds(20)
def test_conv_of_dynamically_quantized_images(seed):
    g = Graph(seed)
    layer = Layer(g, group=g.pick(1, 2), depthwise=seed % 3 == 0)
    ones = [1] * (layer.x.ndim - 2)
    x = g.input(g.random(*layer.x.shape))
    if seed % 2:  # Exact, and channels-last after it.
        x = g.Conv(x, np.ones((layer.x.shape[1], 1, *ones), np.float32), group=layer.x.shape[1])
    x, scale, zero = g.DynamicQuantizeLinear(x, outputs=3)
    sums = g.ConvInteger(x, layer.w[0], zero, codes(g, layer.w[0].dtype), **layer.attrs)
    y = g.Mul(g.Cast(sums, to=1), g.Mul(scale, 0.003))
    y = g.pick(lambda: y, lambda: g.Add(y, g.random(1, len(layer.bias), *ones)))()
    if seed % 5 == 0:
        y = g.BatchNormalization(y, *[g.random(len(layer.bias)) ** 2] * 4)
    runs = "Convolution DynamicQuantizeLinear Formula IntegerConvolution Transpose"
    g.check(activate(g, y), runs=runs)


# Several blocks of positions, in rows and within a row, and windows far apart or far outside.
@pytest.mark.parametrize("group", [1, 2, 20])
@pytest.mark.parametrize(
    ("sizes", "kernel", "attrs"),
    [
        ((75, 70), (3, 3), {"pads": [1] * 4}),
        ((2, 5200), (2, 3), {"pads": [0, 2, 1, 0]}),
        ((5200,), (9,), {"dilations": [3], "pads": [12, 12]}),
        ((40, 45), (1, 1), {"strides": [2, 2]}),
        ((40, 45), (3, 2), {"strides": [5, 7], "dilations": [2, 3]}),
        ((3, 4), (1, 6), {"dilations": [1, 900], "pads": [1, 1800, 0, 2700]}),
        ((3, 4), (2, 2), {"strides": [500, 2], "pads": [1000, 5, 600, 9]}),
    ],
)
def test_large_and_sparse_windows(sizes, kernel, attrs, group):
    g = Graph(group)
    x = g.input(codes(g, g.pick(np.uint8, np.int8), 2, 20, *sizes))
    weights = codes(g, np.int8, 20, 20 // group, *kernel)
    y = g.ConvInteger(x, weights, codes(g, g.feeds[x].dtype), group=group, **attrs)
    g.check(y, tuned="ConvInteger", error=0)


@pytest.mark.parametrize("group", [1, 32])
@pytest.mark.parametrize("weight", [-128, 127])
def test_the_largest_codes_do_not_saturate(weight, group):
    g = Graph()
    x = g.input(np.full((1, 32, 4, 9), 255, np.uint8))
    y = g.ConvInteger(x, np.full((32, 32 // group, 4, 3), weight, np.int8), group=group)
    g.check(y, tuned="ConvInteger", error=0)


def like_trained(g, dtype, *shape):
    """Mostly small, which AVX2 multiplies in pairs of bytes, with a few runs of the largest."""
    weights = np.clip(g.rng.normal(0, g.pick(10, 30), shape), -128, 127).astype(np.int8)
    for start in g.rng.integers(weights.size, size=weights.size // 600):
        weights.flat[start : start + 3] = g.pick(-128, 127, -65, 65, -64, 64)
    return weights if dtype == np.int8 else weights.view(np.uint8) ^ 0x80


@seeds(24)
def test_a_few_large_weights_among_small_ones(seed):
    g = Graph(seed)
    dtype, group = g.pick(np.uint8, np.int8), g.pick(1, 1, 2)
    k, n = g.pick(31, 64, 130) * group, g.pick(8, 17, 48, 100) * group
    x = np.maximum(codes(g, np.uint8, 1, k, 3, g.size(17)), g.pick(0, 255), dtype=np.uint8)
    zeros = [codes(g, np.uint8), g.pick(None, codes(g, dtype, n))]
    if seed % 2:
        weights = like_trained(g, dtype, n, k // group, *g.pick((1, 1), (3, 3)))
        y = g.ConvInteger(g.input(x), weights, *zeros, group=group, pads=[1] * 4)
        g.check(y, tuned="ConvInteger", error=0)
    else:
        weights = g.name_of(like_trained(g, dtype, k, n))
        g.check(
            g.MatMulInteger(g.input(x.swapaxes(1, 3)), weights, *zeros),
            tuned="MatMulInteger",
            error=0,
        )
        # A zero point for each row is left to the plain kernel, which gets the weights back.
        rows = g.input(x[0, :, 0].T), weights, g.input(codes(g, np.uint8, x.shape[3]))
        g.check(g.MatMulInteger(*rows), error=0)


def test_weights_with_a_scale_for_each_input_stay_in_float():
    g = Graph()
    x = g.DequantizeLinear(g.input(codes(g, np.uint8, 1, 4, 5, 5)), 0.5, np.uint8(3))
    weights = g.DequantizeLinear(codes(g, np.int8, 4, 4, 1, 1), g.random(4), axis=1)
    g.check(g.Conv(x, weights), runs="DequantizeLinear Convolution Transpose")


@seeds(40)
def test_products_of_dequantized_factors(seed):
    g = Graph(seed)
    m, n, k = g.size(), g.size(), g.size()
    a_type, b_type = (g.pick(np.uint8, np.int8) for _ in range(2))
    a = g.DequantizeLinear(g.input(codes(g, a_type, m, k)), 0.02, g.pick(None, codes(g, a_type)))
    axis, count = g.pick((1, ()), (1, (n,)), (0, (k,)))
    zeros = g.pick(None, codes(g, b_type, *count))
    b = g.DequantizeLinear(codes(g, b_type, k, n), g.random(*count) / 50, zeros, axis=axis)
    y = g.Add(g.MatMul(a, b) if seed % 4 else g.Gemm(a, b), g.random(n))
    g.check(y, runs="IntegerDense" if axis == 1 else "IntegerDense Dense DequantizeLinear")


class Factors:
    """As exact as a Layer. Each factor has its codes, its scale and its zero point."""

    def __init__(self, g, transposed=False):
        m, self.n, self.k = g.size(), g.size(), g.size()
        a_type, b_type, y_type = (g.pick(np.uint8, np.int8) for _ in range(3))
        one, columns = g.pick((), (1,)), g.pick((), (1,), (self.n,))
        scale = np.full(one, 2.0**-6, np.float32)
        self.a = [g.input(codes(g, a_type, m, self.k)), scale, codes(g, a_type, *one)]
        shape = (self.n, self.k) if transposed else (self.k, self.n)
        scales = np.float32(2.0 ** g.rng.integers(-8, -6, columns))
        self.b = [codes(g, b_type, *shape), scales, codes(g, b_type, *columns)]
        self.y = [2.0**-2, codes(g, y_type)]


@seeds(30)
def test_qlinear_matmul(seed):
    g = Graph(seed)
    f = Factors(g)
    g.check(g.QLinearMatMul(*f.a, *f.b, *f.y), runs="IntegerDense", error=0)


def test_qlinear_matmul_of_two_batches():
    g = Graph()
    a, b = (
        [g.input(codes(g, np.uint8, 2, 3, *shape)), 2.0**-6, codes(g, np.uint8)]
        for shape in ((9, 17), (17, 33))
    )
    y = g.QLinearMatMul(*a, *b, 2.0**-2, np.uint8(100))
    g.check(y, runs="DequantizeLinear MatMul QuantizeLinear", error=0)


def test_qlinear_matmul_with_a_scale_for_each_row_stays_plain():
    g = Graph()
    a = [g.input(codes(g, np.uint8, 4, 4)), np.float32([1, 2, 4, 8]) / 64, codes(g, np.uint8, 4)]
    b = [codes(g, np.int8, 4, 4), 2.0**-6, np.int8(0)]
    g.check(g.QLinearMatMul(*a, *b, 1.0, np.uint8(100)), runs="QLinearMatMul", error=0)


@seeds(30)
def test_qgemm(seed):
    g = Graph(seed)
    f = Factors(g, transposed=seed % 2)
    bias = g.pick(None, codes(g, np.int16, f.n).astype(np.int32))
    attrs = {"transB": seed % 2, "alpha": g.pick(1.0, 0.5)}
    y = g.QGemm(*f.a, *f.b, bias, *g.pick([], f.y), **attrs, **MICROSOFT)
    in_float = "DequantizeLinear Dense Gemm QuantizeLinear"
    g.check(y, runs="Identity " + ("IntegerDense" if attrs["alpha"] == 1 else in_float), error=0)


@seeds(30)
def test_products_that_give_floats(seed):
    g = Graph(seed)
    f = Factors(g)
    bias = g.pick(None, g.random(f.n))
    if seed % 2:
        y = g.DynamicQuantizeMatMul(g.input(g.random(2, g.size(), f.k)), *f.b, bias, **MICROSOFT)
    else:
        pairs = (part for pair in zip(f.a, f.b, strict=True) for part in pair)
        y = g.MatMulIntegerToFloat(*pairs, bias, **MICROSOFT)
    g.check(activate(g, y), runs="DynamicQuantizeLinear IntegerDense")


@seeds(10)
def test_the_maximum_of_bytes(seed):
    g = Graph(seed)
    layer = Layer(g)
    parameters = [*layer.x_parameters, *layer.w, *layer.y_parameters]
    x = g.QLinearConv(g.input(layer.x), *parameters, **layer.attrs)
    ones = [1] * (layer.x.ndim - 2)
    y = g.MaxPool(x, kernel_shape=[3] * len(ones), strides=[2] * len(ones), pads=ones * 2)
    g.check(y, runs="IntegerConvolution Pool Transpose", error=0)
