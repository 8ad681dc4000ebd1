"""Operators that onnxruntime runs without a kernel, and that an .ort file must spell out."""

import re

import numpy as np
import onnx
import pytest
from onnx import helper, parser

from ort_support import FAILURES, LEVELS, assert_same, convert, session

TYPES = [
    "float16",
    "float",
    "double",
    "int8",
    "int16",
    "int32",
    "int64",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "bool",
]
SHAPES = {"x": [2, 4, 2, 6], "last": [6], "channel": [4], "one": [], "pairs": [2, 2]}
# An input is named after its shape. With _float it has that type, whichever the others have.
CALLS = [
    *((f"{op}(x)", 21) for op in ("Relu", "LeakyRelu", "Softmax", "LogSoftmax", "Gelu", "Mish")),
    *((f"{op}(x)", 21) for op in ("Elu", "Selu", "HardSigmoid", "Softplus", "Shrink", "Celu")),
    *((f"Reduce{kind}(x)", 18) for kind in ("L1", "L2", "SumSquare", "LogSumExp")),
    *((f"{op}(x, last)", 21) for op in ("PRelu", "GreaterOrEqual", "LayerNormalization")),
    *((f"{op}<blocksize = 2>(x)", 28) for op in ("DepthToSpace", "SpaceToDepth")),
    *((f'{op}<blocksize = 2, mode = "CRD">(x)', 28) for op in ("DepthToSpace", "SpaceToDepth")),
    *((f"com.microsoft.{op}(x)", 17) for op in ("Gelu", "FastGelu", "QuickGelu")),
    *((f"com.microsoft.{op}(x, last)", 17) for op in ("FastGelu", "BiasGelu")),
    *(("MeanVarianceNormalization(x)", opset) for opset in (9, 13, 18)),
    *(("Attention<is_causal = 1>(x, x, x)", opset) for opset in (23, 24, 25)),
    ("Attention<softcap = 2.0>(x_float, x_float, x_float, pairs)", 24),
    ("Attention<scale = 0.5>(x_float, x_float, x)", 23),
    ("Attention<left_window_size = 0, right_window_size = 1>(x, x, x, pairs)", 25),
    ('Gelu<approximate = "tanh">(x)', 20),
    ("Clip(x)", 13),
    ("Clip(x, one)", 13),
    ("ReduceLogSumExp(x)", 28),
    ("ReduceLogSum<keepdims = 0>(x)", 28),
    ("Swish(x)", 24),
    ("RMSNormalization(x, last_float)", 23),
    ("RMSNormalization(x_float, last)", 23),
    ("LayerNormalization(x, last_float)", 12),
    ("SimplifiedLayerNormalization(x_float, last)", 17),
    ("GroupNormalization<num_groups = 2>(x, channel, channel)", 21),
    ("CastLike(x_float, one)", 21),
]


def model_and_feeds(call, opset, type_name):
    rng = np.random.default_rng(0)
    declarations, feeds = [], {}
    for name in dict.fromkeys(re.findall(r"\w+", call[call.index("(") :])):
        stem, _, own_type = name.partition("_")
        element = own_type or type_name
        dtype = helper.tensor_dtype_to_np_dtype(onnx.TensorProto.DataType.Value(element.upper()))
        numbers = rng.uniform(0 if "uint" in type_name else -2, 2, SHAPES[stem])
        feeds[name] = np.asarray(numbers).astype(dtype)
        declarations.append(f"{element}{SHAPES[stem] or ''} {name}")
    header = f'<ir_version: 10, opset_import: ["": {opset}, "com.microsoft": 1]>'
    return parser.parse_model(
        f"{header} g ({', '.join(declarations)}) => (y) {{ y = {call} }}"
    ), feeds


@pytest.mark.parametrize(("call", "opset"), CALLS)
def test_each_type_that_runs_from_onnx_runs_from_ort(call, opset, tmp_path):
    compared = 0
    for type_name in TYPES:
        model, feeds = model_and_feeds(call, opset, type_name)
        try:
            wanted = session(model.SerializeToString(), LEVELS.ORT_DISABLE_ALL).run(None, feeds)
        except FAILURES:
            continue
        source = tmp_path / f"{type_name}.onnx"
        onnx.save(model, source)
        got = session(convert(source, source.with_suffix(".ort"))).run(None, feeds)
        tolerance = 2e-3 if type_name == "float16" else 1e-5
        assert_same(got, wanted, tolerance, tolerance)
        compared += 1
    assert compared > 0
