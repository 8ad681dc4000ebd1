"""Random valid graphs, on which all our ways to run a model must agree with onnxruntime.

ONNXLIGHT_SEEDS=1000:2000 takes other seeds. A failing case leaves its files in its tmp_path.
"""

import os
import re

import numpy as np
import onnx
import pytest

import nested_recipes  # noqa: F401  Each of these two adds to RECIPES.
import pattern_recipes  # noqa: F401
from graph_builder import SIZES, Builder, code_of
from harness import onnxlight
from operator_recipes import RECIPES
from oracle import shape_options
from ort_support import LEVELS, convert, session
from sessions import run_ours, run_reported

SEEDS = range(*map(int, os.environ.get("ONNXLIGHT_SEEDS", "0:100").split(":")))
OPSETS = (7, 9, 10, 11, 12, 13, 13, 14, 16, 17, 17, 18, 19, 20, 21, 22, 23, 24, 25, 27)
# As shares of the largest number that went into an output.
FLOAT_TOLERANCE = 3e-5
FLOAT16_TOLERANCE = 1e-2


def random_graph(seed):
    rng = np.random.default_rng(seed)
    builder = Builder(rng, int(rng.choice(OPSETS)))
    builder.grow(RECIPES, builder.between(3, 10))
    return builder


def assert_agrees(who, got, wanted, outputs):
    for mine, theirs, value in zip(got, wanted, outputs, strict=True):
        place = f"{value.name} of {who}"
        assert (mine.dtype, mine.shape) == (theirs.dtype, theirs.shape), place
        if value.exact:
            np.testing.assert_array_equal(mine, theirs, place)
        else:
            share = FLOAT16_TOLERANCE if value.coarse else FLOAT_TOLERANCE
            np.testing.assert_allclose(mine, theirs, 0, share * value.peak, err_msg=place)


def assert_shapes_hold(model, values, run):
    """A size is a number, a formula of known sizes, or a new name that always means one size."""
    arrays = {value.name: value.runs[run] for value in values}
    sizes = {name: pair[run] for name, pair in SIZES.items()}
    formulas = []
    graph = model.graph
    for info in (*graph.input, *graph.value_info, *graph.output):
        if info.name not in arrays:
            continue
        array, declared = arrays.pop(info.name), info.type.tensor_type
        assert declared.elem_type == code_of(array.dtype), info.name
        if not declared.HasField("shape"):
            continue
        assert len(declared.shape.dim) == array.ndim, info.name
        for dim, size in zip(declared.shape.dim, array.shape, strict=True):
            if dim.HasField("dim_value"):
                assert dim.dim_value in (size, -1), info.name
            elif dim.dim_param.isidentifier():
                assert sizes.setdefault(dim.dim_param, size) == size, (info.name, dim.dim_param)
            elif dim.dim_param:
                formulas.append((info.name, dim.dim_param, size))
    for name, formula, size in formulas:
        if set(re.findall(r"[A-Za-z_]\w*", formula)) <= {*sizes, "min", "max"}:
            assert eval(formula, {}, sizes) == size, (name, formula)
    assert not arrays, "these got no type"


@pytest.mark.parametrize("seed", SEEDS)
def test_all_ways_agree(seed, tmp_path):
    builder = random_graph(seed)
    model, outputs, feeds = builder.model()
    source, optimized, typed = (tmp_path / f"{name}.onnx" for name in ("m", "optimized", "typed"))
    onnx.save(model, source)
    oracle = session(source, LEVELS.ORT_DISABLE_ALL)
    onnxlight("check", source)
    onnxlight("convert", source, optimized, "--optimize")
    onnxlight("convert", source, typed, "--infer-shapes")
    written = convert(source, tmp_path / "ours.ort")
    in_onnxruntime = {
        path.name: session(path, LEVELS.ORT_DISABLE_ALL) for path in (optimized, typed, written)
    }
    here = {
        "the plain kernels": (model, "reference"),
        "the backend": (model, "cpu"),
        "the backend on the optimized model": (onnx.load(optimized), "cpu"),
        "the backend on the .ort file": (onnx.load(convert(written, tmp_path / "b.onnx")), "cpu"),
    }
    computed = [value for value in builder.defined if not value.is_constant]
    for run, feed in enumerate(feeds):
        wanted = oracle.run(None, feed)
        for who, (form, backend) in here.items():
            got, report = run_reported(form, feed, backend)
            assert_agrees(who, got, wanted, outputs)
            assert report.warnings == [], who
        for who, runner in in_onnxruntime.items():
            assert_agrees(f"onnxruntime on {who}", runner.run(None, feed), wanted, outputs)
        assert_shapes_hold(onnx.load(typed), computed, run)


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_edits_keep_a_model_valid(seed, tmp_path):
    model, outputs, (feed, _) = random_graph(seed).model()
    source, edited = tmp_path / "m.onnx", tmp_path / "edited.onnx"
    onnx.save(model, source)
    wanted = session(source, LEVELS.ORT_DISABLE_ALL).run(None, feed)
    for options in (shape_options(feed), [*shape_options(feed), "--optimize"]):
        onnxlight("convert", source, edited, *options)
        got = session(edited, LEVELS.ORT_DISABLE_ALL).run(None, feed)
        assert_agrees(str(options), got, wanted, outputs)
    # Rounding may flip a comparison here, so only the types are held.
    onnxlight("convert", source, edited, "--float16")
    got = session(edited, LEVELS.ORT_DISABLE_ALL).run(None, feed)
    assert [array.dtype for array in got] == [array.dtype for array in wanted]


@pytest.mark.parametrize("seed", SEEDS[::4])
def test_what_onnxruntime_optimizes_runs_here(seed, tmp_path):
    model, outputs, feeds = random_graph(seed).model()
    theirs = tmp_path / "theirs.ort"
    oracle = session(model.SerializeToString(), LEVELS.ORT_ENABLE_ALL, save_as=theirs)
    read = onnx.load(convert(theirs, tmp_path / "m.onnx"))
    for feed in feeds:
        # It may drop an input that nothing reads.
        given = {value.name: feed[value.name] for value in oracle.get_inputs()}
        for backend in ("reference", "cpu"):
            assert_agrees(backend, run_ours(read, given, backend), oracle.run(None, given), outputs)


@pytest.mark.parametrize("seed", SEEDS[1::2])
def test_the_backend_spreads_nan_as_the_plain_kernels_do(seed):
    builder = random_graph(seed)
    model, outputs, (feed, _) = builder.model()
    for array in feed.values():
        if array.dtype.kind == "f":
            array.flat[builder.rng.integers(array.size)] = np.nan
    assert_agrees("the backend", run_ours(model, feed, "cpu"), run_ours(model, feed), outputs)


def test_the_graphs_reach_the_fusions():
    fused = set()
    for seed in range(100):
        model, _, (feed, _) = random_graph(seed).model()
        nodes = run_reported(model, feed, "cpu")[1].nodes
        fused |= {n.op_type for n in nodes if n.handling == "fused" and n.fallbacks == 0}
    layers = {"Dense", "Convolution", "IntegerDense", "IntegerConvolution", "Pool"}
    assert fused >= layers | {"Activation", "Attention", "LayerNorm", "RmsNorm"}
