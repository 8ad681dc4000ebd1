// Values, and tensors of numbers.
#include "onnxlight/c_api/value.h"

#include <algorithm>

#include "onnxlight/c_api/allocator.h"
#include "onnxlight/c_api/serving.h"
#include "onnxlight/c_api/type_info.h"
#include "onnxlight/workbench/hosted/owned_values.h"

namespace ONNX_LIGHT_NAMESPACE::c_api {
namespace {

[[noreturn]] void RefuseNoTensor(const OrtValue::Value& value) {
  Refuse(ErrorClass::kRuntimeException, {"expected a tensor, got ", value.Describe()});
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::c_api

OrtValue::OrtValue(Value value, const OrtMemoryInfo& memory, bool is_callers_memory)
    : value_(std::move(value)), memory_(memory), is_callers_memory_(is_callers_memory) {
  if (value_.deferred() != nullptr) compact_ = std::make_shared<Compact>();
}

const OrtValue::Tensor& OrtValue::tensor() const {
  using namespace ONNX_LIGHT_NAMESPACE;
  if (!value_.is_tensor()) c_api::RefuseNoTensor(value_);
  if (compact_ == nullptr) return value_.tensor();
  const std::lock_guard lock(compact_->mutex);
  if (!compact_->exists) {
    Value own = value_;
    own = std::move(own.mutable_tensor());
    workbench::MakeOwned(own);
    compact_->value = std::move(own);
    compact_->exists.store(true, std::memory_order_release);
  }
  return compact_->value.tensor();
}

namespace ONNX_LIGHT_NAMESPACE::c_api {
namespace {

using namespace core::runtime;

DataType ElementTypeOf(ONNXTensorElementDataType type) {
  const DataType own = FromApiType(type);
  if (own == kUndefined)
    Refuse(ErrorClass::kNotImplemented, {"there is no element type ", static_cast<int>(type)});
  return own;
}

size_t BytesNeeded(DataType type, const Shape& shape) {
  const auto count = static_cast<uint64_t>(shape.ElementCount());
  const auto bits = static_cast<uint64_t>(BitsOf(type));
  if (count / 8 > PTRDIFF_MAX / bits)
    RefuseArgument({"a tensor of the shape ", shape.ToString(), " is too large"});
  return static_cast<size_t>(count / 8 * bits + (count % 8 * bits + 7) / 8);
}

Tensor TensorAround(const OrtMemoryInfo& memory, DataType type, Shape shape, void* data,
                    std::shared_ptr<const void> owner) {
  if (memory.is_on_host())
    return Tensor::BorrowWritable(type, std::move(shape), data, std::move(owner));
  return Tensor::Borrow(type, std::move(shape), data, std::move(owner),
                        core::symbolic::Gpu(std::max(memory.device, 0)));
}

// The elements of strings are objects, which only the library can make.
OrtValue AllocateTensor(OrtAllocator& allocator, DataType type, Shape shape) {
  const OrtMemoryInfo& memory = MemoryOf(allocator);
  const size_t bytes = BytesNeeded(type, shape);
  if (&allocator == &DefaultAllocator() || type == kString || bytes == 0) {
    return OrtValue(Tensor(type, std::move(shape)), memory);
  }
  void* data = AllocateBytes(allocator, bytes);
  const std::shared_ptr<void> owner(data, FreeWith{&allocator});
  return OrtValue(TensorAround(memory, type, std::move(shape), data, owner), memory);
}

Tensor CallersTensor(const OrtMemoryInfo& memory, void* data, size_t bytes, Shape shape,
                     DataType type, std::shared_ptr<const void> owner) {
  const size_t needed = BytesNeeded(type, shape);
  if (bytes < needed) {
    RefuseArgument({tensors::NameOf(type), shape.ToString(), " needs ", needed,
                    " bytes, and the buffer has ", bytes});
  }
  try {
    return TensorAround(memory, type, std::move(shape), data, std::move(owner));
  } catch (const std::runtime_error& error) {
    RefuseArgument({error.what()});
  }
}

OrtValue* CreateTensorAsOrtValue(OrtAllocator& allocator, const int64_t* sizes, size_t rank,
                                 ONNXTensorElementDataType type) {
  Shape shape(ArrayAt(sizes, rank));  // Here onnxruntime takes a negative size for a plain failure.
  return new OrtValue(AllocateTensor(allocator, ElementTypeOf(type), std::move(shape)));
}

OrtValue* CreateTensorWithDataAsOrtValue(const OrtMemoryInfo& memory, void* data, size_t bytes,
                                         const int64_t* sizes, size_t rank,
                                         ONNXTensorElementDataType type) {
  return new OrtValue(
      CallersTensor(memory, data, bytes, ShapeAt(sizes, rank), ElementTypeOf(type), {}), memory,
      true);
}

OrtValue* CreateTensorWithDataAndDeleterAsOrtValue(OrtAllocator& deleter, void* data, size_t bytes,
                                                   const int64_t* sizes, size_t rank,
                                                   ONNXTensorElementDataType type) {
  const OrtMemoryInfo& memory = MemoryOf(deleter);
  const auto owner = std::make_shared<Allocated<char>>(nullptr, FreeWith{&deleter});
  auto* value = new OrtValue(
      CallersTensor(memory, data, bytes, ShapeAt(sizes, rank), ElementTypeOf(type), owner), memory);
  owner->reset(static_cast<char*>(data));  // Only now: after a failure it is still the caller's.
  return value;
}

int IsTensor(const OrtValue& value) { return value.value().is_tensor() ? 1 : 0; }
int IsSparseTensor(const OrtValue& /*value*/) { return 0; }
int HasValue(const OrtValue& value) { return value.value().is_none() ? 0 : 1; }
ONNXType GetValueType(const OrtValue& value) { return KindOf(value.value()); }

OrtTypeInfo* GetTypeInfo(const OrtValue& value) {
  return value.value().is_none() ? nullptr : new OrtTypeInfo(TypeInfoOf(value.value()));
}

OrtTensorTypeAndShapeInfo* GetTensorTypeAndShape(const OrtValue& value) {
  if (value.value().is_none()) RefuseArgument({"the optional is empty"});
  return new OrtTensorTypeAndShapeInfo(TensorInfoOf(value.value()));
}

void GetTensorElementTypeAndShapeDataReference(const OrtValue& value,
                                               ONNXTensorElementDataType& type,
                                               const int64_t*& sizes, size_t& rank) {
  const Value& tensor = value.value();
  if (!tensor.is_tensor()) RefuseArgument({"expected a tensor, got ", tensor.Describe()});
  type = ToApiType(tensor.element_type());
  rank = tensor.shape().size();
  sizes = rank != 0 ? tensor.shape().data() : nullptr;
}

const void* GetTensorData(const OrtValue& value) { return value.tensor().address(); }
// Older C++ wrappers also read through this one, and a kernel's inputs are read-only.
void* GetTensorMutableData(OrtValue& value) { return const_cast<void*>(GetTensorData(value)); }

const OrtMemoryInfo* GetTensorMemoryInfo(const OrtValue& value) {
  if (!value.value().is_tensor()) RefuseNoTensor(value.value());
  return &value.memory();
}

size_t GetTensorSizeInBytes(const OrtValue& value) {
  const Value& tensor = value.value();
  if (!tensor.is_tensor() || tensor.element_type() == kString) {
    RefuseArgument({"expected a tensor of numbers, got ", tensor.Describe()});
  }
  return BytesNeeded(tensor.element_type(), tensor.shape());
}

void* TensorAt(OrtValue& value, const int64_t* location, size_t rank) {
  const Tensor& tensor = value.tensor();
  const int bits = BitsOf(tensor.type());
  if (tensor.type() == kString || bits < 8)
    RefuseArgument({"the elements of ", tensor.Describe(), " have no address"});
  const Shape place(ArrayAt(location, rank));
  const auto is_inside = [](int64_t index, int64_t size) { return index >= 0 && index < size; };
  if (!std::ranges::equal(place, tensor.shape(), is_inside)) {
    RefuseArgument({tensor.Describe(), " has no element ", place.ToString()});
  }
  int64_t offset = 0;
  for (int axis = 0; axis < place.rank(); ++axis) offset = offset * tensor.dim(axis) + place[axis];
  return static_cast<char*>(GetTensorMutableData(value)) + offset * (bits / 8);
}

}  // namespace

OrtValue CopyWith(OrtAllocator& allocator, const Tensor& tensor) {
  OrtValue copy = AllocateTensor(allocator, tensor.type(), tensor.shape());
  Tensor elements = copy.tensor();
  workbench::CopyElements(tensor, elements);
  return copy;
}

Shape ShapeAt(const int64_t* sizes, size_t rank) {
  Shape shape(ArrayAt(sizes, rank));
  if (std::ranges::any_of(shape, [](int64_t size) { return size < 0; })) {
    RefuseArgument({"the shape ", shape.ToString(), " has a negative size"});
  }
  return shape;
}

void ServeTensors(OrtApi& api) {
  SERVE(CreateTensorAsOrtValue);
  SERVE(CreateTensorWithDataAsOrtValue);
  SERVE(CreateTensorWithDataAndDeleterAsOrtValue);
  SERVE_RELEASE(ReleaseValue, OrtValue);
  SERVE(IsTensor);
  SERVE(IsSparseTensor);
  SERVE(HasValue);
  SERVE(GetValueType);
  SERVE(GetTypeInfo);
  SERVE(GetTensorTypeAndShape);
  SERVE(GetTensorElementTypeAndShapeDataReference);
  SERVE(GetTensorData);
  SERVE(GetTensorMutableData);
  SERVE(GetTensorMemoryInfo);
  SERVE(GetTensorSizeInBytes);
  SERVE(TensorAt);
}

}  // namespace ONNX_LIGHT_NAMESPACE::c_api
