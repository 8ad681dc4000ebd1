#include "onnxlight/core/plan/control_flow.h"

#include <algorithm>

#include "onnxlight/core/kernel_factory.h"
#include "onnxlight/core/plan/context_state.h"
#include "onnxlight/core/plan/executor.h"
#include "onnxlight/core/plan/iteration.h"
#include "onnxlight/core/plan/trial.h"
#include "onnxlight/ops/table.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {
namespace {

template <class T>
T OnlyElement(const Value& value, const char* what) {
  if (!value.is_tensor() || value.tensor().size() != 1 || value.tensor().type() != kTypeOf<T>) {
    wire::Fail({what, " must be one ", tensors::NameOf(kTypeOf<T>), ", not ", value.Describe()});
  }
  return *value.tensor().Data<T>();
}

class If final : public KernelBase {
 public:
  If(const Step& step, Attributes& attrs)
      : then_(BodyOf(step, attrs, "then_branch", 0, attrs.output_count())),
        else_(BodyOf(step, attrs, "else_branch", 0, attrs.output_count())) {
    CheckArity(*step.node, {1, 1, kMany});
  }

  void Run(RuntimeContext& rt) override {
    std::vector<Value> values;
    RunBlock(OnlyElement<bool>(rt.InputValue(0), "the condition") ? then_ : else_, rt, values);
    for (int index = 0; index < rt.output_count(); ++index) {
      rt.SetOutput(index, std::move(values[index]));
    }
  }

 private:
  const Block& then_;
  const Block& else_;
};

class Loop final : public KernelBase {
 public:
  Loop(const Step& step, Attributes& attrs)
      : carried_(std::max(attrs.input_count() - 2, 0)),
        body_(BodyOf(step, attrs, "body", 2 + carried_,
                     1 + std::max(carried_, attrs.output_count()))) {}

  void Run(RuntimeContext& rt) override {
    int64_t trips =
        rt.HasInput(0) ? OnlyElement<int64_t>(rt.InputValue(0), "the trip count") : INT64_MAX;
    if (rt.state().at.is_trial) trips = std::min<int64_t>(trips, 1);
    // Between iterations: the condition, then the carried values.
    std::vector<Value> values;
    values.push_back(rt.HasInput(1) ? rt.InputValue(1) : Scalar(rt, 1, true));
    for (int index = 0; index < carried_; ++index) values.push_back(rt.TakeInput(2 + index));
    std::vector<Stack> scans;
    for (int index = carried_; index < rt.output_count(); ++index) {
      scans.emplace_back(body_.graph->output(1 + index).type());
    }
    if (!scans.empty() && (trips <= 0 || !OnlyElement<bool>(values[0], "the condition"))) {
      const auto first_inputs = [&] {
        std::vector<Value> all{Scalar(rt, 0, int64_t{0})};
        all.insert(all.end(), values.begin(), values.end());
        return all;
      };
      FindEntryTypes(rt, body_, first_inputs, 1 + carried_, scans);
    }
    for (int64_t trip = 0; trip < trips && OnlyElement<bool>(values[0], "the condition"); ++trip) {
      values.insert(values.begin(), Scalar(rt, 0, trip));
      RunBlock(body_, rt, values);
      for (size_t scan = 0; scan < scans.size(); ++scan) {
        scans[scan].Put(rt, trip, values[1 + carried_ + scan].tensor());
      }
      values.resize(1 + carried_);
    }
    for (int index = 0; index < rt.output_count(); ++index) {
      if (index < carried_) {
        rt.SetOutput(index, std::move(values[1 + index]));
      } else {
        rt.SetOutput(index, scans[index - carried_].Finish(rt));
      }
    }
  }

 private:
  // Of shape [1] where the body declares its input so, as some exporters do.
  template <class T>
  Value Scalar(RuntimeContext& rt, int body_input, T value) const {
    const int rank = body_.graph->input(body_input).type().tensor_type().shape().dim_size();
    Tensor tensor = rt.Allocate(kTypeOf<T>, rank == 0 ? Shape() : Shape{1});
    *tensor.MutableData<T>() = value;
    return tensor;
  }

  int carried_;
  const Block& body_;
};

class SequenceMap final : public KernelBase {
 public:
  SequenceMap(const Step& step, Attributes& attrs)
      : body_(BodyOf(step, attrs, "body", attrs.input_count(), attrs.output_count())) {
    CheckArity(*step.node, {1, kMany, kMany});
  }

  void Run(RuntimeContext& rt) override {
    // One that came after the session was prepared may fill the gap.
    const SequenceMapPackFn& own_pack = KernelSourcesOf(rt).pack;
    const SequenceMapPackFn& pack = own_pack ? own_pack : GetSequenceMapPackFn();
    if (!pack) {
      wire::Fail(wire::kUnsupported,
                 {"no SequenceMapPackFn is registered; RegisterKernelFunctions sets one"});
    }
    const Sequence& first = rt.InputValue(0).sequence();
    for (int index = 1; index < rt.input_count(); ++index) {
      const Value& input = rt.InputValue(index);
      if (input.is_sequence() && input.sequence().items.size() != first.items.size()) {
        wire::Fail({"input ", index, " is a ", input.Describe(), ", and input 0 one of ",
                    first.items.size()});
      }
    }
    std::vector<Tensors> outputs(rt.output_count());
    std::vector<Value> values;
    for (size_t item = 0; item < first.items.size(); ++item) {
      values.clear();
      for (int index = 0; index < rt.input_count(); ++index) {
        const Value& input = rt.InputValue(index);
        values.push_back(input.is_sequence() ? input.sequence().items[item] : input);
      }
      RunBlock(body_, rt, values);
      for (size_t index = 0; index < outputs.size(); ++index) {
        outputs[index].push_back(values[index].tensor());
      }
    }
    Sequences packed = pack(rt, first, outputs);
    for (int index = 0; index < std::min<int64_t>(std::ssize(packed), rt.output_count()); ++index) {
      if (packed[index].items.empty()) {
        packed[index].element_type =
            static_cast<DataType>(body_.graph->output(index).type().tensor_type().elem_type());
      }
      rt.SetOutput(index, std::move(packed[index]));
    }
  }

 private:
  const Block& body_;
};

}  // namespace

bool IsControlFlow(const NodeProto& node) {
  const ops::Operator* op = ops::FindOperator(node.domain(), node.op_type());
  return op != nullptr && op->Is(ops::kControlFlow);
}

std::unique_ptr<KernelBase> MakeControlFlowKernel(const Step& step) {
  const std::string& op = step.node->op_type();
  Attributes attrs(*step.node);
  std::unique_ptr<KernelBase> kernel;
  if (op == "If") kernel = std::make_unique<If>(step, attrs);
  if (op == "Loop") kernel = std::make_unique<Loop>(step, attrs);
  if (op == "Scan") kernel = MakeScanKernel(step, attrs);
  if (op == "SequenceMap") kernel = std::make_unique<SequenceMap>(step, attrs);
  attrs.CheckAllRead();
  return kernel;
}

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
