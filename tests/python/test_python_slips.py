"""What people who come from onnx and onnxruntime try first."""

import numpy as np
import onnx
import pytest

import onnxlight
from harness import RESNET

IMAGE = {"x": np.ones((1, 3, 8, 8), np.float32)}


def logits_of(model):
    return onnxlight.InferenceSession(model).run(None, IMAGE)[0]


def test_a_session_reads_data_from_beside_the_models_file(tmp_path, monkeypatch):
    model = onnxlight.load(RESNET)
    for version in ("v1", "v2"):
        (tmp_path / version).mkdir()
        largest = max(model.graph.initializer, key=lambda tensor: len(tensor.raw_data))
        largest.raw_data = (onnxlight.to_array(largest) * 2).tobytes()
        onnxlight.save(model, tmp_path / version / "m.onnx", save_as_external_data=True)
    monkeypatch.chdir(tmp_path / "v1")
    graph_only = onnxlight.load("../v2/m.onnx", load_external_data=False)
    assert not np.allclose(logits_of("m.onnx"), logits_of("../v2/m.onnx"))
    np.testing.assert_array_equal(logits_of(graph_only), logits_of("../v2/m.onnx"))

    onnxlight.save(onnxlight.load("m.onnx"), "../v2/m.onnx", save_as_external_data=True)
    with pytest.raises(onnxlight.Fail, match="m.onnx.data"):
        logits_of(graph_only)


def test_a_model_of_the_onnx_package(tmp_path):
    theirs = onnx.load(RESNET)
    np.testing.assert_array_equal(logits_of(theirs), logits_of(RESNET))
    assert onnxlight.optimize(theirs) == onnxlight.optimize(RESNET)
    onnxlight.save(theirs, tmp_path / "m.onnx")
    assert onnx.load(tmp_path / "m.onnx") == theirs


def test_data_files_are_numbered_without_gaps(tmp_path):
    options = {"save_as_external_data": True, "all_tensors_to_one_file": False, "location": "w"}
    onnxlight.save(onnxlight.load(RESNET), tmp_path / "m.onnx", **options)
    numbers = sorted(int(path.suffix[1:]) for path in tmp_path.glob("w.*"))
    assert len(numbers) > 1 and numbers == list(range(len(numbers)))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: onnxlight.from_array(np.array([1.5, "a"], object)), "must hold str or bytes"),
        (lambda: onnxlight.from_array([None]), "must hold str or bytes"),
        (lambda: onnxlight.run(RESNET, IMAGE["x"]), "dict by name"),
        (lambda: onnxlight.InferenceSession(RESNET).run(None, [IMAGE["x"]]), "dict by name"),
        (lambda: onnxlight.set_metadata(RESNET, {"version": 1}), "not 'version': 1"),
    ],
)
def test_arguments_of_the_wrong_kind(call, message):
    with pytest.raises(TypeError, match=message):
        call()
