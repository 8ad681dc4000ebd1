"""Write runtime/onnxlight/ops/table.inc, the one table of operators.

Run it with the newest onnx first on PYTHONPATH. The schemas come from onnx.defs, and from
onnxruntime for the operators that only it has. runtime/onnxlight/ops/row.cc has the notation.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnxruntime.capi import _pybind_state as runtime

TABLE = Path(__file__).resolve().parents[2] / "runtime/onnxlight/ops/table.inc"
# Only accelerators have kernels for this domain.
LEFT_OUT = "com.ms.internal.nhwc"
# onnxruntime's mark for a kernel whose last version is not yet known.
OPEN_END = 2**31 - 1
# Classes of the two packages' C++ bindings, which have no stubs in common.
Schema = Any
Kernel = Any

# What no schema says. An entry NAME-N holds from version N on; ms: is com.microsoft.
TRAITS = {
    "unary": """Abs Acos Acosh Affine Asin Asinh Atan Atanh BitwiseNot Cast CastLike Ceil Celu Clip
        Cos Cosh Elu Erf Exp Expm1 Floor Gelu HardSigmoid HardSwish IsInf IsNaN LeakyRelu Log Log1p
        Mish Neg Not ParametricSoftplus Reciprocal Relu Round Scale ScaledTanh Selu Shrink Sigmoid
        Sign Sin Sinh Softplus Softsign Sqrt Swish Tan Tanh ThresholdedRelu ms:Gelu ms:QuickGelu
        ms:QLinearLeakyRelu ms:QLinearSigmoid""",
    "broadcast": """Add-7 And-7 BitShift BitwiseAnd BitwiseOr BitwiseXor Div-7 Equal-7 Greater-7
        GreaterOrEqual Less-7 LessOrEqual Max-8 Mean-8 Min-8 Mod Mul-7 Or-7 Pow-7 PRelu-7
        StringConcat Sub-7 Sum-8 Where Xor-7 ms:QLinearAdd ms:QLinearMul ms:QLinearWhere""",
    "commutative": """Add-7 And-7 BitwiseAnd BitwiseOr BitwiseXor Equal-7 Max Mean Min Mul-7 Or-7
        Sum Xor-7""",
    "movement": """CenterCropPad Compress Concat DepthToSpace Expand Flatten Gather GatherElements
        GatherND Identity Pad Reshape ReverseSequence Slice SpaceToDepth Split Squeeze TensorScatter
        Tile Transpose Trilu Unsqueeze""",
    "random": """Bernoulli Dropout Multinomial RandomNormal RandomNormalLike RandomUniform
        RandomUniformLike ms:BiasDropout ms:BitmaskBiasDropout ms:BitmaskDropout ms:Sampling""",
    "control": "If Loop Scan SequenceMap",
    "anyattribute": "LayerNormalization SimplifiedLayerNormalization ms:EPContext",
}
# The versions at which a node that fits the signatures before and after gives another result.
NEW_MEANINGS = """Add-7 And-7 BatchNormalization-7 Div-7 Dropout-7 Equal-7 Gemm-7 Greater-7 Less-7
    Mul-7 Or-7 Pow-7 PRelu-7 Sub-7 Xor-7 Scan-9 Resize-11 Hardmax-13 LogSoftmax-13 Softmax-13
    RoiAlign-16 Split-18 DFT-20 GridSample-20 GroupNormalization-21 HammingWindow-29"""

FORMS = {
    "t": r"tensor\((\w+)\)",
    "s": r"seq\(tensor\((\w+)\)\)",
    "o": r"optional\(tensor\((\w+)\)\)",
    "q": r"optional\(seq\(tensor\((\w+)\)\)\)",
    "p": r"sparse_tensor\((\w+)\)",
    "i": r"map\(int64, ?(?:tensor\()?(\w+)\)+",
    "n": r"map\(string, ?(?:tensor\()?(\w+)\)+",
    "I": r"seq\(map\(int64, ?(?:tensor\()?(\w+)\)+",
    "N": r"seq\(map\(string, ?(?:tensor\()?(\w+)\)+",
}


def spell_types(types: Iterable[str]) -> str:
    masks: dict[str, int] = defaultdict(int)
    for text in types:
        ((form, name),) = (
            (form, match[1]) for form in FORMS if (match := re.fullmatch(FORMS[form], text))
        )
        masks[form] |= 1 << onnx.TensorProto.DataType.Value(name.upper())
    return ",".join(f"{form}{masks[form]:x}" for form in FORMS if form in masks)


def type_text(parameter: Any) -> str:
    return str(getattr(parameter, "type_str", None) or parameter.typeStr)


def constraints_of(schema: Schema) -> dict[str, list[str]]:
    """Return the named constraints, and one for each parameter of a fixed type, by its name."""
    allowed = {c.type_param_str: c.allowed_type_strs for c in schema.type_constraints}
    fixed = [p for p in (*schema.inputs, *schema.outputs) if type_text(p) not in allowed]
    assert all(p.name not in allowed for p in fixed), schema.name
    return allowed | {p.name: [type_text(p)] for p in fixed}


def spell_parameter(parameter: Any) -> str:
    mark = {"Single": "", "Optional": "?", "Variadic": "*"}[parameter.option.name]
    if mark == "*" and not getattr(parameter, "is_homogeneous", None):
        mark = "*" if getattr(parameter, "isHomogeneous", False) else "+"
    constraint = parameter.name if "(" in type_text(parameter) else type_text(parameter)
    return f"{parameter.name.replace(' ', '_')}:{constraint}:{mark}"


def spell_attribute(name: str, attribute: Any) -> str:
    default = onnx.AttributeProto.FromString(attribute._default_value)
    word = f"{name}:{int(attribute.type)}:"
    if default.type == default.UNDEFINED:
        return word + ("!" if attribute.required else "")
    value = onnx.helper.get_attribute_value(default)
    texts = [
        item.decode() if isinstance(item, bytes) else str(np.array(item, narrow(item)))
        for item in (value if isinstance(value, list) else [value])
    ]
    assert not any(set(text) & set(' ,:;"\\') for text in texts), texts
    return word + "=" + ",".join(texts)


def narrow(number: float) -> type:
    return np.int64 if isinstance(number, int) else np.float32


def traits_of(schema: Schema) -> list[str]:
    name = {"": "", "com.microsoft": "ms:"}.get(schema.domain, "other:") + schema.name
    spellings = {name, *(f"{name}-{n}" for n in range(1, schema.since_version + 1))}
    traits = [trait for trait, names in TRAITS.items() if spellings & set(names.split())]
    if f"{name}-{schema.since_version}" in NEW_MEANINGS.split():
        traits.append("changed")
    if schema.deprecated:
        traits.append("deprecated")
    if isinstance(schema, onnx.defs.OpSchema):
        traits.append("standard")
        if schema.has_function or schema.has_context_dependent_function:  # type: ignore[attr-defined]
            traits.append("function")
    return traits


def serves(kernel: Kernel, version: int) -> bool:
    first, last = kernel.version_range
    return bool(first == version or first < version <= last < OPEN_END)


def spell_row(schema: Schema, kernels: list[Kernel], is_in_onnxruntime: bool) -> str:
    served: dict[str, set[str]] = defaultdict(set)
    for kernel in kernels:
        for constraint, types in kernel.type_constraints.items():
            served[constraint].update(types)
    traits = traits_of(schema) + ["ortschema"] * is_in_onnxruntime + ["ortkernel"] * bool(kernels)
    counts = (schema.min_input, schema.max_input, schema.min_output, schema.max_output)
    fields = (
        [schema.name, schema.domain or "ai.onnx", str(schema.since_version)],
        traits,
        ["-1" if count == OPEN_END else str(count) for count in counts],
        [
            f"{name}:{spell_types(types)}:{spell_types(served[name])}"
            for name, types in constraints_of(schema).items()
        ],
        map(spell_parameter, schema.inputs),
        map(spell_parameter, schema.outputs),
        [spell_attribute(*item) for item in sorted(schema.attributes.items())],
    )
    return '"' + ";".join(" ".join(words) for words in fields) + '",'


def make_table() -> str:
    def by_key(schemas: Iterable[Schema]) -> dict[tuple[str, str, int], Schema]:
        return {(s.name, s.domain or "ai.onnx", s.since_version): s for s in schemas}

    of_onnxruntime = by_key(s for s in runtime.get_all_operator_schema() if s.domain != LEFT_OUT)
    schemas = of_onnxruntime | by_key(onnx.defs.get_all_schemas_with_history())
    named = {name for name, _, _ in schemas}
    for entry in " ".join([*TRAITS.values(), NEW_MEANINGS]).split():
        assert entry.removeprefix("ms:").split("-")[0] in named, entry
    kernels = defaultdict(list)
    for kernel in runtime.get_all_opkernel_def():
        if kernel.provider == "CPUExecutionProvider":
            kernels[kernel.op_name, kernel.domain or "ai.onnx"].append(kernel)

    lines = [
        f"// Made by tools/scripts/{Path(__file__).name} from onnx {onnx.__version__}"
        f" and onnxruntime {onnxruntime.__version__}.",
        "constexpr Domain kDomains[] = {",
    ]
    ranges = onnx.defs.C.schema_version_map()
    for domain in sorted({schema.domain for schema in schemas.values()} | set(ranges)):
        theirs = max(
            (s.since_version for s in of_onnxruntime.values() if s.domain == domain), default=0
        )
        newest = ranges[domain][1] if domain in ranges else theirs
        lines.append(f'{{"{domain}", {newest}, {theirs}, {str(domain in ranges).lower()}}},')
    lines += ["};", "constexpr const char* kRows[] = {"]
    for key, schema in sorted(schemas.items()):
        serving = [kernel for kernel in kernels[key[:2]] if serves(kernel, key[2])]
        lines.append(spell_row(schema, serving, key in of_onnxruntime))
    return "\n".join([*lines, "};", ""])


if __name__ == "__main__":
    Path(sys.argv[1] if sys.argv[1:] else TABLE).write_text(make_table())
