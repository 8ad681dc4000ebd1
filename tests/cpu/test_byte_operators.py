"""What stands between quantized layers, in QDQ form and in onnxruntime's own, stays in bytes."""

import numpy as np
import pytest

from backend import SETTINGS, Graph, seeds
from samples import ints
from sessions import run_ours, run_reported
from test_quantized import MICROSOFT, codes


class Bytes:
    """A quantized value. Scales that are powers of two leave no rounding but the last."""

    def __init__(self, g, name, scheme):
        self.g, self.name, self.scheme = g, name, scheme
        self.inputs = [name, *scheme]

    def real(self):
        return self.g.DequantizeLinear(*self.inputs)


class ByteGraph(Graph):
    def __init__(self, seed=0, exact=True):
        super().__init__(seed)
        self.type, self.exact = self.pick(np.uint8, np.int8), exact
        self.declares_inputs = True

    def scheme(self, dtype=None):
        scale = 2.0 ** self.rng.integers(-6, -3) if self.exact else self.rng.uniform(0.01, 0.06)
        return [float(scale), codes(self, dtype or self.type)]

    def given(self, *shape, dtype=None):
        return Bytes(self, self.input(codes(self, dtype or self.type, *shape)), self.scheme(dtype))

    def quantized(self, real, scheme=None):
        scheme = scheme or self.scheme()
        return Bytes(self, self.QuantizeLinear(real, *scheme), scheme)

    def own(self, op, *operands, **attrs):
        scheme = self.scheme()
        inputs = [value for operand in operands for value in operand.inputs]
        inputs = scheme + inputs if op == "Concat" else inputs + scheme
        return Bytes(self, getattr(self, "QLinear" + op)(*inputs, **attrs, **MICROSOFT), scheme)

    def convolved(self, x, channels, rank=2):
        """The same codes, channels-last, whatever the scale."""
        ones = np.ones((channels, 1, *[1] * rank), np.int8)
        y = self.QLinearConv(*x.inputs, ones, 1.0, np.int8(0), *x.scheme, group=channels)
        return Bytes(self, y, x.scheme)

    def image(self, channels, *sizes):
        return self.convolved(self.given(2, channels, *sizes), channels, len(sizes))

    def operators(self, *outputs):
        report = run_reported(self.model(*outputs), self.feeds, "cpu")[1]
        return [node.op_type for node in report.nodes]


def gated(g, x):
    return g.quantized(g.Mul(x.real(), g.quantized(g.Sigmoid(x.real())).real()))


def shifted(g, x):
    constant = g.DequantizeLinear(codes(g, g.type, *g.pick((), (1,), (1, 1))), *g.scheme())
    return g.quantized(g.Clip(g.Add(x.real(), constant), 0.0, 6.0))


def gated_in_float(g, x):
    real = x.real()
    return g.quantized(g.Mul(real, g.HardSigmoid(real)))


FUNCTIONS = {
    "sigmoid": lambda g, x: g.own("Sigmoid", x),
    "leaky": lambda g, x: g.own("LeakyRelu", x, alpha=0.1),
    "own gate": lambda g, x: g.own("Mul", x, g.own("Sigmoid", x)),
    "gate": gated,
    "gate in float": gated_in_float,
    "shift": shifted,
    "hard swish": lambda g, x: g.quantized(g.HardSwish(x.real())),
    "other type": lambda g, x: g.quantized(x.real(), g.scheme(g.pick(np.uint8, np.int8))),
}


@seeds(3)
@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_of_one_code_is_a_table(name, seed):
    g = ByteGraph(seed, exact=name == "gate in float")
    x = g.given(*[(), (3, 37), (1500,)][seed])
    y = FUNCTIONS[name](g, x).name
    g.check(y, error=0)
    assert g.operators(y) == ["ByteMap"]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_layer_takes_the_table_after_it(name):
    g = ByteGraph(len(name))
    y = FUNCTIONS[name](g, g.image(g.size(), 5, 9)).name
    g.check(y, error=0)
    assert g.operators(y) == ["IntegerConvolution", "Transpose"]


def test_a_table_leaves_what_others_read():
    g = ByteGraph(exact=False)
    first = gated(g, g.image(20, 3, 3))
    real = first.real()
    outputs = [g.quantized(g.Tanh(real)).name, g.Neg(real)]
    g.check(*outputs, error=0)
    assert g.operators(*outputs).count("ByteMap") == 1


def test_a_code_that_a_formula_refuses_need_not_come():
    g = ByteGraph()
    x = g.DequantizeLinear(g.input(np.uint8([1, 2])), 1.0, np.uint8(0))
    y = g.Cast(g.Mod(np.array(7, np.int32), g.Cast(x, to=6)), to=2)
    g.check(y, error=0)


@seeds(48)
def test_arithmetic(seed):
    g = ByteGraph(seed)
    shape = [g.size(3), g.size(9), g.size()]
    shapes = [shape, [g.pick(size, size, 1) for size in shape][g.pick(0, 0, 1, 3) :]]
    g.rng.shuffle(shapes)
    if seed % 2:
        y = g.own(g.pick("Add", "Mul"), *(g.given(*each) for each in shapes))
    else:
        a, b = (g.given(*each, dtype=g.pick(np.uint8, np.int8)).real() for each in shapes)
        real = getattr(g, g.pick("Add", "Sub", "Mul"))(a, b)
        y = g.quantized(
            g.pick(lambda: real, lambda: g.Relu(real), lambda: g.Clip(real, -1.0, 2.0))()
        )
    if seed % 3 == 0:
        y = g.own("Sigmoid", y)
    g.check(y.name, error=0)
    assert g.operators(y.name) in (["ByteAdd"], ["ByteMul"])


@seeds(8)
def test_arithmetic_with_any_scales_is_within_a_step(seed):
    g = ByteGraph(seed, exact=False)
    a, b = g.given(5000), g.given(5000)
    op = g.pick("Add", "Mul")
    y = g.own(op, a, b) if seed % 2 else g.quantized(getattr(g, op)(a.real(), b.real()))
    (got,), (plain,) = (run_ours(g.model(y.name), g.feeds, way) for way in ("cpu", "reference"))
    steps = np.abs(got.astype(int) - plain)
    assert steps.max() <= 1
    assert steps.sum() <= 5


def test_a_sum_of_very_different_scales_stays_in_float():
    g = ByteGraph()
    a, b = g.given(300), g.given(300)
    y = g.quantized(g.Add(a.real(), b.real()), [1e-7, codes(g, g.type)])
    g.check(y.name, runs="DequantizeLinear Add QuantizeLinear", error=0)


def pool_window(g, rank):
    return {
        "kernel_shape": [g.pick(2, 3) for _ in range(rank)],
        "strides": [g.pick(1, 2) for _ in range(rank)],
        "pads": [g.pick(0, 1) for _ in range(2 * rank)],
    }


@seeds(12)
def test_maxima(seed):
    g = ByteGraph(seed, exact=False)
    rank = g.pick(1, 2, 2)
    x = g.image(g.size(), *(g.pick(3, 4, 7, 8) for _ in range(rank)))
    y = g.quantized(g.MaxPool(x.real(), **pool_window(g, rank)), g.pick(None, x.scheme)).name
    g.check(y, runs="IntegerConvolution Pool ByteMap Transpose Identity", error=0)
    y = g.NhwcMaxPool(g.given(2, *[5] * rank, g.size()).name, **pool_window(g, rank), **MICROSOFT)
    g.check(y, tuned="Pool", error=0)


@seeds(30)
def test_means_get_the_nearest_code(seed):
    g = ByteGraph(seed, exact=False)
    rank = g.pick(1, 2, 2)
    x = g.image(g.size(), *(g.pick(3, 4, 7, 8) for _ in range(rank)))
    window = pool_window(g, rank) | g.pick({}, {"count_include_pad": 1}, {"ceil_mode": 1})
    op, attrs = g.pick(("AveragePool", window), ("GlobalAveragePool", {}))
    real = getattr(g, op)(x.real(), **attrs)
    (mean,) = run_ours(g.model(real), g.feeds)
    g.check(real, runs="IntegerConvolution ByteAverage Transpose")
    if seed % 3 == 2:
        last = Bytes(g, g.Transpose(x.name, perm=[0, *range(2, rank + 2), 1]), x.scheme)
        y, mean = g.own(op, last, channels_last=1, **attrs), np.moveaxis(mean, 1, -1)
    else:
        y = g.own(op, x, **attrs) if seed % 3 else g.quantized(real)
    limits = np.iinfo(g.type)
    steps = np.clip(mean / y.scheme[0] + int(y.scheme[1]), limits.min, limits.max)
    for name, threads in SETTINGS:
        (got,) = run_ours(g.model(y.name), g.feeds, "cpu", threads, {"ONNXLIGHT_CPU": name})
        assert got.shape == steps.shape
        assert np.abs(got - steps).max() <= 0.501
    assert set(g.operators(y.name)) - {"Transpose"} == {"IntegerConvolution", "ByteAverage"}


@seeds(8)
def test_batch_normalization(seed):
    g = ByteGraph(seed)
    channels = g.size()
    x = g.image(channels, *g.pick((9,), (3, 8)))
    scale = codes(g, np.int8, channels)
    scale = g.DequantizeLinear(scale, 1 / 64, np.int8(0)) if seed % 2 else np.float32(scale / 64)
    shift, mean = np.float32(codes(g, np.int8, 2, channels) / 128)
    variance = np.float32(4.0 ** g.rng.integers(0, 2, channels))
    real = g.BatchNormalization(x.real(), scale, shift, mean, variance, epsilon=0.0)
    y = g.quantized(g.Relu(real) if seed % 4 < 2 else real).name
    g.check(y, error=0)
    assert g.operators(y) == ["IntegerConvolution", "IntegerConvolution", "Transpose"]


def test_qgemm_with_one_scale_needs_no_axis():
    g = ByteGraph()
    g.opset = 11
    y = g.QGemm(*g.given(3, 9).inputs, codes(g, np.int8, 9, 5), 0.25, np.int8(0), **MICROSOFT)
    g.check(y, runs="IntegerDense Identity", error=0)


def test_an_empty_batch():
    g = ByteGraph()
    x = g.convolved(g.given(0, 4, 3, 3), 4)
    g.check(g.own("GlobalAveragePool", g.own("Add", x, g.own("Sigmoid", x))).name, error=0)


MOVES = {
    "Resize": lambda g, x: g.Resize(x, None, np.float32([1, 1, 2, 2])),
    "Pad": lambda g, x: g.Pad(x, ints(0, 0, 1, 2, 0, 0, 0, 1), mode=g.pick("constant", "edge")),
    "Slice": lambda g, x: g.Slice(x, ints(1), ints(5), ints(1)),
    "Reshape": lambda g, x: g.Flatten(g.Reshape(x, ints(2, 4, -1))),
}


@seeds(3)
@pytest.mark.parametrize("name", MOVES)
def test_codes_are_moved_as_they_are(name, seed):
    g = ByteGraph(seed, exact=False)
    x = g.given(2, 8, 3, 5)
    y = g.quantized(MOVES[name](g, x.real()), x.scheme if seed else None).name
    g.check(y, runs=f"{name} Flatten Identity" + ("" if seed else " ByteMap"), error=0)


@pytest.mark.parametrize(
    "mixing",
    [
        lambda g, x: g.Resize(x, None, np.float32([1, 1, 2, 2]), mode="linear"),
        lambda g, x: g.Pad(x, ints(0, 0, 1, 2, 0, 0, 0, 1), 0.5),
    ],
)
def test_new_values_are_made_in_float(mixing):
    g = ByteGraph()
    y = g.quantized(mixing(g, g.given(1, 2, 3, 5).real())).name
    g.check(y, error=0)
    assert "DequantizeLinear" in g.operators(y)


@seeds(8)
def test_a_block_of_a_detector(seed):
    g = ByteGraph(seed)
    is_own = seed % 2
    x = gated(g, g.image(24, 6, 7))
    left, right = map(g.quantized, g.Split(x.real(), axis=1, num_outputs=2, outputs=2))
    inner = g.convolved(right, 12)
    total = g.own("Add", right, inner) if is_own else g.quantized(g.Add(right.real(), inner.real()))
    parts = [left, right, total]
    if is_own:
        joined = g.own("Concat", *parts, axis=1)
    else:
        joined = g.quantized(g.Concat(*(part.real() for part in parts), axis=1))
    y = g.convolved(joined, 36).name
    g.check(y, runs="IntegerConvolution Split ByteMap ByteAdd Concat Transpose", error=0)
    assert g.operators(y).count("Transpose") == 1


@pytest.mark.parametrize("opset", [11, 13])
def test_softmax(opset):
    g = ByteGraph()
    x = g.given(3, 4, 20)
    y = g.QLinearSoftmax(*x.inputs, 1 / 255.5, codes(g, g.type), axis=1, opset=opset, **MICROSOFT)
    g.check(y, error=0)
    assert ("Softmax" in g.operators(y)) == (opset == 13)


def test_codes_of_another_type_are_refused():
    g = ByteGraph()
    x = Bytes(g, g.input(np.int8([1, 2])), g.scheme(np.uint8))
    g.check_refused(g.quantized(g.Tanh(x.real())).name, cause="int8")
    g.nodes.clear()
    other = g.given(2, dtype=np.uint8)
    g.check_refused(g.quantized(g.Add(x.real(), other.real())).name, cause="int8")
