"""The newest onnx package. The older one that the tests import has the stored models."""

import os
import sys
from pathlib import Path

import pytest

from harness import run


def folder():
    if "ONNXLIGHT_NEWEST_ONNX" not in os.environ:
        pytest.skip("tools/test.sh installs the newest onnx and sets ONNXLIGHT_NEWEST_ONNX")
    return Path(os.environ["ONNXLIGHT_NEWEST_ONNX"])


def node_cases():
    """Return the folder of each node case, in ONNX's test layout. All are in folder() / "node"."""
    return sorted((folder() / "node").iterdir())


def run_script(script, *arguments, **options):
    """Run a Python file in which `import onnx` gives the newest, and return its output."""
    path = os.pathsep.join([str(folder()), *sys.path])
    return run(sys.executable, script, *arguments, env=os.environ | {"PYTHONPATH": path}, **options)
