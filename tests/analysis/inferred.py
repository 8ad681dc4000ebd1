"""Runs our shape inference, and compares what it finds with real values and with other types."""

import atexit
import functools
import struct
import subprocess
from dataclasses import dataclass

import numpy as np
import onnx
from onnx import helper

from harness import BUILD


@functools.cache
def server():
    process = subprocess.Popen(
        [BUILD / "bin/shapes_server"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    atexit.register(process.kill)
    return process


def receive():
    head = server().stdout.read(8)
    if len(head) != 8:
        status = server().wait()
        server.cache_clear()
        raise AssertionError(f"inference ended with status {status}")
    return server().stdout.read(struct.unpack("<Q", head)[0])


@dataclass
class Found:
    faults: list[str]  # Each is "kind: operator: message".
    values: dict[str, onnx.ValueInfoProto]

    def kinds(self):
        return {fault.split(":")[0] for fault in self.faults}

    def text(self, name):
        return text_of(self.values[name].type)


def infer(model, options="default"):
    """The options are "default", "every run" or "like onnx"."""
    for part in (options.encode(), model.SerializeToString()):
        server().stdin.write(struct.pack("<Q", len(part)) + part)
    server().stdin.flush()
    faults = receive().decode(errors="replace").splitlines()
    values = onnx.GraphProto.FromString(receive()).value_info
    return Found(faults, {value.name: value for value in values})


def sizes_of(tensor_type):
    """Return numbers, formulas and None, or None if the rank is unknown."""
    if not tensor_type.HasField("shape"):
        return None
    dims = tensor_type.shape.dim
    return [getattr(dim, kind) if (kind := dim.WhichOneof("value")) else None for dim in dims]


def inner_type(type_proto):
    kind = type_proto.WhichOneof("value")
    return getattr(getattr(type_proto, kind), "value_type" if kind == "map_type" else "elem_type")


def text_of(type_proto):
    kind = type_proto.WhichOneof("value")
    if kind is None:
        return "?"
    if kind not in ("tensor_type", "sparse_tensor_type"):
        return f"{kind.removesuffix('_type')}({text_of(inner_type(type_proto))})"
    tensor = getattr(type_proto, kind)
    name, sizes = onnx.TensorProto.DataType.Name(tensor.elem_type).lower(), sizes_of(tensor)
    if sizes is not None:
        name += f"[{','.join('?' if size is None else str(size) for size in sizes)}]"
    return name if kind == "tensor_type" else f"sparse({name})"


def graphs_of(graph):
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from graphs_of(attribute.g)


def undeclared(model):
    """Return a copy that declares only its inputs."""
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    for graph in graphs_of(copy.graph):
        del graph.value_info[:]
        for output in graph.output:
            output.ClearField("type")
    return copy


def symbols_of(model, feeds):
    """Return the size of each dim_param of the inputs."""
    symbols = {}
    for port in model.graph.input:
        declared, value = port.type, feeds.get(port.name)
        if isinstance(value, list) and value:
            declared, value = declared.sequence_type.elem_type, value[0]
        if isinstance(value, np.ndarray | onnx.TensorProto):
            shape = value.shape if isinstance(value, np.ndarray) else value.dims
            sizes = zip(sizes_of(declared.tensor_type) or (), shape, strict=False)
            symbols |= {name: size for name, size in sizes if isinstance(name, str)}
    return symbols


def evaluate(size, symbols):
    """Python is the oracle for what a formula means."""
    if not isinstance(size, str) or size in symbols:
        return symbols.get(size, size)
    for name in symbols:
        if not name.isidentifier():
            size = size.replace(f"({name})", str(symbols[name]))
    return eval(size, {"__builtins__": {"min": min, "max": max}}, symbols)


def contradicts(type_proto, value, symbols):
    """A value is as in sessions.py."""
    kind = type_proto.WhichOneof("value")
    if kind is None or value is None:
        return False
    if kind == "optional_type":
        return contradicts(inner_type(type_proto), value, symbols)
    if kind in ("sequence_type", "map_type"):
        if not isinstance(value, list if kind == "sequence_type" else dict):
            return True
        items = value if kind == "sequence_type" else []
        return any(contradicts(inner_type(type_proto), item, symbols) for item in items)
    if isinstance(value, list | dict):
        return True
    tensor = type_proto.tensor_type
    if isinstance(value, onnx.TensorProto):
        element_type, shape = value.data_type, list(value.dims)
    else:
        element_type, shape = helper.np_dtype_to_tensor_dtype(value.dtype), value.shape
    sizes = sizes_of(tensor)
    if tensor.elem_type not in (0, element_type):
        return True
    return sizes is not None and (
        len(sizes) != len(shape)
        or any(evaluate(s, symbols) not in (None, n) for s, n in zip(sizes, shape, strict=True))
    )


def contradictions(found, values, symbols):
    """Return a line for each value, by name, whose type or known elements are wrong."""
    lines = []
    for name, value in values.items():
        info = found.values.get(name)
        if info is None:
            continue
        if contradicts(info.type, value, symbols):
            lines.append(f"{name}: {found.text(name)} for {np.shape(value)} with {symbols}")
        elif info.doc_string and isinstance(value, np.ndarray):
            pairs = zip(info.doc_string.splitlines(), value.ravel().tolist(), strict=True)
            if any(text != "?" and evaluate(text, symbols) != number for text, number in pairs):
                lines.append(f"{name}: {info.doc_string!r} for {value} with {symbols}")
    return lines


def knows_less(ours, theirs):
    """Whether `theirs` has a kind, an element type, a rank or a number that `ours` lacks."""
    kind = theirs.WhichOneof("value")
    if kind is None:
        return False
    if kind != ours.WhichOneof("value"):
        return True
    if kind != "tensor_type":
        return knows_less(inner_type(ours), inner_type(theirs))
    if theirs.tensor_type.elem_type and not ours.tensor_type.elem_type:
        return True
    mine, other = sizes_of(ours.tensor_type), sizes_of(theirs.tensor_type)
    return other is not None and (
        mine is None
        or any(a is None and isinstance(b, int) for a, b in zip(mine, other, strict=False))
    )
