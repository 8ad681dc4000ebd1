"""Parses headers with libclang, and keeps the declarations that are meant for users."""

import subprocess
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from clang.cindex import AccessSpecifier, Cursor, CursorKind, Diagnostic, TranslationUnit

from api_reference.source import CLASSES, Source

FUNCTIONS = {
    CursorKind.CONSTRUCTOR,
    CursorKind.CONVERSION_FUNCTION,
    CursorKind.CXX_METHOD,
    CursorKind.DESTRUCTOR,
    CursorKind.FUNCTION_DECL,
    CursorKind.FUNCTION_TEMPLATE,
}
ALIASES = {CursorKind.TYPE_ALIAS_DECL, CursorKind.TYPE_ALIAS_TEMPLATE_DECL, CursorKind.TYPEDEF_DECL}
IMPORTS = {CursorKind.USING_DECLARATION, CursorKind.USING_DIRECTIVE, CursorKind.NAMESPACE_ALIAS}
VALUES = {CursorKind.CONCEPT_DECL, CursorKind.FIELD_DECL, CursorKind.VAR_DECL}
OTHERS = {CursorKind.ENUM_DECL, CursorKind.MACRO_DEFINITION}
SHOWN = CLASSES | FUNCTIONS | ALIASES | IMPORTS | VALUES | OTHERS

INTERNAL_NAMESPACES = {"detail", "external", "internal", "status_internal", "wire"}
# Kernels and shape rules report errors with the first three, and the options inherit from the last.
PUBLIC_IN_WIRE = {"Blame", "Fail", "Piece", "TransferOptions"}
PUBLIC_WITH_UNDERSCORE = {"_has_field_", "_touch_raw_data_pages"}
INTERNAL_MARK = "Internal"


@dataclass
class Declaration:
    name: str
    code: str
    namespace: str
    line: int
    comment: list[str]
    trailing_comment: str
    starts_paragraph: bool
    # False where the language, a base class or the enclosing class says what it means.
    needs_comment: bool
    # None unless it is a class.
    members: list["Declaration"] | None = None
    access: str = "public"


@dataclass
class Header:
    name: str
    comment: list[str]
    includes: list[str]
    declarations: list[Declaration] = field(default_factory=list)
    has_internal_names: bool = False


def is_marked_internal(comment: list[str]) -> bool:
    """Return whether a sentence of a comment starts with the mark."""
    sentences = " ".join(comment).split(". ")
    return any(sentence.split(" ")[0].rstrip(".:,") == INTERNAL_MARK for sentence in sentences)


def is_for_users(cursor: Cursor) -> bool:
    name = cursor.spelling
    if name.startswith(("_", "ONNX_LIGHT_", "<deduction")) and name not in PUBLIC_WITH_UNDERSCORE:
        return False
    if cursor.kind in CLASSES or cursor.kind == CursorKind.ENUM_DECL:
        if not cursor.is_definition():
            return False
    elif cursor.kind in FUNCTIONS | VALUES:
        parent = cursor.semantic_parent
        defined_outside_its_class = parent.kind in CLASSES and cursor.lexical_parent != parent
        if defined_outside_its_class:
            return False
    if cursor.access_specifier == AccessSpecifier.PROTECTED:
        return cursor.kind in FUNCTIONS
    if cursor.access_specifier == AccessSpecifier.PRIVATE:
        return bool(cursor.kind == CursorKind.CXX_METHOD and cursor.is_pure_virtual_method())
    return True


def needs_comment(cursor: Cursor, code: str, in_class: bool) -> bool:
    if cursor.kind in IMPORTS or code.endswith((" override", " final", "= delete")):
        return cursor.kind in CLASSES
    if cursor.spelling.startswith("operator") or cursor.spelling in ("begin", "end", "swap"):
        return False
    if not in_class:
        return True
    is_constructor_template = cursor.spelling.split("<")[0] == cursor.semantic_parent.spelling
    evident = {CursorKind.CONSTRUCTOR, CursorKind.DESTRUCTOR, CursorKind.FIELD_DECL, *ALIASES}
    return cursor.kind not in evident and not is_constructor_template


def spell(cursor: Cursor, source: Source) -> str:
    if cursor.kind == CursorKind.MACRO_DEFINITION:
        return source.macro_head(cursor)
    if cursor.kind == CursorKind.ENUM_DECL:
        return source.whole(cursor)
    if cursor.kind == CursorKind.CXX_METHOD and not source.is_written_out(cursor):
        arguments = ", ".join(f"{a.type.spelling} {a.spelling}" for a in cursor.get_arguments())
        code = f"{cursor.result_type.spelling} {cursor.spelling}({arguments})"
        code = code.replace(" & ", "& ").replace(" * ", "* ")
        return code + " const" * bool(cursor.is_const_method())
    if cursor.kind in CLASSES | FUNCTIONS:
        return source.head(cursor)
    return source.statement(cursor)


def members_of(cursor: Cursor) -> Iterator[Cursor]:
    for child in cursor.get_children():
        if child.kind == CursorKind.FRIEND_DECL:
            # Only these are declared nowhere else.
            friends = (c for c in child.get_children() if c.kind in FUNCTIONS)
            yield from (c for c in friends if c.spelling.startswith(("operator", "swap")))
        else:
            yield child


def declare(
    cursors: Iterable[tuple[str, Cursor]], source: Source, in_class: bool = False
) -> list[Declaration]:
    """Return what users may use of the cursors of one scope, each given with its namespace."""
    declarations: list[Declaration] = []
    hiding = False
    after_gap = True
    for namespace, cursor in cursors:
        if cursor.kind == CursorKind.CXX_ACCESS_SPEC_DECL:
            hiding, after_gap = False, True
        # libclang has no kind for a variable template.
        if cursor.kind not in SHOWN and cursor.kind != CursorKind.UNEXPOSED_DECL:
            continue
        comment, after_blank = source.comment_above(cursor)
        after_gap |= after_blank
        if comment or after_blank:
            hiding = is_marked_internal(comment)
        is_nameless = not cursor.spelling and cursor.kind not in IMPORTS
        if hiding or is_nameless or not is_for_users(cursor):
            # The comment of what is left out must not seem to serve the next one.
            after_gap |= bool(comment)
            continue
        code = spell(cursor, source)
        declaration = Declaration(
            name=cursor.spelling,
            code=code,
            namespace=namespace,
            line=cursor.extent.start.line,
            comment=comment,
            trailing_comment=source.comment_after(cursor),
            starts_paragraph=after_gap,
            needs_comment=needs_comment(cursor, code, in_class),
        )
        after_gap = False
        if cursor.access_specifier in (AccessSpecifier.PROTECTED, AccessSpecifier.PRIVATE):
            declaration.access = cursor.access_specifier.name.lower()
        if cursor.kind in CLASSES:
            members = ((namespace, member) for member in members_of(cursor))
            declaration.members = declare(members, source, in_class=True)
        if declarations and declarations[-1].line == declaration.line:
            earlier = declarations[-1]
            declaration.comment, declaration.starts_paragraph = [], False
            # The extent of b in `int a, b` holds a too.
            if code.startswith(earlier.code):
                earlier.code = code
                continue
        declarations.append(declaration)
    return declarations


def parse(names: list[str], include_folders: list[Path]) -> TranslationUnit:
    # The wheel of libclang lacks the headers that come with a compiler, such as stddef.h.
    builtin = subprocess.check_output(["g++", "-print-file-name=include"], text=True).strip()
    flags = ["-std=c++20", "-w", "-isystem", builtin, *(f"-I{path}" for path in include_folders)]
    unit = TranslationUnit.from_source(
        "all.cc",
        flags,
        unsaved_files=[("all.cc", "".join(f"#include <{name}>\n" for name in names))],
        options=TranslationUnit.PARSE_SKIP_FUNCTION_BODIES
        | TranslationUnit.PARSE_DETAILED_PROCESSING_RECORD,
    )
    if errors := [str(d) for d in unit.diagnostics if d.severity >= Diagnostic.Error]:
        raise SystemExit("\n".join(errors))
    return unit


def flatten(cursor: Cursor, namespace: str = "") -> Iterator[tuple[str, Cursor]]:
    """Yield the cursor, or all that it holds if it is a namespace."""
    if cursor.kind != CursorKind.NAMESPACE:
        yield namespace, cursor
        return
    inner = f"{namespace}::{cursor.spelling}".removeprefix("::")
    for child in cursor.get_children():
        yield from flatten(child, inner)


def is_in_public_namespace(namespace: str, cursor: Cursor) -> bool:
    if namespace.endswith("::wire") and cursor.spelling in PUBLIC_IN_WIRE:
        return True
    return INTERNAL_NAMESPACES.isdisjoint(namespace.split("::"))


def read_headers(names: list[str], include_folders: list[Path]) -> list[Header]:
    """Return the headers of these names. Each is read from the first folder that has it."""
    paths = {
        name: next(folder / name for folder in include_folders if (folder / name).exists())
        for name in names
    }
    found: dict[str, list[tuple[str, Cursor]]] = {str(path): [] for path in paths.values()}
    for cursor in parse(names, include_folders).cursor.get_children():
        file = cursor.location.file
        if file is not None and file.name in found:
            found[file.name] += flatten(cursor)

    headers = []
    for name, path in paths.items():
        source = Source(path)
        header = Header(name, source.opening_comment(), source.includes())
        cursors = [pair for pair in found[str(path)] if pair[1].kind in SHOWN or pair[0]]
        if not is_marked_internal(header.comment):
            # libclang lists macros first.
            cursors.sort(key=lambda pair: pair[1].extent.start.offset)
            public = (pair for pair in cursors if is_in_public_namespace(*pair))
            header.declarations = declare(public, source)
        header.has_internal_names = bool(cursors) and not header.declarations
        headers.append(header)
    return headers


def without_comment(declarations: list[Declaration], scope: str = "") -> Iterator[tuple[int, str]]:
    """Yield the line and the name of each declaration that needs a comment and has none.

    A comment serves those that follow it up to the next blank line. A class needs its own.
    """
    served = False
    for declaration in declarations:
        if declaration.starts_paragraph or declaration.members:
            served = False
        served |= bool(declaration.comment)
        if declaration.needs_comment and not served and not declaration.trailing_comment:
            yield declaration.line, scope + declaration.name
        yield from without_comment(declaration.members or [], f"{scope}{declaration.name}::")
