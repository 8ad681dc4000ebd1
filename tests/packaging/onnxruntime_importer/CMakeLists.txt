# Compiles the part of onnxruntime that works on ONNX's messages. Its own build would download
# its dependencies; here PROJECTS has a folder for each that the system lacks.
cmake_minimum_required(VERSION 3.24)
project(onnxruntime_importer CXX)

find_package(ONNX REQUIRED)
find_package(Eigen3 REQUIRED)
set(root "${PROJECTS}/onnxruntime")
file(STRINGS "${root}/VERSION_NUMBER" ORT_VERSION)
set(ORT_BUILD_INFO "none")
configure_file("${root}/cmake/onnxruntime_config.h.in" onnxruntime_config.h)

set(sources
  framework/tensor_external_data_info.cc
  framework/tensorprotoutils.cc
  graph/function.cc
  graph/function_utils.cc
  graph/graph.cc
  graph/graph_flatbuffers_utils.cc
  graph/graph_proto_serializer.cc
  graph/model.cc
  graph/node_attr_utils.cc
  session/inference_session.cc
  session/provider_bridge_ort.cc)
list(TRANSFORM sources PREPEND "${root}/onnxruntime/core/")
add_library(importer OBJECT ${sources})
target_include_directories(importer SYSTEM PRIVATE
  "${PROJECT_BINARY_DIR}" "${root}/onnxruntime" "${root}/include/onnxruntime"
  "${root}/include/onnxruntime/core/session" "${PROJECTS}/flatbuffers/include" "${PROJECTS}/safeint")
target_compile_definitions(importer PRIVATE DISABLE_ABSEIL PLATFORM_POSIX)
target_link_libraries(importer PRIVATE onnx Eigen3::Eigen)
