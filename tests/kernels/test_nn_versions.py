"""Runs each version of each neural-network and signal operator, in each type of its schema.

The other tests hold a float run of the newest version against onnxruntime. These hold all the rest
against that run, on attributes whose meaning no version has changed.
"""

import ml_dtypes
import numpy as np
import pytest
from onnx import TensorProto, defs, helper

from nn_samples import real
from sessions import assert_same, node_model, run_ours


def eighths(*shape, seed=0):
    """Positive, and exact in every floating-point type of 16 bits or more."""
    return (np.minimum(abs(real(*shape, seed=seed) * 4).round(), 7) + 1) / 8


def recurrent(gates):
    shapes = [(3, 2, 2), (1, 2 * gates, 2), (1, 2 * gates, 2), (1, 4 * gates)]
    return [eighths(*shape) for shape in shapes], {"hidden_size": 2}


def ints(*values):
    return np.array(values, np.int64)


IMAGE = eighths(2, 2, 4, 4)
FILTERS = eighths(2, 2, 2, 2)
CHANNELS = [eighths(2, seed=seed) for seed in range(4)]
POOL = {"kernel_shape": [2, 3], "strides": [2, 1], "pads": [0, 1, 0, 1]}
TOKENS = eighths(1, 3, 4)
SIZE = [np.array(9)]
SEED = {"seed": 1.0}
# The float inputs of a case take each type in turn.
CASES = {
    "Attention": ([IMAGE, IMAGE[::-1], IMAGE, eighths(4, 4)], {}),
    "AveragePool": ([IMAGE], POOL),
    "BatchNormalization": ([IMAGE, *CHANNELS], {"is_test": 1}),
    "Bernoulli": ([IMAGE], SEED),
    "BlackmanWindow": (SIZE, {}),
    "CausalConvWithState": ([TOKENS, eighths(3, 1, 2), eighths(3), eighths(1, 3, 1)], {}),
    "Col2Im": ([eighths(1, 2, 3) * 8, ints(2, 3), ints(2, 1)], {}),
    "Conv": ([IMAGE, FILTERS, CHANNELS[0]], {"pads": [1, 0, 0, 1]}),
    "ConvTranspose": ([IMAGE, FILTERS, CHANNELS[0]], {"strides": [2, 1]}),
    "DFT": ([eighths(2, 6, 2)], {}),
    "DeformConv": ([IMAGE, FILTERS, eighths(2, 8, 3, 3), CHANNELS[0], eighths(2, 4, 3, 3)], {}),
    "Dropout": ([IMAGE], {"is_test": 1}),
    "GRU": recurrent(3),
    "GlobalAveragePool": ([IMAGE], {}),
    "GlobalLpPool": ([IMAGE], {}),
    "GlobalMaxPool": ([IMAGE], {}),
    "GroupNormalization": ([IMAGE, *CHANNELS[:2]], {"num_groups": 2}),
    "HammingWindow": (SIZE, {}),
    "HannWindow": (SIZE, {}),
    "Hardmax": ([TOKENS[0]], {}),
    "InstanceNormalization": ([IMAGE, *CHANNELS[:2]], {}),
    "LRN": ([IMAGE], {"size": 3}),
    "LSTM": recurrent(4),
    "LayerNormalization": ([IMAGE, eighths(4), eighths(4, seed=1)], {}),
    "LinearAttention": (
        [TOKENS, TOKENS, TOKENS, None, -eighths(1, 3, 2), eighths(1, 3, 2)],
        {"q_num_heads": 2, "kv_num_heads": 2},
    ),
    "LogSoftmax": ([TOKENS[0]], {}),
    "LpNormalization": ([IMAGE], {}),
    "LpPool": ([IMAGE], POOL),
    "MaxPool": ([IMAGE * 8], POOL),
    "MaxUnpool": ([eighths(1, 1, 2), ints(0, 2).reshape(1, 1, 2)], {"kernel_shape": [2]}),
    "MeanVarianceNormalization": ([IMAGE], {}),
    "MelWeightMatrix": ([*map(np.array, (3, 32, 16)), np.float32(1), np.float32(7)], {}),
    "Multinomial": ([TOKENS[0]], SEED),
    "NegativeLogLikelihoodLoss": ([TOKENS[0], ints(0, 3, 1), eighths(4)], {}),
    "RMSNormalization": ([IMAGE, eighths(4)], {}),
    "RNN": recurrent(1),
    "RandomNormal": ([], SEED | {"shape": [2, 3]}),
    "RandomNormalLike": ([TOKENS], SEED),
    "RandomUniform": ([], SEED | {"shape": [2, 3]}),
    "RandomUniformLike": ([TOKENS], SEED),
    "RotaryEmbedding": ([IMAGE, eighths(2, 4, 2), eighths(2, 4, 2, seed=1)], {}),
    "STFT": ([eighths(1, 9, 1), np.array(2), eighths(4)], {}),
    "Softmax": ([TOKENS[0]], {}),
    "SoftmaxCrossEntropyLoss": ([TOKENS[0], ints(0, 3, 1), eighths(4)], {}),
}
SCHEMAS = {
    f"{schema.name}-{schema.since_version}": schema
    for schema in defs.get_all_schemas_with_history()
    if schema.name in CASES and not schema.domain
}
every_schema = pytest.mark.parametrize("name", sorted(SCHEMAS))


def run(schema, inputs, **more):
    attrs = CASES[schema.name][1] | {"consumed_inputs": [0]} | more
    known = {name: value for name, value in attrs.items() if name in schema.attributes}
    outputs = max(schema.min_output, 1)
    return run_ours(*node_model(schema.name, inputs, outputs, schema.since_version, **known))[0]


def allowed_types(schema, parameter):
    texts = [parameter.type_str]
    for constraint in schema.type_constraints:
        if constraint.type_param_str == parameter.type_str:
            texts = constraint.allowed_type_strs
    numbers = [TensorProto.DataType.Value(text[len("tensor(") : -1].upper()) for text in texts]
    return {helper.tensor_dtype_to_np_dtype(number) for number in numbers}


def is_real(dtype):
    return "float" in dtype.name


def assert_rounded(got, exact):
    """Within a rounding to its own type, after the few of a computation in float."""
    slack = max(float(ml_dtypes.finfo(got.dtype).eps), 1e-6) if is_real(got.dtype) else 0
    assert_same(got.real.astype(np.float64), exact.astype(np.float64), slack, 1e-6)


@every_schema
def test_each_input_type(name):
    schema = SCHEMAS[name]
    inputs = CASES[schema.name][0]
    exact = run(defs.get_schema(schema.name), inputs)
    assert_same(run(schema, inputs), exact)
    floats = [i for i, x in enumerate(inputs) if x is not None and is_real(x.dtype)]
    integers = [i for i, x in enumerate(inputs) if x is not None and x.dtype.kind == "i"]
    for places in (floats, integers):
        allowed = [allowed_types(schema, schema.inputs[i]) for i in places]
        for dtype in set.intersection(*allowed) if allowed else ():
            # The case's numbers do not fit these, or the result's type would not be real.
            if dtype.kind in "Ob" or ("Like" in name and not is_real(dtype)):
                continue
            typed = [x.astype(dtype) if i in places else x for i, x in enumerate(inputs)]
            got = run(schema, typed)
            keeps_type = places is floats and exact.dtype.kind == "f" and "Mel" not in name
            assert got.dtype == (dtype if keeps_type else exact.dtype)
            assert_rounded(got, exact)


@pytest.mark.parametrize(
    ("name", "attribute"),
    [
        (name, attribute)
        for name in sorted(SCHEMAS)
        for attribute in ("dtype", "output_datatype")
        if attribute in SCHEMAS[name].attributes
    ],
)
def test_each_output_type(name, attribute):
    schema = SCHEMAS[name]
    inputs = CASES[schema.name][0]
    exact = run(schema, inputs)
    for dtype in allowed_types(schema, schema.outputs[0]):
        got = run(schema, inputs, **{attribute: helper.np_dtype_to_tensor_dtype(dtype)})
        assert got.dtype == dtype
        if is_real(dtype) or "Window" not in name:
            assert_rounded(got, exact if is_real(dtype) else np.trunc(exact))


@every_schema
def test_defaults_are_the_schemas(name):
    schema = SCHEMAS[name]
    inputs, attrs = CASES[schema.name]
    defaults = {
        key: helper.get_attribute_value(attribute.default_value)
        for key, attribute in schema.attributes.items()
        if attribute.default_value.type and key not in attrs
    }
    assert_same(run(schema, inputs, **defaults), run(schema, inputs), rtol=0, atol=0)
