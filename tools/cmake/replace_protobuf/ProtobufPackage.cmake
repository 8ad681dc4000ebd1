# What find_package(Protobuf) gives a switched project: all that either CMake's module or
# protobuf's own config would, but libprotoc.

cmake_policy(PUSH)
cmake_policy(VERSION 3.24)
include("${CMAKE_CURRENT_LIST_DIR}/Generate.cmake")

function(_onnxlight_provide_protobuf)
  _onnxlight_import_libprotobuf(protobuf::libprotobuf)
  _onnxlight_import_libprotobuf(protobuf::libprotobuf-lite)
  if(Protobuf_PROTOC_EXECUTABLE AND NOT TARGET protobuf::protoc)
    add_executable(protobuf::protoc IMPORTED)
    set_target_properties(protobuf::protoc PROPERTIES
      IMPORTED_LOCATION "${Protobuf_PROTOC_EXECUTABLE}"
      IMPORTED_LOCATION_RELEASE "${Protobuf_PROTOC_EXECUTABLE}")
  endif()

  _onnxlight_system_libraries(libraries)
  list(PREPEND libraries "${Protobuf_LIBRARY}")
  _onnxlight_set_protobuf(LIBRARIES "${libraries}")
  _onnxlight_set_protobuf(LITE_LIBRARIES "${libraries}")
  _onnxlight_protobuf_usage(INCLUDE_DIRECTORIES folders)
  _onnxlight_set_protobuf(INCLUDE_DIRS "${folders}")
  set(version "${${CMAKE_FIND_PACKAGE_NAME}_VERSION}")
  foreach(prefix Protobuf PROTOBUF protobuf)
    set(${prefix}_FOUND TRUE PARENT_SCOPE)
    set(${prefix}_VERSION "${version}" PARENT_SCOPE)
  endforeach()

  get_property(is_announced GLOBAL PROPERTY ONNXLIGHT_REPLACED_PROTOBUF)
  if(NOT is_announced)
    message(STATUS "onnxlight stands in for protobuf ${version}: ${Protobuf_LIBRARY}")
  endif()
  set_property(GLOBAL PROPERTY ONNXLIGHT_REPLACED_PROTOBUF TRUE)
endfunction()

_onnxlight_set_protobuf_locations()
_onnxlight_provide_protobuf()
cmake_language(DEFER CALL _onnxlight_adapt_imported_targets)
if(NOT DEFINED PROTOBUF_GENERATE_CPP_APPEND_PATH)
  set(PROTOBUF_GENERATE_CPP_APPEND_PATH TRUE)
endif()
cmake_policy(POP)
