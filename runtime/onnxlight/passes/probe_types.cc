#include <algorithm>

#include "onnxlight/analysis/shapes.h"
#include "onnxlight/core/exchange.h"
#include "onnxlight/core/session.h"
#include "onnxlight/passes/extract.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::passes {
namespace {

namespace runtime = core::runtime;

constexpr size_t kMemoryLimit = size_t{4} << 30;

bool IsDeclared(const ir::Value& value) {
  const TypeProto* type = value.type();
  if (type != nullptr && type->value_case() != TypeProto::VALUE_NOT_SET &&
      !type->has_tensor_type()) {
    return true;
  }
  return value.data_type() != 0 && value.shape();
}

struct Guess {
  int64_t size;    // Of every axis that is not static.
  int64_t number;  // Of every integer: 0 is a safe index, and 1 a safe length.
};

runtime::Tensor MadeUp(const ir::Value& input, Guess guess, runtime::RuntimeContext& context) {
  const std::optional<ir::Shape> declared = input.shape();
  if (!declared || input.data_type() == 0) {
    wire::Fail({"the input ", utils::Quoted(input.name()), " is not a tensor of known rank"});
  }
  runtime::Shape shape;
  for (const ir::Dim& dim : *declared) shape.push_back(dim.is_static() ? dim.size() : guess.size);
  runtime::Tensor tensor = context.Zeros(static_cast<tensors::DataType>(input.data_type()), shape);
  if (tensor.type() == tensors::kInt64)
    std::ranges::fill(tensor.MutableValues<int64_t>(), guess.number);
  if (tensor.type() == tensors::kInt32)
    std::ranges::fill(tensor.MutableValues<int32_t>(), guess.number);
  return tensor;
}

TypeProto TypeOf(const runtime::Value& value, const std::string& name) {
  if (value.is_tensor()) {
    return ir::TensorType(value.tensor().type(), ir::Shape(value.tensor().shape().size()));
  }
  if (value.is_sequence()) {
    const runtime::Sequence& sequence = value.sequence();
    const bool shows_type = !sequence.items.empty() && sequence.items[0].is_tensor();
    const int32_t element = shows_type ? sequence.items[0].tensor().type() : sequence.element_type;
    TypeProto type;
    *type.mutable_sequence_type()->mutable_elem_type() = ir::TensorType(element);
    if (element != 0) return type;
  }
  wire::Fail({utils::Quoted(name), " is neither a tensor nor a sequence of them"});
}

// For what has no rule, such as a user's kernel. Returns the first error if no run succeeds.
std::string DeclareFromRun(ir::Model& model, const std::vector<ir::Value*>& wanted) {
  const ir::Model probe = ExtractModel(model, {}, wanted);
  for (ir::Value* output : probe.graph().outputs()) output->mutable_info().clear_type();
  std::optional<runtime::RuntimeSession> session;
  std::string first_error;
  // 2 comes first, since Squeeze drops an axis of 1. Convolutions may need a larger image.
  for (const Guess guess : {Guess{2, 0}, Guess{2, 1}, Guess{1, 0}, Guess{1, 1}, Guess{64, 0}}) {
    try {
      if (!session) session.emplace(ir::encode_model_proto(probe));
      runtime::RuntimeContext context;
      context.set_memory_limit(kMemoryLimit);
      runtime::NamedValues inputs;
      for (const ir::Value* input : probe.graph().inputs()) {
        if (input->initializer() == nullptr) inputs[input->name()] = MadeUp(*input, guess, context);
      }
      const runtime::NamedValues results = session->Run(inputs, context);
      for (ir::Value* value : wanted)
        value->set_type(TypeOf(results.at(value->name()), value->name()));
      return {};
    } catch (const std::exception& error) {
      if (first_error.empty()) first_error = error.what();
    }
  }
  return first_error;
}

}  // namespace

void ProbeTypes(ir::Model& model, const std::vector<ir::Value*>& values) {
  std::vector<ir::Value*> wanted;
  for (ir::Value* value : values) {
    if (!IsDeclared(*value) && std::ranges::count(wanted, value) == 0) wanted.push_back(value);
  }
  if (wanted.empty()) return;
  const analysis::Shapes shapes(model);
  for (ir::Value* value : wanted) analysis::Declare(shapes[value], *value);
  std::erase_if(wanted, [](const ir::Value* value) { return IsDeclared(*value); });
  if (wanted.empty()) return;

  const std::string error = DeclareFromRun(model, wanted);
  for (const ir::Value* value : wanted) {
    if (IsDeclared(*value) || value->data_type() != 0) continue;
    wire::Fail({"the model declares no type and rank for ", utils::Quoted(value->name()),
                ", inference finds none, and a run to find them failed: ", error});
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::passes
