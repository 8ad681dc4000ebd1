"""What exporters spell out is fused, and what only looks like it is not."""

import math
from collections import Counter

import numpy as np
import onnx
import pytest

from backend import Graph, seeds
from harness import OWN_MODELS, onnxlight
from oracle import feeds_of
from samples import ints
from sessions import SessionError, assert_same, run_ours, run_reported

ROOT_TWO = math.sqrt(2)


def report_of(g, *outputs):
    report = run_reported(g.model(*outputs), g.feeds, "cpu")[1]
    assert report.warnings == []
    return report


def check_whole(g, y, fused, **options):
    """All nodes have become that one, which needed no fallback, and gives the plain result."""
    g.check(y, runs=fused, **options)
    (node,) = report_of(g, y).nodes
    assert (node.op_type, node.handling, node.fallbacks) == (fused, "fused", 0)
    assert sorted(node.fused_from) == sorted((n.op_type, n.output[0]) for n in g.nodes)


def tanh_gelu(g, x, cube, slope=0.044715):
    inner = g.Mul(g.Add(x, g.Mul(cube, slope)), math.sqrt(2 / math.pi))
    return g.Mul(g.Mul(x, 0.5), g.Add(g.Tanh(inner), 1.0))


ACTIVATIONS = {
    "gelu": lambda g, x: g.Mul(g.Mul(x, g.Add(g.Erf(g.Div(x, ROOT_TWO)), 1.0)), 0.5),
    "gelu, halved first": lambda g, x: g.Mul(g.Mul(0.5, x), g.Add(1.0, g.Erf(g.Div(x, ROOT_TWO)))),
    "gelu, halved gate": lambda g, x: g.Mul(x, g.Mul(g.Add(g.Erf(g.Mul(x, 0.5**0.5)), 1.0), 0.5)),
    "tanh gelu, power": lambda g, x: tanh_gelu(g, x, g.Pow(x, 3.0)),
    "tanh gelu, products": lambda g, x: tanh_gelu(g, x, g.Mul(x, g.Mul(x, x))),
    "tanh gelu, factored": lambda g, x: g.Mul(
        g.Mul(x, 0.5),
        g.Add(1.0, g.Tanh(g.Mul(g.Mul(x, 0.79788456), g.Add(1.0, g.Mul(g.Mul(x, 0.044715), x))))),
    ),
    "tanh gelu, multiplied out": lambda g, x: g.Mul(
        g.Div(g.Add(g.Tanh(g.Mul(x, g.Add(g.Mul(g.Mul(x, x), 0.0356774), 0.797885))), 1.0), 2.0), x
    ),
    "silu": lambda g, x: g.Mul(g.Sigmoid(x), x),
    "quick gelu": lambda g, x: g.Mul(x, g.Sigmoid(g.Mul(x, 1.702))),
    "hard swish": lambda g, x: g.Mul(x, g.HardSigmoid(x, alpha=1 / 6)),
}
LOOKALIKES = {
    "another divisor": lambda g, x: g.Mul(g.Mul(x, g.Add(g.Erf(g.Div(x, 1.41)), 1.0)), 0.5),
    "another factor": lambda g, x: g.Mul(g.Mul(x, g.Add(g.Erf(g.Div(x, ROOT_TWO)), 1.0)), 0.6),
    "inverted": lambda g, x: g.Mul(g.Mul(x, g.Add(g.Erf(g.Div(ROOT_TWO, x)), 1.0)), 0.5),
    "another slope": lambda g, x: tanh_gelu(g, x, g.Pow(x, 3.0), 0.04),
    "a square": lambda g, x: tanh_gelu(g, x, g.Mul(x, x)),
    "a gate of another value": lambda g, x: g.Mul(g.Sigmoid(g.Abs(x)), x),
    "a constant with axes": lambda g, x: g.Mul(x, g.Sigmoid(g.Mul(x, g.random(1, 1, 1, 1)))),
}


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize("name", ACTIVATIONS)
def test_activation(name, dtype):
    g = Graph(dtype=dtype)
    x = g.input(g.spoiled(g.random(3, 37) * 3))
    check_whole(g, ACTIVATIONS[name](g, x), "Activation")


@pytest.mark.parametrize("name", LOOKALIKES)
def test_lookalike(name):
    g = Graph()
    y = LOOKALIKES[name](g, g.input(g.random(3, 37) * 3))
    g.check(y)
    assert "Activation" not in {node.op_type for node in report_of(g, y).nodes}


def test_doubles_are_left_to_the_plain_kernels():
    g = Graph(dtype=np.float64)
    y = ACTIVATIONS["gelu"](g, g.input(g.random(5)))
    assert [node.op_type for node in report_of(g, y).nodes] == [n.op_type for n in g.nodes]


def test_the_report_names_the_value_that_stood_in_the_way():
    g = Graph()
    x = g.input(g.random(5))
    gate = g.Sigmoid(x)
    y = g.Mul(x, gate)
    g.check(y, gate)
    reason = report_of(g, y, gate).only("Mul").reason
    assert reason == f'not fused into an activation: "{gate}" is needed elsewhere'


def test_the_report_says_what_was_folded_and_why_nothing_was():
    def notes(opset):
        g = Graph(opset=opset)
        return report_of(g, g.Add(g.Identity(g.input(g.random(2))), g.Neg(g.random(2)))).notes

    assert notes(21) == ["identities removed: 1", "nodes folded to constants: 1"]
    (note,) = notes(6)
    assert note.startswith("nothing is folded or fused")
    assert "before opset 7" in note


def image_layers(g):
    x = g.Conv(g.input(g.random(1, 4, 6, 6)), g.random(4, 4, 1, 1))
    y = g.BatchNormalization(g.Conv(x, g.random(4, 4, 1, 1)), *[g.random(4) ** 2] * 4)
    y = g.Clip(g.Add(g.Mul(y, g.random(4, 1, 1)), x), 0.0, 6.0)
    return g.ReduceMean(g.MaxPool(g.Abs(y), kernel_shape=[2, 2]), ints(2, 3))


def attention_layer(g):
    q, k, v = (g.Transpose(g.input(g.random(1, 3, 2, 4)), perm=[0, 2, 1, 3]) for _ in range(3))
    scores = g.MatMul(g.Mul(q, 0.5), g.Transpose(k, perm=[0, 1, 3, 2]))
    return g.MatMul(g.Softmax(g.Cast(scores, to=1)), v)


def integer_layers(g):
    def dequantized(codes):
        return g.DequantizeLinear(codes, 0.5, np.int8(1))

    x = dequantized(g.input(np.ones((1, 2, 3), np.int8)))
    y = g.QuantizeLinear(g.Conv(x, dequantized(np.ones((2, 2, 1), np.int8))), 0.5, np.int8(0))
    return g.MatMul(dequantized(y), dequantized(np.ones((3, 2), np.int8)))


LAYERS = {
    "activation": lambda g: ACTIVATIONS["tanh gelu, power"](g, g.input(g.random(3))),
    "normalization": lambda g: spell_normalization(g, g.input(g.random(2, 4)), -1, True, 4),
    "product": lambda g: g.Relu(g.Add(g.Gemm(g.input(g.random(2, 4)), g.random(4, 3)), 1.0)),
    "attention": attention_layer,
    "images": image_layers,
    "integers": integer_layers,
}


@pytest.mark.parametrize("name", LAYERS)
def test_no_fusion_hides_an_attribute_that_it_does_not_know(name):
    g = Graph()
    y = LAYERS[name](g)
    assert "fused" in {node.handling for node in report_of(g, y).nodes}
    for index in range(len(g.nodes)):
        model = g.model(y)
        model.graph.node[index].attribute.append(onnx.helper.make_attribute("novel", 1))
        with pytest.raises(SessionError, match="novel"):
            run_ours(model, g.feeds, "cpu")


def test_a_convolution_stands_for_what_it_took_in():
    g = Graph()
    y = image_layers(g)
    g.check(y)
    nodes = report_of(g, y).nodes
    assert [(node.op_type, [op for op, _ in node.fused_from]) for node in nodes] == [
        ("Convolution", ["Conv"]),
        ("Convolution", ["Conv", "BatchNormalization", "Mul", "Add", "Clip"]),
        ("Abs", []),
        ("Pool", ["MaxPool"]),
        ("Pool", ["ReduceMean"]),
        ("Transpose", []),
    ]


def test_a_factor_that_would_overflow_the_weights_stays_out():
    g = Graph()
    x = g.input(g.random(1, 2, 3, 3) * np.float32(1e-30))
    y = g.Mul(g.Conv(x, g.random(2, 2, 1, 1) * np.float32(1e25)), 1e25)
    g.check(y)
    assert "too large" in report_of(g, y).only("Mul").reason


@pytest.mark.parametrize("operator", ["MatMul", "Conv"])
@pytest.mark.parametrize(("code", "zero"), [(120, 0), (-128, 127), (121, 120), (3, 0)])
def test_dequantized_sums_do_not_wrap_around(operator, code, zero):
    """Those that cannot pass 32 bits still run on bytes, however long they are."""
    g, terms = Graph(), 100_352
    shapes = {"MatMul": [(1, terms), (terms, 2)], "Conv": [(1, terms, 1), (2, terms, 1)]}[operator]
    x = g.DequantizeLinear(g.input(np.full(shapes[0], 200, np.uint8)), 0.125, np.uint8(0))
    w = g.DequantizeLinear(np.full(shapes[1], code, np.int8), 0.125, np.int8(zero))
    (y,), report = run_reported(g.model(getattr(g, operator)(x, w)), g.feeds, "cpu")
    np.testing.assert_allclose(y.ravel(), [terms * 25 * (code - zero) / 8] * 2, rtol=1e-3)
    on_bytes = any(node.op_type.startswith("Integer") for node in report.nodes)
    assert on_bytes == (abs(code - zero) < 10)


@pytest.mark.parametrize("seed", range(8))
def test_quantized_products_take_parameters_with_and_without_an_axis(seed):
    g = Graph(seed)

    def parameters():
        return np.full(g.pick((), (1,)), 0.25, np.float32), np.full(g.pick((), (1,)), 3, np.uint8)

    a = g.input(np.full(g.pick((4,), (2, 4)), 7, np.uint8))
    y = g.QLinearMatMul(
        a, *parameters(), np.full((4, 3), 5, np.uint8), *parameters(), *parameters()
    )
    g.check(y, runs="IntegerDense", error=0)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("opset", "axis"), [(11, -1), (13, 0), (21, -1)])
def test_a_spelled_out_log_softmax_keeps_a_near_certainty(dtype, opset, axis):
    g = Graph(opset=opset, dtype=dtype)

    def reduce(op, value, since):
        if opset >= since:
            return getattr(g, op)(value, ints(axis))
        return getattr(g, op)(value, axes=[axis])

    x = g.input(np.array([0, -40], dtype))
    shifted = g.Sub(x, reduce("ReduceMax", x, 18))
    y = g.Sub(shifted, g.Log(reduce("ReduceSum", g.Exp(shifted), 13)))
    outputs, report = run_reported(g.model(y), g.feeds, "cpu")
    assert_same(outputs, [np.array([-math.exp(-40), -40], dtype)], rtol=1e-4, atol=0)
    assert len(report.only("LogSoftmax").fused_from) == 6


def spell_normalization(g, x, axis, centered, length):
    def mean(value):
        return (
            g.ReduceMean(value, ints(axis)) if g.opset >= 18 else g.ReduceMean(value, axes=[axis])
        )

    x = g.Sub(x, mean(x)) if centered else x
    square = g.pick(lambda: g.Pow(x, 2.0), lambda: g.Mul(x, x))()
    deviation = g.Sqrt(g.Add(mean(square), 1e-5))
    y = g.pick(
        lambda: g.Div(x, deviation),
        lambda: g.Mul(x, g.Reciprocal(deviation)),
        lambda: g.Mul(g.Div(1.0, deviation), x),
    )()
    y = g.Mul(g.random(length), y)
    return g.Add(y, g.random(length)) if g.pick(True, False) else y


@seeds(30)
def test_normalization(seed):
    g = Graph(seed, opset=17 if seed % 2 else 21)
    length, centered = g.size() + 2, g.pick(True, False)
    x = g.random(2, g.size(17), length) + 2
    x = g.input(g.spoiled(x) if seed % 4 == 1 else x)
    y = spell_normalization(g, x, g.pick(-1, 2), centered, length)
    check_whole(g, y, "LayerNorm" if centered else "RmsNorm")


@pytest.mark.parametrize("axis", [0, 1, -2])
def test_a_normalization_along_another_axis(axis):
    g = Graph()
    g.check(spell_normalization(g, g.input(g.random(6, 6, 6)), axis, True, 6))


@seeds(80)
def test_spelled_out_attention(seed):
    g = Graph(seed, dtype=np.float16 if seed % 10 == 0 else np.float32)
    items, heads, queries, keys = g.pick(1, 2), g.size(5), g.size(), g.size() + 1
    size, value_size = g.size(65) + 1, g.size(65) + 1
    q = g.Transpose(g.input(g.random(items, queries, heads, size)), perm=[0, 2, 1, 3])
    k = g.Transpose(g.input(g.random(items, keys, heads, size)), perm=[0, 2, 3, 1])
    v = g.Transpose(g.input(g.random(items, keys, heads, value_size)), perm=[0, 2, 1, 3])
    scores = g.pick(
        lambda: g.Div(g.MatMul(q, k), size**0.5),
        lambda: g.MatMul(g.Mul(q, size**-0.25), g.Mul(k, size**-0.25)),
    )()
    if g.pick(True, False):
        visible = g.input(g.rng.random(g.pick((queries, keys), (items, 1, 1, keys))) < 0.8)
        scores = g.Where(visible, scores, g.pick(-1e4, -math.inf))
    if g.pick(True, False):
        bias = g.random(*g.pick((items, 1, 1, keys), (heads, queries, keys)))
        scores = g.Add(scores, g.input(g.spoiled(bias) if seed % 4 == 1 else bias))
    weights = g.Softmax(scores, axis=g.pick(-1, 3))
    if g.pick(True, False):
        weights = g.Where(g.IsNaN(weights), 0.0, weights)
    check_whole(g, g.Transpose(g.MatMul(weights, v), perm=[0, 2, 1, 3]), "Attention")


@pytest.mark.parametrize(
    ("query", "key", "bias", "axis"),
    [
        ((2, 3, 4, 5), (2, 3, 5, 4), (4,), 2),
        ((1, 3, 4, 5), (2, 3, 5, 4), (4,), -1),
        ((3, 4, 5), (3, 5, 4), (2, 1, 1, 4), -1),
        ((2, 2, 3, 4, 5), (5, 4), (4, 1), -1),
        ((3, 0, 5), (3, 5, 4), (4,), -1),
    ],
)
def test_attention_of_unusual_shapes(query, key, bias, axis):
    g = Graph()
    scores = g.MatMul(g.input(g.random(*query)), g.input(g.random(*key)))
    weights = g.Softmax(g.Add(scores, g.input(g.random(*bias))), axis=axis)
    g.check(g.MatMul(weights, g.input(g.random(4, 6))))


@seeds(60)
def test_the_attention_operator(seed):
    g = Graph(seed, opset=23)
    items, groups, queries, past = g.pick(1, 2), g.size(3), g.size(), g.pick(0, g.size())
    heads, size = groups * g.size(3), g.size(65)
    keys = g.pick(queries, g.size())
    lengths = ((heads, queries), (groups, keys), (groups, keys))
    if g.pick(True, False):
        inputs, attrs = [g.random(items, count, length, size) for count, length in lengths], {}
    else:
        inputs = [g.random(items, length, count * size) for count, length in lengths]
        attrs = {"q_num_heads": heads, "kv_num_heads": groups}
    bias = g.random(*g.pick((), (items, 1)), queries, past + keys)
    inputs += [g.pick(None, bias, bias > -0.5)]
    inputs += [g.random(items, groups, past, size) for _ in range(2 if past else 0)]
    names = [None if value is None else g.input(value) for value in inputs]
    results = g.Attention(*names, is_causal=g.pick(0, 1), outputs=3, **attrs)
    is_one_number = (past + keys) * size == 1
    g.check(*results, tuned=None if is_one_number else "Attention")


FUSED_IN_EXPORTED_MODELS = {
    "bert_dynamo": {"Dense": 13, "Attention": 2},
    "bert_int8_dynamic": {"IntegerDense": 13, "Attention": 2, "LayerNorm": 5},
    "convnext": {"Dense": 6, "Convolution": 5, "Pool": 1, "Formula": 3},
    "gru_audio": {"Convolution": 1, "Dense": 1, "Formula": 1},
    "llama_kv": {"Attention": 2, "View": 14, "Append": 4, "Dense": 6, "RmsNorm": 5, "Formula": 4},
    "local_functions": {"Dense": 6},
    "mobilenet_int8_qdq": {
        "IntegerConvolution": 15,
        "IntegerDense": 2,
        "ByteAdd": 1,
        "ByteMul": 2,
        "ByteAverage": 3,
        "ByteMap": 1,
    },
    "mobilenet_v3": {"Convolution": 15, "Dense": 1, "Pool": 3},
    "resnet": {"Convolution": 9, "Pool": 2},
    "vit_fp16": {"Dense": 9, "Attention": 2, "View": 28, "Convolution": 1, "Rearrange": 1},
}


@pytest.mark.parametrize("name", FUSED_IN_EXPORTED_MODELS)
def test_exported_models_are_fused(name):
    (path,) = (path for path in OWN_MODELS if path.parent.name == name)
    report = run_reported(onnx.load(path), feeds_of(path), "cpu")[1]
    fused = [node for node in report.nodes if node.handling == "fused"]
    assert Counter(node.op_type for node in fused) == FUSED_IN_EXPORTED_MODELS[name]
    assert not any(node.fallbacks for node in fused)
    assert report.warnings == []


@pytest.mark.parametrize("path", OWN_MODELS, ids=lambda path: path.parent.name)
def test_no_fused_node_reaches_a_saved_model(path, tmp_path):
    onnxlight("convert", path, tmp_path / "out.onnx", "--optimize", "--inline")
    imports = {each.domain for each in onnx.load(tmp_path / "out.onnx").opset_import}
    assert "onnxlight.cpu" not in imports
    assert b"onnxlight.cpu" not in (tmp_path / "out.onnx").read_bytes()
