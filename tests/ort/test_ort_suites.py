"""Cases of single operators, both ways between onnxlight and the real onnxruntime."""

import ctypes
import dataclasses
import re
import subprocess
from collections import Counter

import numpy as np
import onnx
import pytest
from onnx import helper
from onnxruntime import OrtValue

import newest_onnx
from contrib_cases import CASES
from harness import COMMAND, PACKAGE_MODELS
from ort_support import FAILURES, LEVELS, assert_same, convert, read_inputs, session

PARTS = 4
# What the format cannot hold, as the writer words it.
REFUSALS = ("which the .ort format cannot hold", "onnxruntime reads no tensor of this type")


def cases(part):
    older = [
        path.parent
        for path in PACKAGE_MODELS
        if path.name == "model.onnx" and path.parent.parent.name != "node"
    ]
    return [*newest_onnx.node_cases(), *older][part::PARTS]


def is_foreign_to_numpy(type_name):
    return type_name.startswith(("tensor(bfloat16", "tensor(float8"))


def run_with_any_type(runner, inputs):
    """Also in the types that onnxruntime's binding does not take from numpy or give to it."""
    if not any(is_foreign_to_numpy(v.type) for v in runner.get_inputs() + runner.get_outputs()):
        return runner.run(None, inputs)
    if any(array.dtype == object for array in inputs.values()):
        raise RuntimeError("the binding takes strings only from numpy")
    feeds = {
        name: OrtValue.ortvalue_from_numpy_with_onnx_type(
            array.view(f"u{array.itemsize}"), helper.np_dtype_to_tensor_dtype(array.dtype)
        )
        for name, array in inputs.items()
    }
    results = []
    for value in runner.run_with_ort_values(None, feeds):
        content = ctypes.string_at(value.data_ptr(), value.tensor_size_in_bytes())
        dtype = helper.tensor_dtype_to_np_dtype(value.element_type())
        results.append(np.frombuffer(content, dtype).astype(np.float64).reshape(value.shape()))
    return results


def try_writing(case, folder):
    """Return how far the case came. The types of its outputs are left for the writer to derive."""
    try:
        reference = session(case / "model.onnx", LEVELS.ORT_DISABLE_ALL)
    except FAILURES:
        return "onnxruntime cannot load the ONNX file"
    model = onnx.load(case / "model.onnx")
    model.graph.ClearField("value_info")
    for output in model.graph.output:
        output.ClearField("type")
    onnx.save(model, folder / "m.onnx")
    command = [COMMAND, "convert", folder / "m.onnx", folder / "m.ort"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        assert any(refusal in done.stderr for refusal in REFUSALS), done.stderr
        return "refused"
    ours = session(folder / "m.ort")
    types = [[v.type for v in runner.get_outputs()] for runner in (ours, reference)]
    assert types[0] == types[1]
    ports = reference.get_inputs() + reference.get_outputs()
    if any(port.type.endswith(("int2)", "int4)", "e2m1)", "e2m3)", "e3m2)")) for port in ports):
        return "loads, but its elements are smaller than bytes"
    try:
        inputs = read_inputs(reference, case / "test_data_set_0")
        wanted = run_with_any_type(reference, inputs)
    except FAILURES:
        return "loads, but onnxruntime cannot run the ONNX file"
    assert_same(run_with_any_type(ours, inputs), wanted)
    return "runs"


@pytest.mark.parametrize("part", range(PARTS))
def test_what_we_write_runs_as_the_onnx_file(part, tmp_path):
    outcomes = Counter()
    faults = {}
    for case in cases(part):
        try:
            outcomes[try_writing(case, tmp_path)] += 1
        except (AssertionError, *FAILURES) as error:
            faults[case.name] = " ".join(str(error).split())[:300]
    assert not faults
    # Which cases onnxruntime can load depends a little on the machine, such as on its locales.
    assert outcomes["refused"] <= 6 and outcomes["runs"] > 440, outcomes


def in_float16(case):
    halves = [
        x.astype(np.float16) if x is not None and x.dtype == np.float32 else x for x in case.inputs
    ]
    return dataclasses.replace(case, inputs=halves)


def test_onnxruntimes_own_operators(tmp_path):
    """The first and the last case of each, with outputs whose types the writer must derive."""
    ends = [{(case.domain, case.op): case for case in order} for order in (CASES[::-1], CASES)]
    compared = 0
    for case in [*ends[0].values(), *ends[1].values(), *map(in_float16, ends[0].values())]:
        model, feeds = case.model()
        try:
            wanted = session(model.SerializeToString(), LEVELS.ORT_DISABLE_ALL).run(None, feeds)
        except FAILURES:
            continue
        onnx.save(model, tmp_path / "m.onnx")
        written = convert(tmp_path / "m.onnx", tmp_path / "m.ort")
        got = session(written, LEVELS.ORT_DISABLE_ALL).run(None, feeds)
        for ours, theirs, part in zip(got, wanted, case.specified or [...] * len(got), strict=True):
            # From an ONNX file it computes the steps of a GELU in float16, where we cast once.
            assert_same(ours[part], theirs[part], atol=1e-3 if ours.dtype == np.float16 else 0)
        compared += 1
    assert compared > 2 * len(ends[0])


def failing_cases(*folders):
    done = subprocess.run([COMMAND, "test", *folders], capture_output=True, text=True, check=False)
    passed, _ = map(int, re.search(r"(\d+) passed, (\d+) failed", done.stdout).groups())
    return passed, set(re.findall(r"^FAILED \S*/(\w+):", done.stdout, re.M))


def test_what_onnxruntime_writes_runs_as_the_onnx_file(tmp_path):
    """Its files spell out every default, and have its own casts and expansions."""
    sources = []
    for case in newest_onnx.node_cases():
        if "_expanded" in case.name:
            continue
        try:
            session(case / "model.onnx", LEVELS.ORT_DISABLE_ALL, save_as=tmp_path / "saved.ort")
        except FAILURES:
            continue
        folder = tmp_path / "cases" / case.name
        folder.mkdir(parents=True)
        (tmp_path / "saved.ort").rename(folder / "model.ort")
        for name in ("data.json", "test_data_set_0"):
            (folder / name).symlink_to(case / name)
        sources.append(case)
    passed, failing = failing_cases(tmp_path / "cases")
    assert failing <= failing_cases(*sources)[1]
    assert passed > 1200
