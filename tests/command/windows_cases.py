"""What the command does in Windows' own way. The rows for Windows run this, under Wine."""

import shutil
import subprocess

import onnx

from harness import COMMAND, RESNET, onnxlight


def test_standard_streams_carry_bytes(tmp_path):
    model = onnx.load(RESNET)
    # In text mode, the first would lose a byte, the second gain one, and the third end the input.
    model.doc_string = "a\r\nb\nc\x1ad"
    content = model.SerializeToString()
    piped = subprocess.run(
        [COMMAND, "convert", "-", "-"], input=content, capture_output=True, check=True
    )
    assert piped.stdout == content
    source, target = tmp_path / "in.onnx", tmp_path / "out.onnx"
    source.write_bytes(content)
    with source.open("rb") as stdin, target.open("wb") as stdout:
        subprocess.run([COMMAND, "convert", "-", "-"], stdin=stdin, stdout=stdout, check=True)
    assert target.read_bytes() == content
    assert b"\r" not in subprocess.check_output([COMMAND, "info", RESNET])


def test_arguments_and_messages_are_unicode_and_paths_may_be_long(tmp_path):
    case = "/".join(["模型 📦 " + "x" * 50] * 6)
    shutil.copytree(RESNET.parent, tmp_path / case)
    model = f"{case}/model.onnx".replace("/", "\\")
    onnxlight("convert", model, model, "--external-data", "données", cwd=tmp_path)
    assert (tmp_path / case / "données").is_file()
    assert onnxlight("test", case, cwd=tmp_path) == "1 passed, 0 failed\n"
    onnxlight("externalize", model, f"{case}/é/ü", cwd=tmp_path)
    assert (tmp_path / case / "é/ü/weights.safetensors").is_file()
    assert "нет.onnx: cannot open" in onnxlight("info", "нет.onnx", status=1)


def test_a_model_is_saved_over_itself_by_renaming_or_in_place(tmp_path):
    expected = onnx.load(RESNET)
    model = tmp_path / "m.onnx"
    shutil.copy(RESNET, model)
    for flags in ([], ["--in-place"]):
        onnxlight("convert", model, model, "--external-data", "d", *flags)
        onnxlight("convert", model, model, "--inline", *flags)
        assert onnx.load(model) == expected
        assert sorted(path.name for path in tmp_path.iterdir()) == ["d", "m.onnx"]


def test_an_output_that_is_named_as_a_device_gets_a_file(tmp_path):
    text = """<ir_version: 10, opset_import: ["": 21]>
        g () => (float aux) { aux = Constant<value_float = 1.5>() }"""
    onnx.save(onnx.parser.parse_model(text), tmp_path / "m.onnx")
    onnxlight("run", "m.onnx", "--output-dir", "out", cwd=tmp_path)
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["_aux.npy"]
