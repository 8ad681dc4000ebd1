"""Builds, checks, infers and saves a model of some MiB, with onnx's own calls alone."""

import sys

import numpy as np
import onnx
from onnx import helper, inliner, numpy_helper, version_converter

LAYERS = 4
width = int(sys.argv[1]) * 2**20 // 4 // LAYERS
weights = [numpy_helper.from_array(np.full(width, i, "f"), f"w{i}") for i in range(LAYERS)]
nodes = [helper.make_node("Add", [f"x{i}", f"w{i}"], [f"x{i + 1}"]) for i in range(LAYERS)]
weights.append(numpy_helper.from_array(np.arange(2**17), "integers"))
nodes.append(helper.make_node("Add", ["integers", "integers"], ["doubled"]))
ports = [helper.make_tensor_value_info(f"x{i}", 1, ["n", width]) for i in (0, LAYERS)]
graph = helper.make_graph(nodes, "large", ports[:1], ports[1:], weights)
model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)])

onnx.checker.check_model(model, full_check=True)
model = version_converter.convert_version(inliner.inline_local_functions(model), 18)
model = onnx.shape_inference.infer_shapes(model=model, strict_mode=True, data_prop=True)
assert model.graph.value_info[1].type.tensor_type.shape.dim[1].dim_value == width
onnx.save(model, sys.argv[2])
del graph, weights, model

model = onnx.load(sys.argv[2])
assert numpy_helper.to_array(model.graph.initializer[3])[-1] == 3
onnx.checker.check_model(sys.argv[2])
model.graph.initializer[0].float_data.append(1)
try:
    onnx.checker.check_model(model)
except onnx.checker.ValidationError as error:
    print(repr(error))
