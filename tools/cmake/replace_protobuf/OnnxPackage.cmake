# What find_package(ONNX) gives a switched project: onnx_proto, and onnx, with and without ONNX::.

cmake_policy(PUSH)
cmake_policy(VERSION 3.24)
include("${CMAKE_CURRENT_LIST_DIR}/../OnnxlightOnnxLibrary.cmake")

# Compiles our schemas as ONNX's build does its own: in the real namespace onnx, which code may
# open, and with the full runtime. The ready-made classes have neither.
function(_onnxlight_add_onnx_classes target)
  get_property(schemas GLOBAL PROPERTY ONNXLIGHT_SCHEMAS)
  set(out "${CMAKE_BINARY_DIR}/onnxlight/include")
  set(protos "")
  foreach(name onnx onnx-data onnx-operators)
    file(READ "${schemas}/${name}.proto" schema)
    string(REPLACE "option optimize_for = LITE_RUNTIME;" "" schema "${schema}")
    string(REPLACE "import \"" "import \"onnx/" schema "${schema}")
    file(CONFIGURE OUTPUT "${out}/onnx/${name}.proto" CONTENT "@schema@" @ONLY)
    list(APPEND protos "${out}/onnx/${name}.proto")
  endforeach()
  foreach(name onnx onnx-operators)
    file(CONFIGURE OUTPUT "${out}/onnx/${name}-ml.pb.h" CONTENT "#include \"onnx/${name}.pb.h\"\n")
    file(CONFIGURE OUTPUT "${out}/onnx/${name}_pb.h" @ONLY CONTENT [[
#include "onnx/@name@.pb.h"
#ifndef ONNX_API
#define ONNX_API
#define ONNX_EXPORT
#define ONNX_IMPORT
#endif
]])
  endforeach()

  add_library(${target} STATIC EXCLUDE_FROM_ALL)
  protobuf_generate(TARGET ${target} PROTOS ${protos} IMPORT_DIRS "${out}" PROTOC_OUT_DIR "${out}")
  target_include_directories(${target} SYSTEM PUBLIC "${out}")
  target_compile_definitions(${target} PUBLIC ONNX_NAMESPACE=onnx ONNX_ML=1)
  target_link_libraries(${target} PUBLIC onnxlight::protobuf_compat)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
endfunction()

function(_onnxlight_provide_onnx)
  get_property(protoc GLOBAL PROPERTY ONNXLIGHT_PROTOC_WRAPPER)
  if(protoc)
    set(onnx_proto onnxlight_onnx_proto)
    if(NOT TARGET ${onnx_proto})
      _onnxlight_add_onnx_classes(${onnx_proto})
    endif()
  elseif(TARGET onnxlight::compat AND NOT ONNXLIGHT_ONNX_SOURCE_DIR)
    set(onnx_proto onnxlight::compat)
  else()
    message(FATAL_ERROR "find_package(ONNX) needs protoc and onnxlight's plugin: see the warning above")
  endif()
  get_property(folders TARGET ${onnx_proto} PROPERTY INTERFACE_INCLUDE_DIRECTORIES)

  set(onnx ${onnx_proto})
  if(ONNXLIGHT_ONNX_SOURCE_DIR)
    set(onnx onnxlight_official_onnx)
    _onnxlight_find_onnx_sources("${ONNXLIGHT_ONNX_SOURCE_DIR}" root sources)
    list(PREPEND folders "${root}")
    if(NOT TARGET ${onnx})
      add_library(${onnx} STATIC EXCLUDE_FROM_ALL ${sources})
      target_include_directories(${onnx} SYSTEM PUBLIC "${root}")
      target_link_libraries(${onnx} PUBLIC ${onnx_proto})
      set_target_properties(${onnx} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    endif()
  endif()

  # Imported, so that a project can export targets that link them.
  foreach(name onnx_proto onnx)
    foreach(target ${name} ONNX::${name})
      if(NOT TARGET ${target})
        add_library(${target} INTERFACE IMPORTED)
        target_include_directories(${target} INTERFACE ${folders})
        target_link_libraries(${target} INTERFACE ${${name}})
      endif()
    endforeach()
  endforeach()
  set(ONNX_INCLUDE_DIRS ${folders} PARENT_SCOPE)
endfunction()

# ONNX's own config finds protobuf too.
find_package(Protobuf)
_onnxlight_provide_onnx()
cmake_policy(POP)
