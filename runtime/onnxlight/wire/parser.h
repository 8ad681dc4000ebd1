// Parses bytes that are in memory. Internal: parse.h has the entry points.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "onnxlight/system/error.h"
#include "onnxlight/wire/arena.h"
#include "onnxlight/wire/record.h"
#include "onnxlight/wire/transfer.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

// Thrown inside a parse. Each level that it passes adds its field to the path.
struct Fault {
  std::string cause;
  uint64_t offset;
  std::string path;
};

// Rethrows the current exception as one from inside `field`. `index` is -1 for a singular field.
[[noreturn]] ONNX_LIGHT_COLD void RethrowInside(const FieldEntry& field, int index,
                                                uint64_t offset);

[[noreturn]] ONNX_LIGHT_COLD void ThrowFault(uint64_t offset, std::initializer_list<Piece> cause);
// For a length that promises more than is left of its message, or of the input.
[[noreturn]] ONNX_LIGHT_COLD void ThrowOverrun(uint64_t offset, const FieldEntry* field,
                                               uint64_t length, uint64_t left, bool end_of_input);

// Deeper messages could overflow a small stack when they are parsed, copied or freed.
inline constexpr int kDeepestSupported = 1000;
inline constexpr const char* kOverBudget = "the message needs more memory than max_memory_bytes";

// What the threads of one parse share.
struct ParseJob {
  explicit ParseJob(const ParseOptions& parse_options);

  const ParseOptions& options;
  int max_depth;
  // Protobuf's API hands payloads out as std::string, so they are best born as one.
  bool payloads_as_strings = false;
  // Stops without error at a zero tag or a group end at the top, as a CodedInputStream does.
  bool stops_at_end_tag = false;
  bool stopped = false;
  uint32_t stop_tag = 0;
  // The input lasts until the job is finished, and `owner` may keep it longer.
  bool input_is_stable = false;
  std::shared_ptr<const void> owner;
  MemoryBudget budget;
  Transfer transfer;
};

class Parser {
 public:
  // `input_size` sizes the first block, so that a small message stays small.
  Parser(ParseJob& job, uint64_t input_size);

  // Merges the fields in `bytes`, which start at `offset` in the input, into a message at `depth`.
  // Returns how many bytes it took: all, unless it stopped at an end tag.
  size_t Merge(Message& message, std::string_view bytes, uint64_t offset, int depth,
               bool ends_input);

  // Steps that the stream parser shares. `offset` is for errors.
  void CheckDepth(int depth, uint64_t offset) const {
    if (depth > max_depth_) ThrowTooDeep(offset);
  }
  Message& OpenChild(Message& message, const MessageTable& table, const FieldEntry& field);
  void CheckPackedSize(const Message& message, const FieldEntry& field, uint64_t size,
                       uint64_t offset) const;
  // Applies the options to a payload. Returns where it goes, or null if it is skipped.
  utils::ByteSpan* OpenBlob(Message& message, const FieldEntry& field, uint64_t size,
                            uint64_t offset);
  bool KeepsAsString(uint64_t payload_size) const;
  utils::ByteSpan AllocateBlob(uint64_t size);
  // For a codec: makes a range of `input` the raw_data of a tensor.
  void StorePayload(Message& tensor, std::string_view input, std::string_view payload) {
    base_ = reinterpret_cast<Cursor>(input.data());
    const auto* start = reinterpret_cast<Cursor>(payload.data());
    ParseBlob(tensor, *tensor._type().Find(kRawDataNumber), start, start + payload.size());
  }

 private:
  uint64_t OffsetOf(Cursor p) const { return base_offset_ + static_cast<uint64_t>(p - base_); }
  [[noreturn]] void ThrowTooDeep(uint64_t offset) const;
  // Explains why the record at `start` could not be read.
  [[noreturn]] void ThrowBadRecord(const FieldEntry* field, Cursor start, Cursor end,
                                   int depth) const;

  Cursor ParseFields(Message& message, const MessageTable& table, Cursor p, Cursor end, int depth);
  // The short ways, for a field that has a Route and whose tag is at `p`, with a byte after it.
  // They move `p` past what they took, and return false to leave what is there to ParseField.
  // `bit` is the field's presence.
  bool ParseOnRoute(Message& message, const FieldEntry& field, uint32_t bit, Cursor& p, Cursor end,
                    int depth);
  // For the first occurrence of a singular field.
  bool ParseFirstString(Message& message, const FieldEntry& field, uint32_t bit, Cursor& p,
                        Cursor end);
  bool ParseFirstChild(Message& message, const FieldEntry& field, uint32_t bit, Cursor& p,
                       Cursor end, int depth);
  // For the elements of a repeated field that follow each other.
  template <Route kRoute>
  bool ParseRun(Array& array, const FieldEntry& field, Cursor& p, Cursor end, int depth);
  bool ParseInt64Run(Array& array, uint32_t tag, Cursor& p, Cursor end);
  void* NewString(Cursor p, Cursor end);
  Cursor ParseChild(Message& child, const FieldEntry& field, int index, Cursor p, Cursor end,
                    int depth);
  // Parses one field of any kind. Returns null at the tag that ends the message, and sets
  // group_end_.
  Cursor ParseField(Message& message, const MessageTable& table, Cursor start, Cursor end,
                    int depth, uint32_t end_tag);
  // The same, for fixed-width scalars, groups, unknown fields and tags of another wire type.
  Cursor ParseRare(Message& message, const MessageTable& table, Cursor start, Cursor end, int depth,
                   uint32_t end_tag);
  Cursor KeepUnknown(Message& message, Cursor start, Cursor end, int depth);
  void StoreScalar(Message& message, const MessageTable& table, const FieldEntry& field,
                   uint64_t value);
  void KeepUnknownEnum(Message& message, const FieldEntry& field, uint64_t value);
  void ParsePacked(Message& message, const FieldEntry& field, Cursor p, Cursor end);
  void ParseBlob(Message& message, const FieldEntry& field, Cursor p, Cursor end);
  void ParseMapEntry(Message& message, const FieldEntry& field, Cursor p, Cursor end, int depth);
  // Parses the start of a run of one repeated message field on the pool, up to `run_end`. Returns
  // false, with nothing parsed, where the run is too short for that.
  bool ParseRunInParallel(Array& array, const FieldEntry& field, Cursor start, Cursor end,
                          int depth, Cursor& run_end);
  // One thread's part of that: `count` elements from `p`, whose indices start at `first`.
  void ParseBatch(Array& elements, const FieldEntry& field, Cursor p, Cursor end, uint32_t first,
                  uint32_t count, int depth);

  ParseJob& job_;
  Arena arena_;
  Cursor base_ = nullptr;
  uint64_t base_offset_ = 0;
  Cursor input_end_ = nullptr;
  // A string that ends by here has Arena::kPadding bytes of input after it.
  Cursor padded_until_ = nullptr;
  Cursor group_end_ = nullptr;
  // The end of the last run that was measured for threads.
  Cursor serial_until_ = nullptr;
  int max_depth_;
  bool may_fork_;
  std::vector<std::unique_ptr<Parser>> helpers_;
  // A thread that slept between two runs may wake on the CPU of the one that woke it.
  std::optional<utils::ThreadPool::Awake> awake_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::wire
