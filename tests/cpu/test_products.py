"""The float and 8-bit matrix products, with what they take in."""

import numpy as np
import onnx
import pytest

from backend import Graph, activate, seeds
from harness import onnxlight
from samples import sample
from sessions import assert_same, run_ours


@seeds(80)
def test_matmul(seed):
    g = Graph(seed, dtype=np.float16 if seed % 8 == 0 else np.float32)
    m, n, k = g.pick(g.size(), 150), g.pick(g.size(), 300), g.pick(g.size(), 200, 530)
    a = g.random(*g.pick((), (m,), (m,), (2, m)), k)
    g.check(
        g.MatMul(g.input(g.spoiled(a) if seed % 4 == 1 else a), g.either(g.random(k, n))),
        tuned="MatMul",
    )


@seeds(30)
def test_batched_matmul(seed):
    g = Graph(seed)
    m, n, k = g.size(), g.size(), g.size()
    left, right = g.pick(((3,), (3,)), ((2, 1), (1, 3)), ((), (2, 2)), ((4, 2), (2,)))
    g.check(
        g.MatMul(g.either(g.random(*left, m, k)), g.input(g.random(*right, k, n))), tuned="MatMul"
    )


@seeds(60)
def test_gemm(seed):
    g = Graph(seed)
    m, n, k = g.size(), g.size(), g.size()
    swap_a, swap_b = g.pick(0, 1), g.pick(0, 1)
    a, b = g.random(*((k, m) if swap_a else (m, k))), g.random(*((n, k) if swap_b else (k, n)))
    c = g.pick(None, g.random(), g.random(n), g.random(1, n), g.random(m, 1), g.random(m, n))
    scales = {"alpha": g.pick(1.0, -0.5), "beta": g.pick(1.0, 1.0, 0.0, 2.0)}
    y = g.Gemm(g.input(a), g.either(b), c, transA=swap_a, transB=swap_b, **scales)
    g.check(activate(g, y))


@seeds(60)
def test_a_product_takes_in_its_terms_and_activation(seed):
    g = Graph(seed)
    m, n, k = g.size(), g.size(), g.size()
    weights = g.pick(lambda: g.random(k, n), lambda: g.Transpose(g.random(n, k)))()
    y = g.MatMul(g.input(g.random(2, m, k)), weights)
    for _ in range(g.pick(1, 2)):
        term = g.either(g.random(*g.pick((n,), (n,), (2, m, n), (m, 1), (), (3, 1, 1, n))))
        y = g.Add(*g.pick((y, term), (term, y)))
    g.check(activate(g, y), runs="Dense")


def test_a_value_that_is_read_twice_is_not_fused_away():
    g = Graph()
    product = g.MatMul(g.input(g.random(4, 9)), g.random(9, 20))
    biased = g.Add(product, g.random(20))
    g.check(product, biased, g.Relu(biased))


@pytest.mark.parametrize("shape", [(0, 5), (3, 0, 5)])
def test_empty_products(shape):
    g = Graph()
    g.check(g.Add(g.MatMul(g.input(g.random(*shape)), g.random(5, 7)), g.random(7)))


def test_packed_weights_still_give_the_plain_error():
    g = Graph()
    y = g.Relu(g.MatMul(g.input(g.random(2, 6)), g.random(5, 7)))
    g.check_refused(y, cause=r"MatMul.*float\[2,6\], float\[5,7\]")


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize("shift", range(4))
def test_weights_at_any_offset_of_a_mapped_file(dtype, shift, tmp_path):
    g = Graph(dtype=dtype)
    rows = g.Gather(g.random(300, 128), g.input(np.array([[0, 299, -300, 17]])))
    y = g.MatMul(g.MatMul(rows, g.random(128, 260)), g.Transpose(g.random(130, 260)))
    image = g.Conv(g.Reshape(y, np.array([1, 130, 2, 2])), g.random(64, 130, 2, 2))
    model = g.model(image)
    model.producer_name = "x" * (shift + 1)
    onnx.save(model, tmp_path / "model.onnx")
    np.save(tmp_path / "x0.npy", g.feeds["x0"])
    onnxlight("run", "model.onnx", "--input", "x0=x0.npy", "--output-dir", ".", cwd=tmp_path)
    (expected,) = run_ours(model, g.feeds)
    error = 4e-3 if dtype == np.float16 else 1e-5
    peak = np.abs(expected[np.isfinite(expected)]).max()
    assert_same(np.load(tmp_path / f"{image}.npy"), expected, rtol=0, atol=error * peak)


@seeds(60)
def test_integer_products_are_exact(seed):
    g = Graph(seed)
    m, n, k = g.size(), g.size(), g.pick(g.size(), 700)
    left, right = g.pick(np.uint8, np.int8), g.pick(np.uint8, np.int8)
    zero_a = g.pick(None, sample((), left, seed))
    zero_b = g.pick(None, sample((), right, seed), sample((n,), right, seed))
    a, b = sample((m, k), left, seed), sample((k, n), right, seed)
    g.check(g.MatMulInteger(g.input(a), g.either(b), zero_a, zero_b), tuned="MatMulInteger")


@pytest.mark.parametrize("weight", [-128, 127])
def test_pairs_of_extreme_bytes_do_not_saturate(weight):
    g = Graph()
    a, b = np.full((7, 64), 255, np.uint8), np.full((64, 33), weight, np.int8)
    g.check(g.MatMulInteger(g.input(a), b))


@seeds(30)
def test_dynamically_quantized_layer(seed):
    g = Graph(seed)
    m, n, k = g.size(), g.size(), g.size()
    codes, scale, zero = g.DynamicQuantizeLinear(g.input(g.random(1, m, k)), outputs=3)
    columns, dtype = g.pick((), (n,)), g.pick(np.uint8, np.int8)
    sums = g.MatMulInteger(codes, sample((k, n), dtype), zero, sample(columns, dtype))
    scales = g.Mul(scale, (0.01 + np.abs(g.random(*columns)) / 100).astype(np.float32))
    y = g.Add(g.Mul(g.Cast(sums, to=onnx.TensorProto.FLOAT), scales), g.random(n))
    g.check(activate(g, y), runs="DynamicQuantizeLinear IntegerDense")
