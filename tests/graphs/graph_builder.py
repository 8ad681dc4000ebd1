"""Grows a random graph a node at a time.

onnxruntime runs each node as it is added, on two sets of inputs whose dynamic sizes differ. So a
recipe sees real shapes and values, and may propose a node that turns out to be invalid.
"""

import contextlib
from dataclasses import dataclass

import numpy as np
import onnx
from onnx import helper, numpy_helper

from ort_support import FAILURES, LEVELS, session

# The dynamic sizes, in the two runs. One that is 1 in a run broadcasts only in that run.
SIZES = {"batch": (2, 3), "length": (5, 4), "few": (1, 3), "width": (8, 11), "none": (2, 0)}
FLOATS = ("float32", "float16", "float64")
INTEGERS = ("int64", "int32", "int8", "uint8", "int16", "uint32")
TYPES = (*FLOATS, *INTEGERS, "bool")
TYPE_SHARES = dict(zip(TYPES, (20, 5, 3, 4, 3, 1, 1, 1, 1, 2), strict=True))
LARGEST_NUMBER = 300
MOST_ELEMENTS = 20_000


def words(text):
    return set(text.split())


# A last bit of the input can change the result by a whole step, so they take only exact values.
JUMPS = words(
    """ArgMax ArgMin Ceil DynamicQuantizeLinear Equal Floor Greater GreaterOrEqual Hardmax Less
    LessOrEqual Mod NonZero QuantizeLinear Round Shrink Sign ThresholdedRelu TopK Unique"""
)
# On small multiples of a power of two, these give the same bits however they are computed.
KEEP_EXACT = JUMPS - {"DynamicQuantizeLinear"} | words(
    """Abs Add Cast CastLike CenterCropPad Clip Compress Concat ConstantOfShape CumSum DepthToSpace
    DequantizeLinear Dropout Einsum Expand EyeLike Flatten Gather GatherElements GatherND Gemm
    Identity MatMul Max MaxPool Min Mul Neg OneHot Pad Range ReduceMax ReduceMin ReduceSum Relu
    Reshape ReverseSequence ScatterElements ScatterND Slice SpaceToDepth Split Squeeze Sub Sum Tile
    Transpose Trilu Unsqueeze Where"""
)
# With others, onnxruntime is no oracle for an empty tensor.
TAKE_EMPTY = words(
    """Abs Add BatchNormalization Cast Clip Concat Conv Div Equal Erf Expand Flatten Gather Gelu
    Gemm Greater Identity LayerNormalization LeakyRelu Less MatMul Max Min Mul Neg Pow ReduceSum
    Relu Reshape Shape Sigmoid Slice Softmax Sqrt Squeeze Sub Sum Tanh Tile Transpose Unsqueeze
    Where"""
)


class Rejected(Exception):
    """The step is not valid, or its result would not be fit to compare."""


def require(condition):
    if not condition:
        raise Rejected


def code_of(dtype):
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


@dataclass(eq=False)
class Value:
    name: str
    runs: list  # Its array in each run.
    exact: bool = True  # Whether every engine must give the same bits.
    coarse: bool = False  # Whether rounding to float16 is among its errors.
    peak: float = 1  # The largest number that went into it, which its error grows with.
    is_constant: bool = False

    @property
    def dtype(self):
        return self.runs[0].dtype.name

    @property
    def rank(self):
        return self.runs[0].ndim

    @property
    def shape(self):
        """None stands for a size that differs between the runs."""
        return [a if a == b else None for a, b in zip(*(r.shape for r in self.runs), strict=True)]

    def size(self, axis):
        """Return a size that does not differ."""
        require(self.shape[axis] is not None)
        return self.shape[axis]

    def least(self, axis):
        return min(run.shape[axis] for run in self.runs)

    def declaration(self, shape):
        return helper.make_tensor_value_info(self.name, code_of(self.dtype), shape)


def is_on_grid(array):
    """Whether a product of two such numbers is exact, or else visibly off the grid."""
    limit = 8 if array.dtype == np.float16 else LARGEST_NUMBER
    return bool(np.all(np.abs(array) <= limit) and np.all(array.astype(float) * 16 % 1 == 0))


class Builder:
    """Builds one graph. That of a subgraph has an `outer` one, whose values it may read."""

    def __init__(self, rng, opset, outer=None):
        self.rng, self.opset, self.outer = rng, opset, outer
        self.root = outer.root if outer else self
        self.nodes, self.initializers = [], []
        self.defined = []  # All the values of this graph.
        self.pool = []  # Those that later steps may read.
        self.read = []  # Of any graph, by this one's nodes.
        self.inputs, self.functions, self.names = [], [], 0  # These count in the root.

    def choice(self, options):
        return options[self.rng.integers(len(options))]

    def word(self, text):
        return self.choice(text.split())

    def chance(self, share=0.5):
        return bool(self.rng.random() < share)

    def between(self, low, high):
        require(low <= high)
        return int(self.rng.integers(low, high + 1))

    def axis(self, value):
        require(value.rank > 0)
        return self.between(-value.rank if self.opset >= 11 else 0, value.rank - 1)

    def dtype(self, types=TYPES):
        return self.choice([name for name in types for _ in range(TYPE_SHARES[name])])

    def numbers(self, shape, dtype):
        if dtype == "bool":
            return np.asarray(self.rng.random(shape) < 0.5)
        whole = self.rng.integers(0 if dtype.startswith("u") else -8, 9, shape)
        return np.asarray(whole / 4 if dtype in FLOATS else whole).astype(dtype)

    def name(self, stem):
        self.root.names += 1
        return f"{stem}{self.root.names}"

    def input(self, shape, dtype):
        """Add an input of the model. A size is a number or one of SIZES."""
        runs = [[SIZES[n][run] if n in SIZES else n for n in shape] for run in (0, 1)]
        value = Value(self.name("x"), [self.numbers(sizes, dtype) for sizes in runs])
        # Exporters also leave a dynamic size unnamed, or write -1.
        declared = [self.choice([n, n, n, n, None, -1]) if n in SIZES else n for n in shape]
        info = helper.make_tensor_value_info(value.name, code_of(dtype), declared)
        self.root.inputs.append((value, info))
        return value

    def constant(self, numbers, dtype="int64"):
        array = np.asarray(numbers, dtype)
        exact = dtype not in FLOATS or is_on_grid(array)
        value = Value(self.name("c"), [array, array], exact, is_constant=True)
        tensor = numpy_helper.from_array(array, value.name)
        if self.chance(0.25) and (self.opset >= 9 or dtype in FLOATS):
            self.nodes.append(helper.make_node("Constant", [], [value.name], value=tensor))
        else:
            self.initializers.append(tensor)
        self.defined.append(value)
        return value

    def weights(self, shape, dtype):
        return self.constant(self.numbers(shape, dtype), dtype)

    def visible(self):
        return (self.outer.visible() if self.outer else []) + self.pool

    def pick(self, types=TYPES, ranks=(0, 1, 2, 2, 3, 3, 4), exact=False):
        """Return a value, most often a recent one."""
        fits = [
            value
            for value in self.visible()
            if value.dtype in types and value.rank in ranks and (value.exact or not exact)
        ]
        if fits and self.chance(0.9):
            return fits[-min(self.rng.geometric(0.5), len(fits))]
        rank, dtype = self.choice(ranks), self.dtype(types)
        if self.chance(0.15):
            return self.weights([self.between(1, 4) for _ in range(rank)], dtype)
        shape = [self.choice([1, 2, 3, 4, 4, 6, 8, 17, *list(SIZES)[:-1]]) for _ in range(rank)]
        if rank > 2:
            shape[:2] = self.choice([1, 2, "batch", "few"]), self.choice([1, 3, 4, 8, "length"])
        if rank > 0 and self.chance(0.05):
            shape[0] = "none"
        self.root.pool.append(self.input(shape, dtype))
        return self.root.pool[-1]

    def partner(self, value, dtype=None):
        """Return a value that is likely to broadcast with `value`."""
        dtype = dtype or value.dtype
        fits = [
            other
            for other in self.visible()
            if other.dtype == dtype
            and all(
                a == b or 1 in (a, b)
                for a, b in zip(other.shape[::-1], value.shape[::-1], strict=False)
            )
        ]
        if fits and self.chance():
            return self.choice(fits)
        last_sizes = value.shape[self.between(0, value.rank) :]
        shape = [n if n and self.chance(0.7) else 1 for n in last_sizes]
        return self.weights([1] * self.chance(0.1) + shape, dtype)

    def op(self, op_type, *inputs, outputs=1, **named):
        """Add a node. A number among the inputs becomes a constant of the first value's type.

        A named argument is an attribute or an input, whichever the opset takes, or is left out.
        """
        require(onnx.defs.has(op_type, self.opset))
        schema = onnx.defs.get_schema(op_type, self.opset)
        dtype = next((value.dtype for value in inputs if isinstance(value, Value)), None)
        inputs = [self.constant(v, dtype) if isinstance(v, int | float) else v for v in inputs]
        for index, parameter in enumerate(schema.inputs):
            if (given := named.get(parameter.name)) is not None:
                inputs += [None] * (index + 1 - len(inputs))
                kind = dtype if isinstance(given, float) else "int64"
                inputs[index] = given if isinstance(given, Value) else self.constant(given, kind)
        attributes = {key: given for key, given in named.items() if key in schema.attributes}
        require(not any(isinstance(given, Value) or given == [] for given in attributes.values()))
        node = helper.make_node(
            op_type,
            [value.name if value else "" for value in inputs],
            [self.name("v") for _ in range(outputs)],
            self.name("node") if self.chance() else None,
            **attributes,
        )
        results = self.add([node], [value for value in inputs if value], node.output)
        return results[0] if outputs == 1 else results

    def add(self, nodes, operands, outputs, inside=()):
        """Add nodes, and return their `outputs`. `inside` has the values of their subgraphs."""
        op_type = nodes[-1].op_type
        sources = [*operands, *inside]
        exact = all(value.exact for value in sources)
        require(exact or op_type not in JUMPS)
        is_empty = any(run.size == 0 for value in sources for run in value.runs)
        require(not is_empty or op_type in TAKE_EMPTY)
        results = []
        for name, *runs in zip(outputs, *self.evaluate(nodes, operands, outputs), strict=True):
            require(runs[0].ndim == runs[1].ndim <= 5)
            require(all(run.size <= MOST_ELEMENTS for run in runs))
            value = Value(name, runs)
            value.peak = max(float(np.abs(run.astype(float)).max(initial=0)) for run in runs)
            if value.dtype in FLOATS:
                require(all(np.all(np.abs(run) <= LARGEST_NUMBER) for run in runs))
                value.exact = exact and op_type in KEEP_EXACT and all(map(is_on_grid, runs))
                floats = [source for source in sources if source.dtype in FLOATS]
                value.peak = max([value.peak, *(source.peak for source in floats)])
                value.coarse = not value.exact and any(
                    source.coarse or source.dtype == "float16" for source in [value, *floats]
                )
            results.append(value)
        self.nodes += nodes
        self.read += operands
        self.defined += results
        return results

    def evaluate(self, nodes, operands, outputs):
        fed = [value for value in dict.fromkeys(operands) if not value.is_constant]
        stored = [value for value in dict.fromkeys(operands) if value.is_constant]
        graph = helper.make_graph(
            nodes,
            "step",
            [value.declaration(value.shape) for value in fed],
            [onnx.ValueInfoProto(name=name) for name in outputs],
            [numpy_helper.from_array(value.runs[0], value.name) for value in stored],
        )
        model = self.model_of(graph)
        try:
            onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True)
            runner = session(model.SerializeToString(), LEVELS.ORT_DISABLE_ALL)
            return [runner.run(None, {v.name: v.runs[run] for v in fed}) for run in (0, 1)]
        except (*FAILURES, onnx.shape_inference.InferenceError) as error:
            raise Rejected from error

    def imports(self):
        return [helper.make_opsetid("", self.opset), helper.make_opsetid("local", 1)]

    def model_of(self, graph):
        return helper.make_model(
            graph, opset_imports=self.imports(), ir_version=10, functions=self.root.functions
        )

    def attempt(self, recipe):
        """Add the nodes of a recipe and return its results, or leave all as it was."""
        lists = [self.nodes, self.initializers, self.defined, self.read]
        lengths = [len(items) for items in lists]
        with contextlib.suppress(Rejected):
            results = recipe(self)
            results = results if isinstance(results, list) else [results]
            self.pool += results
            return results
        for items, length in zip(lists, lengths, strict=True):
            del items[length:]
        return []

    def grow(self, recipes, steps):
        while steps > 0:
            steps -= bool(self.attempt(self.choice(recipes)))

    def model(self):
        """Return the model, the values that it outputs, and the feeds of its two runs."""
        made = {name for node in self.nodes for name in node.output}
        results = [value for value in dict.fromkeys(self.pool) if value.name in made]
        # An inner value that is also an output must keep a fusion from swallowing it.
        outputs = [
            value
            for value in self.defined
            if (value in results and value not in self.read) or self.chance(0.04)
        ] or results
        declared = [value for value in self.defined if value not in outputs and self.chance(0.1)]
        graph = helper.make_graph(
            self.nodes,
            "random",
            [info for _, info in self.inputs],
            [value.declaration([None] * value.rank) for value in outputs],
            self.initializers,
            value_info=[v.declaration(self.choice([v.shape, None])) for v in declared],
        )
        feeds = [{value.name: value.runs[run] for value, _ in self.inputs} for run in (0, 1)]
        return self.model_of(graph), outputs, feeds
