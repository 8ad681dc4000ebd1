"""Runs models in onnxruntime, and looks into .ort files through its own classes."""

import json

import numpy as np
import onnx
import onnxruntime
from onnx import numpy_helper
from onnxruntime.capi import onnxruntime_pybind11_state as errors
from onnxruntime.tools.ort_format_model.ort_model_processor import fbs

from harness import onnxlight

LEVELS = onnxruntime.GraphOptimizationLevel
FAILURES = (
    errors.Fail,
    errors.InvalidArgument,
    errors.InvalidGraph,
    errors.NotImplemented,
    errors.RuntimeException,
    RuntimeError,
)


def session(path, level=LEVELS.ORT_ENABLE_ALL, save_as=None):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    options.graph_optimization_level = level
    # Without VNNI, its fused 8-bit products would saturate at 16 bits.
    options.add_session_config_entry("session.x64quantprecision", "1")
    if save_as:
        options.optimized_model_filepath = str(save_as)
    # As onnxruntime's converter does, since that layout depends on the CPU.
    return onnxruntime.InferenceSession(path, options, disabled_optimizers=["NchwcTransformer"])


def convert(source, target):
    onnxlight("convert", source, target)
    return target


def read_value(path, type_name):
    if type_name.startswith("seq"):
        return numpy_helper.to_list(onnx.SequenceProto.FromString(path.read_bytes()))
    return numpy_helper.to_array(onnx.TensorProto.FromString(path.read_bytes()))


def read_inputs(runner, folder):
    return {
        value.name: read_value(folder / f"input_{index}.pb", value.type)
        for index, value in enumerate(runner.get_inputs())
    }


def assert_same(got, wanted, rtol=1e-3, atol=1e-7):
    if isinstance(wanted, list):
        assert len(got) == len(wanted)
        for pair in zip(got, wanted, strict=True):
            assert_same(*pair, rtol, atol)
    elif isinstance(wanted, dict):
        assert got.keys() == wanted.keys()
        np.testing.assert_allclose(
            [got[k] for k in wanted], np.ravel(list(wanted.values())), rtol, atol
        )
    else:
        assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
        if wanted.dtype.kind == "f":
            np.testing.assert_allclose(got, wanted, rtol, atol)
        else:
            np.testing.assert_array_equal(got, wanted)


def assert_gives_stored_outputs(path, case):
    runner = session(path)
    tolerances = json.loads((case / "data.json").read_text())
    folders = sorted(case.glob("test_data_set_*"))
    assert folders
    for folder in folders:
        wanted = [
            read_value(folder / f"output_{index}.pb", value.type)
            for index, value in enumerate(runner.get_outputs())
        ]
        assert_same(runner.run(None, read_inputs(runner, folder)), wanted, **tolerances)


def items(table, field):
    return [getattr(table, field)(i) for i in range(getattr(table, field + "Length")())]


def open_ort(path):
    return fbs.InferenceSession.InferenceSession.GetRootAs(path.read_bytes())
