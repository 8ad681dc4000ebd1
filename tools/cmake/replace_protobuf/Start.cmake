# Runs after each project() call of a project that is being switched. The first one makes
# find_package(Protobuf) and find_package(ONNX) lead to the files beside this one.

include_guard(GLOBAL)
cmake_policy(PUSH)
cmake_policy(VERSION 3.24)

# Not the package config, which looks for the dependencies of the upper parts.
include("${CMAKE_CURRENT_LIST_DIR}/../onnxlightTargets.cmake")
if(NOT TARGET onnxlight::protobuf_compat)
  message(FATAL_ERROR "replace-protobuf.cmake: this onnxlight was built with ONNXLIGHT_BUILD_COMPAT off")
endif()
include("${CMAKE_CURRENT_LIST_DIR}/Library.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/Protoc.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/AdaptTargets.cmake")

# The last version without Abseil. Told a later one, projects look for that too.
set(ONNXLIGHT_PROTOBUF_VERSION 3.21.12 CACHE STRING
  "The version of protobuf to report, unless the project asks for one that this does not satisfy")
set(ONNXLIGHT_ONNX_SOURCE_DIR "" CACHE PATH "ONNX's sources, for the target onnx of find_package(ONNX)")

# Every form of find_package looks in this folder first, whatever the project does to search paths.
function(_onnxlight_redirect package file version)
  set(stem "${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/${package}-config")
  set(here "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  file(WRITE "${stem}.cmake" "include([[${here}/${file}]])\n")
  file(WRITE "${stem}-version.cmake"
    "set(PACKAGE_VERSION ${version})\ninclude([[${here}/AnyVersion.cmake]])\n")
endfunction()

_onnxlight_redirect(protobuf ProtobufPackage.cmake ${ONNXLIGHT_PROTOBUF_VERSION})
_onnxlight_redirect(onnx OnnxPackage.cmake 1.24.0)
_onnxlight_make_protoc()
# With libprotobuf these are in the cache, where projects read them before they look for it.
_onnxlight_set_protobuf_locations()
cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL _onnxlight_adapt_targets)

cmake_policy(POP)
