"""Packages from PyPI, unmodified, on onnxlight. The matrix's row python-clients runs this."""

import os
from pathlib import Path

import numpy as np
import onnx
import pytest

from harness import BUILD, RESNET, ROOT, download, run
from harness import onnxlight as command

CLIENTS = Path(os.environ["ONNXLIGHT_CLIENTS"])
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
STANDING_IN = ["-m", "onnxlight"]


def python(*arguments):
    return run(
        CLIENTS / "bin/python", *arguments, env=os.environ | {"PYTHONPATH": str(BUILD / "python")}
    )


def on_both(client, folder, *files, atol):
    """Return onnxruntime's results, which ours must equal."""
    for name, prefix in {"onnxruntime": [], "onnxlight": STANDING_IN}.items():
        python(*prefix, Path(__file__).with_name("run_client.py"), client, folder / name, *files)
    ours, theirs = (dict(np.load(folder / f"{name}.npz")) for name in ("onnxlight", "onnxruntime"))
    assert (ours.pop("engine"), theirs.pop("engine")) == ("onnxlight", "onnxruntime")
    for key, expected in theirs.items():
        if expected.dtype.kind == "f":
            np.testing.assert_allclose(ours[key], expected, rtol=0, atol=atol, strict=True)
        else:
            np.testing.assert_array_equal(ours[key], expected, strict=True)
    return theirs


def test_magika(tmp_path):
    files = [ROOT / "README.md", __file__, ROOT / "tools/command/main.cc"]
    assert list(on_both("magika", tmp_path, *files, atol=1e-4)["text"]) == [
        "markdown",
        "python",
        "cpp",
    ]


def test_rapidocr(tmp_path):
    assert "Invoice 2048" in on_both("rapidocr", tmp_path, atol=1e-3)["text"]


def test_piper_and_the_voice_detector_of_faster_whisper(tmp_path):
    download("rhasspy/piper-voices", f"{VOICE}.json")
    assert (
        len(on_both("piper", tmp_path, download("rhasspy/piper-voices", VOICE), atol=1e-3)["audio"])
        > 22050
    )
    speech = (tmp_path / "onnxruntime.npz").rename(tmp_path / "speech.npz")
    assert len(on_both("voice_detector", tmp_path, speech, atol=1e-4)["spans"]) == 1


def test_fastembed(tmp_path):
    for name in (
        "config.json",
        "special_tokens_map.json",
        "tokenizer.json",
        "tokenizer_config.json",
        "onnx/model.onnx",
    ):
        (tmp_path / Path(name).name).symlink_to(download("Xenova/all-MiniLM-L6-v2", name))
    assert on_both("fastembed", tmp_path, tmp_path, atol=1e-5)["vectors"].shape == (2, 384)


REWRITERS = {
    "onnxslim": "import onnxslim, sys; onnxslim.slim(*sys.argv[1:])",
    "onnx_ir": """
import sys, onnx_ir
from onnx_ir.passes import common
model = onnx_ir.load(sys.argv[1])
for step in ("InlinePass", "ShapeInferencePass", "RemoveUnusedNodesPass", "CheckerPass"):
    model = getattr(common, step)()(model).model
onnx_ir.save(model, sys.argv[2])
""",
}


@pytest.mark.parametrize("name", ["resnet", "bert_dynamo"])
@pytest.mark.parametrize("client", REWRITERS)
def test_rewriting_a_model(client, name, tmp_path):
    case = RESNET.parent.with_name(name)
    (tmp_path / "script.py").write_text(REWRITERS[client])
    prefixes = {"theirs": [], "messages": [*STANDING_IN, "--only", "messages"], "all": STANDING_IN}
    for mode, prefix in prefixes.items():
        (tmp_path / mode).mkdir()
        python(*prefix, tmp_path / "script.py", case / "model.onnx", tmp_path / mode / "model.onnx")
    theirs, on_messages, on_all = (tmp_path / mode / "model.onnx" for mode in prefixes)
    assert on_messages.read_bytes() == theirs.read_bytes()

    operators = [[node.op_type for node in onnx.load(path).graph.node] for path in (on_all, theirs)]
    assert operators[0] == operators[1]
    for path in case.iterdir():
        if not path.name.startswith("model."):
            (on_all.parent / path.name).symlink_to(path)
    assert "1 passed, 0 failed" in command("test", on_all.parent)
