#include "onnxlight/workbench/files/deflate.h"

#include <algorithm>
#include <memory>

#include "onnxlight/core/runtime_context.h"
#include "onnxlight/system/error.h"

#ifdef ONNXLIGHT_WITH_ZLIB
#include <zlib.h>
#endif

namespace ONNX_LIGHT_NAMESPACE::workbench {

#ifdef ONNXLIGHT_WITH_ZLIB

uint32_t Crc32(std::string_view bytes, uint32_t before) {
  if (bytes.empty()) return before;  // zlib takes a null pointer for a request to start anew.
  return static_cast<uint32_t>(
      crc32_z(before, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

utils::MemoryRange Inflate(std::string_view packed, uint64_t size) {
  constexpr uint64_t kBestRatio = 1032;       // No deflate stream expands more.
  constexpr uint64_t kLargestStep = 1 << 30;  // zlib counts in 32 bits.
  if (size / kBestRatio > packed.size()) {
    wire::Fail({"it is damaged: ", packed.size(), " bytes cannot inflate to ", size});
  }
  core::runtime::RuntimeContext rt;  // It refuses more than the machine has.
  // One byte more shows a stream that is too long.
  const auto buffer = std::make_shared<core::runtime::Tensor>(
      rt.Allocate(tensors::kUint8, {static_cast<int64_t>(size) + 1}));
  auto* const start = buffer->MutableData<uint8_t>();
  z_stream stream = {};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  const auto* const input = reinterpret_cast<const Bytef*>(packed.data());
  stream.next_in = const_cast<Bytef*>(input);
  stream.next_out = start;
  const auto written = [&] { return static_cast<uint64_t>(stream.next_out - start); };
  int status = Z_OK;
  while (status == Z_OK) {
    const uint64_t unread = packed.size() - static_cast<size_t>(stream.next_in - input);
    stream.avail_in = static_cast<uInt>(std::min(unread, kLargestStep));
    stream.avail_out = static_cast<uInt>(std::min(size + 1 - written(), kLargestStep));
    status = inflate(&stream, Z_NO_FLUSH);
  }
  inflateEnd(&stream);
  if (status != Z_STREAM_END || written() != size) {
    wire::Fail({"it is damaged: it does not inflate to its ", size, " bytes"});
  }
  return {{reinterpret_cast<const char*>(start), static_cast<size_t>(size)}, buffer};
}

#else

namespace {

[[noreturn]] void FailWithoutZlib() {
  wire::Fail(wire::kUnsupported, {"this build has no zlib, which .npz files need"});
}

}  // namespace

uint32_t Crc32(std::string_view /*bytes*/, uint32_t /*before*/) { FailWithoutZlib(); }
utils::MemoryRange Inflate(std::string_view /*packed*/, uint64_t /*size*/) { FailWithoutZlib(); }

#endif

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
