"""Steps that spell out what the backend fuses or the optimizer folds, and near misses of them."""

import math

import numpy as np
from onnx import helper

from graph_builder import FLOATS, require
from operator_recipes import EPSILON, RANKED, batch_normalization, convolution, pool, recipe


def either_way(g, op_type, a, b):
    return g.op(op_type, *[a, b][:: g.choice([1, -1])])


def nearly(g, number):
    """Now and then another number, with which the pattern is another function."""
    return number * 1.25 if g.chance(0.08) else number


@recipe(3)
def activation(g, x=None):
    x = x or g.pick(FLOATS)
    form = g.between(0, 6)
    if form == 0:
        return either_way(g, "Mul", x, g.op("Sigmoid", x))
    if form == 1:
        return either_way(g, "Mul", x, g.op("HardSigmoid", x, alpha=nearly(g, 1 / 6)))
    if form == 2:
        ramp = g.op("Clip", either_way(g, "Add", x, nearly(g, 3.0)), min=0.0, max=6.0)
        return g.op("Div", either_way(g, "Mul", x, ramp), 6.0)
    if form == 3:
        return g.op(g.choice(["Relu", "Tanh", "Sigmoid", "LeakyRelu"]), x)
    if form == 4:
        cubic = g.op("Add", x, either_way(g, "Mul", g.op("Pow", x, 3.0), nearly(g, 0.044715)))
        bend = g.op("Tanh", either_way(g, "Mul", cubic, math.sqrt(2 / math.pi)))
    else:
        bend = g.op("Erf", g.op("Div", x, nearly(g, math.sqrt(2))))
    gate = either_way(g, "Add", bend, 1.0)
    if g.chance():
        return either_way(g, "Mul", either_way(g, "Mul", x, nearly(g, 0.5)), gate)
    return either_way(g, "Mul", either_way(g, "Mul", x, gate), nearly(g, 0.5))


def epilogue(g, y, per_channel):
    """Scales, a bias, a residual and an activation, each there or not."""
    for op_type in ("Mul", "Add"):
        if g.chance():
            factor = g.weights(g.choice([per_channel, per_channel, []]), y.dtype)
            y = either_way(g, op_type, y, factor)
    if g.chance(0.3):
        y = either_way(g, "Add", y, g.partner(y))
    return activation(g, y) if g.chance() else y


@recipe(3)
def dense_layer(g):
    x = g.pick(FLOATS, RANKED)
    columns = g.choice([1, 8, 21])
    w = g.constant(g.numbers([x.size(-1), columns], x.dtype) / 4, x.dtype)
    return epilogue(g, g.op("MatMul", x, w), [columns])


@recipe(3)
def convolution_block(g):
    y = convolution(g)
    if g.chance():
        y = batch_normalization(g, y)
    y = epilogue(g, y, [y.size(1)] + [1] * (y.rank - 2))
    return g.choice([pool, convolution])(g, y) if g.chance() else y


@recipe()
def pooled_convolution(g):
    return pool(g, convolution(g, g.input(["batch", g.choice([3, 8]), 9, "width"], "float32")))


@recipe(2)
def spelled_normalization(g):
    x = g.pick(FLOATS, RANKED)
    axes = [g.choice([x.rank - 1, x.rank - 1, -1, g.axis(x)])]
    if g.chance():
        x = g.op("Sub", x, g.op("ReduceMean", x, axes=axes))
    squares = g.op("Pow", x, 2.0) if g.chance() else g.op("Mul", x, x)
    spread = g.op("Sqrt", g.op("Add", g.op("ReduceMean", squares, axes=axes), EPSILON))
    y = g.op("Div", x, spread) if g.chance() else g.op("Mul", x, g.op("Div", 1.0, spread))
    for op_type in ["Mul", "Add"][: g.between(0, 2)]:
        y = either_way(g, op_type, y, g.weights([x.shape[-1] or 1], x.dtype))
    return y


@recipe(2)
def spelled_attention(g):
    x = g.pick(FLOATS[:2], [3])
    heads, size = g.between(1, 2), g.choice([2, 8])

    def project(order):
        w = g.constant(g.numbers([x.size(2), heads * size], x.dtype) / 8, x.dtype)
        split = g.op("Reshape", g.op("MatMul", x, w), shape=[0, 0, heads, size])
        return g.op("Transpose", split, perm=order)

    q, k, v = project([0, 2, 1, 3]), project([0, 2, 3, 1]), project([0, 2, 1, 3])
    if g.chance(0.3):
        scores = g.op("MatMul", g.op("Mul", q, 0.5), g.op("Mul", k, 0.5))
    else:
        scores = g.op("Div", g.op("MatMul", q, k), 4.0)
    if g.chance():
        scores = g.op("Add", scores, g.partner(scores))
    mixed = g.op("MatMul", g.op("Softmax", scores, axis=g.choice([3, 3, 3, 2])), v)
    return g.op("Reshape", g.op("Transpose", mixed, perm=[0, 2, 1, 3]), shape=[0, 0, -1])


@recipe(2)
def quantized_layer(g):
    x = g.pick(FLOATS[:1], (2, 3, 4), exact=True)
    scale, zero = g.constant(0.25, "float32"), g.weights([], g.choice(["uint8", "int8"]))
    x = g.op("DequantizeLinear", g.op("QuantizeLinear", x, scale, zero), scale, zero)

    def weights(shape, axis=0):
        scales = [shape[axis]] if g.opset >= 13 and g.chance() else []
        steps = g.constant(2.0 ** g.rng.integers(-4, -1, scales), "float32")
        zeros = g.weights(scales, "int8") if g.chance(0.3) else g.constant(np.zeros(scales), "int8")
        return g.op("DequantizeLinear", g.weights(shape, "int8"), steps, zeros, axis=axis)

    if x.rank == 4:
        return convolution(g, x, weights)
    return epilogue(g, g.op("MatMul", x, weights([x.size(-1), 6], axis=1)), [6])


@recipe()
def dynamically_quantized_layer(g):
    x = g.pick(FLOATS[:1], (2, 3), exact=True)
    codes, scale, zero = g.op("DynamicQuantizeLinear", x, outputs=3)
    dtype = g.choice(["uint8", "int8"])
    sums = g.op(
        "MatMulInteger", codes, g.weights([x.size(-1), 5], dtype), zero, g.weights([], dtype)
    )
    # In one step, as the sums are too large a float for the builder.
    step = g.op("Mul", scale, 0.125)
    cast = helper.make_node("Cast", [sums.name], [g.name("v")], to=1)
    scaled = helper.make_node("Mul", [cast.output[0], step.name], [g.name("v")])
    return epilogue(g, g.add([cast, scaled], [sums, step], scaled.output)[0], [5])


@recipe()
def repeated_work(g):
    x = g.pick(FLOATS, RANKED)
    op_type = g.choice(["Softmax", "LeakyRelu", "Transpose"])
    twins = [g.op(op_type, x, alpha=g.choice([0.25, 0.5]), axis=g.axis(x)) for _ in range(2)]
    return twins if g.chance() else g.op("Add", *twins)


@recipe()
def round_trip(g):
    x = g.pick(ranks=RANKED)
    if g.chance():
        order = g.rng.permutation(x.rank)
        there = g.op("Transpose", x, perm=order.tolist())
        return g.op("Transpose", there, perm=np.argsort(order).tolist())
    require(x.dtype == "float32")
    return g.op("Cast", g.op("Cast", x, to=g.choice([1, 10, 11])), to=1)
