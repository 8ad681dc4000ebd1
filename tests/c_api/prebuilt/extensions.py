"""Runs two operators of onnxruntime-extensions' library, through a library of the C API."""

import ctypes
import sys

from answer import answer
from onnx import parser

from c_table import Table

STRING = 8
MODEL = """<ir_version: 9, opset_import: ["" : 18, "ai.onnx.contrib" : 1]>
    g (string[1] x) => (string[1] y) <string[1] tail = {"+cat"}>
    { joined = ai.onnx.contrib.StringConcat(x, tail)  y = ai.onnx.contrib.StringUpper(joined) }"""

operators, library = sys.argv[1:]
api = Table(library)
options = api.get("CreateSessionOptions")
env = api.get("CreateEnv", 2, b"extensions")
api.do("RegisterCustomOpsLibrary_V2", options, operators.encode())
model = parser.parse_model(MODEL).SerializeToString()
session = api.get("CreateSessionFromArray", env, model, len(model), options)
allocator = api.get("GetAllocatorWithDefaultOptions")
x = api.get("CreateTensorAsOrtValue", allocator, ctypes.byref(ctypes.c_int64(1)), 1, STRING)
api.do("FillStringTensorElement", x, b"dog", 0)
text = ctypes.create_string_buffer(16)
api.do("GetStringTensorElement", api.run(session, b"x", x, b"y"), 16, 0, text)
api.call("ReleaseSession", session)
answer(text.value.decode())
