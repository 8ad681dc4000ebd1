"""Models that went through onnxruntime's tools give onnxruntime's outputs.

One flipped rounding in a quantized model spreads to all that follows. So such a model is held to
onnxruntime tightly in stages, each of which starts from onnxruntime's values, and as a whole to
within what the quantization itself changes.
"""

import shutil

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from harness import ROOT, download
from ort_tools import apply_tools
from sessions import assert_same, run_ort, run_ours
from test_networks import KOKORO_CUTS, KOKORO_FEEDS, light_network

BACKENDS = ("reference", "cpu")
ROUND_THEIR_INPUT = {"DynamicQuantizeLinear", "DynamicQuantizeMatMul", "DynamicQuantizeLSTM"}


@pytest.fixture
def folder(tmp_path):
    yield tmp_path
    shutil.rmtree(tmp_path)


def operators_of(model):
    return {"nchwc." * node.domain.endswith("nchwc") + node.op_type for node in model.graph.node}


def places_of_rounding(graph):
    """The bytes that a node rounds its result to, and the floats that the next one rounds."""
    names = []
    for node in graph.node:
        if node.op_type in ROUND_THEIR_INPUT:
            names.append(node.input[0])
        elif node.op_type.startswith(("QLinear", "QuantizeLinear", "QGemm")):
            names.append(node.output[0])
    computed = {name for node in graph.node for name in node.output}
    # A cut would make an input of a quantized constant, and so test another kernel than users get.
    constants = {node.output[0] for node in graph.node if node.op_type == "Constant"}
    computed -= {
        node.output[0]
        for node in graph.node
        if node.input and node.input[0] in constants and node.op_type == "QuantizeLinear"
    }
    return [name for name in dict.fromkeys(names) if name in computed]


def assert_close(name, ours, theirs, error):
    if isinstance(theirs, list) or theirs.dtype.kind in "bO":
        assert_same(ours, theirs)
    elif theirs.dtype.kind == "f":
        peak = float(np.abs(theirs[np.isfinite(theirs)]).max(initial=0))
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape), name
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=error * peak, err_msg=name)
    else:
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape), name
        flips = np.abs(ours.astype(np.int64) - theirs)
        assert flips.max(initial=0) <= (theirs.itemsize == 1), name
        assert flips.sum() <= max(1, 0.01 * flips.size), name


def check_in_stages(model, feeds, cuts, error_of):
    """At each cut our value is an output, and what reads it is given onnxruntime's."""
    graph = model.graph
    known = {port.name for port in graph.output}
    graph.output.extend(onnx.ValueInfoProto(name=name) for name in cuts if name not in known)
    expected = dict(zip((port.name for port in graph.output), run_ort(model, feeds), strict=True))
    feeds = feeds | {graph.input.add(name=f"given {name}").name: expected[name] for name in cuts}
    for node in graph.node:
        node.input[:] = [f"given {name}" if name in cuts else name for name in node.input]
    for backend in BACKENDS:
        for name, ours in zip(expected, run_ours(model, feeds, backend), strict=True):
            assert_close(f"{name} by {backend}", ours, expected[name], error_of(name))


def check(source, feeds, chain, operators, folder):
    model = onnx.load(apply_tools(chain, source, feeds, folder))
    assert set(operators.split()) <= operators_of(model)
    original = onnx.load(source)
    cuts = places_of_rounding(model.graph)
    # Between its nodes the plain kernels round to float16, which onnxruntime does not.
    is_half = any(
        tensor.data_type == onnx.TensorProto.FLOAT16 for tensor in model.graph.initializer
    )
    error = 1e-2 if is_half else 1e-4
    expected = run_ort(model, feeds)
    errors = [error] * len(expected)
    if cuts and not places_of_rounding(original.graph):
        unquantized = run_ort(original, feeds)
        errors = [
            max(error, np.abs(a - b).max() / np.abs(a).max())
            for a, b in zip(expected, unquantized, strict=True)
        ]
    for backend in BACKENDS:
        for ours, theirs, allowed in zip(
            run_ours(model, feeds, backend), expected, errors, strict=True
        ):
            assert_close(backend, ours, theirs, allowed)
    if cuts:
        check_in_stages(model, feeds, cuts, lambda name: error)


def rows_of(tables):
    return [(name, *row) for name, table in tables.items() for row in table.items()]


# For each model and chain of tools, some operators that the result must have.
LEVELS = {"basic": "", "extended": "", "all": ""}
QUANTIZERS = {"dynamic": "DynamicQuantizeLinear", "qdq": "QuantizeLinear", "float16": "Cast"}
FOUR_BITS = {"int4": "MatMulNBits", "nf4": "MatMulBnb4"}
IMAGES = (
    LEVELS | QUANTIZERS | {"layout": "nchwc.Conv", "all": "nchwc.Conv", "qoperator": "QLinearConv"}
)
TEXTS = (
    LEVELS | QUANTIZERS | FOUR_BITS | {"qoperator": "QLinearSoftmax", "qdq+all": "QLinearMatMul"}
)
TEXTS |= {"dynamic+all": "DynamicQuantizeMatMul MatMulIntegerToFloat", "extended": "FusedMatMul"}
SMALL = {
    "bert_dynamo": TEXTS | {"transformers": "BiasGelu SkipLayerNormalization"},
    "bert_int8_dynamic": LEVELS | {"extended": "DynamicQuantizeMatMul", "transformers": "Gelu"},
    "convnext": IMAGES | {"nf4": "MatMulBnb4", "qdq+all": "QGemm"},
    "gru_audio": LEVELS
    | QUANTIZERS
    | FOUR_BITS
    | {"all": "FusedConv", "qoperator": "QLinearSigmoid"},
    "llama_kv": TEXTS | {"transformers": "SkipSimplifiedLayerNormalization", "all": "QuickGelu"},
    "local_functions": LEVELS,
    "mobilenet_int8_qdq": LEVELS | {"all": "QLinearConv QGemm"},
    "mobilenet_v3": IMAGES | {"qdq+all": "QLinearConv"},
    "resnet": IMAGES | {"qdq+all": "QLinearGlobalAveragePool", "dynamic+all": "ConvInteger"},
    "scripted_loop_if": LEVELS | {"float16": "Cast"},
    "sk_random_forest": LEVELS,
    "sk_tabular_zipmap": LEVELS,
    "sk_text_tfidf": LEVELS,
    "vit_fp16": {"basic": "", "extended": ""},  # At its highest level onnxruntime crashes on it.
}


@pytest.mark.parametrize(("name", "chain", "operators"), rows_of(SMALL))
def test_small_model(name, chain, operators, folder):
    source = ROOT / "tests/models" / name / "model.onnx"
    graph = onnx.load(source).graph
    stored = {tensor.name for tensor in graph.initializer}
    feeds = {
        port.name: numpy_helper.to_array(
            onnx.load_tensor(source.parent / f"test_data_set_0/input_{index}.pb")
        )
        for index, port in enumerate(port for port in graph.input if port.name not in stored)
    }
    check(source, feeds, chain, operators, folder)


MINILM = TEXTS | {
    "extended": "BiasGelu LayerNormalization",
    "transformers": "Attention EmbedLayerNormalization",
    "multi_head": "MultiHeadAttention",
    "transformers+dynamic": "QAttention QEmbedLayerNormalization",
    "transformers+float16": "Attention Cast",
    "transformers+int4": "Attention MatMulNBits",
}


@pytest.mark.matrix
@pytest.mark.parametrize("chain", MINILM)
def test_minilm(chain, minilm, folder):
    # "Hello, world!" and "The cat", which is padded.
    ids = np.array([[101, 7592, 1010, 2088, 999, 102], [101, 1996, 4937, 102, 0, 0]])
    feeds = {"input_ids": ids, "attention_mask": np.sign(ids), "token_type_ids": 0 * ids}
    check(minilm, feeds, chain, MINILM[chain], folder)


CLASSIFIERS = {
    "inception_v2": {"all": "nchwc.AveragePool nchwc.MaxPool"},
    "resnet50": {"extended": "FusedConv", "all": "nchwc.Conv"},
    "shufflenet": {"all": "nchwc.Conv"},
    "squeezenet": IMAGES | {"qdq+all": "QLinearConcat", "qoperator+all": "NhwcMaxPool"},
}


@pytest.mark.matrix
@pytest.mark.parametrize(("name", "chain", "operators"), rows_of(CLASSIFIERS))
def test_image_classifier(name, chain, operators, folder):
    model, feeds = light_network(name, folder)
    onnx.load_external_data_for_model(model, str(folder))
    onnx.save(onnx.version_converter.convert_version(model, 13), source := folder / "source.onnx")
    check(source, feeds, chain, operators, folder)


@pytest.mark.matrix
def test_published_quantized_kokoro():
    model = onnx.load(download("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model_quantized.onnx"))
    layers = [node.output[0] for node in model.graph.node if node.op_type == "DynamicQuantizeLSTM"]
    assert len(layers) == 6
    cuts = list(dict.fromkeys([*places_of_rounding(model.graph), *layers, *KOKORO_CUTS]))
    # An LSTM rounds its state at each step, where no cut can be.
    check_in_stages(model, KOKORO_FEEDS, cuts, lambda name: 5e-3 if name in layers else 1e-4)


def test_pools_in_blocked_layout(folder):
    # onnxruntime blocks only a multiple of its block of channels, which is 16 with AVX-512.
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 13]>
        pools (float[1,32,9,9] x) => (float[1,32,4,4] y) {
            peaks = MaxPool<kernel_shape=[3,3], strides=[2,2], pads=[1,1,1,1]>(x)
            y = AveragePool<kernel_shape=[2,2]>(peaks)
        }""")
    onnx.save(model, source := folder / "source.onnx")
    feeds = {"x": np.random.default_rng(0).normal(size=(1, 32, 9, 9)).astype(np.float32)}
    check(source, feeds, "all", "nchwc.MaxPool nchwc.AveragePool", folder)
