// The offsets and codes are those of PKWARE's APPNOTE.TXT, sections 4.3 to 4.5.
#include "onnxlight/workbench/files/zip.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "onnxlight/system/error.h"
#include "onnxlight/workbench/files/deflate.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {
namespace {

constexpr std::string_view kLocalHeader = "PK\3\4";
constexpr std::string_view kDirectoryEntry = "PK\1\2";
constexpr std::string_view kEnd = "PK\5\6";
constexpr std::string_view kEnd64 = "PK\6\6";
constexpr std::string_view kEnd64Locator = "PK\6\7";
constexpr size_t kLocatorSize = 20;
constexpr size_t kEndSize = 22;
constexpr uint64_t kInZip64 = 0xFFFFFFFF;  // The real number is in the extra field.
constexpr uint64_t kZip64Field = 1;
constexpr uint64_t kStored = 0;
constexpr uint64_t kDeflated = 8;

[[noreturn]] void FailDamaged() { wire::Fail({"it is a damaged or truncated zip archive"}); }

std::string_view BytesAt(std::string_view bytes, uint64_t offset, uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) FailDamaged();
  return bytes.substr(static_cast<size_t>(offset), static_cast<size_t>(size));
}

uint64_t NumberAt(std::string_view bytes, uint64_t offset, size_t size) {
  uint64_t number = 0;
  std::memcpy(&number, BytesAt(bytes, offset, size).data(), size);
  return number;
}

// The rest of the archive, from a record that must have this signature.
std::string_view RecordAt(std::string_view archive, uint64_t offset, std::string_view signature) {
  if (BytesAt(archive, offset, signature.size()) != signature) FailDamaged();
  return archive.substr(static_cast<size_t>(offset));
}

void ReadZip64Sizes(std::string_view extra, ZipMember& member) {
  while (extra.size() >= 4) {
    const std::string_view field = BytesAt(extra, 4, NumberAt(extra, 2, 2));
    if (NumberAt(extra, 0, 2) == kZip64Field) {
      size_t next = 0;
      for (uint64_t* number : {&member.size, &member.packed_size, &member.header_offset}) {
        if (*number == kInZip64) *number = NumberAt(field, std::exchange(next, next + 8), 8);
      }
    }
    extra.remove_prefix(4 + field.size());
  }
}

// Numbers, each with its width in bytes.
std::string LittleEndian(std::initializer_list<std::pair<uint64_t, int>> numbers) {
  std::string bytes;
  for (const auto& [number, width] : numbers) {
    for (int index = 0; index < width; ++index) bytes += static_cast<char>(number >> (8 * index));
  }
  return bytes;
}

}  // namespace

bool StartsAsZip(std::string_view content) {
  return content.starts_with(kLocalHeader) || content.starts_with(kEnd);
}

std::vector<ZipMember> ListZip(std::string_view archive) {
  if (archive.size() < kEndSize) FailDamaged();
  const size_t end = archive.rfind(kEnd, archive.size() - kEndSize);
  if (end == std::string_view::npos) FailDamaged();
  uint64_t count = NumberAt(archive, end + 10, 2);
  uint64_t offset = NumberAt(archive, end + 16, 4);
  if (end >= kLocatorSize && archive.substr(end - kLocatorSize).starts_with(kEnd64Locator)) {
    const std::string_view end64 =
        RecordAt(archive, NumberAt(archive, end - kLocatorSize + 8, 8), kEnd64);
    count = NumberAt(end64, 32, 8);
    offset = NumberAt(end64, 48, 8);
  }
  std::vector<ZipMember> members;
  while (members.size() < count) {
    const std::string_view entry = RecordAt(archive, offset, kDirectoryEntry);
    const std::string_view name = BytesAt(entry, 46, NumberAt(entry, 28, 2));
    const std::string_view extra = BytesAt(entry, 46 + name.size(), NumberAt(entry, 30, 2));
    members.push_back({.name = std::string(name),
                       .flags = NumberAt(entry, 8, 2),
                       .method = NumberAt(entry, 10, 2),
                       .checksum = NumberAt(entry, 16, 4),
                       .packed_size = NumberAt(entry, 20, 4),
                       .size = NumberAt(entry, 24, 4),
                       .header_offset = NumberAt(entry, 42, 4)});
    ReadZip64Sizes(extra, members.back());
    offset += 46 + name.size() + extra.size() + NumberAt(entry, 32, 2);
  }
  return members;
}

utils::MemoryRange ReadZipMember(const utils::MemoryRange& archive, const ZipMember& member) {
  if ((member.flags & 1) != 0) wire::Fail({"it is encrypted"});
  if (member.method != kStored && member.method != kDeflated) {
    wire::Fail({"it is compressed by zip's method ", member.method, ", which numpy does not use"});
  }
  const std::string_view header = RecordAt(archive.bytes, member.header_offset, kLocalHeader);
  const uint64_t start = 30 + NumberAt(header, 26, 2) + NumberAt(header, 28, 2);
  utils::MemoryRange content = {BytesAt(header, start, member.packed_size), archive.owner};
  if (member.method == kDeflated) content = Inflate(content.bytes, member.size);
  if (Crc32(content.bytes) != member.checksum) wire::Fail({"it is damaged: its checksum is wrong"});
  return content;
}

void ZipWriter::Write(std::string_view bytes) {
  if (!bytes.empty()) file_.Write(bytes.data(), bytes.size());
  offset_ += bytes.size();
}

void ZipWriter::Add(const std::string& name, std::string_view head, std::string_view data) {
  constexpr uint64_t kVersion = 45;  // The first with zip64.
  constexpr uint64_t kUtf8Names = 0x800;
  constexpr uint64_t kFirstDay = 0x21;  // 1 January 1980, so that equal arrays give equal files.
  if (name.size() > UINT16_MAX) wire::Fail({"the name ", utils::Quoted(name), " is too long"});
  const uint64_t size = uint64_t{head.size()} + data.size();
  const std::string shared = LittleEndian({{kVersion, 2},
                                           {kUtf8Names, 2},
                                           {kStored, 2},
                                           {0, 2},
                                           {kFirstDay, 2},
                                           {Crc32(data, Crc32(head)), 4},
                                           {kInZip64, 4},
                                           {kInZip64, 4},
                                           {name.size(), 2}});
  // After the length of the extra field: no comment, the first disk, and no attributes.
  directory_ +=
      wire::Concat({kDirectoryEntry, LittleEndian({{kVersion, 2}}), shared,
                    LittleEndian({{28, 2}, {0, 2}, {0, 2}, {0, 2}, {0, 4}, {kInZip64, 4}}), name,
                    LittleEndian({{kZip64Field, 2}, {24, 2}, {size, 8}, {size, 8}, {offset_, 8}})});
  Write(wire::Concat({kLocalHeader, shared, LittleEndian({{20, 2}}), name,
                      LittleEndian({{kZip64Field, 2}, {16, 2}, {size, 8}, {size, 8}}), head}));
  Write(data);
  ++count_;
}

void ZipWriter::Finish() {
  const uint64_t start = offset_;
  const uint64_t size = directory_.size();
  const uint64_t short_count = std::min<uint64_t>(count_, UINT16_MAX);
  Write(directory_);
  Write(wire::Concat(
      {kEnd64,
       LittleEndian(
           {{44, 8}, {45, 2}, {45, 2}, {0, 8}, {count_, 8}, {count_, 8}, {size, 8}, {start, 8}}),
       kEnd64Locator, LittleEndian({{0, 4}, {start + size, 8}, {1, 4}}), kEnd,
       LittleEndian({{0, 4},
                     {short_count, 2},
                     {short_count, 2},
                     {std::min(size, kInZip64), 4},
                     {std::min(start, kInZip64), 4},
                     {0, 2}})}));
}

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
