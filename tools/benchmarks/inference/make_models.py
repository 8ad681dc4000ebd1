"""Put the models of the inference benchmark in a folder, as test cases of ONNX.

Each has one set of inputs, and the outputs that onnxruntime gives for them.
"""

import json
import subprocess
import sys
import venv
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray

HERE = Path(__file__).resolve().parent
MINILM = "Xenova/all-MiniLM-L6-v2"
PIPER = ("rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx")
# "The ferry leaves at seven, so we should walk down soon."
PHONEMES = "ðə fˈɛɹi lˈiːvz æt sˈɛvən, sˌoʊ wiː ʃˌʊd wˈɔːk dˈaʊn sˈuːn."
PAST_TOKENS = 64

Inputs = dict[str, NDArray[Any]]


def sentence(length: int) -> Inputs:
    """Return word pieces between the two marks of BERT."""
    pieces = np.random.default_rng(0).integers(2000, 10000, length - 2)
    tokens = np.array([[101, *pieces, 102]], np.int64)
    return {
        "input_ids": tokens,
        "attention_mask": np.ones_like(tokens),
        "token_type_ids": np.zeros_like(tokens),
    }


def image() -> Inputs:
    """Return normalized pixels."""
    return {"image": np.random.default_rng(0).standard_normal((1, 3, 224, 224), np.float32)}


def next_token() -> Inputs:
    """Return one step of decoding."""
    random = np.random.default_rng(0)
    return {
        "input_ids": np.array([[464]], np.int64),
        "attention_mask": np.ones((1, PAST_TOKENS + 1), np.int64),
        "position_ids": np.array([[PAST_TOKENS]], np.int64),
    } | {
        f"past.{layer}.{part}": random.standard_normal((1, 12, PAST_TOKENS, 64), np.float32) / 2
        for layer in range(6)
        for part in ("key", "value")
    }


def speech() -> Inputs:
    """Return a sentence. The noise is still drawn, but scaled to 0 so that results can agree."""
    config = Path(hf_hub_download(PIPER[0], PIPER[1] + ".json")).read_text(encoding="utf-8")
    ids = json.loads(config)["phoneme_id_map"]
    codes = [code for mark in "^" + PHONEMES for code in ids[mark] + ids["_"]] + ids["$"]
    return {
        "input": np.array([codes], np.int64),
        "input_lengths": np.array([len(codes)], np.int64),
        "scales": np.array([0, 1, 0], np.float32),
    }


@dataclass(frozen=True)
class Workload:
    """A model and its inputs."""

    title: str
    source: tuple[str, str] | str  # A repository and file of the hub, or what to export.
    inputs: Callable[[], Inputs]
    # The error allowed, as a part of the largest output.
    tolerance: float = 1e-4


# In a quantized model a last bit can flip a rounding, which the later layers then magnify.
WORKLOADS = {
    f"minilm_{kind}_{length}": Workload(
        f"MiniLM {kind}, {length} tokens", (MINILM, file), partial(sentence, length), tolerance
    )
    for kind, file, tolerance in (
        ("fp32", "onnx/model.onnx", 1e-4),
        ("int8", "onnx/model_quantized.onnx", 0.1),
    )
    for length in (16, 128)
} | {
    "resnet50": Workload("ResNet-50", "resnet50", image),
    "mobilenet_v2": Workload("MobileNetV2", "mobilenet_v2", image),
    "mobilenet_v3": Workload("MobileNetV3 large", "mobilenet_v3_large", image),
    "distilgpt2": Workload(f"distilgpt2, a token after {PAST_TOKENS}", "distilgpt2", next_token),
    "piper": Workload("Piper, a sentence", PIPER, speech, 1e-3),
}


def exporter(environment: Path) -> Path:
    """Return a Python that has PyTorch, which is installed on first use."""
    requirements = HERE / "requirements.txt"
    installed = environment / "requirements.txt"
    python = environment / "bin/python"
    if not installed.exists() or installed.read_text() != requirements.read_text():
        print(f"Installing PyTorch in {environment}", file=sys.stderr)
        venv.create(environment, with_pip=True)
        install = ["-m", "pip", "install", "--quiet", "--no-compile", "-r", str(requirements)]
        subprocess.run([python, *install], check=True)
        installed.write_text(requirements.read_text())
    return python


def make(name: str, workloads: Path) -> Path:
    """Return the folder of a workload, which is made on first use."""
    workload = WORKLOADS[name]
    folder = workloads / "models" / name
    if (folder / "data.json").exists():
        return folder
    data = folder / "test_data_set_0"
    data.mkdir(parents=True, exist_ok=True)
    model = folder / "model.onnx"
    model.unlink(missing_ok=True)
    if isinstance(workload.source, str):
        export = [str(HERE / "export_models.py"), workload.source, str(model)]
        subprocess.run([exporter(workloads / "exporter"), *export], check=True, stdout=sys.stderr)
    else:
        model.symlink_to(hf_hub_download(*workload.source))

    # Without its fusions, and so as near to the model's own arithmetic as it gets.
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model, options)
    feed = workload.inputs()
    inputs = [feed[port.name] for port in session.get_inputs()]
    outputs = session.run(None, feed)
    for kind, arrays in (("input", inputs), ("output", outputs)):
        for index, array in enumerate(arrays):
            onnx.save_tensor(onnx.numpy_helper.from_array(array), data / f"{kind}_{index}.pb")
    atol = workload.tolerance * float(np.abs(outputs[0]).max())
    (folder / "data.json").write_text(json.dumps({"rtol": 0, "atol": atol}))
    return folder
