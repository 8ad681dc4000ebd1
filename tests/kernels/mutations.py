"""Random changes to a model and its inputs. Tensors stay well formed, so that kernels see them."""

import math
import struct
from functools import cache

import numpy as np
import onnx
from onnx import AttributeProto, TensorProto, helper, numpy_helper
from onnxruntime.capi._pybind_state import get_all_operator_schema

from newest_schemas import newest_schemas

MOST_ELEMENTS = 20_000
SMALL = [0, 0, 1, 1, 2, 2, 3, 4, 5, 7, 8, 16, 17, 33]
LARGE = [255, 4096, 2**16, 2**24, 2**31 - 1, 2**31, 2**32, 2**32 + 1, 2**40, 2**57, 2**62]
INTEGERS = [*SMALL, *SMALL, -1, -1, -2, -3, -5, *LARGE, *(-x for x in LARGE[4:])]
INTEGERS += [2**63 - 1, 2**63 - 2, -(2**63), 1 - 2**63] * 2
FLOATS = [0.0, -0.0, 0.5, 1.0, -1.0, 2.5, 1e-3, 1e-40, 300.0, 3e9, -3e9, 1e19, 3e38, -3e38]
FLOATS += [math.inf, -math.inf, math.nan, math.nan]
TEXTS = [b"", b" ", b"a", b"-1", b"1e999", b"nan", b"\xff\xfe", b"\0", "é ß".encode(), b"(", b"..."]
# The onnx that the tests import does not know these types.
FLOAT6 = {"float6e2m3": 27, "float6e3m2": 28}
BITS = {TensorProto.STRING: 0} | dict.fromkeys(FLOAT6.values(), 6)
for number in helper.get_all_tensor_dtypes() - {TensorProto.STRING}:
    eight = np.zeros(8, helper.tensor_dtype_to_np_dtype(number))
    BITS[number] = len(numpy_helper.from_array(eight).raw_data)
# Those of the standard's attributes that no example spells.
WORDS = """VALID SAME_UPPER SAME_LOWER NOTSET reverse bidirectional Affine ScaledTanh HardSigmoid
SOFTMAX SOFTMAX_ZERO LOGISTIC PROBIT AVERAGE MIN MAX L1 POLY SIGMOID LINEAR DENSE TO_STRING TO_INT64
BRANCH_GT BRANCH_EQ LEAF IDF TFIDF bilinear tf_half_pixel_for_nn"""


@cache
def attribute_types():
    """For each operator, the attributes that any of its versions has."""
    found = {}
    for schema in get_all_operator_schema() + newest_schemas():
        types = {name: int(attribute.type) for name, attribute in schema.attributes.items()}
        found.setdefault((schema.domain, schema.name), {}).update(types)
    return {key: sorted(types.items()) for key, types in found.items()}


def graphs_in(graph):
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from graphs_in(attribute.g)


def tensors_of(feed):
    return (
        [feed.tensor_value] if feed.HasField("tensor_value") else feed.sequence_value.tensor_values
    )


def make_raw(tensor):
    if tensor.data_type in FLOAT6.values() and not tensor.HasField("raw_data"):
        tensor.ClearField("int32_data")
        resize(tensor, list(tensor.dims))
    elif tensor.data_type != TensorProto.STRING and not tensor.HasField("raw_data"):
        tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor), tensor.name))


def cycled(items, count):
    return (items * (count // len(items) + 1))[:count]


def resize(tensor, dims):
    """Repeat or cut the elements. A shape that would have too many becomes an empty one."""
    if math.prod(dims) > MOST_ELEMENTS:
        if len(dims) == 1:
            return
        dims[dims.index(min(dims))] = 0
    count = math.prod(dims)
    tensor.dims[:] = dims
    if tensor.data_type == TensorProto.STRING:
        tensor.string_data[:] = cycled(list(tensor.string_data) or [b"1"], count)
    else:
        tensor.raw_data = cycled(
            tensor.raw_data or b"\0", (count * BITS[tensor.data_type] + 7) // 8
        )
    if tensor.data_type == TensorProto.BOOL:
        tensor.raw_data = bytes(map(bool, tensor.raw_data))


def retype(tensor, data_type):
    plain = range(TensorProto.FLOAT, TensorProto.UINT64 + 1)
    if tensor.raw_data and {tensor.data_type, data_type} <= set(plain) - {TensorProto.STRING}:
        old, new = map(helper.tensor_dtype_to_np_dtype, (tensor.data_type, data_type))
        with np.errstate(all="ignore"):
            tensor.raw_data = np.frombuffer(tensor.raw_data, old).astype(new).tobytes()
    else:
        tensor.ClearField("raw_data" if data_type == TensorProto.STRING else "string_data")
    tensor.data_type = data_type
    if math.prod(tensor.dims) > MOST_ELEMENTS:
        tensor.dims[:] = [1] * len(tensor.dims)
    resize(tensor, list(tensor.dims))


class Mutator:
    def __init__(self, rng, examples):
        self.rng = rng
        self.words = {}
        for example in examples:
            for node in example.model.graph.node:
                for attribute in node.attribute:
                    words = self.words.setdefault(attribute.name, {})
                    words |= dict.fromkeys(filter(None, [attribute.s, *attribute.strings]))
        self.changes = {
            self.change_dimension: 4,
            self.change_rank: 2,
            self.change_dimension_everywhere: 5,
            self.change_rank_everywhere: 2,
            self.change_type: 1,
            self.change_type_everywhere: 3,
            self.change_elements: 7,
            self.change_attribute: 8,
            self.drop_attribute: 1,
            self.change_inputs: 2,
            self.change_outputs: 1,
            self.change_opset: 2,
            self.make_constant: 2,
        }

    def mutate(self, model, feeds):
        """Make one change in place."""
        self.model, self.feeds = model, feeds
        graphs = list(graphs_in(model.graph))
        nodes = [node for graph in graphs for node in graph.node]
        self.node = self.rng.choice(nodes)
        self.tensors = [
            *(tensor for feed in feeds.optional_values for tensor in tensors_of(feed)),
            *(tensor for graph in graphs for tensor in graph.initializer),
            *(each.t for node in nodes for each in node.attribute if each.HasField("t")),
        ]
        for tensor in self.tensors:
            make_raw(tensor)
        # Else the session would refuse most changes before a kernel saw them.
        for port in (*model.graph.input, *model.graph.output):
            port.ClearField("type")
        self.tensor = self.rng.choice(self.tensors or [TensorProto(data_type=1, dims=[0])])
        self.rng.choices(list(self.changes), list(self.changes.values()))[0]()

    def size(self):
        return self.rng.choice(SMALL if self.rng.random() < 0.75 else LARGE)

    def change_list(self, items, make):
        """Return the items with one or all replaced, one more, one fewer, or none."""
        items, action = list(items), self.rng.random()
        place = self.rng.randrange(len(items) + 1)
        if action < 0.5 and items:
            items[place - 1] = make()
        elif action < 0.7 and items:
            items = [make()] * len(items)
        elif action < 0.85 or not items:
            items.insert(place, make())
        elif action < 0.96:
            del items[place - 1]
        else:
            items = []
        return items

    def change_dimension(self):
        resize(self.tensor, self.change_list(self.tensor.dims, self.size))

    def change_rank(self):
        dims = list(self.tensor.dims)
        ranks = [[], [math.prod(dims)], dims[1:], dims[::-1], [1, *dims], [*dims, *[1] * 9]]
        resize(self.tensor, self.rng.choice(ranks))

    def change_dimension_everywhere(self):
        """Inputs then still fit each other."""
        old, new = self.rng.choice(self.tensor.dims or [1]), self.size()
        axis = self.rng.choice([None, None, 0, 1, -1])
        for tensor in self.tensors:
            dims = list(tensor.dims)
            for place, dim in enumerate(dims):
                if dim == old and axis in (None, place, place - len(dims)):
                    dims[place] = new
            resize(tensor, dims)

    def change_rank_everywhere(self):
        rank = len(self.tensor.dims)
        place = self.rng.randrange(rank + 1)
        extra = self.rng.choice([[], [self.size()], [0, self.rng.choice(LARGE)]])
        for tensor in self.tensors:
            if len(dims := list(tensor.dims)) == rank:
                resize(tensor, dims[:place] + extra + dims[place + (not extra) :])

    def change_type(self):
        retype(self.tensor, self.rng.choice(sorted(BITS)))

    def change_type_everywhere(self):
        common = [TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.INT32, TensorProto.INT64] * 4
        old, new = self.tensor.data_type, self.rng.choice(sorted(BITS) + common)
        for tensor in self.tensors:
            if tensor.data_type == old:
                retype(tensor, new)

    def element(self):
        """The bytes of an extreme value."""
        if self.tensor.data_type in FLOAT6.values():
            return self.rng.randbytes(1)
        dtype = helper.tensor_dtype_to_np_dtype(self.tensor.data_type)
        if dtype.kind in "iu":
            top = 2 ** (8 * dtype.itemsize - 1)
            value = self.rng.choice(INTEGERS + [top, top - 1] * 3) % (2 * top)
            return value.to_bytes(dtype.itemsize, "little")
        if dtype.kind in "bfc":
            with np.errstate(all="ignore"):
                return np.array(self.rng.choice([*FLOATS, 1e308])).astype(dtype).tobytes()
        return struct.pack("<H", self.rng.choice([0, 0x7F80, 0x7F7F, 0x8888, 0xFFFF]))[
            : dtype.itemsize
        ]

    def change_elements(self):
        tensor = self.tensor
        if tensor.string_data:
            tensor.string_data[self.rng.randrange(len(tensor.string_data))] = self.rng.choice(TEXTS)
        elif data := bytearray(tensor.raw_data):
            width = len(element := self.element())
            count = len(data) // width
            if self.rng.random() < 0.25:
                data = bytearray(element * count)
            for _ in range(self.rng.choice([0, 1, 1, 1, 2, 4])):
                # Files keep their sizes and offsets near the start.
                start = self.rng.randrange(min(count, self.rng.choice([64, count]))) * width
                data[start : start + width] = self.element()
            tensor.raw_data = bytes(data)

    def word(self, name):
        known = list(self.words.get(name, []))
        word = self.rng.choice(
            self.rng.choice([known or TEXTS, known or TEXTS, TEXTS, WORDS.encode().split()])
        )
        if word and name == "equation":
            letters = [bytes([letter]) for letter in word]
            return b"".join(self.change_list(letters, lambda: self.rng.choice(letters)))
        return word

    def change_attribute(self):
        node, rng = self.node, self.rng
        known = attribute_types().get((node.domain, node.op_type), [])
        present = [(attribute.name, attribute.type) for attribute in node.attribute]
        name, kind = rng.choice(known + present * 2 or [("axis", AttributeProto.INT)])
        attribute = next((each for each in node.attribute if each.name == name), None)
        if attribute is None:
            attribute = node.attribute.add(name=name, type=kind)
            spatial = max(len(self.tensor.dims) - 2, 1)
            if kind == AttributeProto.INTS:
                attribute.ints[:] = [1] * spatial * (2 if name == "pads" else 1)
        match attribute.type:
            case AttributeProto.INT:
                attribute.i = rng.choice(rng.choice([INTEGERS, INTEGERS, [0, 1], range(-4, 27)]))
            case AttributeProto.FLOAT:
                attribute.f = rng.choice(FLOATS)
            case AttributeProto.STRING:
                attribute.s = self.word(name)
            case AttributeProto.INTS:
                attribute.ints[:] = self.change_list(attribute.ints, lambda: rng.choice(INTEGERS))
            case AttributeProto.FLOATS:
                attribute.floats[:] = self.change_list(attribute.floats, lambda: rng.choice(FLOATS))
            case AttributeProto.STRINGS:
                attribute.strings[:] = self.change_list(attribute.strings, lambda: self.word(name))
            case AttributeProto.TENSOR:
                attribute.t.CopyFrom(TensorProto.FromString(self.tensor.SerializeToString()))

    def drop_attribute(self):
        if self.node.attribute:
            del self.node.attribute[self.rng.randrange(len(self.node.attribute))]

    def change_inputs(self):
        def another():
            name = self.rng.choice([*self.node.input, ""])
            if self.rng.random() < 0.5:
                return name
            copy = onnx.OptionalProto(tensor_value=self.tensor)
            copy.name = f"input {len(self.model.graph.input)} {self.rng.random()}"
            self.model.graph.input.add(name=copy.name)
            self.feeds.optional_values.append(copy)
            return copy.name

        names = self.change_list(self.node.input, another)
        self.node.input[:] = self.rng.choice([names, names, [*self.node.input, another()]])

    def change_outputs(self):
        graph, node = self.model.graph, self.node
        node.output[:] = self.change_list(
            node.output, lambda: self.rng.choice(["", f"output {self.rng.random()}"])
        )
        del graph.output[:]
        graph.output.extend(
            onnx.ValueInfoProto(name=name) for name in graph.node[-1].output if name
        )

    def change_opset(self):
        for opset in self.model.opset_import:
            opset.version = self.rng.randint(1, 6 if opset.domain else 29)

    def make_constant(self):
        """Backends prepare, fuse and fold what is constant."""
        graph, feeds = self.model.graph, self.feeds.optional_values
        for index in reversed(range(self.rng.choice([0, 1, 1, 1]), len(feeds))):
            if (feed := feeds[index]).HasField("tensor_value"):
                graph.initializer.append(feed.tensor_value)
                graph.initializer[-1].name = feed.name
                del graph.input[[port.name for port in graph.input].index(feed.name)]
                del feeds[index]
