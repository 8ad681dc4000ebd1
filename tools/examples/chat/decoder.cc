#include "decoder.h"

#include <onnxlight/cpu/cpu.h>

#include <algorithm>
#include <numeric>
#include <vector>

using namespace onnx::core::runtime;

namespace {

// A cache has the shape [batch, heads, tokens, head size].
Tensor EmptyCache(const Port& past, int64_t head_size) {
  if (past.type == nullptr || past.type->tensor_type().shape().dim_size() != 4) {
    throw std::runtime_error("input " + onnx::utils::Quoted(past.name) + " must have four axes");
  }
  const auto& type = past.type->tensor_type();
  if (type.shape().dim(3).has_dim_value()) head_size = type.shape().dim(3).dim_value();
  const int64_t heads = type.shape().dim(1).dim_value();
  return Tensor(static_cast<DataType>(type.elem_type()), {1, heads, 0, head_size});
}

}  // namespace

Decoder::Decoder(const std::string& model, int64_t head_size)
    : session_(RuntimeSession::Load(model)) {
  session_.SetBackends({onnx::cpu::TunedBackend()});
  context_.set_num_threads(-1);  // One for each CPU.

  // Exporters name these differently, but list the "past" inputs as they do the "present" outputs.
  std::vector<Port> pasts;
  for (const Port& input : session_.inputs()) {
    if (input.name.starts_with("past")) pasts.push_back(input);
  }
  std::vector<Port> presents;
  for (const Port& output : session_.outputs()) {
    if (output.name.starts_with("present")) presents.push_back(output);
  }
  if (pasts.empty() || pasts.size() != presents.size()) {
    throw std::runtime_error(model + " is not a decoder with past inputs and present outputs");
  }
  for (size_t i = 0; i < pasts.size(); ++i) {
    binding_.SetInput(pasts[i].name, EmptyCache(pasts[i], head_size));
    binding_.Carry(presents[i].name, pasts[i].name);
  }
}

void Decoder::Run(std::span<const int64_t> tokens) {
  const int64_t count = std::ssize(tokens);
  binding_.SetInput("input_ids", Tensor::Borrow(kInt64, {1, count}, tokens.data()));
  if (session_.FindInput("position_ids")) {
    std::vector<int64_t> positions(tokens.size());
    std::iota(positions.begin(), positions.end(), length_);
    binding_.SetInput("position_ids", Tensor::Of({1, count}, positions));
  }
  length_ += count;
  const std::vector<int64_t> ones(static_cast<size_t>(length_), 1);
  binding_.SetInput("attention_mask", Tensor::Of({1, length_}, ones));
  binding_.Run(context_);
}

int64_t Decoder::Append(std::span<const int64_t> tokens) {
  // A run scores the whole vocabulary for each token, so a long prompt would take gigabytes.
  constexpr size_t kTokensInARun = 256;
  for (size_t at = 0; at < tokens.size(); at += kTokensInARun) {
    Run(tokens.subspan(at, std::min(kTokensInARun, tokens.size() - at)));
  }
  const Tensor& logits = binding_.output("logits").tensor();
  const auto scores = logits.Values<float>().last(static_cast<size_t>(logits.dim(-1)));
  return std::max_element(scores.begin(), scores.end()) - scores.begin();
}
