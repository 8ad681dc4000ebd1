"""The package's exceptions, and onnxruntime's, which sessions raise."""


class Error(RuntimeError):
    """The base of the package's own exceptions."""


class BadModelError(Error):
    """The model breaks a rule of ONNX."""


class DecodeError(BadModelError):
    """Bytes or text that are not a valid message, or that pass a limit."""


class UnsupportedError(Error):
    """The model may be valid, but needs what onnxlight lacks."""


class BadInputError(Error, ValueError):
    """The arguments do not suit the model or the tensor."""


class SessionError(Error):
    """The base of the classes that onnxruntime has."""


class Fail(SessionError):
    """What has no class of its own, such as a kernel's failure or a run that was terminated."""


class InvalidArgument(SessionError):
    """An input or an output is unknown, or does not fit."""


class NoSuchFile(SessionError):
    """The model's file is missing."""


class RuntimeException(SessionError):
    """The memory ran out."""


class InvalidProtobuf(SessionError):
    """The file is not a model."""


class NotImplemented(SessionError):
    """An operator, a type or an option is not served."""


class InvalidGraph(SessionError):
    """The graph is faulty."""


# Programs catch these too. Nothing here raises them.
class NoModel(SessionError): ...


class EngineError(SessionError): ...


class ModelLoaded(SessionError): ...


class EPFail(SessionError): ...


class ModelLoadCanceled(SessionError): ...


class ModelRequiresCompilation(SessionError): ...


class NotFound(SessionError): ...


class DeviceReset(SessionError): ...


_BY_CODE: dict[int, tuple[type[SessionError], str]] = {
    1: (Fail, "FAIL"),
    2: (InvalidArgument, "INVALID_ARGUMENT"),
    3: (NoSuchFile, "NO_SUCHFILE"),
    6: (RuntimeException, "RUNTIME_EXCEPTION"),
    7: (InvalidProtobuf, "INVALID_PROTOBUF"),
    9: (NotImplemented, "NOT_IMPLEMENTED"),
    10: (InvalidGraph, "INVALID_GRAPH"),
}


def session_error(code: int, message: str) -> SessionError:
    """Return the exception for an OrtErrorCode, with the prefix that programs search for."""
    kind, name = _BY_CODE.get(code, _BY_CODE[1])
    return kind(f"[ONNXRuntimeError] : {code} : {name} : {message}")
