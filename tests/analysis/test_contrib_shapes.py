"""The rules of onnxruntime's own operators know the shapes that its kernels give."""

import pytest

from analysis.inferred import contradictions, infer, sizes_of
from test_contrib import NAMED, expected_of, write_out_defaults

# These have a size that depends on the data, or on the CPU's block size.
OPEN = {"DynamicTimeWarping", "Range", "ReorderInput", "Tokenizer", "Unique"}


def with_named_sizes(model):
    """Give each size of the first input a name. Return what the names stand for."""
    symbols = {}
    for dim in model.graph.input[0].type.tensor_type.shape.dim:
        if dim.dim_value > 0:
            symbols[name := f"size{len(symbols)}"] = dim.dim_value
            dim.dim_param = name
    return symbols


@pytest.mark.parametrize("name", NAMED)
def test_rule(name):
    case = NAMED[name]
    values = {f"y{index}": value for index, value in enumerate(expected_of(case))}
    model, _ = case.model(constants=[i for i, x in enumerate(case.inputs) if i and x is not None])
    found = infer(model)
    assert not found.faults
    assert not contradictions(found, values, {})
    for output, value in values.items():
        tensor = found.values[output].type.tensor_type
        assert tensor.elem_type
        assert case.op in OPEN or sizes_of(tensor) == list(value.shape)

    symbols = with_named_sizes(model)
    write_out_defaults(model.graph.node[0])
    found = infer(model)
    assert not found.faults
    assert not contradictions(found, values, symbols)

    # With nothing known, a rule still claims nothing wrong.
    model, _ = case.model()
    for port in model.graph.input:
        port.type.tensor_type.ClearField("shape")
    found = infer(model)
    assert not found.faults
    assert not contradictions(found, values, {})
