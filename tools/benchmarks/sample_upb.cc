// upb, the C library that Python's protobuf parses with, through its generated tables.
#include "onnx.upb.h"
#include "tools/benchmarks/sample.h"

int main(int argc, char** argv) {
  const sample::Arguments arguments(argc, argv);
  sample::Require(arguments.work == "parse", "upb's only work is parse");
  const std::string bytes = sample::ReadFile(arguments.file);
  sample::Measure([&] {
    upb_Arena* arena = upb_Arena_New();
    sample::Require(onnx_ModelProto_parse(bytes.data(), bytes.size(), arena) != nullptr, "parse");
    upb_Arena_Free(arena);
  });
}
