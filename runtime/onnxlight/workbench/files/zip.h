// Zip archives, as far as numpy's .npz files use them: stored or deflated members, and zip64.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "onnxlight/wire/streams.h"
#include "onnxlight/wire/write_streams.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

struct ZipMember {
  std::string name;
  uint64_t flags = 0;
  uint64_t method = 0;
  uint64_t checksum = 0;
  uint64_t packed_size = 0;
  uint64_t size = 0;
  uint64_t header_offset = 0;
};

bool StartsAsZip(std::string_view content);
// These two throw for a damaged archive, with a message that goes after its name.
std::vector<ZipMember> ListZip(std::string_view archive);
// A stored member shares the archive's memory.
utils::MemoryRange ReadZipMember(const utils::MemoryRange& archive, const ZipMember& member);

// Writes stored members one after the other, so that the file may be a pipe.
class ZipWriter {
 public:
  explicit ZipWriter(utils::FileWriteStream& file) : file_(file) {}

  // The member's content is `head` and then `data`.
  void Add(const std::string& name, std::string_view head, std::string_view data);
  void Finish();

 private:
  void Write(std::string_view bytes);

  utils::FileWriteStream& file_;
  uint64_t offset_ = 0;
  uint64_t count_ = 0;
  std::string directory_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
