"""The committed classes are what today's plugin makes of today's schemas."""

from harness import ROOT, protoc

SCHEMAS = ROOT / "schemas"


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_the_committed_classes_are_current(tmp_path):
    out = f"--onnxlight_out=dllexport_decl=ONNX_LIGHT_ONNX_API:{tmp_path}"
    protoc(f"-I{SCHEMAS}", out, *SCHEMAS.glob("*.proto"))
    assert contents(SCHEMAS / "generated") == contents(tmp_path), "run tools/regenerate.sh"
