#include "onnxlight/wire/parse.h"

#include "onnxlight/wire/byte_block.h"
#include "onnxlight/wire/file_hooks.h"
#include "onnxlight/wire/format_codec.h"
#include "onnxlight/wire/stream_parser.h"

namespace ONNX_LIGHT_NAMESPACE {
namespace wire {
namespace {

// Brings all of a stream into one block, which payloads can then borrow.
utils::MemoryRange LoadAll(utils::BinaryStream& stream, ParseJob& job) {
  const uint64_t size = stream.remaining();
  if (size == utils::BinaryStream::kUnknownSize) {
    constexpr size_t kStep = 64 << 10;
    const auto bytes = std::make_shared<std::string>();
    for (size_t count = 1; count != 0;) {
      const size_t done = bytes->size();
      bytes->resize(done + kStep);
      count = stream.Read(bytes->data() + done, kStep);
      bytes->resize(done + count);
      job.budget.Spend(uint64_t{2} * count);
    }
    return {*bytes, bytes};
  }
  if (size > kLargestBuffer) ThrowFault(0, {"the input is too large for this address space"});
  job.budget.Spend(size);
  const auto total = static_cast<size_t>(size);
  const auto bytes = std::make_shared<utils::ByteSpan>(
      utils::ByteSpan::Allocate(total, static_cast<size_t>(job.options.alignment)));
  char* target = bytes->mutable_data();
  PrepareToFill(target, total);
  for (size_t done = 0, count = 0; done < total; done += count) {
    count = stream.Read(target + done, total - done);
    if (count == 0) ThrowFault(done, {"truncated: the input ends early"});
  }
  return {bytes->view(), bytes};
}

// Makes bytes in memory the input of the job.
std::string_view Adopt(utils::MemoryRange input, ParseJob& job) {
  job.input_is_stable = true;
  job.owner = std::move(input.owner);
  job.transfer.Expect(input.bytes.size());
  return input.bytes;
}

// Returns how many bytes were taken from the stream but not parsed.
size_t Merge(Message& message, utils::BinaryStream& stream, ParseJob& job) {
  utils::MemoryRange input;
  size_t unparsed = 0;
  const bool in_memory = stream.TakeRest(input);
  if (in_memory || job.options.no_copy) {
    const std::string_view bytes = Adopt(in_memory ? std::move(input) : LoadAll(stream, job), job);
    Parser parser(job, bytes.size());
    unparsed = bytes.size() - parser.Merge(message, bytes, 0, 0, true);
  } else {
    StreamParser parser(job, stream);
    parser.Merge(message);
    unparsed = parser.unparsed();
  }
  job.transfer.Finish();
  return unparsed;
}

[[noreturn]] void ThrowParseError(const Fault& fault, const utils::BinaryStream& stream,
                                  const std::string& foreign) {
  constexpr size_t kLongestPath = 300;
  const std::string& path = fault.path;
  const std::string name = utils::Printable(stream.name());
  const std::string place =
      Concat({" at byte ", fault.offset, path.empty() ? "" : ", in ", path.substr(0, kLongestPath),
              path.size() > kLongestPath ? "..." : ""});
  const std::string what =
      foreign.empty() ? fault.cause + place : Concat({foreign, " (parsing stopped", place, ")"});
  throw utils::ParseError(Concat({name, name.empty() ? "" : ": ", what}), fault.offset, path);
}

void DecodeWithCodec(Message& fresh, utils::BinaryStream& stream, ParseJob& job) {
  utils::MemoryRange rest;
  if (!stream.TakeRest(rest)) rest = LoadAll(stream, job);
  const std::string_view input = Adopt(std::move(rest), job);
  Parser parser(job, 0);
  const auto store = [&](Message& tensor, std::string_view payload) {
    parser.StorePayload(tensor, input, payload);
  };
  const auto spend = [&](uint64_t bytes) { job.budget.Spend(bytes); };
  const auto fail = [&](const std::string& cause, uint64_t offset, const std::string& path) {
    ThrowParseError({cause, offset, path}, stream, "");
  };
  if (!OrtCodec().decode(fresh, {input, job.options, store, spend, fail})) {
    ThrowFault(4, {"truncated, or not in the .ort format: there is no \"ORTM\""});
  }
  job.transfer.Finish();
}

void ParseOrThrow(Message& fresh, utils::BinaryStream& stream, const ParseOptions& options,
                  bool is_file) {
  CheckOptions(options);
  try {
    ParseJob job(options);
    if (options.format != SerializeFormat::kOnnx) return DecodeWithCodec(fresh, stream, job);
    Merge(fresh, stream, job);
    if (!fresh.IsInitialized()) {
      ThrowFault(0, {"required fields are missing: ", fresh.InitializationErrorString()});
    }
  } catch (const Fault& fault) {
    const FileHooks* hooks = is_file ? fresh._type().file_hooks : nullptr;
    ThrowParseError(fault, stream, hooks != nullptr ? hooks->identify_foreign(stream.name()) : "");
  } catch (const OverBudget&) {
    ThrowParseError({kOverBudget, 0, {}}, stream, "");
  } catch (const std::bad_alloc&) {
    ThrowParseError({"out of memory", stream.position(), {}}, stream, "");
  }
}

void TouchPages(const utils::ByteSpan& blob) {
  const volatile char* bytes = blob.data();
  const size_t size = blob.size();
  for (size_t i = 0; i < size; i += 4096) static_cast<void>(bytes[i]);
  if (size != 0) static_cast<void>(bytes[size - 1]);
}

void RunCallback(Message& tensor, const ParseOptions& options) {
  const FieldEntry& field = *tensor._type().Find(kRawDataNumber);
  const uint32_t index = tensor._type().IndexOf(field);
  auto& bytes = SlotAs<utils::ByteSpan>(tensor, field);
  const ByteBlock::Extras* extras = ByteBlock::FindExtras(bytes);
  if (!HasBit(tensor, index) || (extras != nullptr && extras->note)) return;
  const std::function<void()> cleanup = options.raw_data_callback(AsTensorProto(tensor));
  if (!cleanup) return;
  // The callback itself may have dropped the bytes.
  if (!HasBit(tensor, index)) return cleanup();
  try {
    bytes.AddCleanup(cleanup);
  } catch (...) {
    cleanup();
    throw;
  }
}

}  // namespace

void ParseStreamOnly(Message& fresh, utils::BinaryStream& stream, const ParseOptions& options) {
  ParseOrThrow(fresh, stream, options, false);
}

void ParseFileOnly(Message& fresh, const os::File& file, const ParseOptions& options) {
  const auto parse = [&](utils::BinaryStream&& stream) {
    ParseOrThrow(fresh, stream, options, true);
  };
  // Copies are faster from read() than from a mapping, which would also double the peak. But a
  // codec needs the whole file at once.
  const FileLoadMode mode = options.file_load_mode;
  const bool stays_whole = options.no_copy || options.format != SerializeFormat::kOnnx;
  if (mode == FileLoadMode::kMmap || (mode == FileLoadMode::kAuto && stays_whole)) {
    parse(utils::MmapFileStream(file.Borrow()));
  } else {
    parse(utils::FileStream(file.Borrow()));
  }
}

void FinishPayloads(Message& message, const ParseOptions& options) {
  if (options.raw_data_callback) {
    ForEachTensor(message, [&](Message& tensor) { RunCallback(tensor, options); });
  }
  if (options._touch_raw_data_pages)
    ForEachBlob(message, [](utils::ByteSpan& blob) { TouchPages(blob); });
}

bool CompatibleMerge::Run(Message& message, utils::BinaryStream& stream) {
  const ParseOptions options;
  ParseJob job(options);
  job.max_depth = std::min(max_depth, kDeepestSupported);
  job.payloads_as_strings = true;
  job.stops_at_end_tag = stops_at_end_tag;
  try {
    unparsed = Merge(message, stream, job);
    stopped = job.stopped;
    stop_tag = job.stop_tag;
    return true;
  } catch (const Fault&) {
    return false;
  } catch (const std::runtime_error&) {
    return false;
  }
}

}  // namespace wire

}  // namespace ONNX_LIGHT_NAMESPACE
