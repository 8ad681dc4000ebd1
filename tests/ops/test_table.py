"""The table of operators is what the two packages say."""

from pathlib import Path

import newest_onnx
from harness import BUILD, ROOT, run


def test_it_is_current(tmp_path):
    newest_onnx.run_script(ROOT / "tools/scripts/make_operator_table.py", tmp_path / "table.inc")
    table = ROOT / "runtime/onnxlight/ops/table.inc"
    assert (tmp_path / "table.inc").read_text() == table.read_text()


def test_the_library_reads_each_schema_as_onnx_has_it():
    expected = newest_onnx.run_script(Path(__file__).with_name("print_schemas.py")).splitlines()
    assert sorted(run(BUILD / "bin/print_operators").splitlines()) == sorted(expected)
    assert len(expected) > 600
