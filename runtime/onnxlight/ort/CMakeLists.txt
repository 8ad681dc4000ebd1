onnxlight_require(onnxlight::ort "ONNXLIGHT_BUILD_ORT is off" ONNXLIGHT_BUILD_ORT)
onnxlight_require(onnxlight::ort "it needs onnxlight::onnx, from the project's own schemas"
  TARGET onnxlight::onnx AND NOT ONNXLIGHT_ONNX_PROTOS)
# Only the headers are used, so users of the installed library need no FlatBuffers.
find_path(ONNXLIGHT_FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h
  DOC "The folder that has flatbuffers/flatbuffers.h")
onnxlight_require(onnxlight::ort "FlatBuffers was not found" ONNXLIGHT_FLATBUFFERS_INCLUDE_DIR)
find_program(ONNXLIGHT_FLATC flatc HINTS "${ONNXLIGHT_FLATBUFFERS_INCLUDE_DIR}/../bin")
onnxlight_require(onnxlight::ort "flatc was not found" ONNXLIGHT_FLATC)

set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
add_custom_command(OUTPUT "${generated}/layout_generated.h"
  COMMAND "${ONNXLIGHT_FLATC}" --cpp --scoped-enums --reflect-names -o "${generated}"
    "${CMAKE_CURRENT_SOURCE_DIR}/layout.fbs"
  DEPENDS layout.fbs
  VERBATIM)

onnxlight_add_library(ort
  "${generated}/layout_generated.h"
  activations.cc
  constants.cc
  decode.cc
  encode.cc
  expansions.cc
  file_builder.cc
  float16.cc
  graph_order.cc
  inliner.cc
  lower.cc
  node_list.cc
  operators.cc
  ort.cc
  output_types.cc
  scope.cc
  verify.cc)
target_include_directories(onnxlight_ort SYSTEM PRIVATE
  "${generated}" "${ONNXLIGHT_FLATBUFFERS_INCLUDE_DIR}")
# A program may also link another version of FlatBuffers, as onnxruntime's own is.
target_compile_definitions(onnxlight_ort PRIVATE flatbuffers=onnxlight_flatbuffers)
target_compile_options(onnxlight_ort PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(onnxlight_ort PUBLIC onnxlight::onnx)
