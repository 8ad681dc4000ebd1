"""Puts our messages under an installed onnx package, in place of its generated modules."""

from __future__ import annotations

import re
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from onnxlight import _errors, _native, _schema
from onnxlight._message import EnumType, Message
from onnxlight._stand_in import Finder

# In the order of describe_schemas.
_GENERATED = ["onnx.onnx_ml_pb2", "onnx.onnx_data_pb2", "onnx.onnx_operators_ml_pb2"]


def _has_protobuf() -> bool:
    return find_spec("google") is not None and find_spec("google.protobuf") is not None


def _join_protobuf() -> None:
    """Code that asks for protobuf's base class, or catches its error, then also takes ours."""
    from onnxlight._descriptors import types

    theirs = import_module("google.protobuf.message")
    if issubclass(_schema.ModelProto, theirs.Message):
        return
    for name in types():
        kind: Any = _schema
        for part in name.split(".")[1:]:
            kind = getattr(kind, part)
        if isinstance(kind, type):
            kind.__bases__ += (theirs.Message,)
    _errors.DecodeError.__bases__ += (theirs.DecodeError,)


def _serve_protobuf(finder: Finder) -> None:
    """For an onnx that was installed without it: the three modules that it imports."""

    def fill_message(module: ModuleType) -> None:
        vars(module).update(Message=Message, DecodeError=_errors.DecodeError, Error=_errors.Error)

    def fill_format(name: str, module: ModuleType) -> None:
        ours = vars(import_module(f"onnxlight.{name}"))
        vars(module).update({key: value for key, value in ours.items() if key[0].isupper()})

    if find_spec("google") is None:
        finder.serve("google", lambda module: None, [])
    finder.serve("google.protobuf", lambda module: None, [])
    finder.serve("google.protobuf.message", fill_message)
    for name in ("json_format", "text_format"):
        finder.serve(f"google.protobuf.{name}", partial(fill_format, name))


def _versions_in(folder: Path) -> list[tuple[str, int]]:
    """IR_VERSION is that of the installed package, whose checker refuses a newer one."""
    schema = (folder / "onnx-ml.proto").read_text(encoding="utf-8")
    found = re.findall(r"^\s*(_START_VERSION|IR_VERSION\w*) = (\w+);", schema, re.MULTILINE)
    return [(name, int(number, 0)) for name, number in found]


def _fill_generated(index: int, folder: Path, module: ModuleType) -> None:
    _join_protobuf()
    _, _, messages, enums = _native.describe_schemas()[index]
    members = vars(module)
    names = [facts[0] for facts in messages] + [facts[0] for facts in enums]
    members.update({name: getattr(_schema, name) for name in names})
    for name, values in enums:
        if name == "Version":
            values = _versions_in(folder)
            members[name] = EnumType("onnx.Version", values)
        members.update(values)


def _free_of_the_limit(onnx: ModuleType) -> None:
    from onnxlight import _large_models

    _large_models.adapt(onnx)


def install(finder: Finder, only_messages: bool) -> None:
    real = finder.find_installed("onnx")
    if real is None or real.origin is None:
        return
    for index, name in enumerate(_GENERATED):
        finder.serve(name, partial(_fill_generated, index, Path(real.origin).parent))
    if not _has_protobuf():
        _serve_protobuf(finder)
    if only_messages:
        finder.finished.pop("onnx", None)
    else:
        finder.finished["onnx"] = _free_of_the_limit
