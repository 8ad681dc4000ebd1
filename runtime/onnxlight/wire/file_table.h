// The types of one schema file, and the list of all such files, by which a type is found by name.
#pragma once

#include <atomic>

#include "onnxlight/system/config.h"
#include "onnxlight/system/function_ref.h"
#include "onnxlight/wire/table.h"

namespace ONNX_LIGHT_NAMESPACE::utils {
class FileDescriptor;
}

namespace ONNX_LIGHT_NAMESPACE::wire {

struct FileTable {
  constexpr FileTable(const char* name_and_notes, const MessageTable* const* all_messages,
                      const EnumTable* const* all_enums)
      : name(name_and_notes), messages(all_messages), enums(all_enums) {}

  const char* name;
  // Both end with null, and have siblings in the order of the schema.
  const MessageTable* const* messages;
  const EnumTable* const* enums;
  FileTable* next = nullptr;
  mutable std::atomic<const utils::FileDescriptor*> descriptor{nullptr};  // Made on first use.
};

// Keeps a file in the list for as long as its module is loaded.
class ONNX_LIGHT_PROTO_API FileListing {
 public:
  explicit FileListing(FileTable& file) noexcept;
  FileListing(const FileListing&) = delete;
  FileListing& operator=(const FileListing&) = delete;
  ~FileListing();

  // The first that matches, in the order of loading, or null. `matches` runs under a lock.
  static const FileTable* Find(utils::FunctionRef<bool(const FileTable&)> matches);

 private:
  FileTable& file_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::wire
