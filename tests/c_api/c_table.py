"""Calls a library of onnxruntime's C API through ctypes, by the names in our own header."""

import ctypes
import re
from pathlib import Path

LAYER = Path(__file__).resolve().parents[2] / "runtime/onnxlight/c_api"
SLOT_FILES = [LAYER / "generated/slots.inc", LAYER / "newer_slots.inc"]
# The result, the name and the parameters of each.
SLOTS = re.findall(
    r"^SLOT\((.+?), (\w+), \((.*)\)\)$", "".join(path.read_text() for path in SLOT_FILES), re.M
)
PLACES = {name: place for place, (_, name, _) in enumerate(SLOTS)}
POINTER = ctypes.c_void_p


class StatusError(Exception):
    def __init__(self, code, message):
        super().__init__(message)
        self.code = code


def function_at(address):
    """Every parameter and result that the tests need fits a pointer."""
    return lambda *words: ctypes.CFUNCTYPE(POINTER, *[POINTER] * len(words))(address)(*words)


class Table:
    def __init__(self, path, version=14):
        library = ctypes.CDLL(str(path))
        library.OrtGetApiBase.restype = ctypes.POINTER(POINTER)
        self.slots = ctypes.cast(
            function_at(library.OrtGetApiBase()[0])(version), ctypes.POINTER(POINTER)
        )

    def call(self, name, *words):
        return function_at(self.slots[PLACES[name]])(*words)

    def check(self, status):
        if status:
            code = (self.call("GetErrorCode", status) or 0) & 0xFFFFFFFF
            message = ctypes.string_at(self.call("GetErrorMessage", status)).decode()
            self.call("ReleaseStatus", status)
            raise StatusError(code, message)

    def do(self, name, *words):
        self.check(self.call(name, *words))

    def get(self, name, *words):
        """Return what the entry writes to its last parameter."""
        result = POINTER()
        self.do(name, *words, ctypes.byref(result))
        return result.value or 0

    def run(self, session, input_name, value, output_name):
        names = [ctypes.byref(ctypes.c_char_p(name)) for name in (input_name, output_name)]
        return self.get(
            "Run", session, None, names[0], ctypes.byref(POINTER(value)), 1, names[1], 1
        )
