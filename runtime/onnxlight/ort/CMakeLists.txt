onnxlight_require(onnxlight::ort "ONNXLIGHT_BUILD_ORT is off" ONNXLIGHT_BUILD_ORT)
onnxlight_require(onnxlight::ort "it needs onnxlight::ops" TARGET onnxlight::ops)
# Only the headers are used, so users of the installed library need no FlatBuffers.
if(ONNXLIGHT_SELF_CONTAINED)
  onnxlight_find_dependency(flatbuffers)
  get_target_property(flatbuffers_dir ${flatbuffers} INTERFACE_INCLUDE_DIRECTORIES)
  # What flatc makes for that version, since a cross build could not run its own flatc.
  set(generated "${PROJECT_SOURCE_DIR}/schemas/ort")
else()
  find_path(ONNXLIGHT_FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h
    DOC "The folder that has flatbuffers/flatbuffers.h")
  onnxlight_require(onnxlight::ort "FlatBuffers was not found" ONNXLIGHT_FLATBUFFERS_INCLUDE_DIR)
  set(flatbuffers_dir "${ONNXLIGHT_FLATBUFFERS_INCLUDE_DIR}")
  find_program(ONNXLIGHT_FLATC flatc HINTS "${flatbuffers_dir}/../bin")
  onnxlight_require(onnxlight::ort "flatc was not found" ONNXLIGHT_FLATC)
  set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
  add_custom_command(OUTPUT "${generated}/layout_generated.h"
    COMMAND "${ONNXLIGHT_FLATC}" --cpp --scoped-enums --reflect-names -o "${generated}"
      "${CMAKE_CURRENT_SOURCE_DIR}/layout.fbs"
    DEPENDS layout.fbs
    VERBATIM)
endif()

function(onnxlight_add_ort_library name)
  onnxlight_add_library(${name} ${ARGN})
  target_include_directories(onnxlight_${name} SYSTEM PRIVATE "${generated}" "${flatbuffers_dir}")
  # A program may also link another version of FlatBuffers, as onnxruntime's own is.
  target_compile_definitions(onnxlight_${name} PRIVATE flatbuffers=onnxlight_flatbuffers)
  target_compile_options(onnxlight_${name} PRIVATE $<$<CONFIG:Release>:-O1>)
endfunction()

onnxlight_add_ort_library(ort_reader "${generated}/layout_generated.h" decode.cc reader.cc verify.cc)
target_link_libraries(onnxlight_ort_reader PUBLIC onnxlight::onnx PRIVATE onnxlight::ops)

onnxlight_require(onnxlight::ort "it needs onnxlight::passes" TARGET onnxlight::passes)
file(GLOB writer_sources CONFIGURE_DEPENDS writer/*.cc)
onnxlight_add_ort_library(ort ort.cc ${writer_sources})
target_link_libraries(onnxlight_ort PUBLIC onnxlight::ort_reader
  PRIVATE onnxlight::passes onnxlight::analysis)
