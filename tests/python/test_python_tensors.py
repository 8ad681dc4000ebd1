"""Tensors to and from numpy and DLPack, against onnx.numpy_helper."""

import weakref

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import onnxlight

NUMERIC = sorted(set(helper.get_all_tensor_dtypes()) - {onnx.TensorProto.STRING})


@pytest.mark.parametrize("kind", NUMERIC, ids=onnx.TensorProto.DataType.Name)
@pytest.mark.parametrize("shape", [(), (0, 2), (3, 5)])
def test_each_type(kind, shape):
    values = np.random.default_rng(kind).choice([0.5, 1, 1], shape)
    array = np.asarray(values).astype(helper.tensor_dtype_to_np_dtype(kind))
    expected = numpy_helper.from_array(array, "t")
    assert onnxlight.from_array(array, "t").SerializeToString() == expected.SerializeToString()
    for theirs in (expected, helper.make_tensor("t", kind, shape, array.flatten())):
        read = onnxlight.to_array(onnxlight.TensorProto.FromString(theirs.SerializeToString()))
        reference = numpy_helper.to_array(theirs)
        assert (read.dtype, read.shape, read.tobytes()) == (array.dtype, shape, reference.tobytes())


@pytest.mark.parametrize(
    "array",
    [
        np.arange(12.0).reshape(3, 4).T,
        np.arange(9, dtype=">i4")[::-2],
        np.arange(3, dtype=np.longlong),
        np.array([["é", ""], ["b", "c"]]).T,
        np.array([b"a", b"bc"]),
        np.array(["a", "b"], object),
        np.float32(3),
        [[1, 2]],
    ],
    ids=repr,
)
def test_other_layouts(array):
    expected = np.asarray(array)
    expected = expected.astype(str) if expected.dtype.kind == "S" else expected
    read = onnxlight.to_array(onnxlight.from_array(array))
    assert read.shape == expected.shape and read.tolist() == expected.tolist()


def test_nothing_is_copied_and_each_keeps_the_memory_alive():
    array = np.arange(6.0).reshape(2, 3).copy()
    address, alive = array.ctypes.data, weakref.ref(array)
    graph = onnxlight.GraphProto(initializer=[onnxlight.from_dlpack(array)])
    assert onnxlight.to_array(onnxlight.from_array(array)).ctypes.data == address
    assert onnxlight.to_array(onnxlight.from_array(array, copy=True)).ctypes.data != address
    views = [
        read(graph.initializer[0]) for read in (onnxlight.to_array, np.asarray, np.from_dlpack)
    ]
    assert [(view.ctypes.data, view.flags.writeable) for view in views] == [(address, False)] * 3
    del array, graph
    assert alive() is not None and views[2].sum() == 15
    del views
    for _ in range(2):
        onnxlight.TensorProto(raw_data=b"")  # Which releases what is due.
    assert alive() is None


def test_what_cannot_be_converted():
    with pytest.raises(TypeError, match="no element type"):
        onnxlight.from_array(np.zeros(1, "datetime64[s]"))
    with pytest.raises(ValueError, match='"short"'):
        onnxlight.to_array(
            onnxlight.TensorProto(name="short", data_type=1, dims=[9], raw_data=b"a")
        )
    with pytest.raises(ValueError, match="compact"):
        onnxlight.from_dlpack(np.zeros((3, 2)).T)
    with pytest.raises(BufferError):
        np.from_dlpack(onnxlight.from_array(np.array(["a"])))
    capsule = np.zeros(1).__dlpack__()
    onnxlight.from_dlpack(capsule)
    with pytest.raises(TypeError, match="unused"):
        onnxlight.from_dlpack(capsule)
