"""The two halves that `extract` cuts give the results of the whole."""

import json

import onnx
import pytest
from onnx import parser

from harness import OWN_MODELS, RESNET, ROOT, onnxlight
from oracle import assert_same_outputs, feeds_of, run_in_onnxruntime


def run_part(path, values):
    onnx.checker.check_model(path, full_check=True)
    inputs = onnx.load(path).graph.input
    return run_in_onnxruntime(path, {value.name: values[value.name] for value in inputs})


@pytest.mark.parametrize("path", OWN_MODELS, ids=lambda path: path.parent.name)
def test_halves(tmp_path, path):
    graph = onnx.load(path).graph
    inner = [node for node in graph.node if node.input]
    middle = inner[(len(inner) - 1) // 2].output[0]
    first, second = tmp_path / "first.onnx", tmp_path / "second.onnx"
    assert f"output {middle}: " in onnxlight("extract", path, first, "--output", middle)
    assert f"input {middle}: " in onnxlight("extract", path, second, "--input", middle)
    assert middle not in [name for node in onnx.load(second).graph.node for name in node.output]
    feeds = feeds_of(path)
    got = run_part(second, feeds | run_part(first, feeds))
    tolerances = json.loads((path.parent / "data.json").read_text())
    assert_same_outputs(got, run_in_onnxruntime(path, feeds), **tolerances)


def test_same_part_as_onnx_cuts(tmp_path):
    model = onnx.shape_inference.infer_shapes(onnx.load(RESNET))
    onnx.save(model, tmp_path / "m.onnx")
    start = next(node.output[0] for node in model.graph.node if node.op_type == "Add")
    end = model.graph.node[-2].output[0]
    onnxlight(
        "extract", tmp_path / "m.onnx", tmp_path / "part.onnx", "--input", start, "--output", end
    )
    got = onnx.load(tmp_path / "part.onnx").graph
    want = onnx.utils.Extractor(model).extract_model([start], [end]).graph
    assert (got.node, got.input, got.output) == (want.node, want.input, want.output)
    assert {t.name: t for t in got.initializer} == {t.name: t for t in want.initializer}


def test_wrong_names_are_explained(tmp_path):
    out = tmp_path / "out.onnx"
    node = onnx.load(RESNET).graph.node[0]
    said = onnxlight("extract", RESNET, out, "--output", node.name, status=1)
    assert f'the node of that name makes "{node.output[0]}"' in said
    assert 'model.onnx: the graph has no value "x\\x1b"' in onnxlight(
        "extract", RESNET, out, "--input", "x\x1b", status=1
    )
    looped = ROOT / "tests/models/scripted_loop_if/model.onnx"
    loop = next(node for node in onnx.load(looped).graph.node if node.op_type == "Loop")
    inner = loop.attribute[0].g.node[0].output[0]
    assert "which cannot be cut" in onnxlight("extract", looped, out, "--output", inner, status=1)
    assert not out.exists()


def test_a_type_that_cannot_be_found(tmp_path):
    text = """<ir_version: 10, opset_import: ["": 21, "vendor": 1]>
        main (float[2] x) => (float[2] y) { a = vendor.Secret(x) y = Neg(a) }"""
    onnx.save(parser.parse_model(text), tmp_path / "m.onnx")
    said = onnxlight(
        "extract", tmp_path / "m.onnx", tmp_path / "out.onnx", "--input", "a", status=1
    )
    assert 'declares no type and rank for "a"' in said
    assert "Secret" in said
