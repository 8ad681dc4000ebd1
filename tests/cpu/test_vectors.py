"""The kernels that make one pass over their input."""

import os
import platform
import shutil

import numpy as np
import pytest

from backend import INSTRUCTION_SETS, Graph, seeds
from harness import COMMAND, RESNET, ROOT, onnxlight, run
from samples import extremes, ints, sample
from sessions import assert_same, node_model, run_ours, run_reported

FUNCTIONS = ["Relu", "LeakyRelu", "HardSigmoid", "HardSwish", "Sigmoid", "Swish"]
FUNCTIONS += ["Tanh", "Gelu", "Erf", "Exp", "Sqrt"]
FUNCTIONS += ["Elu", "Selu", "Celu", "Softplus", "Mish", "Softsign", "Reciprocal", "Log"]
FUNCTIONS += [
    "Sin",
    "Cos",
    "Tan",
    "Asin",
    "Acos",
    "Atan",
    "Sinh",
    "Cosh",
    "Asinh",
    "Acosh",
    "Atanh",
]


def whole_range():
    sizes = [np.geomspace(1e-44, 3e38, 4001), np.linspace(0, 88, 10001), np.arange(0, 9, 0.5)]
    # Near the zeros of the sine and cosine, and the ends of the inverse functions.
    sizes += [np.unique(np.geomspace(1, 4e5, 2000).round()) * np.pi / 2]
    sizes += [1 - np.geomspace(1e-8, 1, 500), 1 + np.geomspace(1e-8, 1, 500), [2**23 - 0.5]]
    positive = np.concatenate(sizes)
    return np.concatenate([positive, -positive, extremes(np.float32)]).astype(np.float32)


def run_tuned(model, feeds, instruction_set):
    got, report = run_reported(model, feeds, "cpu", 1, {"ONNXLIGHT_CPU": instruction_set})
    assert [(node.backend, node.fallback_reason) for node in report.nodes] == [("cpu", "")]
    return got


@pytest.mark.parametrize("instruction_set", INSTRUCTION_SETS)
@pytest.mark.parametrize(
    ("op", "attrs"), [*((op, {}) for op in FUNCTIONS), ("Gelu", {"approximate": "tanh"})]
)
def test_functions_over_their_whole_range(op, attrs, instruction_set):
    model, feeds = node_model(op, [whole_range()], opset=24, **attrs)
    got = run_tuned(model, feeds, instruction_set)
    # These subtract from 1, so their tails are known only so far in float.
    cancels = op in ("Gelu", "HardSigmoid", "HardSwish")
    assert_same(got, run_ours(model, feeds), rtol=1e-6, atol=5e-7 if cancels else 1e-35)


@pytest.mark.parametrize("instruction_set", INSTRUCTION_SETS)
@pytest.mark.parametrize("op", ["Abs", "Neg", "Floor", "Ceil", "Round"])
def test_exact_functions(op, instruction_set):
    model, feeds = node_model(op, [whole_range()])
    (got,), (plain,) = run_tuned(model, feeds, instruction_set), run_ours(model, feeds)
    np.testing.assert_array_equal(got, plain)
    assert (np.signbit(got) == np.signbit(plain))[~np.isnan(plain)].all()


@pytest.mark.parametrize("instruction_set", INSTRUCTION_SETS)
@pytest.mark.parametrize(
    "exponent", [0, 1, 2, 3, 4, -1, -2, 0.5, -0.5, 1 / 3, 2.2, -7.9, 30, np.inf]
)
def test_powers(exponent, instruction_set):
    model, feeds = node_model("Pow", [whole_range(), np.array(exponent, np.float32)])
    got = run_tuned(model, feeds, instruction_set)
    assert_same(got, run_ours(model, feeds), rtol=1e-6, atol=1e-44)


@seeds(24)
def test_reductions_along_any_axes(seed):
    g = Graph(seed, dtype=np.float16 if seed % 8 == 0 else np.float32)
    x = g.random(g.size(5), g.pick(8, 33, 300), g.pick(1, 3), g.pick(1, 3, 17, 70, 300)) + 1
    x = x * g.pick(1, 1e-30, 1e30) if seed % 4 == 3 else x
    x = g.input(g.spoiled(x) if seed % 4 == 1 else x)
    axes = g.pick(ints(1), ints(-2, 1), ints(0, 1), None)
    names = "ReduceSum ReduceMean ReduceSumSquare ReduceL2 ReduceMax ReduceMin"
    g.check(*(getattr(g, op)(x, axes, keepdims=g.pick(0, 1)) for op in names.split()), tuned=names)


@seeds(16)
def test_softmax_down_columns(seed):
    g = Graph(seed)
    x = g.random(g.size(3), g.pick(2, 16, 21, 2100), g.pick(2, 9, 33, 200)) * 9
    x = g.input(g.spoiled(x) if seed % 4 == 1 else x)
    g.check(g.Softmax(x, axis=1), g.LogSoftmax(g.Neg(x), axis=1), tuned="Softmax LogSoftmax")


@seeds(60)
def test_a_formula_is_exactly_its_steps(seed):
    g = Graph(seed, declares_inputs=True)
    shape = [g.size(g.pick(5, 33)) for _ in range(g.pick(1, 2, 3))] + [g.pick(1, 3, 24, 700)]

    def operand():
        sizes = [g.pick(size, size, 1) for size in shape][g.pick(0, 0, 1, 4) :]
        return g.either(g.spoiled(g.random(*sizes)) if seed % 4 == 1 else g.random(*sizes))

    values = [g.Neg(g.input(g.random(*shape[g.pick(0, 1) :])))]
    for _ in range(g.pick(1, 3, 8, 20)):
        other = g.pick(operand, operand, lambda: g.Abs(operand()), lambda: g.pick(*values))()
        operands = g.pick((values[-1], other), (other, values[-1]))
        values.append(g.pick(g.Add, g.Sub, g.Mul, g.Div, g.Max, g.Min, g.PRelu)(*operands))
        values.append(g.pick(g.Relu, g.Floor, g.Abs, lambda x: g.Clip(x, -2.0))(values[-1]))
    g.check(*{values[-1], g.pick(*values[1:2], *values[3:])}, error=0, tuned="Formula")


@seeds(80)
def test_broadcast_arithmetic_is_exact(seed):
    g = Graph(seed, dtype=np.float16 if seed % 8 == 0 else np.float32)
    shape = [g.size(g.pick(5, 33)) for _ in range(g.pick(0, 1, 2, 3, 4))]

    def operand():
        sizes = [g.pick(size, size, 1) for size in shape][g.pick(0, 0, 1, 2) :]
        return g.input(g.spoiled(g.random(*sizes)) if seed % 4 == 1 else g.random(*sizes))

    a, b = operand(), operand()
    # The inner results have no later reader, so their buffers are reused.
    g.check(g.Add(g.Sub(a, b), a), g.Div(b, g.Mul(a, b)), error=0)


@seeds(60)
def test_rows(seed):
    g = Graph(seed, opset=23, dtype=np.float16 if seed % 8 == 0 else np.float32)
    shape = [g.size(17), g.size(9), g.pick(g.size(), 600, 4200)]
    x = g.random(*shape) * 3 + 1
    x = g.input(g.spoiled(x) if seed % 4 == 1 else x)
    axis = g.pick(-1, -1, 1, 2)
    scale, bias = g.random(*shape[axis:]), g.random(*shape[axis:])
    axes = ints(*range(axis % 3, 3))
    g.check(
        g.Softmax(x, axis=axis),
        g.LogSoftmax(x, axis=axis),
        g.LayerNormalization(x, scale, g.pick(None, bias), axis=axis),
        g.RMSNormalization(x, scale, axis=axis),
        g.ReduceMean(x, axes, keepdims=g.pick(0, 1)),
        g.ReduceSum(x, axes, keepdims=g.pick(0, 1)),
        tuned="LayerNormalization RMSNormalization Softmax LogSoftmax",
    )


def test_softmax_before_opset_13_flattens():
    g = Graph(opset=11)
    g.check(g.Softmax(g.input(g.random(3, 5, 7))))


@seeds(20)
def test_normalizations_of_channels(seed):
    g = Graph(seed)
    groups, width = g.size(5), g.size(5)
    x = g.input(g.random(2, groups * width, g.size(33) + 1, g.size(17)) + 3)
    scale, bias = g.random(groups * width), g.random(groups * width)
    grouped = g.GroupNormalization(x, scale, bias, num_groups=groups)
    g.check(
        g.InstanceNormalization(x, scale, bias),
        grouped,
        tuned="InstanceNormalization GroupNormalization",
    )


@seeds(60)
def test_transposes(seed):
    g = Graph(seed)
    shape = [g.size(g.pick(5, 5, 129)) for _ in range(g.pick(2, 3, 4))]
    x = g.input(sample(shape, g.pick(np.float32, np.int32, np.float16)))
    g.check(g.Transpose(x, perm=g.rng.permutation(len(shape)).tolist()), error=0)


@seeds(30)
def test_quantization_is_exact(seed):
    g = Graph(seed)
    # Halves are ties.
    x = np.concatenate([g.random(g.size()) * 40, np.arange(-9, 9, 0.25, np.float32)])
    zero = g.pick(None, sample((), np.uint8, seed), sample((), np.int8, seed))
    codes = g.QuantizeLinear(g.input(g.spoiled(x)), 0.5, zero)
    dynamic = g.DynamicQuantizeLinear(g.input(g.pick(x, np.abs(x), x * 0)), outputs=3)
    g.check(
        codes,
        g.DequantizeLinear(codes, 0.3, zero),
        *dynamic,
        error=0,
        tuned="QuantizeLinear DequantizeLinear DynamicQuantizeLinear",
    )


@pytest.mark.skipif(
    platform.machine() != "x86_64" or not shutil.which("qemu-x86_64"), reason="needs qemu-x86_64"
)
@pytest.mark.parametrize("feature", ["f16c", "bmi1", "bmi2", "fma"])
def test_a_processor_that_has_avx2_and_lacks_a_companion(feature):
    case = ROOT / "tests/models/vit_fp16"
    # The C library's own AVX2 code takes BMI for granted.
    env = os.environ | {"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2,-BMI2"}
    output = run("qemu-x86_64", "-cpu", f"Haswell,-{feature}", COMMAND, "test", case, env=env)
    assert "1 passed" in output


def test_an_unknown_instruction_set_is_named():
    output = onnxlight("bench", RESNET, env={"ONNXLIGHT_CPU": "mmx"}, status=1)
    assert 'ONNXLIGHT_CPU is "mmx"' in output
