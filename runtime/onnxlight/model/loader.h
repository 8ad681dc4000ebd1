// Reads the external data of tensors from their data files. Internal to onnxlight.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "onnxlight/model/location.h"
#include "onnxlight/model/model_io.h"
#include "onnxlight/model/reference.h"
#include "onnxlight/system/snapshot.h"
#include "onnxlight/wire/arena.h"
#include "onnxlight/wire/streams.h"
#include "onnxlight/wire/transfer.h"

namespace ONNX_LIGHT_NAMESPACE::external {

// Those that are marked EXTERNAL, at any depth.
std::vector<tensors::TensorView> MarkedTensors(const Message& message);

// The file at a NormalLocation. Throws if links lead outside the folder.
const wire::Snapshot::Member& DataFileOf(wire::Snapshot& files, const DataFolder& folder,
                                         const std::string& location);

// Loads the external data of a set of tensors, all or nothing. Every reference is checked before
// any payload is allocated.
class Loader {
 public:
  // `model_name` starts each error. Files are opened through `files`, if that is given.
  Loader(std::string model_name, const ParseOptions& options, wire::Snapshot& files);
  Loader(std::string model_name, const ParseOptions& options)
      : Loader(std::move(model_name), options, own_snapshot_) {}

  void Add(const tensors::TensorView& tensor, const DataFolder& folder);
  void Add(const tensors::TensorView& tensor, const ExternalDataSource& source);
  // Checks that each range is in its file, and reads no more than the start of the file.
  void CheckRanges();
  // Gives each tensor its raw_data. Tensors with the same range share it.
  void Load();

 private:
  struct Range {
    std::vector<tensors::TensorView> tensors;
    utils::ByteSpan bytes;
  };
  struct DataFile {
    uint64_t size = 0;
    const wire::Snapshot::Member* member = nullptr;
    std::optional<utils::ByteSpan> memory;                  // In place of a file on disk.
    std::map<std::pair<uint64_t, uint64_t>, Range> ranges;  // By offset and length.
    std::string checksum;
  };

  void AddRange(DataFile& file, const tensors::TensorView& tensor, const Reference& reference);
  void CheckRanges(const std::string& path, const DataFile& file) const;
  void CheckSum(const std::string& path, const DataFile& file) const;
  void Read(DataFile& file, wire::Transfer& transfer);
  // Nothing if it is better read payload by payload.
  std::optional<utils::MemoryRange> BringIntoMemory(const wire::os::File& disk, uint64_t size,
                                                    wire::Transfer& transfer);
  utils::ByteSpan Allocate(uint64_t size);

  std::string model_name_;
  const ParseOptions& options_;
  wire::MemoryBudget budget_;
  wire::Snapshot own_snapshot_;
  wire::Snapshot& snapshot_;
  std::map<std::string, DataFile> files_;  // By real path, or by location for those in memory.
};

}  // namespace ONNX_LIGHT_NAMESPACE::external
