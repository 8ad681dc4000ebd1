"""The models that the client in client/ loads."""

import shutil

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper, parser

from harness import ROOT

HEAD = '<ir_version: 9, opset_import: ["" : 19, "ai.onnx.ml" : 3, "acme" : 1, "local" : 1]>'
AFFINE = """affine (float[batch, 2] x, float[2] bias)
    => (float[batch, 2] y, float[batch, 2] doubled)
    <float[2, 2] w = {1, 2, 3, 4}, float[2] bias = {10, 20}>
    { product = MatMul(x, w)  y = Add(product, bias)  doubled = Add(x, x) }"""
BINARY = "g (float[a, b] x, {} z) => (float[c, d] y) {{ y = {}(x, z) }}"
TEXTS = {
    "affine": AFFINE,
    "views": """g (float[2] x) => (float[2] same, float[2] again, float[2] weight)
        <float[2] w = {5, 6}> { same = Identity(x)  again = Identity(x)  weight = Identity(w) }""",
    "inferred": """g (float[n, 3] x) => (float[] wide, float[p, q] sum, float[] tall)
        { wide = Concat<axis = 1>(x, x)  sum = ReduceSum(x)  tall = Concat<axis = 0>(x, x) }""",
    "strings": "g (string[n] x) => (string[m] y) { y = Concat<axis = 0>(x, x) }",
    "sequences": """g (seq(float[]) items, float[] last) => (seq(float[]) more, int64 count)
        { more = SequenceInsert(items, last)  count = SequenceLength(more) }""",
    "maps": """g (map(string, float) x) => (seq(map(int64, float)) y) {
        row = ai.onnx.ml.DictVectorizer<string_vocabulary = ["b", "a", "c"]>(x)
        y = ai.onnx.ml.ZipMap<classlabels_int64s = [30, 10, 20]>(row) }""",
    "optionals": """g (optional(float[2]) x) => (bool has, optional(float[2]) same)
        { has = OptionalHasElement(x)  same = Identity(x) }""",
    "endless": """g (int64 trips, float[1] x) => (float[1] y) {
        y = Loop<body = body (int64 i, bool go, float[1] a) => (bool still, float[1] b)
            { still = Identity(go)  b = Neg(a) }>(trips, , x) }""",
    "product": "g (float[n] x, float[n] z) => (float[n] y) { y = Mul(x, z) }",
    "quantized": """g (float[1, 2] x) => (float[1, 2] y)
        <float s = {0.5}, uint8 zero = {128}, int8[2, 2] w = {1, 2, 3, 4}, int8 none = {0}> {
        q = QuantizeLinear(x, s, zero)  a = DequantizeLinear(q, s, zero)
        b = DequantizeLinear(w, s, none)  p = MatMul(a, b)
        r = QuantizeLinear(p, s, zero)  y = DequantizeLinear(r, s, zero) }""",
    "stale": "g (float[2] x) => (float[2] y) <float[3] r> { r = Relu(x)  y = Abs(r) }",
    "fails_Add": BINARY.format("float[e, f]", "Add"),
    "fails_MatMul": BINARY.format("float[e, f]", "MatMul"),
    "fails_Gemm": BINARY.format("float[e, f]", "Gemm"),
    "fails_Reshape": BINARY.format("int64[2]", "Reshape"),
    "fails_Expand": BINARY.format("int64[2]", "Expand"),
    "fails_Gather": "g (float[a, b] x, int64[2] z) => (float[] y) { y = Gather(x, z) }",
    "fails_GatherND": "g (float[a, b] x, int64[2] z) => (float[] y) { y = GatherND(x, z) }",
    "bad_operator": "g (float[n] x) => (float[n] y) { y = Frobnicate(x) }",
    "bad_domain": "g (float[n] x) => (float[n] y) { y = acme.Frobnicate(x) }",
    "bad_undefined": "g (float[n] x) => (float[n] y) { y = Add(x, z) }",
    "bad_cycle": "g (float[n] x) => (float[n] y) { y = Add(x, z)  z = Relu(y) }",
    "bad_output": "g (float[n] x) => (float[n] y) { z = Relu(x) }",
    "bad_twice": "g (float[n] x) => (float[n] y) { y = Relu(x)  y = Abs(x) }",
    "bad_count": "g (float[n] x) => (float[n] y) { y = Add(x) }",
    "bad_attribute": "g (float[n] x) => (float[n] y) { y = Relu<slope = 1>(x) }",
    "custom_Inspect": """g (float[n, 2] x) => (float[] y) <int64[2] k = {7, 8}> {
        r = Relu(x)
        y = acme.Inspect<f = 0.5, i = 3, s = "text", fs = [1.0, 2.0], is = [4, 5, 6],
            ss = ["a", "bc"], t = int32[2] {1, 2}>(r, k) }""",
    "custom_Twice": """g (float[n] x, int64[n] i, bool go) => (float[] y, int64[] j, float[n] z) {
        a = acme.Twice(x)  b = Neg(a)  y = local.Call(b)  j = local.Call(i)
        z = If<then_branch = yes () => (float[n] t) { t = acme.Twice(y) },
               else_branch = no () => (float[n] e) { e = Identity(y) }>(go) }
        <domain: "local", opset_import: ["acme" : 1]>
        Call (in) => (out) { out = acme.Twice(in) }""",
    "custom_Sum": """g (float[n] x) => (float[n] one, float[n] all)
        { one = acme.Sum(x, x)  all = acme.Sum(x, , x, x) }""",
    "custom_Any": "g (string[n] x) => (string[n] y) { y = acme.Any(x) }",
    "custom_Nested": "g (float[2, 2] x) => (float[2, 2] y) { y = acme.Nested(x) }",
    "custom_Fail": "g (float[n] x) => (float[n] y) { y = acme.Fail<when = 1>(x) }",
    "custom_Throw": "g (float[n] x) => (float[n] y) { y = acme.Fail<when = 2>(x) }",
    "custom_bad_start": "g (float[n] x) => (float[n] y) { y = acme.Fail<when = 0>(x) }",
    "custom_bad_count": "g (float[n] x) => (float[n] y) { y = acme.Twice(x, x) }",
    "custom_bad_type": "g (bool[n] x) => (bool[n] y) { y = acme.Nested(x) }",
    "custom_Relu": """g (float[2, 2] x) => (float[2, 2] y) <float[2, 2] w = {1, 0, 0, 1}>
        { product = MatMul(x, w)  y = Relu(product) }""",
    "custom_Negate": "g (float[n] x) => (float[n] y) { y = acme.Negate(x) }",
}


def described(model):
    model.producer_name, model.domain, model.model_version = "maker", "org.example", 7
    model.doc_string, model.graph.doc_string = "of the model", "of the graph"
    helper.set_model_props(model, {"language": "Íslenska", "rate": "16000"})
    model.graph.input[0].type.denotation = "TENSOR"
    model.graph.input[0].type.tensor_type.shape.dim[0].denotation = "DATA_BATCH"
    return model


def of_every_type():
    """Each input goes straight to an output, so that no kernel limits the types."""
    types = range(TensorProto.FLOAT, TensorProto.INT2 + 1)
    ports = [
        helper.make_tensor_value_info(TensorProto.DataType.Name(each), each, [4])
        for each in types
        if each not in (TensorProto.COMPLEX64, TensorProto.COMPLEX128)
    ]
    graph = helper.make_graph([], "g", ports, ports)
    return helper.make_model(graph, ir_version=13, opset_imports=[helper.make_opsetid("", 25)])


def write_models(folder):
    folder.mkdir(parents=True)
    models = {name: parser.parse_model(HEAD + text) for name, text in TEXTS.items()}
    described(models["affine"])
    weights = numpy_helper.from_array(np.array([[1, 2], [3, 4]], np.float32), "w")
    models["affine"].graph.initializer[0].CopyFrom(weights)
    models["custom_Inspect"].graph.node[1].name = "inspector"
    for name, model in (models | {"types": of_every_type()}).items():
        onnx.save(model, folder / f"{name}.onnx")
    (folder / "bad_empty.onnx").write_bytes(b"")
    (folder / "bad_bytes.onnx").write_bytes(b"\xff\xff\xffabc")
    (folder / "bad_bytes.ort").write_bytes(b"\x14\0\0\0ORTM" + bytes(range(200, 256)))
    shutil.copy(folder / "affine.onnx", folder / "naïve 模型.onnx")
    shutil.copytree(ROOT / "tests/models/llama_kv", folder / "llama_kv")

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(folder / "affine.ort")
    onnxruntime.InferenceSession(folder / "affine.onnx", options)

    for name in ("external", "lost"):
        (folder / name).mkdir()
        copy = onnx.ModelProto.FromString(models["affine"].SerializeToString())
        path = folder / name / "model.onnx"
        onnx.save(copy, path, save_as_external_data=True, location="w.bin", size_threshold=0)
    (folder / "lost/w.bin").unlink()
