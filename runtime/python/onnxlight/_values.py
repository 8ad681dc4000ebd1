"""onnxruntime's OrtValue, for the CPU."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Integral
from typing import Any

from onnxlight import _native
from onnxlight._errors import BadInputError
from onnxlight._native import Value
from onnxlight._tensors import DLPACK_CPU, as_requested, export_dlpack, import_dlpack


def require_cpu(device_type: str) -> None:
    if device_type.lower() != "cpu":
        raise BadInputError(f"onnxlight has no device {device_type!r}, only 'cpu'")


def onnx_type(element_type: Any) -> int:
    """Take a dtype, or a number of TensorProto.DataType."""
    is_number = isinstance(element_type, Integral)
    return int(element_type) if is_number else _native.type_of_dtype(element_type)


class OrtValue(Value):
    """An input or an output of a session. It shares the memory of the array that it is made of."""

    __slots__ = ()

    @classmethod
    def ortvalue_from_numpy(
        cls, numpy_obj: Any, /, device_type: str = "cpu", device_id: int = 0, vendor_id: int = -1
    ) -> OrtValue:
        require_cpu(device_type)
        return cls(Value.of_array(numpy_obj))

    @classmethod
    def ortvalue_from_numpy_with_onnx_type(cls, data: Any, /, onnx_element_type: int) -> OrtValue:
        """Take the array's bits for elements of another type of that width."""
        return cls(Value.of_array(data).reinterpreted(onnx_element_type))

    @classmethod
    def ortvalue_from_shape_and_type(
        cls,
        shape: Sequence[int],
        element_type: Any,
        device_type: str = "cpu",
        device_id: int = 0,
        vendor_id: int = -1,
    ) -> OrtValue:
        require_cpu(device_type)
        return cls(Value.zeros(onnx_type(element_type), list(shape)))

    @classmethod
    def from_dlpack(cls, data: Any, /) -> OrtValue:
        return cls(import_dlpack(data))

    def numpy(self) -> Any:
        """Return a view of a tensor, or a list or dict for a sequence or map."""
        return self.to_object()

    def update_inplace(self, data: Any) -> None:
        self.overwrite(data if isinstance(data, Value) else Value.of_array(data))

    def device_name(self) -> str:
        return "cpu"

    def has_value(self) -> bool:
        return self.kind() != "none"

    def is_tensor(self) -> bool:
        return self.kind() == "tensor"

    def is_tensor_sequence(self) -> bool:
        return self.kind() == "seq" and self.data_type().startswith("seq(tensor")

    def is_sparse_tensor(self) -> bool:
        return False

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return as_requested(self.numpy(), dtype, copy)

    def __dlpack__(self, **request: Any) -> object:
        return export_dlpack(self, **request)

    def __dlpack_device__(self) -> tuple[int, int]:
        return DLPACK_CPU
