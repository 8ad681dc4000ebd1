#include "onnxlight/wire/serializer.h"

#include <algorithm>
#include <memory>

#include "onnxlight/system/error.h"
#include "onnxlight/system/memory.h"
#include "onnxlight/wire/byte_writer.h"
#include "onnxlight/wire/encoder.h"

namespace ONNX_LIGHT_NAMESPACE::wire {
namespace {

// The most that libprotobuf reads.
constexpr size_t kStretchedWidth = 5;

class Sizer {
 public:
  using Position = uint64_t;
  static constexpr bool kNeedsOrder = false;
  static constexpr bool kHonoursOptions = true;
  static constexpr bool kIsOnePass = false;
  struct Scope {
    uint64_t start;
    uint64_t ordinal;
    bool stretched;
  };

  explicit Sizer(std::vector<LongLength>& lengths) : lengths_(lengths) {}

  static bool Accepts(size_t /*count*/) { return true; }
  static Position Checkpoint(Position at) { return at; }
  static uint64_t Offset(Position at) { return at; }
  static Position Varint(Position at, uint64_t value) {
    if (value < 0x80) [[likely]]
      return at + 1;
    return at + VarintSize(value);
  }
  static Position Batch(Position at, const int32_t* values) {
    int32_t total = 0;
    for (size_t i = 0; i < kVarintBatch; ++i) total += NarrowVarintSize(values[i]);
    return at + static_cast<uint32_t>(total);
  }
  static Position Batch(Position at, const int64_t* values) {
    for (size_t i = 0; i < kVarintBatch; ++i) at += VarintSize(static_cast<uint64_t>(values[i]));
    return at;
  }
  static Position StretchedVarint(Position at, uint64_t /*value*/, size_t width) {
    return at + width;
  }
  static Position Bytes(Position at, std::string_view bytes) { return at + bytes.size(); }
  static Position Zeros(Position at, uint64_t count) { return at + count; }

  Scope Open(Position& at, bool stretched) {
    if (stretched) at += kStretchedWidth;
    return {at, opened_++, stretched};
  }
  Position Close(Position at, const Scope& scope) {
    if (at - scope.start < 0x80 && !scope.stretched) [[likely]]
      return at + 1;
    return CloseLong(at, scope.start, scope.ordinal, scope.stretched);
  }

 private:
  ONNX_LIGHT_NOINLINE Position CloseLong(Position at, uint64_t start, uint64_t ordinal,
                                         bool stretched) {
    const uint64_t length = at - start;
    const size_t width = stretched ? kStretchedWidth : VarintSize(length);
    if (VarintSize(length) > width) Fail({"inline_alignment serves messages of up to 32 GiB"});
    // It goes before the fields inside it, which were closed first.
    lengths_.emplace_back();
    LongLength* place = &lengths_.back();
    for (; place != lengths_.data() && place[-1].ordinal > ordinal; --place) place[0] = place[-1];
    *place = {ordinal, length & (UINT64_MAX >> 4), width & 15};
    return stretched ? at : at + width;
  }

  std::vector<LongLength>& lengths_;
  uint64_t opened_ = 0;
};

// Writes into a buffer, which goes to the stream whenever it is full. Without a stream, the buffer
// is the whole output.
class Writer : public ByteWriter {
 public:
  static constexpr bool kHonoursOptions = true;
  static constexpr bool kIsOnePass = false;
  using Scope = uint8_t*;  // Where a one-byte length is still to be filled in, or null.

  Writer(const std::vector<LongLength>& lengths, uint8_t* buffer, size_t capacity,
         utils::BinaryWriteStream* stream, Transfer* transfer)
      : next_(lengths.data()),
        last_(next_ + lengths.size()),
        buffer_(buffer),
        full_(buffer + capacity),
        stream_(stream),
        transfer_(transfer) {
    LoadNextOrdinal();
  }

  static bool Accepts(size_t /*count*/) { return true; }
  Position Checkpoint(Position at) { return at > full_ && open_short_ == 0 ? Flush(at) : at; }
  uint64_t Offset(Position at) const { return flushed_ + static_cast<uint64_t>(at - buffer_); }
  Position Bytes(Position at, std::string_view bytes) {
    if (bytes.size() > kShortBytes) [[unlikely]]
      return LongBytes(at, bytes);
    CopyShort(at, bytes.data(), bytes.size());
    return at + bytes.size();
  }

  Position Zeros(Position at, uint64_t count) {
    for (size_t step = 0; count != 0; count -= step) {
      step = static_cast<size_t>(std::min<uint64_t>(count, kShortBytes));
      at = std::fill_n(Checkpoint(at), step, 0);
    }
    return at;
  }

  Scope Open(Position& at, bool /*stretched*/) {
    if (opened_++ != next_ordinal_) [[likely]] {
      ++open_short_;
      return at++;
    }
    at = WriteStretchedVarint(at, next_->length, next_->width);
    ++next_;
    LoadNextOrdinal();
    return nullptr;
  }
  Position Close(Position at, Scope length) {
    if (length != nullptr) {
      *length = static_cast<uint8_t>(at - length - 1);
      --open_short_;
    }
    return at;
  }

  ONNX_LIGHT_NOINLINE Position Flush(Position at) {
    const auto size = static_cast<size_t>(at - buffer_);
    if (size != 0) stream_->Write(buffer_, size);
    if (transfer_ != nullptr) transfer_->Advance(size);
    flushed_ += size;
    return buffer_;
  }

 private:
  static constexpr size_t kWorthOwnWrite = 32 << 10;
  void LoadNextOrdinal() { next_ordinal_ = next_ != last_ ? next_->ordinal : UINT64_MAX; }

  ONNX_LIGHT_NOINLINE Position LongBytes(Position at, std::string_view bytes) {
    const auto fits = [&] { return static_cast<ptrdiff_t>(bytes.size()) <= full_ - at; };
    if (stream_ != nullptr && (bytes.size() >= kWorthOwnWrite || !fits())) {
      at = Flush(at);
      if (bytes.size() >= kWorthOwnWrite || !fits()) {
        if (transfer_ != nullptr) {
          WriteBlock(*stream_, bytes, *transfer_);
        } else {
          stream_->Write(bytes.data(), bytes.size());
        }
        flushed_ += bytes.size();
        return at;
      }
    }
    std::memcpy(at, bytes.data(), bytes.size());
    return at + bytes.size();
  }

  const LongLength* next_;
  const LongLength* last_;
  uint64_t next_ordinal_ = 0;
  uint64_t opened_ = 0;
  size_t open_short_ = 0;
  uint8_t* buffer_;
  uint8_t* full_;
  uint64_t flushed_ = 0;
  utils::BinaryWriteStream* stream_;
  Transfer* transfer_;
};

constexpr size_t kBufferSize = 256 << 10;

}  // namespace

ONNX_LIGHT_COLD bool HoldsAlignedPayload(const Message& message, const SerializeOptions& options,
                                         const Substitutes* substitutes) {
  if (options.inline_alignment <= 1 || !message._type().Is(kHoldsBlob)) return false;
  const Message& shown = substitutes != nullptr ? substitutes->Resolve(message) : message;
  bool found = false;
  ForEachField(shown, message._type(), kRepeatedFields, [&](const FieldEntry& field) {
    found = found || (field.storage == Storage::kBlob &&
                      IsAlignedPayload(SlotAs<utils::ByteSpan>(shown, field).size(), options));
  });
  ForEachChild(shown, kHoldsBlob, [&](Message& child, const FieldEntry&, int) {
    found = found || HoldsAlignedPayload(child, options, substitutes);
  });
  return found;
}

Serializer::Serializer(const Message& message, const SerializeOptions* options,
                       const Substitutes* substitutes)
    : message_(message),
      options_(options != nullptr && (options->skip_raw_data || options->inline_alignment > 1)
                   ? options
                   : nullptr),
      substitutes_(substitutes != nullptr && !substitutes->empty() ? substitutes : nullptr) {
  size_ = Encoder(Sizer(lengths_), options_, substitutes_).Fields(0, message, message._type());
}

void Serializer::WriteTo(uint8_t* target) const {
  Writer writer(lengths_, target, static_cast<size_t>(size_), nullptr, nullptr);
  Encoder(writer, options_, substitutes_).Fields(target, message_, message_._type());
}

void Serializer::AppendTo(std::string& out) const {
  // A string can only grow by zeros, which for one beyond the cache is a pass too many.
  if (size_ >= kHugePage) {
    utils::StringWriteStream stream(&out);
    return WriteTo(stream);
  }
  const size_t start = out.size();
  if (size_ > kBufferSize) ReserveToFill(out, static_cast<size_t>(size_));
  out.resize(start + static_cast<size_t>(size_));
  WriteTo(reinterpret_cast<uint8_t*>(out.data()) + start);
}

void Serializer::WriteTo(utils::BinaryWriteStream& stream, Transfer* transfer) const {
  stream.Reserve(size_);
  const auto capacity = static_cast<size_t>(std::min<uint64_t>(size_, kBufferSize));
  const std::unique_ptr<uint8_t, FreeBuffer> buffer(
      static_cast<uint8_t*>(AllocateBuffer(capacity + Writer::kSlack)));
  Encoder encoder(Writer(lengths_, buffer.get(), capacity, &stream, transfer), options_,
                  substitutes_);
  encoder.pass().Flush(encoder.Fields(buffer.get(), message_, message_._type()));
  if (transfer != nullptr) transfer->Drain();
}

ONNX_LIGHT_COLD void WriteBlock(utils::BinaryWriteStream& stream, std::string_view bytes,
                                Transfer& transfer) {
  if (!stream.can_write_at()) {
    return transfer.RunNow(bytes.size(), [&](size_t start, size_t count) {
      stream.Write(bytes.data() + start, count);
    });
  }
  const uint64_t position = stream.LeaveGap(bytes.size());
  transfer.Add(bytes.size(), [&stream, position, bytes](size_t start, size_t count) {
    stream.WriteAt(position + start, bytes.data() + start, count);
  });
}

void CheckSerializeOptions(const SerializeOptions& options) {
  CheckOptions(options);
  CheckAlignment(options.inline_alignment, "inline_alignment");
  if ((options.inline_alignment & (options.inline_alignment - 1)) != 0) {
    Fail(kBadInput,
         {"inline_alignment is ", options.inline_alignment, ", but must be 0 or a power of two"});
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire

namespace ONNX_LIGHT_NAMESPACE {

// The runtime itself needs this one. The other methods are in serialize.cc.
size_t MessageLite::ByteSizeLong() const {
  return static_cast<size_t>(std::min<uint64_t>(wire::Serializer(*this).size(), SIZE_MAX));
}

}  // namespace ONNX_LIGHT_NAMESPACE
