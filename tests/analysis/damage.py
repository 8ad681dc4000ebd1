"""Seeded damage to models, of the kinds that exporters and graph surgery leave."""

import onnx
from onnx import AttributeProto, TensorProto, helper

KINDS = {}
ELEMENT_TYPES = [*range(1, 14), TensorProto.BFLOAT16, TensorProto.FLOAT8E4M3FN, TensorProto.INT4]


def kind(function):
    KINDS[function.__name__] = function
    return function


def bodies(model):
    """Return the graph, the functions and all their subgraphs."""
    found = [model.graph, *model.functions]
    for body in found:
        found += [a.g for node in body.node for a in node.attribute if a.HasField("g")]
    return found


def graphs(model):
    return [body for body in bodies(model) if isinstance(body, onnx.GraphProto)]


def nodes(model):
    return [node for body in bodies(model) for node in body.node]


def attributes(model, *types):
    return [a for node in nodes(model) for a in node.attribute if not types or a.type in types]


def tensors(model):
    found = [tensor for graph in graphs(model) for tensor in graph.initializer]
    return found + [a.t for a in attributes(model, AttributeProto.TENSOR)]


def tensor_types(model, role):
    values = [value for graph in graphs(model) for value in getattr(graph, role)]
    return [value.type.tensor_type for value in values if value.type.HasField("tensor_type")]


def remove_one(random, items):
    del items[random.choice(range(len(items)))]


def set_one(random, items, value):
    items[random.choice(range(len(items)))] = value


# Structure.


@kind
def undefined_input(model, random):
    set_one(random, random.choice(nodes(model)).input, "ghost")


@kind
def removed_node(model, random):
    remove_one(random, random.choice(bodies(model)).node)


@kind
def repeated_node(model, random):
    body = random.choice(bodies(model))
    body.node.append(random.choice(body.node))


@kind
def reversed_nodes(model, random):
    random.choice([body for body in bodies(model) if len(body.node) > 1]).node.reverse()


@kind
def renamed_output(model, random):
    random.choice(random.choice(graphs(model)).output).name = random.choice(["ghost", ""])


@kind
def cleared_field(model, random):
    ports = [value for graph in graphs(model) for value in (*graph.input, *graph.output)]
    parts = [[model], graphs(model), nodes(model), attributes(model), tensors(model), ports]
    message = random.choice(random.choice([*parts, tensor_types(model, "input")]))
    message.ClearField(random.choice(message.ListFields())[0].name)


@kind
def other_ir_version(model, random):
    model.ir_version = random.choice([-1, 1, 2, 3, 4, 7, 8, 9, 10, 12, 14, 15])


@kind
def other_opset(model, random):
    opset = random.choice(model.opset_import)
    opset.version = random.choice([0, opset.version - 1, opset.version + 1, random.randint(1, 30)])


# Operators and attributes.


@kind
def misspelt_operator(model, random):
    node = random.choice(nodes(model))
    node.op_type = random.choice([node.op_type.lower(), node.op_type[:-1], node.op_type + "2"])


@kind
def other_operator(model, random):
    names = sorted({schema.name for schema in onnx.defs.get_all_schemas() if not schema.domain})
    random.choice(nodes(model)).op_type = random.choice(names)


@kind
def other_domain(model, random):
    domain = random.choice(["ai.onnx", "ai.onnx.ml", "ai.onnx.training", "com.example"])
    random.choice(nodes(model)).domain = domain
    if domain != "ai.onnx" and random.random() < 0.7:
        model.opset_import.add(domain=domain, version=1)


@kind
def fewer_values(model, random):
    node = random.choice(nodes(model))
    remove_one(random, random.choice([node.input, node.input, node.output]))


@kind
def more_values(model, random):
    node = random.choice(nodes(model))
    if random.random() < 0.7:
        node.input.append(random.choice(node.input))
    else:
        node.output.append("extra")


@kind
def skipped_input(model, random):
    set_one(random, random.choice(nodes(model)).input, "")


@kind
def shuffled_inputs(model, random):
    random.shuffle(random.choice([node for node in nodes(model) if len(node.input) > 1]).input)


@kind
def added_attribute(model, random):
    name = random.choice(["axis", "axes", "alpha", "keepdims", "mode", "__note", "pads"])
    value = random.choice([1, 0.5, [0], "constant"])
    random.choice(nodes(model)).attribute.append(helper.make_attribute(name, value))


@kind
def removed_attribute(model, random):
    remove_one(random, random.choice(nodes(model)).attribute)


@kind
def retyped_attribute(model, random):
    attribute = random.choice(attributes(model))
    if random.random() < 0.5:
        attribute.type = random.randint(1, 14)
    else:
        attribute.CopyFrom(helper.make_attribute(attribute.name, random.choice([1, 1.0, [1], "1"])))


@kind
def other_integer(model, random):
    random.choice(attributes(model, AttributeProto.INT)).i = random.choice([-9, -1, 0, 1, 2, 7, 99])


@kind
def other_list(model, random):
    values = random.choice(attributes(model, AttributeProto.INTS)).ints
    change = random.choice([values.pop, lambda: values.append(1), None])
    if change:
        change()
    else:
        set_one(random, values, random.choice([-9, -1, 0, 1, 9]))


@kind
def other_text(model, random):
    random.choice(attributes(model, AttributeProto.STRING)).s = random.choice([b"", b"other"])


# Tensors, types and shapes.


@kind
def reshaped_tensor(model, random):
    random.choice(tensors(model)).dims.append(random.choice([-1, 0, 1, 2, 2**62]))


@kind
def retyped_tensor(model, random):
    random.choice(tensors(model)).data_type = random.choice([0, *ELEMENT_TYPES, 99])


def retype(model, random, role):
    random.choice(tensor_types(model, role)).elem_type = random.choice(ELEMENT_TYPES)


def resize(model, random, role):
    dim = random.choice(random.choice(tensor_types(model, role)).shape.dim)
    dim.dim_value = random.choice([1, dim.dim_value + 1, dim.dim_value * 2])


def change_rank(model, random, role):
    dims = random.choice(tensor_types(model, role)).shape.dim
    if random.random() < 0.5:
        dims.add(dim_value=random.choice([1, 2]))
    else:
        remove_one(random, dims)


for change in (retype, resize, change_rank):
    for side in ("input", "output"):
        KINDS[f"{change.__name__}_{side}"] = lambda m, r, change=change, side=side: change(
            m, r, side
        )


@kind
def named_size(model, random):
    shape = random.choice(tensor_types(model, random.choice(["input", "output"]))).shape
    random.choice(shape.dim).dim_param = "n"


@kind
def sequence_for_tensor(model, random):
    value = random.choice([*model.graph.input, *model.graph.output])
    value.type.CopyFrom(helper.make_sequence_type_proto(value.type))


def damaged(model, name, random):
    """Return a copy with one damage of that kind, or None if the model has no place for it."""
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    try:
        KINDS[name](copy, random)
    except IndexError:
        return None
    return None if copy == model else copy
