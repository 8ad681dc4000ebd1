"""`convert --dim` and `--shape` fix the sizes of inputs, and carry them through the graph."""

import json

import numpy as np
import onnx
import pytest

from harness import OWN_MODELS, onnxlight
from oracle import (
    assert_same_outputs,
    both_results,
    convert,
    feeds_of,
    operators,
    parse,
    shape_options,
)


def declared(graph):
    """Return the shapes that a graph and its subgraphs declare, by name."""
    shapes = {}
    for value in (*graph.input, *graph.output, *graph.value_info):
        kind = value.type.WhichOneof("value")
        type = value.type.sequence_type.elem_type if kind == "sequence_type" else value.type
        axes = type.tensor_type.shape.dim
        shapes[value.name] = [d.dim_value if d.HasField("dim_value") else d.dim_param for d in axes]
    for node in graph.node:
        for attribute in node.attribute:
            shapes |= declared(attribute.g)
    return shapes


# What onnxslim 0.1.99 leaves with these sizes, counting the nodes of subgraphs and of each call.
NODES_LEFT = {
    "bert_dynamo": 92,
    "bert_int8_dynamic": 174,
    "convnext": 79,
    "gru_audio": 15,
    "llama_kv": 154,
    "local_functions": 21,
    "mobilenet_int8_qdq": 129,
    "mobilenet_v3": 37,
    "resnet": 23,
    "scripted_loop_if": 25,
    "sk_random_forest": 1,
    "sk_tabular_zipmap": 15,
    "sk_text_tfidf": 7,
    "vit_fp16": 90,
}
SIZED_BY_DATA = {"scripted_loop_if", "sk_text_tfidf"}


@pytest.mark.parametrize("path", OWN_MODELS, ids=lambda path: path.parent.name)
def test_exported_models(tmp_path, path):
    feeds = feeds_of(path)
    tolerances = json.loads((path.parent / "data.json").read_text())
    for more in ([], ["--optimize"]):
        fixed, _ = convert(tmp_path, onnx.load(path), *shape_options(feeds), *more)
        got, want = both_results(tmp_path, feeds)
        assert_same_outputs(got, want, **tolerances)
        shapes = declared(fixed.graph)
        for name, value in (feeds | got).items():
            if isinstance(value, np.ndarray) and path.parent.name not in SIZED_BY_DATA:
                assert shapes[name] == list(value.shape), name
    words = operators(fixed.graph).replace("{", " ").replace("}", " ").split()
    assert len(words) <= NODES_LEFT[path.parent.name]


def test_sizes_reach_subgraphs_and_replace_stale_declarations(tmp_path):
    model = parse(
        """main (float[batch,n] x, bool c) => (float[rows,n] y, float[batch,mine] z)
        <float[7,7] twice> { twice = Concat<axis = 0>(x, x) z = local.Unknown(x)
        y = If(c) <then_branch = a () => (float[?,n] p) { t = Neg(twice) p = Abs(t) },
        else_branch = b () => (float[rows,n] q) { q = Exp(twice) }> }"""
    )
    fixed, said = convert(tmp_path, model, "--dim", "batch=2")
    tall = [4, "n"]
    want = {"x": [2, "n"], "c": [], "z": [2, "mine"]} | dict.fromkeys(["twice", *"ytpq"], tall)
    assert declared(fixed.graph) == want
    assert "input x: float[2,n]\n" in said
    assert "output y: float[4,n]\n" in said


PAIR = "main (float[{}] x, float[{}] w) => (float[?,?] y) {{ y = Concat<axis = 1>(x, w) }}"


@pytest.mark.parametrize(
    ("x", "w", "options", "want"),
    [
        ("b,n", "b,m", "--shape x=2x3", ([2, 3], [2, "m"])),
        ("b,n", "b,m", "--shape x=-1x3 --dim m=0", (["b", 3], ["b", 0])),
        ("b,n", "b,m", "--shape x=2x3 --dim b=2", ([2, 3], [2, "m"])),
        ("?,?", "?,?", "--shape x=2x3", ([2, 3], ["", ""])),
        ('"?","?"', '"?","None"', "--shape x=2x3", ([2, 3], ["?", "None"])),
        ("b,n", 'b,"2*n + b"', "--shape x=2x3", ([2, 3], [2, 8])),
        ("b,n", 'b,"n + 1"', "--shape x=2x3", ([2, 3], [2, 4])),
        ("b,n", 'b,"n + 1"', "--shape x=2x3 --shape w=2x9", ([2, 3], [2, 9])),
    ],
)
def test_how_sizes_spread_between_inputs(tmp_path, x, w, options, want):
    fixed, _ = convert(tmp_path, parse(PAIR.format(x, w)), *options.split())
    assert (declared(fixed.graph)["x"], declared(fixed.graph)["w"]) == want


def test_the_items_of_a_sequence(tmp_path):
    text = "main (seq(float[n]) s, int64 i) => (float[n] y) { y = SequenceAt(s, i) }"
    assert declared(convert(tmp_path, parse(text), "--dim", "n=3")[0].graph)["s"] == [3]
    assert "not declared as a tensor" in convert(tmp_path, parse(text), "--shape=s=3", status=1)[1]


@pytest.mark.parametrize(
    ("x", "w", "options", "message"),
    [
        ("b,n", "b,4", "--dim batch=1", 'dimension named "batch"; the inputs have "b", "n"'),
        ("1,2", "1,4", "--dim b=1", "the inputs have none"),
        ("b,n", "b,4", "--shape y=1x2", 'no input "y"; it has "x", "w"'),
        ("b,n", "b,4", "--shape x=1x2x3", "float[b,n], of rank 2, but the given shape has rank 3"),
        ("b,n", "b,4", "--shape w=1x5", '"w" is float[b,4], so its axis 1 cannot be 5'),
        ("b,n", "b,4", "--shape w=1x4 --dim b=2", 'both 2 (as given) and 1 (axis 0 of input "w")'),
        ("n,n", "n,4", "--shape x=1x2", '"n" cannot be both 1 (axis 0 of input "x") and 2'),
        ("b,n", 'b,"2*n"', "--dim n=2 --shape w=1x5", "and 4 (by its formula)"),
        ("b,n", 'b,"n - 3"', "--dim n=2", '"n - 3" would be -1'),
        ("a,n", "b,4", "--dim a=2 --dim b=3", "cannot run with these sizes: "),
    ],
)
def test_refused(tmp_path, x, w, options, message):
    _, said = convert(tmp_path, parse(PAIR.format(x, w)), *options.split(), status=1)
    assert "in.onnx: " in said
    assert message in said


def test_a_default_must_still_fit(tmp_path):
    model = parse("main (float[n] w) => (float[n] y) { y = Neg(w) }", w=np.float32([1, 2]))
    assert "its default has the shape [2]" in convert(tmp_path, model, "--dim=n=3", status=1)[1]


def test_a_branch_that_the_sizes_rule_out_goes(tmp_path):
    model = parse(
        """main (float[n] x) => (float[?] y) <int64 three = {3}> { s = Size(x) c = Greater(s, three)
        y = If(c) <then_branch = a () => (float[?] p) { p = Neg(x) },
        else_branch = b () => (float[?] q) { q = Concat<axis = 0>(x, x) }> }"""
    )
    fixed, _ = convert(tmp_path, model, "--dim", "n=2", "--optimize")
    assert (operators(fixed.graph), declared(fixed.graph)["y"]) == ("Concat", [4])


@pytest.mark.parametrize("size", [1, 3])
def test_a_branch_that_cannot_take_the_sizes(tmp_path, size):
    # This is how PyTorch exports squeeze(0) of an axis that may not be 1.
    model = parse(
        """main (float[n,2] x) => (float y) <int64[1] first = {0}, int64[1] one = {1}> {
        s = Shape(x) n = Gather(s, first) c = Equal(n, one)
        t = If(c) <then_branch = a () => (float[2] p) { p = Squeeze(x, first) },
        else_branch = b () => (float[n,2] q) { q = Identity(x) }>
        y = ReduceSum<keepdims = 0>(t) }"""
    )
    convert(tmp_path, model, f"--dim=n={size}")
    assert_same_outputs(*both_results(tmp_path, {"x": np.ones((size, 2), "f")}))


@pytest.mark.parametrize(("condition", "status"), [("Identity(free)", 0), ("Greater(n, two)", 1)])
def test_a_fault_in_a_branch_is_an_error_if_every_run_takes_it(tmp_path, condition, status):
    text = f"""main (float[n] x, bool free) => (float[?] y) <int64 two = {{2}}> {{ n = Size(x)
        c = {condition} y = If(c) <then_branch = a () => (float[?] p) {{ [sum] p = Add(x, w) }},
        else_branch = b () => (float[?] q) {{ q = Neg(x) }}> }}"""
    onnx.save(parse(text, w=np.ones(5, "f")), tmp_path / "m.onnx")
    said = onnxlight("convert", "m.onnx", "out.onnx", "--dim=n=3", status=status, cwd=tmp_path)
    assert ("with these sizes: " if status else "warning: ") + 'node "sum" (Add)' in said
