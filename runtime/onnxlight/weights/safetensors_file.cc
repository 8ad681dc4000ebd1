#include "onnxlight/weights/safetensors_file.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "onnxlight/system/snapshot.h"
#include "onnxlight/weights/json.h"

namespace ONNX_LIGHT_NAMESPACE::weights {

using core::runtime::Tensor;

SafetensorsFile SafetensorsFile::Open(const utils::PathRef& path) {
  SafetensorsFile result;
  const auto open = [&](wire::Snapshot& files) { result = Open(files.main()); };
  wire::Snapshot::Read(path.str(), open, /*only_regular=*/true);
  return result;
}

SafetensorsFile SafetensorsFile::Open(const wire::os::File& file) {
  const wire::os::FileInfo info = file.Info();
  utils::ByteSpan bytes;
  if (info.size != 0) {
    const std::shared_ptr<char> mapping = file.Map(info.size);
    bytes = utils::ByteSpan::Borrow(mapping.get(), static_cast<size_t>(info.size), mapping);
  }
  SafetensorsFile result = FromBytes(std::move(bytes), file.path());
  result.info_ = info;
  return result;
}

SafetensorsFile SafetensorsFile::FromBytes(utils::ByteSpan bytes, std::string name) {
  SafetensorsFile file;
  file.header_ = json::InFile(name, [&] { return ParseSafetensorsHeader(bytes.view()); });
  file.path_ = std::move(name);
  file.bytes_ = std::make_shared<const utils::ByteSpan>(std::move(bytes));
  return file;
}

const TensorEntry* SafetensorsFile::Find(std::string_view name) const {
  const auto entry = std::ranges::lower_bound(entries(), name, {}, &TensorEntry::name);
  return entry != entries().end() && entry->name == name ? &*entry : nullptr;
}

Tensor SafetensorsFile::Get(std::string_view name) const {
  const TensorEntry* entry = Find(name);
  if (entry == nullptr) wire::Fail({utils::Printable(path_), ": no tensor ", utils::Quoted(name)});
  return Get(*entry);
}

Tensor SafetensorsFile::Get(const TensorEntry& entry) const {
  const char* data = bytes_->data() + entry.offset;
  const unsigned element_size = std::max(tensors::InfoOf(entry.type).bits / 8U, 1U);
  if (reinterpret_cast<uintptr_t>(data) % element_size == 0) {
    return Tensor::Borrow(entry.type, entry.shape, data, bytes_);
  }
  Tensor copy(entry.type, entry.shape);
  if (!copy.empty()) std::memcpy(copy.mutable_bytes(), data, copy.byte_size());
  return copy.ReadOnly();
}

wire::os::File SafetensorsFile::Reopen() const {
  auto file = wire::os::File::OpenRegular(path_);
  if (!file.Info().IsSameVersion(info_)) {
    wire::Fail({utils::Printable(path_), ": the file has changed since it was opened"});
  }
  return file;
}

}  // namespace ONNX_LIGHT_NAMESPACE::weights
