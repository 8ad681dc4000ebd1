"""Models in JSON, against onnx.save and onnx.load."""

import json
import shutil

import numpy as np
import onnx
import pytest
from google.protobuf import json_format
from onnx import helper

from harness import OWN_MODELS, RESNET, onnxlight
from make_cases import nested_ifs

LARGEST = float(np.finfo(np.float32).max)


def with_attribute(**attributes):
    node = helper.make_node("Odd", [], ["y"], domain="test", **attributes)
    return helper.make_model(helper.make_graph([node], "g", [], []))


@pytest.fixture
def resnet_json(tmp_path):
    onnx.save(onnx.load(RESNET), tmp_path / "m.json")
    return tmp_path / "m.json"


@pytest.mark.parametrize("path", OWN_MODELS, ids=lambda path: path.parent.name)
def test_onnx_and_we_read_each_other(path, tmp_path):
    onnxlight("convert", path, tmp_path / "inline.onnx", "--inline")
    model = onnx.load(tmp_path / "inline.onnx")
    onnxlight("convert", path, tmp_path / "ours.json")
    assert onnx.load(tmp_path / "ours.json") == model
    onnx.save(model, tmp_path / "theirs.onnxjson")
    onnxlight("convert", tmp_path / "theirs.onnxjson", tmp_path / "back.onnx")
    assert (tmp_path / "back.onnx").read_bytes() == model.SerializeToString()


def test_floats_keep_their_bits_in_both_directions(tmp_path):
    values = np.random.default_rng(1).integers(0, 2**32, 5000, np.uint32).view(np.float32)
    # The shortest digits of the last one give another float unless they are read as a double first.
    odd = [-0.0, LARGEST, -LARGEST, 1e-45, np.inf, -np.inf, np.nan, 7.038531e-26]
    model = with_attribute(values=[*values[np.isfinite(values)].tolist(), *odd])
    onnx.save(model, tmp_path / "m.onnx")
    onnxlight("convert", "m.onnx", "ours.json", cwd=tmp_path)
    assert onnx.load(tmp_path / "ours.json").SerializeToString() == model.SerializeToString()
    onnx.save(model, tmp_path / "theirs.json")
    onnxlight("convert", "theirs.json", "back.onnx", cwd=tmp_path)
    assert (tmp_path / "back.onnx").read_bytes() == model.SerializeToString()


def test_every_verb_takes_json(resnet_json, tmp_path):
    def alike(*arguments):
        results = [
            onnxlight(*(path if word is None else word for word in arguments), cwd=tmp_path)
            for path in (RESNET, resnet_json)
        ]
        assert results[1].replace(str(resnet_json), str(RESNET)) == results[0]

    alike("dump", None, "--full")
    alike("check", None)
    alike("diff", RESNET, None)
    name = onnx.load(RESNET).graph.input[0].name
    alike("run", None, "--input", f"{name}={RESNET.parent}/test_data_set_0/input_0.pb")
    infos = [json.loads(onnxlight("info", path, "--json")) for path in (RESNET, resnet_json)]
    assert infos[0]["operators"] == infos[1]["operators"]
    assert "median_ms" in onnxlight("bench", resnet_json, "--runs", "1")
    onnxlight("draw", resnet_json, "-o", tmp_path / "m.dot")
    assert "Conv" in (tmp_path / "m.dot").read_text()
    onnxlight("externalize", resnet_json, tmp_path / "engine")
    assert list((tmp_path / "engine").glob("*.safetensors"))
    first = onnx.load(RESNET).graph.node[0].output[0]
    onnxlight("extract", resnet_json, tmp_path / "part.json", "--output", first)
    assert onnx.load(tmp_path / "part.json").graph.output[0].name == first
    shutil.copytree(RESNET.parent / "test_data_set_0", tmp_path / "test_data_set_0")
    assert "1 passed" in onnxlight("test", resnet_json)


def test_external_data_is_read_beside_a_json_model(tmp_path):
    (tmp_path / "in").mkdir()
    source = tmp_path / "in/m.json"
    onnx.save(onnx.load(RESNET), source, save_as_external_data=True, location="data")
    assert "EXTERNAL" in source.read_text()
    for output in ("in/near.onnx", "far.onnx", "inline.json"):
        onnxlight("convert", source, tmp_path / output)
        onnxlight("diff", RESNET, tmp_path / output)
    assert "EXTERNAL" not in (tmp_path / "inline.json").read_text()


def test_files_as_editors_and_other_writers_save_them(resnet_json, tmp_path):
    text = resnet_json.read_text()
    model = onnx.load(RESNET)
    camel_case = json_format.MessageToJson(model, sort_keys=True, use_integers_for_enums=True)
    for name, content in {
        "windows.JSON": "\ufeff" + text.replace("\n", "\r\n"),
        "one_line.json": json.dumps(json.loads(text), separators=(",", ":")).replace("/", "\\/"),
        "camel_case.json": camel_case,
    }.items():
        (tmp_path / name).write_bytes(content.encode())
        onnxlight("convert", name, "back.onnx", cwd=tmp_path)
        assert (tmp_path / "back.onnx").read_bytes() == model.SerializeToString()


def test_binary_that_the_first_release_wrote_under_the_name_still_opens(tmp_path):
    shutil.copy(RESNET, tmp_path / "m.json")
    onnxlight("diff", RESNET, tmp_path / "m.json")


@pytest.mark.parametrize(
    ("content", "error"),
    [
        (b"", "m.json:1:1: expected a value, but the text ends"),
        (b"{}", "m.json: the model has no graph"),
        (b'{\n  "vocab_size": 1}', 'm.json:2:3: onnx.ModelProto has no field "vocab_size"'),
        (b'{"graph": {}, "graph": {}}', "m.json:1:15: graph: the field is given twice"),
        (b'{"graph": {"node": [{},]}}', "m.json:1:23: graph.node: JSON allows no comma"),
        (b'{"graph": {"name": "cut', "m.json:1:20: graph.name: the text ends inside"),
        ("{}".encode("utf-16"), "m.json:1:1: the text is UTF-16"),
    ],
)
def test_bad_input_names_the_place(content, error, tmp_path):
    (tmp_path / "m.json").write_bytes(content)
    assert error in onnxlight("convert", "m.json", "m.onnx", cwd=tmp_path, status=1)
    assert not (tmp_path / "m.onnx").exists()


def test_limits(resnet_json, tmp_path):
    assert "--max-memory" in onnxlight("info", resnet_json, "--max-memory", "1KB", status=1)
    (tmp_path / "deep.onnx").write_bytes(nested_ifs(30).SerializeToString())
    onnxlight("convert", "deep.onnx", "deep.json", cwd=tmp_path)
    onnxlight("diff", "deep.onnx", "deep.json", cwd=tmp_path)
    assert "--max-depth" in onnxlight("info", tmp_path / "deep.json", "--max-depth", "50", status=1)


def test_a_model_that_would_lose_something_leaves_the_old_file(tmp_path):
    plain = with_attribute(value=1.0).SerializeToString()
    (tmp_path / "m.json").write_text("old")
    for content, options, error in [
        (plain + b"\xf8\x06\x01", [], "m.json: JSON cannot hold this model's unknown fields"),
        (plain.replace(b"\0\0\x80\x3f", b"\1\0\xc0\x7f"), [], "the bits of its NaNs"),
        (plain.replace(b"Odd", b"O\xffd"), [], "m.json: graph.node[0].op_type: JSON cannot hold"),
        (plain, ["--external-data", "data"], "m.json: JSON has no external data"),
    ]:
        (tmp_path / "m.onnx").write_bytes(content)
        assert error in onnxlight("convert", "m.onnx", "m.json", *options, cwd=tmp_path, status=1)
        assert (tmp_path / "m.json").read_text() == "old"
        assert len(list(tmp_path.iterdir())) == 2
