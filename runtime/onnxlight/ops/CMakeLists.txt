onnxlight_require(onnxlight::ops "ONNXLIGHT_BUILD_OPS is off" ONNXLIGHT_BUILD_OPS)
onnxlight_require(onnxlight::ops "it needs onnxlight::onnx, from the project's own schemas"
  TARGET onnxlight::onnx AND NOT ONNXLIGHT_ONNX_PROTOS)
onnxlight_find_dependency(abseil flat_hash_map flat_hash_set strings)
onnxlight_require(onnxlight::ops "Abseil was not found" abseil)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
onnxlight_add_library(ops ${sources})
target_compile_features(onnxlight_ops PUBLIC cxx_std_20)
target_compile_options(onnxlight_ops PRIVATE $<$<CONFIG:Release>:-O2>)
target_link_libraries(onnxlight_ops PUBLIC onnxlight::onnx PRIVATE ${abseil})
