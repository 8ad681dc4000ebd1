"""The committed classes are what today's plugin makes of today's schemas."""

import pytest

from harness import ROOT, protoc, run

SCHEMAS = ROOT / "schemas"


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_the_committed_classes_are_current(tmp_path):
    out = f"--onnxlight_out=dllexport_decl=ONNX_LIGHT_ONNX_API:{tmp_path}"
    protoc(f"-I{SCHEMAS}", out, *SCHEMAS.glob("*.proto"))
    assert contents(SCHEMAS / "generated") == contents(tmp_path), "run tools/regenerate.sh"


def test_the_committed_layout_of_ort_files_is_current(tmp_path):
    if "2.0.8" not in run("flatc", "--version"):
        pytest.skip("the self-contained build pins FlatBuffers 2.0.8, and this flatc is another")
    layout = ROOT / "runtime/onnxlight/ort/layout.fbs"
    run("flatc", "--cpp", "--scoped-enums", "--reflect-names", "-o", tmp_path, layout)
    assert contents(SCHEMAS / "ort") == contents(tmp_path), "run tools/regenerate.sh"
