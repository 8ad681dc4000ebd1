onnxlight_require(onnxlight::kernels "ONNXLIGHT_BUILD_KERNELS is off" ONNXLIGHT_BUILD_KERNELS)
onnxlight_require(onnxlight::kernels "it needs onnxlight::core" TARGET onnxlight::core)

onnxlight_find_dependency(abseil flat_hash_map flat_hash_set int128 strings)

file(GLOB sources CONFIGURE_DEPENDS */*.cc)
onnxlight_add_library(kernels kernels.cc ${sources})
# Without contraction, results are the same whether or not the CPU has fused multiply-add.
onnxlight_gnu_options(onnxlight_kernels -ffp-contract=off -fno-math-errno
  $<$<CONFIG:Release>:-O2> $<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=cheap>)
target_link_libraries(onnxlight_kernels PUBLIC onnxlight::core PRIVATE ${abseil})
add_library(onnx_kernels ALIAS onnxlight_kernels)

file(GLOB dependency_files CONFIGURE_DEPENDS */dependencies.cmake)
foreach(file IN LISTS dependency_files)
  include("${file}")
endforeach()
