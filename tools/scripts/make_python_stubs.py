"""Write the stubs of the Python package's messages and of its lazy names, from the built package.

Run it with build/release/python on PYTHONPATH. A test holds the stubs current.
"""

import subprocess
from pathlib import Path
from textwrap import indent
from typing import Any

import onnxlight
from onnxlight._descriptors import Descriptor, EnumDescriptor, FieldDescriptor, types

PACKAGE = Path(__file__).resolve().parents[2] / "runtime/python/onnxlight"
NOTICE = "# tools/scripts/make_python_stubs.py writes this file.\n"
SCHEMA_START = """
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar, SupportsIndex, TypeVar, overload

from onnxlight._message import EnumType, Message

_T = TypeVar("_T")
_Fields = Mapping[str, Any]

class _Repeated(Sequence[_T]):
    def __len__(self) -> int: ...
    @overload
    def __getitem__(self, index: SupportsIndex) -> _T: ...
    @overload
    def __getitem__(self, index: slice) -> list[_T]: ...
    def __delitem__(self, index: SupportsIndex | slice) -> None: ...
    def extend(self, values: Iterable[_T], /) -> None: ...
    def MergeFrom(self, values: Iterable[_T], /) -> None: ...
    def insert(self, index: int, value: _T, /) -> None: ...
    def pop(self, index: int = -1, /) -> _T: ...
    def remove(self, value: _T, /) -> None: ...
    def clear(self) -> None: ...
    def reverse(self) -> None: ...
    def sort(self, *, key: Callable[[_T], Any] | None = None, reverse: bool = False) -> None: ...

class RepeatedScalarContainer(_Repeated[_T]):
    def append(self, value: _T, /) -> None: ...
    @overload
    def __setitem__(self, index: SupportsIndex, value: _T) -> None: ...
    @overload
    def __setitem__(self, index: slice, value: Iterable[_T]) -> None: ...

class RepeatedCompositeContainer(_Repeated[_T]):
    def append(self, value: _T, /) -> _T: ...
    def add(self, **fields: Any) -> _T: ...
"""
TENSOR_METHODS = [
    "def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any: ...",
    "def __dlpack__(self, **request: Any) -> Any: ...",
    "def __dlpack_device__(self) -> tuple[int, int]: ...",
]


def element_type(field: FieldDescriptor) -> str:
    if field.message_type is not None:
        return field.message_type.full_name.removeprefix("onnx.")
    names = {field.TYPE_STRING: "str", field.TYPE_BYTES: "bytes"}
    return names.get(field.type, "float" if field.type <= field.TYPE_FLOAT else "int")


def field_lines(field: FieldDescriptor) -> list[str]:
    kind = element_type(field)
    if field.is_repeated:
        container = "Scalar" if field.message_type is None else "Composite"
        kind = f"Repeated{container}Container[{kind}]"
    elif field.message_type is None:
        return [f"{field.name}: {kind}"]
    return ["@property", f"def {field.name}(self) -> {kind}: ..."]


def argument(field: FieldDescriptor) -> str:
    kind = element_type(field) + (" | _Fields" if field.message_type else "")
    return f"{field.name}: {f'Iterable[{kind}]' if field.is_repeated else kind} | None = ..."


def declaration(declared: Descriptor | EnumDescriptor) -> str:
    if isinstance(declared, EnumDescriptor):
        form = "ClassVar[{}]" if declared.containing_type else "{}"
        names = [value.name for value in declared.values if not value.name.startswith("_")]
        lines = [f"{name}: {form.format('int')}" for name in names]
        return "\n".join([f"{declared.name}: {form.format('EnumType')}", *lines])
    inner: list[Any] = [*declared.enum_types, *declared.nested_types]
    lines = [declaration(each) for each in inner]
    lines += [line for field in declared.fields for line in field_lines(field)]
    lines += [f"def __init__(self, *, {', '.join(map(argument, declared.fields))}) -> None: ..."]
    lines += TENSOR_METHODS if declared.name == "TensorProto" else []
    return f"class {declared.name}(Message):\n" + indent("\n".join(lines), "    ")


def init_stub() -> str:
    members = vars(onnxlight)
    eager = [name for name in members["__all__"] if name not in members["_HOMES"]]
    homes = {
        name: "_errors" for name in ["NotImplemented", *eager] if name in vars(members["_errors"])
    }
    homes |= {"Message": "_message", **members["_HOMES"]}
    lines = [f"from onnxlight import {name} as {name}" for name in members["_SUBMODULES"]]
    lines += [f"from onnxlight.{home} import {name} as {name}" for name, home in homes.items()]
    return "\n".join([*lines, "from onnxlight._schema import *  # noqa: F403"])


def tidied(name: str, text: str) -> str:
    for verb in (["check", "--select=I", "--fix"], ["format"]):
        command = ["ruff", *verb, "--quiet", "--stdin-filename", str(PACKAGE / name)]
        text = subprocess.check_output(command, input=text, text=True, cwd=PACKAGE)
    return text


def stubs() -> dict[Path, str]:
    outermost = [each for each in types().values() if each.containing_type is None]
    schema = "\n\n".join([SCHEMA_START, *map(declaration, outermost)])
    texts = {"_schema.pyi": schema, "__init__.pyi": init_stub()}
    return {PACKAGE / name: tidied(name, f"{NOTICE}\n{text}\n") for name, text in texts.items()}


if __name__ == "__main__":
    for path, content in stubs().items():
        path.write_text(content)
