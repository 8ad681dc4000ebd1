import pytest

from harness import BUILD, OWN_MODELS, assert_no_protobuf, run


@pytest.mark.parametrize("model", OWN_MODELS, ids=lambda path: path.parent.name)
def test_one_source_writes_the_same_bytes_on_both_libraries(model, tmp_path):
    for side in ("onnxlight", "libprotobuf"):
        run(BUILD / f"bin/converter_on_{side}", model, tmp_path / side)
    assert (tmp_path / "onnxlight").read_bytes() == (tmp_path / "libprotobuf").read_bytes()


def test_the_stand_ins_define_no_protobuf_symbol():
    assert_no_protobuf(BUILD / "bin/converter_on_onnxlight")


def test_text_format_is_linked_only_where_it_is_used():
    assert "text::Print" in run("nm", "-C", BUILD / "bin/converter_on_onnxlight")
    assert "onnx_light::text::" not in run("nm", "-C", BUILD / "lib/libfirst_plugin.so")
