#include "onnxlight/kernels/toolkit/arguments.h"

#include <algorithm>
#include <utility>

#include "onnxlight/model/small_float.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

[[noreturn]] void Refuse(const Tensor& x, const char* what,
                         std::initializer_list<wire::Piece> need) {
  Fail({what, " must ", wire::Concat(need), ", and is ", x.Describe()});
}

}  // namespace

void RequireRank(const Tensor& x, int rank, const char* what) {
  if (x.rank() != rank) Refuse(x, what, {"have rank ", rank});
}

void RequireShape(const Tensor& x, const Shape& shape, const char* what) {
  if (x.shape() != shape) Refuse(x, what, {"have the shape ", shape.ToString()});
}

void RequireSize(const Tensor& x, int64_t size, const char* what) {
  if (x.size() != size) Refuse(x, what, {"have ", size, size == 1 ? " element" : " elements"});
}

void RequireType(const Tensor& x, DataType type, const char* what) {
  if (x.type() != type) Refuse(x, what, {"be of type ", tensors::NameOf(type)});
}

int Axis(int64_t axis, int rank) {
  if (rank == 0) Fail({"a scalar has no axis ", axis});
  if (axis < -rank || axis >= rank)
    Fail({"axis ", axis, " is outside [", -rank, ", ", rank - 1, "]"});
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Shape Axes(std::span<const int64_t> axes, int rank) {
  Shape result;
  Shape seen = Shape::Filled(rank, 0);
  for (const int64_t axis : axes) {
    result.push_back(Axis(axis, rank));
    if (seen[result.back()]++ != 0) Fail({"axis ", axis, " is given twice"});
  }
  return result;
}

Shape ReadInts(const Tensor& x, const char* what) {
  if (x.type() == kInt64) return x.Values<int64_t>();
  if (!IsInteger(x.type())) Refuse(x, what, {"hold integers"});
  Shape values = Shape::Filled(x.size(), 0);
  Dispatch(Integers(), x.type(), [&]<class T>() {
    std::ranges::transform(x.Values<T>(), values.begin(), [](T value) {
      return std::cmp_greater(value, INT64_MAX) ? INT64_MAX : static_cast<int64_t>(value);
    });
  });
  return values;
}

int64_t ReadInt(const Tensor& x, const char* what) {
  RequireSize(x, 1, what);
  if (x.type() == kBool) return *x.Data<bool>() ? 1 : 0;
  return ReadInts(x, what)[0];
}

double ReadReal(const Tensor& x, const char* what) {
  RequireSize(x, 1, what);
  if (x.type() == kFloat16) return static_cast<float>(*x.Data<Float16>());
  if (x.type() == kBfloat16) return static_cast<float>(*x.Data<BFloat16>());
  if (IsReal(x.type()) && BitsOf(x.type()) <= 8) {
    const unsigned mask = (1U << BitsOf(x.type())) - 1;
    return tensors::DecodeSmallFloat(x.type(), *static_cast<const uint8_t*>(x.bytes()) & mask);
  }
  double value = 0;
  Dispatch(Numbers::With<bool>(), x.type(),
           [&]<class T>() { value = static_cast<double>(*x.Data<T>()); });
  return value;
}

int64_t CheckedAdd(int64_t a, int64_t b) {
  int64_t sum = 0;
  if (wire::AddOverflows(a, b, &sum)) Fail({a, " + ", b, " is too large"});
  return sum;
}

int64_t CheckedMul(int64_t a, int64_t b) {
  int64_t product = 0;
  if (wire::MultiplyOverflows(a, b, &product)) Fail({a, " * ", b, " is too large"});
  return product;
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
