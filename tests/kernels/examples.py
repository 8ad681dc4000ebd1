"""Models that run, with their inputs: the onnx packages' cases, and ours for what those lack."""

from collections import defaultdict
from functools import cache
from typing import NamedTuple

import ml_dtypes
import numpy as np
import onnx
from onnx import TensorProto, helper

from contrib_cases import CASES as CONTRIB_CASES
from harness import PACKAGE_DATA
from newest_onnx import node_cases
from sessions import node_model, to_message


class Example(NamedTuple):
    name: str
    model: onnx.ModelProto
    # Named optionals, as session_server takes them.
    feeds: onnx.SequenceProto


def real(*shape):
    return np.random.default_rng(shape).uniform(0, 2, shape).astype(np.float32)


def codes(*shape, dtype=np.uint8):
    return (real(*shape) * 2).astype(dtype)


def int64(*values):
    return np.array(values, np.int64)


def body(inputs, outputs):
    """A subgraph that hands on its inputs."""
    sources = outputs.split(", ")
    results = [f"result{index}" for index in range(len(sources))]
    nodes = [helper.make_node("Identity", [x], [y]) for x, y in zip(sources, results, strict=True)]
    ports = [[onnx.ValueInfoProto(name=x) for x in side] for side in (inputs.split(", "), results)]
    return helper.make_graph(nodes, "body", *ports)


SCALE, ZERO = np.float32(0.5), np.uint8(2)
ROWS = real(3, 2)
PAIR = [real(2, 3), real(2, 3)]
SIGNED = codes(2, 4, dtype=np.int8)
IMAGE = [codes(1, 2, 4, 2), SCALE, ZERO]
QUANTIZED_CONV = [*IMAGE, codes(3, 2, 2, 2), SCALE, ZERO, SCALE, ZERO]
UNIGRAMS = {"mode": "TF", "min_gram_length": 1, "max_gram_length": 1, "max_skip_count": 0}
UNIGRAMS |= {"ngram_counts": [0], "ngram_indexes": [0]}
STUMP = {
    "nodes_treeids": [0, 0, 0],
    "nodes_nodeids": [0, 1, 2],
    "nodes_featureids": [1, 0, 0],
    "nodes_modes": ["BRANCH_LEQ", "LEAF", "LEAF"],
    "nodes_values": [1.0, 0.0, 0.0],
    "nodes_truenodeids": [1, 0, 0],
    "nodes_falsenodeids": [2, 0, 0],
}
LEAVES = {"treeids": [0, 0], "nodeids": [1, 2], "ids": [0, 1], "weights": [0.25, 0.75]}
VECTORS = {"support_vectors": [1.0, 2.0, 3.0, 4.0], "coefficients": [1.0, -1.0], "rho": [0.5]}
KERNEL = {"kernel_type": "RBF", "kernel_params": [0.5, 0.0, 3.0]}

STANDARD = [
    ("ConcatFromSequence", [PAIR], {"axis": 1}),
    ("GlobalLpPool", [real(1, 2, 3, 3)], {}),
    ("MaxRoiPool", [real(1, 2, 5, 5), np.float32([[0, 1, 1, 3, 4]])], {"pooled_shape": [2, 2]}),
    ("Multinomial", [ROWS], {"sample_size": 4, "seed": 1.0}),
    ("Optional", [ROWS], {}),
    ("RandomNormal", [], {"shape": [2, 3], "seed": 1.0}),
    ("RandomNormalLike", [ROWS], {"dtype": 1, "seed": 1.0}),
    ("RandomUniform", [], {"shape": [2, 3], "seed": 1.0}),
    ("RandomUniformLike", [ROWS], {"dtype": 1, "seed": 1.0}),
    ("SequenceAt", [PAIR, np.int64(1)], {}),
    ("SequenceConstruct", PAIR, {}),
    ("SequenceEmpty", [], {"dtype": 1}),
    ("SequenceErase", [PAIR, np.int64(1)], {}),
    ("SequenceLength", [PAIR], {}),
    # What lets each listed type run.
    ("BitCast", [ROWS.astype(np.complex128)], {"to": TensorProto.COMPLEX128}),
    ("BitCast", [ROWS.astype(ml_dtypes.int4)], {"to": TensorProto.UINT4}),
    ("BitCast", [ROWS.astype(ml_dtypes.int2)], {"to": TensorProto.UINT2}),
    ("DFT", [real(1, 6, 1), np.int64(8)], {}),
    ("DequantizeLinear", [SIGNED, SCALE], {"output_dtype": TensorProto.FLOAT}),
    ("Loop", [np.int64(2), np.True_, ROWS], {"body": body("i, c, x", "c, x, x"), "outputs": 2}),
    ("Scan", [ROWS, ROWS], {"body": body("s, x", "s, x"), "num_scan_inputs": 1, "outputs": 2}),
    ("TfIdfVectorizer", [np.array(["a", "b"])], {**UNIGRAMS, "pool_strings": ["a"]}),
    # Optional inputs that the package's cases leave out.
    ("GRU", [ROWS[:, None], real(1, 6, 2), real(1, 6, 2), None, np.int32([2])], {"hidden_size": 2}),
    ("RNN", [ROWS[:, None], real(1, 2, 2), real(1, 2, 2), None, np.int32([2])], {"hidden_size": 2}),
    ("QLinearConv", [*QUANTIZED_CONV, np.int32([1, 2, 3])], {}),
    # Forms that later opsets dropped.
    ("Cast", [ROWS], {"opset": 1, "to": "INT32"}),
    ("LpPool", [real(1, 1, 3, 3)], {"opset": 1, "kernel_shape": [2, 2], "p": 3.0}),
    ("Pad", [ROWS], {"opset": 1, "paddings": [1, 0, 0, 1]}),
    ("Unsqueeze", [ROWS], {"opset": 11, "axes": [0, -1]}),
    ("Upsample", [real(1, 1, 2, 2)], {"opset": 1, "height_scale": 2.0, "width_scale": 2.0}),
    ("Add", [ROWS, real(3)], {"opset": 6, "broadcast": 1, "axis": 0}),
    ("Pad", [ROWS], {"opset": 2, "pads": [1, 0, 0, 1], "mode": "reflect"}),
    ("Reshape", [ROWS], {"opset": 4, "shape": [2, -1]}),
    ("Resize", [real(1, 1, 2, 2), np.float32([1, 1, 2, 3])], {"opset": 10, "mode": "linear"}),
    ("Slice", [ROWS], {"opset": 9, "starts": [1], "ends": [3], "axes": [0]}),
    ("Split", [ROWS], {"opset": 11, "split": [1, 2], "outputs": 2}),
    ("Tile", [ROWS, np.float32(2), np.float32(1)], {"opset": 1}),
    ("TopK", [ROWS], {"opset": 9, "k": 1, "outputs": 2}),
    ("Upsample", [real(1, 1, 2, 2)], {"opset": 7, "scales": [1.0, 1.0, 2.0, 2.0]}),
    # Sizes that fill whole vectors and tiles of the CPU backend.
    ("Conv", [real(1, 16, 9, 9), real(32, 16, 3, 3), real(32)], {"pads": [1, 1, 1, 1]}),
    ("Conv", [real(1, 16, 9, 9), real(16, 1, 3, 3), real(16)], {"group": 16}),
    ("Conv", [real(1, 16, 9, 9), real(32, 16, 1, 1)], {}),
    ("MatMul", [real(2, 17, 33), real(33, 70)], {}),
]
ML = [
    ("CastMap", [{1: np.float32(2)}], {"map_form": "SPARSE", "max_map": 3}),
    ("CategoryMapper", [int64(1, 5)], {"cats_int64s": [1, 2], "cats_strings": ["a", "b"]}),
    ("DictVectorizer", [{"a": np.float32(2)}], {"string_vocabulary": ["b", "a"]}),
    ("FeatureVectorizer", [ROWS, ROWS], {"inputdimensions": [2, 3]}),
    ("Imputer", [ROWS], {"imputed_value_floats": [1.0, 2.0]}),
    ("Imputer", [int64(1, 5)], {"imputed_value_int64s": [1]}),
    ("LabelEncoder", [int64(1, 5)], {"classes_strings": ["a", "b"]}),
    ("LabelEncoder", [ROWS], {"opset": 2, "keys_floats": [1.0], "values_int64s": [3]}),
    ("LabelEncoder", [int64(1)], {"opset": 2, "keys_int64s": [1], "values_floats": [3.0]}),
    (
        "LinearClassifier",
        [ROWS],
        {"coefficients": [1.0] * 4, "intercepts": [0.0, 1.0], "classlabels_ints": [4, 5]},
    ),
    ("LinearRegressor", [ROWS], {"coefficients": [1.0] * 4, "targets": 2}),
    ("Normalizer", [ROWS], {"norm": "L2"}),
    ("OneHotEncoder", [int64(1, 5)], {"cats_int64s": [1, 2]}),
    ("OneHotEncoder", [np.array(["a"])], {"cats_strings": ["a", "b"]}),
    (
        "SVMClassifier",
        [ROWS],
        {**VECTORS, **KERNEL, "vectors_per_class": [1, 1], "classlabels_ints": [4, 5]}
        | {"prob_a": [-1.0], "prob_b": [0.5], "outputs": 2},
    ),
    ("SVMRegressor", [ROWS], {**VECTORS, **KERNEL, "n_supports": 2}),
    ("Scaler", [ROWS], {"offset": [1.0, 2.0], "scale": [3.0]}),
    (
        "TreeEnsembleClassifier",
        [ROWS],
        {**STUMP, "classlabels_int64s": [4, 5], "outputs": 2}
        | {f"class_{key}": value for key, value in LEAVES.items()},
    ),
    (
        "TreeEnsembleRegressor",
        [ROWS],
        {**STUMP, "n_targets": 2} | {f"target_{key}": value for key, value in LEAVES.items()},
    ),
    ("ZipMap", [ROWS], {"classlabels_strings": ["a", "b"]}),
]


def example_of(op, model, values):
    feeds = onnx.SequenceProto()
    for name, value in values.items():
        feeds.optional_values.append(to_message(value))
        feeds.optional_values[-1].name = name
    return Example(op, model, feeds)


def own_examples():
    for domain, table in (("", STANDARD), ("ai.onnx.ml", ML)):
        for op, inputs, options in table:
            defaults = {"domain": domain, "opset": 1} if domain else {}
            yield example_of(op, *node_model(op, inputs, **defaults | options))
    for case in CONTRIB_CASES:
        yield example_of(case.op, *case.model())


def read_feed(path, port):
    feed = onnx.OptionalProto()
    part = {"tensor_type": feed.tensor_value, "sequence_type": feed.sequence_value}
    part.get(port.type.WhichOneof("value"), feed).MergeFromString(path.read_bytes())
    feed.name = port.name
    return feed


def package_examples():
    """The newest package has the cases of single nodes, and only the older one has the others."""
    others = [path for path in PACKAGE_DATA.glob("*/*/model.onnx") if path.parts[-3] != "node"]
    for path in [*(case / "model.onnx" for case in node_cases()), *sorted(others)]:
        model = onnx.load(path)
        stored = {tensor.name for tensor in model.graph.initializer}
        feeds = [
            read_feed(path.parent / f"test_data_set_0/input_{index}.pb", port)
            for index, port in enumerate(p for p in model.graph.input if p.name not in stored)
        ]
        yield Example(path.parent.name, model, onnx.SequenceProto(optional_values=feeds))


def key_of(domain, op):
    """As the dispatch table has it."""
    return f"{domain or 'ai.onnx'}:{op}"


@cache
def examples_by_operator():
    """Smallest first. Graphs of several nodes are under the key "graphs"."""
    groups = defaultdict(list)
    for example in (*own_examples(), *package_examples()):
        first, *others = example.model.graph.node
        groups["graphs" if others else key_of(first.domain, first.op_type)].append(example)
    for group in groups.values():
        group.sort(key=lambda example: example.model.ByteSize() + example.feeds.ByteSize())
    return dict(groups)
