#include <algorithm>
#include <utility>
#include <vector>

#include "onnxlight/core/registry.h"
#include "onnxlight/kernels/sequence/parts.h"
#include "onnxlight/kernels/toolkit/slices.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

// `last` is the highest position allowed. A negative one counts from `size`.
int64_t ReadPosition(const Tensor& given, int64_t size, int64_t last) {
  const int64_t position = ReadInt(given, "position");
  Require(position >= -size && position <= last,
          {"position ", position, " is outside [", -size, ", ", last, "]"});
  return position < 0 ? position + size : position;
}

int64_t InputLength(const RuntimeContext& rt) {
  return std::ssize(rt.InputValue(0).sequence().items);
}

void RequireFits(const Sequence& sequence, const Tensor& item) {
  const DataType type =
      sequence.items.empty() ? sequence.element_type : sequence.items[0].tensor().type();
  if (type != kUndefined) RequireType(item, type, "each tensor of the sequence");
}

void Append(Sequence& sequence, const Tensor& item) {
  RequireFits(sequence, item);
  sequence.element_type = item.type();
  sequence.items.emplace_back(item);
}

// Tensors that are empty or share their elements cost nothing, so the list itself has to fit.
void RequireMemoryForList(RuntimeContext& rt, int64_t count) {
  rt.Allocate(kUint8, {count, int64_t{sizeof(Value)}});
}

class SequenceEmpty final : public KernelBase {
 public:
  explicit SequenceEmpty(Attributes& attrs) : type_(attrs.Type("dtype", kFloat)) {}
  void Run(RuntimeContext& rt) override { rt.SetOutput(0, Sequence{type_, {}}); }

 private:
  DataType type_;
};

void SequenceConstruct(RuntimeContext& rt) {
  Sequence sequence;
  for (int i = 0; i < rt.input_count(); ++i) Append(sequence, rt.Input(i));
  rt.SetOutput(0, std::move(sequence));
}

void SequenceLength(RuntimeContext& rt) { *rt.Output<int64_t>(0, {}) = InputLength(rt); }

void SequenceAt(RuntimeContext& rt) {
  const int64_t size = InputLength(rt);
  rt.SetOutput(0, rt.InputValue(0).sequence().items[ReadPosition(rt.Input(1), size, size - 1)]);
}

// Takes the list over where it can, so that a loop of appends is linear.
void SequenceInsert(RuntimeContext& rt) {
  const int64_t size = InputLength(rt);
  const int64_t position = rt.HasInput(2) ? ReadPosition(rt.Input(2), size, size) : size;
  const Tensor& item = rt.Input(1);
  RequireFits(rt.InputValue(0).sequence(), item);
  Value result = rt.TakeInput(0);
  Sequence& sequence = result.mutable_sequence();
  if (sequence.items.size() == sequence.items.capacity()) RequireMemoryForList(rt, size + 1);
  sequence.element_type = item.type();
  sequence.items.emplace(sequence.items.begin() + position, item);
  rt.SetOutput(0, std::move(result));
}

void SequenceErase(RuntimeContext& rt) {
  const int64_t size = InputLength(rt);
  Require(size > 0, {"the sequence is empty"});
  const int64_t position = rt.HasInput(1) ? ReadPosition(rt.Input(1), size, size - 1) : size - 1;
  Value result = rt.TakeInput(0);
  std::vector<Value>& items = result.mutable_sequence().items;
  items.erase(items.begin() + position);
  rt.SetOutput(0, std::move(result));
}

class SplitToSequence final : public KernelBase {
 public:
  explicit SplitToSequence(Attributes& attrs)
      : axis_(attrs.Int("axis", 0)), keep_axis_(attrs.Bool("keepdims", true)) {}

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    const int axis = Axis(axis_, x.rank());
    const int64_t total = x.dim(axis);
    const Tensor* split = rt.OptionalInput(1);
    if (split != nullptr && split->empty()) split = nullptr;
    const bool is_listed = split != nullptr && split->rank() > 0;
    const Shape lengths = split != nullptr ? ReadInts(*split, "split") : Shape{1};
    if (is_listed) {
      RequirePartition(lengths, total);
    } else {
      Require(lengths[0] > 0, {"split is ", lengths[0], ", but must be positive"});
    }
    const int64_t count = is_listed ? lengths.rank() : CeilDiv(total, lengths[0]);
    RequireMemoryForList(rt, count);

    Sequence pieces{x.type(), {}};
    pieces.items.reserve(count);
    Shape without_axis = x.shape();
    without_axis.erase(axis);
    for (int64_t i = 0, start = 0; i < count; ++i) {
      const int64_t length = std::min(lengths[is_listed ? i : 0], total - start);
      const Tensor piece = SliceAlong(rt, x, axis, start, length);
      pieces.items.emplace_back(split != nullptr || keep_axis_ ? piece
                                                               : piece.Reshaped(without_axis));
      start += length;
    }
    rt.SetOutput(0, std::move(pieces));
  }

 private:
  int64_t axis_;
  bool keep_axis_;
};

class ConcatFromSequence final : public KernelBase {
 public:
  explicit ConcatFromSequence(Attributes& attrs)
      : axis_(attrs.Int("axis")), stack_(attrs.Bool("new_axis", false)) {}

  void Run(RuntimeContext& rt) override {
    const std::vector<Value>& items = rt.InputValue(0).sequence().items;
    const auto part = [&](int64_t i) -> const Tensor& { return items[i].tensor(); };
    rt.SetOutput(0, Joined(rt, std::ssize(items), part, axis_, stack_));
  }

 private:
  int64_t axis_;
  bool stack_;
};

Sequences PackSequenceMap(RuntimeContext& /*rt*/, const Sequence& /*input*/,
                          const std::vector<Tensors>& outputs) {
  Sequences packed(outputs.size());
  for (size_t k = 0; k < outputs.size(); ++k) {
    for (const Tensor& item : outputs[k]) Append(packed[k], item);
  }
  return packed;
}

}  // namespace

void RegisterSequences() {
  Register<SequenceEmpty>("SequenceEmpty", {0, 0});
  Register("SequenceConstruct", {1, kMany}, SequenceConstruct);
  Register("SequenceLength", {1, 1}, SequenceLength);
  Register("SequenceAt", {2, 2}, SequenceAt);
  Register("SequenceInsert", {2, 3}, SequenceInsert);
  Register("SequenceErase", {1, 2}, SequenceErase);
  Register<SplitToSequence>("SplitToSequence", {1, 2});
  Register<ConcatFromSequence>("ConcatFromSequence", {1, 1});
  if (!GetSequenceMapPackFn()) RegisterSequenceMapPackFn(PackSequenceMap);
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
