"""Prints what is wrong with our inference on each case in a folder. Runs with the newest onnx."""

import re
import sys
from pathlib import Path

import onnx

from analysis.inferred import (
    contradictions,
    contradicts,
    infer,
    knows_less,
    symbols_of,
    text_of,
    undeclared,
)


def stored(path, port):
    """Return a TensorProto, a list of them, or None."""
    kind = port.type.WhichOneof("value")
    if kind == "tensor_type":
        return onnx.load_tensor(path)
    if kind == "sequence_type":
        return list(onnx.SequenceProto.FromString(path.read_bytes()).tensor_values)
    optional = onnx.OptionalProto.FromString(path.read_bytes())
    if optional.HasField("sequence_value"):
        return list(optional.sequence_value.tensor_values)
    return optional.tensor_value if optional.HasField("tensor_value") else None


def with_constants(model, inputs):
    """The cases give shapes, axes and the like as inputs, of which inference knows no values."""
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    for port in model.graph.input:
        if port.name in inputs and port.type.HasField("tensor_type"):
            copy.graph.initializer.append(inputs[port.name])
            copy.graph.initializer[-1].name = port.name
            copy.graph.input.remove(port)
    return copy


def complaints(model, outputs, symbols):
    found = infer(model)
    yield from (fault for fault in found.faults if not fault.startswith("tolerated"))
    yield from contradictions(found, outputs, symbols)
    theirs = onnx.shape_inference.infer_shapes(model, data_prop=True).graph
    for value in [*theirs.value_info, *theirs.output]:
        ours = found.values.get(value.name)
        # What ONNX gets wrong is no knowledge, and neither are the names that it makes up.
        made_up = dict.fromkeys(re.findall(r"unk__\d+", text_of(value.type)))
        is_wrong = contradicts(value.type, outputs.get(value.name), symbols | made_up)
        if ours and not is_wrong and knows_less(ours.type, value.type):
            yield f"{value.name}: {text_of(ours.type)}; ONNX has {text_of(value.type)}"


def main():
    cases = sorted(Path(sys.argv[1]).iterdir())
    for case in cases:
        model, data = onnx.load(case / "model.onnx"), case / "test_data_set_0"
        given = {tensor.name for tensor in model.graph.initializer}
        ports = [port for port in model.graph.input if port.name not in given]
        inputs = {p.name: stored(data / f"input_{i}.pb", p) for i, p in enumerate(ports)}
        outputs = {
            p.name: stored(data / f"output_{i}.pb", p) for i, p in enumerate(model.graph.output)
        }
        bare, symbols = undeclared(model), symbols_of(model, inputs)
        lines = [f for f in infer(model, "like onnx").faults if not f.startswith("cannot run")]
        lines += complaints(bare, outputs, symbols)
        lines += complaints(with_constants(bare, inputs), outputs, symbols)
        for line in dict.fromkeys(lines):
            print(f"{case.name}: {line}")
    print(len(cases), "cases")


if __name__ == "__main__":
    main()
