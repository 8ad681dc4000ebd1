// The content of the data files that a save is going to write. Internal to onnxlight.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "onnxlight/model/location.h"
#include "onnxlight/model/tensor_view.h"
#include "onnxlight/system/file_transaction.h"
#include "onnxlight/wire/transfer.h"

namespace ONNX_LIGHT_NAMESPACE::external {

// A payload on its way to a data file. The tensor is a scratch copy, and no longer holds it.
struct Outgoing {
  tensors::TensorView tensor;
  utils::ByteSpan bytes;
  std::string location;
};

struct PlannedFile {
  struct Piece {
    uint64_t offset;
    std::string_view bytes;
    std::vector<tensors::TensorView> tensors;  // Several, if they are tied.
  };

  // Writes the location, offset and length into each tensor, and renews its checksum if it has one.
  void MarkTensors() const;
  // Whether the file at `path` already has this content.
  bool Matches(const std::string& path) const;

  std::string location;
  uint64_t size = 0;
  std::vector<Piece> pieces;
};

// Places the payloads in order. Where a file is full it goes on in NAME.1, NAME.2 and so on, but
// for names in `taken`, to which it adds those that it uses.
std::vector<PlannedFile> LayOut(const std::vector<Outgoing>& payloads,
                                const SerializeOptions& options, LocationSet& taken);

// Has one file open for each thread at most.
void WriteDataFiles(const std::vector<PlannedFile>& files, wire::FileTransaction& transaction,
                    const SerializeOptions& options, wire::Transfer& transfer);

}  // namespace ONNX_LIGHT_NAMESPACE::external
