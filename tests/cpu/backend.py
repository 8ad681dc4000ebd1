"""Builds small graphs, and holds the CPU backend to the plain kernels on them."""

import platform

import numpy as np
import onnx
import pytest
from onnx import helper

from harness import ARM_LAUNCH
from sessions import SessionError, assert_same, run_ours, run_reported, tensor_of

# Each is an upper limit, so one that the machine lacks repeats the next.
if ARM_LAUNCH or platform.machine().lower() in ("aarch64", "arm64"):
    INSTRUCTION_SETS = ["neoni8mm", "neondot", "neon"]
else:
    INSTRUCTION_SETS = ["avx512vnni", "avx512", "avx2", "portable"]
SETTINGS = [(name, 1) for name in INSTRUCTION_SETS]
SETTINGS += [(INSTRUCTION_SETS[0], 3), (INSTRUCTION_SETS[2], 2)]
# Around the widths of vectors, tiles and panels.
EDGES = [1, 2, 3, 5, 6, 7, 8, 9, 13, 15, 16, 17, 24, 31, 32, 33, 48, 63, 64, 65, 100, 129]


def seeds(count):
    return pytest.mark.parametrize("seed", range(count))


def operators_besides(report, names):
    """Unless it is named, a Formula counts as its steps."""
    found = set()
    for node in report.nodes:
        is_spelled_out = node.op_type == "Formula" and "Formula" not in names
        found |= {op for op, _ in node.fused_from} if is_spelled_out else {node.op_type}
    return found - set(names)


class Graph:
    """`graph.Add(x, array)` adds a node and returns its output. An array becomes a constant."""

    def __init__(self, seed=0, opset=21, dtype=np.float32, declares_inputs=False):
        self.rng = np.random.default_rng(seed)
        self.opset, self.dtype, self.declares_inputs = opset, dtype, declares_inputs
        self.nodes, self.constants, self.feeds = [], [], {}

    def pick(self, *options):
        return options[self.rng.integers(len(options))]

    def size(self, most=129):
        return self.pick(*(size for size in EDGES if size <= most))

    def random(self, *shape):
        return np.asarray(self.rng.standard_normal(shape)).astype(self.dtype)

    def spoiled(self, values):
        """The same with a NaN and both infinities somewhere."""
        values = values.copy()
        for special in (np.nan, np.inf, -np.inf):
            values.flat[self.rng.integers(values.size)] = special
        return values

    def input(self, value):
        name = f"x{len(self.feeds)}"
        self.feeds[name] = np.asarray(value)
        return name

    def either(self, value):
        """An input or a constant."""
        return self.input(value) if self.pick(True, False) else value

    def name_of(self, value):
        if value is None or isinstance(value, str):
            return value or ""
        value = np.asarray(value, self.dtype if isinstance(value, float) else None)
        self.constants.append(tensor_of(value, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def __getattr__(self, op):
        def add(*inputs, outputs=1, domain="", **attrs):
            names = [f"v{len(self.nodes)}_{index}" for index in range(outputs)]
            inputs = [self.name_of(value) for value in inputs]
            self.nodes.append(helper.make_node(op, inputs, names, domain=domain, **attrs))
            return names[0] if outputs == 1 else names

        return add

    def model(self, *outputs):
        inputs, outputs = (
            [onnx.ValueInfoProto(name=name) for name in names] for names in (self.feeds, outputs)
        )
        if self.declares_inputs:
            inputs = [
                helper.make_tensor_value_info(
                    name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape
                )
                for name, x in self.feeds.items()
            ]
        graph = helper.make_graph(self.nodes, "graph", inputs, outputs, self.constants)
        opsets = [helper.make_opsetid("", self.opset), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10)

    def check(self, *outputs, runs=None, tuned=None, error=None):
        """Each output may be off by `error` times its peak. `runs` names all that may run.

        `tuned` names operators that the backend's own kernels must run, with no fallback.
        """
        if error is None:
            error = 4e-3 if self.dtype == np.float16 else 1e-5
        model = self.model(*outputs)
        expected = run_ours(model, self.feeds)
        for name, threads in SETTINGS:
            got, report = run_reported(model, self.feeds, "cpu", threads, {"ONNXLIGHT_CPU": name})
            for mine, plain in zip(got, expected, strict=True):
                peak = np.abs(plain[np.isfinite(plain)].astype(np.float64)).max(initial=0)
                assert_same(mine, plain, rtol=0, atol=error * peak)
            assert report.warnings == []
            if runs is not None:
                assert operators_besides(report, runs.split()) == set(), name
                assert not any("original nodes" in node.fallback_reason for node in report.nodes)
            for op_type in (tuned or "").split():
                ways = {
                    (n.backend, n.fallback_reason) for n in report.nodes if n.op_type == op_type
                }
                assert ways == {("cpu", "")}, op_type

    def check_refused(self, *outputs, cause):
        for backend in ("reference", "cpu"):
            with pytest.raises(SessionError, match=cause):
                run_ours(self.model(*outputs), self.feeds, backend)


def activate(graph, x):
    """One of the activations that a product or a convolution takes in, or none."""
    return graph.pick(
        lambda: x,
        lambda: graph.Relu(x),
        lambda: graph.Clip(x, -1.0, 2.0),
        lambda: graph.LeakyRelu(x, alpha=0.2),
        lambda: graph.HardSwish(x),
        lambda: graph.Gelu(x),
        lambda: graph.Mul(x, graph.Sigmoid(x)),
    )()
