// Loads into the IR and writes back; "optimize" and "infer" do that work in between.
#include "onnxlight/analysis/shapes.h"
#include "onnxlight/kernels/kernels.h"
#include "onnxlight/passes/passes.h"
#include "tools/benchmarks/sample.h"

int main(int argc, char** argv) {
  using namespace ONNX_LIGHT_NAMESPACE;
  const sample::Arguments arguments(argc, argv);
  onnx_kernels::RegisterKernelFunctions();
  ir::Model model;
  sample::Measure([&] {
    model = ir::load_model(arguments.file);
    if (arguments.work == "optimize") passes::Optimize(model);
    if (arguments.work == "infer") analysis::WriteValueInfo(analysis::Shapes(model), model);
    sample::Require(ir::write_model(model, arguments.output), "save");
  });
}
