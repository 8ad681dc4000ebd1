onnxlight_require(onnxlight::cpu "ONNXLIGHT_BUILD_CPU is off" ONNXLIGHT_BUILD_CPU)
onnxlight_require(onnxlight::cpu "it needs onnxlight::kernels" TARGET onnxlight::kernels)
find_package(hwy 1.0 CONFIG QUIET)
onnxlight_require(onnxlight::cpu "Highway was not found" TARGET hwy::hwy)

file(GLOB sources CONFIGURE_DEPENDS support/*.cc)
onnxlight_add_library(cpu cpu.cc ${sources})
target_link_libraries(onnxlight_cpu PUBLIC onnxlight::kernels PRIVATE hwy::hwy)
