"""What a session folds may take a quarter of the memory limit, over all its passes."""

import numpy as np
import onnx.parser
import pytest

from harness import onnxlight


@pytest.mark.parametrize(("limit", "left"), [("8MB", 2), ("16MB", 1), ("32MB", 0)])
def test_the_passes_share_one_budget(tmp_path, limit, left):
    # Each takes 3 MiB. The second is constant only once shapes are inferred, in a later pass.
    model = onnx.parser.parse_model(
        """<ir_version: 10, opset_import: ["": 21]> main (int64[1] i) => (float[1] y, float[1,1] z)
        <int64[1] count = {786432}> { a = ConstantOfShape(count) y = Gather(a, i)
        n = Neg(i) one = Shape(n) both = Concat<axis = 0>(count, one)
        b = ConstantOfShape(both) z = Gather(b, i) }"""
    )
    onnx.save(model, tmp_path / "m.onnx")
    np.save(tmp_path / "i.npy", np.int64([5]))
    options = ["--input=i=i.npy", "--max-memory", limit, "--report"]
    assert onnxlight("run", "m.onnx", *options, cwd=tmp_path).count("ConstantOfShape") == left
