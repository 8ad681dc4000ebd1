#include <onnxlight/onnx.h>

#include <thread>

#include "tools/benchmarks/sample.h"

namespace {

using ONNX_LIGHT_NAMESPACE::GraphProto;

template <class Field>
void MoveSecondHalf(Field& from, Field& to) {
  std::vector<typename Field::pointer> half(static_cast<size_t>(from.size() / 2));
  const auto count = static_cast<int>(half.size());
  from.ExtractSubrange(from.size() - count, count, half.data());
  to.Reserve(count);
  for (const auto element : half) to.AddAllocated(element);
}

// What a destructor that may start threads could do.
void FreeOnTwoThreads(GraphProto& graph) {
  GraphProto half;
  MoveSecondHalf(*graph.mutable_node(), *half.mutable_node());
  MoveSecondHalf(*graph.mutable_value_info(), *half.mutable_value_info());
  const std::jthread other([&] { half.Clear(); });
  graph.Clear();
}

}  // namespace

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
  if (arguments.work == "parse_and_share_freeing") {
    const std::string bytes = sample::ReadFile(arguments.file);
    sample::Measure([&] {
      model.ParseFromString(bytes, options);
      FreeOnTwoThreads(*model.mutable_graph());
    });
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
