"""The package as a whole: its examples, stubs and command."""

import shutil
import tomllib

import pytest

import onnxlight
from examples_of_docs import released_blocks
from harness import RESNET, ROOT, code_blocks
from harness import onnxlight as command
from make_python_stubs import stubs
from python_models import endless, python

EXAMPLES = {
    f"{page}-{index}": code
    for page in ("README.md", "docs/python.md")
    for index, code in enumerate(code_blocks(page, "python"))
    if code not in released_blocks("python")
} | {f"released-{index}": code for index, code in enumerate(released_blocks("python"))}


@pytest.mark.parametrize("name", EXAMPLES)
def test_example(name, tmp_path):
    shutil.copy(RESNET, tmp_path)
    python("-c", EXAMPLES[name], cwd=tmp_path)


def test_the_stubs_are_current():
    for path, content in stubs().items():
        assert path.read_text() == content, "run tools/scripts/make_python_stubs.py"
    assert all(hasattr(onnxlight, name) for name in onnxlight.__all__)


def test_the_version_is_the_librarys():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert project["version"] == onnxlight.__version__


def test_the_command_in_the_extension():
    start = ["-c", "import sys, onnxlight._command as command; sys.exit(command.main())"]
    assert python(*start, "info", RESNET) == command("info", RESNET)
    assert "missing.onnx" in python(*start, "check", "missing.onnx", status=1)


def test_a_program_may_end_while_a_daemon_thread_runs(tmp_path):
    (tmp_path / "endless.onnx").write_bytes(endless())
    code = """
import threading, time, onnxlight
def parse(data=onnxlight.TensorProto(raw_data=bytes(2**20)).SerializeToString()):
    while True:
        onnxlight.TensorProto.FromString(data)
session = onnxlight.InferenceSession("endless.onnx")
threading.Thread(target=session.run, args=(None, {"x": [1]}), daemon=True).start()
threading.Thread(target=parse, daemon=True).start()
time.sleep(0.2)
"""
    assert python("-c", code, cwd=tmp_path) == ""
