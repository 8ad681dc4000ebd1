"""The methods of messages and repeated fields that need not be fast, and enums.

The classes that _native makes derive from these, and from its own bases.
"""

from __future__ import annotations

from collections.abc import MutableSequence

# Importing typing would take longer than all of the package.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any, ClassVar, NoReturn, Self, SupportsIndex

    from onnxlight._descriptors import Descriptor, EnumDescriptor, FieldDescriptor
    from onnxlight._native import MessageBase, RepeatedBase
else:
    MessageBase = RepeatedBase = object


class _LazyDescriptor:
    def __get__(self, instance: Any, owner: Any) -> Any:
        from onnxlight._descriptors import types

        if owner is Message:
            return None
        return types()[(owner if instance is None else instance)._full_name]


class EnumType:
    """The names and numbers of an enum."""

    ValueType = int
    DESCRIPTOR: EnumDescriptor

    def __init__(self, full_name: str, values: Iterable[tuple[str, int]]) -> None:
        self._full_name = full_name
        self._numbers = dict(values)
        self._names = {number: name for name, number in self._numbers.items()}
        vars(self).update(self._numbers)

    def Name(self, number: int) -> str:
        if number in self._names:
            return self._names[number]
        if not isinstance(number, int):
            raise TypeError(f"Enum value for {self._full_name} must be an int, not {number!r}")
        raise ValueError(f"Enum {self._full_name} has no name defined for value {number}")

    def Value(self, name: str) -> int:
        if name not in self._numbers:
            raise ValueError(f"Enum {self._full_name} has no value defined for name {name!r}")
        return self._numbers[name]

    def keys(self) -> list[str]:
        return list(self._numbers)

    def values(self) -> list[int]:
        return list(self._numbers.values())

    def items(self) -> list[tuple[str, int]]:
        return list(self._numbers.items())

    def __or__(self, other: Any) -> Any:
        """Let annotations such as `DataType | None` be evaluated."""
        return int | other

    __ror__ = __or__

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> int: ...
    else:
        DESCRIPTOR = _LazyDescriptor()


class Message(MessageBase):
    """The base of ONNX's messages, with protobuf's API."""

    __slots__ = ()
    if TYPE_CHECKING:
        DESCRIPTOR: ClassVar[Descriptor]
    else:
        DESCRIPTOR = _LazyDescriptor()

    @classmethod
    def FromString(cls, serialized: bytes | bytearray | memoryview) -> Self:
        message = cls()
        message.ParseFromString(serialized)
        return message

    def ListFields(self) -> list[tuple[FieldDescriptor, Any]]:
        """Return the fields that are set, with their values, by number."""
        fields = map(self.DESCRIPTOR.fields_by_number.__getitem__, self._set_fields())
        return [(field, getattr(self, field.name)) for field in fields]

    def IsInitialized(self, errors: list[str] | None = None) -> bool:
        """ONNX has no required fields."""
        return True

    def FindInitializationErrors(self) -> list[str]:
        return []

    def __copy__(self) -> Self:
        copy = type(self)()
        copy.CopyFrom(self)
        return copy

    def __deepcopy__(self, memo: object = None) -> Self:
        return self.__copy__()

    # The state is protobuf's, so each reads the other's pickles where the class names agree.
    def __getstate__(self) -> dict[str, bytes]:
        return {"serialized": self.SerializeToString()}

    def __setstate__(self, state: dict[str, bytes]) -> None:
        self.ParseFromString(state["serialized"])

    def __reduce__(self) -> tuple[type[Self], tuple[()], dict[str, bytes]]:
        return type(self), (), self.__getstate__()


class _Repeated(RepeatedBase):
    __slots__ = ()

    def pop(self, index: SupportsIndex = -1, /) -> Any:
        value = self[index]
        del self[index]
        return value

    def index(self, value: object, /, *bounds: int) -> int:
        return self[:].index(value, *bounds)

    def count(self, value: object, /) -> int:
        return self[:].count(value)

    def remove(self, value: object, /) -> None:
        self.extend(())  # As in protobuf, the message is present even after an error.
        for index, item in enumerate(self):
            if item == value:
                del self[index]
                return
        raise ValueError("remove(x): x not in container")

    def clear(self) -> None:
        if self:
            del self[:]

    def sort(self, *, key: Callable[[Any], Any] | None = None, reverse: bool = False) -> None:
        if self:
            self._reorder(sorted(self, key=key, reverse=reverse))

    def reverse(self) -> None:
        self._reorder(self[::-1])

    def __deepcopy__(self, memo: object = None) -> Self:
        copy = self._empty_like()
        copy.extend(self)
        return copy

    def __reduce__(self) -> NoReturn:
        from pickle import PickleError

        raise PickleError("can't pickle repeated fields, convert to list first")

    def __class_getitem__(cls, item: object) -> type[Self]:
        return cls


class RepeatedMessages(_Repeated):
    __slots__ = ()


class RepeatedScalars(_Repeated):
    __slots__ = ()

    def _reorder(self, values: list[Any]) -> None:
        self[:] = values

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        import numpy

        if copy is False:
            raise ValueError("a repeated field has no array to share")
        packed = self._packed()
        return numpy.asarray(self[:] if packed is None else numpy.frombuffer(*packed), dtype)


MutableSequence.register(_Repeated)
