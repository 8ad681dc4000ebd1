onnxlight_require(onnxlight::onnx "ONNXLIGHT_BUILD_ONNX is off" ONNXLIGHT_BUILD_ONNX)

set(include_dir "${PROJECT_BINARY_DIR}/include")
set(generated "${include_dir}/onnxlight/generated")

if(ONNXLIGHT_ONNX_PROTOS)
  set(protos ${ONNXLIGHT_ONNX_PROTOS})
  list(TRANSFORM protos PREPEND "${CMAKE_SOURCE_DIR}/" REGEX "^[^/]")
  onnxlight_add_library(onnx)
  onnxlight_generate(TARGET onnxlight_onnx PROTOS ${protos}
    IMPORT_DIRS ${ONNXLIGHT_ONNX_IMPORT_DIRS} OUT_DIR "${generated}"
    OPTIONS dllexport_decl=ONNX_LIGHT_ONNX_API)
  get_target_property(headers onnxlight_onnx ONNXLIGHT_GENERATED_HEADERS)
else()
  # These are committed, so that they need no protoc. tools/regenerate.sh writes them.
  set(stems onnx onnx-data onnx-operators)
  list(TRANSFORM stems APPEND .onnxlight.h OUTPUT_VARIABLE headers)
  list(TRANSFORM stems APPEND .onnxlight.cc OUTPUT_VARIABLE sources)
  foreach(name IN LISTS headers sources)
    configure_file(generated/${name} "${generated}/${name}" COPYONLY)
  endforeach()
  list(TRANSFORM sources PREPEND "${generated}/")
  onnxlight_add_library(onnx ${sources})
  _onnxlight_claim_onnx_classes(onnxlight_onnx)
endif()

list(TRANSFORM headers REPLACE ".+" "#include \"generated/\\0\"")
list(JOIN headers "\n" includes)
file(CONFIGURE OUTPUT "${include_dir}/onnxlight/onnx.h" @ONLY CONTENT [[
// The ready-made ONNX classes, with loading, saving and DLPack.
#pragma once

@includes@
]])

target_compile_options(onnxlight_onnx PRIVATE $<$<CONFIG:Release>:-O2>)
add_library(lib_onnx_proto ALIAS onnxlight_onnx)
target_include_directories(onnxlight_onnx PUBLIC
  "$<BUILD_INTERFACE:${include_dir}>" "$<BUILD_INTERFACE:${generated}>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/onnxlight/generated>")
target_link_libraries(onnxlight_onnx PUBLIC onnxlight::runtime)
