"""Small models for the tests of the verbs that run one."""

import numpy as np
import onnx
from onnx import numpy_helper, parser


def write_model(path, text, opset=21, **weights):
    """Save a graph in ONNX's own syntax, with these arrays as its initializers."""
    imports = f'["" : {opset}, "com.microsoft" : 1, "local" : 1]'
    model = parser.parse_model(f"<ir_version: 10, opset_import: {imports}> main {text}")
    for name, array in weights.items():
        model.graph.initializer.append(numpy_helper.from_array(np.asarray(array), name))
    onnx.save(model, path)
    return path


def weights(*shape):
    return np.random.default_rng(23).standard_normal(shape, np.float32)
