"""The inputs that bench makes up, and its profiles."""

import json

import numpy as np
import pytest

from command_models import weights, write_model
from harness import OWN_MODELS, ROOT, download, onnxlight

LLAMA = ROOT / "tests/models/llama_kv/model.onnx"


def shapes_of(model, *words):
    figures = json.loads(onnxlight("bench", model, "--runs", "1", "--json", *words))
    return {each["name"]: each["shape"] for each in figures["inputs"]}


@pytest.mark.parametrize("model", OWN_MODELS, ids=lambda path: path.parent.name)
def test_exported_models_run(model):
    assert ", made up\n" in onnxlight("bench", model, "--runs", "1")


def test_sizes_reach_other_inputs_as_they_do_in_convert(tmp_path):
    text = "(float[{}] a, float[{}] b) => (y) {{ y = Concat<axis = 0>(a, b) }}"
    model = write_model(tmp_path / "m.onnx", text.format("n", '"2*n"'))
    assert shapes_of(model, "--shape", "a=3") == {"a": [3], "b": [6]}
    # A run does not mind what convert refuses.
    assert shapes_of(model, "--shape", "a=3", "--shape", "b=5") == {"a": [3], "b": [5]}
    model = write_model(model, text.format('"?"', '"?"'))
    assert shapes_of(model, "--shape", "a=3") == {"a": [3], "b": [1]}


def test_a_decoders_mask_covers_its_cache_and_its_tokens():
    assert shapes_of(LLAMA)["attention_mask"] == [1, 2]
    shapes = shapes_of(LLAMA, "--input", "input_ids=5,6,7", "--shape", "past_key_0=1x2x9x8")
    assert shapes["attention_mask"] == [1, 12]
    assert shapes["position_ids"] == [1, 3]
    assert shapes["past_value_1"] == [1, 2, 9, 8]
    shapes = shapes_of(LLAMA, "--shape", "attention_mask=[3,20]", "--shape", "input_ids=3x?")
    assert shapes["past_key_1"] == shapes["past_value_0"] == [3, 2, 19, 8]


def test_published_decoders():
    whisper = download("Xenova/whisper-tiny", "onnx/decoder_model_merged_quantized.onnx")
    assert shapes_of(whisper)["past_key_values.3.encoder.value"] == [1, 6, 1, 64]


@pytest.mark.parametrize(
    ("text", "arrays", "expected"),
    [
        (  # As Whisper's encoder: channels from a filter, and a length from a table of positions.
            """(float[b, c, t] x) => (y) {
               a = Conv<strides = [2], pads = [1, 1]>(x, w) y = Add(a, p) }""",
            {"w": weights(2, 80, 3), "p": weights(2, 1500)},
            [1, 80, 3000],
        ),
        (  # As LeNet: the classifier settles the size of the image.
            """(float[?, ?, ?, ?] x) => (y) { a = Conv(x, w)
               p = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(a)
               f = Flatten(p) y = Gemm(f, g) }""",
            {"w": weights(2, 1, 5, 5), "g": weights(288, 3)},
            [1, 1, 28, 28],
        ),
        ("(uint8[n, h, w, 3] x) => (y) { y = Identity(x) }", {}, [1, 224, 224, 3]),
        ("(float[n] x) => (y) { y = Reshape(x, s) }", {"s": [100, 70]}, [7000]),
        ("(float[n] x) => (y) { y = Gather(x, i) }", {"i": [399]}, [512]),
    ],
)
def test_sizes_follow_from_the_graph(tmp_path, text, arrays, expected):
    assert shapes_of(write_model(tmp_path / "m.onnx", text, **arrays)) == {"x": expected}


def test_a_voice_detectors_state_follows_its_batch(tmp_path):
    text = "(float[?, ?] input, float[2, ?, 4] state, int64 sr) => (y) { y = Neg(input) }"
    model = write_model(tmp_path / "m.onnx", text)
    assert shapes_of(model) == {"input": [1, 512], "state": [2, 1, 4], "sr": []}
    assert shapes_of(model, "--shape", "input=3x256")["state"] == [2, 3, 4]


def test_elements_follow_from_names(tmp_path):
    inputs = "int64 sr, int64[b, 4] mask, int64[b, 4] position_ids, int64[b] input_lengths"
    nodes = "a = Neg(sr) m = Neg(mask) p = Neg(position_ids) n = Neg(input_lengths)"
    model = write_model(tmp_path / "m.onnx", f"({inputs}) => (a, m, p, n) {{ {nodes} }}")
    np.savez(tmp_path / "y.npz", a=-16000, m=[[-1] * 4], p=[[0, -1, -2, -3]], n=[-4])
    assert "no differences in 4 outputs" in onnxlight("compare", model, tmp_path / "y.npz")


def test_a_failure_says_what_to_set(tmp_path):
    text = "(float[rows, 2] x) => (y) { y = Gather(x, i) }"
    model = write_model(tmp_path / "m.onnx", text, i=[77777])
    error = onnxlight("bench", model, status=1)
    assert all(
        part in error for part in ('"x" float[1,2]', '"rows"=1', "--dim", "--shape", "--input")
    )
    assert "x: float[77778,2], made up" in onnxlight(
        "bench", model, "--shape", "x=77778x2", "--runs", "1"
    )
    for words, status, cause in [
        (["--shape", "x=5x3"], 1, '"x" is float[rows,2], so its axis 1 cannot be 3'),
        (["--shape", "z=5"], 1, 'no input "z"; it has "x"'),
        (["--shape", "x=5x2", "--input", "x=1"], 1, "both a value and a shape"),
        (["--shape", "x=5xx2"], 2, "1x3x224x224"),
    ]:
        assert cause in onnxlight("bench", model, *words, status=status)
    write_model(model, "(float[] x) => (y) { y = Neg(x) }")
    assert "--shape" in onnxlight("bench", model, status=1)
    assert shapes_of(model, "--shape", "x=2,3") == {"x": [2, 3]}


def test_nodes_and_a_trace(tmp_path):
    text = "(float[64, 64] x) => (y) { [first] a = Det(x) b = Softmax(x) y = Det(b) }"
    words = ["bench", write_model(tmp_path / "m.onnx", text), "--runs", "3", "--reference"]
    assert "  first (Det)\n" in onnxlight(*words, "--profile", "--nodes")
    figures = json.loads(onnxlight(*words, "--nodes", "--json", "--trace", tmp_path / "t.json"))
    nodes = figures["nodes"]
    assert sorted(node["name"] for node in nodes) == ["b", "first", "y"]
    assert sum(row["ms"] for row in nodes) == pytest.approx(
        sum(r["ms"] for r in figures["profile"])
    )
    events = json.loads((tmp_path / "t.json").read_text())
    names = ["first_kernel_time", "b_kernel_time", "y_kernel_time", "model_run"]
    assert [event["name"] for event in events] == names * 3
    assert {event["ph"] for event in events} == {"X"}
