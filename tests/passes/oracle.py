"""onnxruntime as the judge of a rewritten model."""

import numpy as np
import onnx
import onnxruntime
from onnx import numpy_helper


def run_in_onnxruntime(path, feeds):
    """Return the outputs by name, from the graph as it is written."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(path, options)
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(None, feeds), strict=True))


def feeds_of(model_path):
    """Return the inputs of the model's first data set."""
    names = [value.name for value in onnx.load(model_path).graph.input]
    folder = model_path.parent / "test_data_set_0"
    return {
        name: numpy_helper.to_array(onnx.load_tensor(folder / f"input_{index}.pb"))
        for index, name in enumerate(names)
    }


def assert_same_outputs(got, want, rtol=1e-5, atol=1e-6):
    assert list(got) == list(want)
    for name, expected in want.items():
        if isinstance(expected, np.ndarray) and expected.dtype.kind == "f":
            np.testing.assert_allclose(got[name], expected, rtol, atol, strict=True)
        else:
            np.testing.assert_equal(got[name], expected)
