"""`convert --optimize` keeps a model valid, and keeps its signature and results."""

import json
import shutil

import numpy as np
import onnx
import pytest
from onnx import numpy_helper, parser

from harness import OWN_MODELS, RESNET, onnxlight
from oracle import assert_same_outputs, feeds_of, operators, run_in_onnxruntime

HEADER = '<ir_version: 10, opset_import: ["": 21, "local": 1]>\n'
LOCAL = '<domain: "local", opset_import: ["": 21, "local": 1]>\n'
X = {"x": np.array([-1.5, 2], np.float32)}


def optimize(tmp_path, model, status=0):
    """Return the optimized model, and what the command said."""
    onnx.save(model, tmp_path / "in.onnx")
    said = onnxlight(
        "convert", tmp_path / "in.onnx", tmp_path / "out.onnx", "--optimize", status=status
    )
    if status != 0:
        assert not (tmp_path / "out.onnx").exists()
        return None, said
    optimized = onnx.load(tmp_path / "out.onnx")
    assert optimized.graph.input == model.graph.input
    assert optimized.graph.output == model.graph.output
    return optimized, said


def check(tmp_path, model, feeds):
    """Optimize a valid model, and have it judged."""
    optimized, _ = optimize(tmp_path, model)
    onnx.checker.check_model(optimized, full_check=True)
    want = run_in_onnxruntime(tmp_path / "in.onnx", feeds)
    assert_same_outputs(run_in_onnxruntime(tmp_path / "out.onnx", feeds), want, atol=1e-5)
    return optimized


@pytest.mark.parametrize("path", OWN_MODELS, ids=lambda path: path.parent.name)
def test_exported_models(tmp_path, path):
    case = shutil.copytree(path.parent, tmp_path / "case", ignore=shutil.ignore_patterns("*.ort"))
    original = onnx.load(path)
    optimized, said = optimize(tmp_path, original)
    shutil.copy(tmp_path / "out.onnx", case / "model.onnx")
    onnx.checker.check_model(optimized, full_check=True)
    assert "nodes: " in said
    assert not optimized.functions
    assert {node.domain for node in optimized.graph.node} <= {"", "ai.onnx.ml"}
    assert not {"Constant", "BatchNormalization"} & {node.op_type for node in optimized.graph.node}
    kept = operators(optimized.graph).count("DequantizeLinear") > 0
    assert kept == ("DequantizeLinear" in operators(original.graph))
    feeds = feeds_of(path)
    tolerances = json.loads((case / "data.json").read_text())
    got = run_in_onnxruntime(case / "model.onnx", feeds)
    assert_same_outputs(got, run_in_onnxruntime(path, feeds), **tolerances)
    assert " 0 failed" in onnxlight("test", case)
    assert "nothing to optimize" in optimize(tmp_path, optimized)[1]


# The operators that are left, the signature, and the rest of the model.
CASES = {
    "dead": ("Neg", "(float[2] y) <float w = {1}> { a = Add(x, w) b = Exp(a) y = Neg(x) }"),
    "identities": (
        "Neg",
        """(float[2] y) <bool no = {0}> { a = Identity(x) b = Cast<to = 1>(a)
        c, mask = Dropout(b, , no)
        d = Transpose<perm = [0]>(c) e = Neg(d) f = Concat<axis = 0>(e) y = Identity(f) }""",
    ),
    "an input as an output": ("Identity", "(float[2] y) { a = Identity(x) y = Identity(a) }"),
    "one value as two outputs": (
        "Neg Identity",
        "(float[2] y, float[2] z) { y = Neg(x) z = Identity(y) }",
    ),
    "a mask that is read": ("Dropout", "(float[2] y, bool[2] mask) { y, mask = Dropout(x) }"),
    "constants of every form": (
        "Mul",
        """(float[2] y, string[2] s, int64 i) { a = Constant<value_floats = [1.0, 2.0]>()
        b = Constant<value_float = 3.0>() c = Add(a, b) y = Mul(x, c) i = Constant<value_int = 4>()
        t = Constant<value_strings = ["p", "q"]>() s = StringConcat(t, t) }""",
    ),
    "the shape of an input": ("", "(int64[1] y, int64 n) { y = Shape<start = -1>(x) n = Size(x) }"),
    "a reshape that keeps a size": (
        "NonZero Reshape",
        """(int64[?,1,1] y) <int64 i = {0}, int64[1] axes = {0}, int64[2] rest = {1, 1}> {
        a = NonZero(x) b = Transpose(a) s = Shape(b) n = Gather(s, i) u = Unsqueeze(n, axes)
        t = Concat<axis = 0>(u, rest) y = Reshape<allowzero = 1>(b, t) }""",
    ),
    "a reshape that moves a size": (
        "NonZero Reshape",
        """(int64[?,1] y) <int64[1] i = {1}> { a = NonZero(x) s = Shape(a) n = Gather(s, i)
        t = Concat<axis = 0>(n, i) y = Reshape(a, t) }""",
    ),
    "a large result": (
        "ConstantOfShape ReduceSum",
        "(float[1] y) <int64[1] n = {1000000}> { a = ConstantOfShape(n) y = ReduceSum(a) }",
    ),
    "an optional is no tensor": (
        "Optional OptionalGetElement",
        "(float[1] y) <float[1] w = {1}> { a = Optional(w) y = OptionalGetElement(a) }",
    ),
    "common subexpressions": (
        "Add Elu Elu Sum",
        """(float[2] y) <float v = {1}, float w = {1}> { a = Add(x, v) b = Add(x, w)
        c = Elu<alpha = 2.0>(a) d = Elu<alpha = 2.0>(b) e = Elu<alpha = 3.0>(b)
        y = Sum(c, d, e) }""",
    ),
    "initializers that only look alike": (
        "Mul Mul Reciprocal Reciprocal Max",
        """(float[2] y) <float p = {0.0}, float n = {-0.0}> { a = Mul(x, p) b = Mul(x, n)
        c = Reciprocal(a) d = Reciprocal(b) y = Max(c, d) }""",
    ),
    "a constant branch": (
        "Add Neg",
        """(float[2] y) <bool yes = {1}> { no = Not(yes) t = If(no) <
        then_branch = a () => (float[2] r) { r = Abs(x) },
        else_branch = b () => (float[2] r) <float w = {2}> { y = Exp(w) r = Add(x, y) }>
        y = Neg(t) }""",
    ),
    "a subgraph that returns an outer value": (
        "ReduceSum Cast If{Identity}{Add}",
        """(float[2] y) <float w = {2}> { s = ReduceSum<keepdims = 0>(x) c = Cast<to = 9>(s)
        y = If(c) <then_branch = a () => (float[2] r) { r = Identity(x) },
        else_branch = b () => (float[2] r) { k = Neg(w) r = Add(x, k) }> }""",
    ),
    "a loop whose input hides what it would capture": (
        "Loop{Add}",
        """(float[2] y) <int64 n = {3}> { outer = Identity(x) y = Loop(n, , x) <
        body = b (int64 i, bool c, float[2] x) => (bool d, float[2] r) {
        d = Identity(c) r = Add(x, outer) }> }""",
    ),
    "functions": (
        "Elu Clip Elu Clip Elu Add",
        f"""(float[2] y) <float top = {{1}}> {{ [n] a = local.Outer<slope = 3.0>(x, top)
        [m] b = local.Outer(a) c = local.Inner(b) y = Add(a, c) }}
        {LOCAL} Outer <slope: float = 2.0> (p, q) => (r) {{
        [n] a = local.Inner<factor: float = @slope>(p) r = Clip(a, , q) }}
        {LOCAL} Inner <factor> (p) => (r) {{ [n] r = Elu<alpha: float = @factor>(p) }}""",
    ),
    "a function with subgraphs": (
        "ReduceSum Cast If{Elu}{Neg}",
        f"""(float[2] y) {{ y = local.F<k = 2.0>(x) }}
        {LOCAL} F <k> (p) => (r) {{ s = ReduceSum<keepdims = 0>(p) c = Cast<to = 9>(s)
        r = If(c) <then_branch = a () => (float[2] x) {{ x = Elu<alpha: float = @k>(p) }},
        else_branch = b () => (float[2] t) {{ t = Neg(p) }}> }}""",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_case(tmp_path, name):
    left, text = CASES[name]
    model = parser.parse_model(f"{HEADER}main (float[2] x) => {text}")
    assert operators(check(tmp_path, model, X).graph) == left


@pytest.mark.parametrize(
    "body",
    [
        "a = RandomUniform<shape = [2]>() b = RandomUniform<shape = [2]>()",
        "a = RandomNormalLike(w) b = RandomNormalLike(w)",
        "a = Bernoulli(w) b = Bernoulli(w)",
        "a = Dropout(w, , yes) b = Dropout(w, , yes)",
        "a = local.Unknown(w) b = local.Unknown(w)",
        "a = Reshape(w, three) b = Gather(w, three)",
    ],
)
def test_random_unknown_and_failing_nodes_stay(tmp_path, body):
    weights = "float[2] w = {0.5, 0.5}, bool yes = {1}, int64[1] three = {3}"
    model = parser.parse_model(
        f"{HEADER}main () => (float[2] y) <{weights}> {{ {body} y = Sub(a, b) }}"
    )
    assert optimize(tmp_path, model)[0].graph.node == model.graph.node


def test_stale_value_info_is_not_believed(tmp_path):
    text = "main (float[n] x) => (int64[1] y) <float[1] a> { a = Neg(x) y = Shape(a) }"
    assert operators(optimize(tmp_path, parser.parse_model(HEADER + text))[0].graph) == "Neg Shape"


def test_a_default_can_still_be_overridden(tmp_path):
    text = """main (float[2] x, float w = {1}, float idle = {1}) => (float[2] y) <float v = {1}> {
        a = Neg(w) y = Sum(x, a, v) }"""
    optimized = check(tmp_path, parser.parse_model(HEADER + text), {**X, "w": np.array(5, "f")})
    assert len(optimized.graph.initializer) == 3


def test_defaults_are_frozen_on_request(tmp_path):
    model = onnx.load(RESNET)
    model.ir_version = 3
    model.graph.input.extend(
        onnx.helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims)
        for tensor in model.graph.initializer
    )
    kept, said = optimize(tmp_path, model)
    assert f"without --freeze-defaults: {len(model.graph.initializer)}\n" in said
    assert "BatchNormalization" in operators(kept.graph)
    out = tmp_path / "frozen.onnx"
    said = onnxlight("convert", tmp_path / "in.onnx", out, "--optimize", "--freeze-defaults")
    assert f"inputs made constant: {len(model.graph.initializer)}\n" in said
    onnx.checker.check_model(out, full_check=True)
    assert onnx.load(out).graph.input == model.graph.input[:1]
    assert "BatchNormalization" not in operators(onnx.load(out).graph)
    feeds = feeds_of(RESNET)
    assert_same_outputs(
        run_in_onnxruntime(out, feeds), run_in_onnxruntime(RESNET, feeds), 1e-3, 1e-5
    )


def test_what_training_and_annotations_name_stays(tmp_path):
    text = """main (float[2] x) => (float[2] y) <float w = {1}, float scale = {1}> {
        a = Neg(w) b = Add(x, a) c = Identity(b) y = Abs(c) }"""
    model = parser.parse_model(HEADER + text)
    model.training_info.add().update_binding.add(key="w", value="next")
    annotation = model.graph.quantization_annotation.add(tensor_name="c")
    annotation.quant_parameter_tensor_names.add(key="SCALE_TENSOR", value="scale")
    optimized, _ = optimize(tmp_path, model)
    assert [node.output[0] for node in optimized.graph.node] == ["a", "c", "y"]
    assert optimized.graph.initializer == model.graph.initializer
    assert optimized.training_info == model.training_info
    assert optimized.graph.quantization_annotation == model.graph.quantization_annotation


@pytest.mark.parametrize("operator", ["Conv", "ConvTranspose"])
@pytest.mark.parametrize("group", [1, 2])
@pytest.mark.parametrize("twist", ["", "bias", "read twice", "overridable", "training"])
def test_batch_normalization(tmp_path, operator, group, twist):
    random = np.random.default_rng(0)
    shapes = {name: [6] for name in ("bias", "scale", "shift", "mean", "variance")}
    shapes["w"] = [6, 4 // group, 3] if operator == "Conv" else [4, 6 // group, 3]
    model = parser.parse_model(
        f"""{HEADER}main (float[2,4,5] x {", float[6] mean" * (twist == "overridable")})
        => (float[2,6,?] y {", float[2,6,?] a" * (twist == "read twice")}) {{
        a = {operator}<group = {group}>(x, w {", bias" * (twist == "bias")})
        y {", m, v" * (twist == "training")} = BatchNormalization<epsilon = 0.25,
        training_mode = {int(twist == "training")}>(a, scale, shift, mean, variance) }}"""
    )
    for name, shape in shapes.items():
        model.graph.initializer.append(numpy_helper.from_array(random.random(shape, "f"), name))
    optimized = check(tmp_path, model, {"x": random.random([2, 4, 5], "f")})
    assert (operators(optimized.graph) == operator) == (twist in ("", "bias"))


def test_a_function_of_another_opset_stays(tmp_path):
    text = """main (float[2] x) => (float[2] y) { y = local.F(x) }
        <domain: "local", opset_import: ["": 11]> F (p) => (r) { r = Softmax(p) }"""
    model = parser.parse_model(HEADER + text)
    assert optimize(tmp_path, model)[0] == model


def test_a_function_that_takes_a_graph_and_returns_its_input(tmp_path):
    text = f"""main (float[2] x, bool c) => (float[2] y, float[2] z) {{
        y, z = local.F<branch = b () => (float[2] t) {{ t = Neg(x) }}>(c, x) }}
        {LOCAL} F <branch> (p, q) => (r, q) {{
        r = If(p) <then_branch: graph = @branch, else_branch: graph = @branch> }}"""
    optimized, _ = optimize(tmp_path, parser.parse_model(HEADER + text))
    onnx.checker.check_model(optimized, full_check=True)
    got = run_in_onnxruntime(tmp_path / "out.onnx", {**X, "c": np.array(True)})
    assert_same_outputs(got, {"y": -X["x"], "z": X["x"]})


@pytest.mark.parametrize(
    ("count", "calls", "message"),
    [(0, 1, '"local::F0" is recursive'), (60, 2, "2097152 nodes"), (500, 1, "200 deep")],
)
def test_functions_without_end_are_refused(tmp_path, count, calls, message):
    text = "main (float[2] x) => (float[2] y) { y = local.F0(x) }"
    for i in range(count or 1):
        call = f"local.F{i + 1 if count else 0}"
        body = f"r = {call}(p)" if calls == 1 else f"q = {call}(p) r = {call}(q)"
        text += f"{LOCAL} F{i} (p) => (r) {{ {body} }}"
    _, said = optimize(tmp_path, parser.parse_model(HEADER + text), status=1)
    assert "in.onnx: " in said
    assert message in said


def test_a_search_still_finds_its_decoder_by_name(tmp_path):
    text = """<ir_version: 10, opset_import: ["": 17, "com.microsoft": 1]>
    main (int32[1,2] input_ids) => (int32[1,?] y) {
      most = Constant<value = int32[1] {5}>()
      y = com.microsoft.GreedySearch<eos_token_id = 3, pad_token_id = 3, model_type = 0,
        decoder = decoder (int32[b,s] input_ids, int32[b,s] position_ids,
                           int32[b,t] attention_mask, float[2,b,1,p,2] past_0)
          => (float[b,s,4] logits, float[2,b,1,p,2] present_0) {
          table = Constant<value = float[4,4] {0,1,0,0, 0,0,1,0, 1,0,0,0, 0,0,0,1}>()
          found = Gather(table, input_ids)
          logits = Identity(found)
          present_0 = Identity(past_0)
        }>(input_ids, most) }"""
    optimized, _ = optimize(tmp_path, parser.parse_model(text))
    assert operators(optimized.graph) == "GreedySearch{Gather Identity}"
    feeds = {"input_ids": np.array([[0, 1]], np.int32)}
    want = run_in_onnxruntime(tmp_path / "in.onnx", feeds)
    assert_same_outputs(run_in_onnxruntime(tmp_path / "out.onnx", feeds), want)


# What must come through with its names, between nodes that the passes would take away.
FOREIGN_NODES = {
    "a subgraph whose input has the name behind what it captures": """
        q = local.Run<body = g (float[2] x) => (float[2] y) { y = Add(x, p) }>(w)""",
    "a compiled blob": 'q = com.microsoft.EPContext<source = "any">(p, w)',
    "a gradient": """t = Mul(p, w) u = Identity(t)
        q = ai.onnx.preview.training.Gradient<xs = ["w"], zs = ["p"], y = "u">(x, x)""",
}


@pytest.mark.parametrize("name", FOREIGN_NODES)
def test_names_that_another_operator_depends_on_stay(tmp_path, name):
    imports = '"": 21, "local": 1, "com.microsoft": 1, "ai.onnx.preview.training": 1'
    model = parser.parse_model(
        f"""<ir_version: 10, opset_import: [{imports}]> main (float[2] x) => (float[2] y, float z)
        <float v = {{1}}, float w = {{1}}> {{ p = Identity(x) {FOREIGN_NODES[name]} y = Identity(q)
        z = Identity(v) }}"""
    )
    optimized, _ = optimize(tmp_path, model)
    ((before,), (after,)) = ([n for n in m.graph.node if n.domain] for m in (model, optimized))
    assert (after.input, after.attribute) == (before.input, before.attribute)
    defined = {name for node in optimized.graph.node for name in node.output}
    defined |= {tensor.name for tensor in optimized.graph.initializer}
    assert {"p", "w", "u" if name == "a gradient" else "q"} <= defined


@pytest.mark.parametrize(
    "body",
    [
        "a = Identity<novel = 1>(x) y = Neg(a)",
        "a = Transpose<perm = [0], novel = 1>(x) y = Neg(a)",
        "s = Shape<novel = 1>(x) y = Reshape(x, s)",
    ],
)
def test_a_node_with_an_unknown_attribute_stays(tmp_path, body):
    model = parser.parse_model(f"{HEADER}main (float[2] x) => (float[2] y) {{ {body} }}")
    assert optimize(tmp_path, model)[0].graph.node == model.graph.node


def test_a_scalar_input_may_still_come_with_an_axis(tmp_path):
    model = parser.parse_model(HEADER + "main (int64 rate) => (int64[?] y) { y = Shape(rate) }")
    assert operators(check(tmp_path, model, {"rate": np.array([16000])}).graph) == "Shape"


def test_a_sum_that_overflows_a_float16_is_left_to_the_runtime(tmp_path):
    text = "main () => (float16[1] y) { q = Mul(w, w) t = ReduceSum(q) y = Div(t, count) }"
    model = parser.parse_model(HEADER + text)
    for name, value in (("w", np.full(512, 17, np.float16)), ("count", np.float16(512))):
        model.graph.initializer.append(numpy_helper.from_array(value, name))
    assert operators(check(tmp_path, model, {}).graph) == "ReduceSum Div"


def test_nothing_of_a_newer_opset_is_folded_into_a_file(tmp_path):
    text = "main () => (float[4] y) <int64 n = {4}> { y = HammingWindow(n) }"
    for opset, left in ((21, ""), (99, "HammingWindow")):
        model = parser.parse_model(f'<ir_version: 10, opset_import: ["": {opset}]> {text}')
        assert operators(optimize(tmp_path, model)[0].graph) == left


def test_shared_or_overflowing_weights_keep_their_normalization(tmp_path):
    def normalizations_left(weights, scale, readers):
        layers = " ".join(
            f"a{i} = Conv(x, w) y{i} = BatchNormalization(a{i}, s{i}, b, b, b)"
            for i in range(readers)
        )
        outputs = ", ".join(f"float[1,1,1] y{i}" for i in range(readers))
        scales = "".join(f", float[1] s{i} = {{{scale + i}}}" for i in range(readers))
        model = parser.parse_model(
            f"""{HEADER}main (float[1,1,?] x) => ({outputs}) <float[1] b = {{1}}{scales}>
            {{ {layers} }}"""
        )
        model.graph.initializer.append(numpy_helper.from_array(weights, "w"))
        return operators(optimize(tmp_path, model)[0].graph).count("BatchNormalization")

    assert normalizations_left(np.full((1, 1, 1), 1e30, "f"), 1e5, 1) == 0
    assert normalizations_left(np.full((1, 1, 1), 1e30, "f"), 1e15, 1) == 1
    # Four copies of 8 MiB are as much as the model may grow.
    assert normalizations_left(np.ones((1, 1, 1 << 21), "f"), 1.0, 7) == 3


def test_nodes_out_of_order(tmp_path):
    model = parser.parse_model(
        HEADER + "main (float[2] x) => (float[2] y) { y = Neg(a) a = Abs(x) }"
    )
    assert operators(check(tmp_path, model, X).graph) == "Abs Neg"


def test_external_data_stays_external_and_the_original_stays_whole(tmp_path):
    source, target = tmp_path / "m.onnx", tmp_path / "fast.onnx"
    onnx.save(onnx.load(RESNET), source, save_as_external_data=True, location="weights")
    weights = (tmp_path / "weights").read_bytes()
    assert "batch normalizations folded" in onnxlight("convert", source, target, "--optimize")
    assert (tmp_path / "weights").read_bytes() == weights
    tensors = onnx.load(target, load_external_data=False).graph.initializer
    assert max(len(tensor.raw_data) for tensor in tensors) < 1024
    onnx.checker.check_model(target, full_check=True)
    feeds = feeds_of(RESNET)
    assert_same_outputs(
        run_in_onnxruntime(target, feeds), run_in_onnxruntime(source, feeds), 1e-3, 1e-5
    )


def test_minilm(tmp_path, minilm):
    ids = np.arange(1000, 1014).reshape(2, 7)
    feeds = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
    model = onnx.load(minilm)
    assert len(check(tmp_path, model, feeds).graph.node) < 0.7 * len(model.graph.node)
