#include "onnxlight/wire/file_table.h"

#include <thread>
#include <utility>

namespace ONNX_LIGHT_NAMESPACE::wire {
namespace {

// A flag and not a mutex, because these are used before main starts and after it ends.
constinit std::atomic_flag file_list_in_use;
constinit FileTable* first_listed_file = nullptr;

struct FileListLock {
  FileListLock() {
    while (file_list_in_use.test_and_set(std::memory_order_acquire)) std::this_thread::yield();
  }
  ~FileListLock() { file_list_in_use.clear(std::memory_order_release); }
};

// The link to the file, or else the last one, which is null.
FileTable*& LinkTo(const FileTable& file) {
  FileTable** link = &first_listed_file;
  while (*link != nullptr && *link != &file) link = &(*link)->next;
  return *link;
}

}  // namespace

FileListing::FileListing(FileTable& file) noexcept : file_(file) {
  const FileListLock lock;
  LinkTo(file) = &file;
}

FileListing::~FileListing() {
  const FileListLock lock;
  FileTable*& link = LinkTo(file_);
  if (link != nullptr) link = std::exchange(file_.next, nullptr);
}

const FileTable* FileListing::Find(utils::FunctionRef<bool(const FileTable&)> matches) {
  const FileListLock lock;
  const FileTable* file = first_listed_file;
  while (file != nullptr && !matches(*file)) file = file->next;
  return file;
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
