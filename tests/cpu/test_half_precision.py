"""The CPU backend keeps float between float16 nodes, as onnxruntime does."""

import sys
import zipfile

import numpy as np
import onnx
import pytest
from onnx import numpy_helper, parser
from onnxruntime.transformers.float16 import convert_float_to_float16

from harness import ROOT, run
from sessions import assert_same, run_ort, run_ours, run_reported

NOTE = "float is kept between float16 nodes"


def model_of(text, **weights):
    model = parser.parse_model(f'<ir_version: 10, opset_import: ["": 21]> main {text}')
    model.graph.initializer.extend(numpy_helper.from_array(v, k) for k, v in weights.items())
    return model


def halves(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(np.float16)


def run_widened(model, feeds):
    outputs, report = run_reported(model, feeds, "cpu")
    assert report.warnings == []
    assert any(note.startswith(NOTE) for note in report.notes)
    return outputs, report


# From the 512 numbers 17 in x to their mean square, over a sum that no float16 holds.
MEAN_SQUARES = {
    "sum": "q = Mul(x, x) t = ReduceSum(q) y = Div(t, count)",
    "of a constant": "q = Mul(all, all) t = ReduceSum(q) y = Div(t, count)",
    "moved about": """q = Mul(x, x) t = ReduceSum(q) r = Unsqueeze(t, first)
        c = Concat<axis = 0>(r, r)
        g = Gather(c, first) s = Squeeze(g, first) y = Div(s, count)""",
    "chosen": """q = Mul(x, x) t = ReduceSum(q) m = ReduceMax(x) big = Greater(t, m)
        w = Where(big, t, m) y = Div(w, count)""",
    "product": """r = Unsqueeze(x, first) t = MatMul(r, column) s = Squeeze(t, first)
        y = Div(s, count)""",
    "convolution": """i = Reshape(x, image) t = Conv(i, filter) a = Relu(t) s = Reshape(a, one)
        y = Div(s, count)""",
    "in a branch": """m = ReduceMax<keepdims = 0>(x) c = Cast<to = 9>(m) y = If(c) <
        then_branch = a () => (float16[1] r) { q = Mul(x, x) t = ReduceSum(q) r = Div(t, count) },
        else_branch = b () => (float16[1] e) { e = ReduceMin(x) }>""",
    "after a branch": """m = ReduceMax<keepdims = 0>(x) c = Cast<to = 9>(m) v = If(c) <
        then_branch = a () => (float16[512] r) { r = Neg(x) },
        else_branch = b () => (float16[512] e) { e = Abs(x) }>
        q = Mul(v, v) t = ReduceSum(q) y = Div(t, count)""",
    "cast to float": """q = Mul(x, x) t = ReduceSum(q) f = Cast<to = 1>(t) n = Cast<to = 1>(count)
        d = Div(f, n) y = CastLike(d, q)""",
}


@pytest.mark.parametrize("name", MEAN_SQUARES)
def test_a_sum_need_not_fit_a_float16(name):
    x = np.full(512, 17, np.float16)
    model = model_of(
        f"(float16[512] x) => (float16[1] y) {{ {MEAN_SQUARES[name]} }}",
        count=np.float16(512),
        all=x,
        column=x.reshape(512, 1),
        filter=x.reshape(1, 512, 1),
        first=np.array([0]),
        one=np.array([1]),
        image=np.array([1, 512, 1]),
    )
    assert_same(run_widened(model, {"x": x})[0], [np.float16([289])], 0, 0)
    assert_same(run_ours(model, {"x": x}, "reference"), [np.float16([np.inf])])


def test_an_output_is_rounded_and_its_readers_get_float():
    model = model_of(
        """(float16[64] x) => (float16[64] third, float16[64] rest) {
        third = Div(x, three) whole = Mul(third, three) rest = Sub(whole, x) }""",
        three=np.float16(3),
    )
    x = halves(64)
    (third, rest), _ = run_widened(model, {"x": x})
    assert_same(third, x / np.float16(3), 0, 0)
    assert np.abs(rest).max() < 1e-6


@pytest.mark.parametrize(("name", "dtype"), [("float", "f4"), ("double", "f8"), ("int32", "i4")])
def test_a_cast_to_float16_rounds_where_it_does_in_onnxruntime(name, dtype):
    model = model_of(
        f"""({name}[2] x) => (float[2] rounded, float[2] kept) {{ h = Cast<to = 10>(x)
        rounded = Cast<to = 1>(h) g = Cast<to = 10>(x) m = Mul(g, two) kept = Cast<to = 1>(m) }}""",
        two=np.float16(2),
    )
    feeds = {"x": np.array([100_000, 2049], dtype)}
    expected = [np.float32([np.inf, 2048]), np.float32([200_000, 4098])]
    assert_same(run_widened(model, feeds)[0], expected, 0, 0)
    assert_same(run_ort(model, feeds), expected, 0, 0)


def test_what_shows_the_type_still_gets_float16():
    model = model_of(
        """(float16[3] x) => (seq(float16[3]) s, float16[3] r) {
        a = Neg(x) b = Abs(a) s = SequenceConstruct(b, a) r = RandomUniformLike(b) }"""
    )
    x = halves(3)
    (sequence, noise), _ = run_widened(model, {"x": x})
    assert_same(sequence, [np.abs(x), -x], 0, 0)
    assert noise.dtype == np.float16


def test_a_node_alone_gets_no_casts():
    model = model_of("(float16[3] x) => (float16[3] y) { y = Exp(x) }")
    report = run_reported(model, {"x": halves(3)}, "cpu")[1]
    assert ([node.op_type for node in report.nodes], report.notes) == (["Exp"], [])


def test_weights_tables_and_caches_stay_float16():
    model = model_of(
        """(int64[2] ids, float16[?,64] past) => (float16[2,8200] y, float16[?,64] present) {
        e = Gather(table, ids) p = MatMul(e, w) k = Tanh(p) present = Concat<axis = 0>(past, k)
        t = Transpose(table) y = MatMul(k, t) }""",
        table=halves(8200, 64),
        w=halves(64, 64) / np.float16(8),
    )
    feeds = {"ids": np.array([5, 8199]), "past": halves(100, 64)}
    outputs, report = run_widened(model, feeds)
    assert_same(outputs, run_ort(model, feeds), rtol=2e-3, atol=2e-2)
    steps = [node.op_type for node in report.nodes]
    # One Cast after the lookup, and one before each output.
    assert steps[1:] == ["Cast", "Dense", "Cast", "Concat", "Dense", "Cast"]
    assert not any(node.fallbacks for node in report.nodes)
    assert [op for op, _ in report.nodes[-2].fused_from] == ["Transpose", "MatMul"]


def test_a_widened_activation_can_still_fall_back():
    """A scalar is what its kernel leaves to the nodes that it stands for."""
    model = model_of(
        """(float16 x) => (float16 y) {
        n = Neg(x) a = Mul(n, slope) s = Sigmoid(a) y = Mul(n, s) }""",
        slope=np.float16(1.702),
    )
    feeds = {"x": np.array(-1.5, np.float16)}
    outputs, report = run_widened(model, feeds)
    assert report.only("Formula").fallbacks == 1
    assert_same(outputs, run_ort(model, feeds), rtol=1e-3)


@pytest.mark.matrix
def test_magika_in_float16_scores_as_in_float(tmp_path):
    run(sys.executable, "-m", "pip", "download", "--no-deps", "magika==1.0.3", "-d", tmp_path)
    with zipfile.ZipFile(*tmp_path.glob("*.whl")) as wheel:
        model = onnx.load_from_string(wheel.read("magika/models/standard_v3_3/model.onnx"))
    # It reads the first and the last 1,024 bytes of a file.
    texts = [(ROOT / name).read_bytes() for name in ("LICENSE", "tests/sessions.py", "README.md")]
    feeds = {"bytes": np.array([list(text[:1024] + text[-1024:]) for text in texts], np.int32)}
    (expected,) = run_ort(model, feeds)
    assert len(set(expected.argmax(1))) == 3
    halved = convert_float_to_float16(model, keep_io_types=True)
    assert_same(run_widened(halved, feeds)[0], [expected], rtol=0, atol=0.01)
