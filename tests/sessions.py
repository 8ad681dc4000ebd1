"""Runs a model in our session, in onnxruntime and in ONNX's reference, and compares the results.

A value is a numpy array, a list of values, a dict, or None for an empty optional.
"""

import atexit
import os
import select
import struct
import subprocess
from dataclasses import dataclass

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from harness import SESSION_SERVER

NEWEST_ORT_OPSET = 23
SERVERS = {}


class SessionError(Exception):
    """Our session refused the model or its inputs."""

    def __init__(self, message, kind=""):
        super().__init__(message)
        self.kind = kind  # "bad model", "unsupported", "bad input", "memory limit" or "other".


@dataclass
class NodeReport:
    name: str
    domain: str
    op_type: str
    handling: str  # "plain", "tuned", "fused" or "custom".
    backend: str
    reason: str
    fallbacks: int
    fallback_reason: str
    fused_from: list  # Pairs of an operator and a name.


class Report:
    """A SessionReport, from the lists of texts that the server makes of it."""

    def __init__(self, lists):
        self.backends, self.notes, self.warnings, packed, *nodes = (x.tolist() for x in lists)
        self.packed_bytes = int(packed[0])
        self.nodes = [
            NodeReport(*x[:6], int(x[6]), x[7], list(zip(x[8::2], x[9::2], strict=True)))
            for x in nodes
        ]

    def only(self, op_type):
        (node,) = (node for node in self.nodes if node.op_type == op_type)
        return node


def type_of(value):
    if isinstance(value, list):
        return helper.make_sequence_type_proto(type_of(value[0]))
    if isinstance(value, dict):
        keys, values = (np.array(list(part)) for part in (value, value.values()))
        item = helper.make_tensor_type_proto(tensor_of(values).data_type, [])
        return helper.make_map_type_proto(tensor_of(keys).data_type, item)
    return helper.make_tensor_type_proto(tensor_of(value).data_type, np.shape(value))


def tensor_of(value, name=None):
    array = np.asarray(value)
    return numpy_helper.from_array(array.astype(object) if array.dtype.kind == "U" else array, name)


def node_model(op, inputs, outputs=1, opset=NEWEST_ORT_OPSET, domain="", constants=(), **attrs):
    """Return a model of one node, and its feeds. `constants` numbers the inputs to store in it."""
    names = ["" if value is None else f"x{index}" for index, value in enumerate(inputs)]
    stored = [tensor_of(inputs[index], names[index]) for index in constants]
    feeds = {
        name: value if isinstance(value, list | dict) else np.asarray(value)
        for index, (name, value) in enumerate(zip(names, inputs, strict=True))
        if name and index not in constants
    }
    results = [f"y{index}" for index in range(outputs)]
    graph = helper.make_graph(
        [helper.make_node(op, names, results, domain=domain, **attrs)],
        op,
        [helper.make_value_info(name, type_of(value)) for name, value in feeds.items()],
        [onnx.ValueInfoProto(name=name) for name in results],
        stored,
    )
    opsets = [helper.make_opsetid(domain, opset)]
    if domain:
        opsets.append(helper.make_opsetid("", NEWEST_ORT_OPSET))
    return helper.make_model(graph, opset_imports=opsets, ir_version=11), feeds


def to_message(value):
    message = onnx.OptionalProto()
    if isinstance(value, list):
        message.sequence_value.SetInParent()
        if all(isinstance(item, np.ndarray) for item in value):
            message.sequence_value.tensor_values.extend(map(tensor_of, value))
        else:
            message.sequence_value.optional_values.extend(map(to_message, value))
    elif isinstance(value, dict):
        is_text = any(isinstance(key, str) for key in value)
        message.map_value.key_type = onnx.TensorProto.STRING if is_text else onnx.TensorProto.INT64
        message.map_value.string_keys.extend(key.encode() for key in value if is_text)
        message.map_value.keys.extend(key for key in value if not is_text)
        message.map_value.values.tensor_values.extend(map(tensor_of, value.values()))
    elif value is not None:
        message.tensor_value.CopyFrom(tensor_of(value))
    return message


def from_message(message):
    if isinstance(message, onnx.TensorProto):
        return numpy_helper.to_array(message)
    if isinstance(message, onnx.MapProto):
        keys = [*message.keys, *(key.decode() for key in message.string_keys)]
        return dict(zip(keys, (item[()] for item in from_message(message.values)), strict=True))
    fields = [value for field, value in message.ListFields() if "_value" in field.name]
    if isinstance(message, onnx.SequenceProto):
        return [from_message(item) for items in fields for item in items]
    return from_message(fields[0]) if fields else None


def server_for(backend, threads, env):
    key = (backend, threads, tuple(sorted(env.items())))
    if key not in SERVERS or SERVERS[key].poll() is not None:
        SERVERS[key] = subprocess.Popen(
            [*SESSION_SERVER, backend, str(threads)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | env,
        )
        atexit.register(SERVERS[key].kill)
    return SERVERS[key]


def receive(server):
    head = server.stdout.read(8)
    assert len(head) == 8, f"the session ended with status {server.wait()}"
    return server.stdout.read(struct.unpack("<Q", head)[0])


def ask_server(request_name, model, feeds, backend="reference", threads=1, env=None, seconds=120):
    """Return the reply. A crash or a hang fails an assertion."""
    server = server_for(backend, threads, env or {})
    request = onnx.SequenceProto(name=request_name)
    for name, value in feeds.items():
        request.optional_values.append(to_message(value))
        request.optional_values[-1].name = name
    for message in (model.SerializeToString(), request.SerializeToString()):
        server.stdin.write(struct.pack("<Q", len(message)) + message)
    server.stdin.flush()
    if not select.select([server.stdout], [], [], seconds)[0]:
        server.kill()
    error, reply = receive(server), receive(server)
    if error:
        raise SessionError(error.decode(), reply.decode())
    return onnx.SequenceProto.FromString(reply)


def run_traced(model, feeds, *settings, **named_settings):
    """Return the outputs, and the operators that ran. The settings are those of ask_server."""
    message = ask_server("", model, feeds, *settings, **named_settings)
    return from_message(message), set(message.name.split())


def run_reported(model, feeds, *settings, memory_limit=2 << 30, **named_settings):
    """Return the outputs, and the session's report after the run."""
    reply = ask_server(str(memory_limit), model, feeds, *settings, **named_settings)
    *outputs, lists = from_message(reply)
    return outputs, Report(lists)


def run_ours(model, feeds, *settings, **named_settings):
    return run_traced(model, feeds, *settings, **named_settings)[0]


def run_ort(model, feeds):
    """With its optimizations off, so that each node runs as it is written."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    source = model.SerializeToString() if isinstance(model, onnx.ModelProto) else model
    return onnxruntime.InferenceSession(source, options).run(None, feeds)


def run_reference(model, feeds):
    with np.errstate(all="ignore"):
        return ReferenceEvaluator(model).run(None, feeds)


def assert_same(got, expected, rtol=1e-5, atol=1e-6):
    """Types and shapes must be equal, and so must all but floating-point elements."""
    if expected is None:
        assert got is None
    elif isinstance(expected, dict):
        assert got.keys() == expected.keys()
        for key, value in expected.items():
            assert_same(got[key], np.asarray(value, np.asarray(got[key]).dtype), rtol, atol)
    elif isinstance(expected, list | tuple):
        assert len(got) == len(expected)
        for mine, theirs in zip(got, expected, strict=True):
            assert_same(mine, theirs, rtol, atol)
    else:
        got, expected = np.asarray(got), np.asarray(expected)
        assert got.shape == expected.shape
        if expected.dtype.kind in "OU":
            assert got.tolist() == expected.tolist()
            return
        assert got.dtype == expected.dtype
        if "float" in got.dtype.name or "complex" in got.dtype.name:
            wide = np.complex128 if got.dtype.kind == "c" else np.float64
            np.testing.assert_allclose(got.astype(wide), expected.astype(wide), rtol, atol)
        else:
            np.testing.assert_array_equal(got, expected)


def check_node(op, inputs, oracle=run_ort, rtol=1e-5, atol=1e-6, **options):
    """Compare one node with an oracle, and return our outputs. `options` go to node_model."""
    model, feeds = node_model(op, inputs, **options)
    outputs = run_ours(model, feeds)
    assert_same(outputs, oracle(model, feeds), rtol, atol)
    return outputs
