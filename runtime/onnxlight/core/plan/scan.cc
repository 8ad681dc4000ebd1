#include <algorithm>
#include <iterator>

#include "onnxlight/core/plan/executor.h"
#include "onnxlight/core/plan/iteration.h"
#include "onnxlight/core/plan/trial.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {
namespace {

std::vector<int64_t> OneForEach(Attributes& attrs, const char* name, int64_t count) {
  std::vector<int64_t> values = attrs.Ints(name);
  if (values.empty()) values.resize(count);
  if (std::ssize(values) != count) {
    wire::Fail({"attribute \"", name, "\" has ", values.size(), " entries, and needs ", count});
  }
  return values;
}

std::vector<int64_t> Directions(Attributes& attrs, const char* name, int64_t count) {
  std::vector<int64_t> directions = OneForEach(attrs, name, count);
  for (const int64_t direction : directions) {
    if (direction != 0 && direction != 1) wire::Fail({"direction ", direction, " is not 0 or 1"});
  }
  return directions;
}

class Scan final : public KernelBase {
 public:
  Scan(const Step& step, Attributes& attrs)
      : is_batched_(step.opset > 0 && step.opset < 9),
        input_count_(attrs.input_count() - (is_batched_ ? 1 : 0)),
        body_(BodyOf(step, attrs, "body", input_count_, attrs.output_count())) {
    const int64_t scanned = attrs.Int("num_scan_inputs");
    if (scanned < 1 || scanned > input_count_ ||
        input_count_ - scanned > std::ssize(body_.outputs)) {
      wire::Fail({"num_scan_inputs ", scanned, " does not fit its inputs and outputs"});
    }
    states_ = input_count_ - static_cast<int>(scanned);
    const int64_t produced = std::ssize(body_.outputs) - states_;
    if (is_batched_) {
      input_directions_ = Directions(attrs, "directions", scanned);
      input_axes_.resize(scanned);
      output_directions_.resize(produced);
      output_axes_.resize(produced);
    } else {
      input_directions_ = Directions(attrs, "scan_input_directions", scanned);
      input_axes_ = OneForEach(attrs, "scan_input_axes", scanned);
      output_directions_ = Directions(attrs, "scan_output_directions", produced);
      output_axes_ = OneForEach(attrs, "scan_output_axes", produced);
    }
  }

  void Run(RuntimeContext& rt) override {
    Tensors inputs;
    for (int index = 0; index < input_count_; ++index) {
      inputs.push_back(std::move(rt.TakeInput(index + (is_batched_ ? 1 : 0)).mutable_tensor()));
    }
    Tensors outputs =
        is_batched_ ? RunBatch(rt, inputs) : RunOne(rt, std::move(inputs), std::nullopt);
    for (int index = 0; index < rt.output_count(); ++index) {
      rt.SetOutput(index, std::move(outputs[index]));
    }
  }

 private:
  // With fewer `steps` than the inputs are long, the outputs end in zeros.
  Tensors RunOne(RuntimeContext& rt, Tensors inputs, std::optional<int64_t> steps) const {
    std::vector<int> axes;
    int64_t length = 0;
    for (size_t scan = 0; scan < input_axes_.size(); ++scan) {
      const Tensor& input = inputs[states_ + scan];
      axes.push_back(CheckedAxis(input_axes_[scan], input.rank()));
      if (scan != 0 && input.dim(axes[scan]) != length) {
        wire::Fail({"the scan inputs have lengths ", length, " and ", input.dim(axes[scan])});
      }
      length = input.dim(axes[scan]);
    }
    const int64_t count = steps.value_or(length);
    if (steps && (count < 1 || count > length)) {
      wire::Fail({"sequence length ", count, " is outside [1, ", length, "]"});
    }
    std::vector<Value> values(std::make_move_iterator(inputs.begin()),
                              std::make_move_iterator(inputs.begin() + states_));
    std::vector<Stack> scans;
    scans.reserve(output_axes_.size());
    for (int scan = 0; scan < std::ssize(output_axes_); ++scan) {
      scans.emplace_back(body_.graph->output(states_ + scan).type(), output_axes_[scan], length);
    }
    if (count == 0) {
      const auto first_inputs = [&] {
        std::vector<Value> all = values;
        for (size_t scan = 0; scan < axes.size(); ++scan) {
          Shape entry = inputs[states_ + scan].shape();
          entry.erase(axes[scan]);
          all.emplace_back(rt.Zeros(inputs[states_ + scan].type(), entry));
        }
        return all;
      };
      FindEntryTypes(rt, body_, first_inputs, states_, scans);
    }
    for (int64_t step = 0; step < count; ++step) {
      for (size_t scan = 0; scan < axes.size(); ++scan) {
        const int64_t position = input_directions_[scan] == 0 ? step : count - 1 - step;
        values.emplace_back(EntryAt(rt, inputs[states_ + scan], axes[scan], position));
      }
      RunBlock(body_, rt, values);
      for (size_t scan = 0; scan < scans.size(); ++scan) {
        const int64_t position = output_directions_[scan] == 0 ? step : count - 1 - step;
        scans[scan].Put(rt, position, values[states_ + scan].tensor());
      }
      values.resize(states_);
    }
    Tensors outputs;
    for (const Value& state : values) outputs.push_back(state.tensor());
    for (const Stack& scan : scans) outputs.push_back(scan.Finish(rt));
    return outputs;
  }

  // In opset 8 everything has a batch axis in front, and the first input gives each item's length.
  Tensors RunBatch(RuntimeContext& rt, const Tensors& inputs) const {
    const int64_t batch = inputs[0].dim(0);
    const Tensor* lengths = rt.OptionalInput(0);
    const auto has_batch = [&](const Tensor& input) { return input.dim(0) == batch; };
    if (!std::ranges::all_of(inputs, has_batch) ||
        (lengths != nullptr && lengths->size() != batch)) {
      wire::Fail({"its inputs differ in their batch size"});
    }
    std::vector<Stack> results;
    for (const auto& output : body_.graph->output()) results.emplace_back(output.type(), 0, batch);
    for (int64_t item = 0; item < batch; ++item) {
      rt.ThrowIfCancelled();  // Empty sequences never reach the body, which checks too.
      Tensors entries;
      for (const Tensor& input : inputs) entries.push_back(EntryAt(rt, input, 0, item));
      std::optional<int64_t> steps;
      if (lengths != nullptr) steps = lengths->Data<int64_t>()[item];
      const Tensors outputs = RunOne(rt, std::move(entries), steps);
      for (size_t index = 0; index < outputs.size(); ++index) {
        results[index].Put(rt, item, outputs[index]);
      }
    }
    Tensors outputs;
    for (const Stack& result : results) outputs.push_back(result.Finish(rt));
    return outputs;
  }

  bool is_batched_;
  int input_count_;
  const Block& body_;
  int states_ = 0;
  std::vector<int64_t> input_directions_;
  std::vector<int64_t> input_axes_;
  std::vector<int64_t> output_directions_;
  std::vector<int64_t> output_axes_;
};

}  // namespace

std::unique_ptr<KernelBase> MakeScanKernel(const Step& step, Attributes& attrs) {
  return std::make_unique<Scan>(step, attrs);
}

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
