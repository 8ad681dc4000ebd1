"""Tensors to and from numpy and DLPack."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from onnxlight import _native

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    from onnxlight._message import Message
    from onnxlight._schema import TensorProto

DLPACK_CPU = (1, 0)


def to_array(tensor: TensorProto) -> NDArray[Any]:
    """Return a read-only view of the elements, which outlives the tensor and any edit of it.

    Strings, typed fields and elements under 8 bits are converted.
    """
    return _native.to_array(tensor)


def from_array(array: ArrayLike, name: str | None = None, *, copy: bool = False) -> TensorProto:
    """Return a tensor that shares the array's memory, and so sees later writes to it.

    It is copied with `copy`, or if it is not compact, or holds strings or elements under 8 bits.
    """
    import numpy

    elements = numpy.asarray(array)
    if elements.dtype == object:
        # A session takes the text of any object, as onnxruntime does. A model should not store it.
        for element in elements.flat:
            if not isinstance(element, str | bytes):
                raise TypeError(f"an array of objects must hold str or bytes, not {type(element)}")
    return _message_of(_native.Value.of_array(array), name, copy)


def from_dlpack(source: Any, name: str | None = None, *, copy: bool = False) -> TensorProto:
    """Return a tensor that shares the memory of a compact one on the CPU, such as PyTorch's."""
    return _message_of(import_dlpack(source), name, copy)


def tensors(message: Message) -> list[TensorProto]:
    """Return each tensor inside a message: of subgraphs, functions and attributes too."""
    return _native.tensors_in(message, False)


def _message_of(value: _native.Value, name: str | None, copy: bool) -> TensorProto:
    tensor = (value.copied() if copy else value).to_message()
    if name:
        tensor.name = name
    return tensor


def import_dlpack(source: Any) -> _native.Value:
    """Take an object with __dlpack__, or a capsule."""
    if not hasattr(source, "__dlpack__"):
        return _native.Value.of_capsule(source)
    try:
        capsule = source.__dlpack__(max_version=(1, 1))
    except TypeError:  # How a producer from before DLPack 1.0 answers.
        capsule = source.__dlpack__()
    return _native.Value.of_capsule(capsule)


def export_dlpack(
    value: _native.Value,
    *,
    stream: object = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> object:
    """Serve a call of __dlpack__."""
    if stream not in (None, -1) or dl_device not in (None, DLPACK_CPU):
        raise BufferError("the tensor is on the CPU, which has no streams")
    try:
        exported = value.copied() if copy else value
        return exported.to_capsule(max_version is not None and max_version[0] >= 1)
    except ValueError as error:
        raise BufferError(str(error)) from None


def as_requested(array: Any, dtype: Any, copy: bool | None) -> Any:
    """Serve a call of __array__."""
    import numpy

    return numpy.array(array, dtype) if copy else numpy.asarray(array, dtype)
