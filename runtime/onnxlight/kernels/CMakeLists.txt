onnxlight_require(onnxlight::kernels "ONNXLIGHT_BUILD_KERNELS is off" ONNXLIGHT_BUILD_KERNELS)
onnxlight_require(onnxlight::kernels "it needs onnxlight::core" TARGET onnxlight::core)

find_package(absl CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS */*.cc)
onnxlight_add_library(kernels kernels.cc ${sources})
# Without contraction, results are the same whether or not the CPU has fused multiply-add.
target_compile_options(onnxlight_kernels PRIVATE -ffp-contract=off -fno-math-errno
  $<$<CONFIG:Release>:-O2> $<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=cheap>)
target_link_libraries(onnxlight_kernels PUBLIC onnxlight::core PRIVATE absl::int128 absl::strings)
add_library(onnx_kernels ALIAS onnxlight_kernels)

file(GLOB dependency_files CONFIGURE_DEPENDS */dependencies.cmake)
foreach(file IN LISTS dependency_files)
  include("${file}")
endforeach()
