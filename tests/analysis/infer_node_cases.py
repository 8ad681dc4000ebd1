"""Prints what is wrong with our inference on each case in a folder. Runs with the newest onnx."""

import sys
from pathlib import Path

import onnx

from analysis.inference import contradictions, infer, knows_less, text_of, undeclared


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


def with_constant_inputs(model, data):
    """The cases give shapes, axes and the like as inputs, of which inference knows no values."""
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    given = {tensor.name for tensor in model.graph.initializer}
    for index, port in enumerate(p for p in model.graph.input if p.name not in given):
        if port.type.HasField("tensor_type"):
            copy.graph.initializer.append(stored(data / f"input_{index}.pb", port))
            copy.graph.initializer[-1].name = port.name
            copy.graph.input.remove(port)
    return copy


def complaints(model, outputs):
    found = infer(model)
    yield from found.faults
    yield from contradictions(found, outputs, {})
    theirs = onnx.shape_inference.infer_shapes(model, data_prop=True).graph
    for value in [*theirs.value_info, *theirs.output]:
        if value.name in found.values and knows_less(found.values[value.name].type, value.type):
            yield f"{value.name}: {found.text(value.name)}; ONNX has {text_of(value.type)}"


def main():
    cases = sorted(Path(sys.argv[1]).iterdir())
    for case in cases:
        model, data = onnx.load(case / "model.onnx"), case / "test_data_set_0"
        ports = enumerate(model.graph.output)
        outputs = {port.name: stored(data / f"output_{index}.pb", port) for index, port in ports}
        bare = undeclared(model)
        lines = [*infer(model, "like onnx").faults, *complaints(bare, outputs)]
        lines += complaints(with_constant_inputs(bare, data), outputs)
        for line in dict.fromkeys(lines):
            print(f"{case.name}: {line}")
    print(len(cases), "cases")


if __name__ == "__main__":
    main()
