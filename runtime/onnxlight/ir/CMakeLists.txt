onnxlight_require(onnxlight::ir "ONNXLIGHT_BUILD_IR is off" ONNXLIGHT_BUILD_IR)
onnxlight_require(onnxlight::ir "it needs onnxlight::onnx, from the project's own schemas"
  TARGET onnxlight::onnx AND NOT ONNXLIGHT_ONNX_PROTOS)
find_package(absl CONFIG QUIET)
onnxlight_require(onnxlight::ir "Abseil was not found" TARGET absl::flat_hash_map)

onnxlight_add_library(ir
  attribute.cc
  copy.cc
  decoder.cc
  encoder.cc
  graph.cc
  graph_values.cc
  model.cc
  node.cc
  order.cc
  shape.cc
  value.cc)
target_compile_options(onnxlight_ir PRIVATE $<$<CONFIG:Release>:-O2>)
target_link_libraries(onnxlight_ir PUBLIC onnxlight::onnx PRIVATE absl::flat_hash_map)
