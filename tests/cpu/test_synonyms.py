"""The operators that onnxruntime saves run as the same fused nodes as their originals."""

import numpy as np
import onnx
import onnxruntime
import pytest

from backend import Graph, seeds
from sessions import assert_same, run_ours, run_reported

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


@pytest.mark.parametrize("opset", [9, 10, 13])
def test_a_network_that_onnxruntime_has_put_in_blocks(opset, tmp_path):
    g = Graph(opset=opset, declares_inputs=True)

    def convolve(x, inputs, outputs, kernel=3, group=1):
        weights = g.random(outputs, inputs // group, kernel, kernel) / 8
        return g.Conv(x, weights, g.random(outputs), pads=[kernel // 2] * 4, group=group)

    x = g.Relu(convolve(g.input(g.random(2, 3, 8, 8)), 3, 32))
    x = g.Add(convolve(x, 32, 32, group=32), convolve(g.input(g.random(2, 20, 8, 8)), 20, 32))
    x = g.Mul(x, g.Sigmoid(convolve(g.GlobalAveragePool(x), 32, 32, 1)))
    small, scales = g.MaxPool(x, kernel_shape=[2, 2], strides=[2, 2]), np.float32([1, 1, 2, 2])
    if opset < 11:
        large = (g.Upsample if opset == 9 else g.Resize)(small, scales)
    else:
        large = g.Resize(small, None, scales, mode="linear")
    model = g.model(convolve(g.Concat(x, large, axis=1), 64, 5))
    model.graph.output[0].type.tensor_type.elem_type = onnx.TensorProto.FLOAT
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath, options.log_severity_level = str(tmp_path / "saved.onnx"), 3
    onnxruntime.InferenceSession(model.SerializeToString(), options)
    saved = onnx.load(tmp_path / "saved.onnx")
    if not any(node.domain == "com.microsoft.nchwc" for node in saved.graph.node):
        pytest.skip("onnxruntime has no blocks for this processor")
    got, report = run_reported(saved, g.feeds, "cpu")
    assert_same(got, run_ours(model, g.feeds), rtol=0, atol=1e-4)
    assert {node.domain for node in report.nodes} <= {"", "onnxlight.cpu"}
    assert sum(node.op_type == "Convolution" for node in report.nodes) == 5
