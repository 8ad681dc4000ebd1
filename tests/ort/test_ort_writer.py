"""Small models for what the writer must rewrite or refuse."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper, parser
from onnx.reference import ReferenceEvaluator

from harness import onnxlight
from ort_support import LEVELS, assert_same, convert, session

X = np.random.default_rng(0).normal(size=(2, 4, 3)).astype(np.float32) * 3
LOCAL = '<domain: "local", opset_import: ["": 21, "local": 1]>'


def parse(text, opset=21, ir_version=10):
    imports = f'"": {opset}, "ai.onnx.ml": 3, "local": 1, "com.microsoft": 1'
    return parser.parse_model(f"<ir_version: {ir_version}, opset_import: [{imports}]> {text}")


def write(model, folder):
    onnx.save(model, folder / "m.onnx")
    return convert(folder / "m.onnx", folder / "m.ort")


def assert_runs_as_onnx(model, folder, **inputs):
    got = session(write(model, folder)).run(None, inputs)
    assert_same(got, session(folder / "m.onnx", LEVELS.ORT_DISABLE_ALL).run(None, inputs))


def test_functions_are_inlined(tmp_path):
    # The bodies reuse the caller's names, and a graph is passed in that reads one of them.
    model = parse(f"""
        g (float[2,4,3] x, bool c) => (float[2,4,3] y, float[2,4,3] z, float[2,4,3] w) {{
          t = Neg(x)
          y = local.Outer<slope = 0.5>(t)
          u = local.Outer(x)
          z = Add(u, t)
          w = local.Pick<branch = b () => (float[2,4,3] r) {{ r = Abs(t) }}>(c, x)
        }}
        {LOCAL} Outer<slope: float = 0.25>(x, low) => (y, unused) {{
          [same] t = local.Inner<alpha: float = @slope>(x)
          [other] y = Clip(t, low)
          unused = Neg(y)
        }}
        {LOCAL} Inner<alpha>(x) => (y) {{ [same] y = LeakyRelu<alpha: float = @alpha>(x) }}
        {LOCAL} Pick<branch>(c, x) => (y) {{
          t = Sin(x)
          y = If<then_branch: graph = @branch,
                 else_branch = b () => (float[2,4,3] r) {{ r = Cos(t) }}>(c)
        }}""")
    runner = session(write(model, tmp_path))
    for choice, picked in ((True, np.abs(X)), (False, np.cos(np.sin(X)))):
        wanted = [np.where(X > 0, -X / 2, -X), np.where(X < 0, X / 4, X) - X, picked]
        assert_same(runner.run(None, {"x": X, "c": np.array(choice)}), wanted, atol=1e-6)


def test_function_that_returns_its_input(tmp_path):
    model = parse(f"""
        g (float[2,4,3] x) => (float[2,4,3] a, float[2,4,3] b, float[2,4,3] c) {{
          a, b, c = local.F(x)
        }}
        {LOCAL} F(x) => (x, y, y) {{ y = Neg(x) }}""")
    assert_same(session(write(model, tmp_path)).run(None, {"x": X}), [X, -X, -X])


def test_constants_and_initializers(tmp_path):
    model = parse("""
        g () => (float a, int64 b, string c, float[2] d, int64[2] e, string[2] f, float[2,3] s,
                 float[2,3] t, string[2] u, float16[2] h)
        <string[2] words = {"zwölf", ""}, float16[2] halves = {15360, 16384}> {
          a = Constant<value_float = 1.5>()
          b = Constant<value_int = -2>()
          c = Constant<value_string = "x">()
          d = Constant<value_floats = [1.0, 2.0]>()
          e = Constant<value_ints = [3, 4]>()
          f = Constant<value_strings = ["p", "q"]>()
          s = Neg(sparse)
          t = Neg(lifted)
          u = Identity(words)
          h = Identity(halves)
        }""")
    values = numpy_helper.from_array(np.float32([5, 6]), "sparse")
    sparse = helper.make_sparse_tensor(values, numpy_helper.from_array(np.int64([1, 5])), [2, 3])
    model.graph.sparse_initializer.append(sparse)
    # Last, though an earlier node reads it.
    model.graph.node.append(helper.make_node("Constant", [], ["lifted"], sparse_value=sparse))
    helper.set_model_props(model, {"author": "ü", "empty": ""})
    assert_runs_as_onnx(model, tmp_path)
    metadata = session(tmp_path / "m.ort").get_modelmeta().custom_metadata_map
    assert metadata == {"author": "ü", "empty": ""}

    session(tmp_path / "m.onnx", LEVELS.ORT_DISABLE_ALL, save_as=tmp_path / "theirs.ort")
    back = onnx.load(convert(tmp_path / "theirs.ort", tmp_path / "back.onnx"))
    assert {entry.key: entry.value for entry in back.metadata_props} == metadata
    assert len(back.graph.sparse_initializer) == 2
    wanted = session(tmp_path / "m.ort").run(None, {})
    assert_same(session(tmp_path / "back.onnx").run(None, {}), wanted)


def test_untyped_subgraphs_with_outer_values(tmp_path):
    model = parse("""
        g (float[2,4,3] x, int64 n) => (float[2,4,3] y, float[?,2,4,3] all) {
          outer = Abs(x)
          y, all = Loop<body = b (i, go, sum) => (go_on, next, seen) {
            go_on = Identity(go)
            step = If<then_branch = t () => (outer) {}, else_branch = e () => (sum) {}>(go)
            next = Add(sum, step)
            seen = Identity(next)
          }>(n, "", x)
        }""")
    sums = np.stack([X + np.abs(X), X + np.abs(X) + np.abs(X)])
    got = session(write(model, tmp_path)).run(None, {"x": X, "n": np.array(2)})
    assert_same(got, [sums[1], sums])


@pytest.mark.parametrize(("ir_version", "overridable"), [(3, []), (4, ["w"])])
def test_initializers_that_are_inputs(ir_version, overridable, tmp_path):
    text = """g (float[2,4,3] x, float[1] w) => (float[2,4,3] y) <float[1] w = {2}> {
        c = Constant<value = float[1] {3}>()
        t = Mul(x, w)
        y = Add(t, c)
    }"""
    assert_runs_as_onnx(parse(text, 9, ir_version), tmp_path, x=X)
    listed = session(tmp_path / "m.ort").get_overridable_initializers()
    assert [value.name for value in listed] == overridable
    onnx.checker.check_model(convert(tmp_path / "m.ort", tmp_path / "back.onnx"))


def test_float16_computes_in_float(tmp_path):
    model = parse("""
        g (float16[2,4,3] x, bool c) => (float16[2,4,3] y, float16[24] z, bool[2,4,3] less) {
          a = Sin(x)
          b = Mul(a, a)
          y = If<then_branch = t () => (float16[2,4,3] r) { r = Add(b, x) },
                 else_branch = e () => (float16[2,4,3] s) { s = Identity(b) }>(c)
          flat = Constant<value_ints = [-1]>()
          z = Reshape(b, flat)
          less = Less(x, b)
        }""")
    x = X.astype(np.float16)
    square = np.sin(x.astype(np.float32)) ** 2
    half = square.astype(np.float16)
    got = session(write(model, tmp_path)).run(None, {"x": x, "c": np.array(True)})
    assert_same(got, [half + x, half.ravel(), x < square])
    nodes = onnx.load(convert(tmp_path / "m.ort", tmp_path / "back.onnx")).graph.node
    assert [node.op_type for node in nodes].count("Cast") == 2


@pytest.mark.parametrize(
    ("call", "dtype"),
    [
        *[(f"{op}(x)", "double") for op in ("Softplus", "Softsign", "HardSwish", "Mish")],
        *[
            (f"{op}<alpha = 0.5>(x)", "double")
            for op in ("LeakyRelu", "Elu", "Selu", "HardSigmoid", "ThresholdedRelu", "Swish")
        ],
        *[("PRelu(x, x)", dtype) for dtype in ("double", "int32", "int64")],
        ("Relu(x)", "int64"),
        ("HardSwish(x)", "float16"),
    ],
)
def test_activations_without_a_kernel(call, dtype, tmp_path):
    model = parse(f"g ({dtype}[2,4,3] x) => ({dtype}[2,4,3] y) {{ y = {call} }}", 24)
    inputs = {"x": X.astype(dtype)}
    exact = ReferenceEvaluator(model).run(None, {"x": inputs["x"].astype(np.float64)})[0]
    assert_same(session(write(model, tmp_path)).run(None, inputs), [exact.astype(dtype)])


def test_expansions_of_older_opsets(tmp_path):
    labels = np.int64([[0, 3, 1], [2, 2, 0]])
    loss = """g (float[2,4,3] x, int64[2,3] t) => (float y, float[2,4,3] p) {
        y, p = SoftmaxCrossEntropyLoss<ignore_index = 2>(x, t) }"""
    wanted = ReferenceEvaluator(parse(loss, 13)).run(None, {"x": X, "t": labels})
    got = session(write(parse(loss, 12), tmp_path)).run(None, {"x": X, "t": labels})
    assert_same(got, [np.asarray(value, np.float32) for value in wanted], atol=1e-6)

    norm = """g (float[2,4,3] x) => (float[2,4,3] y) <float[2] s = {2, 3}, float[2] b = {4, 5}> {
        y = GroupNormalization<num_groups = 2>(x, s, b) }"""
    groups = X.reshape(2, 2, 6)
    unit = (groups - groups.mean(2, keepdims=True)) / np.sqrt(groups.var(2, keepdims=True) + 1e-5)
    wanted = (unit * np.float32([[2], [3]]) + np.float32([[4], [5]])).reshape(X.shape)
    assert_same(session(write(parse(norm, 18), tmp_path)).run(None, {"x": X}), [wanted])


def test_bernoulli_draws_with_the_given_chance(tmp_path):
    model = parse("g (float[3,N] p) => (int32[3,N] y) { y = Bernoulli<dtype = 6, seed = 1.0>(p) }")
    chances = np.float32([[0], [0.2], [1]]).repeat(4000, 1)
    (drawn,) = session(write(model, tmp_path)).run(None, {"p": chances})
    np.testing.assert_allclose(drawn.mean(1), chances[:, 0], atol=0.03)


@pytest.mark.parametrize(
    ("signature", "body", "value"),
    [
        ("map(int64, float) x", 'y = ai.onnx.ml.CastMap<cast_to = "TO_INT64">(x)', {1: 2.0}),
        (
            "map(string, float) x",
            'y = ai.onnx.ml.DictVectorizer<string_vocabulary = ["a"]>(x)',
            {"a": 2.0},
        ),
        (
            "int64[1] x",
            'y = ai.onnx.ml.CategoryMapper<cats_int64s = [1], cats_strings = ["a"]>(x)',
            np.int64([1]),
        ),
        (
            "int64[1] x",
            "y = ai.onnx.ml.LabelEncoder<keys_int64s = [1], values_floats = [2.0]>(x)",
            np.int64([1]),
        ),
        ("float[1,2] x", "y = ai.onnx.ml.ZipMap<classlabels_int64s = [5, 6]>(x)", X[:1, 0, :2]),
        (
            "float[1,1] x",
            'y, s = ai.onnx.ml.LinearClassifier<classlabels_strings = ["a", "b"],'
            " coefficients = [1.0, -1.0], intercepts = [0.0, 0.0]>(x)",
            X[:1, 0, :1],
        ),
        ("int32[1] x", "y = com.microsoft.MurmurHash3(x)", np.int32([7])),
        ("int32[1] x", "y = com.microsoft.MurmurHash3<positive = 0>(x)", np.int32([7])),
        ("int16[1,1] x", "y = com.microsoft.MatMulInteger16(x, x)", np.int16([[7]])),
    ],
)  # fmt: skip
def test_types_of_other_domains(signature, body, value, tmp_path):
    assert_runs_as_onnx(parse(f"g ({signature}) => (y) {{ {body} }}"), tmp_path, x=value)


def doubling_functions(levels):
    calls = [
        f"{LOCAL} F{i}(x) => (y) {{ t = local.F{i + 1}(x) y = local.F{i + 1}(t) }}"
        for i in range(levels)
    ]
    return " ".join([*calls, f"{LOCAL} F{levels}(x) => (y) {{ y = Neg(x) }}"])


def nested_ifs(levels):
    inner = nested_ifs(levels - 1) if levels else "Neg(x)"
    return f"""If<then_branch = t () => (a{levels}) {{ a{levels} = {inner} }},
                  else_branch = e () => (x) {{}}>(c)"""


@pytest.mark.parametrize(
    ("body", "rest", "message"),
    [
        ("[n] y = local.Mine(x)", "", 'node "n" (Mine): onnxruntime has no such operator'),
        ("y = Neg(ghost)", "", 'that makes "y" reads "ghost", which nothing defines'),
        ("y = Neg(t) t = Neg(y)", "", "the graph has a cycle"),
        ("y = Neg(x) y = Abs(x)", "", '"y" is defined twice'),
        ("y = Shape(x)", "", '"y" is declared as float, but is int64'),
        ("y = Neg(x, x)", "", "more inputs or outputs than its operator takes"),
        ("t = Cast(x) y = Neg(x)", "", 'the type of "t" cannot be derived; the attribute to'),
        ("t = Optional(x) y = OptionalGetElement(t)", "", '"t" is optional, which the .ort'),
        ("y = Upsample(x, x)", "", "it was removed in opset 10"),
        ("t = Cast<to = 11>(x) u = Gelu(t) y = Neg(x)", "", "no kernel for it in double"),
        ("w = Constant<value = int4[2] {33}>() y = Neg(x)", "", '"w" (int4[2]): onnxruntime reads'),
        ("w = Constant<value = float[2] {1}>() y = Neg(x)", "", "but its shape needs 2"),
        ("y = local.F(x)", f"{LOCAL} F(x) => (y) {{ y = local.F(x) }}", "is recursive"),
        ("y = local.F0(x)", doubling_functions(40), "functions expand to more than"),
        (f"y = {nested_ifs(20)}", "", "nested more than 64 deep"),
    ],
    ids=lambda text: text[:20],
)
def test_refusals_name_the_cause(body, rest, message, tmp_path):
    onnx.save(parse(f"g (float x, bool c) => (float y) {{ {body} }} {rest}"), tmp_path / "m.onnx")
    (tmp_path / "m.ort").write_text("old")
    output = onnxlight("convert", "--max-depth=100", "m.onnx", "m.ort", cwd=tmp_path, status=1)
    assert "m.ort: " in output
    assert message in output
    assert (tmp_path / "m.ort").read_text() == "old"
    assert len(list(tmp_path.iterdir())) == 2


def test_what_the_format_cannot_hold(tmp_path):
    def refusal(model):
        onnx.save(model, tmp_path / "m.onnx")
        return onnxlight("convert", tmp_path / "m.onnx", tmp_path / "m.ort", status=1)

    text = "g (float x) => (float y) { y = Neg(x) }"
    assert "its opset is 99, but the newest" in refusal(parse(text, 99))
    model = parse(text)
    model.graph.node[0].attribute.add(name="tp", type=onnx.AttributeProto.TYPE_PROTO)
    assert 'attribute "tp", of type TYPE_PROTO' in refusal(model)
    model = parse(text)
    model.graph.input.append(helper.make_sparse_tensor_value_info("s", TensorProto.FLOAT, [1]))
    assert '"s" is sparse' in refusal(model)
    model = parse(text)
    model.training_info.add()
    assert "training_info" in refusal(model)


def test_over_2_gib_is_refused(huge, tmp_path):
    assert "ends before 2 GiB" in onnxlight("convert", huge, tmp_path / "m.ort", status=1)
    assert not list(tmp_path.iterdir())


def test_sizes_of_minus_one_are_unknown(tmp_path):
    """Otherwise onnxruntime would reuse the memory of `a` for the larger `d`."""
    model = parse("""g (float[-1,3] few, float[-1,3] many) => (float[-1,3] y) <float[-1,3] c> {
        a = Relu(few)
        b = Neg(a)
        total = ReduceSum<keepdims = 0>(b)
        c = Relu(many)
        d = Mul(c, total)
        y = Neg(d)
    }""")
    assert_runs_as_onnx(model, tmp_path, few=X[0, :2], many=X[1])


def test_stale_declarations_are_no_obstacle(tmp_path):
    model = parse("""g (float[N,4,3] x) => (float[N,12] y) <float[1,4,3] t, float[7] u> {
        t = Neg(x)
        u = Add(t, x)
        y = Flatten(u)
    }""")
    assert_runs_as_onnx(model, tmp_path, x=X)


def test_casts_need_no_import_of_the_standard_domain(tmp_path):
    model = parser.parse_model("""<ir_version: 10, opset_import: ["com.microsoft": 1]>
        g (float16[2,4,3] x) => (float16[2,4,3] y) { y = com.microsoft.FastGelu(x) }""")
    assert_runs_as_onnx(model, tmp_path, x=X.astype(np.float16))


def test_a_search_finds_the_inputs_of_its_decoder(tmp_path):
    model = parse("""g (int32[1,2] input_ids) => (y) {
        most = Constant<value = int32[1] {5}>()
        y = com.microsoft.GreedySearch<eos_token_id = 3, pad_token_id = 3, model_type = 0,
          decoder = decoder (int32[b,s] input_ids, int32[b,s] position_ids,
                             int32[b,t] attention_mask, float[2,b,1,p,2] past_0)
            => (float[b,s,4] logits, float[2,b,1,p,2] present_0) {
            table = Constant<value = float[4,4] {0,1,0,0, 0,0,1,0, 1,0,0,0, 0,0,0,1}>()
            rows = Gather(table, input_ids)
            logits = HardSwish(rows)
            present_0 = Identity(past_0)
          }>(input_ids, most)
    }""")
    assert_runs_as_onnx(model, tmp_path, input_ids=np.int32([[0, 1]]))


def test_new_names_are_not_hidden_in_subgraphs(tmp_path):
    """The expansion names a value after its operator, as the branch does too."""
    model = parse("""g (float[2,4,3] x, bool c) => (y) {
        t = Mish(x)
        y = If<then_branch = a () => (Tanh) { Tanh = Neg(t) },
               else_branch = b () => (Softplus) { Softplus = Abs(t) }>(c)
    }""")
    assert_runs_as_onnx(model, tmp_path, x=X, c=np.array(True))


def test_stacked_outputs_get_the_shapes_that_a_minimal_build_needs(tmp_path):
    model = parse("""g (float[N,4,3] x) => (all) {
        all = Scan<num_scan_inputs = 1, body = b (row) => (turned) { turned = Transpose(row) }>(x)
    }""")
    assert_runs_as_onnx(model, tmp_path, x=X)
    (scan,) = onnx.load(convert(tmp_path / "m.ort", tmp_path / "back.onnx")).graph.node
    (turned,) = helper.get_node_attr_value(scan, "body").output
    assert [dim.dim_value for dim in turned.type.tensor_type.shape.dim] == [3, 4]


def test_swiglu_is_expanded(tmp_path):
    model = parse("g (float[2,4,3] a, float[2,4,3] b) => (y) { y = SwiGLU<alpha = 0.5>(a, b) }", 28)
    got = session(write(model, tmp_path)).run(None, {"a": X, "b": X + 1})
    assert_same(got, [X / (1 + np.exp(-X / 2)) * (X + 1)], atol=1e-6)
