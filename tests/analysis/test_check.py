"""Each rule of the checker: its message, and its severity against ONNX's check and onnxruntime."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper, parser

import verdicts
from harness import RESNET, ROOT, onnxlight

# The exit status by default and with --strict.
FATAL, TOLERATED, UNCHECKED, NOTICE = (1, 1), (0, 1), (1, 0), (0, 0)

RELU = "(float[2] x) => (float[2] y) { y = Relu(x) }"
ADD = "(float[2] x) => (float[2] y) <float[2] w = {1, 2}> { y = Add(x, w) }"
CALL = "(float[2] x) => (float[2] y) { y = local.F(x) }"


def model(graph, *functions, opset=21, ir=10, edit=None):
    opsets = f'opset_import: ["" : {opset}, "local" : 1, "com.microsoft" : 1]'
    result = parser.parse_model(f"<ir_version: {ir}, {opsets}> main {graph}")
    result.functions.extend(functions)
    if edit:
        edit(result)
    return result


def function(text, opset=21, domain="local"):
    header = f'<domain: "{domain}", opset_import: ["" : {opset}, "local" : 1]>'
    return parser.parse_function(f"{header} {text}")


def unary(body, *functions, **options):
    return model(f"(float[2] x) => (float[2] y) {{ {body} }}", *functions, **options)


def chain(length):
    calls = [function(f"F{i} (a) => (b) {{ b = local.F{i + 1}(a) }}") for i in range(1, length)]
    return unary("y = local.F1(x)", *calls, function(f"F{length} (a) => (b) {{ b = Relu(a) }}"))


def branches(then_branch, after=""):
    other = "else_branch = e () => (float[2] b) { b = Neg(x) }"
    node = f"y = If(c) <then_branch = t {then_branch}, {other}>"
    return model(f"(float[2] x, bool c) => (float[2] y) {{ {node} {after} }}")


def weight(**fields):
    tensor = TensorProto(**{"name": "w", "data_type": TensorProto.FLOAT, "dims": [2], **fields})
    return model(ADD, edit=lambda m: m.graph.initializer[0].CopyFrom(tensor))


def sparse(indices, dtype=np.int64):
    values = numpy_helper.from_array(np.ones(2, np.float32), "s")
    tensor = helper.make_sparse_tensor(
        values, numpy_helper.from_array(np.array(indices, dtype)), [2]
    )
    result = unary("s = Constant<value_int = 0>() y = Add(x, s)")
    result.graph.node[0].attribute[0].CopyFrom(helper.make_attribute("sparse_value", tensor))
    return result


def broken_text():
    data = model(RELU, edit=lambda m: setattr(m.graph.node[0], "name", "~~")).SerializeToString()
    return onnx.ModelProto.FromString(data.replace(b"~~", b"\xff\xfe"))


F_RELU = function("F (a) => (b) { b = Relu(a) }")
F_RECURSIVE = function("F (a) => (b) { b = local.F(a) }")

CASES = {
    # The model.
    "it has no IR version": (FATAL, model(RELU, edit=lambda m: m.ClearField("ir_version"))),
    "IR version -1 is not positive": (TOLERATED, model(RELU, ir=-1)),
    "IR version 99 is newer": (TOLERATED, model(RELU, ir=99)),
    "it imports no opset": (FATAL, model(RELU, edit=lambda m: m.ClearField("opset_import"))),
    'opset 99 of "ai.onnx" is newer': (NOTICE, model(RELU, opset=99)),
    "as both 21 and 20": (NOTICE, model(RELU, edit=lambda m: m.opset_import.add(version=20))),
    'metadata key "k" is used twice': (
        TOLERATED,
        model(RELU, edit=lambda m: [m.metadata_props.add(key="k") for _ in range(2)]),
    ),
    "graph.node[0].name is not UTF-8": (TOLERATED, broken_text()),
    "the graph has no name": (TOLERATED, model(RELU, edit=lambda m: m.graph.ClearField("name"))),
    # Values.
    'input "x" has no type': (FATAL, model("(x) => (float[2] y) { y = Relu(x) }")),
    'output "y" has no type': (TOLERATED, model("(float[2] x) => (y) { y = Relu(x) }")),
    'output "y" has no shape': (TOLERATED, model("(float[2] x) => (float[] y) { y = Relu(x) }")),
    'node 0 "" (Relu): input "z" is not defined': (FATAL, unary("y = Relu(z)")),
    'output "y" is not defined': (FATAL, unary("z = Relu(x)")),
    'output "y" is defined twice': (FATAL, unary("y = Relu(x) y = Neg(x)")),
    'input "a" is produced later': (TOLERATED, unary("y = Relu(a) a = Neg(x)")),
    "cycle": (FATAL, unary("y = Relu(a) a = Neg(y)")),
    '"then_branch", node 0 "" (Relu): input "late" is produced later': (
        TOLERATED,
        branches("() => (float[2] a) { a = Relu(late) }", "late = Neg(x)"),
    ),
    "pass it through Identity": (TOLERATED, branches("() => (float[2] x) {}")),
    "as it must be before IR version 4": (TOLERATED, model(ADD, ir=3, opset=8)),
    "bfloat16, which came with IR version 4": (
        TOLERATED,
        model("(float[2] x) => (float[2] y) <bfloat16[2] z> { y = Relu(x) }", ir=3, opset=8),
    ),
    # Tensors.
    "raw_data has 4 bytes, but its shape needs 8": (FATAL, weight(raw_data=bytes(4))),
    "raw_data has 12 bytes, but its shape needs 8": (UNCHECKED, weight(raw_data=bytes(12))),
    "it has 1 stored values": (FATAL, weight(float_data=[1])),
    "it has 3 stored values": (UNCHECKED, weight(float_data=[1, 2, 3])),
    "belong in float_data, not in int64_data": (FATAL, weight(int64_data=[1, 2])),
    "both raw_data and typed values": (TOLERATED, weight(raw_data=bytes(8), float_data=[1, 2])),
    "in both float_data and int64_data": (TOLERATED, weight(float_data=[1, 2], int64_data=[1])),
    "an empty raw_data": (UNCHECKED, weight(raw_data=b"", float_data=[1, 2])),
    "negative dimension": (FATAL, weight(dims=[-2], float_data=[1, 2])),
    "overflows": (FATAL, weight(dims=[2**62, 4], float_data=[1, 2])),
    "its element type is unknown": (FATAL, weight(data_type=99, raw_data=bytes(8))),
    "an index outside its shape": (FATAL, sparse([0, 2])),
    "indices of the wrong shape": (FATAL, sparse([0])),
    "indices that do not ascend": (TOLERATED, sparse([1, 0])),
    "indices that are not int64": (TOLERATED, sparse([0, 1], np.int32)),
    # Operators.
    'no operator "Rleu" in "ai.onnx"; did you mean "Relu"?': (FATAL, unary("y = Rleu(x)")),
    'did you mean "MatMul"?': (FATAL, unary("y = Matmul(x, x)")),
    '"com.microsoft" has one of that name': (FATAL, unary("y = FastGelu(x)")),
    "came with opset 20, but opset 17 is imported": (FATAL, unary("y = Gelu(x)", opset=17)),
    'did you mean "FastGelu"?': (NOTICE, unary("y = com.microsoft.FastGleu(x)")),
    'the domain "local" is unknown': (NOTICE, model(CALL)),
    'no opset is imported for its domain "other"': (FATAL, unary("y = other.F(x)")),
    'no opset is imported for its domain "ai.onnx.ml"': (
        TOLERATED,
        unary("y = ai.onnx.ml.Binarizer(x)"),
    ),
    'must be written ""': (TOLERATED, unary("y = ai.onnx.Relu(x)")),
    "only onnxruntime has this operator": (
        TOLERATED,
        unary("y = LayerNormalization(x, x)", opset=14),
    ),
    "deprecated since opset 10": (TOLERATED, unary("y = Upsample(x, x)", opset=10)),
    "it has 2 inputs, but Relu-14 has 1": (FATAL, unary("y = Relu(x, x)")),
    "it has 2 inputs, but Gelu-1 has 1": (UNCHECKED, unary("y = com.microsoft.Gelu(x, x)")),
    "input 1 (B) is left out": (FATAL, unary('y = Add(x, "")')),
    "input 0 (one of data_0) is left out": (FATAL, unary('y = Max("", x)')),
    '"to" is 0': (FATAL, unary("y = Cast<to = 0>(x)")),
    "has 1 or 3": (FATAL, unary("y, m = BatchNormalization(x, x, x, x, x)")),
    # Attributes.
    'no attribute "alhpa"; did you mean "alpha"?': (FATAL, unary("y = Elu<alhpa = 1.0>(x)")),
    '"axes"; at this opset it is an input': (FATAL, unary("y = Squeeze<axes = [0]>(x)")),
    '"allowzero"; it came with opset 14': (
        FATAL,
        unary("y = Reshape<allowzero = 1>(x, x)", opset=13),
    ),
    '"alpha" is INT, but must be FLOAT': (FATAL, unary("y = Elu<alpha = 1>(x)")),
    'lacks the required attribute "to"': (FATAL, unary("y = Cast(x)")),
    'attribute "alpha" is defined twice': (FATAL, unary("y = Elu<alpha = 1.0, alpha = 2.0>(x)")),
    # Functions.
    "defined twice, the same both times": (TOLERATED, model(CALL, F_RELU, F_RELU)),
    'function "local::F" is defined twice': (
        FATAL,
        model(CALL, F_RELU, function("F (a) => (b) { b = Neg(a) }")),
    ),
    'function "local::F"': (FATAL, model(CALL, F_RECURSIVE)),
    "recursive, though the graph never calls it": (TOLERATED, model(RELU, F_RECURSIVE)),
    "nest 150 deep, and ONNX allows 100": (TOLERATED, chain(150)),
    "200": (FATAL, chain(250)),
    "differs between the function's opset 13 and the model's opset 21": (
        TOLERATED,
        model(CALL, function("F (a) => (b) { b = Relu(a) }", opset=13)),
    ),
    "a function in one of ONNX's own domains": (
        TOLERATED,
        unary("y = F(x)", function("F (a) => (b) { b = Relu(a) }", domain="")),
    ),
    "it has 2 inputs, but the function has 1": (UNCHECKED, unary("y = local.F(x, x)", F_RELU)),
    'the call leaves out "c"': (FATAL, model(CALL, function("F (a, c) => (b) { b = Add(c, a) }"))),
    'the function has no attribute "k"': (NOTICE, unary("y = local.F<k = 1>(x)", F_RELU)),
    "which the function does not declare": (
        TOLERATED,
        model(CALL, function("F (a) => (b) { b = Elu<alpha: float = @k>(a) }")),
    ),
    'function "local:F", node 0 "" (Rleu)': (
        FATAL,
        model(CALL, function("F (a) => (b) { b = Rleu(a) }")),
    ),
    # Types and shapes.
    "input 0 (X) is int64, but Sqrt-13 takes float": (
        FATAL,
        model("(int64[2] x) => (int64[2] y) { y = Sqrt(x) }"),
    ),
    "input 1 (B) is double, but input 0 (A) is float": (
        FATAL,
        model("(float[2] x, double[2] d) => (float[2] y) { y = Add(x, d) }"),
    ),
    "input 0 (X) is float, but Not-1 takes bool": (
        FATAL,
        model(CALL, function("F (a) => (b) { n = Not(a) b = Relu(a) }")),
    ),
    "double[2]": (FATAL, model("(float[2] x) => (double[2] y) { y = Relu(x) }")),
    "float[3]": (TOLERATED, model("(float[2] x) => (float[3] y) { y = Relu(x) }")),
    '"y" is declared as float[2,1], and': (
        NOTICE,
        model("(float[2] x, int64[1] axes) => (float[2, 1] y) { y = ReduceSum(x, axes) }"),
    ),
    "would have the size -1": (
        FATAL,
        model("(float[1, 1, 2] x, float[1, 1, 4] w) => (float[1, 1, 1] y) { y = Conv(x, w) }"),
    ),
    "is declared as float[1,1,1], and is float[1,1,2]": (
        TOLERATED,
        model(
            "(float[1, 1, 2] x) => (float[1, 1, 1] y)"
            "{ y = MaxPool<ceil_mode = 1, kernel_shape = [1], strides = [2]>(x) }"
        ),
    ),
    "broadcast": (FATAL, model("(float[2] x, float[3] z) => (float[2] y) { y = Add(x, z) }")),
    'node 2 "" (Add)': (
        UNCHECKED,
        model(
            "(float[2] x, float[3] z) => (float[2] y)"
            "{ s = Shape(z) zeros = ConstantOfShape(s) y = Add(x, zeros) }"
        ),
    ),
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rules")
    paths = {message: folder / f"{index}.onnx" for index, message in enumerate(CASES)}
    for message, path in paths.items():
        path.write_bytes(CASES[message][1].SerializeToString())
    return paths


@pytest.mark.parametrize("message", CASES)
def test_rule(message, files):
    for status, flags in zip(CASES[message][0], ([], ["--strict"]), strict=True):
        lines = onnxlight("check", *flags, files[message], status=status).splitlines()
        assert any(message in line and (": warning: " in line) != status for line in lines), lines


def test_strict_errors_are_what_onnx_refuses(files):
    refusals = verdicts.of_library("onnx", list(files.values()))
    assert {
        m: refusals[path] for m, path in files.items() if bool(refusals[path]) != CASES[m][0][1]
    } == {}


def test_errors_are_not_what_onnxruntime_runs(files):
    errors = {message: path for message, path in files.items() if CASES[message][0][0]}
    refusals = verdicts.of_library("onnxruntime", list(errors.values()))
    assert [message for message, path in errors.items() if not refusals[path]] == []


def test_what_only_onnx_refuses_in_a_real_export_is_a_warning():
    path = ROOT / "tests/models/gru_audio/model.onnx"
    assert ': warning: graph "main_graph", node' in onnxlight("check", path)
    assert "(STFT)" in onnxlight("check", "--strict", path, status=1)


def test_several_files_are_all_checked(files):
    bad = files['output "y" is not defined']
    output = onnxlight("check", "missing.onnx", bad, RESNET, status=1)
    assert output.startswith(f"{RESNET}: ok\nonnxlight: missing.onnx: cannot open")
    assert output.endswith(f"{bad}: 1 fault\n")
    assert onnxlight("check", RESNET, RESNET) == f"{RESNET}: ok\n" * 2


def test_many_faults_are_counted_and_not_all_listed(tmp_path):
    nodes = " ".join(f"a{i} = Rleu(x) b{i} = ai.onnx.Relu(x)" for i in range(5000))
    onnx.save(unary(nodes + " y = Relu(x)"), tmp_path / "m.onnx")
    lines = onnxlight("check", "m.onnx", cwd=tmp_path, status=1).splitlines()
    assert lines[200:] == ["m.onnx: warning: and 4900 more", "m.onnx: 5000 faults"]


def test_runnable_asks_for_kernels(files):
    assert onnxlight("check", "--runnable", RESNET) == f"{RESNET}: ok\n"
    output = onnxlight("check", "--runnable", files['the domain "local" is unknown'], status=1)
    assert "no kernel" in output.split("cannot run: ")[1]
