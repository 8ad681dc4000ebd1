#include "onnxlight/c_api/key_value_pairs.h"

#include "onnxlight/c_api/serving.h"

OrtKeyValuePairs::OrtKeyValuePairs(ONNX_LIGHT_NAMESPACE::workbench::ConfigEntries initial)
    : entries(std::move(initial)) {
  Relist();
}

void OrtKeyValuePairs::Relist() {
  keys.clear();
  values.clear();
  keys.reserve(entries.size());
  values.reserve(entries.size());
  for (const auto& [key, value] : entries) {
    keys.push_back(key.c_str());
    values.push_back(value.c_str());
  }
}

namespace ONNX_LIGHT_NAMESPACE::c_api {
namespace {

void CreateKeyValuePairs(OrtKeyValuePairs*& pairs) { pairs = new OrtKeyValuePairs; }

// As in onnxruntime, what is null or has no key is left out.
void AddKeyValuePair(OrtKeyValuePairs& pairs, const char* key, const char* value) {
  if (key == nullptr || *key == '\0' || value == nullptr) return;
  pairs.entries[key] = value;
  pairs.Relist();
}

void RemoveKeyValuePair(OrtKeyValuePairs& pairs, const char* key) {
  if (key != nullptr && pairs.entries.erase(key) != 0) pairs.Relist();
}

const char* GetKeyValue(const OrtKeyValuePairs& pairs, std::string_view key) {
  const auto found = pairs.entries.find(key);
  return found != pairs.entries.end() ? found->second.c_str() : nullptr;
}

void GetKeyValuePairs(const OrtKeyValuePairs& pairs, const char* const*& keys,
                      const char* const*& values, size_t& count) {
  keys = pairs.keys.data();
  values = pairs.values.data();
  count = pairs.keys.size();
}

}  // namespace

void ServeKeyValuePairs(OrtApi& api) {
  SERVE(CreateKeyValuePairs);
  SERVE(AddKeyValuePair);
  SERVE(RemoveKeyValuePair);
  SERVE(GetKeyValue);
  SERVE(GetKeyValuePairs);
  SERVE_RELEASE(ReleaseKeyValuePairs, OrtKeyValuePairs);
}

}  // namespace ONNX_LIGHT_NAMESPACE::c_api
