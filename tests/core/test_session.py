"""What the session accepts, as onnxruntime does, and the types of its errors."""

import numpy as np
import onnx
import pytest

from harness import onnxlight
from sessions import SessionError, assert_same, run_ort, run_ours, run_reported, tensor_of

X = np.float32([1, 2])
NONE = np.array(0)
BACKENDS = pytest.mark.parametrize("backend", ["reference", "cpu"])


def parse(text, opsets='"": 18', version=8, weights=()):
    model = onnx.parser.parse_model(f"<ir_version: {version}, opset_import: [{opsets}]> g {text}")
    model.graph.initializer.extend(tensor_of(np.float32(value), name) for name, value in weights)
    return model


@BACKENDS
@pytest.mark.parametrize("shape", [(), (1,), (1, 1), (2, 3)])
def test_an_input_that_is_declared_a_scalar_takes_any_shape(backend, shape):
    model = parse("(float x) => (y, dims) { y = Neg(x)  dims = Shape(y) }")
    feeds = {"x": np.ones(shape, np.float32)}
    assert_same(run_ours(model, feeds, backend), run_ort(model, feeds))


SEVENS = "w = Constant<value = float[2] {7, 7}>()"
ADD = "(float[2] x) => (float[2] y) { %s y = Add(x, w) }"


@BACKENDS
@pytest.mark.parametrize(
    ("model", "warning"),
    [
        (parse(ADD % "", weights=[("w", [1, 1]), ("w", [5, 5])]), '"w" is defined twice'),
        (parse(ADD % SEVENS, weights=[("w", [1, 1])]), '"w" is defined twice'),
        (parse(ADD % f"{SEVENS} {SEVENS}"), '"w" is defined twice'),
        (parse(ADD % SEVENS, weights=[("", [1]), ("", [2])]), None),
        (parse(ADD.replace("x)", "x, float[2] w)", 1) % SEVENS, '"": 8', 3), None),
        (parse(ADD % SEVENS, '"com.microsoft": 1'), "imports no version"),
    ],
    ids=["two weights", "weight and node", "two nodes", "no names", "listed", "no opset"],
)
def test_graphs_of_old_exporters(backend, model, warning):
    got, report = run_reported(model, {"x": X}, backend)
    assert_same(got, run_ort(model, {"x": X}))
    assert warning is None or any(warning in text for text in report.warnings)


def test_a_domain_that_is_not_imported():
    encode = "ai.onnx.ml.LabelEncoder<keys_floats = [1.0], values_int64s = [4]>"
    model = parse(f"(float[2] x) => (y) {{ y = {encode}(x) }}")
    assert_same(run_ours(model, {"x": X}), run_ort(model, {"x": X}))


@BACKENDS
def test_an_opset_past_the_table_runs_with_a_warning(backend):
    got, report = run_reported(parse(ADD % SEVENS, '"": 99'), {"x": X}, backend)
    assert_same(got, [X + 7])
    assert [text.split(" is ")[0] for text in report.warnings] == ['opset 99 of "ai.onnx"']


@BACKENDS
@pytest.mark.parametrize(
    ("declared", "step"),
    [
        ("s", "s = Cast<to = 7>(v)"),
        ("s", "s = Identity(i)"),
        ("s", "s = Gather(rows, i)"),
        ("int32[] s", "s = Gather(rows, i)"),
        ("s", "t = Greater(v, v)  s = Concat<axis = 0>(t, t)"),
        ("s", "s = Identity(column)"),
        ("float[k] s", "s = Cast<to = 1>(column)"),
    ],
)
@pytest.mark.parametrize("carried", ["float[2] v", "float[q] v", "v"])
def test_a_loop_of_no_trips_knows_its_scan_outputs(backend, carried, declared, step):
    model = parse(f"""(int64 n, float[2] x, int32[m, 3] rows, int32[m] column) => (last, all) {{
      last, all = Loop(n, , x) <body = b (int64 i, bool go, {carried})
          => (bool again, float[2] w, {declared}) {{ again = Identity(go)  w = Neg(v)  {step} }}>
    }}""")
    feeds = {"n": NONE, "x": X, "rows": np.zeros((0, 3), np.int32), "column": np.int32([])}
    assert_same(run_ours(model, feeds, backend), run_ort(model, feeds))


@BACKENDS
def test_a_scan_of_no_steps_knows_its_scan_outputs(backend):
    """onnxruntime refuses an empty sequence, which the specification allows."""
    model = parse("""(float[2] x, float[n, 2] rows) => (last, all) {
      last, all = Scan(x, rows) <num_scan_inputs = 1, scan_output_axes = [1],
        body = b (v, row) => (w, s) { w = Add(v, row)  s = Cast<to = 6>(w) }>
    }""")
    got = run_ours(model, {"x": X, "rows": np.zeros((0, 2), np.float32)}, backend)
    assert_same(got, [X, np.zeros((2, 0), np.int32)])


@pytest.mark.parametrize(
    "step",
    [
        "far = Constant<value = int64 {9}>()  s = Gather(x, far)",
        """s = Loop(, go, x) <body = c (int64 j, bool on, u) => (bool still, t) {
             still = Identity(on)  t = Neg(u) }>""",
    ],
    ids=["fails", "never ends"],
)
def test_a_body_that_never_runs_does_no_harm(step):
    model = parse(f"""(int64 n, float[2] x) => (all, y) {{
      all = Loop(n, ) <body = b (int64 i, bool go) => (bool go, s) {{ {step} }}>
      y = Neg(x)
    }}""")
    scanned, y = run_ours(model, {"n": NONE, "x": X}, seconds=20)
    assert len(scanned) == 0
    assert_same(y, -X)


def test_branches_nested_as_deep_as_onnxruntime_takes(tmp_path):
    body = "r30 = Neg(x)"
    for depth in range(30, 0, -1):
        body = f"""r{depth - 1} = If(c) <then_branch = t () => (float[2] r{depth}) {{ {body} }},
                   else_branch = e () => (float[2] s{depth}) {{ s{depth} = Abs(x) }}>"""
    model = parse(f"(bool c, float[2] x) => (float[2] r0) {{ {body} }}")
    onnx.save(model, tmp_path / "model.onnx")
    feeds = {"c": np.array(True), "x": X}
    for name, value in feeds.items():
        np.save(tmp_path / f"{name}.npy", value)
    inputs = ["--input", "c=c.npy", "--input", "x=x.npy"]
    onnxlight("run", "model.onnx", *inputs, "--output-dir", ".", cwd=tmp_path)
    assert_same([np.load(tmp_path / "r0.npy")], run_ort(model, feeds))


@BACKENDS
@pytest.mark.parametrize(
    ("nodes", "feeds", "kind"),
    [
        ("y = Add(x, nothing)", {"x": X}, "bad model"),
        ("y = Add(x)", {"x": X}, "bad model"),
        ("y = Neg(x)  y = Abs(x)", {"x": X}, "bad model"),
        ("z = Neg(x)", {"x": X}, "bad model"),
        ("a = Neg(y)  y = Neg(a)", {"x": X}, "bad model"),
        ('y = Softmax<axis = "last">(x)', {"x": X}, "bad model"),
        ("y = Frobnicate(x)", {"x": X}, "unsupported"),
        ("y = Softmax<temperature = 2.0>(x)", {"x": X}, "unsupported"),
        ("a = Cast<to = 8>(x)  y = Sqrt(a)", {"x": X}, "unsupported"),
        ("y = Neg(x)", {}, "bad input"),
        ("y = Neg(x)", {"x": X, "z": X}, "bad input"),
        ("y = Neg(x)", {"x": np.int32(X)}, "bad input"),
        (f"{SEVENS} y = Add(x, w)", {"x": np.float32([1, 2, 3])}, "bad input"),
        ("a = Cast<to = 7>(x)  y = ConstantOfShape(a)", {"x": X * 1e5}, "memory limit"),
    ],
)
def test_errors_have_their_types(backend, nodes, feeds, kind):
    with pytest.raises(SessionError) as raised:
        run_ours(parse(f"(float[n] x) => (y) {{ {nodes} }}"), feeds, backend)
    assert raised.value.kind == kind, raised.value
