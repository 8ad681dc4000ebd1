"""The files that users bring, good and bad."""

import json

import pytest

from check_cases import fault_of
from harness import COMMAND, onnxlight
from make_cases import CASES, write_case


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.build.__name__)
def test_case(case, tmp_path):
    write_case(case, tmp_path)
    folder = tmp_path / case.build.__name__
    assert fault_of(str(COMMAND), folder, tmp_path / "inline.onnx") is None
    # The same verdict when the layout is kept, which only maps the data.
    model = folder / json.loads((folder / "case.json").read_text())["model"]
    (tmp_path / "out").mkdir()
    kept = tmp_path / "out/kept.onnx"
    output = onnxlight("convert", model, kept, status=0 if case.expect == "load" else 1)
    if case.expect == "load":
        onnxlight("diff", kept, folder / "expected.onnx")
    else:
        assert any(word in output.lower() for word in case.message_has)
        assert not list(kept.parent.iterdir())
