"""Tied tables of embeddings, and other constants that a run should not compute."""

import numpy as np
import pytest
from onnx import helper

from backend import Graph, seeds
from sessions import run_reported


def indices_for(graph, count):
    shape = graph.pick((), (1,), (2, 5))
    return graph.input(graph.rng.integers(-count, count, shape, graph.pick(np.int32, np.int64)))


def quantized_table(graph, rows, columns, axis):
    """Return the names of the codes and of their parameters."""
    dtype = graph.pick(np.uint8, np.int8)
    limits = np.iinfo(dtype)
    codes = graph.rng.integers(limits.min, limits.max, (rows, columns), dtype, endpoint=True)
    shape = () if axis is None else (codes.shape[axis],)
    scale = np.asarray(graph.rng.uniform(0.01, 0.1, shape), np.float32)
    zero = np.asarray(graph.rng.integers(limits.min, limits.max, shape, dtype))
    return [graph.name_of(array) for array in (codes, scale, *graph.pick([], [zero]))]


def report_of(graph, *outputs):
    return run_reported(graph.model(*outputs), graph.feeds, "cpu")[1]


@seeds(8)
@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize("is_stored_by_columns", [False, True])
def test_a_tied_table_is_packed_once(seed, dtype, is_stored_by_columns):
    graph = Graph(seed, dtype=dtype)
    words, width = graph.size() + 1, graph.size()
    if is_stored_by_columns:
        weights = graph.name_of(graph.random(width, words))
        table = graph.Transpose(weights, perm=[1, 0])
    else:
        table = graph.name_of(graph.random(words, width))
        weights = graph.Transpose(table)
    found = graph.Gather(table, indices_for(graph, words))
    logits = graph.MatMul(graph.input(graph.random(3, width)), weights)
    graph.check(found, logits, runs="Embedding Dense MatMul", tuned="Embedding")

    alone = Graph(dtype=dtype)
    product = alone.MatMul(alone.input(alone.random(3, width)), alone.random(width, words))
    assert report_of(graph, found, logits).packed_bytes == report_of(alone, product).packed_bytes


@seeds(24)
def test_a_tied_table_of_bytes_stays_in_bytes(seed):
    graph = Graph(seed)
    words, width = graph.size(), graph.pick(16, 48, 128, 384)
    axis = graph.pick(None, 0)
    codes, *parameters = quantized_table(graph, words, width, axis)
    floats = graph.DequantizeLinear(codes, *parameters, axis=graph.pick(0, -2))
    found = graph.Gather(floats, indices_for(graph, words))
    if graph.pick(True, False):
        weights = graph.Transpose(floats)
    else:
        weights = graph.DequantizeLinear(
            graph.Transpose(codes), *parameters, axis=graph.pick(1, -1)
        )
    logits = graph.MatMul(graph.input(graph.random(graph.pick(1, 9), width)), weights)
    graph.check(found, logits, runs="Gather Cast Sub Mul Formula MatMulNBits", tuned="MatMulNBits")


@seeds(24)
def test_no_other_form_of_a_quantized_table_is_computed_in_a_run(seed):
    graph = Graph(seed)
    rows, columns = graph.size(), graph.size()
    axis = graph.pick(None, 0, 1)
    codes, *parameters = quantized_table(graph, rows, columns, axis)
    floats = graph.DequantizeLinear(codes, *parameters, axis=axis or 0)
    swapped = graph.DequantizeLinear(graph.Transpose(codes), *parameters, axis=1 - (axis or 0))
    outputs = [
        graph.Gather(floats, indices_for(graph, rows)),
        graph.Gather(swapped, indices_for(graph, columns)),
        graph.MatMul(graph.input(graph.random(2, rows)), floats),
        graph.MatMul(graph.input(graph.random(2, columns)), swapped),
        graph.Add(graph.input(graph.random(columns)), floats),
    ]
    outputs = graph.rng.permutation(outputs)[: graph.pick(2, 3, 5)].tolist()
    graph.check(*outputs, runs="Gather Embedding Cast Sub Mul Add Formula MatMul Dense MatMulNBits")


def test_an_index_past_a_tied_table_is_refused():
    graph = Graph()
    weights = graph.name_of(graph.random(8, 20))
    found = graph.Gather(graph.Transpose(weights), graph.input(np.array([20])))
    graph.check_refused(graph.MatMul(found, weights), cause="20")


def test_branches_share_a_transposed_table():
    graph = Graph()
    codes = graph.name_of(graph.rng.integers(-128, 127, (300, 64), np.int8))
    x = graph.input(graph.rng.integers(0, 255, (2, 64), np.uint8))
    branches = {
        name: helper.make_graph(
            [
                helper.make_node("Transpose", [codes], ["swapped"]),
                helper.make_node("MatMulInteger", [x, "swapped"], ["sums"]),
            ],
            name,
            [],
            [helper.make_empty_tensor_value_info("sums")],
        )
        for name in ("then_branch", "else_branch")
    }
    sums = graph.If(graph.input(np.array(True)), **branches)
    graph.check(sums, runs="If MatMulInteger")
    assert report_of(graph, sums).packed_bytes < 2 * 300 * 64


def test_large_generated_weights_are_packed():
    graph = Graph()
    weights = graph.ConstantOfShape(
        np.array([512, 512, 3, 3]), value=helper.make_tensor("", 1, [1], [0.02])
    )
    y = graph.Relu(graph.Conv(graph.input(graph.random(1, 512, 3, 3)), weights))
    report = report_of(graph, y)
    assert "ConstantOfShape" not in {node.op_type for node in report.nodes}
    assert report.packed_bytes >= 512 * 512 * 9 * 4
