"""What `convert --optimize` does with inferred shapes, and what it must leave alone."""

import numpy as np
import pytest

from oracle import assert_same_outputs, both_results, convert, operators, parse

RANDOM = np.random.default_rng(0)


def noise(*shape):
    return RANDOM.standard_normal(shape, np.float32)


CONSTANTS = {
    "i0": np.int64(0),
    "i1": np.int64(1),
    **{f"l{n}": np.int64([n]) for n in range(5)},
    "open": np.int64([-1]),
    "most": np.int64([2**63 - 1]),
    "least": np.int64([-(2**63)]),
    "zero": np.float32(0),
    "one": np.float32(1),
    "ones": np.ones([2, 1, 1, 1], "f"),
    "yes": np.array([True]),
    "shift": np.int64([0, 0, 1, 0, 0, -1]),
    "frame": np.int64([0, 0, 1, 0, 0, 2]),
    "filters": noise(5, 4, 3),
    "channels": noise(5, 1),
    "places": noise(1, 1, 4),
    "matrix": noise(6, 3),
    "row": noise(3),
}
SIZE = "s = Shape(x) n = Gather(s, i0) u = Unsqueeze(n, l0)"

# The operators that are left, the rank of y, and how it is made of x, which is float[n,4,6].
CASES = {
    "a fixed axis": ("Add", 3, "s = Shape(x) k = Gather(s, i1) f = Cast<to = 1>(k) y = Add(x, f)"),
    "a target of another value's size": (
        "Neg Reshape",
        3,
        f"{SIZE} t = Concat<axis = 0>(u, l2, open) a = Neg(x) y = Reshape(a, t)",
    ),
    "one open size": (
        "Reshape",
        3,
        f"{SIZE} k = Mul(u, l4) t = Concat<axis = 0>(k, l3, l2) y = Reshape(x, t)",
    ),
    "a size that would copy another if it were 0": (
        "Shape Gather Concat Reshape",
        3,
        f"{SIZE} t = Concat<axis = 0>(l2, u, open) y = Reshape(x, t)",
    ),
    "two open sizes": (
        "Shape Gather Concat Expand",
        4,
        f"{SIZE} t = Concat<axis = 0>(u, l1, l1, l1) y = Expand(x, t)",
    ),
    "an Expand by numbers": (
        "Expand",
        4,
        f"{SIZE} t = Concat<axis = 0>(l2, u, l1, l1) y = Expand(x, t)",
    ),
    "equal sizes": (
        "Shape ConstantOfShape Div",
        3,
        """s = Shape(x) a = Neg(x) t = Shape(a) p = ConstantOfShape<value = float[1] {2}>(s)
        q = ConstantOfShape<value = float[1] {2}>(t) y = Div(p, q)""",
    ),
    "idle nodes": (
        "Neg",
        3,
        """a = Slice(x, l0, most, l0) b = Mul(one, a) c = Sub(b, zero) s = Shape(c) d = Expand(c, s)
        e = CastLike(d, x) g = Exp(x) f = Where(yes, e, g) none = Slice(x, l0, l0, l1)
        h = Concat<axis = 1>(none, f) k = Max(h) y = Neg(k)""",
    ),
    "a Mul that broadcasts": ("Mul Neg", 4, "a = Mul(x, ones) y = Neg(a)"),
    "neutral on the wrong side": ("Sub Div Neg", 3, "a = Sub(zero, x) b = Div(one, a) y = Neg(b)"),
    "a Slice that reverses": ("Slice Neg", 3, "a = Slice(x, open, least, l1, open) y = Neg(a)"),
    "a Pad that shifts": ("Pad Neg", 3, "a = Pad(x, shift) y = Neg(a)"),
    "views": ("Reshape", 3, "a = Unsqueeze(x, l3) b = Flatten(a) y = Unsqueeze(b, l1)"),
    "views that cancel": ("Neg", 3, "a = Unsqueeze(x, l0) b = Squeeze(a, l0) y = Neg(b)"),
    "transposes": ("Transpose", 3, "a = Transpose(x) y = Transpose<perm = [1, 0, 2]>(a)"),
    "slices": ("Slice", 3, "a = Slice(x, l1, l3, l1) y = Slice(a, l4, l0, open, open)"),
    "slices of one axis": ("Slice Slice", 3, "a = Slice(x, l1, l4, l2) y = Slice(a, l1, l2, open)"),
    "concats": ("Concat", 3, "a = Concat<axis = -1>(x, x) y = Concat<axis = 2>(x, a)"),
    "concats across": ("Concat Concat", 3, "a = Concat<axis = 1>(x, x) y = Concat<axis = 2>(a, a)"),
    "a cast that widens": ("Neg", 3, "a = Cast<to = 11>(x) b = Cast<to = 1>(a) y = Neg(b)"),
    "a cast that rounds": ("Cast Cast", 3, "a = Cast<to = 6>(x) y = Cast<to = 1>(a)"),
    "a kept axis": ("ReduceSum", 3, "a = ReduceSum<keepdims = 0>(x, open) y = Unsqueeze(a, l2)"),
    "a moved axis": (
        "ReduceSum Unsqueeze",
        3,
        "a = ReduceSum<keepdims = 0>(x, l1) y = Unsqueeze(a, l2)",
    ),
    "around a convolution": (
        "Conv",
        3,
        """a = Pad(x, frame) b = Conv<pads = [2, 0]>(a, filters) c = Mul(b, channels)
        y = Add(channels, c)""",
    ),
    "a Pad of ones": ("Pad Conv", 3, "a = Pad(x, frame, one) y = Conv(a, filters)"),
    "a Pad before automatic pads": (
        "Pad Conv",
        3,
        'a = Pad(x, frame) y = Conv<auto_pad = "SAME_UPPER">(a, filters)',
    ),
    "a factor for each place": ("Conv Mul", 3, "a = Conv(x, filters) y = Mul(a, places)"),
    "a dense layer": (
        "Flatten Gemm",
        2,
        "a = Flatten<axis = 2>(x) b = MatMul(a, matrix) y = Add(row, b)",
    ),
    "a dense layer of rank 3": ("MatMul Add", 3, "a = MatMul(x, matrix) y = Add(a, row)"),
    "a size that a loop changes": (
        "Loop{Shape Cast ReduceSum Add Concat}",
        3,
        """y = Loop(l3, , x) <body = b (int64 i, bool c, float[?,4,6] v) => (bool d, float[?,4,6] r)
        { d = Identity(c) s = Shape(v) f = Cast<to = 1>(s) t = ReduceSum(f) w = Add(v, t)
        r = Concat<axis = 0>(w, x) }>""",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_case(tmp_path, name):
    left, rank, body = CASES[name]
    text = f"main (float[n,4,6] x) => (float[{','.join('?' * rank)}] y) {{ {body} }}"
    optimized, _ = convert(tmp_path, parse(text, **CONSTANTS), "--optimize")
    assert operators(optimized.graph) == left
    for count in (1, 3):
        assert_same_outputs(*both_results(tmp_path, {"x": noise(count, 4, 6)}), atol=1e-5)


def test_axes_of_one_name_may_still_differ(tmp_path):
    text = """main (float[n] x, float[n] w) => (int64[2] y) { s = Shape(x) t = Shape(w)
        y = Concat<axis = 0>(s, t) }"""
    convert(tmp_path, parse(text), "--optimize")
    assert both_results(tmp_path, {"x": noise(2), "w": noise(5)})[0]["y"].tolist() == [2, 5]


def test_an_empty_batch_still_runs(tmp_path):
    text = """main (float[n,m,2] x) => (float[?,?] y) { s = Shape(x) n = Gather(s, l0)
        m = Gather(s, l1) k = Mul(m, l2) t = Concat<axis = 0>(n, k) y = Reshape(x, t) }"""
    convert(tmp_path, parse(text, **CONSTANTS), "--optimize")
    assert both_results(tmp_path, {"x": noise(0, 3, 2)})[0]["y"].shape == (0, 6)


def test_a_dense_layer_between_views(tmp_path):
    text = """main (float[2,12] x) => (float[12] y) <int64[3] cube = {2, 2, 6}> {
        a = Reshape(x, cube) b = MatMul(a, matrix) c = Add(b, row) y = Reshape(c, open) }"""
    optimized, _ = convert(tmp_path, parse(text, **CONSTANTS), "--optimize")
    assert operators(optimized.graph) == "Reshape Gemm Reshape"
    assert_same_outputs(*both_results(tmp_path, {"x": noise(2, 12)}), atol=1e-5)


def random_move(random, shape, source, target):
    """Return nodes that move the elements of `source` about, and the shape that they give."""

    def constant(suffix, numbers):
        listed = ",".join(map(str, numbers))
        return f"{target}{suffix} = Constant<value = int64[{len(numbers)}] {{{listed}}}>() "

    kind = random.choice(["transpose", "transpose", "reshape", "reshape", "unsqueeze", "slice"])
    if kind == "transpose":
        order = random.permutation(len(shape)).tolist()
        return f"{target} = Transpose<perm = {order}>({source})", [shape[i] for i in order]
    axis = int(random.integers(len(shape)))
    new = list(shape)
    if kind == "unsqueeze":
        new.insert(axis, 1)
        return constant("a", [axis]) + f"{target} = Unsqueeze({source}, {target}a)", new
    if kind == "slice":
        start = int(random.integers(min(shape[axis], 2)))
        new[axis] -= start
        bounds = constant("s", [start]) + constant("e", [99999]) + constant("a", [axis])
        return bounds + f"{target} = Slice({source}, {target}s, {target}e, {target}a)", new
    for _ in range(random.integers(1, 3)):
        axis = int(random.integers(len(new)))
        if axis > 0 and random.random() < 0.5:
            new[axis - 1 : axis + 1] = [new[axis - 1] * new[axis]]
        else:
            part = int(random.choice([n for n in (1, 2, 3) if new[axis] % n == 0]))
            new[axis : axis + 1] = [part, new[axis] // part]
    return constant("t", new) + f"{target} = Reshape({source}, {target}t)", new


@pytest.mark.parametrize("seed", range(4))
def test_random_chains_of_moves(tmp_path, seed):
    random = np.random.default_rng(seed)
    nodes, outputs, moves = [], [], 0
    for chain in range(60):
        source, shape = "x", [2, 6, 1, 4]
        for step in range(random.integers(2, 7)):
            target = f"v{chain}_{step}_"
            text, shape = random_move(random, shape, source, target)
            nodes.append(text)
            source, moves = target, moves + 1
        outputs.append(f"float{shape} {source}")
    text = f"main (float[2,6,1,4] x) => ({', '.join(outputs)}) {{ {' '.join(nodes)} }}"
    optimized, _ = convert(tmp_path, parse(text), "--optimize")
    assert len(optimized.graph.node) < 0.6 * moves
    assert_same_outputs(*both_results(tmp_path, {"x": noise(2, 6, 1, 4)}), rtol=0, atol=0)
