"""The committed classes are what today's plugin makes of today's schemas."""

import re

import pytest

from harness import ROOT, protoc, run

SCHEMAS = ROOT / "schemas"
WELL_KNOWN = sorted(SCHEMAS.glob("google/protobuf/*.proto"))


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


def test_the_committed_well_known_types_are_current(tmp_path):
    protoc(f"-I{SCHEMAS}", f"--onnxlight_out={tmp_path}", *WELL_KNOWN)
    fresh = {path.name: path.read_text() for path in tmp_path.glob("google/protobuf/*.h")}
    committed = ROOT.glob("runtime/onnxlight/well_known/*.onnxlight.h")
    assert {path.name: path.read_text() for path in committed} == fresh, "run tools/regenerate.sh"


def test_the_well_known_types_are_those_of_protocs_own_schemas(tmp_path):
    # The guard and the mark are hashes of all that a schema declares.
    protoc(f"--onnxlight_out={tmp_path}", *(f"google/protobuf/{path.name}" for path in WELL_KNOWN))
    assert len(WELL_KNOWN) == 7
    for schema in WELL_KNOWN:
        name = f"{schema.stem}.onnxlight.h"
        marks = [
            re.findall(r"ONNX_LIGHT_GENERATED_\w+", (folder / name).read_text())
            for folder in (tmp_path / "google/protobuf", ROOT / "runtime/onnxlight/well_known")
        ]
        assert marks[0] and marks[0] == marks[1]
