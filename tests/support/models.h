// Small models, for all C++ tests.
#pragma once

#include <gtest/gtest.h>

#include <initializer_list>
#include <string>
#include <utility>

#include "onnxlight/onnx.h"
#include "tests/support/files.h"

namespace ONNX_LIGHT_NAMESPACE::test {

// Bytes that differ with the seed and with their position.
std::string Pattern(size_t size, unsigned seed);
TensorProto ByteTensor(const std::string& name, size_t size, unsigned seed);
// One node, and a uint8 initializer "wN" of each size.
ModelProto ModelWith(std::initializer_list<size_t> sizes, unsigned seed = 0);
// A chain of nodes with names that do not fit in a string itself.
ModelProto LongGraph(int nodes);
// A tensor of `size` bytes in each kind of place that the schema has for one: 11 in all.
ModelProto ModelWithTensorsEverywhere(size_t size);

using Entries = std::initializer_list<std::pair<const char*, std::string>>;
void Mark(TensorProto& tensor, Entries entries);
// The value of a key of external_data, or "absent".
std::string EntryOf(const TensorProto& tensor, const std::string& key);

inline const TensorProto& Weight(const ModelProto& model, int index) {
  return model.graph().initializer(index);
}
inline TensorProto& Weight(ModelProto& model, int index) {
  return *model.mutable_graph()->mutable_initializer(index);
}
ModelProto LoadInline(const fs::path& path, const ParseOptions& options = {});

inline bool IsAligned(const void* data, uintptr_t alignment) {
  return reinterpret_cast<uintptr_t>(data) % alignment == 0;
}

// Options with some members set: With<ParseOptions>([](auto& o) { o.no_copy = true; }).
template <class Options, class Change>
Options With(Change change) {
  Options options;
  change(options);
  return options;
}

}  // namespace ONNX_LIGHT_NAMESPACE::test

#define PARSING(...) test::With<ParseOptions>([&](ParseOptions& o) { __VA_ARGS__; })
#define SAVING(...) test::With<SerializeOptions>([&](SerializeOptions& o) { __VA_ARGS__; })
