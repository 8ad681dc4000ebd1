"""Each of onnxruntime's own operators gives onnxruntime's results on contrib_cases."""

import dataclasses
import re
from collections import Counter, defaultdict

import numpy as np
import onnx
import onnxruntime
import pytest
from onnxruntime.capi._pybind_state import get_all_operator_schema, get_all_opkernel_def

from contrib_cases import CASES
from harness import ROOT
from sessions import assert_same, run_ort, run_ours, tensor_of

SCHEMAS = {(schema.domain, schema.name): schema for schema in get_all_operator_schema()}
NUMBERS = Counter()
NAMED = {}
for each in CASES:
    name = "nchwc" * each.domain.endswith("nchwc") + each.op
    NAMED[f"{name}-{NUMBERS[name]}"] = each
    NUMBERS[name] += 1


def run_in_place(model, feeds):
    """onnxruntime's SparseAttention needs its past and its present in the same memory."""
    session = onnxruntime.InferenceSession(model.SerializeToString())
    binding = session.io_binding()
    values = {name: onnxruntime.OrtValue.ortvalue_from_numpy(x.copy()) for name, x in feeds.items()}
    for name, value in values.items():
        binding.bind_ortvalue_input(name, value)
    binding.bind_output("y0")
    binding.bind_ortvalue_output("y1", values["x3"])
    binding.bind_ortvalue_output("y2", values["x4"])
    session.run_with_iobinding(binding)
    return binding.copy_outputs_to_cpu()


def expected_of(case):
    # onnxruntime takes no array of a type that numpy lacks, so those are stored.
    foreign = [i for i, x in enumerate(case.inputs) if x is not None and x.dtype.isbuiltin == 2]
    model, feeds = case.model(constants=foreign)
    if case.op.endswith("MultiHeadAttention") and case.outputs == 4:
        # onnxruntime cannot infer the type of the scores.
        model.graph.output[3].type.tensor_type.elem_type = tensor_of(case.inputs[0]).data_type
    return (run_in_place if case.op == "SparseAttention" else run_ort)(model, feeds)


def assert_close(case, outputs, expected):
    for ours, theirs, part in zip(
        outputs, expected, case.specified or [...] * len(expected), strict=True
    ):
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        ours, theirs = ours[part], theirs[part]
        if ours.dtype.kind == "f":
            # The score of a hidden key is no measure for the others.
            peak = float(np.abs(theirs[np.abs(theirs) < 1e4]).max(initial=0))
            assert_same(ours, theirs, rtol=0, atol=case.tolerance * peak)
        elif ours.itemsize == 1 and case.tolerance > 0:
            # The order of the steps can flip a rounding.
            differences = np.abs(ours.astype(int) - theirs)
            assert differences.max(initial=0) <= 1 and differences.sum() <= max(1, 0.05 * ours.size)
        else:
            assert_same(ours, theirs)


def write_out_defaults(node):
    """As onnxruntime does in the files that it saves."""
    given = {attribute.name for attribute in node.attribute}
    for name, attribute in SCHEMAS[node.domain, node.op_type].attributes.items():
        default = onnx.AttributeProto.FromString(attribute._default_value)
        if name not in given and default.type:
            node.attribute.append(default)


def in_float16(case):
    """The case with float16 wherever the operator allows it, or None if that is nowhere."""
    schema = SCHEMAS[case.domain, case.op]
    inputs = list(case.inputs)
    for index, (x, port) in enumerate(zip(inputs, schema.inputs, strict=False)):
        if x is not None and x.dtype == np.float32 and "tensor(float16)" in port.types:
            inputs[index] = x.astype(np.float16)
    if all(x is y for x, y in zip(inputs, case.inputs, strict=True)):
        return None
    # Four units in the last place, as the two round at different steps.
    return dataclasses.replace(case, inputs=inputs, tolerance=max(case.tolerance, 4e-3))


@pytest.mark.parametrize("name", NAMED)
def test_same_as_onnxruntime(name):
    case = NAMED[name]
    expected = expected_of(case)
    assert_close(case, run_ours(*case.model()), expected)
    weights = [index for index, x in enumerate(case.inputs) if index > 0 and x is not None]
    model, feeds = case.model(constants=weights)
    write_out_defaults(model.graph.node[0])
    for backend in ("reference", "cpu"):
        assert_close(case, run_ours(model, feeds, backend), expected)


@pytest.mark.parametrize("name", [name for name, case in NAMED.items() if in_float16(case)])
def test_same_in_float16(name):
    case = in_float16(NAMED[name])
    assert_close(case, run_ours(*case.model()), expected_of(case))


# What onnxruntime refuses on the CPU, by the names of the attributes and the inputs.
GPU_ONLY = {
    "Attention": "past_sequence_length",
    "CausalConvWithState": "input_channel_offset input_channels state_channels_last "
    "state_length state_update_capacity",
    "GatedAdd": "gate_weight",
    "GroupQueryAttention": "k_norm_epsilon k_norm_weight q_norm_epsilon q_norm_weight "
    "qk_norm_epsilon",
    "MoE": "fc3_experts_bias fc3_experts_weights",
    "QMoE": "fc1_act_block_scale fc1_act_scale fc1_global_scale fc2_act_block_scale "
    "fc2_act_scale fc2_global_scale fc3_experts_bias fc3_experts_weights fc3_scales "
    "fc3_zero_points swiglu_limit_after_activation",
    "VarlenCausalConvWithState": "delta_offset group_size kernel_delta previous_mask",
}


def test_the_cases_use_every_attribute_and_input():
    used = defaultdict(set)
    for case in CASES:
        ports = zip(SCHEMAS[case.domain, case.op].inputs, case.inputs, strict=False)
        used[case.domain, case.op] |= {
            *case.attrs,
            *(port.name for port, x in ports if x is not None),
        }
    unused = {}
    for key, names in used.items():
        if left := {*SCHEMAS[key].attributes, *(port.name for port in SCHEMAS[key].inputs)} - names:
            unused[key[1]] = " ".join(sorted(left))
    assert unused == GPU_ONLY


def test_the_docs_list_what_is_left_out():
    offered = {
        (kernel.domain, kernel.op_name)
        for kernel in get_all_opkernel_def()
        if kernel.provider == "CPUExecutionProvider"
        and not onnx.defs.has(kernel.op_name, kernel.domain)
    }
    missing = {name for _, name in offered - {(case.domain, case.op) for case in CASES}}
    table = (ROOT / "docs/operators.md").read_text().partition("### What is left out")[2]
    rows = re.findall(r"^\| (`[A-Z].*?) \|", table.partition("\n## ")[0], re.M)
    assert set(re.findall(r"\w+", " ".join(rows))) == missing
