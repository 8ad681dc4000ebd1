"""The plugin's option cpp_out, and the stand-in headers. cpp_out/ compares it with protoc's."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from google.protobuf.compiler.plugin_pb2 import CodeGeneratorRequest, CodeGeneratorResponse

from harness import (
    BUILD,
    PLUGIN,
    RESNET,
    ROOT,
    assert_no_protobuf,
    code_blocks,
    compile_program,
    protoc,
    run,
)

STAND_INS = BUILD / "include/onnxlight/protobuf_stand_ins"
ONNX = (ROOT / "schemas/onnx.proto").read_text()
SMALL = 'syntax = "proto2"; package p; message M { optional int32 a = 1; } enum E { ZERO = 0; }'


def generate(folder, schemas, options="", *arguments, status=0):
    for name, text in schemas.items():
        (folder / name).parent.mkdir(exist_ok=True, parents=True)
        (folder / name).write_text(text)
    out = f"--onnxlight_out={options},cpp_out:."
    return protoc(out, *arguments, *schemas, cwd=folder, status=status)


def build(folder, source, *flags, **options):
    """Build as one file, which is quicker, and which projects do too."""
    classes = "".join(f'#include "{path}"\n' for path in sorted(folder.rglob("*.pb.cc")))
    (folder / "main.cc").write_text(classes + source)
    includes = [f"-I{folder}", f"-I{STAND_INS}"]
    return compile_program([folder / "main.cc"], folder / "main", *includes, *flags, **options)


def outputs(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if path.suffix in (".h", ".cc")}


def test_files_have_the_names_that_protoc_gives(tmp_path):
    names = ["a.proto", "deep/b-ml.proto", "c.proto3", "d.protodevel", "e"]
    schemas = {name: f'syntax = "proto3"; message M{i} {{}}' for i, name in enumerate(names)}
    generate(tmp_path, schemas)
    ours = outputs(tmp_path)
    (tmp_path / "real").mkdir()
    protoc("--cpp_out=real", *schemas, cwd=tmp_path)
    assert ours == outputs(tmp_path / "real")


def test_the_command_of_the_docs(tmp_path):
    (tmp_path / "onnx.proto").write_text(ONNX)
    (command,) = code_blocks("docs/generated-api.md", "sh")
    run("bash", "-c", f'PATH="{BUILD}/bin:$PATH" {command}', cwd=tmp_path)
    assert outputs(tmp_path) == {Path("onnx.pb.h"), Path("onnx.pb.cc")}


def test_renamed_onnx_packages_live_beside_each_other_and_the_ready_made_classes(tmp_path):
    packages = {"trt": "onnx2trt_onnx", "keyword": "acme.new"}
    renamed = {
        f"{k}.proto": ONNX.replace("package onnx;", f"package {v};") for k, v in packages.items()
    }
    generate(tmp_path, renamed, "lite,blob=acme.new.TensorProto.raw_data")
    source = """#include <fstream>
        #include <onnxlight/onnx.h>
        int main(int, char** argv) {
          onnx::SaveModel(onnx::LoadModel(argv[1]), argv[2], {}, "data");
          const auto largest = [](const auto& model) {
            size_t size = 0;
            for (const auto& tensor : model.graph().initializer())
              size = std::max(size, tensor.raw_data().size());
            return size;
          };
          onnx2trt_onnx::ModelProto plain;
          std::ifstream file(argv[1], std::ios::binary);
          if (!plain.ParseFromIstream(&file) || largest(plain) < 1024) return 1;
          // With a blob for its payload, a model knows of external data.
          acme::new_::ModelProto with_blobs;
          onnx_light::ParseOptions options;
          options.tiny_external_data_threshold = 1 << 30;
          with_blobs.ParseFromFile(argv[2], options);
          return largest(with_blobs) == largest(plain) ? 0 : 2;
        }"""
    libraries = [BUILD / "schemas/libonnxlight_onnx.a", BUILD / "runtime/libonnxlight_runtime.a"]
    program = build(tmp_path, source, f"-I{BUILD}/include", libraries=libraries)
    run(program, RESNET, tmp_path / "split.onnx")
    assert (tmp_path / "data").stat().st_size > 0
    assert_no_protobuf(program)


@pytest.mark.parametrize("mark", ["", '__attribute__((visibility("default")))'])
def test_dllexport_decl_decides_what_a_library_exports(tmp_path, mark):
    generate(tmp_path, {"s.proto": SMALL}, f"dllexport_decl={mark}")
    flags = ["-shared", "-fPIC", "-fvisibility=hidden"]
    exported = run("nm", "-DC", "--defined-only", build(tmp_path, "", *flags, libraries=()))
    for symbol in ("p::M::default_instance", "p::M::_table", "p::E_IsValid"):
        assert (symbol in exported) == bool(mark)


@pytest.mark.parametrize(
    ("file_option", "options", "is_lite"),
    [
        ("", "annotate_accessor", False),
        ("", "lite", True),
        ("option optimize_for = LITE_RUNTIME;", "", True),
        ("option optimize_for = LITE_RUNTIME;", "speed", False),
    ],
)
def test_unknown_fields_are_a_string_where_protoc_makes_them_one(
    tmp_path, file_option, options, is_lite
):
    generate(tmp_path, {"s.proto": SMALL + file_option}, options)
    assert ("ONNX_LIGHT_UNKNOWN_FIELD_SET" not in (tmp_path / "s.pb.h").read_text()) == is_lite
    protoc(f"--cpp_out={options}:.", "s.proto", cwd=tmp_path)
    assert ("std::string& unknown_fields()" in (tmp_path / "s.pb.h").read_text()) == is_lite


@pytest.mark.parametrize(
    ("release", "names"),
    [
        (21, {"requires", "assert", "descriptor", "Clear"}),
        (22, {"requires_", "assert", "descriptor", "Clear"}),
        (29, {"requires_", "assert_", "descriptor", "Clear"}),
        (30, {"requires_", "assert_", "descriptor_", "Clear_"}),
    ],
)
def test_names_follow_the_release_of_protoc(release, names):
    request = CodeGeneratorRequest(file_to_generate=["s.proto"], parameter="cpp_out")
    request.compiler_version.minor = release
    message = request.proto_file.add(name="s.proto").message_type.add(name="Clear")
    for number, name in enumerate(["requires", "assert", "descriptor"], 1):
        message.field.add(name=name, number=number, type="TYPE_BOOL", label="LABEL_OPTIONAL")
    output = subprocess.check_output(PLUGIN, input=request.SerializeToString())
    header = CodeGeneratorResponse.FromString(output).file[0].content
    assert set(re.findall(r"(?:BEGIN_PROTO|PRESENCE)\((\w+)", header)) == names


@pytest.mark.parametrize("option", ["proto_h", "litte"])
def test_an_option_that_we_lack_is_named(tmp_path, option):
    message = generate(tmp_path, {"s.proto": SMALL}, option, status=1)
    assert f'does not have its option "{option}"' in message
    assert not outputs(tmp_path)


def test_imports_of_protobufs_own_schemas(tmp_path):
    schema = """syntax = "proto3"; import "google/protobuf/any.proto";
        import "google/protobuf/type.proto"; import "google/protobuf/duration.proto";
        import "google/protobuf/cpp_features.proto";
        message M { google.protobuf.Any any = 1; google.protobuf.Type type = 2; }"""
    # Schemas import the real one, which only newer versions of protobuf have, for its options.
    (tmp_path / "google/protobuf").mkdir(parents=True)
    (tmp_path / "google/protobuf/cpp_features.proto").write_text('syntax = "proto2"; package pb;')
    generate(tmp_path, {"s.proto": schema}, "", "google/protobuf/any.proto")
    assert not list(tmp_path.rglob("duration.*"))
    source = """#include <google/protobuf/any.pb.h>
        #include <google/protobuf/type.pb.h>
        int main() {
          google::protobuf::Duration unused_import;
          M m;
          m.mutable_type()->set_name("t");
          m.mutable_any()->PackFrom(m.type());
          return m.any().Is<google::protobuf::Type>() ? 0 : 1;
        }"""
    run(build(tmp_path, source, compiler="clang++"))


def test_another_plugin_can_insert_code(tmp_path):
    plugin = tmp_path / "protoc-gen-more"
    plugin.write_text(f"""#!{sys.executable}
import sys
from google.protobuf.compiler.plugin_pb2 import CodeGeneratorResponse
sys.stdin.buffer.read()
response = CodeGeneratorResponse()
for name, point, content in [
    ("s.pb.h", "includes", "#include <cstdlib>"),
    ("s.pb.h", "class_scope:p.M", "int twice() const;"),
    ("s.pb.cc", "namespace_scope", "int M::twice() const {{ return 2 * std::abs(a()); }}"),
    ("s.pb.cc", "global_scope", "int main() {{ p::M m; m.set_a(-4); return m.twice(); }}"),
]:
    response.file.add(name=name, insertion_point=point, content=content + "\\n")
sys.stdout.buffer.write(response.SerializeToString())
""")
    plugin.chmod(0o755)
    generate(tmp_path, {"s.proto": SMALL}, "", f"--plugin={plugin}", "--more_out=.")
    run(build(tmp_path, ""), status=8)


def test_no_header_of_the_systems_protobuf_shows_through():
    folder = Path(run("pkg-config", "--variable=includedir", "protobuf").strip())
    headers = [p for p in (folder / "google/protobuf").rglob("*") if p.suffix in (".h", ".inc")]
    assert len(headers) > 100
    assert not [p for p in headers if not (STAND_INS / p.relative_to(folder)).exists()]


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize("folder", ["protobuf_stand_ins", "stand_ins"])
def test_a_header_without_a_stand_in_gives_one_error(compiler, folder):
    header = "google/protobuf/compiler/importer.h"
    source = f"#include <{header}>\ngoogle::protobuf::compiler::DiskSourceTree tree;\n"
    flags = [f"-I{BUILD}/include/onnxlight/{folder}", "-fsyntax-only", "-xc++", "-"]
    (error,) = re.findall("error: .*", run(compiler, *flags, input=source, status=1))
    assert f"onnxlight has no stand-in for {header}" in error
