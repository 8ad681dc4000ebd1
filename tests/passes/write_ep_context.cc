// Usage: write_ep_context MODEL OUTPUT BLOB_FILE. Replaces all nodes; an empty BLOB_FILE embeds.
#include "onnxlight/passes/ep_context.h"

int main(int argc, char** argv) {
  using namespace ONNX_LIGHT_NAMESPACE;
  if (argc != 4) return 2;
  std::string blob;
  for (int i = 0; i < 256; ++i) blob += static_cast<char>(i);
  passes::EpContext context;
  context.blob = utils::ByteSpan(blob);
  context.file = argv[3];
  context.source = context.partition_name = context.ep_sdk_version = "text";
  context.hardware_architecture = context.onnx_model_filename = context.notes = "text";
  context.max_size = 1;
  ir::Model model = ir::load_model(argv[1]);
  const ir::NodeRange nodes = model.graph().nodes();
  passes::ReplaceWithEpContext(model, {nodes.begin(), nodes.end()}, context);
  passes::WriteEpContextModel(model, argv[2], {context});
}
