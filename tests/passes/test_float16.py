"""`convert --float16`. onnxruntime widens float16 between nodes, which hides an overflow, so the
results are also taken from ONNX's reference, which rounds each value to its type."""

import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator

from harness import OWN_MODELS, PACKAGE_DATA, RESNET, onnxlight
from oracle import both_results, convert, feeds_of, operators, parse, run_in_onnxruntime

RANDOM = np.random.default_rng(0)
CONSTANTS = {
    "w": RANDOM.standard_normal((4, 4), np.float32) / 2,
    "v": RANDOM.standard_normal((4, 4), np.float32) / 2,
    "vast": np.float32(1e5) * np.eye(4, dtype="f"),
    "fill": np.finfo("f").min,
    "top": np.finfo("f").max,
    "endless": np.float32(-np.inf),
    "tiny": np.float32(1e-12),
    "zero": np.float32(0),
    "one": np.float32(1),
    "two": np.float32(2),
    "three": np.float32(3),
    "scales": np.float32([1, 1]),
    "last": np.int64([-1]),
    "count": np.int64(3),
    "yes": np.array(True),
    "rows": np.array([[True], [False], [True]]),
    "far": np.int64([[70001], [3001], [2]]),
}
# A row of zeros, an ordinary one, and one whose squares pass 65504.
X = np.float32([[0, 0, 0, 0], [1, -2, 0.5, 3], [900, -700, 300, 100]])


def precisions(graph):
    """Return text such as "Cast16 Relu16 Cast", where 16 marks a node that makes float16."""
    types = {v.name: v.type.tensor_type.elem_type for v in (*graph.value_info, *graph.output)}
    return " ".join(
        node.op_type
        + "16" * (types.get(node.output[0]) == onnx.TensorProto.FLOAT16)
        + "".join(f"{{{precisions(a.g)}}}" for a in node.attribute if a.HasField("g"))
        for node in graph.node
    )


def assert_close(got, want):
    """Allow 1% of the largest number of each row, which is twenty roundings."""
    assert got.dtype == want.dtype
    assert np.isfinite(got).all()
    assert (abs(got - want) <= 0.01 * abs(want).max(axis=-1, keepdims=True)).all()


def wrapped(body):
    """Return a model in which `body` makes b of a, between two layers."""
    text = f"main (float[3,4] x) => (float[3,4] y) {{ a = MatMul(x, w) {body} y = MatMul(b, v) }}"
    model = parse(text, **CONSTANTS)
    used = [tensor for tensor in model.graph.initializer if f"{tensor.name}" in text]
    model.graph.ClearField("initializer")
    model.graph.initializer.extend(used)
    return model


# What stands between the two layers afterwards, and before.
CASES = {
    "plain arithmetic": ("Add16 Relu16", "t = Add(a, one) b = Relu(t)"),
    "a mask that covers a whole row": (
        "Cast Where Add Softmax Cast16",
        "m = Where(rows, zero, fill) t = Add(a, m) b = Softmax(t)",
    ),
    "a mask of infinities": (
        "Where16 Sigmoid16",
        "t = Where(rows, a, endless) b = Sigmoid(t)",
    ),
    "a fill as an attribute": (
        "Cast Shape ConstantOfShape Where Tanh Cast16",
        """s = Shape(a) m = ConstantOfShape<value = float[1] {-1e9}>(s) t = Where(rows, a, m)
        b = Tanh(t)""",
    ),
    "a fill that fits": (
        "Shape ConstantOfShape16 Add16",
        "s = Shape(a) m = ConstantOfShape(s) b = Add(a, m)",
    ),
    "the shape of weights": (
        "Cast Shape Size Cast Mul Cast16",
        "s = Shape(w) n = Size(s) f = Cast<to = 1>(n) b = Mul(a, f)",
    ),
    "wide bounds": ("Cast Clip Cast16 Neg16", "t = Clip(a, fill, top) b = Neg(t)"),
    "large weights": ("Cast MatMul Tanh Cast16", "t = MatMul(a, vast) b = Tanh(t)"),
    "a layer normalization": (
        "ReduceMean16 Sub16 Cast Pow ReduceMean Add Sqrt Div Cast16",
        """m = ReduceMean(a, last) c = Sub(a, m) q = Pow(c, two) s = ReduceMean(q, last)
        e = Add(s, tiny) r = Sqrt(e) b = Div(c, r)""",
    ),
    "an RMS normalization": (
        "Cast Mul ReduceMean Add Sqrt Div Mul Cast16",
        """q = Mul(a, a) s = ReduceMean(q, last) e = Add(s, tiny) r = Sqrt(e) i = Div(one, r)
        b = Mul(a, i)""",
    ),
    "a unit vector": (
        "Cast ReduceL2 Clip Div Cast16",
        "n = ReduceL2(a, last) c = Clip(n, tiny) b = Div(a, c)",
    ),
    "a cube that may be infinite": ("Pow16 Tanh16", "t = Pow(a, three) b = Tanh(t)"),
    "positions": (
        "Cast Mul Sin Cast16 Mul16",
        "p = Cast<to = 1>(far) t = Mul(p, two) s = Sin(t) b = Mul(a, s)",
    ),
    "a constant for both": (
        "Mul16 Cast Add Div Cast16",
        "t = Mul(a, two) u = Add(two, tiny) b = Div(t, u)",
    ),
    "the model's own casts": (
        "Neg16",
        "h = Cast<to = 10>(a) n = Neg(h) f = Cast<to = 1>(n) b = Cast<to = 1>(f)",
    ),
    "an input that must be float": ("Resize16", "b = Resize(a, , scales)"),
    "sequences": (
        "Cast SequenceConstruct SequenceAt Neg SequenceInsert ConcatFromSequence Cast16 Split16",
        """s = SequenceConstruct(a) i = Constant<value_int = 0>() t = SequenceAt(s, i) n = Neg(t)
        u = SequenceInsert(s, n) c = ConcatFromSequence<axis = 0>(u)
        b, other = Split<num_outputs = 2>(c)""",
    ),
    "branches": (
        "If16{Neg16}{Identity16}",
        """b = If(yes) <then_branch = p () => (float[3,4] r) { r = Neg(a) },
        else_branch = q () => (float[3,4] s) { s = Identity(a) }>""",
    ),
    "a mask out of a branch": (
        "Cast If{Where}{Neg16 Cast} Softmax Cast16",
        """t = If(yes) <then_branch = p () => (float[3,4] r) { r = Where(rows, a, fill) },
        else_branch = q () => (float[3,4] s) { s = Neg(a) }> b = Softmax(t)""",
    ),
    "a loop": (
        "Loop16{Identity MatMul16}",
        """b = Loop(count, yes, a) <body = p (int64 i, bool c, float[3,4] s)
        => (bool d, float[3,4] r) { d = Identity(c) r = MatMul(s, w) }>""",
    ),
    "a loop whose state grows": (
        "Cast Loop{Identity Neg MatMul} Tanh Cast16",
        """t = Loop(count, yes, a) <body = p (int64 i, bool c, float[3,4] s)
        => (bool d, float[3,4] r) { d = Identity(c) n = Neg(s) r = MatMul(n, vast) }>
        b = Tanh(t)""",
    ),
    "a scan": (
        "ReduceMax16 Scan16{Max16 Neg16}",
        """z = ReduceMax<keepdims = 0>(w, last) e, b = Scan(z, a) <num_scan_inputs = 1,
        body = p (float[4] s, float[4] row) => (float[4] r, float[4] o)
        { r = Max(s, row) o = Neg(r) }>""",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_case(tmp_path, name):
    middle, body = CASES[name]
    model = wrapped(body)
    converted, _ = convert(tmp_path, model, "--float16", "--infer-shapes")
    assert precisions(converted.graph) == f"Cast16 MatMul16 {middle} MatMul16 Cast"
    types = {tensor.name: tensor.data_type for tensor in converted.graph.initializer}
    assert types["w"] == types["v"] == onnx.TensorProto.FLOAT16
    assert converted.graph.input == model.graph.input
    assert converted.graph.output == model.graph.output
    got, want = both_results(tmp_path, {"x": X})
    assert_close(got["y"], want["y"])
    with np.errstate(over="ignore", invalid="ignore"):
        assert_close(ReferenceEvaluator(converted).run(None, {"x": X})[0], want["y"])


@pytest.mark.parametrize("path", OWN_MODELS, ids=lambda path: path.parent.name)
def test_exported_models(tmp_path, path):
    original = onnx.load(path)
    converted, _ = convert(tmp_path, original, "--float16")
    assert converted.graph.input == original.graph.input
    assert converted.graph.output == original.graph.output
    makers = {node.output[0]: node for node in converted.graph.node if node.op_type == "Cast"}
    widened = {name for name, node in makers.items() if name.endswith("_float")}
    assert not [node for node in makers.values() if node.input[0] in widened]
    if not any(word in path.parent.name for word in ("int8", "sk_", "fp16")):
        weights = [t for t in converted.graph.initializer if sum(n > 1 for n in t.dims) > 1]
        assert onnx.TensorProto.FLOAT not in {tensor.data_type for tensor in weights}
    got, want = both_results(tmp_path, feeds_of(path))
    for name, expected in want.items():
        if isinstance(expected, np.ndarray) and expected.dtype.kind == "f":
            assert_close(got[name].ravel(), expected.ravel())
        else:
            np.testing.assert_equal(got[name], expected)


def test_the_report_and_what_is_kept_on_request(tmp_path):
    model = wrapped("[mask] m = Where(rows, a, fill) s = Softmax(m) t = MatMul(s, w) b = Erf(t)")
    _, said = convert(tmp_path, model, "--float16", "--keep-float", "Erf", "--keep-float=Conv")
    assert said.splitlines() == [
        "nodes in float16: 3",
        "constants in float16: 2, which saves 64 bytes",
        "casts added: 6",
        "nodes kept in float, since that was asked for: 1 Erf",
        "nodes kept in float, since they read a constant outside float16's range: 1 Where",
        "nodes kept in float, since their values may not fit float16: 1 Softmax",
    ]
    options = ["--float16", "--keep-float=t", "--keep-float=mask", "--rename=t=u"]
    converted, said = convert(tmp_path, model, *options)
    assert "asked for: 1 MatMul, 1 Where" in said
    # A weight that both precisions read is stored once.
    assert [t.data_type for t in converted.graph.initializer if t.name[0] == "w"] == [1]
    assert 'cannot keep "z"' in convert(tmp_path, model, "--float16", "--keep-float=z", status=1)[1]


def test_an_operator_follows_the_model_s_opset(tmp_path):
    text = "main (float[3,4] x) => (bool[3,4] y) { a = MatMul(x, w) y = IsInf(a) }"
    for opset, want in ((19, "Cast MatMul Cast IsInf"), (20, "Cast MatMul IsInf")):
        converted, _ = convert(tmp_path, parse(text, opset, w=CONSTANTS["w"]), "--float16")
        assert operators(converted.graph) == want
    assert "needs opset 6" in convert(tmp_path, parse(text, 5, w=X), "--float16", status=1)[1]


def test_outputs_that_are_also_read_or_constant(tmp_path):
    text = """main (float[3,4] x) => (float[3,4] a, float[3,4] y, float[4,4] v, float[3,4] x) {
        a = MatMul(x, w) y = MatMul(a, v) }"""
    model = parse(text, w=CONSTANTS["w"], v=CONSTANTS["v"])
    assert convert(tmp_path, model, "--float16")[0].graph.output == model.graph.output
    got, want = both_results(tmp_path, {"x": X})
    assert_close(got["y"], want["y"])
    np.testing.assert_array_equal(got["v"], want["v"])


def test_weights_round_as_numpy_does(tmp_path):
    bits = RANDOM.integers(0x3200_0000, 0x477F_E000, (64, 64), np.uint32)
    bits[0] = bits[0] & 0xFFFF_E000 | 0x1000  # Ties.
    weights = bits.view("f") * RANDOM.choice(np.float32([-1, 1]), bits.shape)
    model = parse("main (float[64,64] x) => (float[64,64] y) { y = Add(x, w) }", w=weights)
    (stored,) = convert(tmp_path, model, "--float16")[0].graph.initializer
    assert stored.raw_data == weights.astype(np.float16).tobytes()


def test_external_weights_stay_external(tmp_path):
    source, target = tmp_path / "m.onnx", tmp_path / "half.onnx"
    onnx.save(onnx.load(RESNET), source, save_as_external_data=True, location="weights")
    weights = (tmp_path / "weights").read_bytes()
    onnxlight("convert", source, target, "--float16")
    assert (tmp_path / "weights").read_bytes() == weights
    tensors = onnx.load(target, load_external_data=False).graph.initializer
    assert max(len(tensor.raw_data) for tensor in tensors) < 1024
    got, want = (run_in_onnxruntime(path, feeds_of(RESNET)) for path in (target, source))
    assert_close(*got.values(), *want.values())


@pytest.mark.parametrize("option", ["--float16", "--optimize"])
def test_weights_that_pass_through_temporary_files(tmp_path, option):
    # One is over the 32 MiB that stay in memory, and the others are so together.
    rows = {"a": 17 << 20, "b": 9 << 20, "c": 9 << 20}
    weights = {k: np.resize(np.arange(1900, dtype="f") + ord(k), n) for k, n in rows.items()}
    nodes = " ".join(f"n{name} = Neg({name}) y{name} = Gather(n{name}, i)" for name in rows)
    outputs = ", ".join(f"float[?] y{name}" for name in rows)
    convert(tmp_path, parse(f"main (int64[?] i) => ({outputs}) {{ {nodes} }}", **weights), option)
    places = np.r_[0 : 9 << 20 : 4099, -1]
    got = run_in_onnxruntime(tmp_path / "out.onnx", {"i": places})
    for name, values in weights.items():
        np.testing.assert_array_equal(got[f"y{name}"], -values[places])


@pytest.mark.parametrize(
    "case",
    [
        "scatternd_max",
        "scatter_elements_with_reduction_mul",
        "batchnorm_example_training_mode",
        "attention_4d_with_past_and_present_qk_matmul_bias_3d_mask_causal",
    ],
)
def test_forms_of_an_operator_that_stay_in_float(tmp_path, case):
    model = onnx.load(PACKAGE_DATA / f"node/test_{case}/model.onnx")
    (node,) = model.graph.node
    result = next(value for value in model.graph.output if value.name == node.output[0])
    result.name = "negated"
    model.graph.node.add(op_type="Neg", input=node.output[:1], output=["negated"])
    converted, said = convert(tmp_path, model, "--float16")
    assert f": 1 {node.op_type}" in said
    assert node in converted.graph.node
