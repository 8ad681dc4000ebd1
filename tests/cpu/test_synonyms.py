"""The operators that onnxruntime saves run as the same fused nodes as their originals."""

import numpy as np
import pytest

from backend import Graph, seeds

MICROSOFT = {"domain": "com.microsoft"}


@pytest.mark.parametrize("op", ["QuickGelu", "Gelu", "BiasGelu", "FastGelu"])
def test_activations(op):
    g = Graph()
    terms = [g.random(24)] if op in ("BiasGelu", "FastGelu") else []
    product = g.MatMul(g.input(g.random(2, 5, 16)), g.random(16, 24))
    g.check(getattr(g, op)(product, *terms, **MICROSOFT), runs="Dense")


def test_a_convolution_takes_in_quick_gelu():
    g = Graph()
    y = g.Conv(g.input(g.random(1, 3, 8, 8)), g.random(8, 3, 3, 3))
    g.check(g.QuickGelu(y, alpha=1.0, **MICROSOFT), runs="Convolution Transpose")


@pytest.mark.parametrize(
    "attrs",
    [
        {"activation": "Relu"},
        {"activation": "Tanh", "alpha": 0.5},
        {"activation": "LeakyRelu", "activation_alpha": 0.3},
        {"activation": "Elu", "activation_alpha": 0.3},
        {"activation": "HardSigmoid", "activation_alpha": 0.1, "activation_beta": 0.4},
    ],
)
def test_fused_gemm(attrs):
    g = Graph()
    x, weights, bias = g.input(g.random(5, 16)), g.random(24, 16), g.random(24)
    g.check(g.FusedGemm(x, weights, bias, transB=1, **attrs, **MICROSOFT), runs="Dense")


@seeds(16)
def test_fused_matmul(seed):
    g = Graph(seed, declares_inputs=True)
    names = ["transA", "transB", "transBatchA", "transBatchB"]
    attrs = {name: seed >> bit & 1 for bit, name in enumerate(names)}
    a = g.Transpose(g.input(g.random(5, 5, 5, 5)), perm=g.rng.permutation(4).tolist())
    y = g.FusedMatMul(
        a, g.input(g.random(5, 5, 5, 5)), alpha=g.pick(1.0, 0.3), **attrs, **MICROSOFT
    )
    g.check(y, runs="Transpose MatMul Mul")


def test_attention_around_fused_matmul():
    g = Graph(declares_inputs=True)
    q, k, v = (g.Transpose(g.input(g.random(1, 9, 2, 8)), perm=[0, 2, 1, 3]) for _ in range(3))
    scores = g.FusedMatMul(q, k, transB=1, alpha=0.35, **MICROSOFT)
    g.check(g.MatMul(g.Softmax(scores), v), runs="Attention")


@seeds(5)
def test_other_spellings_after_a_convolution(seed):
    g = Graph(seed)
    x = g.Conv(g.input(g.random(1, 3, 8, 8)), g.random(8, 3, 1, 1))
    y = g.Conv(x, g.random(8, 8, 1, 1))
    y = [
        lambda: g.Relu(g.Sum(y, x)),
        lambda: g.PRelu(y, np.float32([0.25])),
        lambda: g.Mul(y, g.Tanh(g.Softplus(y))),
        lambda: g.Div(g.Mul(y, g.Clip(g.Add(y, 3.0), 0.0, 6.0)), 6.0),
        lambda: g.Selu(y),
    ][seed]()
    g.check(y, runs="Convolution Transpose")
