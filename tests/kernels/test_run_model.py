"""The example that loads, saves and runs a model. ONNXLIGHT_RUN_MODEL names another build of it."""

import os
import shutil

import numpy as np
import onnx
import pytest

from harness import BUILD, OWN_MODELS, onnxlight, run
from sessions import run_ort

RUN_MODEL = os.environ.get("ONNXLIGHT_RUN_MODEL", BUILD / "bin/run_model")


@pytest.mark.parametrize("model", OWN_MODELS, ids=lambda model: model.parent.name)
def test_the_copy_is_the_model_and_gives_its_outputs(model, tmp_path):
    stored = model.parent / "test_data_set_0"
    inputs = sorted(stored.glob("input_*.pb"), key=lambda path: int(path.stem[6:]))
    run(RUN_MODEL, model, tmp_path, *inputs)
    assert onnx.load(tmp_path / "model.onnx") == onnx.load(model)
    # The outputs make a test case of their own, which the plain kernels must pass.
    case = tmp_path / "test_data_set_0"
    case.mkdir()
    for file in [*inputs, *tmp_path.glob("output_*.pb")]:
        shutil.copy(file, case)
    shutil.copy(model.parent / "data.json", tmp_path)
    assert onnxlight("test", "--reference", tmp_path) == "1 passed, 0 failed\n"


def test_minilm(minilm, tmp_path):
    ids = np.array([[101, 2023, 2003, 1037, 6251, 1012, 102]])
    feeds = {"input_ids": ids, "attention_mask": np.sign(ids), "token_type_ids": ids * 0}
    for name, value in feeds.items():
        onnx.save_tensor(onnx.numpy_helper.from_array(value), tmp_path / name)
    run(RUN_MODEL, minilm, tmp_path, *(tmp_path / name for name in feeds))
    got = onnx.numpy_helper.to_array(onnx.load_tensor(tmp_path / "output_0.pb"))
    np.testing.assert_allclose(got, run_ort(minilm, feeds)[0], rtol=1e-4, atol=1e-5)
