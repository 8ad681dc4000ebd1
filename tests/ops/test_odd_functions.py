"""Every part of the product gives one verdict on a model's functions."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

from harness import onnxlight
from sessions import run_ort

X = np.arange(8, dtype=np.float32).reshape(2, 2, 2) / 4 - 1


def imports(opset):
    return [helper.make_opsetid("", opset), helper.make_opsetid("local", 1)]


def node(op, source="x", result="y", **attributes):
    domain = "local" if op[0] == "F" else ""
    return helper.make_node(op, [source], [result], domain=domain, **attributes)


def function(name, *nodes, opset=13):
    return helper.make_function("local", name, ["x"], ["y"], nodes, imports(opset))


def model_of(*functions):
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, X.shape) for name in "xy")
    graph = helper.make_graph([node("F0")], "main", [x], [y])
    return helper.make_model(graph, functions=functions, opset_imports=imports(13), ir_version=10)


def chain(depth):
    calls = [function(f"F{level}", node(f"F{level + 1}")) for level in range(depth - 1)]
    return [*calls, function(f"F{depth - 1}", node("Neg"))]


def doubling(depth):
    calls = [
        function(f"F{level}", node(f"F{level + 1}", "x", "t"), node(f"F{level + 1}", "t"))
        for level in range(depth)
    ]
    return [*calls, function(f"F{depth}", node("Neg"))]


def softmax_of_rows(x):
    return np.exp(x) / np.exp(x).sum(axis=(1, 2), keepdims=True)


NEG = function("F0", node("Neg"))
ACCEPTED = {
    "the same twice": ([NEG, NEG], -X),
    "150 deep": (chain(150), -X),
    "200 deep": (chain(200), -X),
    "recursive but never called": ([NEG, function("F1", node("F1"))], -X),
    "an older opset": ([function("F0", node("Relu"), opset=11)], np.maximum(X, 0)),
    "a newer opset": ([function("F0", node("Relu"), opset=14)], np.maximum(X, 0)),
    "an opset of another meaning": (
        [function("F0", node("Softmax"), opset=11)],
        softmax_of_rows(X),
    ),
}
REFUSED = {
    "twice": ([NEG, function("F0", node("Abs"))], "is defined twice"),
    "twice and never called": (
        [NEG, function("F1", node("Neg")), function("F1", node("Abs"))],
        "is defined twice",
    ),
    "recursive": ([function("F0", node("F0"))], "is recursive"),
    "mutually recursive": (
        [function("F0", node("F1")), function("F1", node("F0"))],
        "is recursive",
    ),
    "201 deep": (chain(201), "is nested more than 200 deep"),
    "too large": (doubling(40), "expand to more than 2097152 nodes"),
}
RUN = ["--input", "x=x.npy", "--output-dir", "out"]


@pytest.fixture
def in_folder(tmp_path):
    np.save(tmp_path / "x.npy", X)
    return lambda *words, **options: onnxlight(*words, cwd=tmp_path, timeout=60, **options)


@pytest.mark.parametrize("case", ACCEPTED)
def test_all_accept(case, in_folder, tmp_path):
    functions, expected = ACCEPTED[case]
    onnx.save(model_of(*functions), tmp_path / "model.onnx")
    in_folder("check", "model.onnx")
    in_folder("convert", "model.onnx", "optimized.onnx", "--optimize")
    in_folder("convert", "model.onnx", "model.ort")
    for words in (["model.onnx", "--reference"], ["model.onnx"], ["optimized.onnx"], ["model.ort"]):
        in_folder("run", *words, *RUN)
        np.testing.assert_allclose(np.load(tmp_path / "out/y.npy"), expected, 1e-6)
        (tmp_path / "out/y.npy").unlink()
    np.testing.assert_allclose(run_ort(tmp_path / "model.ort", {"x": X})[0], expected, 1e-6)


@pytest.mark.parametrize("case", REFUSED)
def test_all_refuse(case, in_folder, tmp_path):
    functions, cause = REFUSED[case]
    onnx.save(model_of(*functions), tmp_path / "model.onnx")
    for words in (
        ["check", "model.onnx"],
        ["run", "model.onnx", "--reference", *RUN],
        ["run", "model.onnx", *RUN],
        ["convert", "model.onnx", "optimized.onnx", "--optimize"],
        ["convert", "model.onnx", "model.ort"],
    ):
        assert cause in in_folder(*words, status=1), words
