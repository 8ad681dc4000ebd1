#include "native/arrays.h"

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/arrayobject.h>

#include <algorithm>
#include <array>
#include <string>

#include "onnxlight/model/bit_packing.h"

namespace ONNX_LIGHT_NAMESPACE::python {
namespace {

using core::runtime::Shape;
using core::runtime::Tensor;
using tensors::DataType;

// By ONNX's numbers. Those from bfloat16 on are ml_dtypes'.
constexpr std::array kDtypeNames = {"",
                                    "float32",
                                    "uint8",
                                    "int8",
                                    "uint16",
                                    "int16",
                                    "int32",
                                    "int64",
                                    "object",
                                    "bool",
                                    "float16",
                                    "float64",
                                    "uint32",
                                    "uint64",
                                    "complex64",
                                    "complex128",
                                    "bfloat16",
                                    "float8_e4m3fn",
                                    "float8_e4m3fnuz",
                                    "float8_e5m2",
                                    "float8_e5m2fnuz",
                                    "uint4",
                                    "int4",
                                    "float4_e2m1fn",
                                    "float8_e8m0fnu",
                                    "uint2",
                                    "int2",
                                    "float6_e2m3fn",
                                    "float6_e3m2fn"};

void NeedNumpy() { Check(PyArray_ImportNumPyAPI()); }

PyArrayObject* Array(const Ref& array) { return reinterpret_cast<PyArrayObject*>(array.get()); }

// A borrowed reference.
PyArray_Descr* DtypeOf(int type) {
  static std::array<PyArray_Descr*, kDtypeNames.size()> dtypes{};
  if (type <= 0 || type >= std::ssize(dtypes)) {
    Raise(PyExc_TypeError, "numpy has no dtype for %s", tensors::NameOf(type).c_str());
  }
  const auto index = static_cast<size_t>(type);
  if (dtypes.at(index) == nullptr) {
    NeedNumpy();
    if (type >= tensors::kBfloat16) const Ref registers_names(PyImport_ImportModule("ml_dtypes"));
    const Ref name(PyUnicode_FromString(kDtypeNames.at(index)));
    if (PyArray_DescrConverter(name.get(), &dtypes.at(index)) == 0) throw PythonError();
  }
  return dtypes.at(index);
}

// numpy's constructors steal it.
PyArray_Descr* NewDtype(int type) {
  return reinterpret_cast<PyArray_Descr*>(Py_NewRef(DtypeOf(type)));
}

DataType TypeOf(PyArray_Descr* dtype) {
  if (dtype->kind == 'U' || dtype->kind == 'S' || dtype->kind == 'T') return tensors::kString;
  const bool is_numpys = dtype->type_num < NPY_USERDEF;
  const int end = is_numpys ? int{tensors::kBfloat16} : static_cast<int>(kDtypeNames.size());
  for (int type = is_numpys ? tensors::kFloat : tensors::kBfloat16; type < end; ++type) {
    PyArray_Descr* known = DtypeOf(type);
    // Kind and size, since long and long long are two dtypes of one layout.
    const bool same_layout =
        known->kind == dtype->kind && PyDataType_ELSIZE(known) == PyDataType_ELSIZE(dtype);
    if (is_numpys ? same_layout : known->type_num == dtype->type_num)
      return static_cast<DataType>(type);
  }
  Raise(PyExc_TypeError, "ONNX has no element type for %R", dtype);
}

// With null data, the array has memory of its own.
Ref NewArray(int type, const Shape& shape, const void* data, int flags = 0) {
  DtypeOf(type);
  if (shape.rank() > NPY_MAXDIMS)
    Raise(PyExc_ValueError, "numpy has no arrays of rank %d", shape.rank());
  std::array<npy_intp, NPY_MAXDIMS> dims;
  std::ranges::transform(shape, dims.begin(),
                         [](int64_t size) { return static_cast<npy_intp>(size); });
  return Ref(PyArray_NewFromDescr(&PyArray_Type, NewDtype(type), shape.rank(), dims.data(), nullptr,
                                  const_cast<void*>(data), flags, nullptr));
}

std::string StringOf(PyObject* item) {
  if (PyBytes_Check(item))
    return {PyBytes_AS_STRING(item), static_cast<size_t>(PyBytes_GET_SIZE(item))};
  const Ref text(PyObject_Str(item));
  return StringOf(Ref(PyUnicode_AsEncodedString(text.get(), "utf-8", "surrogateescape")).get());
}

Tensor StringsOf(const Ref& array, const Shape& shape) {
  const Ref list(PyArray_ToList(Array(Ref(PyArray_Ravel(Array(array), NPY_CORDER)))));
  const Ref items(PySequence_Tuple(list.get()));
  Tensor tensor(tensors::kString, shape);
  for (Py_ssize_t index = 0; index < tensor.size(); ++index) {
    tensor.MutableData<std::string>()[index] =
        StringOf(Checked(PyTuple_GetItem(items.get(), index)));
  }
  return tensor;
}

PyObject* ArrayOfStrings(const Shape& shape, std::span<const std::string> strings) {
  Ref array = NewArray(tensors::kString, shape, nullptr);
  auto* item = static_cast<PyObject**>(PyArray_DATA(Array(array)));
  for (const std::string& text : strings) {
    Py_XSETREF(*item,
               Checked(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "surrogateescape")));
    ++item;
  }
  return array.release();
}

// ml_dtypes keeps each small element in the low bits of a byte.
Tensor Packed(DataType type, const Shape& shape, const uint8_t* elements) {
  Tensor tensor(type, shape);
  tensor.Zero();
  const unsigned bits = tensors::InfoOf(type).bits;
  for (int64_t index = 0; index < tensor.size(); ++index) {
    tensors::PutBits(static_cast<char*>(tensor.mutable_bytes()), index, bits, elements[index]);
  }
  return tensor;
}

PyObject* Unpacked(int type, const Shape& shape, const void* packed) {
  Ref array = NewArray(type, shape, nullptr);
  auto* elements = static_cast<uint8_t*>(PyArray_DATA(Array(array)));
  const unsigned bits = tensors::InfoOf(type).bits;
  const int64_t count = shape.ElementCount();
  for (int64_t index = 0; index < count; ++index) {
    elements[index] =
        static_cast<uint8_t>(tensors::GetBits(static_cast<const char*>(packed), index, bits));
  }
  return array.release();
}

template <class Holder>
PyObject* NewCapsule(Holder holder) {
  auto held = std::make_unique<Holder>(std::move(holder));
  PyObject* capsule = Checked(PyCapsule_New(held.get(), nullptr, [](PyObject* self) {
    delete static_cast<Holder*>(PyCapsule_GetPointer(self, nullptr));
  }));
  static_cast<void>(held.release());
  return capsule;
}

PyObject* ViewOf(int type, const Shape& shape, const void* data, bool writable, Ref owner) {
  if (tensors::InfoOf(type).bits < 8) return Unpacked(type, shape, data);
  if (shape.ElementCount() == 0) return NewArray(type, shape, nullptr).release();
  Ref array = NewArray(type, shape, data, writable ? NPY_ARRAY_WRITEABLE : 0);
  Check(PyArray_SetBaseObject(Array(array), owner.release()));
  return array.release();
}

}  // namespace

bool IsArray(PyObject* object) {
  NeedNumpy();
  return PyArray_Check(object);
}

PyObject* AsArray(PyObject* object, DataType type) {
  NeedNumpy();
  PyArray_Descr* dtype = type != tensors::kUndefined ? NewDtype(type) : nullptr;
  constexpr int kFlags = NPY_ARRAY_FORCECAST | NPY_ARRAY_ENSUREARRAY;
  return Checked(PyArray_FromAny(object, dtype, 0, 0, kFlags, nullptr));
}

DataType TypeOfDtype(PyObject* dtype) {
  NeedNumpy();
  PyArray_Descr* converted = nullptr;
  if (PyArray_DescrConverter(dtype, &converted) == 0) throw PythonError();
  const Ref held(reinterpret_cast<PyObject*>(converted));
  return TypeOf(converted);
}

Tensor TensorOf(PyObject* array) {
  // A subclass may list its elements in its own way: a matrix stays a matrix when it is flattened.
  const bool is_plain = IsArray(array) && PyArray_CheckExact(array);
  Ref source(is_plain ? Py_NewRef(array) : AsArray(array, tensors::kUndefined));
  const DataType type = TypeOf(PyArray_DESCR(Array(source)));
  if (type != tensors::kString && !PyArray_ISCARRAY_RO(Array(source))) {
    source = Ref(PyArray_FromArray(Array(source), NewDtype(type), NPY_ARRAY_CARRAY_RO));
  }
  Shape shape;
  for (int axis = 0; axis < PyArray_NDIM(Array(source)); ++axis) {
    shape.push_back(PyArray_DIM(Array(source), axis));
  }
  if (type == tensors::kString) return StringsOf(source, shape);
  void* data = PyArray_DATA(Array(source));
  if (tensors::InfoOf(type).bits < 8) return Packed(type, shape, static_cast<uint8_t*>(data));
  if (PyArray_ISWRITEABLE(Array(source))) {
    return Tensor::BorrowWritable(type, std::move(shape), data, Hold(source.get()));
  }
  return Tensor::Borrow(type, std::move(shape), data, Hold(source.get()));
}

PyObject* ArrayOf(const Tensor& tensor) {
  if (tensor.type() == tensors::kString) {
    return ArrayOfStrings(tensor.shape(), tensor.Values<std::string>());
  }
  Ref owner(NewOwner(tensor));
  return ViewOf(tensor.type(), tensor.shape(), tensor.bytes(), tensor.is_writable(),
                std::move(owner));
}

PyObject* ArrayOf(const TensorProto& tensor) {
  // All is read before Python code can run.
  const int type = tensor.data_type();
  const Shape shape(std::span(tensor.dims().data(), static_cast<size_t>(tensor.dims_size())));
  if (type == tensors::kString) return ArrayOfStrings(shape, tensors::ReadStrings(tensor));
  utils::ByteSpan bytes = tensors::RawBytes(tensor);
  const char* data = bytes.data();
  return ViewOf(type, shape, data, /*writable=*/false, Ref(NewCapsule(std::move(bytes))));
}

PyObject* NewOwner(Tensor tensor) { return NewCapsule(std::move(tensor)); }

}  // namespace ONNX_LIGHT_NAMESPACE::python
