"""What a loop carries is changed in place, also inside branches, unless it is still needed."""

import resource

import numpy as np
import onnx
import pytest

from harness import onnxlight
from sessions import assert_same, run_ort, run_ours, tensor_of


def guarded(steps, result="new", state="old"):
    return f"""{result} = If(going) <then_branch = t () => ({result}_then) {{
        {steps.replace("changed", f"{result}_then")} }},
      else_branch = e () => ({result}_else) {{ {result}_else = Identity({state}) }}>"""


def loop_model(first, body, last, turns):
    model = onnx.parser.parse_model(f"""<ir_version: 10, opset_import: ["": 24]>
    g (float[1] x) => (y) <int64[1] one = {{1}}, int64[2] square = {{1, 1}}, bool go = {{1}}> {{
      {first}
      last = Loop(n, go, first) <body = b (int64 i, bool going, old) => (bool going, new) {{
        at = Reshape(i, one)
        {body}
      }}>
      {last}
    }}""")
    model.graph.initializer.append(tensor_of(np.array(turns), "n"))
    model.graph.initializer.append(tensor_of(np.array([200 * turns]), "size"))
    return model


SEQUENCE = ("first = SequenceEmpty()", "y = SequenceLength(last)")
TENSOR = ("first = Expand(x, size)", "y = Gather(last, one)")
APPEND = "changed = SequenceInsert(old, x)"
SCATTER = "changed = ScatterElements(old, at, x)"
ROWS = "row = Reshape(i, square)  a = ScatterND(old, row, x)  changed = ScatterND(a, row, x)"
INNER_LOOP = f"""changed = Loop(one, go, old)
  <body = c (int64 j, bool on, held) => (bool on, put) {{
    {guarded(APPEND.replace("old", "held"), "put", "held")} }}>"""
FORMS = {
    "append": (SEQUENCE, guarded(APPEND)),
    "append in two branches": (
        SEQUENCE,
        guarded(guarded(APPEND, "inner") + " changed = Identity(inner)"),
    ),
    "append after a read": (SEQUENCE, guarded(f"k = SequenceLength(old)  {APPEND[:-1]}, k)")),
    "append beside an alias": (SEQUENCE, "alias = Identity(old) " + guarded(APPEND, state="alias")),
    "append in an inner loop": (SEQUENCE, guarded(INNER_LOOP)),
    "scatter": (TENSOR, guarded(SCATTER)),
    "scatter twice": (TENSOR, guarded(ROWS)),
}


def cpu_seconds(*arguments):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    onnxlight(*arguments)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


@pytest.mark.parametrize("options", [[], ["--reference"]], ids=["cpu", "reference"])
@pytest.mark.parametrize("form", FORMS)
def test_ten_times_the_turns_take_about_ten_times_as_long(form, options, tmp_path):
    (first, last), body = FORMS[form]
    times = []
    for turns in (1200, 12000):
        onnx.save(loop_model(first, body, last, turns), tmp_path / "model.onnx")
        times.append(cpu_seconds("bench", tmp_path / "model.onnx", "--runs", 1, *options))
    assert times[1] < 20 * times[0] + 0.2


def random_block(rng, visible, depth, names):
    """Return nodes that mostly work in place on values of any scope, and their result."""
    nodes, visible = [], list(visible)
    for _ in range(rng.integers(1, 5)):
        a, b = (visible[index] for index in rng.integers(len(visible), size=2))
        name = f"v{next(names)}"
        kind = rng.integers(6 if depth < 3 else 3)
        if kind < 3:
            nodes.append(f"{name} = " + (f"Neg({a})", f"Sub({a}, {b})", f"Identity({a})")[kind])
        elif kind < 5:
            branches = [random_block(rng, visible, depth + 1, names) for _ in range(2)]
            then, other = (f"b () => (float[2] {out}) {{ {text} }}" for text, out in branches)
            condition = rng.choice(["yes", "no"])
            nodes.append(f"{name} = If({condition}) <then_branch = {then}, else_branch = {other}>")
        else:
            text, out = random_block(rng, [*visible, f"{name}_in"], depth + 1, names)
            nodes.append(f"""{name} = Loop(two, yes, {a}) <body = b (int64 {name}_i, bool {name}_go,
              float[2] {name}_in) => (bool {name}_go, float[2] {out}) {{ {text} }}>""")
        visible.append(name)
    return "\n".join(nodes), visible[-1]


@pytest.mark.parametrize("seed", range(150))
def test_no_branch_takes_a_value_that_is_still_needed(seed):
    rng = np.random.default_rng(seed)
    text, out = random_block(rng, ["a", "b"], 0, iter(range(10**6)))
    model = onnx.parser.parse_model(f"""<ir_version: 10, opset_import: ["": 18]>
    g (float[2] x, bool yes, bool no) => (float[2] {out}) <int64 two = {{2}}> {{
      a = Abs(x)  b = Mul(x, x)  {text}
    }}""")
    feeds = {"x": np.float32([3, -7]), "yes": np.array(True), "no": np.array(False)}
    assert_same(run_ours(model, feeds), run_ort(model, feeds))
