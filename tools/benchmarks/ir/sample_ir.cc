// Loads into the IR and writes back; "optimize" runs the passes in between.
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
    sample::Require(ir::write_model(model, arguments.output), "save");
  });
}
