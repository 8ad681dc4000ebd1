"""Our schemas declare what the official ones do."""

import os
from pathlib import Path

import pytest
from google.protobuf import descriptor_pb2

from harness import ROOT, SITE_PACKAGES, run

OFFICIAL = ["onnx/onnx-ml.proto", "onnx/onnx-data.proto", "onnx/onnx-operators-ml.proto"]


def facts(folder, names, scratch):
    """Return everything declared, whatever its order or file."""
    run("protoc", f"-I{folder}", f"-o{scratch}/set", *names)
    found = set()

    def add_enums(scope, enums):
        found.update((scope, e.name, value.name, value.number) for e in enums for value in e.value)

    def add_message(scope, message):
        scope = f"{scope}.{message.name}"
        found.add((scope,))
        for field in message.field:
            oneof = message.oneof_decl[field.oneof_index] if field.HasField("oneof_index") else ""
            found.add((scope, str(field), str(oneof)))
        found.update((scope, "reserved", r.start, r.end) for r in message.reserved_range)
        found.update((scope, "reserved", name) for name in message.reserved_name)
        add_enums(scope, message.enum_type)
        for nested in message.nested_type:
            add_message(scope, nested)

    for file in descriptor_pb2.FileDescriptorSet.FromString((scratch / "set").read_bytes()).file:
        found.add((file.package, file.syntax, str(file.options)))
        add_enums(file.package, file.enum_type)
        for message in file.message_type:
            add_message(file.package, message)
    return found


@pytest.fixture
def ours(tmp_path):
    return facts(ROOT / "schemas", [p.name for p in ROOT.glob("schemas/*.proto")], tmp_path)


def test_they_equal_those_of_the_newest_onnx(ours, tmp_path):
    if "ONNXLIGHT_NEWEST_ONNX" not in os.environ:
        pytest.skip("tools/test.sh installs the newest onnx and sets ONNXLIGHT_NEWEST_ONNX")
    assert ours == facts(Path(os.environ["ONNXLIGHT_NEWEST_ONNX"]), OFFICIAL, tmp_path)


def test_they_cover_those_of_the_pinned_onnx(ours, tmp_path):
    assert facts(SITE_PACKAGES, OFFICIAL, tmp_path) - ours == {
        ("onnx", "Version", "IR_VERSION", 13)
    }
