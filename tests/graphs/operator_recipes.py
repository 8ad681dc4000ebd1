"""Steps of about one operator. Each takes a graph_builder.Builder, and returns its results."""

import numpy as np
from onnx import numpy_helper

from graph_builder import FLOATS, INTEGERS, JUMPS, code_of, require

NUMBERS = FLOATS + INTEGERS
RANKED = (1, 2, 2, 3, 3, 4)
RECIPES = []


def recipe(weight=1):
    def register(function):
        RECIPES.extend([function] * weight)
        return function

    return register


def some_axes(g, x):
    axes = g.rng.permutation(x.rank)[: g.between(1, x.rank)].tolist()
    return [axis - x.rank * (g.opset >= 11 and g.chance()) for axis in axes]


def positive(g, x):
    return g.op("Add", g.op("Abs", x), 0.5)


@recipe(5)
def smooth(g):
    op_type = g.word(
        """Abs Asinh Atan Celu Cos Cosh Elu Erf Exp Gelu HardSigmoid HardSwish LeakyRelu Mish Neg
        Relu Selu Sigmoid Sin Sinh Softplus Softsign Swish Tanh"""
    )
    x = g.pick(NUMBERS if op_type in ("Abs", "Neg", "Relu") else FLOATS)
    alpha, form = g.choice([None, 0.25, 1.5]), g.choice([None, "tanh"])
    return g.op(op_type, x, alpha=alpha, approximate=form)


@recipe()
def of_a_positive_number(g):
    x = positive(g, g.pick(FLOATS))
    op_type = g.choice(["Log", "Sqrt", "Reciprocal", "Pow"])
    return g.op(op_type, x, *[g.choice([2.0, 0.5, -1.0, 1.5])] * (op_type == "Pow"))


@recipe(2)
def stepwise(g):
    op_type = g.word("Ceil Floor Round Sign Shrink ThresholdedRelu Hardmax")
    return g.op(op_type, g.pick(NUMBERS if op_type in ("Sign", "Shrink") else FLOATS, exact=True))


@recipe(7)
def arithmetic(g):
    op_type = g.word("Add Add Sub Mul Mul Max Min Sum Mean PRelu")
    x = g.pick(NUMBERS)
    count = g.between(0, 2) if op_type in ("Max", "Min", "Sum", "Mean") else 1
    operands = [x, *(g.partner(x) for _ in range(count))]
    g.rng.shuffle(operands)
    y = g.op(op_type, *operands)
    # onnxruntime also lets the slope enlarge the result.
    require(op_type != "PRelu" or y.shape == operands[0].shape)
    return y


@recipe(2)
def division(g):
    op_type = g.choice(["Div", "Div", "Mod"])
    x = g.pick(NUMBERS, exact=op_type in JUMPS)
    if op_type == "Div" and x.dtype in FLOATS and g.chance():
        return g.op("Div", x, positive(g, g.partner(x)))
    divisor = g.choice([2, 3] if x.dtype.startswith("u") else [2, 3, -2, -5])
    return g.op(op_type, x, divisor, fmod=int(x.dtype in FLOATS or g.chance()))


@recipe(2)
def comparison(g):
    x = g.pick(NUMBERS, exact=True)
    return g.op(g.word("Equal Less Greater LessOrEqual GreaterOrEqual"), x, g.partner(x))


@recipe()
def logic(g):
    x = g.pick(["bool", *INTEGERS])
    op_type = "Bitwise" * (x.dtype != "bool") + g.choice(["And", "Or", "Xor", "Not"])
    return g.op(op_type, x) if op_type.endswith("Not") else g.op(op_type, x, g.partner(x))


@recipe(2)
def where(g):
    x = g.pick()
    return g.op("Where", g.partner(x, "bool"), x, g.partner(x))


@recipe()
def clip(g):
    return g.op("Clip", g.pick(NUMBERS), min=g.choice([None, 0.0]), max=g.choice([None, 1.0, 6.0]))


@recipe(3)
def cast(g):
    to = g.dtype()
    x = g.pick(exact=to not in FLOATS)
    # The standard leaves a float that the integer type cannot hold undefined.
    if x.dtype in FLOATS and to in INTEGERS:
        require(x.peak <= np.iinfo(to).max)
        require(np.iinfo(to).min < 0 or all(np.all(run >= 0) for run in x.runs))
    if g.chance(0.3):
        return g.op("CastLike", x, g.weights([], to))
    return g.op("Cast", x, to=code_of(to))


@recipe()
def nothing(g):
    return g.op(g.choice(["Identity", "Dropout"]), g.pick())


@recipe(4)
def reduction(g):
    kind = g.word("Sum Sum Mean Mean Max Min L1 L2 SumSquare LogSumExp Prod")
    # onnxruntime saturates the integer sums that others let wrap around.
    x = g.pick(NUMBERS if kind in ("Max", "Min") else FLOATS, RANKED)
    axes = some_axes(g, x) if g.chance(0.85) else None
    return g.op(f"Reduce{kind}", x, axes=axes, keepdims=g.between(0, 1))


@recipe()
def extreme_places(g):
    x = g.pick(NUMBERS, RANKED, exact=True)
    axis, flag = g.axis(x), g.between(0, 1)
    if g.chance():
        op_type = g.choice(["ArgMax", "ArgMin"])
        return g.op(op_type, x, axis=axis, keepdims=g.between(0, 1), select_last_index=flag)
    count = g.between(1, x.least(axis))
    return g.op("TopK", x, outputs=2, axis=axis, k=count, K=[count], largest=flag)


@recipe()
def running_sum(g):
    x = g.pick(NUMBERS, RANKED)
    return g.op("CumSum", x, axis=g.axis(x), exclusive=g.between(0, 1), reverse=g.between(0, 1))


@recipe(2)
def softmax(g):
    x = g.pick(FLOATS, RANKED)
    return g.op(g.choice(["Softmax", "LogSoftmax"]), x, axis=g.axis(x))


@recipe(3)
def transpose(g):
    x = g.pick(ranks=(*RANKED, 5))
    return g.op("Transpose", x, perm=g.rng.permutation(x.rank).tolist() if g.chance(0.8) else None)


@recipe(3)
def reshape(g):
    x = g.pick(ranks=(*RANKED, 5))
    kept = g.between(0, x.rank - 1)
    rest = g.choice([[-1], [-1, 1], [1, -1], [2, -1], [-1, x.shape[-1] or 1]])
    if kept == 0 or g.chance():
        return g.op("Reshape", x, shape=[0] * kept + rest)
    # As exporters compute it.
    sizes = g.op("Shape", x)
    picked = [g.op("Gather", sizes, indices=axis) for axis in g.rng.permutation(kept).tolist()]
    if kept > 1 and g.chance():
        picked[:2] = [g.op("Mul", *picked[:2])]
    parts = [g.op("Unsqueeze", size, axes=[0]) for size in picked]
    return g.op("Reshape", x, g.op("Concat", *parts, g.constant(rest), axis=0))


@recipe(2)
def from_sizes(g):
    x = g.pick(ranks=RANKED)
    sizes = g.op("Shape", x, start=g.choice([None, None, 1, -1]), end=g.choice([None, None, -1]))
    if g.chance():
        sizes = g.op(g.choice(["Add", "Sub", "Mul", "Div", "Min", "Max"]), sizes, g.between(1, 2))
    form = g.between(0, 3)
    if form == 0:
        fill = numpy_helper.from_array(g.numbers([1], g.dtype()))
        return g.op("ConstantOfShape", sizes, value=fill)
    if form == 1:
        return g.op("Expand", g.partner(x), sizes)
    if form == 2:
        return g.op("Range", g.between(0, 1), g.op("Gather", sizes, indices=0), g.between(1, 2))
    return g.op("Cast", g.op("Size", x) if g.chance() else sizes, to=code_of("int32"))


@recipe(2)
def axes_of_one(g):
    x = g.pick()
    ones = [axis for axis, size in enumerate(x.shape) if size == 1]
    if ones and g.chance():
        return g.op("Squeeze", x, axes=g.choice([None, ones, ones[-1:]]))
    if g.chance(0.3):
        return g.op("Flatten", x, axis=g.axis(x))
    return g.op("Unsqueeze", x, axes=[g.between(-x.rank - 1 if g.opset >= 11 else 0, x.rank)])


@recipe(2)
def concat(g):
    x = g.pick(ranks=RANKED)
    others = [g.pick([x.dtype], [x.rank]) if g.chance(0.3) else x for _ in range(g.between(0, 2))]
    return g.op("Concat", x, *others, axis=g.axis(x))


@recipe()
def split(g):
    x = g.pick(ranks=RANKED)
    axis = g.axis(x)
    require(x.least(axis) > 1)
    if g.chance():
        return g.op("Split", x, outputs=2, axis=axis, num_outputs=2)
    first = g.between(1, x.size(axis) - 1)
    return g.op("Split", x, outputs=2, axis=axis, split=[first, x.size(axis) - first])


@recipe(3)
def slices(g):
    x = g.pick(ranks=RANKED)
    axes = some_axes(g, x)[:2]
    far = 2**63 - 1
    forms = [(0, far, 1), (1, far, 1), (0, -1, 1), (-2, 99, 1), (0, 3, 1), (0, far, 2), (1, 7, 3)]
    forms += [(-1, -far, -1), (3, 0, -2)] * (g.opset >= 10)
    starts, ends, steps = map(list, zip(*(g.choice(forms) for _ in axes), strict=True))
    return g.op("Slice", x, starts=starts, ends=ends, axes=axes, steps=steps)


@recipe(2)
def gather(g):
    x = g.pick(ranks=RANKED)
    op_type = g.choice(["Gather", "Gather", "GatherElements", "GatherND"])
    axis = 0 if op_type == "GatherND" else g.axis(x)
    require(x.least(axis) > 0)
    shape = g.choice([[], [1], [3], [2, 2]])
    if op_type == "GatherElements":
        shape = [g.between(1, x.least(index)) for index in range(x.rank)]
    shape = [*shape, 1] if op_type == "GatherND" else shape
    places = g.rng.integers(-x.least(axis) * (g.opset >= 11), x.least(axis), shape)
    return g.op(op_type, x, g.constant(places, g.choice(["int64", "int64", "int32"])), axis=axis)


@recipe()
def scatter(g):
    x = g.pick(NUMBERS, RANKED)
    op_type = g.choice(["ScatterND", "ScatterElements"])
    rows = g.rng.permutation(x.least(0))[:2]
    if op_type == "ScatterND":
        places, shape = rows[:, None], [len(rows), *map(x.size, range(1, x.rank))]
    else:
        shape = [len(rows)] + [1] * (x.rank - 1)
        places = rows.reshape(shape)
    how = g.choice([None, "add", "mul", "max"] if g.opset >= 18 else [None])
    return g.op(op_type, x, g.constant(places), g.weights(shape, x.dtype), reduction=how)


@recipe(2)
def pad(g):
    x = g.pick(NUMBERS, RANKED)
    mode = g.choice(["constant", "constant", "edge", "reflect", *["wrap"] * (g.opset >= 19)])
    most = [min(2, x.least(axis) - 1) if mode != "constant" else 2 for axis in range(x.rank)]
    pads = [g.between(0, limit) * g.chance() for limit in most * 2]
    fill = g.choice([None, 2.0])
    return g.op("Pad", x, pads=pads, mode=mode, value=fill, constant_value=fill)


@recipe(2)
def rearrangement(g):
    x = g.pick(ranks=RANKED)
    form = g.between(0, 4)
    if form == 0:
        return g.op("Tile", x, repeats=[g.between(1, 2) for _ in x.shape])
    if form == 1:
        return g.op("Trilu", x, k=g.between(-1, 1), upper=g.between(0, 1))
    if form == 2:
        return g.op("CenterCropPad", x, shape=[g.between(1, 6)], axes=[g.axis(x)])
    op_type = g.choice(["DepthToSpace", "SpaceToDepth"])
    return g.op(op_type, g.pick(ranks=[4]), blocksize=2, mode=g.choice(["DCR", "CRD"]))


@recipe()
def sizes_from_data(g):
    x = g.pick(ranks=RANKED, exact=True)
    op_type = g.choice(["NonZero", "Compress", "Unique"])
    if op_type == "Compress":
        axis = g.axis(x)
        return g.op(op_type, x, g.weights([x.least(axis)], "bool"), axis=axis)
    return g.op(op_type, x, outputs=4 if op_type == "Unique" else 1)


@recipe()
def one_hot(g):
    places = g.pick(["int64", "int32"], (1, 2))
    # Before opset 11 a negative place is out of range, but onnxruntime counts it from the end.
    require(g.opset >= 11)
    return g.op("OneHot", places, 9, g.weights([2], "float32"), axis=g.choice([0, -1]))


@recipe(4)
def product(g):
    x = g.pick([*FLOATS, "int32", "int64"], RANKED)
    form = g.between(0, 3)
    if form == 0 and x.rank > 1:
        swapped = [*range(x.rank - 2), x.rank - 1, x.rank - 2]
        return g.op("MatMul", x, g.op("Transpose", x, perm=swapped))
    if form == 1 and x.rank > 1:
        equation = g.choice(["...ij,...kj->...ik", "...ij,...ij->...i", "...ij,...ik->...kj"])
        return g.op("Einsum", x, x, equation=equation)
    columns = g.choice([[], [1], [5], [16], [19]])
    return g.op("MatMul", x, g.weights([x.size(-1), *columns], x.dtype))


@recipe(2)
def gemm(g):
    x = g.pick(FLOATS, [2])
    flip_x, flip_w, columns = g.between(0, 1), g.between(0, 1), g.choice([1, 4, 18])
    w = g.weights([x.size(1 - flip_x), columns][:: -1 if flip_w else 1], x.dtype)
    bias = [g.weights(g.choice([[], [columns], [1, columns]]), x.dtype)] * g.chance(0.8)
    alpha, beta = g.choice([None, 0.5]), g.choice([None, 0.0, 2.0])
    return g.op("Gemm", x, w, *bias, transA=flip_x, transB=flip_w, alpha=alpha, beta=beta)


def window(g, x, dilates=True):
    kernel = [g.choice([1, 2, 3, 3]) for _ in range(x.rank - 2)]
    settings = {"kernel_shape": kernel, "strides": [g.choice([1, 1, 2]) for _ in kernel]}
    if g.chance(0.2):
        require(all(k >= s for k, s in zip(kernel, settings["strides"], strict=True)))
        settings["auto_pad"] = g.choice(["SAME_UPPER", "SAME_LOWER"])
        return settings
    spread = g.choice([1, 1, 1, 2]) if dilates else 1
    require(all(x.least(2 + axis) > (size - 1) * spread for axis, size in enumerate(kernel)))
    pads = [g.between(0, size // 2) for size in kernel * 2]
    return settings | {"pads": pads, "dilations": [spread] * len(kernel)}


@recipe(3)
def convolution(g, x=None, weights=None):
    x = x or g.pick(FLOATS[:2], (3, 4, 4, 4))
    weights = weights or (lambda shape: g.constant(g.numbers(shape, x.dtype) / 4, x.dtype))
    settings, channels = window(g, x), x.size(1)
    groups = g.choice([1, 1, channels, 2 - channels % 2])
    filters = groups * g.choice([1, 2] if groups > 2 else [1, 4, 9, 16])
    w = weights([filters, channels // groups, *settings["kernel_shape"]])
    return g.op(
        "Conv", x, w, *[g.weights([filters], x.dtype)] * g.chance(), group=groups, **settings
    )


@recipe()
def wide_convolution(g):
    """Large enough for the backend's blocked and Winograd kernels."""
    channels = g.choice([16, 35, 64])
    x = g.input([1, channels, g.choice([14, 17]), g.choice([16, "width"])], "float32")
    w = g.constant(g.numbers([g.choice([32, 64]), channels, 3, 3], x.dtype) / 16, x.dtype)
    return g.op("Conv", x, w, pads=[g.between(0, 1)] * 4)


@recipe()
def transposed_convolution(g):
    x = g.pick(FLOATS[:2], (3, 4, 4))
    settings, filters = window(g, x), g.choice([1, 3, 8])
    w = g.weights([x.size(1), filters, *settings["kernel_shape"]], x.dtype)
    return g.op("ConvTranspose", x, w, *[g.weights([filters], x.dtype)] * g.chance(), **settings)


@recipe(2)
def pool(g, x=None):
    x = x or g.pick([*FLOATS, "uint8"], (3, 4, 4))
    op_type = g.choice(["MaxPool", "MaxPool", "AveragePool", "AveragePool", "LpPool"])
    if g.chance(0.25):
        return g.op("Global" + op_type, x)
    settings = window(g, x, dilates=g.opset >= 19)
    # Before opset 22 the text and onnxruntime count a last window in the padding differently.
    rounds_up = int(g.opset >= 22 and "pads" in settings and g.chance(0.3))
    return g.op(op_type, x, ceil_mode=rounds_up, count_include_pad=g.between(0, 1), **settings)


@recipe()
def resize(g):
    x = g.pick(FLOATS[:1], [4])
    scales = g.constant([1, 1, g.choice([1, 2, 3]), g.choice([0.5, 2])], "float32")
    mode = g.choice(["nearest", "linear"])
    if g.opset < 11:
        require(scales.runs[0].min() >= 1)
        return g.op("Resize" if g.opset == 10 else "Upsample", x, scales, mode=mode)
    region = g.constant([], "float32") if g.opset < 13 else None
    how = g.choice(["half_pixel", "asymmetric"])
    return g.op("Resize", x, region, scales, mode=mode, coordinate_transformation_mode=how)


# An epsilon of this size keeps a row of nearly equal numbers from magnifying their errors.
EPSILON = 0.25


@recipe()
def batch_normalization(g, x=None):
    x = x or g.pick(FLOATS, (2, 3, 4))
    scale, bias, mean = (g.weights([x.size(1)], x.dtype) for _ in range(3))
    variance = g.constant(np.abs(g.numbers([x.size(1)], x.dtype)), x.dtype)
    return g.op("BatchNormalization", x, scale, bias, mean, variance, epsilon=EPSILON)


@recipe(2)
def normalization(g):
    kind = g.choice(["Layer", "Layer", "RMS", "Instance", "Group"])
    x = g.pick(FLOATS, RANKED if kind in ("Layer", "RMS") else (3, 4))
    axis = g.choice([-1, -1, g.axis(x)])
    shape = [x.size(1)] if kind in ("Instance", "Group") else x.shape[axis:]
    require(None not in shape and (kind != "Group" or g.opset >= 21))
    factors = [g.weights(shape, x.dtype) for _ in range(1 if kind == "RMS" else 2)]
    groups = 2 - shape[0] % 2
    return g.op(f"{kind}Normalization", x, *factors, axis=axis, epsilon=EPSILON, num_groups=groups)


@recipe()
def recurrent(g):
    x = g.pick(FLOATS[:1], [3])
    op_type, gates = g.choice([("RNN", 1), ("GRU", 3), ("LSTM", 4)])
    direction, hidden = g.choice(["forward", "reverse", "bidirectional"]), g.choice([2, 9])
    ways, rows = 1 + (direction == "bidirectional"), gates * hidden
    shapes = [ways, rows, x.size(2)], [ways, rows, hidden], [ways, 2 * rows]
    weights = [g.constant(g.numbers(shape, x.dtype) / 4, x.dtype) for shape in shapes]
    settings = {
        "hidden_size": hidden,
        "direction": direction,
        "linear_before_reset": g.between(0, 1),
    }
    return g.op(op_type, x, *weights[: g.between(2, 3)], outputs=2, **settings)


@recipe(2)
def attention_operator(g):
    require(g.opset >= 23)
    q = g.pick(FLOATS, [4])
    k = g.op("Slice", q, starts=[0], ends=[1], axes=[1]) if g.chance() else g.op("Neg", q)
    mask = g.weights([q.size(2)] * 2, g.choice([q.dtype, q.dtype, "bool"])) if g.chance() else None
    settings = {"is_causal": g.between(0, 1), "softcap": g.choice([None, 2.0])}
    window_size = g.choice([None, 1])
    return g.op("Attention", q, k, k, mask, scale=0.125, left_window_size=window_size, **settings)


@recipe()
def quantization(g):
    x = g.pick(FLOATS[:2], exact=True)
    dtype = g.choice(["uint8", "int8"])
    scale, zero = g.constant(g.choice([0.5, 0.0625]), x.dtype), g.weights([], dtype)
    codes = g.op("QuantizeLinear", x, scale, zero)
    return [codes, g.op("DequantizeLinear", codes, scale, zero)][g.between(0, 1) :]
