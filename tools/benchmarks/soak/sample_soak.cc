// A server in small: 8 threads answer requests of changing shapes, one thread saves new versions of
// the model, and one reloads it while the next is being saved. Prints its figures as JSON.
// Usage: sample_soak MODEL RELOADS
#include <algorithm>
#include <atomic>
#include <mutex>
#include <numeric>
#include <random>
#include <thread>

#include "onnxlight/core/session.h"
#include "onnxlight/cpu/cpu.h"
#include "tools/benchmarks/sample.h"

namespace {

using namespace ONNX_LIGHT_NAMESPACE;
using namespace ONNX_LIGHT_NAMESPACE::core::runtime;

constexpr int kServers = 8;
constexpr int64_t kWidth = 512;
constexpr const char* kWeights[] = {"a", "b", "c"};

// Each weight has a data file of 1 MiB to itself, and "version" is inline. All their elements are
// the version, so that each of the four outputs tells from which save its weight came.
ModelProto MakeVersion(int version) {
  ModelProto model;
  model.set_ir_version(10);
  model.add_opset_import()->set_version(21);
  GraphProto& graph = *model.mutable_graph();
  ValueInfoProto& input = *graph.add_input();
  input.set_name("x");
  TypeProto::Tensor& type = *input.mutable_type()->mutable_tensor_type();
  type.set_elem_type(TensorProto::FLOAT);
  type.mutable_shape()->add_dim()->set_dim_param("rows");
  type.mutable_shape()->add_dim()->set_dim_value(kWidth);
  const auto add = [&](const char* op_type, const std::string& weight, int64_t width) {
    const std::vector<float> values(static_cast<size_t>(width * width),
                                    static_cast<float>(version));
    *graph.add_initializer() = tensors::MakeTensor(weight, {width, width}, values);
    NodeProto& node = *graph.add_node();
    node.set_op_type(op_type);
    node.add_input("x");
    node.add_input(weight);
    node.add_output("by_" + weight);
    graph.add_output()->set_name(node.output(0));
  };
  add("Mul", "version", 1);
  for (const char* weight : kWeights) add("MatMul", weight, kWidth);
  return model;
}

void Save(int version, const std::string& path) {
  SerializeOptions options;
  options.max_external_file_size = 1;
  SaveModel(MakeVersion(version), path, options, "soak.data");
}

// For rows of ones. The sums are whole numbers under 2^24, and so exact.
bool IsOfOneVersion(const NamedValues& outputs, int64_t rows) {
  const float version = outputs.at("by_version").tensor().Values<float>()[0];
  return std::ranges::all_of(kWeights, [&](const std::string& weight) {
    const auto sums = outputs.at("by_" + weight).tensor().Values<float>();
    return std::ranges::count(sums, version * kWidth) == rows * kWidth;
  });
}

double ResidentMegabytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmRSS:") {
  }
  double kib = 0;
  status >> kib;
  return kib * 1024 / 1e6;
}

class Server {
 public:
  void Reload(const std::string& path) {
    auto session = std::make_shared<RuntimeSession>(RuntimeSession::Load(path));
    session->Prepare(loading_);
    const std::lock_guard lock(mutex_);
    session_.swap(session);
  }

  void Serve(unsigned seed) {
    std::mt19937 random(seed);
    RuntimeContext context;
    while (!is_ending) {
      const int64_t rows = std::uniform_int_distribution<int64_t>(1, 64)(random);
      const std::vector<float> ones(static_cast<size_t>(rows * kWidth), 1);
      const NamedValues outputs =
          Session()->Run({{"x", Tensor::Of({rows, kWidth}, ones)}}, context);
      if (!IsOfOneVersion(outputs, rows)) ++wrong;
      ++answers;
    }
  }

  std::atomic<bool> is_ending{false};
  std::atomic<int64_t> answers{0};
  std::atomic<int64_t> wrong{0};

 private:
  std::shared_ptr<const RuntimeSession> Session() {
    const std::lock_guard lock(mutex_);
    return session_;
  }

  RuntimeContext loading_;
  std::mutex mutex_;
  std::shared_ptr<RuntimeSession> session_;
};

}  // namespace

int main(int argc, char** argv) {
  sample::Require(argc == 3, "usage: sample_soak MODEL RELOADS");
  const std::string path = argv[1];
  const int reloads = std::stoi(argv[2]);
  sample::Require(reloads >= 5 && reloads <= 30000, "RELOADS is from 5 to 30,000");
  cpu::RegisterBackend();
  Server server;
  Save(0, path);
  server.Reload(path);
  std::vector<std::thread> servers;
  servers.reserve(kServers);
  for (unsigned i = 0; i < kServers; ++i) servers.emplace_back([&server, i] { server.Serve(i); });

  // The saver does not wait for the reloads, so that they meet it at every step.
  std::atomic<int> saves{0};
  std::thread saver([&] {
    while (!server.is_ending) {
      Save(saves % 30000 + 1, path);
      ++saves;
    }
  });
  std::vector<double> resident;
  for (int reload = 0; reload < reloads; ++reload) {
    while (saves <= reload) std::this_thread::sleep_for(std::chrono::microseconds(500));
    server.Reload(path);
    resident.push_back(ResidentMegabytes());
  }
  server.is_ending = true;
  saver.join();
  for (std::thread& thread : servers) thread.join();

  const int fifth = reloads / 5;
  const auto mean_from = [&](int first) {
    return std::accumulate(&resident[first], &resident[first] + fifth, 0.0) / fifth;
  };
  std::cout << R"({"saves": )" << saves << R"(, "answers": )" << server.answers << R"(, "wrong": )"
            << server.wrong << R"(, "early_mb": )" << mean_from(fifth) << R"(, "late_mb": )"
            << mean_from(reloads - fifth) << "}\n";
}
