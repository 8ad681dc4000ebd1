// Lets the Python tests reach tensors through ctypes.
#include <algorithm>

#include "onnxlight/onnx.h"

using namespace ONNX_LIGHT_NAMESPACE;

extern "C" {

// The source is destroyed before this returns. `deletions` counts the runs of its clean-up.
DLManagedTensor* Release(const char* bytes, size_t size, const void** address, int* deletions) {
  ParseOptions options;
  options.raw_data_callback = [=](TensorProto&) { return [=] { ++*deletions; }; };
  TensorProto tensor;
  tensor.ParseFromString({bytes, size}, options);
  *address = tensor.raw_data().data();
  return ReleaseDLPack(tensor);
}

size_t ReadDoubles(const char* bytes, size_t size, double* out) {
  TensorProto tensor;
  tensor.ParseFromString({bytes, size}, {});
  const std::vector<double> values = tensors::ReadValues<double>(tensor);
  std::ranges::copy(values, out);
  return values.size();
}

size_t EncodeDoubles(const double* values, size_t count, int data_type, char* out) {
  const TensorProto tensor = tensors::MakeTensor(
      "", {static_cast<int64_t>(count)}, std::vector<double>(values, values + count), data_type);
  return tensor.raw_data().copy(out, tensor.raw_data().size());
}
}
