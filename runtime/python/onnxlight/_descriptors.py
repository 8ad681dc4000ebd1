"""Descriptors with protobuf's attributes, so that its text_format and json_format take them."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING, Any

from onnxlight import _native

if TYPE_CHECKING:
    from onnxlight._native import EnumFacts, FieldFacts, FileFacts, MessageFacts


class _Options:
    """ONNX's schemas set none that a descriptor would report."""

    deprecated = map_entry = message_set_wire_format = False

    def HasExtension(self, extension: object) -> bool:
        return False


class _Declaration:
    has_options = False

    def __init__(self, name: str, scope: str, file: FileDescriptor) -> None:
        self.name = name
        self.full_name = f"{scope}.{name}"
        self.file = file

    def GetOptions(self) -> _Options:
        return _Options()

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.full_name}>"


class EnumValueDescriptor(_Declaration):
    def __init__(self, name: str, number: int, index: int, enum: EnumDescriptor) -> None:
        super().__init__(name, enum.full_name.rpartition(".")[0], enum.file)
        self.number = number
        self.index = index
        self.type = enum


class EnumDescriptor(_Declaration):
    is_closed = True

    def __init__(self, facts: EnumFacts, file: FileDescriptor, parent: Descriptor | None) -> None:
        name, values = facts
        super().__init__(name, parent.full_name if parent else file.package, file)
        self.containing_type = parent
        self.values = [EnumValueDescriptor(*value, i, self) for i, value in enumerate(values)]
        self.values_by_name = {value.name: value for value in self.values}
        self.values_by_number = {value.number: value for value in self.values}


class OneofDescriptor(_Declaration):
    def __init__(self, name: str, parent: Descriptor) -> None:
        super().__init__(name, parent.full_name, parent.file)
        self.containing_type = parent
        self.index = len(parent.oneofs_by_name)
        self.fields: list[FieldDescriptor] = []


class FieldDescriptor(_Declaration):
    TYPE_DOUBLE, TYPE_FLOAT, TYPE_INT64, TYPE_UINT64, TYPE_INT32, TYPE_FIXED64 = range(1, 7)
    TYPE_FIXED32, TYPE_BOOL, TYPE_STRING, TYPE_GROUP, TYPE_MESSAGE, TYPE_BYTES = range(7, 13)
    TYPE_UINT32, TYPE_ENUM, TYPE_SFIXED32, TYPE_SFIXED64, TYPE_SINT32, TYPE_SINT64 = range(13, 19)
    CPPTYPE_INT32, CPPTYPE_INT64, CPPTYPE_UINT32, CPPTYPE_UINT64, CPPTYPE_DOUBLE = range(1, 6)
    CPPTYPE_FLOAT, CPPTYPE_BOOL, CPPTYPE_ENUM, CPPTYPE_STRING, CPPTYPE_MESSAGE = range(6, 11)
    LABEL_OPTIONAL, LABEL_REQUIRED, LABEL_REPEATED = range(1, 4)

    is_extension = is_required = has_default_value = False
    extension_scope = None

    def __init__(self, facts: FieldFacts, index: int, parent: Descriptor) -> None:
        name, self.number, self.type, self.cpp_type, self.label = facts[:5]
        self.json_name, self._type_name, self.is_packed, oneof = facts[5:]
        super().__init__(name, parent.full_name, parent.file)
        self.index = index
        self.camelcase_name = self.json_name
        self.containing_type = parent
        self.is_repeated = self.label == self.LABEL_REPEATED
        self.has_presence = not self.is_repeated
        self.containing_oneof = None
        if oneof is not None:
            new = OneofDescriptor(oneof, parent)
            self.containing_oneof = parent.oneofs_by_name.setdefault(oneof, new)
            self.containing_oneof.fields.append(self)

    @property
    def message_type(self) -> Descriptor | None:
        found = types().get(self._type_name or "")
        return found if isinstance(found, Descriptor) else None

    @property
    def enum_type(self) -> EnumDescriptor | None:
        found = types().get(self._type_name or "")
        return found if isinstance(found, EnumDescriptor) else None

    @property
    def default_value(self) -> Any:
        if self.is_repeated:
            return []
        by_type = {self.TYPE_MESSAGE: None, self.TYPE_STRING: "", self.TYPE_BYTES: b""}
        return by_type.get(self.type, 0.0 if self.type <= self.TYPE_FLOAT else 0)


class Descriptor(_Declaration):
    is_extendable = False
    extensions = extension_ranges = ()

    def __init__(self, facts: MessageFacts, file: FileDescriptor, parent: Descriptor | None):
        name, fields, messages, enums = facts
        super().__init__(name, parent.full_name if parent else file.package, file)
        self.containing_type = parent
        self.oneofs_by_name: dict[str, OneofDescriptor] = {}
        self.fields = [FieldDescriptor(field, i, self) for i, field in enumerate(fields)]
        self.fields_by_name = {field.name: field for field in self.fields}
        self.fields_by_number = {field.number: field for field in self.fields}
        self.fields_by_camelcase_name = {field.camelcase_name: field for field in self.fields}
        self.oneofs = list(self.oneofs_by_name.values())
        self.nested_types: list[Descriptor] = [Descriptor(inner, file, self) for inner in messages]
        self.nested_types_by_name = {inner.name: inner for inner in self.nested_types}
        self.enum_types = [EnumDescriptor(enum, file, self) for enum in enums]
        self.enum_types_by_name = {enum.name: enum for enum in self.enum_types}
        self.enum_values_by_name = {v.name: v for enum in self.enum_types for v in enum.values}

    def EnumValueName(self, enum: str, value: int) -> str:
        return self.enum_types_by_name[enum].values_by_number[value].name


class FileDescriptor:
    def __init__(self, facts: FileFacts) -> None:
        self.name, self.package, messages, enums = facts
        self.message_types_by_name = {each[0]: Descriptor(each, self, None) for each in messages}
        self.enum_types_by_name = {each[0]: EnumDescriptor(each, self, None) for each in enums}


@cache
def types() -> dict[str, Descriptor | EnumDescriptor]:
    """Return the descriptor of each message and enum, by its full name."""
    found: list[Descriptor | EnumDescriptor] = []
    for file in map(FileDescriptor, _native.describe_schemas()):
        found += [*file.message_types_by_name.values(), *file.enum_types_by_name.values()]
    for each in found:  # The list grows by what each message holds.
        if isinstance(each, Descriptor):
            found.extend([*each.nested_types, *each.enum_types])
    return {each.full_name: each for each in found}
