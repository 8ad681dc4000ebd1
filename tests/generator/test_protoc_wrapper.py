"""onnxlight-protoc redirects --cpp_out, and is protoc in all else."""

import os
import subprocess

import pytest

from harness import BUILD, protoc, run

WRAPPER = BUILD / "bin/onnxlight-protoc"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.proto").write_text('syntax = "proto2"; message A { optional bytes b = 1; }')
    for name in ("my öut", "expected"):
        (tmp_path / name).mkdir()
    return tmp_path


def files_in(folder):
    return {file.name: file.read_text() for file in folder.iterdir()}


@pytest.mark.parametrize("through_file", [False, True])
@pytest.mark.parametrize(
    "flags",
    [
        ["--cpp_out=dllexport_decl=API,lite:my öut"],
        ["--cpp_out", "dllexport_decl=API,lite:my öut"],
        ["--cpp_opt", "lite", "--cpp_out=my öut", "--cpp_opt=dllexport_decl=API"],
    ],
)
def test_cpp_out_goes_to_the_plugin(folder, flags, through_file):
    protoc("--onnxlight_out=cpp_out,lite,dllexport_decl=API:expected", "a.proto")
    if through_file:
        (folder / "flags").write_text("\n".join(flags))
        flags = ["@flags"]
    run(WRAPPER, *flags, "a.proto")
    assert files_in(folder / "my öut") == files_in(folder / "expected")
    assert sorted(files_in(folder / "my öut")) == ["a.pb.cc", "a.pb.h"]


def test_other_outputs_of_the_same_call_are_left_alone(folder):
    plugin = f"--plugin={BUILD}/bin/protoc-gen-onnxlight"
    run("protoc", plugin, "--python_out=expected", "--onnxlight_out=expected", "a.proto")
    run(WRAPPER, plugin, "--python_out=my öut", "--onnxlight_out=my öut", "--cpp_out=.", "a.proto")
    assert files_in(folder / "my öut") == files_in(folder / "expected")


@pytest.mark.parametrize(
    "arguments", [["--version"], ["--encode=A", "a.proto"], ["--decode_raw"], ["--nonsense=1"]]
)
def test_streams_and_status_are_protocs(arguments):
    def outcome(program):
        done = subprocess.run(
            [program, *arguments], input=b'b: "\\0\\377\\r\\n"', capture_output=True, check=False
        )
        return done.returncode, done.stdout, done.stderr

    assert outcome(WRAPPER) == outcome("protoc")


def test_on_the_path_as_protoc_it_does_not_run_itself(folder):
    (folder / "protoc").symlink_to(WRAPPER)
    path = {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}
    run("protoc", "--cpp_out=.", "a.proto", env=os.environ | path, timeout=60)
    assert "onnxlight" in (folder / "a.pb.h").read_text()
    alone = run("protoc", "--version", env=os.environ | {"PATH": str(folder)}, status=1, timeout=60)
    assert alone == "onnxlight-protoc: protoc is not on PATH\n"


def test_a_missing_file_of_arguments_is_named():
    assert run(WRAPPER, "@absent", status=1) == "onnxlight-protoc: cannot read absent\n"
