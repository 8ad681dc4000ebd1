onnxlight_require(onnxlight::analysis "ONNXLIGHT_BUILD_ANALYSIS is off" ONNXLIGHT_BUILD_ANALYSIS)
onnxlight_require(onnxlight::analysis "it needs onnxlight::ir" TARGET onnxlight::ir)
onnxlight_find_dependency(abseil flat_hash_map inlined_vector str_format strings)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
onnxlight_add_library(analysis ${sources})
target_compile_options(onnxlight_analysis PRIVATE $<$<CONFIG:Release>:-O2>)
target_link_libraries(onnxlight_analysis PUBLIC onnxlight::ir PRIVATE ${abseil})
