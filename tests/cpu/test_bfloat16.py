"""With --precision bf16, products and convolutions round their factors, and sum in float."""

import ml_dtypes
import numpy as np
import pytest

from backend import Graph, activate, seeds
from samples import ints
from sessions import assert_same, run_ours, run_reported

NOTE = "products and convolutions round their factors to bfloat16"


def rounded(values):
    return values.astype(ml_dtypes.bfloat16).astype(values.dtype)


def check_rounded(make, seed, *, is_exact=False):
    """`make(g, factor)` passes each factor through `factor`. The plain kernels get them rounded."""
    g, oracle = Graph(seed), Graph(seed)
    model = g.model(make(g, lambda values: values))
    expected = oracle.model(make(oracle, (lambda values: values) if is_exact else rounded))
    (plain,) = run_ours(expected, oracle.feeds)
    for threads in (1, 3):
        (got,), report = run_reported(model, g.feeds, "cpu-bf16", threads)
        if NOTE not in report.notes:
            pytest.skip("the processor has no products of bfloat16")
        peak = np.abs(plain[np.isfinite(plain)]).max(initial=0)
        assert_same(got, plain, rtol=0, atol=(3e-5 if is_exact else 1e-5) * peak)
        assert report.warnings == []


@seeds(40)
def test_products(seed):
    def make(g, factor):
        m, k, n = g.pick(g.size(), 300), g.pick(g.size(), 1100), 1 + g.size()
        x = g.random(m, k)
        x = g.input(factor(g.spoiled(x) if seed % 4 == 1 else x))
        if seed % 2:
            return g.Gemm(x, factor(g.random(n, k)), g.random(n), transB=1, alpha=0.5)
        y = g.Add(g.MatMul(x, factor(g.random(k, n) / 8)), g.random(n))
        return activate(g, g.Add(y, g.input(g.random(m, n))))

    check_rounded(make, seed)


@seeds(40)
def test_convolutions(seed):
    def make(g, factor):
        rank, group = g.pick(1, 2, 2, 3), g.pick(1, 1, 2)
        inputs = 1 + g.size(48) if group == 1 else 2 * g.size(17)
        outputs = g.pick(9, 16, 40, 70)
        kernel = [g.pick(1, 2, 3) for _ in range(rank)]
        # Without a stride the image is too small for Winograd's method.
        stride = g.pick(1, 2)
        sizes = [g.pick(3, 6, 9) if stride > 1 else 2 for _ in range(rank)]
        attrs = {"group": group, "strides": [stride] * rank}
        x = g.random(g.pick(1, 2), inputs * group, *sizes)
        x = g.input(factor(g.spoiled(x) if seed % 4 == 1 else x))
        if rank == 1:
            x = g.LeakyRelu(x, alpha=0.25)
        if seed % 3 == 0:
            return g.ConvTranspose(x, factor(g.random(inputs * group, outputs, *kernel)), **attrs)
        weights = factor(g.random(outputs * group, inputs, *kernel))
        pads = [size // 2 for size in kernel] * 2
        return g.Conv(x, weights, g.random(outputs * group), pads=pads, **attrs)

    check_rounded(make, seed)


@pytest.mark.parametrize("width", [9, 10, 45])
def test_first_layers(width):
    def make(g, factor):
        x = g.input(factor(g.spoiled(g.random(1, 3, 9, width))))
        return g.Conv(x, factor(g.random(16, 3, 3, 3)), strides=[2, 2], pads=[1] * 4)

    check_rounded(make, 0)


@pytest.mark.parametrize("group", [1, 96], ids=["Winograd", "depthwise"])
def test_what_is_faster_in_float_stays_there(group):
    def make(g, _):
        x = g.input(g.random(1, 96, 24, 24))
        return g.Conv(x, g.random(96, 96 // group, 3, 3), pads=[1] * 4, group=group)

    check_rounded(make, 0, is_exact=True)


def test_a_tied_table_is_read_from_the_rounded_weights():
    def make(g, factor):
        table = g.name_of(factor(g.random(70, 33)))
        return g.MatMul(g.Gather(table, g.input(ints(3, 69, 0))), g.Transpose(table))

    check_rounded(make, 0)


def test_without_the_instructions_a_session_stays_in_float():
    g = Graph()
    model = g.model(g.MatMul(g.input(g.random(5, 40)), g.random(40, 20)))
    got, report = run_reported(model, g.feeds, "cpu-bf16", 1, {"ONNXLIGHT_CPU": "portable"})
    assert_same(got, run_ours(model, g.feeds), atol=1e-5)
    assert NOTE not in report.notes
    (warning,) = report.warnings
    assert "stays in float" in warning
