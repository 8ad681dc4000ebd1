// Builds an .ort file in pieces. FlatBuffers makes the structure; large payloads follow it, so that
// they are written from where they are.
#pragma once

#include <string_view>
#include <vector>

#include "layout_generated.h"
#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::ort {

namespace layout = onnxlight_ort_layout;

class FileBuilder {
 public:
  template <class T>
  using Offset = flatbuffers::Offset<T>;

  explicit FileBuilder(const SerializeOptions& options) : options_(options) {}

  // Throws unless `size` more bytes fit the format, and a table besides.
  flatbuffers::FlatBufferBuilder& Room(uint64_t size = 0);

  // Equal ones are stored once.
  Offset<flatbuffers::String> Text(std::string_view text);
  // Absent if it is empty.
  Offset<flatbuffers::String> Note(std::string_view text) { return text.empty() ? 0 : Text(text); }

  template <class Numbers>
  auto Vector(const Numbers& numbers) {
    const auto size = static_cast<size_t>(numbers.size());
    return Room(size * sizeof(*numbers.data())).CreateVector(numbers.data(), size);
  }
  // A list of what `write` returns for each item.
  template <class Items, class Write>
  auto List(const Items& items, Write write) {
    std::vector<decltype(write(*items.begin()))> offsets;
    offsets.reserve(items.size());
    for (const auto& item : items) offsets.push_back(write(item));
    return Vector(offsets);
  }
  template <class Strings>
  auto Texts(const Strings& strings) {
    return List(strings, [this](std::string_view text) { return Text(text); });
  }

  Offset<layout::Tensor> Tensor(const TensorProto& tensor);

  std::vector<utils::ByteSpan> Finish(Offset<layout::File> file);

 private:
  struct Trailing {
    Offset<layout::Tensor> tensor;
    utils::ByteSpan bytes;
  };

  const SerializeOptions& options_;
  flatbuffers::FlatBufferBuilder builder_;
  std::vector<Trailing> trailing_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::ort
