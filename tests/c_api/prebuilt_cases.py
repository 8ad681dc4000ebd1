"""Prebuilt clients from PyPI give the same results with only their onnxruntime replaced.

The row c-api of tools/matrix.sh runs these. Each client is a script in prebuilt/.
"""

import json
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

from harness import download, run
from inference.make_models import exporter
from real_onnxruntime import OUR_LIBRARY, REAL_LIBRARY

CACHE = Path(os.environ["ONNXLIGHT_CACHE"])
PACKAGES = {
    "sherpa": ["sherpa-onnx==2.0.4", "sherpa-onnx-core==2.0.4"],
    "piper": ["piper-phonemize==1.1.0"],
    "genai": ["onnxruntime-genai==0.18.0"],
    "extensions": ["onnxruntime-extensions==0.15.2"],
    "silero": ["silero-vad==5.1.2"],
}
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"


def installed(name):
    folder = CACHE / "c-api-clients" / name
    if not folder.exists():
        partial = folder.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        run(
            sys.executable,
            "-m",
            "pip",
            "install",
            "--no-deps",
            "--no-compile",
            "--target",
            partial,
            *PACKAGES[name],
        )
        partial.rename(folder)
    return folder


def with_our_library(package, folder):
    """Return a copy of the package, in which one file is ours."""
    shutil.copytree(package, folder)
    (bundled,) = [
        path for path in folder.rglob("libonnxruntime*.so*") if "providers" not in path.name
    ]
    shutil.copy(OUR_LIBRARY, bundled)
    return folder


def client(script, package, *arguments, is_ours):
    """Run a script, which must print nothing but its result, and have loaded our library or not."""
    path = os.pathsep.join([str(package), str(Path(__file__).parent)])
    environment = os.environ | {"PYTHONPATH": path}
    output = run(
        sys.executable, Path(__file__).parent / "prebuilt" / script, *arguments, env=environment
    )
    assert output.startswith("{"), output[:2000]
    answer = json.loads(output)
    assert answer["is_ours"] == is_ours
    return answer["result"]


def on_both(script, name, folder, *arguments):
    real = client(script, installed(name), *arguments, is_ours=False)
    return real, client(
        script, with_our_library(installed(name), folder / name), *arguments, is_ours=True
    )


def write_voice(folder):
    """Give the voice what sherpa-onnx wants: its settings as metadata, and its phonemes."""
    settings = json.loads(Path(download("rhasspy/piper-voices", f"{VOICE}.json")).read_text())
    model = onnx.load(download("rhasspy/piper-voices", VOICE))
    metadata = {"model_type": "vits", "comment": "piper", "language": "English", "has_espeak": "1"}
    metadata |= {"voice": settings["espeak"]["voice"], "n_speakers": "1"}
    onnx.helper.set_model_props(
        model, metadata | {"sample_rate": str(settings["audio"]["sample_rate"])}
    )
    onnx.save(model, folder / "voice.onnx")
    lines = [f"{phoneme} {ids[0]}\n" for phoneme, ids in settings["phoneme_id_map"].items()]
    (folder / "tokens.txt").write_text("".join(lines))


def test_sherpa_onnx_speaks_and_detects_that_voice(tmp_path):
    write_voice(tmp_path)
    detector = installed("silero") / "silero_vad/data/silero_vad.onnx"
    real, ours = on_both("sherpa.py", "sherpa", tmp_path, tmp_path, detector)
    assert len(real["speech"]) > 22050
    np.testing.assert_allclose(ours["speech"], real["speech"], atol=1e-3)
    assert len(real["segments"]) == 2
    assert ours["segments"] == real["segments"]


def test_piper_phonemize_adds_the_vowels_of_arabic(tmp_path):
    real, ours = on_both("piper.py", "piper", tmp_path)
    assert all("\u064e" in text for text in real)
    assert ours == real


def smollm2(precision, scratch):
    """Return the folder that onnxruntime-genai's own builder makes."""
    folder = CACHE / "c-api-clients" / f"smollm2_{precision}"
    if not (folder / "genai_config.json").exists():
        builder = installed("genai") / "onnxruntime_genai/models/builder.py"
        model = ["-m", "HuggingFaceTB/SmolLM2-135M-Instruct", "-p", precision, "-e", "cpu"]
        places = [
            "-o",
            folder,
            "-c",
            folder.with_suffix(".hub"),
            "--extra_options",
            "hf_token=false",
        ]
        # The environment with PyTorch lacks onnxruntime, whose quantizer the builder imports.
        (scratch / "onnxruntime").symlink_to(REAL_LIBRARY.parents[1])
        python = exporter(CACHE / "workloads/exporter")
        run(python, builder, *model, *places, env=os.environ | {"PYTHONPATH": str(scratch)})
    return folder


@pytest.mark.parametrize("precision", ["fp32", "int4"])
def test_onnxruntime_genai_generates_with_smollm2(precision, tmp_path, tmp_path_factory):
    """It loads the library of the Python package onnxruntime."""
    folder = smollm2(precision, tmp_path_factory.mktemp("builder"))
    real = client("genai.py", installed("genai"), folder, is_ours=False)
    assert "Paris" in real
    (tmp_path / "onnxruntime_genai").symlink_to(installed("genai") / "onnxruntime_genai")
    with_our_library(REAL_LIBRARY.parents[1], tmp_path / "onnxruntime")
    assert client("genai.py", tmp_path, folder, is_ours=True) == real


def test_the_operators_of_onnxruntime_extensions():
    (operators,) = installed("extensions").rglob("_extensions_pydll*.so")
    arguments = ("extensions.py", installed("extensions"), operators)
    assert client(*arguments, REAL_LIBRARY, is_ours=False) == "DOG+CAT"
    assert client(*arguments, OUR_LIBRARY, is_ours=True) == "DOG+CAT"
