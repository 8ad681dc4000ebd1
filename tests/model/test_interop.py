"""onnx and onnxruntime open what we save, and we open what they save."""

import resource
import signal
import subprocess
import time

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import numpy_helper

from harness import COMMAND, OWN_MODELS, RESNET, onnxlight
from make_cases import floats, graph_of, model_of
from sampling import peak_anonymous_mib

LAYOUTS = {
    "one data file": ["--external-data", "weights.bin", "--threshold", "256"],
    "aligned and split": [
        "--external-data",
        "w/part",
        "--align",
        "4096",
        "--max-file-size",
        "16KB",
    ],
    "aligned inline": ["--align-inline", "64"],
    "page-aligned inline": ["--align-inline", "4096", "--threshold", "1"],
}


def unoptimized():
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return options


def outputs_of(path, original):
    """Run a model on the first data set of the one that it was made from."""
    session = onnxruntime.InferenceSession(str(path), unoptimized())
    files = sorted(
        original.parent.glob("test_data_set_0/input_*.pb"), key=lambda p: int(p.stem[6:])
    )
    values = [numpy_helper.to_array(onnx.load_tensor(file)) for file in files]
    return session.run(None, {i.name: v for i, v in zip(session.get_inputs(), values, strict=True)})


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("model", OWN_MODELS, ids=lambda path: path.parent.name)
def test_they_open_what_we_save(model, layout, tmp_path):
    saved = tmp_path / "model.onnx"
    onnxlight("convert", model, saved, *LAYOUTS[layout])
    onnx.checker.check_model(saved)
    onnx.save(onnx.load(saved), tmp_path / "through_onnx.onnx")
    onnxlight("diff", model, tmp_path / "through_onnx.onnx")
    np.testing.assert_equal(outputs_of(saved, model), outputs_of(model, model))


@pytest.mark.parametrize("one_file", [True, False])
def test_we_open_what_onnx_saves(one_file, tmp_path):
    onnx.save(
        onnx.load(RESNET),
        tmp_path / "model.onnx",
        save_as_external_data=True,
        all_tensors_to_one_file=one_file,
        size_threshold=0,
        convert_attribute=True,
    )
    onnxlight("convert", tmp_path / "model.onnx", tmp_path / "inline.onnx", "--inline")
    assert (tmp_path / "inline.onnx").read_bytes() == RESNET.read_bytes()


def test_we_open_what_onnxruntime_saves(tmp_path):
    options = unoptimized()
    options.optimized_model_filepath = str(tmp_path / "model.onnx")
    options.add_session_config_entry("session.optimized_model_external_initializers_file_name", "d")
    onnxruntime.InferenceSession(str(RESNET), options)
    assert (tmp_path / "d").stat().st_size > 0
    onnxlight("convert", tmp_path / "model.onnx", tmp_path / "inline.onnx", "--inline")
    np.testing.assert_equal(
        outputs_of(tmp_path / "inline.onnx", RESNET), outputs_of(RESNET, RESNET)
    )


def test_three_gib_pass_through_one_file_in_little_memory(huge, tmp_path):
    single, split = tmp_path / "single.onnx", tmp_path / "split.onnx"
    for step in ([huge, single, "--inline"], [single, split, "--external-data", "d"]):
        assert peak_anonymous_mib([str(word) for word in (COMMAND, "convert", *step)]) < 50
    assert single.stat().st_size > 3 * 2**30 > 1000 * split.stat().st_size
    single.unlink()
    onnxlight("diff", huge, split)
    (tmp_path / "d").unlink()


def snapshot(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_disk_that_fills_up_leaves_the_old_model(tmp_path):
    onnxlight("convert", RESNET, tmp_path / "m.onnx", "--external-data", "d")
    before = snapshot(tmp_path)

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000))

    arguments = [tmp_path / "m.onnx", tmp_path / "m.onnx", "--align", "64"]
    assert "cannot write" in onnxlight("convert", *arguments, status=1, preexec_fn=limit)
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_signal_during_a_save_leaves_the_old_model(number, huge, tmp_path):
    old = model_of(graph_of(floats("w", 64)))
    onnx.save(
        old, tmp_path / "m.onnx", save_as_external_data=True, location="data", size_threshold=0
    )
    before = snapshot(tmp_path)
    with subprocess.Popen([COMMAND, "convert", huge, tmp_path / "m.onnx"]) as process:
        while process.poll() is None and not list(tmp_path.glob(".onnxlight-*")):
            time.sleep(0.001)
        process.send_signal(number)
    assert process.returncode == -number
    if number == signal.SIGKILL:
        for temporary in tmp_path.glob(".onnxlight-*"):
            temporary.unlink()
    assert snapshot(tmp_path) == before
