"""What inference says of small graphs, and that a run agrees."""

import itertools
import random

import numpy as np
import onnx
import pytest
from onnx import helper, parser

from analysis.inferred import contradictions, infer, symbols_of, undeclared
from examples import examples_by_operator
from sessions import SessionError, from_message, run_ours

HEAD = '<ir_version: 10, opset_import: ["": 21, "local": 1, "vendor": 1]>'
CONSTANTS = {"zero": [0], "one": [1], "two": [2], "minus": [-1], "end": [2**63 - 1]}


def model_of(inputs, nodes, functions=""):
    """The output is y. A few vectors of one number are at hand."""
    stored = ", ".join(f"int64[1] {name} = {{{value[0]}}}" for name, value in CONSTANTS.items())
    return parser.parse_model(f"{HEAD} main ({inputs}) => (y) <{stored}> {{ {nodes} }} {functions}")


def ints(name, *values):
    return f"{name} = Constant<value_ints = {list(values)}>()"


def function(name, nodes, attributes=""):
    head = '<domain: "local", opset_import: ["": 21, "local": 1]>'
    return f"{head} {name} {attributes} (x) => (y) {{ {nodes} }}"


def loop(body, trips="n", states="x"):
    return f"""Loop({trips}, "", {states}) <body = body (i, go, s) => (more, {body[0]}) {{
        more = Identity(go) {body[1]} }}>"""


N = "n = Size(z)"
# Inputs, nodes, and the type of y. Each also runs, with sizes from 0 to 3.
CASES = [
    ("float[past,4] a, float[new,4] b", "y = Concat<axis = 0>(a, b)", "float[past + new,4]"),
    ("float[batch,12,8] x", f"{ints('s', -1, 8)} y = Reshape(x, s)", "float[batch * 12,8]"),
    ("float[1,1,h] x", "y = MaxPool<kernel_shape = [2], strides = [2], ceil_mode = 1>(x)",
     "float[1,1,(h + 1) // 2]"),
    ("float[a,b,6] x", f"{ints('s', 0, 0, 2, -1)} y = Reshape(x, s)", "float[a,b,2,3]"),
    # Either symbol may be 1.
    ("float[a] x, float[b] z", "y = Add(x, z)", "float[max(a, b) * min(a, b, 1)]"),
    ("float[a] x, float[3] z", "y = Add(x, z)", "float[3]"),
    ("float[a] x, float[1] z", "y = Add(x, z)", "float[a]"),
    # Slice clamps.
    ("float[a] x", "y = Slice(x, zero, two)", "float[min(a, 2)]"),
    ("float[a] x", "y = Slice(x, one, end)", "float[max(a - 1, 0)]"),
    ("float[a] x", "y = Slice(x, minus, end)", "float[a - max(a - 1, 0)]"),
    ("float[a] x, float[b] z", "c = Concat<axis = 0>(x, z) s = Shape(x) y = Slice(c, s, end)",
     "float[b]"),
    # A b of 0 would copy the size a.
    ("float[a,6] x, float[b] z", "s = Shape(z) t = Concat<axis = 0>(s, minus) y = Reshape(x, t)",
     "float[?,?]"),
    ("float[a,6] x, float[b] z",
     "s = Shape(z) t = Concat<axis = 0>(s, minus) y = Reshape<allowzero = 1>(x, t)",
     "float[b,(a * 6) // b]"),
    # As PyTorch exports expand().
    ("float[1,3] x, float[b] z", """s = Shape(z) t = Concat<axis = 0>(s, minus) e = Equal(t, minus)
        u = Where(e, one, t) y = Expand(x, u)""", "float[b,3]"),
    ("float[a,b] x", """n = Size(x) z = Squeeze(zero, zero) d = Squeeze(two, zero)
        y = Range(z, n, d)""", "int64[(a * b + 1) // 2]"),
    # A count that depends on data has no name, and still cancels.
    ("float[a] x", "i = NonZero(x) s = Shape(i) d = Sub(s, s) y = ConstantOfShape(d)",
     "float[0,0]"),
    ("float[a] x", "s = Shape(x) f = Cast<to = 1>(s) t = Cast<to = 7>(f) y = ConstantOfShape(t)",
     "float[a]"),
    ("float[a,1] x", "y = Squeeze(x)", "float"),
    ("float[a] x", "y, w = Split<num_outputs = 2>(x)", "float[(a + 1) // 2]"),
    ("float[a,3] x", """s = SplitToSequence<axis = 1, keepdims = 0>(x) y = SequenceAt(s, one)""",
     "float[a]"),
    ("float[a] x, bool c", """y = If(c) <then_branch = t () => (p) { p = Relu(x) },
        else_branch = e () => (q) { q = Concat<axis = 0>(x, x) }>""", "float[?]"),
    ("float[2,a] x", """s = Shape<end = 1>(x) c = Equal(s, one) y = If(c) <
        then_branch = t () => (p) { p = Squeeze(x, zero) },
        else_branch = e () => (q) { q = Relu(x) }>""", "float[2,a]"),
    ("float[a] x, float[b] z", f"{N} y = " + loop(("t", "t = Concat<axis = 0>(s, x)")),
     "float[a * b + a]"),
    ("float[a] x, float[b] z", f"{N} y = " + loop(("t", "t = Concat<axis = 0>(s, s)")), "float[?]"),
    ("float[a] x, float[b] z", f"{N} y = " + loop(("t", "t = Unsqueeze(s, zero)")), "float"),
    ("float[a] x", "y = " + loop(("t", "t = Unsqueeze(s, zero)"), "two"), "float[1,1,a]"),
]  # fmt: skip


def runs_of(model, sizes=range(4)):
    """Yield the symbols and the outputs of each run that succeeds."""
    dims = (dim for port in model.graph.input for dim in port.type.tensor_type.shape.dim)
    names = sorted({dim.dim_param for dim in dims if dim.dim_param})
    for numbers in itertools.product(sizes, repeat=len(names)):
        symbols, feeds = dict(zip(names, numbers, strict=True)), {}
        for port in model.graph.input:
            tensor = port.type.tensor_type
            shape = [symbols.get(dim.dim_param, dim.dim_value) for dim in tensor.shape.dim]
            dtype = helper.tensor_dtype_to_np_dtype(tensor.elem_type)
            feeds[port.name] = np.full(shape, sum(numbers) % 2, dtype)
        try:
            outputs = run_ours(model, feeds)
        except SessionError:
            continue
        yield symbols, dict(zip((port.name for port in model.graph.output), outputs, strict=True))


@pytest.mark.parametrize(("inputs", "nodes", "expected"), CASES)
def test_case(inputs, nodes, expected):
    model = model_of(inputs, nodes)
    found = infer(model)
    assert (found.faults, found.text("y")) == ([], expected)
    runs = list(runs_of(model))
    assert runs
    for symbols, values in runs:
        assert contradictions(found, values, symbols) == []


def random_graph(rng):
    """Return nodes that compute sizes from shapes, and shapes from sizes, and their outputs."""
    tensors, sizes, nodes = ["x", "z"], [*CONSTANTS][:4], []
    for index in range(12):
        y, t, u = f"v{index}", rng.choice(tensors), rng.choice(tensors)
        p, q = rng.choice(sizes), rng.choice(sizes)
        axis = rng.randrange(2)
        if index < 2 or rng.random() < 0.5:
            shape = f"{y} = Shape<start = {axis}, end = {axis + 1}>({t})"
            op = rng.choice(["Add", "Sub", "Mul", "Div", "Mod", "Min", "Max"])
            select = f"c{y} = {rng.choice(['Less', 'Equal'])}({p}, {q}) {y} = Where(c{y}, {p}, two)"
            options = [shape, f"{y} = {op}({p}, {q})", f"{y} = Neg({p})", select]
            nodes.append(rng.choices(options, [4, 5, 1, 1] if index >= 2 else [1, 0, 0, 0])[0])
            sizes += [y, y]
            continue
        step = rng.choice(["one", "one", "two", "minus"])
        pair = f"s{y} = Concat<axis = 0>({p}, {q})"
        options = [
            f"{y} = Slice({t}, {p}, {q}, {('zero', 'one')[axis]}, {step})",
            f"{y} = Slice({t}, {p}, end, {('zero', 'one')[axis]})",
            f"s{y} = Concat<axis = 0>({p}, minus) {y} = Reshape({t}, s{y})",
            f"{y} = Concat<axis = {axis}>({t}, {rng.choice([t, u])})",
            f"{y} = Transpose({t})",
            f"{y} = Add({t}, {u})",
            f"{pair} {y} = {rng.choice(['Expand', 'Tile', 'Reshape'])}({t}, s{y})",
            f'{pair} {y} = Pad({t}, s{y}, "", one)',
            f"{y}, w{y} = Split<axis = {axis}, num_outputs = 2>({t})",
        ]
        nodes.append(rng.choice(options))
        tensors.append(y)
    return " ".join(nodes), [f"v{index}" for index in range(12)]


@pytest.mark.parametrize("seed", range(4))
def test_random_graphs_are_never_contradicted(seed):
    rng, runs = random.Random(seed), 0
    for _ in range(40):
        nodes, outputs = random_graph(rng)
        model = model_of("float[a,b] x, float[b,1] z", nodes)
        del model.graph.output[:]
        model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in outputs)
        usual, careful = infer(model), infer(model, "every run")
        for symbols, values in runs_of(model, (0, 1, 2, 5)):
            runs += 1
            assert contradictions(careful, values, symbols) == [], nodes
            if all(value.size for value in values.values()) and all(symbols.values()):
                assert contradictions(usual, values, symbols) == [], nodes
    assert runs > 100


@pytest.mark.parametrize("domain", ["ai.onnx:", "ai.onnx.", "com."])
def test_the_examples_of_every_kernel(domain):
    """With inputs that are known, as constants, and with inputs of sizes that are symbols."""
    wrong, checked = [], 0
    for key, examples in examples_by_operator().items():
        for example in examples[:6] if key.startswith(domain) else ():
            feeds = {feed.name: from_message(feed) for feed in example.feeds.optional_values}
            model = undeclared(example.model)
            try:
                outputs = run_ours(example.model, feeds)
            except SessionError:
                continue
            values = dict(zip((port.name for port in model.graph.output), outputs, strict=True))
            for form in (with_symbols(model), with_constants(model, example)):
                found = infer(form)
                lines = [fault for fault in found.faults if not fault.startswith("tolerated")]
                lines += contradictions(found, values, symbols_of(form, feeds))
                lines += [f"{name} has no type" for name in values if found.text(name) == "?"]
                wrong += [f"{example.name}: {line}" for line in lines]
            checked += 1
    assert wrong == []
    assert checked > 20


def with_symbols(model):
    copy = undeclared(model)
    for index, port in enumerate(copy.graph.input):
        for axis, dim in enumerate(port.type.tensor_type.shape.dim):
            dim.dim_param = f"size_{index}_{axis}"
    return copy


def with_constants(model, example):
    copy = undeclared(model)
    for feed in example.feeds.optional_values:
        port = next(port for port in copy.graph.input if port.name == feed.name)
        if port.type.HasField("tensor_type"):
            copy.graph.initializer.append(feed.tensor_value)
            copy.graph.initializer[-1].name = feed.name
            copy.graph.input.remove(port)
    return copy


FAULTS = [
    ("float[2,3] x", "y = MatMul(x, x)",
     "inconsistent: MatMul: the inner size is both 3 and 2; it reads float[2,3], float[2,3]"),
    ("float[2] x, float[3] z", "y = Add(x, z)", "inconsistent: Add: sizes 2 and 3 do not"),
    ("float[2] x", "y = Softmax<axis = 1>(x)", "inconsistent: Softmax: axis 1 is outside [-1, 0]"),
    ("float[2] x", "y = Squeeze(x, zero)", "inconsistent: Squeeze: axis 0 is not of size 1"),
    ("float[2] x", "y = Concat<axis = 0.5>(x)", "inconsistent: Concat: the attribute axis is not"),
    ("float[3] x", "y = Reshape(x, two)", "cannot run: Reshape: 3 elements do not fill"),
    ("float[2] x", "y = Gather(x, two)", "cannot run: Gather: the index 2 is outside an axis of 2"),
    ("float[1,3,8] x, float[4,2,1] w", "y = Conv(x, w)", "cannot run: Conv: the input has 3 chan"),
    ("float[2] x", "y = Cast<to = 99>(x)", "inconsistent: Cast: to is 99, which is no element"),
    ("float x", "y = ReduceSum(x, zero)", "tolerated: ReduceSum: a scalar has no axis 0"),
    ("float[0] x, float[2,3] z", "y = Concat<axis = 1>(x, z)", "tolerated: Concat: the empty"),
    ("float[2] x, float[1] r", "y = Dropout(x, r)", "tolerated: Dropout: ratio must be a scalar"),
]  # fmt: skip


@pytest.mark.parametrize(("inputs", "nodes", "expected"), FAULTS)
def test_a_fault_is_reported_and_inference_goes_on(inputs, nodes, expected):
    found = infer(model_of(inputs, nodes + " later = Shape(x)"))
    assert [fault[: len(expected)] for fault in found.faults] == [expected]
    assert found.text("later").startswith("int64[")


def test_stale_declarations_are_reported_and_not_believed():
    model = model_of("float[n,4] x", "a = Relu(x) b = NonZero(a) c = vendor.Secret(a) y = Neg(c)")
    for name, kind, shape in (("a", 1, [1, 5]), ("b", 7, [2, 9]), ("c", 1, ["n", "made_up"])):
        model.graph.value_info.append(helper.make_tensor_value_info(name, kind, shape))
    found = infer(model)
    assert found.faults == [
        'declared shape: Relu: "a" is declared as float[1,5], and is float[n,4]'
    ]
    assert [found.text(name) for name in "aby"] == ["float[n,4]", "int64[2,?]", "float[n,?]"]
    assert infer(model, "like onnx").text("b") == "int64[2,9]"
    assert infer(model, "every run").text("y") == "undefined"


def test_a_default_that_a_caller_may_replace_is_no_constant():
    model = model_of("float[6] x, int64[1] two", "y = ConstantOfShape(two)")
    assert infer(model).text("y") == "float[?]"
    assert infer(model, "like onnx").text("y") == "float[2]"
    model.ir_version = 3
    assert infer(model).text("y") == "float[2]"


@pytest.mark.parametrize(
    ("declared", "expected"),
    [
        ("past + new", "new"),
        ("2*past+ new", "past + new"),
        # Optimum's mask is longer than it says, and these are no names.
        ("past + 1", "(past + 1) - past"),
        ("None", "?"),
        ("?", "?"),
    ],
)
def test_formulas_of_inputs_are_read(declared, expected):
    nodes = "s = Shape(x) p = Shape(a) d = Sub(s, p) y = ConstantOfShape(d)"
    model = model_of("float[n] x, float[past] a, float[new] b", nodes)
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = declared
    assert infer(model).text("y") == f"float[{expected}]"


def test_each_call_has_its_own_attributes_and_shapes():
    joined = function("Join", "y = Concat<axis: int = @along>(x, x)", "<along: int = 0>")
    outer = function("Outer", "y = local.Join<along: int = @axis>(x)", "<axis>")
    nodes = "a = local.Outer(x) b = local.Outer<axis = 1>(x) y = local.Outer(b)"
    found = infer(model_of("float[n,3] x", nodes, joined + outer))
    assert [found.text(v) for v in "aby"] == ["float[n * 2,3]", "float[n,6]", "float[n * 2,6]"]


def test_a_count_of_one_call_is_not_that_of_another():
    nodes = """a = local.Find(x) b = local.Find(z) s = Shape(a) t = Shape(b) d = Sub(s, t)
        y = ConstantOfShape(d)"""
    model = model_of("float[3] x, float[3] z", nodes, function("Find", "y = NonZero(x)"))
    assert infer(model).text("y") == "float[0,?]"


def chain(count, nodes):
    links = (function(f"F{i}", nodes.format(f"local.F{i + 1}")) for i in range(count))
    last = function(f"F{count}", "y = Relu(x)")
    return model_of("float[n] x", "y = local.F0(x)", "".join(links) + last)


def test_calls_that_double_sixty_times():
    found = infer(chain(60, "a = {0}(x) y = {0}(a)"))
    assert (found.faults, found.text("y")) == ([], "float[n]")


def test_the_limits_of_calls():
    assert infer(chain(150, "y = {}(x)")).text("y") == "float[n]"
    assert "nested more than 200 deep" in infer(chain(300, "y = {}(x)")).faults[0]
    recursive = model_of("float[n] x", "y = local.F(x)", function("F", "y = local.F(x)"))
    assert infer(recursive).faults == ['limit: F: function "local::F" is called from within itself']


def test_thirty_nested_loops_take_no_exponential_time():
    nodes = "y0 = Concat<axis = 0>(s0, s0)"
    for i in range(30):
        nodes = f"""y{i + 1} = Loop(n, "", {"x" if i == 29 else f"s{i + 1}"}) <
            body = b (i{i}, c{i}, s{i}) => (d{i}, y{i}) {{ d{i} = Identity(c{i}) {nodes} }}>"""
    found = infer(model_of("float[2] x, int64 n", nodes + " y = Identity(y30)"))
    assert (found.faults, found.text("y")) == ([], "float")


def test_sparse_values():
    values = helper.make_tensor("w", onnx.TensorProto.FLOAT, [1], [5])
    sparse = helper.make_sparse_tensor(values, helper.make_tensor("", 7, [1], [2]), [2, 3])
    model = model_of(
        "float[n,2] x, sparse_tensor(float[4,n]) s", "y = MatMul(x, w) t = Identity(s)"
    )
    model.graph.sparse_initializer.append(sparse)
    found = infer(model)
    assert (found.text("y"), found.text("t")) == ("float[n,3]", "sparse(float[4,n])")


def test_a_window_that_overhangs_its_image():
    model = model_of("float[1,1,h] x", "y = MaxPool<kernel_shape = [2], strides = [2]>(x)")
    found = infer(model)
    assert found.text("y") == "float[1,1,h // 2]"
    assert [contradictions(found, v, s) for s, v in runs_of(model, (2, 3, 6))] == [[]] * 3
    model.graph.input[0].type.tensor_type.shape.dim[2].dim_value = 1
    assert infer(model).text("y") == "float[1,1,1]"
    nodes = "s = Shape<start = 2>(x) p = MaxPool<kernel_shape = [2], strides = [2]>(x)"
    nodes += " t = Shape<start = 2>(p) h = Div(s, two) d = Sub(t, h) y = ConstantOfShape(d)"
    model = model_of("float[1,1,h] x", nodes)
    assert (infer(model).text("y"), infer(model, "every run").text("y")) == ("float[0]", "float[?]")


@pytest.mark.parametrize(
    "link",
    [
        "{1} = Optional({0})",
        "{1} = SequenceConstruct({0}, {0})",
        "{1} = Unsqueeze({0}, zero)",
        "s{1} = Shape({0}) {1} = Tile({0}, s{1})",
        "c{1} = Concat<axis = 0>({0}, z) {1} = Slice(c{1}, one, minus, zero, two)",
        "c{1} = Slice({0}, one, end) {1} = Add(c{1}, z)",
    ],
)
def test_types_stay_small_along_a_chain(link):
    nodes = " ".join(link.format(f"v{i}", f"v{i + 1}") for i in range(500))
    found = infer(model_of("float[a] v0, float[b] z", nodes + " y = Identity(v500)"))
    assert max(len(found.text(name)) for name in found.values) < 2000


def damage(model, rng):
    extremes = [0, 1, -1, -2, 3, 64, 2**31, 2**62, 2**63 - 1, -(2**63)]
    for node in model.graph.node:
        if node.input and rng.random() < 0.2:
            node.input[rng.randrange(len(node.input))] = rng.choice(["", *node.input])
        for attribute in (a for a in node.attribute if rng.random() < 0.4):
            if attribute.type == attribute.INT:
                attribute.i = rng.choice(extremes)
            elif attribute.type == attribute.INTS:
                attribute.ints[:] = rng.choices(extremes, k=len(attribute.ints) + rng.randrange(2))
    for tensor in (t for t in model.graph.initializer if rng.random() < 0.4):
        shape = rng.choices([0, 1, 2, 4], k=rng.randrange(3))
        numbers = np.array(rng.choices(extremes, k=int(np.prod(shape))), np.int64).reshape(shape)
        tensor.CopyFrom(onnx.numpy_helper.from_array(numbers, tensor.name))
    for port in (p for p in model.graph.input if p.type.HasField("tensor_type")):
        dims = port.type.tensor_type.shape.dim
        if dims and rng.random() < 0.3:
            del dims[rng.randrange(len(dims)) :]
        for dim in (d for d in dims if rng.random() < 0.2):
            dim.dim_value = rng.choice(extremes)


def test_damaged_nodes_give_faults_and_no_impossible_size():
    rng, faults = random.Random(0), 0
    for examples in examples_by_operator().values():
        for _ in range(12):
            example = rng.choice(examples[:6])
            model = rng.choice([undeclared, lambda m, e=example: with_constants(m, e)])(
                example.model
            )
            damage(model, rng)
            found = infer(model)
            assert "error" not in found.kinds(), (example.name, found.faults)
            assert not any("[-" in found.text(v) or ",-" in found.text(v) for v in found.values)
            faults += bool(found.faults)
    assert faults > 300
