"""Runs each operator of schema_cases.py in every version, with every type that its schema allows.

The numbers are small enough for each type, so the oracle needs to run on one type only.
"""

import functools
import re

import ml_dtypes
import numpy as np
import onnx
import pytest

from harness import ROOT
from newest_reference import run_newest
from newest_schemas import newest_schemas
from samples import assert_values
from schema_cases import CASES, Typed
from sessions import node_model, run_ort, run_ours

FAMILIES = "elementwise reduction linalg quantization shape indexing sequence sampling detection"
SCHEMAS = [s for s in newest_schemas() if s.domain == ""]
# The oracle computes in the first of these that a type parameter allows.
PLAIN = [np.dtype(name) for name in ("float32", "int64", "uint8", "int32", "bool")]
# Of the numbers in the cases, these hold only 0 and 1.
ONE_BIT_TYPES = [np.dtype(np.bool_), np.dtype(ml_dtypes.int2)]
# onnxruntime runs each version from opset 7 on, but of these operators only such a range.
ORT_OPSETS = {
    "MaxRoiPool": (7, 21),
    "Optional": (15, 15),
    "OptionalGetElement": (18, 18),
    "OptionalHasElement": (18, 18),
    "ReduceLogSumExp": (7, 18),
    "RoiAlign": (10, 21),
    "Scatter": (9, 9),
    "Upsample": (7, 9),
}
# Later versions are judged by ONNX's reference.
LAST_ORT_OPSET = 27

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@functools.cache
def element_type(text):
    name = re.search(r"tensor\((\w+)\)", text)[1].upper()
    return onnx.helper.tensor_dtype_to_np_dtype(onnx.TensorProto.DataType.Value(name))


def allowed_types(schema):
    """By parameter. A sequence (S) or optional (O) has the elements of the tensor beside it."""
    allowed = {
        # This onnx cannot write float6. test_operators_page.py and ONNX's cases have those types.
        each.type_param_str: list(
            dict.fromkeys(element_type(t) for t in each.allowed_type_strs if "float6e" not in t)
        )
        for each in schema.type_constraints
    }
    tensor = next((name for name in "TV" if name in allowed), None)
    return allowed, {name: tensor for name in "SO" if name in allowed and tensor}


def assignments(schema):
    """First the plain types, and then each other type of each parameter."""
    allowed, ties = allowed_types(schema)
    free = {name: types for name, types in allowed.items() if name not in ties}
    plain = {name: next(t for t in PLAIN if t in types) for name, types in free.items()}
    varied = [plain | {name: t} for name, types in free.items() for t in types if t != plain[name]]
    return [types | {name: types[to] for name, to in ties.items()} for types in [plain, *varied]]


def as_type(values, dtype):
    """Strings and complex numbers stand for a number, in a way that keeps 0 and the order."""
    if isinstance(values, list):
        return [as_type(item, dtype) for item in values]
    if dtype.kind == "O":
        texts = [f"{value:g}" if value else "" for value in values.astype(float).flat]
        return np.array(texts, object).reshape(values.shape)
    return np.asarray(values * (1 + 2j) if dtype.kind == "c" else values).astype(dtype)


def held_by(values, dtype):
    """The nearest thing to `values` that the type holds."""
    if isinstance(values, tuple):
        return [held_by(item, dtype) for item in values]
    values = np.asarray(values, np.float64)
    return np.asarray(values % 2) if dtype in ONE_BIT_TYPES else values


def type_of(formal, types):
    return types[formal.type_str] if formal.type_str in types else element_type(formal.type_str)


def build(schema, arguments, held, types):
    """A model with `types`, on numbers that the types in `held` can hold."""
    unnamed, named = arguments
    inputs = []
    for index, formal in enumerate(schema.inputs):
        value = unnamed[index] if index < len(unnamed) else named.get(formal.name)
        if value is not None:
            value = as_type(held_by(value, type_of(formal, held)), type_of(formal, types))
        inputs += value if formal.is_variadic else [value]
    attributes = {
        name: value.make(types[value.parameter], schema.since_version)
        if isinstance(value, Typed)
        else value
        for name, value in named.items()
        if name in schema.attributes and name not in [formal.name for formal in schema.inputs]
    }
    outputs = 2 if schema.outputs[0].is_variadic else len(schema.outputs)
    return node_model(schema.name, inputs, outputs, schema.since_version, **attributes)


def with_defaults(schema, arguments):
    defaults = {
        name: attribute.default
        for name, attribute in schema.attributes.items()
        if attribute.default is not None
    }
    return arguments[0], defaults | arguments[1]


def oracle_for(schema, arguments):
    """A function of the types, which runs the oracle once for each set of numbers."""
    oldest, newest = ORT_OPSETS.get(schema.name, (7, schema.since_version))
    opset = max(oldest, min(schema.since_version, newest))
    arguments = with_defaults(schema, arguments)
    schema = [s for s in SCHEMAS if s.name == schema.name and s.since_version <= opset][-1]
    plain, known = assignments(schema)[0], {}

    def run(types):
        narrow = tuple((plain | types)[name] in ONE_BIT_TYPES for name in plain)
        if narrow not in known:
            model, feeds = build(schema, arguments, plain | types, plain)
            model.opset_import[0].version = opset
            known[narrow] = (run_newest if opset > LAST_ORT_OPSET else run_ort)(model, feeds)
        return known[narrow]

    return run


def assert_agrees(got, wanted, dtype):
    if isinstance(wanted, list):
        for mine, theirs in zip(got, wanted, strict=True):
            assert_agrees(mine, theirs, dtype)
    elif dtype == np.float64:
        # The oracle has only the digits of a float.
        assert got.dtype == dtype
        assert_values(got.astype(np.float32), wanted.astype(np.float32), 4)
    else:
        assert_values(got, as_type(wanted, dtype), 4 if dtype.itemsize > 1 else 0)


def assert_outputs_agree(schema, types, got, wanted):
    for index, (mine, theirs) in enumerate(zip(got, wanted, strict=True)):
        formal = schema.outputs[min(index, len(schema.outputs) - 1)]
        assert_agrees(mine, theirs, type_of(formal, types))


@pytest.mark.parametrize("op", CASES)
def test_every_version_and_type(op):
    shapes, make = CASES[op]
    for schema in (schema for schema in SCHEMAS if schema.name == op):
        for shape in shapes:
            arguments = make(np.random.default_rng(0).integers(1, 4, shape))
            oracle, all_types = oracle_for(schema, arguments), assignments(schema)
            # An attribute that no kernel reads is an error, so one run spells all defaults out.
            runs = [(with_defaults(schema, arguments), all_types[0])]
            for given, types in runs + [(arguments, types) for types in all_types]:
                try:
                    got = run_ours(*build(schema, given, types, types))
                    assert_outputs_agree(schema, types, got, oracle(types))
                except Exception as error:
                    error.add_note(f"{op} {schema.since_version}, shape {shape}, types {types}")
                    raise


def test_no_operator_lacks_a_case():
    """BitCast keeps no value, and test_cast.py has all its types."""
    folders = [ROOT / "runtime/onnxlight/kernels" / family for family in FAMILIES.split()]
    source = "".join(file.read_text() for folder in folders for file in folder.glob("*.cc"))
    registered = {schema.name for schema in SCHEMAS if f'"{schema.name}"' in source}
    assert registered == {*CASES, "BitCast"}
