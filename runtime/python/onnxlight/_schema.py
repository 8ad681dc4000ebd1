"""ONNX's messages and enums, made from the library's tables. _schema.pyi lists them."""

from __future__ import annotations

from onnxlight import _native
from onnxlight._message import EnumType, Message, RepeatedMessages, RepeatedScalars

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from onnxlight._native import EnumFacts, MessageFacts

_classes, _containers = _native.define_classes(Message, RepeatedScalars, RepeatedMessages)
RepeatedScalarContainer, RepeatedCompositeContainer = _containers


def _declare(scope: str, messages: list[MessageFacts], enums: list[EnumFacts]) -> dict[str, Any]:
    """Complete the classes of a file or a message, and return all that it declares."""
    declared: dict[str, Any] = {}
    for name, values in enums:
        declared[name] = EnumType(f"{scope}.{name}", values)
        declared.update(values)
    for name, fields, inner_messages, inner_enums in messages:
        full_name = f"{scope}.{name}"
        members = _declare(full_name, inner_messages, inner_enums)
        members |= {f"{field[0].upper()}_FIELD_NUMBER": field[1] for field in fields}
        members |= {"_full_name": full_name, "__qualname__": full_name.partition(".")[2]}
        declared[name] = _classes[full_name]
        for key, member in members.items():
            setattr(declared[name], key, member)
    return declared


def _summary(message: Any) -> str:
    """A notebook shows the repr of a cell's result, and a model's text may take gigabytes."""
    graph = message.graph if hasattr(message, "graph") else message
    return f"<{type(message).__name__} {graph.name!r} with {len(graph.node)} nodes>"


__all__ = ["RepeatedCompositeContainer", "RepeatedScalarContainer"]
for _, _package, _messages, _enums in _native.describe_schemas():
    _declared = _declare(_package, _messages, _enums)
    globals().update(_declared)
    __all__ += [name for name in _declared if not name.startswith("_")]
for _name in ("ModelProto", "GraphProto", "FunctionProto"):
    globals()[_name].__repr__ = _summary


def _export(tensor: Any, **request: Any) -> object:
    from onnxlight._tensors import export_dlpack

    return export_dlpack(_native.Value.of_message(tensor), **request)


def _array(tensor: Any, dtype: Any = None, copy: bool | None = None) -> object:
    from onnxlight._tensors import as_requested

    return as_requested(_native.to_array(tensor), dtype, copy)


_classes["onnx.TensorProto"].__array__ = _array
_classes["onnx.TensorProto"].__dlpack__ = _export
_classes["onnx.TensorProto"].__dlpack_device__ = lambda _: (1, 0)  # kDLCPU
