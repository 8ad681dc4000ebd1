// Runs the test case in the folder FILE. WORK is "onnxlight", "bf16" for that precision,
// "reference" for the plain kernels, or the library of onnxruntime. Prints the milliseconds from
// the file to the first result, the peak MiB until then, the median milliseconds of later runs, and
// those from the file to a ready session. With "profile" it prints the median microseconds of each
// node.
#include <algorithm>

#include "onnxlight/core/exchange.h"
#include "onnxlight/core/session.h"
#include "onnxlight/cpu/cpu.h"
#include "onnxlight/kernels/kernels.h"
#include "tools/benchmarks/inference/onnxruntime_session.h"

namespace {

using namespace ONNX_LIGHT_NAMESPACE;
using namespace core::runtime;

Tensors ReadInputs(const std::string& folder) {
  Tensors inputs;
  while (true) {
    const std::string path =
        folder + "/test_data_set_0/input_" + std::to_string(inputs.size()) + ".pb";
    if (!std::filesystem::exists(path)) return inputs;
    TensorProto proto;
    sample::Require(proto.ParseFromString(sample::ReadFile(path)), "parse an input");
    inputs.push_back(FromProto(proto));
  }
}

class OurSession {
 public:
  explicit OurSession(Tensors inputs) : tensors_(std::move(inputs)) {}

  void Load(const std::string& path, int threads) {
    context_.set_num_threads(threads);
    session_ = std::make_unique<RuntimeSession>(RuntimeSession::Load(path));
    session_->Prepare(context_);
    size_t next = 0;
    for (const Port& port : session_->inputs()) {
      if (!port.has_default) inputs_[port.name] = tensors_.at(next++);
    }
  }
  void Run() { session_->Run(inputs_, context_); }
  RuntimeContext& context() { return context_; }

 private:
  Tensors tensors_;
  NamedValues inputs_;
  RuntimeContext context_;
  std::unique_ptr<RuntimeSession> session_;
};

double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

// A fast model gets up to 200 runs, and a slow one at least 5.
template <class Session>
double MedianOfRuns(Session& session) {
  std::vector<double> times;
  for (double total = 0; times.size() < 5 || (total < 200 && times.size() < 200);) {
    total += times.emplace_back(sample::Milliseconds([&] { session.Run(); }));
  }
  return Median(times);
}

template <class Session>
[[noreturn]] void Measure(Session session, const sample::Arguments& arguments) {
  const double ready = sample::Milliseconds(
      [&] { session.Load(arguments.file + "/model.onnx", arguments.threads); });
  const double first = ready + sample::Milliseconds([&] { session.Run(); });
  const double peak = sample::PeakMebibytes();
  session.Run();  // onnxruntime lays out its buffers anew in its second run.
  std::cout << first << ' ' << peak << ' ' << MedianOfRuns(session) << ' ' << ready << std::endl;
  std::_Exit(0);
}

void Profile(OurSession session, const sample::Arguments& arguments) {
  session.Load(arguments.file + "/model.onnx", arguments.threads);
  session.Run();
  std::vector<const NodeProto*> order;
  std::map<const NodeProto*, std::vector<double>> times;
  session.context().set_profiler([&](const NodeProto& node, int64_t nanoseconds) {
    if (times[&node].empty()) order.push_back(&node);
    times[&node].push_back(static_cast<double>(nanoseconds) / 1000);
  });
  constexpr int kRuns = 11;
  for (int run = 0; run < kRuns; ++run) session.Run();
  for (const NodeProto* node : order) {
    const double calls = static_cast<double>(times[node].size()) / kRuns;
    std::cout << Median(times[node]) * calls << ' ' << node->op_type() << ' ' << node->name()
              << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const sample::Arguments arguments(argc, argv);
  const Tensors inputs = ReadInputs(arguments.file);
  onnx_kernels::RegisterKernelFunctions();
  if (arguments.work == "reference") Measure(OurSession(inputs), arguments);
  if (arguments.work == "bf16") {
    AddDefaultBackend(cpu::TunedBackendWith({.precision = cpu::Precision::kBfloat16}));
    Measure(OurSession(inputs), arguments);
  }
  cpu::RegisterBackend();
  if (arguments.work == "onnxlight") Measure(OurSession(inputs), arguments);
  if (arguments.work != "profile") {
    Measure(sample::OnnxruntimeSession(arguments.work, inputs), arguments);
  }
  Profile(OurSession(inputs), arguments);
} catch (const std::exception& error) {
  sample::Require(false, error.what());
}
