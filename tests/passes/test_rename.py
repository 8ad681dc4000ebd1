"""`convert --rename` and `--metadata`."""

import numpy as np
import onnx
import pytest

from harness import RESNET, onnxlight
from oracle import convert, parse, run_in_onnxruntime

BRANCHES = """main (float[2] a, float[2] b, bool c) => (float[2] y) <float w = {3}, float[2] d> {
    d = Sub(a, b) y = If(c) <then_branch = p () => (float[2] r) { t = Mul(d, w) r = Add(t, a) },
    else_branch = q () => (float[2] r) { r = Neg(b) }> }"""


def renames(text):
    return [f"--rename={pair}" for pair in text.split()]


def test_every_kind_of_value_and_a_swap(tmp_path):
    options = renames("a=b b=a y=out w=weight d=y t=renamed1 r=result c=c")
    renamed, _ = convert(tmp_path, parse(BRANCHES), *options)
    assert renamed == parse(
        """main (float[2] b, float[2] a, bool c) => (float[2] out)
        <float weight = {3}, float[2] y> {
        y = Sub(b, a) out = If(c) <then_branch = p () => (float[2] result) {
        renamed1 = Mul(y, weight) result = Add(renamed1, b) },
        else_branch = q () => (float[2] result) { result = Neg(a) }> }"""
    )
    feeds = {"b": np.float32([5, 7]), "a": np.float32([1, 2]), "c": np.array(True)}
    assert run_in_onnxruntime(tmp_path / "out.onnx", feeds)["out"].tolist() == [17, 22]


@pytest.mark.parametrize(
    ("pairs", "status", "message"),
    [
        ("nobody=z", 1, 'cannot rename "nobody" to "z": the model has no such value'),
        ("a=b", 1, "another value has that name"),
        ("a=t", 1, "another value has that name"),
        ("t=w", 1, "another value has that name"),
        ("a=z b=z", 1, '"a" gets that name too'),
        ("a=b b=b", 1, '"a" gets that name too'),
        ("a=", 1, "a value needs a name"),
        ("a=u a=v", 2, '"a" gets two names'),
        ("a", 2, "must be OLD=NEW"),
    ],
)
def test_refused(tmp_path, pairs, status, message):
    assert message in convert(tmp_path, parse(BRANCHES), *renames(pairs), status=status)[1]


def test_a_name_that_something_else_depends_on_stays(tmp_path):
    model = parse(BRANCHES)
    model.graph.quantization_annotation.add(tensor_name="d")
    assert "refers to it by its name" in convert(tmp_path, model, "--rename=d=e", status=1)[1]
    model = parse("main (float x) => (float y) { y = com.microsoft.EPContext(x) }")
    assert "look for it by its name" in convert(tmp_path, model, "--rename=x=z", status=1)[1]


def test_metadata(tmp_path):
    model = parse(BRANCHES)
    for key, value in (("k", "old"), ("other", "stays"), ("k", "older")):
        model.metadata_props.add(key=key, value=value)
    options = ["--metadata=new=1", "--metadata=k=a=b, ü", "--metadata=new="]
    entries = [(e.key, e.value) for e in convert(tmp_path, model, *options)[0].metadata_props]
    assert entries == [("k", "a=b, ü"), ("other", "stays"), ("new", "")]
    assert "must be KEY=VALUE" in convert(tmp_path, model, "--metadata==v", status=2)[1]


def test_external_weights_follow_their_new_names(tmp_path):
    model = onnx.load(RESNET)
    weight = max(model.graph.initializer, key=lambda tensor: len(tensor.raw_data))
    name, data = weight.name, weight.raw_data
    onnx.save(model, tmp_path / "m.onnx", save_as_external_data=True, location="weights")
    onnxlight("convert", tmp_path / "m.onnx", tmp_path / "m.onnx", f"--rename={name}=big")
    tensors = onnx.load(tmp_path / "m.onnx").graph.initializer
    assert [tensor.raw_data for tensor in tensors if tensor.name == "big"] == [data]
