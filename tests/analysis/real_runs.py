"""Compares inferred shapes with those of a run in onnxruntime."""

import re

import numpy as np
import onnx
from onnx import numpy_helper

from analysis.inferred import contradictions, infer, sizes_of, symbols_of, undeclared
from sessions import run_ort

# The shapes of their outputs, and of all that is made of those, may depend on data.
DATA_DEPENDENT = {"NonZero", "StringNormalizer", "StringSplit", "Unique", "Compress"}


def feeds_of(model, data):
    given = {tensor.name for tensor in model.graph.initializer}
    names = [port.name for port in model.graph.input if port.name not in given]
    files = (data / f"input_{index}.pb" for index in range(len(names)))
    return dict(
        zip(names, (numpy_helper.to_array(onnx.load_tensor(f)) for f in files), strict=True)
    )


def every_value(model, feeds):
    """Return what each node of the main graph gives, by name."""
    probe = undeclared(model)
    del probe.graph.output[:]
    names = [name for node in probe.graph.node for name in node.output if name]
    probe.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    # onnxruntime needs what the subgraphs declare.
    for node, original in zip(probe.graph.node, model.graph.node, strict=True):
        if any(attribute.HasField("g") for attribute in node.attribute):
            node.CopyFrom(original)
    return dict(zip(names, run_ort(probe, feeds), strict=True))


def depending_on_data(model, sources):
    tainted = set()
    for node in model.graph.node:
        is_source = node.op_type in DATA_DEPENDENT or re.search(sources, node.name)
        if is_source or tainted.intersection(node.input):
            tainted.update(name for name in node.output if name)
    return tainted


def check_against_runs(model, all_feeds, data_sources="$^"):
    """Assert that nothing is wrong. Return the tensors that lack a size, and how many there are.

    `data_sources` matches the names of further nodes whose shapes depend on data.
    """
    found = infer(undeclared(model))
    careful = infer(model, "every run")
    assert found.kinds() | careful.kinds() <= {"tolerated"}, found.faults + careful.faults
    for feeds in all_feeds:
        values, symbols = every_value(model, feeds), symbols_of(model, feeds)
        assert contradictions(found, values, symbols) == []
        assert contradictions(careful, values, symbols) == []
    tainted = depending_on_data(model, data_sources)
    tensors = [n for n, v in values.items() if isinstance(v, np.ndarray) and n not in tainted]
    shapes = {name: sizes_of(found.values[name].type.tensor_type) for name in tensors}
    return [name for name, sizes in shapes.items() if sizes is None or None in sizes], len(tensors)
