// The limits: moving the bytes of a file, and nothing else.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "tools/benchmarks/sample.h"

namespace {

constexpr size_t kHugePage = size_t{2} << 20;
constexpr size_t kPiece = 4 * kHugePage;

char* ReadIntoHugePages(const std::string& path, size_t size, size_t threads) {
  auto* buffer =
      static_cast<char*>(std::aligned_alloc(kHugePage, (size / kHugePage + 1) * kHugePage));
  madvise(buffer, size, MADV_HUGEPAGE);
  const int file = open(path.c_str(), O_RDONLY);
  const auto read_share = [&](size_t thread) {
    for (size_t start = thread * kPiece; start < size; start += threads * kPiece) {
      const size_t count = std::min(kPiece, size - start);
      sample::Require(pread(file, buffer + start, count, static_cast<off_t>(start)) ==
                          static_cast<ssize_t>(count),
                      "read");
    }
  };
  std::vector<std::jthread> others;
  for (size_t thread = 1; thread < threads; ++thread) others.emplace_back(read_share, thread);
  read_share(0);
  return buffer;
}

}  // namespace

int main(int argc, char** argv) {
  const sample::Arguments arguments(argc, argv);
  const size_t size = std::filesystem::file_size(arguments.file);
  const auto load = [&] {
    return ReadIntoHugePages(arguments.file, size, static_cast<size_t>(arguments.threads));
  };
  if (arguments.work == "load") sample::Measure(load);
  const char* bytes = load();
  sample::Measure([&] {
    const int file = open(arguments.output.c_str(), O_WRONLY | O_CREAT, 0644);
    sample::Require(fallocate(file, 0, 0, static_cast<off_t>(size)) == 0, "fallocate");
    for (size_t start = 0; start < size; start += kPiece) {
      const size_t count = std::min(kPiece, size - start);
      sample::Require(pwrite(file, bytes + start, count, static_cast<off_t>(start)) ==
                          static_cast<ssize_t>(count),
                      "write");
    }
    sample::Require(close(file) == 0, "close");
  });
}
