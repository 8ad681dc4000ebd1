#include "onnxlight/model/data_layout.h"

#include <algorithm>

#include "onnxlight/model/sha1.h"
#include "onnxlight/system/memory.h"
#include "onnxlight/wire/serializer.h"

namespace ONNX_LIGHT_NAMESPACE::external {
namespace {

// Visits the whole content in order, padding included, in parts of a size that suits a buffer.
void ForEachPart(const PlannedFile& file, utils::FunctionRef<void(std::string_view)> visit) {
  constexpr size_t kPart = 64 << 10;
  const std::string zeros(kPart, '\0');
  uint64_t position = 0;
  for (const PlannedFile::Piece& piece : file.pieces) {
    if (piece.bytes.empty()) continue;
    for (; position < piece.offset; position += kPart) {
      visit(
          {zeros.data(), static_cast<size_t>(std::min<uint64_t>(kPart, piece.offset - position))});
    }
    for (size_t start = 0; start < piece.bytes.size(); start += kPart) {
      visit(piece.bytes.substr(start, kPart));
    }
    position = piece.offset + piece.bytes.size();
  }
}

// Keeps the place of the key, and returns whether it was there.
bool Replace(tensors::Entries& entries, std::string_view key, const std::string& value) {
  bool found = false;
  for (auto& entry : entries) {
    if (entry.first != key) continue;
    entry.second = value;
    found = true;
  }
  return found;
}

void Put(tensors::Entries& entries, const char* key, const std::string& value) {
  if (!Replace(entries, key, value)) entries.push_back({key, value});
}

}  // namespace

void PlannedFile::MarkTensors() const {
  std::string checksum;
  for (const Piece& piece : pieces) {
    for (const tensors::TensorView& tensor : piece.tensors) {
      tensors::Entries entries = tensor.external_data();
      const std::string length = wire::Concat({piece.bytes.size()});
      Put(entries, "location", location);
      Put(entries, "offset", wire::Concat({piece.offset}));
      Put(entries, "length", length);
      Replace(entries, "size", length);
      if (Replace(entries, "checksum", checksum) && checksum.empty()) {
        Sha1 sha1;
        ForEachPart(*this, [&](std::string_view part) { sha1.Update(part); });
        checksum = sha1.Finish();
        Replace(entries, "checksum", checksum);
      }
      tensor.MarkExternal(entries);
    }
  }
}

bool PlannedFile::Matches(const std::string& path) const {
  const wire::os::FileInfo info = wire::os::Stat(path);
  if (info.kind != wire::os::FileInfo::kRegular || info.size != size) return false;
  const auto file = wire::os::File::OpenRegular(path);
  bool equal = true;
  uint64_t position = 0;
  std::string stored;
  ForEachPart(*this, [&](std::string_view part) {
    if (!equal) return;
    stored.resize(part.size());
    file.ReadAt(position, stored.data(), stored.size());
    position += part.size();
    equal = stored == part;
  });
  return equal;
}

std::vector<PlannedFile> LayOut(const std::vector<Outgoing>& payloads,
                                const SerializeOptions& options, LocationSet& taken) {
  // The files of one location.
  struct Series {
    size_t current = SIZE_MAX;
    int last_number = 0;
    std::map<std::pair<const char*, size_t>, std::pair<size_t, size_t>> placed;  // File and piece.
  };
  for (const Outgoing& payload : payloads) taken.insert(payload.location);
  LocationMap<Series> all_series;
  std::vector<PlannedFile> files;
  const auto alignment = static_cast<uint64_t>(options.alignment);
  for (const Outgoing& payload : payloads) {
    Series& series = all_series[payload.location];
    const std::string_view bytes = payload.bytes.view();
    const auto [place, is_new] = series.placed.try_emplace({bytes.data(), bytes.size()});
    if (is_new) {
      const auto is_full = [&](const PlannedFile& file) {
        return options.max_external_file_size > 0 && file.size != 0 && !bytes.empty() &&
               std::cmp_greater(wire::AlignUp(file.size, alignment) + bytes.size(),
                                options.max_external_file_size);
      };
      if (series.current == SIZE_MAX || is_full(files[series.current])) {
        std::string name = payload.location;
        while (series.current != SIZE_MAX && !taken.insert(name).second) {
          name = wire::Concat({payload.location, ".", ++series.last_number});
        }
        series.current = files.size();
        files.emplace_back().location = name;
      }
      PlannedFile& file = files[series.current];
      place->second = {series.current, file.pieces.size()};
      // An empty payload is aligned wherever it is, and 0 is in every file.
      const uint64_t offset = bytes.empty() ? 0 : wire::AlignUp(file.size, alignment);
      file.pieces.push_back({offset, bytes, {}});
      file.size = std::max(file.size, offset + bytes.size());
    }
    files[place->second.first].pieces[place->second.second].tensors.push_back(payload.tensor);
  }
  return files;
}

void WriteDataFiles(const std::vector<PlannedFile>& files, wire::FileTransaction& transaction,
                    const SerializeOptions& options, wire::Transfer& transfer) {
  std::vector<wire::FileTransaction::Staged> staged;
  staged.reserve(files.size());
  for (const PlannedFile& file : files) staged.push_back(transaction.AddDataFile(file.location));
  const auto write = [&](size_t index) {
    utils::FileWriteStream stream(transaction, staged[index]);
    stream.Reserve(files[index].size);
    stream.LeaveGap(files[index].size);
    for (const PlannedFile::Piece& piece : files[index].pieces) {
      transfer.RunNow(piece.bytes.size(), [&](size_t start, size_t count) {
        stream.WriteAt(piece.offset + start, piece.bytes.data() + start, count);
      });
    }
    stream.Close();
  };
  // Writers of one file queue for its lock, so a thread takes a whole file.
  for (size_t i = 0; i < files.size(); ++i) {
    if (!options.AllowsWorkers(files[i].size)) write(i);
  }
  transfer.ParallelFor(options.is_parallel() ? files.size() : 0, [&](size_t i, int /*thread*/) {
    if (options.AllowsWorkers(files[i].size)) write(i);
  });
}

}  // namespace ONNX_LIGHT_NAMESPACE::external
