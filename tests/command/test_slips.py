"""What people type by mistake loses nothing, and gets a message that says what to do."""

import shutil

import pytest

from harness import RESNET, onnxlight

CASE = RESNET.parent / "test_data_set_0"


@pytest.fixture
def folder(tmp_path):
    onnxlight("convert", RESNET, tmp_path / "m.onnx", "--external-data", "m.data")
    onnxlight("convert", RESNET, tmp_path / "m.json")
    onnxlight("externalize", RESNET, tmp_path / "engine")
    shutil.copy(CASE / "input_0.pb", tmp_path / "x.pb")
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("convert m.onnx m.data --inline", 1, 'm.data: this file has the weights of "m.onnx"'),
        ("extract m.json m.data --output logits", 1, 'has the weights of "m.onnx"'),
        ("bench m.onnx --trace m.onnx", 2, "must end in .json"),
        ("bench m.onnx --trace m.data", 2, "must end in .json"),
        ("bench m.json --trace ./m.json", 1, "the trace would replace this file"),
        (
            "bench engine/model.onnx --weights engine/config.json --trace engine/config.json",
            1,
            "the trace would replace this file",
        ),
        ("run engine/model.onnx --weights engine", 1, "name the config.json"),
        ("run engine/model.onnx --weights engine/weights.safetensors", 1, "name the config.json"),
        ("info x.pb", 1, "may not be an ONNX model"),
        ("compare m.onnx engine", 1, "engine: no file there is named after a value"),
        ("convert m.onnx n.onnx --max-file-size 1.5", 2, "a number with a unit"),
        ("convert m.onnx n.onnx --max-file-size 1.5.2GB", 2, "a number with a unit"),
    ],
)
def test_refused(folder, words, status, message):
    before = contents(folder)
    assert message in onnxlight(*words.split(), cwd=folder, status=status)
    assert contents(folder) == before


def test_a_model_under_the_name_of_another_format(tmp_path):
    onnxlight("convert", RESNET, tmp_path / "m.ort")
    (tmp_path / "m.ort").rename(tmp_path / "m.onnx")
    error = onnxlight("info", tmp_path / "m.onnx", status=1)
    assert "name it *.ort" in error and "kOrt" not in error
    (tmp_path / "m.txt").write_text(onnxlight("dump", RESNET))
    assert "must be named *.textproto" in onnxlight("info", tmp_path / "m.txt", status=1)


def test_saved_values_without_their_inputs_blame_no_node(folder):
    onnxlight("run", "m.onnx", "--input", "x=x.pb", "--output-dir", "out", cwd=folder)
    error = onnxlight("compare", "m.onnx", "out", cwd=folder, status=1)
    assert 'the saved values lack "x"' in error and "--input" in error and "node" not in error
    onnxlight("compare", "m.onnx", "out", "--input", "x=x.pb", cwd=folder)


def test_options_for_data_files_say_when_there_are_none(folder):
    warning = "need --external-data"
    assert warning in onnxlight("convert", RESNET, "a.onnx", "--align", "64", cwd=folder)
    assert warning not in onnxlight("convert", "m.onnx", "b.onnx", "--align", "64", cwd=folder)


def test_a_size_may_have_a_fraction(tmp_path):
    for name, size in (("a", "0.015625MB"), ("b", "16KB")):
        (tmp_path / name).mkdir()
        words = ["--external-data", "d", "--max-file-size", size]
        onnxlight("convert", RESNET, tmp_path / name / "m.onnx", *words)
    a, b = ({p.name: data for p, data in contents(tmp_path / name).items()} for name in "ab")
    assert a == b and "d.1" in a
