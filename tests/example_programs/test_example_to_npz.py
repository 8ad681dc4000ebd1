"""What the example to_npz writes is read by numpy, and holds all of the model."""

import json
import resource
import shutil

import ml_dtypes
import numpy as np
import onnx
import pytest
from google.protobuf import json_format
from onnx import TensorProto, helper, numpy_helper

from harness import EXAMPLES, OWN_MODELS, RESNET, run

TO_NPZ = EXAMPLES / "to_npz"


def tensors_in(message):
    for field, value in message.ListFields():
        if field.message_type is not None:
            for part in value if field.is_repeated else [value]:
                yield from [part] if isinstance(part, TensorProto) else tensors_in(part)


def check(path, folder):
    """Return the keys of the arrays."""
    printed = run(TO_NPZ, path, folder / "out.npz")
    archive = np.load(folder / "out.npz")
    original = onnx.load(path)
    rest = json_format.Parse(archive["model.json"], onnx.ModelProto())
    keys = []
    for old, new in zip(tensors_in(original), tensors_in(rest), strict=True):
        if old.data_type == TensorProto.STRING:
            continue
        keys.append(new.external_data[0].value.removesuffix(".npy"))
        array, values = archive[keys[-1]], numpy_helper.to_array(old)
        if values.dtype.type.__module__ == "numpy":
            np.testing.assert_array_equal(array, values, strict=True)
        else:
            assert array.tobytes() == numpy_helper.from_array(values).raw_data
        assert (new.name, new.dims, new.data_type) == (old.name, old.dims, old.data_type)
        assert new.ByteSize() < 300 + len(new.name)
        new.CopyFrom(old)
    assert rest == original
    assert sorted(archive) == sorted([*keys, "model.json"])
    assert (
        f"wrote {len(keys)} arrays of {sum(archive[key].nbytes for key in keys)} bytes" in printed
    )
    return keys


@pytest.mark.parametrize("path", OWN_MODELS, ids=lambda path: path.parent.name)
def test_exported_models(path, tmp_path):
    check(path, tmp_path)


def test_every_type_in_each_of_its_forms(tmp_path):
    tensors = [helper.make_tensor("text", TensorProto.STRING, [1], [b"kept"])]
    for name, code in TensorProto.DataType.items():
        if name not in ("UNDEFINED", "STRING"):
            values = np.array([[1, 0, 1]]).astype(helper.tensor_dtype_to_np_dtype(code))
            tensors.append(numpy_helper.from_array(values, f"raw.{name}"))
            tensors.append(helper.make_tensor(f"typed.{name}", code, [1, 3], values.ravel()))
    tensors.append(numpy_helper.from_array(np.zeros((0, 2), ml_dtypes.bfloat16), "empty"))
    tensors += [numpy_helper.from_array(np.float32(7), name) for name in ("../a", "..\\a", "é\0")]
    model = helper.make_model(helper.make_graph([], "types", [], [], tensors))
    onnx.save(model, tmp_path / "m.onnx", save_as_external_data=True, size_threshold=40)
    assert check(tmp_path / "m.onnx", tmp_path)[-3:] == [".._a", ".._a-2", "___"]


def test_a_failure_leaves_the_old_file(tmp_path):
    out = tmp_path / "out.npz"
    out.write_text("old")
    small_files = ["bash", "-c", 'trap "" XFSZ; ulimit -f 4; exec "$@"', "bash"]
    message = run(*small_files, TO_NPZ, RESNET, out, status=1)
    assert message.startswith(f"{out}: ") and "File too large" in message
    assert str(out) in run(TO_NPZ, out, tmp_path / "other.npz", status=1)
    assert "usage" in run(TO_NPZ, RESNET, tmp_path / "model.onnx", status=2)
    assert list(tmp_path.iterdir()) == [out] and out.read_text() == "old"


@pytest.mark.matrix
def test_a_model_of_5_gib_takes_little_memory(tmp_path):
    """One tensor passes the 4 GiB of a plain zip archive, and the next starts beyond them."""
    model = helper.make_model(helper.make_graph([], "large", [], []))
    sizes = {"large": 2**32 + 8, "after": 2**30}
    for name, size in sizes.items():
        tensor = model.graph.initializer.add(name=name, dims=[size], data_type=TensorProto.UINT8)
        tensor.data_location = TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value=name)
        with (tmp_path / name).open("wb") as file:
            file.seek(size - len(name))
            file.write(name.encode())
    (tmp_path / "m.onnx").write_bytes(model.SerializeToString())

    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (2**26, 2**26))

    try:
        run(TO_NPZ, tmp_path / "m.onnx", tmp_path / "m.npz", preexec_fn=limit)
        with np.load(tmp_path / "m.npz") as archive:
            assert len(json.loads(archive["model.json"])["graph"]["initializer"]) == 2
            for name, size in sizes.items():
                array = archive[name]
                assert array.shape == (size,) and array[-5:].tobytes() == name.encode()
    finally:
        shutil.rmtree(tmp_path)
