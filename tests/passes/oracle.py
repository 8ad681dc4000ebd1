"""onnxruntime as the judge of a rewritten model."""

import numpy as np
import onnx
import onnx.parser
import onnxruntime
from onnx import numpy_helper

from harness import onnxlight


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


def operators(graph):
    """Return text such as "Relu If{Neg}{Abs}"."""
    return " ".join(
        node.op_type + "".join(f"{{{operators(a.g)}}}" for a in node.attribute if a.HasField("g"))
        for node in graph.node
    )


def parse(text, opset=21, **weights):
    """Return the model of a graph in ONNX's own syntax, with further initializers."""
    imports = f'"": {opset}, "local": 1, "com.microsoft": 1'
    model = onnx.parser.parse_model(f"<ir_version: 10, opset_import: [{imports}]> {text}")
    model.graph.initializer.extend(numpy_helper.from_array(v, k) for k, v in weights.items())
    return model


def convert(folder, model, *options, status=0):
    """Convert in.onnx to out.onnx. Return that, which the checker has passed, and what was said."""
    onnx.save(model, folder / "in.onnx")
    (folder / "out.onnx").unlink(missing_ok=True)
    said = onnxlight("convert", folder / "in.onnx", folder / "out.onnx", *options, status=status)
    if status != 0:
        assert not (folder / "out.onnx").exists()
        return None, said
    onnx.checker.check_model(folder / "out.onnx", full_check=True)
    return onnx.load(folder / "out.onnx"), said


def both_results(folder, feeds):
    """Return what out.onnx gives, and what in.onnx does."""
    return [run_in_onnxruntime(folder / name, feeds) for name in ("out.onnx", "in.onnx")]


def shape_options(feeds):
    """Return the options that fix the shapes of these inputs."""
    shapes = {name: "x".join(map(str, value.shape)) for name, value in feeds.items()}
    return [f"--shape={name}={shape}" for name, shape in shapes.items() if shape]
