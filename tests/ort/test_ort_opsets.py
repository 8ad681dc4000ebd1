"""A file has one opset, which onnxruntime must know. Functions and new models have others."""

import numpy as np
import onnx
import pytest
from onnx import parser

from harness import onnxlight
from ort_support import LEVELS, assert_same, convert, session

X = np.random.default_rng(0).normal(size=(2, 4, 3)).astype(np.float32)


def plain(body, opset, functions=""):
    header = f'<ir_version: 10, opset_import: ["": {opset}, "local": 1]>'
    return parser.parse_model(f"{header} g (float[2,4,3] x) => (y) {{ {body} }} {functions}")


def function(name, body, opset):
    header = f'<domain: "local", opset_import: ["": {opset}, "local": 1]>'
    return f"{header} {name}(x) => (y) {{ {body} }}"


def written(model, folder):
    onnx.save(model, folder / "m.onnx")
    return session(convert(folder / "m.onnx", folder / "m.ort"))


def refusal(model, folder):
    onnx.save(model, folder / "m.onnx")
    return onnxlight("convert", folder / "m.onnx", folder / "m.ort", status=1)


def alone(body, opset, x):
    runner = session(plain(body, opset).SerializeToString(), LEVELS.ORT_DISABLE_ALL)
    return runner.run(None, {"x": x})


@pytest.mark.parametrize(
    ("body", "opset"),
    [
        ("y = Softmax(x)", 11),
        ("y = LogSoftmax<axis = 0>(x)", 12),
        ("y = Hardmax(x)", 11),
        ("t = Unsqueeze<axes = [0, 2]>(x) y = Squeeze<axes = [0]>(t)", 11),
        ("y = ReduceSum<axes = [1]>(x)", 11),
        ("y = ReduceMean<axes = [2], keepdims = 0>(x)", 17),
        ("y = Clip<max = 0.5>(x)", 9),
        ("y = Pad<pads = [0, 1, 0, 0, 0, 2], value = 3.0>(x)", 9),
        ("y = Slice<starts = [1], ends = [3], axes = [1]>(x)", 9),
        ("y, places = TopK<k = 2>(x)", 9),
        ("y = Dropout<ratio = 0.25>(x)", 10),
        ("t, y = Split<axis = 1>(x)", 13),
        ("t, y = Split<axis = 1, split = [1, 3]>(x)", 11),
    ],
)
def test_an_older_node_keeps_its_meaning(body, opset, tmp_path):
    """It is in a function of a newer model, or in a model that calls a newer function."""
    older_function = plain("t = local.F(x) y = Mish(t)", 18, function("F", body, opset))
    (wanted,) = alone(body, opset, X)
    got = written(older_function, tmp_path).run(None, {"x": X})
    assert_same(got, [wanted * np.tanh(np.log1p(np.exp(wanted)))], atol=1e-6)

    main = "u = local.F(x) " + body.replace("(x)", "(u)")
    older_model = plain(main, opset, function("F", "y = Mish(x)", 18))
    wanted = alone(body, opset, *alone("y = Mish(x)", 18, X))
    assert_same(written(older_model, tmp_path).run(None, {"x": X}), wanted, atol=1e-6)


def test_a_node_with_no_newer_form_is_refused(tmp_path):
    body = "s = Constant<value = float[3] {1, 2, 2}>() [grow] y = Resize(x, s)"
    message = refusal(plain("y = local.F(x)", 13, function("F", body, 10)), tmp_path)
    assert 'grow" (Resize) is of opset 10' in message
    assert "its meaning changed in opset 11" in message


def test_deep_functions_are_inlined(tmp_path):
    calls = [function(f"F{i}", f"t = local.F{i + 1}(x) y = Neg(t)", 21) for i in range(150)]
    model = plain("y = local.F0(x)", 21, " ".join([*calls, function("F150", "y = Abs(x)", 21)]))
    assert_same(written(model, tmp_path).run(None, {"x": X}), [np.abs(X)])


def test_a_function_defined_twice(tmp_path):
    first, other = function("F", "y = Neg(x)", 21), function("F", "y = Abs(x)", 21)
    repeated = plain("y = local.F(x)", 21, first + first)
    assert_same(written(repeated, tmp_path).run(None, {"x": X}), [-X])
    assert "defined twice" in refusal(plain("y = local.F(x)", 21, first + other), tmp_path)


MATRIX = "m = Flatten(x) "
PLACES = "i = Constant<value = int64[1,1] {1}>() u = GatherND(x, i) n = Neg(u) "


@pytest.mark.parametrize(
    "body",
    [
        MATRIX + "y = Gemm<transB = 1>(m, m)",
        PLACES + "y = ScatterND(x, i, n)",
        "y = MeanVarianceNormalization<axes = [1], epsilon = 1e-9>(x)",
    ],
)
def test_opset_29_is_written_as_28(body, tmp_path):
    got = written(plain(body, 29), tmp_path).run(None, {"x": X})
    assert_same(got, alone(body.replace(", epsilon = 1e-9", ""), 28, X))


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("y = Log1p(x)", "there is no such operator"),
        ("w = Constant<value = float[3,1] {1, 2, 3}>() y = Gemm(x, w)", "rank 2"),
        (PLACES + 'y = ScatterND<reduction = "mean">(x, i, n)', 'no reduction "mean"'),
        ("i = Constant<value = int32[1,1] {1}>() y = GatherND(x, i)", "cannot be int32"),
        ("y = MeanVarianceNormalization<axes = [1], epsilon = 0.5>(x)", '"epsilon"'),
        ("n = Size(x) y = HammingWindow(n)", "its meaning changed"),
    ],
)
def test_what_needs_opset_29_is_refused(body, cause, tmp_path):
    message = refusal(plain(body, 29), tmp_path)
    assert "onnxruntime's newest is 28" in message
    assert cause in message
