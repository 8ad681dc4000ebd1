"""The cases of hard_cases.py run right, and so do the files that `convert` makes of them."""

import json

import onnx
import pytest
from onnx import numpy_helper

import hard_cases
from harness import onnxlight
from newest_onnx import run_script
from sessions import assert_same, run_ort

# The plain kernels take each node as it is written, and these need the backend to look further.
BACKEND_ONLY = {"run/half_chain", "run/stft_phase"}


def cases(kind):
    return [name for name in hard_cases.CASES if name.startswith(f"{kind}/")]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hard_cases")
    run_script(hard_cases.__file__, folder)
    return folder


@pytest.mark.parametrize("case", cases("run"))
def test_runs(folder, case):
    assert onnxlight("test", folder / case).endswith("1 passed, 0 failed\n")
    onnxlight("test", "--reference", folder / case, status=int(case in BACKEND_ONLY))


def stored(case, prefix):
    paths = sorted((case / "test_data_set_0").glob(f"{prefix}_?.pb"))
    return [numpy_helper.to_array(onnx.load_tensor(path)) for path in paths]


@pytest.mark.parametrize("case", cases("convert"))
@pytest.mark.parametrize(("name", "flags"), [("model.ort", []), ("model.onnx", ["--optimize"])])
def test_onnxruntime_runs_what_convert_writes(folder, case, name, flags, tmp_path):
    source = folder / case
    onnxlight("convert", source / "model.onnx", tmp_path / name, *flags)
    names = [port.name for port in onnx.load(source / "model.onnx").graph.input]
    got = run_ort(str(tmp_path / name), dict(zip(names, stored(source, "input"), strict=True)))
    atol = json.loads((source / "data.json").read_text())["atol"]
    assert_same(got, stored(source, "output"), 1e-3, atol)
