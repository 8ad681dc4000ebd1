// Each length gets one byte at first, and what it counts is moved along if it needs more. A small
// message is written on the stack. For a larger one, a sample of its parts tells how much room the
// string needs.
#include "onnxlight/wire/one_pass.h"

#include <algorithm>
#include <optional>

#include "onnxlight/system/memory.h"
#include "onnxlight/wire/encoder.h"

namespace ONNX_LIGHT_NAMESPACE::wire {
namespace {

constexpr size_t kTrialBytes = 16 << 10;
// A trial would hardly have room for more.
constexpr size_t kTrialElements = 256;

// Writes into a buffer, or into the capacity of a string. When it runs out of room it gives up, and
// what little is still written then goes to the start.
class OnePassWriter : public ByteWriter {
 public:
  using Scope = uint8_t*;  // Where the length goes.
  static constexpr bool kHonoursOptions = false;
  static constexpr bool kIsOnePass = true;

  // For a buffer of kTrialBytes and kSlack.
  explicit OnePassWriter(uint8_t* buffer)
      : start_(buffer), full_(buffer + kTrialBytes), most_elements_(kTrialElements) {}
  // For a string with over kSlack bytes of capacity left.
  explicit OnePassWriter(std::string& out) : out_(&out), most_elements_(out.capacity()) {
    const size_t used = out.size();
    out.resize(used + kSlack);
    start_ = full_ = reinterpret_cast<uint8_t*>(out.data()) + used;
  }

  Position start() const { return start_; }
  bool gave_up() const { return most_elements_ == 0; }
  void RestartTrial() { most_elements_ = kTrialElements; }

  bool Accepts(size_t count) {
    if (count < most_elements_) [[likely]]
      return true;
    GiveUp();
    return false;
  }
  Position Checkpoint(Position at) {
    if (at > full_) [[unlikely]]
      return Extend(at, 0);
    return at;
  }
  ONNX_LIGHT_ALWAYS_INLINE Position Bytes(Position at, std::string_view bytes) {
    if (bytes.size() > kShortBytes) [[unlikely]]
      return LongBytes(at, bytes);
    CopyShort(at, bytes.data(), bytes.size());
    return at + bytes.size();
  }

  static Scope Open(Position& at, bool /*stretched*/) { return at++; }
  Position Close(Position at, Scope length) {
    const auto size = static_cast<size_t>(at - length - 1);
    if (size >= 0x80) [[unlikely]]
      return CloseAnyWidth(at, length, 1);
    *length = static_cast<uint8_t>(size);
    return at;
  }
  // For a length that was given `width` bytes, one or two. Leaves there which would have been best.
  ONNX_LIGHT_ALWAYS_INLINE Position CloseGuessed(Position at, Scope length, size_t& width) {
    const size_t size = static_cast<size_t>(at - length) - width;
    if (width == 1 && size < 0x80) {
      *length = static_cast<uint8_t>(size);
    } else if (width == 2 && size >= 0x80 && size < 0x4000) {
      WriteStretchedVarint(length, size, 2);
    } else {
      at = CloseAnyWidth(at, length, width);
      width = size < 0x80 ? 1 : 2;
    }
    return at;
  }
  // For a length that was given `width` bytes.
  ONNX_LIGHT_NOINLINE Position CloseAnyWidth(Position at, Scope length, size_t width) {
    at = Checkpoint(at);
    if (gave_up()) return at;
    const size_t size = static_cast<size_t>(at - length) - width;
    uint8_t* const body = length + VarintSize(size);
    if (body != length + width) std::memmove(body, length + width, size);
    WriteVarint(length, size);
    return body + size;
  }

 private:
  // A string grows only by zeros, which cost little if they are overwritten while in the cache.
  static constexpr size_t kStep = 16 << 10;

  Position GiveUp() {
    most_elements_ = 0;
    return start_;
  }

  // Makes room for `extra` bytes at `at`.
  ONNX_LIGHT_NOINLINE Position Extend(Position at, size_t extra) {
    if (out_ == nullptr || gave_up()) return GiveUp();
    auto* const data = reinterpret_cast<uint8_t*>(out_->data());
    const auto used = static_cast<size_t>(at - data);
    const size_t capacity = out_->capacity();
    if (extra + kSlack > capacity - used) return GiveUp();
    const size_t size = std::min(used + extra + kSlack + kStep, capacity);
    PrepareToFill(*out_, size - out_->size());
    out_->resize(size);
    full_ = data + size - kSlack;
    return at;
  }

  ONNX_LIGHT_NOINLINE Position LongBytes(Position at, std::string_view bytes) {
    if (static_cast<ptrdiff_t>(bytes.size()) > full_ - at) at = Extend(at, bytes.size());
    if (gave_up()) return at;
    std::memcpy(at, bytes.data(), bytes.size());
    return at + bytes.size();
  }

  std::string* out_ = nullptr;
  uint8_t* start_;
  uint8_t* full_;  // kSlack bytes before the end of what may be written.
  size_t most_elements_;
};

using OnePassEncoder = Encoder<OnePassWriter>;

// Guesses a size by writing a sample of the parts into a buffer.
class Estimator {
 public:
  explicit Estimator(uint8_t* buffer) : encoder_(OnePassWriter(buffer), nullptr, nullptr) {}

  // Nothing if one pass does not suit what was sampled: much tensor data, or long lists of numbers.
  std::optional<uint64_t> Estimate(const Message& root) {
    const uint64_t size = SizeOfParts(root, true);
    return is_unsuited_ ? std::nullopt : std::optional(size);
  }

 private:
  // Each costs a trial, and may have to be moved when its length is known.
  static constexpr int kMostLargeMessages = 16;
  static constexpr size_t kLongestText = 64 << 10;
  static constexpr size_t kTagAndLength = 3;

  // The children of a root, such as a model's graph, are not worth a trial.
  uint64_t SizeOfParts(const Message& message, bool is_root) {
    uint64_t size = message.unknown_fields().size();
    ForEachField(message, message._type(), kRepeatedFields, [&](const FieldEntry& field) {
      if (is_unsuited_) return;
      if (field.route == Route::kChild) {
        const auto& child = *static_cast<const Message*>(SlotAs<void*>(message, field));
        size += is_root ? SizeOfParts(child, false) : SizeOfSamples(child, 1);
      } else if (field.storage == Storage::kRepeatedMessage) {
        size += SizeOfElements(SlotAs<Array>(message, field));
      } else if (field.storage == Storage::kString) {
        const size_t length = SizeOfString(SlotAs<void*>(message, field));
        is_unsuited_ = length > kLongestText;
        size += length + kTagAndLength;
      } else {
        size += Written(encoder_.AnyField(encoder_.pass().start(), message, field));
        is_unsuited_ = encoder_.pass().gave_up();
      }
    });
    return size;
  }

  // For a message that stands for `count`. One that is too large for the buffer, such as a node
  // with a subgraph, is estimated by its parts, and is taken to be the only one.
  uint64_t SizeOfSamples(const Message& message, size_t count) {
    const uint8_t* const end = encoder_.Fields(encoder_.pass().start(), message, message._type());
    if (!encoder_.pass().gave_up()) return (Written(end) + kTagAndLength) * count;
    encoder_.pass().RestartTrial();
    is_unsuited_ = ++large_messages_ > kMostLargeMessages;
    return SizeOfParts(message, false) + kTagAndLength;
  }

  uint64_t SizeOfElements(const Array& array) {
    constexpr size_t kMostSamples = 256;
    const auto count = static_cast<size_t>(array.size());
    // Every eighth of a long field, or fewer, and most of a short one.
    const size_t stride = std::max(std::clamp<size_t>(count / 8, 1, 8), count / kMostSamples);
    uint64_t size = 0;
    for (size_t first = 0; first < count && !is_unsuited_; first += stride) {
      const size_t span = std::min(stride, count - first);
      // Layers repeat, so a fixed step could meet the same kind of node each time.
      const size_t index = first + (static_cast<uint32_t>(first * 0x9E3779B9) >> 8) % span;
      const Message& element = *array.data<Message*>()[index];
      size += SizeOfSamples(element, span);
    }
    return size;
  }

  uint64_t Written(const uint8_t* at) {
    return static_cast<uint64_t>(at - encoder_.pass().start());
  }

  OnePassEncoder encoder_;
  int large_messages_ = 0;
  bool is_unsuited_ = false;
};

// One child of the root tends to be nearly all of it, and should not have to move. So the children
// get lengths as wide as the estimate.
uint8_t* WriteRoot(OnePassEncoder& encoder, const Message& root, uint64_t estimate) {
  OnePassWriter& writer = encoder.pass();
  uint8_t* at = writer.start();
  const size_t width = VarintSize(estimate);
  ForEachField(root, root._type(), kRepeatedFields, [&](const FieldEntry& field) {
    if (field.route != Route::kChild) {
      at = encoder.AnyField(at, root, field);
      return;
    }
    uint8_t* const length = OnePassWriter::Varint(writer.Checkpoint(at), field.tag);
    const auto& child = *static_cast<const Message*>(SlotAs<void*>(root, field));
    at =
        writer.CloseAnyWidth(encoder.Fields(length + width, child, field.message()), length, width);
  });
  return encoder.UnknownFields(at, root);
}

bool AppendEstimated(const Message& message, uint64_t estimate, std::string& out) {
  // A few samples can be far off. Capacity that is never written costs only addresses.
  const uint64_t margin = std::max(estimate / 4, std::min<uint64_t>(estimate, 64 << 10));
  const uint64_t room = estimate + margin + 2 * OnePassWriter::kSlack;
  const size_t old_size = out.size();
  if (room > out.max_size() - old_size) return false;
  const bool grows = room > out.capacity() - old_size;
  if (grows) {
    try {
      out.reserve(old_size + static_cast<size_t>(room));
      ReserveToFill(out, static_cast<size_t>(estimate));  // The margin needs no pages yet.
    } catch (const std::bad_alloc&) {
      return false;  // The exact size may still fit.
    }
  }
  OnePassEncoder encoder(OnePassWriter{out}, nullptr, nullptr);
  size_t written = 0;
  try {
    written = static_cast<size_t>(WriteRoot(encoder, message, estimate) - encoder.pass().start());
  } catch (...) {
    out.resize(old_size);
    throw;
  }
  if (encoder.pass().gave_up()) {
    out.resize(old_size);
    // Or these pages would count beside those of the next attempt.
    if (grows && old_size == 0) out.shrink_to_fit();
    return false;
  }
  out.resize(old_size + written);
  return true;
}

}  // namespace

bool AppendInOnePass(const Message& message, std::string& out) {
  uint8_t buffer[kTrialBytes + OnePassWriter::kSlack];
  OnePassEncoder trial(OnePassWriter{buffer}, nullptr, nullptr);
  const uint8_t* const end = trial.Fields(buffer, message, message._type());
  if (!trial.pass().gave_up()) {
    out.append(reinterpret_cast<const char*>(buffer), static_cast<size_t>(end - buffer));
    return true;
  }
  const std::optional<uint64_t> estimate = Estimator(buffer).Estimate(message);
  return estimate && AppendEstimated(message, *estimate, out);
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
