"""What exporters spell out is fused, and what only looks like it is not."""

import math

import numpy as np
import onnx
import pytest

from backend import Graph, seeds
from harness import OWN_MODELS, onnxlight
from samples import ints

ROOT_TWO = math.sqrt(2)


def tanh_gelu(g, x, cube, slope=0.044715):
    inner = g.Mul(g.Add(x, g.Mul(cube, slope)), math.sqrt(2 / math.pi))
    return g.Mul(g.Mul(x, 0.5), g.Add(g.Tanh(inner), 1.0))


ACTIVATIONS = {
    "gelu": lambda g, x: g.Mul(g.Mul(x, g.Add(g.Erf(g.Div(x, ROOT_TWO)), 1.0)), 0.5),
    "gelu, halved first": lambda g, x: g.Mul(g.Mul(0.5, x), g.Add(1.0, g.Erf(g.Div(x, ROOT_TWO)))),
    "gelu, halved gate": lambda g, x: g.Mul(x, g.Mul(g.Add(g.Erf(g.Mul(x, 0.5**0.5)), 1.0), 0.5)),
    "tanh gelu, power": lambda g, x: tanh_gelu(g, x, g.Pow(x, 3.0)),
    "tanh gelu, products": lambda g, x: tanh_gelu(g, x, g.Mul(x, g.Mul(x, x))),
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
    g.check(ACTIVATIONS[name](g, x), runs="Activation")


@pytest.mark.parametrize("name", LOOKALIKES)
def test_lookalike(name):
    g = Graph()
    g.check(LOOKALIKES[name](g, g.input(g.random(3, 37) * 3)))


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
    g.check(y, runs="LayerNorm" if centered else "RmsNorm")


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
    g.check(g.Transpose(g.MatMul(weights, v), perm=[0, 2, 1, 3]), runs="Attention")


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
    g.check(*g.Attention(*names, is_causal=g.pick(0, 1), outputs=3, **attrs))


@pytest.mark.parametrize("path", OWN_MODELS, ids=lambda path: path.parent.name)
def test_no_fused_node_reaches_a_saved_model(path, tmp_path):
    onnxlight("convert", path, tmp_path / "out.onnx", "--optimize", "--inline")
    imports = {each.domain for each in onnx.load(tmp_path / "out.onnx").opset_import}
    assert "onnxlight.cpu" not in imports
    assert b"onnxlight.cpu" not in (tmp_path / "out.onnx").read_bytes()
