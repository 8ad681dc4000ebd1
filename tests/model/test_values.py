"""Element types and DLPack, against numpy and onnx."""

import ctypes
import gc

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

from harness import BUILD

bridge = ctypes.CDLL(str(BUILD / "lib/libvalues_bridge.so"))
bridge.Release.restype = ctypes.c_void_p
NUMERIC = [n for n, t in TensorProto.DataType.items() if t not in (0, TensorProto.STRING)]
SMALL_FLOATS = [name for name in NUMERIC if "FLOAT" in name and name != "FLOAT"]


def dtype_of(name):
    return helper.tensor_dtype_to_np_dtype(TensorProto.DataType.Value(name))


def pointer(array):
    return ctypes.c_void_p(array.ctypes.data)


def read(tensor):
    data, out = tensor.SerializeToString(), np.zeros(2**17)
    return out[: bridge.ReadDoubles(data, ctypes.c_size_t(len(data)), pointer(out))]


def every_value(name):
    """Every bit pattern of a narrow type, or random ones of a wide type."""
    dtype = dtype_of(name)
    bits = {"BOOL": 1, "INT2": 2, "UINT2": 2, "INT4": 4, "UINT4": 4, "FLOAT4E2M1": 4}.get(name)
    if dtype.itemsize <= 2:
        count = 2 ** (bits or 8 * dtype.itemsize)
        return (np.arange(count + 1) % count).astype(f"u{dtype.itemsize}").view(dtype)
    return np.frombuffer(np.random.default_rng(0).bytes(99 * dtype.itemsize), dtype)


def as_doubles(array):
    with np.errstate(invalid="ignore"):
        return (array.view(array.real.dtype) if array.dtype.kind == "c" else array).astype(float)


@pytest.mark.parametrize("name", NUMERIC)
def test_reading_raw_and_typed_values(name):
    values = every_value(name)
    np.testing.assert_array_equal(read(numpy_helper.from_array(values)), as_doubles(values))
    finite = values[np.isfinite(as_doubles(values)).reshape(len(values), -1).all(axis=1)]
    typed = helper.make_tensor("", TensorProto.DataType.Value(name), finite.shape, finite)
    assert not typed.HasField("raw_data")
    np.testing.assert_array_equal(read(typed), as_doubles(numpy_helper.to_array(typed)))


@pytest.mark.parametrize("name", SMALL_FLOATS)
def test_rounding_to_small_floats(name):
    exact = as_doubles(every_value(name))
    exact = np.unique(exact[np.isfinite(exact)])
    ties = (exact[1:] + exact[:-1]) / 2
    values = np.concatenate([exact, ties, ties * 1.0001, ties * 0.9999]).astype(np.float32)
    if name == "FLOAT8E8M0":
        expected = numpy_helper.to_float8e8m0(values[values > 2**-126])
        values = values[values > 2**-126]
    else:
        expected = values.astype(dtype_of(name))
    doubles, out = values.astype(float), np.zeros(2 * len(values), np.uint8)
    size = bridge.EncodeDoubles(
        pointer(doubles),
        ctypes.c_size_t(len(doubles)),
        TensorProto.DataType.Value(name),
        pointer(out),
    )
    assert out[:size].tobytes() == numpy_helper.from_array(expected).raw_data


class Exported:
    def __init__(self, managed):
        self.managed = managed

    def __dlpack__(self, **_):
        make = ctypes.pythonapi.PyCapsule_New
        make.restype = ctypes.py_object
        return make(ctypes.c_void_p(self.managed), b"dltensor", None)

    def __dlpack_device__(self):
        return (1, 0)


@pytest.mark.parametrize(
    "dtype", ["bool", "int8", "uint16", "int64", "float16", "float32", "complex128"]
)
@pytest.mark.parametrize("shape", [(), (3, 700)])
def test_numpy_takes_a_released_tensor_at_the_same_address(dtype, shape):
    expected = (np.arange(np.prod(shape)) + 1).astype(dtype).reshape(shape)
    data = numpy_helper.from_array(expected).SerializeToString()
    address, deletions = ctypes.c_void_p(), ctypes.c_int()
    managed = bridge.Release(
        data, ctypes.c_size_t(len(data)), ctypes.byref(address), ctypes.byref(deletions)
    )
    array = np.from_dlpack(Exported(managed))
    assert (array.ctypes.data, deletions.value) == (address.value, 0)
    np.testing.assert_array_equal(array, expected, strict=True)
    del array
    gc.collect()
    assert deletions.value == 1
