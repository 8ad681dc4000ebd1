"""Write the tables of docs/operators.md, from the dispatch table and the operators' schemas.

Usage: python tools/scripts/make_operators_page.py build/release/bin/list_operators
It needs ONNXLIGHT_NEWEST_ONNX, which `need_python` of tools/scripts/setup.sh sets.
"""

import re
import subprocess
import sys
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import Any

from onnxruntime.capi import _pybind_state as runtime

from newest_schemas import newest_schemas

PAGE = Path(__file__).resolve().parents[2] / "docs/operators.md"
MARK = "<!-- tools/scripts/make_operators_page.py writes the rest. -->\n"
CONTROL_FLOW = ["ai.onnx:If", "ai.onnx:Loop", "ai.onnx:Scan", "ai.onnx:SequenceMap"]
GROUPS = {
    "floats": "float16 bfloat16 float double",
    "ints": "int8 int16 int32 int64 uint8 uint16 uint32 uint64",
    "complex": "complex64 complex128",
    "float8": "float8e4m3fn float8e4m3fnuz float8e5m2 float8e5m2fnuz",
    "float6": "float6e2m3 float6e3m2",
    "packed": "float4e2m1 int4 uint4 int2 uint2",
}
# What a schema allows and the kernel refuses, by operator and type parameter.
LACKING = {
    ("com.microsoft:QLinearConcat", "TV"): "float",  # That of the scales among its inputs.
    ("com.microsoft:FusedGemm", "T"): "int32 int64 uint32 uint64",
    # That of its grid too.
    ("com.microsoft:GridSample", "T1"): f"{GROUPS['ints']} {GROUPS['complex']} bool string",
    ("com.microsoft:GroupQueryAttention", "T_CACHE"): "float8e4m3fn",
    ("com.microsoft:QMoE", "T1"): "float8e4m3fn",
}


@cache
def schemas() -> dict[str, dict[int, Any]]:
    """By key and then by version. onnxruntime's serve only for its own operators."""
    found: dict[str, dict[int, Any]] = {}
    for source in (runtime.get_all_operator_schema(), newest_schemas()):
        versions: dict[str, dict[int, Any]] = defaultdict(dict)
        for schema in sorted(source, key=lambda schema: schema.since_version):
            versions[f"{schema.domain or 'ai.onnx'}:{schema.name}"][schema.since_version] = schema
        found |= versions
    return found


def versions_of(key: str) -> dict[int, Any]:
    """Without the one that only says that the operator is deprecated."""
    return {version: s for version, s in schemas()[key].items() if not s.deprecated}


def parameter_of(port: Any) -> str:
    return str(getattr(port, "type_str", None) or port.typeStr)


def input_types(key: str) -> dict[str, list[str]]:
    """Return the element types of each type parameter of the newest version's inputs."""
    schema = [*versions_of(key).values()][-1]
    used = {parameter_of(port) for port in schema.inputs}
    found = {}
    for constraint in schema.type_constraints:
        name = constraint.type_param_str
        types = re.findall(r"tensor\((\w+)\)", " ".join(constraint.allowed_type_strs))
        # Beside the first input's, a parameter that leaves no choice is not worth listing.
        if name in used and len(types) > (name != parameter_of(schema.inputs[0])):
            found[name] = sorted(set(types) - set(LACKING.get((key, name), "").split()))
    return found


def abbreviate(types: list[str]) -> str:
    words, left = [], set(types)
    for name, members in GROUPS.items():
        if left >= set(members.split()):
            words.append(f"*{name}*")
            left -= set(members.split())
    return ", ".join(words + sorted(left))


def row(key: str) -> str:
    types = input_types(key)
    cells = [
        key.partition(":")[2],
        ", ".join(map(str, versions_of(key))),
        "; ".join(f"{name}: " * (len(types) > 1) + abbreviate(types[name]) for name in types),
    ]
    return f"| {' | '.join(cells)} |"


def make_page(listing: str) -> str:
    """`listing` is what list_operators prints."""
    domains: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    domains["ai.onnx"]["Control flow, which needs no registration"] = CONTROL_FLOW
    for family, key in map(str.split, listing.splitlines()):
        domains[key.partition(":")[0]][f"`Register{family}Kernels`"].append(key)
    lines = ["", "| Short name | Types |", "|---|---|"]
    lines += [f"| *{name}* | {members.replace(' ', ', ')} |" for name, members in GROUPS.items()]
    for domain, families in sorted(domains.items()):
        lines += ["", f"## {domain}"]
        for title, keys in families.items():
            lines += [
                "",
                f"### {title}",
                "",
                "| Operator | Versions | Input types |",
                "|---|---|---|",
            ]
            lines += map(row, sorted(keys))
    return PAGE.read_text().partition(MARK)[0] + MARK + "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(make_page(subprocess.check_output(sys.argv[1], text=True)))
