"""What was written against a release, or stored with it, keeps working.

tools/scripts/record_release.py writes the folder of a release, which is then never edited.
Its stored/ has the files that it made of gru_audio.
"""

import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from examples_of_docs import released_blocks, run_commands, run_example
from harness import ROOT, onnxlight, run
from record_release import digest

HERE = Path(__file__).parent
DIGESTS = {
    "0.1.0": "0e0ad0e8c3b435835748011e1b137b13ffce03c17b1d9260976e66e0c1d31280",
    "0.2.0": "297f711f9c3c76027ada1d2c2999d2fed070b282d47dbdc11615374654ba7cf0",
}
SOURCE = ROOT / "tests/models/gru_audio"
# The examples of the other two pages need a project: see tests/packaging and tests/compat.
STAND_ALONE = released_blocks("cpp", r"(?!docs/getting-started|docs/official-onnx)\S+")
# tests/test_docs.py runs those that the docs still have.
DOCS = "".join(path.read_text() for path in (ROOT / "README.md", *ROOT.glob("docs/*.md")))
REWRITTEN_SINCE = [code for code in STAND_ALONE if f"```cpp\n{code}```" not in DOCS]


@pytest.mark.parametrize("version", DIGESTS)
def test_the_folder_is_as_it_was_released(version):
    assert digest(HERE / version) == DIGESTS[version]


@pytest.mark.parametrize("number", range(len(REWRITTEN_SINCE)))
def test_example(number, tmp_path):
    run_example(REWRITTEN_SINCE[number], tmp_path)


@pytest.mark.parametrize("number", range(len(released_blocks("sh"))))
def test_commands(number, tmp_path):
    run_commands(released_blocks("sh")[number], tmp_path)


@pytest.mark.parametrize("version", DIGESTS)
def test_headers_keep_their_paths(version, installed, tmp_path):
    include = installed / "include"
    headers = (HERE / version / "headers.txt").read_text().split()
    (tmp_path / "all.cc").write_text("".join(f'#include "{include / path}"\n' for path in headers))
    folders = [
        include,
        *(include / "onnxlight" / n for n in ("generated", "third_party", "stand_ins")),
    ]
    run("g++", "-std=c++20", "-fsyntax-only", *(f"-I{f}" for f in folders), tmp_path / "all.cc")


@pytest.mark.parametrize("version", DIGESTS)
@pytest.mark.parametrize("name", ["split.onnx", "aligned.onnx"])
def test_stored_models_are_whole(version, name):
    onnxlight("diff", SOURCE / "model.onnx", HERE / version / "stored" / name)


@pytest.mark.parametrize("version", DIGESTS)
@pytest.mark.parametrize(
    "files", [["model.ort"], ["engine/model.onnx", "--weights", "engine/config.json"]]
)
def test_stored_models_run(version, files, tmp_path):
    shutil.copytree(HERE / version / "stored", tmp_path, dirs_exist_ok=True)
    data = SOURCE / "test_data_set_0"
    inputs = ["--input", f"wave={data}/input_0.pb", "--input", f"h0={data}/input_1.pb"]
    onnxlight("run", *files, *inputs, "--output-dir", "out", cwd=tmp_path)
    for index, name in enumerate("yh"):
        expected = numpy_helper.to_array(onnx.load_tensor(data / f"output_{index}.pb"))
        np.testing.assert_allclose(np.load(tmp_path / f"out/{name}.npy"), expected, 1e-3, 1e-5)
