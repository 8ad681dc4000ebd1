#include "onnxlight/weights/safetensors_header.h"

#include <algorithm>
#include <utility>

#include "onnxlight/model/foreign_file.h"
#include "onnxlight/weights/json.h"

namespace ONNX_LIGHT_NAMESPACE::weights {
namespace {

using enum tensors::DataType;
using json::Value;
using wire::Fail;

struct Dtype {
  std::string_view name;
  tensors::DataType type;
};

constexpr Dtype kDtypes[] = {
    {"F32", kFloat},
    {"F16", kFloat16},
    {"BF16", kBfloat16},
    {"F64", kDouble},
    {"C64", kComplex64},
    {"BOOL", kBool},
    {"I8", kInt8},
    {"I16", kInt16},
    {"I32", kInt32},
    {"I64", kInt64},
    {"U8", kUint8},
    {"U16", kUint16},
    {"U32", kUint32},
    {"U64", kUint64},
    {"F8_E4M3", kFloat8E4M3FN},
    {"F8_E4M3FNUZ", kFloat8E4M3FNUZ},
    {"F8_E5M2", kFloat8E5M2},
    {"F8_E5M2FNUZ", kFloat8E5M2FNUZ},
    {"F8_E8M0", kFloat8E8M0},
    {"F6_E2M3", kFloat6E2M3},
    {"F6_E3M2", kFloat6E3M2},
    {"F4", kFloat4E2M1},
};

[[noreturn]] void Refuse(const TensorEntry& entry, std::initializer_list<wire::Piece> cause) {
  Fail({"tensor ", utils::Quoted(entry.name), " ", wire::Concat(cause)});
}

// Collects the entries, with their offsets from the start of the data.
class HeaderReader {
 public:
  SafetensorsHeader Read(std::string_view text) {
    // An entry takes at least 48 characters. The cap is for headers that are mostly metadata.
    header_.entries.reserve(std::min<size_t>(text.size() / 48, 4096));
    json::Walk(text, [this](const Value& value) {
      value.path[0].key == kMetadataKey ? VisitMetadata(value) : VisitTensor(value);
    });
    FinishEntry();
    return std::move(header_);
  }

 private:
  enum Field : uint8_t { kDtype, kShape, kOffsets, kUnknown };
  static constexpr std::string_view kFields[] = {"dtype", "shape", "data_offsets"};

  void VisitMetadata(const Value& value) {
    if (value.path.size() == 1) {
      if (std::exchange(has_metadata_, true)) value.Refuse({"appears twice"});
      if (value.kind != Value::kNull) value.Expect(Value::kObject);
      return;
    }
    value.Expect(Value::kString);
    if (!header_.metadata.emplace(value.path[1].key, value.text).second) {
      value.Refuse({"appears twice"});
    }
  }

  void VisitTensor(const Value& value) {
    if (value.path.size() == 1) {
      FinishEntry();
      value.Expect(Value::kObject);
      header_.entries.emplace_back().name = value.path[0].key;
      fields_seen_ = 0;
      offset_count_ = 0;
    } else if (value.path.size() == 2) {
      StartField(value);
    } else if (field_ == kShape) {
      value.Expect(Value::kCount);
      if (value.count > INT64_MAX) value.Refuse({"is too large"});
      if (value.path[2].index == kMaxRank)
        value.Refuse({"passes the limit of ", kMaxRank, " axes"});
      header_.entries.back().shape.push_back(static_cast<int64_t>(value.count));
    } else if (field_ == kOffsets) {
      value.Expect(Value::kCount);
      (offset_count_++ == 0 ? header_.entries.back().offset : end_) = value.count;
    }
  }

  void StartField(const Value& value) {
    field_ = static_cast<Field>(std::ranges::find(kFields, value.path[1].key) - kFields);
    if (field_ == kUnknown) return;
    if ((fields_seen_ >> field_ & 1) != 0) value.Refuse({"appears twice"});
    fields_seen_ |= 1U << field_;
    value.Expect(field_ == kDtype ? Value::kString : Value::kList);
    if (field_ != kDtype) return;
    const Dtype* dtype = std::ranges::find(kDtypes, value.text, &Dtype::name);
    if (dtype == std::end(kDtypes)) value.Refuse({"is unknown: ", utils::Quoted(value.text)});
    header_.entries.back().type = dtype->type;
  }

  void FinishEntry() {
    if (header_.entries.empty()) return;
    TensorEntry& entry = header_.entries.back();
    for (const Field field : {kDtype, kShape, kOffsets}) {
      if ((fields_seen_ >> field & 1) == 0) Refuse(entry, {"has no \"", kFields[field], "\""});
    }
    if (offset_count_ != 2) Refuse(entry, {"has ", offset_count_, " data_offsets, not 2"});
    if (end_ < entry.offset) Refuse(entry, {"ends at ", end_, ", before its start ", entry.offset});
    entry.byte_size = end_ - entry.offset;

    uint64_t count = 0;
    try {
      count = static_cast<uint64_t>(entry.shape.ElementCount());
    } catch (const std::exception&) {
      Refuse(entry, {"has the shape ", entry.shape.ToString(), ", which is too large"});
    }
    const unsigned bits = tensors::InfoOf(entry.type).bits;
    if (count % 8 * bits % 8 != 0) Refuse(entry, {"does not fill a whole number of bytes"});
    const uint64_t needed = count / 8 * bits + count % 8 * bits / 8;
    if (needed != entry.byte_size) {
      Refuse(entry, {"has ", entry.byte_size, " bytes, but ", DtypeName(entry.type),
                     entry.shape.ToString(), " needs ", needed});
    }
  }

  SafetensorsHeader header_;
  bool has_metadata_ = false;
  // Of the last entry.
  unsigned fields_seen_ = 0;
  Field field_ = kUnknown;
  uint64_t offset_count_ = 0;
  uint64_t end_ = 0;
};

// Each byte of the data must belong to exactly one tensor.
void CheckCoverage(const std::vector<TensorEntry>& entries, uint64_t data_size) {
  std::vector<const TensorEntry*> in_order;
  in_order.reserve(entries.size());
  for (const TensorEntry& entry : entries) in_order.push_back(&entry);
  std::ranges::sort(in_order, {}, [](const TensorEntry* entry) {
    return std::pair(entry->offset, entry->byte_size);
  });
  uint64_t end = 0;
  std::string_view previous;
  for (const TensorEntry* entry : in_order) {
    if (entry->offset < end) Refuse(*entry, {"overlaps ", utils::Quoted(previous)});
    if (entry->offset > end) Refuse(*entry, {"follows a hole of ", entry->offset - end, " bytes"});
    end += entry->byte_size;
    if (end > data_size) {
      Refuse(*entry, {"ends at byte ", end, " of the data, which has ", data_size,
                      "; the file is truncated"});
    }
    previous = entry->name;
  }
  if (end != data_size) Fail({"the last ", data_size - end, " bytes belong to no tensor"});
}

[[noreturn]] void RefuseStart(std::string_view file, std::initializer_list<wire::Piece> cause) {
  const std::string_view head = file.substr(0, 1024);
  if (const char* phrase = external::IdentifyPlaceholder(head)) {
    Fail({"not a safetensors file, but ", phrase});
  }
  const char* format = external::IdentifyFormat(head);
  const std::string_view phrase = format != nullptr ? format : "";
  if (phrase.empty() || phrase.starts_with("a safetensors")) Fail(cause);
  // What follows the semicolon is advice on how to get a model.
  Fail({"not a safetensors file, but ", phrase.substr(0, phrase.find(';'))});
}

std::string_view HeaderText(std::string_view file) {
  if (file.size() < 8) RefuseStart(file, {"it has only ", file.size(), " bytes; it is truncated"});
  uint64_t length = 0;
  for (size_t i = 8; i-- > 0;) length = length << 8 | static_cast<uint8_t>(file[i]);
  if (length > json::kLongestText) {
    RefuseStart(file, {"not a safetensors file, or its header of ", length,
                       " bytes passes the format's limit of ", json::kLongestText});
  }
  if (length > file.size() - 8) {
    RefuseStart(file, {"its header has ", length, " bytes, but only ", file.size() - 8,
                       " follow; the file is truncated"});
  }
  const std::string_view text = file.substr(8, static_cast<size_t>(length));
  const size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos || text[first] != '{') {
    RefuseStart(file, {"not a safetensors file: its header does not start with {"});
  }
  return text;
}

}  // namespace

const char* DtypeName(int32_t type) {
  const Dtype* dtype = std::ranges::find(kDtypes, type, &Dtype::type);
  return dtype == std::end(kDtypes) ? nullptr : dtype->name.data();
}

SafetensorsHeader ParseSafetensorsHeader(std::string_view file) {
  const std::string_view text = HeaderText(file);
  SafetensorsHeader header = json::InFile("header", [&] { return HeaderReader().Read(text); });
  std::vector<TensorEntry>& entries = header.entries;
  if (!std::ranges::is_sorted(entries, {}, &TensorEntry::name)) {
    std::ranges::sort(entries, {}, &TensorEntry::name);
  }
  const auto twin = std::ranges::adjacent_find(entries, {}, &TensorEntry::name);
  if (twin != entries.end()) Refuse(*twin, {"appears twice"});
  const uint64_t data_start = 8 + text.size();
  CheckCoverage(entries, file.size() - data_start);
  for (TensorEntry& entry : entries) entry.offset += data_start;
  return header;
}

}  // namespace ONNX_LIGHT_NAMESPACE::weights
