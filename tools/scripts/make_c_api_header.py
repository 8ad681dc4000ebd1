"""Write the declarations of onnxruntime's C API that the layer c_api is compiled against.

Of the real header it takes names, order and types: no comment, macro or name of a parameter.
"""

import argparse
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
GENERATED = ROOT / "runtime/onnxlight/c_api/generated"
# Callers fill or read these. Every other struct is only pointed to.
OPEN_STRUCTS = ("OrtAllocator", "OrtApiBase", "OrtCustomOp", "OrtEnvCreationOptions")
OTHER_TABLES = ("OrtModelEditorApi", "OrtCompileApi", "OrtEpApi", "OrtInteropApi")
# These differ from system to system, and must outlive the preprocessor.
KEPT_MACROS = ("ORT_API_CALL", "ORTCHAR_T")
FUNCTION_POINTER = re.compile(r"(.+?)\( ?(ORT_API_CALL)? ?\* ?(\w+)\) ?\((.*)\)")


def split(text: str, separator: str) -> list[str]:
    """Split where the separator stands outside all brackets."""
    parts, depth = [""], 0
    for character in text:
        depth += (character in "({") - (character in ")}")
        if character == separator and depth == 0:
            parts.append("")
        else:
            parts[-1] += character
    return [part.strip() for part in parts if part.strip()]


def with_includes(header: Path, seen: set[Path]) -> str:
    """Return the text with onnxruntime's own headers in place, and without the system's."""
    if header in seen:
        return ""
    seen.add(header)
    text = re.sub(r"^#(include <.*|pragma once)", "", header.read_text("utf-8"), flags=re.M)
    return re.sub(
        r'^#include "(.+)"',
        lambda match: with_includes(header.parent / match[1], seen),
        text,
        flags=re.M,
    )


def declarations_of(header: Path) -> list[str]:
    """Return the top-level declarations, as a C compiler sees them."""
    text = re.sub(
        rf"^#define ({'|'.join(KEPT_MACROS)})\b.*", "", with_includes(header, set()), flags=re.M
    )
    command = ["gcc", "-E", "-P", "-D__attribute__(x)=", "-xc", "-"]
    done = subprocess.run(command, input=text, capture_output=True, encoding="utf-8", check=True)
    return split(" ".join(done.stdout.split()), ";")


def plain_type(text: str) -> str:
    text = re.sub(r"\b(struct|enum) ", "", text).replace("OrtStatusPtr", "OrtStatus*")
    return re.sub(r" +\*", "*", text).strip()


def parameter_type(text: str) -> str:
    if pointer := FUNCTION_POINTER.fullmatch(text):
        return function_pointer(pointer, "")
    named = re.fullmatch(r"(.*[\w*][ *])(\w+)(\[\])?", text)
    if named is None or named[1].strip() == "const":
        return plain_type(text)
    return plain_type(named[1] + ("*" if named[3] else ""))


def parameter_types(text: str) -> str:
    return ", ".join(parameter_type(part) for part in split(text, ",") if part != "void")


def function_pointer(pointer: re.Match[str], name: str) -> str:
    declarator = f"{pointer[2] or ''}* {name}".strip()
    return f"{plain_type(pointer[1])} ({declarator})({parameter_types(pointer[4])})"


class Header:
    """The definitions of a header, by name."""

    def __init__(self, path: Path) -> None:
        self.version = int(re.findall(r"#define ORT_API_VERSION (\d+)", path.read_text("utf-8"))[0])
        self.enums: dict[str, list[str]] = {}
        self.structs: dict[str, list[str]] = {}
        self.callbacks: dict[str, str] = {}
        for declaration in declarations_of(path):
            self._add(declaration)

    def _add(self, declaration: str) -> None:
        body = re.fullmatch(
            r"(?:typedef )?(?:const )?(enum|struct) (\w+) \{(.*)\}(.*)", declaration
        )
        pointer = FUNCTION_POINTER.fullmatch(declaration.removeprefix("typedef "))
        if body and body[1] == "enum":
            self.enums[body[2]] = split(body[3], ",")
        elif body and "*" in body[4]:
            self.callbacks[body[4].strip("* ")] = f"const struct {body[2]}*"
        elif body:
            self.structs[body[2]] = split(body[3], ";")
        elif pointer and declaration.startswith("typedef"):
            self.callbacks[pointer[3]] = function_pointer(pointer, "")

    def slots(self, table: str) -> list[tuple[str, str, str]]:
        """Return the result, the name and the parameters of each entry."""
        pointers = [FUNCTION_POINTER.fullmatch(member) for member in self.structs[table]]
        return [(plain_type(p[1]), p[3], parameter_types(p[4])) for p in pointers if p]

    def members(self, struct: str) -> list[str]:
        members = []
        for member in self.structs[struct]:
            pointer = FUNCTION_POINTER.fullmatch(member)
            members.append(function_pointer(pointer, pointer[3]) if pointer else plain_type(member))
        return members


def types_text(header: Header) -> str:
    """Declare each type that the main table and the open structs lead to."""
    uses = [" ".join(slot) for slot in header.slots("OrtApi")]
    uses += [member for struct in OPEN_STRUCTS for member in header.members(struct)]
    used = set(re.findall(r"\w+", " ".join(uses)))
    for _ in header.callbacks:  # A callback may take another.
        for name in used & header.callbacks.keys():
            used |= set(re.findall(r"\w+", header.callbacks[name]))
    slot_names = {name for _, name, _ in header.slots("OrtApi")}
    pointed_to = used - slot_names - header.enums.keys() - header.callbacks.keys()
    lines = [f"struct {name};" for name in sorted(pointed_to) if name.startswith("Ort")]
    for name, values in header.enums.items():
        if name in used:
            lines += ["", f"enum {name} : int {{", *(f"  {value}," for value in values), "};"]
    lines += [""]
    lines += [f"using {name} = {text};" for name, text in header.callbacks.items() if name in used]
    for name in OPEN_STRUCTS:
        lines += ["", f"struct {name} {{", *(f"  {each};" for each in header.members(name)), "};"]
    return "\n".join(lines)


def slots_text(header: Header) -> str:
    return "\n".join(
        f"SLOT({result}, {name}, ({types}))" for result, name, types in header.slots("OrtApi")
    )


def other_tables_text(header: Header) -> str:
    """None of their entries is served, so it only matters which return a status."""
    return "\n".join(
        f"OTHER_SLOT({table}, {name}, {'true' if result == 'OrtStatus*' else 'false'})"
        for table in OTHER_TABLES
        for result, name, _ in header.slots(table)
    )


def files_of(header: Header) -> dict[str, str]:
    """Return the text of each generated file, by its name."""
    script = "tools/scripts/make_c_api_header.py"
    note = f"// Written by {script}, from version {header.version} of the API.\n"
    makers = {
        "types.inc": types_text,
        "slots.inc": slots_text,
        "other_tables.inc": other_tables_text,
    }
    return {name: f"{note}{make(header)}\n" for name, make in makers.items()}


def main() -> None:
    """Write the files."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("header", type=Path, help="onnxruntime's onnxruntime_c_api.h")
    for name, text in files_of(Header(parser.parse_args().header)).items():
        (GENERATED / name).write_text(text)


if __name__ == "__main__":
    main()
