"""docs/examples.md quotes the programs as they are, and shows what they print."""

import os
import re
import shutil

import pytest

from example_models import resnet50, smollm2
from harness import ROOT, assert_no_protobuf, code_blocks, run

PAGE = "docs/examples.md"
SOURCES = ROOT / "tools/examples"
NAMES = sorted(path.parent.name for path in SOURCES.glob("*/CMakeLists.txt"))


def test_the_page_quotes_the_sources():
    sources = " ".join(" ".join(path.read_text().split()) for path in SOURCES.glob("*/*.cc"))
    excerpts = code_blocks(PAGE, "cpp")
    assert [excerpt for excerpt in excerpts if " ".join(excerpt.split()) not in sources] == []
    listed = re.findall(r"^\| \[`(\w+)`\]", (ROOT / PAGE).read_text(), re.M)
    assert sorted(listed) == NAMES and len(excerpts) >= len(NAMES)


@pytest.mark.matrix
def test_copies_of_the_projects_print_what_the_page_shows(installed, tmp_path):
    build, *setup = code_blocks(PAGE, "sh")
    programs = os.pathsep.join(str(tmp_path / f"{name}-build") for name in NAMES)
    variables = {"PREFIX": str(installed), "PATH": programs + os.pathsep + os.environ["PATH"]}

    def shell(script):
        return run("bash", "-ec", script, cwd=tmp_path, env=os.environ | variables)

    for name in NAMES:
        shutil.copytree(SOURCES / name, tmp_path / "tools/examples" / name)
        shell(build.replace("classify", name))
        assert (tmp_path / f"{name}-build" / name).exists()
    assert_no_protobuf(tmp_path / "to_npz-build/to_npz")

    # The exporters take minutes, so their results come from the cache.
    (tmp_path / "smollm2").symlink_to(smollm2(tmp_path))
    for path in resnet50().iterdir():
        (tmp_path / path.name).symlink_to(path)
    shell(
        re.sub(r"^(pip install|python .*(export_resnet|builder)).*", "", "".join(setup), flags=re.M)
    )

    for step in re.split(r"^\$ ", "".join(code_blocks(PAGE, "console")), flags=re.M)[1:]:
        command, shown = step.replace("\n>", " ").split("\n", 1)
        assert shell(command) == shown
