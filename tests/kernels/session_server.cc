// Runs models for the Python tests, so that each needs no process of its own, and a crash fails
// only one. A message is a 64-bit length and that many bytes.
//   request: a ModelProto, and a SequenceProto of named optionals
//   reply:   nothing, and such a SequenceProto, whose name lists the operators run; or an error,
//   and
//            the name of its type
// If the request has a name, that is a memory limit, and the session's report follows the outputs.
// Arguments: BACKEND THREADS [MEMORY_LIMIT CPU_SECONDS]
#include <sys/time.h>

#include <csignal>
#include <iostream>
#include <set>

#include "kernel_dispatch_table.h"
#include "onnxlight/kernels/kernels.h"
#include "onnxlight/wire/error.h"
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

Value Texts(const std::vector<std::string>& texts) {
  return Tensor::Of({std::ssize(texts)}, texts);
}

// Lists of texts: four for the session, and then one for each node.
Value AsValue(const SessionReport& report) {
  Sequence lists;
  lists.items = {Texts(report.backends), Texts(report.notes), Texts(report.warnings),
                 Texts({std::to_string(report.packed_bytes)})};
  for (const NodeReport& node : report.nodes) {
    std::vector<std::string> fields{node.name,
                                    node.domain,
                                    node.op_type,
                                    HandlingName(node.handling),
                                    node.backend,
                                    node.reason,
                                    std::to_string(node.fallbacks),
                                    node.fallback_reason};
    for (const OriginalNode& original : node.fused_from) {
      fields.insert(fields.end(), {original.op_type, original.name});
    }
    lists.items.push_back(Texts(fields));
  }
  return lists;
}

const char* TypeOfError(const std::exception& error) {
  if (dynamic_cast<const MemoryLimitError*>(&error) != nullptr) return "memory limit";
  constexpr const char* kNames[] = {"other", "bad model", "unsupported", "bad input"};
  return kNames[wire::BlameOf(error)];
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
  const bool wants_report = !message.name().empty();
  if (wants_report) rt.set_memory_limit(std::stoul(message.name()));
  const RuntimeSession session(std::move(model));
  std::set<std::string> operators;
  rt.set_profiler([&](const NodeProto& node, int64_t) { operators.insert(node.op_type()); });
  const NamedValues outputs = session.Run(inputs, rt);
  message.Clear();
  for (const std::string& name : operators) *message.mutable_name() += name + ' ';
  for (const Port& port : session.outputs()) {
    *message.add_optional_values() = ToOptionalProto(outputs.at(port.name));
  }
  if (wants_report) *message.add_optional_values() = ToOptionalProto(AsValue(session.Report()));
  return message.SerializeAsString();
}

int Serve(const std::string& backend, int threads, size_t memory_limit, int seconds) {
  onnx_kernels::RegisterKernelFunctions();
#ifdef ONNXLIGHT_WITH_CPU
  if (backend == "cpu") cpu::RegisterBackend();
  if (backend == "cpu-bf16") {
    AddDefaultBackend(cpu::TunedBackendWith({.precision = cpu::Precision::kBfloat16}));
  }
  if (backend == "cpu-float-activations") {
    AddDefaultBackend(cpu::TunedBackendWith({.float_activations = true}));
  }
#else
  if (backend.starts_with("cpu")) return 2;
#endif
  RuntimeContext rt;
  rt.set_num_threads(threads);
  std::ios::sync_with_stdio(false);
  for (std::string model, inputs; Receive(model) && Receive(inputs);) {
    std::string outputs;
    rt.set_memory_limit(memory_limit);
    LimitTime(rt, seconds);
    try {
      outputs = Answer(model, inputs, rt);
      Send("");
    } catch (const std::exception& error) {
      Send(error.what());
      outputs = TypeOfError(error);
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
