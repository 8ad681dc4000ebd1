"""load and save, called as onnx's are. docs/options.md describes the further options."""

from __future__ import annotations

import copy
import errno
import io
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any, Literal, TypedDict, TypeVar, Unpack

from onnxlight import _native
from onnxlight._errors import DecodeError, Error
from onnxlight._message import Message
from onnxlight._schema import ModelProto, TensorProto

Path = str | os.PathLike[str]
Format = Literal["protobuf", "textproto", "json", "ort"]
_M = TypeVar("_M", bound=Message)


class _TransferOptions(TypedDict, total=False):
    num_threads: int
    raw_data_threshold: int
    alignment: int
    skip_raw_data: bool
    min_parallel_block_size: int
    progress_callback: Callable[[int, int], object]


class LoadOptions(_TransferOptions, total=False):
    no_copy: bool
    file_load_mode: Literal["auto", "mmap", "stream"]
    touch_raw_data_pages: bool
    tiny_external_data_threshold: int
    max_recursion_depth: int
    max_tensor_size_bytes: int
    max_memory_bytes: int


class SaveOptions(_TransferOptions, total=False):
    use_external_data_location: bool
    max_external_file_size: int
    inline_alignment: int
    max_serialized_size_bytes: int
    allow_large_model_file: bool
    external_data_source: Path
    fsync: bool
    in_place: bool


def is_path(f: object) -> bool:
    return isinstance(f, str | os.PathLike)


def adopted(source: Any) -> Any:
    """Return our copy of a model of the onnx package, and anything else as it is."""
    name = getattr(getattr(source, "DESCRIPTOR", None), "full_name", None)
    if name != "onnx.ModelProto" or isinstance(source, Message | type):
        return source
    return load_model_from_string(source.SerializeToString(), no_copy=True)


def _path_of(f: Any) -> str | None:
    name: Any = f if is_path(f) else getattr(f, "name", None)
    return os.fsdecode(name) if is_path(name) else None


def _format_of(path: str | None, format: str | None) -> str:
    if format is None and path is not None and path.lower().endswith((".onnxtxt", ".onnxtext")):
        raise ValueError(f"{path}: only the onnx package has the format 'onnxtxt'")
    if format is None:
        return _native.format_of(path or "")
    if format not in ("protobuf", "textproto", "json", "ort"):
        raise ValueError(f"the format is 'protobuf', 'textproto', 'json' or 'ort', not {format!r}")
    return format


@contextmanager
def os_errors() -> Iterator[None]:
    """Raise the library's errors that end in the system's words as the matching OSError."""
    try:
        yield
    except Error as error:
        causes = {os.strerror(number): number for number in errno.errorcode}
        named = [cause for cause in causes if f": {cause}" in str(error)]
        if not named or isinstance(error, DecodeError):
            raise
        raise OSError(causes[max(named, key=len)], str(error)) from None


def _parse(kind: type[_M], content: bytes | str, format: str, options: Any) -> _M:
    if format in ("protobuf", "ort"):
        if not isinstance(content, bytes | bytearray | memoryview):
            raise TypeError(f"the format {format!r} needs bytes, not {type(content).__name__}")
        return _native.parse_bytes(kind, bytes(content), {**options, "_ort": format == "ort"})
    encoded = content.encode() if isinstance(content, str) else bytes(content)
    depth = options.get("max_recursion_depth", 100)
    if format == "json":
        return _native.parse_json(kind, encoded, False, depth)
    return _native.parse_text(kind, encoded, {"max_recursion_depth": depth})


def _read(kind: type[_M], f: Any, format: str, options: Any) -> _M:
    if not is_path(f) and not hasattr(f, "read"):
        hint = "; load_model_from_string takes bytes" if isinstance(f, bytes) else ""
        raise TypeError(f"expected a path or a file object, not {type(f).__name__}{hint}")
    try:
        if not is_path(f):
            return _parse(kind, f.read(), format, options)
        with open(f, "rb") as file:
            return _parse(kind, file.read(), format, options)
    except DecodeError as error:
        raise DecodeError(f"{_path_of(f) or 'the file'}: {error}") from None


class _Cleanup:
    def __init__(self, function: Callable[[], object]) -> None:
        self._function = function

    def __del__(self) -> None:
        self._function()


def _with_payloads(model: ModelProto) -> list[TensorProto]:
    return [tensor for tensor in _native.tensors_in(model, False) if tensor.HasField("raw_data")]


def load_model(
    f: Path | IO[bytes],
    format: Format | None = None,
    load_external_data: bool = True,
    *,
    keep_layout: bool = False,
    raw_data_callback: Callable[[TensorProto], Callable[[], object] | None] | None = None,
    **options: Unpack[LoadOptions],
) -> ModelProto:
    """Read a model of any size, in the format that its extension tells.

    With no_copy=True the weights are mapped, not read. External tensors become inline ones, as in
    onnx; with keep_layout they stay marked, and a save puts them in the same files again.
    """
    path = _path_of(f)
    kind = _format_of(path, format)
    with os_errors():
        is_text = kind in ("textproto", "json")
        if path is not None and is_path(f) and (format is None or not is_text):
            chosen = {"load_external_data": load_external_data, "_ort": kind == "ort"}
            model = _native.load(path, is_text, {**options, **chosen})
        else:
            model = _read(ModelProto, f, kind, options)
            if not model.HasField("graph") and not model.opset_import:
                raise DecodeError(f"{path or 'the file'}: it has no graph, so it is not a model")
            if load_external_data and path is not None and os.path.isfile(path):
                model = _native.load_data(model, os.path.dirname(path) or ".", dict(options))
    if not keep_layout:
        _native.inline_data(model)
    if raw_data_callback is not None:
        for tensor in _with_payloads(model):
            if cleanup := raw_data_callback(tensor):
                _native.tie_to_payload(tensor, _Cleanup(cleanup))
    return model


def load_external_data(model: ModelProto, base_dir: Path, **options: Unpack[LoadOptions]) -> None:
    """Bring external tensors into the model. After a failure it is as it was."""
    with os_errors():
        loaded = _native.load_data(model, os.fspath(base_dir) or ".", dict(options))
    _native.inline_data(loaded)
    # Tensor by tensor, so that the objects which the caller holds stay a part of the model.
    pairs = zip(_native.tensors_in(model, False), _native.tensors_in(loaded, False), strict=True)
    for tensor, content in pairs:
        if tensor.data_location == TensorProto.EXTERNAL:
            tensor.CopyFrom(content)


def load_model_from_string(
    s: bytes | str, format: Format = "protobuf", **options: Unpack[LoadOptions]
) -> ModelProto:
    """With no_copy=True the weights stay in the bytes, which they keep alive."""
    return _parse(ModelProto, s, _format_of(None, format), options)


def load_tensor(f: Path | IO[bytes], format: Format | None = None) -> TensorProto:
    return _read(TensorProto, f, _format_of(_path_of(f), format), {})


def load_tensor_from_string(s: bytes | str, format: Format = "protobuf") -> TensorProto:
    return _parse(TensorProto, s, _format_of(None, format), {})


def _write_unbuffered(content: bytes, f: io.RawIOBase) -> None:
    """One call may take only a part: on Linux, never more than 2 GiB."""
    rest = memoryview(content)
    while rest:
        written = f.write(rest)
        if not written:
            raise BlockingIOError(errno.EAGAIN, f"the file did not take its last {len(rest)} bytes")
        rest = rest[written:]


def _write(content: bytes, f: Any, options: Any) -> None:
    if is_path(f):
        _native.write_file(content, f, dict(options))
    elif isinstance(f, io.RawIOBase):
        _write_unbuffered(content, f)
    elif hasattr(f, "write"):
        f.write(content)
    else:
        raise TypeError(f"expected a path or a file object, not {type(f).__name__}")


def _mark_external(
    model: ModelProto, location: str, one_file: bool, threshold: int, attributes_too: bool
) -> None:
    large = [
        tensor
        for tensor in _native.tensors_in(model, not attributes_too)
        if tensor.HasField("raw_data") and _native.payload_size(tensor) >= threshold
    ]
    for index, tensor in enumerate(large):
        tensor.data_location = TensorProto.EXTERNAL
        del tensor.external_data[:]
        # Numbered, since a tensor's name could be that of any file of the folder.
        name = location if one_file else f"{location}.{index}"
        tensor.external_data.add(key="location", value=name)


def save_model(
    proto: ModelProto | bytes,
    f: Path | IO[bytes],
    format: Format | None = None,
    *,
    save_as_external_data: bool = False,
    all_tensors_to_one_file: bool = True,
    location: Path | None = None,
    size_threshold: int = 1024,
    convert_attribute: bool = False,
    raw_data_callback: Callable[[TensorProto], object] | None = None,
    **options: Unpack[SaveOptions],
) -> None:
    """Write a model, all or nothing. Unlike onnx.save, it leaves the model in memory as it is.

    A model that would pass 2 GB gets its weights in FILE.data. raw_data_callback may edit a copy
    of each tensor that has raw_data, and the copy is written.
    """
    model = ModelProto.FromString(proto) if isinstance(proto, bytes) else adopted(proto)
    if not isinstance(model, ModelProto):
        raise TypeError(f"expected an onnxlight.ModelProto or bytes, not {type(proto)}")
    path = _path_of(f)
    kind = _format_of(path, format)
    settings: dict[str, Any] = {**options, "_ort": kind == "ort"}
    if save_as_external_data or raw_data_callback is not None:
        model = copy.copy(model)
    if raw_data_callback is not None:
        for tensor in _with_payloads(model):
            raw_data_callback(tensor)

    data_file = ""
    if save_as_external_data:
        if path is None or not is_path(f) or kind != "protobuf":
            raise ValueError("external data needs a path, and the format 'protobuf'")
        name = os.fspath(location or f"{os.path.basename(path)}.data")
        _mark_external(model, name, all_tensors_to_one_file, size_threshold, convert_attribute)
        if all_tensors_to_one_file:
            data_file = name
            settings.setdefault("raw_data_threshold", 2**62)  # Only what is marked moves there.
    with os_errors():
        if kind in ("textproto", "json"):
            _write(_native.whole_text(model, kind == "json"), f, options)
        elif path is not None and is_path(f):
            _native.save(model, path, data_file, settings)
        else:
            _write(_native.serialize(model, settings), f, options)


def save_tensor(proto: TensorProto, f: Path | IO[bytes], format: Format | None = None) -> None:
    from onnxlight import json_format, text_format

    kind = _format_of(_path_of(f), format)
    if kind == "ort":
        raise ValueError("the format 'ort' holds only models")
    if kind == "json":
        content = json_format.MessageToJson(proto, preserving_proto_field_name=True).encode()
    elif kind == "textproto":
        content = text_format.MessageToString(proto).encode()
    else:
        content = proto.SerializeToString()
    with os_errors():
        _write(content, f, {})


load = load_model
load_from_string = load_model_from_string
save = save_model
