"""docs/operators.md is current, and all that it claims runs."""

import copy
import re

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import make_operators_page as page
from examples import examples_by_operator, key_of
from harness import BUILD, code_blocks, compile_program, libraries_of, run
from mutations import FLOAT6, resize, tensors_of
from newest_schemas import newest_schemas
from raw_server import Server

LISTING = run(BUILD / "bin/list_operators")
KEYS = sorted([line.split()[1] for line in LISTING.splitlines()] + page.CONTROL_FLOW)


def test_the_page_is_current():
    assert page.PAGE.read_text() == page.make_page(LISTING), page.__doc__
    assert "Unlisted" not in LISTING


def test_every_standard_operator_but_gradient_has_a_kernel():
    standard = {key_of(schema.domain, schema.name) for schema in newest_schemas()}
    assert standard - set(KEYS) == {"ai.onnx.preview.training:Gradient"}


def undeclared(example):
    model = copy.deepcopy(example.model)
    for port in (*model.graph.input, *model.graph.output):
        port.ClearField("type")
    return model, copy.deepcopy(example.feeds)


def at_version(example, schema):
    """Without the attributes and inputs which that version lacks."""
    model, feeds = undeclared(example)
    node = model.graph.node[0]
    next(
        each for each in model.opset_import if each.domain == node.domain
    ).version = schema.since_version
    for attribute in [each for each in node.attribute if each.name not in schema.attributes]:
        node.attribute.remove(attribute)
    del node.input[schema.max_input :]
    return model, feeds


def cast(tensor, name):
    if name in FLOAT6 or tensor.data_type in FLOAT6.values():
        tensor.CopyFrom(numpy_helper.from_array(np.ones(tensor.dims, np.uint8)))
    if name in FLOAT6:
        tensor.data_type = FLOAT6[name]
        return resize(tensor, list(tensor.dims))
    values = numpy_helper.to_array(tensor)
    if values.dtype == object:
        values = np.ones(values.shape)
    dtype = helper.tensor_dtype_to_np_dtype(onnx.TensorProto.DataType.Value(name.upper()))
    with np.errstate(all="ignore"):
        values = values.real.astype(np.float64)
        values = values.astype(str).astype(object) if name == "string" else values.astype(dtype)
    tensor.CopyFrom(numpy_helper.from_array(values))


def with_type(examples, schema, parameter, name):
    """Yield each example with that type for the parameter's inputs, then for their like too."""
    for example in examples:
        for spreads in (False, True):
            model, feeds = undeclared(example)
            by_name = {feed.name: tensors_of(feed) for feed in feeds.optional_values}
            chosen = [
                tensor
                for index, source in enumerate(model.graph.node[0].input)
                if page.parameter_of(schema.inputs[min(index, len(schema.inputs) - 1)]) == parameter
                for tensor in by_name.get(source, [])
            ]
            if chosen and spreads:
                old = chosen[0].data_type
                chosen = [t for part in by_name.values() for t in part if t.data_type == old]
            for tensor in chosen:
                cast(tensor, name)
            if chosen:
                yield model, feeds


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    server = Server("reference", tmp_path_factory.mktemp("server") / "log", memory_limit=2**30)
    yield server
    assert not server.stop()


def why_none_runs(server, variants):
    error = "no example has it"
    for model, feeds in variants:
        if not (error := server.error_of(model, feeds)):
            break
    return error


@pytest.mark.parametrize("key", KEYS)
def test_each_listed_version_and_type_runs(key, server):
    examples, versions = examples_by_operator()[key], page.versions_of(key)
    errors = {
        version: why_none_runs(server, (at_version(example, schema) for example in examples))
        for version, schema in versions.items()
    }
    newest = versions[max(versions)]
    for parameter, names in page.input_types(key).items():
        for name in names:
            variants = with_type(examples, newest, parameter, name)
            errors[parameter, name] = why_none_runs(server, variants)
    assert not {claim: error for claim, error in errors.items() if error}


def test_a_program_links_only_the_families_that_it_registers(tmp_path):
    (source := tmp_path / "main.cc").write_text(code_blocks("docs/operators.md", "cpp")[0])
    flags = ["-std=c++20", f"-I{BUILD}/include", f"-I{BUILD}/include/onnxlight/stand_ins"]
    program = compile_program(
        [source], tmp_path / "main", *flags, libraries=libraries_of("kernels")
    )
    linked = set(run("nm", "--defined-only", program).split())
    families = set()
    for path in (BUILD / "runtime/onnxlight/kernels/CMakeFiles").glob("*.dir/*/"):
        functions = re.findall(r" T (\S+)", run("nm", *path.glob("*.o")))
        if linked.intersection(functions):
            families.add(path.name)
    assert families == {"elementwise", "toolkit"}
    assert not re.search("jpeg|png|tiff|webp|re2|utf8proc", run("ldd", program))
