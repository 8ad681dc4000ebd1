"""Lays out the declarations of headers as Markdown pages."""

import itertools
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

from api_reference.declarations import Declaration, Header

WIDTH = 100


@dataclass
class Page:
    name: str
    title: str
    target: str
    # The page of the manual that shows its use.
    guide: str
    folders: tuple[str, ...]


PAGES = [
    Page("messages", "Messages and errors", "runtime", "generated-api", ("wire", "system", "bare")),
    Page("model", "Model files and tensors", "onnx", "external-data", ("onnx.h", "model")),
    Page("io", "Protobuf's streams", "runtime", "migration", ("io",)),
    Page("reflection", "Descriptors and reflection", "runtime", "reflection", ("reflection",)),
    Page("text", "The text format", "runtime", "text-format", ("text",)),
    Page("json", "JSON and the well-known types", "runtime", "json", ("json", "well_known")),
    Page("compat", "Protobuf's own names", "compat", "migration", ("compat",)),
    Page("ops", "The table of operators", "ops", "operator-table", ("ops",)),
    Page("core", "Sessions, tensors and backends", "core", "running", ("core",)),
    Page("kernels", "Kernels and their toolkit", "kernels", "custom-kernels", ("kernels",)),
    Page("cpu", "The CPU backend", "cpu", "cpu-backend", ("cpu",)),
    Page("ir", "The editable graph and patterns", "ir", "ir", ("ir",)),
    Page("analysis", "Shapes, checks and drawings", "analysis", "shape-inference", ("analysis",)),
    Page("passes", "Graph rewrites", "passes", "passes", ("passes",)),
    Page("weights", "Safetensors and the weight manager", "weights", "weights", ("weights",)),
    Page("ort", "The .ort format", "ort", "ort-format", ("ort",)),
    Page("workbench", "Testing, comparing and timing", "workbench", "analysis", ("workbench",)),
]

INDEX_START = """\
# API reference

These pages list the public names of the installed C++ headers, each with the comment from its
header. To learn how a task is done, start with the guide that the table names.
[All names](names.md) lists the classes, functions and constants in alphabetical order.

Names are in the namespace `onnx_light`, or in one inside it. Examples write `onnx`, which is an
alias of it. A comment may also cover the declarations that follow it up to the next blank line.
Constructors, operators and data members that have no comment are described by that of their class.

| page | CMake target | guide |
|---|---|---|
"""
INDEX_END = """
## What is left out

- The generated classes, such as `ModelProto` and `Timestamp`. [One page](../generated-api.md)
  gives the accessors of each kind of field, and the files in `schemas/` describe the fields.
- The types of DLPack and [onnxruntime's C API](../c-api.md), which those projects define.
- Private members, protected data, function bodies, macros that start with `ONNX_LIGHT_`, and all
  but two of the names that start with `_`.
- The namespaces `wire`, `detail`, `external`, `internal` and `status_internal`, which hold the
  implementation. Of `wire` the pages show `Fail` with its arguments, and the base of the options.
- Headers and declarations whose comment says "Internal". They are installed because other headers
  or our own libraries need them. Each page ends with its headers that have no public name.

## How the pages are made

`tools/scripts/make_reference.py` parses the headers with libclang and writes these pages, so change
the header and run it again. With `--uncommented` it lists the public names that lack a comment.
A test fails if there is one, or if a page is out of date.
"""


def wrapped(code: str, indent: str) -> list[str]:
    """Return a declaration in lines, broken after a template's head and between parameters."""
    if "\n" in code:
        return textwrap.indent(code, indent).split("\n")
    if code.startswith("template <"):
        depths = itertools.accumulate((c == "<") - (c == ">") for c in code)
        ends = (i + 1 for i, depth in enumerate(depths) if depth == 0 and code[i] == ">")
        if end := next(ends, 0):
            return [indent + code[:end], *wrapped(code[end:].strip(), indent)]
    first, *parts = re.split(r"(?<=,) ", code)
    lines = [indent + first]
    for part in parts:
        if len(lines[-1]) + 1 + len(part) <= WIDTH:
            lines[-1] += " " + part
        else:
            lines.append(f"{indent}    {part}")
    return lines


def code_lines(declarations: list[Declaration], indent: str = "") -> Iterator[str]:
    for index, declaration in enumerate(declarations):
        if index > 0 and declaration.starts_paragraph:
            yield ""
        if declaration.access != (declarations[index - 1].access if index > 0 else "public"):
            yield f"{indent[:-1]}{declaration.access}:"
        yield from (f"{indent}// {line}".rstrip() for line in declaration.comment)
        if declaration.members:
            lines = [*wrapped(declaration.code + " {", indent)]
            is_class = re.search(r"(^|> )class ", declaration.code)
            if is_class and declaration.members[0].access == "public":
                lines.append(f"{indent} public:")
            lines += [*code_lines(declaration.members, indent + "  "), indent + "};"]
        elif declaration.code.startswith("#"):
            lines = [declaration.code]
        else:
            end = ";" if declaration.members is None else " {};"
            lines = wrapped(declaration.code + end, indent)
        if declaration.trailing_comment:
            lines[-1] += f"  // {declaration.trailing_comment}"
        yield from lines


def prose(comment: list[str]) -> str:
    """Return a comment as Markdown, in which an indented line is code and the rest is text."""
    blocks = []
    for is_code, group in itertools.groupby(comment, lambda line: line.startswith("  ")):
        text = "\n".join(group).strip("\n")
        if is_code:
            blocks.append(f"```cpp\n{textwrap.dedent(text)}\n```")
        elif text:
            text = re.sub(r"(`[^`]*`)|([<*\[\\]|\b_)", lambda m: m[1] or "\\" + m[2], text)
            blocks.append(re.sub(r"docs/([\w-]+\.md)", r"[\1](../\1)", text))
    return "\n\n".join(blocks)


def anchor(heading: str) -> str:
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def short(header: Header) -> str:
    return header.name.removeprefix("onnxlight/")


def only_includes(header: Header) -> bool:
    return bool(header.includes) and not header.declarations and not header.has_internal_names


def own_names(header: Header) -> list[Declaration]:
    """Return one declaration for each name that a header defines, without its operators."""
    named = (d for d in header.declarations if d.needs_comment and d.name.isidentifier())
    return list({(d.namespace, d.name): d for d in named}.values())


def section(header: Header) -> list[str]:
    blocks = [f"## {short(header)}", prose(header.comment)]
    code = [f"#include <{header.name}>"]
    for namespace, group in itertools.groupby(header.declarations, lambda d: d.namespace):
        lines = "\n".join(code_lines(list(group)))
        code.append(f"namespace {namespace} {{\n\n{lines}\n\n}}" if namespace else lines)
    blocks.append("```cpp\n" + "\n\n".join(code) + "\n```")
    return [block for block in blocks if block]


def page_text(page: Page, headers: list[Header]) -> str:
    listed = [header for header in headers if header.declarations]
    contents = ["| header | declares |", "|---|---|"]
    for header in listed:
        names = ", ".join(dict.fromkeys(f"`{d.name}`" for d in own_names(header)))
        names = names or "It has other names for those of other headers."
        contents.append(f"| [{short(header)}](#{anchor(short(header))}) | {names} |")
    blocks = [
        f"# {page.title}",
        f"Link `onnxlight::{page.target}`. [The guide](../{page.guide}.md) has examples, and "
        "[the index](README.md) says how these pages are made from the headers.",
        "\n".join(contents),
        *(block for header in listed for block in section(header)),
    ]
    if gathering := [header for header in headers if only_includes(header)]:
        rows = ["| header | includes | comment |", "|---|---|---|"]
        for header in gathering:
            names = ", ".join(f"`{name.removeprefix('onnxlight/')}`" for name in header.includes)
            comment = " ".join(prose([line.strip() for line in header.comment]).split())
            rows.append(f"| `{short(header)}` | {names} | {comment} |")
        blocks += ["## Headers that only include others", "\n".join(rows)]
    if others := [f"`{short(h)}`" for h in headers if not h.declarations and h not in gathering]:
        blocks += ["## Headers without public names", textwrap.fill(", ".join(others) + ".", WIDTH)]
    return "\n\n".join(blocks) + "\n"


def names_text(headers_of: dict[str, list[Header]]) -> str:
    rows = sorted(
        (d.name.lower(), d.name, d.namespace, f"[{short(h)}]({page}.md#{anchor(short(h))})")
        for page, headers in headers_of.items()
        for h in headers
        for d in own_names(h)
    )
    lines = ["# All names", "", "| name | namespace | header |", "|---|---|---|"]
    for _, name, namespace, link in rows:
        lines.append(f"| `{name}` | {f'`{namespace}`' if namespace else ''} | {link} |")
    return "\n".join(lines) + "\n"


def make_pages(headers: list[Header]) -> dict[str, str]:
    """Return the text of each file of the reference."""
    page_of = {folder: page.name for page in PAGES for folder in page.folders}
    headers_of: dict[str, list[Header]] = {page.name: [] for page in PAGES}
    for header in headers:
        folder = header.name.split("/")[1]
        if folder not in page_of:
            raise SystemExit(f"{header.name} belongs to no page: add its folder in {__file__}")
        headers_of[page_of[folder]].append(header)
    if empty := [name for name, held in headers_of.items() if not held]:
        raise SystemExit(f"The build leaves out {', '.join(empty)}; the reference needs all parts")

    rows = "".join(
        f"| [{p.title}]({p.name}.md) | `onnxlight::{p.target}` | [{p.guide}](../{p.guide}.md) |\n"
        for p in PAGES
    )
    return {
        "README.md": INDEX_START + rows + INDEX_END,
        "names.md": names_text(headers_of),
        **{f"{page.name}.md": page_text(page, headers_of[page.name]) for page in PAGES},
    }
