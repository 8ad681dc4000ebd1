"""What info counts: parameters, multiply-adds, and operators that cannot run."""

import json

import numpy as np
import onnx
import pytest

from command_models import write_model
from harness import OWN_MODELS, RESNET, onnxlight


def info(model, *words):
    return json.loads(onnxlight("info", model, "--json", *words))


def test_resnet_50(tmp_path):
    """torchvision gives 25,557,032 parameters and 4.089 G multiply-adds for it."""
    nodes, shapes = [], {"fc": (1000, 2048), "fc_bias": (1000,)}

    def layer(x, inputs, outputs, size, stride=1):
        y = f"v{len(nodes)}"
        shapes.update({f"{y}w": (outputs, inputs, size, size), f"{y}b": (2, outputs)})
        steps = f"strides = {[stride] * 2}, pads = {[size // 2] * 4}"
        nodes.append(f"{y} = Conv<{steps}>({x}, {y}w)")
        return y

    stem = layer("x", 3, 64, 7, 2)
    nodes.append(
        f"p = MaxPool<kernel_shape = [3, 3], strides = [2, 2], pads = [1, 1, 1, 1]>({stem})"
    )
    x, channels = "p", 64
    for width, blocks in [(64, 3), (128, 4), (256, 6), (512, 3)]:
        for block in range(blocks):
            stride = 2 if block == 0 and width > 64 else 1
            y = layer(
                layer(layer(x, channels, width, 1), width, width, 3, stride), width, 4 * width, 1
            )
            x = layer(x, channels, 4 * width, 1, stride) if block == 0 else x
            nodes.append(f"s{y} = Add({x}, {y})")
            x, channels = f"s{y}", 4 * width
    nodes.append(f"g = GlobalAveragePool({x}) f = Flatten(g) y = Gemm<transB = 1>(f, fc, fc_bias)")
    path = write_model(
        tmp_path / "m.onnx", f"(float[n, 3, 224, 224] x) => (y) {{ {' '.join(nodes)} }}"
    )
    model = onnx.load(path)
    for name, shape in shapes.items():  # The data file need not be there.
        tensor = model.graph.initializer.add(name=name, dims=shape, data_type=1, data_location=1)
        tensor.external_data.add(key="location", value="absent")
    path.write_bytes(model.SerializeToString())

    counted = info(path, "--dim", "n=1")
    assert counted["parameters"] == 25_557_032
    assert counted["multiply_adds"] == 4_089_184_256
    assert counted["multiply_adds_detail"]["by_operator"]["Gemm"] == 2_048_000
    assert "8178368512 (8.18 G)" in onnxlight("info", path, "--shape", "x=2x3x224x224")
    assert info(path)["multiply_adds"] is None
    text = onnxlight("info", path)
    assert "n * 4089184256\n" in text
    assert "n; set them with --dim" in text


BODY = "body = b (i, c, float[2, 2] v) => (d, w) { d = Identity(c) w = MatMul(v, v) }"
THEN = "then_branch = t () => (p) { p = MatMul(a, a) }"
ELSE = "else_branch = e () => (q) { r = MatMul(a, a) q = MatMul(r, a) }"


@pytest.mark.parametrize(
    ("inputs", "nodes", "expected"),
    [
        ("float[1,4,5] a, float[6,2,3] b", "y = Conv<group = 2>(a, b)", 6 * 3 * 2 * 3),
        ("float[1,4,5] a, float[4,6,3] b", "y = ConvTranspose<strides = [2]>(a, b)", 20 * 18),
        ("float[7,1,2,3] a, float[5,3,4] b", "y = MatMul(a, b)", 7 * 5 * 2 * 3 * 4),
        ("float[3] a", "y = MatMul(a, a)", 3),
        ("float[3,2] a, float[3,4] b", "y = Gemm<transA = 1>(a, b)", 24),
        ("float[7,2,3] a, float[3,4] b", 'y = Einsum<equation = "...ij, jk->...ik">(a, b)', 168),
        (
            "float[5,2,3] a, float[1,16,3] w, float[1,16,4] r",
            "y = LSTM<hidden_size = 4>(a, w, r)",
            1120,
        ),
        (
            "float[1,4,3,8] q, float[1,2,5,8] k, float[1,2,5,2] v",
            "y = Attention(q, k, v)",
            12 * 5 * 10,
        ),
        ("float[2,2] a", f"n = Constant<value_int = 5>() y = Loop<{BODY}>(n, , a)", 40),
        ("float[2,2] a, int64 n", f"y = Loop<{BODY}>(n, , a)", None),
        ("float[2,2] a, bool c", f"y = If<{THEN}, {ELSE}>(c)", 16),
        ("float[2,2] a", f"c = Constant<value = bool {{1}}>() y = If<{THEN}, {ELSE}>(c)", 8),
        ("float[2,2] a", "b = local.Odd(a) y = MatMul(b, a)", None),
        ("float[n] a", "y = Relu(a)", 0),
    ],
)
def test_multiply_adds(tmp_path, inputs, nodes, expected):
    model = write_model(tmp_path / "m.onnx", f"({inputs}) => (y) {{ {nodes} }}", opset=23)
    assert info(model)["multiply_adds"] == expected


def test_a_declaration_stands_in_for_an_unknown_operator(tmp_path):
    text = "(float[n, 2] x) => (y) <float[n, 3] a> { a = local.Odd(x) y = MatMul(a, w) }"
    model = write_model(tmp_path / "m.onnx", text, w=np.ones((3, 4), "f4"))
    assert info(model, "--shape", "x=5x2")["multiply_adds"] == 60


def test_packed_weights_count_one_by_one(tmp_path):
    node = "com.microsoft.MatMulNBits<K = 32, N = 3, bits = 4, block_size = 32>(x, w, s)"
    arrays = {"w": np.zeros((3, 1, 16), "u1"), "s": np.ones(3, "f4"), "shape": [2, 3]}
    text = f"(float[2, 32] x) => (y) {{ p = {node} y = Reshape(p, shape) }}"
    counted = info(write_model(tmp_path / "m.onnx", text, **arrays))
    assert (counted["parameters"], counted["multiply_adds"]) == (32 * 3 + 3, 2 * 32 * 3)


def test_functions_count_where_they_are_called(tmp_path):
    head = '<domain: "local", opset_import: ["" : 21, "local" : 1]>'
    text = f"""(float[2, 2] x) => (y) {{ a = local.F(x) b = local.F(a) c = Rleu(b) y = Rleu(c) }}
        {head} F (v) => (w) {{ w = MatMul(v, v) u = local.Odd(v) }}
        {head} Unused (v) => (w) {{ w = local.Never(v) }}"""
    model = write_model(tmp_path / "m.onnx", text)
    assert info(model)["multiply_adds"] == 16
    assert info(model)["unsupported_operators"] == {"Rleu": 2, "local:Odd": 1}
    assert "unsupported operators\n  Rleu " in onnxlight("info", model)


def test_exported_models_have_no_unsupported_operator():
    assert [info(model)["unsupported_operators"] for model in OWN_MODELS] == [{}] * len(OWN_MODELS)
    assert info(RESNET)["multiply_adds_detail"]["open_dims"] == ["batch", "height", "width"]
