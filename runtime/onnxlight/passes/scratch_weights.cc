#include "onnxlight/passes/scratch_weights.h"

#include <algorithm>

#include "onnxlight/model/tensor_view.h"
#include "onnxlight/system/memory.h"
#include "onnxlight/system/os.h"

namespace ONNX_LIGHT_NAMESPACE::passes {
namespace {

constexpr size_t kMostBytesInMemory = size_t{32} << 20;

}  // namespace

void ScratchWeights::Add(ir::Value& initializer) {
  const TensorProto* tensor = initializer.initializer();
  if (tensor == nullptr) return;
  in_memory_.push_back(&initializer);
  bytes_in_memory_ += std::min(tensor->raw_data().size(), kMostBytesInMemory);
  if (bytes_in_memory_ >= kMostBytesInMemory) MoveToFile();
}

void ScratchWeights::MoveToFile() {
  constexpr size_t kLeastBytes = 4096;
  constexpr uint64_t kAlignment = 64;
  std::vector<ir::Value*> values = std::exchange(in_memory_, {});
  bytes_in_memory_ = 0;
  // Many were only a step on the way to another constant, and are gone.
  std::erase_if(values, [](const ir::Value* value) {
    return value->initializer() == nullptr || value->initializer()->raw_data().size() < kLeastBytes;
  });
  if (values.empty()) return;

  const wire::os::File file = wire::os::File::CreateScratch();
  std::vector<uint64_t> offsets;
  uint64_t end = 0;
  for (const ir::Value* value : values) {
    const utils::ByteSpan& bytes = value->initializer()->raw_data();
    offsets.push_back(wire::AlignUp(end, kAlignment));
    file.WriteAt(offsets.back(), bytes.data(), bytes.size());
    end = offsets.back() + bytes.size();
  }
  const std::shared_ptr<char> mapping = file.Map(end);
  for (size_t i = 0; i < values.size(); ++i) {
    const tensors::TensorView tensor(*values[i]->mutable_initializer());
    const char* start = mapping.get() + static_cast<size_t>(offsets[i]);
    tensor.set_raw_data(utils::ByteSpan::Borrow(start, tensor.raw_data().size(), mapping));
  }
}

utils::ByteSpan ScratchWeights::Make(size_t size,
                                     utils::FunctionRef<void(size_t, std::span<char>)> fill) {
  if (size < kMostBytesInMemory) {
    utils::ByteSpan bytes = utils::ByteSpan::Allocate(size);
    fill(0, {bytes.mutable_data(), size});
    return bytes;
  }
  constexpr size_t kPartBytes = size_t{2} << 20;
  const wire::os::File file = wire::os::File::CreateScratch();
  std::vector<char> part(kPartBytes);
  for (size_t start = 0; start < size; start += part.size()) {
    part.resize(std::min(kPartBytes, size - start));
    fill(start, part);
    file.WriteAt(start, part.data(), part.size());
  }
  const std::shared_ptr<char> mapping = file.Map(size);
  return utils::ByteSpan::Borrow(mapping.get(), size, mapping);
}

}  // namespace ONNX_LIGHT_NAMESPACE::passes
