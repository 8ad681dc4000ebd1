"""Where onnxruntime's own headers and library are, and where ours is."""

import os
from pathlib import Path

import pytest

from harness import BUILD, SITE_PACKAGES

OUR_FOLDER = BUILD / "lib/onnxlight/onnxruntime"
OUR_LIBRARY = OUR_FOLDER / "libonnxruntime.so"
(REAL_LIBRARY,) = (SITE_PACKAGES / "onnxruntime/capi").glob("libonnxruntime.so.*")


def headers():
    if "ONNXLIGHT_ONNXRUNTIME_HEADERS" not in os.environ:
        pytest.skip("tools/test.sh installs the headers and sets ONNXLIGHT_ONNXRUNTIME_HEADERS")
    return Path(os.environ["ONNXLIGHT_ONNXRUNTIME_HEADERS"])
