"""`onnxlight externalize` and `run --weights`, against onnx, onnxruntime and safetensors."""

import json
import resource
import shutil
import signal

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file, save_file

from harness import BUILD, OWN_MODELS, RESNET, code_blocks, onnxlight, run


def weights_of(folder):
    weights = {}
    for entry in json.loads((folder / "config.json").read_text())["external_weight_files"]:
        arrays = load_file(folder / entry["file"])
        assert sorted(entry["tensors"]) == sorted(arrays) and entry["kind"]
        weights |= arrays
    return weights


def run_in_onnxruntime(model, inputs):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    # Packing applies to initializers alone, and changes the order of sums.
    options.add_session_config_entry("session.disable_prepacking", "1")
    return onnxruntime.InferenceSession(model, options).run(None, inputs)


def run_here(model, inputs, folder, *flags):
    folder.mkdir()
    for name, array in inputs.items():
        np.save(folder / f"{name}.npy", array)
        flags += ("--input", f"{name}={folder / name}.npy")
    onnxlight("run", model, "--output-dir", folder / "out", *flags)
    (output,) = (folder / "out").iterdir()
    return np.load(output)


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def save_model(path, initializers, inputs=(), **fields):
    """Save a model whose output is its first initializer."""
    output = helper.make_tensor_value_info("y", TensorProto.FLOAT, [None])
    nodes = [helper.make_node("Identity", [initializers[0].name], ["y"])]
    graph = helper.make_graph(nodes, "g", inputs, [output], initializers)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], **fields), path)
    return path


def floats(name, count):
    return numpy_helper.from_array(np.arange(count, dtype="f4"), name)


def test_minilm(minilm, tmp_path):
    folder = tmp_path / "engine"
    onnxlight("externalize", minilm, folder, "--max-shard-size", 30_000_000)
    assert len(list(folder.glob("*.safetensors"))) > 2
    assert (folder / "model.onnx").stat().st_size < 300_000
    ids = np.array([[101, 7592, 2088, 2003, 2307, 102], [101, 2748, 102, 0, 0, 0]])
    inputs = {"input_ids": ids, "attention_mask": np.sign(ids), "token_type_ids": ids * 0}

    (expected,) = run_in_onnxruntime(minilm, inputs)
    (fed,) = run_in_onnxruntime(folder / "model.onnx", inputs | weights_of(folder))
    np.testing.assert_array_equal(fed, expected)
    original = run_here(minilm, inputs, tmp_path / "a")
    ours = run_here(
        folder / "model.onnx", inputs, tmp_path / "b", "--weights", folder / "config.json"
    )
    # The command fuses and packs constant weights, so its sums differ in their order.
    np.testing.assert_allclose(ours, original, rtol=1e-4, atol=1e-5)
    np.testing.assert_allclose(ours, expected, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("path", OWN_MODELS, ids=lambda path: path.parent.name)
def test_only_the_weights_move(path, tmp_path):
    onnxlight("externalize", path, tmp_path, "--min-size", 256)
    original, model = onnx.load(path), onnx.load(tmp_path / "model.onnx")
    onnx.checker.check_model(model)
    arrays = {tensor.name: numpy_helper.to_array(tensor) for tensor in original.graph.initializer}
    weights = weights_of(tmp_path)
    assert set(weights) == {name for name, array in arrays.items() if array.nbytes >= 256}
    inputs = {value.name: value for value in model.graph.input}
    for name, array in weights.items():
        np.testing.assert_array_equal(array, arrays[name], strict=True)
        element_type = helper.np_dtype_to_tensor_dtype(array.dtype)
        assert inputs[name] == helper.make_tensor_value_info(name, element_type, array.shape)
    for field in ("input", "initializer", "value_info"):
        ours, theirs = (list(getattr(side.graph, field)) for side in (model, original))
        added = len(weights) if field == "input" else 0
        assert ours[: len(ours) - added] == [item for item in theirs if item.name not in weights]
        for side in (model, original):
            side.graph.ClearField(field)
    assert model == original


@pytest.mark.parametrize(
    ("flags", "moved"),
    [
        ([], {"a.w", "b[0]"}),
        (["--min-size", "1025"], {"b[0]"}),
        (["--min-size", "0"], {"a.w", "a.bias", "b[0]"}),
        (["--match", "a.*"], {"a.w", "a.bias"}),
        (["--match", "a.*", "--min-size", "100"], {"a.w"}),
        (["--match", "*.bias", "--match", "b[0]"], {"a.bias", "b[0]"}),
        (["--min-size", "9999"], set()),
    ],
)
def test_choice(flags, moved, tmp_path):
    model = save_model(
        tmp_path / "m", [floats("a.w", 256), floats("a.bias", 2), floats("b[0]", 300)]
    )
    onnxlight("externalize", model, tmp_path / "new/folder", *flags)
    assert set(weights_of(tmp_path / "new/folder")) == moved


def test_what_cannot_move_stays_and_says_why(tmp_path):
    initializers = [
        helper.make_tensor("typed", TensorProto.FLOAT, [2], [1, 2]),
        helper.make_tensor("q", TensorProto.INT4, [2], [1, 2]),
        helper.make_tensor("words", TensorProto.STRING, [1], [b"x"]),
        floats("__metadata__", 1),
        floats("trained", 1),
    ]
    declared = helper.make_tensor_value_info("typed", TensorProto.FLOAT, ["n"], "kept")
    training = onnx.TrainingInfoProto(update_binding=[{"key": "trained", "value": "new"}])
    path = save_model(tmp_path / "m", initializers, [declared])
    model = onnx.load(path, "protobuf")
    model.training_info.append(training)
    path.write_bytes(model.SerializeToString())
    text = onnxlight("externalize", path, tmp_path, "--min-size", 0)
    for cause in ("no type int4", "no type string", "reserves its name", "training_info"):
        assert cause in text
    graph = onnx.load(tmp_path / "model.onnx").graph
    assert list(graph.initializer) == initializers[1:] and list(graph.input) == [declared]
    assert weights_of(tmp_path)["typed"].tolist() == [1, 2]


def test_in_place_keeps_the_config_and_the_weights(tmp_path):
    path = save_model(tmp_path / "model.onnx", [floats("a", 300), floats("b", 100)])
    onnx.save(onnx.load(path), path, save_as_external_data=True, location="data", size_threshold=0)
    (tmp_path / "config.json").write_bytes(b'\xef\xbb\xbf{"z": [1.5],\r\n"a": "\xc3\xa9"}')
    onnxlight("externalize", path, tmp_path)
    (tmp_path / "data").unlink()
    config = json.loads((tmp_path / "config.json").read_text())
    assert list(config.items())[:2] == [("z", [1.5]), ("a", "é")]
    assert weights_of(tmp_path)["a"][299] == 299
    assert list(numpy_helper.to_array(onnx.load(path).graph.initializer[0])) == list(range(100))

    before = snapshot(tmp_path)
    assert 'still needs "a"' in onnxlight("externalize", path, tmp_path, "--min-size", 0, status=1)
    assert snapshot(tmp_path) == before


def test_a_failure_leaves_nothing(tmp_path):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))

    good = save_model(tmp_path / "good", [floats("a", 300), floats("b", 1000)])
    twice = save_model(tmp_path / "twice", [floats("a", 300), floats("a", 300)])
    cut = floats("cut", 300)
    cut.dims[0] = 301
    short = save_model(tmp_path / "short", [cut])
    onnxlight("externalize", RESNET, tmp_path / "old")
    before = snapshot(tmp_path)
    for folder in (tmp_path / "old", tmp_path / "new/deep"):
        for model, flags, options, error in [
            (good, ["--max-shard-size", 2000], {"preexec_fn": limit_file_size}, "too large"),
            (good, ["--match", "c*"], {}, 'matches the wildcard pattern "c*"'),
            (twice, [], {}, '"a" appears twice'),
            (short, [], {}, "raw_data has 1200 bytes"),
        ]:
            assert error in onnxlight("externalize", model, folder, *flags, status=1, **options)
            assert snapshot(tmp_path) == before
    assert "cannot create the folder" in onnxlight("externalize", good, good / "sub", status=1)


def test_what_stays_may_pass_two_gigabytes(huge, tmp_path):
    folder = tmp_path / "engine"
    onnxlight("externalize", huge, folder, "--match", "w1")
    try:
        model = onnx.load(folder / "model.onnx", load_external_data=False)
        stayed = {tensor.name: tensor for tensor in model.graph.initializer}
        assert "w1" not in stayed and onnx.external_data_helper.uses_external_data(stayed["w2"])
        for file, last in [("model.onnx.data", 3), ("weights.safetensors", 2)]:
            assert np.memmap(folder / file, mode="r")[-1] == last
    finally:
        shutil.rmtree(folder)


def test_run_with_another_set_of_weights(tmp_path):
    onnxlight("externalize", save_model(tmp_path / "m", [floats("a", 300)]), tmp_path / "engine")
    model, config = tmp_path / "engine/model.onnx", tmp_path / "config.json"
    config.write_text('{"external_weight_files": [{"file": "w", "kind": "k", "tensors": ["a"]}]}')
    save_file({"a": np.full(300, 7, "f4")}, tmp_path / "w")
    assert set(run_here(model, {}, tmp_path / "1", "--weights", config)) == {7}
    given = {"a": np.full(300, 8, "f4")}
    assert set(run_here(model, given, tmp_path / "2", "--weights", config)) == {8}
    save_file({"a": np.ones(300)}, tmp_path / "w")
    error = onnxlight("run", model, "--weights", config, status=1)
    assert str(model) in error and '"a" has the type double, but the engine takes float' in error


def test_the_commands_of_the_page(tmp_path):
    shutil.copy(RESNET, tmp_path)
    case = RESNET.parent / "test_data_set_0"
    shutil.copy(case / "input_0.pb", tmp_path / "image.pb")
    script = "".join(code_blocks("docs/weights.md", "sh"))
    run("bash", "-ec", f'PATH="{BUILD}/bin:$PATH"\n{script}', cwd=tmp_path)
    (output,) = (tmp_path / "out").iterdir()
    expected = numpy_helper.to_array(onnx.load_tensor(case / "output_0.pb"))
    np.testing.assert_allclose(np.load(output), expected, rtol=1e-3, atol=1e-5)
