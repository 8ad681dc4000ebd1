onnxlight_require(onnxlight::ir "ONNXLIGHT_BUILD_IR is off" ONNXLIGHT_BUILD_IR)
onnxlight_require(onnxlight::ir "it needs onnxlight::ops" TARGET onnxlight::ops)
onnxlight_find_dependency(abseil flat_hash_map)

onnxlight_add_library(ir
  attribute.cc
  copy.cc
  decoder.cc
  encoder.cc
  functions.cc
  graph.cc
  graph_values.cc
  model.cc
  node.cc
  opset_change.cc
  order.cc
  pattern.cc
  pattern_matcher.cc
  shape.cc
  value.cc)
target_compile_options(onnxlight_ir PRIVATE $<$<CONFIG:Release>:-O2>)
target_link_libraries(onnxlight_ir PUBLIC onnxlight::ops PRIVATE ${abseil})
