"""Small models for the tests of the Python package, as bytes."""

import os
import sys

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from harness import BUILD, run


def model_of(nodes, inputs, outputs, initializers=(), **fields):
    """Inputs and outputs are dicts from a name to a TypeProto."""
    ports = [[helper.make_value_info(*port) for port in each.items()] for each in (inputs, outputs)]
    graph = helper.make_graph(nodes, "main", *ports, list(initializers), "about the graph")
    opsets = [helper.make_opsetid("", 25), helper.make_opsetid("ai.onnx.ml", 3)]
    return helper.make_model(
        graph, ir_version=13, opset_imports=opsets, **fields
    ).SerializeToString()


def floats(*shape):
    return helper.make_tensor_type_proto(TensorProto.FLOAT, shape)


def identity(declared):
    return model_of([helper.make_node("Identity", ["x"], ["y"])], {"x": declared}, {"y": declared})


def affine():
    """sum = x + w, and product = sum * c, where w may be overridden and c is a Constant."""
    values = np.arange(512, dtype="f")
    nodes = [
        helper.make_node("Constant", [], ["c"], value=numpy_helper.from_array(values + 1)),
        helper.make_node("Add", ["x", "w"], ["sum"], "add"),
        helper.make_node("Mul", ["sum", "c"], ["product"], "mul"),
    ]
    outputs = {"sum": floats("n", 512), "product": floats(None, None)}
    inputs = {"x": floats("n", 512), "w": floats(512)}
    return model_of(nodes, inputs, outputs, [numpy_helper.from_array(values, "w")], doc_string="d")


def endless():
    """A Loop of 2**62 trips."""
    count, flag = (helper.make_tensor_type_proto(kind, []) for kind in (7, 9))
    ports = {"i": count, "go": flag, "a": floats(1), "on": flag, "b": floats(1)}
    infos = [helper.make_value_info(*port) for port in ports.items()]
    steps = [helper.make_node("Identity", ["go"], ["on"]), helper.make_node("Neg", ["a"], ["b"])]
    body = helper.make_graph(steps, "body", infos[:3], infos[3:])
    loop = helper.make_node("Loop", ["trips", "", "x"], ["y"], body=body)
    trips = numpy_helper.from_array(np.array(2**62), "trips")
    return model_of([loop], {"x": floats(1)}, {"y": floats(1)}, [trips])


def python(*arguments, paths=(), **options):
    """Run another interpreter that has the package."""
    folders = os.pathsep.join(map(str, [BUILD / "python", *paths]))
    cached = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(BUILD / "pycache")}
    environment = os.environ | cached | {"PYTHONPATH": folders}
    return run(sys.executable, *arguments, env=environment, **options)
