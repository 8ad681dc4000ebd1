"""The excerpts and the paths of docs/extending.md are those of the tree."""

import re

import pytest

from harness import ROOT

GUIDE = (ROOT / "docs/extending.md").read_text()
# Blocks of C++ that are no whole program. The first line of each names its file.
EXCERPTS = re.findall(r"```c\+\+\n *// (\S+)\n(.*?)```", GUIDE, re.S)
FROM_THE_ROOT = ("tests/", "tools/", "schemas/", "docs/", "runtime/")


def locate(path):
    return ROOT / ("" if path.startswith(FROM_THE_ROOT) else "runtime/onnxlight") / path


def words_of(code):
    return " ".join(code.split())


def test_each_excerpt_names_its_file():
    assert len(EXCERPTS) == GUIDE.count("```c++") > 0


@pytest.mark.parametrize(("path", "code"), EXCERPTS, ids=[path for path, _ in EXCERPTS])
def test_the_excerpt_is_in_its_file(path, code):
    assert words_of(code) in words_of(locate(path).read_text())


def test_the_paths_exist():
    paths = set(re.findall(r"(?:`|pytest |python )(\w+/[\w./-]*)", GUIDE))
    assert "kernels/linalg/register.cc" in paths
    missing = [
        path for path in paths if not path.startswith("build/") and not locate(path).exists()
    ]
    assert missing == []
