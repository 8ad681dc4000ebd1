#include <onnxlight/onnx.h>

#include <thread>

#include "tools/benchmarks/sample.h"

int main(int argc, char** argv) {
  using namespace ONNX_LIGHT_NAMESPACE;
  const sample::Arguments arguments(argc, argv);
  sample::MeasureCommonWork<ModelProto>(arguments);
  ParseOptions options;
  options.num_threads = arguments.threads;
  options.no_copy = arguments.work == "no_copy";
  options.skip_raw_data = arguments.work == "skip";
  if (arguments.work == "load_mapped") options.file_load_mode = FileLoadMode::kMmap;
  if (arguments.work == "parse_with_options") {
    const std::string bytes = sample::ReadFile(arguments.file);
    sample::Measure([&] { ModelProto().ParseFromString(bytes, options); });
  }
  ModelProto model;
  if (arguments.work == "parse_and_keep") {
    const std::string bytes = sample::ReadFile(arguments.file);
    sample::Measure([&] { model.ParseFromString(bytes, options); });
  }
  // Two threads that share nothing: the most that the machine gives for this work.
  if (arguments.work == "parse_twice") {
    const std::string bytes = sample::ReadFile(arguments.file);
    const auto parse = [&] { sample::Require(ModelProto().ParseFromString(bytes), "parse"); };
    sample::Measure([&] {
      const std::jthread other(parse);
      parse();
    });
  }
  if (arguments.work != "save")
    sample::Measure([&] { model = LoadModel(arguments.file, options); });
  model = LoadModel(arguments.file, options);
  SerializeOptions saving;
  saving.num_threads = arguments.threads;
  sample::Measure([&] { sample::Require(SaveModel(model, arguments.output, saving), "save"); });
}
