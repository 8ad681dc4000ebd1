#include <fcntl.h>
#include <google/protobuf/arena.h>
#include <unistd.h>

#include "onnx.pb.h"
#include "tools/benchmarks/sample.h"

int main(int argc, char** argv) {
  using google::protobuf::Arena;
  using sample::Require;
  const sample::Arguments arguments(argc, argv);
  sample::MeasureCommonWork<onnx::ModelProto>(arguments);
  if (const bool reads = arguments.work == "read_in_arena";
      reads || arguments.work == "parse_in_arena") {
    const std::string bytes = sample::ReadFile(arguments.file);
    sample::Measure([&] {
      Arena arena;
      sample::Parse(*onnx::ModelProto::default_instance().New(&arena), bytes, reads);
    });
  }
  onnx::ModelProto model;
  const auto load = [&] {
    Require(model.ParseFromFileDescriptor(open(arguments.file.c_str(), O_RDONLY)), "load");
  };
  if (arguments.work == "load") sample::Measure(load);
  load();
  sample::Measure([&] {
    const int file = open(arguments.output.c_str(), O_WRONLY | O_CREAT, 0644);
    Require(model.SerializeToFileDescriptor(file) && close(file) == 0, "save");
  });
}
