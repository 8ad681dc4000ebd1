// What reads or rewrites a whole model.
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "native/bindings.h"
#include "native/long_work.h"
#include "onnxlight/analysis/diff.h"
#include "onnxlight/analysis/draw.h"
#include "onnxlight/analysis/shapes.h"
#include "onnxlight/kernels/kernels.h"
#include "onnxlight/passes/editing.h"
#include "onnxlight/passes/float16.h"
#include "onnxlight/passes/passes.h"
#include "onnxlight/workbench/cut.h"
#include "onnxlight/workbench/runnable.h"

namespace ONNX_LIGHT_NAMESPACE::python {
namespace {

using Names = std::vector<std::string>;

nb::tuple CheckModel(nb::handle message, bool strict, bool runnable, size_t most_listed) {
  const auto model = CopyOf<ModelProto>(message);
  const analysis::CheckOptions options = {.strict = strict, .most_listed = most_listed};
  analysis::CheckReport report;
  WithoutLock([&] {
    report =
        runnable ? workbench::CheckRunnable(model, options) : analysis::CheckModel(model, options);
  });
  nb::list faults;
  for (const analysis::Fault& fault : report.faults) {
    const bool is_error = fault.severity == analysis::Severity::kError;
    faults.append(
        nb::make_tuple(is_error ? "error" : "warning", TextOf(fault.place), TextOf(fault.message)));
  }
  return nb::make_tuple(report.errors, faults);
}

nb::object Rewritten(nb::handle message, utils::FunctionRef<void(ir::Model&)> rewrite) {
  auto proto = CopyOf<ModelProto>(message);
  WithoutLock([&] {
    ir::Model model = ir::decode_model(std::move(proto));
    rewrite(model);
    proto = ir::encode_model_proto(std::move(model));
  });
  return ToPython(std::move(proto));
}

nb::object InferShapes(nb::handle message, bool strict) {
  return Rewritten(message, [&](ir::Model& model) {
    const analysis::Shapes shapes(model);
    for (const analysis::ShapeFault& fault : shapes.faults()) {
      if (!strict || fault.kind == analysis::ShapeFault::kTolerated) continue;
      const std::string place = fault.node != nullptr ? fault.node->Describe() + ": " : "";
      wire::Fail(wire::kBadModel, {place, fault.message});
    }
    analysis::WriteValueInfo(shapes, model);
  });
}

nb::object Optimize(nb::handle message, bool freeze_defaults, const nb::dict& given) {
  passes::FoldOptions options;
  const auto read = [&]<class T>(const char* name, T& option) {
    if (given.contains(name)) option = nb::cast<T>(given[name]);
  };
  read("max_growth_bytes", options.max_growth_bytes);
  read("max_total_growth_bytes", options.max_total_growth_bytes);
  read("fold_dequantize", options.fold_dequantize);
  read("trust_value_info", options.trust_value_info);
  return Rewritten(message, [&](ir::Model& model) {
    if (freeze_defaults) passes::FreezeDefaults(model);
    onnx_kernels::RegisterKernelFunctions();
    passes::Optimize(model, options);
  });
}

nb::object FixSizes(nb::handle message, const std::map<std::string, int64_t>& dims,
                    const std::map<std::string, std::vector<int64_t>>& shapes) {
  return Rewritten(message, [&](ir::Model& model) { passes::FixSizes(model, {dims, shapes}); });
}

nb::tuple ToFloat16(nb::handle message, const Names& keep, bool freeze_defaults) {
  std::string report;
  const nb::object converted = Rewritten(message, [&](ir::Model& model) {
    if (freeze_defaults) passes::FreezeDefaults(model);
    report = passes::ConvertToFloat16(model, {keep}).ToString();
  });
  return nb::make_tuple(converted, TextOf(report));
}

nb::object RenameValues(nb::handle message, const std::map<std::string, std::string>& names) {
  return Rewritten(message, [&](ir::Model& model) { passes::RenameValues(model, names); });
}

nb::object SetMetadata(nb::handle message, const std::map<std::string, std::string>& entries) {
  return Rewritten(message, [&](ir::Model& model) {
    for (const auto& [key, value] : entries) passes::SetMetadata(model, key, value);
  });
}

nb::object Extract(nb::handle message, const Names& inputs, const Names& outputs) {
  return Rewritten(message,
                   [&](ir::Model& model) { model = workbench::Cut(model, inputs, outputs); });
}

nb::list Diff(nb::handle first, nb::handle second) {
  const auto a = CopyOf<ModelProto>(first);
  const auto b = CopyOf<ModelProto>(second);
  analysis::DiffOptions options;
  options.progress_callback = [poll = SignalPoll()](uint64_t, uint64_t) mutable { poll(); };
  analysis::Differences found;
  WithoutLock([&] { found = analysis::DiffModels(a, b, options); });
  nb::list differences;
  for (const analysis::Difference& difference : found.listed) {
    differences.append(nb::make_tuple(TextOf(difference.path), TextOf(difference.message)));
  }
  return differences;
}

nb::tuple Draw(nb::handle message, const std::string& match, const std::string& around, int radius,
               int first, int count) {
  const auto model = CopyOf<ModelProto>(message);
  analysis::Drawing drawing;
  WithoutLock([&] { drawing = analysis::DrawModel(model, {match, around, radius, first, count}); });
  return nb::make_tuple(TextOf(drawing.dot), drawing.operators);
}

nb::object Render(const std::string& dot, const std::string& format) {
  std::string picture;
  WithoutLock([&] { picture = analysis::Render({.dot = dot}, format); });
  return nb::steal(NewBytes(picture));
}

}  // namespace

void AddTools(nb::module_& module) {
  module.def("check", CheckModel);
  module.def("infer_shapes", InferShapes);
  module.def("optimize", Optimize);
  module.def("fix_sizes", FixSizes);
  module.def("to_float16", ToFloat16);
  module.def("rename", RenameValues);
  module.def("set_metadata", SetMetadata);
  module.def("extract", Extract);
  module.def("diff", Diff);
  module.def("draw", Draw);
  module.def("render", Render);
}

}  // namespace ONNX_LIGHT_NAMESPACE::python
