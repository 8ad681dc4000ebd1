"""Inference stays quick where many open sizes meet in broadcasts."""

import onnx
import pytest

from harness import onnxlight


@pytest.mark.parametrize("size", ["n{}", "n{} + m", "n{} * m + k"])
def test_a_sum_of_inputs_that_each_have_their_own_size(size, tmp_path):
    count = 60
    inputs = ", ".join(f'float["{size.format(i)}"] x{i}' for i in range(count))
    nodes = " ".join(f"s{i} = Add({'s' if i > 1 else 'x'}{i - 1}, x{i})" for i in range(1, count))
    text = f'<ir_version: 10, opset_import: ["": 21]> g ({inputs}) => (s{count - 1}) {{ {nodes} }}'
    onnx.save(onnx.parser.parse_model(text), tmp_path / "m.onnx")
    onnxlight("convert", "m.onnx", "out.onnx", "--infer-shapes", cwd=tmp_path, timeout=60)
    (output,) = onnx.load(tmp_path / "out.onnx").graph.output
    assert len(output.type.tensor_type.shape.dim) == 1
