"""Protobuf's text format, with the calls of google.protobuf.text_format."""

from typing import TypeVar

from onnxlight import _native
from onnxlight._errors import DecodeError
from onnxlight._message import Message

_M = TypeVar("_M", bound=Message)

ParseError = DecodeError


def MessageToString(
    message: Message,
    as_utf8: bool = True,
    as_one_line: bool = False,
    use_short_repeated_primitives: bool = False,
    *,
    use_index_order: bool = False,
    use_field_number: bool = False,
    print_unknown_fields: bool = False,
) -> str:
    options = {
        "as_utf8": as_utf8,
        "as_one_line": as_one_line,
        "use_short_repeated_primitives": use_short_repeated_primitives,
        "use_index_order": use_index_order,
        "use_field_number": use_field_number,
        "hide_unknown_fields": not print_unknown_fields,
    }
    return _native.print_text(message, options).rstrip(" ")


def Parse(
    text: str | bytes,
    message: _M,
    allow_unknown_extension: bool = False,
    allow_field_number: bool = False,
    *,
    allow_unknown_field: bool = False,
    max_recursion_depth: int = 100,
    allow_overwrite: bool = False,
) -> _M:
    """Merge the text into the message, and return that. After an error it is as it was."""
    options = {
        "allow_unknown_extension": allow_unknown_extension,
        "allow_field_number": allow_field_number,
        "allow_unknown_field": allow_unknown_field,
        "max_recursion_depth": max_recursion_depth,
        "allow_overwrite": allow_overwrite,
    }
    encoded = text.encode() if isinstance(text, str) else text
    message.MergeFrom(_native.parse_text(type(message), encoded, options))
    return message


def Merge(
    text: str | bytes,
    message: _M,
    allow_unknown_extension: bool = False,
    allow_field_number: bool = False,
    *,
    allow_unknown_field: bool = False,
    max_recursion_depth: int = 100,
) -> _M:
    """As Parse, but a singular field may come twice."""
    return Parse(
        text,
        message,
        allow_unknown_extension,
        allow_field_number,
        allow_unknown_field=allow_unknown_field,
        max_recursion_depth=max_recursion_depth,
        allow_overwrite=True,
    )
