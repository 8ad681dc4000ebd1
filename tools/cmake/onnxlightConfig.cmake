include(CMakeFindDependencyMacro)
find_dependency(Threads)

include("${CMAKE_CURRENT_LIST_DIR}/onnxlightTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/OnnxlightGenerate.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/OnnxlightOnnxLibrary.cmake")

if(TARGET onnxlight::onnx AND NOT TARGET lib_onnx_proto)
  add_library(lib_onnx_proto ALIAS onnxlight::onnx)
endif()

foreach(_onnxlight_part IN LISTS onnxlight_FIND_COMPONENTS)
  if(NOT TARGET onnxlight::${_onnxlight_part} AND onnxlight_FIND_REQUIRED_${_onnxlight_part})
    set(onnxlight_FOUND FALSE)
    set(onnxlight_NOT_FOUND_MESSAGE "this onnxlight was built without ${_onnxlight_part}")
  endif()
endforeach()
