"""ONNX's own test cases and the exported models, with the CPU backend on and off."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

from harness import COMMAND, PACKAGE_DATA, ROOT, onnxlight
from newest_onnx import folder
from sessions import run_ort

BACKENDS = pytest.mark.parametrize(
    "flags", [["--reference"], [], ["--threads", "2"]], ids=["reference", "cpu", "two threads"]
)
SUITES = {"node": 1765, "simple": 23, "pytorch-converted": 82, "pytorch-operator": 35}
# Each has cases that fail, with a part of their message. An entry that passes, that matches no case
# or that fails for another cause fails the test.
LISTS = Path(__file__).with_name("known_failures")
UNSEEDED = {f"node/test_bernoulli{a}{b}" for a in ("", "_double") for b in ("", "_expanded")}


def known_failures(*names):
    text = "".join((LISTS / f"{name}.txt").read_text() for name in names)
    entries = [line.split("#") for line in text.splitlines() if line and line[0] != "#"]
    return {case.strip(): cause.strip() for case, cause in entries}


def assert_only_known_failures(root, suites, flags, known):
    command = [COMMAND, "test", *flags, *suites]
    output = subprocess.run(command, cwd=root, capture_output=True, text=True).stdout
    failures = dict(re.findall(r"^FAILED (\S+): (.*(?:\n  .*)*)", output, re.M))
    for case in UNSEEDED - failures.keys():
        del known[case]
    assert failures.keys() == known.keys(), output
    for case, cause in known.items():
        assert cause in failures[case]
    assert output.endswith(f"{sum(suites.values()) - len(known)} passed, {len(known)} failed\n")


@BACKENDS
def test_the_suites_of_onnx_1_22(flags):
    known = known_failures("random", "onnx_1_22")
    assert_only_known_failures(PACKAGE_DATA, SUITES, flags, known)


@BACKENDS
def test_the_node_cases_of_onnx_1_24(flags):
    literal = ["onnx_1_24_literal"] if "--reference" in flags else []
    known = known_failures("random", "onnx_1_24", *literal)
    assert_only_known_failures(folder(), {"node": 2228}, flags, known)


@BACKENDS
def test_the_exported_models(flags):
    assert onnxlight("test", *flags, ROOT / "tests/models") == "14 passed, 0 failed\n"


@BACKENDS
def test_minilm_embeds_sentences_as_onnxruntime_does(minilm, flags, tmp_path):
    ids = np.array([[101, 2023, 2003, 1037, 6251, 1012, 102], [101, 7592, 2088, 102, 0, 0, 0]])
    feeds = {"input_ids": ids, "attention_mask": np.sign(ids), "token_type_ids": ids * 0}
    for name, value in feeds.items():
        np.save(tmp_path / f"{name}.npy", value)
        flags = [*flags, "--input", f"{name}={tmp_path}/{name}.npy"]
    onnxlight("run", minilm, *flags, "--output-dir", tmp_path)
    got = np.load(tmp_path / "last_hidden_state.npy")
    np.testing.assert_allclose(got, run_ort(minilm, feeds)[0], rtol=1e-4, atol=1e-5)
