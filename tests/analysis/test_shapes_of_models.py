"""Inference on ONNX's cases and on whole models, and the commands that use it."""

import re
import zipfile
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, parser

import newest_onnx
from analysis.inferred import (
    Found,
    contradictions,
    infer,
    knows_less,
    sizes_of,
    symbols_of,
    text_of,
    undeclared,
)
from analysis.real_runs import check_against_runs, every_value, feeds_of
from harness import OWN_MODELS, PACKAGE_MODELS, RESNET, ROOT, download, onnxlight
from sessions import assert_same, run_ort

WHISPER = "Xenova/whisper-tiny"


def test_the_node_cases_of_the_newest_onnx():
    script = Path(__file__).with_name("infer_node_cases.py")
    said = newest_onnx.run_script(script, newest_onnx.folder() / "node")
    assert said == f"{len(newest_onnx.node_cases())} cases\n"


def test_the_older_models_of_onnx():
    """They have operators from opset 6 on."""
    paths = [path for path in PACKAGE_MODELS if path.parent.parent.name != "node"]
    assert len(paths) > 100
    for path in paths:
        model = onnx.load(path)
        found = infer(undeclared(model))
        assert infer(model).faults == [], path
        theirs = onnx.shape_inference.infer_shapes(undeclared(model)).graph
        for value in [*theirs.value_info, *theirs.output]:
            ours = found.values.get(value.name, value).type
            assert not knows_less(ours, value.type), (path, value.name)


def with_named_inputs(model):
    """A size can be told only in terms of inputs that have a name for theirs."""
    for port in model.graph.input:
        for axis, dim in enumerate(port.type.tensor_type.shape.dim):
            if dim.WhichOneof("value") is None:
                dim.dim_param = f"{port.name}_{axis}"
    return model


@pytest.mark.parametrize("path", OWN_MODELS, ids=lambda path: path.parent.name)
def test_own_model(path):
    model = with_named_inputs(onnx.load(path))
    all_feeds = [feeds_of(model, data) for data in sorted(path.parent.glob("test_data_set_*"))]
    unsized, count = check_against_runs(model, all_feeds)
    assert len(unsized) <= count // 100, unsized


def test_minilm():
    model = onnx.load(download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))
    names = [port.name for port in model.graph.input]
    feeds = [dict.fromkeys(names, np.ones(shape, np.int64)) for shape in ((1, 1), (2, 5))]
    assert check_against_runs(model, feeds)[0] == []


def mel():
    return {"input_features": np.random.default_rng(0).random((1, 80, 3000), np.float32)}


@pytest.mark.matrix
def test_whisper_encoder():
    model = onnx.load(download(WHISPER, "onnx/encoder_model.onnx"))
    assert check_against_runs(model, [mel()])[0] == []


@pytest.mark.matrix
@pytest.mark.parametrize(("branch", "tokens"), [("else_branch", 3), ("then_branch", 1)])
def test_whisper_decoder(branch, tokens):
    """The file is one If, for the first step and for later ones. A run shows only a main graph."""
    model = onnx.load(download(WHISPER, "onnx/decoder_model_merged.onnx"))
    graph = model.graph
    body = helper.get_node_attr_value(graph.node.pop(), branch)
    graph.node.extend(body.node)
    graph.initializer.extend(body.initializer)
    del graph.output[:]
    feeds = {"input_ids": np.ones((2, tokens), np.int64), "use_cache_branch": np.array([True])}
    for port in (port for port in graph.input if port.name not in feeds):
        length = 5 if ".decoder." in port.name else 7
        shape = (2, 7, 384) if port.name == "encoder_hidden_states" else (2, 6, length, 64)
        feeds[port.name] = np.ones(shape, np.float32)
    unsized, count = check_against_runs(model, [feeds])
    assert len(unsized) <= count // 100, unsized


def test_convert_declares_every_value(tmp_path):
    path = ROOT / "tests/models/llama_kv/model.onnx"
    onnx.save(bare := undeclared(onnx.load(path)), tmp_path / "bare.onnx")
    said = onnxlight("convert", tmp_path / "bare.onnx", tmp_path / "out.onnx", "--infer-shapes")
    assert re.fullmatch(r"values with every size known: (\d+) of \1\n", said)
    model = onnx.load(tmp_path / "out.onnx")
    onnx.checker.check_model(model, full_check=True)
    assert (model.graph.node, model.graph.input) == (bare.graph.node, bare.graph.input)
    found = infer(bare)
    declared = {value.name: value.type for value in [*model.graph.value_info, *model.graph.output]}
    assert declared == {name: value.type for name, value in found.values.items()}
    # The formulas are read back, so a second pass finds nothing outdated and changes nothing.
    again = onnxlight("convert", tmp_path / "out.onnx", tmp_path / "again.onnx", "--infer-shapes")
    assert (again, onnx.load(tmp_path / "again.onnx")) == (said, model)
    feeds = feeds_of(model, path.parent / "test_data_set_0")
    assert_same(run_ort(model, feeds), run_ort(str(path), feeds))


def made_dynamic(tmp_path):
    """Return a model whose value_info is from when its batch was 1."""
    model = onnx.load(RESNET)
    batch = model.graph.input[0].type.tensor_type.shape.dim[0]
    batch.dim_value = 1
    model = onnx.shape_inference.infer_shapes(model)
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "n"
    onnx.save(model, tmp_path / "stale.onnx")
    return tmp_path / "stale.onnx", model.graph.node[0].output[0]


def test_outdated_declarations_are_replaced(tmp_path):
    stale, first = made_dynamic(tmp_path)
    said = onnxlight("convert", stale, tmp_path / "out.onnx", "--infer-shapes")
    assert "outdated declarations replaced: " in said
    graph = onnx.load(tmp_path / "out.onnx").graph
    assert {sizes_of(value.type.tensor_type)[0] for value in graph.value_info} == {"n"}
    said = onnxlight("extract", stale, tmp_path / "part.onnx", "--input", first)
    assert re.search(rf"input {first}: float\[n,", said)


def test_convert_warns_of_a_node_that_does_not_fit(tmp_path):
    text = """<ir_version: 10, opset_import: ["": 21]>
        main (float[2,3] x) => (float[] y) { a = MatMul(x, x) y = Relu(a) }"""
    onnx.save(parser.parse_model(text), tmp_path / "m.onnx")
    said = onnxlight("convert", tmp_path / "m.onnx", tmp_path / "out.onnx", "--infer-shapes")
    assert re.match(r"warning: .*MatMul.*the inner size is both 3 and 2", said)
    assert text_of(onnx.load(tmp_path / "out.onnx").graph.value_info[0].type) == "float"


def test_a_shape_in_a_data_file(tmp_path):
    shape = onnx.numpy_helper.from_array(np.array([-1, 2]), "shape")
    ports = [helper.make_tensor_value_info(n, 1, s) for n, s in (("x", ["n", 4]), ("y", None))]
    node = helper.make_node("Reshape", ["x", "shape"], ["y"])
    model = helper.make_model(helper.make_graph([node], "g", ports[:1], ports[1:], [shape]))
    onnx.save(
        model, tmp_path / "m.onnx", save_as_external_data=True, size_threshold=0, location="d"
    )
    onnxlight("convert", tmp_path / "m.onnx", tmp_path / "out.onnx", "--infer-shapes")
    assert text_of(onnx.load(tmp_path / "out.onnx").graph.output[0].type) == "float[n * 2,2]"


def check_halves(path, middle, feeds, folder, runs_second=True):
    """Both halves are valid, and the value between them is as declared."""
    first, second = folder / "first.onnx", folder / "second.onnx"
    onnxlight("extract", path, first, "--output", middle)
    onnxlight("extract", path, second, "--input", middle)
    for half in (first, second):
        onnx.checker.check_model(half)
    model = onnx.load(first)
    (value,) = run_ort(str(first), {port.name: feeds[port.name] for port in model.graph.input})
    declared = Found([], {middle: model.graph.output[0]})
    # The file's own declarations stay, with the names that its exporter made up.
    made_up = dict.fromkeys(re.findall(r"unk__\d+", declared.text(middle)))
    assert contradictions(declared, {middle: value}, symbols_of(model, feeds) | made_up) == []
    if runs_second:
        given = {p.name: (feeds | {middle: value})[p.name] for p in onnx.load(second).graph.input}
        assert_same(run_ort(str(second), given), run_ort(str(path), feeds))
    return text_of(model.graph.output[0].type)


@pytest.mark.matrix
def test_extract_cuts_the_encoder_of_whisper(tmp_path):
    path = download(WHISPER, "onnx/encoder_model.onnx")
    declared = check_halves(path, "/layers.1/Add_1_output_0", mel(), tmp_path)
    assert declared == "float[batch_size,1500,384]"


@pytest.mark.matrix
def test_extract_cuts_kokoro(tmp_path):
    model = onnx.load(download("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx"))
    del model.graph.value_info[:]
    onnx.save(model, path := tmp_path / "kokoro.onnx")
    feeds = {
        "input_ids": np.array([[0, 50, 83, 0]]),
        "style": np.random.default_rng(0).normal(0, 0.1, (1, 256)).astype(np.float32),
        "speed": np.float32([2]),
    }
    middle = "/decoder/decoder/generator/f0_upsamp/Resize_output_0"
    assert check_halves(path, middle, feeds, tmp_path, runs_second=False) == "float[1,1,?]"
    assert contradictions(infer(model), every_value(model, feeds), symbols_of(model, feeds)) == []


@pytest.mark.matrix
@pytest.mark.parametrize("name", ["silero_vad", "silero_vad_16k_op15"])
def test_extract_cuts_silero(name, silero_wheel, tmp_path):
    path = zipfile.ZipFile(silero_wheel).extract(f"silero_vad/data/{name}.onnx", tmp_path)
    feeds = {
        "input": np.random.default_rng(0).random((1, 576), np.float32),
        "state": np.zeros((2, 1, 128), np.float32),
        "sr": np.array(16000),
    }
    graph = onnx.load(path).graph
    ends = {port.name for port in graph.output}
    inner = [n.output[0] for n in graph.node if n.input and n.output[0] not in ends]
    for middle in inner[:: max(len(inner) // 4, 1)]:
        check_halves(path, middle, feeds, tmp_path)
