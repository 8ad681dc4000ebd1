#include "onnxlight/model/loader.h"

#include <algorithm>

#include "onnxlight/model/foreign_file.h"
#include "onnxlight/model/sha1.h"
#include "onnxlight/wire/byte_block.h"

namespace ONNX_LIGHT_NAMESPACE::external {
namespace {

namespace os = wire::os;
using utils::ByteSpan;
using wire::Fail;

constexpr size_t kMostOpenFiles = 16;
// A process may have only so many mappings, and a model may have a file for each tensor.
constexpr uint64_t kSmallestMappedFile = 64 << 10;

}  // namespace

void Loader::Add(const tensors::TensorView& tensor, const DataFolder& folder) {
  WithContext(model_name_, tensor, [&] {
    const Reference reference(tensor);
    const std::string location = NormalLocation(reference.location);
    std::string& path = real_paths_[folder.PathOf(location)];
    if (path.empty()) {
      path = folder.Resolve(location);
      const os::FileInfo info = os::Stat(path);
      if (info.kind != os::FileInfo::kRegular) {
        Fail({"its data file ", utils::Quoted(folder.PathOf(location)),
              info.kind == os::FileInfo::kMissing  ? " is missing (no such file)"
              : info.kind == os::FileInfo::kFolder ? " is a directory, not a regular file"
                                                   : " is not a regular file"});
      }
      files_[path].size = info.size;
    }
    AddRange(files_[path], tensor, reference);
  });
}

void Loader::Add(const tensors::TensorView& tensor, const ExternalDataSource& source) {
  std::optional<Reference> reference;
  WithContext(model_name_, tensor, [&] { reference.emplace(tensor); });
  DataFile& file = files_[reference->location];
  if (!file.memory) file.size = file.memory.emplace(source(reference->location)).size();
  WithContext(model_name_, tensor, [&] { AddRange(file, tensor, *reference); });
}

void Loader::AddRange(DataFile& file, const tensors::TensorView& tensor,
                      const Reference& reference) {
  const uint64_t length = reference.length.value_or(file.size);
  const int64_t limit = options_.max_tensor_size_bytes;
  if (limit > 0 && length > static_cast<uint64_t>(limit)) {
    Fail({"its ", length, " external bytes exceed max_tensor_size_bytes (", limit, ")"});
  }
  if (!reference.checksum.empty()) {
    if (!file.checksum.empty() && file.checksum != reference.checksum) {
      Fail({"its checksum differs from that of another tensor in ",
            utils::Quoted(reference.location),
            ", though each must be the SHA-1 of the whole file"});
    }
    file.checksum = reference.checksum;
  }
  file.ranges[{length != 0 ? reference.offset : 0, length}].tensors.push_back(tensor);
}

void Loader::CheckRanges(const std::string& path, const DataFile& file) const {
  const auto end_of = [](const auto& entry) { return entry.first.first + entry.first.second; };
  const auto& last = *std::ranges::max_element(file.ranges, {}, end_of);
  // The Git LFS pointer of a file of 128 bytes has 128 bytes too.
  constexpr uint64_t kLongestPointer = 200;
  if (end_of(last) == file.size && file.size > kLongestPointer) return;
  WithContext(model_name_, last.second.tensors[0], [&] {
    const std::string head =
        file.memory ? file.memory->substr(0, 1024) : ReadHead(os::File::OpenRegular(path));
    // A placeholder may well be long enough to be misread as small tensors.
    if (const char* phrase = IdentifyPlaceholder(head)) {
      Fail({"its data file ", utils::Quoted(path), " is ", phrase});
    }
    if (end_of(last) <= file.size) return;
    const char* phrase = head.starts_with('\0') ? nullptr : IdentifyFormat(head);
    Fail({"its data file ", utils::Quoted(path), " is truncated: offset ", last.first.first,
          " and length ", last.first.second, " reach past the end, at ", file.size, " bytes",
          phrase != nullptr ? "; it looks like " : "", phrase != nullptr ? phrase : ""});
  });
}

void Loader::CheckRanges() {
  for (const auto& [path, file] : files_) CheckRanges(path, file);
}

void Loader::CheckSum(const std::string& path, const DataFile& file) const {
  Sha1 sha1;
  if (file.memory) {
    sha1.Update(file.memory->view());
  } else {
    os::File disk = os::File::OpenRegular(path);
    std::string buffer(size_t{64} << 10, '\0');
    while (const size_t count = disk.Read(buffer.data(), buffer.size())) {
      sha1.Update({buffer.data(), count});
    }
  }
  if (const std::string actual = sha1.Finish(); actual != file.checksum) {
    Fail({utils::Printable(model_name_), model_name_.empty() ? "" : ": ", "the data file ",
          utils::Quoted(path), " has the SHA-1 checksum ", actual, ", but the model records ",
          utils::Quoted(file.checksum)});
  }
}

ByteSpan Loader::Allocate(uint64_t size) {
  if (size > wire::kLargestBuffer) {
    Fail(
        {utils::Printable(model_name_), ": ", size, " bytes are too large for this address space"});
  }
  budget_.Spend(size + static_cast<uint64_t>(options_.alignment));
  return ByteSpan::Allocate(static_cast<size_t>(size), static_cast<size_t>(options_.alignment));
}

utils::MemoryRange Loader::BringIntoMemory(const os::File& disk, uint64_t size,
                                           wire::Transfer& transfer) {
  const FileLoadMode mode = options_.file_load_mode;
  if (size >= (mode == FileLoadMode::kMmap ? 1 : kSmallestMappedFile) &&
      mode != FileLoadMode::kFileStream) {
    const std::shared_ptr<const char> mapping = disk.Map(size);
    return {{mapping.get(), static_cast<size_t>(size)}, mapping};
  }
  const auto whole = std::make_shared<ByteSpan>(Allocate(size));
  char* target = whole->mutable_data();
  transfer.Add(whole->size(), [&disk, target](size_t start, size_t count) {
    disk.ReadAt(start, target + start, count);
  });
  transfer.Drain();
  return {whole->view(), whole};
}

void Loader::Read(const std::string& path, DataFile& file, wire::Transfer& transfer) {
  std::shared_ptr<const os::File> disk;
  utils::MemoryRange memory;
  if (file.memory) {
    // Bytes that the caller lent with no owner are still only lent.
    memory = {file.memory->view(), std::make_shared<ByteSpan>(file.memory->Share())};
    if (file.memory->is_borrowed() && file.memory->owner().use_count() == 0) memory.owner.reset();
  } else {
    disk = std::make_shared<os::File>(os::File::OpenRegular(path));
    if (disk->Info().size < file.size)
      Fail({utils::Printable(path), ": truncated while it was read"});
    if (options_.no_copy || options_.file_load_mode == FileLoadMode::kMmap) {
      memory = BringIntoMemory(*std::exchange(disk, nullptr), file.size, transfer);
    }
  }
  for (auto& [extent, range] : file.ranges) {
    const uint64_t offset = extent.first;
    if (options_.no_copy) {
      range.bytes = ByteSpan::Borrow(memory.bytes.data() + offset,
                                     static_cast<size_t>(extent.second), memory.owner);
      continue;
    }
    range.bytes = Allocate(extent.second);
    char* target = range.bytes.mutable_data();
    transfer.Add(range.bytes.size(), [disk, memory, offset, target](size_t start, size_t count) {
      if (disk) return disk->ReadAt(offset + start, target + start, count);
      std::memcpy(target + start, memory.bytes.data() + offset + start, count);
    });
  }
}

void Loader::Load() {
  if (files_.empty()) return;
  CheckRanges();
  wire::Transfer transfer(options_);
  for (const auto& [path, file] : files_) {
    for (const auto& range : file.ranges) transfer.Expect(range.first.second);
    if (!file.checksum.empty()) CheckSum(path, file);
  }
  const auto refuse = [&](const char* cause) {
    Fail({utils::Printable(model_name_), model_name_.empty() ? "" : ": ", cause});
  };
  try {
    size_t opened = 0;
    for (auto& [path, file] : files_) {
      Read(path, file, transfer);
      if (++opened % kMostOpenFiles == 0) transfer.Drain();
    }
  } catch (const wire::OverBudget&) {
    refuse("the external data needs more memory than max_memory_bytes");
  } catch (const std::bad_alloc&) {
    refuse("out of memory for the external data; no_copy would map it instead");
  }
  transfer.Finish();
  for (const auto& file : files_) {
    for (const auto& [extent, range] : file.second.ranges) {
      wire::ByteBlock::Of(range.bytes)->from_data_file = true;
      for (const tensors::TensorView& tensor : range.tensors) {
        tensor.ClearValues();
        tensor.set_raw_data(range.bytes);
      }
    }
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::external
