"""Frees an imported onnx package of the 2 GB limit.

Its C++ code takes serialized bytes. It gets a model whose large tensors are references, and its
result gets them back, so its verdicts and names stay its own, and no weight is copied.
"""

from __future__ import annotations

import copy
import math
import os
from collections.abc import Callable
from functools import wraps
from importlib import import_module
from typing import Any

from onnxlight import _files, _native
from onnxlight._message import Message
from onnxlight._schema import ModelProto, TensorProto

PROTOBUF_LIMIT = 2**31 - 1
# onnx's checker looks for no file where a location starts with "#".
_PREFIX = "#onnxlight-"
_LARGE_BYTES = 2**20
# For a model that is too large even without those. Shapes, axes and scales are smaller still.
_SMALL_BYTES = 2**10
_TYPED_FIELDS = ["float_data", "int32_data", "int64_data", "double_data", "uint64_data"]


def _may_be_a_shape(tensor: TensorProto) -> bool:
    """With data_prop, inference reads each list of integers, however long."""
    return tensor.data_type in (TensorProto.INT32, TensorProto.INT64) and len(tensor.dims) <= 1


def _can_be_removed(tensor: TensorProto) -> bool:
    """The checker must see a faulty tensor, and reads the indices of a sparse one."""
    if _native.field_name_of(tensor) == "indices":
        return False
    stores = [bool(getattr(tensor, name)) for name in [*_TYPED_FIELDS, "string_data"]]
    if tensor.data_location == TensorProto.EXTERNAL or sum(stores) + ("raw_data" in tensor) != 1:
        return False
    return math.prod(tensor.dims) > 0 and _native.fills_its_shape(tensor)


class Skeleton:
    """A copy of a message without the values of its large tensors."""

    def __init__(self, message: Message) -> None:
        self.message = copy.copy(message)
        self._removed: list[TensorProto] = []
        is_tensor = isinstance(self.message, TensorProto)
        tensors: list[Any] = (
            [self.message] if is_tensor else _native.tensors_in(self.message, False)
        )
        for tensor in tensors:
            if tensor.ByteSize() >= _LARGE_BYTES and not _may_be_a_shape(tensor):
                self._remove(tensor)
        if self.message.ByteSize() > PROTOBUF_LIMIT:
            for tensor in tensors:
                if tensor.ByteSize() >= _SMALL_BYTES:
                    self._remove(tensor)

    def _remove(self, tensor: TensorProto) -> None:
        if not _can_be_removed(tensor):
            return
        location = f"{_PREFIX}{len(self._removed)}"
        self._removed.append(copy.copy(tensor))
        for name in [*_TYPED_FIELDS, "string_data", "raw_data", "external_data"]:
            tensor.ClearField(name)
        tensor.data_location = TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value=location)

    def restore(self, result: Message) -> None:
        for tensor in _native.tensors_in(result, False) if self._removed else []:
            location = tensor.external_data[0].value if tensor.external_data else ""
            if location.startswith(_PREFIX):
                original = self._removed[int(location.removeprefix(_PREFIX))]
                name = tensor.name  # The inliner may have changed it.
                tensor.CopyFrom(original)
                if name != original.name:
                    tensor.name = name


def _on_skeleton(function: Callable[..., Any]) -> Callable[..., Any]:
    """For a function whose first argument is a message, or the bytes of a model."""
    first_name = function.__code__.co_varnames[0]

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        if not arguments and first_name in keywords:
            arguments = (keywords.pop(first_name),)
        first = arguments[0] if arguments else None
        if isinstance(first, bytes) and len(first) > PROTOBUF_LIMIT:
            first = _files.load_model_from_string(first, no_copy=True)
        if not isinstance(first, Message):
            return function(*arguments, **keywords)
        skeleton = Skeleton(first)
        result = function(skeleton.message, *arguments[1:], **keywords)
        if isinstance(result, Message):
            skeleton.restore(result)
        return result

    return call


def _is_large_file(path: Any) -> bool:
    return _files.is_path(path) and os.path.isfile(path) and os.path.getsize(path) > PROTOBUF_LIMIT


def _write(model: ModelProto, path: Any) -> None:
    """Past the limit the weights go to FILE.data, so that other tools can read the model."""
    with _files.os_errors():
        if model.ByteSize() > PROTOBUF_LIMIT:
            folder = os.path.dirname(os.path.abspath(path))
            _native.save(model, path, "", {"num_threads": -1, "external_data_source": folder})
        else:
            _native.write_file(model, path, {})


def _is_binary_file(onnx: Any, f: Any, format: str | None) -> bool:
    if not _files.is_path(f):
        return False
    by_name = onnx.serialization.registry.get_format_from_file_extension(os.path.splitext(f)[1])
    return (format or by_name or "protobuf") == "protobuf"


def _adapt_files(onnx: Any) -> None:
    """The model's own file is read and written directly. onnx handles data files as it does."""
    their_load, their_save = onnx.load_model, onnx.save_model
    helper = onnx.external_data_helper

    @wraps(their_load)
    def load_model(f: Any, format: str | None = None, load_external_data: bool = True) -> Any:
        if not _is_binary_file(onnx, f, format):
            return their_load(f, format, load_external_data)
        with _files.os_errors():
            model = _native.parse_file(ModelProto, f, {})
        if load_external_data and any(
            "data_location" in t for t in _native.tensors_in(model, False)
        ):
            helper.load_external_data_for_model(model, os.path.dirname(os.path.abspath(f)))
        return model

    @wraps(their_save)
    def save_model(proto: Any, f: Any, format: str | None = None, **options: Any) -> None:
        if not _is_binary_file(onnx, f, format) or not isinstance(proto, ModelProto | bytes):
            their_save(proto, f, format, **options)
            return
        model = ModelProto.FromString(proto) if isinstance(proto, bytes) else proto
        if options.pop("save_as_external_data", False):
            helper.convert_model_to_external_data(model, **options)
        if any("data_location" in tensor for tensor in _native.tensors_in(model, False)):
            helper.write_external_data_tensors(model, os.path.dirname(os.path.abspath(f)))
        _write(model, f)

    onnx.load = onnx.load_model = load_model
    onnx.save = onnx.save_model = save_model


def _adapt_paths(onnx: Any) -> None:
    """onnx's C++ code reads these files itself, which fails for one over the limit."""
    check, infer = onnx.checker.check_model, onnx.shape_inference.infer_shapes_path

    @wraps(check)
    def check_model(model: Any, *arguments: Any, **keywords: Any) -> Any:
        source = _files.load(model, no_copy=True) if _is_large_file(model) else model
        return check(source, *arguments, **keywords)

    @wraps(infer)
    def infer_shapes_path(
        model_path: Any, output_path: Any = "", *flags: Any, **keywords: Any
    ) -> None:
        if not _is_large_file(model_path):
            infer(model_path, output_path, *flags, **keywords)
            return
        model = _files.load(model_path, load_external_data=False, no_copy=True)
        inferred = onnx.shape_inference.infer_shapes(model, *flags, **keywords)
        _files.save(inferred, output_path or model_path, allow_large_model_file=True)

    onnx.checker.check_model = check_model
    onnx.shape_inference.infer_shapes_path = infer_shapes_path


def adapt(onnx: Any) -> None:
    takes_a_message = {
        "checker": "check_attribute check_function check_graph check_model check_node check_tensor",
        "inliner": "inline_local_functions inline_selected_functions",
        "shape_inference": "infer_shapes",
        "version_converter": "convert_version",
    }
    for module_name, names in takes_a_message.items():
        module = import_module(f"onnx.{module_name}")
        for name in vars(module).keys() & names.split():  # An older onnx lacks some.
            setattr(module, name, _on_skeleton(getattr(module, name)))
    _adapt_files(onnx)
    _adapt_paths(onnx)
