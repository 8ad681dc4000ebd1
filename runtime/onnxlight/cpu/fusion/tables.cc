// Tables of embeddings. A language model often ties one to its last product, so that two nodes read
// its largest weight, and one of them through a Transpose. Neither should need a copy of its own.
#include <algorithm>
#include <numeric>

#include "onnxlight/core/exchange.h"
#include "onnxlight/cpu/fusion/constants.h"
#include "onnxlight/cpu/fusion/fusions.h"
#include "onnxlight/cpu/fusion/quantized.h"
#include "onnxlight/cpu/support/options.h"
#include "onnxlight/cpu/support/tuned_kernel.h"
#include "onnxlight/model/tensor_values.h"
#include "onnxlight/model/tensor_view.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

bool IsTable(const ir::Value& value) {
  const TensorProto* table = value.constant();
  return table != nullptr && table->dims_size() == 2 && table->dims(0) > 0 && table->dims(1) > 0;
}

bool IsTied(const ir::Value& value) { return value.uses().size() > 1; }

Pattern Swapped(const Pattern& matrix) {
  return Op("Transpose", matrix).Knowing({"perm"}).If(SwapsTwoAxes).Shared();
}

Pattern RowsOf(const Pattern& table) {
  return Op("Gather", table, Any("indices")).With({"axis", 0});
}

// Its operand is the table of bytes "codes", or with `is_swapped` the transpose of that.
Pattern DequantizedTable(bool is_swapped) {
  const Pattern codes = Bytes().If(IsTable).As("codes");
  const auto has_scale_for_each_step = [is_swapped](const Match& match) {
    const int64_t axis = match.node("floats")->Int("axis", 1);
    if (axis < -2 || axis > 1) return false;
    const TensorProto& table = *match["codes"]->constant();
    const int64_t steps = table.dims((axis % 2 != 0) != is_swapped ? 1 : 0);
    const ir::Value* zero = match["zero"];
    return steps <= kMostChannels && !ForChannels(match["scale"], kFloat, steps).empty() &&
           (zero == nullptr || (DimsOf(*zero->constant()) == DimsOf(*match["scale"]->constant()) &&
                                zero->data_type() == table.data_type()));
  };
  return Dequantized(is_swapped ? Swapped(codes) : codes, Constant("scale"),
                     Constant("zero").OrSkipped())
      .As("floats")
      .If(has_scale_for_each_step);
}

bool HasOneScale(const Match& match) { return ir::pattern::NumberIn(match["scale"]).has_value(); }

bool HasScaleForEachRow(const Match& match) {
  return !HasOneScale(match) && match.node("floats")->Int("axis", 1) % 2 == 0;
}

// Transposes the bytes, and not the floats, so that the product can find them.
void SwapBeforeDequantizing(Rewriter& rewriter, const Match& match) {
  ir::Node& transpose = match.root();
  ir::Value* swapped =
      transpose.graph().InsertNode(&transpose, "Transpose", {match["codes"]})->output();
  std::vector<ir::Value*> inputs = match.node("floats")->inputs();
  inputs[0] = swapped;
  std::vector<ir::Attribute> attributes;
  if (!HasOneScale(match)) attributes.emplace_back("axis", HasScaleForEachRow(match) ? 1 : 0);
  rewriter.Replace(transpose, "DequantizeLinear", inputs, std::move(attributes), match.nodes());
}

// Only the rows that a run asks for become floats.
void LookUpBeforeDequantizing(Rewriter& rewriter, const Match& match) {
  ir::Node& lookup = match.root();
  ir::Graph& graph = lookup.graph();
  const auto add = [&](std::string_view op_type, const std::vector<ir::Value*>& inputs,
                       std::vector<ir::Attribute> attributes = {}) {
    ir::Node& node = *graph.InsertNode(&lookup, op_type, inputs, std::move(attributes));
    node.set_name(lookup.name());
    return node.output();
  };
  const auto for_those_rows = [&](ir::Value& parameter) {
    const int64_t count = DimsOf(*parameter.constant()).ElementCount();
    std::vector<int64_t> dims(count == 1 ? 0 : 1, count);
    if (HasScaleForEachRow(match)) dims.push_back(1);
    ir::Value* floats = graph.AddInitializer(tensors::MakeTensor(
        parameter.name(), dims, tensors::ReadValues<float>(*parameter.constant())));
    return HasScaleForEachRow(match) ? add("Gather", {floats, match["indices"]}) : floats;
  };
  ir::Value* rows = add("Gather", {match.node("floats")->input(0), match["indices"]});
  rows = add("Cast", {rows}, {{"to", int{kFloat}}});
  if (match.has("zero")) rows = add("Sub", {rows, for_those_rows(*match["zero"])});
  rewriter.Replace(lookup, "Mul", {rows, for_those_rows(*match["scale"])}, {},
                   {match.node("floats"), &lookup});
}

TensorProto AsUnsigned(const TensorProto& codes) {
  if (codes.data_type() == kUint8) return codes;
  Tensor shifted(kUint8, DimsOf(codes));
  std::ranges::transform(FromProto(codes).Values<int8_t>(), shifted.MutableData<uint8_t>(),
                         [](int8_t code) { return static_cast<uint8_t>(code + 128); });
  return ToProto(shifted);
}

// The rows of a table of bytes are the blocks of MatMulNBits already, which keeps them in 8 bits.
void MultiplyByBytes(Rewriter& rewriter, const Match& match) {
  constexpr int64_t kShortestBlock = 16;
  constexpr int64_t kLongestBlock = 128;
  ir::Value& codes = *match["codes"];
  const int64_t n = codes.constant()->dims(0);
  const int64_t k = codes.constant()->dims(1);
  const int64_t block_size = std::gcd(k, kLongestBlock);
  if (block_size < kShortestBlock || n > kMostChannels || HasScaleForEachRow(match)) return;
  const int64_t blocks = k / block_size;

  ir::Value* in_blocks = rewriter.Derived(codes, "blocks", [&](const TensorProto& table) {
    TensorProto tensor = AsUnsigned(table);
    tensor.set_dims(1, blocks);
    tensor.add_dims(block_size);
    return tensor;
  });
  const auto for_each_block = [&](ir::Value& parameter, DataType type, float shift) {
    const auto make = [&](const TensorProto& given) {
      const std::vector<float> values = ForChannels(&parameter, given.data_type(), n);
      Tensor repeated(kFloat, {n, blocks});
      for (int64_t row = 0; row < n; ++row) {
        std::fill_n(repeated.MutableData<float>() + row * blocks, blocks, values[row] + shift);
      }
      RuntimeContext rt;
      return ToProto(Convert(rt, repeated, type));
    };
    return rewriter.Derived(parameter, wire::Concat({"blocks ", n, " ", blocks}), make);
  };
  std::vector<ir::Value*> inputs = {match["a"], in_blocks,
                                    for_each_block(*match["scale"], kFloat, 0)};
  // Without zero points MatMulNBits takes 128, which is what a signed 0 has become.
  const bool is_signed = codes.data_type() == kInt8;
  if (match.has("zero")) {
    inputs.push_back(for_each_block(*match["zero"], kUint8, is_signed ? 128 : 0));
  } else if (!is_signed) {
    inputs.push_back(rewriter.Derived(codes, "zeros", [&](const TensorProto& /*table*/) {
      return tensors::MakeTensor("", {n, blocks}, std::vector<uint8_t>(n * blocks));
    }));
  }
  rewriter.Import(ops::kMicrosoftDomain);
  rewriter.Replace(match.root(), {"MatMulNBits", ops::kMicrosoftDomain}, inputs,
                   {{"K", k}, {"N", n}, {"bits", 8}, {"block_size", block_size}}, match.nodes());
}

// Whether a float product packs the table, with its columns or else its rows as the outputs.
bool IsPackedByProduct(const ir::Value& table, bool by_columns) {
  if (table.data_type() != kFloat && table.data_type() != kFloat16) return false;
  // A single output is not packed.
  if (table.constant()->dims(by_columns ? 1 : 0) == 1) return false;
  return std::ranges::any_of(table.uses(), [&](const ir::Use& use) {
    const ir::Node& node = *use.node;
    if (node.Is("Gemm")) return use.index == 1 && (node.Int("transB", 0) == 0) == by_columns;
    return by_columns ? node.Is("MatMul") && use.index == 1 : IsTransposedWeight(node);
  });
}

void FuseEmbedding(Rewriter& rewriter, const Match& match) {
  ir::Value& table = *match["table"];
  const bool by_columns = match.has("swapped");
  const bool shares_packing = IsTable(table) && IsPackedByProduct(table, by_columns) &&
                              OptionsOf(rewriter.context()).precision == Precision::kFloat;
  if (!by_columns && !shares_packing && !IsMisaligned(table)) return;
  ir::Node& fused = rewriter.Fuse(match.root(), "Embedding", {&table, match["indices"]},
                                  {{"by_columns", by_columns}, {"shares_packing", shares_packing}});
  ReadAsBytes(rewriter, fused, 0);
}

bool HasWholeBytes(const ir::Value& table) {
  const auto type = static_cast<DataType>(table.data_type());
  return type == kUint8 || type == kInt8 || type == kFloat16 || type == kFloat;
}

// What no rule has taken is transposed once, for the nodes of all graphs.
void FoldTransposedTable(Rewriter& rewriter, const Match& match) {
  ir::Node& transpose = match.root();
  if (IsTransposedWeight(transpose) || transpose.output()->is_exposed()) return;
  ir::Value* swapped = rewriter.Derived(*match["table"], "transposed",
                                        [&](const TensorProto&) { return ResultOf(transpose); });
  ir::Graph& graph = transpose.graph();
  graph.ReplaceAllUses(transpose.output(), swapped);
  graph.RemoveIfUnused(transpose.output());
}

}  // namespace

bool TransposesTiedTable(const ir::Node& node) {
  const ir::Value* table = node.input(0);
  const ir::Value* swapped = node.output();
  if (table == nullptr || swapped == nullptr || !SwapsTwoAxes(node) || !IsTable(*table) ||
      !IsTied(*table) || !HasWholeBytes(*table) || swapped->is_exposed()) {
    return false;
  }
  // Any other reader may be constant itself, and should be folded before the fusions.
  return std::ranges::all_of(swapped->uses(), [](const ir::Use& use) {
    const ir::Node& reader = *use.node;
    if (reader.Is("DequantizeLinear")) return use.index == 0;
    const bool is_lookup = reader.Is("Gather") && use.index == 0;
    const bool is_product = use.index == 1 && (reader.Is("MatMul") || reader.Is("MatMulInteger"));
    return (is_lookup || is_product) && ConstantOf(reader.input(1 - use.index)) == nullptr;
  });
}

void FuseTables(Rewriter& rewriter) {
  if (rewriter.HasAny({"DequantizeLinear"})) {
    static const Pattern swapped =
        Op("Transpose", DequantizedTable(false)).Knowing({"perm"}).If(SwapsTwoAxes);
    static const Pattern lookup = RowsOf(DequantizedTable(false) | DequantizedTable(true));
    const auto is_float_product_with_tied_table = [](const Match& match) {
      const ir::Node* before = match.node("a");
      return IsTied(*match["codes"]) && (before == nullptr || !before->Is("DequantizeLinear"));
    };
    static const Pattern product =
        Op("MatMul", Any("a"), DequantizedTable(true)).If(is_float_product_with_tied_table);
    rewriter.Apply("a table", swapped, SwapBeforeDequantizing);
    if (rewriter.CanRun("Cast") && rewriter.CanRun("Sub") && rewriter.CanRun("Mul")) {
      rewriter.Apply("a lookup", lookup, LookUpBeforeDequantizing);
    }
    if (IsBuiltIn(rewriter.context(), ops::kMicrosoftDomain, "MatMulNBits")) {
      rewriter.Apply("a product", product, MultiplyByBytes);
    }
  }
  if (rewriter.HasAny({"Gather"})) {
    const Pattern table = Constant("table").If(HasWholeBytes);
    static const Pattern lookup = RowsOf(Swapped(table.If(IsTable)).As("swapped") | table);
    rewriter.Apply("a lookup", lookup, FuseEmbedding);
  }
  if (rewriter.HasAny({"Transpose"})) {
    static const Pattern swapped = Op("Transpose", Constant("table").If(IsTable).If(HasWholeBytes))
                                       .Knowing({"perm"})
                                       .If(SwapsTwoAxes);
    rewriter.Apply("a table", swapped, FoldTransposedTable);
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
