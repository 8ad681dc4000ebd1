"""Weights in blocks: MatMulNBits with float and with 8-bit activations, and looking up rows."""

import ml_dtypes
import numpy as np
import pytest
from onnx import TensorProto

from backend import INSTRUCTION_SETS, Graph, seeds
from sessions import assert_same, run_ort, run_ours

INT8 = 4  # The accuracy_level that allows it.
WITHOUT_BYTES = {"portable", "simd128"}


def random_bytes(g, *shape):
    return g.rng.integers(0, 256, shape, np.uint8)


def product(g, a, n, bits, block_size, zeros=None, bias=False, **attrs):
    k = a.shape[-1]
    blocks = -(-k // block_size)
    weights = [random_bytes(g, n, blocks, block_size * bits // 8), g.random(n, blocks) / 2**bits]
    zeros = {
        None: None,
        "packed": random_bytes(g, n, -(-blocks * bits // 8)),
        "real": g.rng.uniform(0, 2**bits, (n, blocks)).astype(g.dtype),
    }[zeros]
    attrs |= {"K": k, "N": n, "bits": bits, "block_size": block_size, "domain": "com.microsoft"}
    return g.MatMulNBits(g.input(a), *weights, zeros, None, g.random(n) if bias else None, **attrs)


def random_product(g, seed, make_rows, **attrs):
    bits, block_size = g.pick(2, 4, 4, 4, 8, 8), g.pick(16, 32, 32, 64, 128, 512)
    k = g.pick(1, 2, 3, 9, 17) * block_size - g.pick(0, 0, 0, 3, 8)
    a = make_rows(*g.pick((), (1,), (2,), (3,), (4,), (g.size(),), (2, g.size(65))), k)
    a = g.spoiled(a) if seed % 6 == 1 else a
    zeros = g.pick(None, None, "packed", "packed", "real")
    return product(g, a, g.size(), bits, block_size, zeros, g.pick(True, False), **attrs)


def distance(got, expected):
    return np.linalg.norm(got - expected) / np.linalg.norm(expected)


def run_on(name, model, feeds, backend="cpu"):
    return run_ours(model, feeds, backend, 1, {"ONNXLIGHT_CPU": name})[0]


@seeds(90)
def test_float_activations(seed):
    g = Graph(seed, dtype=np.float16 if seed % 10 == 0 else np.float32)
    g.check(random_product(g, seed, g.random, accuracy_level=seed % INT8), tuned="MatMulNBits")


@seeds(90)
def test_activations_that_bytes_hold_lose_nothing(seed):
    g = Graph(seed, dtype=np.float16 if seed % 10 == 0 else np.float32)

    def whole_codes(*shape):
        codes = g.rng.integers(-127, 128, shape)
        codes[..., ::16] = g.rng.choice([-127, 127], codes[..., ::16].shape)
        steps = g.rng.choice([0, 2**-9, 2**-7, 2**-6], (*shape[:-1], -(-shape[-1] // 32)))
        return (codes * steps.repeat(32, -1)[..., : shape[-1]]).astype(g.dtype)

    g.check(random_product(g, seed, whole_codes, accuracy_level=INT8), tuned="MatMulNBits")


@pytest.mark.parametrize("rows", [1, 3, 9, 70, 300])
def test_threads_share_out_a_large_product(rows):
    g = Graph()
    a = g.rng.choice(np.float32([-1, 0, 1]), (rows, 640))
    spoiled = a.copy()
    spoiled[-1, -1] = np.nan  # The last band finds it when others have stored their results.
    cases = (a, 0), (a, INT8), (spoiled, INT8)
    g.check(*(product(g, x, 450, 4, 32, bias=True, accuracy_level=level) for x, level in cases))


@pytest.mark.parametrize("bits", [4, 8])
@pytest.mark.parametrize("rows", [1, 3, 6])
def test_the_largest_sums_do_not_saturate(bits, rows):
    g = Graph()
    a = np.ones((rows, 64), np.float32) * np.resize(np.float32([1, -1]), (rows, 1))
    codes = np.resize(np.uint8([255, 0]), (20, 1, 1)) * np.ones((2, 4 * bits), np.uint8)
    attrs = {"K": 64, "N": 20, "bits": bits, "block_size": 32, "domain": "com.microsoft"}
    x, scales = g.input(a), g.random(20, 2)
    g.check(*(g.MatMulNBits(x, codes, scales, accuracy_level=level, **attrs) for level in (0, 4)))


@pytest.mark.parametrize("size", [1e-36, 1e-21, 1e-19, 1e30])
@pytest.mark.parametrize("rows", [1, 6])
def test_activations_of_any_size(size, rows):
    g = Graph()
    a = g.random(rows, 96) * np.float32(size)
    g.check(product(g, a, 20, 4, 32))
    g.check(product(g, a, 20, 4, 32, accuracy_level=INT8), error=1e-2)


@pytest.mark.parametrize("bits", [4, 8])
@pytest.mark.parametrize("rows", [1, 2, 37])
@pytest.mark.parametrize("zeros", [None, "packed"])
def test_bytes_are_used_unless_the_session_forbids_them(bits, rows, zeros):
    g = Graph()
    model = g.model(product(g, g.random(rows, 320), 100, bits, 32, zeros, accuracy_level=INT8))
    model.graph.input[0].type.tensor_type.elem_type = TensorProto.FLOAT  # onnxruntime needs it.
    (plain,), (theirs,) = run_ours(model, g.feeds), run_ort(model, g.feeds)
    for name in INSTRUCTION_SETS:
        assert distance(run_on(name, model, g.feeds, "cpu-float-activations"), plain) < 1e-5
        got = run_on(name, model, g.feeds)
        if name in WITHOUT_BYTES:
            assert distance(got, plain) < 1e-5
        else:
            assert 1e-4 < distance(got, plain) < 1e-2
            assert_same(got, theirs, rtol=0, atol=1e-4 * np.abs(theirs).max())


@seeds(30)
def test_rows_of_a_quantized_table(seed):
    g = Graph(seed, dtype=np.float16 if seed % 5 == 0 else np.float32)
    dtype = g.pick(np.uint8, np.uint8, ml_dtypes.int4, ml_dtypes.uint4)
    bits = g.pick(2, 4, 8) if dtype == np.uint8 else 4
    rows, blocks, block_size = g.size(33), g.pick(1, 2, 3), g.pick(16, 32)

    def codes(count):
        columns = -(-count * bits // 8) if dtype == np.uint8 else count
        return random_bytes(g, rows, columns).astype(dtype)

    indices = g.input(g.rng.integers(-rows, rows, g.pick((), (5,), (2, 3))))
    inputs = (
        codes(blocks * block_size),
        indices,
        g.random(rows, blocks),
        g.pick(None, codes(blocks)),
    )
    y = g.GatherBlockQuantized(*inputs, bits=bits, block_size=block_size, domain="com.microsoft")
    g.check(y, tuned="GatherBlockQuantized", error=0)
