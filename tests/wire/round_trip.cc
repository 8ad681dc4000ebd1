// Reads lines of "TYPE PATH". Checks that each file gives libprotobuf's bytes through every stream,
// on one and two threads, with and without no_copy. Prints each fault, and then the count of files.
#include <iostream>
#include <memory>

#include "onnx-data.pb.h"
#include "tests/support/models.h"

namespace ONNX_LIGHT_NAMESPACE::test {
namespace {

template <class Ours>
Ours ParseVia(int way, const std::string& path, const std::string& bytes, ParseOptions options) {
  Ours message;
  if (way == 0) {
    message.ParseFromString(bytes, options);
  } else if (way == 1) {
    Trickle stream(bytes, 5000);
    message.ParseFromStream(stream, options);
  } else {
    options.file_load_mode = way == 2 ? FileLoadMode::kFileStream : FileLoadMode::kMmap;
    message.ParseFromFile(path, options);
  }
  return message;
}

std::string SerializeVia(int way, const Message& message, const SerializeOptions& options,
                         const TempDir& dir) {
  std::string bytes;
  if (way == 0) {
    message.SerializeToString(&bytes, options);
  } else if (way == 1) {
    utils::StringWriteStream stream(&bytes);
    message.SerializeToStream(stream, options);
  } else if (way == 2) {
    message.SerializeToFile(dir / "out", options);
  } else {
    utils::MmapFileWriteStream stream(dir / "out");
    message.SerializeToStream(stream, options);
    stream.Close();
  }
  if (way >= 2) {
    bytes = ReadFile(dir / "out");
    fs::remove(dir / "out");
  }
  return bytes;
}

template <class Ours, class Theirs>
void Check(const std::string& path, const TempDir& dir) {
  const std::string bytes = ReadFile(path);
  Theirs theirs;
  Ours ours;
  if (!theirs.ParseFromString(bytes) || !ours.ParseFromString(bytes))
    std::cout << path << ": not parsed\n";
  const std::string expected = theirs.SerializeAsString();
  if (ours.SerializeAsString() != expected) std::cout << path << ": other bytes\n";
  for (int variant = 0; variant < 16; ++variant) {
    const int way = variant % 4;
    const int threads = variant / 4 % 2 + 1;
    const Ours parsed = ParseVia<Ours>(way, path, bytes,
                                       PARSING(o.num_threads = threads; o.no_copy = variant >= 8));
    if (SerializeVia(way, parsed, SAVING(o.num_threads = threads), dir) != expected) {
      std::cout << path << ": other bytes in variant " << variant << '\n';
    }
  }
}

void CheckAll() {
  const TempDir dir;
  size_t count = 0;
  for (std::string type, path; std::cin >> type && std::getline(std::cin >> std::ws, path);
       ++count) {
    const std::map<std::string, void (*)(const std::string&, const TempDir&)> checks = {
        {"model", Check<ModelProto, onnx::ModelProto>},
        {"tensor", Check<TensorProto, onnx::TensorProto>},
        {"sequence", Check<SequenceProto, onnx::SequenceProto>},
        {"optional", Check<OptionalProto, onnx::OptionalProto>}};
    checks.at(type)(path, dir);
  }
  std::cout << count << " files\n";
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::test

int main() { ONNX_LIGHT_NAMESPACE::test::CheckAll(); }
