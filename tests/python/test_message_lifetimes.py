"""What protobuf's messages do not survive, or do otherwise. CI also runs this under ASan."""

import copy
import gc
import pickle
import sys
import threading

import numpy as np
import pytest

import onnxlight
from onnxlight import AttributeProto, GraphProto, ModelProto, NodeProto, TensorProto, TypeProto


def graph_of(*names):
    return GraphProto(
        node=[{"name": name, "input": [name], "attribute": [{"i": 1}]} for name in names]
    )


EDITS = {
    "drop": lambda model: None,
    "Clear": lambda model: model.Clear(),
    "ClearField": lambda model: model.ClearField("graph"),
    "ClearField below": lambda model: model.graph.ClearField("node"),
    "del": lambda model: model.graph.node.__delitem__(slice(None)),
    "CopyFrom": lambda model: model.CopyFrom(ModelProto(graph=graph_of("z"))),
    "ParseFromString": lambda model: model.ParseFromString(b"\x08\x01"),
}


@pytest.mark.parametrize("edit", EDITS)
def test_parts_outlive_their_parent_and_their_removal(edit):
    model = ModelProto.FromString(ModelProto(graph=graph_of("a", "b" * 50)).SerializeToString())
    inputs = model.graph.node[1].input
    attribute = model.graph.node[0].attribute[0]
    absent = attribute.g.node
    walking = iter(model.graph.node[0].input)
    EDITS[edit](model)
    del model
    inputs.append("c")
    absent.add(name="inner")
    assert inputs == ["b" * 50, "c"]
    assert attribute == AttributeProto(i=1, g={"node": [{"name": "inner"}]})
    assert list(walking) == ["a"]


def test_a_message_may_be_copied_into_its_own_part_and_back():
    graph = graph_of("a")
    inner = graph.node[0].attribute[0].g
    inner.CopyFrom(graph)
    assert graph.node[0].attribute[0].g.node[0].name == "a"
    graph.node.extend(graph.node)
    graph.MergeFrom(graph)
    assert len(graph.node) == 4
    graph.CopyFrom(inner)
    assert graph == inner and len(graph.node) == 1


class Spoiler:
    """A number whose conversion empties the message."""

    def __init__(self, message):
        self.message = message

    def __index__(self):
        self.message.ClearField("ints")
        self.held.clear()
        return 1


@pytest.mark.parametrize(
    "code",
    ["x[2] = s", "x[s] = 1", "x[s]", "del x[s]", "x[1:3] = [s, s]", "x[::2] = [s, s]", "x.pop(s)"],
)
def test_a_conversion_may_empty_the_field(code):
    attribute = AttributeProto(ints=[1, 2, 3])
    spoiler = Spoiler(attribute)
    spoiler.held = attribute.ints
    try:
        exec(code, {"x": spoiler.held, "s": spoiler})
    except (IndexError, ValueError):
        assert spoiler.held == []
    else:
        assert spoiler.held == [1, 1]


def test_a_sort_key_may_edit_the_field():
    graph = graph_of("b", "a", "c")
    with pytest.raises(ValueError, match="modified during the sort"):
        graph.node.sort(key=lambda node: graph.node.clear() or node.name)
    assert not graph.node


def test_finalizers_may_edit_a_field_that_is_being_read():
    graph = graph_of(*"abcdefgh")

    class Cycle:
        def __del__(self):
            del graph.node[:]

    thresholds = gc.get_threshold()
    lists = [[] for _ in range(200)]  # With none to reuse, the next list is an allocation.
    cycle = Cycle()
    cycle.itself = cycle
    del cycle
    gc.set_threshold(1)
    try:
        names = [node.name for node in graph.node[:]]
    except IndexError:
        names = []
    finally:
        gc.set_threshold(*thresholds)
    gc.collect()
    assert names in ([], list("abcdefgh")) and not graph.node and lists


def test_a_changed_class_is_an_error():
    node = NodeProto(input=["a"])
    inputs = node.input
    node.__class__ = GraphProto
    inputs.__class__ = onnxlight.RepeatedCompositeContainer
    for misuse in (lambda: node.node, lambda: GraphProto().CopyFrom(node), inputs.add):
        with pytest.raises(TypeError):
            misuse()
    for kind in (NodeProto, type(inputs), type(iter(inputs))):
        with pytest.raises(TypeError):
            object.__new__(kind)


def test_nesting_has_a_limit():
    root = deepest = TypeProto()
    with pytest.raises(RecursionError, match="1000 deep"):
        while True:
            deepest.denotation = "a"
            deepest = deepest.sequence_type.elem_type
    with pytest.raises(RecursionError):
        deepest.CopyFrom(root)
    assert copy.deepcopy(root) == root
    with pytest.raises(onnxlight.DecodeError, match="max_recursion_depth"):
        TypeProto.FromString(root.SerializeToString())
    endless = {}
    endless["attribute"] = [{"g": {"node": [endless]}}]
    with pytest.raises(RecursionError):
        NodeProto(**endless)


def test_bad_bytes_name_the_place_and_change_nothing():
    model = ModelProto(graph=graph_of("a"))
    whole = model.SerializeToString()
    with pytest.raises(onnxlight.DecodeError, match=r"graph"):
        model.ParseFromString(whole[:-1])
    assert model.SerializeToString() == whole


def test_a_large_payload_shares_its_bytes_and_lets_them_go():
    payload = bytes(10000)
    before = sys.getrefcount(payload)
    tensor = TensorProto(raw_data=payload)
    other = pickle.loads(pickle.dumps(copy.copy(tensor)))
    assert copy.copy(tensor).raw_data is payload and other == tensor
    tensor.raw_data = b""
    TensorProto(raw_data=b"")
    assert sys.getrefcount(payload) == before


def test_arrays_extend_and_read_repeated_fields():
    tensor = TensorProto(float_data=np.arange(3, dtype="f"), dims=np.arange(6)[::2])
    tensor.float_data.extend(np.array([0.5]))
    tensor.int32_data.extend(np.array([7], ">i4"))
    assert np.asarray(tensor.float_data).dtype == np.float32
    assert np.asarray(tensor.float_data).tolist() == [0, 1, 2, 0.5]
    assert tensor.dims == [0, 2, 4] and tensor.int32_data == [7]
    assert np.asarray(TensorProto().dims).dtype == np.int64


def test_threads_may_edit_a_message_that_is_being_parsed_into():
    serialized = graph_of(*map(str, range(20000))).SerializeToString()
    graph = GraphProto()
    parser = threading.Thread(target=lambda: [graph.ParseFromString(serialized) for _ in range(3)])
    parser.start()
    while parser.is_alive():
        graph.node.add().attribute.add().t.dims.append(1)
    assert graph.node[19999].name == "19999"


def test_threads_may_edit_a_message_that_is_being_serialized():
    graph = GraphProto(initializer=[{"raw_data": bytes(2**26)}])
    size = graph.ByteSize()
    editor = threading.Timer(0.002, graph.Clear)
    editor.start()
    assert len(graph.SerializeToString()) in (size, 0)
    editor.join()


def test_enums():
    kinds = TensorProto.DataType
    assert (kinds.Name(1), kinds.Value("INT64"), kinds.BOOL, TensorProto().STRING) == (
        "FLOAT",
        7,
        9,
        8,
    )
    assert kinds.items()[:2] == [("UNDEFINED", 0), ("FLOAT", 1)]
    assert kinds.DESCRIPTOR.values_by_name["UINT8"].number == 2
    assert (onnxlight.STABLE, NodeProto.OP_TYPE_FIELD_NUMBER) == (1, 4)
    with pytest.raises(ValueError, match="no name defined for value 99"):
        kinds.Name(99)
    assert pickle.loads(pickle.dumps(TypeProto.Tensor(elem_type=1))).elem_type == 1
