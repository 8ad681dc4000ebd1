// Loads into the IR and writes back; "optimize" and "infer" do that work in between.
// "infer_loaded" times inference alone.
#include "onnxlight/analysis/shapes.h"
#include "onnxlight/kernels/kernels.h"
#include "onnxlight/passes/passes.h"
#include "tools/benchmarks/sample.h"

int main(int argc, char** argv) {
  using namespace ONNX_LIGHT_NAMESPACE;
  const sample::Arguments arguments(argc, argv);
  onnx_kernels::RegisterKernelFunctions();
  ir::Model model;
  const auto infer = [&] { analysis::WriteValueInfo(analysis::Shapes(model), model); };
  if (arguments.work == "infer_loaded") {
    model = ir::load_model(arguments.file);
    sample::Measure(infer);
  }
  sample::Measure([&] {
    model = ir::load_model(arguments.file);
    if (arguments.work == "optimize") passes::Optimize(model);
    if (arguments.work == "infer") infer();
    sample::Require(ir::write_model(model, arguments.output), "save");
  });
}
