"""Protobuf's JSON mapping, with the calls of google.protobuf.json_format."""

import json
from typing import Any, TypeVar

from onnxlight import _native
from onnxlight._errors import DecodeError
from onnxlight._message import Message

_M = TypeVar("_M", bound=Message)

ParseError = DecodeError


def MessageToDict(
    message: Message,
    always_print_fields_with_no_presence: bool = False,
    preserving_proto_field_name: bool = False,
    use_integers_for_enums: bool = False,
    *,
    unquote_int64_if_possible: bool = False,
) -> dict[str, Any]:
    options = {
        "always_print_fields_with_no_presence": always_print_fields_with_no_presence,
        "preserving_proto_field_name": preserving_proto_field_name,
        "use_integers_for_enums": use_integers_for_enums,
        "unquote_int64_if_possible": unquote_int64_if_possible,
    }
    fields: dict[str, Any] = json.loads(_native.print_json(message, options))
    return fields


def MessageToJson(
    message: Message,
    preserving_proto_field_name: bool = False,
    indent: int | None = 2,
    sort_keys: bool = False,
    use_integers_for_enums: bool = False,
    *,
    ensure_ascii: bool = True,
    always_print_fields_with_no_presence: bool = False,
    unquote_int64_if_possible: bool = False,
) -> str:
    fields = MessageToDict(
        message,
        always_print_fields_with_no_presence,
        preserving_proto_field_name,
        use_integers_for_enums,
        unquote_int64_if_possible=unquote_int64_if_possible,
    )
    return json.dumps(fields, indent=indent, sort_keys=sort_keys, ensure_ascii=ensure_ascii)


def Parse(
    text: str | bytes,
    message: _M,
    ignore_unknown_fields: bool = False,
    *,
    max_recursion_depth: int = 100,
) -> _M:
    """Merge the text into the message, and return that. After an error it is as it was."""
    encoded = text.encode() if isinstance(text, str) else text
    parsed = _native.parse_json(type(message), encoded, ignore_unknown_fields, max_recursion_depth)
    _clear_lists(message, parsed)
    message.MergeFrom(parsed)
    return message


def ParseDict(
    js_dict: dict[str, Any],
    message: _M,
    ignore_unknown_fields: bool = False,
    *,
    max_recursion_depth: int = 100,
) -> _M:
    text = json.dumps(js_dict)
    return Parse(text, message, ignore_unknown_fields, max_recursion_depth=max_recursion_depth)


def _clear_lists(message: Message, parsed: Message) -> None:
    """A list in JSON replaces the field, where a merge would extend it."""
    for number in set(message._set_fields()) & set(parsed._set_fields()):
        field = message.DESCRIPTOR.fields_by_number[number]
        if field.is_repeated:
            message.ClearField(field.name)
        elif field.message_type is not None:
            _clear_lists(getattr(message, field.name), getattr(parsed, field.name))
