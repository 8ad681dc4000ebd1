"""load, save and the tools on whole models."""

import copy
import errno
import io
import shutil
import threading

import numpy as np
import onnx
import pytest
from google.protobuf import json_format, text_format

import onnxlight
from harness import OWN_MODELS, RESNET
from harness import onnxlight as command
from python_models import affine


@pytest.fixture
def model():
    return onnxlight.ModelProto.FromString(affine())


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize("path", OWN_MODELS, ids=lambda path: path.parent.name)
def test_a_model_comes_back_with_onnxs_bytes(path, tmp_path):
    expected = onnx.load(path)
    for tensor in expected.graph.initializer:
        if (
            tensor.HasField("data_location")
            and not tensor.data_location
            and path.with_suffix(".onnx.data").exists()
        ):
            tensor.ClearField("data_location")  # onnx sets it to DEFAULT in what it has loaded.
    onnxlight.save(onnxlight.load(path, no_copy=True), tmp_path / "é.onnx")
    assert (tmp_path / "é.onnx").read_bytes() == expected.SerializeToString()


@pytest.mark.parametrize("name", ["m.onnx", "m.textproto", "m.json"])
def test_each_reads_what_the_other_writes(name, model, tmp_path):
    onnxlight.save(model, tmp_path / name)
    assert onnx.load(tmp_path / name).SerializeToString() == affine()
    onnx.save(onnx.load_from_string(affine()), tmp_path / name)
    assert onnxlight.load(tmp_path / name) == model
    with (tmp_path / name).open("rb") as file:
        assert onnxlight.load(file) == model
    tensor = model.graph.initializer[0]
    onnxlight.save_tensor(tensor, tmp_path / name)
    assert onnx.load_tensor(tmp_path / name).SerializeToString() == tensor.SerializeToString()
    assert onnxlight.load_tensor(tmp_path / name) == tensor


def test_streams_strings_and_the_ort_format(model, tmp_path):
    stream = io.BytesIO()
    onnxlight.save(affine(), stream)
    assert onnxlight.load_model_from_string(stream.getvalue(), no_copy=True) == model
    onnxlight.save(model, tmp_path / "m.ort")
    assert (tmp_path / "m.ort").read_bytes()[4:8] == b"ORTM"
    assert [node.op_type for node in onnxlight.load(tmp_path / "m.ort").graph.node] == [
        "Add",
        "Mul",
    ]


def test_an_unbuffered_file_gets_all_of_the_model_or_an_error(model):
    class Pipe(io.RawIOBase):
        def __init__(self, room):
            self.room, self.content = room, b""

        def write(self, data):
            part = bytes(data[: min(1000, self.room - len(self.content))])
            self.content += part
            return len(part) or None

    pipe = Pipe(10**6)
    onnxlight.save(model, pipe)
    assert pipe.content == affine()
    with pytest.raises(BlockingIOError, match=f"last {len(affine()) - 1500} bytes"):
        onnxlight.save(model, Pipe(1500))


def test_text_and_json_are_protobufs(model):
    theirs = onnx.load_from_string(affine())
    for options in ({}, {"as_one_line": True}, {"use_short_repeated_primitives": True}):
        text = onnxlight.text_format.MessageToString(model, **options)
        assert text == text_format.MessageToString(theirs, **options)
        assert onnxlight.text_format.Parse(text, onnxlight.ModelProto()) == model
    for options in ({}, {"preserving_proto_field_name": True, "use_integers_for_enums": True}):
        text = onnxlight.json_format.MessageToJson(model, **options)
        assert text == json_format.MessageToJson(theirs, **options)
        assert onnxlight.json_format.Parse(text, copy.copy(model)) == model
    assert onnxlight.text_format.Merge("name: 'a' name: 'b'", onnxlight.NodeProto()).name == "b"
    with pytest.raises(onnxlight.text_format.ParseError, match="1:"):
        onnxlight.text_format.Parse("name: 'a' name: 'b'", onnxlight.NodeProto())
    with pytest.raises(onnxlight.json_format.ParseError, match="nmae"):
        onnxlight.json_format.ParseDict({"nmae": "a"}, onnxlight.NodeProto())


@pytest.mark.parametrize(
    ("options", "sizes"),
    [
        ({}, {"m.onnx.data": 2048}),
        ({"location": "w.bin", "convert_attribute": True, "alignment": 4096}, {"w.bin": 6144}),
        ({"size_threshold": 4096}, {}),
        (
            {"all_tensors_to_one_file": False, "convert_attribute": True},
            {"m.onnx.data.0": 2048, "m.onnx.data.1": 2048},
        ),
    ],
)
def test_external_data(options, sizes, model, tmp_path):
    path = tmp_path / "m.onnx"
    for _ in range(2):  # onnx would append.
        onnxlight.save(model, path, save_as_external_data=True, **options)
    assert {file.name: file.stat().st_size for file in tmp_path.iterdir() if file != path} == sizes
    assert model.SerializeToString() == affine()
    assert onnxlight.load(path) == model
    assert (
        onnxlight.diff(onnxlight.load_from_string(onnx.load(path).SerializeToString()), model) == []
    )


def test_a_graph_is_edited_without_its_weights(model, tmp_path):
    onnxlight.save(model, tmp_path / "m.onnx", save_as_external_data=True)
    bare = onnxlight.load(tmp_path / "m.onnx", load_external_data=False)
    weight = bare.graph.initializer[0]
    with pytest.raises(ValueError, match='"w"'):
        onnxlight.to_array(weight)
    (tmp_path / "other").mkdir()
    onnxlight.save(bare, tmp_path / "other/m.onnx")
    assert onnxlight.load(tmp_path / "other/m.onnx") == model
    onnxlight.load_external_data(bare, tmp_path)
    assert bare == model and onnxlight.to_array(weight)[3] == 3

    kept = onnxlight.load(tmp_path / "m.onnx", keep_layout=True)
    shutil.rmtree(tmp_path / "other")
    (tmp_path / "other").mkdir()
    onnxlight.save(kept, tmp_path / "other/m.onnx")
    assert names_in(tmp_path / "other") == ["m.onnx", "m.onnx.data"]


def test_a_mapped_model_survives_a_save_over_its_file(model, tmp_path):
    path = tmp_path / "m.onnx"
    onnxlight.save(model, path)
    weights = onnxlight.to_array(onnxlight.load(path, no_copy=True).graph.initializer[0])
    with open("/proc/self/maps") as maps:  # noqa: PTH123
        assert str(path) in maps.read()
    onnxlight.save(onnxlight.load(RESNET), path)
    assert weights.tolist() == list(range(512))


def test_an_interrupted_save_leaves_the_old_files(model, tmp_path):
    def interrupt(done, total):
        raise KeyboardInterrupt

    path = tmp_path / "m.onnx"
    onnxlight.save(model, path)
    with pytest.raises(KeyboardInterrupt):
        onnxlight.save(
            onnxlight.load(RESNET), path, save_as_external_data=True, progress_callback=interrupt
        )
    with pytest.raises(ValueError, match="max_serialized_size_bytes"):
        onnxlight.save(model, path, max_serialized_size_bytes=100)
    assert names_in(tmp_path) == ["m.onnx"] and path.read_bytes() == affine()


def test_another_thread_may_edit_a_model_that_is_being_saved(model, tmp_path):
    def clear(done, total):
        editor = threading.Thread(target=model.Clear)
        editor.start()
        editor.join()

    onnxlight.save(model, tmp_path / "m.onnx", progress_callback=clear)
    assert model.ByteSize() == 0 and (tmp_path / "m.onnx").read_bytes() == affine()


def test_the_callbacks_for_payloads(model, tmp_path):
    def halve(tensor):
        tensor.CopyFrom(onnxlight.from_array(np.asarray(tensor, np.float16), tensor.name))

    onnxlight.save(model, tmp_path / "m.onnx", raw_data_callback=halve)
    assert model.SerializeToString() == affine()
    dropped = []
    loaded = onnxlight.load(
        tmp_path / "m.onnx", raw_data_callback=lambda _: lambda: dropped.append(1)
    )
    weights = onnxlight.to_array(loaded.graph.initializer[0])
    del loaded
    onnxlight.TensorProto(raw_data=b"")  # Which releases what is due.
    assert weights.dtype == np.float16 and dropped == [1]


def test_errors_name_the_cause(model, tmp_path):
    with pytest.raises(FileNotFoundError, match="missing.onnx"):
        onnxlight.load(tmp_path / "missing.onnx")
    with pytest.raises(OSError, match="m.onnx") as refused:
        onnxlight.save(model, RESNET / "m.onnx")
    assert refused.value.errno == errno.ENOTDIR
    for name, content, cause in [
        ("cut.onnx", affine()[:300], "cut.onnx.*graph"),
        ("empty.onnx", b"", "empty.onnx.*empty"),
        ("page.onnx", b"<!DOCTYPE html><html>", "page.onnx.*HTML"),
        ("m.json", b'{"graph": 1}', "m.json.*graph"),
    ]:
        (tmp_path / name).write_bytes(content)
        with pytest.raises(onnxlight.BadModelError, match=cause):
            onnxlight.load(tmp_path / name)
    with pytest.raises(onnxlight.Error, match="max_memory_bytes"):
        onnxlight.load(RESNET, max_memory_bytes=1000)
    with pytest.raises(TypeError, match="mapped"):
        onnxlight.load(RESNET, mapped=True)
    with pytest.raises(TypeError, match="num_threads"):
        onnxlight.load(RESNET, num_threads="2")
    with pytest.raises(TypeError, match="onnxlight.ModelProto"):
        onnxlight.save(onnx.GraphProto(), tmp_path / "m.onnx")


def test_check(model):
    assert onnxlight.check(RESNET, strict=True, runnable=True) == []
    model.graph.node[1].input[1] = "nowhere"
    with pytest.raises(onnxlight.CheckError, match='"add".*"nowhere"') as refused:
        onnxlight.check(model)
    assert [fault.severity for fault in refused.value.faults].count("error") == 1


def test_infer_shapes(model):
    inferred = onnxlight.infer_shapes(model)
    assert [
        dim.dim_param or dim.dim_value
        for dim in inferred.graph.output[1].type.tensor_type.shape.dim
    ] == ["n", 512]
    assert model.SerializeToString() == affine()
    model.graph.input[0].type.tensor_type.shape.dim[1].dim_value = 3
    with pytest.raises(onnxlight.BadModelError, match='"add"'):
        onnxlight.infer_shapes(model, strict=True)


def test_optimize_and_extract_give_what_the_command_gives(model, tmp_path):
    path, result = tmp_path / "m.onnx", tmp_path / "result.onnx"
    onnxlight.save(model, path)
    command("convert", path, result, "--optimize", "--freeze-defaults")
    assert onnxlight.optimize(model, freeze_defaults=True) == onnxlight.load(result) != model
    command("extract", path, result, "--input", "sum", "--output", "product")
    assert onnxlight.extract(path, ["sum"], "product") == onnxlight.load(result) != model
    with pytest.raises(onnxlight.Error, match='the node of that name makes "sum"'):
        onnxlight.extract(model, outputs=["add"])


def test_diff(model):
    other = copy.deepcopy(model)
    other.graph.initializer[0].CopyFrom(onnxlight.from_array(np.zeros(512, "f"), "w"))
    (difference,) = onnxlight.diff(model, other)
    assert difference.path == 'graph.initializer["w"]' and "511" in difference.message


def test_a_drawing_shows_in_a_notebook(model, tmp_path):
    model.graph.node[1].name = "<script>"
    picture = onnxlight.draw(model)._repr_svg_()
    assert "<svg" in picture and "Add" in picture and "<script>" not in picture
    onnxlight.draw(model, match="mul").save(tmp_path / "part.png")
    assert (tmp_path / "part.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(ValueError, match="max_nodes"):
        onnxlight.draw(model, max_nodes=1)
