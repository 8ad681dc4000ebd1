"""run, compare, bench and cost, in the Python package."""

import json

import numpy as np
import onnxruntime
import pytest

import onnxlight
from harness import RESNET, ROOT
from harness import onnxlight as command

IMAGE = np.random.default_rng(23).random((1, 3, 16, 16))


def test_run_takes_numpys_default_types_and_archives(tmp_path):
    (expected,) = onnxruntime.InferenceSession(RESNET).run(None, {"x": IMAGE.astype("f4")})
    np.savez(tmp_path / "in.npz", x=IMAGE)
    for inputs in ({"x": IMAGE}, {"x": IMAGE.tolist()}, tmp_path / "in.npz"):
        np.testing.assert_allclose(onnxlight.run(RESNET, inputs)["logits"], expected, atol=1e-5)
    with pytest.raises(FileNotFoundError):
        onnxlight.run(RESNET, tmp_path / "absent.npz")
    with pytest.raises(onnxlight.BadInputError, match='did you mean "logits"'):
        onnxlight.run(RESNET, {"x": IMAGE}, "logit")
    with pytest.raises(onnxlight.BadInputError, match=r'"input_ids": element 1 is 0\.5'):
        onnxlight.run(ROOT / "tests/models/llama_kv/model.onnx", {"input_ids": [[1, 0.5]]})


def test_compare():
    model = onnxlight.load(RESNET)
    node = next(node for node in model.graph.node if node.op_type == "Relu")
    saved = onnxlight.run(model, {"x": IMAGE}, ["logits", node.output[0]])
    assert list(saved) == ["logits", node.output[0]]
    assert saved[node.output[0]].min() == 0
    assert onnxlight.compare(model, saved, inputs={"x": IMAGE})
    assert onnxlight.compare(RESNET, shapes={"x": (2, 3, 8, 8)}).inputs["x"].shape == (2, 3, 8, 8)

    node.op_type = "Abs"
    for a, b in [(RESNET, model), (model, saved)]:
        found = onnxlight.compare(a, b, inputs={"x": IMAGE})
        assert not found.agrees
        assert found.first.name == node.output[0]
        assert found.first.largest > 0.1
        assert f'first difference: node "{node.name}" (Abs)' in str(found)
    assert onnxlight.compare(RESNET, model, inputs={"x": IMAGE}, atol=1e9)


def test_made_up_inputs_suit_onnxruntime():
    path = ROOT / "tests/models/llama_kv/model.onnx"
    inputs = onnxlight.make_inputs(path, {"input_ids": [[1, 2, 3]]})
    assert inputs["attention_mask"].tolist() == [[1, 1, 1, 1]]
    assert inputs["position_ids"].tolist() == [[1, 2, 3]]
    assert onnxruntime.InferenceSession(path).run(None, inputs)[0].shape[:2] == (1, 3)


def test_bench(tmp_path):
    dims = {"height": 8, "width": 9}
    timing = onnxlight.bench(RESNET, dims=dims, runs=2, profile=True, trace=tmp_path / "t.json")
    assert (timing.runs, timing.inputs["x"].shape) == (2, (1, 3, 8, 9))
    assert sum(each.calls for each in timing.operators) == len(timing.nodes) > 0
    assert len(json.loads((tmp_path / "t.json").read_text())) == 2 * (len(timing.nodes) + 1)


def test_cost():
    shown = json.loads(command("info", RESNET, "--json", "--shape", "x=1x3x32x32"))
    counted = onnxlight.cost(RESNET, shapes={"x": [1, 3, 32, 32]})
    assert counted[:2] == (shown["parameters"], shown["multiply_adds"])
    assert onnxlight.cost(RESNET, dims={"batch": 1}).open_dims == ["height", "width"]
    model = onnxlight.load(RESNET)
    model.graph.node[1].op_type = "Rleu"
    assert onnxlight.unsupported_operators(model) == {"Rleu": 1}
