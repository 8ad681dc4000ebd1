#include "onnxlight/wire/record.h"

#include <cstring>

namespace ONNX_LIGHT_NAMESPACE::wire {

Record ReadRecord(Cursor p, Cursor end, bool lenient) {
  Record record;
  const auto malformed = [&](const char* fault) {
    record.status = Record::kMalformed;
    record.fault = fault;
    return record;
  };
  uint64_t tag = 0;
  const Cursor next = ReadLongVarint(p, end, tag, lenient ? kLongestVarint : kLongestTag);
  if (next == nullptr)
    return end - p < kLongestTag ? record : malformed("a tag is over 5 bytes long");
  record.tag = static_cast<uint32_t>(tag);
  if (record.number() == 0) return malformed("a field has the number 0");
  record.body = record.end = next;
  switch (record.wire_type()) {
    case kVarint:
      record.end = ReadLongVarint(next, end, record.value);
      if (record.end != nullptr) break;
      return end - next < kLongestVarint ? record : malformed("a varint is over 10 bytes long");
    case kFixed32:
    case kFixed64: {
      const int width = record.wire_type() == kFixed32 ? 4 : 8;
      if (end - next < width) return record;
      std::memcpy(&record.value, next, width);
      record.end += width;
      break;
    }
    case kDelimited:
      record.body =
          lenient ? ReadLongVarint(next, end, record.value) : ReadLength(next, end, record.value);
      if (record.body == nullptr) {
        return end - next < 6 ? record : malformed("a length is over 5 bytes long");
      }
      if (record.value > static_cast<uint64_t>(end - record.body)) {
        record.status = Record::kBodyCut;
        return record;
      }
      record.end = record.body + record.value;
      break;
    case kGroupStart:
    case kGroupEnd:
      break;
    default:
      return malformed("a tag has a wire type that does not exist");
  }
  record.status = Record::kWhole;
  return record;
}

Record ReadRecordOrGroup(Cursor p, Cursor end) {
  Record group = ReadRecord(p, end);
  if (group.status != Record::kWhole || group.wire_type() != kGroupStart) return group;
  for (uint64_t open = 1; open != 0;) {
    const Record inner = ReadRecord(group.end, end);
    if (inner.status != Record::kWhole) {
      group.status = inner.status == Record::kMalformed ? Record::kMalformed : Record::kCut;
      group.fault = inner.fault;
      break;
    }
    if (inner.wire_type() == kGroupStart) ++open;
    if (inner.wire_type() == kGroupEnd) --open;
    group.end = inner.end;
  }
  return group;
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
