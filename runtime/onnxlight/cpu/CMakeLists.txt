onnxlight_require(onnxlight::cpu "ONNXLIGHT_BUILD_CPU is off" ONNXLIGHT_BUILD_CPU)
onnxlight_require(onnxlight::cpu "it needs onnxlight::kernels" TARGET onnxlight::kernels)
onnxlight_require(onnxlight::cpu "it needs onnxlight::passes" TARGET onnxlight::passes)
onnxlight_find_dependency(highway)
onnxlight_require(onnxlight::cpu "Highway was not found" highway)

file(GLOB sources CONFIGURE_DEPENDS */*.cc)
onnxlight_add_library(cpu cpu.cc ${sources})
onnxlight_gnu_options(onnxlight_cpu -fno-math-errno
  $<$<CONFIG:Release>:-O2> $<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=cheap>)
# On Arm, g++ would start the loads of a tile so early that it spills the sums.
set_source_files_properties(convolution/panel_product.cc gemm/block_tiles.cc gemm/gemm.cc PROPERTIES
  COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-fno-schedule-insns>)
# Under the sanitizers even -O1 takes minutes for a file of unrolled vector code.
onnxlight_gnu_options(onnxlight_cpu $<$<CONFIG:Debug>:-O0>)
if(EMSCRIPTEN)
  # A header that has instructions only for other processors leaves Highway's pragma no function.
  target_compile_options(onnxlight_cpu PRIVATE -Wno-pragma-clang-attribute)
endif()
target_link_libraries(onnxlight_cpu PUBLIC onnxlight::kernels PRIVATE onnxlight::passes ${highway})
