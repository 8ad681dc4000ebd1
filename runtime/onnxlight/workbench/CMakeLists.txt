onnxlight_require(onnxlight::workbench "ONNXLIGHT_BUILD_WORKBENCH is off" ONNXLIGHT_BUILD_WORKBENCH)
foreach(part kernels passes weights)
  onnxlight_require(onnxlight::workbench "it needs onnxlight::${part}" TARGET onnxlight::${part})
endforeach()
find_package(absl CONFIG REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
onnxlight_add_library(workbench ${sources})
target_compile_options(onnxlight_workbench PRIVATE $<$<CONFIG:Release>:-O2>)
target_link_libraries(onnxlight_workbench PUBLIC onnxlight::kernels onnxlight::passes onnxlight::weights
  PRIVATE absl::flat_hash_map absl::inlined_vector absl::str_format absl::strings)
