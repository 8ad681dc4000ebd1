"""If, Loop, Scan, SequenceMap and model functions against onnxruntime."""

import itertools

import numpy as np
import onnx
import pytest

from sessions import SessionError, assert_same, run_ort, run_ours

YES, NO = np.array(True), np.array(False)


def parse(text, opset=18):
    return onnx.parser.parse_model(
        f'<ir_version: 10, opset_import: ["": {opset}, "local": 1]> {text}'
    )


def sample(*shape):
    return np.asarray(np.random.default_rng([2, *shape]).integers(-9, 9, shape), np.float32)


def agree(text, opset=18, **feeds):
    model = parse(text, opset)
    assert_same(run_ours(model, feeds), run_ort(model, feeds))


def reject(message, text, opset=18, **feeds):
    with pytest.raises(SessionError, match=message):
        run_ours(parse(text, opset), feeds)


BRANCHES = """
g (bool outer, bool inner, float[N] x) => (float[] y, float[] z) <float[1] w = {10}> {
  doubled = Add(x, x)
  y, z = If(outer) <
    then_branch = a () => (float[] p, float[] q) <float[1] local = {3}> {
      scaled = Mul(doubled, local)
      p = If(inner) <
        then_branch = b () => (float[] r) { r = Add(scaled, w) },
        else_branch = c () => (float[] r) { r = Concat<axis = 0>(x, scaled) }>
      q = Neg(doubled)
    },
    else_branch = d () => (float[] p, float[] q) <float[2] q = {1, 2}> { p = Identity(doubled) }>
}"""


@pytest.mark.parametrize(("outer", "inner"), list(itertools.product([YES, NO], repeat=2)))
def test_nested_if_reads_every_outer_scope(outer, inner):
    agree(BRANCHES, outer=outer, inner=inner, x=sample(3))


GUARDED = """
g (bool[N] c, float[2] x) => (float[] y) <int64[1] far = {7}> {
  y = If(c) <
    then_branch = a () => (float[] r) { r = Gather(x, far) },
    else_branch = b () => (float[] r) { r = Neg(x) }>
}"""


def test_if_runs_one_branch():
    agree(GUARDED, c=np.array([False]), x=sample(2))
    reject("Gather.*index 7", GUARDED, c=np.array([True]), x=sample(2))
    reject("If", GUARDED, c=np.array([False, False]), x=sample(2))


@pytest.mark.parametrize("present", [YES, NO])
def test_if_yields_sequences_and_optionals(present):
    text = """
    g (bool c, float[2] x) => (seq(float[]) s, bool has) {
      s, o = If(c) <
        then_branch = a () => (seq(float[]) t, optional(float[2]) u) {
          t = SequenceConstruct(x, x)
          u = Optional(x)
        },
        else_branch = b () => (seq(float[]) t, optional(float[2]) u) {
          t = SequenceEmpty()
          u = Optional<type: type_proto = float[2]>()
        }>
      has = OptionalHasElement(o)
    }"""
    agree(text, c=present, x=sample(2))


def counting_loop(trips, condition):
    return f"""
    g (int64 n, bool go, int64 stop, float[2] x)
        => (float[2] sum, float[M, 2] sums, int64[M] steps) {{
      step = Neg(x)
      sum, sums, steps = Loop({trips}, {condition}, x) <
        body = b (int64 i, bool c, float[2] a) => (bool more, float[2] b, float[2] old, int64 j) {{
          more = Less(i, stop)
          old = Identity(a)
          twice = Add(a, a)
          b = Sub(twice, step)
          j = Identity(i)
        }}>
    }}"""


@pytest.mark.parametrize("opset", [11, 18])
@pytest.mark.parametrize(("trips", "condition"), [("n", "go"), ('""', "go"), ("n", '""')])
@pytest.mark.parametrize(
    ("n", "go", "stop"),
    [(4, YES, 9), (9, YES, 2), (0, YES, 3), (-1, YES, 0), (3, NO, 3), (2**62, YES, 1)],
)
def test_loop_ends(opset, trips, condition, n, go, stop):
    feeds = {"n": np.array(n), "go": go, "stop": np.array(stop), "x": sample(2)}
    agree(counting_loop(trips, condition), opset, **feeds)


@pytest.mark.parametrize("n", [0, 1, 2, 5])
def test_loop_values_swap_grow_and_repeat(n):
    text = """
    g (int64 n, float[2] x, float[2] y) => (float[] p, float[] q, float[] r, float[] s, float[] t) {
      start = Neg(x)
      p, q, r, s = Loop(n, "", start, y, start) <
        body = b (int64 i, bool c, float[2] u, float[2] v, float[] w)
            => (bool c, float[2] v, float[2] next, float[] longer, float[2] next) {
          next = Add(u, start)
          longer = Concat<axis = 0>(w, v)
        }>
      t = Neg(start)
    }"""
    agree(text, n=np.array(n), x=sample(2), y=sample(2) + 20)


def test_nested_loops_keep_their_counters():
    text = """
    g (int64 n, int64 zero) => (int64 total, int64[] parts) {
      total, parts = Loop(n, "", zero) <
        body = a (int64 i, bool c, int64 sum) => (bool d, int64 more, int64 part) {
          d = Identity(c)
          part = Loop(i, "", zero) <
            body = b (int64 j, bool e, int64 inner) => (bool f, int64 out) {
              f = Identity(e)
              product = Mul(i, j)
              out = Add(inner, product)
            }>
          more = Add(sum, part)
        }>
    }"""
    agree(text, n=np.array(6), zero=np.array(0))


def test_loop_stacks_strings():
    text = """
    g (int64 n, string[3] words) => (string[] y) {
      y = Loop(n, "") <body = b (int64 i, bool c) => (bool d, string word) {
        d = Identity(c)
        word = Gather(words, i)
      }>
    }"""
    agree(text, n=np.array(3), words=np.array(["a" * 40, "", "c"], object))


@pytest.mark.parametrize("n", [1, 2, 3, 4, 7, 50])
@pytest.mark.parametrize("element", ["INT4", "UINT2", "BOOL", "STRING", "DOUBLE"])
def test_a_scan_output_keeps_its_entries_as_it_grows(n, element):
    text = """
    g (int64 n, x) => (y) {
      y = Loop(n, "") <body = b (int64 i, bool c) => (bool c, row) { row = Gather(x, i) }>
    }"""
    dtype = onnx.helper.tensor_dtype_to_np_dtype(getattr(onnx.TensorProto, element))
    x = np.random.default_rng(n).integers(0, 4, (n, 3)).astype(str if dtype.kind == "O" else dtype)
    assert_same(run_ours(parse(text, 25), {"n": np.array(n), "x": x}), [x])


def test_loop_rejects_scan_outputs_that_change_shape():
    text = """
    g (int64 n) => (int64[] y) <int64 one = {1}> {
      y = Loop(n, "") <body = b (int64 i, bool c) => (bool d, int64[] r) {
        d = Identity(c)
        r = Range(one, i, one)
      }>
    }"""
    reject("Loop", text, n=np.array(4))


def scan(attributes):
    return f"""
    g (float[] start, float[] x, float[] y) => (float[] end, float[] sums, float[] items) {{
      end, sums, items = Scan(start, x, y) <num_scan_inputs = 2, {attributes}
        body = b (float[2, 3] s, float[2, 3] a, float[2, 3] b)
            => (float[2, 3] t, float[2, 3] u, float[2, 3] v) {{
          product = Mul(a, b)
          t = Sub(product, s)
          u = Add(t, start)
          v = Identity(a)
        }}>
    }}"""


@pytest.mark.parametrize("opset", [11, 18])
@pytest.mark.parametrize("axis", [0, 1, -1])
@pytest.mark.parametrize("directions", [[0, 0], [1, 0], [0, 1]])
@pytest.mark.parametrize("steps", [1, 4])
def test_scan_axes_and_directions(opset, axis, directions, steps):
    text = scan(
        f"scan_input_axes = [{axis}, 0], scan_output_axes = [2, {axis}],"
        f"scan_input_directions = {directions}, scan_output_directions = {directions[::-1]},"
    )
    x = np.ascontiguousarray(np.moveaxis(sample(steps, 2, 3) + 1, 0, axis))
    agree(text, opset, start=sample(2, 3), x=x, y=sample(steps, 2, 3))


def test_scan_9():
    agree(scan(""), 9, start=sample(2, 3), x=sample(3, 2, 3), y=sample(3, 2, 3))


def test_scan_of_nothing():
    # onnxruntime refuses an empty sequence, which the specification allows.
    feeds = {"start": sample(2, 3), "x": sample(0, 2, 3), "y": sample(0, 2, 3)}
    got = run_ours(parse(scan("scan_output_axes = [0, 1],")), feeds)
    assert_same(got, [feeds["start"], sample(0, 2, 3), sample(2, 0, 3)])


@pytest.mark.parametrize(
    ("attributes", "steps"),
    [
        ("", 3),
        ("scan_input_axes = [0, 3],", 4),
        ("scan_input_axes = [0],", 4),
        ("scan_output_axes = [0, -4],", 4),
        ("scan_input_directions = [0, 2],", 4),
    ],
)
def test_scan_rejects(attributes, steps):
    reject("Scan", scan(attributes), start=sample(2, 3), x=sample(4, 2, 3), y=sample(steps, 2, 3))


def batched_scan(lengths, direction):
    return f"""
    g (int64[2] lengths, float[2, 3] start, float[2, 4, 3] x) => (float[] end, float[] sums) {{
      end, sums = Scan({lengths}, start, x) <num_scan_inputs = 1, directions = [{direction}],
        body = b (float[3] s, float[3] a) => (float[3] t, float[3] u) {{
          t = Sub(a, s)
          u = Identity(t)
        }}>
    }}"""


@pytest.mark.parametrize("lengths", ['""', "lengths"])
@pytest.mark.parametrize("direction", [0, 1])
def test_scan_8_has_a_batch(lengths, direction):
    feeds = {"lengths": np.array([2, 4]), "start": sample(2, 3), "x": sample(2, 4, 3)}
    agree(batched_scan(lengths, direction), 8, **feeds)


@pytest.mark.parametrize("length", [-1, 5])
def test_scan_8_rejects_lengths(length):
    feeds = {"lengths": np.array([2, length]), "start": sample(2, 3), "x": sample(2, 4, 3)}
    reject("Scan", batched_scan("lengths", 0), 8, **feeds)


MAPPED = """
g (seq(float[]) s, seq(float[]) t, float[1] w) => (seq(float[]) sums, seq(int64[]) shapes) {
  outer = Neg(w)
  sums, shapes = SequenceMap(s, w, t) <
    body = b (float[] a, float[1] b, float[] c) => (float[] sum, int64[] shape) {
      product = Mul(a, b)
      sum = Sum(product, c, outer)
      shape = Shape(a)
    }>
}"""


@pytest.mark.parametrize("count", [0, 1, 3])
def test_sequence_map(count):
    items = [sample(i + 1, 2) for i in range(count)]
    agree(MAPPED, s=items, t=[item + 1 for item in items], w=sample(1))


def test_sequence_map_rejects_unequal_lengths():
    reject("SequenceMap", MAPPED, s=[sample(2)] * 2, t=[sample(2)], w=sample(1))


HEADER = '<domain: "local", opset_import: ["": 18, "local": 1]>'


def test_function_attributes_pass_through_calls_and_subgraphs():
    text = f"""
    g (bool c, float[4] x) => (float[4] a, float[4] b, float[4] d) {{
      a = local.Outer<slope = 0.5>(c, x)
      b = local.Outer<slope = 0.25, gain = 3.0>(c, a)
      d = local.Inner(x)
    }}
    {HEADER} Outer<slope, gain: float = 2.0>(c, x) => (y) {{
      a = local.Inner<alpha: float = @slope>(x)
      y = If(c) <
        then_branch = t () => (float[4] r) {{
          k = Constant<value_float: float = @gain>()
          r = Mul(a, k)
        }},
        else_branch = e () => (float[4] r) {{ r = local.Inner<alpha: float = @gain>(a) }}>
    }}
    {HEADER} Inner<alpha>(x) => (y) {{ y = LeakyRelu<alpha: float = @alpha>(x) }}"""
    for c in (YES, NO):
        agree(text, c=c, x=np.array([-4, -1, 0, 3], np.float32))


def test_function_inputs_may_be_left_out():
    text = f"""
    g (float[6] x, float low, float high) => (float[6] a, float[6] b, float[6] c) {{
      a, ignored = local.Limit(x, low)
      spare, b = local.Limit(x, "", high)
      unused, c = local.Limit(x, low, high)
    }}
    {HEADER} Limit(x, low, high) => (y, z) {{
      y = Clip(x, low, high)
      z = Neg(y)
    }}"""
    agree(text, x=sample(6), low=np.array(-1, np.float32), high=np.array(2, np.float32))


def test_function_overloads():
    text = f"""
    g (float[3] x) => (float[3] a, float[3] b) {{
      a = local.F(x)
      b = local.F:twice(x)
    }}
    {HEADER} F(x) => (y) {{ y = Neg(x) }}
    {HEADER.replace(">", ', overload: "twice">')} F(x) => (y) {{ y = Add(x, x) }}"""
    agree(text, x=sample(3))


def test_functions_neither_recurse_nor_see_the_caller():
    main = "g (float[3] x) => (float[3] y) { y = local.F(x) }"
    calls = f"{HEADER} F(a) => (b) {{ b = local.G(a) }} {HEADER} G(a) => (b) {{ b = local.F(a) }}"
    reject("recurs|itself", main + calls, x=sample(3))
    reject('"x"', f"{main} {HEADER} F(a) => (b) {{ b = Add(a, x) }}", x=sample(3))
