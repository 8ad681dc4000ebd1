"""Write the table of operators that the .ort writer needs.

The schemas come from onnx.defs, and from onnxruntime for its own operators. Which of them have
CPU kernels comes from onnxruntime for x86-64. runtime/onnxlight/ort/operators.cc has the notation.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnxruntime.capi import _pybind_state as runtime

TABLE = Path(__file__).resolve().parents[2] / "runtime/onnxlight/ort/operator_table.inc"
DOMAINS = {
    "": "kStandard",
    "ai.onnx.ml": "kMl",
    "com.microsoft": "kMicrosoft",
    "com.microsoft.nchwc": "kNchwc",
}
# onnxruntime's mark for a kernel whose last version is not yet known.
OPEN_END = 2**31 - 1
# Classes of the two packages' C++ bindings, which have no stubs in common.
Schema = Any
Kernel = Any


def words(items: Iterable[str]) -> str:
    items = list(items)
    assert not any(set(item) & set('|"\\') for item in items), items
    return "|".join(items)


def type_number(text: str) -> str:
    return str(onnx.TensorProto.DataType.Value(text.removeprefix("tensor(")[:-1].upper()))


def spell_parameters(schema: Schema, parameters: list[Any], with_types: bool) -> Iterator[str]:
    allowed = {c.type_param_str: c.allowed_type_strs for c in schema.type_constraints}
    for parameter in parameters:
        type_str = getattr(parameter, "type_str", None) or parameter.typeStr
        types = allowed.get(type_str, [type_str])
        word = type_str if type_str in allowed else parameter.name
        if with_types and len(types) == 1 and types[0].startswith("tensor("):
            word += f":{type_number(types[0])}"
        yield word + ("*" if parameter.option.name == "Variadic" else "")


def spell_defaults(schema: Schema) -> Iterator[str]:
    for name, attribute in sorted(schema.attributes.items()):
        default = onnx.AttributeProto.FromString(attribute._default_value)
        if default.type == default.UNDEFINED:
            continue
        kind, values = {
            default.INT: ("i", [default.i]),
            default.FLOAT: ("f", [np.float32(default.f)]),
            default.STRING: ("s", [default.s.decode()]),
            default.INTS: ("I", default.ints),
            default.FLOATS: ("F", map(np.float32, default.floats)),
            default.STRINGS: ("S", [text.decode() for text in default.strings]),
        }[default.type]
        yield f"{name}:{kind}:{','.join(map(str, values))}"


def serves(kernel: Kernel, version: int) -> bool:
    first, last = kernel.version_range
    return bool(first == version or first < version <= last < OPEN_END)


def lacking_float16(kernels: list[Kernel]) -> list[str]:
    types: dict[str, set[str]] = defaultdict(set)
    for kernel in kernels:
        for constraint, allowed in kernel.type_constraints.items():
            types[constraint].update(allowed)
    return sorted(
        constraint
        for constraint, allowed in types.items()
        if "tensor(float)" in allowed and "tensor(float16)" not in allowed
    )


def is_function(schema: Schema) -> bool:
    # The schemas of onnxruntime have neither.
    kinds = ("has_function", "has_context_dependent_function")
    return any(getattr(schema, kind, False) for kind in kinds)


def expanded_types(schema: Schema, kernels: list[Kernel]) -> list[str]:
    """Return the types of the first input for which onnxruntime falls back on the function."""
    if not is_function(schema) or not schema.inputs:
        return []
    name = schema.inputs[0].type_str
    covered = {text for kernel in kernels for text in kernel.type_constraints.get(name, [])}
    allowed = {c.type_param_str: c.allowed_type_strs for c in schema.type_constraints}
    # The CPU has no arithmetic in these, so a function would be no help.
    halves = {"tensor(float16)", "tensor(bfloat16)"}
    return sorted(map(type_number, set(allowed[name]) - covered - halves)) if covered else []


def status(schema: Schema, kernels: list[Kernel]) -> str:
    if schema.deprecated:
        return "kRemoved"
    return "kFunction" if is_function(schema) and not kernels else "kPlain"


def make_table() -> str:
    schemas = {
        (schema.domain, schema.name, schema.since_version): schema
        for schema in runtime.get_all_operator_schema() + onnx.defs.get_all_schemas_with_history()
        if schema.domain in DOMAINS
    }
    all_kernels = defaultdict(list)
    for kernel in runtime.get_all_opkernel_def():
        if kernel.provider == "CPUExecutionProvider":
            all_kernels[kernel.domain, kernel.op_name].append(kernel)
    rows = defaultdict(list)
    for (domain, name, version), schema in sorted(schemas.items()):
        kernels = [kernel for kernel in all_kernels[domain, name] if serves(kernel, version)]
        lists = (
            spell_parameters(schema, schema.inputs, with_types=False),
            spell_parameters(schema, schema.outputs, with_types=True),
            spell_defaults(schema),
            lacking_float16(kernels),
            expanded_types(schema, kernels),
        )
        rest = ", ".join([status(schema, kernels), *(f'"{words(items)}"' for items in lists)])
        rows[domain, name, rest].append(str(version))
    lines = [
        f"// Made by tools/scripts/{Path(__file__).name} from onnx {onnx.__version__}"
        f" and onnxruntime {onnxruntime.__version__}.",
        *(
            f'{{{DOMAINS[domain]}, "{name}", "{words(versions)}", {rest}}},'
            for (domain, name, rest), versions in rows.items()
        ),
    ]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    TABLE.write_text(make_table())
