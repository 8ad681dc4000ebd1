"""Weights are packed once, and only as far as the memory limit allows."""

import json

import numpy as np
import onnx
import pytest
from onnx import helper

from backend import Graph
from harness import onnxlight
from samples import sample
from sessions import assert_same, run_ours, run_reported, tensor_of

SIZE = 512


def matmul(g):
    weights = g.name_of(g.random(SIZE, SIZE))
    return g.random(3, SIZE), lambda x: g.Relu(g.Add(g.MatMul(x, weights), g.random(SIZE)))


def transposed_gemm(g):
    weights = g.name_of(g.random(SIZE + 9, SIZE))
    return g.random(3, SIZE), lambda x: g.Relu(g.Gemm(x, weights, g.random(SIZE + 9), transB=1))


def half_matmul(g):
    g.dtype = np.float16
    return matmul(g)


def convolution(g):
    weights = g.name_of(g.random(160, 160, 3, 3))
    return g.random(1, 160, 4, 4), lambda x: g.Conv(x, weights, g.random(160))


def integer_matmul(g):
    weights = g.name_of(sample((SIZE, 2 * SIZE), np.int8))
    return sample((3, SIZE), np.uint8), lambda x: g.MatMulInteger(x, weights)


def integer_convolution(g):
    weights = g.name_of(sample((256, 256, 3, 3), np.int8))
    return sample((1, 256, 3, 3), np.uint8), lambda x: g.ConvInteger(x, weights)


def four_bit_matmul(g):
    codes = g.name_of(sample((4 * SIZE, SIZE // 32, 16), np.uint8))
    scales = g.name_of(g.random(4 * SIZE * SIZE // 32))
    attrs = {"K": SIZE, "N": 4 * SIZE, "block_size": 32, "domain": "com.microsoft"}
    return g.random(3, SIZE), lambda x: g.MatMulNBits(x, codes, scales, **attrs)


def lstm(g):
    w, r = (g.name_of(g.random(1, 4 * 192, 192) / 16) for _ in range(2))
    return g.random(2, 1, 192), lambda x: g.LSTM(x, w, r, hidden_size=192)


LAYERS = [matmul, transposed_gemm, half_matmul, convolution]
LAYERS += [integer_matmul, integer_convolution, four_bit_matmul, lstm]


def layers(make, count):
    g = Graph()
    x, layer = make(g)
    return g.model(*(layer(g.input(x)) for _ in range(count))), g.feeds


def packed_bytes(model, feeds):
    return run_reported(model, feeds, "cpu")[1].packed_bytes


@pytest.mark.parametrize("make", LAYERS)
def test_nodes_share_their_packed_weights(make):
    assert packed_bytes(*layers(make, 5)) == packed_bytes(*layers(make, 1)) > 500_000


@pytest.mark.parametrize("make", LAYERS)
def test_weights_that_find_no_room_still_serve(make):
    model, feeds = layers(make, 1)
    expected, roomy = run_reported(model, feeds, "cpu")
    limit = roomy.packed_bytes - 1000 if make is not lstm else roomy.packed_bytes // 3
    got, tight = run_reported(model, feeds, "cpu", memory_limit=limit)
    error = 4e-3 if make is half_matmul else 1e-5
    assert_same(got, expected, rtol=0, atol=error * np.abs(expected[0]).max())
    assert tight.packed_bytes == 0
    assert any("no room" in node.fallback_reason for node in tight.nodes)
    assert not any(node.fallbacks for node in roomy.nodes)


def test_calls_and_subgraphs_share_them():
    model = onnx.parser.parse_model("""
        <ir_version: 10, opset_import: ["": 18, "local": 1]>
        g (bool c, float[2, 512] x) => (float[2, 512] y) {
          a = local.Own(x)
          b = local.Given(a, w)
          d = If(c) <
            then_branch = t () => (float[2, 512] r) { e = MatMul(b, w)  r = local.Own(e) },
            else_branch = f () => (float[2, 512] r) { r = local.Given(b, w) }>
          y = local.Own(d)
        }
        <domain: "local", opset_import: ["": 18]> Own (x) => (y) { y = MatMul(x, own) }
        <domain: "local", opset_import: ["": 18]> Given (x, w) => (y) { y = MatMul(x, w) }
    """)
    g = Graph()
    model.graph.initializer.append(tensor_of(g.random(SIZE, SIZE), "w"))
    own = helper.make_node("Constant", [], ["own"], value=tensor_of(g.random(SIZE, SIZE)))
    model.functions[0].node.insert(0, own)
    feeds = {"c": np.array(True), "x": g.random(2, SIZE)}
    got, report = run_reported(model, feeds, "cpu")
    assert report.packed_bytes == 2 * 4 * SIZE**2
    expected = run_ours(model, feeds)
    assert_same(got, expected, rtol=0, atol=1e-5 * np.abs(expected[0]).max())


def peak_mb(folder, weights, *options):
    """Of the command, on a product and a Tanh for each name among `weights`."""
    g = Graph()
    names = {key: g.name_of(np.full((1024, 1024), key / 1e4, np.float32)) for key in set(weights)}
    x = g.input(g.random(1, 1024))
    for key in weights:
        x = g.Tanh(g.MatMul(x, names[key]))
    model = g.model(x)
    model.graph.input[0].type.CopyFrom(helper.make_tensor_type_proto(1, [1, 1024]))
    onnx.save(model, folder / "model.onnx")
    output = onnxlight("bench", folder / "model.onnx", "--runs", 1, "--json", *options)
    return json.loads(output)["peak_rss_mb"]


def test_a_weight_that_200_nodes_read_takes_its_own_size(tmp_path):
    assert peak_mb(tmp_path, [1] * 200) < 64


@pytest.mark.parametrize("options", [[], ["--reference"]], ids=["cpu", "reference"])
@pytest.mark.parametrize("storage", ["typed", "raw", "raw, a byte further"])
def test_so_does_one_in_a_function_with_60_calls(storage, options, tmp_path):
    calls = " ".join(f"v{i + 1} = local.Layer(v{i})" for i in range(60))
    model = onnx.parser.parse_model(f"""
        <ir_version: 10, opset_import: ["": 18, "local": 1]>
        g (float[1, 1024] v0) => (float[1, 1024] v60) {{ {calls} }}
        <domain: "local", opset_import: ["": 18]> Layer (x) => (y) {{ y = MatMul(x, w) }}
    """)
    values = np.full((1024, 1024), 1 / 1024, np.float32)
    weights = helper.make_tensor("w", 1, values.shape, values, raw=storage != "typed")
    model.functions[0].node.insert(0, helper.make_node("Constant", [], ["w"], value=weights))
    model.producer_name = "x" * (1 + ("further" in storage))
    onnx.save(model, tmp_path / "model.onnx")
    output = onnxlight("bench", tmp_path / "model.onnx", "--runs", 1, "--json", *options)
    assert json.loads(output)["peak_rss_mb"] < 64


def test_the_command_stays_near_its_limit(tmp_path):
    # The weights take 96 MB. To parse their file may map up to half of it, in huge pages.
    assert peak_mb(tmp_path, range(24), "--max-memory", "16MB") < 80
