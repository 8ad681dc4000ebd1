#include "onnxlight/model/location_scan.h"

#include <algorithm>
#include <string_view>

#include "onnxlight/wire/parser.h"

namespace ONNX_LIGHT_NAMESPACE::external {
namespace {

using wire::Record;

class LocationScan {
 public:
  explicit LocationScan(const wire::os::File& file) : file_(file), size_(file.Info().size) {}

  std::optional<std::set<std::string>> Run(const wire::MessageTable& type) {
    if (!ScanMessage(type, 0, size_, 0)) return std::nullopt;
    return std::move(locations_);
  }

 private:
  // Small, since much of what follows a large payload is the next one.
  static constexpr uint64_t kWindow = 16 << 10;
  static constexpr std::string_view kKey = "location";

  // Valid until the next call. `size` is at most kWindow, and the range lies in the file.
  std::string_view Bytes(uint64_t offset, uint64_t size) {
    if (offset < start_ || offset + size > start_ + window_.size()) {
      start_ = offset;
      window_.resize(static_cast<size_t>(std::min(kWindow, size_ - offset)));
      file_.ReadAt(offset, window_.data(), window_.size());
    }
    return {window_.data() + (offset - start_), static_cast<size_t>(size)};
  }

  // Calls visit(record, start of its body) for each field in the range, as long as that returns
  // true. Returns whether the range was whole fields.
  template <class Visit>
  bool ForEachRecord(uint64_t offset, uint64_t end, Visit visit) {
    while (offset < end) {
      const std::string_view head =
          Bytes(offset, std::min<uint64_t>(end - offset, wire::kLongestTag + wire::kLongestVarint));
      const auto* start = reinterpret_cast<wire::Cursor>(head.data());
      const Record record = wire::ReadRecord(start, start + head.size());
      if (record.status != Record::kWhole && record.status != Record::kBodyCut) return false;
      const bool has_body = record.wire_type() == wire::kDelimited;
      offset += static_cast<uint64_t>((has_body ? record.body : record.end) - start);
      if ((has_body && record.value > end - offset) || !visit(record, offset)) return false;
      if (has_body) offset += record.value;
    }
    return true;
  }

  bool ScanMessage(const wire::MessageTable& type, uint64_t offset, uint64_t end, int depth) {
    if (depth > wire::kDeepestSupported) return false;
    if (type.Is(wire::kIsTensor)) return ScanTensor(offset, end);
    return ForEachRecord(offset, end, [&](const Record& record, uint64_t body) {
      const wire::FieldEntry* field = type.Find(record.number());
      if (field == nullptr || field->type != wire::Type::kMessage || field->tag != record.tag) {
        return true;
      }
      const wire::MessageTable& inner =
          field->storage == wire::Storage::kMap ? *field->map().entry : field->message();
      // Most nodes are passed over with one search.
      if (!inner.Is(wire::kHoldsBlob) ||
          (record.value <= kWindow && Bytes(body, record.value).find(kKey) == kKey.npos)) {
        return true;
      }
      return ScanMessage(inner, body, body + record.value, depth + 1);
    });
  }

  bool ScanTensor(uint64_t offset, uint64_t end) {
    constexpr uint32_t kEntryTag = 13 << 3 | wire::kDelimited;
    constexpr uint32_t kMarkTag = 14 << 3 | wire::kVarint;
    std::string location;
    bool is_external = false;
    const bool is_whole = ForEachRecord(offset, end, [&](const Record& record, uint64_t body) {
      if (record.tag == kMarkTag) is_external = record.value == 1;
      return record.tag != kEntryTag || ScanEntry(body, body + record.value, location);
    });
    if (is_external) locations_.insert(location);
    return is_whole;
  }

  bool ScanEntry(uint64_t offset, uint64_t end, std::string& location) {
    std::string key;
    std::string value;
    const bool is_whole = ForEachRecord(offset, end, [&](const Record& record, uint64_t body) {
      // No path is as long as the window.
      if (record.wire_type() != wire::kDelimited || record.value > kWindow) return true;
      if (record.number() == 1) key = Bytes(body, record.value);
      if (record.number() == 2) value = Bytes(body, record.value);
      return true;
    });
    if (key == kKey) location = std::move(value);
    return is_whole;
  }

  const wire::os::File& file_;
  const uint64_t size_;
  std::string window_;
  uint64_t start_ = 0;  // Of the window, in the file.
  std::set<std::string> locations_;
};

}  // namespace

std::optional<std::set<std::string>> ScanLocations(const wire::os::File& file,
                                                   const wire::MessageTable& model_type) {
  return LocationScan(file).Run(model_type);
}

}  // namespace ONNX_LIGHT_NAMESPACE::external
