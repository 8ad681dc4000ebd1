import signal
import subprocess

import pytest

from harness import BUILD, OWN_MODELS, assert_no_protobuf, run


@pytest.mark.parametrize("model", OWN_MODELS, ids=lambda path: path.parent.name)
def test_one_source_writes_the_same_bytes_on_both_libraries(model, tmp_path):
    for side in ("onnxlight", "libprotobuf"):
        run(BUILD / f"bin/converter_on_{side}", model, tmp_path / side)
    assert (tmp_path / "onnxlight").read_bytes() == (tmp_path / "libprotobuf").read_bytes()


def test_the_rarer_api_does_the_same_on_both_libraries():
    ours = run(BUILD / "bin/rarer_api_on_onnxlight")
    assert ours.splitlines() == run(BUILD / "bin/rarer_api_on_libprotobuf").splitlines()
    assert "level 1 user: 1 warning" in ours


def test_a_failed_check_aborts_and_cannot_be_silenced():
    program = BUILD / "bin/rarer_api_on_onnxlight"
    done = subprocess.run([program, "fail"], capture_output=True, text=True, check=False)
    assert done.returncode == -signal.SIGABRT
    assert done.stderr.endswith(": CHECK failed: (argc) < (2): an argument\n")


@pytest.mark.parametrize("program", ["converter", "rarer_api"])
def test_the_stand_ins_define_no_protobuf_symbol(program):
    assert_no_protobuf(BUILD / f"bin/{program}_on_onnxlight")


def test_text_format_is_linked_only_where_it_is_used():
    assert "text::Print" in run("nm", "-C", BUILD / "bin/converter_on_onnxlight")
    assert "onnx_light::text::" not in run("nm", "-C", BUILD / "lib/libfirst_plugin.so")
