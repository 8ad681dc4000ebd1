"""Steps that put other steps into subgraphs and functions."""

import numpy as np
from onnx import helper

from graph_builder import FLOATS, Builder, Value, code_of, require
from operator_recipes import NUMBERS, RANKED, RECIPES, recipe


def inner_builder(g):
    require(g.outer is None or g.outer.outer is None)
    return Builder(g.rng, g.opset, g)


def parameter(body, runs, like=None):
    """Add an input of a subgraph. What it holds after the first trip is not known here."""
    value = Value(body.name("p"), [np.asarray(run) for run in runs])
    if like:
        value.exact, value.coarse, value.peak = like.dtype not in FLOATS, like.coarse, like.peak
    body.defined.append(value)
    return value


def grown(body, dtype=None):
    """Add some steps, and return the last result."""
    body.grow(RECIPES, body.between(1, 2))
    last = body.pool[-1]
    if dtype in (None, last.dtype):
        return body.op("Identity", last)
    require(dtype in FLOATS)
    return body.op("Cast", last, to=code_of(dtype))


def graph_of(body, inputs, outputs):
    return helper.make_graph(
        body.nodes,
        "body",
        [value.declaration([] if value.rank == 0 else None) for value in inputs],
        [value.declaration(None) for value in outputs],
        body.initializers,
    )


def add_nested(g, op_type, inputs, count, bodies, **attributes):
    names = [value.name if value else "" for value in inputs]
    node = helper.make_node(op_type, names, [g.name("v") for _ in range(count)], **attributes)
    inside = [value for body in bodies for value in body.defined]
    captured = [value for body in bodies for value in body.read if value not in inside]
    return g.add([node], [*filter(None, inputs), *captured], node.output, inside)


@recipe(3)
def branch(g):
    then, other = inner_builder(g), inner_builder(g)
    if g.chance(0.4):
        condition = g.weights([], "bool")
    else:
        x = g.pick(ranks=RANKED)
        size = g.op("Gather", g.op("Shape", x), indices=0)
        condition = g.op("Equal", size, x.runs[0].shape[0])
    first = grown(then)
    second = grown(other, first.dtype)
    # The first If wants one shape from both branches.
    require(
        g.opset >= 11
        or all(a.shape == b.shape for a, b in zip(first.runs, second.runs, strict=True))
    )
    graphs = {
        "then_branch": graph_of(then, [], [first]),
        "else_branch": graph_of(other, [], [second]),
    }
    return add_nested(g, "If", [condition], 1, [then, other], **graphs)


@recipe(2)
def loop(g):
    body, start = inner_builder(g), g.pick(NUMBERS)
    trip, goes_on = parameter(body, [0, 0]), parameter(body, [True, True])
    state = parameter(body, start.runs, start)
    body.pool += [trip, state]
    extra = [grown(body)] if g.chance() else []
    if start.rank > 0 and not extra and g.chance():
        after = body.op("Concat", state, start, axis=g.axis(start))
    else:
        after = body.op(g.choice(["Add", "Sub", "Max"]), state, body.partner(state))
    again = body.op("Less", trip, 1) if g.chance(0.3) else body.op("Identity", goes_on)
    graph = graph_of(body, [trip, goes_on, state], [again, after, *extra])
    inputs = [g.constant(g.between(1, 3)), g.constant(True, "bool"), start]
    return add_nested(g, "Loop", inputs, 1 + len(extra), [body], body=graph)


@recipe()
def scan(g):
    require(g.opset >= 9)
    body, rows = inner_builder(g), g.pick(FLOATS, RANKED)
    require(rows.least(0) > 0)
    start = g.op("ReduceMax", rows, axes=[0], keepdims=0)
    state = parameter(body, start.runs, start)
    row = parameter(body, [run[0] for run in rows.runs], rows)
    body.pool.append(body.op("Add", state, row))
    outputs = [body.pool[0], grown(body)]
    graph = graph_of(body, [state, row], outputs)
    # onnxruntime needs the ranks, and cannot always derive them.
    for info, value in zip(graph.output, outputs, strict=True):
        info.CopyFrom(value.declaration([None] * value.rank))
    settings = {"num_scan_inputs": 1, "scan_input_directions": [g.between(0, 1)]}
    return add_nested(g, "Scan", [start, rows], 2, [body], body=graph, **settings)


@recipe()
def through_a_sequence(g):
    x = g.pick(NUMBERS, RANKED)
    require(g.opset >= 11)
    pieces, joined, axis = g.name("s"), g.name("v"), g.axis(x)
    nodes = [helper.make_node("SplitToSequence", [x.name], [pieces], axis=axis)]
    if g.opset >= 17 and g.chance():
        piece, result = (
            helper.make_tensor_value_info(g.name("p"), code_of(x.dtype), None) for _ in range(2)
        )
        step = helper.make_node("Add", [piece.name, piece.name], [result.name])
        body = helper.make_graph([step], "body", [piece], [result])
        nodes.append(helper.make_node("SequenceMap", [pieces], [g.name("s")], body=body))
    last = nodes[-1].output[0]
    settings = {"axis": axis, "new_axis": g.between(0, 1)}
    nodes.append(helper.make_node("ConcatFromSequence", [last], [joined], **settings))
    return g.add(nodes, [x], [joined])


@recipe(5)
def call(g):
    """Move a step into a function, whose body so has the names that its caller has."""
    first_node, first_read = len(g.nodes), len(g.read)
    results = g.choice(RECIPES)(g)
    results = results if isinstance(results, list) else [results]
    nodes = g.nodes[first_node:]
    made = {name for node in nodes for name in node.output}
    inputs = list(dict.fromkeys(v.name for v in g.read[first_read:] if v.name not in made))
    outputs = [value.name for value in results]
    g.read[:] = [value for value in g.read if value.name not in made]
    g.defined[:] = [value for value in g.defined if value.name not in made or value in results]
    g.nodes[first_node:] = [helper.make_node(g.name("F"), inputs, outputs, domain="local")]
    function = helper.make_function(
        "local", g.nodes[-1].op_type, inputs, outputs, nodes, g.imports()
    )
    # Some attributes come from the caller, and some from the function's defaults.
    for attribute in (attribute for node in function.node for attribute in node.attribute):
        if attribute.HasField("g") or g.chance(0.7):
            continue
        name, kind = attribute.name, attribute.type
        attribute.name = source = g.name("a")
        if g.chance():
            function.attribute.append(source)
            g.nodes[-1].attribute.append(attribute)
        else:
            function.attribute_proto.append(attribute)
        attribute.Clear()
        attribute.name, attribute.type, attribute.ref_attr_name = name, kind, source
    g.root.functions.append(function)
    return results
