"""Load, edit and run ONNX models of any size. docs/python.md is the manual."""

from onnxlight import _schema
from onnxlight._errors import (
    BadInputError,
    BadModelError,
    DecodeError,
    EPFail,
    Error,
    Fail,
    InvalidArgument,
    InvalidGraph,
    InvalidProtobuf,
    NoSuchFile,
    RuntimeException,
    SessionError,
    UnsupportedError,
)
from onnxlight._errors import NotImplemented as NotImplemented
from onnxlight._message import Message
from onnxlight._schema import *  # noqa: F403

# The rest is imported on first use, so that a program pays only for what it calls.
# __init__.pyi has the same names.
_LAZY = {
    "_native": "__version__",
    "_files": "load load_model load_model_from_string load_from_string load_tensor "
    "load_tensor_from_string load_external_data save save_model save_tensor",
    "_tensors": "from_array from_dlpack tensors to_array",
    "_tools": "CheckError Difference Drawing Fault check diff draw extract infer_shapes optimize",
    "_runs": "ComparedValue Comparison Cost NodeTime OperatorTime Timing bench compare cost "
    "make_inputs run unsupported_operators",
    "_editing": "fix_sizes rename set_metadata to_float16",
    "_options": "ExecutionMode ExecutionOrder GraphOptimizationLevel RunOptions SessionOptions "
    "get_available_providers set_default_logger_severity",
    "_values": "OrtValue",
    "_session": "IOBinding InferenceSession ModelMetadata NodeArg",
    "_stand_in": "stand_in",
}
_HOMES = {name: module for module, names in _LAZY.items() for name in names.split()}
_SUBMODULES = ["json_format", "text_format"]

__all__ = [
    "BadInputError",
    "BadModelError",
    "DecodeError",
    "EPFail",
    "Error",
    "Fail",
    "InvalidArgument",
    "InvalidGraph",
    "InvalidProtobuf",
    "Message",
    "NoSuchFile",
    "RuntimeException",
    "SessionError",
    "UnsupportedError",
]
__all__ += [*_schema.__all__, *_HOMES, *_SUBMODULES]


def __getattr__(name: str) -> object:
    from importlib import import_module

    if name in _SUBMODULES:
        return import_module(f"onnxlight.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'onnxlight' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"onnxlight.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
