#include "onnxlight/workbench/fit_value.h"

#include <algorithm>
#include <cmath>

#include "onnxlight/analysis/wording.h"
#include "onnxlight/kernels/toolkit/convert.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {
namespace {

using namespace core::runtime;
using onnx_kernels::Convert;
using onnx_kernels::IsInteger;
using onnx_kernels::IsReal;

// Each element must come back from `fitted` as it was. Between int64 and uint64 the bits would, and
// a real that is too large would stop at a limit that rounds to it, so the sizes are compared too.
template <class T>
void RequireExact(RuntimeContext& rt, const Tensor& given, const Tensor& fitted) {
  const Tensor wide = Convert(rt, given, kTypeOf<T>);
  const Tensor back = Convert(rt, fitted, kTypeOf<T>);
  const Tensor sizes = Convert(rt, fitted, kDouble);
  const double past_limit = std::ldexp(1.0, fitted.type() == kInt64 ? 63 : 64);
  for (int64_t index = 0; index < wide.size(); ++index) {
    const T value = wide.Data<T>()[index];
    const auto size = static_cast<double>(value);
    const bool saturates = std::is_floating_point_v<T> && size >= past_limit;
    if (back.Data<T>()[index] == value && sizes.Data<double>()[index] == size && !saturates)
      continue;
    const std::string text =
        std::is_floating_point_v<T> ? analysis::NumberText(size) : std::to_string(value);
    wire::Fail(wire::kBadInput, {"element ", index, " is ", text, ", which does not fit ",
                                 tensors::NameOf(fitted.type())});
  }
}

Tensor NarrowedComplex(const Tensor& tensor) {
  Tensor narrow(kComplex64, tensor.shape());
  const auto* parts = static_cast<const double*>(tensor.bytes());
  std::transform(parts, parts + 2 * tensor.size(), static_cast<float*>(narrow.mutable_bytes()),
                 [](double part) { return static_cast<float>(part); });
  return narrow;
}

}  // namespace

Value FitToType(const Value& value, const TypeProto* type) {
  if (type == nullptr || !value.is_tensor()) return value;
  const TypeProto& inner = type->has_optional_type() ? type->optional_type().elem_type() : *type;
  const auto to = static_cast<DataType>(inner.tensor_type().elem_type());
  const DataType from = value.element_type();
  if (from == kComplex128 && to == kComplex64) return NarrowedComplex(value.tensor());
  const bool is_same_kind = (IsReal(from) && IsReal(to)) || (IsInteger(from) && IsInteger(to));
  const bool is_default = from == kDouble || from == kInt64;
  const bool may_cross = is_default && (IsReal(to) || IsInteger(to) || to == kBool);
  if (from == to || (!is_same_kind && !may_cross)) return value;

  RuntimeContext rt;
  const Tensor fitted = Convert(rt, value.tensor(), to);
  if (from == kUint64) {
    RequireExact<uint64_t>(rt, value.tensor(), fitted);
  } else if (IsInteger(from)) {
    RequireExact<int64_t>(rt, value.tensor(), fitted);
  } else if (!IsReal(to)) {
    RequireExact<double>(rt, value.tensor(), fitted);
  }
  return fitted;
}

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
