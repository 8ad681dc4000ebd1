"""ONNX's test cases as .ort files in the real onnxruntime."""

import ctypes
import subprocess
from collections import Counter

import numpy as np
import onnx
import pytest
from onnx import helper
from onnxruntime import OrtValue

import newest_onnx
from harness import COMMAND, PACKAGE_MODELS
from ort_support import FAILURES, LEVELS, assert_same, read_inputs, session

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
