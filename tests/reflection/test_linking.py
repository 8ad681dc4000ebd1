"""Only a program that uses reflection links it."""

import pytest

from harness import BUILD, RUNTIME, compile_program, run

# One name from each source file of the layer.
PARTS = ["DescriptorPool", "DescriptorBuilder", "EntryMirror", "SpaceUsed", "Reflection::"]
PARTS += ["UnknownFieldSet"]
PROGRAM = """#include <onnx/onnx_pb.h>
#include <google/protobuf/message.h>
int main() {
  onnx::ModelProto model;
  model.ParseFromString(model.SerializeAsString());
  USE;
}"""
REFLECTION = """model.GetReflection()->GetUnknownFields(model);
  model.GetDescriptor()->file()->pool();
  model.SpaceUsedLong()"""


@pytest.mark.parametrize(
    ("use", "parts", "has_notes"),
    [("", [], False), ("model.DebugString()", [], True), (REFLECTION, PARTS, True)],
    ids=["none", "text", "reflection"],
)
def test_what_a_program_links(tmp_path, use, parts, has_notes):
    (tmp_path / "main.cc").write_text(PROGRAM.replace("USE", use))
    flags = [f"-I{BUILD}/include", f"-I{BUILD}/include/onnxlight/stand_ins"]
    libraries = [BUILD / "schemas/libonnxlight_onnx.a", RUNTIME]
    program = compile_program(
        [tmp_path / "main.cc"], tmp_path / "main", *flags, libraries=libraries
    )
    symbols = run("nm", "--demangle", "--defined-only", program)
    assert [part for part in PARTS if part in symbols] == parts
    assert ("wire::Notes::" in symbols) == has_notes
