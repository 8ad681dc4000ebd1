"""`convert --verify` runs both models, and writes nothing if they differ."""

import numpy as np
import onnx
import pytest

from harness import RESNET, ROOT, onnxlight
from oracle import convert, parse

# With x = 300, the product passes 65504 where nothing in the graph shows it.
SQUARES = """main (float[n] x, float[n] z) => (float[n] y) { [product] p = Mul(x, z)
    [quotient] y = Div(p, x) }"""


@pytest.mark.parametrize("name", ["resnet", "bert_dynamo", "llama_kv", "scripted_loop_if"])
@pytest.mark.parametrize("options", ["--optimize", "--float16", "--optimize --float16"])
def test_exported_models_on_made_up_inputs(tmp_path, name, options):
    model = onnx.load(ROOT / "tests/models" / name / "model.onnx")
    assert "no differences" in convert(tmp_path, model, "--verify", *options.split())[1]


def test_all_edits_at_once(tmp_path):
    options = "--dim=batch=2 --shape=x=-1x3x40x24 --rename=x=logits --rename=logits=x --float16"
    converted, said = convert(tmp_path, onnx.load(RESNET), *options.split(), "--verify")
    assert "input logits: float[2,3,40,24]\noutput x: float[2,10]\n" in said
    assert "no differences" in said
    assert converted.graph.input[0].name == "logits"


def test_an_overflow_is_found_and_the_old_file_stays(tmp_path):
    options = ["--float16", "--verify", "--input=x=1,300", "--input=z=2,300"]
    _, said = convert(tmp_path, parse(SQUARES), *options, status=1)
    assert 'node "product" (Mul)' in said
    assert "out.onnx was not written" in said
    (tmp_path / "old.onnx").write_bytes(b"old")
    onnxlight("convert", "in.onnx", "old.onnx", *options, status=1, cwd=tmp_path)
    assert (tmp_path / "old.onnx").read_bytes() == b"old"
    convert(tmp_path, parse(SQUARES), *options, "--keep-float=product", "--keep-float=quotient")


@pytest.mark.parametrize(
    ("tolerances", "status"),
    [("", 0), ("--rtol=1e-6", 1), ("--rtol=0 --atol=0.01", 0), ("--rtol=0 --atol=1e-6", 1)],
)
def test_tolerances(tmp_path, tolerances, status):
    options = ["--float16", "--verify", "--input=x=0.7", "--input=z=1.1", *tolerances.split()]
    convert(tmp_path, parse(SQUARES), *options, status=status)


def test_given_inputs_have_the_old_names(tmp_path):
    np.save(tmp_path / "x.npy", np.float32([1, 2]))
    model = parse("main (float[2] x, float[3] z) => (float[5] y) { y = Concat<axis = 0>(x, z) }")
    options = ["--rename=x=z", "--rename=z=x", "--verify", f"--input=x={tmp_path}/x.npy"]
    assert "no differences" in convert(tmp_path, model, *options)[1]


def test_what_cannot_be_verified_is_not_written(tmp_path):
    unknown = parse("main (float[2] x) => (float[2] y) { y = local.Unknown(x) }")
    assert "Unknown" in convert(tmp_path, unknown, "--verify", status=1)[1]
    misfit = ["--verify", "--dim=n=3", "--input=x=1,2"]
    assert "float[2], float[3]" in convert(tmp_path, parse(SQUARES), *misfit, status=1)[1]
    assert "requires --verify" in convert(tmp_path, parse(SQUARES), "--rtol=1", status=2)[1]
