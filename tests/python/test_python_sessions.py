"""InferenceSession and its kin: one function runs on ours and on onnxruntime's."""

import json
import os
import queue
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper, numpy_helper

import onnxlight
from harness import OWN_MODELS
from python_models import affine, endless, floats, identity, model_of

X = np.ones((2, 512), "f")


def plain(value):
    if isinstance(value, np.ndarray):
        return str(value.dtype), value.shape, value.tolist()
    return [plain(item) for item in value] if isinstance(value, list | tuple) else value


def agree(work):
    """Return the result of work(module), or the name of its exception, which both must share."""
    outcomes = []
    for module in (onnxlight, onnxruntime):
        try:
            outcomes.append(plain(work(module)))
        except Exception as error:
            outcomes.append(type(error).__name__)
    assert outcomes[0] == outcomes[1]
    return outcomes[0]


def ports(session):
    lists = session.get_inputs(), session.get_outputs(), session.get_overridable_initializers()
    return [[str(port) for port in each] for each in lists]


def assert_close(ours, theirs, tolerance):
    if isinstance(theirs, dict):
        assert list(ours) == list(theirs)
        ours, theirs = (np.array(list(each.values())) for each in (ours, theirs))
    if isinstance(theirs, list):
        for pair in zip(ours, theirs, strict=True):
            assert_close(*pair, tolerance)
    elif theirs.dtype == object:
        assert plain(ours) == plain(theirs)
    else:
        np.testing.assert_allclose(ours, theirs, **tolerance, strict=True)


@pytest.mark.parametrize("path", OWN_MODELS, ids=lambda path: path.parent.name)
def test_the_exported_models(path):
    basic = onnxruntime.SessionOptions()  # At its highest level it crashes on vit_fp16.
    basic.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    ours, theirs = onnxlight.InferenceSession(path), onnxruntime.InferenceSession(path, basic)
    assert ports(ours) == ports(theirs)
    files = sorted(path.parent.glob("test_data_set_0/input_*.pb"), key=lambda f: (len(f.name), f))
    arrays = [numpy_helper.to_array(onnx.load_tensor(file)) for file in files]
    feed = {port.name: array for port, array in zip(theirs.get_inputs(), arrays, strict=True)}
    stated = json.loads((path.parent / "data.json").read_text())
    tolerance = {key: stated[key] for key in ("rtol", "atol")}
    assert_close(ours.run(None, feed), theirs.run(None, feed), tolerance)


def test_what_a_session_tells():
    def describe(module):
        session = module.InferenceSession(affine(), providers=["CPUExecutionProvider"])
        meta = session.get_modelmeta()
        names = [name for name in dir(meta) if not name.startswith("_")]
        facts = [ports(session), session.get_providers(), session.get_provider_options()]
        return [*facts, {name: getattr(meta, name) for name in names}, session._model_path]

    assert agree(describe)[3]["graph_description"] == "about the graph"


def test_the_defaults_of_the_options():
    for kind in ("SessionOptions", "RunOptions"):
        ours, theirs = getattr(onnxlight, kind)(), getattr(onnxruntime, kind)()
        for name in dir(theirs):
            value = getattr(theirs, name)
            if not name.startswith("_") and not callable(value):
                assert getattr(ours, name) == getattr(value, "value", value), name


@pytest.mark.parametrize(
    ("names", "feed", "outcome"),
    [
        (None, {"x": X}, list),
        ([], {"x": X.tolist(), "w": np.zeros(512, "f")}, list),
        (["product", "sum", "product"], {"x": np.ones((512, 2), "f").T}, list),
        (None, {"x": X[:0]}, list),
        (None, {}, "ValueError"),
        (None, {"y": X}, "ValueError"),
        (None, {"x": X, "y": X}, "InvalidArgument"),
        (["y"], {"x": X}, "InvalidArgument"),
        (None, {"x": X.astype("d")}, "InvalidArgument"),
        (None, {"x": X[0]}, "InvalidArgument"),
        (None, {"x": X[:, :3]}, "InvalidArgument"),
    ],
)
def test_run(names, feed, outcome):
    result = agree(lambda module: module.InferenceSession(affine()).run(names, feed))
    assert outcome in (result, type(result))


@pytest.mark.parametrize(
    ("declared", "value"),
    [
        (helper.make_tensor_type_proto(8, None), np.array([["é"], ["bc"]])),
        (helper.make_tensor_type_proto(8, None), ["a", "b"]),
        (helper.make_tensor_type_proto(9, []), np.array(True)),
        (helper.make_tensor_type_proto(7, [2]), [1, 2]),
        (helper.make_sequence_type_proto(floats(None)), [X[0, :2], X[0, :3]]),
        (helper.make_sequence_type_proto(floats(None)), []),
        (helper.make_optional_type_proto(floats(2)), X[0, :2]),
        (helper.make_optional_type_proto(floats(2)), None),
    ],
)
def test_kinds_of_values(declared, value):
    def work(module):
        session = module.InferenceSession(identity(declared))
        return ports(session), session.run(None, {"x": value})

    assert len(agree(work)[1]) == 1


def test_a_map_as_an_input():
    value = {"b": 2.0}
    node = helper.make_node(
        "DictVectorizer", ["x"], ["y"], domain="ai.onnx.ml", string_vocabulary=["a", "b"]
    )
    model = model_of([node], {"x": helper.make_map_type_proto(8, floats())}, {"y": floats(1, 2)})
    assert agree(lambda module: module.InferenceSession(model).run(None, {"x": value}))[0][2] == [
        [0, 2]
    ]


def test_outputs_are_the_callers_own():
    session = onnxlight.InferenceSession(onnxlight.ModelProto.FromString(identity(floats(2, 512))))
    first, second = session.run(["y", "y"], {"x": X})
    del session
    first += 1
    assert (X == 1).all() and (second == 1).all() and (first == 2).all()


def test_errors_of_loading(tmp_path):
    unknown = model_of([helper.make_node("Relu", ["q"], ["y"])], {}, {"y": floats(1)})
    for source, name in [
        (tmp_path / "no.onnx", "NoSuchFile"),
        (b"junk", "InvalidProtobuf"),
        (3, "TypeError"),
        (unknown, "InvalidArgument"),
    ]:
        assert agree(lambda module, source=source: module.InferenceSession(source)) == name
    with pytest.raises(onnxlight.NoSuchFile, match=r"^\[ONNXRuntimeError\] : 3 : .*no\.onnx"):
        onnxlight.InferenceSession(tmp_path / "no.onnx")
    with pytest.warns(UserWarning, match="CUDAExecutionProvider"):
        onnxlight.InferenceSession(affine(), providers=[("CUDAExecutionProvider", {})])


def test_options_that_change_a_session(tmp_path):
    def work(module):
        options = module.SessionOptions()
        options.intra_op_num_threads = 2
        options.add_free_dimension_override_by_name("n", 2)
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.enable_profiling = True
        options.profile_file_prefix = str(tmp_path / module.__name__)
        options.optimized_model_filepath = str(tmp_path / f"{module.__name__}.onnx")
        options.graph_optimization_level = module.GraphOptimizationLevel.ORT_ENABLE_BASIC
        weights = module.OrtValue.ortvalue_from_numpy(X[0])
        options.add_initializer("w", weights)
        session = module.InferenceSession(affine(), options)
        outputs = session.run(None, {"x": X})
        events = json.loads(Path(session.end_profiling()).read_text())
        saved = onnx.load(options.optimized_model_filepath)
        traced = any(event["cat"] == "Node" for event in events)
        return session.get_inputs()[0].shape, outputs[0][0, 5], traced, len(saved.graph.node)

    assert agree(work) == [[2, 512], 2, True, 2]
    options = onnxlight.SessionOptions()
    options.memory_limit = 2**20
    with pytest.raises(onnxlight.SessionError, match="limit"):
        onnxlight.InferenceSession(affine(), options).run(None, {"x": np.ones((4096, 512), "f")})


def with_initializer(module, model, feed):
    options = module.SessionOptions()
    weights = module.OrtValue.ortvalue_from_numpy(np.float32([10, 20]))
    options.add_initializer("w", weights)
    return module.InferenceSession(model, options).run(None, feed)[0]


@pytest.mark.parametrize("depth", [0, 1, 2])
@pytest.mark.parametrize("form", ["initializer", "value", "value_floats"])
def test_an_added_initializer_replaces_a_constant_in_any_graph(form, depth):
    stored = numpy_helper.from_array(np.float32([1, 2]), "w")
    nodes, initializers = [helper.make_node("Add", ["x", "w"], ["y0"])], [stored]
    if form != "initializer":
        value = stored if form == "value" else [1.0, 2.0]
        nodes, initializers = [helper.make_node("Constant", [], ["w"], **{form: value}), *nodes], []
    for level in range(depth):
        result = helper.make_value_info(f"y{level}", floats(2))
        branch = helper.make_graph(nodes, "branch", [], [result], initializers)
        branches = {"then_branch": branch, "else_branch": branch}
        nodes, initializers = [helper.make_node("If", ["c"], [f"y{level + 1}"], **branches)], []
    inputs = {"x": floats(2), "c": helper.make_tensor_type_proto(onnx.TensorProto.BOOL, [])}
    model = model_of(nodes, inputs, {f"y{depth}": floats(2)}, initializers)
    feed = {"x": np.float32([1, 1]), "c": np.array(True)}
    assert agree(lambda module: with_initializer(module, model, feed))[2] == [11, 21]


@pytest.mark.parametrize("is_node", [False, True])
def test_an_added_initializer_is_refused_for_a_sparse_one(is_node):
    parts = numpy_helper.from_array(np.float32([1]), "w"), numpy_helper.from_array(np.int64([0]))
    sparse = helper.make_sparse_tensor(*parts, [2])
    model = onnx.load_from_string(identity(floats(2)))
    if is_node:
        model.graph.node.append(helper.make_node("Constant", [], ["w"], sparse_value=sparse))
    else:
        model.graph.sparse_initializer.append(sparse)
    with pytest.raises(onnxlight.SessionError, match='sparse initializer "w"'):
        with_initializer(onnxlight, model.SerializeToString(), {"x": X[0, :2]})


def test_a_negative_size_is_an_open_one():
    given = helper.make_tensor_type_proto(1, [-1, -5, 3, "n"], ["DATA_BATCH", "", "", ""])
    model = model_of(
        [helper.make_node("Neg", ["x"], ["y"])], {"x": given}, {"y": floats(*[-1] * 4)}
    )

    def shapes(module, denotation):
        options = module.SessionOptions()
        options.add_free_dimension_override_by_denotation(denotation, 4)
        session = module.InferenceSession(model, options)
        return [port.shape for port in session.get_inputs() + session.get_outputs()]

    assert agree(lambda module: shapes(module, "DATA_TIME")) == [[None, None, 3, "n"]] * 2
    assert agree(lambda module: shapes(module, "DATA_BATCH")) == [[4, None, 3, "n"]] * 2


def test_one_name_is_no_list_of_names():
    model = identity(floats(2, 512))
    assert agree(lambda module: module.InferenceSession(model).run("y", {"x": X})) == "TypeError"


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_strings_in_a_subclass_of_arrays():
    model = identity(helper.make_tensor_type_proto(onnx.TensorProto.STRING, [1, 2]))
    for texts in (np.matrix([["a", "b"]]), np.ma.array([["a", "b"]], mask=[[0, 1]])):
        (result,) = onnxlight.InferenceSession(model).run(None, {"x": texts})
        assert result.tolist() == [["a", "b"]]


@pytest.mark.parametrize("export", [lambda array: array, lambda array: array.__dlpack__()])
def test_a_value_from_dlpack_can_be_written(export):
    def work(module):
        total = np.zeros_like(X)
        value = module.OrtValue.from_dlpack(export(total))
        value.update_inplace(X)
        updated = total.copy()
        session = module.InferenceSession(affine())
        binding = session.io_binding()
        binding.bind_cpu_input("x", X)
        binding.bind_ortvalue_output("sum", value)
        session.run_with_iobinding(binding)
        return updated[0, 5], total[0, 5]

    assert agree(work) == [1, 6]


def test_a_read_only_value_from_dlpack_stays_so():
    frozen = np.zeros_like(X)
    frozen.flags.writeable = False
    with pytest.raises(onnxlight.Error, match="read-only"):
        onnxlight.OrtValue.from_dlpack(frozen).update_inplace(X)


def test_each_bound_output_keeps_its_place_before_a_run():
    def work(module):
        binding = module.InferenceSession(affine()).io_binding()
        binding.bind_output("product")
        binding.bind_ortvalue_output("sum", module.OrtValue.ortvalue_from_numpy(X.copy()))
        before = [value.has_value() for value in binding.get_outputs()]
        binding.bind_output("sum")
        return before, [value.has_value() for value in binding.get_outputs()]

    assert agree(work) == [[False, True], [False, False]]


def test_values():
    def work(module):
        array = np.arange(4, dtype=np.int16).reshape(2, 2)
        value = module.OrtValue.ortvalue_from_numpy(array, "cpu", 0)
        value.update_inplace(array[::-1].copy())
        calls = "shape data_type element_type device_name is_tensor has_value is_sparse_tensor "
        calls += "is_tensor_sequence tensor_size_in_bytes numpy"
        facts = [getattr(value, name)() for name in calls.split()]
        others = [
            module.OrtValue.from_dlpack(array).numpy(),
            np.from_dlpack(value),
            np.asarray(value),
        ]
        facts += [value.data_ptr() == each.ctypes.data for each in [array, *others]]
        brains = module.OrtValue.ortvalue_from_numpy_with_onnx_type(array.view("u2"), 16)
        made = module.OrtValue.ortvalue_from_shape_and_type([3], np.float16)
        return array, facts, brains.data_type(), made.data_type(), made.shape()

    assert agree(work)[0][2] == [[2, 3], [0, 1]]


def test_values_and_bindings_in_runs():
    def work(module):
        session = module.InferenceSession(affine())
        value = module.OrtValue.ortvalue_from_numpy(X)
        results = [session.run(["sum"], {"x": value})]
        results += [session.run_with_ort_values(["sum"], {"x": value})[0].numpy()]
        x, total = X.copy(), np.zeros_like(X)
        binding = session.io_binding()
        binding.bind_input("x", "cpu", 0, np.float32, x.shape, x.ctypes.data)
        binding.bind_output("product")
        binding.bind_output("sum", "cpu", 0, np.float32, total.shape, total.ctypes.data)
        for _ in range(2):
            session.run_with_iobinding(binding)
            results += [total.copy(), binding.copy_outputs_to_cpu()]
            x += 1
        binding.clear_binding_outputs()
        binding.bind_cpu_input("x", X * 5)
        binding.bind_ortvalue_output("sum", module.OrtValue.ortvalue_from_numpy(total))
        session.run_with_iobinding(binding)
        return total, binding.get_outputs()[0].data_ptr() == total.ctypes.data, results

    total, in_place, _ = agree(work)
    assert total[2][0][:2] == [5, 6] and in_place


def test_threads_share_a_session():
    session = onnxlight.InferenceSession(affine())
    with ThreadPoolExecutor(4) as pool:
        sums = pool.map(lambda n: session.run(["sum"], {"x": X * n})[0][1, 0], range(200))
    assert list(sums) == list(range(200))
    results = queue.Queue()
    session.run_async(["sum"], {"x": X}, lambda *given: results.put(given), "mine")
    outputs, data, error = results.get(timeout=30)
    assert (outputs[0][0, 1], data, error) == (2, "mine", "")


def test_another_thread_terminates_a_run():
    options = onnxlight.RunOptions()
    threading.Timer(0.02, setattr, [options, "terminate", True]).start()
    with pytest.raises(onnxlight.Fail):
        onnxlight.InferenceSession(endless()).run(None, {"x": X[0, :1]}, options)


def test_ctrl_c_stops_a_run_and_a_quiet_handler_does_not():
    def on_second_signal(number, frame):
        heard.append(number)
        if len(heard) == 2:
            signal.default_int_handler(number, frame)
        threading.Timer(0.01, os.kill, [os.getpid(), signal.SIGINT]).start()

    session = onnxlight.InferenceSession(endless())
    heard = []
    before = signal.signal(signal.SIGINT, on_second_signal)
    try:
        threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT]).start()
        with pytest.raises(KeyboardInterrupt):
            session.run(None, {"x": X[0, :1]})
    finally:
        signal.signal(signal.SIGINT, before)
    with pytest.raises(onnxlight.InvalidArgument):
        session.run(None, {"x": X})
