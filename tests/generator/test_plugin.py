"""The plugin on other schemas than ours, and what it refuses."""

import re

import pytest

from harness import BUILD, RESNET, ROOT, SITE_PACKAGES, compile_program, protoc, run

OFFICIAL = (SITE_PACKAGES / "onnx/onnx.proto").read_text()
COPY_MODEL = """
#include "schema.onnxlight.h"
int main(int, char** argv) {
  PACKAGE::ModelProto model = PACKAGE::LoadModel(argv[1]);
  DLManagedTensor* shared = PACKAGE::ExportDLPack(model.graph().initializer(0));
  shared->deleter(shared);
  return PACKAGE::SaveModel(model, argv[2], {}, argv[3]) ? 0 : 1;
}
"""


def generate(folder, schemas, *options, status=0):
    for name, text in schemas.items():
        (folder / name).write_text(text)
    return protoc("--onnxlight_out=.", *options, *schemas, cwd=folder, status=status)


def build(folder, source, *flags, **options):
    (folder / "main.cc").write_text(source)
    sources = sorted(folder.glob("*.cc"))
    return compile_program(sources, folder / "main", f"-I{folder}", *flags, **options)


def forked(text):
    text = text.replace("package onnx;", "package acme.nn;")
    return text.replace(
        "message ModelProto {", "message ModelProto { map<string, TensorProto> x = 99;"
    )


def as_proto3(text):
    return re.sub(r"\boptional ", "", text).replace('"proto2"', '"proto3"')


def before_external_data(text):
    return re.sub(r"^.* (external_data|data_location|opset_import) = .*$", "", text, flags=re.M)


@pytest.mark.parametrize(
    ("change", "package", "location"),
    [(forked, "acme::nn", "d"), (as_proto3, "onnx", "d"), (before_external_data, "onnx", "")],
)
def test_any_onnx_schema_gets_the_model_functions(tmp_path, change, package, location):
    generate(tmp_path, {"schema.proto": change(OFFICIAL)})
    program = build(tmp_path, COPY_MODEL, f"-DPACKAGE={package}", "-fno-exceptions", "-fno-rtti")
    run(program, RESNET, tmp_path / "out.onnx", location)
    assert (tmp_path / "d").exists() == bool(location)
    if change is not as_proto3:  # proto3 leaves out the zeros that the exporter wrote.
        run(BUILD / "bin/onnxlight", "diff", RESNET, tmp_path / "out.onnx")


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_packages_awkward_names_and_hostile_comments(tmp_path, compiler):
    schemas = {
        "a.proto": """syntax = "proto3"; package one.class;
            import "google/protobuf/any.proto"; import "google/protobuf/descriptor.proto";
            extend google.protobuf.FieldOptions { string unit = 50000; }
            // "); #error ??/
            message Message { google.protobuf.Any any = 1; int32 errno = 2; int32 linux = 3;
              enum Signal { EOF = 0;  // \\
                DOMAIN = 1; NULL = 2; }
              Signal std = 4 [(unit) = "x"]; Message swap = 5; string _private = 6;
              string date = 7; int32 release_date = 8; }""",
        "b.proto": """syntax = "proto2"; import "a.proto";
            message Global { optional one.class.Message m = 1; optional int32 foo_bar = 2;
              optional int32 fooBar = 3; oneof default { bool new = 4; } }""",
    }
    generate(tmp_path, schemas)
    assert not (tmp_path / "google/protobuf/descriptor.onnxlight.h").exists()
    source = """#include "b.onnxlight.h"
        int main() {
          Global global;
          one::class_::Message* message = global.mutable_m();
          onnx_light::pb::Any* any = message->mutable_any();
          any->set_value("v");
          message->set_errno(1);
          message->set_std(one::class_::Message_Signal_DOMAIN);
          global.set_new_(true);
          errno = 0;
          message->set_date("d");
          if (message->release_date() != 0 || message->date() != "d") return 2;
          delete message->release_date__();
          return global.ShortDebugString() ==
              "m { any { value: \\"v\\" } errno: 1 std: DOMAIN } new: true" ? 0 : 1;
        }"""
    run(build(tmp_path, source, "-std=gnu++17", compiler=compiler))


def test_output_is_deterministic_and_has_one_line_a_field(tmp_path):
    outputs = []
    for name in ("first", "second"):
        (tmp_path / name).mkdir()
        protoc(f"--onnxlight_out={tmp_path / name}", f"-I{ROOT}/schemas", "onnx.proto")
        outputs.append({p.name: p.read_text() for p in (tmp_path / name).iterdir()})
    assert outputs[0] == outputs[1]
    assert '  FIELD_STR(op_type, 4, "Such as \\"Conv\\".")\n' in outputs[0]["onnx.onnxlight.h"]


@pytest.mark.parametrize(
    ("fields", "option", "message"),
    [
        ("repeated int32 a = 1; optional int32 a_size = 2;", "", "p.M.a_size needs the C++ name"),
        ("repeated bytes a = 1;", "blob=p.M.a", "blob=p.M.a: only a singular bytes field"),
        ("", "blob=p.M.a", "blob=p.M.a: no such field"),
        ("", "namespace=a;b", "not a C++ namespace"),
        ("", "lite", 'unknown option "lite"'),
    ],
)
def test_refusals_name_their_cause(tmp_path, fields, option, message):
    schema = {"s.proto": f'syntax = "proto2"; package p; message M {{ {fields} }}'}
    assert message in generate(tmp_path, schema, f"--onnxlight_opt={option}", status=1)
    assert not list(tmp_path.glob("*.h"))


def test_a_schema_saved_on_windows_gives_the_same_classes(tmp_path):
    generate(tmp_path, {"schema.proto": OFFICIAL})
    clean = (tmp_path / "schema.onnxlight.h").read_text()
    generate(tmp_path, {"schema.proto": "\ufeff" + OFFICIAL.replace("\n", "\r\n")})
    assert (tmp_path / "schema.onnxlight.h").read_text() == clean


def test_two_sets_of_onnx_classes_do_not_link(tmp_path):
    generate(tmp_path, {"schema.proto": forked(OFFICIAL)})
    (tmp_path / "main.cc").write_text('#include "schema.onnxlight.h"\nint main() {}\n')
    libraries = [BUILD / "schemas/libonnxlight_onnx.a", BUILD / "runtime/libonnxlight_runtime.a"]
    with pytest.raises(AssertionError, match="undefined reference to .*_onnx_classes_"):
        compile_program([tmp_path / "main.cc"], tmp_path / "main", libraries=libraries)
