"""The command on .ort files: sound ones, damaged ones, and ones built to multiply."""

import json

import flatbuffers
import onnx
import pytest

from harness import BUILD, RESNET, ROOT, compile_program, libraries_of, onnxlight, run
from ort_support import convert, fbs

SAVED = sorted(ROOT.glob("tests/models/*/model.ort"))


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.parent.name)
def test_verbs(path, tmp_path):
    plain = convert(path, tmp_path / "m.onnx")
    onnx.checker.check_model(plain, full_check=True)
    onnxlight("check", path)
    onnxlight("diff", path, plain)
    assert onnxlight("dump", path) == onnxlight("dump", plain)
    facts = [json.loads(onnxlight("info", "--json", file)) for file in (path, plain)]
    assert {key for key in facts[0] if facts[0][key] != facts[1][key]} <= {"file", "file_bytes"}
    onnxlight("draw", path, "-o", tmp_path / "m.dot")
    assert onnx.load(plain).graph.node[-1].op_type in (tmp_path / "m.dot").read_text()


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.parent.name)
def test_truncated(path, tmp_path):
    content = path.read_bytes()
    for length in (3, 8, 100, len(content) // 2, len(content) - 3):
        (tmp_path / "cut.ort").write_bytes(content[:length])
        output = onnxlight("info", tmp_path / "cut.ort", status=1)
        assert "cut.ort: truncated" in output
        assert " at byte " in output


def test_files_under_the_wrong_name(tmp_path):
    def refusal(name, content):
        (tmp_path / name).write_bytes(content)
        return onnxlight("info", tmp_path / name, status=1)

    assert "not in the .ort format" in refusal("m.ort", RESNET.read_bytes())
    assert "name it *.ort" in refusal("m.onnx", SAVED[0].read_bytes())
    assert "an empty file" in refusal("m.ort", b"")
    assert "git lfs pull" in refusal("m.ort", b"version https://git-lfs.github.com/spec/v1\n")
    (tmp_path / "M.ORT").write_bytes(SAVED[0].read_bytes())
    onnxlight("check", tmp_path / "M.ORT")


class Crafter:
    """Builds files that no writer would, with onnxruntime's classes."""

    def __init__(self):
        self.builder = flatbuffers.Builder()
        self.text = self.builder.CreateString

    def table(self, kind, **fields):
        module = getattr(fbs, kind)
        module.Start(self.builder)
        for name, value in fields.items():
            getattr(module, "Add" + name)(self.builder, value)
        return module.End(self.builder)

    def list(self, offsets):
        self.builder.StartVector(4, len(offsets), 4)
        for offset in reversed(offsets):
            self.builder.PrependUOffsetTRelative(offset)
        return self.builder.EndVector()

    def graph_of(self, node, times=1):
        return self.table("Graph", Nodes=self.list([node] * times))

    def nest(self, levels, width):
        graph = self.table("Graph")
        for _ in range(levels):
            attribute = self.table("Attribute", Type=onnx.AttributeProto.GRAPH, G=graph)
            graph = self.graph_of(self.table("Node", Attributes=self.list([attribute])), width)
        return graph

    def finish(self, graph, version="6"):
        model = self.table("Model", Graph=graph)
        root = self.table("InferenceSession", OrtVersion=self.text(version), Model=model)
        self.builder.Finish(root, b"ORTM")
        return self.builder.Output()


def shared_names(c):
    return c.graph_of(c.table("Node", Inputs=c.list([c.text("")] * 100_000)), 100_000)


def shared_text(c):
    return c.graph_of(c.table("Node", DocString=c.text("x" * 1_000_000)), 100_000)


def shared_payload(c):
    tensor = c.table("Tensor", RawData=c.builder.CreateByteVector(bytes(1_000_000)))
    return c.table("Graph", Initializers=c.list([tensor] * 50))


def repeated_input(c):
    name = c.text("x")
    value = c.table("ValueInfo", Name=name, DocString=c.text("x" * 1_000_000))
    return c.table("Graph", NodeArgs=c.list([value]), Inputs=c.list([name] * 100_000))


def cycle(c):
    names = c.list([c.text("x")])
    return c.graph_of(c.table("Node", Inputs=names, Outputs=names))


def valueless_attribute(c):
    attribute = c.table("Attribute", Type=onnx.AttributeProto.GRAPH)
    return c.graph_of(c.table("Node", Attributes=c.list([attribute])))


def checkpoint_tensor(c):
    return c.table("Graph", Initializers=c.list([c.table("Tensor", ExternalDataOffset=8)]))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (shared_names, "shared so often"),
        (shared_text, "shared so often"),
        (shared_payload, "shared so often"),
        (lambda c: c.nest(15, 100), "shared so often"),
        (lambda c: c.nest(5000, 1), "deeper than max_recursion_depth"),
        (repeated_input, "repeat endlessly"),
        (cycle, "there is a cycle"),
        (valueless_attribute, "in graph.node[0].attribute[0]"),
        (checkpoint_tensor, "in another file"),
        (lambda c: c.graph_of(c.table("Node", Type=1)), "compiled by an execution provider"),
        (lambda c: c.table("Graph", Inputs=c.list([c.text("x\x1b")])), r'"x\x1b" has no type'),
    ],
)
def test_crafted_files(make, message, tmp_path):
    crafter = Crafter()
    (tmp_path / "m.ort").write_bytes(crafter.finish(make(crafter)))
    assert message in onnxlight("dump", tmp_path / "m.ort", status=1, timeout=20)


def test_versions(tmp_path):
    for version, status in (("4", 0), ("6", 0), ("7", 1), ("", 1)):
        crafter = Crafter()
        (tmp_path / "m.ort").write_bytes(crafter.finish(crafter.nest(2, 1), version))
        output = onnxlight("dump", tmp_path / "m.ort", status=status)
        assert ("only 1 to 6 are known" if status else "main_graph") in output


READER = """
#include <onnxlight/ort/reader.h>

#include <iostream>

int main(int, char** argv) {
  onnx::ort::RegisterReader();
  onnx::ParseOptions reading;
  onnx::SerializeOptions writing;
  reading.format = writing.format = onnx::SerializeFormat::kOrtFlatbuffers;
  const onnx::ModelProto model = onnx::LoadModel(argv[1], reading);
  std::cout << model.graph().node_size() << " nodes" << std::endl;
  try {
    onnx::SaveModel(model, "copy.ort", writing);
  } catch (const std::runtime_error& error) {
    std::cout << error.what();
  }
}
"""


def test_a_program_that_only_reads_is_light(tmp_path):
    libraries = libraries_of("ort_reader")
    parts = {flag.removeprefix("-lonnxlight_") for flag in libraries if "-lonnxlight_" in flag}
    assert parts == {"ort_reader", "ops", "onnx", "runtime"}
    (tmp_path / "main.cc").write_text(READER)
    program = compile_program(
        [tmp_path / "main.cc"], tmp_path / "app", f"-I{BUILD}/include", libraries=libraries
    )
    count = len(onnx.load(convert(SAVED[0], tmp_path / "m.onnx")).graph.node)
    assert run(program, SAVED[0], cwd=tmp_path).splitlines() == [
        f"{count} nodes",
        "copy.ort: to write an .ort file, link onnxlight::ort and call ort::RegisterFormat()",
    ]
    assert not (tmp_path / "copy.ort").exists()
