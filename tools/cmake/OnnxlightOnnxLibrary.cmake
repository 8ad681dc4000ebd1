# onnxlight_add_onnx_library(name SOURCE_DIR dir)
#
# Builds the official ONNX C++ library (checker, shape inference, inliner, version converter, parser
# and printer), unmodified, on onnxlight's classes. `dir` is a checkout of ONNX, or a site-packages
# folder with its Python package: it has onnx/checker.cc.

include_guard(GLOBAL)
include("${CMAKE_CURRENT_LIST_DIR}/OnnxlightBesideProtobuf.cmake")

function(_onnxlight_find_onnx_sources folder root_variable sources_variable)
  get_filename_component(root "${folder}" ABSOLUTE)
  if(NOT EXISTS "${root}/onnx/checker.cc" AND EXISTS "${root}/checker.cc")
    get_filename_component(root "${root}" DIRECTORY)
  endif()
  if(NOT EXISTS "${root}/onnx/checker.cc")
    message(FATAL_ERROR "onnxlight: the folder of ONNX's sources, ${root}, has no onnx/checker.cc")
  endif()
  file(GLOB_RECURSE sources RELATIVE "${root}/onnx" "${root}/onnx/*.cc")
  list(FILTER sources EXCLUDE REGEX "^(test|backend)/|^cpp2py_export\\.cc$")
  list(TRANSFORM sources PREPEND "${root}/onnx/")
  set(${root_variable} "${root}" PARENT_SCOPE)
  set(${sources_variable} "${sources}" PARENT_SCOPE)
endfunction()

function(onnxlight_add_onnx_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "SOURCE_DIR" "")
  _onnxlight_find_onnx_sources("${arg_SOURCE_DIR}" root sources)
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC "$<BUILD_INTERFACE:${root}>")
  target_link_libraries(${name} PRIVATE onnxlight::compat)
  _onnxlight_give_stand_ins(${name} "${root}")
  # Some of its headers use the namespace before they include any of ours.
  target_compile_definitions(${name} PUBLIC ONNX_ML=1
    "ONNX_NAMESPACE=$<TARGET_PROPERTY:onnxlight::runtime,ONNX_LIGHT_NAMESPACE>")
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
endfunction()
