// Runs models for the Python tests, so that each needs no process of its own, and a crash fails
// only one. A message is a 64-bit length and that many bytes.
//   request: a ModelProto, and a SequenceProto of named optionals
//   reply:   an error or nothing, and such a SequenceProto, whose name lists the operators run
// Arguments: BACKEND THREADS [MEMORY_LIMIT CPU_SECONDS]
#include <sys/time.h>

#include <csignal>
#include <iostream>
#include <set>

#include "kernel_dispatch_table.h"
#include "onnxlight/kernels/kernels.h"
#ifdef ONNXLIGHT_WITH_CPU
#include "onnxlight/cpu/cpu.h"
#endif

namespace ONNX_LIGHT_NAMESPACE::core::runtime {
namespace {

constexpr size_t kMemoryLimit = size_t{2} << 30;

// Cancels a run after that much CPU time, and ends the process if it goes on for as long again.
void LimitTime(RuntimeContext& rt, int seconds) {
  static RuntimeContext* context = nullptr;
  context = &rt;
  struct sigaction action = {};
  action.sa_handler = [](int) { context->Cancel(); };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(SIGPROF, &action, nullptr);
  const itimerval timer = {{seconds, 0}, {seconds, 0}};
  setitimer(ITIMER_PROF, &timer, nullptr);
  rt.Resume();
}

bool Receive(std::string& bytes) {
  uint64_t size = 0;
  std::cin.read(reinterpret_cast<char*>(&size), sizeof size);
  bytes.resize(size);
  return std::cin.read(bytes.data(), static_cast<std::streamsize>(size)).good();
}

void Send(const std::string& bytes) {
  const uint64_t size = bytes.size();
  std::cout.write(reinterpret_cast<const char*>(&size), sizeof size) << bytes << std::flush;
}

std::string Answer(const std::string& model_bytes, const std::string& input_bytes,
                   RuntimeContext& rt) {
  ModelProto model;
  SequenceProto message;
  if (!model.ParseFromString(model_bytes) || !message.ParseFromString(input_bytes)) {
    throw std::runtime_error("the request does not parse");
  }
  NamedValues inputs;
  for (const OptionalProto& input : message.optional_values()) {
    inputs[input.name()] = FromProto(input);
  }
  const RuntimeSession session(std::move(model));
  std::set<std::string> operators;
  rt.set_profiler([&](const NodeProto& node, int64_t) { operators.insert(node.op_type()); });
  const NamedValues outputs = session.Run(inputs, rt);
  message.Clear();
  for (const std::string& name : operators) *message.mutable_name() += name + ' ';
  for (const Port& port : session.outputs()) {
    *message.add_optional_values() = ToOptionalProto(outputs.at(port.name));
  }
  return message.SerializeAsString();
}

int Serve(const std::string& backend, int threads, size_t memory_limit, int seconds) {
  onnx_kernels::RegisterKernelFunctions();
#ifdef ONNXLIGHT_WITH_CPU
  if (backend == "cpu") cpu::RegisterBackend();
#else
  if (backend == "cpu") return 2;
#endif
  RuntimeContext rt;
  rt.set_num_threads(threads);
  rt.set_memory_limit(memory_limit);
  std::ios::sync_with_stdio(false);
  for (std::string model, inputs; Receive(model) && Receive(inputs);) {
    std::string outputs;
    LimitTime(rt, seconds);
    try {
      outputs = Answer(model, inputs, rt);
      Send("");
    } catch (const std::exception& error) {
      Send(error.what());
    }
    Send(outputs);
  }
  return 0;
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime

int main(int argc, char** argv) {
  using namespace ONNX_LIGHT_NAMESPACE::core::runtime;
  if (argc == 3) return Serve(argv[1], std::stoi(argv[2]), kMemoryLimit, 0);
  if (argc != 5) return 2;
  return Serve(argv[1], std::stoi(argv[2]), std::stoul(argv[3]), std::stoi(argv[4]));
}
