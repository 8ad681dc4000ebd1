#include "onnxlight/analysis/diff.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "onnxlight/analysis/wording.h"
#include "onnxlight/model/bit_packing.h"
#include "onnxlight/model/tensor_view.h"
#include "onnxlight/text/text_format.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {
namespace {

using wire::Concat;
using wire::CountValues;
using wire::FieldEntry;
using wire::ValueAt;

const Message& ChildAt(const Message& message, const FieldEntry& field, int index) {
  return *static_cast<const Message*>(ValueAt(message, field, index));
}

// The elements of a repeated field by their name or key; nothing unless each has its own.
using Names = std::unordered_map<std::string_view, int>;
std::optional<std::vector<std::string_view>> NamesOf(const Message& message,
                                                     const FieldEntry& field, Names& indices) {
  const wire::MessageTable& type = field.message();
  const FieldEntry* key =
      std::find_if(type.fields, type.fields + type.count, [](const FieldEntry& entry) {
        const std::string_view name = entry.name;
        return entry.storage == wire::Storage::kString && (name == "name" || name == "key");
      });
  if (key == type.fields + type.count) return std::nullopt;
  std::vector<std::string_view> names;
  for (int i = 0; i < CountValues(message, field); ++i) {
    const Message& child = ChildAt(message, field, i);
    if (CountValues(child, *key) == 0) return std::nullopt;
    names.push_back(wire::BytesOf(*key, ValueAt(child, *key)));
    if (!indices.emplace(names.back(), i).second) return std::nullopt;
  }
  return names;
}

std::string ValueText(const Message& message, const FieldEntry& field, int index) {
  if (index >= CountValues(message, field)) return "absent";
  const void* value = ValueAt(message, field, index);
  if (field.type < wire::Type::kString) return text::ScalarText(field, value);
  const std::string_view bytes = wire::BytesOf(field, value);
  return utils::Quoted(bytes.substr(0, 100)) +
         (bytes.size() > 100 ? "... (" + SizeText(bytes.size()) + ")" : "");
}

// Nothing for a tensor that is not a well-formed array of numbers.
std::optional<utils::ByteSpan> ElementsOf(const TensorProto& tensor) {
  try {
    return tensors::RawBytes(tensor);
  } catch (const std::invalid_argument&) {
    return std::nullopt;
  }
}

class Differ {
 public:
  Differ(const DiffOptions& options, uint64_t total_bytes)
      : options_(options), total_bytes_(total_bytes) {}

  Differences Take() { return std::move(found_); }

  void Messages(const Message& a, const Message& b, const std::string& path) {
    const wire::MessageTable& table = a._type();
    const bool values_done =
        table.Is(wire::kIsTensor) &&
        Tensors(static_cast<const TensorProto&>(a), static_cast<const TensorProto&>(b), path);
    const bool are_loaded = table.Is(wire::kIsTensor) && !tensors::TensorView(a).is_unloaded() &&
                            !tensors::TensorView(b).is_unloaded();
    for (uint32_t i = 0; i < table.count; ++i) {
      const FieldEntry& field = table.fields[i];
      if (CountValues(a, field) == 0 && CountValues(b, field) == 0) continue;
      if (values_done && IsShapeOrValues(field.number())) continue;
      if (are_loaded && IsExternalMark(field.number())) continue;
      const std::string inner = Concat({path, path.empty() ? "" : ".", field.name});
      if (field.type < wire::Type::kMessage) {
        Values(a, b, field, inner);
      } else if (!field.is_repeated() || !ChildrenByName(a, b, field, inner)) {
        ChildrenByIndex(a, b, field, inner);
      }
    }
    if (a.unknown_fields() != b.unknown_fields())
      Report(path.empty() ? "model" : path, "unknown fields differ");
  }

 private:
  static bool IsShapeOrValues(uint32_t number) {
    return number <= tensors::kUint64DataField && number != tensors::kNameField &&
           number != tensors::kSegmentField;
  }

  static bool IsExternalMark(uint32_t number) {
    return number == tensors::kExternalDataField || number == tensors::kDataLocationField;
  }

  void Report(const std::string& path, const std::string& message) {
    if (found_.count++ < options_.most_listed) found_.listed.push_back({path, message});
  }

  void Values(const Message& a, const Message& b, const FieldEntry& field,
              const std::string& path) {
    const int count_a = CountValues(a, field);
    const int count_b = CountValues(b, field);
    int first = 0;
    int differing = 0;
    for (int i = std::max(count_a, count_b); i-- > 0;) {
      if (i < count_a && i < count_b &&
          wire::EqualValues(field, ValueAt(a, field, i), ValueAt(b, field, i)))
        continue;
      first = i;
      ++differing;
    }
    if (differing == 0) return;
    Report(field.is_repeated() ? Concat({path, "[", first, "]"}) : path,
           ValueText(a, field, first) + " -> " + ValueText(b, field, first) +
               (differing > 1 ? Concat({", and ", differing - 1, " more"}) : ""));
  }

  void ChildrenByIndex(const Message& a, const Message& b, const FieldEntry& field,
                       const std::string& path) {
    const int count_a = CountValues(a, field);
    const int count_b = CountValues(b, field);
    for (int i = 0; i < std::max(count_a, count_b); ++i) {
      const std::string place = field.is_repeated() ? Concat({path, "[", i, "]"}) : path;
      if (i < count_a && i < count_b) {
        Messages(ChildAt(a, field, i), ChildAt(b, field, i), place);
      } else {
        Report(place, i < count_a ? "only in A" : "only in B");
      }
    }
  }

  // So that one inserted node does not make all later ones differ.
  bool ChildrenByName(const Message& a, const Message& b, const FieldEntry& field,
                      const std::string& path) {
    Names in_a;
    Names in_b;
    const auto names_a = NamesOf(a, field, in_a);
    const auto names_b = NamesOf(b, field, in_b);
    if (!names_a || !names_b) return false;
    const auto place = [&](std::string_view name) {
      return Concat({path, "[", utils::Quoted(name), "]"});
    };
    std::vector<int> order;
    for (const std::string_view name : *names_a) {
      const auto match = in_b.find(name);
      if (match == in_b.end()) {
        Report(place(name), "only in A");
        continue;
      }
      order.push_back(match->second);
      Messages(ChildAt(a, field, in_a[name]), ChildAt(b, field, match->second), place(name));
    }
    for (const std::string_view name : *names_b) {
      if (!in_a.contains(name)) Report(place(name), "only in B");
    }
    if (!std::ranges::is_sorted(order)) Report(path, "the order differs");
    return true;
  }

  // Returns false where the fields must be compared as they are stored.
  bool Tensors(const TensorProto& a, const TensorProto& b, const std::string& path) {
    const std::optional<utils::ByteSpan> raw_a = ElementsOf(a);
    const std::optional<utils::ByteSpan> raw_b = ElementsOf(b);
    if (!raw_a || !raw_b) return false;
    const bool same_type = a.data_type() == b.data_type();
    if (!same_type || a.dims() != b.dims()) Report(path, TypeText(a) + " -> " + TypeText(b));
    const size_t count = tensors::CountValues(a);
    if (count == tensors::CountValues(b) && !(same_type && *raw_a == *raw_b)) {
      Elements(a, *raw_a, b, *raw_b, path);
    }
    done_bytes_ += raw_a->size();
    if (options_.progress_callback) {
      options_.progress_callback(std::min(done_bytes_, total_bytes_), total_bytes_);
    }
    return true;
  }

  void Elements(const TensorProto& a, const utils::ByteSpan& raw_a, const TensorProto& b,
                const utils::ByteSpan& raw_b, const std::string& path) {
    constexpr size_t kChunk = 4096;
    const size_t count = tensors::CountValues(a);
    const unsigned bits = tensors::ValueBits(tensors::InfoOf(a.data_type()));
    const bool same_type = a.data_type() == b.data_type();
    std::vector<double> x(std::min(kChunk, count));
    std::vector<double> y(x.size());
    size_t differing = 0;
    size_t worst = 0;
    double largest = -1;
    for (size_t start = 0; start < count; start += kChunk) {
      const size_t size = std::min(kChunk, count - start);
      tensors::ConvertValues(a, raw_a, start, size, tensors::kDouble, x.data());
      tensors::ConvertValues(b, raw_b, start, size, tensors::kDouble, y.data());
      for (size_t i = 0; i < size; ++i) {
        // By bits where possible: a double tells neither large integers nor NaNs apart.
        const bool equal = same_type ? tensors::GetBits(raw_a.data(), start + i, bits) ==
                                           tensors::GetBits(raw_b.data(), start + i, bits)
                                     : x[i] == y[i] || (std::isnan(x[i]) && std::isnan(y[i]));
        if (equal) continue;
        ++differing;
        const double distance = std::fabs(x[i] - y[i]);
        if (!std::isnan(largest) && !(distance <= largest)) {
          largest = distance;
          worst = start + i;
        }
      }
    }
    if (differing == 0) return;
    Report(path, Concat({differing, " of ", count, " values differ; the largest difference is ",
                         NumberText(largest), ", at index ", worst}));
  }

  const DiffOptions& options_;
  uint64_t total_bytes_;
  uint64_t done_bytes_ = 0;
  Differences found_;
};

}  // namespace

Differences DiffModels(const ModelProto& a, const ModelProto& b, const DiffOptions& options) {
  Differ differ(options, options.progress_callback ? a.ByteSizeLong() : 0);
  differ.Messages(a, b, "");
  return differ.Take();
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
