"""Several modules in one process, each with its own ONNX schema, and versions that do not fit."""

import os
import shutil
import signal
import sys
from pathlib import Path

import onnx
import pytest

from harness import BUILD, INCLUDES, RESNET, ROOT, RUNTIME, compile_program, protoc, run

MODULE = Path(__file__).with_name("module.cc")
SCHEMA = (ROOT / "schemas/onnx.proto").read_text()
NEWER = SCHEMA.replace(
    "message ModelProto {", 'message ModelProto { optional string remark = 9 [default = "!"];'
).replace("enum DataType {", "enum DataType { UNDEFINED = 0; FUTURE = 99;")
NEWER = NEWER.replace("FUTURE = 99;\n    UNDEFINED = 0;", "FUTURE = 99;")
HOST = """
import ctypes, sys
scope, model, *paths = sys.argv[1:]
modules = [ctypes.CDLL(path, int(scope)) for path in paths]
for module, path in zip(modules, paths):
    getattr(module, "newer" if "newer" in path else "older")(model.encode())
"""


def generate(folder, schema):
    folder.mkdir()
    (folder / "onnx.proto").write_text(schema)
    protoc("--onnxlight_out=.", "onnx.proto", cwd=folder)
    return folder


def link_flags():
    """Return what the pkg-config file of an install gives."""
    environment = os.environ | {"PKG_CONFIG_PATH": str(BUILD)}
    flags = run("pkg-config", "--libs", "onnxlight-runtime", env=environment).split()
    return [f"-L{RUNTIME.parent}", *flags]


def expected_lines():
    model = onnx.load(RESNET, load_external_data=False)
    start = f"{len(model.graph.node)} nodes, opset {model.opset_import[0].version}"
    return [
        f"{start}, 0 unknown bytes, type FUTURE, remark new!",
        f"{start}, 5 unknown bytes, type FLOAT6E3M2",
    ]


@pytest.fixture(scope="module")
def modules(tmp_path_factory):
    """A folder with a model that has field 9, and older.so and newer.so with their objects."""
    folder = tmp_path_factory.mktemp("modules")
    (folder / "model.onnx").write_bytes(RESNET.read_bytes() + b"\x4a\x03new")
    # One compiler each, since a process has plugins from anywhere.
    for name, schema, compiler in ("older", SCHEMA, "g++"), ("newer", NEWER, "clang++"):
        own = generate(folder / name, schema)
        flags = [*INCLUDES, "-I.", "-fPIC", f"-D{name.upper()}", f"-DDESCRIBE={name}"]
        run(compiler, "-std=c++17", *flags, "-c", MODULE, "onnx.onnxlight.cc", cwd=own)
        run("g++", "-shared", *own.glob("*.o"), *link_flags(), "-o", folder / f"{name}.so")
    return folder


@pytest.mark.parametrize("scope", [os.RTLD_LOCAL, os.RTLD_GLOBAL])
@pytest.mark.parametrize("order", [("./older.so", "./newer.so"), ("./newer.so", "./older.so")])
def test_plugins_keep_to_their_own_schemas(modules, scope, order):
    output = run(sys.executable, "-c", HOST, int(scope), "model.onnx", *order, cwd=modules)
    assert sorted(output.splitlines()) == expected_lines()


@pytest.mark.parametrize("older", ["older.so", "older/*.o"], ids=["library", "program"])
def test_a_program_links_libraries_with_other_schemas(modules, tmp_path, older):
    (tmp_path / "main.cc").write_text(
        'extern "C" void older(const char*); extern "C" void newer(const char*);'
        'int main() { newer("model.onnx"); older("model.onnx"); }'
    )
    libraries = [*modules.glob(older), modules / "newer.so", *link_flags()]
    compile_program([tmp_path / "main.cc"], tmp_path / "main", "-rdynamic", libraries=libraries)
    assert run(tmp_path / "main", cwd=modules).splitlines() == expected_lines()


def test_modules_with_a_runtime_each_share_a_const_message(modules, tmp_path):
    flags = ["-std=c++20", *INCLUDES, f"-I{modules}/older", "-fPIC", "-shared"]
    inputs = [MODULE.with_name("sharing_module.cc"), modules / "older/onnx.onnxlight.o"]
    run("g++", *flags, *inputs, *link_flags(), "-o", tmp_path / "a.so")
    shutil.copy(tmp_path / "a.so", tmp_path / "b.so")
    host = """
import ctypes
a, b = ctypes.CDLL("./a.so"), ctypes.CDLL("./b.so")
a.NameSurvives.restype = ctypes.c_bool
print(a.NameSurvives(b.ReadName))
"""
    assert run(sys.executable, "-c", host, cwd=tmp_path) == "True\n"


def test_no_symbol_that_the_loader_merges_depends_on_the_schema(modules):
    def data_symbols(name):
        lines = run("nm", "-DC", "--defined-only", modules / name).splitlines()
        return {line[19:] for line in lines if line[17] in "uVDBR" and "onnx_light" in line}

    shared = data_symbols("older.so") & data_symbols("newer.so")
    assert [name for name in shared if not name.startswith(("vtable", "typeinfo"))] == []


def test_a_library_linked_without_the_flags_stops_where_it_would_be_wrong(modules, tmp_path):
    run("g++", "-shared", *modules.glob("newer/*.o"), RUNTIME, "-o", tmp_path / "newer.so")
    host = [sys.executable, "-c", HOST]
    paths = ["model.onnx", "./older.so", tmp_path / "newer.so"]
    assert sorted(run(*host, os.RTLD_LOCAL, *paths, cwd=modules).splitlines()) == expected_lines()
    output = run(*host, os.RTLD_GLOBAL, *paths, cwd=modules, status=-signal.SIGABRT)
    assert "-Wl,-Bsymbolic-functions" in output


def test_a_program_uses_the_classes_of_a_shared_library(modules, tmp_path):
    (tmp_path / "main.cc").write_text(
        '#include "onnx.onnxlight.h"\n'
        'int main() { return onnx::LoadModel("model.onnx").graph().node_size() > 0 ? 0 : 1; }'
    )
    libraries = [modules / "older.so", RUNTIME]
    compile_program(
        [tmp_path / "main.cc"], tmp_path / "main", f"-I{modules}/older", libraries=libraries
    )
    run(tmp_path / "main", cwd=modules)


def preprocess(source, *flags, status):
    return run(
        "g++", "-std=c++17", *flags, *INCLUDES, "-E", source, "-o", os.devnull, status=status
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("NEWEST_GENERATED_CODE ", "NEWEST_GENERATED_CODE -1 + ", "newer protoc-gen-onnxlight"),
        ("OLDEST_GENERATED_CODE ", "OLDEST_GENERATED_CODE 99 + ", "older protoc-gen-onnxlight"),
        ("_GENERATED_CODE ", "_NOT_IN_THE_FIRST_RELEASE ", "newer protoc-gen-onnxlight"),
    ],
)
def test_generated_files_refuse_a_runtime_of_another_version(tmp_path, old, new, message):
    classes = generate(tmp_path / "classes", 'syntax = "proto3"; message M { int32 a = 1; }')
    config = (ROOT / "runtime/onnxlight/system/config.h").read_text()
    (tmp_path / "onnxlight/system").mkdir(parents=True)
    (tmp_path / "onnxlight/system/config.h").write_text(config.replace(old, new))
    assert message in preprocess(classes / "onnx.onnxlight.cc", f"-I{tmp_path}", status=1)


def test_a_generated_source_refuses_the_header_of_another_schema(tmp_path):
    older, newer = generate(tmp_path / "older", SCHEMA), generate(tmp_path / "newer", NEWER)
    preprocess(older / "onnx.onnxlight.cc", status=0)
    shutil.copy(newer / "onnx.onnxlight.h", older)
    assert "Regenerate both" in preprocess(older / "onnx.onnxlight.cc", status=1)


@pytest.mark.parametrize("header", ["stream_class.h", "onnx_dlpack.h"])
def test_a_bare_header_alone_gives_the_alias(tmp_path, header):
    (tmp_path / "main.cc").write_text(f'#include "{header}"\nonnx::ParseOptions options;')
    run("g++", "-std=c++17", *INCLUDES, "-fsyntax-only", tmp_path / "main.cc")
