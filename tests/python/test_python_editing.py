"""The edits give what the command gives, and docs/editing.md's examples run."""

import shutil

import numpy as np
import pytest

import onnxlight
from harness import RESNET, code_blocks
from harness import onnxlight as command
from python_models import python


def test_the_examples(tmp_path):
    shutil.copy(RESNET, tmp_path)
    assert "nodes in float16" in python(
        "-c", "".join(code_blocks("docs/editing.md", "python")), cwd=tmp_path
    )


@pytest.mark.parametrize(
    ("options", "edit"),
    [
        (
            "--dim=batch=2 --shape=x=-1x3x-1x8",
            lambda m: onnxlight.fix_sizes(
                m, dims={"batch": np.int64(2)}, shapes={"x": (None, 3, -1, 8)}
            ),
        ),
        ("--float16 --keep-float=Gemm", lambda m: onnxlight.to_float16(m, keep="Gemm")),
        ("--rename=x=y", lambda m: onnxlight.rename(m, {"x": "y"})),
        ("--metadata=k=ü", lambda m: onnxlight.set_metadata(m, {"k": "ü"})),
    ],
)
def test_as_the_command(tmp_path, options, edit):
    command("convert", RESNET, tmp_path / "out.onnx", *options.split())
    model = onnxlight.load(RESNET)
    assert edit(model) == edit(RESNET) == onnxlight.load(tmp_path / "out.onnx") != model
    assert model == onnxlight.load(RESNET)


def test_refused():
    with pytest.raises(onnxlight.BadInputError, match='"batch" cannot be -2'):
        onnxlight.fix_sizes(RESNET, dims={"batch": -2})
    with pytest.raises(onnxlight.BadInputError, match="another value has that name"):
        onnxlight.rename(RESNET, {"x": "logits"})
    with pytest.raises(onnxlight.BadInputError, match="needs a key"):
        onnxlight.set_metadata(RESNET, {"": "v"})


def test_weights_that_are_not_loaded(tmp_path):
    command("convert", RESNET, tmp_path / "m.onnx", "--external-data", "weights")
    with pytest.raises(onnxlight.BadInputError, match="must be loaded"):
        onnxlight.to_float16(onnxlight.load(tmp_path / "m.onnx", load_external_data=False))
