#include "onnxlight/model/loader.h"

#include <algorithm>

#include "onnxlight/model/foreign_file.h"
#include "onnxlight/model/sha1.h"
#include "onnxlight/system/file_error.h"
#include "onnxlight/wire/byte_block.h"

namespace ONNX_LIGHT_NAMESPACE::external {
namespace {

namespace os = wire::os;
using utils::ByteSpan;
using wire::Fail;

// Beside those that the snapshot keeps open.
constexpr size_t kFilesReadAtOnce = 8;
// A process may have only so many mappings, and a model may have a file for each tensor.
constexpr uint64_t kSmallestMappedFile = 64 << 10;

const char* WhyNotRegular(os::FileInfo::Kind kind) {
  if (kind == os::FileInfo::kMissing) return " is missing (no such file)";
  if (kind == os::FileInfo::kFolder) return " is a directory, not a regular file";
  return " is not a regular file";
}

}  // namespace

std::vector<tensors::TensorView> MarkedTensors(const Message& message) {
  std::vector<tensors::TensorView> marked;
  wire::ForEachTensor(message, [&](Message& tensor) {
    if (const tensors::TensorView view(tensor); view.is_marked_external()) marked.push_back(view);
  });
  return marked;
}

const wire::Snapshot::Member& DataFileOf(wire::Snapshot& files, const DataFolder& folder,
                                         const std::string& location) {
  return files.Add(folder.PathOf(location), [&] { return folder.Resolve(location); });
}

Loader::Loader(std::string model_name, const ParseOptions& options, wire::Snapshot& files)
    : model_name_(std::move(model_name)),
      options_(options),
      budget_(options.max_memory_bytes),
      snapshot_(files) {}

void Loader::Add(const tensors::TensorView& tensor, const DataFolder& folder) {
  WithContext(model_name_, tensor, [&] {
    const Reference reference(tensor);
    const std::string location = NormalLocation(reference.location);
    const wire::Snapshot::Member& member = DataFileOf(snapshot_, folder, location);
    if (member.info.kind != os::FileInfo::kRegular) {
      Fail(wire::kBadModel, {"its data file ", utils::Quoted(folder.PathOf(location)),
                             WhyNotRegular(member.info.kind)});
    }
    DataFile& file = files_[member.path];
    file.member = &member;
    file.size = member.info.size;
    AddRange(file, tensor, reference);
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
    Fail(wire::kUnsupported,
         {"its ", length, " external bytes exceed max_tensor_size_bytes (", limit, ")"});
  }
  if (!reference.checksum.empty()) {
    if (!file.checksum.empty() && file.checksum != reference.checksum) {
      Fail(wire::kBadModel, {"its checksum differs from that of another tensor in ",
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
        file.memory ? file.memory->substr(0, 1024) : ReadHead(*snapshot_.Open(*file.member));
    // A placeholder may well be long enough to be misread as small tensors.
    if (const char* phrase = IdentifyPlaceholder(head)) {
      Fail(wire::kBadModel, {"its data file ", utils::Quoted(path), " is ", phrase});
    }
    if (end_of(last) <= file.size) return;
    const char* phrase = head.starts_with('\0') ? nullptr : IdentifyFormat(head);
    Fail(wire::kBadModel,
         {"its data file ", utils::Quoted(path), " is truncated: offset ", last.first.first,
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
    const std::shared_ptr<const os::File> disk = snapshot_.Open(*file.member);
    std::string buffer;
    for (uint64_t done = 0; done < file.size; done += buffer.size()) {
      buffer.resize(static_cast<size_t>(std::min<uint64_t>(file.size - done, 64 << 10)));
      disk->ReadAt(done, buffer.data(), buffer.size());
      sha1.Update(buffer);
    }
  }
  if (const std::string actual = sha1.Finish(); actual != file.checksum) {
    wire::FailInFile(wire::kBadModel, model_name_,
                     {"the data file ", utils::Quoted(path), " has the SHA-1 checksum ", actual,
                      ", but the model records ", utils::Quoted(file.checksum)});
  }
}

ByteSpan Loader::Allocate(uint64_t size) {
  if (size > wire::kLargestBuffer) {
    wire::FailInFile(wire::kUnsupported, model_name_,
                     {size, " bytes are too large for this address space"});
  }
  budget_.Spend(size + wire::BufferAlignment(static_cast<uint64_t>(options_.alignment)));
  return ByteSpan::Allocate(static_cast<size_t>(size), static_cast<size_t>(options_.alignment));
}

std::optional<utils::MemoryRange> Loader::BringIntoMemory(const os::File& disk, uint64_t size,
                                                          wire::Transfer& transfer) {
  const FileLoadMode mode = options_.file_load_mode;
  const bool is_worth_mapping = options_.no_copy && size >= kSmallestMappedFile;
  if (mode == FileLoadMode::kAuto ? is_worth_mapping : mode == FileLoadMode::kMmap && size != 0) {
    if (const std::shared_ptr<const char> mapping = disk.TryMap(size)) {
      return utils::MemoryRange{{mapping.get(), static_cast<size_t>(size)}, mapping};
    }
  }
  if (!options_.no_copy) return std::nullopt;
  const auto whole = std::make_shared<ByteSpan>(Allocate(size));
  char* target = whole->mutable_data();
  transfer.Add(whole->size(), [&disk, target, total = whole->size()](size_t start, size_t count) {
    wire::PrepareToFill(target, total, start, count);
    disk.ReadAt(start, target + start, count);
  });
  transfer.Drain();
  return utils::MemoryRange{whole->view(), whole};
}

void Loader::Read(DataFile& file, wire::Transfer& transfer) {
  std::shared_ptr<const os::File> disk;
  utils::MemoryRange memory;
  if (file.memory) {
    // Bytes that the caller lent with no owner are still only lent.
    memory = {file.memory->view(), std::make_shared<ByteSpan>(file.memory->Share())};
    if (file.memory->is_borrowed() && file.memory->owner().use_count() == 0) memory.owner.reset();
  } else {
    disk = snapshot_.Open(*file.member);
    if (std::optional<utils::MemoryRange> whole = BringIntoMemory(*disk, file.size, transfer)) {
      memory = std::move(*whole);
      disk.reset();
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
    const size_t total = range.bytes.size();
    transfer.Add(total, [disk, memory, offset, target, total](size_t start, size_t count) {
      wire::PrepareToFill(target, total, start, count);
      if (disk) return disk->ReadAt(offset + start, target + start, count);
      std::memcpy(target + start, memory.bytes.data() + offset + start, count);
    });
  }
}

void Loader::Load() {
  if (files_.empty()) return;
  snapshot_.Confirm();
  CheckRanges();
  wire::Transfer transfer(options_);
  for (const auto& [path, file] : files_) {
    for (const auto& range : file.ranges) transfer.Expect(range.first.second);
    if (!file.checksum.empty()) CheckSum(path, file);
  }
  const auto refuse = [&](const char* cause) {
    wire::FailInFile(wire::kUnsupported, model_name_, {cause});
  };
  try {
    size_t opened = 0;
    for (auto& file : files_) {
      Read(file.second, transfer);
      if (++opened % kFilesReadAtOnce == 0) transfer.Drain();
    }
  } catch (const wire::OverBudget&) {
    refuse("the external data needs more memory than max_memory_bytes");
  } catch (const std::bad_alloc&) {
    refuse("out of memory for the external data; no_copy would map it instead");
  }
  transfer.Finish();
  snapshot_.Confirm();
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
