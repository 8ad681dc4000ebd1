"""The verb compare, and inner values from run."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import numpy_helper

from command_models import weights, write_model
from harness import RESNET, ROOT, onnxlight

SMALL = ["--dim", "height=16", "--dim", "width=16"]
DENSE = "(float[n, 4] x) => (y) { p = MatMul(x, w) s = Add(p, b) r = Relu(s) y = Softmax(r) }"


def dense(path, text=DENSE, **changed):
    return write_model(path, text, **({"w": weights(4, 8), "b": weights(8)} | changed))


@pytest.fixture(scope="module")
def inner_values():
    """Return an input of the ResNet, and every value that onnxruntime computes from it."""
    model = onnx.load(RESNET)
    names = [name for node in model.graph.node for name in node.output]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names[:-1])
    image = {"x": weights(1, 3, 16, 16)}
    values = onnxruntime.InferenceSession(model.SerializeToString()).run(names, image)
    return image | dict(zip(names, values, strict=True))


def test_run_gives_any_inner_value(inner_values, tmp_path):
    np.save(tmp_path / "x.npy", inner_values["x"])
    for names in (list(inner_values), list(inner_values)[3:4]):
        words = [word for name in names for word in ("--output", name)]
        onnxlight("run", RESNET, "--input", "x=x.npy", *words, "-o", "out.npz", cwd=tmp_path)
        got = np.load(tmp_path / "out.npz")
        assert sorted(got) == sorted(names)
        for name in names:
            np.testing.assert_allclose(got[name], inner_values[name], rtol=1e-4, atol=1e-4)


def test_an_inner_value_needs_only_what_comes_before_it(tmp_path):
    text = "(float[1] x, float[1] z) => (y) { negated = Neg(x) [last] y = local.Odd(negated, z) }"
    model = write_model(tmp_path / "m.onnx", text)
    assert onnxlight("run", model, "--input", "x=2", "--output", "negated").endswith(" -2\n")
    for name, advice in [("negatd", 'mean "negated"?'), ("last", 'makes "y"'), ("else", 'are "y"')]:
        assert advice in onnxlight("run", model, "--output", name, status=1)
    looping = ROOT / "tests/models/scripted_loop_if/model.onnx"
    loop = next(node for node in onnx.load(looping).graph.node if node.op_type == "Loop")
    name = loop.attribute[0].g.node[0].output[0]
    assert "that is inside node" in onnxlight("run", looping, "--output", name, status=1)


def test_the_node_with_other_weights_is_named(tmp_path):
    convolutions = [node for node in onnx.load(RESNET).graph.node if node.op_type == "Conv"]
    for node in convolutions[::2]:
        model = onnx.load(RESNET)
        (tensor,) = (each for each in model.graph.initializer if each.name == node.input[1])
        tensor.raw_data = (numpy_helper.to_array(tensor) * np.float32(1.5)).tobytes()
        onnx.save(model, tmp_path / "b.onnx")
        report = onnxlight("compare", RESNET, tmp_path / "b.onnx", *SMALL, status=1)
        assert f'first difference: node "{node.name}" (Conv)' in report
        assert f'its initializer "{tensor.name}" differs too' in report


@pytest.mark.parametrize("kernels", [[], ["--reference"]])
def test_the_report_says_by_how_much(tmp_path, kernels):
    bias = weights(8)
    bias[5] += 2
    words = ["compare", dense(tmp_path / "a.onnx"), dense(tmp_path / "b.onnx", b=bias), *kernels]
    report = onnxlight(*words, "--input", "x=0", status=1)
    expected = f"1 of 8 values differ, by up to 2: at [0,5] it is {bias[5]:g}, not {bias[5] - 2:g}"
    assert f'first difference: node for "s" (Add), in its output "s": {expected}\n' in report
    assert report.endswith("differences in 1 of 1 output\n")
    assert "first" not in onnxlight(*words, "--outputs-only", status=1)
    assert "no differences in 1 output" in onnxlight(*words, "--atol", "1")
    assert "--rtol" in onnxlight(*words, "--rtol", "-1", status=2)


def test_tolerances(tmp_path):
    model = write_model(tmp_path / "m.onnx", "(double[n] x) => (double[n] y) { y = Identity(x) }")

    def verdict(got, expected, *flags, status):
        words = ["--input", f"x={got}", "--expected", f"y={expected}", *flags]
        return onnxlight("compare", model, *words, status=status)

    verdict("100,100,0.09,nan,inf", "100,100,0,nan,inf", status=0)
    verdict("100,100,0.11", "100,100,0", status=1)
    verdict("100,100,0.09", "100,100,0", "--atol", "0", status=1)
    verdict("0.00011", "0.0001", status=1)
    verdict("1.05", "1", "--rtol", "0.1", "--atol", "0", status=0)
    verdict("1.00000001", "1", "--rtol", "0", status=1)
    for got, expected in [("nan", "1"), ("1", "nan"), ("1", "inf"), ("-inf", "inf")]:
        assert "by up to inf" in verdict(got, expected, "--atol", "1e30", status=1)
    assert "expected double[2], got double[1]" in verdict("1", "1,1", status=1)


def test_strings_are_compared_one_by_one(tmp_path):
    text = "(string[2] x) => (string[2] y) { y = StringConcat(x, end) }"
    a = write_model(tmp_path / "a.onnx", text, end=np.array(["!", "!"], object))
    b = write_model(tmp_path / "b.onnx", text, end=np.array(["!", "?"], object))
    assert "no differences" in onnxlight("compare", a, a, "--input", 'x=["a","b"]')
    report = onnxlight("compare", a, b, "--input", 'x=["a","b"]', status=1)
    assert '"y": 1 of 2 values differ: at [1] it is "b?", not "b!"' in report


def test_the_gaps_in_maps_are_measured(tmp_path):
    text = """(float[1, 2] x) => (y) {
        s = Add(x, b) y = ai.onnx.ml.ZipMap<classlabels_int64s = [7, 9]>(s) }"""
    models = []
    for name, bias in (("a", [0, 0]), ("b", [0, 0.5])):
        model = onnx.load(write_model(tmp_path / name, text, b=np.float32(bias)), format="protobuf")
        model.opset_import.add(domain="ai.onnx.ml", version=1)
        onnx.save(model, path := tmp_path / f"{name}.onnx")
        models.append(path)
    report = onnxlight("compare", *models, "--input", "x=1,2", status=1)
    assert '"y": item 0: key 9: 1 of 1 values differ, by up to 0.5' in report
    report = onnxlight("compare", *models, "--input", "x=1,2", "--atol", "0.6")
    assert "the largest gap is 0.5" in report


def test_saved_values(inner_values, tmp_path):
    saved = {name: value.astype("f8") for name, value in inner_values.items()}
    np.savez(tmp_path / "saved.npz", **saved)
    report = onnxlight("compare", RESNET, tmp_path / "saved.npz")
    assert report.startswith(f"no differences in {len(saved) - 1} outputs")
    wrong = list(saved)[4:]
    np.savez(tmp_path / "saved.npz", **(saved | {name: saved[name] + 1 for name in wrong}))
    report = onnxlight("compare", RESNET, "--expected", tmp_path / "saved.npz", status=1)
    assert f'in its output "{wrong[0]}"' in report
    np.savez(tmp_path / "saved.npz", logit=saved["logits"])
    assert 'mean "logits"' in onnxlight("compare", RESNET, tmp_path / "saved.npz", status=1)


def test_a_folder_that_run_wrote(tmp_path):
    model, out = dense(tmp_path / "a.onnx"), tmp_path / "out"
    assert "no file there is named after a value" in onnxlight("compare", model, tmp_path, status=1)
    onnxlight("run", model, "--input", "x=1", "--output", "y", "--output", "p", "--output-dir", out)
    assert "no differences in 2 outputs" in onnxlight("compare", model, out, "--input", "x=1")
    assert '(MatMul), in its output "p"' in onnxlight(
        "compare", model, out, "--input", "x=2", status=1
    )


def test_the_backend_against_the_plain_kernels(tmp_path):
    assert "no differences" in onnxlight("compare", RESNET, *SMALL)
    assert "nothing to compare" in onnxlight("compare", RESNET, "--reference", status=1)
    # The backend adds in another order, which no tolerance hides here.
    model = dense(tmp_path / "m.onnx", DENSE.replace("4]", "999]"), w=weights(999, 8) / 30)
    report = onnxlight("compare", model, "--rtol", "0", status=1)
    assert "first difference: node for" in report


def test_models_whose_edges_differ(tmp_path):
    def report(text, status, *words):
        b = dense(tmp_path / "b.onnx", text)
        return onnxlight("compare", dense(tmp_path / "a.onnx"), b, *words, status=status)

    report(DENSE.replace(" x)", " rows)").replace("(x,", "(rows,"), 0)
    report(DENSE.replace("(y)", "(out)").replace("y =", "out ="), 0)
    assert '"x" float[5,4]' in report(DENSE.replace("[n,", "[5,"), 0)
    assert '"r": only the second model has' in report(DENSE.replace("(y)", "(y, r)"), 1)
    wide = DENSE.replace("y = Softmax(r)", "z = Softmax(r) y = Cast<to = 11>(z)")
    assert "expected float[1,8], got double[1,8]" in report(wide, 1)
    assert "the second model: no kernel" in report(DENSE.replace("Relu", "local.Odd"), 1)


def test_a_model_against_its_externalized_form(tmp_path):
    onnxlight("externalize", RESNET, tmp_path)
    models = [RESNET, tmp_path / "model.onnx"]
    for pair in (models, models[::-1]):
        onnxlight("compare", *pair, *SMALL, "--weights", tmp_path / "config.json")


def test_names_stay_text(tmp_path):
    for file, op in [("a", "Neg"), ("b", "Abs")]:
        text = f'(float[1] x) => (y) {{ "\x1b[2J" = {op}(x) y = Exp("\x1b[2J") }}'
        write_model(tmp_path / file, text)
    report = onnxlight("compare", tmp_path / "a", tmp_path / "b", status=1)
    assert "\\x1b[2J" in report
    assert "\x1b" not in report
