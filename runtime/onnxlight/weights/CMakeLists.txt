onnxlight_require(onnxlight::weights "ONNXLIGHT_BUILD_WEIGHTS is off" ONNXLIGHT_BUILD_WEIGHTS)
onnxlight_require(onnxlight::weights "it needs onnxlight::core" TARGET onnxlight::core)
onnxlight_find_dependency(json)
onnxlight_require(onnxlight::weights "nlohmann/json was not found" json)

onnxlight_add_library(weights
  checkpoint.cc
  engine_executor.cc
  external_weight_manager.cc
  json.cc
  safetensors_file.cc
  safetensors_header.cc
  safetensors_writer.cc
  weight_config.cc)
target_link_libraries(onnxlight_weights
  PUBLIC onnxlight::core
  PRIVATE $<BUILD_INTERFACE:${json}>)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # Or the JSON lexer makes two calls for each character, which is a seventh of loading weights.
  set_source_files_properties(json.cc PROPERTIES SKIP_PRECOMPILE_HEADERS ON
    COMPILE_OPTIONS "--param=max-inline-insns-single=400;--param=inline-unit-growth=100")
endif()

# The toolkit that a cross build would find is the host's, and it has no sources to build from.
include(CMakeDependentOption)
cmake_dependent_option(ONNXLIGHT_WITH_CUDA "Upload weights to GPUs, if the CUDA toolkit is found" ON
  "NOT CMAKE_CROSSCOMPILING;NOT ONNXLIGHT_SELF_CONTAINED;CMAKE_SIZEOF_VOID_P EQUAL 8" OFF)
if(ONNXLIGHT_WITH_CUDA)
  find_package(Threads REQUIRED)
  find_package(CUDAToolkit QUIET)
endif()
if(ONNXLIGHT_WITH_CUDA AND TARGET CUDA::cudart_static)
  target_sources(onnxlight_weights PRIVATE cuda_context.cc upload_cuda.cc)
  # This runtime looks for the driver at its first call, so a program starts without one.
  target_link_libraries(onnxlight_weights PRIVATE CUDA::cudart_static)
  set_target_properties(onnxlight_weights PROPERTIES
    ONNXLIGHT_HAS_CUDA ON
    EXPORT_PROPERTIES ONNXLIGHT_HAS_CUDA)
else()
  message(STATUS "onnxlight: leaving out GPU uploads: no CUDA toolkit, or ONNXLIGHT_WITH_CUDA is off")
  target_sources(onnxlight_weights PRIVATE upload_none.cc)
endif()
