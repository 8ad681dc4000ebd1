"""Whole networks match onnxruntime, with the CPU backend and without."""

import math
import re
import shutil

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from harness import PACKAGE_DATA, download, onnxlight
from sessions import assert_same, run_ort

LIGHT = "bvlc_alexnet densenet121 inception_v1 inception_v2 resnet50"
LIGHT += " shufflenet squeezenet vgg19 zfnet512"
KOKORO_FEEDS = {
    "input_ids": np.array([[0, 50, 83, 54, 57, 0]]),
    "style": np.random.default_rng(0).normal(0, 0.1, (1, 256)).astype(np.float32),
    "speed": np.float32([1.5]),
}
KOKORO_CUTS = [
    f"/decoder/decoder/generator/{stage}_output_0"
    for stage in ("f0_upsamp/Resize", "m_source/l_sin_gen/Transpose_3", "STFT")
]


@pytest.fixture
def folder(tmp_path):
    yield tmp_path
    shutil.rmtree(tmp_path)


def check(folder, model, feeds, expected=None):
    """Each output must be within 1e-4 of its own peak."""
    onnx.save(model, path := folder / "model.onnx")
    expected = expected or run_ort(path, feeds)
    arguments = ["--output-dir", folder]
    for index, (name, value) in enumerate(feeds.items()):
        np.save(folder / f"feed{index}.npy", value)
        arguments += ["--input", f"{name}={folder}/feed{index}.npy"]
    for flags in (["--reference"], []):
        files = re.findall(r" -> (.*)", onnxlight("run", path, *arguments, *flags))
        for file, value in zip(files, expected, strict=True):
            peak = np.abs(value).max()
            assert 0 < peak < np.inf
            assert_same(np.load(file), value, rtol=0, atol=1e-4 * peak)
    return expected


def randomize_weights(graph, rng, file):
    """These networks make their weights with ConstantOfShape, so all of a tensor's are equal."""
    stored = {tensor.name: tensor for tensor in graph.initializer}
    readers = {name: (node, i) for node in graph.node for i, name in enumerate(node.input)}
    for node in [node for node in graph.node if node.op_type == "ConstantOfShape"]:
        name, shape = node.output[0], numpy_helper.to_array(stored[node.input[0]]).tolist()
        reader, index = readers[name]
        if reader.op_type == "Unsqueeze":
            reader, index = readers[reader.output[0]]
        values = rng.random(shape, np.float32)
        values -= 0.5
        if len(shape) > 1:
            # A variance of 1.3 / fan-in keeps activations near 1, with shortcuts and without.
            values *= 4 / math.sqrt(values.size / next(dim for dim in shape if dim != 1))
        elif reader.op_type == "Mul" or (
            reader.op_type == "BatchNormalization" and index in (1, 4)
        ):
            values = values / 2 + 0.75
        else:
            values /= 4
        tensor = graph.initializer.add(name=name, dims=shape, data_type=onnx.TensorProto.FLOAT)
        tensor.data_location = onnx.TensorProto.EXTERNAL
        place = {"location": "weights", "offset": file.tell(), "length": values.nbytes}
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        values.tofile(file)
        graph.node.remove(node)


def light_network(name, folder):
    """Return the model, whose random weights are in the folder, and its feeds."""
    model = onnx.load(PACKAGE_DATA / f"light/light_{name}.onnx")
    graph, rng = model.graph, np.random.default_rng(0)
    image = next(p for p in graph.input if p.name not in {t.name for t in graph.initializer})
    with (folder / "weights").open("wb") as file:
        randomize_weights(graph, rng, file)
    # As of this version an initializer need not be an input, and a backend may then pack it.
    model.ir_version = 4
    for port in [port for port in graph.input if port != image]:
        graph.input.remove(port)
    # A softmax would hide all but the largest scores.
    if graph.node[-1].op_type == "Softmax":
        graph.node[-1].op_type = "Identity"
        del graph.node[-1].attribute[:]
    return model, {image.name: rng.standard_normal((1, 3, 224, 224), np.float32)}


@pytest.mark.parametrize("name", LIGHT.split())
def test_light_network_on_random_weights(name, folder):
    (scores,) = check(folder, *light_network(name, folder))
    # SqueezeNet ends in a Relu, which makes some of its scores 0.
    assert len(np.unique(scores)) > (700 if name == "squeezenet" else 900)


def test_piper_voice(folder):
    name = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    model = onnx.load(download("rhasspy/piper-voices", name))
    # "Hello world": a start mark, phonemes between pads, and an end mark.
    spoken = [20, 59, 24, 120, 27, 100, 3, 35, 120, 62, 24, 17]
    phonemes = [1, 0, *(code for phoneme in spoken for code in (phoneme, 0)), 2]
    feeds = {
        "input": np.array([phonemes]),
        "input_lengths": np.array([len(phonemes)]),
        "scales": np.float32([0, 1, 0]),
    }
    (sound,) = check(folder, model, feeds)
    assert sound.size > 10_000


def test_kokoro(folder):
    """Its source of harmonics turns rounding errors into jumps of phase, so it is checked in
    stages: at each cut ours is an output, and the next stage starts from onnxruntime's value."""
    model = onnx.load(download("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx"))
    graph = model.graph
    feeds, cuts = dict(KOKORO_FEEDS), KOKORO_CUTS
    graph.output.extend(onnx.ValueInfoProto(name=name) for name in cuts)
    expected = run_ort(model, feeds)
    assert expected[0].size > 5_000
    for name, value in zip(cuts, expected[1:], strict=True):
        feeds[graph.input.add(name=f"given {name}").name] = value
    for node in graph.node:
        node.input[:] = [f"given {name}" if name in cuts else name for name in node.input]
    check(folder, model, feeds, expected)
